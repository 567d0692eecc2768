//! Limits what a [`Breakable`](crate::Breakable) takes from a blow, and notes those that gave way.
//!
//! Breaking spawns entities, which only a change can do. So `system/breaking` breaks them before the next step, and
//! sends an [`Announcement`] for each event along with its changes.

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::feature::Feature;
use crate::bodies::{Bodies, Dirty, Id, Node, Strike};
use crate::rules::{Faults, POSITION};
use crate::tuning::breaking::OVERLOAD_MARGIN;
use crate::{Breakable, Event, Invalid, Transform, px};

#[derive(Default)]
pub(crate) struct Breaking {
    state: BreakingState,
    /// The contacts of the running step that passed a breakable's strength.
    blows: Vec<Blow>,
    /// A work list, empty between calls.
    reports: Vec<px::Report>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BreakingState {
    /// The breakables that gave way in the last step that simulated, in the order of their ids.
    overloads: Vec<Overload>,
    /// The events for the next step.
    events: Vec<Event>,
}

/// A breakable that has given way, and is yet to be broken.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Overload {
    pub id: Id,
    serial: u64,
    /// The collider that struck it.
    pub by: Entity,
    /// Where it was struck, in its own unscaled frame.
    pub point: Vec3,
}

/// What has happened to a node in a batch of changes, for the game to be told of.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Announcement {
    Broke {
        point: Vec3,
    },
    /// It is a piece of that node.
    PieceOf(Id),
    /// It is a body that has left that node's structure.
    FellFrom(Id),
    DebrisRemoved,
}

/// A contact between two colliders that was above the strength of either.
struct Blow {
    /// The sum over the pairs of their shapes.
    report: px::Report,
    strength: f32,
    /// The speed at which the bodies approached along the normal, before the step.
    closing_speed: f32,
    /// From each body's centre of mass to the contact.
    levers: [Vec3; 2],
}

impl Feature for Breaking {
    type State = BreakingState;

    fn shift_origin(&mut self, to: Vec3) {
        self.state.events.iter_mut().for_each(|event| event.shift_origin(to));
    }

    fn state(&self) -> BreakingState {
        self.state.clone()
    }

    fn restore(_: &mut Bodies, state: &BreakingState) -> Self {
        Self { state: state.clone(), ..Self::default() }
    }

    fn map_entities(state: &mut BreakingState, map: &mut dyn FnMut(&mut Entity)) {
        state.overloads.iter_mut().for_each(|overload| map(&mut overload.by));
        state.events.iter_mut().for_each(|event| event.map_entities(map));
    }

    fn validate(state: &BreakingState) -> Result<(), Invalid> {
        Faults::first(|faults| state.overloads.iter().all(|overload| faults.test("point", &overload.point, &POSITION)))
    }
}

/// The most impulse that can pass between two colliders, if either is breakable.
#[inline]
fn pair_strength(bodies: &Bodies, colliders: [Id; 2]) -> Option<f32> {
    colliders.into_iter().filter_map(|collider| Some(bodies.weak_point(collider)?.1)).reduce(f32::min)
}

impl Breaking {
    pub fn edit(bodies: &mut Bodies, id: Id, new: Option<Breakable>) {
        let old = std::mem::replace(&mut bodies.parts_mut(id).breakable, new.map(Box::new));
        // The shapes below the node know whether they are breakable, but not how strong.
        if old.map(|old| old.gave_way) != new.map(|new| new.gave_way) {
            bodies.mark(id, Dirty::ROLE);
        }
    }

    /// The breakables that gave way in the last step, and are still there.
    pub fn overloads<'a>(&'a self, bodies: &'a Bodies) -> impl Iterator<Item = &'a Overload> {
        self.state.overloads.iter().filter(|overload| {
            bodies.get(overload.id).is_some_and(|node| node.serial == overload.serial && node.parts.breakable.is_some())
        })
    }

    /// Queues the event for an announcement about the node `id`.
    pub fn announce(&mut self, bodies: &Bodies, id: Id, announcement: Announcement) {
        let entity = bodies[id].entity;
        let entity_of = |other: Id| Some(bodies.get(other)?.entity);
        let event = match announcement {
            Announcement::Broke { point } => {
                let by = self.overloads(bodies).find(|overload| overload.id == id).map(|overload| overload.by);
                Some(Event::Broke { entity, by, point })
            }
            Announcement::PieceOf(original) => entity_of(original).map(|of| Event::Piece { of, piece: entity }),
            Announcement::FellFrom(root) => {
                entity_of(root).map(|structure| Event::PartFell { structure, body: entity })
            }
            Announcement::DebrisRemoved => Some(Event::DebrisRemoved(entity)),
        };
        self.state.events.extend(event);
    }

    /// Gives out the queued events. If the step simulates, the overloads have been acted on.
    pub fn begin_step(&mut self, events: &mut Vec<Event>, simulates: bool) {
        events.append(&mut self.state.events);
        if simulates {
            self.state.overloads.clear();
        }
    }

    /// Caps the impulse of a breakable's contact. PhysX calls this during its step, on any thread.
    ///
    /// Any one point may have to bear the whole strength, so several can take more. [`Self::give_way`] returns that.
    #[inline]
    pub fn modify(bodies: &Bodies, patch: &mut px::ContactPatch<'_>) {
        if let Some(strength) = pair_strength(bodies, [patch.a, patch.b]) {
            patch.limit_impulse(strength * OVERLOAD_MARGIN);
        }
    }

    /// Finds the contacts that were too much for a breakable. The nodes must not have been read back yet.
    pub fn find_blows(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        for &Strike { collider, by, point } in bodies.strikes() {
            if let Some((id, _)) = bodies.weak_point(collider) {
                self.state.overloads.push(Overload::new(bodies, id, by, point));
            }
        }
        let scratch = &mut self.reports;
        let is_on_breakable =
            |report: &&px::Report| report.impulse > 0.0 && pair_strength(bodies, [report.a, report.b]).is_some();
        scratch.extend(reports.iter().filter(is_on_breakable).map(|report| report.with_lower_id_first()));
        // The order of the reports depends on the threads, and a sum depends on its order.
        scratch.sort_unstable_by_key(|r| (r.a, r.b, r.impulse.to_bits(), r.point.to_array().map(f32::to_bits)));
        for pair in scratch.chunk_by(|first, second| [first.a, first.b] == [second.a, second.b]) {
            let report = pair[1..].iter().fold(pair[0], px::Report::merged);
            let colliders = [report.a, report.b];
            let Some(strength) = pair_strength(bodies, colliders) else { continue };
            if report.impulse.is_finite() && report.impulse > strength {
                let [velocity_a, velocity_b] = colliders.map(|id| bodies.velocity_at(id, report.point));
                let closing_speed = (velocity_a - velocity_b).dot(report.normal);
                let levers = colliders.map(|id| report.point - bodies.owning_body(id).centre());
                self.blows.push(Blow { report, strength, closing_speed, levers });
            }
        }
        scratch.clear();
    }

    /// Notes the breakables that gave way, and leaves each pair of bodies touching, with only that strength exchanged.
    /// Call this after the step has been read back.
    pub fn give_way(&mut self, bodies: &mut Bodies) {
        if self.blows.is_empty() && self.state.overloads.is_empty() {
            return;
        }
        // What cannot move has the last word, so that nothing is left inside the ground.
        let is_against_scenery =
            |blow: &Blow| [blow.report.a, blow.report.b].iter().any(|&id| bodies.owning_body(id).dynamic().is_none());
        self.blows.sort_by_key(is_against_scenery);
        for blow in self.blows.drain(..) {
            self.state.overloads.extend(blow.overloads(bodies));
            blow.return_excess(bodies);
            blow.separate(bodies);
        }
        bodies.propagate_transforms();
        self.state.overloads.sort_by_key(|overload| overload.id);
        self.state.overloads.dedup_by_key(|overload| overload.id);
    }
}

/// A point in world space before the step, in the node's unscaled frame.
fn in_frame_before(node: &Node, tick: u64, point: Vec3) -> Vec3 {
    let before = node.world_before(tick);
    before.rotation.inverse() * (point - before.position)
}

impl Overload {
    /// The node `id` gives way to the node `by`, at a `point` in world space before the step.
    fn new(bodies: &Bodies, id: Id, by: Id, point: Vec3) -> Self {
        let point = in_frame_before(&bodies[id], bodies.tick(), point);
        Self { id, serial: bodies[id].serial, by: bodies[by].entity, point }
    }
}

impl Blow {
    fn bodies(&self, bodies: &Bodies) -> [Id; 2] {
        [self.report.a, self.report.b].map(|collider| bodies.body_of(collider))
    }

    /// The weaker side gives way, or both if they are as strong.
    fn overloads(&self, bodies: &Bodies) -> impl Iterator<Item = Overload> {
        let px::Report { a, b, point, .. } = self.report;
        [(a, b), (b, a)].into_iter().filter_map(move |(own, other)| {
            let (id, _) = bodies.weak_point(own).filter(|&(_, strength)| strength <= self.strength)?;
            Some(Overload::new(bodies, id, other, point))
        })
    }

    /// Gives back the impulse above the strength, but never so much that the bodies approach faster than they did.
    fn return_excess(&self, bodies: &mut Bodies) {
        let ids = self.bodies(bodies);
        let directions = [self.report.normal, -self.report.normal];
        let mut responses = [(Vec3::ZERO, Vec3::ZERO); 2];
        let mut closing_speed = 0.0;
        let mut inverse_mass = 0.0;
        for side in 0..2 {
            let node = &bodies[ids[side]];
            let point = node.centre() + self.levers[side];
            let (linear, angular) = node.response(directions[side], Some(point), Vec3::ZERO);
            responses[side] = node.dynamic().map_or((linear, angular), |body| body.lock.constrain(linear, angular));
            let (linear, angular) = responses[side];
            inverse_mass += directions[side].dot(linear + angular.cross(self.levers[side]));
            closing_speed += directions[side].dot(bodies.velocity_at(ids[side], point));
        }
        let excess = (self.report.impulse - self.strength).min((self.closing_speed - closing_speed) / inverse_mass);
        if excess <= 0.0 {
            return;
        }
        for (id, (linear, angular)) in ids.into_iter().zip(responses) {
            if let Some(&body) = bodies[id].dynamic() {
                bodies.correct_velocity(id, body.velocity + linear * excess, body.angular_velocity + angular * excess);
            }
        }
    }

    /// Moves the bodies out of the overlap that the capped contact let them into. Pieces that began there would be
    /// thrown out of it, or lost under the ground.
    fn separate(&self, bodies: &mut Bodies) {
        let px::Report { point, normal, .. } = self.report;
        let end_of_point =
            |id: Id| bodies[id].world.rigid().transform_point(in_frame_before(&bodies[id], bodies.tick(), point));
        let [end_a, end_b] = self.bodies(bodies).map(end_of_point);
        // The approach is undone first, since an overlap that is deep has no true direction.
        self.move_apart(bodies, normal.dot(end_a - end_b));
        self.move_apart(bodies, self.overlap(bodies));
    }

    /// How deep the colliders are in each other, where the way out is about along the normal.
    fn overlap(&self, bodies: &Bodies) -> f32 {
        let px::Report { a, b, normal, .. } = self.report;
        // One side is breakable, and so convex.
        let (other, convex, way_out) = if bodies[b].is_convex_solid() { (a, b, normal) } else { (b, a, -normal) };
        let overlaps =
            bodies.solids(other).flat_map(|solid| bodies.solids(convex).filter_map(move |own| solid.penetration(&own)));
        overlaps.filter(|(direction, _)| direction.dot(way_out) > 0.5).map(|(_, depth)| depth).fold(0.0, f32::max)
    }

    /// Adds `distance` to the gap along the normal. The lighter body moves further.
    fn move_apart(&self, bodies: &mut Bodies, distance: f32) {
        let normal = self.report.normal;
        let ids = self.bodies(bodies);
        let mobility = |id: Id| {
            let body = bodies[id].dynamic();
            body.map_or(Vec3::ZERO, |body| body.lock.constrain(normal / body.total_mass, Vec3::ZERO).0)
        };
        let mobilities = ids.map(mobility);
        let total_mobility = normal.dot(mobilities[0] + mobilities[1]);
        if distance <= 0.0 || total_mobility <= 0.0 {
            return;
        }
        for (id, mobility) in ids.into_iter().zip([-mobilities[0], mobilities[1]]) {
            if mobility != Vec3::ZERO {
                let pose = bodies[id].world.rigid();
                // A body whose locks are nearly across the normal would otherwise be moved without bound.
                let shift = (mobility * (distance / total_mobility)).clamp_length_max(2.0 * distance);
                bodies.correct_pose(id, Transform { position: pose.position + shift, ..pose }.clamped());
            }
        }
    }
}
