//! Version 1 of the stored form of each type. The order of the fields and the numbers of the variants here are
//! the file format: a change to them needs a new version, and a reader for this one. So does a change to the hash
//! that a frame's `check` holds, or every old recording would seem to diverge.
//!
//! All that is read is validated as a component would be, since a file too must never bring a NaN to PhysX.

use glam::Vec3;

use super::codec::{Read, Reader, Stored, Writer, stored_as, stored_enum, stored_struct};
use super::snapshot::NodeState;
use super::{Frame, Snapshot};
use crate::components::Push;
use crate::components::rules::{AMOUNT, Faults, PLACE, RATE, Rule};
use crate::events::Pair;
use crate::joints::{Binding, Bond};
use crate::simulation::{Change, Edit, Packed, Parts, Pose, Rest, Settings};
use crate::{
    BodyKind, BodyProperties, Collider, ColliderProperties, Contact, Decomposition, Field, FieldKind, Heightfield,
    Invalid, Joint, JointKind, Layers, LockedAxes, Mass, Mesh, PhysicsSystemConfig, Shape, SolverConfig, SolverKind,
    Transform, limits,
};

stored_struct!(Transform { position, rotation, scale } where Transform::validate);
stored_as!(Packed as Transform: |packed| packed.get(), |transform| Some(Packed::of(transform)));
stored_struct!(Pose { position, rotation });
stored_struct!(Invalid { field, reason });
stored_as!(Layers as u32: |layers| layers.0, |bits| Some(Layers(bits)));
stored_as!(LockedAxes as u8: |axes| axes.0, |bits| (bits < 64).then_some(LockedAxes(bits)));

stored_enum!(BodyKind { 0 => Dynamic, 1 => Static, 2 => Kinematic });
stored_enum!(Mass { 0 => Total(amount), 1 => Density(amount) });
stored_struct!(BodyProperties {
    kind, mass, velocity, angular_velocity, acceleration, gravity_scale, drag, angular_drag, max_speed, lock, can_sleep,
    ccd, events, sleeping, total_mass
} where |body| Faults::first(|faults| { *body }.repair(body, faults)));
stored_enum!(Push {
    0 => Force(load, point), 1 => Impulse(load, point), 2 => Torque(load), 3 => AngularImpulse(load), 4 => Wake,
    5 => Sleep, 6 => Teleport,
});

stored_as!(Decomposition as Vec<Mesh>: |parts| parts.hulls().to_vec(), |hulls| Decomposition::from_hulls(hulls).ok());
stored_as!(Heightfield as (Mesh, u32): |grid| (grid.mesh().clone(), grid.columns() as u32), |(mesh, columns)| {
    Heightfield::from_grid(mesh, columns)
});
stored_enum!(Shape {
    0 => MeshBox, 1 => MeshHull, 2 => Triangles, 3 => Decomposed, 4 => Cuboid { size }, 5 => Sphere { radius },
    6 => Capsule { radius, height }, 7 => Cylinder { radius, height }, 8 => Hull(points), 9 => Hulls(parts),
    10 => Heightfield(grid),
});
stored_struct!(ColliderProperties {
    shape,
    offset,
    friction,
    static_friction,
    restitution,
    sensor,
    layers,
    collides_with,
    events,
    surface_velocity,
    one_way,
    kick
});
stored_as!(Collider as ColliderProperties: |collider| ColliderProperties::clone(collider), |properties| {
    Some(Collider::from(properties)).filter(|collider| collider.validate().is_ok())
});

stored_enum!(FieldKind { 0 => Radial, 1 => Directional, 2 => Water });
stored_struct!(Field {
    kind, strength, direction, by_force, falloff, drag, angular_drag, flow, density
} where Field::validate);

stored_enum!(JointKind { 0 => Fixed, 1 => Ball, 2 => Hinge, 3 => Slider, 4 => Rod, 5 => Rope, 6 => Spring });
stored_struct!(Joint {
    kind, a, b, anchor, axis, anchor_a, anchor_b, length, stiffness, damping, limits, swing_limit, motor_speed,
    motor_force, break_force, collide, binding
} where |joint| Faults::first(|faults| { *joint }.repair(joint, faults)));
stored_struct!(Binding { frames, distance } where |binding| Faults::first(|faults| {
    binding.frames.iter().for_each(|frame| unit(frame, faults));
    faults.test("length", &binding.distance, &Rule::new(|v| (0.0..1e9).contains(v), "a distance"))
}));
stored_struct!(Bond { joint, a, b, binding });

stored_struct!(Parts { name, parent, transform, mesh, body, collider, joint, character, field });
stored_enum!(Edit {
    0 => Name(value), 1 => Parent(value), 2 => Transform(value), 3 => Mesh(value), 4 => Body(value), 5 => Collider(value),
    6 => Joint(value), 7 => Character(value), 8 => Field(value), 9 => Push(value), 10 => Rejected(value),
});
stored_enum!(Change {
    0 => Spawn { id, serial, entity }, 1 => Edit(id, edit), 2 => Despawn(id), 3 => Gravity(gravity), 4 => Settle,
});
stored_struct!(Frame { changes, dt, check } where |frame| Faults::first(|faults| {
    faults.check_some("dt", &mut { frame.dt }, None, &DT);
    for change in &frame.changes {
        match change {
            Change::Gravity(gravity) => faults.test("gravity", gravity, &RATE),
            Change::Edit(_, Edit::Push(push)) => push.is_good(faults),
            Change::Spawn { serial, .. } => faults.test("serial", serial, &COUNT),
            _ => true,
        };
    }
}));

stored_enum!(SolverKind { 0 => Tgs, 1 => Pgs });
stored_struct!(SolverConfig {
    kind,
    position_iterations,
    velocity_iterations,
    joint_iterations,
    stabilization,
    contact_offset,
    bounce_threshold,
    sleep_speed
});
stored_struct!(Settings { solver, exact, checkpoint_interval, all_events } where |settings| {
    let mut config = PhysicsSystemConfig::default();
    settings.apply_to(&mut config);
    config.validate()
});
stored_struct!(Contact { a, b, body_a, body_b, point, normal, impulse });
stored_struct!(Pair { ids, contact, seen });
stored_struct!(Rest { place, seconds, lenient } where |rest| Faults::first(|faults| {
    faults.test("position", &rest.place.position, &PLACE);
    unit(&rest.place.with_scale(Vec3::ONE), faults);
    faults.test("seconds", &rest.seconds, &AMOUNT)
}));
stored_struct!(NodeState {
    entity, serial, parts, world, previous, moved_at, wake_counter, lagging, rest
} where |state| Faults::first(|faults| {
    let previous = state.previous.with_scale(Vec3::ONE);
    faults.test("position", &previous.position, &PLACE);
    [state.world, previous].iter().chain(&state.lagging).for_each(|pose| unit(pose, faults));
    faults.check_some("wake_counter", &mut { state.wake_counter }, None, &AMOUNT);
}));
stored_struct!(Snapshot {
    settings, step, dt, gravity, next_serial, nodes, forces, supported, contacts, sensors
} where |snapshot| Faults::first(|faults| {
    faults.test("dt", &snapshot.dt, &DT);
    faults.test("gravity", &snapshot.gravity, &RATE);
    faults.test("step", &snapshot.step, &COUNT);
    faults.test("serial", &snapshot.next_serial, &COUNT);
    snapshot.forces.iter().all(|(_, push)| push.is_good(faults));
}));

const DT: Rule<f32> = Rule::new(|dt| limits::DT.contains(dt), "from 1e-6 to 1");
const COUNT: Rule<u64> = Rule::new(|count| *count < 1 << 60, "below 2^60");

fn unit(pose: &Transform, faults: &mut Faults) {
    faults.test("rotation", &pose.rotation, &Rule::new(|q| (q.length_squared() - 1.0).abs() < 1e-3, "of unit length"));
}
