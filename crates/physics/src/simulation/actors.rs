//! Keeps each node's PhysX actor as its components say.

use glam::Vec3;

use super::{Dirty, Id, Simulation};
use crate::{BodyKind, BodyProperties, Mass, Shape, limits, px};

impl Simulation {
    /// Gives the node the kind of actor that it needs, or none.
    pub(super) fn fit_actor(&mut self, id: Id) {
        let node = &self.nodes[id];
        let alone = node.parts.collider.is_some() && node.owner.is_none();
        let wanted = node.kind().or(alone.then_some(BodyKind::Static)).filter(|_| node.placed);
        if wanted == node.actor.as_ref().map(px::Actor::kind) {
            return;
        }
        self.drop_actor(id);
        let node = &mut self.nodes[id];
        node.actor = wanted.map(|kind| px::Actor::new(id, kind, &node.world));
        self.stirred.extend(node.parts.body.is_some_and(|body| body.sleeping).then_some(id));
        self.mark(id, Dirty::BODY | Dirty::MASS);
    }

    pub(super) fn drop_actor(&mut self, id: Id) {
        if self.nodes[id].actor.is_none() {
            return;
        }
        self.detach(id);
        self.rests.remove(&id);
        self.nodes[id].actor = None;
    }

    /// Takes the shapes and joints of a node, and of the descendants that share its actor, off that actor.
    pub(super) fn detach(&mut self, id: Id) {
        let mut below = vec![id];
        while let Some(member) = below.pop() {
            below.extend(self.nodes[member].children.iter().filter(|&&child| self.nodes[child].actor.is_none()));
            self.unbuild(member);
            self.unlink_joints_at(member);
            self.mark(member, Dirty::SHAPE);
        }
    }

    /// Brings an actor to its node's pose. A kinematic one gets there in the next step, unless it must `jump`.
    pub fn move_actor(&mut self, id: Id, jump: bool) {
        let node = &mut self.nodes[id];
        let Some(actor) = node.actor.as_mut().filter(|actor| actor.in_scene()) else { return };
        let world = node.world;
        if actor.kind() == BodyKind::Kinematic && !jump {
            let before = (self.may_sleep && !self.roles.fields.is_empty()).then(|| actor.pose());
            actor.aim_at(&world);
            self.aimed.push(id);
            before.into_iter().for_each(|before| self.disturb_fields(id, [before, world]));
        } else {
            let before = actor.pose();
            actor.teleport(&world);
            self.wake(id);
            self.disturb_jump(id, [before, world]);
        }
        self.edited = true;
    }

    pub(super) fn weigh(&mut self, id: Id) {
        let Some(body) = self.nodes[id].parts.body else { return };
        let (mut solid, mut sensed) = (None, None);
        self.nodes.members(id, &mut |_, member| {
            if let Some(built) = &member.built {
                let total = if built.collider.sensor { &mut sensed } else { &mut solid };
                *total.get_or_insert(0.0) += built.shapes.iter().map(|(piece, _)| piece.volume).sum::<f32>();
            }
        });
        let mass = match body.mass {
            Mass::Total(kilograms) => kilograms,
            // With no shape at all it is taken to fill a cubic metre.
            Mass::Density(density) => density * solid.or(sensed).unwrap_or(1.0),
        };
        let node = &mut self.nodes[id];
        let total_mass = mass.clamp(*limits::MASS.start(), *limits::MASS.end());
        node.parts.body = Some(BodyProperties { total_mass, ..body });
        if let Some(actor) = &mut node.actor {
            actor.set_mass(total_mass, solid.is_none());
        }
        self.output.changed.push(id);
        self.mark(id, Dirty::TUNE);
        self.wake(id);
    }

    pub(super) fn configure(&mut self, id: Id) {
        let node = &mut self.nodes[id];
        let (Some(body), Some(actor)) = (&mut node.parts.body, &mut node.actor) else { return };
        actor.configure(body, &self.settings.solver);
        if actor.kind() != BodyKind::Dynamic {
            return;
        }
        (body.velocity, body.angular_velocity) = body.lock.constrain(body.velocity, body.angular_velocity);
        actor.set_velocity(body.velocity, body.angular_velocity);
        damp(actor, body, self.dt);
        if body.velocity != Vec3::ZERO || body.angular_velocity != Vec3::ZERO {
            self.unsettle(id);
        }
        self.output.changed.push(id);
        self.wake(id);
    }

    /// Drag is exact for one length of step, so a new length sets it anew.
    pub(super) fn set_dt(&mut self, dt: f32) {
        if std::mem::replace(&mut self.dt, dt) == dt {
            return;
        }
        for id in 0..self.nodes.end() {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            if let (Some(body), Some(actor)) = (&node.parts.body, &mut node.actor) {
                damp(actor, body, dt);
            }
            self.configure_link(id);
        }
    }

    /// Sets how hard the solver works on a body, and whether stabilization may calm it.
    pub(super) fn tune(&mut self, id: Id) {
        if self.nodes[id].dynamic().is_none() {
            return;
        }
        let (mut iterations, mut calmed) = (self.settings.iterations(), true);
        self.nodes.members(id, &mut |member, node| {
            let rolls =
                |shape: &Shape| matches!(shape, Shape::Sphere { .. } | Shape::Capsule { .. } | Shape::Cylinder { .. });
            calmed &= !node.built.as_ref().is_some_and(|built| !built.collider.sensor && rolls(&built.collider.shape));
            for &joint in self.joints_at.get(&member).into_iter().flatten() {
                (iterations, calmed) = (iterations.max(self.joint_iterations(joint)), false);
            }
        });
        let node = &mut self.nodes[id];
        node.calmed = calmed;
        if let Some(actor) = &mut node.actor {
            actor.set_iterations(iterations, self.settings.solver.velocity_iterations);
            actor.set_calmed(calmed);
        }
    }
}

/// The rate that, applied once over `dt`, takes a speed to e^(−drag·dt) of itself.
pub(super) fn damping(drag: f32, dt: f32) -> f32 {
    -(-drag * dt).exp_m1() / dt
}

fn damp(actor: &mut px::Actor, body: &BodyProperties, dt: f32) {
    actor.set_damping(damping(body.drag, dt), damping(body.angular_drag, dt));
}
