//! Finds what is in each sensor, by queries after the step.

use std::collections::BTreeSet;

use hecs::Entity;

use super::feature::{Feature, enlist};
use crate::bodies::{Bodies, Book, Id, Moved, Node, Pair, Pairs};
use crate::{Contact, Event, px};

#[derive(Default)]
pub(crate) struct Sensors {
    sensors: BTreeSet<Id>,
    /// Each is a sensor and then what it sees.
    pairs: Pairs,
    moved: Moved,
    found: Vec<[Id; 2]>,
}

impl Feature for Sensors {
    type State = Book;

    fn relist(&mut self, bodies: &Bodies, id: Id) {
        enlist(&mut self.sensors, id, bodies.get(id).is_some_and(Node::is_sensor));
    }

    fn settled(&mut self, bodies: &Bodies) {
        self.pairs.close_unfit(bodies, |[sensor, other]| sensor.sensor && (sensor.detect_sensors || !other.sensor));
    }

    fn state(&self) -> Book {
        self.pairs.to_book()
    }

    fn restore(_: &mut Bodies, book: &Book) -> Self {
        Self { pairs: Pairs::from_book(book), ..Self::default() }
    }

    fn map_entities(book: &mut Book, map: &mut dyn FnMut(&mut Entity)) {
        book.map_entities(map);
    }
}

impl Sensors {
    pub fn emit_closed(&mut self, events: &mut Vec<Event>) {
        let ends = self.pairs.closed.drain(..).map(|pair| pair.contact);
        events.extend(ends.map(|contact| Event::SensorEnd {
            sensor: contact.a,
            other: contact.b,
            body: contact.body_b,
        }));
    }

    pub fn update(&mut self, bodies: &mut Bodies) {
        bodies.take_moved(&mut self.moved);
        let Self { sensors, pairs, moved, found } = self;
        if sensors.is_empty() || (!moved.all && moved.ids.is_empty()) {
            return;
        }
        // The search starts from whichever are fewer: the sensors, or the nodes that have moved.
        let from_sensors = moved.all || sensors.len() <= moved.ids.len();
        if from_sensors {
            sensors.iter().for_each(|&id| find_pairs(bodies, id, found));
        } else {
            moved.ids.sort_unstable();
            moved.ids.dedup();
            moved.ids.iter().for_each(|&id| find_pairs(bodies, id, found));
        }
        found.sort_unstable();
        found.dedup();
        found.retain(|&[sensor, other]| bodies.senses(sensor, other));
        let searched = |ids: [Id; 2]| from_sensors || ids.iter().any(|id| moved.ids.binary_search(id).is_ok());
        pairs.close(|pair| searched(pair.ids) && found.binary_search(&pair.ids).is_err());
        self.emit_closed(bodies.events_mut());
        for ids in self.found.drain(..) {
            self.pairs.open.entry(ids).or_insert_with(|| {
                let pair = Pair::new(bodies, ids);
                let Contact { a: sensor, b: other, body_b: body, .. } = pair.contact;
                bodies.events_mut().push(Event::SensorBegin { sensor, other, body });
                pair
            });
        }
    }
}

/// Adds the pairs that the node may be in, by their bounds.
fn find_pairs(bodies: &Bodies, id: Id, found: &mut Vec<[Id; 2]>) {
    let Some(bounds) = bodies.bounds(id) else { return };
    let sensor = bodies[id].is_sensor();
    let mask = if sensor { px::Mask::EVERYTHING } else { px::Mask::SENSORS };
    let among = if bodies.holder(id).is_static() { px::Among::MOVING } else { px::Among::all() };
    bodies.scene().visit_among(among, bounds.grown(1e-3), mask, |other| {
        found.extend(sensor.then_some([id, other]));
        found.extend(bodies[other].is_sensor().then_some([other, id]));
    });
}
