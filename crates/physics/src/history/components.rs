//! The values that the game's own components had in recent steps, for the types that the game has registered.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use hecs::{Component, Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::respawn::respawn;
use crate::bodies::Nodes;
use crate::sync::{Syncer, Untracked};
use crate::{Collider, Ignores, Joint, Mesh, Name, Parent, RigidBody, Transform};

/// One value for each step in a range of consecutive steps.
struct PerStep<V> {
    first_step: u64,
    values: VecDeque<V>,
}

impl<V> Default for PerStep<V> {
    fn default() -> Self {
        Self { first_step: 0, values: VecDeque::new() }
    }
}

impl<V> PerStep<V> {
    fn index(&self, step: u64) -> Option<usize> {
        usize::try_from(step.checked_sub(self.first_step)?).ok()
    }

    fn get(&self, step: u64) -> Option<&V> {
        self.values.get(self.index(step)?)
    }

    fn get_mut(&mut self, step: u64) -> Option<&mut V> {
        self.values.get_mut(self.index(step)?)
    }

    /// Drops values so that the next push is for `step`, and so that no step before `oldest` is kept.
    ///
    /// Returns an expired value, whose allocation can be used again.
    fn make_room(&mut self, step: u64, oldest: u64) -> Option<V> {
        let has_previous_step = step.checked_sub(1).is_some_and(|previous| self.get(previous).is_some());
        if !has_previous_step {
            self.first_step = step;
        }
        self.values.truncate((step - self.first_step) as usize);
        let mut expired = None;
        while self.first_step < oldest.min(step) {
            expired = self.values.pop_front();
            self.first_step += 1;
        }
        expired
    }
}

/// Who restores a type of component on the entities that physics tracks. On all others, this module does.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Game,
    /// The timeline has the value as the step left it. A copy from `begin_update` would be one step old.
    Physics,
    /// The game's own transform type. Physics restores the pose, and this module any other fields.
    Both,
}

macro_rules! is_physics_component {
    ($($key:ident: $extra:ident,)*) => {
        fn is_physics_component(id: TypeId) -> bool {
            let all = [
                TypeId::of::<Name>(),
                TypeId::of::<Parent>(),
                TypeId::of::<Mesh>(),
                TypeId::of::<RigidBody>(),
                TypeId::of::<Collider>(),
                TypeId::of::<Joint>(),
                TypeId::of::<Ignores>(),
                $(TypeId::of::<crate::$extra>(),)*
            ];
            all.contains(&id)
        }
    };
}
crate::with_extras!(is_physics_component);

impl Owner {
    /// The owner of `C`, in a system whose transform type is `T`.
    fn of<C: Component, T: Component>() -> Self {
        let id = TypeId::of::<C>();
        if id == TypeId::of::<T>() {
            if id == TypeId::of::<Transform>() { Self::Physics } else { Self::Both }
        } else if is_physics_component(id) {
            Self::Physics
        } else {
            Self::Game
        }
    }
}

/// One entity's component at one step.
struct Entry<C> {
    entity: Entity,
    /// The serial of the entity's node, which stays the same when the handle changes. `None` if it had no node.
    serial: Option<u64>,
    value: C,
}

/// The entities that a restore has assigned to nodes, by serial. A node that is not listed has kept its handle.
type EntitiesBySerial = FxHashMap<u64, Entity>;

/// The history of the component type `C`.
struct TypedColumn<C> {
    owner: Owner,
    entries: PerStep<Vec<Entry<C>>>,
}

/// The history of one component type, with that type erased.
trait Column: Any + Send + Sync {
    fn owner(&self) -> Owner;
    fn has_step(&self, step: u64) -> bool;
    fn record(&mut self, world: &mut World, nodes: &Nodes, step: u64, oldest: u64);
    /// Marks `entities` as having had no nodes at `step`.
    fn mark_untracked(&mut self, world: &World, step: u64, entities: &FxHashSet<Entity>);
    fn clear(&mut self);
    /// Adds to `list` the untracked entities that have the component now.
    fn list_untracked(&self, world: &mut World, list: &mut Vec<Entity>);
    /// Adds to `list` the untracked entities that had the component at `step`.
    fn list_untracked_at(&self, step: u64, list: &mut Vec<Entity>);
    fn remap_entities(&mut self, new_handles: &FxHashMap<Entity, Entity>);
    fn restore(&self, world: &mut World, step: u64, entities: &EntitiesBySerial);
}

impl<C: Component + Clone> Column for TypedColumn<C> {
    fn owner(&self) -> Owner {
        self.owner
    }

    fn has_step(&self, step: u64) -> bool {
        self.entries.get(step).is_some()
    }

    fn record(&mut self, world: &mut World, nodes: &Nodes, step: u64, oldest: u64) {
        let mut entries = self.entries.make_room(step, oldest).unwrap_or_default();
        entries.clear();
        if self.owner == Owner::Physics {
            for (entity, value) in world.query_mut::<Untracked<'_, (Entity, &C)>>() {
                entries.push(Entry { entity, serial: None, value: value.clone() });
            }
        } else {
            for (entity, value) in world.query_mut::<(Entity, &C)>() {
                let serial = nodes.find(entity).map(|id| nodes[id].serial);
                entries.push(Entry { entity, serial, value: value.clone() });
            }
        }
        self.entries.values.push_back(entries);
    }

    fn mark_untracked(&mut self, world: &World, step: u64, entities: &FxHashSet<Entity>) {
        let Some(entries) = self.entries.get_mut(step) else { return };
        for entry in entries.iter_mut().filter(|entry| entities.contains(&entry.entity)) {
            entry.serial = None;
        }
        if self.owner == Owner::Physics {
            for &entity in entities {
                if let Ok(value) = world.get::<&C>(entity) {
                    entries.push(Entry { entity, serial: None, value: C::clone(&value) });
                }
            }
        }
    }

    fn clear(&mut self) {
        self.entries.values.clear();
    }

    fn list_untracked(&self, world: &mut World, list: &mut Vec<Entity>) {
        list.extend(world.query_mut::<Untracked<'_, Entity>>().with::<&C>());
    }

    fn list_untracked_at(&self, step: u64, list: &mut Vec<Entity>) {
        let entries = self.entries.get(step).into_iter().flatten();
        list.extend(entries.filter(|entry| entry.serial.is_none()).map(|entry| entry.entity));
    }

    fn remap_entities(&mut self, new_handles: &FxHashMap<Entity, Entity>) {
        for entry in self.entries.values.iter_mut().flatten() {
            if let Some(&new) = new_handles.get(&entry.entity) {
                entry.entity = new;
            }
        }
    }

    fn restore(&self, world: &mut World, step: u64, entities: &EntitiesBySerial) {
        let Some(entries) = self.entries.get(step) else { return };
        let handle_now = |entry: &Entry<C>| {
            let assigned = entry.serial.and_then(|serial| entities.get(&serial));
            assigned.copied().unwrap_or(entry.entity)
        };
        let had_component: FxHashSet<Entity> = entries.iter().map(handle_now).collect();
        let mut has_component = Vec::new();
        match self.owner {
            Owner::Game => has_component.extend(world.query_mut::<Entity>().with::<&C>()),
            Owner::Physics | Owner::Both => self.list_untracked(world, &mut has_component),
        }
        for entity in has_component {
            if !had_component.contains(&entity) {
                _ = world.remove_one::<C>(entity);
            }
        }
        for entry in entries {
            let entity = handle_now(entry);
            if self.owner == Owner::Physics && Syncer::tracks(world, entity) {
                continue;
            }
            match world.query_one_mut::<&mut C>(entity) {
                Ok(component) => component.clone_from(&entry.value),
                Err(_) => _ = world.insert_one(entity, entry.value.clone()),
            }
        }
    }
}

/// The recent values of the components that the game has registered with `rewind_component`.
#[derive(Default)]
pub(crate) struct ComponentHistory {
    columns: Vec<Box<dyn Column>>,
    /// All the entities that physics did not track, with or without a registered component.
    untracked: PerStep<Arc<[Entity]>>,
    scratch: Vec<Entity>,
}

impl ComponentHistory {
    /// Whether no type is registered.
    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// Starts to keep the values of `C`, in a system whose transform type is `T`.
    pub fn register<C: Component + Clone, T: Component>(&mut self) {
        let is_registered = self.columns.iter().any(|column| (&**column as &dyn Any).is::<TypedColumn<C>>());
        if !is_registered {
            self.columns.push(Box::new(TypedColumn::<C> { owner: Owner::of::<C, T>(), entries: PerStep::default() }));
        }
    }

    /// Whether every registered type has been recorded for `step`.
    pub fn has_step(&self, step: u64) -> bool {
        self.columns.iter().all(|column| column.has_step(step))
    }

    /// Whether [`Self::restore`] overwrites the transforms of tracked entities.
    pub fn overwrites_transforms(&self) -> bool {
        self.columns.iter().any(|column| column.owner() == Owner::Both)
    }

    /// Records the world as the last of `steps`, and forgets the steps outside that range.
    ///
    /// A type that is already recorded for the last step is recorded again only with `replace`.
    pub fn record(&mut self, world: &mut World, nodes: &Nodes, steps: RangeInclusive<u64>, replace: bool) {
        let (oldest, step) = steps.into_inner();
        for column in &mut self.columns {
            if replace || !column.has_step(step) {
                column.record(world, nodes, step, oldest);
            }
        }
        self.untracked.make_room(step, oldest);
        self.scratch.clear();
        self.scratch.extend(world.query_mut::<Untracked<'_, Entity>>());
        let list = match self.untracked.values.back() {
            Some(previous) if **previous == *self.scratch => Arc::clone(previous),
            _ => Arc::from(&self.scratch[..]),
        };
        self.untracked.values.push_back(list);
    }

    /// Corrects `step`, which was recorded before it ran, for the `entities` that lost their nodes in it.
    pub fn mark_untracked(&mut self, world: &World, step: u64, entities: &FxHashSet<Entity>) {
        let Some(untracked) = self.untracked.get_mut(step).filter(|_| !entities.is_empty()) else { return };
        *untracked = untracked.iter().chain(entities).copied().collect();
        for column in &mut self.columns {
            column.mark_untracked(world, step, entities);
        }
    }

    /// Forgets all steps. The types stay registered.
    pub fn clear(&mut self) {
        for column in &mut self.columns {
            column.clear();
        }
        self.untracked.values.clear();
    }

    /// Despawns the untracked entities that have a registered component and did not exist at `step`, except `keep`.
    pub fn despawn_absent(&mut self, world: &mut World, step: u64, keep: &FxHashSet<Entity>) {
        let Some(existed) = self.untracked.get(step) else { return };
        self.scratch.clear();
        for column in self.columns.iter().filter(|column| column.has_step(step)) {
            column.list_untracked(world, &mut self.scratch);
        }
        if self.scratch.is_empty() {
            return;
        }
        let existed: FxHashSet<Entity> = existed.iter().copied().collect();
        for entity in &self.scratch {
            if !existed.contains(entity) && !keep.contains(entity) {
                _ = world.despawn(*entity);
            }
        }
    }

    /// Spawns the untracked entities that had a registered component at `step` and have been despawned since.
    ///
    /// Returns the old and the new handle of each, and likewise of those that are still there.
    pub fn respawn_missing(&mut self, world: &mut World, step: u64) -> Vec<(Entity, Entity)> {
        let mut existed = Vec::new();
        for column in &self.columns {
            column.list_untracked_at(step, &mut existed);
        }
        let (living, mut missing): (Vec<Entity>, Vec<Entity>) =
            existed.into_iter().partition(|&entity| world.contains(entity));
        missing.sort_unstable();
        missing.dedup();
        let mut handles: Vec<(Entity, Entity)> = missing.iter().copied().zip(respawn(world, &missing)).collect();
        let new_handles: FxHashMap<Entity, Entity> = handles.iter().copied().filter(|(old, new)| old != new).collect();
        if !new_handles.is_empty() {
            for column in &mut self.columns {
                column.remap_entities(&new_handles);
            }
            for list in &mut self.untracked.values {
                *list = list.iter().map(|entity| *new_handles.get(entity).unwrap_or(entity)).collect();
            }
        }
        handles.extend(living.into_iter().map(|entity| (entity, entity)));
        handles
    }

    /// Sets the registered components to the values that they had at `step`.
    pub fn restore(&self, world: &mut World, step: u64, entities: &EntitiesBySerial) {
        for column in &self.columns {
            column.restore(world, step, entities);
        }
    }
}
