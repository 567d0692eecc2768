//! The commands that draw: bare `topple`, `topple edit` and `topple render`.

use std::fmt;

use serde::Serialize;
use topple::Editor;
use topple::output;
use topple_physics::Recording;
use topple_physics::disk::Kind;
use topple_scene::plain;

use super::args::{Edit, Render, Run};
use super::run;
use super::simulation::{DEFAULT_HZ, Simulation, load_config, load_scene};
use super::terminal::{print, print_message};
use super::verdict::{Result, Verdict};

/// Opens the editor if there is a display. Otherwise runs the built-in scene without a window.
pub fn start() -> Result<Verdict> {
    match topple::has_display().then(|| edit(&Edit::default())) {
        Some(Err(error)) if matches!(error.downcast_ref(), Some(topple::Error::NoDisplay)) => {}
        Some(outcome) => return outcome,
        None => {}
    }
    print_message("note", "there is no display to open the editor on, so this is `topple run` of the built-in scene");
    run::run(&Run::default())
}

pub fn edit(args: &Edit) -> Result<Verdict> {
    let path = args.scene.as_deref();
    let engine = &args.stepping.engine;
    let (config, config_file) = load_config(engine, path)?;
    let mut editor = match path {
        Some(path) if Recording::is_recording(path) => Editor::recording(path.to_owned()),
        Some(path) => Editor::scene(topple::open_scene(path)?),
        None => Editor::scene(load_scene(None)?),
    };
    editor = editor.with_config(config).with_hz(args.stepping.hz.unwrap_or(DEFAULT_HZ));
    if let Some(file) = config_file {
        editor = editor.with_config_file(file);
    }
    if let Some(threads) = engine.threads {
        editor = editor.with_threads(threads);
    }
    editor.run()?;
    Ok(Verdict::Success)
}

#[derive(Serialize)]
struct Picture {
    out: String,
    width: u32,
    height: u32,
    steps: u64,
}

pub fn render(args: &Render) -> Result<Verdict> {
    let (config, config_file) = load_config(&args.stepping.engine, args.scene.as_deref())?;
    let mut scene = load_scene(args.scene.as_deref())?;
    output::check(&args.out, Kind::PNG, scene.files().iter().chain(&config_file).chain(&config.pvd_file))?;
    let mut simulation = Simulation::start(&mut scene, config, &args.stepping)?;
    simulation.run_to(args.steps, |_, _| {})?;
    topple::render_png(&simulation.world, &args.out, args.size, None)?;

    let [width, height] = args.size;
    print(args.output, &Picture { out: args.out.display().to_string(), width, height, steps: args.steps })?;
    Ok(Verdict::Success)
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Wrote {}: {}×{}, at step {}.", plain(&self.out), self.width, self.height, self.steps)
    }
}
