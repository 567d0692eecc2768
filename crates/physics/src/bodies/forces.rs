//! The game's forces and impulses.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::added_mass::AddedMass;
use super::{Bodies, Cause, Id};
use crate::components::push::Push;

#[derive(Default)]
pub(super) struct Forces {
    /// The forces and torques that wait for the next step.
    pub waiting: Vec<WaitingForce>,
    /// The bodies that anything but their own gravity and acceleration pushes through the coming step.
    pub pushed: Vec<Id>,
    /// That list for the step that PhysX last ran, sorted.
    were_pushed: Vec<Id>,
    /// What each body has been given for the coming step.
    pub accelerations: FxHashMap<Id, Acceleration>,
    pub added_masses: Vec<AddedMass>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Acceleration {
    pub linear: Vec3,
    pub angular: Vec3,
}

#[derive(Clone, Copy)]
pub(super) struct WaitingForce {
    pub body: Id,
    pub push: Push,
    pub cause: Cause,
    /// The node that it comes from.
    pub source: Option<Id>,
}

impl WaitingForce {
    pub fn of_game(body: Id, push: Push) -> Self {
        Self { body, push, cause: Cause::Game, source: None }
    }
}

impl Forces {
    /// Starts the list of pushed bodies for the next step.
    pub fn end_step(&mut self) {
        std::mem::swap(&mut self.pushed, &mut self.were_pushed);
        self.pushed.clear();
        self.accelerations.clear();
        self.were_pushed.sort_unstable();
    }

    pub fn was_pushed(&self, body: Id) -> bool {
        self.were_pushed.binary_search(&body).is_ok()
    }
}

/// The rate that, applied once over `dt`, takes a speed to e^(−drag·dt) of itself.
pub(crate) fn damping(drag: f32, dt: f32) -> f32 {
    -(-drag * dt).exp_m1() / dt
}

/// Carries out the game's pushes of the batch that is being flushed. True if any body was put to sleep.
pub(super) fn apply_pushes(bodies: &mut Bodies) -> bool {
    let mut any_put_to_sleep = false;
    for index in 0..bodies.pending.pushes.len() {
        let (id, push) = bodies.pending.pushes[index];
        let Some(node) = bodies.nodes.get(id).filter(|node| node.dynamic().is_some()) else { continue };
        match push {
            Push::Force(Vec3::ZERO, _) | Push::Impulse(Vec3::ZERO, _) | Push::Teleport => {}
            Push::Torque(Vec3::ZERO) | Push::AngularImpulse(Vec3::ZERO) => {}
            Push::Force(..) | Push::Torque(_) => bodies.forces.waiting.push(WaitingForce::of_game(id, push)),
            Push::Impulse(impulse, point) => {
                bodies.add_velocity(id, Cause::Game, None, node.response(impulse, point, Vec3::ZERO));
            }
            Push::AngularImpulse(impulse) => {
                bodies.add_velocity(id, Cause::Game, None, node.response(Vec3::ZERO, None, impulse));
            }
            Push::Wake => bodies.wake(id),
            Push::Sleep => any_put_to_sleep |= put_to_sleep(bodies, id),
        }
    }
    bodies.pending.pushes.clear();
    any_put_to_sleep
}

/// False if the body may not sleep.
fn put_to_sleep(bodies: &mut Bodies, id: Id) -> bool {
    let Some(&body) = bodies.nodes[id].dynamic().filter(|body| body.can_sleep) else { return false };
    super::influences::record_velocity_change(bodies, id, Cause::Game, None, (-body.velocity, -body.angular_velocity));
    let node = &mut bodies.nodes[id];
    node.set_velocity(Vec3::ZERO, Vec3::ZERO);
    if let Some(actor) = &mut node.actor {
        actor.sleep();
    }
    bodies.sleep.has_resting = true;
    bodies.sleep.changes.push(id);
    bodies.output.changed.push(id);
    true
}

/// Has the waiting forces act through the coming step, and wakes their bodies.
pub(super) fn apply_waiting(bodies: &mut Bodies) {
    for index in 0..bodies.forces.waiting.len() {
        let WaitingForce { body, push, cause, source } = bodies.forces.waiting[index];
        let acceleration = match push {
            Push::Force(force, point) => bodies.nodes[body].response(force, point, Vec3::ZERO),
            Push::Torque(torque) => bodies.nodes[body].response(Vec3::ZERO, None, torque),
            _ => continue,
        };
        bodies.wake(body);
        bodies.accelerate(body, cause, source, acceleration);
    }
    bodies.forces.waiting.clear();
}
