//! Rapier at its default settings, copying the poses that have moved into a hecs world, as a game must.
//!
//! It runs on the rayon pool of the calling thread.

use std::collections::VecDeque;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Vec3;
use hecs::{Entity, World};
use rapier3d::control::{
    CharacterAutostep, CharacterLength, DynamicRayCastVehicleController, KinematicCharacterController, WheelTuning,
};
use rapier3d::prelude::*;
use topple_physics::Transform;

use super::{Engine, REACH};
use crate::scenes::{self, ANGULAR_DRAG, Body, DENSITY, DT, FRICTION, Mover, Play, Scene, Shape};

pub struct Rapier {
    world: PhysicsWorld,
    /// Each body's user data is its entity here.
    entities: World,
    bodies: Vec<RigidBodyHandle>,
    movers: Vec<(RigidBodyHandle, Mover)>,
    /// With the collider of its shots.
    play: Option<(Play, ColliderBuilder)>,
    shots: VecDeque<RigidBodyHandle>,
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

fn dynamic(body: &Body) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(body.position).linvel(body.velocity).angular_damping(ANGULAR_DRAG)
}

/// Spawns the body's entity.
fn linked(entities: &mut World, body: RigidBodyBuilder) -> RigidBodyBuilder {
    let entity = entities.spawn((Transform::from_position(body.position.translation),));
    body.user_data(entity.to_bits().get().into())
}

fn entity(body: &RigidBody) -> Option<Entity> {
    Entity::from_bits(body.user_data as u64)
}

impl Rapier {
    pub fn new(scene: &Scene) -> Self {
        let (mut world, mut entities) = (PhysicsWorld::new(), World::new());
        world.integration_parameters.dt = DT;
        let hull = |points: &Vec<Vec3>| SharedShape::convex_hull(points).expect("the points have volume");
        let hulls: Vec<SharedShape> = scene.hulls.iter().map(hull).collect();
        let surface =
            |collider: ColliderBuilder| collider.friction(FRICTION).restitution(scene.restitution).density(DENSITY);
        // Equal shapes share their memory, as in the other engines.
        let mut made: Vec<(Shape, SharedShape)> = Vec::new();
        let mut collider = |shape: Shape| {
            let index = made.iter().position(|(known, _)| *known == shape).unwrap_or_else(|| {
                let shared = match shape {
                    Shape::Cuboid(size) => SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
                    Shape::Sphere(radius) => SharedShape::ball(radius),
                    Shape::Capsule(radius, height) => SharedShape::capsule_y(height / 2.0 - radius, radius),
                    Shape::Hull(index) => hulls[index].clone(),
                    Shape::Compound => unreachable!("a compound has a collider for each part"),
                };
                made.push((shape, shared));
                made.len() - 1
            });
            surface(ColliderBuilder::new(made[index].1.clone()))
        };
        for wall in &scene.walls {
            world.insert_collider(collider(Shape::Cuboid(wall.size)).translation(wall.position), None);
        }
        if let Some(hills) = &scene.hills {
            let mesh = ColliderBuilder::trimesh(hills.positions.clone(), hills.triangles.clone());
            world.insert_collider(surface(mesh.expect("the hills have triangles")), None);
        }
        for sensor in &scene.sensors {
            let shape = collider(Shape::Cuboid(sensor.size)).translation(sensor.position);
            world.insert_collider(shape.sensor(true).active_events(ActiveEvents::COLLISION_EVENTS), None);
        }
        let play = scene.play.as_ref().map(|play| (play.clone(), collider(play.shots(0)[0].shape)));

        let events = if scene.events { ActiveEvents::COLLISION_EVENTS } else { ActiveEvents::empty() };
        let mut insert = |builder, shape, mass: Option<f32>| {
            let body = world.insert_body(linked(&mut entities, builder));
            if shape == Shape::Compound {
                for part in &scene.compound {
                    let place = Pose::from_parts(part.position, part.rotation);
                    world.insert_collider(collider(Shape::Cuboid(part.size)).position(place), Some(body));
                }
            } else {
                let whole = collider(shape).active_events(events);
                world.insert_collider(mass.into_iter().fold(whole, ColliderBuilder::mass), Some(body));
            }
            body
        };
        let mut bodies = Vec::new();
        for body in &scene.bodies {
            let builder = dynamic(body).can_sleep(scene.sleep || body.asleep).sleeping(body.asleep);
            bodies.push(insert(builder, body.shape, body.mass));
        }
        let mut movers = Vec::new();
        for &mover in &scene.movers {
            let builder = RigidBodyBuilder::kinematic_position_based().translation(mover.position);
            movers.push((insert(builder, mover.shape, None), mover));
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
            let builder = linked(&mut entities, RigidBodyBuilder::kinematic_position_based().translation(position));
            walkers.push(Walker { body: world.insert(builder, ColliderBuilder::capsule_y(0.6, 0.3)).0, falling: 0.0 });
        }
        let cars = bodies.iter().filter(|_| scene.cars).map(|&body| car(body)).collect();
        let (shots, events) = (VecDeque::new(), Counter::default());
        Self { world, entities, bodies, movers, play, shots, walkers, cars, steps: 0, events }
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

    fn play(&mut self) {
        for (body, mover) in &self.movers {
            let (position, rotation) = mover.pose(self.steps + 1);
            self.world.bodies[*body].set_next_kinematic_position(Pose::from_parts(position, rotation));
        }
        let Some((play, collider)) = &self.play else { return };
        for (index, &body) in self.bodies[..play.steered].iter().enumerate() {
            let body = &mut self.world.bodies[body];
            body.set_linvel(scenes::wish(index, self.steps).with_y(body.linvel().y), true);
        }
        for shot in play.shots(self.steps) {
            self.shots.push_back(self.world.insert(linked(&mut self.entities, dynamic(shot)), collider.clone()).0);
        }
        for shot in self.shots.drain(..self.shots.len().saturating_sub(Play::MOST_SHOTS)) {
            let entity = self.world.remove_body(shot).as_ref().and_then(entity).expect("it has an entity");
            self.entities.despawn(entity).expect("nothing else despawns it");
        }
    }

    fn copy_poses(&mut self) {
        let mut transforms = self.entities.view_mut::<&mut Transform>();
        for (_, body) in self.world.active_bodies() {
            if let Some(transform) = entity(body).and_then(|entity| transforms.get_mut(entity)) {
                (transform.position, transform.rotation) = (body.position().translation, body.position().rotation);
            }
        }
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
        self.play();
        self.world.step_with_events(&(), &self.events);
        self.copy_poses();
        if let Some((play, _)) = &self.play {
            self.cast(play.rays(self.steps));
        }
        self.steps += 1;
    }

    fn poses(&self) -> Vec<scenes::Pose> {
        let handles = self.bodies.iter().chain(self.walkers.iter().map(|walker| &walker.body));
        handles.map(|&body| self.world.bodies[body].position()).map(|pose| (pose.translation, pose.rotation)).collect()
    }

    fn is_asleep(&self) -> bool {
        self.bodies.iter().all(|&body| self.world.bodies[body].is_sleeping())
    }

    fn cast(&self, rays: &[(Vec3, Vec3)]) -> usize {
        let queries = self.world.query_pipeline_with_filter(QueryFilter::new().exclude_sensors());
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
