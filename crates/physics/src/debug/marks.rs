//! Small figures that the drawings share.

use glam::Vec3;

/// The size of the marks for points and directions, in metres.
pub(super) const MARK: f32 = 0.06;

pub(super) fn cross(at: Vec3, line: &mut impl FnMut(Vec3, Vec3)) {
    Vec3::AXES.into_iter().for_each(|axis| line(at - axis * MARK, at + axis * MARK));
}

/// The curve that `point` gives from 0 to 1.
pub(super) fn curve(point: impl Fn(f32) -> Vec3, line: &mut impl FnMut(Vec3, Vec3)) {
    const PIECES: u8 = 24;
    let at = |piece: u8| point(f32::from(piece) / f32::from(PIECES));
    (0..PIECES).for_each(|piece| line(at(piece), at(piece + 1)));
}
