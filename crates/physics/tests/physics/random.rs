//! A game that makes seeded random edits. What it does before a step depends only on the seed, the step's number and
//! the names in the world, so it does the same after a restore.

use fastrand::Rng;

use crate::fixture::*;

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
    let mut collider = match random.u32(0..8) {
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
    match random.u32(0..16) {
        0 | 1 => collider.sensor = true,
        2 => collider.one_way = true,
        3 => collider.kick = 2.0,
        4 => collider.surface_velocity = Vec3::X,
        5 => collider.layers = Layers::layer(random.u32(0..32)),
        6 => collider.collides_with = Layers::DEFAULT,
        7 => collider.offset = vector(random, 0.5),
        8 => collider.restitution = 0.7,
        _ => {}
    }
    collider
}

fn body(random: &mut Rng) -> RigidBody {
    match random.u32(0..12) {
        0 => RigidBody::fixed(),
        1 => RigidBody::kinematic().with_velocity(vector(random, 0.5)).with_ccd(random.bool()),
        4 => RigidBody::dynamic().with_velocity(vector(random, 30.0)).with_drag(3.0).with_ccd(true),
        5 => RigidBody::dynamic().with_lock(LockedAxes::Z | LockedAxes::ROT_X | LockedAxes::ROT_Y),
        2 => RigidBody::dynamic().with_density(5.0).with_ccd(true),
        3 => RigidBody::dynamic().with_gravity_scale(0.5).with_drag(0.3),
        _ => RigidBody::dynamic().with_mass(0.5 + random.f32()).with_angular_drag(2.0),
    }
}

fn joint(random: &mut Rng, a: Entity, b: Entity) -> Joint {
    use JointKind::*;
    let b = random.bool().then_some(b);
    let joint = Joint::new(*random.choice(&[Fixed, Ball, Hinge, Slider, Rod, Rope, Spring]).unwrap(), a, b);
    match random.u32(0..4) {
        0 => joint.with_break_force(random.f32() * 30.0),
        1 => joint.with_limits([-0.5, 0.5]).with_motor_speed(1.0).with_motor_force(5.0),
        _ => joint,
    }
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
        let joints = self.entities::<Joint>();
        let Rig { world, physics, .. } = &mut self.rig;
        let is_character = world.satisfies::<&Character>(one);
        let is_below =
            std::iter::successors(Some(other), |&e| Some(world.get::<&Parent>(e).ok()?.0)).any(|above| above == one);
        match random.u32(0..27) {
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
            5 | 6 if one != other => _ = world.spawn((name, joint(random, one, other))),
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
            23 if random.bool() => {
                _ = world.spawn((name, Transform::from_position(place(random).position), Character::default()))
            }
            // One that has never had a good place would stay out of the scene.
            24 if self.spoils && physics.velocity(one).is_some() => {
                world.get::<&mut Transform>(one).unwrap().position.x = f32::NAN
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
