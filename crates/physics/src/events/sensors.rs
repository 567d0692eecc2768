//! Finds what is in each sensor, by queries after the step.

use super::{Event, Pair, Pairs};
use crate::simulation::{Id, Nodes, Simulation};
use crate::{BodyKind, Contact, Layers, px};

#[derive(Default)]
pub(crate) struct Sensors {
    /// Each is a sensor and then what it sees.
    pub pairs: Pairs,
    /// The nodes that have moved or changed since the last update.
    stirred: Vec<Id>,
    all_stirred: bool,
    found: Vec<[Id; 2]>,
}

impl Sensors {
    #[inline]
    pub fn stir(&mut self, id: Id) {
        if !self.all_stirred {
            self.stirred.push(id);
        }
    }

    pub fn stir_all(&mut self) {
        self.stirred.clear();
        self.all_stirred = true;
    }

    pub fn close_retired(&mut self, nodes: &Nodes) {
        self.pairs.close_unfit(nodes, |sensors| sensors == [true, false]);
        // A caller that only syncs must not grow the list without end.
        if self.stirred.len() > 4 * nodes.len() + 64 {
            self.stir_all();
        }
    }

    pub fn emit_closed(&mut self, events: &mut Vec<Event>) {
        let ends = self.pairs.closed.drain(..).map(|pair| pair.contact);
        events.extend(ends.map(|contact| Event::SensorEnd {
            sensor: contact.a,
            other: contact.b,
            body: contact.body_b,
        }));
    }
}

impl Simulation {
    /// Whether the sensor `id` overlaps the solid collider `other`, and is meant to see it.
    pub fn senses(&self, id: Id, other: Id) -> bool {
        let built = |id: Id| self.nodes.get(id).and_then(|node| node.built.as_ref());
        let (Some(sensor), Some(solid)) = (built(id), built(other)) else { return false };
        let moves = |holder: Id| self.nodes[holder].kind().is_some_and(|kind| kind != BodyKind::Static);
        sensor.collider.sensor
            && !solid.collider.sensor
            && sensor.holder != solid.holder
            && (moves(sensor.holder) || moves(solid.holder))
            && sensor.collider.meets(&solid.collider)
            && self.nodes.solids(id).any(|region| self.nodes.solids(other).any(|shape| shape.overlaps(&region)))
    }

    pub fn update_sensors(&mut self) {
        let mut sensors = std::mem::take(&mut self.sensors);
        let all = std::mem::take(&mut sensors.all_stirred);
        if !self.roles.sensors.is_empty() && (all || !sensors.stirred.is_empty()) {
            // The search starts from whichever are fewer: the sensors, or the nodes that have moved.
            if all || self.roles.sensors.len() <= sensors.stirred.len() {
                self.roles.sensors.iter().for_each(|&id| self.find_pairs(id, &mut sensors.found));
                sensors.settle_pairs(self, |_| true);
            } else {
                let mut stirred = std::mem::take(&mut sensors.stirred);
                stirred.sort_unstable();
                stirred.dedup();
                stirred.iter().for_each(|&id| self.find_pairs(id, &mut sensors.found));
                sensors.settle_pairs(self, |ids| ids.iter().any(|id| stirred.binary_search(id).is_ok()));
                sensors.stirred = stirred;
            }
        }
        sensors.stirred.clear();
        self.sensors = sensors;
    }

    fn find_pairs(&self, id: Id, found: &mut Vec<[Id; 2]>) {
        let Some(bounds) = self.nodes.bounds(id) else { return };
        let sensor = self.roles.sensors.contains(&id);
        self.scene.visit(bounds.grown(1e-3), px::Mask::of_shape(Layers::ALL, !sensor), |other| {
            found.push(if sensor { [id, other] } else { [other, id] });
        });
    }
}

impl Sensors {
    /// Opens the candidates in `found` that overlap, and closes the other pairs that were `searched` for.
    fn settle_pairs(&mut self, simulation: &mut Simulation, searched: impl Fn([Id; 2]) -> bool) {
        self.found.sort_unstable();
        self.found.dedup();
        self.found.retain(|&[sensor, other]| simulation.senses(sensor, other));
        self.pairs.close(|pair| searched(pair.ids) && self.found.binary_search(&pair.ids).is_err());
        self.emit_closed(&mut simulation.output.events);
        for ids in self.found.drain(..) {
            self.pairs.open.entry(ids).or_insert_with(|| {
                let pair = Pair::new(&simulation.nodes, ids);
                let Contact { a: sensor, b: other, body_b: body, .. } = pair.contact;
                simulation.output.events.push(Event::SensorBegin { sensor, other, body });
                pair
            });
        }
    }
}
