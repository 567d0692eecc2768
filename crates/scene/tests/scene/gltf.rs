//! glTF and GLB import.

use glam::Vec3;
use serde_json::{Value, json};
use topple_scene::{Error, Model};

use crate::support::*;

/// Imports the corner after an edit, which may add to the buffer.
fn edited(edit: impl FnOnce(&mut Value, &mut Vec<u8>)) -> Result<Model, Error> {
    let (mut root, mut buffer) = corner_gltf();
    edit(&mut root, &mut buffer);
    import("model.glb", glb(&root, &buffer))
}

/// Appends a buffer view, and gives its index.
fn view(root: &mut Value, buffer: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let views = root["bufferViews"].as_array_mut().unwrap();
    views.push(json!({ "buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len() }));
    buffer.extend(bytes);
    views.len() - 1
}

fn add_attribute(root: &mut Value, buffer: &mut Vec<u8>, name: &str, values: &[f32]) {
    let (view, kind) = (view(root, buffer, &floats(values)), format!("VEC{}", values.len() / 4));
    let accessors = root["accessors"].as_array_mut().unwrap();
    accessors.push(json!({ "bufferView": view, "componentType": 5126, "count": 4, "type": kind }));
    root["meshes"][0]["primitives"][0]["attributes"][name] = (accessors.len() - 1).into();
}

#[test]
fn embedded_binary_and_external_buffers_read_alike() {
    let (mut root, buffer) = corner_gltf();
    let text = gltf(root.clone(), &buffer);
    assert_near(volume(&import("a.GLB", glb(&root, &buffer)).unwrap()), 1.0 / 6.0);
    assert_near(volume(&import("a.gltf", &text).unwrap()), 1.0 / 6.0);
    assert_near(volume(&import("a.gltf", utf16(&text)).unwrap()), 1.0 / 6.0);

    let folder = Folder::new();
    let bin = folder.write("data/côté 1.bin", &buffer);
    for uri in ["data/c%C3%B4t%C3%A9%201.bin", "data\\côté 1.bin"] {
        root["buffers"][0]["uri"] = uri.into();
        let model = Model::load(folder.write("a.gltf", root.to_string())).unwrap();
        assert_near(volume(&model), 1.0 / 6.0);
        assert!(model.files().contains(&bin));
    }
    root["buffers"][0]["uri"] = "lost.bin".into();
    assert_says(import("a.gltf", root.to_string()), &["a.gltf", "lost.bin", "not found"]);
}

#[test]
fn node_transforms_pass_down() {
    let half = 0.5_f32.sqrt();
    let model = edited(|root, _| {
        let shift = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1];
        let turned = json!({ "children": [1], "rotation": [0, 0, half, half], "scale": [2, 2, 2] });
        root["nodes"] = json!([turned, { "mesh": 0, "matrix": shift }]);
    });
    assert_eq!(bounds(&model.unwrap()), [[-2.0, 6.0, 0.0], [0.0, 8.0, 2.0]]);
}

#[test]
fn a_mirrored_node_still_faces_outwards() {
    let model = edited(|root, buffer| {
        root["nodes"][0]["scale"] = json!([-2, 1, 1]);
        add_attribute(root, buffer, "NORMAL", [[0.6, 0.8, 0.0]; 4].as_flattened());
    });
    let model = model.unwrap();
    assert_near(volume(&model), 2.0 / 6.0);
    assert!(model.normals()[0].abs_diff_eq(Vec3::new(-0.3, 0.8, 0.0).normalize(), 1e-6));
}

#[test]
fn takes_the_default_scene_else_the_first() {
    let two_scenes = |scene: Value| {
        let model = edited(|root, _| {
            root["nodes"] = json!([{ "mesh": 0 }, { "mesh": 0, "translation": [5, 0, 0] }]);
            root["scenes"] = json!([{ "nodes": [0] }, { "nodes": [1] }, {}]);
            root["scene"] = scene;
        });
        bounds(&model.unwrap())[1][0]
    };
    assert_eq!((two_scenes(1.into()), two_scenes(Value::Null)), (6.0, 1.0));
}

#[test]
fn strips_and_fans_keep_their_winding() {
    for (mode, square) in
        [(5, [0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0.]), (6, [0., 0., 0., 1., 0., 0., 1., 1., 0., 0., 1., 0.])]
    {
        let model = edited(|root, buffer| {
            buffer[..48].copy_from_slice(&floats(&square));
            root["meshes"][0]["primitives"] = json!([{ "attributes": { "POSITION": 0 }, "mode": mode }]);
        });
        let normals: Vec<_> = triangles(&model.unwrap()).map(|[a, b, c]| (b - a).cross(c - a)).collect();
        assert_eq!(normals, [Vec3::Z; 2]);
    }
}

#[test]
fn quantised_interleaved_and_sparse_positions() {
    let model = edited(|root, buffer| {
        let shorts = CORNERS.map(|[x, y, z]| [x, y, z, 0.5].map(|v| ((v * -32767.0) as i16).to_le_bytes()));
        let dense = view(root, buffer, shorts.as_flattened().as_flattened());
        root["bufferViews"][dense]["byteStride"] = 8.into();
        let (indices, values) = (view(root, buffer, &[3]), view(root, buffer, &[0, 0, 0, 0, 0, 64]));
        let sparse = json!({
            "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values },
        });
        root["accessors"][0] = json!({
            "bufferView": dense, "componentType": 5122, "normalized": true, "count": 4, "type": "VEC3", "sparse": sparse,
        });
    });
    assert_eq!(bounds(&model.unwrap()), [[-1.0, -1.0, 0.0], [0.0, 0.0, 0.5]]);
}

#[test]
fn unused_vertices_and_lines_are_left_out() {
    let model = edited(|root, _| {
        root["accessors"][1]["count"] = 3.into();
        let lines = json!({ "attributes": { "POSITION": 0 }, "mode": 1 });
        root["meshes"][0]["primitives"].as_array_mut().unwrap().push(lines);
    });
    assert_eq!(bounds(&model.unwrap()), [[0.0; 3], [1.0, 1.0, 0.0]]);
}

#[test]
fn colour_is_factor_times_vertex_colour_times_texture() {
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[255, 255, 0, 0, 255, 255]).unwrap();
    let colors = |uri: String| {
        let model = edited(|root, buffer| {
            add_attribute(root, buffer, "COLOR_0", [[1.0, 0.5, 1.0]; 4].as_flattened());
            add_attribute(root, buffer, "TEXCOORD_0", &[0.2, 0.5, 0.8, 0.5, 0.8, 0.5, 0.8, 0.5]);
            root["meshes"][0]["primitives"][0]["material"] = 0.into();
            let pbr = json!({ "baseColorFactor": [0.5, 0.5, 0.5, 1], "baseColorTexture": { "index": 0 } });
            root["materials"] = json!([{ "pbrMetallicRoughness": pbr }]);
            root["textures"] = json!([{ "source": 0 }]);
            root["images"] = json!([{ "uri": uri }]);
        });
        model.unwrap().colors()[..2].to_vec()
    };
    assert_eq!(colors(data_uri(&image)), [[0.5, 0.25, 0.0], [0.0, 0.25, 0.5]]);
    assert_eq!(colors("lost.png".into()), [[0.5, 0.25, 0.5]; 2]);
    assert!(edited(|_, _| {}).unwrap().colors().is_empty());
}

#[test]
fn compression_is_refused_by_name_and_other_extensions_pass() {
    let needing = |name: &str| edited(|root, _| root["extensionsRequired"] = json!([name]));
    for name in ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "EXT_mesh_gpu_instancing"] {
        assert_says(needing(name), &[name]);
    }
    assert_near(volume(&needing("KHR_texture_basisu").unwrap()), 1.0 / 6.0);
}

#[test]
fn false_claims_are_refused() {
    assert_says(edited(|root, _| root["accessors"][0]["count"] = u64::MAX.into()), &["accessor 0", "more data"]);
    assert_says(edited(|root, _| root["accessors"][1]["count"] = 4_000_000_000_u64.into()), &["limit", "triangles"]);
    assert_says(edited(|root, _| root["bufferViews"][0]["byteLength"] = 1_000_000.into()), &["cut short"]);
    assert_says(edited(|_, buffer| buffer[50] = 9), &["vertex 9"]);
    assert_says(edited(|root, _| root["nodes"][0]["mesh"] = 7.into()), &["mesh 7"]);
    assert_says(edited(|root, _| root["nodes"][0]["children"] = json!([0])), &["cycle"]);
    let (root, buffer) = corner_gltf();
    for length in [0, u32::MAX] {
        let mut bytes = glb(&root, &buffer);
        bytes[8..12].copy_from_slice(&length.to_le_bytes());
        assert_says(import("a.glb", bytes), &["header claims"]);
    }
}

#[test]
fn nodes_that_double_at_each_level_are_refused() {
    let nodes: Vec<_> = (1..60).map(|next| json!({ "children": [next, next] })).chain([json!({ "mesh": 0 })]).collect();
    assert_says(edited(|root, _| root["nodes"] = nodes.into()), &["limit"]);
}
