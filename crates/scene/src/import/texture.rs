//! Base colour textures. They are decoded on demand, so a run with no window never decodes them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use crate::warning::left_out;
use crate::{files, limits};

const PNG_SIGNATURE: &[u8] = b"\x89PNG";

/// Where the encoded bytes of a PNG or JPEG image are.
pub(super) enum ImageSource {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl ImageSource {
    /// The longer side of the image in pixels, from its header. `None` if it is missing, or not PNG or JPEG.
    fn longer_side(&self) -> Option<usize> {
        match self {
            // Opening a pipe would block.
            Self::File(path) if !path.is_file() => None,
            Self::File(path) => read_longer_side(BufReader::new(File::open(path).ok()?)),
            Self::Bytes(bytes) => read_longer_side(Cursor::new(bytes)),
        }
    }
}

fn read_longer_side(mut reader: impl BufRead + Seek) -> Option<usize> {
    if reader.fill_buf().ok()?.starts_with(PNG_SIGNATURE) {
        let (width, height) = png::Decoder::new(reader).read_header_info().ok()?.size();
        return Some(width.max(height) as usize);
    }
    let any_size = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(reader, any_size);
    decoder.decode_headers().ok()?;
    decoder.dimensions().map(|(width, height)| width.max(height))
}

/// The textures of one file. Clones share the cache, so all the models from the file can share its textures.
#[derive(Clone, Default)]
pub(super) struct TextureCache(Rc<RefCell<Textures>>);

#[derive(Default)]
struct Textures {
    by_key: BTreeMap<usize, Option<Texture>>,
    /// How many textures came after the first [`limits::TEXTURES`].
    excess_count: usize,
    oversized_count: usize,
    unreadable_count: usize,
}

impl TextureCache {
    /// The texture that the importer numbers `key`. `source` is called only the first time that a key is seen.
    pub fn get(&self, key: usize, source: impl FnOnce() -> Option<ImageSource>) -> Option<Texture> {
        let mut textures = self.0.borrow_mut();
        if let Some(known) = textures.by_key.get(&key) {
            return known.clone();
        }
        let is_full = textures.by_key.len() >= limits::TEXTURES;
        let source = if is_full { None } else { source() };
        match source.as_ref().and_then(ImageSource::longer_side) {
            None if is_full => textures.excess_count += 1,
            None => textures.unreadable_count += 1,
            Some(side) if side > limits::TEXTURE_SIDE => textures.oversized_count += 1,
            Some(_) => {}
        }
        textures.by_key.entry(key).or_insert(source.map(Texture::new)).clone()
    }

    /// One message for each reason that textures cannot be drawn.
    pub fn warnings(&self) -> Vec<String> {
        let textures = self.0.borrow();
        let reasons = [
            (textures.unreadable_count, "missing, damaged, or not PNG or JPEG".to_owned()),
            (textures.oversized_count, format!("past the limit of {} pixels a side", limits::TEXTURE_SIDE)),
            (textures.excess_count, format!("past the limit of {} in a file", limits::TEXTURES)),
        ];
        reasons.into_iter().filter_map(|(count, reason)| left_out(count, "texture", &reason)).collect()
    }
}

/// A PNG or JPEG image that a [`Model`](crate::Model)'s material uses. Clones share their data.
#[derive(Clone)]
pub struct Texture(Arc<TextureData>);

struct TextureData {
    source: ImageSource,
    /// The hash of the encoded image, computed on first use.
    id: OnceLock<u64>,
}

impl Texture {
    fn new(source: ImageSource) -> Self {
        Self(Arc::new(TextureData { source, id: OnceLock::new() }))
    }

    fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        match &self.0.source {
            ImageSource::File(path) => files::read(path, limits::MESH_BYTES).ok().map(Cow::Owned),
            ImageSource::Bytes(bytes) => Some(Cow::Borrowed(bytes)),
        }
    }

    /// A hash of the encoded image. A renderer can use it to upload an image once, however many models use it.
    pub fn id(&self) -> u64 {
        *self.0.id.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            hasher.write(&self.bytes().unwrap_or_default());
            hasher.finish()
        })
    }

    /// Decodes the image. The result is not cached.
    ///
    /// Returns `None` if the image is missing, corrupt, or larger than [`limits::TEXTURE_SIDE`].
    pub fn decode(&self) -> Option<Image> {
        let bytes = self.bytes()?;
        if bytes.starts_with(PNG_SIGNATURE) { Image::png(&bytes) } else { Image::jpeg(&bytes) }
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
    /// The width in pixels, at least 1.
    pub width: usize,
    /// The height in pixels, at least 1.
    pub height: usize,
    /// The pixels in sRGB with alpha, row by row from the top.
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
