//! One open level: its world, its physics, the selection, and undo.

use std::collections::HashSet;
use std::time::Duration;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Joint, PhysicsSystem, PhysicsSystemConfig};
use topple_scene::Scene;

use super::Source;
use super::layers::LayerNames;
use super::record::{Change, Record, Snapshot};
use super::run::Run;
use super::settings::Settings;
use super::undo::{Edit, Step, Undo};
use super::watched::Files;
use crate::rescue::{RescueFile, Rescuer};
use crate::{Camera, Error, Game, Input, output};

/// A message for the status bar.
pub(crate) struct Notice {
    pub text: String,
    pub is_error: bool,
}

/// A warning from loading a file, which did not stop the load.
pub(super) struct LoadWarning {
    pub warning: topple_scene::Warning,
    /// Whether an entity used the warning's file. If so, the warning is hidden once no entity uses that file.
    pub has_owner: bool,
}

/// One open level and everything that the editor knows about it.
pub(crate) struct Session {
    pub world: World,
    pub physics: PhysicsSystem,
    /// The selected entities. The inspector and the gizmo follow the last one.
    pub selection: Vec<Entity>,
    pub camera: Camera,
    pub input: Input,
    /// Simulated seconds per real second.
    pub speed: f32,
    pub notice: Option<Notice>,
    pub settings: Settings,
    pub files: Files,
    pub layers: LayerNames,
    /// Whether the gizmo edits the collider of the last selected entity, in place of its transform.
    pub edits_collider: bool,
    /// The hidden and the locked entities, indexed by [`Mark`](super::Mark).
    pub(super) marks: [HashSet<Entity>; 2],
    /// A counter that goes up whenever the world may have changed.
    pub revision: u64,
    /// The level's gravity, if it was edited and is not yet in the config file.
    pub(super) gravity: Option<Vec3>,
    pub(super) source: Source,
    pub(super) scene: Scene,
    pub(super) warnings: Vec<LoadWarning>,
    /// A game's world after its set-up and the first sync. Edits are found by comparing with it, so what the sync wrote
    /// does not count as an edit.
    pub(super) original: Snapshot,
    pub(super) game: Option<Box<dyn Game>>,
    /// The level's undo stack. A run has a separate one.
    pub(super) undo: Undo,
    pub(super) run: Option<Run>,
    /// Writes the rescue file. Only the level that is open in a window has a rescuer.
    pub(super) rescuer: Option<Rescuer>,
    /// The rescue file that this level was read from, until a rescuer adopts the file.
    pub(super) recovered_from: Option<RescueFile>,
}

impl Session {
    pub fn new(mut source: Source, mut scene: Scene, mut settings: Settings) -> Result<Self, Error> {
        // A recording contains its own config.
        if matches!(source, Source::Recording { .. }) {
            settings.config_file = None;
            settings.config_is_pinned = false;
        }
        let (world, game) = source.original(&mut scene)?;
        let mut session = Self {
            original: Snapshot::default(),
            world: World::new(),
            physics: PhysicsSystem::new(PhysicsSystemConfig::default())?,
            selection: Vec::new(),
            camera: Camera::default(),
            input: Input::default(),
            speed: 1.0,
            notice: None,
            files: Files::new(&scene, settings.config_file.as_deref()),
            layers: LayerNames::default(),
            edits_collider: false,
            marks: Default::default(),
            revision: 0,
            gravity: None,
            warnings: Vec::new(),
            game,
            undo: Undo::default(),
            run: None,
            rescuer: None,
            recovered_from: None,
            settings,
            source,
            scene,
        };
        if session.is_recording() {
            session.open_recording()?;
        } else {
            session.replace_world(world, 0)?;
            session.watch_scene();
        }
        if session.is_game() {
            session.original = Snapshot::of(&session.world);
        }
        session.read_layer_names();
        Ok(session)
    }

    pub(super) fn read_layer_names(&mut self) {
        let neighbour_file = self.files.scene_path().or(self.settings.config_file.as_deref());
        let outcome = neighbour_file.map(LayerNames::read).transpose();
        self.layers = self.report(outcome).flatten().unwrap_or_default();
    }

    /// Replaces the world and creates a new physics system, so that no state of an earlier run remains.
    /// `history` is the number of steps that the physics system keeps.
    pub(super) fn replace_world(&mut self, world: World, history: u32) -> Result<(), Error> {
        let mut config = self.settings.config.clone();
        config.gravity = self.gravity.unwrap_or(config.gravity);
        config.threads = self.settings.threads.unwrap_or(config.threads);
        config.query_history.get_or_insert(config.history);
        config.history = history;
        // A game must see the events that it will see when it ships, and no others.
        config.all_events |= !self.is_game();
        config.explain_all = true;
        config.validate()?;
        output::check_pvd(&config, &self.watched_files())?;
        if config.pvd_port.is_some() || config.pvd_file.is_some() {
            // The old PVD stream has to end before the new one starts.
            self.physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
        }
        self.physics = PhysicsSystem::new(config)?;
        self.world = world;
        self.sync();
        Ok(())
    }

    /// Applies edits of the world to the physics system.
    pub(super) fn sync(&mut self) {
        self.physics.sync(&mut self.world);
        self.bump_revision();
    }

    /// Records that the world may have changed, and deselects entities that no longer exist.
    pub(super) fn bump_revision(&mut self) {
        self.selection.retain(|&entity| self.world.contains(entity));
        self.revision += 1;
    }

    pub fn is_game(&self) -> bool {
        matches!(self.source, Source::Game { .. })
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.source, Source::Recording { .. })
    }

    /// Shows `text` in the status bar.
    pub fn show_message(&mut self, text: impl ToString) {
        self.notice = Some(Notice { text: text.to_string(), is_error: false });
    }

    /// Returns the value of `outcome`, or shows its error in the status bar and returns `None`.
    pub fn report<T>(&mut self, outcome: Result<T, impl ToString>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.show_error(error);
                None
            }
        }
    }

    /// Shows `error` in the status bar.
    pub fn show_error(&mut self, error: impl ToString) {
        self.notice = Some(Notice { text: error.to_string(), is_error: true });
    }

    /// All entities, in the order in which they were spawned.
    pub fn entities(&self) -> Vec<Entity> {
        let mut entities: Vec<_> = self.world.iter().map(|entity| entity.entity()).collect();
        entities.sort_unstable_by_key(|entity| entity.id());
        entities
    }

    /// Selects only `entity`. With `toggle`, adds it to the selection or removes it instead.
    pub fn select(&mut self, entity: Option<Entity>, toggle: bool) {
        if !toggle {
            self.selection.clear();
        }
        match self.selection.iter().position(|&selected| Some(selected) == entity) {
            Some(index) => _ = self.selection.remove(index),
            None => {
                if let Some(entity) = entity
                    && self.world.contains(entity)
                {
                    self.selection.push(entity);
                }
            }
        }
    }

    /// Changes gravity, as one undo step.
    pub fn set_gravity(&mut self, gravity: Vec3) {
        let before = self.physics.gravity();
        self.apply_gravity(gravity);
        let mut step = Step::new("Gravity", Vec::new(), [self.selection.clone(), self.selection.clone()]);
        step.gravity = Some([before, self.physics.gravity()]);
        self.push_undo(step);
    }

    /// Changes gravity without an undo step. Outside a run, the new value counts as an unsaved edit.
    pub(super) fn apply_gravity(&mut self, gravity: Vec3) {
        let outcome = self.physics.set_gravity(gravity);
        if self.report(outcome).is_some() && self.run.is_none() {
            self.gravity = (gravity != self.settings.config.gravity).then_some(gravity);
        }
        self.sync();
    }

    /// Runs `work` as one undo step. `work` may return a new selection.
    pub fn edit(&mut self, label: &'static str, work: impl FnOnce(&mut Edit) -> Option<Vec<Entity>>) {
        let selected = self.selection.clone();
        let mut edit = Edit::new(&mut self.world);
        self.selection = work(&mut edit).unwrap_or_else(|| selected.clone());
        let mut changes = edit.into_changes();
        if changes.is_empty() {
            return;
        }
        self.notice = None;
        // The sync removes a joint that has lost one of its bodies. Record that too, so that undo restores the joint.
        let joints: Vec<_> = self.world.query::<Entity>().with::<&Joint>().iter().collect();
        let joints: Vec<_> = joints.into_iter().map(|entity| (entity, Record::of(&self.world, entity))).collect();
        self.sync_changes(&changes);
        for (entity, before) in joints.into_iter().filter(|&(entity, _)| !self.world.satisfies::<&Joint>(entity)) {
            let after = Record::of(&self.world, entity);
            match changes.iter_mut().find(|change| change.entity == entity) {
                Some(change) => change.after = after,
                None => changes.push(Change { entity, before, after }),
            }
        }
        let selections = [selected, self.selection.clone()];
        self.push_undo(Step::new(label, changes, selections));
    }

    /// Puts a step that has already been applied on the undo stack.
    pub(super) fn push_undo(&mut self, step: Step) {
        let level_changes = self.run.is_none().then(|| step.changes.clone());
        self.undo_mut().push(step);
        if let Some(changes) = level_changes {
            self.update_rescue_file(&changes);
        }
    }

    /// Updates the physics system with `changes`, which have already been applied to the world.
    pub(super) fn sync_changes(&mut self, changes: &[Change]) {
        // A game may have marked an entity `Unwatched`, so the sync would not notice its change.
        for change in changes {
            self.physics.mark_changed(change.entity);
        }
        if let Some(run) = &mut self.run {
            run.timeline.record_edit(&self.world, self.physics.step_count(), changes);
        } else {
            for joint in self.world.query_mut::<&mut Joint>() {
                joint.rebind();
            }
        }
        self.sync();
    }

    /// The undo stack of the run if there is one, or else that of the level.
    fn undo_mut(&mut self) -> &mut Undo {
        self.run.as_mut().map_or(&mut self.undo, |run| &mut run.undo)
    }

    fn next_label(&self, redo: bool) -> Option<&'static str> {
        self.run.as_ref().map_or(&self.undo, |run| &run.undo).next(redo).map(|step| step.label)
    }

    /// Ends the current gesture, such as a drag, so that the next edit starts a new undo step.
    pub fn end_gesture(&mut self) {
        self.undo_mut().end_gesture();
    }

    pub fn undo_label(&self) -> Option<&'static str> {
        self.next_label(false)
    }

    pub fn redo_label(&self) -> Option<&'static str> {
        self.next_label(true)
    }

    pub fn undo(&mut self) {
        self.undo_or_redo(false);
    }

    pub fn redo(&mut self) {
        self.undo_or_redo(true);
    }

    fn undo_or_redo(&mut self, redo: bool) {
        let Some(step) = self.undo_mut().next(redo) else { return };
        let label = step.label;
        let selection = step.selections[usize::from(redo)].clone();
        let gravity = step.gravity.map(|gravity| gravity[usize::from(redo)]);
        let mut changes = if redo { step.changes.clone() } else { step.changes.iter().map(Change::reversed).collect() };
        // Despawns go first, because they free the entity ids that the spawns need.
        changes.sort_by_key(|change| change.after.is_some());
        if self.run.is_some() && changes.iter().any(Change::is_structural) {
            let slots = self.entities().into_iter().map(|entity| (entity.id(), entity)).collect();
            if changes.iter().any(|change| change.is_blocked(&slots)) {
                self.show_error(format!("\"{label}\" cannot be undone or redone: the run has reused its entity ids"));
                return;
            }
        }
        for change in &changes {
            change.apply(&mut self.world);
        }
        self.undo_mut().move_next(redo);
        self.selection = selection;
        self.sync_changes(&changes);
        if let Some(gravity) = gravity {
            self.apply_gravity(gravity);
        }
        if self.run.is_none() {
            self.update_rescue_file(&changes);
        }
        self.show_message(format!("{}: {label}", if redo { "Redone" } else { "Undone" }));
    }

    pub fn step_duration(&self) -> Duration {
        Duration::from_secs_f32(self.settings.clock.dt())
    }
}
