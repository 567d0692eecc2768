//! The past of the game's own components, of the types that it has named.

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use hecs::{Component, Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::respawn::respawn;
use crate::bodies::Nodes;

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

/// An entity's component.
struct Row<C> {
    entity: Entity,
    /// That of the entity's node, by which it is known under any handle. `None` if physics did not track it.
    serial: Option<u64>,
    value: C,
}

/// The entities that a restore has found, by their serials. Any other has kept its handle.
type Found = FxHashMap<u64, Entity>;

/// The past of one type.
trait Column: Any + Send + Sync {
    fn holds(&self, step: u64) -> bool;
    fn write(&mut self, world: &mut World, nodes: &Nodes, step: u64, oldest: u64);
    fn clear(&mut self);
    /// Adds the entities that have the component now.
    fn holders(&self, world: &mut World, list: &mut Vec<Entity>);
    /// Adds the untracked ones that had it at `step`.
    fn held_by(&self, step: u64, list: &mut Vec<Entity>);
    fn rename(&mut self, renamed: &FxHashMap<Entity, Entity>);
    fn restore(&self, world: &mut World, step: u64, found: &Found);
}

impl<C: Component + Clone> Column for Steps<Vec<Row<C>>> {
    fn holds(&self, step: u64) -> bool {
        self.get(step).is_some()
    }

    fn write(&mut self, world: &mut World, nodes: &Nodes, step: u64, oldest: u64) {
        let mut rows = self.make_room(step, oldest).unwrap_or_default();
        rows.clear();
        for (entity, value) in world.query_mut::<(Entity, &C)>() {
            rows.push(Row { entity, serial: nodes.find(entity).map(|id| nodes[id].serial), value: value.clone() });
        }
        self.values.push_back(rows);
    }

    fn clear(&mut self) {
        self.values.clear();
    }

    fn holders(&self, world: &mut World, list: &mut Vec<Entity>) {
        list.extend(world.query_mut::<Entity>().with::<&C>());
    }

    fn held_by(&self, step: u64, list: &mut Vec<Entity>) {
        list.extend(self.get(step).into_iter().flatten().filter(|row| row.serial.is_none()).map(|row| row.entity));
    }

    fn rename(&mut self, renamed: &FxHashMap<Entity, Entity>) {
        self.values.iter_mut().flatten().for_each(|row| row.entity = *renamed.get(&row.entity).unwrap_or(&row.entity));
    }

    fn restore(&self, world: &mut World, step: u64, found: &Found) {
        let Some(rows) = self.get(step) else { return };
        let now = |row: &Row<C>| *row.serial.and_then(|serial| found.get(&serial)).unwrap_or(&row.entity);
        let (mut holders, owners) = (Vec::new(), rows.iter().map(now).collect::<FxHashSet<Entity>>());
        self.holders(world, &mut holders);
        holders
            .into_iter()
            .filter(|entity| !owners.contains(entity))
            .for_each(|entity| _ = world.remove_one::<C>(entity));
        for row in rows {
            match world.query_one_mut::<&mut C>(now(row)) {
                Ok(held) => held.clone_from(&row.value),
                Err(_) => _ = world.insert_one(now(row), row.value.clone()),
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
        let kind = TypeId::of::<Steps<Vec<Row<C>>>>();
        if self.columns.iter().all(|column| (&**column as &dyn Any).type_id() != kind) {
            self.columns.push(Box::new(Steps::<Vec<Row<C>>>::default()));
        }
    }

    pub fn holds(&self, step: u64) -> bool {
        self.columns.iter().all(|column| column.holds(step))
    }

    /// Takes the world for that of the last of `steps`, and forgets those outside them. Unless it must `replace` them,
    /// it keeps the types that it has for that step. `untracked` lists the entities that physics does not track.
    pub fn write(
        &mut self,
        (world, nodes): (&mut World, &Nodes),
        steps: RangeInclusive<u64>,
        replace: bool,
        untracked: fn(&mut World, &mut Vec<Entity>),
    ) {
        let (oldest, step) = steps.into_inner();
        let due = self.columns.iter_mut().filter(|column| replace || !column.holds(step));
        due.for_each(|column| column.write(world, nodes, step, oldest));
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
        let mut gone = Vec::new();
        self.columns.iter().for_each(|column| column.held_by(step, &mut gone));
        gone.retain(|&entity| !world.contains(entity));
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

    /// Sets the components to what they were at `step`.
    pub fn restore(&self, world: &mut World, step: u64, found: &Found) {
        self.columns.iter().for_each(|column| column.restore(world, step, found));
    }
}
