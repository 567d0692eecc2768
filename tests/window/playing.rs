//! F4, reset and the timeline.

use std::process::Command;

use crate::driver::{App, LEVEL, near};

#[test]
#[ignore = "needs a display: run tests/run"]
fn nothing_moves_until_f4_and_f4_stops_it_again() {
    // The box sinks for minutes, so it is still falling when the test pauses, however slow the machine is.
    let app = App::start("level.toml", |command| {
        let slow = LEVEL
            .replace("body = {}", "body = { max_speed = 0.4, can_sleep = false }")
            .replace("[0, -0.5, 0]", "[6, -0.5, 0]");
        std::fs::write(command.get_current_dir().unwrap().join("level.toml"), slow).unwrap();
    });
    let start = app.resting_position();
    assert_eq!(app.title(), "Topple - level.toml - paused");
    assert_eq!(app.resting_position(), start);

    app.keys("F4");
    app.wait_for_title("running");
    app.wait_for_box("the box to fall", |position| position[1] > start[1] + 12);
    app.keys("F4");
    app.wait_for_title("paused");
    let stopped = app.resting_position();
    assert!(stopped[1] > start[1] + 12);
    assert_eq!(app.resting_position(), stopped);

    app.keys("shift+F4");
    app.wait_for_box("the reset", |position| position == start);
    assert_eq!(app.read("level.toml").matches("[0, 3, 0]").count(), 1);
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_kept_result_is_saved() {
    let app = App::open();
    let start = app.resting_position();
    app.keys("F4");
    app.wait_for_box("the box to fall", |position| position[1] > start[1] + 20);
    app.keys("F4 ctrl+k");
    app.wait_for_title("level.toml* - paused");
    app.keys("ctrl+s");
    app.wait_for_title("level.toml - paused");
    assert!(!app.read("level.toml").contains("[0, 3, 0]"));
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_recording_plays_to_its_end_and_the_timeline_drags_back() {
    let app = App::start("fall.rec", |command| {
        let mut record = Command::new(command.get_program());
        record
            .args(["run", "level.toml", "--steps", "60", "--record", "fall.rec"])
            .current_dir(command.get_current_dir().unwrap());
        assert!(record.output().unwrap().status.success());
    });
    // A recording has no colours, so compare the whole viewport instead of looking for the box.
    let view = |app: &App| {
        app.picture().pixels.chunks(900).skip(40).take(250).flat_map(|row| row[220..580].to_vec()).collect::<Vec<_>>()
    };
    app.wait_until_idle();
    let start = view(&app);
    app.keys("F4");
    app.wait("the fall", |app| (view(app) != start).then_some(()));
    app.wait_for_title("fall.rec - paused");
    app.drag([350, 395], [205, 395]);
    app.wait("the first step again", |app| (view(app) == start).then_some(()));
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_running_body_can_be_dragged() {
    let app = App::start("level.toml", |command| {
        let afloat =
            LEVEL.replace("body = {}", "body = { gravity_scale = 0, lock = [\"rot_x\", \"rot_y\", \"rot_z\"] }");
        std::fs::write(command.get_current_dir().unwrap().join("level.toml"), afloat).unwrap();
    });
    let start = app.resting_position();
    let target = [start[0] - 70, start[1] + 20];
    app.keys("F4");
    app.wait_for_title("running");
    app.press_and_move(start, target);
    app.wait_for_box("the box to follow the mouse", |position| near(position, target));
    app.release();
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn the_keys_walk_a_selected_character() {
    let app = App::start("level.toml", |command| {
        let level = LEVEL.replace(
            "body = {}\ncollider = { shape = \"box\", size = [2, 2, 2] }",
            "character = { gravity_scale = 0 }",
        );
        std::fs::write(command.get_current_dir().unwrap().join("level.toml"), level).unwrap();
    });
    let position = app.resting_position();
    let floor = |app: &App| app.picture().pixels.iter().filter(|&&[r, g, b]| g > 150 && r < 60 && b < 60).count();
    app.keys("ctrl+a F4");
    app.wait_for_title("running");
    app.hold("d", true);
    app.wait("the floor to be left behind", |app| (floor(app) < 50).then_some(()));
    app.hold("d", false);
    app.wait_for_box("the character, still in view", |now| (now[0] - position[0]).abs() < 60);
    assert_eq!(app.title(), "Topple - level.toml - running");
}
