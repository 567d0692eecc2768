//! The binary data of a glTF file.
//!
//! Each buffer is read when it is first needed, so a missing buffer of animations or images is not an error.
//! Compressed data is likewise decoded once, when it is first needed.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use gltf::json::mesh::Primitive;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::draco::{self, DracoMesh};
use super::meshopt::{self, MeshoptView};
use super::root::{Root, index, item};
use crate::{Error, files, limits};

/// The buffers of one file, with its parsed JSON.
pub(super) struct Buffers<'a> {
    pub root: &'a Root,
    binary_chunk: Option<&'a [u8]>,
    folder: &'a Path,
    loaded: Vec<OnceCell<Result<Vec<u8>, Error>>>,
    /// For each buffer view, its bytes once meshopt has decoded them.
    decoded_views: Vec<OnceCell<Result<Vec<u8>, Error>>>,
    /// For each buffer view, the primitive that Draco has decoded from it.
    draco_meshes: Vec<OnceCell<Result<DracoMesh, Error>>>,
    /// How many more bytes of buffers and images may be kept in memory.
    byte_budget: Cell<u64>,
}

/// A range of bytes in a buffer.
pub(super) struct BufferView<'a> {
    pub bytes: &'a [u8],
    /// The distance between elements, in bytes. `None` if they are tightly packed.
    pub stride: Option<usize>,
}

impl<'a> Buffers<'a> {
    pub fn new(root: &'a Root, binary_chunk: Option<&'a [u8]>, folder: &'a Path) -> Self {
        let loaded = root.buffers.iter().map(|_| OnceCell::new()).collect();
        let decoded_views = root.buffer_views.iter().map(|_| OnceCell::new()).collect();
        let draco_meshes = root.buffer_views.iter().map(|_| OnceCell::new()).collect();
        Self {
            root,
            binary_chunk,
            folder,
            loaded,
            decoded_views,
            draco_meshes,
            byte_budget: Cell::new(limits::MESH_BYTES),
        }
    }

    /// The buffer view with this index. It is an error if the view does not fit in its buffer.
    pub fn view(&self, index: usize) -> Result<BufferView<'_>, Error> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let bytes = if let Some(extension) = meshopt::extension(view) {
            let decoded = self.decoded_views[index].get_or_init(|| self.decode_meshopt(index, extension));
            decoded.as_deref().map_err(Error::clone)?
        } else {
            let offset = view.byte_offset.map_or(0, |offset| offset.0 as usize);
            self.slice(index, view.buffer.value(), offset, view.byte_length.0 as usize)?
        };
        Ok(BufferView { bytes, stride: view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0) })
    }

    /// The bytes that the buffer view `view` has in a buffer.
    fn slice(&self, view: usize, buffer: usize, offset: usize, length: usize) -> Result<&[u8], Error> {
        let buffer = self.buffer(buffer)?;
        let end = offset.saturating_add(length);
        buffer.get(offset..end).ok_or_else(|| {
            Error::new(format!("is cut short: buffer view {view} ends at byte {end} of a buffer of {}", buffer.len()))
        })
    }

    fn decode_meshopt(&self, view: usize, extension: &Value) -> Result<Vec<u8>, Error> {
        let unreadable =
            |reason: &str| Error::new(format!("the meshopt data of buffer view {view} cannot be read: {reason}"));
        let meshopt = MeshoptView::new(extension).ok_or_else(|| unreadable("it lacks a required key"))?;
        let compressed = self.slice(view, meshopt.buffer, meshopt.offset, meshopt.length)?;
        self.charge_bytes(meshopt.decoded_length())?;
        meshopt.decode(compressed).map_err(|error| unreadable(&error.to_string()))
    }

    /// A primitive's triangles and vertices, if Draco has compressed them.
    pub fn draco_mesh(&self, primitive: &Primitive) -> Result<Option<&DracoMesh>, Error> {
        let Some(extension) = draco::extension(primitive) else { return Ok(None) };
        let view = index(&extension["bufferView"]).ok_or_else(|| Error::new("has Draco data with no buffer view"))?;
        let decode = || {
            let mesh = draco::decode(self.view(view)?.bytes, self.byte_budget.get())
                .map_err(|error| Error::new(format!("the Draco data of buffer view {view} cannot be read: {error}")))?;
            self.charge_bytes(DracoMesh::byte_count(&mesh))?;
            Ok(DracoMesh::new(&mesh))
        };
        item(&self.draco_meshes, view, "buffer view")?.get_or_init(decode).as_ref().map(Some).map_err(Error::clone)
    }

    fn buffer(&self, index: usize) -> Result<&[u8], Error> {
        let Some(uri) = &item(&self.root.buffers, index, "buffer")?.uri else {
            return self.binary_chunk.ok_or_else(|| Error::new(format!("has no data for buffer {index}")));
        };
        let load = || {
            let bytes = match self.path(uri) {
                Some(path) => files::read(&path, limits::MESH_BYTES).map_err(|e| Error::new(format!("buffer {e}")))?,
                None => {
                    decode_data_uri(uri).ok_or_else(|| Error::new(format!("buffer {index} is not valid base64")))?
                }
            };
            self.charge_bytes(bytes.len())?;
            Ok(bytes)
        };
        self.loaded[index].get_or_init(load).as_deref().map_err(Error::clone)
    }

    /// Counts bytes against the memory limit. A small file could otherwise refer to the same data any number of times.
    pub fn charge_bytes(&self, bytes: usize) -> Result<(), Error> {
        let left = self.byte_budget.get().checked_sub(bytes as u64);
        let limit = limits::MESH_BYTES >> 20;
        self.byte_budget.set(left.ok_or_else(|| Error::new(format!("has buffers past the limit of {limit} MiB")))?);
        Ok(())
    }

    /// The file that a URI refers to, or `None` for a `data:` URI.
    pub fn path(&self, uri: &str) -> Option<PathBuf> {
        if uri.starts_with("data:") {
            return None;
        }
        let decoded = files::resolve(self.folder, &percent_decode_str(uri).decode_utf8_lossy());
        let literal = files::resolve(self.folder, uri);
        // Some exporters do not escape a `%` in a file name.
        Some(if !decoded.exists() && literal.exists() { literal } else { decoded })
    }

    /// The buffer files that were read.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let used = self.root.buffers.iter().zip(&self.loaded).filter(|(_, loaded)| loaded.get().is_some());
        used.filter_map(|(buffer, _)| self.path(buffer.uri.as_ref()?))
    }
}

/// The bytes of a base64 `data:` URI.
pub(super) fn decode_data_uri(uri: &str) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(uri.split_once(";base64,")?.1).ok()
}
