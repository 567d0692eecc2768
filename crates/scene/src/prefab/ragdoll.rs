//! A ragdoll's bodies and joints are the pieces of its entity, as a file's are of an instance.

use std::sync::Arc;

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::ragdoll::Ragdoll;
use topple_physics::{Joint, Name, Parent, RigidBody, Transform, TransformComponent, despawn_trees};

use super::Pieces;
use crate::schema::{EntitySpec, JointSpec};
use crate::{Model, Piece, Ragdolled};

impl EntitySpec {
    /// The pieces that its `ragdoll` key brings, if it has one.
    pub fn ragdoll_pieces(&self) -> Option<Arc<Pieces>> {
        let key = self.ragdoll.filter(|key| !key.is_nested)?;
        let pieces = self.model.as_ref().and_then(|model| pieces(model, key.mass, self.transform.scale));
        Some(Arc::new(pieces.unwrap_or_else(|| Pieces { is_missing: true, ..Pieces::default() })))
    }
}

fn pieces(model: &Model, mass: f32, scale: Vec3) -> Option<Pieces> {
    let (skin, mut world) = (model.skin()?, World::new());
    let desc = skin.ragdoll(mass).ok()?;
    // The inertias and frictions go by the size. Placing the pieces sees to a mirror.
    let (root, rest) = (world.spawn((Name::default(), Transform::IDENTITY.with_scale(scale.abs()))), desc.pose(&[]));
    let ragdoll = Ragdoll::spawn(&mut world, root, desc, &rest).ok()?;
    let name = |entity: Entity| Some(world.get::<&Name>(entity).ok()?.0.strip_prefix('/')?.to_owned());
    let body =
        |&part: &Entity| Some(EntitySpec { name: name(part)?, ..EntitySpec::capture::<Transform>(&world, part) });
    let joint = |&entity: &Entity| {
        let joint = *world.get::<&Joint>(entity).ok()?;
        Some(JointSpec::new(name(entity)?, name(joint.a)?, joint.b.and_then(name), joint))
    };
    let bodies = ragdoll.parts().iter().map(body).collect::<Option<_>>()?;
    let pieces = Pieces::new(model.path(), bodies, ragdoll.joints().iter().map(joint).collect::<Option<_>>()?);
    Some(Pieces { ragdoll: skin.fitted().clone().ok(), ..pieces })
}

impl Ragdolled {
    /// For Topple's editor: brings the bodies and joints under `root` up to date with its components, where before it
    /// had this key and this scale. It gives the entities that it spawned.
    #[doc(hidden)]
    pub fn update<T: TransformComponent>(world: &mut World, root: Entity, before: Option<(Self, Vec3)>) -> Vec<Entity> {
        let now = EntitySpec::capture::<T>(world, root);
        if before == now.ragdoll.map(|key| (key, now.transform.scale)) {
            return Vec::new();
        }
        let was = before.and_then(|(key, scale)| {
            EntitySpec { ragdoll: Some(key), transform: now.transform.with_scale(scale), ..now.clone() }
                .ragdoll_pieces()
        });
        match (was, now.ragdoll_pieces()) {
            (None, Some(new)) => {
                let at = Transform::in_world::<T>(world, root).unwrap_or_default();
                return new.spawn::<T>(world, root, &now.name, &at).concat();
            }
            (Some(old), None) => despawn_trees(world, found(world, root, &old).concat().into_iter().flatten()),
            (Some(old), Some(new)) => retune(world, root, &old, &new),
            (None, None) => {}
        }
        Vec::new()
    }
}

/// The entity of each body among `pieces`, and of each joint.
fn found(world: &World, root: Entity, pieces: &Pieces) -> [Vec<Option<Entity>>; 2] {
    // A world from a physics save has the names alone.
    let is = |name: &Name, piece: Option<&Piece>, own: &str| match piece {
        Some(piece) => piece.0 == own,
        None => name.0.strip_suffix(own).is_some_and(|stem| stem.ends_with('/')),
    };
    let mut children = world.query::<(Entity, &Name, Option<&Piece>, &Parent)>();
    let children: Vec<_> = children.iter().filter(|child| child.3.0 == root).collect();
    let body = |own: &str| children.iter().find(|child| is(child.1, child.2, own)).map(|child| child.0);
    let bodies: Vec<_> = pieces.own_names(0).map(body).collect();
    let mut joints = world.query::<(Entity, &Name, Option<&Piece>, &Joint)>();
    let joints: Vec<_> = joints.iter().filter(|joint| bodies.contains(&Some(joint.3.a))).collect();
    let joint = |own: &str| joints.iter().find(|joint| is(joint.1, joint.2, own)).map(|joint| joint.0);
    [bodies, pieces.own_names(1).map(joint).collect()]
}

/// Gives the new masses, inertias and frictions to the pieces that still have the old.
fn retune(world: &World, root: Entity, old: &Pieces, new: &Pieces) {
    let [bodies, joints] = found(world, root, old);
    for (entity, (old, new)) in bodies.into_iter().zip(old.entities.iter().zip(&new.entities)) {
        let own = entity.and_then(|entity| world.get::<&mut RigidBody>(entity).ok());
        if let (Some(mut own), Some(old), Some(new)) = (own, &old.body, &new.body)
            && own.mass == old.mass
        {
            (own.mass, own.inertia) = (new.mass, if own.inertia == old.inertia { new.inertia } else { own.inertia });
        }
    }
    for (entity, (old, new)) in joints.into_iter().zip(old.joints.iter().zip(&new.joints)) {
        let [old, new] = [old, new].map(|spec| spec.between(Entity::DANGLING, None).friction);
        let own = entity.and_then(|entity| world.get::<&mut Joint>(entity).ok());
        own.filter(|own| own.friction == old).into_iter().for_each(|mut own| own.friction = new);
    }
}
