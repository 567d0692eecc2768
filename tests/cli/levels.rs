//! Instances on the command line.

use crate::support::*;

#[test]
fn an_override_that_matches_nothing_is_a_warning_and_a_missing_file_is_refused() {
    let folder = Folder::new();
    folder.write(
        "level.toml",
        "entity = [{ name = 'a', instance = 'part.toml' }]\noverride = [{ entity = 'a/bal', scale = 2 }]",
    );
    assert!(folder.exits(2, "run level.toml --steps 1").err.contains("part.toml: file not found"));

    folder.write("part.toml", "entity = [{ name = 'ball', body = {}, collider = { shape = 'sphere', radius = 1 } }]");
    let run = folder.exits(0, "run level.toml --steps 1");
    assert!(run.out.contains("a/ball"));
    assert!(["warning", "level.toml:2", "`a/bal`", "`ball`"].iter().all(|word| run.err.contains(word)), "{}", run.err);
}

#[test]
fn a_gltf_file_with_physics_of_its_own_runs_as_an_instance() {
    let folder = Folder::new();
    folder.write("yard.glb", include_bytes!("../../examples/courtyard/courtyard.glb"));
    let entities = &folder.json("run yard.glb --steps 5")["entities"];
    assert!(entities["yard/Crate 10-rigid"]["position"][1].as_f64() > Some(3.0) && entities["floor"].is_null());
}

#[test]
fn the_courtyard_passes_the_check_and_its_cannonball_topples_the_crates() {
    let folder = Folder::new();
    folder.write("courtyard.glb", include_bytes!("../../examples/courtyard/courtyard.glb"));
    folder.write("level.toml", include_str!("../../examples/courtyard/courtyard.toml"));
    assert_eq!(folder.exits(0, "check level.toml").err, "");
    let top = &folder.json("run level.toml")["entities"]["yard/Crate 10-rigid"];
    assert!(top["position"][1].as_f64() < Some(3.0), "{top}");
}
