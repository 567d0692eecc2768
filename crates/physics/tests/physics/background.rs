//! A step in two halves. The oracle is the same game played through `fixed_update`.

use crate::fixture::*;
use crate::random::{Game, vector};

/// The game's `turn` comes while the step runs, or after it.
fn tick(rig: &mut Rig, beside: bool, turn: impl FnOnce(&mut World)) {
    if beside {
        rig.physics.begin_update(&mut rig.world, DT).unwrap();
        turn(&mut rig.world);
        rig.physics.end_update(&mut rig.world).unwrap();
    } else {
        rig.physics.fixed_update(&mut rig.world, DT).unwrap();
        turn(&mut rig.world);
    }
}

#[test]
fn a_random_game_comes_out_the_same_in_halves() {
    for seed in 0..8 {
        let [whole, halves] = [false, true].map(|beside| {
            let settings = config(|config| (config.exact, config.history, config.threads) = (seed % 2 == 0, 20, 2));
            let (mut game, mut seen) = (Game::new(seed, settings), Vec::new());
            for _ in 0..100 {
                game.edit();
                tick(&mut game.rig, beside, |_| {});
                seen.push((game.rig.physics.state_hash(), game.rig.physics.events().to_vec()));
            }
            game.rig.physics.rewind(&mut game.rig.world, 85).unwrap();
            (seen, game.rig.physics.state_hash())
        });
        assert!(whole == halves, "seed {seed}");
    }
}

#[test]
fn edits_during_a_step_count_as_made_after_it() {
    let [after, during] = [false, true].map(|beside| {
        let (mut rig, random) = (Rig::floor(), &mut fastrand::Rng::with_seed(5));
        let steered = rig.dynamic(at(0.0, 0.5, 20.0), cube(1.0));
        let hero = rig.spawn((at(20.0, 0.0, 0.0), Character::default()));
        let mut crates: Vec<Entity> =
            (0..9).map(|n| rig.dynamic(at(0.0, 0.5 + 1.1 * n as f32, 0.0), cube(1.0))).collect();
        let mut hashes = Vec::new();
        for step in 0..200 {
            tick(&mut rig, beside, |world| {
                // The same value each time, which friction has lessened meanwhile.
                world.get::<&mut RigidBody>(steered).unwrap().velocity.x = 2.0;
                if step % 90 > 30 {
                    world.get::<&mut Character>(hero).unwrap().jump();
                }
                let (index, place) = (random.usize(..crates.len()), vector(random, 4.0) + Vec3::Y * 6.0);
                match random.u32(0..12) {
                    0 => world.get::<&mut Transform>(crates[index]).unwrap().position = place,
                    1 => world.get::<&mut RigidBody>(crates[index]).unwrap().velocity = vector(random, 5.0),
                    2 => world.get::<&mut RigidBody>(crates[index]).unwrap().apply_impulse(vector(random, 3.0)),
                    3 => world.get::<&mut Collider>(crates[index]).unwrap().friction = random.f32(),
                    4 => {
                        world.despawn(crates[index]).unwrap();
                        crates[index] = world.spawn((Transform::from_position(place), cube(1.0), RigidBody::dynamic()));
                    }
                    _ => {}
                }
            });
            hashes.push(rig.physics.state_hash());
        }
        assert!(rig.pos(steered).x > 5.0);
        hashes
    });
    assert_eq!(after.iter().zip(&during).position(|(after, during)| after != during), None);
}

#[test]
fn a_query_waits_for_the_step_and_a_call_with_the_world_ends_it() {
    let mut rig = Rig::with(config(|config| config.history = 10));
    let ball =
        rig.spawn((at(0.0, 0.0, 0.0), Collider::sphere(0.5), RigidBody::dynamic().with_velocity(Vec3::X * 60.0)));
    rig.physics.begin_update(&mut rig.world, DT).unwrap();
    assert_eq!(rig.physics.overlap_point(Vec3::X, &Filter::default()), [ball]);
    assert_eq!(rig.pos(ball).x, 0.0);
    rig.physics.begin_update(&mut rig.world, DT).unwrap();
    near(rig.pos(ball).x, 1.0, 0.01);
    rig.sync();
    near(rig.pos(ball).x, 2.0, 0.01);
    rig.physics.begin_update(&mut rig.world, DT).unwrap();
    rig.physics.rewind(&mut rig.world, 1).unwrap();
    rig.physics.end_update(&mut rig.world).unwrap();
    near(rig.pos(ball).x, 1.0, 0.01);
}

#[test]
fn another_world_gets_none_of_a_steps_results() {
    let (mut rig, mut other) = (Rig::new(), Rig::new());
    let [ball, twin] = [&mut rig, &mut other].map(|rig| rig.dynamic(Transform::IDENTITY, cube(1.0)));
    other.sync();
    rig.physics.begin_update(&mut rig.world, DT).unwrap();
    assert!(rig.physics.end_update(&mut other.world).is_err());
    rig.physics.end_update(&mut rig.world).unwrap();
    assert!(rig.pos(ball).y < 0.0 && other.pos(twin).y == 0.0);
    // And a system may go in the middle of a step.
    rig.physics.begin_update(&mut rig.world, DT).unwrap();
}

#[test]
fn a_rewind_has_the_games_components_as_the_step_began() {
    let mut rig = Rig::with(config(|config| config.history = 10));
    rig.physics.rewind_component::<u32>();
    let counter = rig.spawn((0_u32,));
    (0..5).for_each(|_| tick(&mut rig, true, |world| *world.get::<&mut u32>(counter).unwrap() += 1));
    rig.physics.rewind(&mut rig.world, 3).unwrap();
    assert_eq!(*rig.edit::<u32>(counter), 2);
}

#[test]
fn a_rewind_in_halves_has_the_steps_results_in_named_physics_components() {
    let [whole, halves] = [false, true].map(|beside| {
        let mut rig = Rig::with(config(|config| (config.exact, config.history) = (true, 30)));
        rig.physics.rewind_component::<Transform>();
        rig.physics.rewind_component::<RigidBody>();
        rig.physics.rewind_component::<Character>();
        let ball = rig.dynamic(Transform::IDENTITY, cube(1.0));
        rig.spawn((at(5.0, 0.0, 0.0), Character::default()));
        let camera = rig.spawn((at(0.0, 0.0, 9.0),));
        (0..20).for_each(|_| tick(&mut rig, beside, |_| {}));
        let unbroken = rig.physics.state_hash();
        rig.edit::<Transform>(camera).position.z = 0.0;

        rig.physics.rewind(&mut rig.world, 12).unwrap();
        near(rig.vel(ball).y, -12.0 * G * DT, 1e-4);
        assert_eq!(rig.pos(ball), rig.physics.interpolated(ball, 1.0).unwrap().position);
        assert_eq!(rig.pos(camera).z, 9.0);
        (12..20).for_each(|_| tick(&mut rig, beside, |_| {}));
        assert_eq!(rig.physics.state_hash(), unbroken);
        unbroken
    });
    assert_eq!(whole, halves);
}

#[test]
fn a_rewind_in_halves_restores_the_pose_and_the_other_fields_of_a_games_transform() {
    #[derive(Clone)]
    struct Pose {
        transform: Transform,
        tint: u32,
    }
    impl TransformComponent for Pose {
        fn to_transform(&self) -> Transform {
            self.transform
        }
        fn from_transform(transform: Transform) -> Self {
            Self { transform, tint: 0 }
        }
        fn set_transform(&mut self, transform: Transform) {
            self.transform = transform;
        }
    }

    let mut physics = PhysicsSystem::<Pose>::with_transform(config(|config| config.history = 10)).unwrap();
    physics.rewind_component::<Pose>();
    physics.set_simulating(true);
    let mut world = World::new();
    let body = RigidBody::dynamic().with_velocity(Vec3::X * 60.0);
    let ball = world.spawn((Pose::from_transform(Transform::IDENTITY), cube(1.0), body));
    for step in 1..=5 {
        world.get::<&mut Pose>(ball).unwrap().tint = step;
        physics.begin_update(&mut world, DT).unwrap();
        physics.end_update(&mut world).unwrap();
    }
    physics.rewind(&mut world, 3).unwrap();
    let pose = world.get::<&Pose>(ball).unwrap();
    near(pose.transform.position.x, 3.0, 0.01);
    assert_eq!(pose.tint, 3);
}

#[test]
fn a_despawn_while_a_joint_breaks_gives_the_same_run_in_halves() {
    let [whole, halves] = [false, true].map(|beside| {
        let mut rig = Rig::floor();
        let doomed = rig.dynamic(at(9.0, 0.5, 0.0), cube(1.0));
        let lamp = rig.dynamic(at(-9.0, 5.0, 0.0), cube(1.0));
        let joint = rig.spawn((Joint::fixed(lamp, None).with_break_force(1.0),));
        tick(&mut rig, beside, |world| world.despawn(doomed).unwrap());
        assert!(!rig.world.contains(joint));
        let crates = [0.5, 1.6].map(|y| rig.dynamic(at(0.1 * y, y, 0.0), cube(1.0)));
        (0..30).for_each(|_| tick(&mut rig, beside, |_| {}));
        (rig.physics.state_hash(), crates[0].id() < crates[1].id())
    });
    assert_ne!(whole.1, halves.1, "the crates should have taken the two free slots in opposite orders");
    assert_eq!(whole.0, halves.0);
}

#[test]
fn a_rewind_in_halves_to_the_step_that_broke_a_joint_has_its_entity() {
    let mut rig = Rig::with(config(|config| config.history = 10));
    rig.physics.rewind_component::<u32>();
    rig.physics.rewind_component::<Joint>();
    let lamp = rig.dynamic(Transform::IDENTITY, cube(1.0));
    let joint = rig.spawn((Joint::fixed(lamp, None).with_break_force(1.0), 7_u32));
    tick(&mut rig, true, |_| {});
    rig.world.despawn(joint).unwrap();
    tick(&mut rig, true, |_| {});
    rig.physics.rewind(&mut rig.world, 1).unwrap();
    assert_eq!((*rig.edit::<u32>(joint), rig.world.satisfies::<&Joint>(joint)), (7, false));
}

#[test]
fn a_batch_of_rays_finds_what_each_finds_alone() {
    let (mut game, random) = (Game::new(3, config(|config| config.threads = 3)), &mut fastrand::Rng::with_seed(1));
    game.play_to(30);
    let (physics, filter) = (&game.rig.physics, Filter::default());
    for count in [0, 1, 1001] {
        let rays: Vec<_> =
            (0..count).map(|_| (vector(random, 4.0) + Vec3::Y * 4.0, vector(random, 1.0), 9.0)).collect();
        let alone: Vec<_> =
            rays.iter().map(|&(from, along, reach)| physics.cast_ray(from, along, reach, &filter)).collect();
        assert_eq!(physics.cast_rays(&rays, &filter), alone);
        assert!(count < 1001 || alone.iter().flatten().count() > 100);
    }
}
