//! `--save`, `--resume`, `--record`, `replay` and `diff`.

use serde_json::{Value, json};

use crate::support::*;

fn stack(push: f32) -> Folder {
    let boxes = (0..3)
        .map(|i| format!("{{ name = 'box {i}', position = [0, {}, 0], body = {{}}, {CUBE} }},", 0.6 + 1.2 * i as f32));
    let folder = Folder::with_level(
        &boxes.collect::<String>(),
        &format!(
            "action = [
               {{ step = 20, spawn = {{ name = 'ball', position = [-4, 2, 0], body.velocity = [8, 0, 0], {BALL} }} }},
               {{ step = 30, until = 60, entity = 'box 0', force = [0, 0, 3] }},
               {{ step = 70, entity = 'ball', impulse = [{push}, 0, 0] }},
               {{ step = 80, entity = 'box 1', despawn = true }},
             ]"
        ),
    );
    folder.write("physics.toml", "exact = true");
    folder
}

fn events(out: &Value) -> Vec<Value> {
    out["events"].as_array().unwrap().clone()
}

#[test]
fn a_resumed_run_equals_an_uninterrupted_one_and_keeps_its_step_rate() {
    let folder = stack(1.0);
    let whole = folder.json("run level.toml --steps 120 --hz 50");
    let before = folder.json("run level.toml --steps 45 --hz 50 --save half.save");
    let after = folder.json("run level.toml --steps 120 --resume half.save");
    assert_eq!((&after["hash"], &after["entities"]), (&whole["hash"], &whole["entities"]));
    assert_eq!([events(&before), events(&after)].concat(), events(&whole));

    assert!(
        folder.json("run --steps 120 --resume half.save")["entities"].get("box 1").is_some(),
        "no scene, no actions"
    );
    folder.refuses("run --steps 44 --resume half.save", &["45"]);
}

#[test]
fn a_replay_needs_nothing_but_its_file() {
    let folder = stack(1.0);
    let whole = folder.json("run level.toml --steps 120 --every 50 --record run.rec");
    let elsewhere = Folder::new();
    std::fs::copy(folder.path("run.rec"), elsewhere.path("run.rec")).unwrap();
    assert_eq!(elsewhere.json("replay run.rec --every 50 --threads 2"), whole);
    assert_eq!(elsewhere.json("replay run.rec --steps 50")["entities"], whole["frames"][0]["entities"]);
    elsewhere.refuses("replay run.rec --steps 121", &["120"]);
    elsewhere.refuses("run run.rec", &["topple replay"]);
}

#[test]
fn a_recording_of_no_steps_holds_the_level() {
    for config in ["exact = true", "exact = false"] {
        let folder = stack(1.0);
        folder.write("physics.toml", config);
        let loaded = folder.json("run level.toml --steps 0 --record run.rec");
        assert_near(&loaded["entities"]["box 0"]["position"], &[0.0, 0.6, 0.0], 1e-6);
        assert_eq!(folder.json("replay run.rec"), loaded);
    }
}

#[test]
fn diff_names_the_first_step_entity_and_field() {
    let folder = Folder::new();
    for (name, push, steps) in [("a", 1.0, 100), ("same", 1.0, 100), ("pushed", 1.001, 100), ("short", 1.0, 60)] {
        let source = stack(push);
        source.json(&format!("run level.toml --steps {steps} --record run.rec --save end.save"));
        std::fs::copy(source.path("run.rec"), folder.path(name)).unwrap();
        std::fs::copy(source.path("end.save"), folder.path(format!("{name}.save"))).unwrap();
    }
    let found = |status, files: &str| {
        let out = folder.exits(status, &format!("diff {files} --json")).json();
        json!([out["step"], out["entity"], out["field"]])
    };
    assert_eq!(found(0, "a same"), json!([null, null, null]));
    assert_eq!(found(0, "a same.save"), json!([null, null, null]));
    assert_eq!(found(1, "a pushed"), json!([70, "ball", "velocity"]));
    assert_eq!(found(1, "short a"), json!([61, null, "steps"]));
    assert_has(&folder.exits(1, "diff a pushed").out, &["step 70", "ball", "velocity"]);
}

#[test]
fn a_damaged_or_mistaken_file_is_named() {
    let folder = stack(1.0);
    folder.json("run level.toml --steps 10 --save good.save");
    let mut bytes = std::fs::read(folder.path("good.save")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    folder.write("bad.save", bytes);
    folder.refuses("run --resume bad.save", &["bad.save"]);
    folder.refuses("replay good.save", &["good.save"]);
    folder.refuses("diff level.toml good.save", &["level.toml"]);
}
