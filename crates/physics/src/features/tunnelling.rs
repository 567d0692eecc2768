//! Keeps every body from passing through colliders that do not give way, with no `ccd`.
//!
//! After the step, the core of each piece of a fast body is swept along its way. Where that meets something, the body
//! is put back to where it first touched, with its speed. The next step's contact then stops or bounces it. If that
//! contact fails too, as it can for a small thing in a fast spin, the body is made to slide along the surface.

use std::collections::BTreeSet;

use glam::Vec3;

use super::feature::{Feature, set_membership};
use crate::bodies::{Bodies, InscribedSphere, Id, Node};
use crate::{Aabb, BodyKind, Transform, px};

#[derive(Default)]
pub(crate) struct Tunnelling {
    kinematic: BTreeSet<Id>,
    /// The bodies that PhysX's own CCD has turned in this step, whose way was not straight.
    swept: Vec<Id>,
    /// Around each kinematic body, or around them all if they are many. A way that meets none need not be searched for
    /// them among all that moves.
    movers: Vec<Aabb>,
    /// By id, since the count of edits was this.
    lookouts: Vec<Lookout>,
    static_edits: u64,
}

const FEW_MOVERS: usize = 64;
/// The steps that a search looks ahead.
const FORESIGHT: u64 = 6;

/// What the last search around a body found. No result depends on it.
#[derive(Clone, Copy)]
enum Lookout {
    /// There is nothing static in here.
    Clear(Aabb),
    Blocked {
        until: u64,
    },
}

impl Feature for Tunnelling {
    type State = ();

    fn shift_origin(&mut self, _: Vec3) {
        self.lookouts.clear();
    }

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        set_membership(
            &mut self.kinematic,
            id,
            bodies.get(id).and_then(|node| node.body_of_kind(BodyKind::Kinematic)).is_some(),
        );
    }
}

/// Where a body is stopped.
struct Stop {
    /// The share of its way that it goes.
    share: f32,
    /// The start of that way, as the obstacle has carried it.
    from: Transform,
    obstacle: Id,
    /// If it was near enough for PhysX to have had the contact: the normal, and how far it went past the stop along that.
    missed: Option<(Vec3, f32)>,
}

impl Tunnelling {
    pub fn note_swept(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        self.swept.clear();
        let ends = reports.iter().filter(|report| report.swept).flat_map(|report| [report.a, report.b]);
        self.swept.extend(ends.filter_map(|id| bodies[id].owner));
        self.swept.sort_unstable();
    }

    /// Call it when the step's poses have been read.
    pub fn prevent(&mut self, bodies: &mut Bodies) {
        self.movers.clear();
        if self.kinematic.len() > FEW_MOVERS.min(bodies.fast().len()) {
            self.movers.push(Aabb { min: Vec3::MIN, max: Vec3::MAX });
        } else {
            self.movers.extend(self.kinematic.iter().filter_map(|&id| bodies.body_bounds(id)));
        }
        if std::mem::replace(&mut self.static_edits, bodies.static_edits()) != bodies.static_edits() {
            self.lookouts.clear();
        }
        for index in 0..bodies.fast().len() {
            let id = bodies.fast()[index];
            if !self.is_clear(bodies, id) {
                self.stop(bodies, id);
            }
        }
        bodies.propagate_transforms();
    }

    /// Whether it is sure that nothing is near the body's way. One search serves for several steps of a free flight.
    fn is_clear(&mut self, bodies: &Bodies, id: Id) -> bool {
        let (node, tick) = (&bodies[id], bodies.tick());
        let (from, to) = (node.world_before(tick).position, node.world.position);
        let way = Aabb { min: from.min(to), max: from.max(to) }.grown(node.arm + node.girth);
        if self.movers.iter().any(|mover| mover.intersects(way.grown(node.girth))) {
            return false;
        }
        self.lookouts.resize(self.lookouts.len().max(id as usize + 1), Lookout::Blocked { until: 0 });
        match self.lookouts[id as usize] {
            Lookout::Clear(region) if region.union(way) == region => return true,
            Lookout::Blocked { until } if tick < until => return false,
            _ => {}
        }
        let (ahead, mut is_clear) = ((to - from) * FORESIGHT as f32, true);
        let region = way.union(Aabb { min: way.min + ahead, max: way.max + ahead }).grown(0.2 * ahead.length());
        bodies.scene().visit_among(px::QueryFlags::STATIC, region, px::Mask::SOLIDS, |_| is_clear = false);
        self.lookouts[id as usize] =
            if is_clear { Lookout::Clear(region) } else { Lookout::Blocked { until: tick + 2 * FORESIGHT } };
        is_clear
    }

    fn stop(&self, bodies: &mut Bodies, id: Id) {
        let mut stop = self.first_stop(bodies, id);
        if let Some(Stop { obstacle, missed: Some((normal, depth)), .. }) = stop {
            slide(bodies, id, obstacle, normal, depth);
            stop = self.first_stop(bodies, id);
        }
        let (node, Some(&body)) = (&bodies[id], bodies[id].dynamic()) else { return };
        let Some(Stop { share, from, .. }) = stop else { return };
        // It turns about its centre of mass.
        let centre = node.world.rotation.inverse() * (node.centre() - node.world.position);
        let rotation = from.rotation.slerp(node.world.rotation, share).normalize();
        let position = from.transform_point(centre).lerp(node.centre(), share) - rotation * centre;
        // Its spin keeps to the same axis of its own, or it would have another energy.
        let spin = rotation * (node.world.rotation.inverse() * body.angular_velocity);
        bodies.correct_pose(id, Transform::from_position(position).with_rotation(rotation));
        // Nor has it fallen for the rest of the step.
        let unspent = (bodies.gravity() * body.gravity_scale + body.acceleration) * bodies.dt() * (1.0 - share);
        bodies.correct_velocity(id, body.velocity - unspent, spin);
    }

    fn first_stop(&self, bodies: &Bodies, id: Id) -> Option<Stop> {
        if bodies[id].dynamic().is_none() || self.swept.binary_search(&id).is_ok() {
            return None;
        }
        let (tick, mut first) = (bodies.tick(), None::<Stop>);
        let (start, end) = (bodies[id].world_before(tick).rigid(), bodies[id].world.rigid());
        bodies.members(id, &mut |_, member| {
            let Some(own) = member.attached.as_ref().filter(|attached| !attached.collider.sensor) else { return };
            for ((_, shape), core) in own.shapes.iter().zip(own.inscribed_spheres()) {
                let [from, to] = [start, end].map(|pose| pose.transform_point(core.centre));
                if from.distance(to) <= 0.5 * core.radius {
                    continue;
                }
                let way = Aabb { min: from.min(to), max: from.max(to) }.grown(core.radius);
                let near_mover = self.movers.iter().any(|bounds| bounds.intersects(way.grown(core.radius)));
                let among = if near_mover { px::QueryFlags::all() } else { px::QueryFlags::STATIC };
                bodies.scene().visit_among(among, way, px::Mask::SOLIDS, |obstacle| {
                    let Some(theirs) = bodies[obstacle].attached.as_ref() else { return };
                    let owning_body = &bodies[theirs.owning_body];
                    if owning_body.moves_itself() || !theirs.collider.meets(&own.collider) {
                        return;
                    }
                    let from = carried(owning_body, tick, start);
                    let up = theirs.collider.one_way.then(|| bodies[obstacle].up());
                    let shares = bodies.solids(obstacle).filter_map(|solid| reach(&solid, up, shape, core, from, end));
                    let Some((share, normal)) = shares.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
                    let fall = normal.dot(from.transform_point(core.centre) - to);
                    let was_near = fall > 0.0 && share * fall < 0.5 * bodies.settings().solver.contact_offset;
                    let missed = was_near.then_some((normal, (1.0 - share) * fall));
                    // The order of the visits must not decide between equals.
                    if first.as_ref().is_none_or(|stop| (share, obstacle) < (stop.share, stop.obstacle))
                        && bodies.joint_without_collision(id, theirs.owning_body).is_none()
                    {
                        first = Some(Stop { share, from, obstacle, missed });
                    }
                });
            }
        });
        first
    }
}

/// Lifts a body by `depth` out of an obstacle, and takes away the speed at which it was going in.
fn slide(bodies: &mut Bodies, id: Id, obstacle: Id, normal: Vec3, depth: f32) {
    let (node, Some(&body)) = (&bodies[id], bodies[id].dynamic()) else { return };
    let (lift, _) = body.lock.constrain(normal * depth, Vec3::ZERO);
    let closing = normal.dot(bodies.velocity_at(obstacle, node.centre()) - body.velocity).max(0.0);
    bodies.correct_pose(id, Transform { position: node.world.position + lift, ..node.world.rigid() });
    bodies.correct_velocity(id, body.velocity + normal * closing, body.angular_velocity);
}

/// `pose` as it would be after the step, were it fixed to `owning_body`.
fn carried(owning_body: &Node, tick: u64, pose: Transform) -> Transform {
    if owning_body.moved_at == tick {
        owning_body.world.rigid() * pose.relative_to(&owning_body.world_before(tick).rigid())
    } else {
        pose
    }
}

/// The share of its way between two poses after which `shape` touches `solid`, if its core would go into that, and
/// the normal there. A solid with an `up` stops only what comes from there.
fn reach(
    solid: &px::Solid<'_>,
    up: Option<Vec3>,
    shape: &px::Shape,
    core: &InscribedSphere,
    start: Transform,
    end: Transform,
) -> Option<(f32, Vec3)> {
    let from = start.transform_point(core.centre);
    let (direction, length) = (end.transform_point(core.centre) - from).normalize_and_length();
    let (ball, is_ahead) = (px::Geometry::sphere(0.5 * core.radius), |touch: &px::Touch| touch.distance > 0.0);
    let inner = solid.sweep(&ball.at(&Transform::from_position(from)), direction, length.max(1e-9))?;
    if inner.distance == 0.0 {
        // It is being crushed. PhysX lets go of it once its middle has passed a triangle.
        return solid
            .ray(from, direction, length + 0.1 * core.radius)
            .filter(is_ahead)
            .filter(|_| up.is_none())
            .map(|touch| (0.0, touch.normal));
    }
    let whole = solid.sweep(&shape.solid(&start), direction, inner.distance).filter(is_ahead);
    if up.is_some_and(|up| whole.is_none_or(|touch| touch.normal.dot(up) <= 0.5)) {
        return None;
    }
    // One that touched it already, as on another part of a mesh, is left about as far out as its core reaches.
    let margin = (0.5 * core.radius / inner.normal.dot(-direction).max(0.25)).min(inner.distance);
    Some((whole.map_or(inner.distance - margin, |touch| touch.distance) / length, inner.normal))
}
