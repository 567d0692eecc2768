//! `topple run --profile`: the time of each phase, and what the slowest steps had to do.

use std::fmt::{self, Formatter};
use std::time::Duration;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use topple_physics::{Island, Phase, PhaseTimes, PhysicsSystem, Stats};
use topple_scene::plain;

use super::snapshot::name_of;

/// How many of the slowest steps are described. The first step, which builds the scene, is often one of them.
const SLOWEST_STEPS: usize = 3;
/// How many islands are listed for each of those steps.
const COSTLIEST_ISLANDS: usize = 5;

#[derive(Default)]
pub struct Profile {
    steps: u64,
    sum: PhaseTimes,
    /// The slowest comes first.
    slowest: Vec<SlowStep>,
}

struct SlowStep {
    step: u64,
    stats: Stats,
    islands: Vec<NamedIsland>,
}

struct NamedIsland {
    /// The name of its first body.
    name: String,
    island: Island,
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl Profile {
    /// Adds the last step.
    pub fn record_step(&mut self, physics: &PhysicsSystem) {
        let stats = physics.stats();
        self.steps += 1;
        self.sum += stats.times;
        let rank = self.slowest.partition_point(|slow| slow.stats.times.total() >= stats.times.total());
        if rank < SLOWEST_STEPS {
            let named = |island: Island| NamedIsland { name: name_of(physics, island.bodies[0]), island };
            let islands = physics.islands().into_iter().take(COSTLIEST_ISLANDS).map(named).collect();
            self.slowest.insert(rank, SlowStep { step: physics.step_count(), stats, islands });
            self.slowest.truncate(SLOWEST_STEPS);
        }
    }

    fn mean(&self, sum: Duration) -> f64 {
        milliseconds(sum) / self.steps.max(1) as f64
    }

    /// Writes a row of the table: the mean of what `time` picks, and then its value in each of the slowest steps.
    fn write_row(&self, f: &mut Formatter<'_>, name: &str, time: impl Fn(&PhaseTimes) -> Duration) -> fmt::Result {
        write!(f, "  {name:12}{:12.3}", self.mean(time(&self.sum)))?;
        for slow in &self.slowest {
            write!(f, "{:12.3}", milliseconds(time(&slow.stats.times)))?;
        }
        writeln!(f)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Profile: the mean step and the slowest, in ms")?;
        write!(f, "  {:12}{:>12}", "phase", "mean")?;
        for slow in &self.slowest {
            write!(f, "{:>12}", format!("step {}", slow.step))?;
        }
        writeln!(f)?;
        for &phase in Phase::ALL {
            self.write_row(f, phase.name(), |times| times[phase])?;
        }
        self.write_row(f, "total", PhaseTimes::total)?;
        for slow in &self.slowest {
            writeln!(f, "\nStep {}: {}", slow.step, slow.stats)?;
            for named in &slow.islands {
                writeln!(f, "  {}", plain(&named.island.to_string()))?;
            }
        }
        Ok(())
    }
}

/// An object with the `total` and each phase, each converted by `to_number`.
fn times_to_json(times: &PhaseTimes, to_number: impl Fn(Duration) -> f64) -> serde_json::Value {
    let phases = times.iter().map(|(phase, time)| (phase.name(), time));
    std::iter::once(("total", times.total())).chain(phases).map(|(name, time)| (name, to_number(time))).collect()
}

impl SlowStep {
    fn to_json(&self) -> serde_json::Value {
        let island = |NamedIsland { name, island }: &NamedIsland| {
            serde_json::json!({
                "body": name,
                "bodies": island.bodies.len(),
                "pairs": island.pairs,
                "joints": island.joints,
                "iterations": island.iterations,
            })
        };
        serde_json::json!({
            "step": self.step,
            "ms": times_to_json(&self.stats.times, milliseconds),
            "awake_bodies": self.stats.awake_bodies,
            "pairs": self.stats.pairs,
            "joints": self.stats.joints,
            "islands": self.stats.islands,
            "iterations": self.stats.iterations,
            "costliest": self.islands.iter().map(island).collect::<Vec<_>>(),
        })
    }
}

impl Serialize for Profile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("mean_ms", &times_to_json(&self.sum, |sum| self.mean(sum)))?;
        map.serialize_entry("slowest", &self.slowest.iter().map(SlowStep::to_json).collect::<Vec<_>>())?;
        map.end()
    }
}
