//! The skinned models that are drawn on the bodies of a ragdoll.

use std::collections::{HashMap, HashSet};

use glam::Mat4;
use hecs::{Entity, World};
use topple_physics::ragdoll::{Ragdoll, RagdollDesc};
use topple_physics::{Name, Parent, RigidBody, Transform};
use topple_scene::{Model, Piece, Ragdolled};

#[derive(Default)]
pub(super) struct Ragdolls {
    /// By the entity that has the model.
    pub skins: HashMap<Entity, Skin>,
    /// The bodies that a skin covers, and the entity that has it.
    pub covered: HashMap<Entity, Entity>,
}

pub(super) struct Skin {
    pub bones: Vec<Mat4>,
    /// The body of its first part.
    pub first: Option<Entity>,
}

impl Ragdolls {
    /// `posed` may give an entity's world transform, in place of the one in `world`.
    pub fn of(world: &World, posed: &impl Fn(Entity) -> Option<Transform>) -> Self {
        let mut found = Self::default();
        let mut add = |root: Entity, desc: &RagdollDesc, parts: &[Option<Entity>]| {
            let local = |part: usize| match (posed(parts[part]?), posed(root)) {
                (Some(own), Some(root)) => Some(own.relative_to(&root)),
                _ => Some(*world.get::<&Transform>(parts[part]?).ok()?),
            };
            found.skins.insert(root, Skin { bones: desc.bone_matrices(local, &[]), first: parts[0] });
            found.covered.extend(parts.iter().flatten().map(|&part| (part, root)));
        };

        let mut keyed = world.query::<(Entity, &Model)>().with::<&Ragdolled>();
        let keyed: Vec<_> = keyed.iter().collect();
        let (roots, mut children) =
            (keyed.iter().map(|root| root.0).collect::<HashSet<_>>(), HashMap::<_, Vec<_>>::new());
        let mut bodies = world.query::<(Entity, &Parent, &Name, Option<&Piece>)>().with::<&RigidBody>();
        for (entity, parent, name, piece) in bodies.iter().take_while(|_| !roots.is_empty()) {
            if roots.contains(&parent.0) {
                children.entry(parent.0).or_default().push((entity, piece.map_or(&*name.0, Piece::name)));
            }
        }
        for (root, model) in keyed {
            let Some(Ok(desc)) = model.skin().map(|skin| skin.fitted()) else { continue };
            let body = |bone: &str| {
                let is_it =
                    |name: &str| name.strip_suffix(bone).is_some_and(|stem| stem.is_empty() || stem.ends_with('/'));
                children.get(&root)?.iter().find(|child| is_it(child.1)).map(|child| child.0)
            };
            add(root, desc, &desc.parts.iter().map(|part| body(&desc.bones[part.bone].name)).collect::<Vec<_>>());
        }

        // Those that a game has spawned, and keeps beside the model.
        for (root, model, ragdoll) in &mut world.query::<(Entity, &Model, &Ragdoll)>() {
            if model.skin().is_some_and(|skin| skin.bones().len() == ragdoll.desc().bones.len()) {
                add(root, ragdoll.desc(), &ragdoll.parts().iter().copied().map(Some).collect::<Vec<_>>());
            }
        }
        found
    }
}
