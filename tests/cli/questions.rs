//! `topple mesh`, `overlap` and `explain`.

use crate::support::*;

#[test]
fn mesh_gives_area_bounds_and_hull_volume() {
    let folder = Folder::new();
    folder.write("corner.obj", CORNER_OBJ);
    let out = folder.json("mesh corner.obj");
    assert_eq!(out["triangles"], 4);
    assert_near(&out["area"], &[6.0 + 2.0 * 3_f64.sqrt()], 1e-4);
    assert_near(&out["hull_volume"], &[8.0 / 6.0], 1e-4);
    assert_near(&out["aabb_min"], &[5.0; 3], 0.0);
    assert_near(&out["aabb_max"], &[7.0; 3], 0.0);
    assert_has(&folder.exits(0, "mesh corner.obj").out, &["[2, 2, 2]", "1.3333"]);

    folder.write("flat.obj", "v 0 0 0\nv 1 1 0\nv 0 1 1\nf 1 2 3");
    assert_near(&folder.json("mesh flat.obj")["hull_volume"], &[0.0], 0.0);
}

#[test]
fn a_stored_decomposition_keeps_the_gap_between_two_parts() {
    let folder = Folder::with_level(
        "{ name = 'pair', body = { type = 'static' }, collider = { shape = 'decomposed', hulls = 'pair.hulls' } }",
        "action = [
           { step = 1, ray = { name = 'gap', origin = [10, 9, 5.2], direction = [0, -1, 0] } },
           { step = 1, ray = { name = 'part', origin = [5.5, 9, 5.5], direction = [0, -1, 0] } },
         ]",
    );
    folder.write(
        "pair.obj",
        CORNER_OBJ.to_owned() + "v 13 5 5\nv 15 5 5\nv 13 7 5\nv 13 5 7\nf 5 7 6\nf 5 6 8\nf 5 8 7\nf 6 7 8",
    );
    assert!(folder.json("mesh pair.obj --decompose pair.hulls")["hulls"].as_u64() >= Some(2));
    let rays = &folder.json("run level.toml --steps 1")["rays"];
    assert_eq!([&rays["gap"]["entity"], &rays["part"]["entity"]], ["floor", "pair"]);
    assert_near(&rays["part"]["distance"], &[3.0], 0.05);
}

#[test]
fn overlap_uses_the_hull_of_the_mesh() {
    let folder = Folder::with_level(
        &format!(
            "{{ name = 'corner', mesh = 'corner.obj', collider = {{}} }}, {{ name = 'near', position = [7, 7, 7], {BALL} }},
             {{ name = 'sunk', position = [0, 0.3, 0], {BALL} }}, {{ name = 'nothing' }}"
        ),
        "",
    );
    folder.write("corner.obj", CORNER_OBJ);
    let apart = folder.json("overlap level.toml corner near");
    assert_eq!([&apart["aabb_intersect"], &apart["has_intersect"]], [true, false]);
    assert_near(&apart["distance"], &[4.0 / 3_f64.sqrt() - 0.5], 1e-3);
    assert_near(&apart["normal"], &[1.0 / 3_f64.sqrt(); 3], 1e-2);

    let inside = folder.json("overlap level.toml sunk floor");
    assert_near(&inside["depth"], &[0.2], 1e-3);
    assert_near(&inside["normal"], &[0.0, -1.0, 0.0], 1e-3);
    assert_has(&folder.exits(0, "overlap level.toml floor sunk").out, &["overlap", "0.2 m", "[0, 1, 0]"]);

    folder.refuses("overlap level.toml corner neer", &["`neer`", "`near`"]);
    folder.refuses("overlap level.toml corner nothing", &["nothing"]);
}

#[test]
fn explain_gives_the_reason_at_the_step_asked_for() {
    let folder = Folder::with_level(
        &format!("{{ name = 'ball', position = [0, 2.5, 0], body = {{}}, {BALL} }}"),
        "action = [{ step = 100, entity = 'ball', set.collider.collides_with = [7] }]",
    );
    assert_near(&folder.json("explain level.toml ball floor")["gap"], &[2.0], 1e-3);
    assert_eq!(folder.json("explain level.toml ball floor --steps 99")["collides"], true);
    assert_has(&folder.exits(0, "explain level.toml ball floor --steps 100").out, &["ball", "floor", "layer"]);
}

#[test]
fn explain_with_one_name_says_what_changed_its_motion() {
    let folder = Folder::with_level(
        &format!("{{ name = 'ball', position = [0, 0.5, 0], body = {{ mass = 2, velocity = [0, -3, 0] }}, {BALL} }}"),
        "",
    );
    let why = folder.json("explain level.toml ball --steps 1");
    let first = &why["influences"][0];
    assert_eq!([&first["cause"], &first["entity"], &why["influences"][1]["cause"]], ["contact", "floor", "gravity"]);
    assert_near(&first["impulse"], &[0.0, 2.0 * (3.0 + 9.81 / 60.0), 0.0], 0.05);
    assert_near(&why["before"], &[0.0, -3.0, 0.0], 0.0);
    assert_has(
        &folder.exits(0, "explain level.toml ball --steps 1").out,
        &["from 3 to", "contact with \"floor\" (6.3"],
    );
    folder.refuses("explain level.toml ball", &["--steps"]);
    folder.refuses("explain level.toml floor --steps 1", &["`floor`", "dynamic"]);
}

#[test]
fn a_run_reports_impacts_with_their_speed_and_triangle() {
    let folder = Folder::with_level(
        "{ name = 'sheet', position = [0, 3, 0], mesh = 'sheet.obj', collider = { shape = 'triangles' } },
         { name = 'ball', position = [1, 3.5, -1], body = { velocity = [0, -3, 0] }, collider = { shape = 'sphere', radius = 0.5, impact_threshold = 1 } }",
        "action = [{ step = 1, ray = { name = 'down', origin = [-1, 9, 1], direction = [0, -1, 0] } }]",
    );
    folder.write("sheet.obj", "v -2 0 -2\nv -2 0 2\nv 2 0 2\nv 2 0 -2\nf 1 2 3\nf 1 3 4");
    let out = folder.json("run level.toml --steps 30");
    let impacts: Vec<_> = out["events"].as_array().unwrap().iter().filter(|event| event["kind"] == "impact").collect();
    assert_eq!(impacts.len(), 1);
    assert_near(&impacts[0]["speed"], &[3.0], 1e-3);
    assert_eq!([&impacts[0]["triangle"], &out["rays"]["down"]["triangle"]], [1, 0]);
}
