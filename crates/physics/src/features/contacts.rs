//! Turns the contact reports of each step into begin and end events.
//!
//! PhysX's own found and lost events are not used: they come before the touch, and start over whenever a shape or
//! the scene is made anew.

use hecs::Entity;

use super::feature::Feature;
use crate::bodies::{Bodies, Id, Pair, PairCache, PairCacheState};
use crate::{Contact, Event, px};

#[derive(Default)]
pub(crate) struct Contacts {
    pairs: PairCache,
    begun: Vec<[Id; 2]>,
    /// Each pair of this step that has an `impact_threshold`, with that threshold.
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

/// Adds the report of one pair of shapes to the contact of their colliders. The first of a step replaces what was there.
fn merge(contact: &mut Contact, report: &px::Report, is_first: bool) {
    let px::Report { point, normal, impulse, speed, triangle, .. } = *report;
    if is_first || (contact.impulse == 0.0 && impulse > 0.0) {
        *contact = Contact { point, normal, impulse, speed, triangle, ..*contact };
    } else if impulse > 0.0 {
        contact.impulse += impulse;
        let weight = impulse / contact.impulse;
        contact.point = contact.point.lerp(point, weight);
        contact.normal = contact.normal.lerp(normal, weight).normalize_or(normal);
        contact.speed = contact.speed.max(speed);
    }
}

impl Contacts {
    /// The contacts that have begun and not ended.
    pub fn open(&self) -> Vec<Contact> {
        self.pairs.sorted().into_iter().map(|pair| pair.contact).collect()
    }

    /// The last impulse between two colliders. `None` if it is not measured, since neither wants events.
    pub fn impulse(&self, bodies: &Bodies, [a, b]: [Id; 2]) -> Option<f32> {
        let pair = self.pairs.open.get(&[a.min(b), a.max(b)]);
        is_reported(bodies, [a, b]).then(|| pair.map_or(0.0, |pair| pair.contact.impulse))
    }

    /// Emits a `ContactEnd` for each pair that has ended.
    pub fn emit_closed(&mut self, events: &mut Vec<Event>) {
        let end = |pair: Pair| Event::ContactEnd(Contact { impulse: 0.0, speed: 0.0, ..pair.contact });
        events.extend(self.pairs.closed.drain(..).map(end));
    }

    /// Ends the contacts of bodies that were teleported and put to sleep, of which PhysX will say nothing.
    pub fn close_parked(&mut self, bodies: &Bodies) {
        self.pairs.close(|pair| {
            let [Some(a), Some(b)] = pair.ids.map(|id| bodies.bounds(id)) else { return false };
            let are_apart = !a.grown(bodies.settings().contact_distance()).intersects(b);
            let is_parked = |&id: &Id| {
                let node = bodies.owning_body(id);
                node.actor.as_ref().is_some_and(px::Actor::is_sleeping) && (node.moved_at == bodies.tick() || are_apart)
            };
            pair.ids.iter().any(is_parked)
        });
    }

    /// Gives each of PhysX's reports its closing speed, from the velocities that the bodies had before the step.
    pub fn measure_speeds(&self, bodies: &Bodies, reports: &mut [px::Report]) {
        for report in reports {
            let velocity = bodies.velocity_at(report.a, report.point) - bodies.velocity_at(report.b, report.point);
            report.speed = velocity.dot(report.normal).max(0.0);
        }
    }

    /// Takes the step's reports, and emits the ends, the begins and the impacts that follow from them.
    pub fn update(&mut self, bodies: &mut Bodies, reports: &mut Vec<px::Report>) {
        put_in_order(bodies, reports);
        let mut pairs_seen = 0;
        for report in reports.drain(..).filter(|report| report.impulse.is_finite()) {
            pairs_seen += usize::from(self.add_report(bodies, &report));
        }
        if pairs_seen < self.pairs.open.len() {
            self.pairs.close(|pair| pair.seen != bodies.tick() && !has_slept(bodies, pair.ids));
        }

        self.emit_closed(bodies.events_mut());
        self.begun.sort_unstable();
        bodies.events_mut().extend(self.begun.drain(..).map(|ids| Event::ContactBegin(self.pairs.open[&ids].contact)));
        self.watched.sort_unstable_by_key(|(ids, _)| *ids);
        for (ids, threshold) in self.watched.drain(..) {
            let contact = self.pairs.open[&ids].contact;
            if contact.impulse > threshold {
                bodies.events_mut().push(Event::Impact(contact));
            }
        }
    }

    /// True if the report is the first of this step for a pair that is open.
    fn add_report(&mut self, bodies: &Bodies, report: &px::Report) -> bool {
        let ids = [report.a, report.b];
        let pair = match self.pairs.open.get_mut(&ids) {
            // The step in which a pair falls asleep is solved and then dropped, so its impulse is not that of rest.
            Some(_) if is_asleep(bodies, ids) => return false,
            Some(pair) => pair,
            None if report.impulse > 0.0 && is_reported(bodies, ids) => {
                self.begun.push(ids);
                self.pairs.open.entry(ids).or_insert(Pair::new(bodies, ids))
            }
            None => return false,
        };
        let is_first = pair.seen != bodies.tick();
        pair.seen = bodies.tick();
        merge(&mut pair.contact, report, is_first);
        let thresholds = ids.iter().filter_map(|&id| bodies[id].attached.as_ref()?.collider.impact_threshold);
        if is_first && let Some(threshold) = thresholds.reduce(f32::min) {
            self.watched.push((ids, threshold));
        }
        is_first
    }
}

/// Has each report name its lower id first, and sorts them where their order could change a sum.
fn put_in_order(bodies: &Bodies, reports: &mut [px::Report]) {
    for report in reports.iter_mut().filter(|report| report.a > report.b) {
        *report = px::Report { a: report.b, b: report.a, normal: -report.normal, ..*report };
    }
    // The reports for a collider of several PhysX shapes come in an order that depends on the threads.
    let has_several = |id: Id| {
        let attached = bodies[id].attached.as_ref();
        attached.is_some_and(|own| own.shapes.len() > 1 || own.sub_shapes().any(|only| only.is_two_sided))
    };
    if reports.iter().any(|report| has_several(report.a) || has_several(report.b)) {
        let bits = |report: &px::Report| (report.impulse.to_bits(), report.point.to_array().map(f32::to_bits));
        reports.sort_by_key(|report| (report.a, report.b, bits(report)));
    }
}

/// Whether a body of a pair has ended the step asleep.
fn is_asleep(bodies: &Bodies, ids: [Id; 2]) -> bool {
    ids.iter().any(|&id| bodies.owning_body(id).actor.as_ref().is_some_and(px::Actor::is_sleeping))
}

/// Whether each dynamic body of a pair slept for some part of the step. PhysX then reports nothing, and that is no parting.
fn has_slept(bodies: &Bodies, ids: [Id; 2]) -> bool {
    let slept = |id: Id| {
        let node = bodies.owning_body(id);
        node.dynamic().map(|body| body.sleeping || node.actor.as_ref().is_some_and(px::Actor::is_sleeping))
    };
    matches!(ids.map(slept), [Some(true), Some(true) | None] | [None, Some(true)])
}

/// Whether either collider of a pair, or its body, wants events.
fn is_reported(bodies: &Bodies, ids: [Id; 2]) -> bool {
    let wants_events = |&id: &Id| {
        bodies[id].attached.as_ref().is_some_and(|attached| attached.collider.wants_events())
            || bodies.owning_body(id).parts.body.is_some_and(|body| body.events)
    };
    bodies.settings().all_events || ids.iter().any(wants_events)
}
