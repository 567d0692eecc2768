//! The move, turn and scale handles: where they are on screen, and what a drag of one means.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};

use crate::space::Screen;

/// Length of an arm, in points.
const ARM: f32 = 90.0;
/// How near, in points, the pointer has to be to take a handle.
const REACH: f32 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Tool {
    #[default]
    Move,
    Turn,
    Scale,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Handle {
    Axis(usize),
    /// Across the axis of this number.
    Plane(usize),
    Center,
}

/// The steps that a drag is rounded to.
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
    /// In world space.
    Move(Vec3),
    /// Radians about a world axis through the gizmo's origin.
    Turn(Vec3, f32),
    /// Along each entity's own axes.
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
    fn axis(&self, number: usize) -> Vec3 {
        self.rotation * Vec3::AXES[number % 3]
    }

    fn arm(&self) -> f32 {
        ARM * self.screen.metres_per_point(self.origin)
    }

    fn towards_eye(&self) -> Vec3 {
        self.screen.camera.towards_eye(self.origin)
    }

    /// Each handle as points on screen: an arm's two ends, a plane's corners, the near part of a ring.
    /// Handles seen end-on cannot be dragged, and are left out.
    pub fn handles(&self) -> Vec<(Handle, Vec<Vec2>)> {
        let (arm, to_eye) = (self.arm(), self.towards_eye());
        let mut handles = Vec::new();
        let mut add = |handle, points: &[Vec3]| {
            let points: Option<Vec<_>> =
                points.iter().map(|&point| self.screen.project(self.origin + point * arm)).collect();
            handles.extend(points.map(|points| (handle, points)));
        };
        if self.tool != Tool::Turn {
            add(Handle::Center, &[Vec3::ZERO]);
        }
        for number in 0..3 {
            let facing = self.axis(number).dot(to_eye).abs();
            if self.tool == Tool::Turn {
                add(Handle::Axis(number), &self.ring(number));
                continue;
            }
            if self.tool == Tool::Move && facing > 0.2 {
                let [u, v] =
                    [1, 2].map(|next| self.axis(number + next) * self.axis(number + next).dot(to_eye).signum());
                let corners = [(0.25, 0.25), (0.48, 0.25), (0.48, 0.48), (0.25, 0.48)];
                add(Handle::Plane(number), &corners.map(|(x, y)| u * x + v * y));
            }
            if facing < 0.985 {
                add(Handle::Axis(number), &[self.axis(number) * 0.15, self.axis(number)]);
            }
        }
        handles
    }

    fn ring(&self, number: usize) -> Vec<Vec3> {
        let (axis, to_eye) = (self.axis(number), self.towards_eye());
        let nearest = to_eye.reject_from_normalized(axis).normalize_or(self.axis(number + 1));
        let span = if axis.dot(to_eye).abs() > 0.9 { TAU } else { TAU * 0.56 };
        (0..=40).map(|step| Quat::from_axis_angle(axis, span * (step as f32 / 40.0 - 0.5)) * nearest).collect()
    }

    pub fn handle_at(&self, pointer: Vec2) -> Option<Handle> {
        let distances = self.handles().into_iter().map(|(handle, points)| {
            let distance = match handle {
                Handle::Center => (points[0].distance(pointer) - 4.0).max(0.0),
                Handle::Plane(_) if is_inside(&points, pointer) => REACH / 2.0,
                Handle::Plane(_) => f32::INFINITY,
                Handle::Axis(_) => {
                    points.windows(2).map(|ends| to_segment(ends[0], ends[1], pointer)).fold(f32::MAX, f32::min)
                }
            };
            (handle, distance)
        });
        distances.filter(|&(_, distance)| distance < REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(handle, _)| handle)
    }

    /// What dragging `handle` from `start` to `pointer` does; `None` where the pointer has left its line or plane.
    pub fn drag(&self, handle: Handle, start: Vec2, pointer: Vec2, snap: Option<Snap>) -> Option<Delta> {
        // Even a free drag goes in steps, finer than the mouse can tell, which keeps the file's numbers short.
        let metres = 10f32.powf(self.screen.metres_per_point(self.origin).log10().floor());
        let snap = snap.unwrap_or(Snap { metres, degrees: 0.1, factor: 0.01 });
        let round = |value: f32, step: f32| (value / step).round() * step;
        let (from, to) = (self.screen.ray(start), self.screen.ray(pointer));
        let along = |axis| Some((from.along_line(self.origin, axis)?, to.along_line(self.origin, axis)?));
        let across = |normal| {
            Some((from.plane(self.origin, normal)? - self.origin, to.plane(self.origin, normal)? - self.origin))
        };
        let moved =
            |by: Vec3| Delta::Move(self.rotation * (self.rotation.inverse() * by).map(|x| round(x, snap.metres)));
        let factor = |factor: f32| round(factor, snap.factor).max(snap.factor);
        match (self.tool, handle) {
            (Tool::Move, Handle::Axis(number)) => {
                along(self.axis(number)).map(|(a, b)| moved(self.axis(number) * (b - a)))
            }
            (Tool::Move, Handle::Plane(number)) => {
                across(self.axis(number)).map(|(a, b)| moved((b - a).reject_from_normalized(self.axis(number))))
            }
            (Tool::Move, Handle::Center) => across(self.screen.camera.forward()).map(|(a, b)| moved(b - a)),
            (Tool::Scale, Handle::Axis(number)) => along(self.axis(number)).map(|(a, b)| {
                let mut scale = Vec3::ONE;
                scale[number] = factor(b / a.max(self.arm() * 0.1));
                Delta::Scale(scale)
            }),
            (Tool::Scale, _) => {
                let pull = pointer - start;
                Some(Delta::Scale(Vec3::splat(factor(((pull.x - pull.y) / ARM).exp2()))))
            }
            (Tool::Turn, Handle::Axis(number)) => {
                let axis = self.axis(number);
                let angle = if axis.dot(self.towards_eye()).abs() > 0.25 {
                    across(axis).map(|(a, b)| a.cross(b).dot(axis).atan2(a.dot(b)))?
                } else {
                    // A ring seen edge-on is rolled like a wheel.
                    let rim = self.screen.project(self.origin + axis.cross(self.towards_eye()) * self.arm())?;
                    (pointer - start).dot((rim - self.screen.project(self.origin)?).normalize_or_zero()) / ARM
                };
                Some(Delta::Turn(axis, round(angle.to_degrees(), snap.degrees).to_radians()))
            }
            (Tool::Turn, _) => None,
        }
    }
}

fn to_segment(a: Vec2, b: Vec2, point: Vec2) -> f32 {
    let share = (point - a).dot(b - a) / a.distance_squared(b).max(1e-6);
    a.lerp(b, share.clamp(0.0, 1.0)).distance(point)
}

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

    /// Takes the handle at `from`, in arms from the origin, and drags it to `to`.
    fn drag(gizmo: Gizmo, from: Vec3, to: Vec3, snap: Option<Snap>) -> Delta {
        let [start, end] = [from, to].map(|point| gizmo.screen.project(gizmo.origin + point * gizmo.arm()).unwrap());
        gizmo.drag(gizmo.handle_at(start).expect("a handle is there"), start, end, snap).unwrap()
    }

    #[test]
    fn a_moved_handle_stays_under_the_pointer() {
        let gizmo = gizmo(Tool::Move);
        for (from, by) in [(Vec3::X * 0.8, Vec3::X * 2.0), (Vec3::new(0.4, 0.0, 0.4), Vec3::new(-1.0, 0.0, 0.5))] {
            let Delta::Move(moved) = drag(gizmo, from, from + by, None) else { panic!("not a move") };
            assert!(moved.abs_diff_eq(by * gizmo.arm(), 0.01), "{moved}");
        }
    }

    #[test]
    fn a_snapped_move_is_whole_steps_along_the_gizmos_own_axes() {
        let gizmo = Gizmo { rotation: Quat::from_rotation_y(0.4), ..gizmo(Tool::Move) };
        let from = gizmo.axis(0) * 0.8;
        let delta = drag(gizmo, from, from + gizmo.axis(0) * 1.06 / gizmo.arm(), Some(Snap::default()));
        assert!(matches!(delta, Delta::Move(by) if by.abs_diff_eq(gizmo.axis(0), 1e-5)), "{delta:?}");
    }

    #[test]
    fn a_ring_turns_by_the_angle_dragged() {
        let from = Vec3::new(0.6, 0.0, 0.8);
        let delta = drag(gizmo(Tool::Turn), from, Quat::from_rotation_y(0.8) * from, Some(Snap::default()));
        assert_eq!(delta, Delta::Turn(Vec3::Y, 45f32.to_radians()));
    }

    #[test]
    fn a_ring_seen_edge_on_turns_its_near_side_with_the_pointer() {
        let mut gizmo = Gizmo { origin: Vec3::ZERO, ..gizmo(Tool::Turn) };
        gizmo.screen.camera = Camera::looking_at(Vec3::Z * 10.0, Vec3::ZERO);
        let delta = gizmo.drag(Handle::Axis(1), Vec2::new(500.0, 320.0), Vec2::new(545.0, 320.0), None);
        assert!(matches!(delta, Some(Delta::Turn(Vec3::Y, angle)) if (angle - 0.5).abs() < 2e-3), "{delta:?}");
    }

    #[test]
    fn scale_follows_the_handle_and_never_reaches_zero() {
        let scale = |to: f32| drag(gizmo(Tool::Scale), Vec3::Y, Vec3::Y * to, None);
        assert!(matches!(scale(2.0), Delta::Scale(by) if by.abs_diff_eq(Vec3::new(1.0, 2.0, 1.0), 1e-3)));
        assert!(matches!(scale(-1.0), Delta::Scale(by) if by.y > 0.0));
    }
}
