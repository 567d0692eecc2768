//! `topple diff`: two recordings, run side by side.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};
use topple_scene::plain;

use super::args::Diff;
use super::playback::Playback;
use super::snapshot::{Snapshot, State};
use super::terminal::{Progress, print};
use super::verdict::{Result, Verdict};

/// All `None` if there is no difference. `a` and `b` are the two values.
#[derive(Default, Serialize)]
struct Difference {
    step: Option<u64>,
    entity: Option<String>,
    field: Option<&'static str>,
    a: Value,
    b: Value,
}

pub fn diff(args: &Diff) -> Result<Verdict> {
    let runs = [Playback::open_either(&args.a, &args.engine)?, Playback::open_either(&args.b, &args.engine)?];
    let difference = first_difference(runs)?.unwrap_or_default();
    print(args.output, &difference)?;
    Ok(Verdict::faults_if(difference.step.is_some()))
}

fn first_difference(mut runs: [Playback; 2]) -> Result<Option<Difference>> {
    let (first, last) = (runs[0].step().max(runs[1].step()), runs[0].last.min(runs[1].last));
    let mut progress = Progress::new(last.saturating_sub(first));
    for step in first..=last {
        for run in &mut runs {
            while run.step() < step {
                run.advance()?;
            }
        }
        if let Some(difference) = compare(&runs) {
            return Ok(Some(Difference { step: Some(step), ..difference }));
        }
        progress.advance();
    }
    let [a, b] = runs.map(|run| run.last);
    let step = Some(last.saturating_add(1));
    Ok((a != b).then(|| Difference { step, entity: None, field: Some("steps"), a: a.into(), b: b.into() }))
}

fn compare(runs: &[Playback; 2]) -> Option<Difference> {
    let [a, b] = runs.each_ref().map(|run| Snapshot::take(&run.world, &run.physics));
    let found = |entity: Option<&String>, field, [a, b]: [Value; 2]| {
        Some(Difference { step: None, entity: entity.cloned(), field: Some(field), a, b })
    };
    let mut in_b: HashMap<&String, &State> = b.0.iter().map(|(name, state)| (name, state)).collect();
    let pairs: Vec<_> = a.0.iter().map(|(name, state)| (name, state, in_b.remove(name))).collect();

    // One that comes or goes is the likely cause of whatever else differs.
    if let Some((name, ..)) = pairs.iter().find(|(.., other)| other.is_none()) {
        return found(Some(name), "exists", [true, false].map(Value::from));
    }
    if let Some((name, _)) = b.0.iter().find(|(name, _)| in_b.contains_key(name)) {
        return found(Some(name), "exists", [false, true].map(Value::from));
    }
    if let Some((name, (field, values))) = pairs.iter().find_map(|(name, a, b)| Some((name, differing(a, (*b)?)?))) {
        return found(Some(name), field, values);
    }
    // The replays agree here, and yet one is not the run that was recorded: it was made by another build or CPU.
    let as_recorded = runs.each_ref().map(|run| run.physics.diverged_at().is_none());
    if as_recorded[0] == as_recorded[1] { None } else { found(None, "as_recorded", as_recorded.map(Value::from)) }
}

/// The first field that differs, causes before effects.
fn differing(a: &State, b: &State) -> Option<(&'static str, [Value; 2])> {
    fn field<T: PartialEq + Serialize>(name: &'static str, a: T, b: T) -> Option<(&'static str, [Value; 2])> {
        // By way of text, so that a float keeps its own short digits. NaN is null there, and so equals NaN.
        let value = |value: T| serde_json::to_string(&value).and_then(|text| text.parse()).unwrap_or(json!(null));
        (a != b).then(|| (name, [value(a), value(b)])).filter(|(_, [a, b])| a != b)
    }
    field("mass", a.mass, b.mass)
        .or_else(|| field("velocity", a.velocity, b.velocity))
        .or_else(|| field("angular_velocity", a.angular_velocity, b.angular_velocity))
        .or_else(|| field("position", a.position, b.position))
        .or_else(|| field("rotation", a.rotation, b.rotation))
        .or_else(|| field("sleeping", a.sleeping, b.sleeping))
        .or_else(|| field("grounded", a.grounded, b.grounded))
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(step), Some(field)) = (self.step, self.field) else { return writeln!(f, "No difference.") };
        write!(f, "The first difference is at step {step}, in `{field}`")?;
        self.entity.iter().try_for_each(|entity| write!(f, " of {}", plain(entity)))?;
        writeln!(f, ":\n  A  {}\n  B  {}", self.a, self.b)
    }
}
