//! Water among other things, against Archimedes.

use fastrand::Rng;

use crate::fixture::*;

pub fn between(random: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

pub fn within(random: &mut Rng, bound: f32) -> Vec3 {
    Vec3::from_array([0; 3].map(|_| between(random, -bound, bound)))
}

fn lake() -> (Rig, Entity) {
    let mut rig = Rig::new();
    let water = rig.spawn((at(0.0, -10.0, 0.0), Collider::cuboid(vec3(400.0, 20.0, 400.0)), Field::water()));
    (rig, water)
}

fn weighing(mass: f32) -> RigidBody {
    RigidBody::dynamic().with_mass(mass)
}

/// A box, a ball or a cylinder that can say which points it holds.
struct Solid {
    kind: u8,
    half: Vec3,
    pose: Transform,
}

impl Solid {
    fn random(random: &mut Rng, size: f32, spread: f32) -> Self {
        let half = (within(random, 0.3) + 0.7) * size;
        let pose = Transform::from_position(within(random, spread));
        Self { kind: random.u8(..3), half, pose: pose.with_rotation(Quat::from_scaled_axis(within(random, 2.0))) }
    }

    fn collider(&self) -> Collider {
        match self.kind {
            0 => Collider::cuboid(2.0 * self.half),
            1 => Collider::sphere(self.half.x),
            _ => Collider::cylinder(self.half.x, 2.0 * self.half.y),
        }
    }

    fn holds(&self, point: Vec3) -> bool {
        let local = self.pose.rotation.inverse() * (point - self.pose.position);
        match self.kind {
            0 => local.abs().cmple(self.half).all(),
            1 => local.length() <= self.half.x,
            _ => local.with_y(0.0).length() <= self.half.x && local.y.abs() <= self.half.y,
        }
    }
}

#[test]
fn the_submerged_volume_is_what_a_body_shares_with_the_union_of_the_waters() {
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let mut rig = Rig::new();
        let waters: Vec<_> = (0..=seed % 4).map(|_| Solid::random(&mut random, 2.0, 1.3)).collect();
        for water in &waters {
            rig.spawn((water.pose, water.collider(), Field::water()));
        }
        let solid = Solid::random(&mut random, 1.0, 0.0);
        let body = rig.dynamic(solid.pose, solid.collider());
        rig.sync();

        const SAMPLES: usize = 20_000;
        let points = (0..SAMPLES).map(|_| solid.pose.rotation * within(&mut random, 1.0));
        let inside: Vec<_> = points.filter(|&point| solid.holds(point)).collect();
        let wet = inside.iter().filter(|&&point| waters.iter().any(|water| water.holds(point)));
        let volume_of = |count: usize| 8.0 * count as f32 / SAMPLES as f32;
        let tolerance = 0.05 * volume_of(inside.len()) + 0.02;
        near(rig.physics.submerged_volume(body).unwrap(), volume_of(wet.count()), tolerance);
    }
}

#[test]
fn where_four_waters_overlap_wood_keeps_its_level_and_rock_sinks() {
    let mut rig = Rig::new();
    for (x, z) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
        rig.spawn((at(9.8 * x, -10.0, 9.8 * z), cube(20.0), Field::water()));
    }
    let wood = RigidBody::dynamic().with_density(700.0);
    let wood = rig.spawn((at(0.0, -0.2, 0.0), Collider::cuboid(vec3(2.0, 1.0, 2.0)), wood));
    let rock = rig.spawn((at(0.0, -3.0, 0.0), cube(1.0), RigidBody::dynamic().with_density(2500.0)));
    rig.run(180);
    near(rig.pos(wood), Vec3::Y * -0.2, 0.002);
    near(rig.vel(rock).y, -0.6 * G / 2.0, 0.06);
}

#[test]
fn a_raft_of_any_mass_carries_what_it_displaces() {
    for (raft_mass, cargo_mass, hertz) in
        [(1.0, 300.0, 60.0), (5.0, 900.0, 30.0), (60.0, 1500.0, 60.0), (1.0, 20.0, 120.0)]
    {
        let (mut rig, _) = lake();
        let raft = rig.spawn((at(0.0, 0.25, 0.0), Collider::cuboid(vec3(3.0, 0.5, 2.0)), weighing(raft_mass)));
        let cargo = rig.spawn((at(0.1, 0.75, 0.0), Collider::cuboid(vec3(1.0, 0.5, 1.0)), weighing(cargo_mass)));
        rig.run_at(hertz, 10.0);
        let displaced = (raft_mass + cargo_mass) / 1000.0;
        near(rig.physics.submerged_volume(raft).unwrap(), displaced, 0.03 * displaced);
        near(rig.pos(cargo).y - rig.pos(raft).y, 0.5, 0.02);
        assert!(rig.body(raft).is_sleeping(), "{raft_mass} kg under {cargo_mass} kg");
    }
}

#[test]
fn a_hull_that_is_pushed_at_an_angle_goes_along_its_length() {
    let (mut rig, _) = lake();
    let body = RigidBody::dynamic().with_density(400.0).with_acceleration(vec3(2.0, 0.0, 2.0));
    let hull = rig.spawn((at(0.0, 0.08, 0.0), Collider::cuboid(vec3(2.0, 0.8, 8.0)), body));
    rig.run(300);
    // Along its length it has the field's drag, and its side is four times as large as its bow.
    near(rig.vel(hull).z, 1.0, 0.05);
    near(rig.vel(hull).x, 0.25, 0.04);
}

#[test]
fn an_open_hull_floats_on_the_air_in_it_and_keeps_its_cargo_dry() {
    let (mut rig, _) = lake();
    let boat = rig.spawn((at(0.0, 0.2, 0.0), weighing(2000.0)));
    let inside = Collider::cuboid(vec3(3.0, 1.0, 4.0)).with_displacement(Displacement::Only);
    rig.spawn((Transform::IDENTITY, Parent(boat), inside));
    rig.spawn((at(0.0, -0.475, 0.0), Parent(boat), Collider::cuboid(vec3(3.0, 0.05, 4.0))));
    let cargo = rig.spawn((at(0.0, 0.0, 0.0), Collider::cuboid(vec3(2.0, 0.5, 2.0)), weighing(1600.0)));
    rig.run(400);
    near(rig.pos(boat).y, 0.5 - 3.6 / 12.0, 0.005);
    near(rig.pos(cargo).y - rig.pos(boat).y, -0.2, 0.005);
    near(rig.physics.submerged_volume(cargo).unwrap(), 0.0, 1e-3);
}

#[test]
fn a_collider_that_displaces_nothing_falls_freely() {
    let (mut rig, _) = lake();
    let net = rig.dynamic(at(0.0, -1.0, 0.0), cube(1.0).with_displacement(Displacement::None));
    rig.run(30);
    near(rig.vel(net).y, -0.5 * G, 1e-3);
}

#[test]
fn a_buoy_rides_a_swell_and_a_ship_ignores_ripples() {
    let (mut rig, water) = lake();
    rig.world.insert_one(water, Waves::new([Wave::new(0.5, 40.0).with_heading(0.5)])).unwrap();
    let half_sunk = || RigidBody::dynamic().with_density(500.0);
    let buoy = rig.spawn((Transform::IDENTITY, Collider::cuboid(vec3(1.0, 0.3, 1.0)), half_sunk()));
    rig.run(120);
    let above_surface =
        |rig: &Rig| rig.pos(buoy).y - rig.edit::<Waves>(water).height_at(rig.pos(buoy).x, rig.pos(buoy).z);
    let track = rig.track(320, |rig| (rig.pos(buoy).y, above_surface(rig)));
    near(greatest(track.iter().map(|pair| pair.0)), 0.5, 0.05);
    near(greatest(track.iter().map(|pair| pair.1.abs())), 0.0, 0.04);

    rig.world.despawn(buoy).unwrap();
    *rig.edit::<Waves>(water) = Waves::new([Wave::new(0.1, 2.0)]);
    let ship = rig.spawn((Transform::IDENTITY, Collider::cuboid(vec3(6.0, 2.0, 20.0)), half_sunk()));
    near(greatest(rig.track(90, |rig| rig.pos(ship).y.abs())), 0.0, 0.01);
}

#[test]
fn waves_and_light_bodies_rewind_exactly() {
    let mut rig = Rig::with(config(|config| (config.exact, config.history) = (true, 200)));
    let waves = Waves::new([Wave::new(0.3, 12.0), Wave::new(0.1, 5.0).with_heading(1.0)]);
    let water = rig.spawn((at(0.0, -10.0, 0.0), cube(20.0), Field::water(), waves));
    rig.spawn((at(0.0, 0.3, 0.0), Collider::cuboid(vec3(3.0, 0.5, 2.0)), weighing(3.0)));
    rig.spawn((at(0.0, 0.9, 0.0), cube(0.6), weighing(100.0)));
    rig.run(37);
    let play = |rig: &mut Rig| rig.track(70, |rig| (rig.physics.state_hash(), rig.edit::<Waves>(water).clone()));
    let first = play(&mut rig);
    rig.physics.rewind(&mut rig.world, 37).unwrap();
    assert!(play(&mut rig) == first);
}

#[test]
fn a_pool_in_a_steady_carrier_plays_as_it_does_at_rest() {
    for seed in 0..6 {
        let play = |speed: f32| {
            let mut random = Rng::with_seed(seed);
            let velocity = within(&mut random, 1.0).normalize() * speed;
            let mut rig = Rig::new();
            let carrier = rig.spawn((Transform::IDENTITY, RigidBody::kinematic().with_velocity(velocity)));
            let water = Field::water().with_flow(within(&mut random, 0.5).with_y(0.0));
            let waves = Waves::new([Wave::new(0.1 * (seed % 2) as f32, 9.0)]);
            rig.spawn((at(0.0, -4.0, 0.0), Parent(carrier), Collider::cuboid(vec3(24.0, 8.0, 8.0)), water, waves));
            let floats = [-7.0, 0.0, 7.0].map(|x| {
                let solid = Solid::random(&mut random, 0.8, 0.8);
                let body =
                    RigidBody::dynamic().with_density(between(&mut random, 100.0, 1500.0)).with_velocity(velocity);
                rig.spawn((at(x, 0.0, 0.0) * solid.pose, solid.collider(), body))
            });
            rig.run(120);
            floats.map(|float| rig.pos(float) - rig.pos(carrier))
        };
        for (carried, at_rest) in play(50.0).into_iter().zip(play(0.0)) {
            near(carried, at_rest, 0.05);
        }
    }
}

#[test]
fn a_character_swims_on_a_swell_and_stands_dry_in_a_hull() {
    let (mut rig, water) = lake();
    rig.world.insert_one(water, Waves::new([Wave::new(0.5, 60.0).with_speed(4.0)])).unwrap();
    let swimmer = rig.spawn((at(9.0, -0.45, 0.0), Character::default().with_mass(80.0)));
    rig.spawn((at(0.0, -3.0, 0.0), cube(4.0).with_displacement(Displacement::Only)));
    rig.spawn((at(0.0, -5.0, 0.0), Collider::cuboid(vec3(4.0, 0.2, 4.0))));
    let passenger = rig.spawn((at(0.0, -4.0, 0.0), Character::default().with_mass(80.0)));
    rig.run(225);
    near(rig.pos(swimmer).y, -0.95, 0.1);
    near(rig.pos(passenger).y, -4.0, 0.05);
    assert!(!rig.edit::<Character>(passenger).is_swimming());
}
