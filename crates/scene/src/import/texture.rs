//! Base colour textures, sampled once at each vertex. That is exact for the palette textures of most game kits.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::PathBuf;

use glam::Vec2;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use crate::color::srgb_to_linear;
use crate::{files, limits};

/// Where a PNG or JPEG image is.
pub(super) enum Source {
    File(PathBuf),
    Bytes(Vec<u8>),
}

/// Images that are still to be decoded, each with the vertices that it colours.
#[derive(Default)]
pub(super) struct Textures(BTreeMap<usize, Texture>);

pub(super) struct Texture {
    source: Option<Source>,
    /// A vertex and its place in the image, from the top left corner.
    pub samples: Vec<(u32, Vec2)>,
}

impl Textures {
    /// More images than this are left out.
    const MOST: usize = 256;

    /// The texture with the importer's number `key`. `source` is asked once for each.
    pub fn get(&mut self, key: usize, source: impl FnOnce() -> Option<Source>) -> &mut Texture {
        let room = self.0.len() < Self::MOST;
        self.0.entry(key).or_insert_with(|| Texture { source: room.then(source).flatten(), samples: Vec::new() })
    }

    /// Multiplies colours by their texels. An image that cannot be read leaves its colours as they are.
    pub fn apply(&self, colors: &mut [[f32; 3]]) {
        for texture in self.0.values() {
            let image = match &texture.source {
                Some(Source::File(path)) => files::read(path, limits::MESH_BYTES).ok().and_then(|b| Image::decode(&b)),
                Some(Source::Bytes(bytes)) => Image::decode(bytes),
                None => None,
            };
            let Some(image) = image else { continue };
            for &(vertex, uv) in &texture.samples {
                for (channel, texel) in colors[vertex as usize].iter_mut().zip(image.sample(uv)) {
                    *channel *= srgb_to_linear(f32::from(texel) / 255.0);
                }
            }
        }
    }
}

struct Image {
    width: usize,
    height: usize,
    channels: usize,
    pixels: Vec<u8>,
}

impl Image {
    fn decode(bytes: &[u8]) -> Option<Self> {
        let image = if bytes.starts_with(b"\x89PNG") { Self::png(bytes) } else { Self::jpeg(bytes) }?;
        let size = image.width * image.height * image.channels;
        (size > 0 && image.pixels.len() >= size).then_some(image)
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
        Some(Self {
            width: info.width as usize,
            height: info.height as usize,
            channels: info.color_type.samples(),
            pixels,
        })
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
        Some(Self { width: info.width.into(), height: info.height.into(), channels, pixels })
    }

    fn sample(&self, uv: Vec2) -> [u8; 3] {
        // Coordinates repeat, but 1 itself is the far edge and not the near one.
        let texel = |t: f32, size: usize| {
            let t = if (0.0..=1.0).contains(&t) { t } else { t.rem_euclid(1.0) };
            ((t * size as f32) as usize).min(size - 1)
        };
        let pixel = &self.pixels[(texel(uv.y, self.height) * self.width + texel(uv.x, self.width)) * self.channels..];
        if self.channels < 3 { [pixel[0]; 3] } else { [pixel[0], pixel[1], pixel[2]] }
    }
}
