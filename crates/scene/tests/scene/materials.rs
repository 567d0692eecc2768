//! What a model keeps for a renderer, and the warnings about what it leaves out.

use serde_json::{Value, json};
use topple_scene::{FilterMode, Prefab, Scene, Warning, WrapMode, limits};

use crate::gltf::add_attribute;
use crate::support::*;

fn png(width: usize) -> Vec<u8> {
    let mut image = Vec::new();
    png::Encoder::new(&mut image, width as u32, 1).write_header().unwrap().write_image_data(&vec![0; width]).unwrap();
    image
}

/// A file with one primitive for each of `textures`. `more` has the other top-level lists.
fn textured(textures: Vec<Value>, more: Value) -> String {
    let (mut root, mut buffer) = corner_gltf();
    add_attribute(&mut root, &mut buffer, "TEXCOORD_0", &[0.5; 8]);
    let attributes = root["meshes"][0]["primitives"][0]["attributes"].clone();
    let primitive = |index| json!({ "attributes": attributes, "indices": 1, "material": index });
    let material = |index| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": index } } });
    root["meshes"][0]["primitives"] = (0..textures.len()).map(primitive).collect();
    root["materials"] = (0..textures.len()).map(material).collect();
    root["textures"] = textures.into();
    gltf(crate::authored::merged(root, more), &buffer)
}

#[track_caller]
fn assert_messages(warnings: &[Warning], expected: &[&str]) {
    let matches = warnings.iter().zip(expected).all(|(warning, words)| warning.to_string().contains(words));
    assert!(warnings.len() == expected.len() && matches, "{warnings:#?}");
}

#[test]
fn each_submesh_has_the_sampler_of_its_texture() {
    use FilterMode::*;
    use WrapMode::*;
    let samplers = json!([{ "magFilter": 9728, "wrapS": 33071 }, { "minFilter": 9986, "wrapT": 33648 }]);
    let textures = [json!(0), json!(1), Value::Null].map(|sampler| json!({ "source": 0, "sampler": sampler }));
    let file = textured(textures.into(), json!({ "samplers": samplers, "images": [{ "uri": data_uri(&png(2)) }] }));
    let model = import("a.gltf", file).unwrap();
    let samplers = model.materials().submeshes.iter().map(|submesh| submesh.sampler);
    assert_eq!(
        samplers.map(|it| (it.wrap_u, it.wrap_v, it.mag_filter, it.min_filter)).collect::<Vec<_>>(),
        [(Clamp, Repeat, Nearest, Linear), (Repeat, Mirror, Linear, Nearest), (Repeat, Repeat, Linear, Linear)]
    );
    assert_messages(model.warnings(), &[]);
}

#[test]
fn a_vertex_colour_has_an_alpha_only_if_it_has_four_numbers() {
    for (color, alpha) in [(&[1.0, 1.0, 1.0, 0.25][..], 0.25), (&[1.0; 3], 1.0)] {
        let (mut root, mut buffer) = corner_gltf();
        add_attribute(&mut root, &mut buffer, "COLOR_0", &color.repeat(4));
        assert_eq!(import("a.glb", glb(&root, &buffer)).unwrap().materials().alphas, [alpha; 4]);
    }
}

#[test]
fn textures_that_are_left_out_give_one_warning_for_each_reason() {
    let folder = Folder::new();
    folder.write("wide.png", png(limits::TEXTURE_SIDE + 1));
    folder.write("small.png", png(2));
    let mut uris = vec!["small.png"; limits::TEXTURES + 4];
    uris[..4].copy_from_slice(&["webp", "lost.png", "wide.png", "wide.png"]);
    let mut textures: Vec<Value> = (0..uris.len()).map(|image| json!({ "source": image })).collect();
    textures[0] = json!({ "extensions": { "EXT_texture_webp": { "source": 0 } } });
    let images: Value = uris.iter().map(|uri| json!({ "uri": uri })).collect();
    let path = folder.write("a.gltf", textured(textures, json!({ "images": images })));

    let expected = ["a.gltf: 2 textures are left out: missing", "2 textures are left out: past", "4 textures"];
    assert_messages(Prefab::load(&path).unwrap().warnings(), &expected);
    assert_messages(Scene::load(&path).unwrap().warnings(), &expected);
    let twice = "entity = [{ mesh = 'a.gltf' }, { mesh = 'a.gltf' }]";
    assert_messages(Scene::from_toml(twice, folder.path()).unwrap().warnings(), &expected);
}

#[test]
fn animation_channels_that_are_left_out_give_one_warning_for_each_reason() {
    let (mut root, buffer) = crate::skins::arm();
    let bone = root["skins"][0]["joints"][0].clone();
    let channel = |path: &str| json!({ "sampler": 0, "target": { "node": bone, "path": path } });
    root["animations"] = json!([{ "channels": [channel("scale"), channel("rotation"), channel("weights")] }]);
    let model = import("a.glb", glb(&root, &buffer)).unwrap();
    assert_messages(model.warnings(), &["2 animation channels are left out: damaged", "1 animation channel is"]);
}
