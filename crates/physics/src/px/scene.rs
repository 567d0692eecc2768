//! A PhysX scene.

use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::Vec3;
use physx_sys::*;

use super::callbacks::{Callbacks, Modify, Results};
use super::convert::{id, px_vec};
use super::materials::{objects, stepping};
use super::runtime::{Access, not_started, runtime, tolerances};
use super::{Actor, ActorKind, QueryScene, Workers};
use crate::Error;
use crate::tuning::islands::BATCH_SIZE;
use crate::tuning::scene::QUERY_TREE_LIFE;
use crate::tuning::threads::MIN_AWAKE_BODIES;

pub(crate) struct SceneDesc {
    pub gravity: Vec3,
    /// Whether the solver is PGS in place of TGS.
    pub pgs: bool,
    pub bounce_threshold: f32,
}

pub(crate) struct Scene {
    pub(super) raw: NonNull<PxScene>,
    pub(super) query_scene: Option<Box<QueryScene>>,
    callbacks: Callbacks,
    workers: Arc<Workers>,
    entering: Vec<*mut PxActor>,
    /// How much the static and the dynamic query tree have changed since each was built.
    wear: [usize; 2],
    /// About how many actors the next step will move: those that the last one did, and those added since.
    awake_estimate: usize,
    may_step: AtomicBool,
    modifies_new_pairs: bool,
    /// Whether an actor has been edited since the query trees were last flushed. The scene's `userData` points at it.
    is_edited: Arc<AtomicBool>,
}

/// Tells an actor's scene, if it has one, that the scene's query trees are out of date.
///
/// # Safety
/// The actor must be alive.
pub(super) unsafe fn note_edit(actor: *const PxRigidActor) {
    // SAFETY: the caller's promise. An actor's scene is alive, and keeps the flag alive.
    unsafe {
        if let Some(scene) = PxActor_getScene(actor.cast()).as_ref() {
            (*scene.userData.cast::<AtomicBool>()).store(true, Ordering::Relaxed);
        }
    }
}

// SAFETY: a scene belongs to no thread, and is changed only through `&mut self`.
unsafe impl Send for Scene {}
// SAFETY: PhysX allows queries from many threads while nothing writes; their lazy update is under its own lock.
unsafe impl Sync for Scene {}

impl Scene {
    pub fn new(scene: &SceneDesc, workers: Arc<Workers>) -> Result<Self, Error> {
        let physics = runtime().ok_or_else(not_started)?.physics;
        // SAFETY: it only fills in defaults.
        let mut desc = unsafe { PxSceneDesc_new(&tolerances()) };
        desc.gravity = px_vec(scene.gravity);
        desc.cpuDispatcher = workers.dispatcher();
        desc.solverType = if scene.pgs { PxSolverType::Pgs } else { PxSolverType::Tgs };
        desc.bounceThresholdVelocity = scene.bounce_threshold;
        desc.flags |= PxSceneFlags::EnableActiveActors | PxSceneFlags::ExcludeKinematicsFromActiveActors;
        desc.flags |= PxSceneFlags::EnablePcm;
        // `EnableAveragePoint` must stay off: on triangles it overruns an array on the stack.
        // `EnableStabilization` must stay off: it takes most of the weight off a body at rest.
        desc.solverBatchSize = BATCH_SIZE;
        desc.staticBVHBuildStrategy = PxBVHBuildStrategy::Sah;
        desc.kineKineFilteringMode = PxPairFilteringMode::Kill;
        desc.staticKineFilteringMode = PxPairFilteringMode::Kill;
        // The first query after a step refits the trees, so a game that makes none does not pay for that. PhysX's
        // rebuild over many steps is off, since it loses shapes that move near its end; see `renew_trees`.
        desc.sceneQueryUpdateMode = PxSceneQueryUpdateMode::BuildDisabledCommitDisabled;
        let is_edited = Arc::new(AtomicBool::new(false));
        desc.userData = Arc::as_ptr(&is_edited).cast_mut().cast();
        let callbacks = Callbacks::new();
        callbacks.install(&mut desc);
        let _access = Access::take();
        let _objects = objects();
        // SAFETY: the dispatcher and the callbacks are kept in `Self`, and dropped after the scene is released.
        unsafe {
            enable_custom_filter_shader(&mut desc, super::shape::filter_pair::<false>, 0);
            let raw = NonNull::new(PxPhysics_createScene_mut(physics, &desc))
                .ok_or_else(|| Error::backend("could not make a scene"))?;
            let client = PxScene_getScenePvdClient_mut(raw.as_ptr());
            if !client.is_null() {
                let flags = PxPvdSceneFlags::TransmitContacts | PxPvdSceneFlags::TransmitConstraints;
                PxPvdSceneClient_setScenePvdFlags_mut(client, flags);
            }
            Ok(Self {
                raw,
                query_scene: None,
                callbacks,
                workers,
                entering: Vec::new(),
                wear: [0; 2],
                awake_estimate: 0,
                may_step: AtomicBool::new(false),
                modifies_new_pairs: false,
                is_edited,
            })
        }
    }

    /// Adds all at once each actor that `list` gives to its argument.
    pub fn add(&mut self, list: impl FnOnce(&mut dyn FnMut(&mut Actor))) {
        list(&mut |actor| {
            if !actor.in_scene() {
                self.wear[usize::from(actor.kind() != ActorKind::Static)] += QUERY_TREE_LIFE / 2;
                self.awake_estimate += usize::from(actor.kind() != ActorKind::Static);
                self.entering.extend(actor.enter_scene());
            }
        });
        if !self.entering.is_empty() {
            // SAFETY: the actors were alive just now, and are in no scene.
            unsafe { PxScene_addActors_mut(self.raw.as_ptr(), self.entering.as_ptr(), self.entering.len() as u32) };
            self.entering.clear();
            self.is_edited.store(true, Ordering::Relaxed);
        }
    }

    pub fn workers(&self) -> Arc<Workers> {
        Arc::clone(&self.workers)
    }

    pub fn shrink(&mut self) {
        self.entering = Vec::new();
    }

    pub fn set_gravity(&mut self, gravity: Vec3) {
        // SAFETY: the scene is alive.
        unsafe { PxScene_setGravity_mut(self.raw.as_ptr(), &px_vec(gravity)) }
    }

    /// Sets whether small islands are solved in batches, or each by itself.
    pub fn set_batches_islands(&mut self, batches: bool) {
        // SAFETY: the scene is alive and between steps.
        unsafe { PxScene_setSolverBatchSize_mut(self.raw.as_ptr(), if batches { BATCH_SIZE } else { 1 }) }
    }

    /// Makes `to` the origin, for its actors, their contacts and their joints to the world.
    pub fn shift_origin(&mut self, to: Vec3) {
        self.query_scene.iter_mut().for_each(|query_scene| query_scene.scene.shift_origin(to));
        self.flush();
        // SAFETY: the scene is alive, and between steps.
        unsafe { PxScene_shiftOrigin_mut(self.raw.as_ptr(), &px_vec(to)) }
        self.is_edited.store(true, Ordering::Relaxed);
    }

    /// Brings the queries' trees up to date with the edits so far.
    pub(super) fn flush(&mut self) {
        self.is_edited.store(false, Ordering::Relaxed);
        self.query_scene.iter_mut().for_each(|query_scene| query_scene.scene.flush());
        // SAFETY: the scene is alive, and inherits singly from PxSceneSQSystem.
        unsafe { PxSceneSQSystem_flushQueryUpdates_mut(self.raw.as_ptr().cast()) }
    }

    /// Counts a step's moves of dynamic and kinematic actors, and builds a query tree anew once refits have worn it.
    pub fn renew_trees(&mut self, moves: usize) {
        self.wear[1] += moves;
        for (tree, kind) in [PxActorTypeFlags::RigidStatic, PxActorTypeFlags::RigidDynamic].into_iter().enumerate() {
            // SAFETY: the scene is alive and between steps, and inherits singly from PxSceneQuerySystemBase.
            unsafe {
                if self.wear[tree] > QUERY_TREE_LIFE * (PxScene_getNbActors(self.raw.as_ptr(), kind) as usize).max(32) {
                    self.flush();
                    PxSceneQuerySystemBase_forceRebuildDynamicTree_mut(self.raw.as_ptr().cast(), tree as u32);
                    self.wear[tree] = 0;
                }
            }
        }
    }

    /// Sets whether the pairs of shapes that come near each other from now on have their contacts modified, even if
    /// neither shape asks for that. A pair keeps what it was given.
    pub fn set_modifies_new_pairs(&mut self, modifies: bool) {
        /// What the bindings' filter shader reads, to find the Rust function that it calls.
        #[repr(C)]
        struct ShaderData {
            filter: unsafe extern "C" fn(*mut FilterShaderCallbackInfo) -> PxFilterFlags,
            calls_default_first: bool,
        }
        if std::mem::replace(&mut self.modifies_new_pairs, modifies) == modifies {
            return;
        }
        let filter = if modifies { super::shape::filter_pair::<true> } else { super::shape::filter_pair::<false> };
        let data = ShaderData { filter, calls_default_first: false };
        // SAFETY: the scene is alive and between steps, and copies the data. The layout is that of the pinned bindings.
        unsafe {
            PxScene_setFilterShaderData_mut(self.raw.as_ptr(), (&raw const data).cast(), size_of::<ShaderData>() as u32)
        }
    }

    /// Allows one call of [`Self::simulate`]. `modifies` says whether a contact callback in it may query the scene.
    pub fn begin_step(&mut self, modifies: bool) {
        let is_edited = |scene: &Self| scene.is_edited.load(Ordering::Relaxed);
        if modifies && (is_edited(self) || self.query_scene().is_some_and(is_edited)) {
            // A query in a contact callback would otherwise read the edited shapes while PhysX moves them.
            self.flush();
        }
        *self.may_step.get_mut() = true;
    }

    /// Runs the step, and keeps its results for [`Self::end_step`]. It takes `&self` so that `modify` may query.
    pub fn simulate(&self, dt: f32, modify: Modify<'_>) {
        assert!(self.may_step.swap(false, Ordering::Relaxed), "a step is begun before it is simulated");
        let scene = self.raw.as_ptr();
        let is_large = self.awake_estimate >= MIN_AWAKE_BODIES;
        let _stepping = stepping();
        // SAFETY: the scene is alive, the flag lets in one caller, and no callback runs once the results are there.
        self.callbacks.modifying(modify, || unsafe {
            self.workers.step(is_large, || _ = PxScene_simulate_mut(scene, dt, null_mut(), null_mut(), 0, true));
            PxScene_checkResults_mut(scene, true);
        });
    }

    pub fn end_step(&mut self, mut results: Results<'_>) {
        let scene = self.raw.as_ptr();
        // SAFETY: the scene is alive, and has been simulated.
        self.callbacks.reporting(&mut results, || unsafe {
            PxScene_fetchResults_mut(scene, true, null_mut());
        });
        // SAFETY: PhysX returns `count` live actors; with none, the pointer may be null and is not read.
        unsafe {
            let mut count = 0;
            let actors = PxScene_getActiveActors_mut(scene, &mut count);
            results.active.extend((0..count as usize).map(|index| id((**actors.add(index)).userData)));
            self.awake_estimate = count as usize;
        }
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        let _access = Access::take();
        let _objects = objects();
        // SAFETY: we own the scene. Its actors and joints are taken out of it, not freed.
        unsafe { PxScene_release_mut(self.raw.as_ptr()) }
    }
}
