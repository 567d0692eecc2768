//! Posing skinned models on the bodies of their ragdolls.

use std::collections::{HashMap, HashSet};

use glam::Mat4;
use hecs::{Entity, World};
use topple_physics::ragdoll::{Ragdoll, RagdollDesc};
use topple_physics::{Name, Parent, RigidBody, Transform};
use topple_scene::{Model, Piece, RagdollSource};

#[derive(Default)]
pub(super) struct Ragdolls {
    /// The skins, by the entity that has the model.
    pub skins: HashMap<Entity, Skin>,
    /// Maps each body that a skin covers to the entity that has the skin.
    pub covered: HashMap<Entity, Entity>,
}

pub(super) struct Skin {
    pub bones: Vec<Mat4>,
    /// The body of the ragdoll's first part.
    pub first: Option<Entity>,
}

impl Ragdolls {
    /// Finds the ragdolls of `world`. `pose_override` can override an entity's world transform.
    pub fn of(world: &World, pose_override: &impl Fn(Entity) -> Option<Transform>) -> Self {
        let mut found = Self::default();
        let mut add = |root: Entity, desc: &RagdollDesc, parts: &[Option<Entity>]| {
            let local = |part: usize| match (pose_override(parts[part]?), pose_override(root)) {
                (Some(pose), Some(root)) => Some(pose.relative_to(&root)),
                _ => Some(*world.get::<&Transform>(parts[part]?).ok()?),
            };
            found.skins.insert(root, Skin { bones: desc.bone_matrices(local, &[]), first: parts[0] });
            found.covered.extend(parts.iter().flatten().map(|&part| (part, root)));
        };

        // Ragdolls from a scene: their bodies are children of the model's entity, named after their bones.
        let mut models = world.query::<(Entity, &Model)>().with::<&RagdollSource>();
        let models: Vec<_> = models.iter().collect();
        let roots = models.iter().map(|root| root.0).collect::<HashSet<_>>();
        let mut children = HashMap::<_, Vec<_>>::new();
        let mut bodies = world.query::<(Entity, &Parent, &Name, Option<&Piece>)>().with::<&RigidBody>();
        for (entity, parent, name, piece) in bodies.iter().take_while(|_| !roots.is_empty()) {
            if roots.contains(&parent.0) {
                children.entry(parent.0).or_default().push((entity, piece.map_or(&*name.0, Piece::name)));
            }
        }
        for (root, model) in models {
            let Some(Ok(desc)) = model.skin().map(|skin| skin.fitted()) else { continue };
            let body = |bone: &str| {
                let matches_bone =
                    |name: &str| name.strip_suffix(bone).is_some_and(|stem| stem.is_empty() || stem.ends_with('/'));
                children.get(&root)?.iter().find(|child| matches_bone(child.1)).map(|child| child.0)
            };
            add(root, desc, &desc.parts.iter().map(|part| body(&desc.bones[part.bone].name)).collect::<Vec<_>>());
        }

        // Ragdolls that a game spawned: the `Ragdoll` component is on the model's entity.
        for (root, model, ragdoll) in &mut world.query::<(Entity, &Model, &Ragdoll)>() {
            if model.skin().is_some_and(|skin| skin.bones().len() == ragdoll.desc().bones.len()) {
                add(root, ragdoll.desc(), &ragdoll.parts().iter().copied().map(Some).collect::<Vec<_>>());
            }
        }
        found
    }
}
