//! Bad files and bad usage.

use crate::support::*;

#[test]
fn a_bad_scene_is_refused_with_its_file_line_and_key() {
    let folder = Folder::with_level("{ name = 'anvil', body = { mas = 2 } }", "");
    for command in
        ["run level.toml --json", "check level.toml", "overlap level.toml a b", "render level.toml --out a.png"]
    {
        folder.refuses(command, &["error: level.toml:2:", "anvil", "`mas`", "`mass`"]);
    }
    folder.refuses("run lost.toml", &["lost.toml", "not found"]);
    folder.refuses("mesh level.toml", &["level.toml", "glTF"]);
}

#[test]
fn a_bad_config_is_refused_with_its_file_and_key() {
    let folder = Folder::new();
    folder.refuses("run --config lost.toml", &["lost.toml"]);
    folder.write("mine.toml", "\ngravty = [0, 0, 0]");
    folder.refuses("run --config mine.toml", &["mine.toml", "2", "gravty", "gravity"]);
}

#[test]
fn an_empty_scene_runs_with_a_warning() {
    let folder = Folder::new();
    folder.write("level.toml", "");
    assert_has(&folder.exits(0, "run level.toml").err, &["level.toml", "empty"]);
}

#[test]
fn bad_flags_are_refused() {
    let folder = Folder::new();
    for flag in ["--hz 0", "--hz nan", "--hz 1e9", "--every 0", "--threads 0", "--steps many"] {
        folder.refuses(&format!("run {flag}"), &[flag.split(' ').next().unwrap()]);
    }
    folder.refuses("run --threads 4000000000", &["threads"]);
    folder.refuses("render --out a.png --size 0x0", &["--size"]);
}

#[test]
fn a_config_reads_the_same_as_windows_saves_it() {
    let folder = Folder::with_level(&format!("{{ name = 'ball', position = [0, 9, 0], body = {{}}, {BALL} }}"), "");
    let text = "\u{feff}# café\r\nbackend = 'PhysX'\r\ngravity = [2, 0, 0]\r\n";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        folder.write("réglages.TOML", bytes);
        let out = folder.json("run level.toml --steps 60 --config réglages.TOML");
        assert_near(&out["entities"]["ball"]["velocity"], &[2.0, 0.0, 0.0], 1e-3);
    }
}
