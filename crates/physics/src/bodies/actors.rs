//! Keeps each node's PhysX actor as its components say.

use glam::Vec3;

use super::{Bodies, Dirty, SolverOverrides, Id, ReleaseJoints, Node, Parts, damping};
use crate::{BodyKind, BodyProperties, limits, px};

impl Bodies {
    /// Gives the node the kind of actor that it needs, or none.
    pub(super) fn fit_actor(&mut self, id: Id, release_joints: ReleaseJoints<'_>) {
        let node = &self.nodes[id];
        let alone = node.parts.collider.is_some() && node.owner.is_none();
        let wanted = node
            .kind()
            .or(alone.then_some(BodyKind::Static))
            .filter(|_| node.placed && !node.is_disabled())
            .map(actor_kind);
        if wanted == node.actor.as_ref().map(px::Actor::kind) {
            return;
        }
        self.drop_actor(id, release_joints);
        let node = &mut self.nodes[id];
        node.actor = wanted.map(|kind| px::Actor::new(id, kind, &node.world));
        self.sleep_changes.extend(node.parts.body.is_some_and(|body| body.sleeping).then_some(id));
        self.mark(id, Dirty::BODY | Dirty::MASS);
    }

    pub(super) fn drop_actor(&mut self, id: Id, release_joints: ReleaseJoints<'_>) {
        if self.nodes[id].actor.is_none() {
            return;
        }
        self.detach(id, release_joints);
        self.litter.actors += 1;
        self.rests.remove(&id);
        self.locked.remove(&id);
        self.nodes[id].actor = None;
    }

    /// Takes the shapes and joints of a node, and of the descendants that share its actor, off that actor.
    pub(super) fn detach(&mut self, id: Id, release_joints: ReleaseJoints<'_>) {
        let mut below = vec![id];
        while let Some(member) = below.pop() {
            below.extend(self.nodes[member].children.iter().filter(|&&child| self.nodes[child].actor.is_none()));
            self.unbuild(member);
            release_joints(self, member);
            self.mark(member, Dirty::SHAPE);
        }
    }

    /// Brings an actor to its node's pose. A kinematic one gets there in the next step, unless it must `jump`.
    pub fn move_actor(&mut self, id: Id, jump: bool) {
        let node = &mut self.nodes[id];
        let Some(actor) = node.actor.as_mut().filter(|actor| actor.in_scene()) else { return };
        let world = node.world;
        if actor.kind() == px::ActorKind::Kinematic && !jump {
            let before = (self.may_sleep && self.has_fields).then(|| actor.pose());
            actor.set_kinematic_target(&world);
            self.aimed.push(id);
            before.into_iter().for_each(|before| self.disturb_fields(id, [before, world]));
        } else {
            let before = actor.pose();
            self.static_edits += u64::from(actor.kind() == px::ActorKind::Static);
            actor.teleport(&world);
            self.wake(id);
            self.disturb_jump(id, [before, world]);
        }
        self.edited = true;
    }

    pub(super) fn configure(&mut self, id: Id) {
        let node = &mut self.nodes[id];
        let (Some(body), Some(actor)) = (&mut node.parts.body, &mut node.actor) else { return };
        // Gravity at any other scale comes as an acceleration in each step.
        let (gravity, max_speed) = (body.gravity_scale == 1.0, body.max_speed.unwrap_or(limits::SPEED));
        actor.configure(&px::BodyDesc { ccd: body.ccd, gravity, max_speed, locks: body.lock.0 });
        actor.set_sleep_speed(if body.can_sleep { self.settings.solver.sleep_speed } else { 0.0 });
        if !actor.is_dynamic() {
            return;
        }
        (body.velocity, body.angular_velocity) = body.lock.constrain(body.velocity, body.angular_velocity);
        actor.set_velocity(body.velocity, body.angular_velocity);
        damp(actor, body, self.dt);
        if body.velocity != Vec3::ZERO || body.angular_velocity != Vec3::ZERO {
            self.pushed.push(id);
        }
        self.output.changed.push(id);
        self.wake(id);
    }

    /// Drag is exact for one length of step, so a new length sets it anew. True if it is a new one.
    pub fn set_dt(&mut self, dt: f32) -> bool {
        if std::mem::replace(&mut self.dt, dt) == dt {
            return false;
        }
        for id in 0..self.nodes.end() {
            if let Some(Node { parts: Parts { body: Some(body), .. }, actor: Some(actor), .. }) = self.nodes.get_mut(id)
            {
                damp(actor, body, dt);
            }
        }
        true
    }

    /// Sets how hard the solver works on a body.
    pub fn tune(&mut self, id: Id, joint_iterations: impl Fn(&Self, Id) -> u32) {
        if self.nodes[id].dynamic().is_none() {
            return;
        }
        let mut iterations = self.settings.iterations();
        self.joints_of(id, |joint| iterations = iterations.max(joint_iterations(self, joint)));
        self.nodes[id].iterations = iterations.min(255) as u8;
        self.set_effort(id, self.nodes[id].effort);
    }

    pub fn set_effort(&mut self, id: Id, effort: SolverOverrides) {
        let node = &mut self.nodes[id];
        node.effort = effort;
        if let Some(actor) = &mut node.actor {
            actor.set_iterations(
                node.iterations.max(effort.iterations).into(),
                self.settings.solver.velocity_iterations,
            );
            actor.set_depenetration(effort.depenetration);
        }
    }

    /// See [`px::Actor::set_speculative`].
    pub fn set_speculative(&mut self, id: Id, speculative: bool) {
        self.nodes[id].actor.iter_mut().for_each(|actor| actor.set_speculative(speculative));
    }
}

fn actor_kind(kind: BodyKind) -> px::ActorKind {
    match kind {
        BodyKind::Dynamic => px::ActorKind::Dynamic,
        BodyKind::Static => px::ActorKind::Static,
        BodyKind::Kinematic => px::ActorKind::Kinematic,
    }
}

fn damp(actor: &mut px::Actor, body: &BodyProperties, dt: f32) {
    actor.set_damping(damping(body.drag, dt), damping(body.angular_drag, dt));
}
