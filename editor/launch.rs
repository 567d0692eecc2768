//! The builder that opens the editor.

use std::fmt::Debug;
use std::path::PathBuf;

use topple_physics::PhysicsSystemConfig;
use topple_scene::Scene;

use crate::edit::{Session, Settings, Source};
use crate::game::set_up;
use crate::panels::Workbench;
use crate::{Camera, Error, Game, SetupResult};

enum Content {
    Scene(Box<Scene>),
    Recording(PathBuf),
    Game(Source),
}

/// Opens the editor's window on a scene, a recording or a game. The [crate's front page](crate) has an example.
#[must_use = "an editor does nothing until it is run"]
pub struct Editor {
    content: Content,
    settings: Settings,
    config: Option<PhysicsSystemConfig>,
    hz: f32,
    camera: Option<Camera>,
    running: bool,
}

impl Editor {
    fn new(content: Content) -> Self {
        Self { content, settings: Settings::default(), config: None, hz: 60.0, camera: None, running: false }
    }

    /// Edits a scene. If the scene has a file, it is saved there, and reloaded when that file changes.
    pub fn scene(scene: Scene) -> Self {
        Self::new(Content::Scene(Box::new(scene)))
    }

    /// Shows a recording on the timeline.
    pub fn recording(path: impl Into<PathBuf>) -> Self {
        Self::new(Content::Recording(path.into()))
    }

    /// Runs a game under F4, with the inspector and the overlays.
    ///
    /// `setup` creates the game's world and state. It is called again for each run and reset, and the user's edits are
    /// applied to its result. So it should spawn the same entities in the same order each time.
    pub fn game<G: Game + 'static>(
        title: impl Into<String>,
        mut setup: impl FnMut() -> SetupResult<G> + 'static,
    ) -> Self {
        let setup = Box::new(move || set_up(&mut setup).map(|(world, game)| (world, Box::new(game) as Box<dyn Game>)));
        Self::new(Content::Game(Source::Game { title: title.into(), setup }))
    }

    /// Simulates with this config instead of the default one.
    pub fn with_config(mut self, config: PhysicsSystemConfig) -> Self {
        self.config = Some(config);
        self
    }

    /// Reads the config from this file, unless [`with_config`](Self::with_config) gives it. Either way the file is
    /// reloaded when it changes, and edited gravity is saved to it.
    pub fn with_config_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.settings.config_file = Some(path.into());
        self
    }

    /// Simulates on this many threads, whatever the config says.
    pub fn with_threads(mut self, threads: u32) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// Sets the number of steps per simulated second. The default is 60.
    pub fn with_hz(mut self, hz: f32) -> Self {
        self.hz = hz;
        self
    }

    /// Starts with this camera instead of framing the whole level.
    pub fn with_camera(mut self, camera: Camera) -> Self {
        self.camera = Some(camera).filter(Camera::is_usable);
        self
    }

    /// Sets whether the simulation starts at once, without F4.
    pub fn with_running(mut self, running: bool) -> Self {
        self.running = running;
        self
    }

    /// Shows one of the game's own components in the inspector, as its `Debug` text.
    pub fn show<T: hecs::Component + Debug>(mut self) -> Self {
        let path = std::any::type_name::<T>();
        let start = path.split('<').next().and_then(|outer| outer.rfind("::")).map_or(0, |colons| colons + 2);
        let name = &path[start..];
        self.settings
            .component_viewers
            .push((name, |entity| entity.get::<&T>().map(|component| format!("{:#?}", *component))));
        self
    }

    pub(crate) fn into_workbench(mut self) -> Result<Workbench, Error> {
        self.settings.set_hz(self.hz)?;
        match (self.config, &self.settings.config_file) {
            (Some(config), _) => self.settings.config = config,
            (None, Some(path)) => self.settings.config = PhysicsSystemConfig::load(path)?,
            (None, None) => {}
        }
        let (source, scene) = match self.content {
            Content::Scene(scene) => (Source::Scene, *scene),
            Content::Recording(path) => (Source::recording(path)?, Scene::default()),
            Content::Game(source) => (source, Scene::default()),
        };
        let default_config_file = topple_scene::find_config(None, scene.path());
        self.settings.config_is_pinned =
            self.settings.config_file.is_some() && self.settings.config_file != default_config_file;
        let mut session = Session::new(source, scene, self.settings)?;
        session.camera = self.camera.unwrap_or_default();
        session.set_running(self.running);
        Ok(Workbench::new(session, self.camera.is_none()))
    }

    /// Opens the window, and returns when the user has closed it. Call it once, from the main thread.
    pub fn run(self) -> Result<(), Error> {
        crate::app::run(self.into_workbench()?)
    }
}

impl Debug for Editor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Editor").field("hz", &self.hz).field("running", &self.running).finish_non_exhaustive()
    }
}
