//! `topple run` and `topple replay`.

use std::path::PathBuf;

use topple::output;
use topple_physics::disk::Kind;
use topple_scene::Scene;

use super::args::{Replay, Run};
use super::playback::Playback;
use super::profile::Profile;
use super::report::Report;
use super::simulation::{Simulation, load_config, load_scene};
use super::terminal::{Progress, print};
use super::verdict::{Result, Verdict};

const DEFAULT_STEPS: u64 = 300;

pub fn run(args: &Run) -> Result<Verdict> {
    let mut simulation = set_up(args)?;
    let first = simulation.physics.step_count();
    let last = args.steps.unwrap_or(first.saturating_add(DEFAULT_STEPS));
    if last < first {
        return Err(format!("--steps is the step to stop after, and the save is already at step {first}").into());
    }
    if let Some(recording) = &args.record {
        simulation.physics.record(recording)?;
    }

    let mut report = Report::new(args.every, args.output);
    report.profile = args.profile.then(Profile::default);
    simulation
        .run_to(last, |simulation, outcomes| report.record_step(&simulation.world, &simulation.physics, outcomes))?;
    let Simulation { world, mut physics, .. } = simulation;
    report.finish(&world, &physics);
    if let Some(save) = &args.save {
        physics.save(&world).write(save)?;
    }
    if args.record.is_some() {
        physics.stop_recording()?;
    }
    print(args.output, &report)?;
    Ok(Verdict::Success)
}

/// Creates the simulation. It checks the output paths first, because creating a physics system opens its PVD file.
fn set_up(args: &Run) -> Result<Simulation> {
    let (mut config, config_file) = load_config(&args.stepping.engine, args.scene.as_deref())?;
    config.all_events = true;
    let in_use: Vec<PathBuf> =
        [config_file, config.pvd_file.clone(), args.scene.clone()].into_iter().flatten().collect();
    if let Some(save) = &args.save {
        output::check(save, Kind::SAVE, in_use.iter().chain(&args.record))?;
    }
    if let Some(recording) = &args.record {
        output::check(recording, Kind::RECORDING, in_use.iter().chain(&args.resume))?;
    }
    match &args.resume {
        Some(save) => {
            let player = args.scene.as_ref().map(Scene::load_actions).transpose()?.unwrap_or_default();
            Simulation::resume(save, player, config, &args.stepping)
        }
        None => Simulation::start(&mut load_scene(args.scene.as_deref())?, config, &args.stepping),
    }
}

pub fn replay(args: &Replay) -> Result<Verdict> {
    let mut playback = Playback::open(&args.file, &args.engine)?;
    let first = playback.step();
    let last = args.steps.unwrap_or(playback.last);
    if !(first..=playback.last).contains(&last) {
        return Err(format!("{} holds steps {first} to {}, not {last}", args.file.display(), playback.last).into());
    }

    let mut report = Report::new(args.every, args.output);
    let mut progress = Progress::new(last - first);
    while playback.step() < last {
        playback.advance()?;
        report.record_step(&playback.world, &playback.physics, Vec::new());
        progress.advance();
    }
    drop(progress);
    report.finish(&playback.world, &playback.physics);
    report.diverged_at = playback.physics.diverged_at();
    print(args.output, &report)?;
    Ok(Verdict::faults_if(report.diverged_at.is_some()))
}
