//! From a joint's component and its bodies to its [`Model`].

use glam::{Quat, Vec3};

use super::model::{Distance, DistanceLaw, Drive, End, Form, Model, SixAxes};
use crate::bodies::{Binding, Bodies, Id, JointRecord};
use crate::{BodyKind, Freedom, Joint, JointFrame, JointKind, Transform};

pub(super) fn model(bodies: &Bodies, record: &JointRecord, binding: &Binding, old: Option<&Model>) -> Model {
    let (memory, company) = old.map(|old| (old.memory, old.company)).unwrap_or_default();
    let (form, turn) = form(bodies, record, binding);
    let ends = [(Some(record.a), binding.frames[0]), (record.b, binding.frames[1])];
    let ends = ends.map(|(id, frame)| end(bodies, id, frame.with_rotation(frame.rotation * turn)));
    let split = matches!(&form, Form::SixAxes(form) if is_worth_splitting(form, &ends));
    Model { ends, form, turn, split, dt: bodies.dt(), company, memory, drift: [Vec3::ZERO; 2] }
}

/// With the rotation from the joint's frames to the form's.
pub(super) fn form(bodies: &Bodies, record: &JointRecord, binding: &Binding) -> (Form, Quat) {
    let joint = &record.joint;
    // PhysX holds a length's direction fixed through a step, so a whipping chain of hard ones blows up.
    // This one gives 3 µm under the body's own weight.
    let give = || match masses(bodies, record) {
        [Some(a), Some(b)] => Some([3e6 * a.min(b), 3e4 * a.min(b)]),
        _ => None,
    };
    let law = match joint.kind {
        JointKind::Rod => DistanceLaw::Rod { give: give() },
        JointKind::Rope => DistanceLaw::Rope { give: give() },
        JointKind::Spring => DistanceLaw::Spring { stiffness: joint.stiffness, damping: joint.damping },
        _ => return six_axes(joint),
    };
    (Form::Distance(Distance { length: joint.length.unwrap_or(binding.distance), law }), Quat::IDENTITY)
}

fn six_axes(joint: &Joint) -> (Form, Quat) {
    let (given, main) = (joint.freedoms().to_array(), joint.main_axis() as usize);
    // Only a twist can go round and round, so a lone turn is made one.
    let (first, turn) = match [3, 4, 5].map(|axis| given[axis] != Freedom::Locked) {
        [false, true, false] => (1, Quat::from_xyzw(0.5, 0.5, 0.5, 0.5)),
        [false, false, true] => (2, Quat::from_xyzw(-0.5, -0.5, -0.5, 0.5)),
        _ => (0, Quat::IDENTITY),
    };
    let axes = std::array::from_fn(|axis| given[axis / 3 * 3 + (axis + first) % 3]);
    let rotation = joint.motor_rotation.filter(|_| matches!(joint.kind, JointKind::Ball | JointKind::Generic));
    let has_own_axis = given[main] != Freedom::Locked && (main < 3 || rotation.is_none());
    let drive = Drive {
        axis: main / 3 * 3 + (main + 3 - first) % 3,
        target: joint.motor_target.filter(|_| has_own_axis),
        speed: joint.motor_speed.filter(|_| has_own_axis),
        rotation: rotation.map(|rotation| turn.conjugate() * rotation.normalize() * turn),
        stiffness: joint.motor_stiffness,
        damping: joint.motor_damping,
        force: joint.motor_force.unwrap_or(f32::MAX),
    };
    (Form::SixAxes(SixAxes { axes, cone: joint.cone(), drive, friction: joint.friction }), turn)
}

/// `frame` is in the unscaled space of the node `id`.
fn end(bodies: &Bodies, id: Option<Id>, frame: Transform) -> End {
    let still = |frame| End { frame, is_in_world: true, inverse_mass: 0.0, inverse_moments: Vec3::ZERO };
    let Some(id) = id else { return still(frame) };
    let body = &bodies[bodies.body_of(id)];
    match (&body.actor, body.dynamic()) {
        (Some(actor), Some(properties)) => {
            let (centre, axes, moments) = actor.inertia();
            let frame =
                (bodies.in_owner(id) * frame).relative_to(&Transform::from_position(centre).with_rotation(axes));
            let inverse_moments = moments.map(|moment| if moment > 0.0 { moment.recip() } else { 0.0 });
            End { frame, is_in_world: false, inverse_mass: properties.total_mass.recip(), inverse_moments }
        }
        (Some(_), None) if body.kind() == Some(BodyKind::Kinematic) => {
            End { is_in_world: false, ..still(bodies.in_owner(id) * frame) }
        }
        _ => still(bodies[id].world.rigid() * frame),
    }
}

/// Whether the bodies are so much harder to turn about the anchor than about their centres that the joint's other rows
/// should hold its locks' answer. That costs a second constraint, which a limb that only has limits can do without.
fn is_worth_splitting(form: &SixAxes, ends: &[End; 2]) -> bool {
    let has_limits = form.cone.is_some() || (0..6).any(|axis| form.limits(axis).is_some());
    let mass = (ends[0].inverse_mass + ends[1].inverse_mass).recip();
    let (mut about_centres, mut about_anchor) = (0.0, 0.0);
    for end in ends.iter().filter(|end| end.inverse_mass > 0.0) {
        let ease = end.inverse_moments.min_element();
        about_centres += ease;
        about_anchor += ease / (1.0 + ease * mass * end.frame.position.length_squared());
    }
    let is_limb = !form.drive.is_on() && ends.iter().all(|end| end.inverse_mass > 0.0);
    (has_limits || form.drive.is_on() || form.friction > 0.0)
        && about_centres > about_anchor * if is_limb { 6.0 } else { 1.1 }
}

pub(super) fn crowd(bodies: &Bodies, record: &JointRecord) -> f32 {
    moving(bodies, record).into_iter().flatten().map(|body| bodies.joint_count(body)).fold(1, u32::max) as f32
}

/// The dynamic body at each end.
pub(super) fn moving(bodies: &Bodies, record: &JointRecord) -> [Option<Id>; 2] {
    [Some(record.a), record.b].map(|end| Some(bodies.body_of(end?)).filter(|&body| bodies[body].dynamic().is_some()))
}

pub(super) fn masses(bodies: &Bodies, record: &JointRecord) -> [Option<f32>; 2] {
    moving(bodies, record).map(|body| Some(bodies[body?].dynamic()?.total_mass))
}

/// The joint's two frames in world space.
pub(super) fn frames(bodies: &Bodies, record: &JointRecord, binding: &Binding) -> [Transform; 2] {
    let b = record.b.map_or(Transform::IDENTITY, |b| bodies[b].world.rigid());
    [bodies[record.a].world.rigid() * binding.frames[0], b * binding.frames[1]]
}

/// For ends that are at `a` and `b`.
pub(super) fn bind(joint: &Joint, a: &Transform, b: &Transform) -> Binding {
    let frames = if joint.kind.has_length() {
        [joint.anchor_a * a.scale, joint.anchor_b * b.scale].map(Transform::from_position)
    } else {
        let scaled = |frame: JointFrame, end: &Transform| {
            Transform::from_position(frame.position * end.scale).with_rotation(frame.rotation.normalize())
        };
        let given = [joint.frame_a.map(|frame| scaled(frame, a)), joint.frame_b.map(|frame| scaled(frame, b))];
        let pivot = match given {
            [Some(frame), _] => a.rigid() * frame,
            [_, Some(frame)] => b.rigid() * frame,
            _ => Transform::from_position(joint.anchor.unwrap_or(a.position))
                .with_rotation(Quat::from_rotation_arc(Vec3::X, joint.axis.normalize())),
        };
        [(given[0], a), (given[1], b)].map(|(frame, end)| frame.unwrap_or_else(|| pivot.relative_to(&end.rigid())))
    };
    let frames = frames.map(|frame| frame.clamped().rigid());
    Binding { frames, distance: (a.rigid() * frames[0]).position.distance((b.rigid() * frames[1]).position) }
}
