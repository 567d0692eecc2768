//! `topple check`.

use std::fmt;

use serde::Serialize;
use topple::check::{self, Check, Finding};
use topple_scene::plain;

use super::args;
use super::simulation::{Simulation, load_config, load_scene};
use super::terminal::{Progress, count, print};
use super::verdict::{Result, Verdict};

#[derive(Serialize)]
struct CheckReport {
    findings: Vec<Finding>,
    steps: u64,
}

pub fn check(args: &args::Check) -> Result<Verdict> {
    let (mut config, _) = load_config(&args.stepping.engine, Some(&args.scene))?;
    config.all_events = true;
    let Simulation { world, physics, player, dt } =
        Simulation::start(&mut load_scene(Some(&args.scene))?, config, &args.stepping)?;
    let mut check = Check::new(check::Simulation { world, physics, player, dt });
    let last = args.steps.unwrap_or(check.default_steps());
    let mut progress = Progress::new(last);
    let steps = check.play(last, move || {
        progress.advance();
        true
    })?;

    let report = CheckReport { findings: check.findings(), steps };
    print(args.output, &report)?;
    Ok(Verdict::faults_if(!report.findings.is_empty()))
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            let entity = plain(finding.entity.as_deref().unwrap_or("the world"));
            writeln!(f, "{entity}: {}\n  {}", finding.kind, plain(&finding.message))?;
        }
        let findings =
            if self.findings.is_empty() { "No findings".into() } else { count(self.findings.len(), "finding") };
        writeln!(f, "{findings} in {}.", count(self.steps, "step"))
    }
}
