use std::fs;

use topple_physics::{Collider, Joint, Shape};

use super::*;
use crate::draw::Drawables;
use crate::edit::Mark;

#[test]
fn a_paste_in_another_folder_has_the_children_the_joints_and_the_mesh() {
    let from = tempfile::tempdir().unwrap();
    let to = tempfile::tempdir().unwrap();
    fs::write(from.path().join("knob.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    fs::write(from.path().join("a.toml"), DOOR.replace("parent =", "mesh = 'knob.obj'\nparent =")).unwrap();
    fs::write(to.path().join("b.toml"), LEVEL).unwrap();
    let mut source = opened(&from.path().join("a.toml"));
    let mut target = opened(&to.path().join("b.toml"));
    for name in ["door", "knob"] {
        source.select_named(name);
        paste(&mut target, &copy(&source).unwrap());
    }
    target.save(&to.path().join("b.toml")).unwrap();
    let reopened = opened(&to.path().join("b.toml"));
    assert_eq!([reopened.position("knob"), reopened.position("knob_2")], [source.position("knob"); 2]);
    assert_eq!(Some(reopened.world.get::<&Joint>(reopened.find("hinge").unwrap()).unwrap().a), reopened.find("door"));
    assert_eq!(reopened.world.query::<&topple_scene::Model>().iter().count(), 2);

    paste(&mut target, "Dear all,");
    assert!(target.status.notice().unwrap().text.starts_with("Not pasted"));
}

#[test]
fn grouping_moves_nothing_and_a_locked_group_holds_its_members() {
    let mut session = session(&[LEVEL, DOOR].concat());
    let positions = |session: &Session| ["box", "door", "knob"].map(|name| session.position(name));
    let before = positions(&session);
    session.selection = ["box", "knob"].map(|name| session.find(name).unwrap()).into();
    group_selection(&mut session);
    assert_eq!(with_descendants(&session.world, &session.selection).len(), 3);
    session.marks.toggle(&session.selection, Mark::Locked);
    session.drag("box", Delta::Move(Vec3::X));
    delete_selection(&mut session);
    for (now, then) in positions(&session).into_iter().zip(before) {
        assert_near(now, then.into(), 1e-5);
    }
    session.undo();
    assert!(!session.is_unsaved());
}

#[test]
fn the_gizmo_edits_a_collider_in_world_units_and_does_not_move_the_entity() {
    let mut session = session(&LEVEL.replace("[0, 5, 0]", "[0, 5, 0]\nscale = 2\nrotation = [0, 90, 0]"));
    session.edits_collider = true;
    session.drag("box", Delta::Move(Vec3::X));
    session.drag("box", Delta::Scale(Vec3::new(1.0, 3.0, 1.0)));
    let entity = session.find("box").unwrap();
    assert_near(session.physics.bounds(entity).unwrap().center(), [1.0, 5.0, 0.0], 1e-4);
    assert_eq!(session.world.get::<&Collider>(entity).unwrap().shape, Shape::Cuboid { size: Vec3::new(1.0, 3.0, 1.0) });
    assert_eq!(session.position("box"), Vec3::Y * 5.0);
}

#[test]
fn a_collider_rotates_with_its_handle_under_a_mirroring_scale_too() {
    for scale in ["1", "[-1, 1, 1]"] {
        let mut session =
            session(&LEVEL.replace("[0, 5, 0]", &format!("[0, 5, 0]\nscale = {scale}\nrotation = [0, 90, 0]")));
        session.edits_collider = true;
        session.drag("box", Delta::Rotate(Vec3::X, 0.5));
        assert_near(pivot(&session).unwrap().1 * Vec3::Y, [0.0, 0.5f32.cos(), 0.5f32.sin()], 1e-5);
    }
}

#[test]
fn undo_goes_back_through_a_reload_that_reordered_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.toml");
    fs::write(&path, [LEVEL, DOOR].concat()).unwrap();
    let mut session = opened(&path);
    session.select_named("door");
    delete_selection(&mut session);
    session.drag("box", Delta::Move(Vec3::X));
    session.save(&path).unwrap();
    fs::write(&path, format!("[[entity]]\nname = 'new'\n{}", LEVEL.replace("[0, 5, 0]", "[7, 5, 0]"))).unwrap();
    assert!(session.reload_changed() && !session.is_unsaved());
    for x in [1.0, 0.0, 0.0] {
        session.undo();
        assert_eq!((session.position("box").x, session.find("new")), (x, None));
    }
    assert_near(session.position("knob"), [4.8, 2.0, 0.0], 1e-6);
    assert_eq!(Some(session.world.get::<&Joint>(session.find("hinge").unwrap()).unwrap().a), session.find("door"));
    for _ in 0..3 {
        session.redo();
    }
    assert_eq!((session.position("box").x, session.world.len(), session.is_unsaved()), (7.0, 3, false));
}

#[test]
fn layer_names_are_saved_beside_the_level() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.toml");
    let mut session = session(LEVEL);
    session.layers.names[3] = "the \"player\"".into();
    assert!(session.is_unsaved());
    session.save(&path).unwrap();
    assert_eq!(opened(&path).layers.names, session.layers.names);
    assert_eq!((fs::read_to_string(&path).unwrap().as_str(), session.is_unsaved()), (LEVEL, false));
}

#[test]
fn a_copy_and_a_reordered_level_keep_their_colours() {
    let tint = |session: &Session, name| Drawables::default().tint_of(&session.world, session.find(name).unwrap());
    let mut first = session(LEVEL);
    let second = session(&[DOOR, LEVEL].concat());
    first.select_named("box");
    duplicate_selection(&mut first);
    assert_eq!([tint(&first, "box_2"), tint(&second, "box")], [tint(&first, "box"); 2]);
}

#[test]
fn each_piece_of_an_instance_gets_its_own_mesh_from_a_new_export() {
    let folder = tempfile::tempdir().unwrap();
    let export = |width: f32, x: u32| {
        let corners = [0.0, 0.0, 0.0, width, 0.0, 0.0, 0.0, 0.0, -1.0];
        fs::write(folder.path().join("a.bin"), corners.map(f32::to_le_bytes).as_flattened()).unwrap();
        let gltf = serde_json::json!({
            "nodes": [{ "name": "near", "mesh": 0 }, { "name": "far", "mesh": 0, "translation": [x, 0, 0] }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
            "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
            "buffers": [{ "uri": "a.bin", "byteLength": 36 }],
        });
        fs::write(folder.path().join("a.gltf"), gltf.to_string()).unwrap();
    };
    export(1.0, 5);
    fs::write(folder.path().join("level.toml"), format!("{LEVEL}[[entity]]\nname = 'a'\ninstance = 'a.gltf'")).unwrap();
    let mut session = opened(&folder.path().join("level.toml"));
    let right_edge = |session: &Session| session.physics.bounds(session.find("a/far").unwrap()).unwrap().max.x.round();
    export(2.0, 50);
    assert!(session.reload_changed() && !session.is_unsaved());
    assert_eq!(right_edge(&session), 52.0);
    session.drag("box", Delta::Move(Vec3::X));
    export(3.0, 500);
    assert!(session.reload_changed());
    assert_eq!((right_edge(&session), session.position("box").x), (503.0, 1.0));
}

#[test]
fn a_character_is_added_on_level_ground_and_not_in_a_cliff() {
    let mut session = session(
        "entity = [{ name = 'ground', position = [0, -0.5, 0], collider = { shape = 'box', size = [40, 1, 40] } },
        { name = 'cliff', rotation = [0, 0, 20], collider = { shape = 'box', size = [4, 30, 4] } }]",
    );
    session.camera = crate::Camera::looking_at(Vec3::new(9.0, 4.0, 0.0), Vec3::Y * 4.0);
    add_preset(&mut session, crate::edit::Preset::Character, &mut Drawables::default());
    let start = session.position("character");
    session.steps(60);
    assert_near(session.position("character"), start.with_y(0.9).into(), 0.01);
}

#[test]
fn a_mesh_far_from_its_origin_has_the_gizmo_at_its_centre() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("far.obj"), "v 49 0 0\nv 51 0 0\nv 51 2 0\nf 1 2 3").unwrap();
    std::fs::write(folder.path().join("level.toml"), "entity = [{ name = 'slab', mesh = 'far.obj' }]").unwrap();
    let mut session = opened(&folder.path().join("level.toml"));
    for delta in [Delta::Rotate(Vec3::Y, 0.5), Delta::Scale(Vec3::splat(2.0))] {
        session.drag("slab", delta);
        assert_near(pivot(&session).unwrap().0, [50.0, 1.0, 0.0], 1e-3);
    }
}
