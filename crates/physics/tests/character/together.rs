//! A character among carriers, props, fast things and other characters.

use crate::fixture::*;

fn person(mass: f32, walk: Vec3) -> Character {
    let mut person = Character::default().with_mass(mass);
    person.walk = walk;
    person
}

#[test]
fn it_kicks_a_football_ahead() {
    let mut stage = Stage::new();
    let ball = (Transform::from_xyz(2.0, 0.11, 0.0), RigidBody::dynamic().with_mass(0.43), Collider::sphere(0.11));
    let ball = stage.world.spawn(ball);
    stage.walk(4.0, 0.0);
    near(stage.peak(90), 0.0, 0.01);
    assert!(stage.position(ball).x > stage.feet().x.max(4.0));
}

#[test]
fn it_does_not_stop_a_rising_deck_that_it_lands_on() {
    for mass in [None, Some(80.0)] {
        let mut stage = Stage::empty(Make::Boxes);
        let deck = stage.block(vec3(-5.0, -4.0, -5.0), vec3(5.0, -3.0, 5.0));
        let body = RigidBody::dynamic().with_mass(1e6).with_gravity_scale(0.0).with_velocity(Vec3::Y * 4.0);
        stage.world.insert_one(deck, body).unwrap();
        stage.set(|hero| hero.mass = mass);
        stage.watch(60, |stage| near(stage.velocity(deck).y, 4.0, 0.01));
        stage.expect_feet(stage.position(deck) + Vec3::Y * 0.5, 0.02);
    }
}

#[test]
fn a_winch_feels_only_the_weight_of_its_rider() {
    for (mass, deck_mass) in [(None, 500.0), (Some(80.0), 500.0), (Some(80.0), 20.0)] {
        let mut stage = Stage::empty(Make::Boxes);
        let deck = stage.block(vec3(-1.0, -0.2, -1.0), vec3(1.0, 0.0, 1.0));
        stage.world.insert_one(deck, RigidBody::dynamic().with_mass(deck_mass)).unwrap();
        let winch = stage.world.spawn((Joint::slider(deck, None, Vec3::Y).with_motor_speed(0.0),));
        stage.set(|hero| hero.mass = mass);
        stage.run(10);
        stage.edit(winch, |joint: &mut Joint| joint.motor_speed = Some(2.0));
        stage.run(40);
        let weight = (deck_mass + mass.unwrap_or(0.0)) * GRAVITY;
        stage.watch(30, |stage| near(stage.physics.joint_state(winch).unwrap().force.y, weight, 0.1 * weight));
        stage.expect_feet(stage.position(deck) + Vec3::Y * 0.1, 0.02);
    }
}

#[test]
fn its_weight_goes_through_a_light_prop_to_the_deck() {
    let mut stage = Stage::empty(Make::Boxes);
    let deck = stage.block(vec3(-1.0, -0.5, -1.0), vec3(1.0, -0.3, 1.0));
    let mut body = RigidBody::dynamic().with_mass(100.0);
    body.can_sleep = false;
    stage.world.insert_one(deck, body).unwrap();
    let mount = stage.world.spawn((Joint::fixed(deck, None),));
    let box_ = RigidBody::dynamic().with_mass(2.0);
    stage.world.spawn((Transform::from_xyz(0.0, -0.15, 0.0), box_, Collider::cuboid(vec3(0.5, 0.3, 0.5))));
    stage.set(|hero| hero.mass = Some(80.0));
    stage.run(90);
    near(stage.physics.joint_state(mount).unwrap().force.y, 182.0 * GRAVITY, 90.0);
}

#[test]
fn a_thin_fast_wall_sweeps_it_along() {
    for speed in [25.0, 100.0] {
        for make in MAKES {
            let mut stage = Stage::of(make);
            let wall = stage.block(vec3(-3.05, 0.0, -5.0), vec3(-3.0, 3.0, 5.0));
            stage.world.insert_one(wall, RigidBody::kinematic().with_velocity(Vec3::X * speed)).unwrap();
            stage.run(15);
            stage.expect_feet(Vec3::X * (0.25 * speed - 2.7), 0.01);
        }
    }
}

#[test]
fn it_keeps_the_speed_of_ground_that_vanishes() {
    let mut stage = Stage::empty(Make::Boxes);
    let deck = stage.ledge(-5.0, 0.0);
    stage.world.insert_one(deck, RigidBody::kinematic().with_velocity(Vec3::X * 30.0)).unwrap();
    stage.run(5);
    stage.world.despawn(deck).unwrap();
    stage.run(2);
    near(stage.velocity(stage.hero).x, 30.0, 0.01);
}

#[test]
fn two_that_have_a_mass_move_at_their_common_speed() {
    for (pusher, pushed) in [(150.0, 25.0), (80.0, 80.0), (25.0, 150.0)] {
        let mut stage = Stage::new();
        stage.set(|hero| (hero.mass, hero.walk) = (Some(pusher), Vec3::X * 2.0));
        let other = stage.world.spawn((Transform::from_xyz(0.6, 0.9, 0.0), person(pushed, Vec3::ZERO)));
        stage.run(120);
        near(stage.position(other).x - 0.6, 2.0 * 2.0 * pusher / (pusher + pushed), 0.15);
    }
}

#[test]
fn a_thrown_one_shares_its_momentum_with_another() {
    let mut stage = Stage::empty(Make::Boxes);
    stage.physics.set_gravity(Vec3::ZERO).unwrap();
    stage.set(|hero| (hero.mass, hero.velocity) = (Some(120.0), Vec3::X * 6.0));
    let other = stage.world.spawn((Transform::from_xyz(2.0, 0.9, 0.0), person(60.0, Vec3::ZERO)));
    stage.run(40);
    near(stage.velocity(stage.hero).x, 4.0, 0.01);
    near(stage.velocity(other).x, 4.0, 0.01);
}

#[test]
fn a_crowd_with_masses_gets_through_a_door() {
    let mut stage = Stage::new();
    stage.world.despawn(stage.hero).unwrap();
    stage.block(vec3(0.0, 0.0, 1.0), vec3(0.3, 3.0, 20.0));
    stage.block(vec3(0.0, 0.0, -20.0), vec3(0.3, 3.0, -1.0));
    let place =
        |index: u32| Transform::from_xyz(-1.5 - 0.8 * (index / 10) as f32, 0.9, 0.8 * (index % 10) as f32 - 3.6);
    let mut crowd: Vec<Entity> =
        (0..50).map(|index| stage.world.spawn((place(index), person(80.0, Vec3::ZERO)))).collect();
    for _ in 0..1200 {
        crowd.retain(|&one| {
            let position = stage.position(one);
            let walk = (vec3(1.5, 0.9, 0.0) - position).with_y(0.0).normalize() * 1.5;
            stage.edit(one, |person: &mut Character| person.walk = walk);
            position.x < 1.0 || stage.world.despawn(one).is_err()
        });
        stage.run(1);
        let fastest = crowd.iter().map(|&one| stage.velocity(one).length()).fold(0.0, f32::max);
        assert!(fastest < 3.0, "one is squeezed out at {fastest} m/s");
    }
    assert_eq!(crowd.len(), 0);
}

#[test]
fn it_swims_all_the_while_as_it_crouches_and_stands() {
    let mut stage = Stage::empty(Make::Boxes);
    stage.world.spawn((Transform::from_xyz(0.0, -10.0, 0.0), Collider::cuboid(vec3(60.0, 20.0, 60.0)), Field::water()));
    stage.set(|hero| hero.mass = Some(80.0));
    stage.put_feet(Vec3::Y * -1.35);
    for crouch in [false, true, false] {
        stage.set(|hero| hero.crouch = crouch);
        stage.watch(150, |stage| assert!(stage.character().is_swimming()));
    }
}

#[test]
fn a_pool_on_a_ship_takes_its_swimmer_along() {
    let mut stage = Stage::empty(Make::Boxes);
    let velocity = Vec3::Z * 8.0;
    stage.set(|hero| (hero.mass, hero.velocity) = (Some(80.0), velocity));
    let water = (Collider::cuboid(Vec3::splat(6.0)), Field::water());
    let pool =
        stage.world.spawn((Transform::from_xyz(0.0, -1.65, 0.0), RigidBody::kinematic().with_velocity(velocity)));
    stage.world.insert(pool, water).unwrap();
    stage.run(120);
    near(stage.feet().z, stage.position(pool).z, 0.05);
}

#[test]
fn a_light_prop_in_the_air_does_not_stall_a_flight() {
    let mut stage = Stage::empty(Make::Boxes);
    stage.set(|hero| (hero.mass, hero.velocity) = (Some(80.0), Vec3::Z * 5.0));
    let body = RigidBody::dynamic().with_mass(0.2);
    stage.world.spawn((Transform::from_xyz(0.0, 0.9, 1.5), body, Collider::cuboid(Vec3::splat(0.6))));
    stage.run(40);
    // The blow is resolved to the step, so up to one step's travel is lost.
    near(stage.feet().z, 5.0 * 40.0 * DT, 5.0 * DT + 0.01);
}

#[test]
fn it_cannot_drive_the_deck_that_it_stands_on() {
    for is_rope in [false, true] {
        let mut stage = Stage::empty(Make::Boxes);
        let ice = Collider::cuboid(vec3(50.0, 1.0, 50.0)).with_friction(0.0).with_friction_combine(Combine::Min);
        stage.world.spawn((Transform::from_xyz(0.0, -1.0, 0.0), ice));
        let planks = Collider::cuboid(vec3(8.0, 0.5, 8.0));
        let deck =
            stage.world.spawn((Transform::from_xyz(0.0, -0.25, 0.0), RigidBody::dynamic().with_mass(1000.0), planks));
        if is_rope {
            stage.world.spawn((Joint::rope(stage.hero, deck, 1.0).with_anchor_b(Vec3::Y * 1.15),));
        } else {
            let heavy = RigidBody::dynamic().with_mass(200.0);
            stage.world.spawn((Transform::from_xyz(1.5, 0.5, 0.0), heavy, Collider::cuboid(Vec3::ONE)));
        }
        stage.set(|hero| (hero.mass, hero.walk) = (Some(80.0), Vec3::X * 2.0));
        stage.run(240);
        near(stage.velocity(deck).x, 0.0, 0.05);
    }
}
