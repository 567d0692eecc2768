//! The JSON of a file.

use std::fmt::Write;

use gltf::json;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{Error, limits};

/// The parts of a file that shape its triangles. Animations and cameras cannot make it fail.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Root {
    pub extensions_required: Vec<String>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    pub animations: Value,
    pub extensions: Value,
    pub meshes: Vec<json::Mesh>,
    pub accessors: Vec<json::Accessor>,
    pub buffer_views: Vec<json::buffer::View>,
    pub buffers: Vec<json::Buffer>,
    // Left untyped, since a fault in the looks is no error.
    pub materials: Value,
    pub textures: Value,
    pub images: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub nodes: Vec<usize>,
}

/// In doubles, so that a deep tree with large offsets loses nothing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    name: Value,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub matrix: Option<[f64; 16]>,
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub extensions: Option<NodeExtensions>,
}

#[derive(Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
    #[serde(flatten)]
    pub others: serde_json::Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Instancing {
    /// Accessors with an element for each copy, by what they give.
    pub attributes: std::collections::BTreeMap<String, usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Skin {
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Option<usize>,
}

impl Node {
    /// Empty if it has none.
    pub fn name(&self) -> &str {
        self.name.as_str().unwrap_or("")
    }
}

impl Root {
    pub fn read(text: &str) -> Result<Self, Error> {
        // Parsed, two bytes of JSON can take hundreds.
        let count = |marks: &[u8]| text.bytes().filter(|byte| marks.contains(byte)).count();
        check_objects(count(b"{[").div_ceil(2).max(count(b"{")).max(count(b",") / 4))?;
        serde_json::from_str(&with_plain_integers(text.trim_end_matches('\0'))).map_err(|error| {
            let message = error.to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
            let message: String = message.chars().take(200).collect();
            Error::new(format!("is not valid glTF 2.0: {message}")).on_line(error.line())
        })
    }
}

/// glTF lets an integer be written as `3.0` or `3e0`, and serde does not. Mending the text keeps the errors' lines.
fn with_plain_integers(mut rest: &str) -> String {
    let mut plain = String::with_capacity(rest.len());
    while let Some(start) = rest.find(|c: char| c == '"' || c.is_ascii_digit()) {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { break };
        let (token, after) = rest[start..].split_at(values.byte_offset());
        plain += &rest[..start];
        match token.parse::<f64>() {
            Ok(number) if number.fract() == 0.0 && number < 1e15 => _ = write!(plain, "{}", number as u64),
            _ => plain += token,
        }
        rest = after;
    }
    plain + rest
}

pub(super) fn check_objects(count: usize) -> Result<(), Error> {
    if count > limits::GLTF_OBJECTS {
        return Err(Error::new(format!("has more than the limit of {} nodes and other objects", limits::GLTF_OBJECTS)));
    }
    Ok(())
}

pub(crate) fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

/// The items of a list, or none.
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T, Error> {
    items.get(index).ok_or_else(|| Error::new(format!("names {what} {index}, and has only {}", items.len())))
}
