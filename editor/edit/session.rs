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

/// A line for the status bar.
pub(crate) struct Notice {
    pub text: String,
    pub is_error: bool,
}

/// What loading went on past.
pub(super) struct Noted {
    pub warning: topple_scene::Warning,
    /// Whether an entity had its file, so that it ends when the last such entity goes.
    pub has_owner: bool,
}

pub(crate) struct Session {
    pub world: World,
    pub physics: PhysicsSystem,
    /// The last is the one that the inspector and the gizmo follow.
    pub selection: Vec<Entity>,
    pub camera: Camera,
    pub input: Input,
    /// Simulated seconds in a real one.
    pub speed: f32,
    pub notice: Option<Notice>,
    pub settings: Settings,
    pub files: Files,
    pub layers: LayerNames,
    /// Whether the handles work on the collider of the last selected entity.
    pub shapes_collider: bool,
    /// By [`Mark`](super::Mark), the entities that were given it.
    pub(super) marks: [HashSet<Entity>; 2],
    /// Changes whenever the world may have.
    pub revision: u64,
    /// The level's gravity, if it was edited and is not yet in the config file.
    pub(super) gravity: Option<Vec3>,
    pub(super) source: Source,
    pub(super) scene: Scene,
    pub(super) warnings: Vec<Noted>,
    /// A game's world as its set-up and the first sync made it, so that what a sync does is not taken for an edit.
    pub(super) original: Snapshot,
    pub(super) game: Option<Box<dyn Game>>,
    /// Of the level. A run has its own.
    pub(super) undo: Undo,
    pub(super) run: Option<Run>,
    /// Only the level that is open in a window has one.
    pub(super) rescuer: Option<Rescuer>,
    /// The rescue file that it was read from, until a rescuer takes that over.
    pub(super) recovered_from: Option<RescueFile>,
}

impl Session {
    pub fn new(mut source: Source, mut scene: Scene, mut settings: Settings) -> Result<Self, Error> {
        // A recording has its config within it.
        if matches!(source, Source::Recording { .. }) {
            (settings.config_file, settings.config_is_pinned) = (None, false);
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
            shapes_collider: false,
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
            session.install(world, 0)?;
            session.note_scene();
        }
        if session.is_game() {
            session.original = Snapshot::of(&session.world);
        }
        session.read_layer_names();
        Ok(session)
    }

    pub(super) fn read_layer_names(&mut self) {
        let beside = self.files.scene_path().or(self.settings.config_file.as_deref());
        let outcome = beside.map(LayerNames::read).transpose();
        self.layers = self.report(outcome).flatten().unwrap_or_default();
    }

    /// Puts `world` in place with a new physics system, which holds no trace of an earlier run.
    pub(super) fn install(&mut self, world: World, history: u32) -> Result<(), Error> {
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
            // The old stream has to end before the new one starts.
            self.physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
        }
        self.physics = PhysicsSystem::new(config)?;
        self.world = world;
        self.sync();
        Ok(())
    }

    pub(super) fn sync(&mut self) {
        self.physics.sync(&mut self.world);
        self.touch();
    }

    pub(super) fn touch(&mut self) {
        self.selection.retain(|&entity| self.world.contains(entity));
        self.revision += 1;
    }

    pub fn is_game(&self) -> bool {
        matches!(self.source, Source::Game { .. })
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.source, Source::Recording { .. })
    }

    pub fn say(&mut self, text: impl ToString) {
        self.notice = Some(Notice { text: text.to_string(), is_error: false });
    }

    /// Shows the error, if there is one.
    pub fn report<T>(&mut self, outcome: Result<T, impl ToString>) -> Option<T> {
        outcome.map_err(|error| self.notice = Some(Notice { text: error.to_string(), is_error: true })).ok()
    }

    /// In the order in which they were made.
    pub fn entities(&self) -> Vec<Entity> {
        let mut entities: Vec<_> = self.world.iter().map(|entity| entity.entity()).collect();
        entities.sort_unstable_by_key(|entity| entity.id());
        entities
    }

    /// A click: `entity` alone, or with `toggle` in or out of the selection.
    pub fn select(&mut self, entity: Option<Entity>, toggle: bool) {
        if !toggle {
            self.selection.clear();
        }
        match self.selection.iter().position(|&selected| Some(selected) == entity) {
            Some(index) => _ = self.selection.remove(index),
            None => self.selection.extend(entity.filter(|&entity| self.world.contains(entity))),
        }
    }

    /// One undoable edit.
    pub fn set_gravity(&mut self, gravity: Vec3) {
        let before = self.physics.gravity();
        self.apply_gravity(gravity);
        let mut step = Step::new("Gravity", Vec::new(), [(); 2].map(|()| self.selection.clone()));
        step.gravity = Some([before, self.physics.gravity()]);
        self.push(step);
    }

    pub(super) fn apply_gravity(&mut self, gravity: Vec3) {
        let outcome = self.physics.set_gravity(gravity);
        if self.report(outcome).is_some() && self.run.is_none() {
            self.gravity = Some(gravity).filter(|&gravity| gravity != self.settings.config.gravity);
        }
        self.sync();
    }

    /// Makes one undoable edit. `work` may return a new selection.
    pub fn edit(&mut self, label: &'static str, work: impl FnOnce(&mut Edit) -> Option<Vec<Entity>>) {
        let selected = self.selection.clone();
        let mut edit = Edit::new(&mut self.world);
        self.selection = work(&mut edit).unwrap_or_else(|| selected.clone());
        let mut changes = edit.into_changes();
        if changes.is_empty() {
            return;
        }
        self.notice = None;
        // The sync removes a joint that has lost an end, and undo has to bring that back too.
        let joints: Vec<_> = self.world.query::<Entity>().with::<&Joint>().iter().collect();
        let joints: Vec<_> = joints.into_iter().map(|entity| (entity, Record::of(&self.world, entity))).collect();
        self.settle(&changes);
        for (entity, before) in joints.into_iter().filter(|&(entity, _)| !self.world.satisfies::<&Joint>(entity)) {
            let after = Record::of(&self.world, entity);
            match changes.iter_mut().find(|change| change.entity == entity) {
                Some(change) => change.after = after,
                None => changes.push(Change { entity, before, after }),
            }
        }
        let selections = [selected, self.selection.clone()];
        self.push(Step::new(label, changes, selections));
    }

    /// Makes a step that has been done one that can be undone.
    pub(super) fn push(&mut self, step: Step) {
        let of_level = self.run.is_none().then(|| step.changes.clone());
        self.undo_mut().push(step);
        of_level.inspect(|changes| self.back_up(changes));
    }

    /// Brings the physics up to date with changes that are in the world already.
    pub(super) fn settle(&mut self, changes: &[Change]) {
        // A game may have opted an entity out of the search for edits.
        changes.iter().for_each(|change| self.physics.mark_changed(change.entity));
        match &mut self.run {
            Some(run) => run.timeline.note_edit(&self.world, self.physics.step_count(), changes),
            None => self.world.query_mut::<&mut Joint>().into_iter().for_each(Joint::rebind),
        }
        self.sync();
    }

    fn undo_mut(&mut self) -> &mut Undo {
        self.run.as_mut().map_or(&mut self.undo, |run| &mut run.undo)
    }

    fn next_label(&self, redo: bool) -> Option<&'static str> {
        self.run.as_ref().map_or(&self.undo, |run| &run.undo).next(redo).map(|step| step.label)
    }

    /// Later edits are a step of their own.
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
        self.travel(false);
    }

    pub fn redo(&mut self) {
        self.travel(true);
    }

    fn travel(&mut self, redo: bool) {
        let Some(step) = self.undo_mut().next(redo) else { return };
        let (label, selection) = (step.label, step.selections[usize::from(redo)].clone());
        let gravity = step.gravity.map(|gravity| gravity[usize::from(redo)]);
        let mut changes = if redo { step.changes.clone() } else { step.changes.iter().map(Change::reversed).collect() };
        // Removals free the slots that the spawns need.
        changes.sort_by_key(|change| change.after.is_some());
        if self.run.is_some() && changes.iter().any(Change::is_structural) {
            let slots = self.entities().into_iter().map(|entity| (entity.id(), entity)).collect();
            if changes.iter().any(|change| change.is_blocked(&slots)) {
                self.report(Err::<(), _>(format!(
                    "\"{label}\" cannot be taken back: the run has since reused its entities"
                )));
                return;
            }
        }
        changes.iter().for_each(|change| change.apply(&mut self.world));
        self.undo_mut().pass(redo);
        self.selection = selection;
        self.settle(&changes);
        gravity.into_iter().for_each(|gravity| self.apply_gravity(gravity));
        if self.run.is_none() {
            self.back_up(&changes);
        }
        self.say(format!("{}: {label}", if redo { "Redone" } else { "Undone" }));
    }

    pub fn step_duration(&self) -> Duration {
        Duration::from_secs_f32(self.settings.clock.dt())
    }
}
