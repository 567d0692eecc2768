//! The commands and their flags. The doc comments here are the text of `--help`.

use std::path::PathBuf;

use clap::{Parser, Subcommand, value_parser};

/// 3D physics for hecs games, on NVIDIA PhysX.
///
/// With no command, opens the editor on the built-in scene.
#[derive(Parser)]
#[command(name = "topple", version, after_help = EXIT_CODES)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
}

const EXIT_CODES: &str =
    "Exit 0: done. 1: `check` found faults, or a `replay` or `diff` differs. 2: bad input or usage.";

#[derive(Subcommand)]
pub enum Command {
    /// Open the editor; F4 starts and pauses the simulation
    Edit(Edit),
    /// Simulate with no window and print the result
    Run(Run),
    /// Render an image with no window
    Render(Render),
    /// Describe a glTF, GLB, OBJ or STL file
    Mesh(Mesh),
    /// Test two entities for overlap, as they are loaded
    Overlap(Overlap),
    /// Say why two entities do or do not collide, or what changed one body's motion
    Explain(Explain),
    /// List likely mistakes in a level
    Check(Check),
    /// Run a recording again
    Replay(Replay),
    /// Find the first difference between two recordings or saves
    Diff(Diff),
}

#[derive(clap::Args, Default)]
pub struct EngineFlags {
    /// The config [default for a scene: physics.toml beside it, else configs/physics.toml, else the defaults]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The number of threads; 1 uses only the calling thread [default: the config's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=255))]
    pub threads: Option<u32>,
}

#[derive(clap::Args, Default)]
pub struct SteppingFlags {
    /// Steps per second [default: 60]
    #[arg(long, value_parser = parse_rate)]
    pub hz: Option<f32>,
    #[command(flatten)]
    pub engine: EngineFlags,
}

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Output {
    /// Print one JSON object and nothing else
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args, Default)]
pub struct Edit {
    /// A scene, a mesh or a recording [default: the built-in scene]
    pub scene: Option<PathBuf>,
    #[command(flatten)]
    pub stepping: SteppingFlags,
}

#[derive(clap::Args, Default)]
pub struct Run {
    /// A scene, or a mesh to drop on a floor [default: the built-in scene]
    pub scene: Option<PathBuf>,
    /// The step to stop after [default: 300 steps after the start]
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// Also report the entities after every K steps
    #[arg(long, value_name = "K", value_parser = value_parser!(u64).range(1..))]
    pub every: Option<u64>,
    /// Save the whole world after the last step
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Continue from a save; only the later actions of the scene are then used
    #[arg(long, value_name = "FILE")]
    pub resume: Option<PathBuf>,
    /// Record the run, for `replay`, `diff` and `edit`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Also report the time of each phase, and the costliest islands of the slowest steps
    #[arg(long)]
    pub profile: bool,
    #[command(flatten)]
    pub stepping: SteppingFlags,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Render {
    /// A scene, or a mesh to drop on a floor [default: the built-in scene]
    pub scene: Option<PathBuf>,
    /// How many steps to simulate first
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub steps: u64,
    /// The PNG file to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// The image's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    pub size: [u32; 2],
    #[command(flatten)]
    pub stepping: SteppingFlags,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Mesh {
    /// The mesh file
    pub file: PathBuf,
    /// Decompose the mesh into convex hulls, and store them for a collider's `hulls` key
    #[arg(long, value_name = "FILE")]
    pub decompose: Option<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Pair {
    /// The scene file
    pub scene: PathBuf,
    /// The name of one entity
    pub a: String,
    /// The name of the other entity
    pub b: String,
}

#[derive(clap::Args)]
pub struct Overlap {
    #[command(flatten)]
    pub pair: Pair,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Explain {
    /// The scene file
    pub scene: PathBuf,
    /// The name of one entity
    pub a: String,
    /// The name of the other entity; without it, explain what changed A's motion in the last step
    pub b: Option<String>,
    /// How many steps to simulate first
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub steps: u64,
    #[command(flatten)]
    pub stepping: SteppingFlags,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Check {
    /// The scene file
    pub scene: PathBuf,
    /// The most steps to simulate [default: 10 seconds past the last action, up to a minute]
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    #[command(flatten)]
    pub stepping: SteppingFlags,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Replay {
    /// The recording
    pub file: PathBuf,
    /// The step to stop after [default: its last]
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// Also report the entities after every K steps
    #[arg(long, value_name = "K", value_parser = value_parser!(u64).range(1..))]
    pub every: Option<u64>,
    #[command(flatten)]
    pub engine: EngineFlags,
    #[command(flatten)]
    pub output: Output,
}

#[derive(clap::Args)]
pub struct Diff {
    /// A recording or a save
    pub a: PathBuf,
    /// The recording or save to compare it with
    pub b: PathBuf,
    #[command(flatten)]
    pub engine: EngineFlags,
    #[command(flatten)]
    pub output: Output,
}

fn parse_rate(text: &str) -> Result<f32, String> {
    let allowed = |hz: &f32| topple_physics::limits::DT.contains(&hz.recip());
    text.parse().ok().filter(allowed).ok_or_else(|| "it must be a number from 1 to 1000000".into())
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=8192).contains(side));
    let sides = text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| "it must be like 1280x720, with each side from 1 to 8192".into())
}
