//! Exact runs among much scenery, most of which a checkpoint leaves alone.

use fastrand::Rng;
use proptest::prelude::*;

use crate::fixture::*;
use crate::random::{Game, vector};
use crate::random_edits::seeded;

fn exact() -> PhysicsSystemConfig {
    config(|config| (config.exact, config.history, config.checkpoint_interval) = (true, 40, 6))
}

/// Props that the random game leaves alone, since their names start with "floor".
fn add_props(rig: &mut Rig, count: usize) {
    let level = rig.spawn((Name::new("floor level"), at(0.0, 0.2, 0.0)));
    for n in 0..count {
        let place = at((n % 20) as f32 * 3.0 - 28.0, 0.0, (n / 20) as f32 * 3.0 - 22.0);
        let prop = rig.spawn((Name::new(format!("floor prop {n}")), place, cube(0.4)));
        if n % 2 == 0 {
            rig.world.insert_one(prop, Parent(level)).unwrap();
        }
    }
}

/// The random game, with props, and with more of its own things lying about where they are dormant.
fn game(seed: u64) -> Game {
    let (mut game, random) = (Game::new(seed, exact()), &mut Rng::with_seed(!seed));
    // With the lesser count, the run has only just enough scenery, and at times too little.
    add_props(&mut game.rig, if seed.is_multiple_of(3) { 225 } else { 300 });
    for n in 0..30 {
        let (name, place) = (Name::new(format!("idle {n}")), vector(random, 12.0).with_y(0.25));
        let idle = game.rig.spawn((name, Transform::from_position(place), cube(0.5)));
        if n % 3 > 0 {
            game.rig.world.insert_one(idle, RigidBody::dynamic().with_gravity_scale(1.0 + (n % 2) as f32)).unwrap();
            game.rig.edit::<RigidBody>(idle).sleep();
        }
    }
    game.spoils = seed.is_multiple_of(2);
    game
}

/// The hash, the count of events, what a ray meets, and each entity as the world has it.
type Told = (u64, usize, usize, Vec<String>);

fn tell(rig: &mut Rig) -> Told {
    let held = rig.world.query_mut::<(&Name, Option<&Transform>, Option<&RigidBody>, hecs::Satisfies<&Collider>)>();
    let print = |(name, place, body, solid): (&Name, Option<&Transform>, Option<&RigidBody>, bool)| {
        format!("{} {:?} {:?} {solid}", name.0, place.map(|place| place.position), body.map(|body| body.is_sleeping()))
    };
    let mut entities: Vec<String> =
        held.into_iter().filter(|held| !held.0.0.starts_with("floor prop")).map(print).collect();
    entities.sort_unstable();
    let met = rig.physics.nearest_all(Vec3::ZERO, 9.0, &Filter::default()).len();
    (rig.physics.state_hash(), rig.physics.events().len(), met, entities)
}

fn play(game: &mut Game, to: u64) -> Vec<Told> {
    let from = game.rig.physics.step_count() + 1;
    let step = |step: u64| {
        game.play_to(step);
        tell(&mut game.rig)
    };
    (from..=to).map(step).collect()
}

#[track_caller]
fn assert_same(got: &[Told], unbroken: &[Told], after: u64) {
    for (index, (got, want)) in got.iter().zip(&unbroken[after as usize..]).enumerate() {
        assert_eq!(got, want, "step {}, restored at {after}", after + 1 + index as u64);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_run_that_keeps_its_scenery_equals_one_that_builds_it_anew(seed in 0..u64::from(u32::MAX)) {
        let (unbroken, random) = (play(&mut game(seed), 130), &mut Rng::with_seed(seed));
        let mut game = game(seed);
        while game.rig.physics.step_count() < 100 {
            let now = game.rig.physics.step_count();
            assert_same(&play(&mut game, now + random.u64(5..20)), &unbroken, now);
            let now = game.rig.physics.step_count();
            if random.bool() {
                let mut loaded = Game { rig: Rig::new(), seed, spoils: game.spoils };
                let save = Save::from_bytes(&game.rig.physics.save(&game.rig.world).to_bytes()).unwrap();
                loaded.rig.physics.load(&mut loaded.rig.world, &save).unwrap();
                assert_same(&play(&mut loaded, now + 10), &unbroken, now);
            }
            let back = now - random.u64(0..5);
            for step in [back.saturating_sub(9).max(1), back] {
                game.rig.physics.seek(&mut game.rig.world, step).unwrap();
                assert_same(&[tell(&mut game.rig)], &unbroken, step - 1);
            }
            // A wrong guess at the input, taken back.
            game.seed += 1;
            play(&mut game, back + random.u64(0..14));
            game.edit();
            game.seed -= 1;
            let map = game.rig.physics.rewind(&mut game.rig.world, back).unwrap();
            assert_same(&[tell(&mut game.rig)], &unbroken, back - 1);
            prop_assert!(game.rig.world.iter().all(|held| map.get(held.entity()) == Some(held.entity())));
        }
        prop_assert_eq!(game.rig.physics.diverged_at(), None);
    }
}

#[test]
fn bodies_meet_far_scenery_and_sleepers_as_they_do_without_it() {
    let ends = [0, 400].map(|props| {
        let mut rig = Rig::with(exact());
        let at = |x, y, z: f32| at(x, y, z + 60.0);
        add_props(&mut rig, props);
        rig.add_floor();
        let stack = [0.5, 1.5, 2.5].map(|y| rig.dynamic(at(0.0, y, 0.0), cube(1.0)));
        let [struck, shoved] = [5.0, 10.0].map(|z| rig.dynamic(at(0.0, 0.5, z), cube(1.0)));
        rig.spawn((at(0.0, 5.0, 15.0), Collider::cuboid(vec3(0.05, 10.0, 3.0))));
        let beam = rig.spawn((at(0.0, 5.0, 20.0), cube(0.2)));
        rig.run_until_asleep(stack[2]);

        let bullet = RigidBody::dynamic().with_velocity(Vec3::X * 600.0).with_ccd(true);
        let bullet = rig.spawn((at(-45.0, 5.0, 15.0), Collider::sphere(0.05), bullet));
        rig.spawn((
            at(-6.0, 0.5, 5.0),
            cube(1.0).with_friction(0.0),
            RigidBody::dynamic().with_velocity(Vec3::X * 8.0),
        ));
        rig.spawn((at(-3.0, 0.6, 10.0), cube(1.0), RigidBody::kinematic().with_velocity(Vec3::X * 2.0)));
        let lamp = rig.dynamic(at(0.0, 4.0, 20.0), cube(0.2));
        rig.spawn((Joint::fixed(lamp, beam),));
        rig.world.despawn(stack[0]).unwrap();
        rig.run(120);
        assert!(rig.pos(bullet).x < 0.0 && rig.pos(struck).x > 0.2);
        near(rig.pos(lamp).y, 4.0, 0.01);
        near(rig.pos(stack[2]).y, 1.5, 0.02);
        near(rig.pos(shoved).x, 2.0, 0.05);
        rig.pos(struck)
    });
    near(ends[0], ends[1], 0.1);
}

#[test]
fn a_checkpoint_and_a_rewind_allocate_by_what_moves() {
    let [few, many] = [300, 3000].map(|props| {
        let mut rig = Rig::with(exact());
        add_props(&mut rig, props);
        rig.add_floor();
        for n in 0..props {
            let sleeper = rig.dynamic(at(40.0 + (n % 50) as f32, 0.25, (n / 50) as f32), cube(0.5));
            rig.edit::<RigidBody>(sleeper).sleep();
        }
        rig.spawn((at(0.0, 1.0, 0.0), Collider::sphere(0.5), RigidBody::dynamic().with_velocity(Vec3::X)));
        rig.run(30);
        assert_eq!(rig.world.query_mut::<&RigidBody>().into_iter().filter(|body| !body.is_sleeping()).count(), 1);
        let work = || {
            rig.run(12);
            rig.physics.rewind(&mut rig.world, 34).unwrap();
        };
        allocation_counter::measure(work).count_total
    });
    assert!(many < few + 100, "{many} allocations against {few}");
}

#[test]
fn a_save_can_leave_out_the_scenery_that_the_other_side_has() {
    let level = |litter: usize, props: usize| {
        let mut rig = Rig::with(exact());
        (0..litter).for_each(|_| _ = rig.spawn(()));
        add_props(&mut rig, props);
        let ground = rig.spawn((at(0.0, -1.0, 0.0), Collider::heightfield(hills(90.0, 0.5)), "the game's own"));
        rig.sync();
        (rig.physics.scenery(), ground, rig)
    };
    let (scenery, ground, mut server) = level(0, 400);
    let ball = server.dynamic(at(0.3, 2.0, 0.0), Collider::sphere(0.5));
    server.run(20);
    // One prop is no longer as the other side has it.
    let moved =
        server.physics.nearest(vec3(20.0, 1.0, 20.0), 1.5, &Filter::default().excluding(ground)).unwrap().entity;
    server.edit::<Transform>(moved).position.y += 5.0;
    server.run(1);
    let save = server.physics.save(&server.world);
    let bytes = save.to_bytes_without(&scenery);
    assert!(bytes.len() * 10 < save.to_bytes().len(), "{} bytes of {}", bytes.len(), save.to_bytes().len());

    let (own, own_ground, mut client) = level(7, 410);
    let map = client.physics.load(&mut client.world, &Save::from_bytes_with(&bytes, &own).unwrap()).unwrap();
    assert!(map.get(ground) == Some(own_ground) && client.world.satisfies::<&&str>(own_ground));
    [&mut server, &mut client].into_iter().for_each(|rig| rig.run(60));
    assert_eq!((client.physics.state_hash(), client.physics.diverged_at()), (server.physics.state_hash(), None));
    assert_eq!(
        [ball, moved].map(|entity| client.pos(map.get(entity).unwrap())),
        [ball, moved].map(|entity| server.pos(entity))
    );
    for lacking in [Save::from_bytes(&bytes), Save::from_bytes_with(&bytes, &level(0, 399).0)] {
        assert!(lacking.unwrap_err().to_string().contains("leaves out scenery"));
    }
}

#[test]
fn the_scenery_from_the_start_serves_after_shifts_of_the_origin() {
    let level = |other_entities: usize| {
        let mut rig = Rig::with(exact());
        (0..other_entities).for_each(|_| _ = rig.spawn(()));
        add_props(&mut rig, 300);
        rig.add_floor();
        // The first shift puts each of these where its neighbour stood.
        let posts: Vec<Entity> = (0..5).map(|n| rig.spawn((at(3.0 * n as f32, 0.5, 40.0), cube(1.0)))).collect();
        rig.sync();
        (rig.physics.scenery(), posts, rig)
    };
    let (scenery, posts, mut server) = level(0);
    let sleeper = server.dynamic(at(0.0, 0.6, 50.0), cube(1.0));
    server.run_until_asleep(sleeper);
    server.dynamic(at(0.3, 30.0, 40.0), Collider::sphere(0.5));

    for shift in [Vec3::X * 3.0, vec3(1000.1, 0.7, -333.3), vec3(-900.7, 0.1, 300.9)] {
        // With an interval of 6, some saves start from a checkpoint before the shift.
        server.physics.shift_origin(&mut server.world, shift).unwrap();
        server.run(3);
        let save = server.physics.save(&server.world);
        let bytes = save.to_bytes_without(&scenery);
        assert!(bytes.len() * 3 < save.to_bytes().len(), "{} bytes of {}", bytes.len(), save.to_bytes().len());

        let (own, own_posts, mut client) = level(7);
        let map = client.physics.load(&mut client.world, &Save::from_bytes_with(&bytes, &own).unwrap()).unwrap();
        [&mut server, &mut client].into_iter().for_each(|rig| rig.run(6));
        assert_eq!((client.physics.state_hash(), client.physics.diverged_at()), (server.physics.state_hash(), None));
        for (&post, own_post) in posts.iter().zip(own_posts) {
            assert_eq!((map.get(post), client.pos(own_post)), (Some(own_post), server.pos(post)));
        }
    }
}
