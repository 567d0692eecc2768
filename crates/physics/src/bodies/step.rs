//! The core's parts of a step: running PhysX's own, and reading its results back.

use glam::Vec3;

use super::node::bounded;
use super::{
    Bodies, Id, Node, SleepTimer, Strike, active_set, actors, added_mass, forces, gyroscopic, influences, mass, sleep,
};
use crate::components::push::Push;
use crate::graph::ContactEnd;
use crate::rules::{POSITION, VELOCITY};
use crate::{BodyKind, BodyProperties, Invalid, LockedAxes, limits, px, tuning};

pub(super) struct Stepping {
    /// The number of steps done.
    pub count: u64,
    pub dt: f32,
    /// The kinematic bodies that have a target which PhysX has not reached.
    pub targeted: Vec<Id>,
    /// The dynamic bodies that moved in the last step.
    pub active: Vec<Id>,
    pub fast: Vec<FastBody>,
    /// The controllers that moved as far as a fast body does.
    pub fast_controllers: Vec<Id>,
    /// Each controller and a dynamic body that it has given way to in this step, sorted.
    pub given_way: Vec<[Id; 2]>,
    pub strikes: Vec<Strike>,
    /// By id: the velocities that each body had before the last step that moved it.
    pub start_velocities: Vec<Velocities>,
    /// Whether any body moves quickly enough to pass near another by mistake.
    has_motion: bool,
    /// The bodies that are to be lifted out of a surface, each with that surface.
    pub sunken: Vec<[Id; 2]>,
    /// The pairs of shapes that began or ceased to touch in the last step.
    pub touches: Vec<px::TouchChange>,
    /// How many actors have been released since PhysX last stepped, which is when it tidies up after them.
    pub removed_actors: usize,
    /// How many shapes have been released since then.
    pub removed_shapes: usize,
}

impl Default for Stepping {
    fn default() -> Self {
        Self {
            count: 0,
            dt: 1.0 / 60.0,
            targeted: Vec::new(),
            active: Vec::new(),
            fast: Vec::new(),
            fast_controllers: Vec::new(),
            given_way: Vec::new(),
            strikes: Vec::new(),
            start_velocities: Vec::new(),
            has_motion: false,
            sunken: Vec::new(),
            touches: Vec::new(),
            removed_actors: 0,
            removed_shapes: 0,
        }
    }
}

/// A dynamic or kinematic body that moved farther in a step than PhysX's contacts look ahead, or than it is thick.
#[derive(Clone, Copy)]
pub(crate) struct FastBody {
    pub body: Id,
    /// The farthest that any of its points moved, in metres.
    pub travel: f32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Velocities {
    pub linear: Vec3,
    pub angular: Vec3,
}

impl Velocities {
    pub fn of(body: &BodyProperties) -> Self {
        Self { linear: body.velocity, angular: body.angular_velocity }
    }
}

impl Stepping {
    /// Notes a velocity that a body will have in the coming step.
    #[inline]
    pub fn note_velocity(&mut self, velocity: Vec3) {
        self.has_motion |= velocity.length() * self.dt > tuning::impacts::WATCHED_TRAVEL;
    }
}

pub(super) fn runaway() -> Invalid {
    Invalid::new("position", "ran out of the range of ±1e7 m in the simulation, so the body was stopped")
}

impl Bodies {
    /// Whether a new scene would be cheaper than tidying this one.
    /// PhysX takes quadratic time to forget many sleepers at once, and while it is not stepped it forgets nothing.
    pub fn has_many_removals(&self, paused: bool) -> bool {
        let least = tuning::scene::MIN_REMOVALS_FOR_NEW_SCENE;
        self.stepping.removed_actors > least.max(self.nodes.len() / 4)
            || (paused && self.stepping.removed_shapes > least.max(self.nodes.len()))
    }

    pub fn begin_step(&mut self) {
        self.output.outcome.events.clear();
        self.stepping.active.clear();
        self.stepping.fast.clear();
        self.stepping.fast_controllers.clear();
        self.stepping.given_way.clear();
        self.stepping.strikes.clear();
    }

    pub fn end_step(&mut self, simulated: bool) {
        influences::end_step(self, simulated);
        self.stepping.count += 1;
        self.problems.forget_expired(self.tick());
    }

    /// Sets the length of the coming step. True if it differs from that of the last.
    pub fn set_dt(&mut self, dt: f32) -> bool {
        if self.stepping.dt == dt {
            return false;
        }
        self.stepping.dt = dt;
        for id in 0..self.nodes.end() {
            if let Some(node) = self.nodes.get_mut(id) {
                actors::set_drag(node, dt);
            }
        }
        true
    }

    /// Stands in for PhysX in a paused step: drops the forces, and puts each kinematic body at its target.
    pub fn stand_still(&mut self) {
        self.forces.waiting.clear();
        self.stepping.targeted.sort_unstable();
        self.stepping.targeted.dedup();
        let tick = self.tick();
        for index in 0..self.stepping.targeted.len() {
            let id = self.stepping.targeted[index];
            let Some(node) = self.nodes.get_mut(id) else { continue };
            node.set_world(node.world, tick, false);
            self.move_actor(id, true);
        }
        self.stepping.targeted.clear();
        self.output.moved.note_all();
    }

    /// Keeps the inertia of each body that has one or two locked rotations in line with those axes.
    pub fn align_locks(&mut self) {
        mass::align_locks(self);
    }

    /// Has the waiting forces act through the coming step.
    pub fn apply_forces(&mut self) {
        forces::apply_waiting(self);
    }

    /// Activates all that an awake body could touch in the coming step of an exact run.
    /// It calls `node_changed` for each node of a sleeper that this brings into the simulated scene.
    pub fn activate_surroundings(&mut self, node_changed: impl FnMut(&Self, Id)) {
        active_set::activate_surroundings(self, node_changed);
    }

    /// Runs PhysX's step, and updates the graph. The nodes keep their poses and velocities until [`Self::read_back`].
    /// `modify` is called on any thread, with the contact points of each pair that asks for that.
    pub fn run_physx(
        &mut self,
        modify: &(dyn Fn(&Self, &mut px::ContactPatch<'_>) + Sync),
        reports: &mut Vec<px::Report>,
    ) {
        self.stepping.touches.clear();
        self.list_fast_kinematics();
        self.scene.set_modifies_new_pairs(std::mem::take(&mut self.stepping.has_motion));
        added_mass::apply(self);
        self.scene.begin_step(self.shapes.has_modified_contacts);
        self.scene.simulate(self.dt(), &|patch| {
            if self.shapes.has_ignoring && self.nodes.ignoring(patch.a, patch.b).is_some() {
                patch.retain(|_| false);
            } else {
                modify(self, patch);
            }
        });
        let Stepping { active, touches, targeted, .. } = &mut self.stepping;
        self.scene.end_step(px::Results { reports, touches, sleep_changes: &mut self.sleep.changes, active });
        if self.shapes.has_ignoring {
            let is_ignored = |a: Id, b: Id| self.nodes.ignoring(a, b).is_some();
            reports.retain(|report| !is_ignored(report.a, report.b));
            touches.retain(|touch| !(touch.began && is_ignored(touch.colliders[0], touch.colliders[1])));
        }
        self.scene.renew_trees(active.len() + targeted.len());
        targeted.clear();
        self.stepping.removed_actors = 0;
        self.stepping.removed_shapes = 0;
        added_mass::remove(self);
        self.forces.end_step();
        self.update_contact_edges();
    }

    fn list_fast_kinematics(&mut self) {
        self.stepping.targeted.sort_unstable();
        self.stepping.targeted.dedup();
        let tick = self.tick();
        for &body in &self.stepping.targeted {
            let Some(node) = self.nodes.get(body).filter(|node| node.kind() == Some(BodyKind::Kinematic)) else {
                continue;
            };
            // With a time of 1, these are the distance and the angle.
            let (shift, rotation) = node.motion(tick, 1.0);
            let mut travel = shift.length();
            if rotation != Vec3::ZERO
                && let Some(bounds) = self.nodes.body_bounds(body)
            {
                let origin = node.world.position;
                travel += rotation.length() * (bounds.max - origin).max(origin - bounds.min).length();
            }
            if travel <= self.settings.solver.contact_offset {
                continue;
            }
            if node.parts.controller().is_some() {
                self.stepping.fast_controllers.push(body);
            } else {
                self.stepping.fast.push(FastBody { body, travel });
            }
        }
    }

    fn update_contact_edges(&mut self) {
        // A pair can both begin and end within a step, and the threads decide which is reported first.
        for began in [true, false] {
            for touch in self.stepping.touches.iter().filter(|touch| touch.began == began) {
                match self.contact_ends(touch.colliders) {
                    Some(ends) if began => self.graph.contacts.begin(ends),
                    Some(ends) => self.graph.contacts.end(ends),
                    None => {}
                }
            }
        }
        // A body that woke during the step may not have had its contacts found yet.
        for &id in self.stepping.active.iter().filter(|&&id| self.nodes[id].awake().is_some()) {
            self.graph.contacts.remove_unconfirmed(id);
        }
    }

    /// The two sides of a contact between these colliders. `None` unless they are attached to two bodies.
    pub(super) fn contact_ends(&self, colliders: [Id; 2]) -> Option<[ContactEnd; 2]> {
        let end = |collider: Id| {
            let body = self.nodes.get(collider)?.attached.as_ref()?.owning_body;
            Some(ContactEnd { collider, body, is_dynamic: self.nodes[body].dynamic().is_some() })
        };
        Some([end(colliders[0])?, end(colliders[1])?]).filter(|[a, b]| a.body != b.body)
    }

    /// Copies the poses and velocities that PhysX has reached into the nodes.
    pub fn read_back(&mut self) {
        self.stepping.start_velocities.resize(self.nodes.end() as usize, Velocities::default());
        for index in 0..self.stepping.active.len() {
            self.read_body(self.stepping.active[index]);
        }
        // A body that has just fallen asleep is not listed as active, and has its last pose to give.
        self.sleep.changes.sort_unstable();
        self.sleep.changes.dedup();
        let fell_asleep =
            |node: &Node| node.awake().is_some() && node.actor.as_ref().is_some_and(px::Actor::is_sleeping);
        for index in 0..self.sleep.changes.len() {
            let id = self.sleep.changes[index];
            if self.nodes.get(id).is_some_and(fell_asleep) {
                self.read_body(id);
            }
        }
        sleep::wake_touched(self);
        self.stepping.fast.sort_unstable_by_key(|fast| fast.body);
        self.propagate_transforms();
    }

    /// Counts the step on the sleep timers of the bodies that it has moved, at their final poses.
    pub fn advance_sleep_timers(&mut self) {
        for &id in &self.stepping.active {
            self.sleep.advance_timer(id, &self.nodes[id], self.stepping.dt);
        }
    }

    /// Lifts the bodies that have been placed inside a heightfield or a closed mesh out of it.
    pub fn lift_sunken(&mut self) {
        if !self.stepping.sunken.is_empty() {
            super::sunken::lift(self);
        }
    }

    #[inline]
    fn read_body(&mut self, id: Id) {
        let node = &mut self.nodes[id];
        let is_in_linkage = node.is_in_linkage();
        let (Some(actor), Some(body)) = (&mut node.actor, &mut node.parts.body) else { return };
        self.stepping.start_velocities[id as usize] = Velocities::of(body);
        let mut pose = actor.pose();
        let (mut linear, mut angular) = actor.velocity();
        if !(POSITION.holds(&pose.position) && pose.rotation.is_finite() && linear.is_finite() && angular.is_finite()) {
            return self.stop_runaway(id);
        }
        // PhysX keeps a contact's points from step to step, and those of a rolling barrel dwindle to one, on which it
        // rocks. A teleport has them all found anew. One that trembles or stands on its cap keeps its points and its grip.
        let has_rolled = |timer: &SleepTimer| timer.movement > tuning::spin::ROLLED_FRACTION * node.size.radius;
        let stands_upright = |axis: Vec3| {
            (pose.rotation * axis).dot(self.gravity).abs() > tuning::spin::UPRIGHT_COSINE * self.gravity.length()
        };
        let mut needs_teleport = node.rim_axis.is_some_and(|axis| !stands_upright(axis))
            && angular.length() > tuning::spin::ROLLING
            && (linear.length() > tuning::spin::ROLLING_SPEED || self.sleep.timer(id).is_some_and(has_rolled));
        if body.lock != LockedAxes::NONE {
            // PhysX keeps the body from moving on a locked axis, but leaves it the velocity that contacts gave it.
            (linear, angular) = body.lock.constrain(linear, angular);
            actor.set_velocity(linear, angular);
        }
        if node.tumbles && angular.length_squared() * self.stepping.dt > tuning::spin::MIN_GYROSCOPIC {
            let (centre, axes, moments) = actor.inertia();
            let precession = gyroscopic::precess(angular, pose.rotation * axes, moments, self.stepping.dt);
            angular = precession.spin;
            actor.set_velocity(linear, angular);
            // A tilt would open the body's joints, and closing them would spin it faster still.
            if let Some(tilt) = precession.tilt.filter(|_| !is_in_linkage) {
                let rotation = (tilt * pose.rotation).normalize();
                pose.position += pose.rotation * centre - rotation * centre;
                pose.rotation = rotation;
                needs_teleport = true;
            }
        }
        if needs_teleport {
            actor.teleport(&pose);
        }
        let is_in_range = VELOCITY.holds(&linear) && VELOCITY.holds(&angular);
        body.velocity = if is_in_range { linear } else { bounded(linear, limits::SPEED) };
        body.angular_velocity = if is_in_range { angular } else { bounded(angular, limits::SPEED) };

        let shift = pose.position + pose.rotation * node.local_centre - node.centre();
        let travel = shift.length() + angular.length() * self.stepping.dt * node.size.swing_radius;
        if travel > node.size.fast_travel(self.settings.solver.contact_offset) {
            self.stepping.fast.push(FastBody { body: id, travel });
        }
        self.stepping.note_velocity(linear);
        self.move_to(id, pose);
    }

    /// Puts a body that left the range of good values back where it last was, asleep.
    #[cold]
    fn stop_runaway(&mut self, id: Id) {
        let node = &mut self.nodes[id];
        if let Some(actor) = &mut node.actor {
            actor.teleport(&node.world);
        }
        node.set_velocity(Vec3::ZERO, Vec3::ZERO);
        self.pending.pushes.push((id, Push::Sleep));
        self.output.changed.push(id);
        self.set_fault(id, Some(runaway()));
    }
}
