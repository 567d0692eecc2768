//! Rigid actors.

use std::ptr::{NonNull, null};

use glam::{Quat, Vec3};
use physx_sys::*;
use thin_vec::ThinVec;

use super::convert::{pose, px_pose, px_vec, user_data, vec};
use super::runtime::physics;
use super::scene::note_edit;
use crate::tuning::scene::SHAPES_PER_STATIC_ACTOR;
use crate::{Transform, limits, tuning};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ActorKind {
    Static,
    Kinematic,
    Dynamic,
}

/// All of a body that does not depend on its shapes or on the time step.
pub(crate) struct BodyDesc {
    /// Whether the scene's gravity acts on it.
    pub gravity: bool,
    pub max_speed: f32,
    /// A bit for each locked axis: first the translations, then the rotations.
    pub locks: u8,
}

/// A static, kinematic or dynamic actor. A call that does not fit its kind does nothing.
pub(crate) struct Actor {
    raw: NonNull<PxRigidActor>,
    /// More static actors at the same pose, for the shapes that the first has no room for.
    extra_parts: ThinVec<*mut PxRigidActor>,
    kind: ActorKind,
    pub(super) in_scene: bool,
    /// Whether that scene is a query-only one, in which a dynamic actor is asleep.
    pub(super) query_only: bool,
}

// SAFETY: an actor is changed only through `&mut` of the system that owns it and its scene.
unsafe impl Send for Actor {}
// SAFETY: `&self` only reads.
unsafe impl Sync for Actor {}

// In each method below the actor is alive, since `self` owns it; PhysX's actors inherit singly, so the casts
// keep the address; and `dynamic` gives a pointer only for an actor that takes the call.
impl Actor {
    pub fn new(id: u32, kind: ActorKind, at: &Transform) -> Self {
        // SAFETY: the pose is validated, and the actor is checked before it is used.
        unsafe {
            let raw: *mut PxRigidActor = match kind {
                ActorKind::Static => PxPhysics_createRigidStatic_mut(physics(), &px_pose(at)).cast(),
                _ => PxPhysics_createRigidDynamic_mut(physics(), &px_pose(at)).cast(),
            };
            let checked = NonNull::new(raw).expect("PhysX is out of memory");
            let actor = Self { raw: checked, extra_parts: ThinVec::new(), kind, in_scene: false, query_only: false };
            (*raw).userData = user_data(id);
            if kind == ActorKind::Kinematic {
                let flags = PxRigidBodyFlags::Kinematic | PxRigidBodyFlags::UseKinematicTargetForSceneQueries;
                PxRigidBody_setRigidBodyFlags_mut(raw.cast(), flags);
            }
            if kind == ActorKind::Dynamic {
                // With this, PhysX never judges that the body is at rest. See `allow_sleep`.
                PxRigidDynamic_setSleepThreshold_mut(raw.cast(), 0.0);
            }
            actor
        }
    }

    pub fn kind(&self) -> ActorKind {
        self.kind
    }

    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.kind == ActorKind::Dynamic
    }

    pub fn in_scene(&self) -> bool {
        self.in_scene
    }

    pub(super) fn rigid(&self) -> *mut PxRigidActor {
        self.raw.as_ptr()
    }

    pub(super) fn parts(&self) -> impl DoubleEndedIterator<Item = *mut PxRigidActor> {
        std::iter::once(self.rigid()).chain(self.extra_parts.iter().copied())
    }

    /// The part that takes the next shape.
    pub(super) fn part_with_room(&mut self) -> *mut PxRigidActor {
        // SAFETY: see above. A new part is checked before it is used, and a scene outlives any call on it.
        unsafe {
            let has_room = |&part: &*mut PxRigidActor| {
                self.kind != ActorKind::Static || PxRigidActor_getNbShapes(part) < SHAPES_PER_STATIC_ACTOR
            };
            if let Some(part) = self.parts().rfind(has_room) {
                return part;
            }
            let part: *mut PxRigidActor = PxPhysics_createRigidStatic_mut(physics(), &px_pose(&self.pose())).cast();
            part.as_mut().expect("PhysX is out of memory").userData = (*self.rigid()).userData;
            if self.in_scene {
                PxScene_addActor_mut(PxActor_getScene(self.rigid().cast()), part.cast(), null());
            }
            self.extra_parts.push(part);
            part
        }
    }

    /// How many more shapes the actor can take.
    pub fn room(&self) -> usize {
        match self.kind {
            ActorKind::Static => usize::MAX,
            // SAFETY: see above.
            _ => limits::SHAPES - unsafe { PxRigidActor_getNbShapes(self.rigid()) } as usize,
        }
    }

    pub(super) fn enter_scene(&mut self) -> impl Iterator<Item = *mut PxActor> {
        self.in_scene = true;
        self.parts().map(|part| part.cast())
    }

    /// Takes a dynamic actor out of its scene, with all its contacts. It wakes nothing.
    pub fn leave_scene(&mut self) {
        let Some(raw) = self.simulated() else { return };
        self.note_edit();
        // SAFETY: see above. It is in a scene, which outlives any call on it.
        unsafe { PxScene_removeActor_mut(PxActor_getScene(raw.cast()), raw.cast(), false) };
        self.in_scene = false;
    }

    /// Tells the actor's scene that its query trees are out of date.
    pub(super) fn note_edit(&self) {
        // SAFETY: see above.
        unsafe { note_edit(self.rigid()) }
    }

    fn dynamic(&self) -> Option<*mut PxRigidDynamic> {
        (self.kind == ActorKind::Dynamic).then(|| self.rigid().cast())
    }

    fn simulated(&self) -> Option<*mut PxRigidDynamic> {
        self.dynamic().filter(|_| self.in_scene && !self.query_only)
    }

    pub fn pose(&self) -> Transform {
        // SAFETY: see above.
        pose(unsafe { PxRigidActor_getGlobalPose(self.rigid()) })
    }

    pub fn teleport(&mut self, to: &Transform) {
        // SAFETY: see above.
        self.parts().for_each(|part| unsafe { PxRigidActor_setGlobalPose_mut(part, &px_pose(to), false) });
        self.note_edit();
        // A target from earlier in this step would otherwise still be reached, and still be seen by queries.
        self.set_kinematic_target(to);
    }

    /// Sets where a kinematic actor will be after the next step.
    pub fn set_kinematic_target(&mut self, target: &Transform) {
        if self.kind == ActorKind::Kinematic && self.in_scene {
            // SAFETY: see above.
            unsafe { PxRigidDynamic_setKinematicTarget_mut(self.rigid().cast(), &px_pose(target)) }
            self.note_edit();
        }
    }

    pub fn configure(&mut self, body: &BodyDesc) {
        let Some(raw) = self.dynamic() else { return };
        let mut flags = PxActorFlags::SendSleepNotifies | PxActorFlags::Visualization;
        flags.set(PxActorFlags::DisableGravity, !body.gravity);
        // SAFETY: see above. Our lock bits are in PhysX's order.
        unsafe {
            PxActor_setActorFlags_mut(raw.cast(), flags);
            PxRigidBody_setMaxLinearVelocity_mut(raw.cast(), body.max_speed);
            PxRigidBody_setMaxAngularVelocity_mut(raw.cast(), tuning::spin::MAX);
            PxRigidDynamic_setRigidDynamicLockFlags_mut(raw, PxRigidDynamicLockFlags::from_bits_truncate(body.locks));
        }
    }

    pub fn set_iterations(&mut self, position: u32, velocity: u32) {
        let Some(raw) = self.dynamic() else { return };
        // SAFETY: see above.
        unsafe { PxRigidDynamic_setSolverIterationCounts_mut(raw, position, velocity) }
    }

    /// The position iterations that the body asks for. Zero unless it is dynamic.
    pub fn position_iterations(&self) -> u32 {
        let Some(raw) = self.dynamic() else { return 0 };
        let mut position = 0;
        let mut velocity = 0;
        // SAFETY: see above.
        unsafe { PxRigidDynamic_getSolverIterationCounts(raw, &mut position, &mut velocity) };
        position
    }

    /// Sets the greatest speed at which the body is pushed out of an overlap. A pair takes the lower of its two.
    pub fn set_depenetration(&mut self, speed: f32) {
        let Some(raw) = self.dynamic() else { return };
        // SAFETY: see above.
        unsafe { PxRigidBody_setMaxDepenetrationVelocity_mut(raw.cast(), speed) }
    }

    /// PhysX multiplies a velocity by 1 − damping·dt in each step.
    pub fn set_damping(&mut self, linear: f32, angular: f32) {
        let Some(raw) = self.dynamic() else { return };
        // SAFETY: see above.
        unsafe {
            PxRigidBody_setLinearDamping_mut(raw.cast(), linear);
            PxRigidBody_setAngularDamping_mut(raw.cast(), angular);
        }
    }

    /// Sets the mass and the inertia. All must be finite, and the mass and the moments above zero. See [`Self::inertia`].
    pub fn set_mass(&mut self, mass: f32, (centre, axes, moments): (Vec3, Quat, Vec3)) {
        let Some(raw) = self.dynamic() else { return };
        let frame = Transform::from_position(centre).with_rotation(axes.normalize());
        // SAFETY: see above.
        unsafe {
            PxRigidBody_setCMassLocalPose_mut(raw.cast(), &px_pose(&frame));
            PxRigidBody_setMassSpaceInertiaTensor_mut(raw.cast(), &px_vec(moments));
            PxRigidBody_setMass_mut(raw.cast(), mass);
        }
    }

    /// Sets the mass and the principal moments, and leaves their frame as it is.
    pub fn set_mass_and_moments(&mut self, mass: f32, moments: Vec3) {
        let Some(raw) = self.dynamic() else { return };
        // SAFETY: see above.
        unsafe {
            PxRigidBody_setMassSpaceInertiaTensor_mut(raw.cast(), &px_vec(moments));
            PxRigidBody_setMass_mut(raw.cast(), mass);
        }
    }

    pub fn mass(&self) -> f32 {
        // SAFETY: see above.
        self.dynamic().map_or(f32::INFINITY, |raw| unsafe { PxRigidBody_getMass(raw.cast()) })
    }

    /// The centre of mass and the principal axes in the actor's frame, and the moments about them.
    pub fn inertia(&self) -> (Vec3, Quat, Vec3) {
        let Some(raw) = self.dynamic() else { return (Vec3::ZERO, Quat::IDENTITY, Vec3::INFINITY) };
        // SAFETY: see above.
        unsafe {
            let frame = pose(PxRigidBody_getCMassLocalPose(raw.cast()));
            (frame.position, frame.rotation, vec(PxRigidBody_getMassSpaceInertiaTensor(raw.cast())))
        }
    }

    /// The linear and the angular velocity.
    #[inline]
    pub fn velocity(&self) -> (Vec3, Vec3) {
        let Some(raw) = self.dynamic() else { return (Vec3::ZERO, Vec3::ZERO) };
        // SAFETY: see above.
        unsafe { (vec(PxRigidDynamic_getLinearVelocity(raw)), vec(PxRigidDynamic_getAngularVelocity(raw))) }
    }

    pub fn set_velocity(&mut self, linear: Vec3, angular: Vec3) {
        let Some(raw) = self.dynamic() else { return };
        // SAFETY: see above.
        unsafe {
            PxRigidDynamic_setLinearVelocity_mut(raw, &px_vec(linear), false);
            PxRigidDynamic_setAngularVelocity_mut(raw, &px_vec(angular), false);
        }
    }

    /// Accelerates the body through the next step, without putting off its sleep.
    pub fn accelerate(&mut self, linear: Vec3, angular: Vec3) {
        let Some(raw) = self.simulated() else { return };
        // SAFETY: see above.
        unsafe {
            PxRigidBody_addForce_mut(raw.cast(), &px_vec(linear), PxForceMode::Acceleration, false);
            if angular != Vec3::ZERO {
                PxRigidBody_addTorque_mut(raw.cast(), &px_vec(angular), PxForceMode::Acceleration, false);
            }
        }
    }

    pub fn is_sleeping(&self) -> bool {
        // SAFETY: see above.
        self.simulated().map_or(self.query_only && self.is_dynamic(), |raw| unsafe { PxRigidDynamic_isSleeping(raw) })
    }

    pub fn wake(&mut self) {
        let Some(raw) = self.simulated() else { return };
        // SAFETY: see above.
        unsafe { PxRigidDynamic_wakeUp_mut(raw) }
    }

    /// Puts the body to sleep at once. It must not have been stepped since it entered the scene or woke.
    pub fn sleep(&mut self) {
        let Some(raw) = self.simulated() else { return };
        // SAFETY: see above.
        unsafe { PxRigidDynamic_putToSleep_mut(raw) }
    }

    /// Has PhysX put a stopped body to sleep in the next step, if it may do so with the body's whole island.
    pub fn allow_sleep(&mut self) {
        let Some(raw) = self.simulated() else { return };
        // SAFETY: see above.
        unsafe { PxRigidDynamic_setWakeCounter_mut(raw, 0.0) }
    }

    /// Whether [`Self::allow_sleep`] has been called since the body was last stepped or woken.
    pub fn is_about_to_sleep(&self) -> bool {
        // SAFETY: see above.
        self.simulated().is_some_and(|raw| unsafe { PxRigidDynamic_getWakeCounter(raw) } == 0.0)
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        self.note_edit();
        // SAFETY: we own the actor. PhysX takes it out of its scene and tells its joints. Its shapes outlive it
        // by their own references, so no material is touched.
        self.parts().for_each(|part| unsafe { PxRigidActor_release_mut(part) });
    }
}
