//! The bytes that editors save text as.

use topple_physics::PhysicsSystemConfig;
use topple_scene::Model;

use crate::support::*;

const LEVEL: &str = "# 20 °C, m/s², ±½\n[[entity]]\nname = 'Señor Größe àéîõü'\n";

/// "ящик" in Windows-1251, "木箱" in Shift-JIS and "café" in Latin-1.
const LOCAL_NAMES: [&[u8]; 3] = [b"\xff\xf9\xe8\xea", b"\x96\xd8\x94\xa0", b"caf\xe9"];

fn wide(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn utf8_and_marked_utf16_open_and_save_as_the_same_text() {
    let marked = format!("\u{feff}{LEVEL}");
    let forms = [LEVEL.into(), wide(&marked, u16::to_le_bytes), wide(&marked, u16::to_be_bytes), marked.into()];
    for form in forms {
        let level = Level::open("level.toml", form).unwrap();
        assert!(level.find("Señor Größe àéîõü").is_some());
        level.scene.save(&level.world, &level.path).unwrap();
        assert_eq!(std::fs::read_to_string(&level.path).unwrap(), LEVEL);
    }
}

#[test]
fn a_scene_or_config_in_another_encoding_gets_its_line_and_the_remedy() {
    let in_code_pages = LOCAL_NAMES.map(|name| ([b"\n\n# ", name, b"\n"].concat(), 3));
    let in_unmarked_utf16 = [u16::to_le_bytes, u16::to_be_bytes].map(|order| (wide("# ASCII\n", order), 1));
    for (bytes, line) in in_code_pages.into_iter().chain(in_unmarked_utf16) {
        assert_says(Level::open("level.toml", &bytes), &[&format!("level.toml:{line}:"), "save it as UTF-8"]);
        let error = PhysicsSystemConfig::load(Folder::new().write("physics.toml", bytes)).unwrap_err().to_string();
        assert!(error.contains(&format!("physics.toml:{line}:")) && error.contains("save it as UTF-8"), "{error}");
    }
}

#[test]
fn a_mesh_in_a_local_code_page_loads_with_the_right_material() {
    for name in LOCAL_NAMES {
        // The other material's name differs in one byte, which is not UTF-8 in either.
        let [own, other] = [b"\xe0", b"\xe1"].map(|last| [name, last].concat());
        let materials = [b"newmtl ", &own[..], b"\nKd 0 1 0\nnewmtl ", &other, b"\nKd 1 0 0\n"].concat();
        let folder = Folder::new();
        folder.write("a.mtl", materials);
        let obj = [b"# ", name, b"\nmtllib a.mtl\no ", name, b"\nusemtl ", &own, b"\n", CORNER_OBJ.as_bytes()].concat();
        let model = Model::load(folder.write("a.obj", obj)).unwrap();
        assert_eq!(model.materials().tints, [[0.0, 1.0, 0.0]; 4]);
        assert_near(volume(&model), 1.0 / 6.0);

        let stl = [b"solid ", name, ascii_stl(0.0).strip_prefix("solid").unwrap().as_bytes()].concat();
        assert_near(volume(&import("a.stl", stl).unwrap()), 1.0 / 6.0);
    }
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
    assert_eq!(Model::load(folder.write("a.obj", obj)).unwrap().materials().tints[0], [0.0, 1.0, 0.0]);

    let (mut root, buffer) = corner_gltf();
    folder.write("côté.bin", buffer);
    root["buffers"][0]["uri"] = "côté.bin".into();
    let gltf = [b"{\"extras\": \"\xa9 me\",", &root.to_string().as_bytes()[1..]].concat();
    assert_near(volume(&Model::load(folder.write("a.gltf", gltf)).unwrap()), 1.0 / 6.0);
}
