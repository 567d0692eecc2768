//! Makes a scene's actors and joints.

use std::ptr::{null, null_mut};

use glam::Vec3;
use physx_sys::*;
use topple_physics::SolverConfig;

use super::{callbacks, vector};
use crate::scenes::{ANGULAR_DRAG, Body, DT, FRICTION, Hills, Scene, Shape};

// Topple's settings that `SolverConfig` does not hold.
const MESH_CONTACT_OFFSET: f32 = 0.002;
const MAX_SPIN: f32 = 2000.0;
const MAX_DEPENETRATION: f32 = 3.0;

/// Holds the material, the cooked hulls and the shared shapes until the actors have taken their own references.
pub struct Builder<'a> {
    physics: *mut PxPhysics,
    scene: &'a Scene,
    solver: SolverConfig,
    material: *mut PxMaterial,
    hulls: Vec<*mut PxConvexMesh>,
    shared: Vec<(Shape, *mut PxShape)>,
}

impl<'a> Builder<'a> {
    /// # Safety
    /// `physics` must outlive the builder and all that it makes.
    pub unsafe fn new(physics: *mut PxPhysics, scene: &'a Scene, solver: SolverConfig) -> Self {
        // SAFETY: the caller vouches for `physics`.
        let material = unsafe { PxPhysics_createMaterial_mut(physics, FRICTION, FRICTION, 0.0) };
        let mut builder = Self { physics, scene, solver, material, hulls: Vec::new(), shared: Vec::new() };
        builder.hulls = scene.hulls.iter().map(|points| builder.cook_hull(points)).collect();
        builder
    }

    pub fn statics(&self) -> Vec<*mut PxRigidActor> {
        let mut actors = Vec::new();
        // SAFETY: each actor is new, and the shape takes its own reference to the mesh.
        unsafe {
            for wall in &self.scene.walls {
                let actor = PxPhysics_createRigidStatic_mut(self.physics, &at(wall.position)).cast();
                attach_own(actor, self.shape(Shape::Cuboid(wall.size), 0, true));
                actors.push(actor);
            }
            if let Some(hills) = &self.scene.hills {
                let actor = PxPhysics_createRigidStatic_mut(self.physics, &at(Vec3::ZERO)).cast();
                let mesh = self.cook_mesh(hills);
                let geometry = PxTriangleMeshGeometry_new(mesh, &PxMeshScale_new(), PxMeshGeometryFlags::empty());
                let shape = self.shape_of(&geometry, 0, true);
                PxShape_setContactOffset_mut(shape, MESH_CONTACT_OFFSET);
                attach_own(actor, shape);
                PxRefCounted_release_mut(mesh.cast());
                actors.push(actor);
            }
        }
        actors
    }

    /// With `share`, equal bodies have one shape between them, as Topple's do.
    pub fn bodies(&mut self, share: bool) -> Vec<*mut PxRigidActor> {
        let mut iterations = vec![self.solver.position_iterations; self.scene.bodies.len()];
        for joint in &self.scene.joints {
            let ends = [joint.a, joint.b.unwrap_or(joint.a)];
            let [a, b] = ends.map(|end| mass(&self.scene.bodies[end]));
            // Topple's rule for a chain that hangs on the world.
            let wanted = self.solver.joint_iterations as f32 * (a.max(b) / a.min(b)).powf(0.625);
            ends.into_iter().for_each(|end| iterations[end] = iterations[end].max(wanted.ceil() as u32));
        }
        let word = if self.scene.events { callbacks::EVENTS } else { 0 };
        let sleep_energy = 0.5 * self.solver.sleep_speed * self.solver.sleep_speed;
        // PhysX multiplies by 1 − damping·dt in each step, and Topple's drag is an exact decay.
        let damping = -(-ANGULAR_DRAG * DT).exp_m1() / DT;
        let mut actors = Vec::with_capacity(iterations.len());
        for (body, iterations) in self.scene.bodies.iter().zip(iterations) {
            // SAFETY: the actor is new and dynamic, and the values are valid.
            unsafe {
                let actor = PxPhysics_createRigidDynamic_mut(self.physics, &at(body.position));
                if share {
                    PxRigidActor_attachShape_mut(actor.cast(), self.shared_shape(body.shape, word));
                } else {
                    attach_own(actor.cast(), self.shape(body.shape, word, true));
                }
                PxRigidBodyExt_setMassAndUpdateInertia_1(actor.cast(), mass(body), null(), false);
                PxRigidBody_setMass_mut(actor.cast(), mass(body));
                PxRigidBody_setAngularDamping_mut(actor.cast(), damping);
                PxRigidBody_setMaxAngularVelocity_mut(actor.cast(), MAX_SPIN);
                PxRigidBody_setMaxDepenetrationVelocity_mut(actor.cast(), MAX_DEPENETRATION);
                PxRigidDynamic_setLinearVelocity_mut(actor, &vector(body.velocity), true);
                PxRigidDynamic_setSolverIterationCounts_mut(actor, iterations, self.solver.velocity_iterations);
                PxRigidDynamic_setSleepThreshold_mut(actor, if body.asleep { sleep_energy } else { 0.0 });
                actors.push(actor.cast());
            }
        }
        actors
    }

    /// # Safety
    /// `actors` must be what [`Self::bodies`] returned.
    pub unsafe fn joints(&self, actors: &[*mut PxRigidActor]) -> Vec<*mut PxJoint> {
        let mut joints = Vec::new();
        for joint in &self.scene.joints {
            let end = |body: usize| (actors[body], at(joint.anchor - self.scene.bodies[body].position));
            let (a, b) = (end(joint.a), joint.b.map_or((null_mut(), at(joint.anchor)), end));
            // SAFETY: the actors are alive, and a null one stands for the world.
            joints.push(unsafe { phys_PxSphericalJointCreate(self.physics, b.0, &b.1, a.0, &a.1) }.cast());
        }
        joints
    }

    fn shared_shape(&mut self, shape: Shape, word: u32) -> *mut PxShape {
        if let Some(&(_, made)) = self.shared.iter().find(|(known, _)| *known == shape) {
            return made;
        }
        let made = self.shape(shape, word, false);
        self.shared.push((shape, made));
        made
    }

    fn shape(&self, shape: Shape, word: u32, exclusive: bool) -> *mut PxShape {
        // SAFETY: each geometry is valid, and PhysX copies it.
        unsafe {
            match shape {
                Shape::Cuboid(size) => self.shape_of(&PxBoxGeometry_new_1(vector(size / 2.0)), word, exclusive),
                Shape::Sphere(radius) => self.shape_of(&PxSphereGeometry_new(radius), word, exclusive),
                Shape::Capsule(..) | Shape::Compound => unreachable!("raw PhysX runs no scene that has these"),
                Shape::Hull(index) => {
                    let tight = PxConvexMeshGeometryFlags::TightBounds;
                    let geometry = PxConvexMeshGeometry_new(self.hulls[index], &PxMeshScale_new(), tight);
                    self.shape_of(&geometry, word, exclusive)
                }
            }
        }
    }

    /// # Safety
    /// `G` must be a kind of `PxGeometry`.
    unsafe fn shape_of<G>(&self, geometry: *const G, word: u32, exclusive: bool) -> *mut PxShape {
        let flags = PxShapeFlags::SimulationShape | PxShapeFlags::SceneQueryShape;
        // SAFETY: the caller vouches for the geometry.
        unsafe {
            let shape = PxPhysics_createShape_mut(self.physics, geometry.cast(), self.material, exclusive, flags);
            PxShape_setSimulationFilterData_mut(shape, &PxFilterData { word0: word, word1: 0, word2: 0, word3: 0 });
            PxShape_setContactOffset_mut(shape, self.solver.contact_offset);
            shape
        }
    }

    fn cook_hull(&self, points: &[Vec3]) -> *mut PxConvexMesh {
        // SAFETY: the description points into `points`, which outlives the call.
        unsafe {
            let mut desc = PxConvexMeshDesc_new();
            point_at(&mut desc.points, points);
            desc.flags = PxConvexFlags::ComputeConvex;
            let insertion = PxPhysics_getPhysicsInsertionCallback_mut(self.physics);
            let mut params = PxCookingParams_new(PxPhysics_getTolerancesScale(self.physics));
            (params.planeTolerance, params.areaTestEpsilon) = (2e-5, 1e-9);
            phys_PxCreateConvexMesh(&params, &desc, insertion, null_mut())
        }
    }

    fn cook_mesh(&self, hills: &Hills) -> *mut PxTriangleMesh {
        // SAFETY: the description points into `hills`, which outlives the call.
        unsafe {
            let mut desc = PxTriangleMeshDesc_new();
            point_at(&mut desc.points, &hills.positions);
            point_at(&mut desc.triangles, &hills.triangles);
            let insertion = PxPhysics_getPhysicsInsertionCallback_mut(self.physics);
            let mut params = PxCookingParams_new(PxPhysics_getTolerancesScale(self.physics));
            params.suppressTriangleMeshRemapTable = true;
            phys_PxCreateTriangleMesh(&params, &desc, insertion, null_mut())
        }
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder holds one reference to each.
        unsafe {
            PxRefCounted_release_mut(self.material.cast());
            self.hulls.iter().for_each(|hull| PxRefCounted_release_mut(hull.cast()));
            self.shared.iter().for_each(|&(_, shape)| PxShape_release_mut(shape));
        }
    }
}

/// # Safety
/// Both must be alive. The actor takes over the caller's reference to the shape.
unsafe fn attach_own(actor: *mut PxRigidActor, shape: *mut PxShape) {
    // SAFETY: the caller's promise.
    unsafe {
        PxRigidActor_attachShape_mut(actor, shape);
        PxShape_release_mut(shape);
    }
}

fn mass(body: &Body) -> f32 {
    body.mass.expect("raw PhysX runs only scenes that give their masses")
}

fn at(position: Vec3) -> PxTransform {
    PxTransform { p: vector(position), q: PxQuat { x: 0.0, y: 0.0, z: 0.0, w: 1.0 } }
}

fn point_at<T>(data: &mut PxBoundedData, items: &[T]) {
    data.data = items.as_ptr().cast();
    data.count = items.len() as u32;
    data.stride = size_of::<T>() as u32;
}
