//! The editor's error type.

use std::path::PathBuf;

/// Why the editor could not open, or an image could not be rendered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no X11 or Wayland display to open a window on.
    #[error("there is no display to open a window on: neither DISPLAY nor WAYLAND_DISPLAY names one that answers")]
    NoDisplay,
    /// No graphics driver was found. The message says what to install.
    #[error(
        "no graphics adapter was found. Install your GPU's driver with Vulkan, Metal or DirectX 12 support. \
         With no GPU, Mesa draws in software: `sudo apt install mesa-vulkan-drivers` on Debian and Ubuntu, \
         `sudo dnf install mesa-vulkan-drivers` on Fedora, `sudo pacman -S vulkan-swrast` on Arch"
    )]
    NoAdapter,
    /// The window system or the graphics driver refused something.
    #[error("graphics: {0}")]
    Graphics(String),
    /// A file could not be read or written.
    #[error("{}: {message}", path.display())]
    #[non_exhaustive]
    File {
        /// The file's path.
        path: PathBuf,
        /// What went wrong.
        message: String,
    },
    /// A game's set-up function failed, or its tick panicked.
    #[error("the game stopped: {0}")]
    Game(String),
    /// A scene or a mesh could not be loaded or saved.
    #[error(transparent)]
    Scene(#[from] topple_scene::Error),
    /// The physics system refused a config or a step.
    #[error(transparent)]
    Physics(#[from] topple_physics::Error),
}

impl From<topple_physics::Invalid> for Error {
    fn from(invalid: topple_physics::Invalid) -> Self {
        Self::Physics(invalid.into())
    }
}

impl Error {
    pub(crate) fn graphics(cause: impl ToString) -> Self {
        Self::Graphics(cause.to_string())
    }

    pub(crate) fn file(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::File { path: path.into(), message: cause.to_string() }
    }
}
