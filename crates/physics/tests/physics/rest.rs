//! What has settled falls asleep, and what still goes somewhere does not.

use fastrand::Rng;

use crate::fixture::*;
use crate::random::vector;

fn sleeps_within(rig: &mut Rig, bodies: &[Entity], seconds: u32) -> bool {
    (0..seconds).any(|_| {
        rig.run(60);
        bodies.iter().all(|&body| rig.body(body).is_sleeping())
    })
}

fn tower(exact: bool, height: u8) -> (Rig, Vec<Entity>) {
    let mut rig = Rig::with(config(|config| config.exact = exact));
    rig.add_floor();
    let cubes = (0..height).map(|n| rig.dynamic(at(0.0, 0.5 + f32::from(n), 0.0), cube(1.0))).collect();
    (rig, cubes)
}

#[test]
fn a_tall_stack_falls_asleep_upright_in_an_exact_run_too() {
    for (exact, height) in [(false, 10), (true, 5), (true, 10), (true, 15)] {
        let (mut rig, cubes) = tower(exact, height);
        assert!(sleeps_within(&mut rig, &cubes, 5), "{height} high");
        near(rig.pos(cubes[cubes.len() - 1]), Vec3::Y * (f32::from(height) - 0.5), 0.04);
    }
}

#[test]
fn a_restored_stack_falls_asleep_in_the_same_step() {
    let (mut whole, cubes) = tower(true, 10);
    let saves: Vec<Save> = whole.track(120, |rig| rig.physics.save(&rig.world));
    assert!(whole.body(cubes[0]).is_sleeping());
    for save in saves.iter().step_by(17) {
        let mut rig = Rig::new();
        rig.physics.load(&mut rig.world, &Save::from_bytes(&save.to_bytes()).unwrap()).unwrap();
        rig.run(120 - save.step() as u32);
        assert_eq!(rig.physics.state_hash(), whole.physics.state_hash(), "from step {}", save.step());
    }
}

#[test]
fn a_jumbled_heap_falls_asleep() {
    for exact in [false, true] {
        let (mut random, mut rig) = (Rng::with_seed(1), Rig::with(config(|config| config.exact = exact)));
        rig.add_floor();
        for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            rig.spawn((Transform::from_position(side * 3.0), Collider::cuboid(12.0 - side.abs() * 11.0)));
        }
        let drop = |n: u8| {
            let place = Vec3::from([n % 3, n / 9, n / 3 % 3].map(f32::from)) * 1.5 + vec3(-1.5, 1.0, -1.5);
            let turn = Quat::from_scaled_axis(vector(&mut random, 2.0));
            rig.dynamic(Transform::from_position(place).with_rotation(turn), cube(0.8))
        };
        let heap: Vec<Entity> = (0..135).map(drop).collect();
        assert!(sleeps_within(&mut rig, &heap, if exact { 40 } else { 20 }), "exact: {exact}");
    }
}

/// Both go at twice the sleep speed, which is well under that for a body that trembles.
#[test]
fn a_slow_glide_and_a_slow_turn_go_on() {
    let mut rig = Rig::space();
    let speed = 2.0 * rig.physics.config().solver.sleep_speed;
    let free = || RigidBody::dynamic().with_angular_drag(0.0);
    // A plank's radius of gyration is its length over √12.
    let spin = speed / (20.0 / 12f32.sqrt());
    let glider = rig.spawn((at(0.0, 30.0, 0.0), cube(1.0), free().with_velocity(Vec3::X * speed)));
    let plank = Collider::cuboid(vec3(20.0, 0.1, 0.1));
    let plank = rig.spawn((Transform::IDENTITY, plank, free().with_angular_velocity(Vec3::Y * spin)));
    rig.run(600);
    near(rig.pos(glider).x, 10.0 * speed, 1e-3);
    near(rig.body(plank).angular_velocity.y, spin, 1e-4);
}

#[test]
fn a_slow_slide_on_ice_goes_on_in_an_exact_run() {
    let mut rig = Rig::with(config(|config| config.exact = true));
    rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(9.0, 1.0, 9.0)).with_friction(0.0)));
    let sliding = RigidBody::dynamic().with_velocity(Vec3::X * 0.04);
    let puck = rig.spawn((at(0.0, 0.5, 0.0), cube(1.0).with_friction(0.0), sliding));
    rig.run(600);
    near(rig.pos(puck).x, 0.4, 0.01);
}

/// A swing of 3 cm on an arm of 1 m is at most 0.09 m/s. The body's origin is at the bob, or at the pivot.
#[test]
fn a_small_swing_goes_on() {
    for origin in [0.0, 1.0] {
        let (mut rig, lean) = (Rig::new(), Quat::from_rotation_z(0.03));
        let place = Transform::from_position(lean * Vec3::Y * (origin - 1.0)).with_rotation(lean);
        let bob = Collider::sphere(0.05).with_offset(Vec3::NEG_Y * origin);
        let bob = rig.spawn((place, bob, RigidBody::dynamic().with_angular_drag(0.0)));
        rig.spawn((Joint::hinge(bob, None, Vec3::ZERO, Vec3::Z),));
        rig.run(240);
        let swing = rig.track(120, |rig| rig.physics.center_of_mass(bob).unwrap().x);
        near(greatest(swing), 0.03, 0.005);
        assert!(!rig.body(bob).is_sleeping());
    }
}

#[test]
fn a_tiny_top_spins_on() {
    let mut rig = Rig::space();
    let spinning = RigidBody::dynamic().with_angular_drag(0.0).with_angular_velocity(Vec3::Y * 10.0);
    let top = rig.spawn((Transform::IDENTITY, Collider::sphere(0.01), spinning));
    rig.run(300);
    near(rig.body(top).angular_velocity.y, 10.0, 0.01);
}

#[test]
fn a_cart_that_carries_another_body_falls_asleep() {
    for exact in [false, true] {
        let (mut rig, cart) = tower(exact, 1);
        rig.spawn((Parent(cart[0]), at(0.0, 0.9, 0.0), RigidBody::kinematic(), cube(1.0), Field::radial(0.0)));
        assert!(sleeps_within(&mut rig, &cart, 5), "with a field, exact: {exact}");
        let (mut rig, cart) = tower(exact, 1);
        rig.spawn((Parent(cart[0]), at(0.0, 1.045, 0.0), RigidBody::fixed(), cube(1.0)));
        assert!(sleeps_within(&mut rig, &cart, 5), "with a static body, exact: {exact}");
    }
}

#[test]
fn a_body_that_flies_past_wakes_no_sleeper_however_often_it_is_paused() {
    let (mut rig, cubes) = tower(false, 1);
    rig.run_until_asleep(cubes[0]);
    let flying = RigidBody::dynamic().with_gravity_scale(0.0).with_velocity(Vec3::X * 10.0);
    rig.spawn((at(-3.0, 0.7, 0.0), cube(0.5).with_collides_with(Layers::NONE), flying));
    for _ in 0..40 {
        for simulating in [false, true] {
            rig.physics.set_simulating(simulating);
            rig.run(1);
            assert!(rig.body(cubes[0]).is_sleeping());
        }
    }
}

#[test]
fn barrels_that_roll_slowly_side_by_side_get_no_more_iterations() {
    let mut rig = Rig::floor();
    let lying = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let body = RigidBody::dynamic().with_velocity(Vec3::X * 0.12).with_angular_velocity(Vec3::NEG_Z * 0.6);
    let barrels = [0.0, 0.8]
        .map(|z| rig.spawn((at(0.0, 0.2, z).with_rotation(lying), Collider::capsule(0.2, 0.8), body.clone())));
    let stats = rig.track(180, |rig| rig.physics.stats());
    assert!(stats.iter().all(|stats| stats.iterations <= 8), "{:?}", stats.last());
    assert_eq!(stats[179].islands, 1);
    assert!(barrels.iter().all(|&barrel| rig.pos(barrel).x > 0.25));
}

#[test]
fn a_checkpoint_keeps_the_iterations_of_an_island() {
    let mut rig = Rig::with(config(|config| config.exact = true));
    rig.add_floor();
    let awake = RigidBody::dynamic().with_can_sleep(false);
    rig.spawn((at(0.0, 0.5, 0.0), cube(1.0), awake.clone().with_mass(1.0)));
    rig.spawn((at(0.0, 1.5, 0.0), cube(1.0), awake.with_mass(100.0)));
    // A mass ratio of 100 needs 6·√100.
    assert_eq!(rig.track(30, |rig| rig.physics.stats().iterations), [60; 30]);
}
