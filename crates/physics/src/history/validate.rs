//! Validates the contents of a file by the rules for components, so that no file can bring a NaN to PhysX.

use glam::{Quat, Vec3};

use super::timeline::Frame;
use crate::bodies::{BodiesState, JointRecord, NodeState, Parts};
use crate::components::extra::{Extra, StoredEdit};
use crate::components::table::Repair;
use crate::rules::{Faults, NON_NEGATIVE, POSITION, Rule, VELOCITY};
use crate::simulation::{Change, Edit, Snapshot};
use crate::{Invalid, PhysicsSystemConfig, Transform, limits};

const DT: Rule<f32> = Rule::new(|dt| limits::DT.contains(dt), "from 1e-6 to 1");
/// For step numbers and serials, which must have room to grow without overflow.
const COUNTER: Rule<u64> = Rule::new(|count| *count < 1 << 60, "below 2^60");
const UNIT_ROTATION: Rule<Quat> =
    Rule::new(|rotation| (rotation.length_squared() - 1.0).abs() < 1e-3, "of unit length");
const JOINT_LENGTH: Rule<f32> = Rule::new(|length| (0.0..1e9).contains(length), "a distance");
/// The most unused node ids in a snapshot. They take memory but no room in a file, so a small file could claim many.
const MAX_FREE_IDS: usize = 1 << 21;

/// Adds to `faults` the fault that `validate` finds in `value`, if there is a value and it has one.
fn check<T>(value: Option<&T>, validate: impl Fn(&T) -> Result<(), Invalid>, faults: &mut Faults) {
    if let Some(Err(fault)) = value.map(validate) {
        faults.0.push(fault);
    }
}

/// Checks a pose that goes to PhysX as it is, so that its rotation must already be normalized.
fn check_pose(pose: &Transform, faults: &mut Faults) {
    check(Some(pose), Transform::validate, faults);
    faults.test("rotation", &pose.rotation, &UNIT_ROTATION);
}

fn validate_joint(record: &JointRecord) -> Result<(), Invalid> {
    record.joint.first_fault()?;
    let Some(binding) = record.binding else { return Ok(()) };
    Faults::first(|faults| {
        for frame in &binding.frames {
            check_pose(frame, faults);
        }
        faults.test("length", &binding.distance, &JOINT_LENGTH)
    })
}

macro_rules! component_checks {
    ($($key:ident: $extra:ident,)*) => {
        fn check_parts(parts: &Parts, faults: &mut Faults) {
            check(parts.local().as_ref(), Transform::validate, faults);
            check(parts.body.as_ref(), Repair::first_fault, faults);
            check(parts.collider.as_ref(), crate::Collider::validate, faults);
            check(parts.joint.as_deref(), validate_joint, faults);
            $(check(parts.$key.as_deref(), Extra::validate_stored, faults);)*
        }

        fn check_edit(edit: &Edit, faults: &mut Faults) {
            match edit {
                Edit::Transform(transform) => check(transform.as_ref(), Transform::validate, faults),
                Edit::Body(body) => check(body.as_ref(), Repair::first_fault, faults),
                Edit::Collider(collider) => check(collider.as_ref(), crate::Collider::validate, faults),
                Edit::Joint(record) => check(record.as_deref(), validate_joint, faults),
                $(Edit::$extra(extra) => check(extra.as_ref(), StoredEdit::validate_edit, faults),)*
                Edit::Announce(_) => {}
                Edit::Push(push) => _ = push.is_valid(faults),
                Edit::Name(_) | Edit::Parent(_) | Edit::Ignores(_) | Edit::Mesh(_) => {}
                Edit::Rejected(_) | Edit::ActiveProblems(_) => {}
            }
        }
    };
}
crate::with_extras!(component_checks);

fn check_node(state: &NodeState, faults: &mut Faults) {
    check_parts(&state.parts, faults);
    check_pose(&state.previous.with_scale(Vec3::ONE), faults);
    if let Some(timer) = state.sleep_timer {
        check_pose(&timer.start.with_scale(Vec3::ONE), faults);
        faults.test("movement", &timer.movement, &NON_NEGATIVE);
        faults.test("seconds", &timer.seconds, &NON_NEGATIVE);
    }
    check_pose(&state.world.get(), faults);
    if let Some(pose) = &state.lagging {
        check_pose(pose, faults);
    }
}

/// Returns the first bad value in the record of a step.
pub(super) fn frame(frame: &Frame) -> Result<(), Invalid> {
    Faults::first(|faults| {
        if let Some(dt) = &frame.dt {
            faults.test("dt", dt, &DT);
        }
        for change in &frame.changes {
            match change {
                Change::Spawn { serial, .. } => _ = faults.test("serial", serial, &COUNTER),
                Change::Edit(_, edit) => check_edit(edit, faults),
                Change::Gravity(gravity) => _ = faults.test("gravity", gravity, &VELOCITY),
                Change::Origin(to) => _ = faults.test("origin", to, &POSITION),
                Change::Despawn(_) | Change::Flush => {}
            }
        }
    })
}

/// Returns the first bad value in a snapshot.
pub(super) fn snapshot(snapshot: &Snapshot) -> Result<(), Invalid> {
    let BodiesState { settings, step, dt, gravity, next_serial, end, nodes, forces, .. } = &snapshot.bodies;
    let mut config = PhysicsSystemConfig { gravity: *gravity, ..PhysicsSystemConfig::default() };
    settings.apply_to(&mut config);
    config.validate()?;
    snapshot.features.validate()?;
    Faults::first(|faults| {
        faults.test("dt", dt, &DT);
        faults.test("step", step, &COUNTER);
        faults.test("serial", next_serial, &COUNTER);
        let ids_increase = nodes.iter().map(|node| node.id).chain([*end]).is_sorted_by(|a, b| a < b);
        if !ids_increase || *end as usize > nodes.len() + MAX_FREE_IDS {
            faults.add("nodes", "have ids that are out of order or too far apart");
        }
        for state in nodes.iter() {
            check_node(state, faults);
        }
        for (_, push) in forces {
            if !push.is_valid(faults) {
                break;
            }
        }
    })
}
