//! Skeletons, weights and clips.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};
use topple_scene::{Model, Skin};

use crate::gltf::{accessor, add_attribute, push, view};
use crate::support::*;

/// The corner on two bones in an armature of twice the size, and a rigid copy of it in the hand.
pub fn arm() -> (Value, Vec<u8>) {
    let (mut file, mut bytes) = corner_gltf();
    let root = &mut file;
    let buffer = &mut bytes;
    add_attribute(root, buffer, "NORMAL", [[1.0, 0.0, 0.0]; 4].as_flattened());
    root["meshes"] = json!([root["meshes"][0], root["meshes"][0]]);
    let joints = view(root, buffer, [[1, 0, 0, 0]; 4].as_flattened());
    let joints = push(root, json!({ "bufferView": joints, "componentType": 5121, "count": 4, "type": "VEC4" }));
    root["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] = joints.into();
    let weights = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [3.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]];
    add_attribute(root, buffer, "WEIGHTS_0", weights.as_flattened());
    let binds = [Mat4::from_translation(-Vec3::X / 2.0), Mat4::IDENTITY].map(|matrix| matrix.to_cols_array());
    root["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": accessor(root, buffer, "MAT4", &binds) }]);
    root["scenes"][0]["nodes"] = json!([0, 3]);
    root["nodes"] = json!([
        { "mesh": 0, "skin": 0 },
        { "name": "arm", "translation": [0.5, 0, 0], "children": [4] },
        { "name": "arm", "children": [1] },
        { "scale": [2, 2, 2], "children": [2] },
        { "name": "sword", "mesh": 1, "translation": [5, 0, 0] },
    ]);

    let times = accessor(root, buffer, "SCALAR", &[[1.0], [3.0]]);
    let rotations = accessor(root, buffer, "VEC4", &[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -FRAC_1_SQRT_2, -FRAC_1_SQRT_2]]);
    // x = t³, with its slopes.
    let cubic = accessor(root, buffer, "VEC3", &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0].map(|x| [x, 0.0, 0.0]));
    let clip = |name, path, output, interpolation| {
        let sampler = json!({ "input": times, "output": output, "interpolation": interpolation });
        json!({ "name": name, "samplers": [sampler], "channels": [{ "sampler": 0, "target": { "node": 1, "path": path } }] })
    };
    root["animations"] = json!([
        clip("bend", "rotation", rotations, "LINEAR"),
        clip("snap", "rotation", rotations, "STEP"),
        clip("reach", "translation", cubic, "CUBICSPLINE"),
        clip("damaged", "translation", cubic, "LINEAR"),
    ]);
    (file, bytes)
}

fn model() -> Model {
    let (root, buffer) = arm();
    import("arm.glb", glb(&root, &buffer)).unwrap()
}

fn posed(skin: &Skin, clip: usize, time: f32) -> Vec<topple_physics::Transform> {
    let mut pose = skin.rest_pose();
    skin.clips()[clip].sample(time, &mut pose);
    pose
}

#[test]
fn bones_come_after_their_parents_with_names_of_their_own() {
    let model = model();
    let bones = model.skin().unwrap().bones();
    let tree: Vec<_> = bones.iter().map(|bone| (&*bone.name, bone.parent)).collect();
    assert_eq!(tree, [("bone", None), ("arm", Some(0)), ("arm 2", Some(1))]);
    assert_eq!(bones[0].rest.scale, Vec3::splat(2.0));
    assert_eq!(bones[2].bind, Mat4::from_translation(Vec3::X / 2.0));
    assert!(import("a.obj", CORNER_OBJ).unwrap().skin().is_none());
}

#[test]
fn weights_line_up_with_the_vertices() {
    let model = model();
    let skin = model.skin().unwrap();
    let vertex_at = |position: [f32; 3]| model.mesh().positions().iter().position(|p| *p == position.into()).unwrap();
    let weights = |position| skin.weights(vertex_at(position)).collect::<Vec<_>>();
    assert_eq!(weights([2.0, 0.0, 0.0]), [(2, 1.0)]);
    assert_eq!(weights([0.0, 2.0, 0.0]), [(1, 0.75), (2, 0.25)]);
    assert_eq!(weights([13.0, 0.0, 0.0]), [(2, 1.0)]);

    let at_rest: Vec<_> = skin.deform(&skin.bone_matrices(&[])).map(|(position, _)| position).collect();
    assert_eq!(at_rest, model.mesh().positions());
    // A quarter turn about the elbow, which is at x = 1.
    let bent: Vec<_> = skin.deform(&skin.bone_matrices(&posed(skin, 0, 3.0))).collect();
    for (from, to) in [([2.0, 0.0, 0.0], [1.0, 1.0, 0.0]), ([0.0, 2.0, 0.0], [-0.25, 1.25, 0.0])] {
        assert!(bent[vertex_at(from)].0.abs_diff_eq(to.into(), 1e-5), "{from:?}");
    }
    let (tip, normal) = bent[vertex_at([13.0, 0.0, 0.0])];
    assert!(tip.abs_diff_eq(Vec3::new(1.0, 12.0, 0.0), 1e-5) && normal.abs_diff_eq(Vec3::Y, 1e-5));
}

#[test]
fn clips_interpolate_as_the_file_says() {
    let model = model();
    let skin = model.skin().unwrap();
    let clips: Vec<_> = skin.clips().iter().map(|clip| (clip.name(), clip.duration())).collect();
    assert_eq!(clips, [("bend", 3.0), ("snap", 3.0), ("reach", 3.0)]);
    for (clip, time, degrees) in [(0, 0.0, 0.0), (0, 1.5, 22.5), (0, 9.0, 90.0), (1, 2.9, 0.0), (1, 3.0, 90.0)] {
        let expected = Quat::from_rotation_z(f32::to_radians(degrees)) * Vec3::X;
        assert!((posed(skin, clip, time)[2].rotation * Vec3::X).abs_diff_eq(expected, 1e-5), "{clip} at {time}");
    }
    for time in [1.0, 1.3, 2.0, 2.9, 3.0] {
        assert_near(posed(skin, 2, time)[2].position.x, time.powi(3));
    }
    assert_eq!(posed(skin, 2, f32::NAN)[2].position.x, 1.0);
}
