//! The geometry for each shape and mesh, made once and shared by all entities that have it.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;
use topple_physics::{Mesh, Shape};
use topple_scene::Model;

use crate::render::{Geometry, Primitives, Vertex};

/// A geometry, the scale that gives it its size, and a capsule's stretch.
pub(super) type Form<'a> = (&'a Arc<Geometry>, Vec3, f32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Mesh(u64),
    /// By the address of the model's normals, and whether its colours show.
    Model(usize, bool),
    /// By the address of the hulls.
    Hulls(usize),
}

struct Cached {
    geometry: Arc<Geometry>,
    /// Keeps the address in the key from being used again.
    _owner: (Option<Model>, Option<Shape>),
}

#[derive(Default)]
pub(super) struct Meshes {
    primitives: Primitives,
    cache: HashMap<Key, Cached>,
}

fn plain(mesh: Option<&Mesh>) -> Geometry {
    let (positions, triangles) = mesh.map(|mesh| (mesh.positions(), mesh.triangles())).unwrap_or_default();
    Geometry::shaded(positions, triangles, |_| Vec3::ONE)
}

impl Meshes {
    /// Drops what no draw list holds.
    pub fn forget_unused(&mut self) {
        self.cache.retain(|_, cached| Arc::strong_count(&cached.geometry) > 1);
    }

    fn cached(
        &mut self,
        key: Key,
        model: Option<&Model>,
        shape: Option<&Shape>,
        make: impl FnOnce() -> Geometry,
    ) -> Form<'_> {
        let cached = || Cached { geometry: Arc::new(make()), _owner: (model.cloned(), shape.cloned()) };
        (&self.cache.entry(key).or_insert_with(cached).geometry, Vec3::ONE, 0.0)
    }

    /// A mesh of points alone is drawn as its hull.
    pub fn mesh(&mut self, mesh: &Mesh) -> Form<'_> {
        self.cached(Key::Mesh(mesh.id()), None, None, || match mesh.triangles() {
            [] => plain(Shape::Hull(mesh.clone()).to_mesh().as_ref()),
            _ => plain(Some(mesh)),
        })
    }

    pub fn model(&mut self, model: &Model, colored: bool) -> Form<'_> {
        self.cached(Key::Model(model.normals().as_ptr().addr(), colored), Some(model), None, || {
            let (positions, triangles) = (model.mesh().positions(), model.mesh().triangles());
            let color =
                |index: usize| model.colors().get(index).filter(|_| colored).map_or(Vec3::ONE, |&color| color.into());
            if model.normals().contains(&Vec3::ZERO) {
                return Geometry::shaded(positions, triangles, color);
            }
            let vertex = |(index, (&position, &normal))| Vertex { position, normal, end: 0.0, color: color(index) };
            let vertices = positions.iter().zip(model.normals()).enumerate().map(vertex).collect();
            Geometry::new(vertices, triangles.as_flattened().to_vec(), false)
        })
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
            // Not the key of the mesh itself, which may have triangles of its own.
            Shape::Hull(points) => self.cached(Key::Mesh(!points.id()), None, None, drawn),
            Shape::Hulls(parts) => self.cached(Key::Hulls(parts.hulls().as_ptr().addr()), None, Some(shape), drawn),
            Shape::Heightfield(terrain) => self.mesh(terrain.mesh()),
            _ => return None,
        })
    }
}
