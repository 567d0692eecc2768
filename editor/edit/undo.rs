//! The undo stack, and the transaction through which every edit goes.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Joint, Parent, Transform};
use topple_scene::RagdollSource;

use super::record::{Change, Record};

/// How many undo steps are kept.
const MAX_STEPS: usize = 1000;

/// A transaction on a world. It remembers each entity's state from before its first change.
pub(crate) struct Edit<'a> {
    world: &'a mut World,
    before: BTreeMap<Entity, Option<Record>>,
    /// Whether the changes are complete as they are, so that no ragdoll is rebuilt and no part is mirrored for them.
    pub is_complete: bool,
}

impl<'a> Edit<'a> {
    pub(super) fn new(world: &'a mut World) -> Self {
        Self { world, before: BTreeMap::new(), is_complete: false }
    }

    pub fn world(&self) -> &World {
        self.world
    }

    /// Each entity that has been touched so far, as it was before.
    pub fn touched(&self) -> &BTreeMap<Entity, Option<Record>> {
        &self.before
    }

    pub fn change(&mut self, entity: Entity, change: impl FnOnce(&mut Record)) {
        let Some(before) = Record::of(self.world, entity) else { return };
        let mut after = before.clone();
        change(&mut after);
        self.before.entry(entity).or_insert_with(|| Some(before.clone()));
        Change { entity, before: Some(before), after: Some(after) }.apply(self.world);
    }

    pub fn spawn(&mut self, record: &Record) -> Entity {
        let entity = record.spawn(self.world);
        self.before.insert(entity, None);
        entity
    }

    pub fn despawn(&mut self, entity: Entity) {
        self.before.entry(entity).or_insert_with(|| Record::of(self.world, entity));
        _ = self.world.despawn(entity);
    }

    /// Rebuilds the bodies of each ragdoll whose settings or scale this edit changed.
    fn update_ragdolls(&mut self) {
        let key = |record: &Record| record.ragdoll.zip(record.transform.map(|transform| transform.scale));
        let changed = |(&root, before): (&Entity, &Option<Record>)| {
            let before = key(before.as_ref()?);
            (before != key(&Record::of(self.world, root)?)).then_some((root, before))
        };
        let roots: Vec<_> = self.before.iter().filter_map(changed).collect();
        if roots.is_empty() {
            return;
        }
        for entity in &mut self.world.query::<Entity>().with::<hecs::Or<&Parent, &Joint>>() {
            self.before.entry(entity).or_insert_with(|| Record::of(self.world, entity));
        }
        for (root, before) in roots {
            let spawned = RagdollSource::update::<Transform>(self.world, root, before);
            self.before.extend(spawned.into_iter().map(|entity| (entity, None)));
        }
    }

    pub(super) fn into_changes(mut self) -> Vec<Change> {
        if !self.is_complete {
            self.update_ragdolls();
        }
        let change = |(entity, before)| Change { entity, before, after: Record::of(self.world, entity) };
        self.before.into_iter().map(change).filter(|change| change.before != change.after).collect()
    }
}

/// One undoable action.
#[derive(Clone)]
pub(super) struct Step {
    /// Identifies the state after this step.
    id: u64,
    pub label: &'static str,
    pub changes: Vec<Change>,
    /// The selection before and after.
    pub selections: [Vec<Entity>; 2],
    /// Gravity before and after, if the step may have changed it.
    pub gravity: Option<[Vec3; 2]>,
}

impl Step {
    pub fn new(label: &'static str, changes: Vec<Change>, selections: [Vec<Entity>; 2]) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), label, changes, selections, gravity: None }
    }

    /// Merges the step that came directly before into this one.
    fn merge_earlier(&mut self, earlier: Self) {
        let mut merged: BTreeMap<_, _> = earlier.changes.into_iter().map(|change| (change.entity, change)).collect();
        for change in self.changes.drain(..) {
            merged.entry(change.entity).and_modify(|known| known.after = change.after.clone()).or_insert(change);
        }
        self.changes = merged.into_values().filter(|change| change.before != change.after).collect();
        let [selection_before, _] = earlier.selections;
        self.selections[0] = selection_before;
        if let Some([first, last]) = earlier.gravity {
            self.gravity = Some([first, self.gravity.map_or(last, |[_, now]| now)]);
        }
    }
}

#[derive(Default)]
pub(super) struct Undo {
    done: Vec<Step>,
    undone: Vec<Step>,
    /// The id of the state before the oldest step.
    base_state: u64,
    /// Whether the gesture that made the last step is still going on.
    in_gesture: bool,
}

impl Undo {
    /// An id of the current state. Equal ids mean equal worlds, so undoing back to a save counts as saved.
    pub fn state(&self) -> u64 {
        self.done.last().map_or(self.base_state, |step| step.id)
    }

    /// The steps that can be undone, oldest first.
    pub fn done(&self) -> &[Step] {
        &self.done
    }

    /// Adds a step. Steps with the same label within one gesture are merged.
    pub fn push(&mut self, mut step: Step) {
        if let Some(earlier) = self.done.pop_if(|last| self.in_gesture && last.label == step.label) {
            step.merge_earlier(earlier);
        }
        if step.gravity.is_some_and(|[before, after]| before == after) {
            step.gravity = None;
        }
        self.undone.clear();
        self.in_gesture = !step.changes.is_empty() || step.gravity.is_some();
        if self.in_gesture {
            self.done.push(step);
        }
        if self.done.len() > MAX_STEPS {
            self.base_state = self.done.remove(0).id;
        }
    }

    /// Drops all steps, but keeps the current state's id.
    pub fn clear(&mut self) {
        *self = Self { base_state: self.state(), ..Self::default() };
    }

    pub fn end_gesture(&mut self) {
        self.in_gesture = false;
    }

    /// The step that would be undone next, or with `redo` redone next.
    pub fn next(&self, redo: bool) -> Option<&Step> {
        if redo { self.undone.last() } else { self.done.last() }
    }

    /// Moves [`Self::next`] to the other stack.
    pub fn move_next(&mut self, redo: bool) {
        self.in_gesture = false;
        if redo { self.done.extend(self.undone.pop()) } else { self.undone.extend(self.done.pop()) }
    }

    /// Remaps the entity handles of all steps, after the world has been replaced.
    pub fn map_entities(&mut self, mut map: impl FnMut(Entity) -> Entity) {
        for record in self.records_mut() {
            record.map_entities(&mut map);
        }
        for step in self.done.iter_mut().chain(&mut self.undone) {
            let changed = step.changes.iter_mut().map(|change| &mut change.entity);
            for entity in changed.chain(step.selections.iter_mut().flatten()) {
                *entity = map(*entity);
            }
        }
    }

    pub fn records_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        let changes = self.done.iter_mut().chain(&mut self.undone).flat_map(|step| &mut step.changes);
        changes.flat_map(|change| [&mut change.before, &mut change.after]).flatten()
    }
}
