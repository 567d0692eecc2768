//! The past of the game's own components, of the types that it has named.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::sync::Arc;

use hecs::{Component, Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::respawn::respawn;

/// A value for each of a run of steps.
struct Steps<V> {
    first: u64,
    values: VecDeque<V>,
}

impl<V> Default for Steps<V> {
    fn default() -> Self {
        Self { first: 0, values: VecDeque::new() }
    }
}

impl<V> Steps<V> {
    fn get(&self, step: u64) -> Option<&V> {
        self.values.get(usize::try_from(step.checked_sub(self.first)?).ok()?)
    }

    /// Makes `step` the next, and forgets those before `oldest`. It gives a value that is no longer needed.
    fn make_room(&mut self, step: u64, oldest: u64) -> Option<V> {
        let mut spare = None;
        if step.checked_sub(1).and_then(|before| self.get(before)).is_none() {
            self.first = step;
        }
        self.values.truncate((step - self.first) as usize);
        while self.first < oldest.min(step) {
            spare = self.values.pop_front();
            self.first += 1;
        }
        spare
    }
}

/// The past of one type.
trait Column: Any + Send + Sync {
    fn holds(&self, step: u64) -> bool;
    fn write(&mut self, world: &mut World, step: u64, oldest: u64);
    fn clear(&mut self);
    /// Adds the entities that have the component now.
    fn holders(&self, world: &mut World, list: &mut Vec<Entity>);
    /// Adds those that had it at `step`.
    fn held_by(&self, step: u64, list: &mut Vec<Entity>);
    fn rename(&mut self, renamed: &FxHashMap<Entity, Entity>);
    fn restore(&self, world: &mut World, step: u64, now: &dyn Fn(Entity) -> Entity);
}

impl<C: Component + Clone> Column for Steps<Vec<(Entity, C)>> {
    fn holds(&self, step: u64) -> bool {
        self.get(step).is_some()
    }

    fn write(&mut self, world: &mut World, step: u64, oldest: u64) {
        let mut rows = self.make_room(step, oldest).unwrap_or_default();
        rows.clear();
        rows.extend(world.query_mut::<(Entity, &C)>().into_iter().map(|(entity, value)| (entity, value.clone())));
        self.values.push_back(rows);
    }

    fn clear(&mut self) {
        self.values.clear();
    }

    fn holders(&self, world: &mut World, list: &mut Vec<Entity>) {
        list.extend(world.query_mut::<Entity>().with::<&C>());
    }

    fn held_by(&self, step: u64, list: &mut Vec<Entity>) {
        list.extend(self.get(step).into_iter().flatten().map(|row| row.0));
    }

    fn rename(&mut self, renamed: &FxHashMap<Entity, Entity>) {
        self.values.iter_mut().flatten().for_each(|row| row.0 = renamed.get(&row.0).copied().unwrap_or(row.0));
    }

    fn restore(&self, world: &mut World, step: u64, now: &dyn Fn(Entity) -> Entity) {
        let Some(rows) = self.get(step) else { return };
        let (mut holders, owners) = (Vec::new(), rows.iter().map(|row| now(row.0)).collect::<FxHashSet<Entity>>());
        self.holders(world, &mut holders);
        holders
            .into_iter()
            .filter(|entity| !owners.contains(entity))
            .for_each(|entity| _ = world.remove_one::<C>(entity));
        for (entity, value) in rows {
            match world.query_one_mut::<&mut C>(now(*entity)) {
                Ok(held) => held.clone_from(value),
                Err(_) => _ = world.insert_one(now(*entity), value.clone()),
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    columns: Vec<Box<dyn Column>>,
    /// The entities that physics did not track. They take no part in it, so peers may differ in them.
    others: Steps<Arc<[Entity]>>,
    list: Vec<Entity>,
}

impl Ledger {
    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    pub fn register<C: Component + Clone>(&mut self) {
        let kind = TypeId::of::<Steps<Vec<(Entity, C)>>>();
        if self.columns.iter().all(|column| (&**column as &dyn Any).type_id() != kind) {
            self.columns.push(Box::new(Steps::<Vec<(Entity, C)>>::default()));
        }
    }

    pub fn holds(&self, step: u64) -> bool {
        self.columns.iter().all(|column| column.holds(step))
    }

    /// Takes the world for that of `step`, and forgets the steps after it and those before `oldest`. `untracked` lists
    /// the entities that physics does not track.
    pub fn write(&mut self, world: &mut World, step: u64, oldest: u64, untracked: fn(&mut World, &mut Vec<Entity>)) {
        self.columns.iter_mut().for_each(|column| column.write(world, step, oldest));
        self.others.make_room(step, oldest);
        self.list.clear();
        untracked(world, &mut self.list);
        let same = self.others.values.back().filter(|last| ***last == *self.list).cloned();
        self.others.values.push_back(same.unwrap_or_else(|| self.list[..].into()));
    }

    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(|column| column.clear());
        self.others.values.clear();
    }

    /// Despawns the untracked entities that have a named component and came after `step`.
    pub fn remove_unborn(&mut self, world: &mut World, step: u64, is_tracked: impl Fn(&World, Entity) -> bool) {
        let Some(others) = self.others.get(step) else { return };
        self.list.clear();
        self.columns
            .iter()
            .filter(|column| column.holds(step))
            .for_each(|column| column.holders(world, &mut self.list));
        self.list.retain(|&entity| !is_tracked(world, entity));
        if !self.list.is_empty() {
            let others: FxHashSet<Entity> = others.iter().copied().collect();
            self.list.iter().filter(|entity| !others.contains(entity)).for_each(|&entity| _ = world.despawn(entity));
        }
    }

    /// Brings back the untracked entities that had a named component at `step`. It gives each of them that had gone,
    /// with its handle of now.
    pub fn revive(&mut self, world: &mut World, step: u64) -> Vec<(Entity, Entity)> {
        let Some(others) = self.others.get(step) else { return Vec::new() };
        let mut gone = Vec::new();
        self.columns.iter().for_each(|column| column.held_by(step, &mut gone));
        gone.retain(|&entity| !world.contains(entity));
        if !gone.is_empty() {
            let others: FxHashSet<Entity> = others.iter().copied().collect();
            gone.retain(|entity| others.contains(entity));
        }
        gone.sort_unstable();
        gone.dedup();
        let revived: Vec<(Entity, Entity)> = gone.iter().copied().zip(respawn(world, &gone)).collect();
        let renamed: FxHashMap<Entity, Entity> = revived.iter().copied().filter(|(old, new)| old != new).collect();
        if !renamed.is_empty() {
            self.columns.iter_mut().for_each(|column| column.rename(&renamed));
            for others in &mut self.others.values {
                *others = others.iter().map(|entity| *renamed.get(entity).unwrap_or(entity)).collect();
            }
        }
        revived
    }

    /// Sets the components to what they were at `step`. `now` gives the entity that stands for one of then.
    pub fn restore(&self, world: &mut World, step: u64, now: impl Fn(Entity) -> Entity) {
        self.columns.iter().for_each(|column| column.restore(world, step, &now));
    }
}
