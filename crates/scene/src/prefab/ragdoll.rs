//! The `ragdoll` key. A ragdoll's bodies and joints are treated as the pieces of a generated prefab.

use std::sync::Arc;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::ragdoll::Ragdoll;
use topple_physics::{Joint, Name, Parent, RigidBody, Transform, TransformComponent, despawn_trees};

use super::PrefabData;
use crate::kind::{Kind, PerKind};
use crate::schema::{EntitySpec, JointSpec};
use crate::{Model, Piece, RagdollSource};

impl EntitySpec {
    /// The prefab that the entity's `ragdoll` key generates. `None` if the entity has no such key.
    pub fn ragdoll_prefab(&self) -> Option<Arc<PrefabData>> {
        let ragdoll = self.ragdoll.filter(|ragdoll| !ragdoll.is_nested)?;
        let prefab = self.model.as_ref().and_then(|model| generate_prefab(model, ragdoll.mass, self.transform.scale));
        Some(Arc::new(prefab.unwrap_or_else(|| PrefabData { is_missing: true, ..PrefabData::default() })))
    }
}

/// Spawns the model's ragdoll into a scratch world, and captures its bodies and joints.
fn generate_prefab(model: &Model, mass: f32, scale: Vec3) -> Option<PrefabData> {
    let skin = model.skin()?;
    let desc = skin.ragdoll(mass).ok()?;
    let rest_pose = desc.pose(&[]);
    let mut world = World::new();
    // Inertia and joint friction depend on the size. A negative scale is applied when the prefab is instantiated.
    let root = world.spawn((Name::default(), Transform::IDENTITY.with_scale(scale.abs())));
    let ragdoll = Ragdoll::spawn(&mut world, root, desc, &rest_pose).ok()?;

    let name_of = |entity: Entity| Some(world.get::<&Name>(entity).ok()?.0.strip_prefix('/')?.to_owned());
    let mut bodies = Vec::new();
    for &entity in ragdoll.parts() {
        let ignores = EntitySpec::capture_ignores(&world, entity, name_of);
        bodies.push(EntitySpec { name: name_of(entity)?, ignores, ..EntitySpec::capture::<Transform>(&world, entity) });
    }
    let mut joints = Vec::new();
    for &entity in ragdoll.joints() {
        let joint = *world.get::<&Joint>(entity).ok()?;
        joints.push(JointSpec::new(name_of(entity)?, name_of(joint.a)?, joint.b.and_then(name_of), joint));
    }
    Some(PrefabData { ragdoll: skin.fitted().clone().ok(), ..PrefabData::new(model.path(), bodies, joints) })
}

impl RagdollSource {
    /// For Topple's editor: spawns, despawns or updates the ragdoll below `root` after an edit of `root`.
    ///
    /// `before` is the ragdoll component and the scale that `root` had before the edit. Returns the new entities.
    #[doc(hidden)]
    pub fn update<T: TransformComponent>(world: &mut World, root: Entity, before: Option<(Self, Vec3)>) -> Vec<Entity> {
        let spec = EntitySpec::capture::<T>(world, root);
        if before == spec.ragdoll.map(|ragdoll| (ragdoll, spec.transform.scale)) {
            return Vec::new();
        }
        let old_prefab = before.and_then(|(ragdoll, scale)| {
            let transform = spec.transform.with_scale(scale);
            EntitySpec { ragdoll: Some(ragdoll), transform, ..spec.clone() }.ragdoll_prefab()
        });
        match (old_prefab, spec.ragdoll_prefab()) {
            (None, Some(new)) => {
                let root_transform = Transform::in_world::<T>(world, root).unwrap_or_default();
                let spawned = new.spawn::<T>(world, root, &spec.name, &root_transform);
                return [spawned.entities, spawned.joints].concat();
            }
            (Some(old), None) => {
                let pieces = find_pieces(world, root, &old);
                despawn_trees(world, pieces.entities.into_iter().chain(pieces.joints).flatten());
            }
            (Some(old), Some(new)) => update_masses(world, root, &old, &new),
            (None, None) => {}
        }
        Vec::new()
    }
}

/// For each body and each joint of `prefab`, its entity below `root` if that still exists.
fn find_pieces(world: &World, root: Entity, prefab: &PrefabData) -> PerKind<Vec<Option<Entity>>> {
    let mut query = world.query::<(Entity, &Name, Option<&Piece>, &Parent)>();
    let children: Vec<_> = query.iter().filter(|(.., parent)| parent.0 == root).collect();
    let entities: Vec<_> = prefab.local_names(Kind::Entity).map(|name| find_piece(&children, name)).collect();

    let mut query = world.query::<(Entity, &Name, Option<&Piece>, &Joint)>();
    let attached: Vec<_> = query.iter().filter(|(.., joint)| entities.contains(&Some(joint.a))).collect();
    let joints = prefab.local_names(Kind::Joint).map(|name| find_piece(&attached, name)).collect();
    PerKind { entities, joints }
}

/// The first candidate that is the piece called `local_name` in its prefab.
fn find_piece<C>(candidates: &[(Entity, &Name, Option<&Piece>, C)], local_name: &str) -> Option<Entity> {
    let found = candidates.iter().find(|(_, name, piece, _)| match piece {
        Some(piece) => piece.0 == local_name,
        // A world that was loaded from a physics save has names but no `Piece` components.
        None => name.0.strip_suffix(local_name).is_some_and(|prefix| prefix.ends_with('/')),
    });
    found.map(|(entity, ..)| *entity)
}

/// Changes each mass, inertia and joint friction from its value in `old` to that in `new`. Edited values are kept.
fn update_masses(world: &World, root: Entity, old: &PrefabData, new: &PrefabData) {
    let pieces = find_pieces(world, root, old);
    for (entity, (old, new)) in pieces.entities.into_iter().zip(old.entities.iter().zip(&new.entities)) {
        if let Some(entity) = entity
            && let Ok(mut body) = world.get::<&mut RigidBody>(entity)
            && let (Some(old), Some(new)) = (&old.body, &new.body)
            && body.mass == old.mass
        {
            body.mass = new.mass;
            if body.inertia == old.inertia {
                body.inertia = new.inertia;
            }
        }
    }
    for (entity, (old, new)) in pieces.joints.into_iter().zip(old.joints.iter().zip(&new.joints)) {
        if let Some(entity) = entity
            && let Ok(mut joint) = world.get::<&mut Joint>(entity)
            && joint.friction == old.settings().friction
        {
            joint.friction = new.settings().friction;
        }
    }
}
