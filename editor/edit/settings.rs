//! The settings that carry over from one level to the next.

use std::path::PathBuf;

use hecs::EntityRef;
use topple_physics::{FixedClock, PhysicsSystemConfig};

use crate::Error;

/// The name of one of a game's own components, and a function that formats it if the entity has it.
pub(crate) type ComponentViewer = (&'static str, fn(EntityRef) -> Option<String>);

/// The options that the editor was started with.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub config: PhysicsSystemConfig,
    pub config_file: Option<PathBuf>,
    /// Whether the user named the config file, so that every level uses it. Otherwise a level uses the config beside
    /// it.
    pub config_is_pinned: bool,
    pub threads: Option<u32>,
    pub clock: FixedClock,
    pub component_viewers: Vec<ComponentViewer>,
}

impl Settings {
    pub fn set_hz(&mut self, hz: f32) -> Result<(), Error> {
        // Allow enough steps per frame to keep real time down to 5 frames per second.
        self.clock = FixedClock::new(hz)?.with_max_steps((hz / 5.0).ceil() as u32);
        Ok(())
    }
}
