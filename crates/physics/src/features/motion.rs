//! Moves kinematic bodies by their velocity, and accelerates dynamic bodies by their `acceleration` and
//! `gravity_scale`.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};

use super::feature::Feature;
use crate::bodies::set_membership;
use crate::bodies::{Bodies, Id};
use crate::{BodyKind, Cause, Transform};

#[derive(Default)]
pub(crate) struct ScriptedMotion {
    /// The kinematic bodies that have a velocity.
    kinematic: BTreeSet<Id>,
    /// The dynamic bodies that have an `acceleration`, or a `gravity_scale` other than 1.
    accelerated: BTreeSet<Id>,
}

impl Feature for ScriptedMotion {
    type State = ();

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let body_of_kind = |kind: BodyKind| bodies.get(id)?.body_of_kind(kind);
        let kinematic = body_of_kind(BodyKind::Kinematic);
        let dynamic = body_of_kind(BodyKind::Dynamic);
        let moves = kinematic.is_some_and(|body| body.velocity != Vec3::ZERO || body.angular_velocity != Vec3::ZERO);
        set_membership(&mut self.kinematic, id, moves);
        let is_accelerated = dynamic.is_some_and(|body| body.gravity_scale != 1.0 || body.acceleration != Vec3::ZERO);
        set_membership(&mut self.accelerated, id, is_accelerated);
    }
}

impl ScriptedMotion {
    /// Moves each kinematic body by its velocity, for the coming step.
    pub fn integrate_kinematics(&self, bodies: &mut Bodies) {
        for &id in &self.kinematic {
            let node = &bodies[id];
            let dt = bodies.dt();
            let Some(body) = node.parts.body else { continue };
            let (linear, angular) = body.lock.constrain(body.velocity, body.angular_velocity);
            let rotation = Quat::from_scaled_axis(angular * dt) * node.world.rotation;
            let pose = Transform::from_position(node.world.position + linear * dt).with_rotation(rotation);
            bodies.move_to(id, pose.clamped());
            bodies.move_actor(id, false);
            // Transforms are propagated now, so that a moving child of a moving body gets both moves.
            bodies.propagate_transforms();
        }
    }

    /// Applies the accelerations for the coming step. It skips sleeping bodies, so call it after all that can wake one.
    pub fn accelerate(&self, bodies: &mut Bodies) {
        for &id in &self.accelerated {
            let Some(&body) = bodies[id].awake() else { continue };
            if body.gravity_scale != 1.0 {
                bodies.accelerate(id, Cause::Gravity, None, (bodies.gravity() * body.gravity_scale, Vec3::ZERO));
            }
            if body.acceleration != Vec3::ZERO {
                bodies.accelerate(id, Cause::Acceleration, None, (body.acceleration, Vec3::ZERO));
            }
        }
    }
}
