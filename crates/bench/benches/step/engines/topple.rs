//! Topple as a game uses it: a hecs world and `fixed_update`.

use std::collections::VecDeque;
use std::hint::black_box;

use glam::Vec3;
use hecs::{Entity, EntityBuilder, World};
use topple_physics::{
    Breakable, Character, Collider, Event, Filter, Joint, Mesh, Parent, PhysicsSystem, PhysicsSystemConfig, RigidBody,
    Transform, Unwatched, Vehicle, Wheel,
};

use super::{Engine, RAY_LENGTH};
use crate::scenes::{self, ANGULAR_DRAG, Body, DENSITY, DT, FRICTION, Gameplay, Mover, Pose, Ray, Scene, Shape};

pub struct Topple {
    pub physics: PhysicsSystem,
    pub world: World,
    bodies: Vec<Entity>,
    characters: Vec<Entity>,
    movers: Vec<(Entity, Mover)>,
    /// The scene's gameplay, and the collider of its shots.
    gameplay: Option<(Gameplay, Collider)>,
    shots: VecDeque<Entity>,
    events: usize,
}

/// Makes Topple create the process's `PxPhysics`, which it then keeps.
pub(super) fn start_physx() {
    Topple::new(&Scene::default(), 1);
}

/// A car whose suspension matches Rapier's defaults.
fn car() -> Vehicle {
    let wheel = |position: Vec3| {
        let sized = Wheel::at(position).with_radius(scenes::WHEEL_RADIUS).with_travel(scenes::SUSPENSION_TRAVEL);
        let sprung = sized.with_stiffness(5.88 * scenes::CAR_MASS).with_damping(0.85 * scenes::CAR_MASS);
        sprung.with_steered(position.z > 0.0).with_driven(true)
    };
    // Rapier applies a tenth of the tyres' roll torque.
    let vehicle = Vehicle::new(scenes::WHEELS.map(wheel)).with_max_steer(scenes::MAX_STEER).with_roll_influence(0.1);
    vehicle.with_drive_torque(scenes::DRIVE_FORCE * scenes::WHEEL_RADIUS)
}

fn rigid_body(body: &Body) -> RigidBody {
    let rigid = RigidBody::dynamic().with_velocity(body.velocity).with_angular_drag(ANGULAR_DRAG);
    match body.mass {
        Some(mass) => rigid.with_mass(mass),
        None => rigid.with_density(DENSITY),
    }
}

impl Topple {
    pub fn new(scene: &Scene, threads: usize) -> Self {
        Self::with_config(scene, |config| config.threads = threads as u32)
    }

    pub fn with_config(scene: &Scene, edit: impl FnOnce(&mut PhysicsSystemConfig)) -> Self {
        let mut topple = Self::unsynced(scene, edit);
        topple.physics.sync(&mut topple.world);
        topple
    }

    /// Builds the world, but does not sync the physics system with it.
    pub fn unsynced(scene: &Scene, edit: impl FnOnce(&mut PhysicsSystemConfig)) -> Self {
        let mut config = PhysicsSystemConfig::default();
        edit(&mut config);
        let mut physics = PhysicsSystem::new(config).expect("PhysX starts");
        physics.set_simulating(true);

        let mut world = World::new();
        let hull = |points: &Vec<Vec3>| Collider::hull(points).expect("the points are valid");
        let hulls: Vec<Collider> = scene.hulls.iter().map(hull).collect();
        let surface = |collider: Collider| collider.with_friction(FRICTION).with_restitution(scene.restitution);
        let collider = |shape| {
            let collider = match shape {
                Shape::Cuboid(size) => Collider::cuboid(size),
                Shape::Sphere(radius) => Collider::sphere(radius),
                Shape::Capsule { radius, height } => Collider::capsule(radius, height),
                Shape::Hull(index) => hulls[index].clone(),
                Shape::Compound => unreachable!("a compound has a collider for each part"),
            };
            surface(collider)
        };
        let spawn = |world: &mut World, entity: &mut EntityBuilder, shape| {
            if shape != Shape::Compound {
                return world.spawn(entity.add(collider(shape)).build());
            }
            let body = world.spawn(entity.build());
            for part in &scene.compound {
                let transform = Transform::from_position(part.position).with_rotation(part.rotation);
                world.spawn((transform, Parent(body), collider(Shape::Cuboid(part.size))));
            }
            body
        };
        for sensor in &scene.sensors {
            world.spawn((Transform::from_position(sensor.position), Collider::cuboid(sensor.size).with_sensor(true)));
        }
        for static_box in &scene.static_boxes {
            world.spawn((Transform::from_position(static_box.position), collider(Shape::Cuboid(static_box.size))));
        }
        if let Some(hills) = &scene.hills {
            let mesh = Mesh::new(hills.positions.clone(), hills.triangles.clone()).expect("the mesh is valid");
            world.spawn((Transform::IDENTITY, mesh, surface(Collider::triangles())));
        }

        let mut bodies = Vec::with_capacity(scene.bodies.len());
        let mut entity = EntityBuilder::new();
        for body in &scene.bodies {
            let mut rigid = rigid_body(body).with_can_sleep(scene.sleep || body.asleep).with_events(scene.events);
            if body.asleep {
                rigid.sleep();
            }
            entity.add(Transform::from_position(body.position)).add(rigid);
            if scene.unwatched {
                entity.add(Unwatched);
            }
            if bodies.len() < scene.cars {
                entity.add(car());
            }
            bodies.push(spawn(&mut world, &mut entity, body.shape));
        }
        for body in &scene.breakables {
            let breakable = Breakable::new(scenes::BREAKING_IMPULSE);
            entity.add(Transform::from_position(body.position)).add(rigid_body(body)).add(breakable);
            spawn(&mut world, &mut entity, body.shape);
        }
        let mut movers = Vec::new();
        for &mover in &scene.movers {
            entity.add(Transform::from_position(mover.position)).add(RigidBody::kinematic());
            movers.push((spawn(&mut world, &mut entity, mover.shape), mover));
        }
        for joint in &scene.joints {
            world.spawn((Joint::ball(bodies[joint.a], joint.b.map(|b| bodies[b]), joint.anchor),));
        }
        for limited_joint in &scene.limited_joints {
            let [a, b] = limited_joint.ends.map(|end| bodies[end]);
            let joint = match limited_joint.swing {
                Some(swing) => {
                    Joint::ball(a, b, limited_joint.anchor).with_axis(limited_joint.axis).with_swing_limit(swing)
                }
                None => Joint::hinge(a, b, limited_joint.anchor, limited_joint.axis),
            };
            world.spawn((joint.with_limits(limited_joint.twist),));
        }
        let mut character = Character::new(0.3, 1.8);
        character.mass = scene.character_mass;
        let place = |&position: &Vec3| world.spawn((Transform::from_position(position), character.clone()));
        let characters = scene.characters.iter().map(place).collect();
        let gameplay = scene.gameplay.as_ref().map(|gameplay| (gameplay.clone(), collider(gameplay.shots(0)[0].shape)));
        Self { physics, world, bodies, characters, movers, gameplay, shots: VecDeque::new(), events: 0 }
    }

    /// Runs the gameplay of one step.
    fn run_gameplay(&mut self, step: usize) {
        for (index, &character) in self.characters.iter().enumerate() {
            self.world.query_one_mut::<&mut Character>(character).expect("the entity is a character").walk =
                scenes::walk_velocity(index, step);
        }
        for (index, car) in self.world.query_mut::<&mut Vehicle>().into_iter().enumerate() {
            let controls = scenes::controls(index, step, car.speed());
            car.throttle = controls.throttle;
            car.steer = controls.steer;
        }
        for (entity, mover) in &self.movers {
            let transform = self.world.query_one_mut::<&mut Transform>(*entity).expect("the mover has a transform");
            let pose = mover.pose(step + 1);
            transform.position = pose.position;
            transform.rotation = pose.rotation;
        }
        let Some((gameplay, collider)) = &self.gameplay else { return };
        for (index, &entity) in self.bodies[..gameplay.steered].iter().enumerate() {
            let body = self.world.query_one_mut::<&mut RigidBody>(entity).expect("the entity is a body");
            body.velocity = scenes::walk_velocity(index, step).with_y(body.velocity.y);
        }
        for shot in gameplay.shots(step) {
            let parts = (Transform::from_position(shot.position), rigid_body(shot), collider.clone());
            self.shots.push_back(self.world.spawn(parts));
        }
        for shot in self.shots.drain(..self.shots.len().saturating_sub(Gameplay::MAX_SHOTS)) {
            self.world.despawn(shot).expect("nothing else despawns a shot");
        }
    }
}

impl Engine for Topple {
    fn step(&mut self) {
        let step = self.physics.step_count() as usize;
        self.run_gameplay(step);
        self.physics.fixed_update(&mut self.world, DT).expect("the step is valid");
        let is_counted = |event: &&Event| !matches!(event, Event::Sleep(_) | Event::Wake(_));
        self.events += self.physics.events().iter().filter(is_counted).count();
        if let Some((gameplay, _)) = &self.gameplay {
            self.cast(gameplay.rays(step));
        }
    }

    fn poses(&self) -> Vec<Pose> {
        assert!(self.physics.standing_problems().is_empty(), "Topple refused a part of the scene");
        let transform = |&entity: &Entity| *self.world.get::<&Transform>(entity).expect("nothing is despawned");
        self.bodies
            .iter()
            .chain(&self.characters)
            .map(transform)
            .map(|Transform { position, rotation, .. }| Pose { position, rotation })
            .collect()
    }

    fn is_asleep(&self) -> bool {
        self.bodies.iter().all(|&body| self.world.get::<&RigidBody>(body).is_ok_and(|body| body.is_sleeping()))
    }

    fn cast(&self, rays: &[Ray]) -> usize {
        let filter = Filter::default();
        let hit = |&Ray { origin, direction }| self.physics.cast_ray(origin, direction, RAY_LENGTH, &filter);
        rays.iter().filter_map(hit).map(black_box).count()
    }

    fn events(&self) -> usize {
        self.events
    }
}
