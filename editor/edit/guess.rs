//! What a file that is imported is likely to be, since a mesh does not say: a level or a prop, its units, which way is up.

use std::f32::consts::FRAC_1_SQRT_2;
use std::path::Path;

use glam::{Affine3A, Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Collider, Mesh, RigidBody, Shape, Transform, world_transform};
use topple_scene::Model;

use crate::space::Bounds;

/// Stands a model upright whose file has Z up.
pub(crate) const Z_UP: Quat = Quat::from_xyzw(-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2);
/// In metres. Nothing that is pushed about is longer, and nothing that is walked through is shorter.
const LARGEST_PROP: f32 = 8.0;
/// In kg/m³ of its collider, which is mostly air: a barrel comes to about 50 kg.
const PROP_DENSITY: f32 = 200.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// An instance that stays where it was authored.
    Level,
    /// An instance that is put in the middle of the picture.
    Prefab,
    /// One dynamic body, likewise.
    Prop,
}

/// What is known of a file.
pub(super) struct Survey {
    extension: String,
    pub bounds: Bounds,
    /// It says more than that each mesh is static.
    has_physics: bool,
    is_skinned: bool,
}

fn placed(bounds: Bounds, at: &Transform) -> Bounds {
    bounds.transformed(Affine3A::from_scale_rotation_translation(at.scale, at.rotation.normalize(), at.position))
}

fn bounds_of(mesh: &Mesh) -> Bounds {
    Bounds { min: mesh.aabb().min, max: mesh.aabb().max }
}

/// The middle of the underside of a mesh that is at `at`.
pub(crate) fn foot(mesh: &Mesh, at: &Transform) -> Vec3 {
    let bounds = placed(bounds_of(mesh), at);
    bounds.center().with_y(bounds.min.y)
}

impl Survey {
    /// `pieces` has the file as an instance at the origin.
    pub fn new(path: &Path, pieces: &World, whole: Option<&Model>) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let (mut bounds, mut has_physics) = (Bounds::EMPTY, !topple_scene::is_mesh_file(path));
        let mut query = pieces.query::<(Entity, Option<&Mesh>, Option<&Collider>, Option<&RigidBody>)>();
        for (entity, mesh, collider, body) in &mut query {
            has_physics |=
                body.is_some() || mesh.is_some() != collider.is_some_and(|own| own.shape == Shape::Triangles);
            has_physics |= mesh.is_none() && collider.is_some();
            let form = mesh.cloned().or_else(|| collider?.shape.to_mesh());
            if let Some((form, at)) = form.zip(world_transform(pieces, entity)) {
                bounds = bounds.union(placed(bounds_of(&form), &at));
            }
        }
        let bounds = if bounds.is_empty() { Bounds::around(Vec3::ZERO, 0.0) } else { bounds };
        Self { extension, bounds, has_physics, is_skinned: whole.is_some_and(|model| model.skin().is_some()) }
    }

    fn size(&self) -> Vec3 {
        self.bounds.max - self.bounds.min
    }

    /// Whether it is as wide and as low as ground is, with this axis up.
    fn is_flat(&self, up: usize) -> bool {
        let size = self.size();
        size.max_element() > LARGEST_PROP && size[up] < 0.75 * size[(up + 1) % 3].min(size[(up + 2) % 3])
    }

    pub fn role(&self) -> Role {
        let is_large = self.size().max_element() > LARGEST_PROP;
        match &*self.extension {
            _ if self.has_physics && is_large => Role::Level,
            _ if self.has_physics => Role::Prefab,
            // glTF is in metres, though figures often come to it in centimetres.
            "gltf" | "glb" if is_large && !self.is_skinned => Role::Level,
            "obj" if self.is_flat(1) => Role::Level,
            _ => Role::Prop,
        }
    }

    /// The scale that makes metres of it, and the turn that stands it up.
    pub fn transform(&self, role: Role) -> Transform {
        let longest = self.size().max_element();
        let scale = match (role, &*self.extension) {
            (Role::Level, "obj") if longest > 2000.0 => 0.01,
            (Role::Level | Role::Prefab, _) => 1.0,
            _ if longest <= LARGEST_PROP => 1.0,
            (_, "stl") => 0.001,
            _ if longest <= 100.0 * LARGEST_PROP => 0.01,
            _ => 0.001,
        };
        let rotation = if self.extension == "stl" { Z_UP } else { Quat::IDENTITY };
        Transform::IDENTITY.with_rotation(rotation).with_scale(Vec3::splat(scale))
    }

    pub fn bounds_at(&self, at: &Transform) -> Bounds {
        placed(self.bounds, at)
    }
}

/// A box if the mesh is nearly one, or is flat; else its hull.
pub(super) fn prop_physics(mesh: &Mesh) -> (RigidBody, Collider) {
    let filled = mesh.hull().volume() / mesh.aabb().size().element_product();
    let collider = if (0.01..0.9).contains(&filled) { Collider::mesh_hull() } else { Collider::mesh_box() };
    (RigidBody::dynamic().with_density(PROP_DENSITY), collider)
}
