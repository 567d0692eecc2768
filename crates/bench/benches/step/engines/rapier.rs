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

use super::{Engine, RAY_LENGTH};
use crate::scenes::{self, ANGULAR_DRAG, Body, DENSITY, DT, FRICTION, Gameplay, Mover, Scene, Shape};

pub struct Rapier {
    world: PhysicsWorld,
    /// Each body's user data is its entity here.
    entities: World,
    bodies: Vec<RigidBodyHandle>,
    movers: Vec<(RigidBodyHandle, Mover)>,
    /// The scene's gameplay, and the collider of its shots.
    gameplay: Option<(Gameplay, ColliderBuilder)>,
    shots: VecDeque<RigidBodyHandle>,
    characters: Vec<CharacterState>,
    cars: Vec<DynamicRayCastVehicleController>,
    steps: usize,
    events: EventCounter,
}

struct CharacterState {
    body: RigidBodyHandle,
    fall_speed: f32,
}

/// Counts events. It also reads the data that Topple's events contain, so that both engines do the same work.
#[derive(Default)]
struct EventCounter(AtomicUsize);

fn car(body: RigidBodyHandle) -> DynamicRayCastVehicleController {
    let mut car = DynamicRayCastVehicleController::new(body);
    car.index_forward_axis = 2;
    for position in scenes::WHEELS {
        car.add_wheel(
            position,
            Vec3::NEG_Y,
            Vec3::NEG_X,
            scenes::SUSPENSION_TRAVEL,
            scenes::WHEEL_RADIUS,
            &WheelTuning::default(),
        );
    }
    car
}

fn dynamic(body: &Body) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(body.position).linvel(body.velocity).angular_damping(ANGULAR_DRAG)
}

/// Spawns an entity for the body, and stores it in the body's user data.
fn with_entity(entities: &mut World, body: RigidBodyBuilder) -> RigidBodyBuilder {
    let entity = entities.spawn((Transform::from_position(body.position.translation),));
    body.user_data(entity.to_bits().get().into())
}

fn entity(body: &RigidBody) -> Option<Entity> {
    Entity::from_bits(body.user_data as u64)
}

impl Rapier {
    pub fn new(scene: &Scene) -> Self {
        let mut world = PhysicsWorld::new();
        let mut entities = World::new();
        world.integration_parameters.dt = DT;
        let hull = |points: &Vec<Vec3>| SharedShape::convex_hull(points).expect("the points have volume");
        let hulls: Vec<SharedShape> = scene.hulls.iter().map(hull).collect();
        let surface =
            |collider: ColliderBuilder| collider.friction(FRICTION).restitution(scene.restitution).density(DENSITY);
        // Equal shapes share their memory, as in the other engines.
        let mut shared_shapes: Vec<(Shape, SharedShape)> = Vec::new();
        let mut collider = |shape: Shape| {
            let index = shared_shapes.iter().position(|(known, _)| *known == shape).unwrap_or_else(|| {
                let shared = match shape {
                    Shape::Cuboid(size) => SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
                    Shape::Sphere(radius) => SharedShape::ball(radius),
                    Shape::Capsule { radius, height } => SharedShape::capsule_y(height / 2.0 - radius, radius),
                    Shape::Hull(index) => hulls[index].clone(),
                    Shape::Compound => unreachable!("a compound has a collider for each part"),
                };
                shared_shapes.push((shape, shared));
                shared_shapes.len() - 1
            });
            surface(ColliderBuilder::new(shared_shapes[index].1.clone()))
        };
        for static_box in &scene.static_boxes {
            world.insert_collider(collider(Shape::Cuboid(static_box.size)).translation(static_box.position), None);
        }
        if let Some(hills) = &scene.hills {
            let mesh = ColliderBuilder::trimesh(hills.positions.clone(), hills.triangles.clone());
            world.insert_collider(surface(mesh.expect("the hills have triangles")), None);
        }
        for sensor in &scene.sensors {
            let shape = collider(Shape::Cuboid(sensor.size)).translation(sensor.position);
            world.insert_collider(shape.sensor(true).active_events(ActiveEvents::COLLISION_EVENTS), None);
        }
        let gameplay = scene.gameplay.as_ref().map(|gameplay| (gameplay.clone(), collider(gameplay.shots(0)[0].shape)));

        let events = if scene.events { ActiveEvents::COLLISION_EVENTS } else { ActiveEvents::empty() };
        let mut insert = |builder, shape, mass: Option<f32>| {
            let body = world.insert_body(with_entity(&mut entities, builder));
            if shape == Shape::Compound {
                for part in &scene.compound {
                    let pose = Pose::from_parts(part.position, part.rotation);
                    world.insert_collider(collider(Shape::Cuboid(part.size)).position(pose), Some(body));
                }
            } else {
                let mut single = collider(shape).active_events(events);
                if let Some(mass) = mass {
                    single = single.mass(mass);
                }
                world.insert_collider(single, Some(body));
            }
            body
        };
        let mut bodies = Vec::new();
        for body in &scene.bodies {
            let builder = dynamic(body).can_sleep(scene.sleep || body.asleep).sleeping(body.asleep);
            bodies.push(insert(builder, body.shape, body.mass));
        }
        for body in &scene.breakables {
            insert(dynamic(body), body.shape, body.mass);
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
        for limited_joint in &scene.limited_joints {
            let [a, b] = limited_joint.ends.map(|body| limited_joint.anchor - scene.bodies[body].position);
            let joint = match limited_joint.swing {
                // With the two swings coupled, their limit is a cone.
                Some(swing) => GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES)
                    .coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z)
                    .limits(JointAxis::AngY, [0.0, swing]),
                None => GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES),
            };
            let joint =
                joint.local_axis1(limited_joint.axis).local_axis2(limited_joint.axis).local_anchor1(b).local_anchor2(a);
            let joint = joint.limits(JointAxis::AngX, limited_joint.twist).contacts_enabled(false);
            world.insert_impulse_joint(bodies[limited_joint.ends[1]], bodies[limited_joint.ends[0]], joint);
        }
        let mut characters = Vec::new();
        for &position in &scene.characters {
            let builder =
                with_entity(&mut entities, RigidBodyBuilder::kinematic_position_based().translation(position));
            characters.push(CharacterState {
                body: world.insert(builder, ColliderBuilder::capsule_y(0.6, 0.3)).0,
                fall_speed: 0.0,
            });
        }
        let cars = bodies[..scene.cars].iter().map(|&body| car(body)).collect();
        let shots = VecDeque::new();
        let events = EventCounter::default();
        Self { world, entities, bodies, movers, gameplay, shots, characters, cars, steps: 0, events }
    }

    /// The whole world as bytes, which is how Rapier's users roll back.
    pub fn snapshot(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.world).expect("a world can be written")
    }

    /// Goes back to a snapshot. The pipeline holds only scratch memory, and keeping it is faster.
    pub fn restore(&mut self, snapshot: &[u8]) {
        let physics_pipeline = std::mem::take(&mut self.world.physics_pipeline);
        self.world =
            PhysicsWorld { physics_pipeline, ..postcard::from_bytes(snapshot).expect("the snapshot is valid") };
    }

    fn run_gameplay(&mut self) {
        for (body, mover) in &self.movers {
            let scenes::Pose { position, rotation } = mover.pose(self.steps + 1);
            self.world.bodies[*body].set_next_kinematic_position(Pose::from_parts(position, rotation));
        }
        let Some((gameplay, collider)) = &self.gameplay else { return };
        for (index, &body) in self.bodies[..gameplay.steered].iter().enumerate() {
            let body = &mut self.world.bodies[body];
            body.set_linvel(scenes::walk_velocity(index, self.steps).with_y(body.linvel().y), true);
        }
        for shot in gameplay.shots(self.steps) {
            self.shots.push_back(self.world.insert(with_entity(&mut self.entities, dynamic(shot)), collider.clone()).0);
        }
        for shot in self.shots.drain(..self.shots.len().saturating_sub(Gameplay::MAX_SHOTS)) {
            let entity = self.world.remove_body(shot).as_ref().and_then(entity).expect("a shot has an entity");
            self.entities.despawn(entity).expect("nothing else despawns a shot");
        }
    }

    fn copy_poses(&mut self) {
        let mut transforms = self.entities.view_mut::<&mut Transform>();
        for (_, body) in self.world.active_bodies() {
            if let Some(transform) = entity(body).and_then(|entity| transforms.get_mut(entity)) {
                transform.position = body.position().translation;
                transform.rotation = body.position().rotation;
            }
        }
    }

    fn drive(&mut self) {
        let PhysicsWorld { broad_phase, narrow_phase, bodies, colliders, .. } = &mut self.world;
        for (index, car) in self.cars.iter_mut().enumerate() {
            let controls = scenes::controls(index, self.steps, car.current_vehicle_speed);
            for wheel in car.wheels_mut() {
                wheel.engine_force = controls.throttle * scenes::DRIVE_FORCE / 4.0;
            }
            for wheel in &mut car.wheels_mut()[..2] {
                wheel.steering = controls.steer * scenes::MAX_STEER;
            }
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
        for (index, character) in self.characters.iter_mut().enumerate() {
            character.fall_speed += 9.81 * DT;
            let desired = (scenes::walk_velocity(index, self.steps) - Vec3::Y * character.fall_speed) * DT;
            let pose = *self.world.bodies[character.body].position();
            let queries = self.world.query_pipeline_with_filter(QueryFilter::new().exclude_rigid_body(character.body));
            let moved = controller.move_shape(DT, &queries, &capsule, &pose, desired, |_| {});
            if moved.grounded {
                character.fall_speed = 0.0;
            }
            self.world.bodies[character.body].set_next_kinematic_translation(pose.translation + moved.translation);
        }
    }
}

impl Engine for Rapier {
    fn step(&mut self) {
        self.walk();
        self.drive();
        self.run_gameplay();
        self.world.step_with_events(&(), &self.events);
        self.copy_poses();
        if let Some((gameplay, _)) = &self.gameplay {
            self.cast(gameplay.rays(self.steps));
        }
        self.steps += 1;
    }

    fn poses(&self) -> Vec<scenes::Pose> {
        let handles = self.bodies.iter().chain(self.characters.iter().map(|character| &character.body));
        handles
            .map(|&body| self.world.bodies[body].position())
            .map(|pose| scenes::Pose { position: pose.translation, rotation: pose.rotation })
            .collect()
    }

    fn is_asleep(&self) -> bool {
        self.bodies.iter().all(|&body| self.world.bodies[body].is_sleeping())
    }

    fn cast(&self, rays: &[scenes::Ray]) -> usize {
        let queries = self.world.query_pipeline_with_filter(QueryFilter::new().exclude_sensors());
        let hit = |&scenes::Ray { origin, direction }| {
            queries.cast_ray_and_get_normal(&Ray::new(origin, direction), RAY_LENGTH, true)
        };
        rays.iter().filter_map(hit).map(black_box).count()
    }

    fn events(&self) -> usize {
        self.events.0.load(Ordering::Relaxed)
    }
}

impl EventHandler for EventCounter {
    fn handle_collision_event(&self, _: &RigidBodySet, _: &ColliderSet, _: CollisionEvent, pair: Option<&ContactPair>) {
        black_box(pair.map(|pair| (pair.find_deepest_contact(), pair.total_impulse_magnitude())));
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    fn handle_contact_force_event(&self, _: f32, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: f32) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
