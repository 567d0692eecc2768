//! Puts the simulation and the world at a step of a timeline.

use std::cell::LazyCell;
use std::sync::Arc;

use hecs::{Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::PhysicsSystem;
use crate::bodies::{Dormant, Id, Output, Settings};
use crate::history::{Timeline, respawn};
use crate::simulation::{Change, Edit, Simulation, Snapshot};
use crate::sync::Syncer;
use crate::{EntityMap, Error, TransformComponent};

/// An entity that will be there after a restore, as the history has it.
struct Member {
    serial: u64,
    saved: Entity,
    name: Option<Arc<str>>,
}

/// Who is there after `changes`, by id. A joint that the simulation removes may still be listed.
fn members_after<'a>(
    start: impl Iterator<Item = (Id, Member)>,
    changes: impl Iterator<Item = &'a Change>,
) -> Vec<Member> {
    let mut members: std::collections::BTreeMap<Id, Member> = start.collect();
    for change in changes {
        match change {
            &Change::Spawn { id, serial, entity } => {
                _ = members.insert(id, Member { serial, saved: entity, name: None })
            }
            Change::Edit(id, Edit::Name(name)) => {
                members.get_mut(id).into_iter().for_each(|member| member.name.clone_from(name))
            }
            Change::Despawn(id) => _ = members.remove(id),
            _ => {}
        }
    }
    members.into_values().collect()
}

/// A handle that no world gives out, for a node that has no entity there.
pub(super) fn stand_in(serial: u64) -> Entity {
    Entity::from_bits(u64::MAX << 32 | serial).unwrap_or(Entity::DANGLING)
}

/// Where a restore goes: `step` of `timeline`, with `pending` on top.
pub(super) struct Goal<'a> {
    pub timeline: &'a Timeline,
    pub step: u64,
    pub pending: &'a [Change],
    /// The state there, which is taken if the steps up to it do not come out as they did.
    pub state: Option<&'a Arc<Snapshot>>,
}

/// How a restore finds an entity for each member.
pub(super) enum Mapping<'a> {
    /// Those that are alive stay, and the others get their old handles where those are free.
    SameWorld,
    /// The game's choice, else a new entity.
    Mapped(&'a mut dyn FnMut(Entity, Option<&str>) -> Option<Entity>),
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Brings the simulation and the world to `goal`. It also gives the first step on the way that diverged.
    pub(super) fn restore(
        &mut self,
        world: &mut World,
        Goal { timeline, step, pending, state }: Goal<'_>,
        mut mapping: Mapping<'_>,
    ) -> Result<(EntityMap, Option<u64>), Error> {
        let leaving = matches!(mapping, Mapping::Mapped(_));
        self.finish_step(world, leaving)?;
        self.syncer.claim(world, self.simulation.bodies(), leaving)?;
        if self.history.recorder.take().is_some() {
            tracing::warn!("the recording ends at step {}, since the run was put back", self.bodies().steps());
        }
        // So that entities spawned since the last sync are tracked, and go with the rest.
        self.syncer.collect::<T>(world, self.simulation.bodies(), &mut self.changes);
        let edited = !self.changes.is_empty() || !(self.history.open.is_empty() || self.history.borrowed);
        self.simulation.apply(&std::mem::take(&mut self.changes), |_, entity| entity);
        self.syncer.publish::<T>(world, self.simulation.output());
        self.keep_sync();

        let (now, same_world) = (self.bodies().steps(), matches!(mapping, Mapping::SameWorld));
        let origin = self.origin();
        if same_world {
            // First, so that those who come back find their slots free.
            self.ledger.remove_unborn(world, step, Syncer::tracks);
        }
        // From the checkpoint before the step itself, so that a step from a file is checked, and has its events.
        // Nor does any checkpoint hold what `explain_motion` reads.
        let is_held = self.bodies().settings().exact && !self.bodies().explains_any();
        let is_own = is_held && timeline.loaded_at.is_none_or(|loaded| step > loaded);
        let mut checkpoint = Arc::clone(timeline.checkpoint(match same_world && !is_own {
            true => step.saturating_sub(1).max(timeline.start().step()),
            false => step,
        }));
        let onward = same_world && !edited && (checkpoint.step()..step).contains(&now);
        let (from, skip) = if onward { (now, self.history.open.len()) } else { (checkpoint.step(), 0) };
        let frames = timeline.frames(from, step);
        let changes = frames.clone().flat_map(|frame| &frame.changes).skip(skip).chain(pending);
        let foreign = timeline.loaded_at.is_some_and(|loaded| from <= loaded);
        let start = if onward { self.bodies().dormant() } else { &checkpoint.bodies.nodes.dormant };
        let shared = if same_world && !foreign { start.clone() } else { Dormant::default() };
        let (unchanged, changed) = self.sort_out(shared, &checkpoint, changes.clone());
        let present = || changed.iter().filter_map(|&id| Some((id, self.bodies().get(id)?)));
        let member = |serial: u64, saved: Entity, name: &Option<Arc<str>>| Member { serial, saved, name: name.clone() };
        let members = if onward {
            members_after(present().map(|(id, node)| (id, member(node.serial, node.entity, &node.parts.name))), changes)
        } else {
            let differences: Vec<Id> = checkpoint.bodies.nodes.dormant.differences(&unchanged).collect();
            if !differences.is_empty() {
                Arc::make_mut(&mut checkpoint).bodies.nodes.list(differences);
            }
            let listed = checkpoint.bodies.nodes.listed.iter();
            members_after(
                listed.map(|state| (state.id, member(state.serial, state.entity, &state.parts.name))),
                changes,
            )
        };
        let alive: FxHashMap<u64, Entity> = present().map(|(_, node)| (node.serial, node.entity)).collect();
        let entities = self.assign(world, &members, (&changed, &alive), &mut mapping, foreign);
        // One that comes and goes on the way has no entity in the world. It must not pass for one that has.
        let taken = LazyCell::new(|| entities.values().copied().collect::<FxHashSet<Entity>>());
        let entity = |serial: u64, saved: Entity| match entities.get(&serial) {
            Some(&entity) => entity,
            None if same_world && !foreign && !taken.contains(&saved) => saved,
            None => stand_in(serial),
        };

        let Settings { all_events, explain_all, .. } = *self.bodies().settings();
        let rebuild = |simulation: &mut Simulation, mut snapshot: Arc<Snapshot>| {
            let mut settings = snapshot.settings();
            settings.all_events |= all_events;
            settings.explain_all = explain_all;
            snapshot.rename(entity);
            simulation.rebuild(&snapshot, settings)
        };
        if !onward {
            rebuild(&mut self.simulation, checkpoint)?;
        }
        let mut diverged_at = None;
        for (index, frame) in frames.enumerate() {
            if !frame.replay(&mut self.simulation, if index == 0 { skip } else { 0 }, entity)? {
                diverged_at.get_or_insert(self.bodies().steps());
            }
        }
        match state.filter(|_| diverged_at.is_some()) {
            Some(state) => rebuild(&mut self.simulation, Arc::clone(state))?,
            None => self.simulation.apply(pending, entity),
        }
        (self.gravity, self.told) = (self.bodies().gravity(), true);
        let mut map = self.show(world, &members, &entities, unchanged);
        self.shift_untracked(world, origin);
        if same_world {
            self.history.aliases.age(timeline.start().step(), now.max(step), |serial| {
                alive.contains_key(&serial) || entities.contains_key(&serial)
            });
            self.add_aliases(&mut map, &members, &alive, &entities);
        }
        map.by_serial = entities;
        Ok((map, diverged_at))
    }

    /// Of the `dormant` nodes, those that are so now too and that `changes` neither add, remove nor rename; and all
    /// other ids. A restore has only those others to find entities for.
    fn sort_out<'a>(
        &self,
        mut dormant: Dormant,
        checkpoint: &Snapshot,
        changes: impl Iterator<Item = &'a Change>,
    ) -> (Dormant, Vec<Id>) {
        let mut ids = self.bodies().changed_since(&dormant);
        ids.extend(changes.filter_map(|change| match *change {
            Change::Spawn { id, .. } | Change::Despawn(id) | Change::Edit(id, Edit::Name(_)) => Some(id),
            _ => None,
        }));
        ids.extend(checkpoint.bodies.standing.iter().map(|standing| standing.0));
        ids.extend(self.history.aliases.iter().filter_map(|(_, entity)| self.bodies().find(entity)));
        ids.sort_unstable();
        ids.dedup();
        ids.iter().for_each(|&id| _ = dormant.replace(id, None));
        (dormant, ids)
    }

    /// Has `map` also know each entity by the handles that it has had beside the one in the history.
    fn add_aliases(
        &mut self,
        map: &mut EntityMap,
        members: &[Member],
        alive: &FxHashMap<u64, Entity>,
        entities: &FxHashMap<u64, Entity>,
    ) {
        let (bodies, history) = (self.simulation.bodies(), &mut self.history);
        let present = |serial: u64| entities.get(&serial).copied().filter(|&entity| bodies.find(entity).is_some());
        for (serial, old) in history.aliases.iter() {
            present(serial).into_iter().for_each(|entity| _ = map.listed.entry(old).or_insert(entity));
        }
        for member in members {
            let Some(entity) = present(member.serial).filter(|&entity| entity != member.saved) else { continue };
            if alive.get(&member.serial) != Some(&entity) {
                history.aliases.add(member.serial, member.saved, bodies.steps());
                history.aliases.add(member.serial, entity, bodies.steps());
            }
            // After a load the history has another world's handles, which must not hide this one's.
            if !history.is_recording {
                map.listed.insert(entity, entity);
            }
        }
    }

    /// An entity for each member, by its serial. Those of the `changed` nodes that get no part are despawned.
    fn assign(
        &self,
        world: &mut World,
        members: &[Member],
        (changed, alive): (&[Id], &FxHashMap<u64, Entity>),
        mapping: &mut Mapping<'_>,
        foreign: bool,
    ) -> FxHashMap<u64, Entity> {
        let nodes = self.bodies();
        let mut entities: FxHashMap<u64, Entity> = FxHashMap::default();
        let mut taken: FxHashSet<Entity> = FxHashSet::default();
        for member in members {
            let chosen = match mapping {
                Mapping::SameWorld => alive.get(&member.serial).copied(),
                Mapping::Mapped(choose) => choose(member.saved, member.name.as_deref()),
            };
            entities.extend(
                chosen
                    .filter(|&entity| world.contains(entity) && taken.insert(entity))
                    .map(|entity| (member.serial, entity)),
            );
        }
        let present = changed.iter().filter_map(|&id| nodes.get(id));
        present.filter(|node| !taken.contains(&node.entity)).for_each(|node| _ = world.despawn(node.entity));
        let missing: Vec<&Member> = members.iter().filter(|member| !entities.contains_key(&member.serial)).collect();
        let spawned = if !foreign && matches!(mapping, Mapping::SameWorld) {
            respawn(world, &missing.iter().map(|member| member.saved).collect::<Vec<_>>())
        } else {
            missing.iter().map(|_| world.spawn(())).collect()
        };
        entities.extend(missing.iter().map(|member| member.serial).zip(spawned));
        entities
    }

    /// Writes the simulation into the world.
    fn show(
        &mut self,
        world: &mut World,
        members: &[Member],
        entities: &FxHashMap<u64, Entity>,
        unchanged: Dormant,
    ) -> EntityMap {
        let mut map = EntityMap::default();
        for member in members {
            let entity = entities[&member.serial];
            match self.bodies().find(entity) {
                Some(_) => _ = map.listed.insert(member.saved, entity),
                None => _ = world.despawn(entity),
            }
        }
        let output = self.simulation.output().1;
        let Output { outcome, influences, .. } = std::mem::take(output);
        *output = Output { outcome, influences, ..Output::default() };
        self.syncer.mirror::<T>(world, self.simulation.bodies(), &self.simulation.bodies().changed_since(&unchanged));
        map.unchanged = unchanged;
        map
    }
}
