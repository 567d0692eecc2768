//! The simulation's whole state as plain data, and a new simulation from that.

use std::sync::Arc;

use hecs::Entity;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::bodies::{BodiesState, Parts, Settings};
use crate::components::extra::Extra;
use crate::features::{FeatureStates, Features};
use crate::{Error, px};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Snapshot {
    pub bodies: BodiesState,
    pub features: FeatureStates,
}

macro_rules! map_extras {
    ($($key:ident: $extra:ident,)*) => {
        fn map_extras(parts: &mut Parts, map: &mut dyn FnMut(&mut Entity)) {
            $(parts.$key.iter_mut().for_each(|extra| extra.map_entities(map));)*
        }
    };
}
crate::with_extras!(map_extras);

/// Stands for the serial of an entity that a snapshot speaks of and no longer holds.
fn serial_of_gone(entity: Entity) -> u64 {
    1 << 31 | u64::from(entity.id())
}

impl Snapshot {
    pub fn step(&self) -> u64 {
        self.bodies.step
    }

    pub fn settings(&self) -> Settings {
        self.bodies.settings
    }

    /// Has no node dormant.
    pub fn list_all(self: &mut Arc<Self>) {
        if self.bodies.nodes.dormant.len() > 0 {
            Arc::make_mut(self).bodies.nodes.list_all();
        }
    }

    /// Gives each listed node the entity that `entity` has for its serial. It is copied only if any is another.
    pub fn remap_entities(self: &mut Arc<Self>, entity: impl Fn(u64, Entity) -> Entity) {
        let nodes = &self.bodies.nodes.listed;
        let mut same = nodes.iter().all(|node| entity(node.serial, node.entity) == node.entity);
        let (mut features, mut outcome) = (self.features.clone(), self.bodies.outcome.clone());
        let serials = std::cell::LazyCell::new(|| nodes.iter().map(|node| (node.entity, node.serial)).collect());
        let rename = |serials: &FxHashMap<Entity, u64>, old: Entity| {
            entity(serials.get(&old).copied().unwrap_or_else(|| serial_of_gone(old)), old)
        };
        let map = &mut |named: &mut Entity| {
            let old = std::mem::replace(named, rename(&serials, *named));
            same &= old == *named;
        };
        features.map_entities(map);
        outcome.map_entities(map);
        if same {
            return;
        }
        let mut nodes = self.bodies.nodes.clone();
        for node in &mut nodes.listed {
            node.entity = entity(node.serial, node.entity);
            map_extras(&mut node.parts, &mut |named| *named = rename(&serials, *named));
        }
        let BodiesState { forces, standing, runaways, .. } = &self.bodies;
        let (forces, standing, runaways) = (forces.clone(), standing.clone(), runaways.clone());
        *self = Arc::new(Self {
            bodies: BodiesState { nodes, outcome, forces, standing, runaways, ..self.bodies },
            features,
        });
    }
}

impl Simulation {
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { bodies: self.bodies.state(), features: self.features.state() }
    }

    /// Becomes a snapshot, in a new PhysX scene. After an error it is as it was.
    ///
    /// PhysX keeps state that cannot be read, so this is the only way to get the same scene twice.
    pub fn rebuild(&mut self, snapshot: &Snapshot, settings: Settings) -> Result<(), Error> {
        let _access = px::Access::take();
        let built = self.bodies.rebuild(&snapshot.bodies, settings)?;
        self.features = Features::restore(&mut self.bodies, &snapshot.features);
        self.settle();
        self.bodies.resume(&snapshot.bodies, &built);
        Ok(())
    }

    pub fn checkpoint_is_due(&self) -> bool {
        self.bodies.steps().is_multiple_of(self.bodies.settings().checkpoint_interval.into())
    }

    /// Takes a snapshot. An exact run goes on from it, just as a restored one will.
    pub fn checkpoint(&mut self) -> Result<Arc<Snapshot>, Error> {
        let snapshot = Arc::new(self.snapshot());
        if self.bodies.settings().exact {
            self.start_over(&snapshot)?;
        }
        Ok(snapshot)
    }

    /// Goes on in a new scene, from a snapshot of this one.
    pub fn start_over(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let output = std::mem::take(self.output().1);
        let rebuilt = self.rebuild(snapshot, snapshot.settings());
        *self.output().1 = output;
        rebuilt
    }

    /// Goes on in a new scene if that is cheaper than this one. Where none can be made, this one still serves.
    pub(super) fn sweep_litter(&mut self, paused: bool) {
        if self.bodies.is_littered(paused) {
            _ = self.start_over(&self.snapshot());
        }
    }
}
