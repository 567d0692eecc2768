//! Shared helpers, and the mesh and scene files that the tests generate.

use std::path::{Path, PathBuf};

use base64::Engine;
use glam::Vec3;
use hecs::{Component, Entity, World};
use serde_json::{Value, json};
use topple_physics::{Character, Collider, Field, Joint, Mesh, Name, Parent, RigidBody, Transform};
use topple_scene::{Color, Error, Model, Scene};

/// A folder that is removed at the end of a test.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

pub fn import(name: &str, bytes: impl AsRef<[u8]>) -> Result<Model, Error> {
    Model::load(Folder::new().write(name, bytes))
}

/// The corner of a unit cube, wound outwards. It has a volume of 1/6.
pub const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
pub const FACES: [[u8; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
pub const CORNER_OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// The JSON and the buffer of a glTF file whose only mesh is the corner of a unit cube.
pub fn corner_gltf() -> (Value, Vec<u8>) {
    let buffer = [floats(CORNERS.as_flattened()), FACES.as_flattened().to_vec()].concat();
    let root = json!({
        "asset": { "version": "2.0" },
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 1, "componentType": 5121, "count": 12, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 48 }, { "buffer": 0, "byteOffset": 48, "byteLength": 12 }],
        "buffers": [{ "byteLength": 60 }],
    });
    (root, buffer)
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes))
}

pub fn gltf(mut root: Value, buffer: &[u8]) -> String {
    root["buffers"][0]["uri"] = data_uri(buffer).into();
    serde_json::to_string_pretty(&root).unwrap()
}

pub fn glb(root: &Value, buffer: &[u8]) -> Vec<u8> {
    let chunk = |kind: &[u8], mut data: Vec<u8>, padding| {
        data.resize(data.len().next_multiple_of(4), padding);
        [&(data.len() as u32).to_le_bytes(), kind, &data].concat()
    };
    let chunks = [chunk(b"JSON", root.to_string().into(), b' '), chunk(b"BIN\0", buffer.into(), 0)].concat();
    [b"glTF".as_slice(), &2_u32.to_le_bytes(), &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
}

pub fn binary_stl(header: &str) -> Vec<u8> {
    let mut bytes = format!("{header:80}").into_bytes();
    bytes.extend(4_u32.to_le_bytes());
    for face in FACES {
        bytes.extend([0; 12]);
        bytes.extend(floats(face.map(|corner| CORNERS[corner as usize]).as_flattened()));
        bytes.extend([0; 2]);
    }
    bytes
}

pub fn ascii_stl(shift: f32) -> String {
    let facet = |face: [u8; 3]| {
        let corners = face.map(|i| CORNERS[i as usize]).map(|[x, y, z]| format!("vertex {} {y} {z}\n", x + shift));
        format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", corners.concat())
    };
    format!("solid vertex loop\n{}endsolid vertex loop\n", FACES.map(facet).concat())
}

pub fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

pub fn triangles(model: &Model) -> impl Iterator<Item = [Vec3; 3]> {
    model.mesh().triangles().iter().map(|triangle| triangle.map(|i| model.mesh().positions()[i as usize]))
}

pub fn area(model: &Model) -> f32 {
    triangles(model).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// The signed volume of a closed mesh. It is negative if the triangles face inwards.
pub fn volume(model: &Model) -> f32 {
    triangles(model).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

/// The minimum and maximum corners of the bounding box, rounded to 0.1 mm.
pub fn bounds(model: &Model) -> [[f32; 3]; 2] {
    let fold = |pick: fn(Vec3, Vec3) -> Vec3| model.mesh().positions().iter().copied().reduce(pick).unwrap();
    [fold(Vec3::min), fold(Vec3::max)].map(|corner| ((corner * 1e4).round() / 1e4).to_array())
}

#[track_caller]
pub fn assert_near(got: f32, want: f32) {
    assert!((got - want).abs() <= 1e-4 * want.abs().max(1.0), "got {got}, want {want}");
}

/// Asserts that `result` is an error whose message contains all of `words`.
#[track_caller]
pub fn assert_says<T>(result: Result<T, Error>, words: &[&str]) {
    let Err(error) = result else { panic!("no error, where one with {words:?} is due") };
    assert!(words.iter().all(|word| error.to_string().contains(word)), "`{error}` lacks one of {words:?}");
}

pub const EVERY_KEY: &str = include_str!("every_key.toml");

/// A scene file in a folder that also has `corner.obj`, loaded and spawned.
pub struct Level {
    pub folder: Folder,
    pub path: PathBuf,
    pub scene: Scene,
    pub world: World,
}

impl Level {
    pub fn open(name: &str, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let folder = Folder::new();
        folder.write("corner.obj", CORNER_OBJ);
        let path = folder.write(name, bytes);
        let mut scene = Scene::load(&path)?;
        let mut world = World::new();
        scene.spawn(&mut world);
        Ok(Self { folder, path, scene, world })
    }

    #[track_caller]
    pub fn new(text: &str) -> Self {
        Self::open("level.toml", text).unwrap()
    }

    pub fn find(&self, name: &str) -> Option<Entity> {
        self.world.query::<(Entity, &Name)>().iter().find(|(_, known)| known.0 == name).map(|(entity, _)| entity)
    }

    #[track_caller]
    pub fn get<T: Component>(&self, name: &str) -> hecs::RefMut<'_, T> {
        self.world.get::<&mut T>(self.find(name).unwrap()).unwrap()
    }

    pub fn has<T: Component>(&self, name: &str) -> bool {
        self.find(name).is_some_and(|entity| self.world.satisfies::<&T>(entity))
    }
}

/// Every component of every entity as sorted text, with names in place of entities.
pub fn dump(world: &World) -> Vec<String> {
    fn show<T: Component + std::fmt::Debug>(entity: hecs::EntityRef) -> String {
        format!("{:?}", entity.get::<&T>().as_deref())
    }
    let name = |entity| world.get::<&Name>(entity).map(|name| name.0.clone()).ok();
    let line = |entity: hecs::EntityRef| {
        let parent = entity.get::<&Parent>().map(|parent| name(parent.0));
        let joint = entity.get::<&Joint>().map(|joint| {
            let mut without_entities = *joint;
            without_entities.a = Entity::DANGLING;
            without_entities.b = None;
            (name(joint.a), joint.b.map(name), without_entities)
        });
        let parts = [show::<Name>, show::<Transform>, show::<Mesh>, show::<Color>, show::<RigidBody>, show::<Collider>];
        let parts = parts
            .into_iter()
            .chain([
                show::<Character>,
                show::<Field>,
                show::<topple_physics::Vehicle>,
                show::<topple_physics::FollowWheel>,
                show::<topple_physics::Waves>,
                show::<topple_physics::Breakable>,
                show::<topple_physics::Debris>,
                show::<topple_physics::Structure>,
            ])
            .map(|show| show(entity));
        format!("{} {parent:?} {joint:?}", parts.collect::<String>()).replace("-0.0,", "0.0,").replace("-0.0)", "0.0)")
    };
    let mut lines: Vec<String> = world.iter().map(line).collect();
    lines.sort();
    lines
}
