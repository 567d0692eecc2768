//! Many systems, and many threads.

use crate::fixture::*;
use crate::random::{Game, vector};

fn hash_of(seed: u64, threads: u32) -> u64 {
    let mut game = Game::new(seed, config(|config| config.threads = threads));
    game.play_to(120);
    game.rig.physics.state_hash()
}

#[test]
fn eight_systems_on_eight_threads_give_the_hashes_that_they_give_alone() {
    let alone: Vec<u64> = (0..8).map(|seed| hash_of(seed, 1)).collect();
    let workers: Vec<_> = (0..8).map(|seed| std::thread::spawn(move || hash_of(seed, 1 + seed as u32 % 3))).collect();
    assert_eq!(workers.into_iter().map(|worker| worker.join().unwrap()).collect::<Vec<_>>(), alone);
    assert_ne!(alone[0], alone[1]);
}

#[test]
fn a_large_pile_and_its_events_do_not_depend_on_the_thread_count() {
    let [one, two] = [1, 2].map(|threads| {
        let mut rig = Rig::with(config(|config| config.threads = threads));
        rig.add_floor();
        for n in 0..600 {
            let place = at(
                (n % 8) as f32 * 1.05 + 0.03 * (n / 64) as f32,
                1.0 + (n / 64) as f32 * 1.2,
                (n / 8 % 8) as f32 * 1.05,
            );
            rig.dynamic(place, if n % 3 == 0 { Collider::sphere(0.5) } else { cube(0.9) });
        }
        rig.run(100);
        (rig.physics.state_hash(), rig.events)
    });
    assert!(one == two);
}

#[test]
fn systems_worlds_and_meshes_move_between_threads_and_drop_in_any_order() {
    let mesh = sheet(9.0, 3);
    let mut rigs: Vec<Rig> = (0..3).map(|_| Rig::new()).collect();
    for rig in &mut rigs {
        rig.spawn((Transform::IDENTITY, mesh.clone(), Collider::triangles()));
        rig.run(1);
    }
    drop(mesh);
    let (mut last, Rig { world, physics, .. }) = (rigs.remove(1), rigs.remove(0));
    std::thread::spawn(move || drop((physics, rigs))).join().unwrap();
    drop(world);
    let height = std::thread::spawn(move || {
        let block = last.dynamic(at(0.0, 1.0, 0.0), cube(1.0));
        last.run(60);
        last.pos(block).y
    });
    near(height.join().unwrap(), 0.5, 0.01);
}

#[test]
fn random_games_off_the_main_thread_come_out_the_same_on_one_to_four_threads() {
    let games = std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap());
    for seed in 100..100 + games {
        let hashes = [1, 2, 3, 4].map(|threads| std::thread::spawn(move || hash_of(seed, threads)).join().unwrap());
        assert_eq!(hashes, [hashes[0]; 4], "seed {seed}");
    }
}

#[test]
fn crates_on_hills_and_fast_balls_among_bats_come_out_the_same_on_any_threads() {
    let hashes = [1, 2, 3, 4, 2, 3, 4].map(|threads| {
        let (mut rig, random) =
            (Rig::with(config(|config| config.threads = threads)), &mut fastrand::Rng::with_seed(2));
        rig.spawn((Transform::IDENTITY, Collider::heightfield(hills(40.0, 1.0))));
        for n in 0..150 {
            rig.dynamic(
                at((n % 10) as f32 * 1.5 - 7.0, 2.0 + (n / 100) as f32 * 1.5, (n / 10 % 10) as f32 * 1.5 - 7.0),
                if n % 2 == 0 { cube(1.0) } else { Collider::cylinder(0.5, 0.3) },
            );
        }
        for n in 0..60 {
            let body = if n % 6 == 0 { RigidBody::kinematic() } else { RigidBody::dynamic() };
            let (place, size) = (vector(random, 6.0), if n % 6 == 0 { 2.0 } else { 0.3 });
            let body = body.with_ccd(true).with_velocity(vector(random, 9.0) - place * 8.0);
            rig.spawn((Transform::from_position(place + Vec3::Y * 20.0), cube(size), body));
        }
        rig.run(50);
        rig.physics.state_hash()
    });
    assert_eq!(hashes, [hashes[0]; 7]);
}
