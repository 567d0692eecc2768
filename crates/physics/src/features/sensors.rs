//! Finds what is in each sensor, by queries after the step.
//!
//! The sensors share one budget of overlaps, in the order of their ids. One that does not fit is suspended: it sees
//! nothing, and has a problem. Which are suspended follows from the poses alone, so a restored run finds the same ones.

use std::collections::BTreeSet;

use hecs::Entity;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::crossings::Crossings;
use super::feature::Feature;
use crate::bodies::{Bodies, Id, Moved, Pair, PairCache, PairCacheState, set_membership};
use crate::dynamics::Impacts;
use crate::tuning::crowds::FREE_OVERLAPS;
use crate::{Contact, Event, Invalid, Problem, limits, px};

#[derive(Default)]
pub(crate) struct Sensors {
    sensors: BTreeSet<Id>,
    /// The sensors that do not fit in the budget.
    suspended: BTreeSet<Id>,
    /// Whether a collider has gone while sensors are suspended, so that they may fit now.
    may_have_room: bool,
    /// Each pair is a sensor and then the collider that it sees.
    pairs: PairCache,
    moved: Moved,
    search: Search,
    crossings: Crossings,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SensorsState {
    open: Vec<Pair>,
    closed: Vec<Pair>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    suspended: BTreeSet<Id>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    roaming: BTreeSet<Id>,
}

impl From<PairCacheState> for SensorsState {
    fn from(PairCacheState { open, closed }: PairCacheState) -> Self {
        Self { open, closed, ..Self::default() }
    }
}

impl Feature for Sensors {
    type State = SensorsState;

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let sensor = bodies.get(id).filter(|node| node.is_sensor());
        let has_no_body = sensor.is_some_and(|node| node.owner.is_none());
        if !has_no_body || bodies.was_removed(id) {
            self.search.roaming.remove(&id);
        } else if self.sensors.contains(&id) && bodies[id].moved_at == bodies.tick() {
            self.search.roaming.insert(id);
        }
        set_membership(&mut self.sensors, id, sensor.is_some());
    }

    fn flushed(&mut self, bodies: &Bodies) {
        self.pairs.close_invalid(bodies, |[sensor, other]| sensor.sensor && (sensor.detect_sensors || !other.sensor));
        if bodies.has_lost_colliders() && !self.suspended.is_empty() {
            self.suspended.retain(|&id| self.sensors.contains(&id) && !bodies.was_removed(id));
            self.may_have_room = true;
        }
    }

    fn state(&self) -> SensorsState {
        SensorsState {
            suspended: self.suspended.clone(),
            roaming: self.search.roaming.clone(),
            ..self.pairs.state().into()
        }
    }

    fn restore(_: &mut Bodies, state: &SensorsState) -> Self {
        let SensorsState { open, closed, suspended, roaming } = state.clone();
        let search = Search { roaming, ..Search::default() };
        Self { pairs: PairCache::from_state(&PairCacheState { open, closed }), suspended, search, ..Self::default() }
    }

    fn map_entities(state: &mut SensorsState, map: &mut dyn FnMut(&mut Entity)) {
        for pair in state.open.iter_mut().chain(&mut state.closed) {
            pair.contact.map_entities(map);
        }
    }
}

fn suspension() -> Invalid {
    let limit = limits::SENSOR_OVERLAPS;
    Invalid::new(
        "sensor",
        format!("would take all sensors past {limit} overlaps, so it sees nothing until there is room"),
    )
}

impl Sensors {
    /// The problem of each suspended sensor.
    pub fn problems(&self, bodies: &Bodies) -> impl Iterator<Item = Problem> {
        self.suspended.iter().map(|&id| bodies[id].problem(suspension()))
    }

    /// Emits a `SensorEnd` for each pair that has ended.
    pub fn emit_closed(&mut self, events: &mut Vec<Event>) {
        for pair in self.pairs.closed.drain(..) {
            let Contact { a: sensor, b: other, body_b: body, .. } = pair.contact;
            events.push(Event::SensorEnd { sensor, other, body });
        }
    }

    /// Brings the pairs up to date with what has moved, and emits their ends and begins.
    /// `add_wheels` lists the pairs of a sensor and a vehicle that has a wheel in it.
    pub fn update(
        &mut self,
        bodies: &mut Bodies,
        impacts: &Impacts,
        add_wheels: impl FnOnce(&Bodies, &mut Vec<[Id; 2]>),
    ) {
        bodies.take_moved(&mut self.moved);
        let may_have_room = std::mem::take(&mut self.may_have_room);
        let has_changed = may_have_room || self.moved.all || !self.moved.ids.is_empty();
        if self.sensors.is_empty() || !has_changed {
            return;
        }
        // The search starts from whichever are fewer: the sensors, or the nodes that have moved.
        let few_have_moved = !self.moved.all && self.moved.ids.len() < self.sensors.len();
        let is_partial = few_have_moved && self.suspended.is_empty() && self.search_from_moved(bodies);
        if !is_partial {
            self.search_from_sensors(bodies);
        }

        let found = &mut self.search.found;
        add_wheels(bodies, found);
        found.retain(|[sensor, _]| !self.suspended.contains(sensor));
        found.sort_unstable();
        found.dedup();
        // A collider that has entered and left within the step begins and ends at once.
        let is_known = |ids: [Id; 2]| self.pairs.open.contains_key(&ids) || found.binary_search(&ids).is_ok();
        let crossed =
            if self.suspended.is_empty() { self.crossings.find(bodies, impacts, &self.sensors, is_known) } else { &[] };
        for &ids in crossed {
            let Contact { a: sensor, b: other, body_b: body, .. } = Pair::new(bodies, ids).contact;
            bodies
                .events_mut()
                .extend([Event::SensorBegin { sensor, other, body }, Event::SensorEnd { sensor, other, body }]);
        }
        let was_searched = |id: &Id| !is_partial || self.moved.ids.binary_search(id).is_ok();
        self.pairs.close(|pair| pair.ids.iter().any(was_searched) && found.binary_search(&pair.ids).is_err());
        self.emit_closed(bodies.events_mut());
        for ids in self.search.found.drain(..) {
            self.pairs.open.entry(ids).or_insert_with(|| {
                let pair = Pair::new(bodies, ids);
                let Contact { a: sensor, b: other, body_b: body, .. } = pair.contact;
                bodies.events_mut().push(Event::SensorBegin { sensor, other, body });
                pair
            });
        }
    }

    /// Finds the pairs of the nodes that have moved. Gives up, and returns false, if they might pass the budget.
    fn search_from_moved(&mut self, bodies: &Bodies) -> bool {
        self.moved.ids.sort_unstable();
        self.moved.ids.dedup();
        let room = limits::SENSOR_OVERLAPS.saturating_sub(self.pairs.open.len());
        self.moved.ids.iter().all(|&id| self.search.add_pairs(bodies, id, Roles::Both, room))
    }

    /// Finds all pairs, and decides which sensors are suspended.
    fn search_from_sensors(&mut self, bodies: &mut Bodies) {
        self.search.found.clear();
        let were_suspended = std::mem::take(&mut self.suspended);
        for &id in &self.sensors {
            let start = self.search.found.len();
            // The first sensor that does not fit closes the budget, so that those after it are quick to judge.
            let budget = if self.suspended.is_empty() { limits::SENSOR_OVERLAPS } else { 0 };
            if !self.search.add_pairs(bodies, id, Roles::Sensor, budget.max(start + FREE_OVERLAPS)) {
                self.search.found.truncate(start);
                self.suspended.insert(id);
                if !were_suspended.contains(&id) {
                    bodies.report(id, suspension());
                }
            }
        }
    }
}

/// Which of a node's pairs a search finds.
#[derive(Clone, Copy, PartialEq)]
enum Roles {
    /// Those in which it is the sensor.
    Sensor,
    /// Those in which it is seen, as well.
    Both,
}

/// The lists of a search, kept so that a steady step allocates nothing.
#[derive(Default)]
struct Search {
    found: Vec<[Id; 2]>,
    /// The sensors with no body that the game has moved. Unlike those that are part of a level, they see static things.
    roaming: BTreeSet<Id>,
    /// The colliders of several shapes that the running query has shown already.
    compounds: FxHashSet<Id>,
}

impl Search {
    /// Adds the node's pairs to `found`. Stops, and returns false, once that list is longer than `most`.
    fn add_pairs(&mut self, bodies: &Bodies, id: Id, roles: Roles, most: usize) -> bool {
        let Some(bounds) = bodies.bounds(id) else { return true };
        let mask = if bodies[id].is_sensor() { px::QueryMask::EVERYTHING } else { px::QueryMask::SENSORS };
        let is_static = |id: Id| bodies.owning_body(id).is_static();
        let sees = |sensor: Id, other: Id| {
            (!(is_static(sensor) && is_static(other)) || self.roaming.contains(&sensor)) && bodies.senses(sensor, other)
        };
        let may_be_seen = roles == Roles::Both && !self.roaming.is_empty();
        let skips_statics = is_static(id) && !may_be_seen && !self.roaming.contains(&id);
        let among = if skips_statics { px::QueryFlags::MOVING } else { px::QueryFlags::all() };
        self.compounds.clear();
        bodies.scene().visit_until(among, bounds.grown(1e-3), mask, |other| {
            let is_compound = bodies[other].attached.as_ref().is_some_and(|attached| attached.shapes.len() > 1);
            if !is_compound || self.compounds.insert(other) {
                if sees(id, other) {
                    self.found.push([id, other]);
                }
                if roles == Roles::Both && sees(other, id) {
                    self.found.push([other, id]);
                }
            }
            self.found.len() > most
        });
        self.found.len() <= most
    }
}
