//! The two parts of a game: a set-up function, and code that runs in each tick.

use super::tick::Tick;
use crate::Error;

/// A game's state and rules. Every `FnMut(&mut Tick)` implements it.
pub trait Game {
    /// Runs before each physics step.
    fn tick(&mut self, tick: &mut Tick);
}

impl<F: FnMut(&mut Tick)> Game for F {
    fn tick(&mut self, tick: &mut Tick) {
        self(tick);
    }
}

/// What a game's set-up function returns: its world before the first step, and its state.
pub type SetupResult<G> = Result<(hecs::World, G), Box<dyn std::error::Error>>;

pub(crate) fn set_up<G>(setup: &mut impl FnMut() -> SetupResult<G>) -> Result<(hecs::World, G), Error> {
    setup().map_err(|error| Error::Game(format!("its set-up failed: {error}")))
}
