//! glTF and GLB import.

use glam::{Mat4, Vec3};
use serde_json::{Value, json};
use topple_scene::{Error, Model};

use crate::support::*;

/// Imports the corner mesh after `edit` has changed its JSON or its buffer.
fn edited(edit: impl FnOnce(&mut Value, &mut Vec<u8>)) -> Result<Model, Error> {
    let (mut root, mut buffer) = corner_gltf();
    edit(&mut root, &mut buffer);
    import("model.glb", glb(&root, &buffer))
}

/// Appends a buffer view, and gives its index.
pub fn view(root: &mut Value, buffer: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let views = root["bufferViews"].as_array_mut().unwrap();
    views.push(json!({ "buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len() }));
    buffer.extend(bytes);
    views.len() - 1
}

/// Appends an accessor, and gives its index.
pub fn push(root: &mut Value, accessor: Value) -> usize {
    let accessors = root["accessors"].as_array_mut().unwrap();
    accessors.push(accessor);
    accessors.len() - 1
}

pub fn accessor<const N: usize>(root: &mut Value, buffer: &mut Vec<u8>, kind: &str, elements: &[[f32; N]]) -> usize {
    let view = view(root, buffer, &floats(elements.as_flattened()));
    push(root, json!({ "bufferView": view, "componentType": 5126, "count": elements.len(), "type": kind }))
}

pub fn add_attribute(root: &mut Value, buffer: &mut Vec<u8>, name: &str, values: &[f32]) {
    let view = view(root, buffer, &floats(values));
    let kind = format!("VEC{}", values.len() / 4);
    let accessor = push(root, json!({ "bufferView": view, "componentType": 5126, "count": 4, "type": kind }));
    root["meshes"][0]["primitives"][0]["attributes"][name] = accessor.into();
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
fn node_transforms_apply_to_descendants() {
    let half = 0.5_f32.sqrt();
    let model = edited(|root, _| {
        let shift = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1];
        let rotated = json!({ "children": [1], "rotation": [0, 0, half, half], "scale": [2, 2, 2] });
        root["nodes"] = json!([rotated, { "mesh": 0, "matrix": shift }]);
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
        let indices = view(root, buffer, &[3]);
        let values = view(root, buffer, &[0, 0, 0, 0, 0, 64]);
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
fn a_tint_is_the_factor_times_the_vertex_colour_and_the_texture_decodes() {
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[255, 255, 0, 0, 255, 255]).unwrap();
    let pixels = |uri: String| {
        let model = edited(|root, buffer| {
            add_attribute(root, buffer, "COLOR_0", [[1.0, 0.5, 1.0]; 4].as_flattened());
            add_attribute(root, buffer, "TEXCOORD_0", &[0.2, 0.5, 0.8, 0.5, 0.8, 0.5, 0.8, 0.5]);
            root["meshes"][0]["primitives"][0]["material"] = 0.into();
            let pbr = json!({ "baseColorFactor": [0.5, 0.5, 0.5, 1], "baseColorTexture": { "index": 0 } });
            root["materials"] = json!([{ "pbrMetallicRoughness": pbr }]);
            root["textures"] = json!([{ "source": 0 }]);
            root["images"] = json!([{ "uri": uri }]);
        });
        let model = model.unwrap();
        let materials = model.materials();
        assert_eq!(materials.tints, [[0.5, 0.25, 0.5]; 4]);
        assert_eq!(materials.uvs[0].to_array(), [0.2, 0.5]);
        Some(materials.submeshes[0].texture.as_ref()?.decode()?.pixels)
    };
    assert_eq!(pixels(data_uri(&image)).unwrap(), [[255, 255, 0, 255], [0, 255, 255, 255]]);
    assert_eq!(pixels("lost.png".into()), None);
    assert_eq!(edited(|_, _| {}).unwrap().materials().tints, [[1.0; 3]; 4]);
}

#[test]
fn a_material_gives_its_mask_and_its_sides() {
    let model = edited(|root, _| {
        root["meshes"][0]["primitives"][0]["material"] = 0.into();
        let pbr = json!({ "baseColorFactor": [1, 1, 1, 0.75] });
        root["materials"] = json!([{ "pbrMetallicRoughness": pbr, "alphaMode": "MASK", "alphaCutoff": 0.25 }]);
    });
    let model = model.unwrap();
    let [part] = &model.materials().submeshes[..] else { panic!("not one part") };
    assert_eq!((part.alpha, part.opacity, part.two_sided), (topple_scene::AlphaMode::Mask(0.25), 0.75, false));
    assert_eq!(part.triangles, 0..model.mesh().triangles().len());
}

#[test]
fn mostly_black_vertex_colours_with_no_material_are_left_out() {
    let tinted = |values: [f32; 4]| {
        let colors = values.map(|value| [value, 0.0, 0.0]);
        let model = edited(|root, buffer| add_attribute(root, buffer, "COLOR_0", colors.as_flattened())).unwrap();
        model.materials().tints.iter().filter(|&&tint| tint != [1.0; 3]).count()
    };
    assert_eq!([tinted([0.0, 0.0, 0.0, 1.0]), tinted([0.0, 0.5, 0.5, 1.0])], [0, 4]);
}

#[test]
fn a_required_extension_is_refused_by_name_if_it_may_affect_geometry() {
    let requiring = |name: &str| edited(|root, _| root["extensionsRequired"] = json!([name]));
    assert_says(requiring("ACME_displacement"), &["ACME_displacement"]);
    for name in ["KHR_texture_basisu", "KHR_materials_unlit", "KHR_lights_punctual", "KHR_mesh_quantization"] {
        assert_near(volume(&requiring(name).unwrap()), 1.0 / 6.0);
    }
    assert!(edited(|root, _| root["extensionsUsed"] = json!(["ACME_displacement"])).is_ok());
}

/// The corner on two joints: its tip at Z on node 2, its X corner half on each, and the rest on node 1.
fn skinned(edit: impl FnOnce(&mut Value)) -> Result<Model, Error> {
    edited(|root, buffer| {
        let joints = view(root, buffer, [[0, 1, 9, 9]; 4].as_flattened());
        let joints = push(root, json!({ "bufferView": joints, "componentType": 5121, "count": 4, "type": "VEC4" }));
        root["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] = joints.into();
        let weights = [[1.0, 0.0, 0.0, 0.0], [2.0, 2.0, 0.0, 0.0], [0.0; 4], [0.0, 1.0, 0.0, 0.0]];
        add_attribute(root, buffer, "WEIGHTS_0", weights.as_flattened());
        let binds = [Mat4::IDENTITY, Mat4::from_translation(-Vec3::Z)].map(|matrix| matrix.to_cols_array());
        let binds = accessor(root, buffer, "MAT4", &binds);
        root["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": binds }]);
        root["nodes"] = json!([
            { "mesh": 0, "skin": 0, "scale": [-0.01, 0.01, 0.01], "translation": [50, 0, 0] },
            { "children": [2], "translation": [0, 5, 0] },
            { "translation": [0, 0, 1] },
        ]);
        edit(root);
    })
}

#[test]
fn a_skinned_mesh_follows_its_joints_and_not_its_node() {
    let at_rest = skinned(|_| {}).unwrap();
    assert_eq!(bounds(&at_rest), [[0.0, 5.0, 0.0], [1.0, 6.0, 1.0]]);
    assert_near(volume(&at_rest), 1.0 / 6.0);
    let posed = skinned(|root| root["nodes"][2]["translation"] = json!([4, 0, 3])).unwrap();
    for corner in [[0.0, 5.0, 0.0], [3.0, 5.0, 1.0], [0.0, 6.0, 0.0], [4.0, 5.0, 3.0]] {
        assert!(posed.mesh().positions().contains(&corner.into()), "{corner:?}");
    }
    assert_near(volume(&skinned(|root| root["nodes"][1]["scale"] = json!([-2, 1, 1])).unwrap()), 2.0 / 6.0);
    let unbound = skinned(|root| root["skins"][0]["inverseBindMatrices"] = Value::Null).unwrap();
    assert_eq!(bounds(&unbound)[1], [1.0, 6.0, 2.0]);
    let rigid = skinned(|root| root["meshes"][0]["primitives"][0]["attributes"] = json!({ "POSITION": 0 })).unwrap();
    assert_eq!(bounds(&rigid)[1], [50.0, 0.01, 0.01]);
}

#[test]
fn a_broken_skin_is_refused() {
    assert_says(skinned(|root| root["nodes"][0]["skin"] = 3.into()), &["skin 3"]);
    assert_says(skinned(|root| root["skins"][0]["joints"] = json!([1])), &["skin 0", "joint 1"]);
    assert_says(skinned(|root| root["skins"][0]["joints"] = json!([1, 8])), &["node 8"]);
    assert_says(skinned(|root| root["skins"][0]["inverseBindMatrices"] = 0.into()), &["inverse bind"]);
    assert_says(skinned(|root| root["nodes"][2]["children"] = json!([1])), &["cycle"]);
}

#[test]
fn each_instance_is_placed_within_its_node() {
    let instanced = |edit: fn(&mut Value)| {
        edited(|root, buffer| {
            let attributes = json!({
                "TRANSLATION": accessor(root, buffer, "VEC3", &[[0.0; 3], [5.0, 0.0, 0.0]]),
                "ROTATION": accessor(root, buffer, "VEC4", &[[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]]),
                "SCALE": accessor(root, buffer, "VEC3", &[[1.0; 3], [-1.0, 3.0, 1.0]]),
            });
            root["nodes"][0]["scale"] = json!([2, 1, 1]);
            root["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
            edit(root);
        })
    };
    for model in [instanced(|_| {}), instanced(|root| root["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]))]
    {
        let model = model.unwrap();
        assert_eq!(bounds(&model), [[0.0, -3.0, -1.0], [10.0, 1.0, 1.0]]);
        assert_near(volume(&model), 2.0 * (1.0 + 3.0) / 6.0);
    }
    assert_says(instanced(|root| root["accessors"][2]["count"] = 1.into()), &["node 0", "counts"]);
    let huge_counts = |root: &mut Value| (2..5).for_each(|i| root["accessors"][i]["count"] = u64::MAX.into());
    assert_says(instanced(huge_counts), &["limit"]);
}

#[test]
fn an_integer_may_be_written_as_a_decimal() {
    let (mut root, buffer) = corner_gltf();
    root["nodes"][0]["translation"] = json!([-2.0, 1.5e-1, 0]);
    root["buffers"][0]["uri"] = "v1.0 2.0.bin".into();
    root["asset"]["generator"] = "\"3.0".into();
    let text = root.to_string().replace(":0", ":0.0").replace("[0]", "[0.0]").replace(":12", ":1.2e1");
    let folder = Folder::new();
    folder.write("v1.0 2.0.bin", buffer);
    let model = Model::load(folder.write("a.gltf", text.replace("5126", "5126.0"))).unwrap();
    assert_eq!(bounds(&model), [[-2.0, 0.15, 0.0], [-1.0, 1.15, 1.0]]);
    assert_says(import("a.gltf", text.replace("\"count\":4", "\n\"count\":4.5")), &["a.gltf:2:", "4.5"]);
}

#[test]
fn unknown_chunks_are_skipped() {
    let with_chunk = |bytes: Vec<u8>, is_second: bool| {
        let at =
            if is_second { 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize } else { bytes.len() };
        let mut bytes = [&bytes[..at], b"\x04\0\0\0ACMEdata", &bytes[at..]].concat();
        let length = bytes.len() as u32;
        bytes[8..12].copy_from_slice(&length.to_le_bytes());
        import("a.glb", bytes)
    };
    let (root, buffer) = corner_gltf();
    for is_second in [true, false] {
        assert_near(volume(&with_chunk(glb(&root, &buffer), is_second).unwrap()), 1.0 / 6.0);
    }
}

#[test]
fn counts_and_indices_out_of_range_are_refused() {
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
