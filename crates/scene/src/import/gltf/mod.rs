//! glTF 2.0 and GLB.
//!
//! The gltf crate gives the container and the schema. Its readers trust the file's indices and counts and take
//! only float positions, so the data is read here, with every bound checked.

mod accessor;
mod buffers;
mod material;
mod nodes;
mod primitive;

use std::borrow::Cow;
use std::path::Path;

use gltf::json;
use serde::Deserialize;
use serde_json::Value;
use topple_physics::text::decode;

use super::surface::{Surface, check_triangles};
use crate::{Error, limits};
use buffers::Buffers;

/// The parts of a file that shape its triangles. Animations, skins and cameras cannot make it fail.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Root {
    extensions_required: Vec<String>,
    scene: Option<usize>,
    scenes: Vec<nodes::Scene>,
    nodes: Vec<nodes::Node>,
    meshes: Vec<json::Mesh>,
    accessors: Vec<json::Accessor>,
    buffer_views: Vec<json::buffer::View>,
    buffers: Vec<json::Buffer>,
    // Left untyped, since a fault in the looks is no error.
    materials: Value,
    textures: Value,
    images: Value,
}

pub(super) fn parse(bytes: Vec<u8>, folder: &Path, surface: &mut Surface) -> Result<(), Error> {
    let (json, binary) = split(&bytes)?;
    let root = read_root(json)?;
    let compressed = |name: &&String| ["draco", "meshopt"].iter().any(|method| name.to_lowercase().contains(method));
    if let Some(extension) = root.extensions_required.iter().find(compressed) {
        return Err(Error::new(format!("needs {extension}, which is not supported; export it without compression")));
    }

    if let Some(extension) = root.extensions_required.iter().find(|name| *name == "EXT_mesh_gpu_instancing") {
        return Err(Error::new(format!("needs {extension}, which is not supported; export it without instancing")));
    }

    let mut placed = Vec::new();
    let mut triangles = 0_usize;
    for (mesh, matrix) in nodes::placed_meshes(&root)? {
        for primitive in &item(&root.meshes, mesh, "mesh")?.primitives {
            triangles = triangles.saturating_add(primitive::triangle_count(&root, primitive)?);
            check_triangles(triangles)?;
            placed.push((primitive, matrix));
            check_objects(placed.len())?;
        }
    }

    let buffers = Buffers::new(&root, binary.as_deref(), folder);
    for (primitive, matrix) in placed {
        primitive::add(&buffers, primitive, matrix, surface)?;
    }
    for file in buffers.files() {
        surface.depends_on(&file);
    }
    Ok(())
}

type Chunk<'a> = Cow<'a, [u8]>;

/// The JSON and the binary chunk. The content decides, since files get the wrong extension.
fn split(bytes: &[u8]) -> Result<(Chunk<'_>, Option<Chunk<'_>>), Error> {
    if !bytes.starts_with(b"glTF") {
        return Ok((Cow::Borrowed(bytes), None));
    }
    let word = |at: usize| bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |word| u32::from_le_bytes(*word));
    if word(4) == 1 {
        return Err(Error::new("is glTF 1.0; export it as glTF 2.0"));
    }
    let claimed = word(8) as usize;
    let Some(bytes) = bytes.get(..claimed).filter(|_| claimed >= 20) else {
        let held = bytes.len();
        return Err(Error::new(format!(
            "is cut short or damaged: its header claims {claimed} bytes, and it holds {held}"
        )));
    };
    let glb = gltf::Glb::from_slice(bytes).map_err(|error| Error::new(format!("is not valid GLB: {error}")))?;
    Ok((glb.json, glb.bin))
}

fn read_root(json: Chunk) -> Result<Root, Error> {
    let text = decode(&json);
    // Parsed, two bytes of JSON can take hundreds.
    let count = |marks: &[u8]| text.bytes().filter(|byte| marks.contains(byte)).count();
    check_objects(count(b"{[").div_ceil(2).max(count(b"{")).max(count(b",") / 4))?;
    serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        let message: String = message.chars().take(200).collect();
        Error::new(format!("is not valid glTF 2.0: {message}")).on_line(error.line())
    })
}

fn check_objects(count: usize) -> Result<(), Error> {
    if count > limits::GLTF_OBJECTS {
        return Err(Error::new(format!("has more than the limit of {} nodes and other objects", limits::GLTF_OBJECTS)));
    }
    Ok(())
}

fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T, Error> {
    items.get(index).ok_or_else(|| Error::new(format!("names {what} {index}, and has only {}", items.len())))
}
