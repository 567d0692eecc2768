//! A second scene, which is never simulated, for the actors that nothing is near. Queries see both.

use std::sync::Arc;

use physx_sys::*;

use super::{Actor, ActorKind, Scene, SceneDesc, Workers};
use crate::Error;

pub(crate) struct Shelf {
    pub(super) scene: Scene,
    /// How many static and dynamic actors it had when each query tree was built.
    built_for: [u32; 2],
}

impl Shelf {
    pub fn new(workers: Arc<Workers>) -> Result<Box<Self>, Error> {
        let desc = SceneDesc { gravity: glam::Vec3::ZERO, pgs: false, bounce_threshold: 1.0 };
        Ok(Box::new(Self { scene: Scene::new(&desc, workers)?, built_for: [0; 2] }))
    }
}

impl Actor {
    pub fn is_shelved(&self) -> bool {
        self.shelved
    }

    /// For one whose scene has been released.
    pub fn forget_scene(&mut self) {
        self.in_scene = false;
    }

    /// PhysX makes no objects for the simulation of a shelved actor, and so has none to tidy up in a step that never
    /// comes. The actor must be in no scene.
    fn set_shelved(&mut self, shelved: bool) {
        (self.shelved, self.in_scene) = (shelved, false);
        // SAFETY: the parts are alive, and inherit singly from PxActor.
        self.parts()
            .for_each(|part| unsafe { PxActor_setActorFlag_mut(part.cast(), PxActorFlag::DisableSimulation, shelved) });
    }
}

impl Scene {
    pub fn has_shelf(&self) -> bool {
        self.shelf.is_some()
    }

    /// Gives the shelf that it had.
    pub fn replace_shelf(&mut self, shelf: Option<Box<Shelf>>) -> Option<Box<Shelf>> {
        std::mem::replace(&mut self.shelf, shelf)
    }

    /// For queries against the shelf alone.
    pub fn shelf(&self) -> Option<&Scene> {
        self.shelf.as_ref().map(|shelf| &shelf.scene)
    }

    /// As [`Self::add`], for static actors and for dynamic ones that are to sleep. It needs a shelf.
    pub fn shelve(&mut self, list: impl FnOnce(&mut dyn FnMut(&mut Actor))) {
        let Some(Shelf { scene, built_for }) = self.shelf.as_deref_mut() else { return };
        scene.add(|add| {
            list(&mut |actor| {
                if !actor.in_scene() && actor.kind() != ActorKind::Kinematic {
                    actor.set_shelved(true);
                    add(actor);
                }
            });
        });
        // Nothing on it moves, so only growth wears its trees.
        for (tree, kind) in [PxActorTypeFlags::RigidStatic, PxActorTypeFlags::RigidDynamic].into_iter().enumerate() {
            // SAFETY: the scene is alive, is never simulated, and inherits singly from PxSceneQuerySystemBase.
            unsafe {
                let count = PxScene_getNbActors(scene.raw.as_ptr(), kind);
                if count > built_for[tree] * 2 + 64 {
                    scene.flush();
                    PxSceneQuerySystemBase_forceRebuildDynamicTree_mut(scene.raw.as_ptr().cast(), tree as u32);
                    built_for[tree] = count;
                }
            }
        }
    }

    /// Takes an actor off the shelf, if it is there, and into this scene. A dynamic one comes in asleep.
    pub fn unshelve(&mut self, actor: &mut Actor) {
        let Some(shelf) = self.shelf.as_ref().filter(|_| actor.shelved) else { return };
        // SAFETY: a shelved actor's parts are in the shelf's scene, which is alive.
        actor.parts().for_each(|part| unsafe { PxScene_removeActor_mut(shelf.scene.raw.as_ptr(), part.cast(), false) });
        actor.set_shelved(false);
        self.add(|add| add(actor));
        actor.sleep();
    }
}
