//! The rule for how many solver iterations a linkage gets.
//!
//! It starts with `solver.joint_iterations`. After a step that leaves a joint's error above its tolerance, the count
//! is multiplied by the ratio to the power ¾, about as much as brings it back. After each [`CALM_TIME`] of motion with
//! every error well within its tolerance, the count falls by a quarter.
//!
//! For a linkage that can break, the first error comes too late. It gets iterations [in advance](in_advance).

use serde::{Deserialize, Serialize};

use super::errors::Errors;
use super::linkages::Linkage;
use crate::bodies::{Bodies, Id};
use crate::tuning::linkages::{
    CALM_FRACTION, CALM_TIME, FREE_CALM_TIME, MAX_GROWTH, MAX_IN_ADVANCE, MAX_LIMB_FACTOR, MAX_WORK,
};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Effort {
    /// The count of iterations, or zero while `solver.joint_iterations` is enough.
    raised: u8,
    /// For how many steps every error has been well within its tolerance, since the count last fell.
    calm_steps: u16,
}

impl Effort {
    pub(super) fn iterations(self, bodies: &Bodies) -> u32 {
        bodies.settings().solver.joint_iterations.max(self.raised.into())
    }

    /// The effort of two linkages that have become one.
    pub(super) fn max(self, other: Self) -> Self {
        if other.raised > self.raised { other } else { self }
    }

    /// This effort, or what the linkage needs in advance if that is more.
    pub(super) fn prepared(self, bodies: &Bodies, linkage: &Linkage) -> Self {
        let count = in_advance(bodies, linkage);
        if count > self.iterations(bodies) { Self { raised: count as u8, ..self } } else { self }
    }

    /// The effort for the next step, after one that has left these errors.
    pub(super) fn next(self, bodies: &Bodies, linkage: &Linkage, errors: Errors) -> Self {
        let least = bodies.settings().solver.joint_iterations;
        let count = self.iterations(bodies);
        let with_count =
            |count: u32| Self { raised: if count > least { count.min(255) as u8 } else { 0 }, calm_steps: 0 };
        let worst = errors.of_links.max(errors.of_limbs);
        if worst > CALM_FRACTION {
            let needed = |error: f32| (count as f32 * (error * error.sqrt()).sqrt().min(MAX_GROWTH)).ceil() as u32;
            let affordable = MAX_WORK / linkage.joints.len() as u32;
            let wanted = needed(errors.of_links).max(needed(errors.of_limbs).min(MAX_LIMB_FACTOR * least));
            return with_count(wanted.min(affordable).max(count));
        }
        // A linkage sags a little more with each fall of its count, and that would keep a resting one from sleep.
        if self.raised == 0 || !is_moving(bodies, linkage) {
            return self;
        }
        let calm_steps = self.calm_steps.saturating_add(1);
        let calm_time = if linkage.is_anchored { CALM_TIME } else { FREE_CALM_TIME };
        if f32::from(calm_steps) * bodies.dt() < calm_time {
            Self { calm_steps, ..self }
        } else {
            with_count(count * 3 / 4)
        }
    }
}

/// The count that an anchored linkage which can break needs for what lies on it.
/// With fewer it would sag, and then be broken by the jerk that takes up the sag.
fn in_advance(bodies: &Bodies, linkage: &Linkage) -> u32 {
    if !(linkage.is_anchored && linkage.can_break) {
        return 0;
    }
    // In the middle of a batch of edits, a contact may still name a body that has gone.
    let mass_of = |body: Id| bodies.get(body).and_then(|node| node.dynamic()).map_or(0.0, |body| body.total_mass);
    let own_mass: f32 = linkage.members.iter().map(|&member| mass_of(member)).sum();
    let edges = linkage.members.iter().flat_map(|&member| bodies.graph().contacts.of(member));
    let loads = edges.map(|edge| edge.other.body).filter(|body| linkage.members.binary_search(body).is_err());
    let heaviest_load = loads.map(mass_of).fold(0.0, f32::max);
    let factor = linkage.members.len() as f32 * (1.0 + heaviest_load / own_mass);
    let count = (bodies.settings().solver.joint_iterations as f32 * factor).min(MAX_IN_ADVANCE) as u32;
    count.min(MAX_WORK / linkage.joints.len() as u32)
}

/// Whether any body is faster than it would fall in one step, which the solver's own errors are not.
fn is_moving(bodies: &Bodies, linkage: &Linkage) -> bool {
    let noise = bodies.gravity().length() * bodies.dt();
    linkage.members.iter().map(|&member| &bodies[member]).any(|node| {
        node.dynamic()
            .is_some_and(|body| body.velocity.length() + body.angular_velocity.length() * node.size.radius > noise)
    })
}
