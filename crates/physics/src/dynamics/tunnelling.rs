//! Keeps every body from passing through colliders that do not give way, with no `ccd`.
//!
//! After the step, the inscribed sphere of each piece of a fast body is swept along its path. If it meets something,
//! the body is moved back to where it first touched, and keeps its speed. The next step's contact then stops or bounces
//! it. If that contact fails too, as it can for a small thing in a fast spin, the body is made to slide along the surface.

use std::collections::BTreeSet;

use glam::Vec3;

use crate::bodies::{AttachedShapes, Bodies, Id, InscribedSphere, Node, set_membership};
use crate::tuning::impacts::{FAST_FRACTION, FEW_KINEMATIC_BODIES, LOOK_AHEAD_STEPS, LOOK_AHEAD_WIDENING};
use crate::{Aabb, BodyKind, Transform, px};

#[derive(Default)]
pub(super) struct Tunnelling {
    kinematic: BTreeSet<Id>,
    /// The bodies that PhysX's own CCD deflected in this step, so that their paths were not straight.
    swept: Vec<Id>,
    /// The bounds of each kinematic body, or all of space if they are many.
    /// A path that meets none of these need only be tested against static colliders.
    kinematic_bounds: Vec<Aabb>,
    /// By id: the last search for static colliders around a body's path.
    searches: Vec<Search>,
    /// The count of edits to static colliders when those searches were made.
    static_edits: u64,
}

/// What a search around a body's path found. No result depends on it.
#[derive(Clone, Copy)]
enum Search {
    /// There is nothing static in this region.
    Clear(Aabb),
    /// Something is near, so no further search is worth making before this step.
    Blocked { until: u64 },
}

/// Where a body first meets an obstacle.
struct Stop {
    /// The fraction of its path that it travels.
    fraction: f32,
    /// The start of that path, moved along with the obstacle.
    start: Transform,
    obstacle: Id,
    /// Set if the body began so near that PhysX had the contact, and failed to stop it.
    overshoot: Option<Overshoot>,
}

/// How far a body went into an obstacle.
#[derive(Clone, Copy)]
struct Overshoot {
    normal: Vec3,
    depth: f32,
}

/// A convex piece of a body on its way through one step.
struct Sweep<'a> {
    shape: &'a px::Shape,
    sphere: &'a InscribedSphere,
    start: Transform,
    end: Transform,
}

struct SweepHit {
    fraction: f32,
    normal: Vec3,
}

impl Tunnelling {
    pub fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let is_kinematic = bodies.get(id).and_then(|node| node.body_of_kind(BodyKind::Kinematic)).is_some();
        set_membership(&mut self.kinematic, id, is_kinematic);
    }

    pub fn forget_searches(&mut self) {
        self.searches.clear();
    }

    pub fn note_swept(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        self.swept.clear();
        let colliders = reports.iter().filter(|report| report.swept).flat_map(|report| [report.a, report.b]);
        self.swept.extend(colliders.filter_map(|id| bodies[id].owner));
        self.swept.sort_unstable();
    }

    /// Moves each fast body that has passed into an obstacle back to where they met.
    pub fn prevent(&mut self, bodies: &mut Bodies) {
        self.kinematic_bounds.clear();
        if self.kinematic.len() > FEW_KINEMATIC_BODIES.min(bodies.fast().len()) {
            self.kinematic_bounds.push(Aabb { min: Vec3::MIN, max: Vec3::MAX });
        } else {
            self.kinematic_bounds.extend(self.kinematic.iter().filter_map(|&id| bodies.body_bounds(id)));
        }
        if self.static_edits != bodies.static_edits() {
            self.static_edits = bodies.static_edits();
            self.searches.clear();
        }
        for index in 0..bodies.fast().len() {
            let id = bodies.fast()[index];
            if !self.is_path_clear(bodies, id) {
                self.stop(bodies, id);
            }
        }
        bodies.propagate_transforms();
    }

    fn is_near_kinematic(&self, region: Aabb) -> bool {
        self.kinematic_bounds.iter().any(|bounds| bounds.intersects(region))
    }

    /// Whether it is sure that nothing is near the body's path. One search serves for several steps of a free flight.
    fn is_path_clear(&mut self, bodies: &Bodies, id: Id) -> bool {
        let node = &bodies[id];
        let tick = bodies.tick();
        let from = node.world_before(tick).position;
        let to = node.world.position;
        let reach = node.size.greatest_offset + node.size.greatest_inner_radius;
        let path = Aabb { min: from.min(to), max: from.max(to) }.grown(reach);
        if self.is_near_kinematic(path.grown(node.size.greatest_inner_radius)) {
            return false;
        }
        self.searches.resize(self.searches.len().max(id as usize + 1), Search::Blocked { until: 0 });
        match self.searches[id as usize] {
            Search::Clear(region) if region.union(path) == region => return true,
            Search::Blocked { until } if tick < until => return false,
            _ => {}
        }
        let ahead = (to - from) * LOOK_AHEAD_STEPS as f32;
        let later_path = Aabb { min: path.min + ahead, max: path.max + ahead };
        let region = path.union(later_path).grown(LOOK_AHEAD_WIDENING * ahead.length());
        let mut is_clear = true;
        bodies.scene().visit_among(px::QueryFlags::STATIC, region, px::QueryMask::SOLIDS, |_| is_clear = false);
        self.searches[id as usize] =
            if is_clear { Search::Clear(region) } else { Search::Blocked { until: tick + 2 * LOOK_AHEAD_STEPS } };
        is_clear
    }

    fn stop(&self, bodies: &mut Bodies, id: Id) {
        let mut stop = self.first_stop(bodies, id);
        if let Some(Stop { obstacle, overshoot: Some(overshoot), .. }) = stop {
            slide(bodies, id, obstacle, overshoot);
            stop = self.first_stop(bodies, id);
        }
        let node = &bodies[id];
        let (Some(Stop { fraction, start, .. }), Some(&body)) = (stop, node.dynamic()) else { return };
        // The body turns about its centre of mass.
        let rotation = start.rotation.slerp(node.world.rotation, fraction).normalize();
        let centre = start.transform_point(node.local_centre).lerp(node.centre(), fraction);
        let position = centre - rotation * node.local_centre;
        // Its spin keeps to the same axis of its own, or it would have another energy.
        let spin = rotation * (node.world.rotation.inverse() * body.angular_velocity);
        // It has not fallen for the rest of the step.
        let unspent_fall = bodies.free_acceleration(&body) * bodies.dt() * (1.0 - fraction);
        bodies.correct_pose(id, Transform::from_position(position).with_rotation(rotation));
        bodies.correct_velocity(id, body.velocity - unspent_fall, spin);
    }

    fn first_stop(&self, bodies: &Bodies, id: Id) -> Option<Stop> {
        if bodies[id].dynamic().is_none() || self.swept.binary_search(&id).is_ok() {
            return None;
        }
        let start = bodies[id].world_before(bodies.tick()).rigid();
        let end = bodies[id].world.rigid();
        let mut first = None::<Stop>;
        bodies.members(id, &mut |_, member| {
            let Some(own) = member.attached.as_ref().filter(|own| !own.collider.sensor) else { return };
            for ((_, shape), sphere) in own.shapes.iter().zip(own.inscribed_spheres()) {
                let from = start.transform_point(sphere.centre);
                let to = end.transform_point(sphere.centre);
                if from.distance(to) <= FAST_FRACTION * sphere.radius {
                    continue;
                }
                let path = Aabb { min: from.min(to), max: from.max(to) }.grown(sphere.radius);
                let is_near_kinematic = self.is_near_kinematic(path.grown(sphere.radius));
                let among = if is_near_kinematic { px::QueryFlags::all() } else { px::QueryFlags::STATIC };
                bodies.scene().visit_among(among, path, px::QueryMask::SOLIDS, |obstacle| {
                    let Some(stop) = Sweep { shape, sphere, start, end }.stop_at(bodies, own, obstacle) else { return };
                    // The order of the visits must not decide between equals.
                    if first.as_ref().is_none_or(|first| (stop.fraction, obstacle) < (first.fraction, first.obstacle)) {
                        first = Some(stop);
                    }
                });
            }
        });
        first
    }
}

/// Lifts a body out of an obstacle, and takes away the speed at which it was going in.
fn slide(bodies: &mut Bodies, id: Id, obstacle: Id, Overshoot { normal, depth }: Overshoot) {
    let node = &bodies[id];
    let Some(&body) = node.dynamic() else { return };
    let (lift, _) = body.lock.constrain(normal * depth, Vec3::ZERO);
    let closing_speed = normal.dot(bodies.velocity_at(obstacle, node.centre()) - body.velocity).max(0.0);
    bodies.correct_pose(id, Transform { position: node.world.position + lift, ..node.world.rigid() });
    bodies.correct_velocity(id, body.velocity + normal * closing_speed, body.angular_velocity);
}

/// Where `pose` would be after the step `tick`, were it fixed to `body`.
fn carried_by(body: &Node, tick: u64, pose: Transform) -> Transform {
    if body.moved_at == tick { body.world.rigid() * pose.relative_to(&body.world_before(tick).rigid()) } else { pose }
}

impl Sweep<'_> {
    /// Where the collider `obstacle` stops this piece of the collider `own`, if it does.
    fn stop_at(self, bodies: &Bodies, own: &AttachedShapes, obstacle: Id) -> Option<Stop> {
        let theirs = bodies[obstacle].attached.as_ref()?;
        let their_body = &bodies[theirs.owning_body];
        if their_body.moves_itself() || !theirs.collider.can_collide_with(&own.collider) {
            return None;
        }
        let start = carried_by(their_body, bodies.tick(), self.start);
        let relative = Self { start, ..self };
        let solid_side = theirs.collider.one_way.then(|| bodies[obstacle].up());
        let hits = bodies.solids(obstacle).filter_map(|solid| relative.hit(&solid, solid_side));
        let SweepHit { fraction, normal } = hits.min_by(|a, b| a.fraction.total_cmp(&b.fraction))?;
        if bodies.joint_without_collision(own.owning_body, theirs.owning_body).is_some() {
            return None;
        }
        let centre = self.sphere.centre;
        let approach = normal.dot(start.transform_point(centre) - self.end.transform_point(centre));
        let was_in_contact = approach > 0.0 && fraction * approach < 0.5 * bodies.settings().solver.contact_offset;
        let overshoot = was_in_contact.then_some(Overshoot { normal, depth: (1.0 - fraction) * approach });
        Some(Stop { fraction, start, obstacle, overshoot })
    }

    /// Where the piece touches `solid`, if the middle of its inscribed sphere would go into that.
    /// A one-way solid stops only what comes from its `solid_side`.
    fn hit(&self, solid: &px::PosedGeometry<'_>, solid_side: Option<Vec3>) -> Option<SweepHit> {
        let radius = self.sphere.radius;
        let from = self.start.transform_point(self.sphere.centre);
        let (direction, length) = (self.end.transform_point(self.sphere.centre) - from).normalize_and_length();
        let middle = px::Geometry::sphere(0.5 * radius);
        let middle_hit = solid.sweep(&middle.at(&Transform::from_position(from)), direction, length.max(1e-9))?;
        if middle_hit.distance == 0.0 {
            // The piece is being crushed. PhysX lets go of it once its centre has passed a triangle.
            let hit = solid.ray(from, direction, length + 0.1 * radius)?;
            return (hit.distance > 0.0 && solid_side.is_none())
                .then_some(SweepHit { fraction: 0.0, normal: hit.normal });
        }
        let whole_hit = solid.sweep(&self.shape.solid(&self.start), direction, middle_hit.distance);
        let whole_hit = whole_hit.filter(|hit| hit.distance > 0.0);
        if solid_side.is_some_and(|up| whole_hit.is_none_or(|hit| hit.normal.dot(up) <= 0.5)) {
            return None;
        }
        // A piece that already touched the solid, as on another part of a mesh, is left about its inner radius away.
        let margin = (0.5 * radius / middle_hit.normal.dot(-direction).max(0.25)).min(middle_hit.distance);
        let distance = whole_hit.map_or(middle_hit.distance - margin, |hit| hit.distance);
        Some(SweepHit { fraction: distance / length, normal: middle_hit.normal })
    }
}
