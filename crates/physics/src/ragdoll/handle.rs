//! A ragdoll in a world: its coming and going, and where its bones are.

use std::marker::PhantomData;
use std::sync::Arc;

use glam::{Mat4, Vec3};
use hecs::{Entity, World};

use super::desc::RagdollDesc;
use super::joints::{Load, Socket, size};
use super::pose::RagdollPose;
use super::skeleton::rigid;
use crate::error::label;
use crate::{
    BodyKind, Error, Invalid, Joint, JointAxes, JointFrame, JointKind, Name, Parent, RigidBody, Transform,
    TransformComponent, despawn_trees,
};

/// The entities of one ragdoll: a body for each part, as children of a root entity, and the joints between them.
///
/// The root's transform places and scales it, and writing that moves it as one. All its state is in those entities'
/// components, so this stays good through a rewind. A part that a game has despawned is passed over.
#[derive(Debug)]
#[doc(alias = "PhysicalBoneSimulator3D")]
pub struct Ragdoll<T = Transform> {
    desc: Arc<RagdollDesc>,
    root: Entity,
    parts: Vec<Entity>,
    /// One for each part after the first, and then one for each ignored pair.
    joints: Vec<Entity>,
    loads: Vec<Load>,
    transform: PhantomData<fn() -> T>,
}

impl<T> Clone for Ragdoll<T> {
    fn clone(&self) -> Self {
        let (parts, joints, loads) = (self.parts.clone(), self.joints.clone(), self.loads.clone());
        Self { desc: Arc::clone(&self.desc), parts, joints, loads, ..*self }
    }
}

impl Ragdoll {
    /// Spawns it limp under `root`, in a pose and with that pose's motion. The bodies are named `ROOT/BONE`.
    ///
    /// It is an error if the description is not valid, if the pose is of another, or if `root` has no transform.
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
    /// As [`spawn`](Ragdoll::spawn), for a game with a transform type of its own.
    pub fn spawn_with_transform(
        world: &mut World,
        root: Entity,
        desc: impl Into<Arc<RagdollDesc>>,
        pose: &RagdollPose,
    ) -> Result<Self, Error> {
        let mut ragdoll = Self::bare(world, root, desc.into())?;
        ragdoll.check(pose)?;
        let (desc, size) = (Arc::clone(&ragdoll.desc), size(ragdoll.place(world).scale));
        let stem = world.get::<&Name>(root).map_or("ragdoll".into(), |name| name.0.clone());
        let bone = |part: usize| &desc.bones[desc.parts[part].bone].name;
        for (index, part) in desc.parts.iter().enumerate() {
            let inertia = Vec3::splat(ragdoll.loads[index].own_inertia * size * size);
            let body = RigidBody::dynamic().with_mass(part.mass).with_inertia(inertia);
            let (name, place) = (Name(format!("{stem}/{}", bone(index))), T::from_transform(pose.parts[index]));
            ragdoll.parts.push(world.spawn((name, Parent(root), place, body, part.collider.clone())));
        }
        for index in 1..desc.parts.len() {
            let joint = Joint::fixed(ragdoll.parts[index], None);
            ragdoll.joints.push(world.spawn((Name(format!("{stem}/{} joint", bone(index))), joint)));
        }
        for &[a, b] in &desc.ignored_pairs {
            let apart = Joint::generic(ragdoll.parts[a], ragdoll.parts[b], JointAxes::FREE)
                .with_frames(JointFrame::IDENTITY, JointFrame::IDENTITY);
            ragdoll.joints.push(world.spawn((Name(format!("{stem}/{} ignores {}", bone(a), bone(b))), apart)));
        }
        ragdoll.set_off(world, pose);
        Ok(ragdoll)
    }

    /// Finds the one that was spawned under `root`, as after a load into another world. The search is linear.
    ///
    /// It is an error if a part is not among the children of `root`.
    pub fn find(world: &World, root: Entity, desc: impl Into<Arc<RagdollDesc>>) -> Result<Self, Error> {
        let mut ragdoll = Self::bare(world, root, desc.into())?;
        let mut named = world.query::<(Entity, &Parent, &Name)>().with::<&RigidBody>();
        let mut children: Vec<_> = named.iter().filter(|child| child.1.0 == root).collect();
        children.sort_by_key(|child| (child.2.0.len(), child.0.id()));
        for part in &ragdoll.desc.parts {
            let ending = format!("/{}", ragdoll.desc.bones[part.bone].name);
            let found = children.iter().position(|child| child.2.0.ends_with(&ending));
            let found = found.ok_or_else(|| lacking(world, root, &format!("child whose name ends in {ending:?}")))?;
            ragdoll.parts.push(children.remove(found).0);
        }
        let mut all = world.query::<(Entity, &Joint)>();
        let own: Vec<_> = all.iter().filter(|(_, joint)| ragdoll.parts.contains(&joint.a)).collect();
        let held = ragdoll.desc.parts.iter().enumerate().filter_map(|(a, part)| Some(([a, part.joint?.parent], false)));
        for ([a, b], is_free) in held.chain(ragdoll.desc.ignored_pairs.iter().map(|&pair| (pair, true))) {
            let wanted = (ragdoll.parts[a], Some(ragdoll.parts[b]), is_free);
            let found = own.iter().find(|(_, joint)| (joint.a, joint.b, joint.kind == JointKind::Generic) == wanted);
            ragdoll.joints.push(found.map_or(Entity::DANGLING, |found| found.0));
        }
        Ok(ragdoll)
    }

    fn bare(world: &World, root: Entity, desc: Arc<RagdollDesc>) -> Result<Self, Error> {
        desc.validate()?;
        if !world.satisfies::<&T>(root) {
            return Err(lacking(world, root, "transform"));
        }
        let loads = Load::of_each(&desc);
        Ok(Self { desc, root, parts: Vec::new(), joints: Vec::new(), loads, transform: PhantomData })
    }

    /// Puts it in a pose at once, with that pose's motion. The parts stay kinematic or dynamic, and its joints go limp.
    pub fn teleport(&self, world: &World, pose: &RagdollPose) -> Result<(), Error> {
        self.check(pose)?;
        for (index, &entity) in self.parts.iter().enumerate() {
            self.put(world, index, pose.parts[index]);
            world.get::<&mut RigidBody>(entity).into_iter().for_each(|mut body| body.teleport());
        }
        self.set_off(world, pose);
        Ok(())
    }

    /// For parts that have been put in `pose`.
    fn set_off(&self, world: &World, pose: &RagdollPose) {
        let root = self.place(world);
        for (index, &entity) in self.parts.iter().enumerate() {
            if let Ok(mut body) = world.get::<&mut RigidBody>(entity)
                && body.kind == BodyKind::Dynamic
            {
                (body.velocity, body.angular_velocity) = pose.motion(&root, index, self.centre(index));
            }
            self.slacken(world, index, root.scale, None);
        }
    }

    /// Despawns the root with all its descendants, and the joints.
    pub fn despawn(self, world: &mut World) {
        despawn_trees(world, self.joints.into_iter().chain([self.root]));
    }

    /// Where each bone is, relative to the root entity, for skinning. Bones that have no body of their own, such as
    /// fingers, are posed on theirs by `bones`; those past the end of that are at rest.
    pub fn bone_matrices(&self, world: &World, bones: &[Transform]) -> Vec<Mat4> {
        self.desc.bone_matrices(|part| self.local(world, part), bones)
    }

    /// Changes a pose, in which each bone is relative to its parent, to the one that the bodies have.
    pub fn read_pose(&self, world: &World, bones: &mut [Transform]) {
        let matrices = self.bone_matrices(world, bones);
        for ((own, bone), matrix) in bones.iter_mut().zip(&self.desc.bones).zip(&matrices) {
            if bone.part != bone.parent.and_then(|parent| self.desc.bones[parent].part) {
                let local = bone.parent.map_or(*matrix, |parent| matrices[parent].inverse() * *matrix);
                let turn = rigid(&(local * Mat4::from_scale(own.scale.signum())));
                *own = turn.with_scale(own.scale);
            }
        }
    }

    /// A part's transform relative to the root entity.
    pub(super) fn local(&self, world: &World, part: usize) -> Option<Transform> {
        Some(world.get::<&T>(self.parts[part]).ok()?.to_transform())
    }

    pub(super) fn put(&self, world: &World, part: usize, place: Transform) {
        world.get::<&mut T>(self.parts[part]).into_iter().for_each(|mut own| own.set_transform(place));
    }

    /// The root entity's transform in the world.
    pub(super) fn place(&self, world: &World) -> Transform {
        Transform::in_world::<T>(world, self.root).unwrap_or_default()
    }

    /// Makes a part's joint limp as it lies. With no `anchor` it is joined where it lies too, since an animation also
    /// moves the bones that have no body.
    pub(super) fn slacken(&self, world: &World, part: usize, scale: Vec3, anchor: Option<Vec3>) {
        let Some(within) = self.within_parent(world, part) else { return };
        self.set_joint(world, part, scale, anchor.unwrap_or(within.position), |socket| socket.limp(within.rotation));
    }

    pub(super) fn within_parent(&self, world: &World, part: usize) -> Option<Transform> {
        let parent = self.local(world, self.desc.parts[part].joint?.parent)?;
        Some(self.local(world, part)?.relative_to(&parent))
    }

    /// What a game has set of when it breaks is kept.
    pub(super) fn set_joint(
        &self,
        world: &World,
        part: usize,
        scale: Vec3,
        anchor: Vec3,
        make: impl FnOnce(Socket) -> Joint,
    ) {
        let own = self.joint(part).and_then(|entity| world.get::<&mut Joint>(entity).ok());
        let (Some(joint), Some(mut own)) = (self.desc.parts[part].joint, own) else { return };
        let ends = [self.parts[part], self.parts[joint.parent]];
        let new = make(Socket { joint, load: self.loads[part], ends, anchor, scale });
        *own = Joint { break_force: own.break_force, break_torque: own.break_torque, ..new };
    }
}

impl<T> Ragdoll<T> {
    /// What it was spawned from.
    pub fn desc(&self) -> &Arc<RagdollDesc> {
        &self.desc
    }

    /// The entity that it was spawned under.
    pub fn root(&self) -> Entity {
        self.root
    }

    /// The body of each of the description's parts.
    pub fn parts(&self) -> &[Entity] {
        &self.parts
    }

    /// The joint by which a part hangs. The first has none.
    pub fn joint(&self, part: usize) -> Option<Entity> {
        self.joints[..self.parts.len() - 1].get(part.checked_sub(1)?).copied()
    }

    /// All its joints, with those that only keep two parts from colliding.
    pub fn joints(&self) -> &[Entity] {
        &self.joints
    }

    /// A part's centre of mass, in its own space.
    pub(super) fn centre(&self, part: usize) -> Vec3 {
        self.loads[part].centre
    }

    /// The body that carries the bone of this name.
    pub fn body_of(&self, bone: &str) -> Option<Entity> {
        self.desc.part_of(bone).map(|part| self.parts[part])
    }

    pub(super) fn check(&self, pose: &RagdollPose) -> Result<(), Invalid> {
        let (given, wanted) = (pose.parts.len(), self.desc.parts.len());
        if given != wanted {
            return Err(Invalid::new("pose", format!("has {given} parts, and the ragdoll has {wanted}")));
        }
        pose.parts.iter().try_for_each(Transform::validate)
    }
}

fn lacking(world: &World, entity: Entity, what: &str) -> Error {
    let who = label(entity, world.get::<&Name>(entity).ok().as_deref().map(|name| &*name.0));
    Error::Entity { entity, message: format!("{who} is no root for this ragdoll: it has no {what}") }
}
