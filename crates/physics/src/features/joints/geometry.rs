//! A joint's anchors, errors and Jacobians at the start of a step.

use glam::Vec3;

use super::locked_rows::PairInertia;
use super::model::{End, Model, ModelKind, SixAxes};
use super::relative_pose::{RelativePose, SWING_Y, SWING_Z, TWIST, is_linear};
use crate::Transform;
use crate::px::Jacobian;
use crate::tuning::joints::{CLOSING_RATE, CLOSING_SPEEDS, MAX_CAPPED_LEVER_RATIO, MAX_ERROR, MAX_SWING_FRACTION};

/// The speed, in m/s, at which a torn joint closes. Closing it within one step would fling its bodies.
pub(super) fn closing_speed(error: f32, dt: f32) -> f32 {
    (CLOSING_RATE * error).clamp(CLOSING_SPEEDS[0], CLOSING_SPEEDS[1]).min(error / dt)
}

/// How far the end of a taut rope must come in along `direction` to keep its `length`, in a step in which it makes
/// the sideways part of `motion`. A swing that followed the tangent instead would lose speed in every step.
pub(super) fn swing_shortening(direction: Vec3, length: f32, motion: Vec3) -> f32 {
    let sideways = motion.reject_from_normalized(direction).length().min(MAX_SWING_FRACTION * length);
    let along = (length * length - sideways * sideways).sqrt();
    // This equals `length - along`, without the cancellation.
    sideways * sideways / (length + along).max(f32::MIN_POSITIVE)
}

/// The row for a rotation of `a` relative to `b`, about an axis in world space.
pub(super) fn angular_row(axis: Vec3) -> Jacobian {
    Jacobian { linear: Vec3::ZERO, angular: [axis; 2], is_angular: true }
}

/// The vector from the anchor to where a joint's forces are best applied, in the axes of the frame in `a`.
///
/// A joint that locks all rotation holds the same wherever its anchor is, and so does a hinge anywhere on its axis.
/// But a force on a long lever spins a light body far within one iteration. So the forces act near the centre of the
/// body that turns more easily, whichever end that is.
fn offset_of_forces(joint: &SixAxes, inertia: &PairInertia, frame_a: &Transform) -> Vec3 {
    if !(joint.is_locked(SWING_Y) && joint.is_locked(SWING_Z)) {
        return Vec3::ZERO;
    }
    let weights = inertia.ends.map(|end| end.inverse_moments.element_sum());
    let total = weights[0] + weights[1];
    if !total.is_normal() {
        return Vec3::ZERO;
    }
    let pull = |side: usize| (inertia.centres[side].position - frame_a.position) * (weights[side] / total);
    let offset = frame_a.rotation.conjugate() * (pull(0) + pull(1));
    if joint.is_locked(TWIST) { offset } else { offset * Vec3::X }
}

impl Model {
    /// Whether the joint's torque is capped at its `break_torque`. Its forces must then act at the anchor, which that
    /// torque is about. They cannot where the anchor is so far outside a body that they would set it spinning.
    pub fn caps_torque(&self) -> bool {
        let lever_ratio = |end: &End| end.frame.position.length_squared() * end.inverse_moments.min_element();
        self.max_loads[1] < f32::MAX
            && self.ends.iter().all(|end| lever_ratio(end) <= MAX_CAPPED_LEVER_RATIO * end.inverse_mass)
    }
}

/// A joint's model, with its bodies at the poses that they have at the start of a step.
pub(super) struct JointGeometry<'a> {
    pub model: &'a Model,
    pub inertia: PairInertia<'a>,
    pub relative: RelativePose,
    /// The part of the relative translation that the joint does not allow. Of a distance joint, all of it.
    pub linear_error: Vec3,
    /// The point of each body at which the joint's forces act, in world space.
    pub points: [Vec3; 2],
}

/// The equation of one locked axis.
pub(super) struct Lock {
    pub row: Jacobian,
    pub error: f32,
    /// The velocity that the row should have.
    pub speed: f32,
}

impl<'a> JointGeometry<'a> {
    /// `centres` are each body's centre of mass and principal axes, in world space.
    #[inline]
    pub fn new(model: &'a Model, centres: &'a [Transform; 2]) -> Self {
        let relative = RelativePose::of([0, 1].map(|side| centres[side].times_rigid(&model.ends[side].frame)));
        let inertia = PairInertia { ends: &model.ends, centres };
        let mut point_of_a = relative.frames[0].position;
        let linear_error = match &model.kind {
            ModelKind::Distance(_) | ModelKind::Machine(_) => relative.translation,
            ModelKind::SixAxes(joint) if model.caps_torque() => joint.linear_error(relative.translation),
            ModelKind::SixAxes(joint) => {
                let offset = offset_of_forces(joint, &inertia, &relative.frames[0]);
                point_of_a += relative.frames[0].rotation * offset;
                joint.linear_error(relative.translation + (relative.rotation * offset - offset))
            }
        };
        // The point of `b` slides along with `a`, as far as the joint allows.
        let points = [point_of_a, point_of_a - relative.to_world(linear_error)];
        Self { model, inertia, relative, linear_error, points }
    }

    /// The row for a force at the joint's points, along a direction in world space.
    #[inline]
    pub fn linear_row(&self, linear: Vec3) -> Jacobian {
        let angular = [0, 1].map(|side| (self.points[side] - self.inertia.centres[side].position).cross(linear));
        Jacobian { linear, angular, is_angular: false }
    }

    /// The row for one of the six coordinates.
    pub fn axis_row(&self, axis: usize) -> Jacobian {
        let gradient = self.relative.gradient(axis);
        if is_linear(axis) { self.linear_row(gradient) } else { angular_row(gradient) }
    }

    /// The value of one of the six coordinates.
    pub fn coordinate(&self, joint: &SixAxes, axis: usize) -> f32 {
        self.relative.coordinate(axis, joint.twist_reference(&self.model.memory))
    }

    /// Calls `visit` for each locked axis, the angular ones first.
    #[inline]
    pub fn for_each_lock(&self, joint: &SixAxes, mut visit: impl FnMut(Lock)) {
        self.for_each_angular_lock(joint, &mut visit);
        let mut error = self.linear_error;
        let mut velocity = Vec3::ZERO;
        let distance = error.length();
        if distance > MAX_ERROR {
            velocity = error * (-closing_speed(distance, self.model.dt) / distance);
            error = Vec3::ZERO;
        }
        for axis in (0..3).filter(|&axis| joint.is_locked(axis)) {
            visit(Lock { row: self.axis_row(axis), error: error[axis], speed: velocity[axis] });
        }
    }

    /// Calls `visit` for each locked axis of rotation.
    #[inline]
    pub fn for_each_angular_lock(&self, joint: &SixAxes, mut visit: impl FnMut(Lock)) {
        let relative = &self.relative;
        // The axis is in the frame in `b`.
        let mut lock = |axis: Vec3, error: f32| {
            visit(Lock { row: angular_row(relative.to_world(axis)), error, speed: 0.0 });
        };
        match [TWIST, SWING_Y, SWING_Z].map(|axis| joint.is_locked(axis)) {
            [true, true, true] => {
                for axis in 0..3 {
                    lock(Vec3::AXES[axis], 2.0 * relative.rotation.xyz()[axis]);
                }
            }
            [false, true, true] => {
                let sine = relative.half_swing().sine;
                lock(Vec3::Y, 2.0 * sine.x);
                lock(Vec3::Z, 2.0 * sine.y);
            }
            [false, false, false] => {}
            [locks_twist, locks_y, locks_z] => {
                if locks_twist {
                    lock(relative.local_twist_gradient(), relative.twist(0.0));
                }
                // With one swing locked, the X axis of `a` stays in a plane of `b`.
                let axis_of_a = relative.rotation * Vec3::X;
                if locks_y {
                    lock(Vec3::Z.cross(axis_of_a), -axis_of_a.z);
                }
                if locks_z {
                    lock(axis_of_a.cross(Vec3::Y), axis_of_a.y);
                }
            }
        }
    }
}
