//! The move, rotate and scale gizmo: where its handles are on screen, and what dragging one does.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use crate::space::Screen;

/// The length of an axis handle on screen, in points.
const ARM_LENGTH: f32 = 90.0;
/// How near to a handle the pointer must be to grab it, in points.
const PICK_RADIUS: f32 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Tool {
    #[default]
    Move,
    Rotate,
    Scale,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Handle {
    /// The axis with this index: 0 for X, 1 for Y, 2 for Z.
    Axis(usize),
    /// The plane perpendicular to the axis with this index.
    Plane(usize),
    Center,
}

/// The increments that a drag is rounded to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Snap {
    pub metres: f32,
    pub degrees: f32,
    pub factor: f32,
}

impl Default for Snap {
    fn default() -> Self {
        Self { metres: 0.25, degrees: 15.0, factor: 0.1 }
    }
}

/// The whole effect of a drag so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Delta {
    /// A translation in world space.
    Move(Vec3),
    /// A world axis through the gizmo's origin, and an angle about it in radians.
    Rotate(Vec3, f32),
    /// Scale factors along each entity's local axes.
    Scale(Vec3),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gizmo {
    pub tool: Tool,
    pub origin: Vec3,
    pub rotation: Quat,
    pub screen: Screen,
}

impl Gizmo {
    fn axis(&self, index: usize) -> Vec3 {
        self.rotation * Vec3::AXES[index % 3]
    }

    /// The length of an axis handle in the world, in metres.
    fn arm_length(&self) -> f32 {
        ARM_LENGTH * self.screen.metres_per_point(self.origin)
    }

    fn towards_eye(&self) -> Vec3 {
        self.screen.camera.towards_eye(self.origin)
    }

    /// Each handle with its points on screen: the two ends of an axis, the corners of a plane, or the near part of a
    /// ring. A handle that is seen end-on cannot be dragged, and is left out.
    pub fn handles(&self) -> Vec<(Handle, Vec<Vec2>)> {
        let arm_length = self.arm_length();
        let to_eye = self.towards_eye();
        let mut handles = Vec::new();
        let mut add = |handle, points: &[Vec3]| {
            let points: Option<Vec<_>> =
                points.iter().map(|&point| self.screen.project(self.origin + point * arm_length)).collect();
            if let Some(points) = points {
                handles.push((handle, points));
            }
        };
        if self.tool != Tool::Rotate {
            add(Handle::Center, &[Vec3::ZERO]);
        }
        for index in 0..3 {
            let facing = self.axis(index).dot(to_eye).abs();
            if self.tool == Tool::Rotate {
                add(Handle::Axis(index), &self.ring(index));
                continue;
            }
            if self.tool == Tool::Move && facing > 0.2 {
                let [u, v] = [1, 2].map(|next| self.axis(index + next) * self.axis(index + next).dot(to_eye).signum());
                let corners = [(0.25, 0.25), (0.48, 0.25), (0.48, 0.48), (0.25, 0.48)];
                add(Handle::Plane(index), &corners.map(|(x, y)| u * x + v * y));
            }
            if facing < 0.985 {
                add(Handle::Axis(index), &[self.axis(index) * 0.15, self.axis(index)]);
            }
        }
        handles
    }

    /// The points of the rotation ring about an axis, at radius 1. A ring that is seen from the side has only its near
    /// part.
    fn ring(&self, index: usize) -> Vec<Vec3> {
        let axis = self.axis(index);
        let to_eye = self.towards_eye();
        let nearest = to_eye.reject_from_normalized(axis).normalize_or(self.axis(index + 1));
        let span = if axis.dot(to_eye).abs() > 0.9 { TAU } else { TAU * 0.56 };
        (0..=40).map(|step| Quat::from_axis_angle(axis, span * (step as f32 / 40.0 - 0.5)) * nearest).collect()
    }

    /// The handle nearest to `pointer`, if one is close enough to grab.
    pub fn handle_at(&self, pointer: Vec2) -> Option<Handle> {
        let distances = self.handles().into_iter().map(|(handle, points)| {
            let distance = match handle {
                Handle::Center => (points[0].distance(pointer) - 4.0).max(0.0),
                Handle::Plane(_) if is_inside(&points, pointer) => PICK_RADIUS / 2.0,
                Handle::Plane(_) => f32::INFINITY,
                Handle::Axis(_) => points
                    .windows(2)
                    .map(|ends| distance_to_segment(ends[0], ends[1], pointer))
                    .fold(f32::MAX, f32::min),
            };
            (handle, distance)
        });
        distances
            .filter(|&(_, distance)| distance < PICK_RADIUS)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(handle, _)| handle)
    }

    /// The effect of dragging `handle` from `start` to `pointer`. `None` if the pointer's ray misses the handle's line
    /// or plane.
    pub fn drag(&self, handle: Handle, start: Vec2, pointer: Vec2, snap: Option<Snap>) -> Option<Delta> {
        // Even without snapping, round to increments finer than the mouse can resolve. That keeps the file's numbers
        // short.
        let metres = 10f32.powf(self.screen.metres_per_point(self.origin).log10().floor());
        let snap = snap.unwrap_or(Snap { metres, degrees: 0.1, factor: 0.01 });
        let round_to = |value: f32, step: f32| (value / step).round() * step;
        let from = self.screen.ray(start);
        let to = self.screen.ray(pointer);
        let on_line = |axis| Some((from.along_line(self.origin, axis)?, to.along_line(self.origin, axis)?));
        let on_plane = |normal| {
            Some((from.plane(self.origin, normal)? - self.origin, to.plane(self.origin, normal)? - self.origin))
        };
        let snapped_move = |offset: Vec3| {
            Delta::Move(self.rotation * (self.rotation.inverse() * offset).map(|x| round_to(x, snap.metres)))
        };
        let factor = |factor: f32| round_to(factor, snap.factor).max(snap.factor);
        match (self.tool, handle) {
            (Tool::Move, Handle::Axis(index)) => {
                on_line(self.axis(index)).map(|(a, b)| snapped_move(self.axis(index) * (b - a)))
            }
            (Tool::Move, Handle::Plane(index)) => {
                on_plane(self.axis(index)).map(|(a, b)| snapped_move((b - a).reject_from_normalized(self.axis(index))))
            }
            (Tool::Move, Handle::Center) => on_plane(self.screen.camera.forward()).map(|(a, b)| snapped_move(b - a)),
            (Tool::Scale, Handle::Axis(index)) => on_line(self.axis(index)).map(|(a, b)| {
                let mut scale = Vec3::ONE;
                scale[index] = factor(b / a.max(self.arm_length() * 0.1));
                Delta::Scale(scale)
            }),
            (Tool::Scale, _) => {
                let travel = pointer - start;
                Some(Delta::Scale(Vec3::splat(factor(((travel.x - travel.y) / ARM_LENGTH).exp2()))))
            }
            (Tool::Rotate, Handle::Axis(index)) => {
                let axis = self.axis(index);
                let angle = if axis.dot(self.towards_eye()).abs() > 0.25 {
                    on_plane(axis).map(|(a, b)| a.cross(b).dot(axis).atan2(a.dot(b)))?
                } else {
                    // A ring that is seen edge-on rolls with the pointer, like a wheel.
                    let rim = self.screen.project(self.origin + axis.cross(self.towards_eye()) * self.arm_length())?;
                    (pointer - start).dot((rim - self.screen.project(self.origin)?).normalize_or_zero()) / ARM_LENGTH
                };
                Some(Delta::Rotate(axis, round_to(angle.to_degrees(), snap.degrees).to_radians()))
            }
            (Tool::Rotate, _) => None,
        }
    }
}

fn distance_to_segment(a: Vec2, b: Vec2, point: Vec2) -> f32 {
    let fraction = (point - a).dot(b - a) / a.distance_squared(b).max(1e-6);
    a.lerp(b, fraction.clamp(0.0, 1.0)).distance(point)
}

/// Whether `point` is inside the convex polygon with these corners.
fn is_inside(corners: &[Vec2], point: Vec2) -> bool {
    let left = |i: usize| (corners[(i + 1) % corners.len()] - corners[i]).perp_dot(point - corners[i]) > 0.0;
    (1..corners.len()).all(|i| left(i) == left(0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Camera;

    fn gizmo(tool: Tool) -> Gizmo {
        let screen = Screen { camera: Camera::default(), corner: Vec2::new(50.0, 20.0), size: Vec2::new(900.0, 600.0) };
        Gizmo { tool, origin: Vec3::new(1.0, 0.5, -1.0), rotation: Quat::IDENTITY, screen }
    }

    /// Grabs the handle at `from` and drags it to `to`. Both are in arm lengths from the gizmo's origin.
    fn drag(gizmo: Gizmo, from: Vec3, to: Vec3, snap: Option<Snap>) -> Delta {
        let [start, end] =
            [from, to].map(|point| gizmo.screen.project(gizmo.origin + point * gizmo.arm_length()).unwrap());
        gizmo.drag(gizmo.handle_at(start).expect("a handle is there"), start, end, snap).unwrap()
    }

    #[test]
    fn a_moved_handle_stays_under_the_pointer() {
        let gizmo = gizmo(Tool::Move);
        for (from, offset) in [(Vec3::X * 0.8, Vec3::X * 2.0), (Vec3::new(0.4, 0.0, 0.4), Vec3::new(-1.0, 0.0, 0.5))] {
            let Delta::Move(snapped_move) = drag(gizmo, from, from + offset, None) else { panic!("not a move") };
            assert!(snapped_move.abs_diff_eq(offset * gizmo.arm_length(), 0.01), "{snapped_move}");
        }
    }

    #[test]
    fn a_snapped_move_is_whole_steps_along_the_gizmos_own_axes() {
        let gizmo = Gizmo { rotation: Quat::from_rotation_y(0.4), ..gizmo(Tool::Move) };
        let from = gizmo.axis(0) * 0.8;
        let delta = drag(gizmo, from, from + gizmo.axis(0) * 1.06 / gizmo.arm_length(), Some(Snap::default()));
        assert!(matches!(delta, Delta::Move(offset) if offset.abs_diff_eq(gizmo.axis(0), 1e-5)), "{delta:?}");
    }

    #[test]
    fn a_ring_rotates_by_the_angle_dragged() {
        let from = Vec3::new(0.6, 0.0, 0.8);
        let delta = drag(gizmo(Tool::Rotate), from, Quat::from_rotation_y(0.8) * from, Some(Snap::default()));
        assert_eq!(delta, Delta::Rotate(Vec3::Y, 45f32.to_radians()));
    }

    #[test]
    fn a_ring_seen_edge_on_turns_its_near_side_with_the_pointer() {
        let mut gizmo = Gizmo { origin: Vec3::ZERO, ..gizmo(Tool::Rotate) };
        gizmo.screen.camera = Camera::looking_at(Vec3::Z * 10.0, Vec3::ZERO);
        let delta = gizmo.drag(Handle::Axis(1), Vec2::new(500.0, 320.0), Vec2::new(545.0, 320.0), None);
        assert!(matches!(delta, Some(Delta::Rotate(Vec3::Y, angle)) if (angle - 0.5).abs() < 2e-3), "{delta:?}");
    }

    #[test]
    fn scale_follows_the_handle_and_never_reaches_zero() {
        let scale = |to: f32| drag(gizmo(Tool::Scale), Vec3::Y, Vec3::Y * to, None);
        assert!(matches!(scale(2.0), Delta::Scale(offset) if offset.abs_diff_eq(Vec3::new(1.0, 2.0, 1.0), 1e-3)));
        assert!(matches!(scale(-1.0), Delta::Scale(offset) if offset.y > 0.0));
    }
}
