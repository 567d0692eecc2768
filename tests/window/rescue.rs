//! Unsaved work survives however the editor ends.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use signal_hook::consts::{SIGHUP, SIGINT};

use crate::driver::{App, LEVEL};

const RESCUED: &str = "level.rescued-1.toml";

fn with_edits(app: App) -> App {
    app.keys("ctrl+a ctrl+d");
    app.wait_for_title("level.toml* - paused");
    app
}

fn is_rescued(app: &App) -> bool {
    app.read(RESCUED).contains("name = \"box_2\"")
}

/// The log message proves that the file was written on exit, and is not just the periodic copy.
fn assert_ends_rescued(mut app: App) {
    app.wait_for_end();
    assert!(is_rescued(&app) && app.read("log").contains(RESCUED), "{}", app.read("log"));
    assert_eq!(app.read("level.toml"), LEVEL);
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_signal_leaves_a_rescue_file() {
    // The editor would inherit an ignored signal from this process, but not a handler. So install handlers.
    for signal in [SIGHUP, SIGINT] {
        signal_hook::flag::register_conditional_default(signal, Arc::new(true.into())).unwrap();
    }
    for signal in ["TERM", "HUP", "INT"] {
        let app = with_edits(App::open());
        app.signal(signal);
        assert_ends_rescued(app);
    }
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_window_that_is_killed_or_destroyed_leaves_a_rescue_file() {
    for end in ["windowkill", "windowclose"] {
        let app = with_edits(App::open());
        app.window_command(end, &[]);
        assert_ends_rescued(app);
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        // Use SIGTERM, so that the server removes its socket.
        Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status().ok();
        self.0.wait().ok();
    }
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_display_that_goes_leaves_a_rescue_file() {
    let mut xvfb = Command::new("Xvfb");
    xvfb.args(["-displayfd", "1", "-noreset", "-screen", "0", "1000x700x24", "-nolisten", "tcp"]);
    let mut server = Server(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let app = with_edits(App::start("level.toml", |command| _ = command.env("DISPLAY", format!(":{number}"))));
    drop(server);
    assert_ends_rescued(app);
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn after_a_hard_kill_the_next_start_offers_the_work() {
    let mut app = with_edits(App::open());
    app.wait("the rescue file", |app| is_rescued(app).then_some(()));
    app.signal("KILL");
    app.wait_for_end();

    app.start_again();
    app.wait_until_idle();
    assert_eq!(app.title(), "Topple - level.toml - paused");
    // Recover is the first button, in the lower left corner of the offer.
    let picture = app.picture();
    let corner = picture.pixels.iter().rposition(|&pixel| pixel == [88, 68, 28]).expect("the offer shows");
    let row = corner / picture.width;
    let left = picture.pixels[row * picture.width..].iter().position(|&pixel| pixel == [88, 68, 28]).unwrap();
    let button = [left as i32 + 30, row as i32 - 17];
    app.drag(button, button);
    app.wait_for_title("level.toml* - paused");
    app.keys("ctrl+s");
    app.wait("the file to go", |app| (!app.path(RESCUED).exists()).then_some(()));
    assert!(app.read("level.toml").contains("name = \"box_2\""));
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn edits_that_are_knowingly_dropped_leave_no_file() {
    let mut app = with_edits(App::open());
    app.wait("the rescue file", |app| is_rescued(app).then_some(()));
    app.close();
    app.wait_until_idle();
    app.keys("n");
    app.wait_for_exit();
    assert!(!app.path(RESCUED).exists() && app.read("level.toml") == LEVEL);
}
