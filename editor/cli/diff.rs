//! `topple diff`: replays two recordings side by side, and compares them at each step.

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

/// The first difference between two runs, with its two values `a` and `b`. Every field is empty if the runs are equal.
#[derive(Default, Serialize)]
struct Difference {
    step: Option<u64>,
    entity: Option<String>,
    field: Option<&'static str>,
    a: Value,
    b: Value,
}

pub fn diff(args: &Diff) -> Result<Verdict> {
    let runs = [
        Playback::open_recording_or_save(&args.a, &args.engine)?,
        Playback::open_recording_or_save(&args.b, &args.engine)?,
    ];
    let difference = first_difference(runs)?.unwrap_or_default();
    print(args.output, &difference)?;
    Ok(Verdict::faults_if(difference.step.is_some()))
}

fn first_difference(mut runs: [Playback; 2]) -> Result<Option<Difference>> {
    let first = runs[0].step().max(runs[1].step());
    let last = runs[0].last.min(runs[1].last);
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
    let difference_in = |entity: Option<&String>, field, [a, b]: [Value; 2]| {
        Some(Difference { step: None, entity: entity.cloned(), field: Some(field), a, b })
    };
    let mut in_b: HashMap<&String, &State> = b.0.iter().map(|(name, state)| (name, state)).collect();
    let pairs: Vec<_> = a.0.iter().map(|(name, state)| (name, state, in_b.remove(name))).collect();

    // Report a spawned or despawned entity first, because it is the likely cause of any other difference.
    if let Some((name, ..)) = pairs.iter().find(|(.., other)| other.is_none()) {
        return difference_in(Some(name), "exists", [true, false].map(Value::from));
    }
    if let Some((name, _)) = b.0.iter().find(|(name, _)| in_b.contains_key(name)) {
        return difference_in(Some(name), "exists", [false, true].map(Value::from));
    }
    if let Some((name, (field, values))) =
        pairs.iter().find_map(|(name, a, b)| Some((name, first_differing_field(a, (*b)?)?)))
    {
        return difference_in(Some(name), field, values);
    }
    // The two replays agree, but one may still differ from its own recording, if another build or CPU recorded that.
    let as_recorded = runs.each_ref().map(|run| run.physics.diverged_at().is_none());
    if as_recorded[0] == as_recorded[1] {
        None
    } else {
        difference_in(None, "as_recorded", as_recorded.map(Value::from))
    }
}

/// The first field that differs, with its two values. Fields that are causes are compared before their effects.
fn first_differing_field(a: &State, b: &State) -> Option<(&'static str, [Value; 2])> {
    fn field<T: PartialEq + Serialize>(name: &'static str, a: T, b: T) -> Option<(&'static str, [Value; 2])> {
        // Convert through text, so that an f32 keeps its short form. NaN becomes null, and so equals NaN.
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
        if let Some(entity) = &self.entity {
            write!(f, " of {}", plain(entity))?;
        }
        writeln!(f, ":\n  A  {}\n  B  {}", self.a, self.b)
    }
}
