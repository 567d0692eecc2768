//! Bodies that move by settings of their own: a kinematic one's velocity, and a dynamic one's acceleration or gravity.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};

use super::feature::{Feature, enlist};
use crate::bodies::{Bodies, Id};
use crate::{BodyKind, Cause, Transform};

#[derive(Default)]
pub(crate) struct Motion {
    kinematic: BTreeSet<Id>,
    accelerated: BTreeSet<Id>,
}

impl Feature for Motion {
    type State = ();

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        let [kinematic, dynamic] =
            [BodyKind::Kinematic, BodyKind::Dynamic].map(|kind| bodies.get(id)?.body_of_kind(kind));
        let moves = kinematic.is_some_and(|body| body.velocity != Vec3::ZERO || body.angular_velocity != Vec3::ZERO);
        enlist(&mut self.kinematic, id, moves);
        let is_driven = dynamic.is_some_and(|body| body.gravity_scale != 1.0 || body.acceleration != Vec3::ZERO);
        enlist(&mut self.accelerated, id, is_driven);
    }
}

impl Motion {
    pub fn integrate_kinematics(&self, bodies: &mut Bodies) {
        for &id in &self.kinematic {
            let (node, dt) = (&bodies[id], bodies.dt());
            let Some(body) = node.parts.body else { continue };
            let (linear, angular) = body.lock.constrain(body.velocity, body.angular_velocity);
            let turn = Quat::from_scaled_axis(angular * dt);
            let pose =
                Transform::from_position(node.world.position + linear * dt).with_rotation(turn * node.world.rotation);
            bodies.move_to(id, pose.clamped());
            bodies.move_actor(id, false);
            // At once, so that one such body inside another gets both moves.
            bodies.carry();
        }
    }

    /// Call it once all that will wake before the step has woken.
    pub fn accelerate(&self, bodies: &mut Bodies) {
        for &id in &self.accelerated {
            let Some(&body) = bodies[id].awake() else { continue };
            let gravity = if body.gravity_scale == 1.0 { Vec3::ZERO } else { bodies.gravity() * body.gravity_scale };
            bodies.credit_acceleration(id, Cause::Gravity, None, (gravity, Vec3::ZERO));
            bodies.credit_acceleration(id, Cause::Acceleration, None, (body.acceleration, Vec3::ZERO));
            bodies.accelerate(id, (gravity + body.acceleration, Vec3::ZERO));
        }
    }
}
