//! Select, edit, undo, save and reload.

use std::fs;

use crate::driver::{App, LEVEL, near};

#[test]
#[ignore = "needs a display: run tests/run"]
fn select_move_undo_redo_and_save() {
    let app = App::open();
    let start = app.resting_position();
    app.drag(start, start);
    // The gizmo's green Y handle points up from the box's centre.
    app.drag([start[0], start[1] - 60], [start[0], start[1] - 20]);
    app.wait_for_title("level.toml* - paused");
    let moved = app.wait_for_box("the move", |position| near(position, [start[0], start[1] + 40]));

    app.keys("ctrl+z");
    app.wait_for_title("level.toml - paused");
    app.wait_for_box("the undo", |position| near(position, start));
    app.keys("ctrl+y");
    app.wait_for_box("the redo", |position| near(position, moved));

    app.keys("ctrl+s");
    app.wait_for_title("level.toml - paused");
    let saved = app.read("level.toml");
    let changed: Vec<_> = saved.lines().zip(LEVEL.lines()).filter(|(new, old)| new != old).collect();
    assert!(matches!(changed[..], [(new, "position = [0, 3, 0]")] if new.starts_with("position = [0, ")), "{saved}");
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn duplicate_rename_and_delete_reach_the_file() {
    let app = App::open();
    let position = app.resting_position();
    app.drag(position, position);
    app.keys("ctrl+d F2");
    app.wait_until_idle();
    app.text("spare\n");
    app.keys("ctrl+s");
    app.wait("the copy in the file", |app| app.read("level.toml").contains("name = \"spare\"").then_some(()));
    app.keys("Delete ctrl+s");
    app.wait("the file as it was", |app| (app.read("level.toml") == LEVEL).then_some(()));
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_changed_file_reloads_unless_it_is_broken_or_would_lose_edits() {
    let app = App::open();
    let start = app.resting_position();
    fs::write(app.path("level.toml"), LEVEL.replace("[0, 3, 0]", "[0, 1, 0]")).unwrap();
    let lowered = app.wait_for_box("the reload", |position| position[1] > start[1] + 30);

    let warning = |app: &App| app.picture().pixels.iter().filter(|&&pixel| pixel == [84, 44, 40]).count() > 2000;
    fs::write(app.path("level.toml"), "[[entity]\n").unwrap();
    app.wait("the error", |app| warning(app).then_some(()));
    assert!(app.resting_position()[1] > start[1] + 30);
    fs::write(app.path("level.toml"), LEVEL.replace("[0, 3, 0]", "[0, 1, 0]")).unwrap();
    app.wait("the error to go", |app| (!warning(app)).then_some(()));

    app.drag(lowered, lowered);
    app.keys("ctrl+d");
    app.wait_for_title("level.toml* - paused");
    fs::write(app.path("level.toml"), LEVEL).unwrap();
    app.wait("the warning", |app| warning(app).then_some(()));
    assert!(app.resting_position()[1] > start[1] + 30 && app.title().contains('*'));
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_mesh_reloads_after_its_folder_was_deleted_and_made_again() {
    let write = |folder: &std::path::Path, y: i32| {
        let corners = format!("v -1 {y} 1\nv 1 {y} 1\nv 0 {y} -1\nv 0 {} 0\n", y + 2);
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("box.obj"), corners + "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n").unwrap();
    };
    let app = App::start("level.toml", |command| {
        let folder = command.get_current_dir().unwrap();
        write(&folder.join("assets"), 0);
        let level = LEVEL.replace("collider = { shape = \"box\", size = [2, 2, 2] }", "mesh = \"assets/box.obj\"");
        fs::write(folder.join("level.toml"), level).unwrap();
    });
    let start = app.resting_position();
    fs::remove_dir_all(app.path("assets")).unwrap();
    app.wait_until_idle();
    write(&app.path("assets"), -2);
    app.wait_for_box("the new folder's mesh", |position| position[1] > start[1] + 30);
    write(&app.path("assets"), 0);
    app.wait_for_box("a change in the new folder", |position| near(position, start));
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn closing_with_unsaved_work_asks_first() {
    let mut app = App::open();
    let position = app.resting_position();
    app.drag(position, position);
    app.keys("Delete");
    app.wait_for_title("level.toml* - paused");
    app.close();
    app.wait_until_idle();
    app.keys("Escape");
    app.wait_until_idle();
    assert_eq!((app.title().as_str(), app.read("level.toml").as_str()), ("Topple - level.toml* - paused", LEVEL));
    app.close();
    app.wait_until_idle();
    app.keys("Return");
    app.wait_for_exit();
    assert!(!app.read("level.toml").contains("\"box\"  #"));
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn copy_and_paste_go_through_the_clipboard() {
    let app = App::open();
    app.keys("ctrl+a ctrl+c");
    // Wait, because the clipboard is written after a frame but read as soon as the key is pressed.
    app.wait_until_idle();
    app.keys("ctrl+v");
    app.wait_for_title("level.toml* - paused");
    app.keys("ctrl+s");
    app.wait_for_title("level.toml - paused");
    let saved = app.read("level.toml");
    assert!(saved.starts_with(LEVEL) && saved.contains("\"box_2\"") && saved.contains("\"floor_2\""), "{saved}");
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn a_typed_value_goes_to_all_that_are_selected() {
    let app = App::start("level.toml", |command| {
        std::fs::write(command.get_current_dir().unwrap().join("level.toml"), LEVEL.to_owned() + "[[entity]]\n")
            .unwrap();
    });
    app.keys("ctrl+a F2");
    app.wait_until_idle();
    // Tab past the Transform heading to the position's x field.
    app.keys("Tab Tab");
    app.wait_until_idle();
    app.text("1.5\n");
    app.keys("ctrl+s");
    app.wait("all three in the file", |app| {
        (app.read("level.toml").matches("position = [1.5, ").count() == 3).then_some(())
    });
}

#[test]
#[ignore = "needs a display: run tests/run"]
fn an_imported_level_shows_its_textures_and_is_saved_as_an_instance() {
    let app = App::start("level.toml", |command| {
        let level = include_bytes!("../../examples/courtyard/courtyard.glb");
        fs::write(command.get_current_dir().unwrap().join("yard.glb"), level).unwrap();
    });
    app.keys("ctrl+i");
    app.wait_until_idle();
    app.text("yard.glb");
    app.keys("Return");
    app.wait_for_title("level.toml* - paused");
    app.wait_until_idle();
    app.keys("Escape");
    let is_grass = |&&[r, g, b]: &&[u8; 3]| r > 60 && g > r.saturating_add(20) && r > b.saturating_add(10);
    app.wait("the lawn", |app| (app.picture().pixels.iter().filter(is_grass).count() > 3_000).then_some(()));
    app.keys("ctrl+s");
    app.wait_for_title("level.toml - paused");
    assert_eq!(app.read("level.toml"), format!("{LEVEL}\n[[entity]]\nname = \"yard\"\ninstance = \"yard.glb\"\n"));
}
