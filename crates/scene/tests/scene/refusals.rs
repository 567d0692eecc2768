//! Invalid scenes, and their error messages.

use std::error::Error;
use std::io::ErrorKind;

use topple_scene::{Scene, limits};

use crate::support::*;

/// Asserts the error for a file with the entity `anvil` on its first two lines, followed by `keys`.
#[track_caller]
fn refuses(keys: &str, words: &[&str]) {
    let text = format!("[[entity]]\nname = 'anvil'\n{keys}");
    assert_says(Level::open("level.toml", text), &[&["level.toml:"], words].concat());
}

#[test]
fn an_unknown_key_gets_its_line_and_the_nearest_known_one() {
    refuses("\n\nbody = { gravty_scale = 2 }", &[":5:", "anvil", "`gravty_scale`", "`gravity_scale`"]);
    refuses("[entity.collider]\nshape = 'sphere'\nraduis = 1", &[":5:", "`raduis`", "`radius`"]);
    refuses("Position = [0, 0, 0]", &[":3:", "`position`"]);
    refuses("[[entities]]", &[":3:", "`entity`"]);
    refuses("[[joint]]\ntype = 'ball'\na = 'anvil'\nbreakforce = 1", &[":6:", "`break_force`"]);
    refuses("[[action]]\nstep = 9\nentity = 'anvil'\nset.body.velocty = [0, 0, 0]", &[":6:", "`velocity`"]);
    let json = "{\"entity\": [\n{\"name\": \"a\",\n \"bdy\": {}}]}";
    assert_says(Level::open("level.json", json), &["level.json:3:", "`bdy`", "`body`"]);
}

#[test]
fn a_wrong_type_or_length_names_the_key() {
    refuses("position = [0, 1]", &[":3:", "anvil", "`position`", "3 numbers", "list of 2"]);
    refuses("position = [0,\n'up', 0]", &[":4:", "`position`", "`up`"]);
    refuses("rotation = 90", &["`rotation`", "3 angles"]);
    refuses("body = { mass = '4' }", &["`mass` must be a number"]);
    refuses("body = true", &["body", "must be a table"]);
    refuses("body = { type = 'rigid' }", &["`rigid`", "\"kinematic\""]);
    refuses("body = { lock = ['w'] }", &["`lock`", "\"rot_z\""]);
    refuses("character = { layers = [32] }", &["`layers`", "0 to 31", "32"]);
    refuses("character = { air_jumps = 1.5 }", &["`air_jumps`", "whole"]);
    refuses("color = [255, 0, 0]", &["`color`", "0 to 1"]);
    assert_says(Level::open("a.toml", "[entity]\nname = 'a'"), &["[[entity]]"]);
    assert_says(Level::open("a.toml", "version = 2\nnovelty = 1"), &["`version` is 2"]);
}

#[test]
fn incompatible_keys_are_refused() {
    refuses("body = { mass = 1, density = 2 }", &["not both"]);
    refuses("collider = { shape = 'box' }", &["needs `size`"]);
    refuses("collider = { shape = 'sphere', radius = 1, size = [1, 1, 1] }", &["`size` does not apply"]);
    refuses("collider = { radius = 1 }", &["`radius`", "`shape`"]);
    refuses("collider = {}", &["`mesh`"]);
    refuses("field = { type = 'water' }", &["`collider`"]);
    refuses("collider = { shape = 'heightfield', size = [1, 1], heights = [[0, 0], [0]] }", &["row 2"]);
    refuses("[[joint]]\ntype = 'rope'\na = 'anvil'\nanchor = [0, 0, 0]", &["`anchor` does not apply", "`anchor_a`"]);
    refuses("[[joint]]\ntype = 'rope'\na = 'anvil'\nb = 'anvil'", &["same entity"]);
    refuses("[[action]]\nstep = 0\nsimulate = true", &["at least 1"]);
    refuses("[[action]]\nstep = 5\nuntil = 4\nsimulate = true", &["`until`"]);
    refuses("[[action]]\nstep = 1\njump = true", &["needs `entity`"]);
    refuses("[[action]]\nstep = 1\nentity = 'anvil'", &["does nothing"]);
    refuses("[[action]]\nstep = 1\nentity = 'anvil'\nset.collider.radius = 'big'", &["`radius` must be a number"]);
}

#[test]
fn a_bad_value_as_loaded_names_its_entity_and_key() {
    refuses("[entity.body]\n\nmass = -3", &[":5:", "anvil", "`mass`", "-3"]);
    refuses("position = [0, nan, 0]", &[":3:", "`position`"]);
    refuses("position = [0, 1e39, 0]", &["`position`"]);
    refuses("scale = 0", &["`scale`"]);
    refuses("rotation = [0, 0, 0, 0]", &["`rotation`"]);
    refuses("body = { velocity = [1e20, 0, 0] }", &["`velocity`"]);
    refuses("character = { max_slope = 120 }", &["`max_slope`", "not 120"]);
    refuses("collider = { shape = 'hull', points = [] }", &["`points`"]);
}

#[test]
fn names_must_be_unique_known_and_free_of_cycles() {
    refuses("[[entity]]\nname = 'anvil'", &[":4:", "`anvil`", "on line 2"]);
    refuses("parent = 'anvl'", &[":3:", "`anvl`", "nearest name is `anvil`"]);
    refuses("parent = 'forge'\n[[entity]]\nname = 'forge'\nparent = 'anvil'", &["`anvil` → `forge` → `anvil`"]);
    refuses("parent = 'anvil'", &["cycle"]);
    refuses("[[joint]]\ntype = 'ball'\na = 'anvil'\nb = 'hook'", &[":6:", "`hook`"]);
    refuses("[[action]]\nstep = 1\nentity = 'envil'\ndespawn = true", &[":5:", "`envil`"]);
}

#[test]
fn a_missing_file_is_named() {
    refuses("mesh = 'lost.glb'", &[":3:", "anvil", "lost.glb", "not found"]);
    refuses("[[action]]\nstep = 1\nspawn = { mesh = 'lost.glb' }", &[":5:", "lost.glb"]);
    assert_says(Scene::load("no such level.toml"), &["no such level.toml", "not found"]);
    assert_says(Scene::load(Folder::new().path()), &["folder"]);
}

#[test]
fn an_io_error_is_the_source() {
    let kind = |error: topple_scene::Error| Some(error.source()?.downcast_ref::<std::io::Error>()?.kind());
    let level = Level::new("");
    let lost = level.folder.path().join("lost/level.toml");
    assert_eq!(kind(Scene::load(&lost).unwrap_err()), Some(ErrorKind::NotFound));
    assert_eq!(kind(level.scene.save(&level.world, &lost).unwrap_err()), Some(ErrorKind::NotFound));
    assert_eq!(kind(Scene::from_toml("=", ".").unwrap_err()), None);
}

#[test]
fn broken_syntax_gets_its_line() {
    refuses("position = [0, 1, 0", &[":3:", "invalid TOML"]);
    refuses("mesh = \"props\\crate.glb\"", &[":3:", "single quotes"]);
    refuses("name = 'again'", &[":3:", "`name` is given twice"]);
    refuses("body = {}\nbody.mass = 2", &[":4:", "`body` is given twice"]);
    refuses("[entity.body]\n[entity.body]", &[":4:", "given twice"]);
    assert_says(Level::open("a.json", "{\n\"entity\": [}"), &[":2:", "invalid JSON"]);
    assert_says(Level::open("a.json", "{\"entity\": [], \"entity\": []}"), &["given twice"]);
}

#[test]
fn control_characters_in_a_name_are_escaped() {
    let error = Level::open("a.toml", r#"entity = [{ name = "\u001b[2J\n", scale = 0 }]"#).err().unwrap();
    assert!(error.to_string().contains(r"\u{1b}[2J\n") && !error.to_string().contains(char::is_control));
}

#[test]
fn an_error_states_the_limit_that_was_exceeded() {
    let chain = |depth: usize| {
        let links = (1..=depth).rev().map(|i| format!("{{ name = '{i}', parent = '{}' }},", i - 1));
        Level::open("a.toml", format!("entity = [{}{{ name = '0' }}]", links.collect::<String>()))
    };
    assert!(chain(topple_physics::limits::DEPTH).is_ok());
    assert_says(chain(topple_physics::limits::DEPTH + 1), &["depth", "limit"]);
    let crowd = format!("{{\"entity\": [{}]}}", "{},".repeat(limits::ENTITIES + 1));
    assert_says(Level::open("a.json", crowd), &["limit of 250000"]);
    let rows = format!("[{}],", "0,".repeat(1500)).repeat(1500);
    let terrain =
        format!(r#"{{"entity": [{{"collider": {{"shape": "heightfield", "size": [9, 9], "heights": [{rows}]}}}}]}}"#);
    assert_says(Level::open("a.json", terrain), &["`heights`", "limit of 4000000 triangles"]);
    for (name, start) in [("a.toml", "entity = "), ("a.json", "")] {
        assert_says(Level::open(name, start.to_owned() + &"[".repeat(100_000)), &["nested"]);
    }
    assert_says(Level::open("a.toml", "a.".repeat(100_000) + "a = 1"), &["nested"]);

    let path = Folder::new();
    let path = path.write("huge.toml", "");
    std::fs::File::options().write(true).open(&path).unwrap().set_len(limits::SCENE_BYTES + 1).unwrap();
    assert_says(Scene::load(path), &["limit of 64 MiB"]);
}
