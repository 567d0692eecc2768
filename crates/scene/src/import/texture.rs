//! Base colour textures. They are decoded only when asked for, so a run with no window never pays for them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::io::Cursor;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use crate::{files, limits};

/// Where a PNG or JPEG image is.
pub(super) enum Source {
    File(PathBuf),
    Bytes(Vec<u8>),
}

/// The textures of one file. Clones share them: give one to the surface of each model that is cut from that file.
#[derive(Clone, Default)]
pub(super) struct Textures(Rc<RefCell<BTreeMap<usize, Option<Texture>>>>);

impl Textures {
    /// More images than this are left out.
    const MOST: usize = 256;

    /// The texture with the importer's number `key`. `source` is asked once for each.
    pub fn get(&self, key: usize, source: impl FnOnce() -> Option<Source>) -> Option<Texture> {
        let mut known = self.0.borrow_mut();
        let room = known.len() < Self::MOST;
        known.entry(key).or_insert_with(|| Some(Texture(Arc::new((room.then(source)??, OnceLock::new()))))).clone()
    }
}

/// A PNG or JPEG image that a [`Model`](crate::Model) is painted with. Clones share their data.
#[derive(Clone)]
pub struct Texture(Arc<(Source, OnceLock<u64>)>);

impl Texture {
    fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        match &self.0.0 {
            Source::File(path) => files::read(path, limits::MESH_BYTES).ok().map(Cow::Owned),
            Source::Bytes(bytes) => Some(Cow::Borrowed(bytes)),
        }
    }

    /// A hash of the encoded image, so that a renderer uploads it once however many models and files have it.
    pub fn id(&self) -> u64 {
        *self.0.1.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            hasher.write(&self.bytes().unwrap_or_default());
            hasher.finish()
        })
    }

    /// Decodes it anew. `None` if it is missing, broken, or past [`limits::TEXTURE_SIDE`].
    pub fn decode(&self) -> Option<Image> {
        let bytes = self.bytes()?;
        if bytes.starts_with(b"\x89PNG") { Image::png(&bytes) } else { Image::jpeg(&bytes) }
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Texture").finish_non_exhaustive()
    }
}

/// A decoded [`Texture`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// In pixels, at least 1.
    pub width: usize,
    /// In pixels, at least 1.
    pub height: usize,
    /// sRGB with opacity, row by row from the top.
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    fn new(width: usize, height: usize, channels: usize, bytes: &[u8]) -> Option<Self> {
        let rgba = |pixel: &[u8]| match *pixel {
            [r, g, b, a] => [r, g, b, a],
            [r, g, b] => [r, g, b, 255],
            [grey, a] => [grey, grey, grey, a],
            _ => [pixel[0], pixel[0], pixel[0], 255],
        };
        let bytes = bytes.get(..width * height * channels).filter(|bytes| !bytes.is_empty())?;
        Some(Self { width, height, pixels: bytes.chunks(channels).map(rgba).collect() })
    }

    fn png(bytes: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        if reader.info().width.max(reader.info().height) as usize > limits::TEXTURE_SIDE {
            return None;
        }
        let mut pixels = vec![0; reader.output_buffer_size()?];
        let info = reader.next_frame(&mut pixels).ok()?;
        Self::new(info.width as usize, info.height as usize, info.color_type.samples(), &pixels)
    }

    fn jpeg(bytes: &[u8]) -> Option<Self> {
        let options = DecoderOptions::default()
            .jpeg_set_out_colorspace(ColorSpace::RGB)
            .set_max_width(limits::TEXTURE_SIDE)
            .set_max_height(limits::TEXTURE_SIDE);
        let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), options);
        let pixels = decoder.decode().ok()?;
        let info = decoder.info()?;
        let channels = decoder.output_colorspace()?.num_components();
        Self::new(info.width.into(), info.height.into(), channels, &pixels)
    }
}
