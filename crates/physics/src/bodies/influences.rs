//! Records what changed each body's momentum in a step, for the bodies that ask to have their motion explained.
//!
//! The step only ever writes here, so no result depends on it, and no snapshot holds it.

use glam::Vec3;
use hecs::Entity;
use rustc_hash::FxHashMap;

use super::{Bodies, Id, Node, damping};
use crate::{Cause, px};

/// An impulse on a body, and its moment about the centre of mass.
#[derive(Clone, Copy)]
pub(crate) struct ImpulseRecord {
    pub body: Id,
    pub cause: Cause,
    pub entity: Option<Entity>,
    pub impulse: Vec3,
    pub moment: Vec3,
}

/// How a body's momentum changed over a step.
#[derive(Clone, Copy)]
pub(crate) struct MomentumBalance {
    serial: u64,
    /// The velocity and the angular momentum before the step.
    pub before: [Vec3; 2],
    /// The velocity and the angular momentum after the step.
    pub after: [Vec3; 2],
    pub mass: f32,
    /// The greatest impulse that friction at the body's contacts could have given.
    pub friction_limit: f32,
}

impl MomentumBalance {
    /// For a body whose momentum has not changed yet.
    fn new(node: &Node) -> Self {
        let momenta = momenta(node);
        Self { serial: node.serial, before: momenta, after: momenta, mass: mass(node), friction_limit: 0.0 }
    }
}

#[derive(Default)]
struct StepRecords {
    balances: FxHashMap<Id, MomentumBalance>,
    impulses: Vec<ImpulseRecord>,
}

#[derive(Default)]
pub(crate) struct Influences {
    /// Whether any body has had `explain` on.
    pub(super) is_wanted: bool,
    current: StepRecords,
    /// Those of the last step, with the impulses in the order of their bodies.
    last: StepRecords,
    last_step: Option<u64>,
    last_was_simulated: bool,
}

/// Where a joint's anchor is, and the force and the torque that it put on its first end there.
pub(crate) type JointLoad = [Vec3; 3];

/// The velocity and the angular momentum of a dynamic body.
fn momenta(node: &Node) -> [Vec3; 2] {
    node.dynamic().map_or([Vec3::ZERO; 2], |body| [body.velocity, node.inertia_tensor() * body.angular_velocity])
}

fn mass(node: &Node) -> f32 {
    node.dynamic().map_or(0.0, |body| body.total_mass)
}

#[inline]
pub(crate) fn any_is_explained(bodies: &Bodies) -> bool {
    bodies.output.influences.is_wanted || bodies.settings.explain_all
}

#[inline]
fn is_explained(bodies: &Bodies, id: Id) -> bool {
    let body = || bodies.nodes.get(id).and_then(Node::dynamic);
    any_is_explained(bodies) && body().is_some_and(|body| body.explain || bodies.settings.explain_all)
}

/// A body's balance for this step, which is opened if it has none.
fn balance(bodies: &mut Bodies, id: Id) -> &mut MomentumBalance {
    let node = &bodies.nodes[id];
    let StepRecords { balances, impulses } = &mut bodies.output.influences.current;
    let balance = balances.entry(id).or_insert_with(|| MomentumBalance::new(node));
    if balance.serial != node.serial {
        // The id has passed to a new body within the step.
        impulses.retain(|record| record.body != id);
        *balance = MomentumBalance::new(node);
    }
    balance
}

fn record_impulse(bodies: &mut Bodies, body: Id, cause: Cause, source: Option<Id>, impulse: Vec3, moment: Vec3) {
    balance(bodies, body);
    let entity = source.map(|source| bodies.nodes[source].entity);
    bodies.output.influences.current.impulses.push(ImpulseRecord { body, cause, entity, impulse, moment });
}

/// Records what is about to add to a body's linear and angular velocity.
#[inline]
pub(super) fn record_velocity_change(
    bodies: &mut Bodies,
    id: Id,
    cause: Cause,
    source: Option<Id>,
    change: (Vec3, Vec3),
) {
    if is_explained(bodies, id) && change != (Vec3::ZERO, Vec3::ZERO) {
        let node = &bodies.nodes[id];
        let (linear, angular) = change;
        record_impulse(bodies, id, cause, source, linear * mass(node), node.inertia_tensor() * angular);
    }
}

/// Records what gives a body a linear and angular acceleration through the step.
#[inline]
pub(super) fn record_acceleration(bodies: &mut Bodies, id: Id, cause: Cause, source: Option<Id>, rate: (Vec3, Vec3)) {
    let (linear, angular) = rate;
    record_velocity_change(bodies, id, cause, source, (linear * bodies.dt(), angular * bodies.dt()));
}

/// Records what PhysX has just done. The nodes must still have their velocities from before the step.
pub(crate) fn record_solver(
    bodies: &mut Bodies,
    reports: &[px::Report],
    joint_load: impl Fn(&Bodies, Id) -> Option<JointLoad>,
) {
    if !any_is_explained(bodies) {
        return;
    }
    for report in reports.iter().filter(|report| report.impulse > 0.0) {
        record_contact(bodies, report);
    }
    // A body that has just fallen asleep is not listed as active.
    let mut ids: Vec<Id> = bodies.active().iter().chain(&bodies.sleep.changes).copied().collect();
    ids.retain(|&id| is_explained(bodies, id));
    ids.extend(bodies.output.influences.current.balances.keys());
    ids.sort_unstable();
    ids.dedup();
    for id in ids {
        let Some(node) = bodies.nodes.get(id) else { continue };
        let slept_throughout = node.awake().is_none() && node.actor.as_ref().is_some_and(px::Actor::is_sleeping);
        let Some(&body) = node.dynamic().filter(|_| !slept_throughout) else { continue };
        balance(bodies, id);
        // Gravity at any other scale has come as an acceleration.
        if body.gravity_scale == 1.0 {
            record_acceleration(bodies, id, Cause::Gravity, None, (bodies.gravity, Vec3::ZERO));
        }
        let falling = body.velocity + (bodies.gravity * body.gravity_scale + body.acceleration) * bodies.dt();
        let linear_drag = -falling * damping(body.drag, bodies.dt());
        let angular_drag = -body.angular_velocity * damping(body.angular_drag, bodies.dt());
        record_acceleration(bodies, id, Cause::Drag, None, (linear_drag, angular_drag));
        record_joints(bodies, id, &joint_load);
    }
}

fn record_contact(bodies: &mut Bodies, report: &px::Report) {
    let (Some(a), Some(b)) = (&bodies.nodes[report.a].attached, &bodies.nodes[report.b].attached) else { return };
    let friction = a.collider.static_friction_with(&b.collider);
    for (id, other, direction) in [(a.owning_body, report.b, -report.normal), (b.owning_body, report.a, report.normal)]
    {
        record_push(bodies, id, other, direction * report.impulse, report.point - bodies.nodes[id].centre(), friction);
    }
}

/// Records the `impulse` along a contact's normal that the collider `other` gave a body, at `lever` from its centre.
pub(crate) fn record_push(bodies: &mut Bodies, id: Id, other: Id, impulse: Vec3, lever: Vec3, friction: f32) {
    if is_explained(bodies, id) && impulse.is_finite() {
        record_impulse(bodies, id, Cause::Contact, Some(other), impulse, lever.cross(impulse));
        balance(bodies, id).friction_limit += friction * impulse.length();
    }
}

fn record_joints(bodies: &mut Bodies, id: Id, joint_load: impl Fn(&Bodies, Id) -> Option<JointLoad>) {
    let mut joints = Vec::new();
    bodies.joints_of(id, |joint| joints.push(joint));
    for joint in joints {
        let record = bodies.nodes[joint].parts.joint.as_deref();
        let (Some(record), Some([anchor, force, torque])) = (record, joint_load(bodies, joint)) else { continue };
        let signed_dt = if bodies.body_of(record.a) == id { bodies.dt() } else { -bodies.dt() };
        let moment = torque + (anchor - bodies.nodes[id].centre()).cross(force);
        record_impulse(bodies, id, Cause::Joint, Some(joint), force * signed_dt, moment * signed_dt);
    }
}

/// Closes the records of the step that is ending.
pub(super) fn end_step(bodies: &mut Bodies, simulated: bool) {
    if !any_is_explained(bodies) {
        return;
    }
    let step = bodies.tick();
    let Influences { current, last, last_step, last_was_simulated, .. } = &mut bodies.output.influences;
    std::mem::swap(current, last);
    *last_step = Some(step);
    *last_was_simulated = simulated;
    current.balances.clear();
    current.impulses.clear();
    last.impulses.sort_by_key(|record| record.body);
    for (&id, balance) in &mut last.balances {
        if let Some(node) = bodies.nodes.get(id) {
            balance.after = momenta(node);
            balance.mass = mass(node);
        }
    }
}

/// A body's balance and impulses in the last step. `None` if they were not recorded.
pub(crate) fn of_last_step(bodies: &Bodies, id: Id) -> Option<(MomentumBalance, &[ImpulseRecord])> {
    let Influences { last, last_step, last_was_simulated, .. } = &bodies.output.influences;
    if *last_step != Some(bodies.steps()) || !is_explained(bodies, id) {
        return None;
    }
    let node = &bodies.nodes[id];
    let Some(&balance) = last.balances.get(&id).filter(|balance| balance.serial == node.serial) else {
        let stood_still = node.awake().is_none() || !last_was_simulated;
        return stood_still.then(|| (MomentumBalance::new(node), &[][..]));
    };
    let first = last.impulses.partition_point(|record| record.body < id);
    let end = last.impulses.partition_point(|record| record.body <= id);
    Some((balance, &last.impulses[first..end]))
}
