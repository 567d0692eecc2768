//! Formats a [`Report`] as readable text.

use std::fmt::{self, Formatter};

use glam::Vec3;
use topple_scene::plain;

use super::report::Report;
use super::snapshot::{Snapshot, State};
use super::terminal::{count, number, vector};

/// A table with more rows than this shows only the entities that can move, and at most this many of them.
const MAX_ROWS: usize = 30;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for frame in self.frames.iter().flatten().filter(|frame| frame.step != self.steps) {
            writeln!(f, "Step {}", frame.step)?;
            table(f, &frame.entities)?;
            writeln!(f)?;
        }
        writeln!(f, "Step {}", self.steps)?;
        table(f, &self.entities)?;
        self.list_events(f)?;

        if !self.rays.is_empty() {
            writeln!(f, "\nRays")?;
        }
        for (name, hit) in &self.rays {
            let hit = hit.as_ref().map_or("nothing".into(), |hit| {
                format!("{} after {} m, at {}", plain(&hit.entity), number(hit.distance), vector(hit.point))
            });
            writeln!(f, "  {} hits {hit}", plain(name))?;
        }
        if !self.problems.is_empty() {
            writeln!(f, "\nProblems")?;
        }
        for problem in &self.problems {
            writeln!(f, "  step {}: {}", problem.step, plain(&problem.message))?;
        }

        if let Some(profile) = &self.profile {
            write!(f, "\n{profile}")?;
        }
        let bodies = || self.entities.0.iter().filter_map(|(_, state)| state.sleeping);
        let asleep = bodies().filter(|asleep| *asleep).count();
        let all = bodies().count();
        let steps = count(self.steps, "step");
        let events = count(self.event_count, "event");
        writeln!(f, "\n{steps}, {events}, {asleep} of {all} dynamic bodies asleep, hash {}", self.hash)?;
        if let Some(step) = self.diverged_at {
            writeln!(f, "The replay differs from the recorded run from step {step} on.")?;
        }
        Ok(())
    }
}

impl Report {
    fn list_events(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.events.is_empty() {
            writeln!(f, "\nEvents")?;
        }
        for event in &self.events {
            write!(f, "  step {:<5} {:<13}  {}", event.step, event.kind.replace('_', " "), plain(&event.a))?;
            if let Some(b) = &event.b {
                write!(f, ", {}", plain(b))?;
            }
            if let Some(hit) = &event.hit {
                write!(f, " ({} N·s)", number(hit.impulse))?;
            }
            writeln!(f)?;
        }
        write_omitted(f, self.event_count as usize - self.events.len())
    }
}

fn write_omitted(f: &mut Formatter<'_>, left_out: usize) -> fmt::Result {
    if left_out > 0 { writeln!(f, "  … and {left_out} more; --json lists them all") } else { Ok(()) }
}

fn table(f: &mut Formatter<'_>, Snapshot(entities): &Snapshot) -> fmt::Result {
    let can_move = entities.iter().any(|(_, state)| state.velocity.is_some());
    let shown =
        entities.iter().filter(|(_, state)| entities.len() <= MAX_ROWS || !can_move || state.velocity.is_some());
    let rows: Vec<_> = shown.take(MAX_ROWS).map(|(name, state)| (plain(name), state)).collect();
    let width = rows.iter().map(|(name, _)| name.chars().count()).fold(6, usize::max).min(40);

    writeln!(f, "  {:width$} {:>29} {:>29}", "entity", "position (m)", "velocity (m/s)")?;
    for (name, state) in &rows {
        let velocity = state.velocity.map(columns).unwrap_or_default();
        let row = format!("  {name:width$} {} {velocity:29}  {}", columns(state.position), status(state));
        writeln!(f, "{}", row.trim_end())?;
    }
    write_omitted(f, entities.len() - rows.len())
}

fn columns(vector: Vec3) -> String {
    // Round first, so that nothing shows as -0.000.
    vector.to_array().map(|part| format!("{:9.3}", (part * 1e3).round() / 1e3 + 0.0)).join(" ")
}

fn status(state: &State) -> &'static str {
    match (state.sleeping, state.grounded) {
        (Some(true), _) => "asleep",
        (_, Some(true)) => "grounded",
        (_, Some(false)) => "in the air",
        _ => "",
    }
}
