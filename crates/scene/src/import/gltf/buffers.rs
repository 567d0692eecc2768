//! The binary data of a file, read when it is first needed: a missing buffer of animations or images is no error.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::root::{Root, item};
use crate::{Error, files, limits};

pub(super) struct Buffers<'a> {
    pub root: &'a Root,
    binary_chunk: Option<&'a [u8]>,
    folder: &'a Path,
    loaded: Vec<OnceCell<Result<Vec<u8>, Error>>>,
    bytes_left: Cell<u64>,
}

impl<'a> Buffers<'a> {
    pub fn new(root: &'a Root, binary_chunk: Option<&'a [u8]>, folder: &'a Path) -> Self {
        let loaded = root.buffers.iter().map(|_| OnceCell::new()).collect();
        Self { root, binary_chunk, folder, loaded, bytes_left: Cell::new(limits::MESH_BYTES) }
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub fn view(&self, index: usize) -> Result<(&[u8], Option<usize>), Error> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = self.buffer(view.buffer.value())?;
        let start = view.byte_offset.map_or(0, |offset| offset.0 as usize);
        let end = start.saturating_add(view.byte_length.0 as usize);
        let bytes = buffer.get(start..end).ok_or_else(|| {
            Error::new(format!("is cut short: buffer view {index} ends at byte {end} of a buffer of {}", buffer.len()))
        })?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    fn buffer(&self, index: usize) -> Result<&[u8], Error> {
        let Some(uri) = &item(&self.root.buffers, index, "buffer")?.uri else {
            return self.binary_chunk.ok_or_else(|| Error::new(format!("has no data for buffer {index}")));
        };
        let load = || {
            let bytes = match self.path(uri) {
                Some(path) => files::read(&path, limits::MESH_BYTES).map_err(|e| Error::new(format!("buffer {e}")))?,
                None => embedded(uri).ok_or_else(|| Error::new(format!("buffer {index} is not valid base64")))?,
            };
            self.spend(bytes.len())?;
            Ok(bytes)
        };
        self.loaded[index].get_or_init(load).as_deref().map_err(Error::clone)
    }

    /// Counts bytes that are kept in memory, since many buffers or images may name the same data.
    pub fn spend(&self, bytes: usize) -> Result<(), Error> {
        let left = self.bytes_left.get().checked_sub(bytes as u64);
        let limit = limits::MESH_BYTES >> 20;
        self.bytes_left.set(left.ok_or_else(|| Error::new(format!("has buffers past the limit of {limit} MiB")))?);
        Ok(())
    }

    /// The file that a URI names, unless it holds its data itself. Not every exporter escapes a `%`.
    pub fn path(&self, uri: &str) -> Option<PathBuf> {
        if uri.starts_with("data:") {
            return None;
        }
        let escaped = files::resolve(self.folder, &percent_decode_str(uri).decode_utf8_lossy());
        let literal = files::resolve(self.folder, uri);
        Some(if !escaped.exists() && literal.exists() { literal } else { escaped })
    }

    /// The buffer files that were read.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let used = self.root.buffers.iter().zip(&self.loaded).filter(|(_, loaded)| loaded.get().is_some());
        used.filter_map(|(buffer, _)| self.path(buffer.uri.as_ref()?))
    }
}

/// The data of a `data:` URI.
pub(super) fn embedded(uri: &str) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(uri.split_once(";base64,")?.1).ok()
}
