//! Draco and meshopt.
//!
//! Each sample is the same grid of 4 × 4 cells, at the whole numbers of X and Z from 0 to 4. Its height is
//! (x² + z²) / 16, and its vertex colour is (x / 5, z / 5, 1, 0.4). The reference encoders wrote them: Draco's through
//! glTF Transform 4.5, and gltfpack 1.3 with `-cc -vpf` and with `-cz`.

use glam::Vec3;
use serde_json::Value;
use topple_physics::{Mesh, Transform};
use topple_scene::Prefab;

use crate::support::*;

pub const SAMPLES: [(&str, &[u8]); 3] = [
    ("draco.glb", include_bytes!("compressed/draco.glb")),
    ("ext_meshopt.glb", include_bytes!("compressed/ext_meshopt.glb")),
    ("khr_meshopt.glb", include_bytes!("compressed/khr_meshopt.glb")),
];

/// The JSON and the binary chunk of a sample.
fn split(bytes: &[u8]) -> (Value, Vec<u8>) {
    let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&bytes[20..end]).unwrap(), bytes[end + 8..].to_vec())
}

#[test]
fn each_method_gives_back_the_positions_normals_and_colours() {
    for (name, bytes) in SAMPLES {
        let model = import(name, bytes).unwrap();
        assert_eq!((model.mesh().positions().len(), model.mesh().triangles().len()), (25, 32), "{name}");
        for (vertex, &position) in model.mesh().positions().iter().enumerate() {
            let Vec3 { x, z, .. } = position.round();
            assert!(position.abs_diff_eq(Vec3::new(x, (x * x + z * z) / 16.0, z), 1e-3), "{name}: {position}");
            let normal = Vec3::new(-x / 8.0, 1.0, -z / 8.0).normalize();
            assert!(model.normals()[vertex].abs_diff_eq(normal, 0.02), "{name}");
            let color = Vec3::from(model.materials().tints[vertex]).extend(model.materials().alphas[vertex]);
            assert!(color.abs_diff_eq([x / 5.0, z / 5.0, 1.0, 0.4].into(), 0.02), "{name}: {color}");
        }
        // The triangles face up, and cover the grid once.
        let area_from_above: f32 = triangles(&model).map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).sum();
        assert!((area_from_above - 16.0).abs() < 0.01, "{name}");

        let mut world = hecs::World::new();
        Prefab::load(Folder::new().write(name, bytes)).unwrap().spawn(&mut world, "a", Transform::IDENTITY);
        assert_eq!(world.query::<&Mesh>().iter().map(|mesh| mesh.triangles().len()).sum::<usize>(), 32, "{name}");
    }
}

#[test]
fn damaged_data_is_refused_by_its_method() {
    for ((name, bytes), method) in SAMPLES.into_iter().zip(["Draco", "meshopt", "meshopt"]) {
        let (root, buffer) = split(bytes);
        assert_says(import(name, glb(&root, &vec![7; buffer.len()])), &[name, method, "buffer view"]);
    }
}

#[test]
fn a_count_past_the_limit_is_refused_before_it_is_decoded() {
    let (mut root, buffer) = split(SAMPLES[1].1);
    for view in root["bufferViews"].as_array_mut().unwrap() {
        view["extensions"]["EXT_meshopt_compression"]["count"] = 3_000_000_000_u64.into();
    }
    assert_says(import("a.glb", glb(&root, &buffer)), &["limit"]);
}
