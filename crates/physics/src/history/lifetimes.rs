//! Which entities existed before physics tracked them, and which lived on afterwards.
//!
//! A timeline knows an entity only while it has a node. But a game may give an old entity a body, and a broken joint's
//! entity may hold the game's components. A rewind must neither despawn such an entity nor spawn a second one.

use std::collections::BTreeMap;

use glam::DVec3;
use hecs::{Component, Entity, Satisfies, World};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::simulation::Change;
use crate::sync::{Syncer, Untracked};
use crate::{Mesh, Name, Parent, Transform, TransformComponent};

/// Which of the components that physics shares with the game an untracked entity had.
#[derive(Clone, Copy)]
struct SharedComponents {
    transform: bool,
    name: bool,
    mesh: bool,
    parent: bool,
}

type HasShared<'a, T> = (Satisfies<&'a T>, Satisfies<&'a Name>, Satisfies<&'a Mesh>, Satisfies<&'a Parent>);

impl SharedComponents {
    fn new((transform, name, mesh, parent): (bool, bool, bool, bool)) -> Self {
        Self { transform, name, mesh, parent }
    }
}

/// An untracked entity, as a scan of the world found it.
#[derive(Clone, Copy)]
struct Sighting {
    entity: Entity,
    /// The first step at whose end the entity is known to have existed.
    since: u64,
    /// The number of the last scan that found the entity.
    scan: u64,
    components: SharedComponents,
}

/// An entity that had existed without a node, at the moment when it got one.
struct Adoption {
    /// The last step before the node was made.
    step: u64,
    /// The first step at whose end the entity is known to have existed.
    since: u64,
    components: SharedComponents,
    transform: Option<Transform>,
    /// The origin that `transform` is relative to.
    origin: DVec3,
}

/// An entity that lived on when its node was removed.
struct Release {
    entity: Entity,
    /// The record is needed while the history reaches back to this step.
    step: u64,
    /// True if the simulation removed the node, as when a joint breaks. False if only a seek did.
    by_simulation: bool,
}

/// The step that a rewind or a seek goes to.
#[derive(Clone, Copy)]
pub(crate) struct TargetStep {
    pub step: u64,
    /// Nodes with this serial or a higher one were made after the step.
    pub next_serial: u64,
}

/// What a rewind must know of entities outside the time in which they had nodes.
#[derive(Default)]
pub(crate) struct Lifetimes {
    /// Indexed by the entity's slot in the world.
    sightings: Vec<Option<Sighting>>,
    /// The number of the latest scan.
    scan: u64,
    /// By node serial.
    adoptions: FxHashMap<u64, Adoption>,
    /// By node serial.
    releases: FxHashMap<u64, Release>,
}

impl Lifetimes {
    /// Notes the untracked entities that exist at `step`, and forgets what only steps before `oldest` need.
    pub fn scan<T: Component>(&mut self, world: &mut World, step: u64, oldest: u64) {
        // An entity from `reserve_entity` exists, but no query finds it until the world is flushed.
        world.flush();
        for (entity, has) in world.query_mut::<Untracked<'_, (Entity, HasShared<'_, T>)>>() {
            let since = self.sighting(entity).map_or(step, |sighting| sighting.since.min(step));
            self.insert(Sighting { entity, since, scan: self.scan + 1, components: SharedComponents::new(has) });
        }
        self.scan += 1;
        self.releases.retain(|_, release| release.step >= oldest && world.contains(release.entity));
        self.adoptions.retain(|serial, adoption| adoption.step >= oldest || self.releases.contains_key(serial));
    }

    /// What the latest scan found of `entity`.
    fn sighting(&self, entity: Entity) -> Option<Sighting> {
        let sighting = (*self.sightings.get(entity.id() as usize)?)?;
        (sighting.entity == entity && sighting.scan == self.scan).then_some(sighting)
    }

    fn insert(&mut self, sighting: Sighting) {
        let slot = sighting.entity.id() as usize;
        if self.sightings.len() <= slot {
            self.sightings.resize(slot + 1, None);
        }
        self.sightings[slot] = Some(sighting);
    }

    /// Notes which of the nodes that `changes` make after `step` are for entities that already existed.
    pub fn note_spawns<T: TransformComponent>(&mut self, world: &World, changes: &[Change], step: u64, origin: DVec3) {
        for change in changes {
            let &Change::Spawn { serial, entity, .. } = change else { continue };
            // After a rewind, serials are given out again.
            self.releases.remove(&serial);
            self.adoptions.remove(&serial);
            if let Some(Sighting { since, components, .. }) = self.sighting(entity) {
                let transform = world.get::<&T>(entity).ok().map(|component| component.to_transform());
                self.adoptions.insert(serial, Adoption { step, since, components, transform, origin });
            }
        }
    }

    /// Notes that the simulation removed the node `serial` by `step`, and that its `entity` lives on.
    pub fn note_release<T: Component>(&mut self, world: &mut World, serial: u64, entity: Entity, step: u64) {
        self.releases.insert(serial, Release { entity, step, by_simulation: true });
        self.note_untracked::<T>(world, entity, step);
    }

    fn note_untracked<T: Component>(&mut self, world: &mut World, entity: Entity, since: u64) {
        if let Ok(has) = world.query_one_mut::<HasShared<'_, T>>(entity) {
            self.insert(Sighting { entity, since, scan: self.scan, components: SharedComponents::new(has) });
        }
    }

    /// The live entities whose nodes have been removed, by the serials of those nodes.
    pub fn released(&self, world: &World) -> BTreeMap<u64, Entity> {
        let all = self.releases.iter().map(|(&serial, release)| (serial, release.entity));
        all.filter(|&(_, entity)| world.contains(entity)).collect()
    }

    /// The entities that existed at `target` without a node, of those that have or had the `nodes` given by serial.
    pub fn existing_at(&self, target: TargetStep, nodes: impl Iterator<Item = (u64, Entity)>) -> FxHashSet<Entity> {
        let existed = |serial: u64| {
            if serial < target.next_serial {
                self.releases.get(&serial).is_some_and(|release| release.by_simulation)
            } else {
                self.adoptions.get(&serial).is_some_and(|adoption| adoption.since <= target.step)
            }
        };
        nodes.filter(|&(serial, _)| existed(serial)).map(|(_, entity)| entity).collect()
    }

    /// Takes the physics off `entity`, whose node `serial` does not exist at `target`, where the origin is `origin`.
    ///
    /// If the node was made after `target`, the entity also loses the transform, name, mesh and parent that came with
    /// the node, since those alone would have it tracked. A transform that it already had goes back to where it was.
    pub fn take_back<T: TransformComponent>(
        &mut self,
        world: &mut World,
        serial: u64,
        entity: Entity,
        target: TargetStep,
        origin: DVec3,
    ) {
        Syncer::remove_physics(world, entity);
        let Some(adoption) = self.adoptions.get(&serial).filter(|_| serial >= target.next_serial) else {
            return self.note_untracked::<T>(world, entity, target.step);
        };
        adoption.undo::<T>(world, entity, origin);
        let since = adoption.since;
        self.releases.entry(serial).or_insert(Release { entity, step: adoption.step, by_simulation: false });
        self.note_untracked::<T>(world, entity, since);
    }
}

impl Adoption {
    /// Gives `entity` the shared components that it had before the adoption. `origin` is the present origin.
    fn undo<T: TransformComponent>(&self, world: &mut World, entity: Entity, origin: DVec3) {
        remove_unless::<T>(world, entity, self.components.transform);
        remove_unless::<Name>(world, entity, self.components.name);
        remove_unless::<Mesh>(world, entity, self.components.mesh);
        remove_unless::<Parent>(world, entity, self.components.parent);
        let Some(mut transform) = self.transform.filter(|_| self.components.transform) else { return };
        if origin != self.origin && !self.components.parent {
            transform.position += (self.origin - origin).as_vec3();
        }
        match world.query_one_mut::<&mut T>(entity) {
            Ok(component) => component.set_transform(transform),
            Err(_) => _ = world.insert_one(entity, T::from_transform(transform)),
        }
    }
}

fn remove_unless<C: Component>(world: &mut World, entity: Entity, keep: bool) {
    if !keep {
        _ = world.remove_one::<C>(entity);
    }
}
