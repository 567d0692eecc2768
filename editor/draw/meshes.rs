//! The geometry for each shape and mesh, made once and shared by all entities that have it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use glam::{Mat4, Vec3};
use hecs::Entity;
use topple_physics::{Mesh, Shape};
use topple_scene::{AlphaMode, Model, Part, Texture};

use crate::render::{Finish, Geometry, Image, Patch, Primitives, Vertex};

/// A geometry, the scale that gives it its size, and a capsule's stretch.
pub(super) type Form<'a> = (&'a Arc<Geometry>, Vec3, f32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Mesh(u64),
    /// By the address of the model's normals, and whether its colours show.
    Model(usize, bool),
    /// The same, in the pose of this entity.
    Skin(usize, bool, Entity),
    /// By the address of the hulls.
    Hulls(usize),
}

struct Cached {
    geometry: Arc<Geometry>,
    /// Keeps the address in the key from being used again.
    _owner: (Option<Model>, Option<Shape>),
    /// Whether it has colours or textures of its own.
    is_colored: bool,
    /// The bone matrices that a skin was made with.
    bones: Vec<Mat4>,
}

#[derive(Default)]
pub(super) struct Meshes {
    primitives: Primitives,
    cache: HashMap<Key, Cached>,
    /// By the texture's id. `None` for one that cannot be read.
    images: HashMap<u64, Option<Weak<Image>>>,
}

fn plain(mesh: Option<&Mesh>) -> Geometry {
    let (positions, triangles) = mesh.map(|mesh| (mesh.positions(), mesh.triangles())).unwrap_or_default();
    Geometry::shaded(positions, triangles, |_| Vertex::WHITE)
}

fn finish(part: &Part) -> Finish {
    let byte = |share: f32| (share * 255.0).round() as u8;
    Finish {
        opacity: byte(part.opacity),
        cutoff: if let AlphaMode::Mask(cutoff) = part.alpha { byte(cutoff) } else { 0 },
        blends: byte((part.alpha == AlphaMode::Blend).into()),
        one_sided: byte((!part.two_sided).into()),
    }
}

/// If it is not `painted`, it is white and seen from both sides.
fn of_model(model: &Model, painted: bool, bones: &[Mat4]) -> Geometry {
    let skin = model.skin().filter(|_| !bones.is_empty());
    let bent: Option<(Vec<Vec3>, Vec<Vec3>)> = skin.map(|skin| skin.deform(bones).unzip());
    let (positions, normals) =
        bent.as_ref().map_or((model.mesh().positions(), model.normals()), |bent| (&bent.0, &bent.1));
    let (triangles, paint) = (model.mesh().triangles(), model.paint());
    let placed = |(&position, &normal)| Vertex { position, normal, ..Vertex::WHITE };
    let mut vertices: Vec<_> = positions.iter().zip(normals).map(placed).collect();
    for part in paint.parts.iter().filter(|_| painted) {
        let finish = finish(part);
        for index in triangles[part.triangles.clone()].as_flattened().iter().map(|&index| index as usize) {
            vertices[index] =
                Vertex { color: paint.tints[index].into(), uv: paint.uvs[index], finish, ..vertices[index] };
        }
    }
    match normals.contains(&Vec3::ZERO) {
        true => Geometry::shaded(positions, triangles, |index| vertices[index]),
        false => Geometry::new(vertices, triangles.as_flattened().to_vec(), false),
    }
}

impl Meshes {
    /// Drops what no draw list holds.
    pub fn forget_unused(&mut self) {
        self.cache.retain(|_, cached| Arc::strong_count(&cached.geometry) > 1);
    }

    fn cached(&mut self, key: Key, shape: Option<&Shape>, make: impl FnOnce() -> Geometry) -> Form<'_> {
        let cached = || Cached {
            geometry: Arc::new(make()),
            _owner: (None, shape.cloned()),
            is_colored: false,
            bones: Vec::new(),
        };
        (&self.cache.entry(key).or_insert_with(cached).geometry, Vec3::ONE, 0.0)
    }

    /// A mesh of points alone is drawn as its hull.
    pub fn mesh(&mut self, mesh: &Mesh) -> Form<'_> {
        self.cached(Key::Mesh(mesh.id()), None, || match mesh.triangles() {
            [] => plain(Shape::Hull(mesh.clone()).to_mesh().as_ref()),
            _ => plain(Some(mesh)),
        })
    }

    fn image(&mut self, texture: &Texture) -> Option<Arc<Image>> {
        let id = texture.id();
        if let Some(known) = self.images.get(&id)
            && let Some(image) = known.as_ref()?.upgrade()
        {
            return Some(image);
        }
        let image = texture.decode().map(|image| Arc::new(Image::new(id, [image.width, image.height], image.pixels)));
        self.images.insert(id, image.as_ref().map(Arc::downgrade));
        image
    }

    /// Neighbouring parts with one texture share a patch, and a model with nothing to hide or texture needs none.
    fn patches(&mut self, parts: &[Part]) -> Vec<Patch> {
        let mut patches: Vec<Patch> = Vec::new();
        for part in parts {
            let image = part.texture.as_ref().and_then(|texture| self.image(texture));
            let indices = 3 * part.triangles.start as u32..3 * part.triangles.end as u32;
            match patches
                .last_mut()
                .filter(|last| last.image.as_ref().map(Arc::as_ptr) == image.as_ref().map(Arc::as_ptr))
            {
                Some(last) => last.indices.end = indices.end,
                None => patches.push(Patch { indices, image }),
            }
        }
        let is_plain = parts.iter().all(|part| part.two_sided && part.alpha == AlphaMode::Opaque);
        if is_plain && patches.iter().all(|patch| patch.image.is_none()) { Vec::new() } else { patches }
    }

    /// And whether that form has colours of its own. A `pose` is an entity, and a matrix for each bone of the skin.
    pub fn model(&mut self, model: &Model, painted: bool, pose: Option<(Entity, &[Mat4])>) -> (Form<'_>, bool) {
        let address = model.normals().as_ptr().addr();
        let key = pose.map_or(Key::Model(address, painted), |(entity, _)| Key::Skin(address, painted, entity));
        let bones = pose.map_or(&[][..], |(_, bones)| bones);
        if self.cache.get(&key).is_none_or(|cached| cached.bones != bones) {
            let mut geometry = of_model(model, painted, bones);
            if painted {
                geometry.patches = self.patches(&model.paint().parts);
            }
            let is_colored = geometry.patches.iter().any(|patch| patch.image.is_some())
                || geometry.vertices.iter().any(|vertex| vertex.color != Vec3::ONE);
            // White is what a part with no material gets, and in the sun it would show no form.
            for part in model.paint().parts.iter().filter(|part| is_colored && part.texture.is_none()) {
                for &index in &geometry.indices[3 * part.triangles.start..3 * part.triangles.end] {
                    let color = &mut geometry.vertices[index as usize].color;
                    *color = if *color == Vec3::ONE { Vec3::splat(0.55) } else { *color };
                }
            }
            self.cache.insert(
                key,
                Cached {
                    geometry: Arc::new(geometry),
                    _owner: (Some(model.clone()), None),
                    is_colored,
                    bones: bones.to_vec(),
                },
            );
        }
        let cached = &self.cache[&key];
        ((&cached.geometry, Vec3::ONE, 0.0), cached.is_colored)
    }

    /// `None` for a shape that is made of the entity's mesh.
    pub fn shape(&mut self, shape: &Shape) -> Option<Form<'_>> {
        let drawn = || plain(shape.to_mesh().as_ref());
        Some(match shape {
            &Shape::Cuboid { size } => (&self.primitives.cube, size, 0.0),
            &Shape::Sphere { radius } => (&self.primitives.ball, Vec3::splat(radius), 0.0),
            &Shape::Capsule { radius, height } => {
                (&self.primitives.ball, Vec3::splat(radius), (height / 2.0 / radius - 1.0).max(0.0))
            }
            &Shape::Cylinder { radius, height } => (&self.primitives.cylinder, Vec3::new(radius, height, radius), 0.0),
            &Shape::Cone { radius, height } => (&self.primitives.cone, Vec3::new(radius, height, radius), 0.0),
            // Not the key of the mesh itself, which may have triangles of its own.
            Shape::Hull(points) => self.cached(Key::Mesh(!points.id()), None, drawn),
            Shape::Hulls(parts) => self.cached(Key::Hulls(parts.hulls().as_ptr().addr()), Some(shape), drawn),
            Shape::Heightfield(terrain) => self.mesh(terrain.mesh()),
            _ => return None,
        })
    }
}
