//! Guesses what a mesh file does not say: whether it is a level or a prop, its units, and its up axis.

use std::f32::consts::FRAC_1_SQRT_2;
use std::path::Path;

use glam::{Affine3A, Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Collider, Mesh, RigidBody, Shape, Transform, world_transform};
use topple_scene::Model;

use crate::space::Bounds;

/// The rotation that makes a Z-up model Y-up.
pub(crate) const Z_UP: Quat = Quat::from_xyzw(-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2);
/// The length that separates props from levels, in metres. Few movable objects are longer, and few levels are shorter.
const MAX_PROP_SIZE: f32 = 8.0;
/// A prop's density in kg/m³. It is low because a collider is mostly air: a barrel comes to about 50 kg.
const PROP_DENSITY: f32 = 200.0;

/// What an imported file becomes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// An instance at the position where it was authored.
    Level,
    /// An instance in the middle of the viewport.
    Prefab,
    /// One dynamic body in the middle of the viewport, or a ragdoll if the model is skinned.
    Prop,
}

/// The facts about a file that the guesses are based on.
pub(super) struct FileStats {
    extension: String,
    pub bounds: Bounds,
    /// Whether the file defines physics of its own, beyond a static triangle collider for each mesh.
    has_physics: bool,
    is_skinned: bool,
}

fn transformed(bounds: Bounds, transform: &Transform) -> Bounds {
    bounds.transformed(Affine3A::from_scale_rotation_translation(
        transform.scale,
        transform.rotation.normalize(),
        transform.position,
    ))
}

fn bounds_of(mesh: &Mesh) -> Bounds {
    Bounds { min: mesh.aabb().min, max: mesh.aabb().max }
}

/// The bottom centre of a mesh's bounding box under `transform`.
pub(crate) fn bottom_center(mesh: &Mesh, transform: &Transform) -> Vec3 {
    let bounds = transformed(bounds_of(mesh), transform);
    bounds.center().with_y(bounds.min.y)
}

impl FileStats {
    /// Measures the file at `path`, which `world` holds as an instance at the origin. `model` is the file as one mesh.
    pub fn new(path: &Path, world: &World, model: Option<&Model>) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut bounds = Bounds::EMPTY;
        let mut has_physics = !topple_scene::is_mesh_file(path);
        let mut query = world.query::<(Entity, Option<&Mesh>, Option<&Collider>, Option<&RigidBody>)>();
        for (entity, mesh, collider, body) in &mut query {
            has_physics |=
                body.is_some() || mesh.is_some() != collider.is_some_and(|collider| collider.shape == Shape::Triangles);
            has_physics |= mesh.is_none() && collider.is_some();
            let geometry = mesh.cloned().or_else(|| collider?.shape.to_mesh());
            if let Some((geometry, transform)) = geometry.zip(world_transform(world, entity)) {
                bounds = bounds.union(transformed(bounds_of(&geometry), &transform));
            }
        }
        let bounds = if bounds.is_empty() { Bounds::around(Vec3::ZERO, 0.0) } else { bounds };
        Self { extension, bounds, has_physics, is_skinned: model.is_some_and(|model| model.skin().is_some()) }
    }

    fn size(&self) -> Vec3 {
        self.bounds.max - self.bounds.min
    }

    /// Whether the model is wide and low, like terrain, when the axis with index `up` points up.
    fn is_flat(&self, up: usize) -> bool {
        let size = self.size();
        size.max_element() > MAX_PROP_SIZE && size[up] < 0.75 * size[(up + 1) % 3].min(size[(up + 2) % 3])
    }

    pub fn role(&self) -> Role {
        let is_large = self.size().max_element() > MAX_PROP_SIZE;
        match &*self.extension {
            _ if self.has_physics && is_large => Role::Level,
            _ if self.has_physics => Role::Prefab,
            // glTF is in metres, but skinned figures are often exported in centimetres.
            "gltf" | "glb" if is_large && !self.is_skinned => Role::Level,
            "obj" if self.is_flat(1) => Role::Level,
            _ => Role::Prop,
        }
    }

    /// The scale that converts the model to metres, and the rotation that makes it Y-up.
    pub fn transform(&self, role: Role) -> Transform {
        let longest = self.size().max_element();
        let scale = match (role, &*self.extension) {
            (Role::Level, "obj") if longest > 2000.0 => 0.01,
            (Role::Level | Role::Prefab, _) => 1.0,
            _ if longest <= MAX_PROP_SIZE => 1.0,
            (_, "stl") => 0.001,
            _ if longest <= 100.0 * MAX_PROP_SIZE => 0.01,
            _ => 0.001,
        };
        let rotation = if self.extension == "stl" { Z_UP } else { Quat::IDENTITY };
        Transform::IDENTITY.with_rotation(rotation).with_scale(Vec3::splat(scale))
    }

    pub fn transformed_bounds(&self, transform: &Transform) -> Bounds {
        transformed(self.bounds, transform)
    }
}

/// A prop's body and collider. The collider is a box if the mesh is flat or nearly fills its box, and otherwise the
/// convex hull.
pub(crate) fn prop_physics(mesh: &Mesh) -> (RigidBody, Collider) {
    let fill_ratio = mesh.hull().volume() / mesh.aabb().size().element_product();
    let collider = if (0.01..0.9).contains(&fill_ratio) { Collider::mesh_hull() } else { Collider::mesh_box() };
    (RigidBody::dynamic().with_density(PROP_DENSITY), collider)
}
