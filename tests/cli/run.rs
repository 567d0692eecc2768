//! `topple run`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_ball_falls_at_any_rate_and_frames_come_every_k_steps() {
    let folder = Folder::with_level(&format!("{{ name = 'ball', position = [0, 50, 0], body = {{}}, {BALL} }}"), "");
    let out = folder.json("run level.toml --steps 200 --hz 200 --every 80");
    assert_near(&out["entities"]["ball"]["velocity"], &[0.0, -9.81, 0.0], 1e-3);
    assert_near(&out["entities"]["ball"]["position"], &[0.0, 50.0 - 9.81 / 2.0, 0.0], 0.03);
    assert_eq!(out["frames"].as_array().unwrap().iter().map(|frame| &frame["step"]).collect::<Vec<_>>(), [80, 160]);
    assert_near(&out["frames"][0]["entities"]["ball"]["velocity"][1], &[-9.81 * 0.4], 1e-3);
    assert_eq!(
        [&out["steps"], &out["events"], &out["rays"], &out["problems"]],
        [&json!(200), &json!([]), &json!({}), &json!([])]
    );
}

#[test]
fn each_entity_has_the_fields_that_apply_to_it_in_world_space() {
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'top', position = [0, 9, 0], scale = 2, {CUBE},
                body = {{ density = 3, gravity_scale = 0, angular_drag = 0, angular_velocity = [0, 90, 0] }} }},
             {{ name = 'mark', parent = 'top', position = [1, 0, 0] }},
             {{ name = 'hero', position = [5, 0.9, 0], character = {{}} }}"
        ),
        "",
    );
    let entities = &folder.json("run level.toml --steps 60")["entities"];
    let keys = |name: &str| entities[name].as_object().unwrap().keys().skip(2).cloned().collect::<Vec<_>>().join(" ");
    assert_eq!(
        ["floor", "top", "hero"].map(keys),
        ["", "velocity angular_velocity mass sleeping", "velocity grounded"]
    );
    assert_near(&entities["top"]["mass"], &[24.0], 1e-3);
    assert_near(&entities["top"]["angular_velocity"], &[0.0, 90.0, 0.0], 0.01);
    assert_near(&entities["mark"]["position"], &[0.0, 9.0, -2.0], 0.01);
    assert_eq!(entities["hero"]["grounded"], true);
}

#[test]
fn events_rays_and_problems_are_reported_by_name() {
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'ball', position = [0, 5.5, 0], body = {{ mass = 2 }}, {BALL} }},
             {{ name = 'gate', position = [0, 3, 0], collider = {{ shape = 'sphere', radius = 0.2, sensor = true }} }},
             {{ name = 'load', position = [9, 90, 0], body = {{ mass = 9 }}, {CUBE} }}"
        ),
        "joint = [{ name = 'pin', type = 'fixed', a = 'load', break_force = 10 }]
         action = [
           { step = 90, ray = { name = 'hit', origin = [0, 6, 0], direction = [0, -9, 0] } },
           { step = 90, ray = { name = 'miss', origin = [0, 6, 0], direction = [0, 1, 0] } },
           { step = 95, entity = 'ball', set = { position = [nan, 0, 0] } },
           { step = 100, entity = 'ball', despawn = true },
         ]",
    );
    let output = folder.exits(0, "run level.toml --steps 100 --json");
    let out = output.json();
    assert_eq!(
        column(&out["events"], "kind"),
        ["joint_broke", "sensor_begin", "sensor_end", "contact_begin", "contact_end"]
    );
    assert_eq!(out["events"][0]["a"], "pin");
    let mut ends = ["a", "b"].map(|end| out["events"][4][end].as_str().unwrap());
    ends.sort_unstable();
    assert_eq!(ends, ["ball", "floor"]);
    // 2 kg after a fall of 5 m.
    assert_near(&out["events"][3]["impulse"], &[2.0 * (2.0 * 9.81 * 5.0_f64).sqrt()], 1.5);
    assert_near(&out["rays"]["hit"]["distance"], &[5.0], 0.02);
    assert_eq!((&out["rays"]["hit"]["entity"], out["rays"].get("miss")), (&json!("ball"), Some(&Value::Null)));
    assert_eq!((column(&out["problems"], "entity"), &out["problems"][0]["step"]), (vec!["ball"], &json!(95)));
    assert_has(&output.err, &["warning: ", "ball", "position"]);
}

#[test]
fn a_body_whose_transform_is_bad_is_reported_where_it_last_was() {
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'box', position = [3, 0.5, 0], body = {{}}, {CUBE} }}, {{ name = 'post', position = [9, 1, 0], {CUBE} }}"
        ),
        "action = [{ step = 50, entity = 'box', translate = [nan, 0, 0] }, { step = 50, entity = 'post', set.rotation = [inf, 0, 0] }]",
    );
    let entities = &folder.json("run level.toml --steps 60")["entities"];
    assert_near(&entities["box"]["position"], &[3.0, 0.5, 0.0], 0.01);
    assert_near(&entities["post"]["rotation"], &[0.0, 0.0, 0.0, 1.0], 0.0);
}

#[test]
fn a_mesh_file_ends_at_rest_on_a_floor() {
    let folder = Folder::new();
    folder.write("corner.obj", CORNER_OBJ);
    let corner = &folder.json("run corner.obj")["entities"]["corner"];
    assert_near(&corner["position"], &[-6.0, -5.0, -6.0], 0.02);
    assert_eq!(corner["sleeping"], true);
}

#[test]
fn the_config_is_the_given_one_else_beside_the_scene_else_under_configs() {
    let folder = Folder::new();
    folder.write("levels/one.toml", format!("entity = [{{ name = 'ball', body = {{}}, {BALL} }}]"));
    let falls_at = |flags: &str, gravity: f64| {
        let out = folder.json(&format!("run levels/one.toml --steps 60 {flags}"));
        assert_near(&out["entities"]["ball"]["velocity"][1], &[gravity], 1e-3);
    };
    falls_at("", -9.81);
    for (file, gravity) in [("configs/physics.toml", -1.0), ("levels/physics.toml", -2.0)] {
        folder.write(file, format!("gravity = [0, {gravity}, 0]"));
        falls_at("", gravity);
    }
    falls_at("--config configs/physics.toml", -1.0);
}

#[test]
fn the_built_in_scene_runs_from_an_empty_folder_alike_on_two_threads() {
    let folder = Folder::new();
    let [one, two] = [1, 2].map(|threads| folder.json(&format!("run --steps 200 --threads {threads}")));
    assert_eq!(one["hash"], two["hash"]);
    assert_ne!(one["hash"], folder.json("run --steps 199")["hash"]);
    assert_eq!(one["problems"], json!([]));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_bare_topple_runs_and_edit_says_why_not() {
    let output = Folder::new().exits(0, "");
    assert_has(&output.err, &["no display"]);
    assert_has(&output.out, &["wrecking ball", "300 steps"]);
    Folder::new().refuses("edit", &["display"]);
}

#[test]
fn the_text_is_readable_and_escape_codes_in_names_are_not_printed() {
    let name = r#""a\u001b[2J\"b""#;
    let folder = Folder::with_level(
        &format!("{{ name = {name}, position = [0, 1, 0], body = {{}}, {BALL} }}"),
        &format!("action = [{{ step = 1, entity = {name}, impulse = [nan, 0, 0] }}]"),
    );
    let output = folder.exits(0, "run level.toml");
    assert_has(&output.out, &[r#"a\u{1b}[2J"b"#, "0.500", "asleep", "contact begin"]);
    assert!(!output.out.contains('\u{1b}') && !output.err.contains('\u{1b}'));
    assert!(folder.json("run level.toml")["entities"].get("a\u{1b}[2J\"b").is_some());
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let folder = Folder::new();
    for line in ["run --steps 20 --every 1", "run --steps 20 --every 1 --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_profile_names_the_costliest_island_and_changes_nothing_else() {
    let brick = |level: u32| format!("{{ name = 'brick{level}', position = [0, {level}.5, 0], body = {{}}, {CUBE} }},");
    let ball = format!("{{ name = 'ball', position = [5, 50, 0], body = {{}}, {BALL} }},");
    let folder = Folder::with_level(&(ball + &(0..6).map(brick).collect::<String>()), "");
    let mut out = folder.json("run level.toml --steps 10 --profile");
    let profile = out.as_object_mut().unwrap().remove("profile").unwrap();
    assert_eq!(out, folder.json("run level.toml --steps 10"));

    assert!(profile["mean_ms"]["solver"].is_number() && profile["slowest"].as_array().unwrap().len() == 3);
    let slowest = &profile["slowest"][0];
    assert_eq!([&slowest["awake_bodies"], &slowest["islands"], &slowest["costliest"][0]["bodies"]], [7, 2, 6]);
    assert_eq!(slowest["costliest"][1]["body"], "ball");
    let text = folder.exits(0, "run level.toml --steps 10 --profile").out;
    assert_has(&text, &["solver", "7 awake in 2 islands", "and 5 more: 6 pairs"]);
}
