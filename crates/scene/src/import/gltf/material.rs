//! The base colour of a material. Whatever is missing or malformed falls back to white.

use glam::{Affine2, Vec2, Vec3};
use serde_json::Value;

use super::buffers::{Buffers, embedded};
use crate::import::surface::Surface;
use crate::import::texture::Source;

pub(super) struct BaseColor {
    pub factor: Vec3,
    pub map: Option<Map>,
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
        Self { factor: numbers(factor, 1.0).into(), map: Map::new(buffers, texture) }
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

    /// Notes where vertices lie in the image, for when the colours are asked for.
    pub fn sample(&self, buffers: &Buffers, places: impl Iterator<Item = (u32, Vec2)>, surface: &mut Surface) {
        let mut file = None;
        let source = || {
            let image = &buffers.root.images[self.image];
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
        };
        let places = places.map(|(vertex, uv)| (vertex, self.transform.transform_point2(uv)));
        surface.textures.get(self.image, source).samples.extend(places);
        if let Some(file) = file {
            surface.depends_on(&file);
        }
    }
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn numbers<const N: usize>(value: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|i| value[i].as_f64().map_or(default, |number| number as f32))
}
