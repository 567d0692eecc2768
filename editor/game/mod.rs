//! A game's own code, run by the editor or with no window.

mod headless;
mod input;
mod rules;
mod tick;

pub use headless::Headless;
pub use input::{Input, Key};
pub(crate) use rules::set_up;
pub use rules::{Game, SetupResult};
pub(crate) use tick::Hud;
pub use tick::Tick;
