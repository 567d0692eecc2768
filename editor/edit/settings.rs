//! What outlasts a level.

use std::path::PathBuf;

use hecs::EntityRef;
use topple_physics::{FixedClock, PhysicsSystemConfig};

use crate::Error;

/// Shows one of a game's own components: its name, and its text if the entity has one.
pub(crate) type Shown = (&'static str, fn(EntityRef) -> Option<String>);

/// What the caller chose, which outlasts the level.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub config: PhysicsSystemConfig,
    pub config_file: Option<PathBuf>,
    /// Whether that file was asked for, and so is that of every level. Otherwise each level has the one beside it.
    pub config_is_pinned: bool,
    pub threads: Option<u32>,
    pub clock: FixedClock,
    pub shown: Vec<Shown>,
}

impl Settings {
    pub fn set_hz(&mut self, hz: f32) -> Result<(), Error> {
        // A run keeps real time down to 5 frames a second, at any step rate.
        self.clock = FixedClock::new(hz)?.with_max_steps((hz / 5.0).ceil() as u32);
        Ok(())
    }
}
