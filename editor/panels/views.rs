//! Remembers how each level was last viewed. That is the user's own, so it is kept outside the project.

use std::path::{Path, PathBuf};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use topple_physics::disk;

use crate::Camera;
use crate::draw::Shading;

/// How many levels are remembered.
const MAX_VIEWS: usize = 200;

/// The view of one level.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct View {
    level: PathBuf,
    focus: Vec3,
    distance: f32,
    yaw: f32,
    pitch: f32,
    orthographic: bool,
    pub shading: Shading,
}

impl View {
    /// `None` if the file was edited into something that shows nothing.
    pub fn camera(&self) -> Option<Camera> {
        let Self { focus, distance, yaw, pitch, orthographic, .. } = *self;
        Some(Camera { focus, distance, yaw, pitch, orthographic, ..Camera::default() }).filter(Camera::is_usable)
    }
}

/// The file that holds the views, with the latest first. Losing it loses no work, so its errors are ignored.
pub(crate) struct ViewFile(pub PathBuf);

impl ViewFile {
    /// The file in the user's folder for the state of programs.
    pub fn of_user() -> Option<Self> {
        let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|folder| folder.is_absolute());
        let in_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
        let folder = variable("XDG_STATE_HOME")
            .or_else(|| variable("LOCALAPPDATA"))
            .or_else(|| Some(std::env::home_dir()?.join(in_home)))?;
        Some(Self(folder.join("topple").join("views.json")))
    }

    fn read(&self) -> Vec<View> {
        std::fs::read(&self.0).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub(super) fn recall(&self, level: &Path) -> Option<View> {
        let level = level.canonicalize().ok()?;
        self.read().into_iter().find(|view| view.level == level)
    }

    pub(super) fn remember(&self, level: &Path, camera: Camera, shading: Shading) {
        let Ok(level) = level.canonicalize() else { return };
        let Camera { focus, distance, yaw, pitch, orthographic, .. } = camera;
        // It is read again, because other editors share it.
        let mut views = self.read();
        views.retain(|view| view.level != level);
        views.insert(0, View { level, focus, distance, yaw, pitch, orthographic, shading });
        views.truncate(MAX_VIEWS);
        if let (Ok(text), Some(folder)) = (serde_json::to_vec(&views), self.0.parent()) {
            _ = std::fs::create_dir_all(folder);
            _ = disk::replace(&self.0, disk::Kind::text("a list of views", |_| true), &text);
        }
    }
}
