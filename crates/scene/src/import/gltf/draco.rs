//! Decodes the primitives of `KHR_draco_mesh_compression`.

use std::collections::HashMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, DracoError, Mesh, MeshDecoder};
use gltf::json::mesh::Primitive;
use serde_json::Value;

use crate::limits;

pub(super) const EXTENSION: &str = "KHR_draco_mesh_compression";

/// The most components that an attribute of a glTF vertex has.
const MAX_COMPONENTS: usize = 4;

/// A decoded primitive, laid out as buffer views are.
pub(super) struct DracoMesh {
    pub triangle_count: usize,
    /// Three little-endian `u32`s for each triangle.
    pub indices: Vec<u8>,
    pub vertex_count: usize,
    /// By the id that the extension object refers to.
    pub attributes: HashMap<usize, DracoAttribute>,
}

pub(super) struct DracoAttribute {
    /// `components` little-endian `f32`s for each vertex.
    pub values: Vec<u8>,
    pub components: usize,
    /// Whether the values were stored as integers, which an accessor may normalise.
    pub is_integer: bool,
}

/// The extension object of a primitive, if the primitive is compressed.
pub(super) fn extension(primitive: &Primitive) -> Option<&Value> {
    primitive.extensions.as_ref()?.others.get(EXTENSION)
}

/// Decodes a stream into Draco's own form. It is an error if the vertices take more than `max_bytes`.
pub(super) fn decode(compressed: &[u8], max_bytes: u64) -> Result<Mesh, DracoError> {
    let limits = DecodeLimits::default()
        .with_max_faces(limits::TRIANGLES as u64)
        .with_max_points(3 * limits::TRIANGLES as u64)
        .with_max_decoded_bytes(max_bytes);
    let mut mesh = Mesh::new();
    MeshDecoder::new().decode(&mut DecoderBuffer::new(compressed).with_limits(limits), &mut mesh)?;
    Ok(mesh)
}

impl DracoMesh {
    /// How many bytes [`new`](Self::new) takes for a mesh.
    pub fn byte_count(mesh: &Mesh) -> usize {
        let components = |id| usize::from(mesh.attribute(id).num_components()).min(MAX_COMPONENTS);
        let vertex_numbers = mesh.num_points().saturating_mul((0..mesh.num_attributes()).map(components).sum());
        vertex_numbers.saturating_add(3 * mesh.num_faces()).saturating_mul(4)
    }

    pub fn new(mesh: &Mesh) -> Self {
        let vertex_count = mesh.num_points();
        let mut attributes = HashMap::new();
        for attribute in (0..mesh.num_attributes()).map(|id| mesh.attribute(id)) {
            let components = usize::from(attribute.num_components()).min(MAX_COMPONENTS);
            let values = attribute.read_f32s(vertex_count, components).into_iter().flat_map(f32::to_le_bytes).collect();
            let is_integer = !matches!(attribute.data_type(), DataType::Float32 | DataType::Float64);
            attributes.insert(attribute.unique_id() as usize, DracoAttribute { values, components, is_integer });
        }
        let indices = mesh.faces().as_flattened().iter().flat_map(|corner| corner.0.to_le_bytes()).collect();
        Self { triangle_count: mesh.num_faces(), indices, vertex_count, attributes }
    }
}
