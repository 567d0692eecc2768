//! The geometry of each shape and mesh. It is built once, and shared by all entities that use it.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::sync::{Arc, Weak};

use glam::{Mat4, Vec3};
use hecs::Entity;
use topple_physics::{Mesh, Shape};
use topple_scene::{AlphaMode, Model, Texture};

use crate::render::{Geometry, Image, Material, Primitives, Submesh, Vertex};

/// A shared geometry, and how to size it for one entity.
pub(super) struct ScaledGeometry<'a> {
    pub geometry: &'a Arc<Geometry>,
    pub scale: Vec3,
    /// How far a capsule's two ends are moved from its centre, in radii. It is zero for other shapes.
    pub stretch: f32,
}

impl<'a> ScaledGeometry<'a> {
    fn new(geometry: &'a Arc<Geometry>, scale: Vec3) -> Self {
        Self { geometry, scale, stretch: 0.0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Mesh(u64),
    /// The address of the model's normals, and whether its materials are shown.
    Model(usize, bool),
    /// As `Model`, for a skin in the pose of this entity.
    Skin(usize, bool, Entity),
    /// The address of the hulls.
    Hulls(usize),
    /// The id of a mesh, and the kind of collider shape that is made from it.
    Collider(u64, Discriminant<Shape>),
}

struct Cached {
    geometry: Arc<Geometry>,
    /// Keeps the source alive, so that the address in the key is not reused.
    _owner: (Option<Model>, Option<Shape>),
    /// Whether the geometry has its own colours or textures.
    is_colored: bool,
    /// The bone matrices that a skin was deformed with.
    bones: Vec<Mat4>,
}

#[derive(Default)]
pub(super) struct GeometryCache {
    primitives: Primitives,
    cache: HashMap<Key, Cached>,
    /// The decoded textures by id, with `None` for one that cannot be decoded.
    images: HashMap<u64, Option<Weak<Image>>>,
}

fn untextured(mesh: Option<&Mesh>) -> Geometry {
    let (positions, triangles) = mesh.map(|mesh| (mesh.positions(), mesh.triangles())).unwrap_or_default();
    Geometry::shaded(positions, triangles, |_| Vertex::WHITE)
}

/// The material of a vertex whose colour has the alpha `vertex_alpha`.
fn material(part: &topple_scene::Submesh, vertex_alpha: f32) -> Material {
    let byte = |fraction: f32| (fraction * 255.0).round() as u8;
    // A cutoff above 1 hides everything, and does not fit in a byte.
    let is_hidden = matches!(part.alpha, AlphaMode::Mask(cutoff) if cutoff > 1.0);
    Material {
        opacity: if is_hidden { 0 } else { byte(part.opacity * vertex_alpha) },
        cutoff: if let AlphaMode::Mask(cutoff) = part.alpha { byte(cutoff) } else { 0 },
        blends: byte((part.alpha == AlphaMode::Blend).into()),
        one_sided: byte((!part.two_sided).into()),
    }
}

/// Smooth normals to use instead of a file's own, if more than a tenth of those point into the surface. Some exporters
/// leave the normals of a skin in other axes than its positions.
fn repaired_normals(positions: &[Vec3], normals: &[Vec3], triangles: &[[u32; 3]]) -> Option<Vec<Vec3>> {
    let mut sums = vec![Vec3::ZERO; positions.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        for &index in triangle {
            sums[index as usize] += (b - a).cross(c - a);
        }
    }
    let wrong = sums.iter().zip(normals).filter(|&(sum, &normal)| sum.dot(normal) < 0.0).count();
    (10 * wrong > normals.len()).then(|| sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect())
}

/// Builds a model's geometry, deformed by `bones`. Without `with_materials`, it is white and two-sided.
fn model_geometry(model: &Model, with_materials: bool, bones: &[Mat4]) -> Geometry {
    let skin = if bones.is_empty() { None } else { model.skin() };
    let skinned: Option<(Vec<Vec3>, Vec<Vec3>)> = skin.map(|skin| skin.deform(bones).unzip());
    let (positions, normals) =
        skinned.as_ref().map_or((model.mesh().positions(), model.normals()), |skinned| (&skinned.0, &skinned.1));
    let triangles = model.mesh().triangles();
    let materials = model.materials();
    let repaired = repaired_normals(positions, normals, triangles);
    let normals = repaired.as_deref().unwrap_or(normals);
    let vertex = |(&position, &normal)| Vertex { position, normal, ..Vertex::WHITE };
    let mut vertices: Vec<_> = positions.iter().zip(normals).map(vertex).collect();
    let parts: &[topple_scene::Submesh] = if with_materials { &materials.submeshes } else { &[] };
    for part in parts {
        for index in triangles[part.triangles.clone()].as_flattened().iter().map(|&index| index as usize) {
            let material = material(part, materials.alphas[index]);
            vertices[index] =
                Vertex { color: materials.tints[index].into(), uv: materials.uvs[index], material, ..vertices[index] };
        }
    }
    if normals.contains(&Vec3::ZERO) {
        Geometry::shaded(positions, triangles, |index| vertices[index])
    } else {
        Geometry::new(vertices, triangles.as_flattened().to_vec(), false)
    }
}

impl GeometryCache {
    /// Drops the geometry that no draw list holds.
    pub fn forget_unused(&mut self) {
        self.cache.retain(|_, cached| Arc::strong_count(&cached.geometry) > 1);
    }

    fn cached(&mut self, key: Key, shape: Option<&Shape>, make: impl FnOnce() -> Geometry) -> ScaledGeometry<'_> {
        let cached = || Cached {
            geometry: Arc::new(make()),
            _owner: (None, shape.cloned()),
            is_colored: false,
            bones: Vec::new(),
        };
        ScaledGeometry::new(&self.cache.entry(key).or_insert_with(cached).geometry, Vec3::ONE)
    }

    /// The geometry of a mesh. A mesh with no triangles is drawn as its convex hull.
    pub fn mesh(&mut self, mesh: &Mesh) -> ScaledGeometry<'_> {
        self.cached(Key::Mesh(mesh.id()), None, || match mesh.triangles() {
            [] => untextured(Shape::Hull(mesh.clone()).to_mesh().as_ref()),
            _ => untextured(Some(mesh)),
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

    /// Splits a model by texture and sampler, merging neighbouring parts that share both. Returns nothing for a model
    /// that is opaque, two-sided and untextured.
    fn submeshes(&mut self, parts: &[topple_scene::Submesh]) -> Vec<Submesh> {
        let mut submeshes: Vec<Submesh> = Vec::new();
        for part in parts {
            let image = part.texture.as_ref().and_then(|texture| self.image(texture));
            let indices = 3 * part.triangles.start as u32..3 * part.triangles.end as u32;
            match submeshes
                .last_mut()
                .filter(|last| last.image.as_ref().map(Arc::as_ptr) == image.as_ref().map(Arc::as_ptr))
                .filter(|last| last.sampler == part.sampler)
            {
                Some(last) => last.indices.end = indices.end,
                None => submeshes.push(Submesh { indices, image, sampler: part.sampler }),
            }
        }
        let is_plain = parts.iter().all(|part| part.two_sided && part.alpha == AlphaMode::Opaque);
        if is_plain && submeshes.iter().all(|submesh| submesh.image.is_none()) { Vec::new() } else { submeshes }
    }

    /// The geometry of a model, and whether it has its own colours. `pose` is a skinned entity with its bone matrices.
    pub fn model(
        &mut self,
        model: &Model,
        with_materials: bool,
        pose: Option<(Entity, &[Mat4])>,
    ) -> (ScaledGeometry<'_>, bool) {
        let address = model.normals().as_ptr().addr();
        let key =
            pose.map_or(Key::Model(address, with_materials), |(entity, _)| Key::Skin(address, with_materials, entity));
        let bones = pose.map_or(&[][..], |(_, bones)| bones);
        if self.cache.get(&key).is_none_or(|cached| cached.bones != bones) {
            let mut geometry = model_geometry(model, with_materials, bones);
            if with_materials {
                geometry.submeshes = self.submeshes(&model.materials().submeshes);
            }
            let is_colored = geometry.submeshes.iter().any(|submesh| submesh.image.is_some())
                || geometry.vertices.iter().any(|vertex| vertex.color != Vec3::ONE);
            // A part with no material is white, which would wash out in the sunlight. Make it grey.
            for part in model.materials().submeshes.iter().filter(|part| is_colored && part.texture.is_none()) {
                for &index in &geometry.indices[3 * part.triangles.start..3 * part.triangles.end] {
                    let color = &mut geometry.vertices[index as usize].color;
                    if *color == Vec3::ONE {
                        *color = Vec3::splat(0.55);
                    }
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
        (ScaledGeometry::new(&cached.geometry, Vec3::ONE), cached.is_colored)
    }

    /// The geometry of a collider's shape, on an entity that has `mesh`.
    pub fn collider(&mut self, shape: &Shape, mesh: Option<&Mesh>) -> Option<ScaledGeometry<'_>> {
        let Some(mesh) = mesh.filter(|_| shape.needs_mesh()) else { return self.shape(shape) };
        let key = Key::Collider(mesh.id(), discriminant(shape));
        Some(self.cached(key, None, || untextured(shape.to_mesh_from(Some(mesh)).as_ref())))
    }

    /// The geometry of a shape. `None` for a shape that is derived from the entity's mesh.
    pub fn shape(&mut self, shape: &Shape) -> Option<ScaledGeometry<'_>> {
        let drawn = || untextured(shape.to_mesh().as_ref());
        Some(match shape {
            &Shape::Cuboid { size } => ScaledGeometry::new(&self.primitives.cube, size),
            &Shape::Sphere { radius } => ScaledGeometry::new(&self.primitives.ball, Vec3::splat(radius)),
            &Shape::Capsule { radius, height } => {
                let stretch = (height / 2.0 / radius - 1.0).max(0.0);
                ScaledGeometry { geometry: &self.primitives.ball, scale: Vec3::splat(radius), stretch }
            }
            &Shape::Cylinder { radius, height } => {
                ScaledGeometry::new(&self.primitives.cylinder, Vec3::new(radius, height, radius))
            }
            &Shape::Cone { radius, height } => {
                ScaledGeometry::new(&self.primitives.cone, Vec3::new(radius, height, radius))
            }
            // The id is inverted, because the same mesh may also be drawn with its own triangles.
            Shape::Hull(points) => self.cached(Key::Mesh(!points.id()), None, drawn),
            Shape::Hulls(parts) => self.cached(Key::Hulls(parts.hulls().as_ptr().addr()), Some(shape), drawn),
            Shape::Heightfield(terrain) => self.mesh(terrain.mesh()),
            _ => return None,
        })
    }
}
