//! A material's base colour, opacity and sides. Whatever is missing or malformed falls back to opaque white.

use glam::{Affine2, Vec2, Vec3};
use serde_json::Value;

use super::buffers::{Buffers, embedded};
use crate::import::paint::{AlphaMode, Part};
use crate::import::surface::Surface;
use crate::import::texture::{Source, Texture};

pub(super) struct BaseColor {
    pub factor: Vec3,
    pub map: Option<Map>,
    /// With no texture yet.
    pub part: Part,
}

pub(super) struct Map {
    pub image: usize,
    /// Which set of texture coordinates it uses.
    pub set: u32,
    pub transform: Affine2,
}

impl BaseColor {
    pub fn new(buffers: &Buffers, material: Option<usize>) -> Self {
        let material = material.map_or(&Value::Null, |material| &buffers.root.materials[material]);
        let (factor, texture) = match &material["extensions"]["KHR_materials_pbrSpecularGlossiness"] {
            Value::Null => {
                let pbr = &material["pbrMetallicRoughness"];
                (&pbr["baseColorFactor"], &pbr["baseColorTexture"])
            }
            old => (&old["diffuseFactor"], &old["diffuseTexture"]),
        };
        let alpha = match material["alphaMode"].as_str() {
            Some("MASK") => AlphaMode::Mask(material["alphaCutoff"].as_f64().unwrap_or(0.5) as f32),
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        let [r, g, b, opacity] = numbers(factor, 1.0);
        let two_sided = material.is_null() || material["doubleSided"] == true;
        let part = Part { opacity: opacity.clamp(0.0, 1.0), alpha, two_sided, ..Part::PLAIN };
        Self { factor: Vec3::new(r, g, b), map: Map::new(buffers, texture), part }
    }
}

impl Map {
    fn new(buffers: &Buffers, texture: &Value) -> Option<Self> {
        let image = index(&buffers.root.textures[index(&texture["index"])?]["source"])?;
        let moved = &texture["extensions"]["KHR_texture_transform"];
        let transform = Affine2::from_scale_angle_translation(
            Vec2::from(numbers(&moved["scale"], 1.0)),
            -moved["rotation"].as_f64().unwrap_or(0.0) as f32,
            Vec2::from(numbers(&moved["offset"], 0.0)),
        );
        let set = index(&moved["texCoord"]).or(index(&texture["texCoord"])).unwrap_or(0);
        Some(Self { image, set: set as u32, transform })
    }

    pub fn texture(&self, buffers: &Buffers, surface: &mut Surface) -> Option<Texture> {
        let image = &buffers.root.images[self.image];
        let mut file = None;
        let texture = surface.textures.get(self.image, || {
            let bytes = match image["uri"].as_str() {
                Some(uri) => {
                    file = buffers.path(uri);
                    if file.is_some() {
                        return file.clone().map(Source::File);
                    }
                    embedded(uri)?
                }
                None => buffers.view(index(&image["bufferView"])?).ok()?.0.to_vec(),
            };
            buffers.spend(bytes.len()).ok().map(|()| Source::Bytes(bytes))
        });
        file.inspect(|file| surface.depends_on(file));
        texture
    }
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn numbers<const N: usize>(value: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| value[i].as_f64().map_or(default, |number| number as f32))
}
