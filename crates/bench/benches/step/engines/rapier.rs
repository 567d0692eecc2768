//! Rapier at its default solver settings. It runs on the rayon pool of the calling thread.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Vec3;
use rapier3d::control::{
    CharacterAutostep, CharacterLength, DynamicRayCastVehicleController, KinematicCharacterController, WheelTuning,
};
use rapier3d::prelude::*;

use super::{Engine, REACH};
use crate::scenes::{self, ANGULAR_DRAG, DT, FRICTION, Scene, Shape};

pub struct Rapier {
    world: PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
    walkers: Vec<Walker>,
    cars: Vec<DynamicRayCastVehicleController>,
    steps: usize,
    events: Counter,
}

struct Walker {
    body: RigidBodyHandle,
    falling: f32,
}

/// Reads from each event what Topple's events hold, and counts them.
#[derive(Default)]
struct Counter(AtomicUsize);

fn car(body: RigidBodyHandle) -> DynamicRayCastVehicleController {
    let mut car = DynamicRayCastVehicleController::new(body);
    car.index_forward_axis = 2;
    for at in scenes::WHEELS {
        car.add_wheel(at, Vec3::NEG_Y, Vec3::NEG_X, scenes::TRAVEL, scenes::WHEEL_RADIUS, &WheelTuning::default());
    }
    car
}

impl Rapier {
    pub fn new(scene: &Scene) -> Self {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = DT;
        let hull = |points: &Vec<Vec3>| SharedShape::convex_hull(points).expect("the points have volume");
        let hulls: Vec<SharedShape> = scene.hulls.iter().map(hull).collect();
        // Equal shapes share their memory, as in the other engines.
        let mut made: Vec<(Shape, SharedShape)> = Vec::new();
        let mut collider = |shape: Shape| {
            let index = made.iter().position(|(known, _)| *known == shape).unwrap_or_else(|| {
                let shared = match shape {
                    Shape::Cuboid(size) => SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
                    Shape::Sphere(radius) => SharedShape::ball(radius),
                    Shape::Capsule(radius, height) => SharedShape::capsule_y(height / 2.0 - radius, radius),
                    Shape::Hull(index) => hulls[index].clone(),
                };
                made.push((shape, shared));
                made.len() - 1
            });
            ColliderBuilder::new(made[index].1.clone()).friction(FRICTION)
        };
        for wall in &scene.walls {
            world.insert_collider(collider(Shape::Cuboid(wall.size)).translation(wall.position), None);
        }
        if let Some(hills) = &scene.hills {
            let mesh = ColliderBuilder::trimesh(hills.positions.clone(), hills.triangles.clone());
            world.insert_collider(mesh.expect("the hills have triangles").friction(FRICTION), None);
        }

        let events = if scene.events { ActiveEvents::COLLISION_EVENTS } else { ActiveEvents::empty() };
        let mut bodies = Vec::new();
        for body in &scene.bodies {
            let builder = RigidBodyBuilder::dynamic().translation(body.position).linvel(body.velocity);
            let builder = builder.angular_damping(ANGULAR_DRAG).can_sleep(body.asleep).sleeping(body.asleep);
            bodies.push(world.insert(builder, collider(body.shape).mass(body.mass).active_events(events)).0);
        }
        for joint in &scene.joints {
            let local = |body: usize| joint.anchor - scene.bodies[body].position;
            let b = joint.b.map_or_else(|| world.insert_body(RigidBodyBuilder::fixed()), |b| bodies[b]);
            let ball = SphericalJointBuilder::new().local_anchor1(joint.b.map_or(joint.anchor, local));
            world.insert_impulse_joint(b, bodies[joint.a], ball.local_anchor2(local(joint.a)).contacts_enabled(false));
        }
        for limb in &scene.limbs {
            let [a, b] = limb.ends.map(|body| limb.anchor - scene.bodies[body].position);
            let joint = match limb.swing {
                // With the two swings coupled, their limit is a cone.
                Some(swing) => GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES)
                    .coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z)
                    .limits(JointAxis::AngY, [0.0, swing]),
                None => GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES),
            };
            let joint = joint.local_axis1(limb.axis).local_axis2(limb.axis).local_anchor1(b).local_anchor2(a);
            let joint = joint.limits(JointAxis::AngX, limb.twist).contacts_enabled(false);
            world.insert_impulse_joint(bodies[limb.ends[1]], bodies[limb.ends[0]], joint);
        }
        let mut walkers = Vec::new();
        for &position in &scene.walkers {
            let builder = RigidBodyBuilder::kinematic_position_based().translation(position);
            walkers.push(Walker { body: world.insert(builder, ColliderBuilder::capsule_y(0.6, 0.3)).0, falling: 0.0 });
        }
        let cars = bodies.iter().filter(|_| scene.cars).map(|&body| car(body)).collect();
        Self { world, bodies, walkers, cars, steps: 0, events: Counter::default() }
    }

    /// The whole world as bytes, which is how Rapier's users roll back.
    pub fn snapshot(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.world).expect("a world can be written")
    }

    /// Goes back to a snapshot. The pipeline holds only scratch memory, and keeping it is faster.
    pub fn restore(&mut self, snapshot: &[u8]) {
        let physics_pipeline = std::mem::take(&mut self.world.physics_pipeline);
        self.world = PhysicsWorld { physics_pipeline, ..postcard::from_bytes(snapshot).expect("it is a snapshot") };
    }

    fn drive(&mut self) {
        let PhysicsWorld { broad_phase, narrow_phase, bodies, colliders, .. } = &mut self.world;
        for (index, car) in self.cars.iter_mut().enumerate() {
            let (throttle, steer) = scenes::controls(index, self.steps, car.current_vehicle_speed);
            car.wheels_mut().iter_mut().for_each(|wheel| wheel.engine_force = throttle * scenes::DRIVE / 4.0);
            car.wheels_mut()[..2].iter_mut().for_each(|wheel| wheel.steering = steer * scenes::MAX_STEER);
            let filter = QueryFilter::new().exclude_rigid_body(car.chassis);
            car.update_vehicle(
                DT,
                broad_phase.as_query_pipeline_mut(narrow_phase.query_dispatcher(), bodies, colliders, filter),
            );
        }
    }

    /// Moves each character by Rapier's controller, with the step height that Topple's has by default.
    fn walk(&mut self) {
        let autostep = CharacterAutostep { max_height: CharacterLength::Absolute(0.3), ..Default::default() };
        let controller = KinematicCharacterController { autostep: Some(autostep), ..Default::default() };
        let capsule = Capsule::new_y(0.6, 0.3);
        for (index, walker) in self.walkers.iter_mut().enumerate() {
            walker.falling += 9.81 * DT;
            let wish = (scenes::wish(index, self.steps) - Vec3::Y * walker.falling) * DT;
            let pose = *self.world.bodies[walker.body].position();
            let queries = self.world.query_pipeline_with_filter(QueryFilter::new().exclude_rigid_body(walker.body));
            let moved = controller.move_shape(DT, &queries, &capsule, &pose, wish, |_| {});
            if moved.grounded {
                walker.falling = 0.0;
            }
            self.world.bodies[walker.body].set_next_kinematic_translation(pose.translation + moved.translation);
        }
    }
}

impl Engine for Rapier {
    fn step(&mut self) {
        self.walk();
        self.drive();
        self.world.step_with_events(&(), &self.events);
        self.steps += 1;
    }

    fn poses(&self) -> Vec<scenes::Pose> {
        let handles = self.bodies.iter().chain(self.walkers.iter().map(|walker| &walker.body));
        handles.map(|&body| self.world.bodies[body].position()).map(|pose| (pose.translation, pose.rotation)).collect()
    }

    fn cast(&self, rays: &[(Vec3, Vec3)]) -> usize {
        let queries = self.world.query_pipeline();
        let hit = |&(origin, direction)| queries.cast_ray_and_get_normal(&Ray::new(origin, direction), REACH, true);
        rays.iter().filter_map(hit).map(black_box).count()
    }

    fn events(&self) -> usize {
        self.events.0.load(Ordering::Relaxed)
    }
}

impl EventHandler for Counter {
    fn handle_collision_event(&self, _: &RigidBodySet, _: &ColliderSet, _: CollisionEvent, pair: Option<&ContactPair>) {
        black_box(pair.map(|pair| (pair.find_deepest_contact(), pair.total_impulse_magnitude())));
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    fn handle_contact_force_event(&self, _: f32, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: f32) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
