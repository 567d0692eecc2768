//! Inertia that PhysX's solver sees on a body for one step, on top of the body's own.
//!
//! Water and wheels push a body by forces that are worked out before the step. A force that is stiff for the body's
//! mass would overshoot. Scaling the force down would cure that, but the body would then bear too little load. Adding
//! inertia cures it too, and leaves every balance of forces as it is, through any contacts and joints.

use glam::Vec3;

use super::{Bodies, Cause, Id, influences};

/// A mass in kilograms, and moments of inertia about a body's principal axes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Inertia {
    pub mass: f32,
    pub moments: Vec3,
}

pub(super) struct AddedMass {
    body: Id,
    cause: Cause,
    source: Id,
    added: Inertia,
    /// What the actor had before the addition.
    own: Inertia,
}

impl Bodies {
    /// Makes a dynamic body harder to move through the coming step, without changing its weight or any force on it.
    /// Of several additions to one body, the greatest counts.
    pub fn add_inertia(&mut self, body: Id, cause: Cause, source: Id, added: Inertia) {
        if added != Inertia::default() && added.mass.is_finite() && added.moments.is_finite() {
            self.forces.added_masses.push(AddedMass { body, cause, source, added, own: Inertia::default() });
        }
    }
}

/// Gives the actors their added inertia. Call this after all accelerations, just before PhysX steps.
pub(super) fn apply(bodies: &mut Bodies) {
    let mut list = std::mem::take(&mut bodies.forces.added_masses);
    list.sort_unstable_by_key(|entry| (entry.body, entry.source));
    list.dedup_by(|later, first| {
        if later.body == first.body {
            first.added.mass = first.added.mass.max(later.added.mass);
            first.added.moments = first.added.moments.max(later.added.moments);
        }
        later.body == first.body
    });
    list.retain(|entry| bodies.nodes[entry.body].awake().is_some());
    for entry in &mut list {
        let pushed = bodies.applied_acceleration(entry.body);
        let node = &mut bodies.nodes[entry.body];
        let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { continue };
        let (_, axes, moments) = actor.inertia();
        entry.own = Inertia { mass: actor.mass(), moments };
        let total = Inertia { mass: entry.own.mass + entry.added.mass, moments: moments + entry.added.moments };
        actor.set_mass_and_moments(total.mass, total.moments);

        // PhysX has been given accelerations, which must fall for their forces to stay the same.
        let gravity = if body.gravity_scale == 1.0 { bodies.gravity } else { Vec3::ZERO };
        let frame = node.world.rotation * axes;
        let linear_excess = (pushed.linear + gravity) * (entry.added.mass / total.mass);
        let angular_excess = frame * (frame.inverse() * pushed.angular * (entry.added.moments / total.moments));
        actor.accelerate(-linear_excess, -angular_excess);
    }
    bodies.forces.added_masses = list;
}

/// Gives the actors their own inertia back. The nodes must still have their velocities from before the step.
pub(super) fn remove(bodies: &mut Bodies) {
    let mut list = std::mem::take(&mut bodies.forces.added_masses);
    for AddedMass { body: id, cause, source, added, own } in list.drain(..) {
        let node = &mut bodies.nodes[id];
        let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) else { continue };
        actor.set_mass_and_moments(own.mass, own.moments);

        // The momentum that the added inertia has taken up is part of what its source did to the body.
        let (linear, angular) = actor.velocity();
        let frame = node.world.rotation * actor.inertia().1;
        let linear_loss = (body.velocity - linear) * (added.mass / own.mass);
        let angular_loss =
            frame * (frame.inverse() * (body.angular_velocity - angular) * (added.moments / own.moments));
        influences::record_velocity_change(bodies, id, cause, Some(source), (linear_loss, angular_loss));
    }
    bodies.forces.added_masses = list;
}
