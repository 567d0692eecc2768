//! The bytes that editors save text as.

use topple_physics::PhysicsSystemConfig;
use topple_scene::Model;

use crate::support::*;

const LEVEL: &str = "# 20 °C, m/s², ±½\n[[entity]]\nname = 'Señor Größe àéîõü'\n";

#[test]
fn each_encoding_opens_and_saves_as_the_same_text() {
    let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{LEVEL}");
    let mut forms = vec![LEVEL.chars().map(|c| c as u8).collect()];
    for text in [LEVEL, &marked] {
        forms.extend([text.into(), wide(text, u16::to_le_bytes), wide(text, u16::to_be_bytes)]);
    }
    for form in forms {
        let level = Level::open("level.toml", form).unwrap();
        assert!(level.find("Señor Größe àéîõü").is_some());
        level.scene.save(&level.world, &level.path).unwrap();
        assert_eq!(std::fs::read_to_string(&level.path).unwrap(), LEVEL);
    }
}

#[test]
fn the_punctuation_of_windows_is_kept() {
    assert!(Level::open("level.toml", b"entity = [{ name = '\x935 \x80\x94' }]").unwrap().find("“5 €”").is_some());
}

#[test]
fn a_stray_byte_in_a_scene_or_a_config_gets_its_line() {
    for start in [LEVEL, "\u{feff}\n\n\n", "# \u{fffd}\n\n\n"] {
        let mixed = [start.as_bytes(), b"# caf\xe9\n"].concat();
        assert_says(Level::open("level.toml", &mixed), &["level.toml:4:", "UTF-8"]);
        let error = PhysicsSystemConfig::load(Folder::new().write("physics.toml", mixed)).unwrap_err().to_string();
        assert!(error.contains("physics.toml:4:") && error.contains("UTF-8"), "{error}");
    }
    assert_says(Level::open("level.toml", [utf16(LEVEL), vec![b'#']].concat()), &[":4:", "UTF-16"]);
    assert_says(Level::open("level.toml", b"\x89PNG\r\n\x1a\n\0\0\xc3\xa9"), &["is not a scene"]);
}

#[test]
fn a_stray_byte_in_a_mesh_spoils_no_name() {
    let folder = Folder::new();
    folder.write("façade.mtl", [b"# \xa9 me\n", "newmtl grün\nKd 0 1 0\n".as_bytes()].concat());
    let obj = [b"# \xa9 me\n", "mtllib façade.mtl\nusemtl grün\n".as_bytes(), CORNER_OBJ.as_bytes()].concat();
    assert_eq!(Model::load(folder.write("a.obj", obj)).unwrap().paint().tints[0], [0.0, 1.0, 0.0]);

    let (mut root, buffer) = corner_gltf();
    folder.write("côté.bin", buffer);
    root["buffers"][0]["uri"] = "côté.bin".into();
    let gltf = [b"{\"extras\": \"\xa9 me\",", &root.to_string().as_bytes()[1..]].concat();
    assert_near(volume(&Model::load(folder.write("a.gltf", gltf)).unwrap()), 1.0 / 6.0);
}
