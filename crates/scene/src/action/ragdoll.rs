//! What a `set` action does to a ragdoll.
//!
//! A physics save and a rewind restore bodies, joints and names, but no `Model`, `RagdollSource` or `Piece`. So an existing
//! ragdoll is found and changed through its bodies and joints alone, with the same result in an unbroken run.

use std::collections::HashMap;

use glam::Vec3;
use hecs::{Entity, Or, World};
use topple_physics::{Joint, Mass, Mesh, Name, Parent, RigidBody, Transform, TransformComponent, despawn_trees};

use crate::assets::Assets;
use crate::document::{Node, TextError};
use crate::schema::EntitySpec;
use crate::{Instance, Piece, RagdollSource};

/// The keys of a `set` table that change a ragdoll, or that a ragdoll refuses.
const RAGDOLL_KEYS: [&str; 6] = ["ragdoll", "mesh", "scale", "body", "collider", "character"];

/// A new mass within this fraction of the present one changes nothing. The sum of the parts' masses is rounded, and an
/// action that repeats must not edit the bodies in every step.
const MASS_TOLERANCE: f32 = 1e-5;

/// The bodies and joints of one ragdoll.
struct Parts {
    bodies: Vec<Entity>,
    joints: Vec<Entity>,
    /// Of all the bodies, in kilograms.
    mass: f32,
}

impl Parts {
    /// The bodies under `root` that are named `ROOT/BONE` and have an inertia of their own, and the joints among them.
    fn find(world: &World, root: Entity) -> Option<Self> {
        if !world.satisfies::<&Mesh>(root) || world.satisfies::<Or<&RigidBody, &Instance>>(root) {
            return None;
        }
        let has_key = world.get::<&RagdollSource>(root).is_ok_and(|key| !key.is_nested);
        let mut bodies = HashMap::new();
        let mut children = world.query::<(Entity, &Parent, &Name, Option<&RigidBody>, Option<&Piece>)>();
        for (entity, _, name, body, piece) in children.iter().filter(|child| child.1.0 == root) {
            let looks_like_part = name.0.contains('/') && body.is_some_and(|body| body.inertia.is_some());
            if looks_like_part || (has_key && piece.is_some()) {
                bodies.insert(entity, body.map_or(0.0, |body| body.total_mass()));
            }
        }
        if bodies.is_empty() {
            return None;
        }

        let mut joints = Vec::new();
        for (entity, joint, name) in world.query::<(Entity, &Joint, &Name)>().iter() {
            let is_inside = bodies.contains_key(&joint.a) && joint.b.is_some_and(|b| bodies.contains_key(&b));
            if is_inside && name.0.ends_with(" joint") {
                joints.push(entity);
            }
        }
        // Sorted, so that the sum does not depend on the order in which the world lists the bodies.
        let mut masses: Vec<f32> = bodies.values().copied().collect();
        masses.sort_unstable_by(f32::total_cmp);
        let mut bodies: Vec<Entity> = bodies.into_keys().collect();
        bodies.sort_unstable();
        Some(Self { bodies, joints, mass: masses.iter().sum() })
    }

    /// Multiplies the ragdoll's mass and its size, and so the inertias and the joints' friction.
    fn rescale(&self, world: &mut World, mass_factor: f32, size_factor: f32) {
        if mass_factor == 1.0 && size_factor == 1.0 {
            return;
        }
        for &entity in &self.bodies {
            let Ok(body) = world.query_one_mut::<&mut RigidBody>(entity) else { continue };
            if let Mass::Total(mass) | Mass::Density(mass) = &mut body.mass {
                *mass *= mass_factor;
            }
            if let Some(inertia) = &mut body.inertia {
                *inertia *= mass_factor * size_factor * size_factor;
            }
        }
        for &entity in &self.joints {
            if let Ok(joint) = world.query_one_mut::<&mut Joint>(entity) {
                joint.friction *= mass_factor * size_factor;
            }
        }
    }
}

/// The mean of a scale's three lengths.
fn size(scale: Vec3) -> f32 {
    scale.abs().element_sum() / 3.0
}

/// The ragdoll's side of one `set` action: [`Self::begin`] before the table is read, [`Self::validate`] after that, and
/// [`Self::finish`] once the entity has its new components.
pub(super) struct RagdollEdit<'a> {
    root: Entity,
    table: &'a Node,
    /// `None` if the entity has no ragdoll, or the table has no key that concerns one.
    parts: Option<Parts>,
    old_scale: Vec3,
}

impl<'a> RagdollEdit<'a> {
    /// Makes the `ragdoll` key of `spec`, which was captured from `root`, agree with the bodies that are there.
    pub fn begin(world: &World, root: Entity, table: &'a Node, spec: &mut EntitySpec) -> Self {
        let sets_ragdoll = table.get("ragdoll").is_some();
        let concerns_ragdoll = RAGDOLL_KEYS.iter().any(|key| table.get(key).is_some());
        let found = if concerns_ragdoll { Parts::find(world, root) } else { None };
        // Children with no joints between them are no ragdoll, unless the entity or the action says so.
        let parts = found.filter(|parts| sets_ragdoll || spec.ragdoll.is_some() || !parts.joints.is_empty());
        if let Some(parts) = &parts {
            spec.ragdoll.get_or_insert(RagdollSource { mass: parts.mass, is_nested: false });
        } else if sets_ragdoll {
            // A rewind to before the ragdoll was made leaves the key behind.
            spec.ragdoll = None;
        }
        Self { root, table, parts, old_scale: spec.transform.scale }
    }

    /// Refuses a `spec` whose ragdoll cannot be. One that needs a model and has only the mesh gets it from `assets`.
    pub fn validate(&self, spec: &mut EntitySpec, assets: &Assets) -> Result<(), TextError> {
        if spec.ragdoll.is_none() {
            return Ok(());
        }
        let is_new = self.parts.is_none() && self.table.get("ragdoll").is_some();
        if is_new && spec.model.is_none() {
            spec.model = spec.mesh.as_ref().and_then(|mesh| assets.skinned_model_with(mesh));
        }
        if is_new || self.table.get("mesh").is_some() {
            spec.validate_ragdoll(self.table)
        } else {
            spec.validate_ragdoll_keys(self.table)
        }
    }

    /// Spawns, changes or despawns the bodies and joints. Returns whether it spawned any.
    pub fn finish<T: TransformComponent>(self, world: &mut World) -> bool {
        let sets_ragdoll = self.table.get("ragdoll").is_some();
        let Some(parts) = self.parts else {
            return sets_ragdoll && !RagdollSource::update::<T>(world, self.root, None).is_empty();
        };
        let Ok(key) = world.get::<&RagdollSource>(self.root).map(|key| *key) else {
            despawn_trees(world, parts.bodies.into_iter().chain(parts.joints));
            return false;
        };
        let sets_mass = self.table.get("ragdoll").and_then(|ragdoll| ragdoll.get("mass")).is_some();
        let mut mass_factor = if sets_mass { key.mass / parts.mass } else { 1.0 };
        if !mass_factor.is_normal() || (mass_factor - 1.0).abs() < MASS_TOLERANCE {
            mass_factor = 1.0;
        }
        let transform = world.get::<&T>(self.root).map_or(Transform::IDENTITY, |component| component.to_transform());
        let size_factor = size(transform.scale) / size(self.old_scale);
        // A bad scale is the physics system's to report.
        parts.rescale(world, mass_factor, if size_factor.is_normal() { size_factor } else { 1.0 });
        false
    }
}
