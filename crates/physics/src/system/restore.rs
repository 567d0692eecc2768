//! Puts the simulation and the world at a step of a timeline.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use hecs::{Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::PhysicsSystem;
use crate::bodies::{Dormant, Id, Output, Settings};
use crate::history::{TargetStep, Timeline, respawn};
use crate::simulation::{Change, Edit, Simulation, Snapshot};
use crate::sync::Syncer;
use crate::{EntityMap, Error, TransformComponent};

/// The state that a restore goes to: `step` of `timeline`, with the `pending` changes applied on top.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub timeline: &'a Timeline,
    pub step: u64,
    pub pending: &'a [Change],
    /// A snapshot of the target state. It is used if the replay that should lead there diverges.
    pub fallback: Option<&'a Arc<Snapshot>>,
}

/// How a restore finds an entity for each node.
pub(super) enum Mapping<'a> {
    /// For a rewind or a seek. Live entities are kept, and the others get their old handles where those are free.
    SameWorld,
    /// For a load. The game is given each saved entity and its name, and `None` asks for a new entity.
    Mapped(&'a mut dyn FnMut(Entity, Option<&str>) -> Option<Entity>),
}

/// A node that exists at the target, as the timeline has it.
struct TargetNode {
    serial: u64,
    /// The handle that the timeline has for the node.
    saved: Entity,
    name: Option<Arc<str>>,
}

/// Where the replay to a target starts.
struct ReplayStart {
    checkpoint: Arc<Snapshot>,
    /// Whether the replay goes on from the present state, so that `checkpoint` need not be built.
    from_present: bool,
    /// The step after which the replay starts.
    step: u64,
    /// How many changes of the first replayed step have been applied already.
    applied_changes: usize,
    /// Whether the handles in the timeline are this world's. Those that came from a file are not.
    has_own_handles: bool,
}

impl ReplayStart {
    /// All the changes between this start and `target`.
    fn changes<'a>(&self, target: Target<'a>) -> impl Iterator<Item = &'a Change> + use<'a> {
        let frames = target.timeline.frames(self.step, target.step);
        frames.flat_map(|frame| &frame.changes).skip(self.applied_changes).chain(target.pending)
    }
}

/// The entities that a restore works on. The maps are by node serial.
struct Assignment {
    /// The entities of the nodes that exist before the restore, except the unchanged ones.
    before: FxHashMap<u64, Entity>,
    /// An entity for each target node.
    after: FxHashMap<u64, Entity>,
    /// The entities that existed at the target without a node.
    untracked: FxHashSet<Entity>,
}

/// A handle that no world gives out, for a node that has no entity in the world.
pub(super) fn placeholder_entity(serial: u64) -> Entity {
    Entity::from_bits(u64::MAX << 32 | serial).unwrap_or(Entity::DANGLING)
}

impl<T: TransformComponent> PhysicsSystem<T> {
    /// Brings the simulation and the world to `target`. Also returns the first step in which the replay diverged.
    pub(super) fn restore(
        &mut self,
        world: &mut World,
        target: Target<'_>,
        mut mapping: Mapping<'_>,
    ) -> Result<(EntityMap, Option<u64>), Error> {
        let same_world = matches!(mapping, Mapping::SameWorld);
        let is_edited = self.prepare_restore(world, same_world)?;
        let step_before = self.bodies().steps();
        let origin_before = self.origin();

        let mut start = self.replay_start(target, same_world, is_edited);
        let (unchanged, changed) = self.split_unchanged(&start, target);
        let nodes = self.target_nodes(&mut start, target, &unchanged, &changed);
        let target_step = TargetStep { step: target.step, next_serial: self.next_serial_at(&start, target) };
        let mut assignment = self.keep_entities(world, &nodes, &changed, &mut mapping, target_step);
        spawn_missing(world, &nodes, &mut assignment.after, start.has_own_handles);

        let diverged_at = self.replay(start, target, &assignment.after)?;
        self.gravity = self.bodies().gravity();
        self.outcome_is_stale = true;

        let mut map = self.write_world(world, &nodes, &assignment, unchanged, target.step);
        self.shift_untracked(world, origin_before);
        self.take_back_nodes(world, &assignment, target_step, self.origin());
        if same_world {
            let exists = |serial| assignment.before.contains_key(&serial) || assignment.after.contains_key(&serial);
            self.history.aliases.expire(target.timeline.start().step(), step_before.max(target.step), exists);
            self.add_aliases(&mut map, &nodes, &assignment);
        }
        for &entity in &assignment.untracked {
            map.listed.entry(entity).or_insert(entity);
        }
        map.by_serial = assignment.after;
        Ok((map, diverged_at))
    }

    /// Ends a step in progress and any recording, and syncs. Returns whether the state has been edited since its step.
    fn prepare_restore(&mut self, world: &mut World, same_world: bool) -> Result<bool, Error> {
        self.finish_step(world, !same_world)?;
        self.syncer.claim(world, self.simulation.bodies(), !same_world)?;
        if self.history.recorder.take().is_some() {
            tracing::warn!("the recording ends at step {}, since the run was put back", self.bodies().steps());
        }
        // This tracks the entities that were spawned since the last sync, so that the restore removes them too.
        self.collect(world);
        let has_synced_edits = !self.history.pending.is_empty() && !self.history.pending_is_setup;
        let is_edited = has_synced_edits || !self.changes.is_empty();
        self.simulation.apply(&std::mem::take(&mut self.changes), |_, entity| entity);
        self.publish(world);
        self.record_synced_poses();
        Ok(is_edited)
    }

    fn replay_start(&self, target: Target<'_>, same_world: bool, is_edited: bool) -> ReplayStart {
        let Target { timeline, step, .. } = target;
        // A seek runs the target step again unless a checkpoint holds all its results. A checkpoint never holds what
        // `explain_motion` reads, and a step from a file must be run to be checked and to get its events.
        let checkpoint_suffices = self.bodies().settings().exact
            && !crate::bodies::influences::any_is_explained(self.bodies())
            && timeline.loaded_at.is_none_or(|loaded| step > loaded);
        let latest_start =
            if same_world && !checkpoint_suffices { step.saturating_sub(1).max(timeline.start().step()) } else { step };
        let checkpoint = Arc::clone(timeline.checkpoint(latest_start));
        let present = self.bodies().steps();
        let from_present = same_world && !is_edited && (checkpoint.step()..step).contains(&present);
        let start_step = if from_present { present } else { checkpoint.step() };
        ReplayStart {
            checkpoint,
            from_present,
            step: start_step,
            applied_changes: if from_present { self.history.pending.len() } else { 0 },
            has_own_handles: same_world && timeline.loaded_at.is_none_or(|loaded| start_step > loaded),
        }
    }

    /// Splits the nodes into the dormant ones that the restore leaves alone, and the ids of all others.
    ///
    /// A node is left alone if it is the same now as at `start`, and no change on the way adds, removes or renames it.
    fn split_unchanged(&self, start: &ReplayStart, target: Target<'_>) -> (Dormant, Vec<Id>) {
        let mut unchanged = if !start.has_own_handles {
            Dormant::default()
        } else if start.from_present {
            self.bodies().dormant().clone()
        } else {
            start.checkpoint.bodies.nodes.dormant.clone()
        };
        let mut changed = self.bodies().changed_since(&unchanged);
        for change in start.changes(target) {
            if let Change::Spawn { id, .. } | Change::Despawn(id) | Change::Edit(id, Edit::Name(_)) = *change {
                changed.push(id);
            }
        }
        changed.extend(start.checkpoint.bodies.active_problems.iter().map(|(id, _)| *id));
        changed.extend(self.history.aliases.iter().filter_map(|(_, entity)| self.bodies().find(entity)));
        changed.sort_unstable();
        changed.dedup();
        for &id in &changed {
            unchanged.replace(id, None);
        }
        (unchanged, changed)
    }

    /// The nodes at `target`, except the `unchanged` ones, in order of id. A joint that breaks on the way is included.
    ///
    /// Those that are dormant in the checkpoint of `start` are moved to its list, so that they can get other entities.
    fn target_nodes(
        &self,
        start: &mut ReplayStart,
        target: Target<'_>,
        unchanged: &Dormant,
        changed: &[Id],
    ) -> Vec<TargetNode> {
        let target_node = |serial, saved, name: &Option<Arc<str>>| TargetNode { serial, saved, name: name.clone() };
        let mut nodes: BTreeMap<Id, TargetNode> = if start.from_present {
            let present = changed.iter().filter_map(|&id| Some((id, self.bodies().get(id)?)));
            present.map(|(id, node)| (id, target_node(node.serial, node.entity, &node.parts.name))).collect()
        } else {
            let differences: Vec<Id> = start.checkpoint.bodies.nodes.dormant.differences(unchanged).collect();
            if !differences.is_empty() {
                Arc::make_mut(&mut start.checkpoint).bodies.nodes.list(differences);
            }
            let listed = start.checkpoint.bodies.nodes.listed.iter();
            listed.map(|state| (state.id, target_node(state.serial, state.entity, &state.parts.name))).collect()
        };
        for change in start.changes(target) {
            match change {
                &Change::Spawn { id, serial, entity } => {
                    nodes.insert(id, TargetNode { serial, saved: entity, name: None });
                }
                Change::Edit(id, Edit::Name(name)) => {
                    if let Some(node) = nodes.get_mut(id) {
                        node.name.clone_from(name);
                    }
                }
                Change::Despawn(id) => {
                    nodes.remove(id);
                }
                _ => {}
            }
        }
        nodes.into_values().collect()
    }

    /// The serial that the first node made after `target` gets.
    fn next_serial_at(&self, start: &ReplayStart, target: Target<'_>) -> u64 {
        let mut next = if start.from_present { self.bodies().next_serial } else { start.checkpoint.bodies.next_serial };
        for change in start.changes(target) {
            if let Change::Spawn { serial, .. } = change {
                next = next.max(serial.saturating_add(1));
            }
        }
        next
    }

    /// Assigns live entities to the target `nodes`, and despawns the entities that did not exist at `target`.
    fn keep_entities(
        &mut self,
        world: &mut World,
        nodes: &[TargetNode],
        changed: &[Id],
        mapping: &mut Mapping<'_>,
        target: TargetStep,
    ) -> Assignment {
        let same_world = matches!(mapping, Mapping::SameWorld);
        let bodies = self.simulation.bodies();
        let present = || changed.iter().filter_map(|&id| bodies.get(id)).map(|node| (node.serial, node.entity));
        let before: FxHashMap<u64, Entity> = present().collect();
        let mut released = if same_world { self.lifetimes.released(world) } else { BTreeMap::new() };
        // An entity that is tracked again, by a node that the restore leaves alone, is left alone too.
        released.retain(|_, entity| bodies.find(*entity).is_none_or(|id| changed.binary_search(&id).is_ok()));

        let mut after = FxHashMap::default();
        let mut assigned = FxHashSet::default();
        for node in nodes {
            let chosen = match mapping {
                Mapping::SameWorld => before.get(&node.serial).copied(),
                Mapping::Mapped(choose) => choose(node.saved, node.name.as_deref()),
            };
            if let Some(entity) = chosen
                && world.contains(entity)
                && assigned.insert(entity)
            {
                after.insert(node.serial, entity);
            }
        }
        if !released.is_empty() {
            // An entity may have had several joints in turn. Only the latest of them can still exist at the target.
            let serials: FxHashSet<u64> = nodes.iter().map(|node| node.serial).collect();
            for (&serial, &entity) in released.iter().rev() {
                if serials.contains(&serial) && !after.contains_key(&serial) && assigned.insert(entity) {
                    after.insert(serial, entity);
                }
            }
        }

        let candidates = || present().chain(released.iter().map(|(&serial, &entity)| (serial, entity)));
        let untracked = if same_world { self.lifetimes.existing_at(target, candidates()) } else { Default::default() };
        for (_, entity) in candidates() {
            if !assigned.contains(&entity) && !untracked.contains(&entity) {
                _ = world.despawn(entity);
            }
        }
        if same_world {
            self.components.despawn_absent(world, target.step, &assigned);
        }
        let untracked = untracked.into_iter().filter(|&entity| world.contains(entity)).collect();
        Assignment { before, after, untracked }
    }

    /// Runs the simulation from `start` to `target`, with `entities` by serial. Returns the first step that diverged.
    fn replay(
        &mut self,
        start: ReplayStart,
        target: Target<'_>,
        entities: &FxHashMap<u64, Entity>,
    ) -> Result<Option<u64>, Error> {
        // A node that is spawned and despawned on the way has no entity. Its handle must not be another node's.
        let assigned = LazyCell::new(|| entities.values().copied().collect::<FxHashSet<Entity>>());
        let has_own_handles = start.has_own_handles;
        let entity_for = |serial: u64, saved: Entity| match entities.get(&serial) {
            Some(&entity) => entity,
            None if has_own_handles && !assigned.contains(&saved) => saved,
            None => placeholder_entity(serial),
        };
        let Settings { all_events, explain_all, .. } = *self.bodies().settings();
        let rebuild = |simulation: &mut Simulation, mut snapshot: Arc<Snapshot>| {
            let mut settings = snapshot.settings();
            settings.all_events |= all_events;
            settings.explain_all = explain_all;
            snapshot.remap_entities(entity_for);
            simulation.rebuild(&snapshot, settings)
        };

        if !start.from_present {
            rebuild(&mut self.simulation, start.checkpoint)?;
        }
        let mut diverged_at = None;
        for (index, frame) in target.timeline.frames(start.step, target.step).enumerate() {
            let skip = if index == 0 { start.applied_changes } else { 0 };
            if !frame.replay(&mut self.simulation, skip, entity_for)? {
                diverged_at.get_or_insert(self.bodies().steps());
            }
        }
        match target.fallback {
            Some(state) if diverged_at.is_some() => rebuild(&mut self.simulation, Arc::clone(state))?,
            _ => self.simulation.apply(target.pending, entity_for),
        }
        Ok(diverged_at)
    }

    /// Writes the simulation, which is at `step`, into the world.
    fn write_world(
        &mut self,
        world: &mut World,
        nodes: &[TargetNode],
        assignment: &Assignment,
        unchanged: Dormant,
        step: u64,
    ) -> EntityMap {
        let mut map = EntityMap::default();
        for node in nodes {
            let entity = assignment.after[&node.serial];
            // A joint that broke in the replay has no node. Its entity is treated as it was when the joint first broke.
            if self.bodies().find(entity).is_none() && !assignment.untracked.contains(&entity) {
                Syncer::remove_physics(world, entity);
                if Syncer::despawn_if_bare(world, entity) {
                    continue;
                }
                self.lifetimes.note_release::<T>(world, node.serial, entity, step);
            }
            map.listed.insert(node.saved, entity);
        }
        let output = self.simulation.output().1;
        let Output { outcome, influences, .. } = std::mem::take(output);
        *output = Output { outcome, influences, ..Output::default() };
        let bodies = self.simulation.bodies();
        self.syncer.mirror::<T>(world, bodies, &bodies.changed_since(&unchanged));
        map.unchanged = unchanged;
        map
    }

    /// Takes the physics off the entities that had a node before the restore, and existed without one at `target`.
    fn take_back_nodes(&mut self, world: &mut World, assignment: &Assignment, target: TargetStep, origin: DVec3) {
        if assignment.untracked.is_empty() {
            return;
        }
        for (&serial, &entity) in &assignment.before {
            if assignment.untracked.contains(&entity) && self.bodies().find(entity).is_none() {
                self.lifetimes.take_back::<T>(world, serial, entity, target, origin);
            }
        }
    }

    /// Adds to `map` every handle that an entity has had, beside the one in the timeline.
    fn add_aliases(&mut self, map: &mut EntityMap, nodes: &[TargetNode], assignment: &Assignment) {
        let bodies = self.simulation.bodies();
        let history = &mut *self.history;
        let tracked_entity = |serial: u64| {
            let entity = *assignment.after.get(&serial)?;
            bodies.find(entity).map(|_| entity)
        };
        for (serial, alias) in history.aliases.iter() {
            if let Some(entity) = tracked_entity(serial) {
                map.listed.entry(alias).or_insert(entity);
            }
        }
        for node in nodes {
            let Some(entity) = tracked_entity(node.serial).filter(|&entity| entity != node.saved) else { continue };
            if assignment.before.get(&node.serial) != Some(&entity) {
                history.aliases.add(node.serial, node.saved, bodies.steps());
                history.aliases.add(node.serial, entity, bodies.steps());
            }
            // After a load the timeline has another world's handles, which must not hide this world's.
            if !history.is_from_recording {
                map.listed.insert(entity, entity);
            }
        }
    }
}

/// Spawns an entity for each of `nodes` that has none in `entities`. With `reuse_handles`, it tries the saved handles.
fn spawn_missing(world: &mut World, nodes: &[TargetNode], entities: &mut FxHashMap<u64, Entity>, reuse_handles: bool) {
    let mut missing: Vec<&TargetNode> = nodes.iter().filter(|node| !entities.contains_key(&node.serial)).collect();
    let spawned = if reuse_handles {
        // A joint that breaks in the replay may share its slot with a later node, which has the better claim.
        missing.sort_unstable_by_key(|node| std::cmp::Reverse(node.serial));
        respawn(world, &missing.iter().map(|node| node.saved).collect::<Vec<_>>())
    } else {
        missing.iter().map(|_| world.spawn(())).collect()
    };
    entities.extend(missing.iter().map(|node| node.serial).zip(spawned));
}
