//! Rolling friction, which PhysX lacks.

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::{Bodies, Id};
use crate::px;

/// The contacts of this step that have any.
#[derive(Default)]
pub(crate) struct Rolling(Vec<Brake>);

impl Feature for Rolling {
    type State = ();
}

struct Brake {
    /// The dynamic body, and then any other.
    bodies: [Id; 2],
    /// From the first one's centre of mass to the contact.
    lever: Vec3,
    /// The most angular impulse that it can give.
    limit: f32,
}

impl Rolling {
    /// Call it before the step's poses are read.
    pub fn find(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        for report in reports.iter().filter(|report| report.impulse > 0.0) {
            let (Some(a), Some(b)) = (&bodies[report.a].built, &bodies[report.b].built) else { continue };
            let friction = 0.5 * (a.collider.rolling_friction + b.collider.rolling_friction);
            if friction == 0.0 {
                continue;
            }
            let mut sides = [a, b];
            sides.sort_by_key(|built| (bodies[built.holder].dynamic().is_none(), built.holder));
            let movers = || sides.into_iter().filter(|built| bodies[built.holder].dynamic().is_some());
            let round = movers().filter_map(|built| built.pieces().next()?.rolling_radius()).reduce(f32::min);
            let radius = round.unwrap_or(bodies[sides[0].holder].thickness);
            let lever = report.point - bodies[sides[0].holder].centre();
            self.0.push(Brake {
                bodies: sides.map(|built| built.holder),
                lever,
                limit: friction * radius * report.impulse,
            });
        }
        // Reports come in an order that depends on the threads.
        self.0.sort_unstable_by_key(|brake| {
            (brake.bodies, brake.limit.to_bits(), brake.lever.to_array().map(f32::to_bits))
        });
    }

    /// Call it after.
    pub fn brake(&mut self, bodies: &mut Bodies) {
        for Brake { bodies: [id, other], lever, limit } in self.0.drain(..) {
            let (node, ground) = (&bodies[id], &bodies[other]);
            let Some(&body) = node.dynamic() else { continue };
            let partner = ground.dynamic().copied();
            let their_spin =
                partner.map_or_else(|| ground.motion(bodies.tick(), bodies.dt()).1, |body| body.angular_velocity);
            let (axis, rate) = (body.angular_velocity - their_spin).normalize_and_length();
            let [own, theirs] = [node, ground].map(|node| node.response(Vec3::ZERO, None, axis).1);
            let ease = (own + theirs).dot(axis);
            let (sweep, point) = (axis.cross(lever), node.centre() + lever);
            let slip = body.velocity + body.angular_velocity.cross(lever) - bodies.velocity_at(other, point);
            if partner.is_none() && slip.length() < 0.25 * rate * sweep.length() {
                // It turns about the contact. To slow only its spin would leave it creeping down any slope.
                let slowing = (limit / (ease.recip() + body.total_mass * sweep.length_squared())).min(rate);
                bodies.correct_velocity(id, body.velocity + sweep * slowing, body.angular_velocity - axis * slowing);
            } else if ease > 0.0 {
                let impulse = limit.min(rate / ease);
                bodies.correct_velocity(id, body.velocity, body.angular_velocity - own * impulse);
                if let Some(partner) = partner {
                    bodies.correct_velocity(other, partner.velocity, partner.angular_velocity + theirs * impulse);
                }
            }
        }
    }
}
