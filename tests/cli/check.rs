//! `topple check`.

use crate::support::*;

/// Runs the check, and returns each finding as `entity kind`.
fn findings(folder: &Folder) -> Vec<String> {
    let out = folder.exits(1, "check level.toml --json").json();
    let pairs = column(&out["findings"], "entity").into_iter().zip(column(&out["findings"], "kind"));
    pairs.map(|(entity, kind)| format!("{entity} {kind}")).collect()
}

#[test]
fn a_correct_level_has_no_findings() {
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'wall in the floor', position = [-9, 0, 0], {CUBE} }},
             {{ name = 'resting', position = [0, 0.495, 0], body = {{}}, {CUBE} }},
             {{ name = 'stacked', position = [0, 1.495, 0], body = {{ mass = 500 }}, {CUBE} }},
             {{ name = 'zone', position = [0, 1, 0], collider = {{ shape = 'sphere', radius = 3, sensor = true }} }},
             {{ name = 'skydiver', position = [5, 2000, 0], body.max_speed = 20, {BALL} }},
             {{ name = 'swinging', position = [60, 0, 0], body.mass = 20, {BALL} }},
             {{ name = 'link', position = [62, 0, 0], body = {{}}, {BALL} }},
             {{ name = 'weightless', position = [90, 0, 0], body = {{ gravity_scale = 0, velocity = [0, -1, 0] }}, {BALL} }},
             {{ name = 'on a rail', position = [95, 0, 0], body.lock = ['y'], {BALL} }},
             {{ name = 'sea', position = [0, -5, 90], collider = {{ shape = 'box', size = [9, 9, 9] }}, field = {{ type = 'water', drag = 0.3 }} }},
             {{ name = 'buoy', position = [0, 0, 90], body.density = 500, {BALL} }},
             {{ name = 'bullet', position = [9, 9, 0], body = {{ velocity = [0, -300, 0], ccd = true }}, {BALL} }},
             {{ name = 'removed in time', position = [70, 0, 0], body = {{}}, {BALL} }},
             {{ name = 'hero', position = [-5, 0.9, 0], character = {{}} }}"
        ),
        "joint = [{ type = 'rod', a = 'swinging', b = 'link' }, { type = 'ball', a = 'link', anchor = [64, 0, 0] }]
         action = [{ step = 200, entity = 'removed in time', despawn = true }]",
    );
    assert_has(&folder.exits(0, "check level.toml").out, &["No findings"]);
}

#[test]
fn the_built_in_scene_has_no_findings() {
    let folder = Folder::new();
    folder.write("demo.toml", include_str!("../../configs/demo.toml"));
    assert_eq!(folder.json("check demo.toml")["findings"], serde_json::json!([]));
}

#[test]
fn bodies_parts_and_characters_that_start_inside() {
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'a', position = [0, 0.5, 0], body = {{}}, {CUBE} }}, {{ name = 'b', position = [0.7, 0.5, 0], body = {{}}, {CUBE} }},
             {{ name = 'table', position = [5, 1, 0], body = {{}} }}, {{ name = 'leg', parent = 'table', position = [0, -0.8, 0], {CUBE} }},
             {{ name = 'hero', position = [9, 0.5, 0], character = {{}} }}"
        ),
        "",
    );
    assert_eq!(findings(&folder), ["a starts_inside", "b starts_inside", "hero starts_inside", "table starts_inside"]);
    assert_has(&folder.exits(1, "check level.toml").out, &["0.3 m inside `floor`", "along [0, 1, 0]"]);
}

/// OBJ text for cubes centred on the origin. Each is given by its half side, and whether its faces point outwards.
fn shells(cubes: &[(f32, bool)]) -> String {
    const SIDES: [[i32; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let mut text = String::new();
    for &(half, outwards) in cubes {
        for corner in 0..8 {
            let [x, y, z] = [1, 2, 4].map(|bit| if corner & bit > 0 { half } else { -half });
            text += &format!("v {x} {y} {z}\n");
        }
        for [a, b, c, d] in SIDES.map(|side| side.map(|corner| corner - 8)) {
            text += &if outwards { format!("f {a} {b} {c} {d}\n") } else { format!("f {d} {c} {b} {a}\n") };
        }
    }
    text
}

#[test]
fn a_body_in_a_rock_starts_inside_and_one_in_a_room_does_not() {
    let places = [("rock", -15), ("room", -7), ("house", 0), ("two-sided", 7), ("fog", 15)];
    let entities = places.map(|(mesh, x)| {
        let mask = if mesh == "fog" { 1 } else { 0 };
        format!(
            "{{ mesh = '{mesh}.obj', position = [{x}, 4, 0], collider = {{ shape = 'triangles', collides_with = [{mask}] }} }},
             {{ name = 'in the {mesh}', position = [{x}, 4, 0], body = {{}}, {BALL} }},"
        )
    });
    let folder = Folder::with_level(&entities.concat(), "");
    folder.write("rock.obj", shells(&[(2.0, true)]));
    folder.write("room.obj", shells(&[(2.0, false)]));
    folder.write("house.obj", shells(&[(2.0, false), (2.2, true)]));
    folder.write("two-sided.obj", shells(&[(2.0, false), (2.0, true)]));
    folder.write("fog.obj", shells(&[(2.0, true)]));
    assert_eq!(findings(&folder), ["in the rock starts_inside"]);
}

#[test]
fn every_way_of_falling_forever_is_found() {
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'beside', position = [50, 0, 0], body = {{}}, {BALL} }},
             {{ name = 'tied above it', position = [50, 2, 0], body = {{}}, {BALL} }},
             {{ name = 'rolls off', position = [10, 0.5, 0], body.velocity = [5, 0, 0], {BALL} }},
             {{ name = 'ghost', position = [0, 2, 0], body = {{}}, collider = {{ shape = 'sphere', radius = 1, collides_with = [3] }} }},
             {{ name = 'shapeless', position = [5, 2, 0], body = {{}} }},
             {{ name = 'walker', position = [-15, 0.9, 0], character.walk = [-2, 0, 0] }}"
        ),
        "joint = [{ type = 'rod', a = 'beside', b = 'tied above it' }]",
    );
    let lost = ["beside", "ghost", "rolls off", "shapeless", "tied above it", "walker"];
    assert_eq!(findings(&folder), lost.map(|name| format!("{name} falls_forever")));
}

#[test]
fn speed_masses_sizes_and_refused_values() {
    let weightless = "gravity_scale = 0";
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'dart', position = [0, 5, 0], body = {{ {weightless}, velocity = [0, 0, 90] }}, {BALL} }},
             {{ name = 'struck', position = [3, 5, 0], body = {{ {weightless} }}, {BALL} }},
             {{ name = 'hook', position = [6, 5, 0], body = {{ {weightless}, mass = 0.1 }}, {BALL} }},
             {{ name = 'safe', position = [9, 5, 0], body = {{ {weightless}, density = 500 }}, {CUBE} }},
             {{ name = 'giant', position = [-500, 0, 0], scale = 100, body = {{ {weightless} }}, {CUBE} }},
             {{ name = 'speck', position = [-5, 5, 0], scale = 0.001, body = {{ {weightless} }}, {CUBE} }}"
        ),
        "joint = [{ type = 'rope', a = 'safe', b = 'hook' }]
         action = [
           { step = 9, entity = 'struck', impulse = [0, 0, 90] }, { step = 9, entity = 'safe', force = [nan, 0, 0] },
           { step = 9, entity = 'floor', jump = true },
         ]",
    );
    let want = "dart too_fast, floor failed_action, giant wrong_units, hook mass_ratio, safe rejected_value, \
                speck wrong_units, struck too_fast";
    assert_eq!(findings(&folder).join(", "), want);
}

#[test]
fn supported_bodies_and_one_way_overlaps_are_not_findings() {
    let rail = "collider = { shape = 'box', size = [90, 0.1, 0.1] }, rotation = [0, 0, -0.5]";
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'left', position = [90, 0, -0.3], {rail} }}, {{ name = 'right', position = [90, 0, 0.3], {rail} }},
             {{ name = 'marble', position = [50, 1, 0], body.velocity = [8, 0, 0], {BALL} }},
             {{ name = 'shelf', position = [0, 0.8, 0], collider = {{ shape = 'box', size = [3, 0.2, 3], one_way = true }} }},
             {{ name = 'under it', position = [0, 0.5, 0], body = {{}}, {CUBE} }},
             {{ name = 'dropped', position = [9, 90, 0], body = {{}}, {BALL} }}"
        ),
        "",
    );
    assert_has(&folder.exits(0, "check level.toml --steps 300").out, &["No findings"]);
}

#[test]
fn mistakes_that_only_show_in_a_run_are_found() {
    let pellet = "collider = { shape = 'sphere', radius = 0.02 }";
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'deck', position = [0, 2, 0], body = {{ gravity_scale = 0 }}, collider = {{ shape = 'box', size = [2, 0.01, 2] }} }},
             {{ name = 'pellet', position = [0, 6, 0], body = {{}}, {pellet} }},
             {{ name = 'lawn', position = [0, 3, 9], collider = {{ shape = 'heightfield', size = [4, 4], heights = [[0, 0], [0, 0]] }} }},
             {{ name = 'sunk', position = [0, 2.8, 9], body = {{}}, {CUBE} }},
             {{ name = 'driven', position = [50, 0, 0], body = {{ gravity_scale = 0, acceleration = [0, -9, 0] }}, {BALL} }},
             {{ name = 'lift', position = [60, 0, 0], body = {{}}, {BALL} }}"
        ),
        &format!(
            "joint = [{{ type = 'slider', a = 'lift', axis = [0, 1, 0] }}]
             action = [
               {{ step = 2, entity = 'pellet', force = [0, -1500, 0] }},
               {{ step = 2, spawn = {{ name = 'late', position = [9, 0.2, 0], body = {{}}, {CUBE} }} }},
             ]"
        ),
    );
    let want = "driven falls_forever, late starts_inside, lift falls_forever, sunk starts_inside";
    assert_eq!(findings(&folder).join(", "), want);
    assert_has(&folder.exits(1, "check level.toml").out, &["0.7 m inside `lawn`"]);
}
