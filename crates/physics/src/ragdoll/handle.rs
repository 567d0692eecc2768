//! Spawns, finds and despawns a ragdoll's entities, and reads its bones back from them.

use std::marker::PhantomData;
use std::sync::Arc;

use glam::{Mat4, Vec3};
use hecs::{Entity, World};

use super::desc::RagdollDesc;
use super::joints::{JointBuilder, mean_scale};
use super::mass::PartMass;
use super::pose::RagdollPose;
use super::skeleton::rigid_transform;
use crate::error::label;
use crate::{
    BodyKind, Error, Ignores, Invalid, Joint, JointKind, Name, Parent, RigidBody, Transform, TransformComponent,
    despawn_trees,
};

/// The entities of one ragdoll: a body for each part, as children of a root entity, and the joints between them.
///
/// The root's transform positions and scales the ragdoll, and writing that transform moves all the parts together.
/// All state is in the entities' components, so a `Ragdoll` stays valid through a rewind. A part that the game has
/// despawned is skipped.
#[derive(Debug)]
#[doc(alias = "PhysicalBoneSimulator3D")]
pub struct Ragdoll<T = Transform> {
    desc: Arc<RagdollDesc>,
    root: Entity,
    parts: Vec<Entity>,
    /// One for each part after the first.
    joints: Vec<Entity>,
    masses: Vec<PartMass>,
    transform: PhantomData<fn() -> T>,
}

impl<T> Clone for Ragdoll<T> {
    fn clone(&self) -> Self {
        Self {
            desc: Arc::clone(&self.desc),
            parts: self.parts.clone(),
            joints: self.joints.clone(),
            masses: self.masses.clone(),
            ..*self
        }
    }
}

impl Ragdoll {
    /// Spawns a limp ragdoll under `root`, in `pose` and with that pose's velocities. The bodies are named `ROOT/BONE`.
    ///
    /// It is an error if the description is not valid, if the pose is for another ragdoll, or if `root` has no
    /// transform.
    pub fn spawn(
        world: &mut World,
        root: Entity,
        desc: impl Into<Arc<RagdollDesc>>,
        pose: &RagdollPose,
    ) -> Result<Self, Error> {
        Self::spawn_with_transform(world, root, desc, pose)
    }
}

impl<T: TransformComponent> Ragdoll<T> {
    /// Spawns a limp ragdoll as [`spawn`](Ragdoll::spawn) does, in a game that has its own transform type.
    pub fn spawn_with_transform(
        world: &mut World,
        root: Entity,
        desc: impl Into<Arc<RagdollDesc>>,
        pose: &RagdollPose,
    ) -> Result<Self, Error> {
        let mut ragdoll = Self::without_entities(world, root, desc.into())?;
        ragdoll.validate_pose(pose)?;
        let desc = Arc::clone(&ragdoll.desc);
        let scale = mean_scale(ragdoll.root_transform(world).scale);
        let prefix = world.get::<&Name>(root).map_or("ragdoll".into(), |name| name.0.clone());
        let bone_name = |part: usize| &desc.bones[desc.parts[part].bone].name;
        for (index, part) in desc.parts.iter().enumerate() {
            let inertia = Vec3::splat(ragdoll.masses[index].inertia * scale * scale);
            let body = RigidBody::dynamic().with_mass(part.mass).with_inertia(inertia);
            let name = Name(format!("{prefix}/{}", bone_name(index)));
            let transform = T::from_transform(pose.parts[index]);
            ragdoll.parts.push(world.spawn((name, Parent(root), transform, body, part.collider.clone())));
        }
        for index in 1..desc.parts.len() {
            let name = Name(format!("{prefix}/{} joint", bone_name(index)));
            // `start_from_pose` replaces this with the real joint.
            let placeholder = Joint::fixed(ragdoll.parts[index], None);
            ragdoll.joints.push(world.spawn((name, placeholder)));
        }
        for (index, &entity) in ragdoll.parts.iter().enumerate() {
            let pairs = desc.ignored_pairs.iter().filter(|&&[a, _]| a == index);
            let ignored: Vec<Entity> = pairs.map(|&[_, b]| ragdoll.parts[b]).collect();
            if !ignored.is_empty() {
                _ = world.insert_one(entity, Ignores(ignored));
            }
        }
        ragdoll.start_from_pose(world, pose);
        Ok(ragdoll)
    }

    /// Finds the ragdoll that was spawned under `root`, such as after loading a save. The search takes linear time.
    ///
    /// It is an error if a part is not among the children of `root`.
    pub fn find(world: &World, root: Entity, desc: impl Into<Arc<RagdollDesc>>) -> Result<Self, Error> {
        let mut ragdoll = Self::without_entities(world, root, desc.into())?;
        let mut bodies = world.query::<(Entity, &Parent, &Name)>().with::<&RigidBody>();
        let mut children: Vec<_> = bodies.iter().filter(|(_, parent, _)| parent.0 == root).collect();
        // Short names come first, since a longer name may end in the whole name of another bone.
        children.sort_by_key(|(entity, _, name)| (name.0.len(), entity.id()));
        for part in &ragdoll.desc.parts {
            let suffix = format!("/{}", ragdoll.desc.bones[part.bone].name);
            let Some(index) = children.iter().position(|(_, _, name)| name.0.ends_with(&suffix)) else {
                return Err(bad_root(world, root, &format!("child whose name ends in {suffix:?}")));
            };
            let (entity, ..) = children.remove(index);
            ragdoll.parts.push(entity);
        }

        let mut all_joints = world.query::<(Entity, &Joint)>();
        let joints: Vec<_> = all_joints.iter().filter(|(_, joint)| ragdoll.parts.contains(&joint.a)).collect();
        let find_joint = |a: usize, b: usize| {
            let found = joints.iter().find(|(_, joint)| {
                joint.a == ragdoll.parts[a] && joint.b == Some(ragdoll.parts[b]) && joint.kind != JointKind::Generic
            });
            found.map_or(Entity::DANGLING, |&(entity, _)| entity)
        };
        for (index, part) in ragdoll.desc.parts.iter().enumerate() {
            if let Some(joint) = part.joint {
                ragdoll.joints.push(find_joint(index, joint.parent));
            }
        }
        Ok(ragdoll)
    }

    /// A ragdoll with no part or joint entities yet.
    fn without_entities(world: &World, root: Entity, desc: Arc<RagdollDesc>) -> Result<Self, Error> {
        desc.validate()?;
        if !world.satisfies::<&T>(root) {
            return Err(bad_root(world, root, "transform"));
        }
        let masses = PartMass::of_parts(&desc);
        Ok(Self { desc, root, parts: Vec::new(), joints: Vec::new(), masses, transform: PhantomData })
    }

    /// Teleports the ragdoll to `pose`, and gives it that pose's velocities.
    ///
    /// Each part stays kinematic or dynamic, and all joints go limp.
    pub fn teleport(&self, world: &World, pose: &RagdollPose) -> Result<(), Error> {
        self.validate_pose(pose)?;
        for (index, &entity) in self.parts.iter().enumerate() {
            self.set_part_transform(world, index, pose.parts[index]);
            if let Ok(mut body) = world.get::<&mut RigidBody>(entity) {
                body.teleport();
            }
        }
        self.start_from_pose(world, pose);
        Ok(())
    }

    /// Gives the dynamic parts the velocities of `pose`, and makes the joints limp. The parts must already be in
    /// `pose`.
    fn start_from_pose(&self, world: &World, pose: &RagdollPose) {
        let root = self.root_transform(world);
        for (index, &entity) in self.parts.iter().enumerate() {
            if let Ok(mut body) = world.get::<&mut RigidBody>(entity)
                && body.kind == BodyKind::Dynamic
            {
                (body.velocity, body.angular_velocity) = pose.velocities(&root, index, self.centre_of_mass(index));
            }
            self.make_joint_limp(world, index, root.scale, None);
        }
    }

    /// Despawns the root with all its descendants, and the joints.
    pub fn despawn(self, world: &mut World) {
        despawn_trees(world, self.joints.into_iter().chain([self.root]));
    }

    /// Each bone's matrix relative to the root entity, for skinning.
    ///
    /// `bones` is the animation's pose. It positions the bones that have no body of their own, such as fingers, on the
    /// body that moves them. Bones past the end of `bones` are at rest.
    pub fn bone_matrices(&self, world: &World, bones: &[Transform]) -> Vec<Mat4> {
        self.desc.bone_matrices(|part| self.part_transform(world, part), bones)
    }

    /// Overwrites `bones` with the pose that the bodies have. Each transform is relative to its bone's parent.
    ///
    /// A bone that moves with the same body as its parent is left as it is.
    pub fn read_pose(&self, world: &World, bones: &mut [Transform]) {
        let matrices = self.bone_matrices(world, bones);
        for ((transform, bone), matrix) in bones.iter_mut().zip(&self.desc.bones).zip(&matrices) {
            if bone.part != bone.parent.and_then(|parent| self.desc.bones[parent].part) {
                let local = bone.parent.map_or(*matrix, |parent| matrices[parent].inverse() * *matrix);
                let unmirrored = local * Mat4::from_scale(transform.scale.signum());
                *transform = rigid_transform(&unmirrored).with_scale(transform.scale);
            }
        }
    }

    /// A part's transform relative to the root entity.
    pub(super) fn part_transform(&self, world: &World, part: usize) -> Option<Transform> {
        Some(world.get::<&T>(self.parts[part]).ok()?.to_transform())
    }

    pub(super) fn set_part_transform(&self, world: &World, part: usize, transform: Transform) {
        if let Ok(mut component) = world.get::<&mut T>(self.parts[part]) {
            component.set_transform(transform);
        }
    }

    /// The root entity's transform in the world.
    pub(super) fn root_transform(&self, world: &World) -> Transform {
        Transform::in_world::<T>(world, self.root).unwrap_or_default()
    }

    /// Makes a part's joint limp in its present pose.
    ///
    /// With no `anchor`, the joint is also anchored where the part now is. An animation can have moved the part away
    /// from its old anchor, through the bones that have no body.
    pub(super) fn make_joint_limp(&self, world: &World, part: usize, scale: Vec3, anchor: Option<Vec3>) {
        let Some(local) = self.relative_to_parent(world, part) else { return };
        self.set_joint(world, part, scale, anchor.unwrap_or(local.position), |builder| builder.limp(local.rotation));
    }

    /// A part's transform relative to its parent part.
    pub(super) fn relative_to_parent(&self, world: &World, part: usize) -> Option<Transform> {
        let parent = self.part_transform(world, self.desc.parts[part].joint?.parent)?;
        Some(self.part_transform(world, part)?.relative_to(&parent))
    }

    /// Replaces a part's joint with the one that `make` builds. Any break force and break torque are kept.
    pub(super) fn set_joint(
        &self,
        world: &World,
        part: usize,
        scale: Vec3,
        anchor: Vec3,
        make: impl FnOnce(JointBuilder) -> Joint,
    ) {
        let Some(mut component) = self.joint(part).and_then(|entity| world.get::<&mut Joint>(entity).ok()) else {
            return;
        };
        let Some(joint) = self.desc.parts[part].joint else { return };
        let body = self.parts[part];
        let parent_body = self.parts[joint.parent];
        let new = make(JointBuilder { joint, mass: self.masses[part], body, parent_body, anchor, scale });
        *component = Joint { break_force: component.break_force, break_torque: component.break_torque, ..new };
    }
}

impl<T> Ragdoll<T> {
    /// The description that the ragdoll was spawned from.
    pub fn desc(&self) -> &Arc<RagdollDesc> {
        &self.desc
    }

    /// The entity that the ragdoll was spawned under.
    pub fn root(&self) -> Entity {
        self.root
    }

    /// The body of each of the description's parts.
    pub fn parts(&self) -> &[Entity] {
        &self.parts
    }

    /// The entity of the joint between a part and its parent. The root part has none.
    pub fn joint(&self, part: usize) -> Option<Entity> {
        self.joints.get(part.checked_sub(1)?).copied()
    }

    /// All the ragdoll's joint entities.
    pub fn joints(&self) -> &[Entity] {
        &self.joints
    }

    /// A part's centre of mass, in its own space.
    pub(super) fn centre_of_mass(&self, part: usize) -> Vec3 {
        self.masses[part].centre
    }

    /// The body that moves the bone with this name.
    pub fn body_of(&self, bone: &str) -> Option<Entity> {
        self.desc.part_of(bone).map(|part| self.parts[part])
    }

    pub(super) fn validate_pose(&self, pose: &RagdollPose) -> Result<(), Invalid> {
        let given = pose.parts.len();
        let wanted = self.desc.parts.len();
        if given != wanted {
            return Err(Invalid::new("pose", format!("has {given} parts, and the ragdoll has {wanted}")));
        }
        pose.parts.iter().try_for_each(Transform::validate)
    }
}

/// The error for a root entity that lacks `what`.
fn bad_root(world: &World, entity: Entity, what: &str) -> Error {
    let who = label(entity, world.get::<&Name>(entity).ok().as_deref().map(|name| &*name.0));
    Error::Entity { entity, message: format!("{who} is no root for this ragdoll: it has no {what}") }
}
