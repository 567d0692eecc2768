//! Terminal output. Results go to stdout; warnings, errors and progress go to stderr.

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde::Serialize;
pub use topple::check::{number, vector};
use topple_scene::plain;
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::args::Output;
use super::verdict::Result;

/// Holds the progress bar, so that a warning can be written above it.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a result as JSON or as text. A closed pipe, as when piping into `head`, is not an error.
pub fn print(output: Output, result: &(impl Serialize + fmt::Display)) -> Result<()> {
    let write = || {
        let mut out = BufWriter::new(io::stdout().lock());
        if output.json {
            serde_json::to_writer(&mut out, result)?;
            writeln!(out)?;
        } else {
            write!(out, "{result}")?;
        }
        out.flush()
    };
    match write() {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the result: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Prints a message to stderr, prefixed with a `kind` such as `warning`.
pub fn print_message(kind: &str, message: &str) {
    let lines: Vec<_> = message.trim_end().lines().map(plain).collect();
    // If stderr is closed, there is nowhere left to report that.
    BARS.suspend(|| _ = writeln!(io::stderr(), "{kind}: {}", lines.join("\n  ")));
}

/// Prints the warnings and errors that Topple's libraries log to stderr.
pub fn show_warnings() {
    // This fails only if another subscriber is set, and then that subscriber gets the warnings.
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Warnings));
}

struct Warnings;

impl<S: Subscriber> Layer<S> for Warnings {
    fn enabled(&self, metadata: &tracing::Metadata<'_>, _: Context<'_, S>) -> bool {
        // Leave out other crates: the window system logs many warnings that a user cannot act on.
        *metadata.level() <= Level::WARN && metadata.target().starts_with("topple")
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut parts = Vec::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            parts.push(if field.name() == "message" { format!("{value:?}") } else { format!("{field}={value:?}") });
        });
        print_message("warning", &parts.join(" "));
    }
}

/// A progress bar. It appears only on a terminal, and only once a run has taken a while.
pub struct Progress {
    total: u64,
    done: u64,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    const SHOW_AFTER: Duration = Duration::from_millis(500);

    pub fn new(total: u64) -> Self {
        Self { total, done: 0, started: Instant::now(), bar: None }
    }

    pub fn advance(&mut self) {
        self.done += 1;
        if let Some(bar) = &self.bar {
            bar.set_position(self.done);
        } else if self.started.elapsed() > Self::SHOW_AFTER {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} steps, {eta} left");
            let bar = ProgressBar::new(self.total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            let bar = BARS.add(bar.with_position(self.done));
            bar.reset_eta();
            self.bar = Some(bar);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

/// Formats a number with its noun, as in `1 step` or `2 steps`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}
