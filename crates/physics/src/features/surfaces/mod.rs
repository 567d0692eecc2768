//! Special surfaces. Conveyors, one-way platforms, seams and round shapes modify contacts before the solver sees them.
//! Bumpers add velocity after the step.

mod round;
mod seams;

use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::{Bodies, Id};
use crate::geometry::{SubShape, SubShapeKind};
use crate::tuning::surfaces::{ONE_WAY_DEPTH_TOLERANCE, ONE_WAY_MAX_RISING_SPEED};
use crate::{Cause, px};

#[derive(Default)]
pub(crate) struct Surfaces {
    /// The platform and the body of each one-way contact that was solid in the last step, sorted.
    supported: Vec<[Id; 2]>,
    /// The platform and the body of each solid one-way contact in the running step, in any order.
    now_supported: Mutex<Vec<[Id; 2]>>,
    kicks: Vec<Kick>,
}

impl Feature for Surfaces {
    type State = Vec<[Id; 2]>;

    fn flushed(&mut self, bodies: &Bodies) {
        if bodies.has_lost_colliders() {
            self.supported.retain(|pair| !pair.iter().any(|&id| bodies.was_removed(id)));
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
    /// Modifies the contacts of one pair of shapes. PhysX calls this during its step, on any thread.
    pub fn modify(&self, bodies: &Bodies, patch: &mut px::ContactPatch<'_>) {
        if !bodies.has_modified_contacts() {
            return;
        }
        let (Some(a), Some(b)) = (&bodies[patch.a].attached, &bodies[patch.b].attached) else { return };
        if a.collider.has_combine_priority() || b.collider.has_combine_priority() {
            let static_friction = a.collider.static_friction_with(&b.collider);
            let friction = a.collider.friction_with(&b.collider);
            patch.set_material(static_friction, friction, a.collider.restitution_with(&b.collider));
        }
        let conveyor_velocity = b.collider.surface_velocity - a.collider.surface_velocity;
        if conveyor_velocity != Vec3::ZERO {
            patch.slide(conveyor_velocity);
        }
        for (side, attached) in [a, b].into_iter().enumerate() {
            if attached.collider.one_way {
                self.filter_one_way(bodies, patch, side);
            }
            seams::drop_ghost_contacts(bodies, patch, side);
        }
        for (side, attached) in [a, b].into_iter().enumerate() {
            if let [(sub_shape, _)] = &attached.shapes[..]
                && let Some(shape) = sub_shape.cylinder_or_cone()
            {
                let is_square = |other: &SubShape| other.is_cylinder() || matches!(other.kind, SubShapeKind::Cuboid(_));
                if [b, a][side].sub_shapes().all(is_square) && round::spread_on_cap(patch, side, shape) {
                    break;
                }
                round::make_round(patch, side, shape);
            }
        }
    }

    /// Keeps the contacts with the one-way platform on `side` of the patch only if the other body came from above.
    fn filter_one_way(&self, bodies: &Bodies, patch: &mut px::ContactPatch<'_>, side: usize) {
        let (platform, other, normal_sign) = if side == 0 { (patch.a, patch.b, 1.0) } else { (patch.b, patch.a, -1.0) };
        let up = bodies[platform].up();
        let has_landed = self.supported.binary_search(&[platform, other]).is_ok();
        let mut is_solid = false;
        patch.retain(|px::ContactPoint { position, normal, separation }| {
            let falling_speed = (bodies.velocity_at(platform, position) - bodies.velocity_at(other, position)).dot(up);
            // A body that is deeper than one step's fall explains is passing through from below or from the side.
            let max_depth = ONE_WAY_DEPTH_TOLERANCE + 1.5 * falling_speed.max(0.0) * bodies.dt();
            let is_landing = -separation <= max_depth && falling_speed > -ONE_WAY_MAX_RISING_SPEED;
            let is_on_top = (normal * normal_sign).dot(up) > 0.5;
            let keep = is_on_top && (has_landed || is_landing);
            is_solid |= keep;
            keep
        });
        if is_solid {
            self.now_supported.lock().unwrap_or_else(PoisonError::into_inner).push([platform, other]);
        }
    }

    /// Keeps the step's solid one-way contacts for the next step. Call this after PhysX has stepped.
    pub fn store_one_way_contacts(&mut self) {
        let now = self.now_supported.get_mut().unwrap_or_else(PoisonError::into_inner);
        now.sort_unstable();
        now.dedup();
        std::mem::swap(&mut self.supported, now);
        now.clear();
    }
}

/// One hit of a bumper on a dynamic body.
struct Kick {
    bumper: Id,
    body: Id,
    normal: Vec3,
    /// The speed along `normal` at which the body must leave.
    target_speed: f32,
    /// What the body lacks of `target_speed` after the step, and after any earlier kicks.
    added_speed: f32,
    /// The index of the contact report.
    report: usize,
}

impl Surfaces {
    /// Works out the speed that each bumper adds to the bodies that hit it, and adds that impulse to their reports.
    ///
    /// Call this before the step's velocities are read back, and [`Self::apply_kicks`] after they are.
    pub fn find_kicks(&mut self, bodies: &Bodies, reports: &mut [px::Report]) {
        for (index, report) in reports.iter().enumerate().filter(|(_, report)| report.impulse > 0.0) {
            for (bumper, other, normal) in [(report.a, report.b, report.normal), (report.b, report.a, -report.normal)] {
                let (Some(bumper_shapes), Some(other_shapes)) = (&bodies[bumper].attached, &bodies[other].attached)
                else {
                    continue;
                };
                let body = other_shapes.owning_body;
                if bumper_shapes.collider.kick > 0.0 && bodies[body].dynamic().is_some() {
                    let bumper_speed = bodies.velocity_at(bumper_shapes.owning_body, report.point).dot(normal);
                    let body_speed = bodies.velocity_at(body, report.point).dot(normal);
                    // PhysX may spread a hit over two steps, so the bounce is worked out here and not read back.
                    let restitution = bumper_shapes.collider.restitution_with(&other_shapes.collider);
                    let bounce_speed = bumper_speed + restitution * (bumper_speed - body_speed).max(0.0);
                    let target_speed = bounce_speed + bumper_shapes.collider.kick;
                    self.kicks.push(Kick { bumper, body, normal, target_speed, added_speed: 0.0, report: index });
                }
            }
        }
        let kicks = &mut self.kicks;
        // The order of the reports depends on the threads, so the kicks are sorted.
        kicks.sort_unstable_by_key(|kick| {
            let report = &reports[kick.report];
            let normal = kick.normal.to_array().map(f32::to_bits);
            (
                kick.body,
                normal,
                kick.target_speed.to_bits(),
                report.a,
                report.b,
                report.point.to_array().map(f32::to_bits),
            )
        });
        for kicks in kicks.chunk_by_mut(|a, b| a.body == b.body) {
            let node = &bodies[kicks[0].body];
            let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) else { continue };
            let mut velocity = actor.velocity().0;
            for kick in kicks {
                velocity = body.lock.constrain(velocity, Vec3::ZERO).0;
                kick.added_speed = (kick.target_speed - velocity.dot(kick.normal)).max(0.0);
                velocity += kick.normal * kick.added_speed;
                reports[kick.report].impulse += body.total_mass * kick.added_speed;
            }
        }
    }

    /// Adds the velocities that [`Self::find_kicks`] worked out.
    pub fn apply_kicks(&mut self, bodies: &mut Bodies) {
        for kick in self.kicks.drain(..).filter(|kick| kick.added_speed > 0.0) {
            let change = (kick.normal * kick.added_speed, Vec3::ZERO);
            bodies.add_velocity(kick.body, Cause::Kick, Some(kick.bumper), change);
        }
    }
}
