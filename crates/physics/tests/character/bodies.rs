//! Moving walls, crates, sensors and other characters.

use crate::fixture::*;

#[test]
fn a_moving_wall_pushes_it() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        let pusher = stage.block(vec3(-2.0, 0.0, -5.0), vec3(-1.0, 3.0, 5.0));
        stage.world.insert_one(pusher, RigidBody::kinematic().with_velocity(Vec3::X * 6.0)).unwrap();
        stage.run_grounded(60);
        stage.expect_feet(Vec3::X * 5.3, 2e-3);
    }
}

#[test]
fn pushes_a_crate_as_its_mass_allows() {
    // 300 N against a friction of half the weight, for two seconds, and no faster than the walk.
    let pushed = |mass: f32| 0.5 * (300.0 / mass - 0.5 * GRAVITY) * 4.0;
    for (mass, expected, tolerance) in [(2.0, 6.0, 0.25), (50.0, pushed(50.0), 0.15), (100.0, 0.0, 0.02)] {
        let mut stage = Stage::new();
        let body = RigidBody::dynamic().with_mass(mass);
        let crate_ = stage.world.spawn((Transform::from_xyz(0.81, 0.5, 0.0), Collider::cuboid(Vec3::ONE), body));
        stage.walk(3.0, 0.0);
        stage.run_grounded(120);
        near(stage.position(crate_).x - 0.81, expected, tolerance);
        near(stage.position(crate_).y, 0.5, 0.01);
        near(stage.position(crate_).x - stage.feet().x, 0.8, 0.1);
    }
}

#[test]
fn sets_off_a_sensor_once_even_while_crouching_in_it() {
    let mut stage = Stage::new();
    let sensor = stage.world.spawn((Transform::from_xyz(2.0, 0.5, 0.0), Collider::cuboid(Vec3::ONE).with_sensor(true)));
    let (other, mut events) = (stage.hero, Vec::new());
    stage.walk(2.0, 0.0);
    stage.watch(120, |stage| {
        let crouch = stage.physics.step_count() % 20 > 10;
        stage.set(|hero| hero.crouch = crouch);
        events.extend_from_slice(stage.physics.events());
    });
    let [Event::SensorBegin { sensor: entered, body, .. }, Event::SensorEnd { sensor: left, .. }] = events[..] else {
        panic!("{events:?}");
    };
    assert_eq!((entered, left, body), (sensor, sensor, other));
    stage.expect_feet(Vec3::X * 4.0, 1e-3);
}

#[test]
fn characters_block_one_another_and_part_if_spawned_together() {
    let mut stage = Stage::new();
    let other = stage.world.spawn((Transform::from_xyz(3.0, 0.9, 0.0), Character::default()));
    stage.edit(other, |other: &mut Character| other.walk = Vec3::NEG_X * 20.0);
    stage.walk(20.0, 0.0);
    stage.run_grounded(30);
    near(stage.position(other).x - stage.feet().x, 0.6, 1e-3);

    let mut stage = Stage::new();
    let twin = stage.world.spawn((Transform::from_xyz(0.0, 0.9, 0.0), Character::default()));
    stage.run(2);
    near(stage.position(twin).xz().distance(stage.feet().xz()), 0.6, 1e-3);
}

#[test]
fn landing_on_a_crate_does_not_kick_it() {
    let mut stage = Stage::new();
    let size = vec3(4.0, 0.5, 4.0);
    let crate_ = stage.world.spawn((Transform::from_xyz(0.0, 0.25, 0.0), Collider::cuboid(size), RigidBody::dynamic()));
    stage.edit(crate_, |at: &mut Transform| at.rotation = Quat::from_rotation_z(1e-3));
    stage.put_feet(vec3(-1.0, 0.52, 0.0));
    stage.walk(3.0, 0.0);
    stage.run(30);
    assert!(stage.grounded());
    near(stage.position(crate_).xz().length(), 0.0, 1e-3);
}

#[test]
fn what_it_carries_is_not_in_its_way() {
    let mut stage = Stage::new();
    let held = (Transform::from_xyz(0.5, 0.0, 0.0), Collider::cuboid(Vec3::splat(0.5)), RigidBody::kinematic());
    let held = stage.world.spawn(held);
    stage.world.insert_one(held, Parent(stage.hero)).unwrap();
    stage.run(30);
    stage.expect_feet(Vec3::ZERO, 1e-3);
    stage.walk(3.0, 0.0);
    stage.run(60);
    stage.expect_feet(Vec3::X * 3.0, 1e-3);
}
