//! Builds a joint's [`Model`] from its component and its bodies.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};

use super::machine_row::MachineRow;
use super::model::{
    Distance, DistanceKind, Drive, End, GroupInfo, Model, ModelKind, Pull, SixAxes, SpatialVector, Spring,
};
use super::relative_pose::{SWING_Y, SWING_Z, TWIST, is_linear};
use super::upkeep::can_break;
use crate::bodies::{Binding, Bodies, Id, JointRecord};
use crate::tuning::breaking::OVERLOAD_MARGIN;
use crate::tuning::joints::{PASSIVE_SPLIT_RATIO, SPLIT_RATIO};
use crate::{BodyKind, Freedom, Joint, JointFrame, JointKind, Transform, limits};

/// The model of a joint, unless it is not bound. What the joint remembers is taken over from `old`.
pub(super) fn model(bodies: &Bodies, record: &JointRecord, old: Option<&Model>) -> Option<Model> {
    if record.is_coupling() {
        return Some(machine_model(bodies, &record.joint, old));
    }
    let binding = record.binding.as_ref().filter(|_| are_ends_placed(bodies, record))?;
    if record.joint.kind == JointKind::Pulley {
        return Some(machine_model(bodies, &record.joint, old));
    }
    let (kind, frame_rotation) = model_kind(&record.joint, binding);
    let rotated = binding.frames.map(|frame| frame.with_rotation(frame.rotation * frame_rotation));
    let ends = [end(bodies, Some(record.a), rotated[0]), end(bodies, record.b, rotated[1])];
    Some(Model {
        is_split: matches!(&kind, ModelKind::SixAxes(joint) if is_worth_splitting(joint, &ends, can_break(&record.joint))),
        ends,
        kind,
        frame_rotation,
        dt: bodies.dt(),
        max_loads: max_loads(&record.joint),
        group: old.map(|old| old.group).unwrap_or_default(),
        memory: old.map(|old| old.memory).unwrap_or_default(),
        predicted_motion: SpatialVector::default(),
        pull: Pull::default(),
    })
}

/// The most force and torque that the joint's rows pass. It is a little above what breaks it, so that it is seen to break.
fn max_loads(joint: &Joint) -> [f32; 2] {
    let max_load = |limit: f32| OVERLOAD_MARGIN * limit.max(f32::EPSILON);
    [joint.break_force, joint.break_torque].map(|limit| limit.map_or(f32::MAX, max_load))
}

pub(super) fn are_ends_placed(bodies: &Bodies, record: &JointRecord) -> bool {
    record.ends().all(|end| bodies[end].placed)
}

/// The `kind` and the `frame_rotation` of a bound joint's model.
pub(super) fn model_kind(joint: &Joint, binding: &Binding) -> (ModelKind, Quat) {
    let kind = match joint.kind {
        JointKind::Rod => DistanceKind::Rod,
        JointKind::Rope => DistanceKind::Rope,
        JointKind::Spring => DistanceKind::Spring(Spring { stiffness: joint.stiffness, damping: joint.damping }),
        JointKind::Coupling | JointKind::Pulley => return (ModelKind::Machine(MachineRow::default()), Quat::IDENTITY),
        _ => return six_axes(joint),
    };
    let length = joint.length.unwrap_or(binding.distance);
    (ModelKind::Distance(Distance { length, min_length: joint.min_length.min(length), kind }), Quat::IDENTITY)
}

/// The model of a coupling or a pulley. Its row has the bodies' masses and levers built in, so it needs no ends.
fn machine_model(bodies: &Bodies, joint: &Joint, old: Option<&Model>) -> Model {
    Model {
        ends: [end(bodies, None, Transform::IDENTITY); 2],
        kind: old.map_or(ModelKind::Machine(MachineRow::default()), |old| old.kind),
        frame_rotation: Quat::IDENTITY,
        is_split: false,
        dt: bodies.dt(),
        max_loads: max_loads(joint),
        group: GroupInfo::default(),
        memory: old.map(|old| old.memory).unwrap_or_default(),
        predicted_motion: SpatialVector::default(),
        pull: Pull::default(),
    }
}

/// Only the twist can make full turns, so it is about the one axis that turns furthest, if any plainly does.
/// Returns that axis, and the rotation of the frames that makes it X.
fn twist_axis(freedoms: &[Freedom; 6]) -> (usize, Quat) {
    let is_wide = |freedom: Freedom| match freedom {
        Freedom::Locked => false,
        Freedom::Free => true,
        Freedom::Limited([low, high]) => low < -FRAC_PI_2 || high > FRAC_PI_2,
    };
    let rotations = [TWIST, SWING_Y, SWING_Z].map(|axis| freedoms[axis]);
    let wide = rotations.map(is_wide);
    let candidates = if wide == [false; 3] { rotations.map(|freedom| freedom != Freedom::Locked) } else { wide };
    match candidates {
        [false, true, false] => (1, Quat::from_xyzw(0.5, 0.5, 0.5, 0.5)),
        [false, false, true] => (2, Quat::from_xyzw(-0.5, -0.5, -0.5, 0.5)),
        _ => (0, Quat::IDENTITY),
    }
}

fn six_axes(joint: &Joint) -> (ModelKind, Quat) {
    // Two limits that fight each other converge far more slowly than one lock.
    let lock_if_closed = |freedom| if freedom == Freedom::Limited([0.0; 2]) { Freedom::Locked } else { freedom };
    let freedoms = joint.freedoms().to_array().map(lock_if_closed);
    let (new_x, frame_rotation) =
        if joint.kind == JointKind::Generic { twist_axis(&freedoms) } else { (0, Quat::IDENTITY) };
    let axes = std::array::from_fn(|axis| freedoms[cycle_axis(axis, new_x)]);

    let motor_axis = joint.main_axis() as usize;
    let rotation = joint.motor_rotation.filter(|_| matches!(joint.kind, JointKind::Ball | JointKind::Generic));
    // A target for the whole rotation takes the place of a motor about one axis.
    let drives_axis = freedoms[motor_axis] != Freedom::Locked && (is_linear(motor_axis) || rotation.is_none());
    let drive = Drive {
        axis: cycle_axis(motor_axis, 3 - new_x),
        target: joint.motor_target.filter(|_| drives_axis),
        speed: joint.motor_speed.filter(|_| drives_axis),
        rotation: rotation.map(|rotation| frame_rotation.conjugate() * rotation.normalize() * frame_rotation),
        stiffness: joint.motor_stiffness,
        damping: joint.motor_damping,
        max_force: joint.motor_force.unwrap_or(f32::MAX),
        by_acceleration: joint.motor_by_acceleration,
    };
    let model = SixAxes { axes, cone: joint.cone(), drive, friction: joint.friction, counted_twist: None };
    (ModelKind::SixAxes(model), frame_rotation)
}

/// Moves a coordinate `steps` along the cycle X, Y, Z. A linear one stays linear, and an angular one angular.
fn cycle_axis(axis: usize, steps: usize) -> usize {
    axis / 3 * 3 + (axis + steps) % 3
}

/// The end at the node `id`, or at the world for `None`. `frame` is in the node's unscaled space.
fn end(bodies: &Bodies, id: Option<Id>, frame: Transform) -> End {
    let immovable = |frame| End { frame, is_in_world: true, inverse_mass: 0.0, inverse_moments: Vec3::ZERO };
    let Some(id) = id else { return immovable(frame) };
    let body = &bodies[bodies.body_of(id)];
    match (&body.actor, body.dynamic()) {
        (Some(actor), Some(properties)) => {
            let (centre, principal_axes, moments) = actor.inertia();
            let mass_frame = Transform::from_position(centre).with_rotation(principal_axes);
            End {
                frame: (bodies.pose_in_body(id) * frame).relative_to(&mass_frame),
                is_in_world: false,
                inverse_mass: properties.total_mass.recip(),
                inverse_moments: moments.map(|moment| if moment > 0.0 { moment.recip() } else { 0.0 }),
            }
        }
        (Some(_), None) if body.kind() == Some(BodyKind::Kinematic) => {
            End { is_in_world: false, ..immovable(bodies.pose_in_body(id) * frame) }
        }
        _ => immovable(bodies[id].world.rigid() * frame),
    }
}

/// Whether the joint's limits, motor and friction should be a second constraint, with rows orthogonal to the locks.
/// That pays when the bodies are much harder to rotate about the anchor than about their centres of mass.
fn is_worth_splitting(joint: &SixAxes, ends: &[End; 2], can_break: bool) -> bool {
    let has_limits = joint.cone.is_some() || (0..6).any(|axis| joint.limits(axis).is_some());
    if !(has_limits || joint.drive.is_on() || joint.friction > 0.0) {
        return false;
    }

    // Only a row that is orthogonal to the locks has the effective mass that such a motor is scaled by.
    if joint.drive.is_on() && joint.drive.by_acceleration {
        return true;
    }

    // A second constraint would pass a blow on whole, past the caps of the first.
    if can_break {
        return false;
    }

    // Both sums are of inverse inertias. The second follows from the parallel axis theorem.
    let reduced_mass = (ends[0].inverse_mass + ends[1].inverse_mass).recip();
    let mut about_centres = 0.0;
    let mut about_anchor = 0.0;
    for end in ends.iter().filter(|end| end.inverse_mass > 0.0) {
        let inverse_moment = end.inverse_moments.min_element();
        about_centres += inverse_moment;
        about_anchor += inverse_moment / (1.0 + inverse_moment * reduced_mass * end.frame.position.length_squared());
    }

    let is_passive = !joint.drive.is_on() && ends.iter().all(|end| end.inverse_mass > 0.0);
    let ratio = if is_passive { PASSIVE_SPLIT_RATIO } else { SPLIT_RATIO };
    about_centres > about_anchor * ratio
}

/// The greatest number of joints on either of the joint's dynamic bodies, and at least 1.
pub(super) fn max_joint_count(bodies: &Bodies, record: &JointRecord) -> f32 {
    dynamic_bodies(bodies, record).into_iter().flatten().map(|body| bodies.joint_count(body)).fold(1, u32::max) as f32
}

/// The dynamic body at each end. `None` for an end that is anything else.
pub(super) fn dynamic_bodies(bodies: &Bodies, record: &JointRecord) -> [Option<Id>; 2] {
    [Some(record.a), record.b].map(|end| {
        let body = bodies.body_of(end?);
        bodies[body].dynamic().map(|_| body)
    })
}

/// The joint's frames in `a` and in `b`, in world space.
pub(super) fn world_frames(bodies: &Bodies, record: &JointRecord, binding: &Binding) -> [Transform; 2] {
    let a = bodies[record.a].world.rigid();
    let b = record.b.map_or(Transform::IDENTITY, |b| bodies[b].world.rigid());
    [a * binding.frames[0], b * binding.frames[1]]
}

/// Finds the joint's frame in each end, for ends whose world transforms are `a` and `b`.
pub(super) fn bind(joint: &Joint, a: &Transform, b: &Transform) -> Binding {
    let frames = if joint.kind.has_length() {
        [joint.anchor_a * a.scale, joint.anchor_b * b.scale].map(Transform::from_position)
    } else {
        pivot_frames(joint, a, b)
    };
    let frames = frames.map(|frame| frame.clamped().rigid());
    let anchor_a = (a.rigid() * frames[0]).position;
    let anchor_b = (b.rigid() * frames[1]).position;
    Binding { frames, distance: length_between(joint, [anchor_a, anchor_b]) }
}

/// The length of a joint whose anchors are at these points in world space.
pub(super) fn length_between(joint: &Joint, [a, b]: [Vec3; 2]) -> f32 {
    if joint.kind == JointKind::Pulley {
        (a.distance(joint.over_a) + joint.ratio * b.distance(joint.over_b)).min(10.0 * limits::COORDINATE)
    } else {
        a.distance(b)
    }
}

/// The frames of a joint that has no length. A frame that is not given is put where the joint is now.
fn pivot_frames(joint: &Joint, a: &Transform, b: &Transform) -> [Transform; 2] {
    let scaled = |frame: JointFrame, end: &Transform| {
        Transform::from_position(frame.position * end.scale).with_rotation(frame.rotation.normalize())
    };
    let given_a = joint.frame_a.map(|frame| scaled(frame, a));
    let given_b = joint.frame_b.map(|frame| scaled(frame, b));
    let in_world = match (given_a, given_b) {
        (Some(frame), _) => a.rigid() * frame,
        (None, Some(frame)) => b.rigid() * frame,
        (None, None) => Transform::from_position(joint.anchor.unwrap_or(a.position))
            .with_rotation(Quat::from_rotation_arc(Vec3::X, joint.axis.normalize())),
    };
    [
        given_a.unwrap_or_else(|| in_world.relative_to(&a.rigid())),
        given_b.unwrap_or_else(|| in_world.relative_to(&b.rigid())),
    ]
}
