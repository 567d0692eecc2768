//! Forces and impulses.

use glam::Vec3;

use super::{Bodies, Id, Node};
use crate::components::push::Push;
use crate::{Cause, limits};

/// Cuts a result of good values back to the limit, which it can pass or even overflow.
pub(super) fn bounded(value: Vec3, limit: f32) -> Vec3 {
    Vec3::select(value.is_nan_mask(), Vec3::ZERO, value).clamp(Vec3::splat(-limit), Vec3::splat(limit))
}

/// The rate that, applied once over `dt`, takes a speed to e^(−drag·dt) of itself.
pub(crate) fn damping(drag: f32, dt: f32) -> f32 {
    -(-drag * dt).exp_m1() / dt
}

impl Node {
    /// The linear and angular change that a load at a point and a moment make to its dynamic body.
    pub fn response(&self, load: Vec3, point: Option<Vec3>, moment: Vec3) -> (Vec3, Vec3) {
        let (Some(body), Some(actor)) = (self.dynamic(), &self.actor) else { return (Vec3::ZERO, Vec3::ZERO) };
        let moment = moment + point.map_or(Vec3::ZERO, |point| (point - self.centre()).cross(load));
        if moment == Vec3::ZERO {
            return (load / body.total_mass, Vec3::ZERO);
        }
        let (_, axes, inertia) = actor.inertia();
        let frame = self.world.rotation * axes;
        (load / body.total_mass, frame * (frame.inverse() * moment / inertia))
    }
}

impl Bodies {
    /// True if any body was put to sleep.
    pub fn apply_pushes(&mut self) -> bool {
        let mut parked = false;
        for index in 0..self.work.pushes.len() {
            let (id, push) = self.work.pushes[index];
            let Some(node) = self.nodes.get_mut(id).filter(|node| node.dynamic().is_some()) else { continue };
            match push {
                Push::Force(Vec3::ZERO, _) | Push::Impulse(Vec3::ZERO, _) | Push::Teleport => {}
                Push::Torque(Vec3::ZERO) | Push::AngularImpulse(Vec3::ZERO) => {}
                Push::Force(..) | Push::Torque(_) => self.forces.push((id, push)),
                Push::Impulse(impulse, point) => {
                    let change = node.response(impulse, point, Vec3::ZERO);
                    self.credit_velocity(id, Cause::Game, None, change);
                    self.add_velocity(id, change);
                }
                Push::AngularImpulse(impulse) => {
                    let change = node.response(Vec3::ZERO, None, impulse);
                    self.credit_velocity(id, Cause::Game, None, change);
                    self.add_velocity(id, change);
                }
                Push::Wake => self.wake(id),
                Push::Sleep => {
                    let body = node.parts.body.filter(|body| body.can_sleep).unwrap_or_default();
                    self.credit_velocity(id, Cause::Game, None, (-body.velocity, -body.angular_velocity));
                    let node = &mut self.nodes[id];
                    if let (Some(actor), Some(body)) =
                        (&mut node.actor, node.parts.body.as_mut().filter(|b| b.can_sleep))
                    {
                        actor.sleep();
                        (body.velocity, body.angular_velocity) = (Vec3::ZERO, Vec3::ZERO);
                        (self.may_sleep, parked) = (true, true);
                        self.sleep_changes.push(id);
                        self.output.changed.push(id);
                    }
                }
            }
        }
        self.work.pushes.clear();
        parked
    }

    /// Has a character push a dynamic body at a point in the coming step, once [`Self::apply_forces`] has been called.
    pub fn add_force(&mut self, [id, character]: [Id; 2], force: Vec3, point: Vec3) {
        self.credit_next_force(id, character);
        self.forces.push((id, Push::Force(force, Some(point))));
    }

    /// Adds to a dynamic body's linear and angular velocity at once, and wakes it.
    pub fn add_velocity(&mut self, id: Id, (linear, angular): (Vec3, Vec3)) {
        self.wake(id);
        let node = &mut self.nodes[id];
        let (Some(body), Some(actor)) = (&mut node.parts.body, &mut node.actor) else { return };
        let [linear, angular] =
            [body.velocity + linear, body.angular_velocity + angular].map(|v| bounded(v, limits::SPEED));
        (body.velocity, body.angular_velocity) = body.lock.constrain(linear, angular);
        actor.set_velocity(body.velocity, body.angular_velocity);
        self.pushed.push(id);
        self.output.changed.push(id);
    }

    /// Accelerates a dynamic body that is awake through the coming step.
    pub fn accelerate(&mut self, id: Id, (linear, angular): (Vec3, Vec3)) {
        self.note_haste(linear);
        let Some(actor) = &mut self.nodes[id].actor else { return };
        let limit = limits::SPEED / self.dt;
        actor.accelerate(bounded(linear, limit), bounded(angular, limit));
        self.pushed.push(id);
    }

    /// The bodies that anything but plain gravity pushed in the step that PhysX has just run, some more than once.
    pub fn were_pushed(&self) -> &[Id] {
        &self.were_pushed
    }

    /// Starts a new list of pushed bodies, for the next step.
    pub(super) fn end_pushes(&mut self) {
        std::mem::swap(&mut self.pushed, &mut self.were_pushed);
        self.pushed.clear();
    }

    pub fn apply_forces(&mut self) {
        for index in 0..self.forces.len() {
            let (id, push) = self.forces[index];
            let change = match push {
                Push::Force(force, point) => self.nodes[id].response(force, point, Vec3::ZERO),
                Push::Torque(torque) => self.nodes[id].response(Vec3::ZERO, None, torque),
                _ => continue,
            };
            self.wake(id);
            self.credit_force(index, change);
            self.accelerate(id, change);
        }
        self.forces.clear();
    }
}
