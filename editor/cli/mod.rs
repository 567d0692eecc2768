//! The command line. There is one module for each command, and a few that they share.

mod args;
mod check;
mod diff;
mod explain;
mod joints;
mod mesh;
mod pair;
mod playback;
mod profile;
mod report;
mod run;
mod simulation;
mod snapshot;
mod summary;
mod terminal;
mod verdict;
mod window;

use std::process::ExitCode;

use clap::Parser;

use args::{Args, Command};
use verdict::Verdict;

pub fn main() -> ExitCode {
    let command = Args::parse().command;
    terminal::show_warnings();
    let outcome = match command {
        None => window::start(),
        Some(Command::Edit(args)) => window::edit(&args),
        Some(Command::Render(args)) => window::render(&args),
        Some(Command::Run(args)) => run::run(&args),
        Some(Command::Mesh(args)) => mesh::describe(&args),
        Some(Command::Overlap(args)) => pair::overlap(&args),
        Some(Command::Explain(args)) => explain::explain(&args),
        Some(Command::Check(args)) => check::check(&args),
        Some(Command::Replay(args)) => run::replay(&args),
        Some(Command::Diff(args)) => diff::diff(&args),
    };
    match outcome {
        Ok(Verdict::Success) => ExitCode::SUCCESS,
        Ok(Verdict::Faults) => ExitCode::from(1),
        Err(error) => {
            terminal::print_message("error", &error.to_string());
            ExitCode::from(2)
        }
    }
}
