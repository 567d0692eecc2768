//! The budgets for shapes that are put in one place, and dense scenes that they leave alone.

use std::collections::HashSet;

use crate::fixture::*;

/// No events, which a crowd would have by the thousand.
fn quiet(change: impl FnOnce(&mut PhysicsSystemConfig)) -> Rig {
    let mut config = PhysicsSystemConfig::default();
    config.gravity = Vec3::ZERO;
    change(&mut config);
    Rig::with(config)
}

/// A random point within 10 cm of `centre`.
fn around(centre: Vec3, seed: usize) -> Transform {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    Transform::from_position(centre + Vec3::from_array([(); 3].map(|()| random.f32() * 0.1)))
}

fn heap(rig: &mut Rig, centre: Vec3, count: usize, collider: &Collider) -> Vec<Entity> {
    (0..count).map(|n| rig.dynamic(around(centre, n), collider.clone())).collect()
}

/// How many of these have their shapes in the scene.
fn present(rig: &Rig, entities: &[Entity]) -> usize {
    entities.iter().filter(|&&entity| rig.physics.bounds(entity).is_some()).count()
}

fn troubled(rig: &Rig) -> usize {
    rig.physics.standing_problems().len()
}

#[test]
fn bodies_in_one_place_wait_and_come_in_as_there_is_room() {
    let mut rig = quiet(|_| {});
    let bystander = rig.dynamic(at(500.0, 0.0, 0.0), cube(1.0));
    // Each has a velocity of its own, which it keeps while it waits.
    let spray = |n: usize| {
        let velocity = (around(Vec3::splat(-0.05), n + 9999).position).normalize() * 30.0;
        rig.spawn((around(Vec3::ZERO, n), Collider::sphere(0.25), RigidBody::dynamic().with_velocity(velocity)))
    };
    let balls: Vec<Entity> = (0..1000).map(spray).collect();
    rig.run(1);
    assert_eq!((rig.problems.len(), present(&rig, &[bystander])), (1000, 1));
    assert!(rig.problems.iter().all(|problem| problem.field == "position"));
    assert!((1..100).contains(&present(&rig, &balls)));
    assert_eq!(troubled(&rig) + present(&rig, &balls), 1000);

    rig.run(90);
    assert_eq!((present(&rig, &balls), troubled(&rig), rig.problems.len()), (1000, 0, 1000));
}

#[test]
fn the_budget_is_shared_by_all_heaps_and_all_batches() {
    let mut rig = quiet(|_| {});
    // Each heap has 400 × 399 neighbours, so three fit.
    for n in 0..4 {
        let bodies = heap(&mut rig, Vec3::X * 10.0 * n as f32, 400, &cube(1.0));
        rig.sync();
        assert_eq!(present(&rig, &bodies), if n < 3 { 400 } else { 0 });
    }
}

#[test]
fn teleports_count_and_a_waiting_body_that_is_moved_away_comes_in_at_once() {
    let mut rig = quiet(|_| {});
    let bodies: Vec<Entity> = (0..3000).map(|n| rig.dynamic(at(2.0 * n as f32, 0.0, 0.0), cube(1.0))).collect();
    rig.run(1);
    bodies.iter().for_each(|&body| rig.edit::<Transform>(body).position = Vec3::Y);
    rig.sync();
    assert_eq!(troubled(&rig), 3000);

    rig.edit::<Transform>(bodies[7]).position.y = 50.0;
    rig.edit::<RigidBody>(bodies[8]).kind = BodyKind::Kinematic;
    rig.world.despawn(bodies[9]).unwrap();
    rig.sync();
    assert_eq!((present(&rig, &bodies[7..9]), troubled(&rig)), (2, 2997));
    near(rig.body(bodies[10]).total_mass(), rig.body(bodies[7]).total_mass(), 1e-6);
}

#[test]
fn small_bodies_count_with_all_that_are_near_enough_for_a_contact() {
    let mut rig = quiet(|_| {});
    heap(&mut rig, Vec3::ZERO, 3000, &cube(0.005));
    rig.sync();
    assert!(troubled(&rig) > 2000);
}

#[test]
fn jointed_bodies_wait_and_come_in_together() {
    let mut rig = quiet(|_| {});
    // Only the hubs are crowded: each has a weight on a rod, in a direction of its own.
    let hubs = heap(&mut rig, Vec3::ZERO, 1000, &Collider::sphere(0.5));
    let mut pairs = Vec::new();
    for (n, hub) in hubs.into_iter().enumerate() {
        let position = Quat::from_rotation_y(n as f32 * 0.006) * Vec3::X * 50.0;
        let weight = rig.dynamic(Transform::from_position(position), Collider::sphere(0.1));
        rig.spawn((Joint::rod(hub, weight),));
        pairs.push([hub, weight]);
    }
    for _ in 0..10 {
        rig.run(1);
        assert!(pairs.iter().all(|pair| present(&rig, pair) != 1));
    }
    assert!((100..1900).contains(&troubled(&rig)));
    pairs.iter().for_each(|&[hub, weight]| near(rig.pos(hub).distance(rig.pos(weight)), 50.0, 0.2));
}

#[test]
fn characters_in_one_place_wait_without_falling() {
    let mut rig = Rig::floor();
    let crowd: Vec<Entity> = (0..3000).map(|_| rig.spawn((at(0.0, 0.9, 0.0), Character::default()))).collect();
    rig.run(5);
    assert!((1..=160).contains(&present(&rig, &crowd)));
    assert_eq!(troubled(&rig) + present(&rig, &crowd), 3000);
    assert!(crowd.iter().all(|&one| rig.pos(one).y > 0.89));
}

#[test]
fn a_dense_scene_is_no_crowd() {
    let lattice = |n: usize| vec3((n % 20) as f32, (n / 20 % 20) as f32, (n / 400) as f32);
    let mut rig = quiet(|_| {});
    // Packed grains of 2 cm, all within one large body.
    rig.dynamic(Transform::IDENTITY, cube(1.0));
    (0..4000).for_each(|n| _ = rig.dynamic(Transform::from_position(lattice(n) * 0.02), cube(0.02)));
    // Things that do not collide with one another.
    let debris = cube(1.0).with_layers(Layers::layer(1)).with_collides_with(Layers::layer(0));
    heap(&mut rig, Vec3::X * 10.0, 1000, &debris);
    let hub = rig.spawn((at(20.0, 0.0, 0.0), RigidBody::dynamic()));
    (0..1000).for_each(|_| _ = rig.spawn((Transform::IDENTITY, cube(1.0), Parent(hub))));
    rig.sync();
    assert_eq!(rig.physics.standing_problems(), []);
}

#[test]
fn a_crowd_drains_alike_on_any_threads_and_after_a_save_or_a_rewind() {
    let start = |threads: u32| {
        let mut rig = quiet(|config| (config.exact, config.history, config.threads) = (true, 40, threads));
        heap(&mut rig, Vec3::ZERO, 800, &Collider::sphere(0.2));
        rig
    };
    let play = |rig: &mut Rig, steps| rig.track(steps, |rig| (rig.physics.state_hash(), troubled(rig)));
    let unbroken = play(&mut start(1), 24);
    assert!(unbroken[23].1 > 0 && unbroken[23].1 < unbroken[0].1);

    let mut rig = start(3);
    assert_eq!(play(&mut rig, 13), unbroken[..13]);
    let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
    rig.physics.rewind(&mut rig.world, 5).unwrap();
    assert_eq!(play(&mut rig, 19), unbroken[5..]);

    let mut loaded = quiet(|_| {});
    loaded.physics.load(&mut loaded.world, &save).unwrap();
    assert_eq!(play(&mut loaded, 11), unbroken[13..]);
    assert_eq!(loaded.problems, []);
}

#[test]
fn sensors_past_the_budget_see_nothing_until_there_is_room() {
    let mut rig = quiet(|_| {});
    let sensor = Collider::sphere(5000.0).with_sensor(true);
    let sensors: Vec<Entity> = (0..600).map(|_| rig.spawn((Transform::IDENTITY, sensor.clone()))).collect();
    let trigger = rig.spawn((Transform::IDENTITY, Collider::sphere(0.1).with_sensor(true)));
    (0..1000).for_each(|n| _ = rig.dynamic(at(2.0 * n as f32, 0.0, 0.0), Collider::sphere(0.5)));
    let seeing = |rig: &Rig| -> HashSet<Entity> {
        let sensor = |event: &Event| if let Event::SensorBegin { sensor, .. } = event { Some(*sensor) } else { None };
        rig.physics.events().iter().filter_map(sensor).collect()
    };
    let step = |rig: &mut Rig| rig.physics.fixed_update(&mut rig.world, DT).unwrap();

    step(&mut rig);
    assert_eq!(rig.physics.events().len(), limits::SENSOR_OVERLAPS + 1);
    let working = seeing(&rig);
    let problems = rig.physics.problems().to_vec();
    assert!(working.contains(&trigger) && problems.len() == 100);
    assert!(problems.iter().all(|problem| problem.field == "sensor" && !working.contains(&problem.entity)));
    assert_eq!(rig.physics.standing_problems(), problems);

    rig.world.despawn(*sensors.iter().find(|sensor| working.contains(sensor)).unwrap()).unwrap();
    step(&mut rig);
    assert_eq!(seeing(&rig), HashSet::from([problems[0].entity]));
    assert_eq!((rig.physics.problems(), troubled(&rig)), (&[][..], 99));
}
