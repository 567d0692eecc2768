//! Lets bodies sleep that tremble in place.
//!
//! PhysX judges rest by speed, and the sleep speed is low so that a slow roll goes on. But a settled heap trembles
//! faster than that, and so does a stack at each checkpoint of an exact run. So a body that has gone nowhere for a
//! while is judged more leniently, until it does go somewhere.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Bodies, Id, Pose};
use crate::LockedAxes;

/// For this many seconds its mean speed must stay under the sleep speed.
const PATIENCE: f32 = 1.0;
/// Its sleep speed is then so many times the config's.
const LENIENCE: f32 = 10.0;
/// A turn of more radians than this is no trembling, however small the body.
const WOBBLE: f32 = 0.1;
/// Each checkpoint of an exact run jolts a heap, which creeps on by fits at up to so many times the sleep speed.
const CREEP: f32 = 3.0;

/// Where an awake body has been hovering, and for how long.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rest {
    pub place: Pose,
    pub seconds: f32,
    /// Whether it had already done so for a whole spell.
    pub lenient: bool,
}

impl Bodies {
    /// For a body that PhysX moved in this step, once that has been read.
    #[inline]
    pub(super) fn watch_rest(&mut self, id: Id) {
        let (node, reach) = (&self.nodes[id], self.settings.solver.sleep_speed * PATIENCE);
        let (Some(body), Some(actor)) = (node.dynamic().filter(|body| body.can_sleep), &node.actor) else { return };
        if body.velocity.length() * self.dt >= reach {
            return self.end_rest(id);
        }
        let Some(rest) = self.rests.get_mut(&id) else {
            return self.set_rest(id, Rest { place: Pose::of(&node.world), seconds: 0.0, lenient: false });
        };
        // As PhysX does with speed, it takes the centre of mass, and a turn by how far that moves the mass.
        let (then, (centre, _, moments)) = (rest.place.with_scale(Vec3::ONE), actor.inertia());
        let shift = node.world.rigid().transform_point(centre) - then.transform_point(centre);
        let turn = 2.0 * (node.world.rotation * then.rotation.inverse()).xyz().length();
        // Its moments about locked axes are not its own.
        let moment = if body.lock == LockedAxes::NONE { moments.max_element() } else { moments.min_element() };
        let way = shift.length_squared() + turn * turn * moment / body.total_mass;
        let creep = if self.settings.exact { CREEP } else { 1.0 };
        if way < (creep * reach).powi(2) && turn < WOBBLE {
            rest.seconds += self.dt;
            if rest.seconds >= PATIENCE {
                // What glides or topples is straight on its way, and at least as fast as it has been.
                let keeps_on = body.velocity.dot(shift) * rest.seconds > 0.9 * shift.length_squared()
                    && body.velocity.angle_between(shift) < WOBBLE;
                if way >= reach * reach && keeps_on {
                    return self.end_rest(id);
                }
                self.set_rest(id, Rest { place: Pose::of(&node.world), seconds: 0.0, lenient: true });
            }
        } else {
            self.end_rest(id);
        }
    }

    /// Whether it is a dynamic body that is slow enough to fall asleep.
    pub(super) fn is_settling(&self, id: Id) -> bool {
        let is_slow = |velocity: Vec3| velocity.length() < self.settings.solver.sleep_speed;
        self.nodes[id]
            .dynamic()
            .is_some_and(|body| body.can_sleep && is_slow(body.velocity) && is_slow(body.angular_velocity))
    }

    #[inline]
    pub(super) fn end_rest(&mut self, id: Id) {
        if !self.rests.is_empty() && self.rests.remove(&id).is_some_and(|rest| rest.lenient) {
            self.set_sleep_speed(id, 1.0);
        }
    }

    pub(super) fn set_rest(&mut self, id: Id, rest: Rest) {
        self.rests.insert(id, rest);
        self.may_sleep = true;
        if rest.lenient {
            self.set_sleep_speed(id, LENIENCE);
        }
    }

    fn set_sleep_speed(&mut self, id: Id, factor: f32) {
        let node = &mut self.nodes[id];
        if let (Some(actor), Some(body)) = (&mut node.actor, &node.parts.body) {
            actor.set_sleep_speed(if body.can_sleep { factor * self.settings.solver.sleep_speed } else { 0.0 });
        }
    }
}
