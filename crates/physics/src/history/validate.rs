//! Checks what a file holds as a component would be checked, since a file too must never bring a NaN to PhysX.

use glam::Vec3;

use super::timeline::Frame;
use crate::bodies::{BodiesState, JointRecord, NodeState, Parts};
use crate::components::extra::{Extra, StoredEdit};
use crate::components::table::Repair;
use crate::rules::{AMOUNT, Faults, PLACE, RATE, Rule};
use crate::simulation::{Change, Edit, Snapshot};
use crate::{Invalid, PhysicsSystemConfig, Transform, limits};

const DT: Rule<f32> = Rule::new(|dt| limits::DT.contains(dt), "from 1e-6 to 1");
const COUNT: Rule<u64> = Rule::new(|count| *count < 1 << 60, "below 2^60");
/// Free ids take memory and no room in a file.
const MOST_FREE_IDS: usize = 1 << 21;

/// Notes the fault that `validate` finds in a value, if there is one.
fn each<T>(value: Option<&T>, validate: impl Fn(&T) -> Result<(), Invalid>, faults: &mut Faults) {
    faults.0.extend(value.map(validate).and_then(Result::err));
}

fn unit(pose: &Transform, faults: &mut Faults) {
    each(Some(pose), Transform::validate, faults);
    faults.test("rotation", &pose.rotation, &Rule::new(|q| (q.length_squared() - 1.0).abs() < 1e-3, "of unit length"));
}

fn joint(record: &JointRecord) -> Result<(), Invalid> {
    record.joint.first_fault()?;
    let Some(binding) = record.binding else { return Ok(()) };
    Faults::first(|faults| {
        binding.frames.iter().for_each(|frame| unit(frame, faults));
        faults.test("length", &binding.distance, &Rule::new(|v| (0.0..1e9).contains(v), "a distance"))
    })
}

macro_rules! components {
    ($($key:ident: $extra:ident,)*) => {
        fn parts(parts: &Parts, faults: &mut Faults) {
            each(parts.local().as_ref(), Transform::validate, faults);
            each(parts.body.as_ref(), Repair::first_fault, faults);
            each(parts.collider.as_ref(), crate::Collider::validate, faults);
            each(parts.joint.as_deref(), joint, faults);
            $(each(parts.$key.as_deref(), Extra::validate_stored, faults);)*
        }

        fn edit(edit: &Edit, faults: &mut Faults) {
            match edit {
                Edit::Transform(transform) => each(transform.as_ref(), Transform::validate, faults),
                Edit::Body(body) => each(body.as_ref(), Repair::first_fault, faults),
                Edit::Collider(collider) => each(collider.as_ref(), crate::Collider::validate, faults),
                Edit::Joint(record) => each(record.as_deref(), joint, faults),
                $(Edit::$extra(extra) => each(extra.as_ref(), StoredEdit::validate_edit, faults),)*
                Edit::Push(push) => _ = push.is_good(faults),
                Edit::Name(_) | Edit::Parent(_) | Edit::Mesh(_) | Edit::Rejected(_) | Edit::Standing(_) => {}
            }
        }
    };
}
crate::with_extras!(components);

fn node(state: &NodeState, faults: &mut Faults) {
    parts(&state.parts, faults);
    let places = [Some(state.previous), state.rest.map(|rest| rest.place)].into_iter().flatten();
    places.for_each(|place| unit(&place.with_scale(Vec3::ONE), faults));
    [state.world.get()].iter().chain(state.lagging.as_deref()).for_each(|pose| unit(pose, faults));
    faults.test("wake_counter", &state.wake_counter.unwrap_or_default(), &AMOUNT);
    faults.test("seconds", &state.rest.map_or(0.0, |rest| rest.seconds), &AMOUNT);
}

pub(super) fn frame(frame: &Frame) -> Result<(), Invalid> {
    Faults::first(|faults| {
        frame.dt.iter().for_each(|dt| _ = faults.test("dt", dt, &DT));
        for change in &frame.changes {
            match change {
                Change::Spawn { serial, .. } => _ = faults.test("serial", serial, &COUNT),
                Change::Edit(_, change) => edit(change, faults),
                Change::Gravity(gravity) => _ = faults.test("gravity", gravity, &RATE),
                Change::Origin(to) => _ = faults.test("origin", to, &PLACE),
                Change::Despawn(_) | Change::Settle => {}
            }
        }
    })
}

pub(super) fn snapshot(snapshot: &Snapshot) -> Result<(), Invalid> {
    let BodiesState { settings, step, dt, gravity, next_serial, end, nodes, forces, .. } = &snapshot.bodies;
    let mut config = PhysicsSystemConfig { gravity: *gravity, ..PhysicsSystemConfig::default() };
    settings.apply_to(&mut config);
    config.validate()?;
    snapshot.features.validate()?;
    Faults::first(|faults| {
        faults.test("dt", dt, &DT);
        faults.test("step", step, &COUNT);
        faults.test("serial", next_serial, &COUNT);
        let in_order = nodes.iter().map(|node| node.id).chain([*end]).is_sorted_by(|a, b| a < b);
        if !in_order || *end as usize > nodes.len() + MOST_FREE_IDS {
            faults.add("nodes", "have ids that are out of order or too far apart");
        }
        nodes.iter().for_each(|state| node(state, faults));
        forces.iter().all(|(_, push)| push.is_good(faults));
    })
}
