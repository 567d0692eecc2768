//! The window when it is idle, resized, hidden or scaled.

use std::time::Duration;

use crate::driver::App;

#[test]
#[ignore = "needs a display: run tests/run"]
fn paused_and_untouched_it_draws_nothing() {
    let app = App::open();
    let position = app.resting_position();
    app.drag(position, position);
    app.keys("period F2");
    app.wait_until_idle();
    app.wait_until_idle();
    let frames = app.frames();
    // A change to an unrelated file does not wake the editor either.
    std::fs::write(app.path("notes.txt"), "unrelated").unwrap();
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(app.frames(), frames);
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn it_comes_back_from_being_tiny_and_from_being_hidden() {
    let mut app = App::open();
    let start = app.resting_position();
    app.resize(1, 1);
    app.resize(900, 600);
    app.window_command("windowunmap", &[]);
    app.window_command("windowmap", &[]);
    app.wait_until_idle();
    app.wait_for_box("the same picture", |position| position == start);
    assert!(!app.read("log").contains("graphics"), "{}", app.read("log"));
    app.close();
    app.wait_for_exit();
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_click_lands_on_a_scaled_display() {
    let app = App::start("level.toml", |command| _ = command.env("WINIT_X11_SCALE_FACTOR", "1.5"));
    app.keys("F11");
    let position = app.resting_position();
    app.drag(position, position);
    app.keys("Delete");
    app.wait("the box to go", |app| app.picture().find_box().is_none().then_some(()));
    assert!(app.picture().pixels.iter().any(|&[r, g, b]| g > 190 && r < 60 && b < 60), "the floor went too");
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_side_view_shows_a_floor_that_reaches_past_the_eye_and_is_remembered() {
    let mut app = App::start("level.toml", |command| {
        let wide = crate::driver::LEVEL.replace("[8, 1, 8]", "[400, 1, 400]");
        std::fs::write(command.get_current_dir().unwrap().join("level.toml"), wide).unwrap();
    });
    // Seen from the side, the floor is a band across the viewport.
    let shows_band = |app: &App| {
        let is_floor = |&&[r, g, b]: &&[u8; 3]| g > 90 && r < 60 && b < 60;
        let picture = app.picture();
        let rows = picture.pixels.chunks(picture.width).filter(|row| row.iter().filter(is_floor).count() > 300);
        (5..100).contains(&rows.count()).then_some(())
    };
    app.wait_until_idle();
    assert_eq!(shows_band(&app), None);
    app.keys("1");
    app.wait("the floor from the side", shows_band);
    app.close();
    app.wait_for_exit();
    app.start_again();
    app.wait("the same view", shows_band);
}
