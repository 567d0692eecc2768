//! The forces with which bodies, wheels and characters press on the blocks of static structures.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::bodies::{Bodies, Id};
use crate::px;
use crate::tuning::structures::LOAD_CHANGE;

/// The force of one collider, vehicle or character on one block, in world space.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Load {
    pub block: Id,
    source: Id,
    pub force: Vec3,
    pub point: Vec3,
}

/// Each list is sorted by block and source.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Loads {
    present: Vec<Load>,
    /// The loads on each structure when it was last checked because of them.
    checked: Vec<Load>,
}

impl Load {
    fn key(&self) -> [Id; 2] {
        [self.block, self.source]
    }
}

fn find(loads: &[Load], key: [Id; 2]) -> Option<&Load> {
    loads.binary_search_by_key(&key, Load::key).ok().map(|index| &loads[index])
}

/// The static structure with a strength that the node is a block of.
fn stressed_structure(bodies: &Bodies, block: Id) -> Option<Id> {
    bodies.get(block)?.attached.as_ref().filter(|attached| bodies[attached.owning_body].is_static())?;
    bodies
        .structure_of(block)
        .filter(|&root| bodies[root].parts.structure.as_ref().is_some_and(|it| it.strength.is_some()))
}

fn is_asleep(bodies: &Bodies, source: Id) -> bool {
    let Some(body) = bodies.get(source).map(|_| &bodies[bodies.body_of(source)]) else { return false };
    body.dynamic().is_some_and(|it| it.sleeping || body.actor.as_ref().is_some_and(px::Actor::is_sleeping))
}

impl Loads {
    pub fn present(&self) -> &[Load] {
        &self.present
    }

    pub fn are_finite(&self) -> bool {
        self.present.iter().chain(&self.checked).all(|load| load.force.is_finite() && load.point.is_finite())
    }

    pub fn shift_origin(&mut self, to: Vec3) {
        self.present.iter_mut().chain(&mut self.checked).for_each(|load| load.point -= to);
    }

    pub fn forget_removed(&mut self, bodies: &Bodies) {
        self.present.retain(|load| !load.key().iter().any(|&id| bodies.was_removed(id)));
    }

    /// Replaces the loads with those of the step that has just run. A sleeping body goes on pressing as it last did.
    pub fn measure(&mut self, bodies: &Bodies, reports: &[px::Report], characters: impl Iterator<Item = Id>) {
        let mut new = Vec::new();
        let mut add = |block: Option<Id>, source: Id, force: Vec3, point: Vec3| {
            let block = block.filter(|&block| stressed_structure(bodies, block).is_some());
            if let Some(block) = block.filter(|_| force.is_finite() && force != Vec3::ZERO) {
                new.push(Load { block, source, force, point });
            }
        };
        for report in reports {
            let force = report.normal * (report.impulse / bodies.dt());
            add(Some(report.b), report.a, force, report.point);
            add(Some(report.a), report.b, -force, report.point);
        }
        for &id in bodies.active() {
            for wheel in bodies[id].parts.vehicle.iter().flat_map(|vehicle| vehicle.wheel_states()) {
                if let Some(contact) = wheel.contact {
                    add(bodies.find(contact.entity), id, -contact.normal * wheel.load, contact.point);
                }
            }
        }
        for id in characters {
            let Some(character) = bodies[id].parts.character.as_deref() else { continue };
            if let (Some(mass), Some(ground)) = (character.mass, character.ground()) {
                add(bodies.find(ground.entity), id, bodies.gravity() * character.gravity_scale * mass, ground.point);
            }
        }

        // The order of the reports depends on the threads, and a sum depends on its order.
        let bits = |vector: Vec3| vector.to_array().map(f32::to_bits);
        new.sort_unstable_by_key(|load| (load.key(), bits(load.force), bits(load.point)));
        new.dedup_by(|later, kept| {
            let is_same = later.key() == kept.key();
            if is_same {
                let [kept_size, later_size] = [kept.force, later.force].map(Vec3::length);
                kept.point = kept.point.lerp(later.point, later_size / (kept_size + later_size).max(f32::MIN_POSITIVE));
                kept.force += later.force;
            }
            is_same
        });
        self.present.retain(|load| is_asleep(bodies, load.source) && find(&new, load.key()).is_none());
        self.present.append(&mut new);
        self.present.sort_unstable_by_key(Load::key);
    }

    /// The structures whose loads differ enough from those that they were last checked with. They count as checked.
    pub fn take_changed_structures(&mut self, bodies: &Bodies) -> Vec<Id> {
        // By structure: the change of its loads, less the change that is too small to matter.
        let mut excess = BTreeMap::<Id, f32>::new();
        let mut add = |block: Id, amount: f32| {
            if let Some(root) = stressed_structure(bodies, block) {
                *excess.entry(root).or_default() += amount;
            }
        };
        for old in &self.checked {
            let is_gone = find(&self.present, old.key()).is_none();
            add(old.block, old.force.length() * (f32::from(is_gone) - LOAD_CHANGE));
        }
        for load in &self.present {
            let change = find(&self.checked, load.key()).map_or(load.force.length(), |old| {
                let size = bodies.bounds(load.block).map_or(f32::MAX, |bounds| bounds.size().max_element());
                load.force.distance(old.force) + load.force.length() * load.point.distance(old.point) / size
            });
            add(load.block, change);
        }

        let changed: Vec<Id> = excess.into_iter().filter(|&(_, excess)| excess > 0.0).map(|(root, _)| root).collect();
        let has_changed = |load: &Load| stressed_structure(bodies, load.block).map(|root| changed.contains(&root));
        self.checked.retain(|load| has_changed(load) == Some(false));
        self.checked.extend(self.present.iter().filter(|load| has_changed(load) == Some(true)));
        self.checked.sort_unstable_by_key(Load::key);
        changed
    }
}
