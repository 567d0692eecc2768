//! Builds a joint's [`Model`] from its component and its bodies.

use glam::{Quat, Vec3};

use super::model::{Distance, DistanceKind, Drive, End, Model, ModelKind, SixAxes, SpatialVector, Spring};
use super::relative_pose::{SWING_Y, SWING_Z, TWIST, is_linear};
use crate::bodies::{Binding, Bodies, Id, JointRecord};
use crate::{BodyKind, Freedom, Joint, JointFrame, JointKind, Transform};

/// The stiffness of a rod or rope between two dynamic bodies, in N/m for each kilogram of the lighter one.
/// It stretches by 3 µm under that body's weight.
const ROD_STIFFNESS: f32 = 3e6;
/// The damping of such a rod or rope, in N·s/m for each kilogram of the lighter body.
const ROD_DAMPING: f32 = 3e4;

/// A joint is split once its bodies are this many times harder to rotate about the anchor than about their centres.
const SPLIT_RATIO: f32 = 1.1;
/// The ratio for a joint with no motor between two dynamic bodies, as in a ragdoll.
/// It is higher because such a joint need not be as exact, and a split costs a second constraint.
const PASSIVE_SPLIT_RATIO: f32 = 6.0;

/// The model of a bound joint. What the joint remembers is taken over from `old`.
pub(super) fn model(bodies: &Bodies, record: &JointRecord, binding: &Binding, old: Option<&Model>) -> Model {
    let (kind, frame_rotation) = model_kind(bodies, record, binding);
    let rotated = binding.frames.map(|frame| frame.with_rotation(frame.rotation * frame_rotation));
    let ends = [end(bodies, Some(record.a), rotated[0]), end(bodies, record.b, rotated[1])];
    Model {
        is_split: matches!(&kind, ModelKind::SixAxes(joint) if is_worth_splitting(joint, &ends)),
        ends,
        kind,
        frame_rotation,
        dt: bodies.dt(),
        group: old.map(|old| old.group).unwrap_or_default(),
        memory: old.map(|old| old.memory).unwrap_or_default(),
        predicted_motion: SpatialVector::default(),
    }
}

/// The `kind` and the `frame_rotation` of a bound joint's model.
pub(super) fn model_kind(bodies: &Bodies, record: &JointRecord, binding: &Binding) -> (ModelKind, Quat) {
    let joint = &record.joint;
    let kind = match joint.kind {
        JointKind::Rod => DistanceKind::Rod { softness: rod_softness(bodies, record) },
        JointKind::Rope => DistanceKind::Rope { softness: rod_softness(bodies, record) },
        JointKind::Spring => DistanceKind::Spring(Spring { stiffness: joint.stiffness, damping: joint.damping }),
        _ => return six_axes(joint),
    };
    let length = joint.length.unwrap_or(binding.distance);
    (ModelKind::Distance(Distance { length, min_length: joint.min_length.min(length), kind }), Quat::IDENTITY)
}

/// A rod or rope between two dynamic bodies is slightly soft.
/// PhysX keeps a row's direction fixed through a step, so a whipping chain of rigid ones would blow up.
fn rod_softness(bodies: &Bodies, record: &JointRecord) -> Option<Spring> {
    let [mass_a, mass_b] = dynamic_masses(bodies, record);
    let lighter = mass_a?.min(mass_b?);
    Some(Spring { stiffness: ROD_STIFFNESS * lighter, damping: ROD_DAMPING * lighter })
}

fn six_axes(joint: &Joint) -> (ModelKind, Quat) {
    let freedoms = joint.freedoms().to_array();
    // Only the twist can make full turns. If Y or Z is the only axis of rotation, the axes are cycled to make it X.
    let (new_x, frame_rotation) = match [TWIST, SWING_Y, SWING_Z].map(|axis| freedoms[axis] != Freedom::Locked) {
        [false, true, false] => (1, Quat::from_xyzw(0.5, 0.5, 0.5, 0.5)),
        [false, false, true] => (2, Quat::from_xyzw(-0.5, -0.5, -0.5, 0.5)),
        _ => (0, Quat::IDENTITY),
    };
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
    (ModelKind::SixAxes(SixAxes { axes, cone: joint.cone(), drive, friction: joint.friction }), frame_rotation)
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
fn is_worth_splitting(joint: &SixAxes, ends: &[End; 2]) -> bool {
    let has_limits = joint.cone.is_some() || (0..6).any(|axis| joint.limits(axis).is_some());
    if !(has_limits || joint.drive.is_on() || joint.friction > 0.0) {
        return false;
    }

    // Only a row that is orthogonal to the locks has the effective mass that such a motor is scaled by.
    if joint.drive.is_on() && joint.drive.by_acceleration {
        return true;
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

/// The mass of the dynamic body at each end. `None` for an end that is anything else.
pub(super) fn dynamic_masses(bodies: &Bodies, record: &JointRecord) -> [Option<f32>; 2] {
    dynamic_bodies(bodies, record).map(|body| Some(bodies[body?].dynamic()?.total_mass))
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
    Binding { frames, distance: anchor_a.distance(anchor_b) }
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
