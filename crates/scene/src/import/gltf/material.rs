//! Reads a material's base colour, sampler, opacity and sidedness. Missing or malformed values default to opaque white.

use glam::{Affine2, Vec2, Vec3};
use serde_json::Value;

use super::buffers::{Buffers, decode_data_uri};
use super::root::index;
use crate::import::builder::MeshBuilder;
use crate::import::material::{AlphaMode, FilterMode, Sampler, Submesh, WrapMode};
use crate::import::texture::{ImageSource, Texture};

/// The OpenGL constants that a glTF sampler uses.
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;
const NEAREST: usize = 9728;
const NEAREST_MIPMAP_NEAREST: usize = 9984;
const NEAREST_MIPMAP_LINEAR: usize = 9986;

/// The parts of a glTF material that Topple draws.
pub(super) struct Material {
    /// In linear RGB.
    pub base_color: Vec3,
    pub texture: Option<TextureInfo>,
    /// The opacity and sidedness. The caller adds the texture and the triangles.
    pub submesh: Submesh,
}

/// A material's reference to its base colour texture.
pub(super) struct TextureInfo {
    pub image: usize,
    /// The image comes from an extension, and so is in a format such as KTX2 or WebP, which is not read.
    is_from_extension: bool,
    pub sampler: Sampler,
    /// The `n` of the `TEXCOORD_n` attribute that the texture uses.
    pub set: u32,
    pub transform: Affine2,
}

impl Material {
    pub fn new(buffers: &Buffers, material: Option<usize>) -> Self {
        let material = material.map_or(&Value::Null, |material| &buffers.root.materials[material]);
        let (factor, texture) = match &material["extensions"]["KHR_materials_pbrSpecularGlossiness"] {
            Value::Null => {
                let pbr = &material["pbrMetallicRoughness"];
                (&pbr["baseColorFactor"], &pbr["baseColorTexture"])
            }
            specular_glossiness => (&specular_glossiness["diffuseFactor"], &specular_glossiness["diffuseTexture"]),
        };
        let alpha = match material["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask(material["alphaCutoff"].as_f64().unwrap_or(0.5) as f32),
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        let [r, g, b, opacity] = numbers(factor, 1.0);
        let two_sided = material.is_null() || material["doubleSided"] == true;
        let submesh = Submesh { opacity: opacity.clamp(0.0, 1.0), alpha, two_sided, ..Submesh::DEFAULT };
        Self { base_color: Vec3::new(r, g, b), texture: TextureInfo::new(buffers, texture), submesh }
    }
}

impl TextureInfo {
    fn new(buffers: &Buffers, texture: &Value) -> Option<Self> {
        let root = buffers.root;
        let definition = &root.textures[index(&texture["index"])?];
        let core_image = index(&definition["source"]);
        let extension_image = || definition["extensions"].as_object()?.values().find_map(|item| index(&item["source"]));
        let image = core_image.or_else(extension_image)?;
        let sampler = read_sampler(index(&definition["sampler"]).map_or(&Value::Null, |index| &root.samplers[index]));
        let extension = &texture["extensions"]["KHR_texture_transform"];
        let transform = Affine2::from_scale_angle_translation(
            Vec2::from(numbers(&extension["scale"], 1.0)),
            -extension["rotation"].as_f64().unwrap_or(0.0) as f32,
            Vec2::from(numbers(&extension["offset"], 0.0)),
        );
        let set = index(&extension["texCoord"]).or(index(&texture["texCoord"])).unwrap_or(0);
        Some(Self { image, is_from_extension: core_image.is_none(), sampler, set: set as u32, transform })
    }

    /// The texture, which is shared by all the materials that use its image. An image file becomes a dependency.
    pub fn load(&self, buffers: &Buffers, builder: &mut MeshBuilder) -> Option<Texture> {
        let mut file = None;
        let texture = builder.textures.get(self.image, || {
            let source = self.image_source(buffers)?;
            if let ImageSource::File(path) = &source {
                file = Some(path.clone());
            }
            Some(source)
        });
        if let Some(file) = file {
            builder.add_dependency(&file);
        }
        texture
    }

    fn image_source(&self, buffers: &Buffers) -> Option<ImageSource> {
        if self.is_from_extension {
            return None;
        }
        let image = &buffers.root.images[self.image];
        let bytes = match image["uri"].as_str() {
            Some(uri) => match buffers.path(uri) {
                Some(path) => return Some(ImageSource::File(path)),
                None => decode_data_uri(uri)?,
            },
            None => buffers.view(index(&image["bufferView"])?).ok()?.bytes.to_vec(),
        };
        buffers.charge_bytes(bytes.len()).ok()?;
        Some(ImageSource::Bytes(bytes))
    }
}

fn read_sampler(sampler: &Value) -> Sampler {
    let wrap = |key: &str| match index(&sampler[key]) {
        Some(CLAMP_TO_EDGE) => WrapMode::Clamp,
        Some(MIRRORED_REPEAT) => WrapMode::Mirror,
        _ => WrapMode::Repeat,
    };
    let filter = |key: &str| match index(&sampler[key]) {
        Some(NEAREST | NEAREST_MIPMAP_NEAREST | NEAREST_MIPMAP_LINEAR) => FilterMode::Nearest,
        _ => FilterMode::Linear,
    };
    Sampler {
        wrap_u: wrap("wrapS"),
        wrap_v: wrap("wrapT"),
        mag_filter: filter("magFilter"),
        min_filter: filter("minFilter"),
    }
}

/// The first `N` numbers of a JSON array, with `default` for any that are missing.
fn numbers<const N: usize>(value: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| value[i].as_f64().map_or(default, |number| number as f32))
}
