//! Finds the colliders that pass through a sensor within one step, by the sweep that finds impacts.

use std::collections::BTreeSet;

use crate::bodies::{Bodies, Id};
use crate::dynamics::{ColliderSweep, Impacts};
use crate::tuning::impacts::FEW_SENSORS;
use crate::{Aabb, px};

/// The lists of a search, kept so that a steady step allocates nothing.
#[derive(Default)]
pub(super) struct Crossings {
    /// Each fast collider, with all that it has passed through.
    fast: Vec<(Id, Aabb)>,
    /// Each pair is a sensor and then a collider.
    pairs: Vec<[Id; 2]>,
    triangles: Vec<u32>,
}

impl Crossings {
    /// The sorted pairs of a sensor and a collider that have overlapped during the step, but for those that `is_known`.
    pub fn find(
        &mut self,
        bodies: &Bodies,
        impacts: &Impacts,
        sensors: &BTreeSet<Id>,
        is_known: impl Fn([Id; 2]) -> bool,
    ) -> &[[Id; 2]] {
        self.pairs.clear();
        self.fast.clear();
        for body in impacts.moving_bodies().chain(bodies.fast_controllers().iter().copied()) {
            bodies.members(body, &mut |member, node| {
                if let Some(bounds) = impacts.swept_bounds(bodies, member).filter(|_| !node.is_sensor()) {
                    self.fast.push((member, bounds));
                }
            });
        }
        if sensors.len() > FEW_SENSORS {
            for &(collider, bounds) in &self.fast {
                bodies.scene().visit(bounds, px::QueryMask::SENSORS, |sensor| self.pairs.push([sensor, collider]));
            }
        } else if !self.fast.is_empty() {
            for (sensor, region) in sensors.iter().filter_map(|&sensor| Some((sensor, bodies.bounds(sensor)?))) {
                let near = self.fast.iter().filter(|(_, bounds)| bounds.intersects(region));
                self.pairs.extend(near.map(|&(collider, _)| [sensor, collider]));
            }
        }
        for &sensor in sensors {
            self.add_candidates_of(bodies, impacts, sensor);
        }

        self.pairs.sort_unstable();
        self.pairs.dedup();
        let triangles = &mut self.triangles;
        self.pairs.retain(|&pair| {
            !is_known(pair) && bodies.may_sense(pair[0], pair[1]) && have_overlapped(bodies, impacts, pair, triangles)
        });
        &self.pairs
    }

    /// Lists all that is near the path of a sensor, if that is fast.
    fn add_candidates_of(&mut self, bodies: &Bodies, impacts: &Impacts, sensor: Id) {
        let body = bodies.owning_body(sensor);
        if body.world_before(bodies.tick()) == body.world {
            return;
        }
        let (Some(bounds), Some(swept)) = (bodies.bounds(sensor), impacts.swept_bounds(bodies, sensor)) else { return };
        if (swept.size() - bounds.size()).max_element() > bodies.settings().solver.contact_offset {
            bodies.scene().visit(swept, px::QueryMask::EVERYTHING, |other| self.pairs.push([sensor, other]));
            let fast_and_near = self.fast.iter().filter(|(_, bounds)| bounds.intersects(swept));
            self.pairs.extend(fast_and_near.map(|&(other, _)| [sensor, other]));
        }
    }
}

fn have_overlapped(bodies: &Bodies, impacts: &Impacts, pair: [Id; 2], triangles: &mut Vec<u32>) -> bool {
    let mut overlaps = false;
    impacts.for_each_leg(bodies, bodies.body_of(pair[0]), |own, own_end| {
        impacts.for_each_leg(bodies, bodies.body_of(pair[1]), |other, other_end| {
            let start = own.start.max(other.start);
            let end = own_end.min(other_end);
            if start < end && !overlaps {
                overlaps = ColliderSweep::new(bodies, pair, [own, other], start, end).ever_overlaps(triangles);
            }
        });
    });
    overlaps
}
