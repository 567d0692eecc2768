//! Turns PhysX's reports of each step into begins and ends.
//!
//! PhysX's own found and lost events are not used: they come before the touch, and start over whenever a shape or
//! the scene is made anew.

use hecs::Entity;

use super::feature::Feature;
use crate::bodies::{Bodies, Id, Nodes, Pair, PairCache, PairCacheState};
use crate::{Contact, Event, px};

#[derive(Default)]
pub(crate) struct Contacts {
    pairs: PairCache,
    begun: Vec<[Id; 2]>,
    /// The pairs of this step that have a threshold for impacts, and that.
    watched: Vec<([Id; 2], f32)>,
}

impl Feature for Contacts {
    type State = PairCacheState;

    fn flushed(&mut self, bodies: &Bodies) {
        self.pairs.close_invalid(bodies, |[a, b]| !a.sensor && !b.sensor);
    }

    fn shift_origin(&mut self, to: glam::Vec3) {
        self.pairs.shift_origin(to);
    }

    fn state(&self) -> PairCacheState {
        self.pairs.state()
    }

    fn restore(_: &mut Bodies, state: &PairCacheState) -> Self {
        Self { pairs: PairCache::from_state(state), ..Self::default() }
    }

    fn map_entities(state: &mut PairCacheState, map: &mut dyn FnMut(&mut Entity)) {
        state.map_entities(map);
    }
}

/// Adds one pair of shapes to the contact of their colliders.
fn merge(contact: &mut Contact, report: &px::Report, first: bool) {
    let total = report.impulse + if first { 0.0 } else { contact.impulse };
    if first {
        (contact.point, contact.normal, contact.triangle) = (report.point, report.normal, report.triangle);
    } else if report.impulse > 0.0 {
        let weight = report.impulse / total;
        contact.point = contact.point.lerp(report.point, weight);
        contact.normal = contact.normal.lerp(report.normal, weight).normalize_or(report.normal);
    }
    contact.impulse = total;
}

impl Contacts {
    /// Those that have begun and not ended.
    pub fn open(&self) -> Vec<Contact> {
        self.pairs.sorted().into_iter().map(|pair| pair.contact).collect()
    }

    pub fn emit_closed(&mut self, events: &mut Vec<Event>) {
        events.extend(
            self.pairs
                .closed
                .drain(..)
                .map(|pair| Event::ContactEnd(Contact { impulse: 0.0, speed: 0.0, ..pair.contact })),
        );
    }

    /// Ends the contacts of bodies that were put somewhere else and to sleep, of which PhysX will say nothing.
    pub fn close_parked(&mut self, bodies: &Bodies) {
        let (nodes, tick, margin) = (&**bodies, bodies.tick(), 2.0 * bodies.settings().solver.contact_offset);
        self.pairs.close(|pair| {
            let [Some(a), Some(b)] = pair.ids.map(|id| nodes.bounds(id)) else { return false };
            let is_parked = |&id: &Id| {
                let node = nodes.owning_body(id);
                node.actor.as_ref().is_some_and(px::Actor::is_sleeping)
                    && (node.moved_at == tick || !a.grown(margin).intersects(b))
            };
            pair.ids.iter().any(is_parked)
        });
    }

    /// Call it before the sleep of this step is noted.
    pub fn update(&mut self, bodies: &mut Bodies, reports: &mut Vec<px::Report>) {
        let (tick, nodes, Self { pairs, begun, watched }) = (bodies.tick(), &**bodies, &mut *self);
        for report in reports.iter_mut().filter(|report| report.a > report.b) {
            (report.a, report.b, report.normal) = (report.b, report.a, -report.normal);
        }
        // A pair of colliders with several shapes comes in an order that depends on the threads, and sums do too.
        let shapes = |id: Id| nodes[id].attached.as_ref().map_or(0, |attached| attached.shapes.len());
        if reports.iter().any(|report| shapes(report.a) + shapes(report.b) > 2) {
            reports.sort_unstable_by_key(|r| (r.a, r.b, r.impulse.to_bits(), r.point.to_array().map(f32::to_bits)));
        }
        let mut found = 0;
        for report in reports.drain(..).filter(|report| report.impulse.is_finite()) {
            let ids = [report.a, report.b];
            let pair = match pairs.open.get_mut(&ids) {
                Some(pair) => pair,
                None if report.impulse > 0.0
                    && (bodies.settings().all_events || ids.iter().any(|&id| asks(nodes, id)))
                    && !is_near_miss(nodes, &report, tick, bodies.dt()) =>
                {
                    begun.push(ids);
                    pairs.open.entry(ids).or_insert(Pair::new(nodes, ids))
                }
                None => continue,
            };
            let first = std::mem::replace(&mut pair.seen, tick) != tick;
            found += usize::from(first);
            merge(&mut pair.contact, &report, first);
            let Contact { point, normal, .. } = pair.contact;
            pair.contact.speed =
                (bodies.velocity_at(ids[0], point) - bodies.velocity_at(ids[1], point)).dot(normal).max(0.0);
            let thresholds =
                ids.iter().filter(|_| first).filter_map(|&id| nodes[id].attached.as_ref()?.collider.impact_threshold);
            watched.extend(thresholds.reduce(f32::min).map(|threshold| (ids, threshold)));
        }
        if found < pairs.open.len() {
            // PhysX reports nothing of a pair that slept for any part of the step, and that is no parting.
            let rested = |id: Id| {
                let node = nodes.owning_body(id);
                node.dynamic().map(|body| body.sleeping || node.actor.as_ref().is_some_and(px::Actor::is_sleeping))
            };
            pairs.close(|pair| {
                pair.seen != tick
                    && !matches!(pair.ids.map(rested), [Some(true), Some(true) | None] | [None, Some(true)])
            });
        }
        begun.sort_unstable();
        self.emit_closed(bodies.events_mut());
        bodies.events_mut().extend(self.begun.drain(..).map(|ids| Event::ContactBegin(self.pairs.open[&ids].contact)));
        self.watched.sort_unstable_by_key(|(ids, _)| *ids);
        for (ids, threshold) in self.watched.drain(..) {
            let contact = self.pairs.open[&ids].contact;
            bodies.events_mut().extend((contact.impulse > threshold).then_some(Event::Impact(contact)));
        }
    }
}

/// Whether a collider or its body wants events. A bumper is reported for its kick, without asking.
fn asks(nodes: &Nodes, id: Id) -> bool {
    nodes[id].attached.as_ref().is_some_and(|attached| attached.collider.wants_events())
        || nodes.owning_body(id).parts.body.is_some_and(|body| body.events)
}

/// PhysX takes a surface for a plane through each step, so it nudges a body that only skims past a corner. That is
/// told from a glancing hit by a sweep of the true shapes. Dynamic bodies must still have their poses from before.
fn is_near_miss(nodes: &Nodes, report: &px::Report, tick: u64, dt: f32) -> bool {
    if report.separation < 0.002 {
        return false;
    }
    let velocity = |id: Id| nodes.owning_body(id).velocity_at(report.point, tick, dt);
    let closing = velocity(report.a) - velocity(report.b);
    let (speed, approach) = (closing.length(), closing.dot(report.normal));
    if approach >= 0.6 * speed {
        return false;
    }
    let shapes = |id: Id| {
        let pose = nodes.owning_body(id).world_before(tick);
        nodes[id]
            .attached
            .iter()
            .flat_map(|attached| &attached.shapes)
            .map(move |(sub_shape, shape)| (sub_shape.is_convex(), shape.solid(&pose)))
    };
    let (way, reach) = (closing / speed, 2.0 * speed * dt);
    !shapes(report.a).any(|(convex, a)| {
        shapes(report.b).any(|(_, b)| if convex { b.sweep(&a, way, reach) } else { a.sweep(&b, -way, reach) }.is_some())
    })
}
