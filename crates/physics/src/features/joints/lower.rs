//! From a joint's component to what PhysX is asked for.

use glam::{Quat, Vec3};

use crate::bodies::{Binding, Bodies, Id, JointRecord};
use crate::px::{Drive, JointDesc, JointForm, SixAxes};
use crate::{Joint, JointFrame, JointKind, Transform};

pub(super) fn describe(bodies: &Bodies, record: &JointRecord) -> JointDesc {
    let joint = &record.joint;
    let form = if joint.kind.has_length() {
        let most = joint.length.or(record.binding.map(|binding| binding.distance)).unwrap_or_default();
        let least = (joint.kind != JointKind::Rope).then_some(most);
        JointForm::Distance { least, most, spring: spring(bodies, record) }
    } else {
        JointForm::SixAxes(six_axes(joint))
    };
    JointDesc { form, collide: joint.collide, break_force: joint.break_force, break_torque: joint.break_torque }
}

fn six_axes(joint: &Joint) -> SixAxes {
    let drive = Drive {
        axis: joint.main_axis() as usize,
        target: joint.motor_target,
        rotation: joint.motor_rotation.map(Quat::normalize),
        speed: joint.motor_speed,
        stiffness: joint.motor_stiffness,
        damping: joint.motor_damping,
        force: joint.motor_force.unwrap_or(f32::MAX),
    };
    let cone = joint.swing_limit.filter(|_| joint.kind == JointKind::Ball);
    let cone = cone.map(|about_y| [about_y, joint.swing_limit_z.unwrap_or(about_y)]);
    SixAxes { axes: joint.freedoms().to_array(), cone, drive, friction: joint.friction }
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
