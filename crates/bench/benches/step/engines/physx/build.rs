//! Makes a scene's actors and joints.

use std::ptr::{null, null_mut};

use glam::Vec3;
use physx_sys::*;
use topple_physics::SolverConfig;

use super::{callbacks, vector};
use crate::scenes::{ANGULAR_DRAG, Body, DT, FRICTION, Scene, Shape, TriangleMesh};

// Topple's settings that `SolverConfig` does not hold.
const MESH_CONTACT_OFFSET: f32 = 0.002;
const MAX_ANGULAR_SPEED: f32 = 2000.0;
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
    /// `physics` must outlive the builder and everything that the builder creates.
    pub unsafe fn new(physics: *mut PxPhysics, scene: &'a Scene, solver: SolverConfig) -> Self {
        // SAFETY: the caller guarantees that `physics` is alive.
        let material = unsafe { PxPhysics_createMaterial_mut(physics, FRICTION, FRICTION, 0.0) };
        let mut builder = Self { physics, scene, solver, material, hulls: Vec::new(), shared: Vec::new() };
        builder.hulls = scene.hulls.iter().map(|points| builder.cook_hull(points)).collect();
        builder
    }

    pub fn statics(&self) -> Vec<*mut PxRigidActor> {
        let mut actors = Vec::new();
        // SAFETY: each actor is new, and the shape takes its own reference to the mesh.
        unsafe {
            for static_box in &self.scene.static_boxes {
                let actor = PxPhysics_createRigidStatic_mut(self.physics, &translation(static_box.position)).cast();
                attach_and_release(actor, self.shape(Shape::Cuboid(static_box.size), 0, true));
                actors.push(actor);
            }
            if let Some(hills) = &self.scene.hills {
                let actor = PxPhysics_createRigidStatic_mut(self.physics, &translation(Vec3::ZERO)).cast();
                let mesh = self.cook_mesh(hills);
                let geometry = PxTriangleMeshGeometry_new(mesh, &PxMeshScale_new(), PxMeshGeometryFlags::empty());
                let shape = self.shape_of(&geometry, 0, true);
                PxShape_setContactOffset_mut(shape, MESH_CONTACT_OFFSET);
                attach_and_release(actor, shape);
                PxRefCounted_release_mut(mesh.cast());
                actors.push(actor);
            }
        }
        actors
    }

    /// Creates the dynamic actors. With `share`, bodies with equal shapes share one `PxShape`, as in Topple.
    pub fn bodies(&mut self, share: bool) -> Vec<*mut PxRigidActor> {
        let mut iterations = vec![self.solver.position_iterations; self.scene.bodies.len()];
        for joint in &self.scene.joints {
            let ends = [joint.a, joint.b.unwrap_or(joint.a)];
            let [a, b] = ends.map(|end| mass(&self.scene.bodies[end]));
            // A chain with a heavy link needs more iterations, as it gets in Topple.
            let needed = self.solver.joint_iterations as f32 * (a.max(b) / a.min(b)).powf(0.625);
            for end in ends {
                iterations[end] = iterations[end].max(needed.ceil() as u32);
            }
        }
        let filter_word = if self.scene.events { callbacks::EVENTS } else { 0 };
        let sleep_energy = 0.5 * self.solver.sleep_speed * self.solver.sleep_speed;
        // PhysX multiplies by 1 − damping·dt in each step, and Topple's drag is an exact decay.
        let damping = -(-ANGULAR_DRAG * DT).exp_m1() / DT;
        let mut actors = Vec::with_capacity(iterations.len());
        for (body, iterations) in self.scene.bodies.iter().zip(iterations) {
            // SAFETY: the actor is new and dynamic, and the values are valid.
            unsafe {
                let actor = PxPhysics_createRigidDynamic_mut(self.physics, &translation(body.position));
                if share {
                    PxRigidActor_attachShape_mut(actor.cast(), self.shared_shape(body.shape, filter_word));
                } else {
                    attach_and_release(actor.cast(), self.shape(body.shape, filter_word, true));
                }
                PxRigidBodyExt_setMassAndUpdateInertia_1(actor.cast(), mass(body), null(), false);
                PxRigidBody_setMass_mut(actor.cast(), mass(body));
                PxRigidBody_setAngularDamping_mut(actor.cast(), damping);
                PxRigidBody_setMaxAngularVelocity_mut(actor.cast(), MAX_ANGULAR_SPEED);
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
            let end = |body: usize| (actors[body], translation(joint.anchor - self.scene.bodies[body].position));
            let (actor_a, frame_a) = end(joint.a);
            let (actor_b, frame_b) = joint.b.map_or((null_mut(), translation(joint.anchor)), end);
            // SAFETY: the actors are alive, and a null actor stands for the world.
            joints.push(
                unsafe { phys_PxSphericalJointCreate(self.physics, actor_b, &frame_b, actor_a, &frame_a) }.cast(),
            );
        }
        joints
    }

    fn shared_shape(&mut self, shape: Shape, filter_word: u32) -> *mut PxShape {
        if let Some(&(_, created)) = self.shared.iter().find(|(known, _)| *known == shape) {
            return created;
        }
        let created = self.shape(shape, filter_word, false);
        self.shared.push((shape, created));
        created
    }

    fn shape(&self, shape: Shape, filter_word: u32, exclusive: bool) -> *mut PxShape {
        // SAFETY: each geometry is valid, and PhysX copies it.
        unsafe {
            match shape {
                Shape::Cuboid(size) => self.shape_of(&PxBoxGeometry_new_1(vector(size / 2.0)), filter_word, exclusive),
                Shape::Sphere(radius) => self.shape_of(&PxSphereGeometry_new(radius), filter_word, exclusive),
                Shape::Capsule { .. } | Shape::Compound => unreachable!("raw PhysX runs no scene that has these"),
                Shape::Hull(index) => {
                    let tight = PxConvexMeshGeometryFlags::TightBounds;
                    let geometry = PxConvexMeshGeometry_new(self.hulls[index], &PxMeshScale_new(), tight);
                    self.shape_of(&geometry, filter_word, exclusive)
                }
            }
        }
    }

    /// # Safety
    /// `G` must be a kind of `PxGeometry`.
    unsafe fn shape_of<G>(&self, geometry: *const G, filter_word: u32, exclusive: bool) -> *mut PxShape {
        let flags = PxShapeFlags::SimulationShape | PxShapeFlags::SceneQueryShape;
        // SAFETY: the caller guarantees that `geometry` is a `PxGeometry`.
        unsafe {
            let shape = PxPhysics_createShape_mut(self.physics, geometry.cast(), self.material, exclusive, flags);
            PxShape_setSimulationFilterData_mut(
                shape,
                &PxFilterData { word0: filter_word, word1: 0, word2: 0, word3: 0 },
            );
            PxShape_setContactOffset_mut(shape, self.solver.contact_offset);
            shape
        }
    }

    fn cook_hull(&self, points: &[Vec3]) -> *mut PxConvexMesh {
        // SAFETY: the description points into `points`, which outlives the call.
        unsafe {
            let mut desc = PxConvexMeshDesc_new();
            set_data(&mut desc.points, points);
            desc.flags = PxConvexFlags::ComputeConvex;
            let insertion = PxPhysics_getPhysicsInsertionCallback_mut(self.physics);
            let mut params = PxCookingParams_new(PxPhysics_getTolerancesScale(self.physics));
            params.planeTolerance = 2e-5;
            params.areaTestEpsilon = 1e-9;
            phys_PxCreateConvexMesh(&params, &desc, insertion, null_mut())
        }
    }

    fn cook_mesh(&self, hills: &TriangleMesh) -> *mut PxTriangleMesh {
        // SAFETY: the description points into `hills`, which outlives the call.
        unsafe {
            let mut desc = PxTriangleMeshDesc_new();
            set_data(&mut desc.points, &hills.positions);
            set_data(&mut desc.triangles, &hills.triangles);
            let insertion = PxPhysics_getPhysicsInsertionCallback_mut(self.physics);
            let mut params = PxCookingParams_new(PxPhysics_getTolerancesScale(self.physics));
            params.suppressTriangleMeshRemapTable = true;
            phys_PxCreateTriangleMesh(&params, &desc, insertion, null_mut())
        }
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder holds one reference to each object.
        unsafe {
            PxRefCounted_release_mut(self.material.cast());
            for hull in &self.hulls {
                PxRefCounted_release_mut(hull.cast());
            }
            for &(_, shape) in &self.shared {
                PxShape_release_mut(shape);
            }
        }
    }
}

/// # Safety
/// The actor and the shape must be alive. The actor takes over the caller's reference to the shape.
unsafe fn attach_and_release(actor: *mut PxRigidActor, shape: *mut PxShape) {
    // SAFETY: the caller guarantees that both are alive.
    unsafe {
        PxRigidActor_attachShape_mut(actor, shape);
        PxShape_release_mut(shape);
    }
}

fn mass(body: &Body) -> f32 {
    body.mass.expect("raw PhysX runs only scenes that give their masses")
}

fn translation(position: Vec3) -> PxTransform {
    PxTransform { p: vector(position), q: PxQuat { x: 0.0, y: 0.0, z: 0.0, w: 1.0 } }
}

fn set_data<T>(data: &mut PxBoundedData, items: &[T]) {
    data.data = items.as_ptr().cast();
    data.count = items.len() as u32;
    data.stride = size_of::<T>() as u32;
}
