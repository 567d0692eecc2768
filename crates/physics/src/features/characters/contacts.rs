//! What PhysX may do between a character's capsule and a dynamic body.
//!
//! To PhysX the capsule is immovable, so a contact with it can stop a ship or shoot a box away. It is therefore only a
//! backstop. A body that the character gives way to has no contact at all. Any other is stopped by the capsule, but is
//! never pushed by the character's own motion.

use glam::Vec3;

use super::controller::Controller;
use super::gather::Viewpoint;
use super::ground::Ground;
use super::mover::Mover;
use super::surroundings::Obstacle;
use crate::bodies::{Bodies, Id};
use crate::px;

/// How one character's contacts are modified in the coming step. Vectors are in world space.
pub(super) struct ContactRules {
    pub character: Id,
    /// How far its frame of reference moves in the step.
    pub drift: Vec3,
    /// How far its actor moves in the step, beyond `drift`.
    pub own_motion: Vec3,
    /// The jointed body that it stands on. That cannot slip out, and a capsule that follows it down would drive it into
    /// the floor. A loose prop keeps its contact, which brakes a ball that rolls under the feet.
    trodden_link: Option<Id>,
    /// A body of at least this mass lifts the character from below, and is not held down by it.
    mass: f32,
    up: Vec3,
    min_normal_y: f32,
}

impl Controller<'_> {
    /// Lists the dynamic bodies that the character has given way to in its move. It has not where it had no room to.
    pub(super) fn list_yielded(&mut self, mover: &Mover<'_>, view: Viewpoint) {
        let is_pinned_by = |obstacle: &Obstacle| {
            view.ridden != Some(obstacle.body)
                && obstacle.bounds.intersects(mover.capsule.bounds())
                && obstacle.gap(&mover.capsule).distance < -0.5 * obstacle.margin
        };
        let firm = mover.surroundings.obstacles.iter().filter(|obstacle| obstacle.is_dynamic && !obstacle.is_loose);
        let yielded = &mut self.effects.yielded_to;
        yielded.extend(firm.clone().map(|obstacle| obstacle.body));
        yielded.sort_unstable();
        yielded.dedup();
        for obstacle in firm.filter(|obstacle| is_pinned_by(obstacle)) {
            yielded.retain(|&body| body != obstacle.body);
        }
    }

    /// The rules for a character that has ended its move. The caller fills in `own_motion`.
    pub(super) fn contact_rules(&self, mover: &Mover<'_>, view: Viewpoint, ground: Option<Ground>) -> ContactRules {
        ContactRules {
            character: self.id,
            drift: self.frame.to_world(view.drift),
            own_motion: Vec3::ZERO,
            trodden_link: ground.map(|ground| self.bodies.body_of(ground.id)).filter(|&id| self.bodies.is_jointed(id)),
            mass: self.mass,
            up: self.frame.to_world(Vec3::Y),
            min_normal_y: mover.min_normal_y,
        }
    }
}

impl ContactRules {
    /// Modifies a patch that has the character on one of its sides. False if the pair has no contact.
    pub fn modify(&self, bodies: &Bodies, patch: &mut px::ContactPatch<'_>) -> bool {
        let (other, normal_sign) = if patch.a == self.character { (patch.b, 1.0) } else { (patch.a, -1.0) };
        let body = bodies.body_of(other);
        if bodies.has_given_way([self.character, body]) || !bodies.may_collide(self.character, other) {
            patch.retain(|_| false);
            return false;
        }
        let is_heavy = bodies[body].dynamic().is_some_and(|body| body.total_mass >= self.mass);
        if is_heavy || self.trodden_link == Some(body) {
            patch.retain(|point| -normal_sign * point.normal.dot(self.up) < self.min_normal_y);
        }
        patch.shift(|point| {
            let own_approach = normal_sign * point.normal.dot(self.own_motion);
            (own_approach > 0.0).then_some((point.position, point.separation + own_approach))
        });
        true
    }
}
