//! Saves, rewinds and recordings.

use proptest::prelude::*;

use crate::fixture::*;
use crate::random::Game;
use crate::random_edits::seeded;

fn exact(threads: u32) -> PhysicsSystemConfig {
    config(|config| (config.exact, config.history, config.threads) = (true, 40, threads))
}

/// The hash and the events of the last step, with names in place of entities.
fn told(physics: &PhysicsSystem) -> (u64, Vec<String>) {
    let name = |entity: Entity| physics.name_of(entity).unwrap_or("?");
    let tell = |event: &Event| match *event {
        Event::ContactBegin(c) => format!("begin {} {} {}", name(c.a), name(c.b), c.impulse),
        Event::ContactEnd(c) => format!("end {} {}", name(c.a), name(c.b)),
        Event::Impact(c) => format!("impact {} {} {} {}", name(c.a), name(c.b), c.impulse, c.speed),
        Event::SensorBegin { sensor, other, .. } => format!("in {} {}", name(sensor), name(other)),
        Event::SensorEnd { sensor, other, .. } => format!("out {} {}", name(sensor), name(other)),
        Event::JointBroke { joint, .. } => format!("broke {}", name(joint)),
        Event::Sleep(body) => format!("sleep {}", name(body)),
        Event::Wake(body) => format!("wake {}", name(body)),
        _ => unreachable!(),
    };
    (physics.state_hash(), physics.events().iter().map(tell).collect())
}

fn play(game: &mut Game, to: u64) -> Vec<(u64, Vec<String>)> {
    let from = game.rig.physics.step_count() + 1;
    let step = |step: u64| {
        game.play_to(step);
        told(&game.rig.physics)
    };
    (from..=to).map(step).collect()
}

#[track_caller]
fn assert_same(got: &[(u64, Vec<String>)], unbroken: &[(u64, Vec<String>)], after: u64) {
    for (index, (got, want)) in got.iter().zip(&unbroken[after as usize..]).enumerate() {
        assert_eq!(got, want, "step {}, restored at {after}", after + 1 + index as u64);
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn an_exact_run_goes_on_bit_for_bit_from_a_save_or_a_rewind(seed in 0..u64::from(u32::MAX), stop in 0..150u64, back in 0..40u64) {
        let unbroken = play(&mut Game::new(seed, exact(1)), 200);

        let mut game = Game::new(seed, exact(2 + seed as u32 % 3));
        assert_same(&play(&mut game, stop), &unbroken, 0);
        let save = Save::from_bytes(&game.rig.physics.save(&game.rig.world).to_bytes()).unwrap();
        let mut loaded = Game { rig: Rig::with(config(|config| config.threads = 1 + stop as u32 % 4)), seed, spoils: false };
        // So that the entities get other numbers.
        (0..stop).for_each(|_| _ = loaded.rig.spawn(()));
        loaded.rig.physics.load(&mut loaded.rig.world, &save).unwrap();
        assert_same(&play(&mut loaded, 200), &unbroken, stop);

        // A wrong guess at the input, taken back.
        game.seed += 1;
        play(&mut game, stop + back);
        game.edit();
        game.seed -= 1;
        game.rig.physics.rewind(&mut game.rig.world, stop).unwrap();
        assert_same(&play(&mut game, 200), &unbroken, stop);
    }

    #[test]
    fn a_recording_replays_in_any_mode_and_seeks_either_way(seed in 0..u64::from(u32::MAX), is_exact: bool, start in 0..30u64) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.rec");
        let mut game = Game::new(seed, config(|config| config.exact = is_exact));
        game.spoils = true;
        let mut run = play(&mut game, start);
        game.rig.physics.record(&path).unwrap();
        run.extend(play(&mut game, 120));

        // Read while it is still being written, as after a crash.
        let recording = Recording::read(&path).unwrap();
        let Rig { mut world, mut physics, .. } = Rig::new();
        physics.load_recording(&mut world, &recording).unwrap();
        let first = *recording.steps().start() + 1;
        for step in (first..=120).chain([90, first, 61, 60].into_iter().filter(|_| is_exact)) {
            physics.seek(&mut world, step).unwrap();
            prop_assert_eq!(&told(&physics), &run[step as usize - 1], "step {}", step);
        }
        prop_assert_eq!(physics.diverged_at(), None);
    }
}

#[test]
fn a_plain_save_keeps_poses_joints_sleep_and_open_contacts() {
    let mut rig = Rig::floor();
    let sleeper = rig.spawn((Name::new("sleeper"), at(0.0, 0.5, 0.0), cube(1.0), RigidBody::dynamic()));
    let slider = rig.spawn((
        at(0.0, 0.5, 9.0),
        cube(1.0).with_friction(0.0),
        RigidBody::dynamic().with_acceleration(Vec3::X * 2.6),
    ));
    let bob = rig.dynamic(at(-9.0, 9.0, 0.0), Collider::sphere(0.1));
    rig.spawn((Joint::ball(bob, None, vec3(-7.0, 9.0, 0.0)),));
    rig.spawn((at(0.0, 1.0, 0.0), cube(1.0).with_sensor(true)));
    rig.run_until_asleep(sleeper);
    rig.world.insert_one(bob, Name::new("named late")).unwrap();
    let save = rig.physics.save(&rig.world);

    let mut other = Rig::space();
    let own = other.spawn(("the game's own",));
    let map =
        other.physics.load_mapped(&mut other.world, &save, |_, name| (name == Some("sleeper")).then_some(own)).unwrap();
    assert_eq!(
        (map.get(sleeper), other.physics.state_hash(), other.physics.step_count()),
        (Some(own), rig.physics.state_hash(), 240)
    );
    assert_eq!(other.physics.name_of(map.get(bob).unwrap()), Some("named late"));
    rig.run(30);
    other.run(30);
    assert_eq!(other.events, []);
    [sleeper, slider, bob].into_iter().for_each(|body| near(other.pos(map.get(body).unwrap()), rig.pos(body), 0.01));
    other.world.despawn(own).unwrap();
    other.run(1);
    assert!(
        matches!(other.physics.events(), [Event::ContactEnd(contact), Event::SensorEnd { other, .. }] if contact.b == own && *other == own)
    );
}

#[test]
fn a_rewind_brings_back_the_dead_with_their_handles_and_removes_the_unborn() {
    let mut rig = Rig::with(exact(1));
    let old = rig.spawn((at(0.0, 9.0, 0.0), cube(1.0), RigidBody::dynamic()));
    let kept = rig.spawn((Transform::IDENTITY, cube(1.0), "the game's own"));
    rig.run(5);
    rig.world.despawn(old).unwrap();
    let young = rig.dynamic(at(9.0, 0.0, 0.0), cube(1.0));
    rig.run(5);
    rig.physics.rewind(&mut rig.world, 0).unwrap();
    assert_eq!(
        (rig.pos(old), rig.world.contains(young), rig.world.satisfies::<&&str>(kept)),
        (Vec3::Y * 9.0, false, true)
    );
    assert!(rig.physics.is_simulating());
    rig.run(200);
    let held = rig.physics.history();
    assert!(held.contains(&160) && *held.start() > 100 && *held.end() == 200);
    assert!(matches!(rig.physics.rewind(&mut rig.world, 50), Err(Error::NotInHistory { step: 50, .. })));
}

#[test]
fn a_seek_keeps_the_future_until_something_is_changed() {
    let mut rig = Rig::with(exact(1));
    let ball = rig.dynamic(Transform::IDENTITY, cube(1.0));
    rig.run(30);
    let hash = rig.physics.state_hash();
    for step in [0, 17] {
        rig.physics.seek(&mut rig.world, step).unwrap();
        rig.sync();
        near(rig.vel(ball).y, -G * DT * step as f32, 1e-4);
        rig.physics.seek(&mut rig.world, 30).unwrap();
        assert_eq!(rig.physics.state_hash(), hash);
    }
    rig.physics.seek(&mut rig.world, 10).unwrap();
    rig.edit::<RigidBody>(ball).velocity = Vec3::ZERO;
    rig.sync();
    assert_eq!(rig.physics.history(), 0..=10);
    rig.run(6);
    rig.physics.seek(&mut rig.world, 13).unwrap();
    near(rig.vel(ball).y, -3.0 * G * DT, 1e-4);
}

#[test]
fn unnamed_entities_spawned_together_get_the_same_order_in_any_world() {
    let hashes = [false, true].map(|reversed| {
        let mut rig = Rig::with(exact(1));
        rig.add_floor();
        let mut bodies: Vec<_> = (0..9)
            .map(|n| (at(0.1 * (n % 3) as f32, 1.0, 0.0), cube(0.5), RigidBody::dynamic().with_mass(1.0 + n as f32)))
            .collect();
        if reversed {
            bodies.reverse();
        }
        bodies.into_iter().for_each(|body| _ = rig.spawn(body));
        rig.run(40);
        rig.physics.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_save_made_just_after_a_load_has_the_new_entities() {
    let mut rig = Rig::with(config(|config| config.exact = true));
    let floor = rig.add_floor();
    let mut pair = [floor, rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0))];
    rig.run(14);
    for _ in 0..3 {
        let save = rig.physics.save(&rig.world);
        let map = rig.physics.load(&mut rig.world, &save).unwrap();
        pair = pair.map(|entity| map.get(entity).unwrap());
        assert_eq!(rig.physics.contacts().iter().map(|contact| [contact.a, contact.b]).collect::<Vec<_>>(), [pair]);
        rig.run(1);
    }
}

#[test]
fn a_recording_opens_whose_run_was_loaded_with_more_events_on() {
    let exact = |all_events| config(|c| (c.exact, c.checkpoint_interval, c.all_events) = (true, 4, all_events));
    let (mut quiet, mut rig) = (Rig::with(exact(false)), Rig::with(exact(true)));
    quiet.dynamic(Transform::IDENTITY, cube(1.0));
    quiet.run(5);
    rig.physics.load(&mut rig.world, &quiet.physics.save(&quiet.world)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    rig.physics.record(folder.path().join("run.rec")).unwrap();
    rig.run(200);
    assert_eq!(Recording::read(folder.path().join("run.rec")).unwrap().steps(), 4..=205);
}

#[test]
fn a_rewind_gives_an_entity_the_name_that_it_had_then() {
    let mut rig = Rig::with(exact(1));
    let post = rig.spawn((Name::new("aaa"), Transform::IDENTITY, cube(1.0)));
    rig.run(3);
    rig.edit::<Name>(post).0.make_ascii_uppercase();
    rig.run(20);
    rig.world.remove_one::<Name>(post).unwrap();
    rig.run(5);
    for (step, name) in [(24, None), (23, Some("AAA")), (4, Some("AAA")), (3, Some("aaa"))] {
        rig.physics.rewind(&mut rig.world, step).unwrap();
        assert_eq!(rig.world.get::<&Name>(post).ok().as_deref().map(|name| &*name.0), name, "step {step}");
    }
}
