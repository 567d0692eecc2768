//! Conveyors, one-way platforms, bumpers, and the seams between flush boxes.

use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::{Bodies, Id};
use crate::geometry::Form;
use crate::{BodyKind, ColliderProperties, Transform, px};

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

/// A contact this near two faces of a box is on an edge.
const EDGE: f32 = 0.01;
/// How far outside a face to look for a neighbour.
const PROBE: f32 = 0.002;

impl Surfaces {
    /// On any thread, while PhysX steps.
    pub fn modify(&self, bodies: &Bodies, patch: &mut px::Patch<'_>) {
        let (Some(a), Some(b)) = (&bodies[patch.a].built, &bodies[patch.b].built) else { return };
        let belt = b.collider.surface_velocity - a.collider.surface_velocity;
        if belt != Vec3::ZERO {
            patch.slide(belt);
        }
        for (id, built, other, theirs, outward) in [(patch.a, a, patch.b, b, 1.0), (patch.b, b, patch.a, a, -1.0)] {
            if built.collider.one_way {
                self.one_way(bodies, patch, id, other, outward);
            }
            let fixed = bodies[built.holder].dynamic().is_none();
            if let (true, [(piece, _)]) = (fixed, &built.shapes[..])
                && let Form::Cuboid(half) = piece.form
            {
                let frame = bodies[id].world_before(bodies.tick()).rigid() * Transform::from_position(piece.position);
                let covered = |point: Vec3| is_inside_neighbour(bodies, point, id, &theirs.collider);
                patch.retain(|point, normal, _| !is_seam(&frame, half, point, normal * outward, covered));
            }
        }
    }

    /// Keeps the contact only for a body that has come from above.
    fn one_way(&self, bodies: &Bodies, patch: &mut px::Patch<'_>, platform: Id, other: Id, outward: f32) {
        let frame = bodies[platform].world;
        let up = frame.rotation * Vec3::Y * frame.scale.y.signum();
        // A sweep that meets the top has come from above.
        let landed = patch.swept || self.supported.binary_search(&[platform, other]).is_ok();
        let velocity = |id: Id, point: Vec3| bodies.velocity_at(id, point);
        let mut solid = false;
        patch.retain(|point, normal, separation| {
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

/// Whether `point` is in a collider other than `id` that does not give way and that `visitor` would meet.
fn is_inside_neighbour(bodies: &Bodies, point: Vec3, id: Id, visitor: &ColliderProperties) -> bool {
    let grain = px::Geometry::sphere(1e-4);
    let grain = grain.at(&Transform::from_position(point));
    let inside = |other: Id| {
        let Some(built) = bodies[other].built.as_ref().filter(|_| other != id) else { return false };
        let holder = &bodies[built.holder];
        holder.kind() != Some(BodyKind::Dynamic)
            && holder.parts.character.is_none()
            && built.collider.meets(visitor)
            && (!built.collider.one_way || bodies[id].built.as_ref().is_some_and(|own| own.collider.one_way))
            && built.shapes.iter().any(|(_, shape)| shape.solid(&holder.world_before(bodies.tick())).overlaps(&grain))
    };
    // The tree has kinematic bodies at their targets, so the search goes where this one's point will be.
    let holder = bodies.holder(id);
    let then =
        holder.world.rigid() * Transform::from_position(point).relative_to(&holder.world_before(bodies.tick()).rigid());
    let region = crate::Aabb { min: point.min(then.position), max: point.max(then.position) }.grown(1e-3);
    let mut found = false;
    bodies.scene().visit(region, px::Mask::SOLIDS, |other| found = found || inside(other));
    found
}

/// Whether a contact on a box's edge pushes out of a face that a neighbour covers. PhysX makes contacts a little
/// before shapes touch, and such a one would trip a body that only slides past the edge.
fn is_seam(frame: &Transform, half: Vec3, point: Vec3, normal: Vec3, covered: impl Fn(Vec3) -> bool) -> bool {
    let undo = frame.rotation.inverse();
    let (point, normal) = (undo * (point - frame.position), undo * normal);
    if point.abs().cmpgt(half - EDGE).bitmask().count_ones() < 2 {
        return false;
    }
    let inner = (half - PROBE).max(Vec3::ZERO);
    (0..3).filter(|&axis| normal[axis].abs() > 1e-3).any(|axis| {
        let mut outside = point.clamp(-inner, inner);
        outside[axis] = (half[axis] + PROBE).copysign(normal[axis]);
        covered(frame.position + frame.rotation * outside)
    })
}

/// What a bumper does to a body.
struct Kick {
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
                    let bounce = 0.5 * (own.collider.restitution + theirs.collider.restitution);
                    let leaving = speed(own.holder) + bounce * (speed(own.holder) - speed(theirs.holder)).max(0.0);
                    let speed = leaving + own.collider.kick;
                    self.kicks.push(Kick { body: theirs.holder, normal, speed, report: index });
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
            bodies.add_velocity(kick.body, (kick.normal * kick.speed, Vec3::ZERO));
        }
    }
}
