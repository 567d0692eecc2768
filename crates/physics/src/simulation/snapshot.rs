//! Takes the simulation's whole state as plain data, and rebuilds the simulation from such a snapshot.

use std::cell::LazyCell;
use std::sync::Arc;

use hecs::Entity;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::bodies::{BodiesState, Parts, Settings};
use crate::components::extra::Extra;
use crate::dynamics::Dynamics;
use crate::features::{FeatureStates, Features};
use crate::{Error, px};

/// The whole state of a simulation after a step. It holds nothing of PhysX's.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Snapshot {
    pub bodies: BodiesState,
    pub features: FeatureStates,
}

macro_rules! map_entities_in_extras {
    ($($key:ident: $extra:ident,)*) => {
        /// Calls `map` with each entity that a node's extras refer to.
        fn map_entities_in_extras(parts: &mut Parts, map: &mut dyn FnMut(&mut Entity)) {
            $(if let Some(extra) = &mut parts.$key {
                extra.map_entities(map);
            })*
        }
    };
}
crate::with_extras!(map_entities_in_extras);

/// A made-up serial for an entity that a snapshot refers to, as in an event, but has no listed node for.
fn placeholder_serial(entity: Entity) -> u64 {
    1 << 31 | u64::from(entity.id())
}

impl Snapshot {
    /// The step after which the snapshot was taken.
    pub fn step(&self) -> u64 {
        self.bodies.step
    }

    /// The settings that the simulation had.
    pub fn settings(&self) -> Settings {
        self.bodies.settings
    }

    /// Moves all dormant nodes to the list of nodes. A shared snapshot is copied only if it has any.
    pub fn list_all(self: &mut Arc<Self>) {
        if self.bodies.nodes.dormant.len() > 0 {
            Arc::make_mut(self).bodies.nodes.list_all();
        }
    }

    /// Replaces each listed node's entity, and each reference to an entity, with `entity_for(serial, entity)`.
    ///
    /// The snapshot is copied only if any entity changes.
    pub fn remap_entities(self: &mut Arc<Self>, entity_for: impl Fn(u64, Entity) -> Entity) {
        let listed = &self.bodies.nodes.listed;
        let serials: LazyCell<FxHashMap<Entity, u64>, _> =
            LazyCell::new(|| listed.iter().map(|node| (node.entity, node.serial)).collect());
        let remapped = |old: Entity| {
            let serial = serials.get(&old).copied().unwrap_or_else(|| placeholder_serial(old));
            entity_for(serial, old)
        };

        let mut is_changed = listed.iter().any(|node| entity_for(node.serial, node.entity) != node.entity);
        let mut remap_reference = |reference: &mut Entity| {
            let new = remapped(*reference);
            is_changed |= new != *reference;
            *reference = new;
        };
        let mut features = self.features.clone();
        let mut outcome = self.bodies.outcome.clone();
        features.map_entities(&mut remap_reference);
        outcome.map_entities(&mut remap_reference);
        if !is_changed {
            return;
        }

        let mut nodes = self.bodies.nodes.clone();
        for node in &mut nodes.listed {
            node.entity = entity_for(node.serial, node.entity);
            map_entities_in_extras(&mut node.parts, &mut |reference| *reference = remapped(*reference));
        }
        let bodies = BodiesState {
            nodes,
            outcome,
            forces: self.bodies.forces.clone(),
            active_problems: self.bodies.active_problems.clone(),
            graph: self.bodies.graph.clone(),
            sunken: self.bodies.sunken.clone(),
            runaways: self.bodies.runaways.clone(),
            ..self.bodies
        };
        *self = Arc::new(Self { bodies, features });
    }
}

impl Simulation {
    /// Copies the present state.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { bodies: self.bodies.state(), features: self.features.state() }
    }

    /// Replaces the state with that of `snapshot`, in a new PhysX scene. After an error the state is unchanged.
    ///
    /// PhysX keeps state that cannot be read, so building a new scene is the only way to get the same scene twice.
    pub fn rebuild(&mut self, snapshot: &Snapshot, settings: Settings) -> Result<(), Error> {
        let _access = px::Access::take();
        let rebuilt_nodes = self.bodies.rebuild(&snapshot.bodies, settings)?;
        self.dynamics = Dynamics::default();
        self.features = Features::restore(&mut self.bodies, &snapshot.features);
        self.flush();
        self.bodies.resume(&snapshot.bodies, &rebuilt_nodes);
        Ok(())
    }

    /// Whether the last step ended a checkpoint interval.
    pub fn checkpoint_is_due(&self) -> bool {
        self.bodies.steps().is_multiple_of(self.bodies.settings().checkpoint_interval.into())
    }

    /// Takes a snapshot. An exact run also rebuilds its scene from the snapshot, just as a restored run will.
    pub fn checkpoint(&mut self) -> Result<Arc<Snapshot>, Error> {
        let snapshot = Arc::new(self.snapshot());
        if self.bodies.settings().exact {
            self.rebuild_scene(&snapshot)?;
        }
        Ok(snapshot)
    }

    /// Moves to a new PhysX scene, given a `snapshot` of the present state. The unpublished output is kept.
    pub fn rebuild_scene(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let output = std::mem::take(self.output().1);
        let result = self.rebuild(snapshot, snapshot.settings());
        *self.output().1 = output;
        self.output().1.moved.note_all();
        result
    }

    /// Moves to a new PhysX scene if that is cheaper than having the present scene work off its pending removals.
    pub(super) fn rebuild_if_cheaper(&mut self, paused: bool) {
        if self.bodies.has_many_removals(paused) {
            // If no new scene can be made, the present one still works.
            _ = self.rebuild_scene(&self.snapshot());
        }
    }
}
