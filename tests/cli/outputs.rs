//! An output replaces only a file of its own kind.

use crate::support::*;

const OUTPUTS: [(&str, &str); 4] = [
    ("run --steps 1 --save", "a.save"),
    ("run --steps 1 --record", "a.rec"),
    ("mesh corner.obj --decompose", "a.hulls"),
    ("render --out", "a.png"),
];

fn folder() -> Folder {
    let folder = Folder::with_level("{ mesh = 'corner.obj' }", "");
    folder.write("corner.obj", CORNER_OBJ);
    folder
}

fn read(folder: &Folder, file: &str) -> Vec<u8> {
    std::fs::read(folder.path(file)).unwrap()
}

#[test]
fn a_file_of_another_kind_is_refused_and_stays_whole() {
    let folder = folder();
    folder.write("notes.txt", "mine");
    folder.write("other.obj", CORNER_OBJ);
    folder.write("a.png", b"\x89PNG\r\n\x1a\n...");
    // Into an empty file, and then over its own kind. Drawing needs an adapter, so the window tests do that.
    for (command, file) in &OUTPUTS[..3] {
        folder.write(file, "");
        for _ in 0..2 {
            _ = folder.json(&format!("{command} {file}"));
        }
    }
    for file in ["level.toml", "notes.txt", "other.obj", "a.save", "a.rec", "a.hulls", "a.png"] {
        let before = read(&folder, file);
        for (command, _) in OUTPUTS.iter().filter(|(_, own)| *own != file) {
            folder.refuses(&format!("{command} {file}"), &[file, "cannot be written"]);
        }
        assert_eq!(read(&folder, file), before, "{file}");
    }
    folder.json("run --resume a.save --steps 2 --save a.save");
}

#[test]
fn a_refusal_comes_before_any_file_is_made() {
    let folder = folder();
    folder.write("empty.toml", "");
    folder.write("pvd.toml", "pvd_file = 'same'");
    for flags in [
        "--save same --record ./same",
        "--record same --save level.toml",
        "--record same --save no/folder",
        "--record same --save .",
        "--config pvd.toml --record same",
        "--config pvd.toml --save level.toml",
        "empty.toml --record empty.toml",
    ] {
        folder.refuses(&format!("run {flags}"), &["cannot be written"]);
        assert!(!folder.path("same").exists(), "{flags}");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("same", folder.path("link")).unwrap();
        folder.refuses("run --save link --record same", &["link", "cannot be written"]);
    }
}

#[test]
fn a_pvd_capture_replaces_only_a_capture() {
    let folder = folder();
    folder.write("pvd.toml", "pvd_file = 'run.pxd2'");
    for _ in 0..2 {
        _ = folder.json("run --steps 1 --config pvd.toml --record a.rec");
    }
    assert!(!read(&folder, "run.pxd2").is_empty());
    let level = read(&folder, "level.toml");
    folder.write("pvd.toml", "pvd_file = 'level.toml'");
    for command in ["run", "replay a.rec", "diff a.rec a.rec", "render --out a.png", "edit", "check level.toml"] {
        folder.refuses(&format!("{command} --config pvd.toml"), &["level.toml", "cannot be written"]);
    }
    assert_eq!(read(&folder, "level.toml"), level);
}

#[test]
fn a_game_cannot_replace_a_level_either() {
    let folder = folder();
    let path = folder.path("level.toml");
    let level = read(&folder, "level.toml");
    let mut config = topple::physics::PhysicsSystemConfig::default();
    config.pvd_file = Some(path.clone());
    let setup = || Ok((hecs::World::new(), |_: &mut topple::Tick| {}));
    for error in [
        topple::render_png(&hecs::World::new(), &path, [64, 64], None).err(),
        topple::Headless::with_config(setup, config.clone(), 60.0).err(),
        topple::Editor::game("test", setup).with_config(config).run().err(),
    ] {
        assert_has(&error.unwrap().to_string(), &["level.toml", "cannot be written"]);
    }
    assert_eq!(read(&folder, "level.toml"), level);
}
