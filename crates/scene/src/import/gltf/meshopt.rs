//! Decodes the buffer views of `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use draco_gltf::meshopt::decode_buffer_view;
use draco_gltf::{GltfError, MeshoptFilter, MeshoptMode};
use gltf::json::buffer::View;
use serde_json::Value;

use super::root::index;

pub(super) const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// Where a buffer view's compressed bytes are, and how they are encoded.
pub(super) struct MeshoptView<'a> {
    pub buffer: usize,
    pub offset: usize,
    pub length: usize,
    count: usize,
    stride: usize,
    mode: &'a str,
    filter: &'a str,
}

/// The extension object of a buffer view, if the view is compressed.
pub(super) fn extension(view: &View) -> Option<&Value> {
    EXTENSIONS.iter().find_map(|&name| view.extensions.as_ref()?.others.get(name))
}

impl<'a> MeshoptView<'a> {
    /// `None` if the extension object lacks a required key.
    pub fn new(extension: &'a Value) -> Option<Self> {
        Some(Self {
            buffer: index(&extension["buffer"])?,
            offset: index(&extension["byteOffset"]).unwrap_or(0),
            length: index(&extension["byteLength"])?,
            count: index(&extension["count"])?,
            stride: index(&extension["byteStride"])?,
            mode: extension["mode"].as_str()?,
            filter: extension["filter"].as_str().unwrap_or("NONE"),
        })
    }

    /// How many bytes [`decode`](Self::decode) gives.
    pub fn decoded_length(&self) -> usize {
        self.count.saturating_mul(self.stride)
    }

    pub fn decode(&self, compressed: &[u8]) -> Result<Vec<u8>, GltfError> {
        let mode = MeshoptMode::from_name(self.mode)?;
        let filter = MeshoptFilter::from_name(self.filter)?;
        let mut bytes = vec![0; self.decoded_length()];
        decode_buffer_view(&mut bytes, compressed, mode, filter, self.count, self.stride)?;
        Ok(bytes)
    }
}
