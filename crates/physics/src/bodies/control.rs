//! What features and dynamics may do to a body.
//!
//! Each push names its [`Cause`], and the node that is its `source`, for `explain_motion`.

use glam::Vec3;

use super::forces::WaitingForce;
use super::node::bounded;
use super::{Bodies, Cause, Id, Moved, Nodes, Output, Pose, SolverOverrides};
use super::{active_set, actors, hierarchy, influences, mass, shapes, sleep};
use crate::components::push::Push;
use crate::graph::{JointEdges, Support};
use crate::tuning::linkages::MAX_LIMB_FACTOR;
use crate::{Event, Transform, limits};

// Sleep.
impl Bodies {
    /// Wakes a dynamic body and restarts its sleep timer. It does nothing for any other node.
    /// The rest of the island wakes at the next [`Self::refresh_sleep`].
    pub fn wake(&mut self, id: Id) {
        active_set::activate_sleeper(self, id);
        let Some(node) = self.nodes.get_mut(id) else { return };
        let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { return };
        actor.wake();
        if body.sleeping {
            self.sleep.changes.push(id);
        }
        self.sleep.stop_timer(id);
    }

    /// Brings each body's `sleeping` up to date with PhysX, and wakes the islands of those that have woken.
    pub fn refresh_sleep(&mut self) {
        sleep::refresh(self);
    }

    /// Moves the bodies that have woken since the last call to the end of `list`.
    pub fn take_woken(&mut self, list: &mut Vec<Id>) {
        list.append(&mut self.sleep.woken);
    }

    pub fn restart_sleep_timer(&mut self, id: Id) {
        self.sleep.stop_timer(id);
    }

    /// Keeps a body's rotation so far from counting against its sleep. The movement of its centre still counts.
    pub fn discount_rotation(&mut self, id: Id) {
        self.sleep.restart_rotation(id, &self.nodes[id]);
    }

    /// Stops a body, which then sleeps from the next step on, unless something in that step keeps its island awake.
    pub fn begin_sleep(&mut self, id: Id) {
        let node = &mut self.nodes[id];
        node.set_velocity(Vec3::ZERO, Vec3::ZERO);
        if let Some(actor) = &mut node.actor {
            actor.allow_sleep();
        }
        self.sleep.stop_timer(id);
        self.sleep.stopped.push(id);
        self.output.changed.push(id);
    }

    /// Moves the bodies that [`Self::begin_sleep`] has stopped since the last call to the end of `list`.
    pub fn take_stopped(&mut self, list: &mut Vec<Id>) {
        list.append(&mut self.sleep.stopped);
    }
}

// Pushes.
impl Bodies {
    /// Adds to a dynamic body's linear and angular velocity at once, and wakes it.
    pub fn add_velocity(&mut self, id: Id, cause: Cause, source: Option<Id>, (linear, angular): (Vec3, Vec3)) {
        influences::record_velocity_change(self, id, cause, source, (linear, angular));
        self.wake(id);
        let node = &mut self.nodes[id];
        let Some(&body) = node.dynamic() else { return };
        node.set_velocity(body.velocity + linear, body.angular_velocity + angular);
        // Its joints would be torn open within the coming step, before any error could raise their iterations.
        let radii = linear.length() * self.stepping.dt / node.size.radius;
        if node.is_in_linkage() && radii > 1.0 {
            let factor = radii.max(MAX_LIMB_FACTOR as f32);
            let needed = (factor * self.settings.solver.joint_iterations as f32).min(u8::MAX.into()) as u8;
            let iterations = node.overrides.iterations.max(needed);
            self.set_overrides(id, SolverOverrides { iterations, ..self.nodes[id].overrides });
        }
        self.stepping.note_velocity(body.velocity + linear);
        self.output.changed.push(id);
    }

    /// Gives an awake dynamic body a linear and angular acceleration through the coming step.
    pub fn accelerate(&mut self, id: Id, cause: Cause, source: Option<Id>, (linear, angular): (Vec3, Vec3)) {
        influences::record_acceleration(self, id, cause, source, (linear, angular));
        let limit = limits::SPEED / self.dt();
        let Some(actor) = &mut self.nodes[id].actor else { return };
        let linear = bounded(linear, limit);
        let angular = bounded(angular, limit);
        actor.accelerate(linear, angular);
        let sum = self.forces.accelerations.entry(id).or_default();
        sum.linear += linear;
        sum.angular += angular;
        if !matches!(cause, Cause::Gravity | Cause::Acceleration) {
            self.forces.pushed.push(id);
        }
    }

    /// Adds a force at a point to those that wait for [`Self::apply_forces`].
    pub fn add_force(&mut self, body: Id, cause: Cause, source: Id, force: Vec3, point: Vec3) {
        let push = Push::Force(force, Some(point));
        self.forces.waiting.push(WaitingForce { body, push, cause, source: Some(source) });
    }

    /// Has a rider press on the dynamic body under it through the coming step, and puts that support in the graph.
    /// A sleeping body stays asleep under a steady weight, so it wakes only if the rider is new to it or `moves`.
    pub fn press(&mut self, support: Support, cause: Cause, force: Vec3, point: Vec3, moves: bool) {
        let Support { ground, rider } = support;
        let wakes = self.graph.supports.renew(support) || moves;
        if wakes {
            self.wake(ground);
        }
        if wakes || self.nodes[ground].awake().is_some() {
            self.accelerate(ground, cause, Some(rider), self.nodes[ground].response(force, Some(point), Vec3::ZERO));
        }
    }

    /// Ends the supports that have not been pressed for the coming step, and wakes the bodies that bore them.
    pub fn end_unused_supports(&mut self) {
        let mut supports = std::mem::take(&mut self.graph.supports);
        supports.advance(|support| self.wake(support.ground));
        self.graph.supports = supports;
    }
}

// Moves and corrections.
impl Bodies {
    /// Moves a node as a result of the simulation. Its relatives follow at [`Self::propagate_transforms`].
    #[inline]
    pub fn move_to(&mut self, id: Id, pose: Transform) {
        let tick = self.tick();
        let node = &mut self.nodes[id];
        node.set_world(pose.with_scale(node.world.scale), tick, true);
        if let (None, Some(local)) = (node.parts.parent, &mut node.parts.transform) {
            local.pose = Pose::of(&pose);
        }
        if node.parts.parent.is_some() || !node.children.is_empty() {
            self.pending.hierarchy.moved.push(id);
        }
        self.output.note_move(id);
        self.output.changed.push(id);
    }

    /// Takes the descendants of the moved nodes along with them, and brings the local transforms up to date.
    pub fn propagate_transforms(&mut self) {
        hierarchy::propagate_moves(self);
    }

    /// Brings an actor to its node's pose. A kinematic one gets there in the next step, unless it must `teleport`.
    pub fn move_actor(&mut self, id: Id, teleport: bool) {
        actors::update_pose(self, id, teleport);
    }

    /// Ends the step of a dynamic body at another pose than PhysX did.
    /// Its relatives follow at [`Self::propagate_transforms`].
    pub fn correct_pose(&mut self, id: Id, pose: Transform) {
        if let Some(actor) = &mut self.nodes[id].actor {
            actor.teleport(&pose);
        }
        self.move_to(id, pose);
    }

    /// Ends the step of an awake body with other velocities than PhysX did. Unlike a push, it does not put off sleep.
    pub fn correct_velocity(&mut self, id: Id, linear: Vec3, angular: Vec3) {
        let node = &mut self.nodes[id];
        if node.actor.as_ref().is_some_and(|actor| !actor.is_sleeping()) {
            node.set_velocity(linear, angular);
            self.output.changed.push(id);
        }
    }

    /// Has PhysX find the contact points of an awake body anew in the next step, as it does after a teleport.
    pub fn renew_contacts(&mut self, id: Id) {
        if let Some(actor) = self.nodes[id].actor.as_mut().filter(|actor| actor.is_dynamic() && !actor.is_sleeping()) {
            actor.teleport(&actor.pose());
        }
    }

    /// Counts a body as having moved in this step, though PhysX has not moved it.
    pub fn list_as_active(&mut self, id: Id) {
        self.stepping.active.push(id);
    }
}

// The solver.
impl Bodies {
    pub fn set_overrides(&mut self, id: Id, overrides: SolverOverrides) {
        let node = &mut self.nodes[id];
        node.overrides = overrides;
        actors::set_solver(node, &self.settings);
    }

    /// Sets whether PhysX solves small islands in batches, until it is told otherwise or the scene is built anew.
    pub fn set_batches_islands(&mut self, batches: bool) {
        self.scene.set_batches_islands(batches);
    }

    /// Sets the position iterations that a body's joints need.
    pub fn set_joint_iterations(&mut self, id: Id, iterations: u32) {
        let node = &mut self.nodes[id];
        node.joint_iterations = iterations.min(u8::MAX.into()) as u8;
        actors::set_solver(node, &self.settings);
    }

    /// Sets a body's `least_moment`. True if that may have changed its inertia.
    pub fn set_least_moment(&mut self, id: Id, least: f32) -> bool {
        mass::set_least_moment(self, id, least)
    }

    /// Has PhysX filter a body's pairs anew, which it does not do by itself when a joint comes or goes.
    pub fn refilter(&mut self, body: Id) {
        shapes::refilter(self, body);
    }

    pub fn joint_edges_mut(&mut self) -> &mut JointEdges {
        &mut self.graph.joints
    }
}

// Results.
impl Bodies {
    /// The output, and the nodes that it speaks of.
    pub fn output(&mut self) -> (&Nodes, &mut Output) {
        (&self.nodes, &mut self.output)
    }

    pub fn events_mut(&mut self) -> &mut Vec<Event> {
        &mut self.output.outcome.events
    }

    /// Has what a step wrote into a node's components copied to the world.
    pub fn publish(&mut self, id: Id) {
        self.output.changed.push(id);
    }

    /// Puts the nodes that have moved since the last call in `list`, whose room is used for the next ones.
    pub fn take_moved(&mut self, list: &mut Moved) {
        list.ids.clear();
        list.all = false;
        std::mem::swap(&mut self.output.moved, list);
    }
}
