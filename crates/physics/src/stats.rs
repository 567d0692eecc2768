//! Where the time of a step goes, and how much work the step had.

use std::fmt;
use std::ops::{AddAssign, Index};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hecs::Entity;
use tracing::span::EnteredSpan;

use crate::error::label;

/// Declares [`Phase`] from one list, since the name of a span must be a literal.
macro_rules! phases {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A part of a step. Each runs in a `tracing` span named `physics.NAME`, at the level `INFO` and with the
        /// target `topple::step`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Phase {
            $($(#[$doc])* $variant,)*
        }

        impl Phase {
            /// Every phase, in the order in which they run.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The phase's name, in lower case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn span(self) -> tracing::Span {
                match self {
                    $(Self::$variant => tracing::info_span!(target: "topple::step", concat!("physics.", $name)),)*
                }
            }
        }
    };
}

phases! {
    /// Finding the game's edits, validating them, and creating or changing PhysX's objects.
    Edits = "edits",
    /// Moving kinematic bodies and characters, and preparing joints and the game's forces.
    Characters = "characters",
    /// Vehicles, fields and water.
    Forces = "forces",
    /// PhysX's own step: finding contacts, and solving them and the joints.
    Solver = "solver",
    /// Reading PhysX's results back, correcting them, and making contact events.
    Contacts = "contacts",
    /// Breaking, sensors, and judging each island's sleep and iterations.
    Review = "review",
    /// Checkpoints, recordings and past poses.
    History = "history",
    /// Writing the results into the world.
    Publish = "publish",
}

/// The time that each [`Phase`] took. Index it with a phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PhaseTimes([Duration; Phase::ALL.len()]);

impl PhaseTimes {
    /// The sum over all phases.
    pub fn total(&self) -> Duration {
        self.0.iter().sum()
    }

    /// Each phase with its time, in the order in which they run.
    pub fn iter(&self) -> impl Iterator<Item = (Phase, Duration)> + use<> {
        Phase::ALL.iter().copied().zip(self.0)
    }
}

impl Index<Phase> for PhaseTimes {
    type Output = Duration;

    fn index(&self, phase: Phase) -> &Duration {
        &self.0[phase as usize]
    }
}

impl AddAssign for PhaseTimes {
    fn add_assign(&mut self, other: Self) {
        for (sum, time) in self.0.iter_mut().zip(other.0) {
            *sum += time;
        }
    }
}

/// Times consecutive phases on one thread, and keeps the span of the current one entered.
pub(crate) struct Timer {
    phase: Phase,
    started: Instant,
    span: Option<EnteredSpan>,
    times: PhaseTimes,
}

impl Timer {
    pub fn start(phase: Phase) -> Self {
        Self { phase, span: Some(phase.span().entered()), started: Instant::now(), times: PhaseTimes::default() }
    }

    /// Ends the current phase, and begins `phase`.
    pub fn switch_to(&mut self, phase: Phase) {
        self.end_phase();
        self.phase = phase;
        self.span = Some(phase.span().entered());
    }

    pub fn finish(mut self) -> PhaseTimes {
        self.end_phase();
        self.times
    }

    fn end_phase(&mut self) {
        let now = Instant::now();
        self.times.0[self.phase as usize] += now - self.started;
        self.started = now;
        self.span = None;
    }
}

/// The time and the size of a step. See [`PhysicsSystem::stats`](crate::PhysicsSystem::stats).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The time of each phase.
    pub times: PhaseTimes,
    /// The number of dynamic bodies that are awake.
    pub awake_bodies: usize,
    /// The number of pairs of colliders that touch, of which at least one is on an awake body.
    pub pairs: usize,
    /// The number of joints on awake bodies.
    pub joints: usize,
    /// The number of awake [islands](Island).
    pub islands: usize,
    /// The most position iterations that any awake island gets from the solver.
    pub iterations: u32,
}

/// Awake bodies that are connected by contacts, joints, wheels or feet. They are solved together, and fall asleep
/// together. Static and kinematic bodies connect nothing.
///
/// It prints as one line, which names its first body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Island {
    /// Its bodies. The first is one that asks for the most iterations.
    pub bodies: Vec<Entity>,
    /// The number of pairs of colliders that touch, those with static and kinematic bodies included.
    pub pairs: usize,
    /// The number of joints on its bodies.
    pub joints: usize,
    /// The position iterations that it gets from the solver.
    pub iterations: u32,
    pub(crate) first_name: Option<Arc<str>>,
}

impl Island {
    /// An estimate of the solver's work, for comparing islands: each iteration visits every body, pair and joint.
    pub fn cost(&self) -> u64 {
        (self.bodies.len() + self.pairs + self.joints) as u64 * u64::from(self.iterations)
    }
}

/// Formats a number with its noun, as in `1 pair` or `2 pairs`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes the counts that [`Stats`] and [`Island`] have in common.
fn write_counts(f: &mut fmt::Formatter<'_>, pairs: usize, joints: usize, iterations: u32) -> fmt::Result {
    let iterations = counted(iterations as usize, "iteration");
    write!(f, "{}, {}, {iterations}", counted(pairs, "pair"), counted(joints, "joint"))
}

impl fmt::Display for Island {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((&first, others)) = self.bodies.split_first() {
            f.write_str(&label(first, self.first_name.as_deref()))?;
            if !others.is_empty() {
                write!(f, " and {} more", others.len())?;
            }
            f.write_str(": ")?;
        }
        write_counts(f, self.pairs, self.joints, self.iterations)
    }
}

/// Prints the counts, without the times.
impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} awake in {}: ", self.awake_bodies, counted(self.islands, "island"))?;
        write_counts(f, self.pairs, self.joints, self.iterations)
    }
}
