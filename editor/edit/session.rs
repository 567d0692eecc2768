//! One open level: its world, its physics, the selection, and the types that hold the rest.

use std::time::Duration;

use hecs::{Entity, World};
use topple_physics::{PhysicsSystem, PhysicsSystemConfig};
use topple_scene::Scene;

use super::backup::Backup;
use super::document::Document;
use super::layers::LayerNames;
use super::marks::Marks;
use super::record::Snapshot;
use super::run::Run;
use super::settings::Settings;
use super::source::Source;
use super::status::Status;
use super::warnings::LoadWarnings;
use super::watched::Files;
use crate::{Camera, Error, Game, Input, output};

/// One open level and everything that the editor knows about it.
///
/// Its own methods are those that coordinate several of its parts, in `editing`, `play`, `seek`, `files` and `reload`.
pub(crate) struct Session {
    /// The level's entities, or during a run those of the run.
    pub world: World,
    pub physics: PhysicsSystem,
    /// A counter that goes up whenever the world may have changed.
    pub revision: u64,
    /// The selected entities. The inspector and the gizmo follow the last one.
    pub selection: Vec<Entity>,
    /// Whether the gizmo edits the collider of the last selected entity, in place of its transform.
    pub edits_collider: bool,
    /// Whether an edit of a ragdoll's part or joint is repeated on its other side.
    pub mirrors_parts: bool,
    pub marks: Marks,
    pub camera: Camera,
    pub input: Input,
    /// Simulated seconds per real second.
    pub speed: f32,
    pub status: Status,
    pub settings: Settings,
    pub files: Files,
    pub layers: LayerNames,
    pub warnings: LoadWarnings,
    pub backup: Backup,
    pub(super) document: Document,
    pub(super) game: Option<Box<dyn Game>>,
    pub(super) run: Option<Run>,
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
            world: World::new(),
            physics: PhysicsSystem::new(PhysicsSystemConfig::default())?,
            revision: 0,
            selection: Vec::new(),
            edits_collider: false,
            mirrors_parts: true,
            marks: Marks::default(),
            camera: Camera::default(),
            input: Input::default(),
            speed: 1.0,
            status: Status::default(),
            files: Files::new(&scene, settings.config_file.as_deref()),
            settings,
            layers: LayerNames::default(),
            warnings: LoadWarnings::default(),
            backup: Backup::default(),
            document: Document::new(source, scene),
            game,
            run: None,
        };
        if session.is_recording() {
            session.open_recording()?;
        } else {
            session.replace_world(world, 0)?;
            session.watch_scene();
        }
        if session.is_game() {
            session.document.original = Snapshot::of(&session.world);
        }
        session.read_layer_names();
        Ok(session)
    }

    pub(super) fn read_layer_names(&mut self) {
        let neighbour_file = self.files.scene_path().or(self.settings.config_file.as_deref());
        let outcome = neighbour_file.map(LayerNames::read).transpose();
        self.layers = self.status.report(outcome).flatten().unwrap_or_default();
    }

    /// Replaces the world and creates a new physics system, so that no state of an earlier run remains.
    /// `history` is the number of steps that the physics system keeps.
    pub(super) fn replace_world(&mut self, world: World, history: u32) -> Result<(), Error> {
        let mut config = self.settings.config.clone();
        config.gravity = self.document.unsaved_gravity.unwrap_or(config.gravity);
        config.threads = self.settings.threads.unwrap_or(config.threads);
        config.query_history.get_or_insert(config.history);
        config.history = history;
        // A game must see the events that it will see when it ships, and no others.
        config.all_events |= !self.is_game();
        config.explain_all = true;
        config.validate()?;
        output::check_pvd(&config, &self.files.paths())?;
        if config.pvd_port.is_some() || config.pvd_file.is_some() {
            // The old PVD stream has to end before the new one starts.
            self.physics = PhysicsSystem::new(PhysicsSystemConfig::default())?;
        }
        self.physics = PhysicsSystem::new(config)?;
        self.physics.pass_to_pieces::<topple_scene::Color>();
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
        self.document.is_game()
    }

    pub fn is_recording(&self) -> bool {
        self.document.is_recording()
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

    pub fn step_duration(&self) -> Duration {
        Duration::from_secs_f32(self.settings.clock.dt())
    }
}
