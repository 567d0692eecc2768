//! PhysX through physx-sys alone, with no ECS, at the settings of `crates/physics/src/px`.
//! While the settings match, Topple and raw PhysX give bit-identical poses, and the table of checks shows that.
//!
//! PhysX allows one `PxPhysics` per process, so this module borrows the one that Topple made.

mod build;
mod callbacks;

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use glam::{Quat, Vec3};
use physx_sys::*;
use topple_physics::SolverConfig;

use self::build::Builder;
use self::callbacks::Callbacks;
use super::{Engine, RAY_LENGTH};
use crate::scenes::{DT, Pose, Ray, Scene};

/// A PhysX scene. It owns every object that its fields point to, and releases them on drop.
pub struct RawPhysx {
    scene: *mut PxScene,
    dispatcher: *mut PxDefaultCpuDispatcher,
    statics: Vec<*mut PxRigidActor>,
    bodies: Vec<*mut PxRigidActor>,
    joints: Vec<*mut PxJoint>,
    callbacks: Callbacks,
    /// How many times a body has moved since the query tree was built.
    moves_since_rebuild: usize,
}

/// The query tree is rebuilt after this many moves per body, which is as often as Topple rebuilds its own.
const MOVES_PER_BODY_BEFORE_REBUILD: usize = 48;

impl RawPhysx {
    pub fn new(scene: &Scene, threads: usize) -> Self {
        Self::build(scene, threads, true)
    }

    /// Builds the scene with a separate shape for each body, as PhysX's `PxCreateDynamic` does.
    pub fn unshared(scene: &Scene) -> Self {
        Self::build(scene, 1, false)
    }

    fn build(scene: &Scene, threads: usize, share: bool) -> Self {
        super::topple::start_physx();
        let solver = SolverConfig::default();
        // SAFETY: `start_physx` keeps the process's `PxPhysics` alive, and the scenes hold only valid values.
        unsafe {
            let physics = phys_PxGetPhysics();
            // With no workers, PhysX simulates on the calling thread.
            let workers = if threads == 1 { 0 } else { threads as u32 };
            let wait = PxDefaultCpuDispatcherWaitForWorkMode::WaitForWork;
            let dispatcher = phys_PxDefaultCpuDispatcherCreate(workers, null_mut(), wait, 0);

            let mut desc = PxSceneDesc_new(PxPhysics_getTolerancesScale(physics));
            desc.gravity = vector(Vec3::Y * -9.81);
            desc.cpuDispatcher = dispatcher.cast();
            desc.solverType = PxSolverType::Tgs;
            desc.bounceThresholdVelocity = solver.bounce_threshold;
            desc.flags |= PxSceneFlags::EnablePcm;
            desc.flags |= PxSceneFlags::EnableActiveActors | PxSceneFlags::ExcludeKinematicsFromActiveActors;
            desc.solverBatchSize = 32;
            desc.kineKineFilteringMode = PxPairFilteringMode::Kill;
            desc.staticKineFilteringMode = PxPairFilteringMode::Kill;
            desc.sceneQueryUpdateMode = PxSceneQueryUpdateMode::BuildDisabledCommitDisabled;
            let callbacks = Callbacks::install(&mut desc);
            let handle = PxPhysics_createScene_mut(physics, &desc);

            let mut builder = Builder::new(physics, scene, solver);
            let statics = builder.statics();
            let bodies = builder.bodies(share);
            for actors in [&statics, &bodies] {
                PxScene_addActors_mut(handle, actors.as_ptr().cast(), actors.len() as u32);
            }
            for (actor, _) in bodies.iter().zip(&scene.bodies).filter(|(_, body)| body.asleep) {
                PxRigidDynamic_putToSleep_mut(actor.cast());
            }
            let joints = builder.joints(&bodies);
            let moves_since_rebuild = bodies.len() * MOVES_PER_BODY_BEFORE_REBUILD / 2;
            Self { scene: handle, dispatcher, statics, bodies, joints, callbacks, moves_since_rebuild }
        }
    }
}

impl Engine for RawPhysx {
    fn step(&mut self) {
        // SAFETY: the scene is alive, and each step is fetched before the next begins.
        unsafe {
            PxScene_simulate_mut(self.scene, DT, null_mut(), null_mut(), 0, true);
            PxScene_fetchResults_mut(self.scene, true, null_mut());
            let mut moved = 0;
            PxScene_getActiveActors_mut(self.scene, &mut moved);
            self.moves_since_rebuild += moved as usize;
            if self.moves_since_rebuild > MOVES_PER_BODY_BEFORE_REBUILD * self.bodies.len().max(32) {
                PxSceneSQSystem_flushQueryUpdates_mut(self.scene.cast());
                PxSceneSQSystem_forceDynamicTreeRebuild_mut(self.scene.cast(), false, true);
                self.moves_since_rebuild = 0;
            }
        }
    }

    fn poses(&self) -> Vec<Pose> {
        // SAFETY: the actors are alive.
        let poses = self.bodies.iter().map(|&actor| unsafe { PxRigidActor_getGlobalPose(actor) });
        poses
            .map(|PxTransform { p, q }| Pose {
                position: Vec3::new(p.x, p.y, p.z),
                rotation: Quat::from_xyzw(q.x, q.y, q.z, q.w),
            })
            .collect()
    }

    fn is_asleep(&self) -> bool {
        // SAFETY: the actors are alive, dynamic and in the scene.
        self.bodies.iter().all(|actor| unsafe { PxRigidDynamic_isSleeping(actor.cast()) })
    }

    fn cast(&self, rays: &[Ray]) -> usize {
        let flags = PxHitFlags::Default;
        let mut hit = MaybeUninit::uninit();
        // SAFETY: the scene is alive, the directions have unit length, and PhysX only writes to `hit`.
        unsafe {
            let filter = PxQueryFilterData_new();
            let hits = |ray: &&Ray| {
                let origin = vector(ray.origin);
                let direction = vector(ray.direction);
                let hit = black_box(hit.as_mut_ptr());
                PxSceneQueryExt_raycastSingle(
                    self.scene,
                    &origin,
                    &direction,
                    RAY_LENGTH,
                    flags,
                    hit,
                    &filter,
                    null_mut(),
                    null(),
                )
            };
            rays.iter().filter(hits).count()
        }
    }

    fn events(&self) -> usize {
        self.callbacks.events()
    }
}

impl Drop for RawPhysx {
    fn drop(&mut self) {
        // SAFETY: each object is released once, and before the objects that it refers to.
        unsafe {
            for &joint in &self.joints {
                PxJoint_release_mut(joint);
            }
            PxScene_release_mut(self.scene);
            for &actor in self.bodies.iter().chain(&self.statics) {
                PxRigidActor_release_mut(actor);
            }
            PxDefaultCpuDispatcher_release_mut(self.dispatcher);
        }
    }
}

fn vector(v: Vec3) -> PxVec3 {
    PxVec3 { x: v.x, y: v.y, z: v.z }
}
