//! Edits during a run, mirrored parts, and overrides.

use topple_physics::{Collider, Joint, JointKind, RigidBody, Shape, Transform};

use super::*;
use crate::draw::Drawables;
use crate::edit::overrides::Override;
use crate::edit::{Preset, RagdollPart, Record, skeleton_parents};

fn change(session: &mut Session, name: &str, change: impl FnOnce(&mut Record)) {
    let entity = session.find(name).expect(name);
    session.edit("Change", |edit| {
        edit.change(entity, change);
        None
    });
    session.end_gesture();
}

fn record(session: &Session, name: &str) -> Record {
    Record::of(&session.world, session.find(name).expect(name)).unwrap()
}

fn text(session: &Session) -> String {
    session.document.scene.to_text(&session.world, session.files.scene_path().unwrap_or("level.toml".as_ref())).unwrap()
}

#[test]
fn a_reset_keeps_the_edited_fields_and_nothing_that_the_run_did() {
    let level = [LEVEL, DOOR].concat();
    let mut session = session(&level);
    session.steps(30);
    change(&mut session, "box", |record| record.body.as_mut().unwrap().mass = topple_physics::Mass::Total(7.0));
    change(&mut session, "hinge", |record| record.joint.as_mut().unwrap().limits = Some([0.0, 45_f32.to_radians()]));
    session.drag("floor", Delta::Move(Vec3::X));
    session.drag("box", Delta::Move(Vec3::X));
    session.steps(5);
    session.seek(33);
    session.select_named("knob");
    delete_selection(&mut session);
    session.undo();
    session.set_gravity(Vec3::NEG_Y);

    session.reset_keeping_edits();
    let expected = level.replace("mass = 2", "mass = 7").replace("[0, 90]", "[0, 45]").replace("[0, -0.5", "[1, -0.5");
    assert_eq!((text(&session), session.physics.gravity()), (expected, Vec3::NEG_Y));
    assert!(session.status.notice().unwrap().text.contains("left out"), "the move of the falling box");
    session.undo();
    assert_eq!((text(&session), session.is_unsaved(), session.physics.gravity().y), (level, false, -9.81));
}

#[test]
fn what_a_run_adds_and_deletes_is_kept_and_a_new_joint_is_where_its_bodies_start() {
    let mut session = session(&[LEVEL, DOOR, "[[action]]\nstep = 2\nentity = 'knob'\ndespawn = true"].concat());
    session.steps(30);
    session.select_named("box");
    duplicate_selection(&mut session);
    session.drag("box_2", Delta::Move(Vec3::X * 2.0));
    let copy = session.position("box_2");
    session.selection = ["box", "box_2"].map(|name| session.find(name).unwrap()).into();
    add_preset(&mut session, Preset::Joint(JointKind::Ball), &mut Drawables::default());
    session.steps(5);
    session.select_named("floor");
    delete_selection(&mut session);

    session.reset_keeping_edits();
    assert!(session.find("floor").is_none() && session.find("knob").is_some());
    assert_eq!([session.position("box"), session.position("box_2")], [Vec3::Y * 5.0, copy]);
    let joint = record(&session, "ball").joint.unwrap();
    assert_eq!([Some(joint.a), joint.b], [session.find("box"), session.find("box_2")]);
    assert_near(joint.anchor.unwrap(), [1.0, 5.0, 0.0], 1e-3);
}

#[test]
fn a_door_that_is_moved_in_a_run_takes_its_hinge_along() {
    let mut session = session(&DOOR.replace("motor_speed = 60", ""));
    session.steps(10);
    session.drag("door", Delta::Move(Vec3::Z * 3.0));
    session.reset_keeping_edits();
    assert_near(session.position("door"), [4.0, 2.0, 3.0], 1e-5);
    assert_near(record(&session, "hinge").joint.unwrap().anchor.unwrap(), [3.0, 2.0, 3.0], 1e-5);
}

/// Writes a skinned figure of boxes: a pelvis and a chest, and on each side a thigh, a shin and a foot.
fn write_figure(folder: &Path) {
    let mut nodes = vec![serde_json::json!({ "mesh": 0, "skin": 0 })];
    let mut positions: Vec<f32> = Vec::new();
    let mut joints: Vec<u8> = Vec::new();
    let mut inverse_binds: Vec<f32> = Vec::new();
    // The node's children, its position in its parent and in the model, and the centre and size of its box.
    let mut add = |name: String, children: &[usize], [local, world, centre, size]: [Vec3; 4]| {
        let mesh = Shape::Cuboid { size }.to_mesh().unwrap();
        for &corner in mesh.triangles().as_flattened() {
            positions.extend((world + centre + mesh.positions()[corner as usize]).to_array());
            joints.extend([nodes.len() as u8 - 1, 0, 0, 0]);
        }
        inverse_binds.extend(glam::Mat4::from_translation(-world).to_cols_array());
        nodes.push(serde_json::json!({ "name": name, "children": children, "translation": local }));
    };
    add("pelvis".into(), &[2, 3, 6], [Vec3::Y, Vec3::Y, Vec3::Y * 0.1, Vec3::new(0.4, 0.2, 0.2)]);
    add("chest".into(), &[], [Vec3::Y * 0.2, Vec3::Y * 1.2, Vec3::Y * 0.25, Vec3::new(0.4, 0.5, 0.2)]);
    for (side, x, thigh) in [("l", 0.14, 3), ("r", -0.14, 6)] {
        let limb = Vec3::new(0.14, 0.45, 0.14);
        let down = Vec3::NEG_Y * 0.45;
        let hip = Vec3::new(x, 1.0, 0.0);
        add(format!("thigh.{side}"), &[thigh + 1], [Vec3::X * x, hip, down / 2.0, limb]);
        add(format!("shin.{side}"), &[thigh + 2], [down, hip + down, down / 2.0, limb]);
        add(
            format!("foot.{side}"),
            &[],
            [down, hip + 2.0 * down, Vec3::new(0.0, -0.05, 0.08), Vec3::new(0.12, 0.1, 0.3)],
        );
    }
    let count = positions.len() / 3;
    let weights = [1.0_f32, 0.0, 0.0, 0.0].repeat(count);
    let parts: [&[u8]; 4] = [
        bytemuck::cast_slice(&positions),
        &joints,
        bytemuck::cast_slice(&weights),
        bytemuck::cast_slice(&inverse_binds),
    ];
    let view = |index: usize| {
        let offset = parts[..index].concat().len();
        serde_json::json!({ "buffer": 0, "byteOffset": offset, "byteLength": parts[index].len() })
    };
    let file = serde_json::json!({
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": nodes,
        "skins": [{ "joints": Vec::from_iter(1..nodes.len()), "inverseBindMatrices": 3 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 } }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3" },
            { "bufferView": 1, "componentType": 5121, "count": count, "type": "VEC4" },
            { "bufferView": 2, "componentType": 5126, "count": count, "type": "VEC4" },
            { "bufferView": 3, "componentType": 5126, "count": nodes.len() - 1, "type": "MAT4" },
        ],
        "bufferViews": Vec::from_iter((0..4).map(view)),
        "buffers": [{ "uri": "figure.bin", "byteLength": parts.concat().len() }],
    });
    std::fs::write(folder.join("figure.bin"), parts.concat()).unwrap();
    std::fs::write(folder.join("figure.gltf"), file.to_string()).unwrap();
}

fn figure_level(folder: &Path) -> Session {
    write_figure(folder);
    let figure = "[[entity]]\nname = 'guy'\nposition = [3, 0.2, 0]\nrotation = [20, 30, 0]\nmesh = 'figure.gltf'\nragdoll = {}\n";
    std::fs::write(folder.join("level.toml"), [LEVEL, figure].concat()).unwrap();
    opened(&folder.join("level.toml"))
}

#[test]
fn a_knee_that_is_tuned_in_a_run_is_kept_on_both_sides_without_the_fallen_pose() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = figure_level(folder.path());
    let before = text(&session);
    session.steps(60);
    assert!(session.entities().into_iter().all(|entity| session.overrides(entity).is_empty()));
    change(&mut session, "guy/shin.l joint", |record| {
        record.joint.as_mut().unwrap().limits = Some([0.0, 60_f32.to_radians()])
    });
    session.reset_keeping_edits();

    let added = |side| format!("\n[[override]]\njoint = \"guy/shin.{side} joint\"\nlimits = [0, 60]\n");
    let saved = text(&session);
    assert!(
        [["l", "r"], ["r", "l"]].into_iter().any(|sides| saved == before.clone() + &sides.map(added).concat()),
        "{saved}"
    );
    let knee = session.find("guy/shin.r joint").unwrap();
    let overrides = session.overrides(knee);
    assert_eq!(Vec::from_iter(overrides.iter().map(|kind| kind.label())), ["Joint: Limits"]);
    session.revert(knee, &overrides);
    assert_eq!(text(&session), before);
}

#[test]
fn a_mirrored_edit_is_the_mirror_image_and_parts_hang_from_their_skeleton() {
    let folder = tempfile::tempdir().unwrap();
    let mut session = figure_level(folder.path());
    change(&mut session, "guy", |record| record.transform = Some(Transform::IDENTITY));
    let [left, right, thigh] =
        ["shin.l", "shin.r", "thigh.l"].map(|bone| session.find(&format!("guy/{bone}")).unwrap());
    assert_eq!(skeleton_parents(&session.world)[&left], thigh);
    assert_eq!(RagdollPart::of(&session.world, left).unwrap().vertices(&session.world).len(), 36);

    change(&mut session, "guy/shin.l", |record| {
        let shape = Collider::cuboid(Vec3::new(0.1, 0.6, 0.2)).with_offset(Vec3::new(0.05, -0.2, 0.1));
        record.collider = Some(shape.with_rotation(glam::Quat::from_rotation_z(0.5)).with_friction(0.9));
    });
    let [a, b] = [left, right].map(|part| session.physics.bounds(part).unwrap());
    assert_near(b.center(), (a.center() * Vec3::new(-1.0, 1.0, 1.0)).into(), 1e-4);
    assert_near(b.size(), a.size().into(), 1e-4);
    assert_eq!(session.world.get::<&Collider>(right).unwrap().friction, 0.9);

    change(&mut session, "guy/thigh.l joint", |record| record.joint.as_mut().unwrap().limits = Some([-0.1, 0.4]));
    assert_eq!(record(&session, "guy/thigh.r joint").joint.unwrap().limits, Some([-0.4, 0.1]));
    session.mirrors_parts = false;
    change(&mut session, "guy/shin.l", |record| record.body.as_mut().unwrap().drag = 1.0);
    assert_eq!(session.world.get::<&RigidBody>(right).unwrap().drag, 0.0);
}

#[test]
fn each_override_of_a_moved_instance_is_found_and_reverted() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("door.toml"), DOOR).unwrap();
    std::fs::write(folder.path().join("level.toml"), "[[entity]]\nname = 'a'\ninstance = 'door.toml'\n").unwrap();
    let mut session = opened(&folder.path().join("level.toml"));
    session.drag("a", Delta::Rotate(Vec3::Z, 0.7));
    session.drag("a", Delta::Move(Vec3::X * 3.0));
    let before = text(&session);
    assert!(session.entities().into_iter().all(|entity| session.overrides(entity).is_empty()));

    let [root, door, knob, hinge] = ["a", "a/door", "a/knob", "a/hinge"].map(|name| session.find(name).unwrap());
    reparent(&mut session, &[knob], Some(root));
    change(&mut session, "a/door", |record| {
        record.transform.as_mut().unwrap().scale.y = 2.0;
        record.collider = None;
    });
    change(&mut session, "a/hinge", |record| record.joint = Some(Joint::fixed(door, None)));
    let expected =
        [vec![Override::Scale, Override::Component(1)], vec![Override::Parent], vec![Override::Component(2)]];
    for (piece, expected) in [door, knob, hinge].into_iter().zip(expected) {
        assert_eq!(session.overrides(piece), expected);
        session.revert(piece, &expected);
    }
    assert_eq!(text(&session), before);

    rename(&mut session, knob, "handle");
    assert_eq!(session.overrides(knob), [Override::Name]);
    session.revert(knob, &[Override::Name]);
    assert_eq!(text(&session), before);

    // A piece whose deletion has been saved comes back too.
    session.select_named("a/door");
    delete_selection(&mut session);
    session.save(&folder.path().join("level.toml")).unwrap();
    let mut session = opened(&folder.path().join("level.toml"));
    let root = session.find("a").unwrap();
    let [removed] = &session.removed_pieces(root)[..] else { panic!("only the door is listed") };
    session.restore_piece(root, removed);
    assert_eq!((text(&session).trim_end(), session.world.len()), (before.trim_end(), 4));
}
