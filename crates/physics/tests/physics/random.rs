//! A game that makes seeded random edits. What it does before a step depends only on the seed, the step's number and
//! the names in the world, so it does the same after a restore.

use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use topple_physics::ragdoll::{Control, Ragdoll, RagdollDesc, RagdollPose};

use crate::fixture::*;
use crate::ragdolls::figures::{Figure, person};

static DOLL: LazyLock<(Figure, Arc<RagdollDesc>)> = LazyLock::new(|| (person(), person().fit().into()));

pub struct Game {
    pub rig: Rig,
    pub seed: u64,
    /// Whether it also writes bad values.
    pub spoils: bool,
}

pub fn vector(random: &mut Rng, reach: f32) -> Vec3 {
    (vec3(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * reach
}

fn place(random: &mut Rng) -> Transform {
    let rotation = Quat::from_scaled_axis(vector(random, 2.0));
    Transform::from_position(vector(random, 2.5) + Vec3::Y * 3.0).with_rotation(rotation)
}

fn collider(random: &mut Rng) -> Collider {
    let size = 0.3 + random.f32() * 0.5;
    let mut collider = match random.u32(0..9) {
        8 => Collider::cone(size * 0.6, size * 1.2),
        7 => Collider::hulls(
            Decomposition::from_hulls(
                [-0.2, 0.0].map(|low| boxes(&[(Vec3::splat(low), Vec3::splat(low + 0.3))])).into(),
            )
            .unwrap(),
        ),
        0 | 1 => Collider::cuboid(vector(random, 0.2) + size),
        2 | 3 => Collider::sphere(size * 0.6),
        4 => Collider::capsule(size * 0.4, size * 1.5),
        5 => Collider::cylinder(size * 0.5, size),
        _ => Collider::hull(&[Vec3::X, Vec3::Y, Vec3::Z, -Vec3::ONE].map(|corner| corner * size)).unwrap(),
    };
    match random.u32(0..22) {
        0 | 1 => collider.sensor = true,
        2 => collider.one_way = true,
        3 => collider.kick = 2.0,
        4 => collider.surface_velocity = Vec3::X,
        5 => collider.layers = Layers::layer(random.u32(0..32)),
        6 => collider.collides_with = Layers::DEFAULT,
        7 => collider.offset = vector(random, 0.5),
        8 => collider.restitution = 0.7,
        9 | 10 => collider.rotation = Quat::from_scaled_axis(vector(random, 2.0)),
        11 | 12 => collider.rolling_friction = 0.1,
        13 => (collider.density, collider.friction_combine) = (Some(9.0), Combine::Min),
        14 => (collider.restitution, collider.restitution_combine) = (0.9, Combine::Max),
        15 => (collider.sensor, collider.detect_sensors) = (true, true),
        16 => collider.impact_threshold = Some(0.5),
        _ => {}
    }
    collider
}

fn body(random: &mut Rng) -> RigidBody {
    match random.u32(0..14) {
        0 => RigidBody::fixed(),
        1 => RigidBody::kinematic().with_velocity(vector(random, 0.5)).with_ccd(random.bool()),
        4 => RigidBody::dynamic().with_velocity(vector(random, 30.0)).with_drag(3.0).with_ccd(true),
        5 => RigidBody::dynamic().with_lock(LockedAxes::Z | LockedAxes::ROT_X | LockedAxes::ROT_Y),
        2 => RigidBody::dynamic().with_density(5.0).with_ccd(true),
        3 => RigidBody::dynamic().with_gravity_scale(0.5).with_drag(0.3),
        6 => RigidBody::dynamic().with_center_of_mass(vector(random, 0.1)).with_inertia(vec3(0.05, 0.08, 0.1)),
        7 => RigidBody::dynamic().with_mass(40.0).with_angular_velocity(vector(random, 9.0)),
        _ => RigidBody::dynamic().with_mass(0.5 + random.f32()).with_angular_drag(2.0),
    }
}

fn joint(random: &mut Rng, a: Entity, b: Entity) -> Joint {
    let b = random.bool().then_some(b);
    let mut joint = Joint::new(*random.choice(JointKind::ALL).unwrap(), a, b);
    let JointAxes { x, y, z, rot_x, rot_y, rot_z, .. } = &mut joint.axes;
    for axis in [x, y, z, rot_x, rot_y, rot_z] {
        *axis = *random.choice(&[Freedom::Locked, Freedom::Free, Freedom::Limited([-0.4, 0.6])]).unwrap();
    }
    drive(random, joint)
}

fn drive(random: &mut Rng, joint: Joint) -> Joint {
    match random.u32(0..9) {
        0 => joint.with_break_force(random.f32() * 30.0),
        1 => joint.with_limits([-0.5, 0.5]).with_motor_speed(1.0).with_motor_force(5.0),
        2 => joint.with_motor_target(random.f32() - 0.5).with_motor_damping(3.0),
        3 => joint.with_motor_rotation(Quat::from_scaled_axis(vector(random, 0.5))).with_motor_force(20.0),
        4 => joint.with_friction(random.f32() * 3.0).with_break_torque(20.0),
        5 => joint.with_motor_speed(0.0).with_swing_limit(0.6).with_swing_limit_z(0.3),
        6 => joint.with_frame_a(JointFrame::new(vector(random, 0.4), Quat::from_scaled_axis(vector(random, 2.0)))),
        _ => joint,
    }
}

fn character(random: &mut Rng) -> Character {
    match random.u32(0..4) {
        0 => Character::default(),
        1 => Character::default().with_mass(5.0).with_up(Vec3::Y + vector(random, 0.3)),
        _ => Character::default().with_mass(2.0 + 20.0 * random.f32()),
    }
}

fn spawn_car(world: &mut World, random: &mut Rng, name: Name) {
    let wheels = [(0.4, 0.6), (-0.4, 0.6), (0.4, -0.6), (-0.4, -0.6)].map(|(x, z)| vec3(x, -0.1, z));
    let (place, hub) = (Transform::from_position(vector(random, 4.0).with_y(1.0)), Name(format!("{name} hub")));
    let (body, shape) = (RigidBody::dynamic().with_mass(20.0), Collider::cuboid(vec3(0.8, 0.2, 1.6)));
    let car = world.spawn((name, place, body, shape, Vehicle::car(20.0, wheels)));
    world.spawn((hub, Transform::IDENTITY, Parent(car), FollowWheel::new(0)));
}

/// Somewhere in its walk.
fn stride(random: &mut Rng) -> RagdollPose {
    let ((figure, desc), time) = (&*DOLL, random.f32());
    desc.pose(&figure.walking(time)).after(&desc.pose(&figure.walking(time - DT)), DT)
}

impl Game {
    pub fn new(seed: u64, config: PhysicsSystemConfig) -> Self {
        let (mut rig, mut random) = (Rig::with(config), Rng::with_seed(seed));
        for x in [-50.0, 50.0] {
            rig.spawn((Name::new(format!("floor {x}")), at(x, -0.5, 0.0), Collider::cuboid(vec3(100.0, 1.0, 200.0))));
        }
        let ground = Collider::heightfield(hills(8.0, 0.3));
        rig.spawn((Name::new("floor of hills"), at(-3.0, 0.3, 0.0), ground));
        let ramp = at(2.0, 0.6, 2.0).with_rotation(Quat::from_rotation_z(0.3)).with_scale(vec3(1.0, 1.0, -2.0));
        rig.spawn((Name::new("floor that slopes"), ramp, sheet(3.0, 2), Collider::triangles()));
        // Far enough from the rest to fall asleep.
        for n in 0..3 {
            rig.spawn((
                Name::new(format!("stack {n}")),
                at(20.0, 0.5 + n as f32, 0.0),
                cube(1.0),
                RigidBody::dynamic(),
            ));
        }
        for n in 0..12 {
            rig.spawn((Name::new(format!("first {n}")), place(&mut random), collider(&mut random), body(&mut random)));
        }
        rig.sync();
        Self { rig, seed, spoils: false }
    }

    /// By name, without the floor.
    fn entities<C: hecs::Component>(&mut self) -> Vec<Entity> {
        let named = self.rig.world.query_mut::<(&Name, Entity)>().with::<&C>().into_iter();
        let mut named: Vec<(&str, Entity)> =
            named.map(|(name, entity)| (&*name.0, entity)).filter(|(name, _)| !name.starts_with("floor")).collect();
        named.sort_unstable();
        named.into_iter().map(|(_, entity)| entity).collect()
    }

    pub fn play_to(&mut self, step: u64) {
        while self.rig.physics.step_count() < step {
            self.edit();
            self.rig.run(1);
        }
    }

    pub fn edit(&mut self) {
        let step = self.rig.physics.step_count();
        let random = &mut Rng::with_seed(self.seed << 32 | step);
        self.rig.physics.set_simulating(random.u32(0..25) > 0);
        for n in 0..if random.u32(0..20) == 0 { 20 } else { random.u32(0..3) } {
            let (name, placed) = (Name::new(format!("{step}.{n}")), self.entities::<Transform>());
            match (random.choice(&placed), random.choice(&placed)) {
                (Some(&one), Some(&other)) if placed.len() > 8 => self.edit_one(random, name, one, other),
                _ => _ = self.rig.spawn((name, place(random), collider(random), body(random))),
            }
        }
    }

    fn edit_one(&mut self, random: &mut Rng, name: Name, one: Entity, other: Entity) {
        let (joints, cars, mut dolls) = (self.entities::<Joint>(), self.entities::<Vehicle>(), self.entities::<Name>());
        let bodies = self.entities::<RigidBody>();
        let Rig { world, physics, .. } = &mut self.rig;
        let is_called = |entity, test: fn(&str) -> bool| test(&world.get::<&Name>(entity).unwrap().0);
        dolls.retain(|&entity| is_called(entity, |name| name.ends_with("doll")));
        // A ragdoll is found again by the joints between its parts, so it gets no more of those.
        let may_join = one != other && ![one, other].iter().all(|&end| is_called(end, |name| name.contains('/')));
        let is_character = world.satisfies::<&Character>(one);
        let is_below =
            std::iter::successors(Some(other), |&e| Some(world.get::<&Parent>(e).ok()?.0)).any(|above| above == one);
        match random.u32(0..38) {
            0..=2 => _ = world.spawn((name, place(random), collider(random), body(random))),
            3 => _ = world.spawn((name, Transform::from_position(vector(random, 0.7)), collider(random), Parent(one))),
            4 => {
                _ = world.spawn((
                    name,
                    place(random),
                    cube(3.0),
                    *random.choice(&[Field::water().with_density(3.0), Field::radial(-5.0)]).unwrap(),
                ))
            }
            5 | 6 | 25 if may_join => _ = world.spawn((name, joint(random, one, other))),
            7..=10 => _ = world.despawn(one),
            11 => despawn_tree(world, one),
            12 => _ = world.remove_one::<Collider>(one),
            13 => _ = world.remove_one::<RigidBody>(one),
            14 if !is_character => _ = world.insert_one(one, collider(random)),
            15 if !is_character => _ = world.insert_one(one, body(random)),
            16 if !is_below => _ = world.insert(one, (Parent(other), Transform::from_position(vector(random, 1.0)))),
            17 => _ = world.remove_one::<Parent>(one),
            18 => _ = world.insert_one(one, place(random)),
            19 => {
                world.get::<&mut Transform>(one).unwrap().scale =
                    Vec3::splat(0.7 + 0.6 * random.f32()) * vec3(if random.bool() { -1.0 } else { 1.0 }, 1.0, 1.0)
            }
            20 => _ = physics.set_gravity(vector(random, 0.2) - Vec3::Y * G),
            21 => random.choice(joints).into_iter().for_each(|joint| _ = world.despawn(joint)),
            22 => physics.sync(world),
            23 => _ = world.spawn((name, Transform::from_position(place(random).position), character(random))),
            // One that has never had a good place would stay out of the scene.
            24 if self.spoils && physics.velocity(one).is_some() => {
                world.get::<&mut Transform>(one).unwrap().position.x = f32::NAN
            }
            26 => {
                let is_off = |&body: &Entity| !world.get::<&RigidBody>(body).unwrap().enabled;
                let chosen = bodies.iter().copied().find(is_off).filter(|_| random.bool()).unwrap_or(one);
                world.get::<&mut RigidBody>(chosen).into_iter().for_each(|mut body| body.enabled = !body.enabled);
            }
            27 => {
                if let Some(mut joint) = random.choice(joints).and_then(|joint| world.get::<&mut Joint>(joint).ok()) {
                    *joint = drive(random, *joint);
                }
            }
            28 | 29 if cars.is_empty() => spawn_car(world, random, name),
            28..=30 => {
                for mut car in cars.into_iter().map(|car| world.get::<&mut Vehicle>(car).unwrap()) {
                    car.pedal(2.0 * random.f32() - 1.0);
                    (car.steer, car.handbrake) = (2.0 * random.f32() - 1.0, f32::from(random.u32(0..5) == 0));
                }
            }
            31 if dolls.is_empty() => {
                let place = Transform::from_position(vector(random, 3.0).with_y(0.7));
                let root = world.spawn((Name(format!("{name} doll")), place));
                Ragdoll::spawn(world, root, DOLL.1.clone(), &stride(random)).unwrap();
            }
            31 | 32 => {
                let found = dolls.first().map(|&root| Ragdoll::<Transform>::find(world, root, DOLL.1.clone()));
                if let Some(Ok(doll)) = found {
                    let controls = [Control::Kinematic, Control::Driven(random.f32()), Control::Limp];
                    let [root, rest] = [(); 2].map(|()| *random.choice(&controls).unwrap());
                    doll.control(world, physics, &stride(random), |part| if part == 0 { root } else { rest }).unwrap();
                }
            }
            _ => {
                if let Ok(mut character) = world.get::<&mut Character>(one) {
                    character.walk = vector(random, 2.0);
                    character.jump();
                }
                if let Ok(mut body) = world.get::<&mut RigidBody>(one) {
                    match random.u32(0..5) {
                        0 => body.apply_impulse(vector(random, 3.0)),
                        1 => body.apply_force_at(vector(random, 20.0), vector(random, 3.0)),
                        2 => body.sleep(),
                        3 if self.spoils => body.velocity.y = f32::INFINITY,
                        _ => body.velocity = vector(random, 2.0),
                    }
                }
            }
        }
    }
}
