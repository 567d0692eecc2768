//! The JSON of a glTF file.

use std::fmt::Write;

use gltf::json;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{Error, limits};

/// The top level of the JSON. Only the parts that define geometry are typed, so malformed animations, materials or
/// cameras do not stop a file from loading.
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
    pub materials: Value,
    pub textures: Value,
    pub samplers: Value,
    pub images: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub nodes: Vec<usize>,
}

/// A node. Its transform is in doubles, so that a deep hierarchy with large offsets keeps its precision.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    name: Value,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    /// The weights of the mesh's morph targets, in place of the mesh's own.
    pub weights: Option<Vec<f32>>,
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
    /// The accessor for each attribute, such as `TRANSLATION`. Each accessor has one element for each instance.
    pub attributes: std::collections::BTreeMap<String, usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Skin {
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Option<usize>,
}

impl Node {
    /// The node's name, or an empty string.
    pub fn name(&self) -> &str {
        self.name.as_str().unwrap_or("")
    }

    /// Whether the node shows its mesh in a way of its own: skinned, morphed, or as GPU instances.
    pub fn poses_its_mesh(&self) -> bool {
        let has_instances = self.extensions.as_ref().is_some_and(|extensions| extensions.instancing.is_some());
        self.skin.is_some() || self.weights.is_some() || has_instances
    }
}

impl Root {
    /// The weights of a mesh's morph targets where `node` shows it.
    pub fn morph_weights(&self, node: Option<usize>, mesh: usize) -> &[f32] {
        let of_node = node.and_then(|node| self.nodes.get(node)?.weights.as_deref());
        of_node.or_else(|| self.meshes.get(mesh)?.weights.as_deref()).unwrap_or_default()
    }

    pub fn read(text: &str) -> Result<Self, Error> {
        // Two bytes of JSON can take hundreds of bytes once parsed, so the number of values is estimated first.
        let count = |bytes: &[u8]| text.bytes().filter(|byte| bytes.contains(byte)).count();
        let estimated_objects = count(b"{[").div_ceil(2).max(count(b"{")).max(count(b",") / 4);
        check_object_count(estimated_objects)?;
        serde_json::from_str(&with_plain_integers(text.trim_end_matches('\0'))).map_err(|error| {
            let message = error.to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
            let message: String = message.chars().take(200).collect();
            Error::new(format!("is not valid glTF 2.0: {message}")).on_line(error.line())
        })
    }
}

/// Rewrites each whole number such as `3.0` or `3e0` as `3`. glTF allows those forms for an integer, and serde does
/// not.
///
/// The rewriting is done on the text, so that serde's errors keep their line numbers.
fn with_plain_integers(mut rest: &str) -> String {
    let mut rewritten = String::with_capacity(rest.len());
    while let Some(start) = rest.find(|c: char| c == '"' || c.is_ascii_digit()) {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { break };
        let (token, after) = rest[start..].split_at(values.byte_offset());
        rewritten += &rest[..start];
        match token.parse::<f64>() {
            Ok(number) if number.fract() == 0.0 && number < 1e15 => _ = write!(rewritten, "{}", number as u64),
            _ => rewritten += token,
        }
        rest = after;
    }
    rewritten + rest
}

pub(super) fn check_object_count(count: usize) -> Result<(), Error> {
    if count > limits::GLTF_OBJECTS {
        return Err(Error::new(format!("has more than the limit of {} nodes and other objects", limits::GLTF_OBJECTS)));
    }
    Ok(())
}

/// A JSON value as an index. `None` unless it is a non-negative integer.
pub(crate) fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

/// The items of a JSON array. Empty for any other value.
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `items[index]`, or an error if the index is out of range. `what` is the kind of item, for the message.
pub(super) fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T, Error> {
    items.get(index).ok_or_else(|| Error::new(format!("names {what} {index}, and has only {}", items.len())))
}
