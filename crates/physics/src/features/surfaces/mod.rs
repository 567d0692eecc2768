//! What is done to contacts before the solver sees them, and bumpers.

mod round;
mod seams;

use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::{Bodies, Id};
use crate::{Cause, px};

#[derive(Default)]
pub(crate) struct Surfaces {
    /// The platform and the body of each one-way contact that was solid in the last step, sorted.
    supported: Vec<[Id; 2]>,
    /// The same of the step that is running.
    now_supported: Mutex<Vec<[Id; 2]>>,
    kicks: Vec<Kick>,
}

impl Feature for Surfaces {
    type State = Vec<[Id; 2]>;

    fn settled(&mut self, bodies: &Bodies) {
        if bodies.has_lost_colliders() {
            self.supported.retain(|pair| !pair.iter().any(|&id| bodies.has_gone(id)));
        }
    }

    fn state(&self) -> Self::State {
        self.supported.clone()
    }

    fn restore(_: &mut Bodies, state: &Self::State) -> Self {
        Self { supported: state.clone(), ..Self::default() }
    }
}

impl Surfaces {
    /// On any thread, while PhysX steps.
    pub fn modify(&self, bodies: &Bodies, patch: &mut px::Patch<'_>) {
        let (Some(a), Some(b)) = (&bodies[patch.a].built, &bodies[patch.b].built) else { return };
        let belt = b.collider.surface_velocity - a.collider.surface_velocity;
        if belt != Vec3::ZERO {
            patch.slide(belt);
        }
        for (side, id, built, other, outward) in [(0, patch.a, a, patch.b, 1.0), (1, patch.b, b, patch.a, -1.0)] {
            if built.collider.one_way {
                self.one_way(bodies, patch, id, other, outward);
            }
            seams::smooth(bodies, patch, side);
        }
        for (side, built) in [a, b].into_iter().enumerate() {
            if let ([(piece, _)], false) = (&built.shapes[..], patch.swept) {
                piece.lathe().into_iter().for_each(|lathe| round::make_round(patch, side, lathe));
            }
        }
    }

    /// Keeps the contact only for a body that has come from above.
    fn one_way(&self, bodies: &Bodies, patch: &mut px::Patch<'_>, platform: Id, other: Id, outward: f32) {
        let up = bodies[platform].up();
        // A sweep that meets the top has come from above.
        let landed = patch.swept || self.supported.binary_search(&[platform, other]).is_ok();
        let velocity = |id: Id, point: Vec3| bodies.velocity_at(id, point);
        let mut solid = false;
        patch.retain(|px::Point { position: point, normal, separation }| {
            let falling = (velocity(platform, point) - velocity(other, point)).dot(up);
            // Deeper than one step's fall explains, the body is on its way through from below or from the side.
            let from_above = landed || -separation <= 0.02 + 1.5 * falling.max(0.0) * bodies.dt();
            let keep = (normal * outward).dot(up) > 0.5 && from_above && (landed || falling > -0.5);
            solid |= keep;
            keep
        });
        if solid {
            self.now_supported.lock().unwrap_or_else(PoisonError::into_inner).push([platform, other]);
        }
    }

    /// Call it when PhysX has stepped.
    pub fn note_supports(&mut self) {
        let now = self.now_supported.get_mut().unwrap_or_else(PoisonError::into_inner);
        now.sort_unstable();
        now.dedup();
        std::mem::swap(&mut self.supported, now);
        now.clear();
    }
}

/// What a bumper does to a body.
struct Kick {
    bumper: Id,
    body: Id,
    normal: Vec3,
    /// Along the normal: first that at which the body must leave, and then what it lacks of that.
    speed: f32,
    report: usize,
}

impl Surfaces {
    /// Works out what each bumper adds to the bodies that it met in this step, and counts that in their reports. Call
    /// it before the step's velocities are read, and [`Self::kick`] after.
    pub fn find_kicks(&mut self, bodies: &Bodies, reports: &mut [px::Report]) {
        for (index, report) in reports.iter().enumerate().filter(|(_, report)| report.impulse > 0.0) {
            for (bumper, ball, normal) in [(report.a, report.b, report.normal), (report.b, report.a, -report.normal)] {
                let (Some(own), Some(theirs)) = (&bodies[bumper].built, &bodies[ball].built) else { continue };
                if own.collider.kick > 0.0 && bodies[theirs.holder].dynamic().is_some() {
                    let speed = |id: Id| bodies.velocity_at(id, report.point).dot(normal);
                    // PhysX may spread a hit over two steps, so the bounce is worked out here and not read back.
                    let bounce = own.collider.restitution_with(&theirs.collider);
                    let leaving = speed(own.holder) + bounce * (speed(own.holder) - speed(theirs.holder)).max(0.0);
                    let speed = leaving + own.collider.kick;
                    self.kicks.push(Kick { bumper, body: theirs.holder, normal, speed, report: index });
                }
            }
        }
        let kicks = &mut self.kicks;
        // Reports come in an order that depends on the threads.
        kicks.sort_unstable_by_key(|kick| {
            let (report, normal) = (&reports[kick.report], kick.normal.to_array().map(f32::to_bits));
            (kick.body, normal, kick.speed.to_bits(), report.a, report.b, report.point.to_array().map(f32::to_bits))
        });
        for kicks in kicks.chunk_by_mut(|a, b| a.body == b.body) {
            let node = &bodies[kicks[0].body];
            let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { continue };
            let mut velocity = actor.velocity().0;
            for kick in kicks {
                velocity = body.lock.constrain(velocity, Vec3::ZERO).0;
                kick.speed = (kick.speed - velocity.dot(kick.normal)).max(0.0);
                velocity += kick.normal * kick.speed;
                reports[kick.report].impulse += body.total_mass * kick.speed;
            }
        }
    }

    pub fn kick(&mut self, bodies: &mut Bodies) {
        for kick in self.kicks.drain(..).filter(|kick| kick.speed > 0.0) {
            let change = (kick.normal * kick.speed, Vec3::ZERO);
            bodies.credit_velocity(kick.body, Cause::Kick, Some(kick.bumper), change);
            bodies.add_velocity(kick.body, change);
        }
    }
}
