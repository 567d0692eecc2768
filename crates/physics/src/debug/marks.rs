//! Small figures that several debug drawings use.

use glam::Vec3;

/// The size of the marks for points and directions, in metres.
pub(crate) const MARK_SIZE: f32 = 0.06;

/// Draws a small cross along the three axes.
pub(crate) fn cross(centre: Vec3, line: &mut impl FnMut(Vec3, Vec3)) {
    for axis in Vec3::AXES {
        line(centre - axis * MARK_SIZE, centre + axis * MARK_SIZE);
    }
}

/// Draws the curve that `point` traces as its argument runs from 0 to 1.
pub(crate) fn curve(point: impl Fn(f32) -> Vec3, line: &mut impl FnMut(Vec3, Vec3)) {
    const SEGMENTS: u8 = 24;
    let at = |index: u8| point(f32::from(index) / f32::from(SEGMENTS));
    for index in 0..SEGMENTS {
        line(at(index), at(index + 1));
    }
}
