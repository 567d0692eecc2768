//! The shelf: a query-only scene, which is never simulated, for the actors that no moving body is near.
//! Queries search both the shelf and the simulated scene that owns it.

use std::sync::Arc;

use physx_sys::*;

use super::{Actor, ActorKind, Scene, SceneDesc, Workers};
use crate::Error;

/// The query-only scene.
pub(crate) struct QueryScene {
    pub(super) scene: Scene,
    /// How many static and how many dynamic actors the scene had when the query tree of each was last built.
    counts_at_build: [u32; 2],
}

impl QueryScene {
    pub fn new(workers: Arc<Workers>) -> Result<Box<Self>, Error> {
        let desc = SceneDesc { gravity: glam::Vec3::ZERO, pgs: false, bounce_threshold: 1.0 };
        Ok(Box::new(Self { scene: Scene::new(&desc, workers)?, counts_at_build: [0; 2] }))
    }

    /// Rebuilds each query tree whose actors have about doubled in number since it was built.
    /// Nothing on the shelf moves, so only growth makes its trees worse.
    fn rebuild_outgrown_trees(&mut self) {
        let scene = self.scene.raw.as_ptr();
        for (tree, kind) in [PxActorTypeFlags::RigidStatic, PxActorTypeFlags::RigidDynamic].into_iter().enumerate() {
            // SAFETY: the scene is alive.
            let count = unsafe { PxScene_getNbActors(scene, kind) };
            if count > self.counts_at_build[tree] * 2 + 64 {
                self.scene.flush();
                // SAFETY: the scene is alive, is never simulated, and inherits singly from PxSceneQuerySystemBase.
                unsafe { PxSceneQuerySystemBase_forceRebuildDynamicTree_mut(scene.cast(), tree as u32) };
                self.counts_at_build[tree] = count;
            }
        }
    }
}

impl Actor {
    /// Whether the actor is in the query-only scene.
    pub fn is_query_only(&self) -> bool {
        self.query_only
    }

    /// Call this when the actor's scene has been released.
    pub fn forget_scene(&mut self) {
        self.in_scene = false;
    }

    /// Turns the actor's simulation off for the shelf, or on again. The actor must be in no scene.
    ///
    /// With simulation off, PhysX creates no simulation objects for the actor. It would free those only in a step,
    /// and the shelf is never stepped.
    fn set_query_only(&mut self, query_only: bool) {
        self.query_only = query_only;
        self.in_scene = false;
        for part in self.parts() {
            // SAFETY: the part is alive, and inherits singly from PxActor.
            unsafe { PxActor_setActorFlag_mut(part.cast(), PxActorFlag::DisableSimulation, query_only) };
        }
    }
}

impl Scene {
    pub fn has_query_scene(&self) -> bool {
        self.query_scene.is_some()
    }

    /// Sets or removes the scene's shelf, and returns the old one.
    pub fn replace_query_scene(&mut self, query_scene: Option<Box<QueryScene>>) -> Option<Box<QueryScene>> {
        std::mem::replace(&mut self.query_scene, query_scene)
    }

    /// The shelf's own scene, for queries against the shelf alone.
    pub fn query_scene(&self) -> Option<&Scene> {
        self.query_scene.as_ref().map(|query_scene| &query_scene.scene)
    }

    /// Adds to the shelf each static or sleeping dynamic actor that `list` passes to its argument.
    /// Kinematic actors, and those that are in a scene already, are skipped. With no shelf this does nothing.
    pub fn add_to_query_scene(&mut self, list: impl FnOnce(&mut dyn FnMut(&mut Actor))) {
        let Some(query_scene) = self.query_scene.as_deref_mut() else { return };
        query_scene.scene.add(|add| {
            list(&mut |actor| {
                if !actor.in_scene() && actor.kind() != ActorKind::Kinematic {
                    actor.set_query_only(true);
                    add(actor);
                }
            });
        });
        query_scene.rebuild_outgrown_trees();
    }

    /// Moves an actor from the shelf into this scene, if it is on the shelf. A dynamic actor arrives asleep.
    pub fn activate(&mut self, actor: &mut Actor) {
        let Some(query_scene) = self.query_scene.as_ref().filter(|_| actor.query_only) else { return };
        for part in actor.parts() {
            // SAFETY: a shelved actor's parts are in the shelf's scene, which is alive.
            unsafe { PxScene_removeActor_mut(query_scene.scene.raw.as_ptr(), part.cast(), false) };
        }
        actor.set_query_only(false);
        self.add(|add| add(actor));
        actor.sleep();
    }
}
