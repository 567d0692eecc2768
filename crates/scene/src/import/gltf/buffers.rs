//! The binary data of a glTF file.
//!
//! Each buffer is read when it is first needed, so a missing buffer of animations or images is not an error.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::root::{Root, item};
use crate::{Error, files, limits};

/// The buffers of one file, with its parsed JSON.
pub(super) struct Buffers<'a> {
    pub root: &'a Root,
    binary_chunk: Option<&'a [u8]>,
    folder: &'a Path,
    loaded: Vec<OnceCell<Result<Vec<u8>, Error>>>,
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
        Self { root, binary_chunk, folder, loaded, byte_budget: Cell::new(limits::MESH_BYTES) }
    }

    /// The buffer view with this index. It is an error if the view does not fit in its buffer.
    pub fn view(&self, index: usize) -> Result<BufferView<'_>, Error> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = self.buffer(view.buffer.value())?;
        let start = view.byte_offset.map_or(0, |offset| offset.0 as usize);
        let end = start.saturating_add(view.byte_length.0 as usize);
        let bytes = buffer.get(start..end).ok_or_else(|| {
            Error::new(format!("is cut short: buffer view {index} ends at byte {end} of a buffer of {}", buffer.len()))
        })?;
        Ok(BufferView { bytes, stride: view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0) })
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
