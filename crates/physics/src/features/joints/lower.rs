//! From a joint's component to what PhysX is asked for. A kind of joint is one arm of [`describe`].

use glam::{Quat, Vec3};

use crate::bodies::{Binding, Bodies, Id, JointRecord};
use crate::px::{JointDesc, JointForm, Motion, Motor, SixAxes};
use crate::{Joint, JointKind, Transform};

pub(super) fn describe(bodies: &Bodies, record: &JointRecord) -> JointDesc {
    let joint = &record.joint;
    let motor = joint.motor_speed.map(|speed| Motor { speed, force: joint.motor_force });
    let (travel, driven) = (Motion::within(joint.limits), SixAxes { motor, ..SixAxes::LOCKED });
    let distance = |slack: bool| {
        let most = joint.length.or(record.binding.map(|binding| binding.distance)).unwrap_or_default();
        JointForm::Distance { least: (!slack).then_some(most), most, spring: spring(bodies, record) }
    };
    let form = match joint.kind {
        JointKind::Fixed => JointForm::SixAxes(SixAxes::LOCKED),
        JointKind::Ball if (joint.limits, joint.swing_limit, joint.motor_speed) == (None, None, None) => {
            JointForm::Spherical
        }
        JointKind::Ball => {
            JointForm::SixAxes(SixAxes { twist: travel, swing: Motion::within(joint.swing_limit), ..driven })
        }
        JointKind::Hinge => JointForm::SixAxes(SixAxes { twist: travel, ..driven }),
        JointKind::Slider => JointForm::SixAxes(SixAxes { linear: [travel, Motion::Locked, Motion::Locked], ..driven }),
        JointKind::Rod | JointKind::Spring => distance(false),
        JointKind::Rope => distance(true),
    };
    JointDesc { form, collide: joint.collide, break_force: joint.break_force }
}

/// For ends that are at `a` and `b`.
pub(super) fn bind(joint: &Joint, a: &Transform, b: &Transform) -> Binding {
    let frames = if joint.kind.has_length() {
        [joint.anchor_a * a.scale, joint.anchor_b * b.scale].map(Transform::from_position)
    } else {
        let axis = Quat::from_rotation_arc(Vec3::X, joint.axis.normalize());
        let pivot = Transform::from_position(joint.anchor.unwrap_or(a.position)).with_rotation(axis);
        [a, b].map(|end| pivot.relative_to(&end.rigid()))
    };
    let frames = frames.map(|frame| frame.clamped().rigid());
    Binding { frames, distance: (a.rigid() * frames[0]).position.distance((b.rigid() * frames[1]).position) }
}

/// The lesser and the greater mass among the dynamic ends.
pub(super) fn masses(bodies: &Bodies, record: &JointRecord) -> Option<(f32, f32)> {
    let masses = record.ends().filter_map(|end| bodies[bodies.body_of(end)].dynamic()).map(|body| body.total_mass);
    masses.map(|mass| (mass, mass)).reduce(|(a, _), (b, _)| (a.min(b), a.max(b)))
}

/// The stiffness and damping of a joint whose length is soft.
fn spring(bodies: &Bodies, record: &JointRecord) -> Option<[f32; 2]> {
    let (mass, _) = masses(bodies, record)?;
    let between_bodies = record.ends().filter(|&end| bodies[bodies.body_of(end)].dynamic().is_some()).count() == 2;
    let (stiffness, damping) = (record.joint.stiffness, record.joint.damping);
    match record.joint.kind {
        // A spring that swings many times within a step makes PhysX blow up unless it is damped.
        JointKind::Spring if stiffness * bodies.dt() * bodies.dt() > 10.0 * mass => {
            Some([stiffness, damping.max(0.6 * stiffness * bodies.dt())])
        }
        JointKind::Spring => Some([stiffness, damping]),
        // PhysX holds a length's direction fixed through a step, so a whipping chain of hard ones blows up.
        // This one gives 3 µm under the body's own weight.
        JointKind::Rod | JointKind::Rope if between_bodies => Some([3e6 * mass, 3e4 * mass]),
        _ => None,
    }
}

/// The position iterations that a joint's bodies need: the more unequal their masses, the more.
pub(super) fn iterations(bodies: &Bodies, id: Id) -> u32 {
    let masses = bodies[id].parts.joint.as_deref().and_then(|record| masses(bodies, record));
    let base = bodies.settings().solver.joint_iterations;
    let wanted = base as f32 * masses.map_or(1.0, |(light, heavy)| (heavy / light).sqrt());
    (wanted.ceil() as u32).min(base.max(128))
}
