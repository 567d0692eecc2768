//! The game's own components in a rewind, trajectories, streaming and shifts of the origin.

use fastrand::Rng;
use proptest::prelude::*;

use crate::fixture::*;
use crate::random::{Game, vector};
use crate::random_edits::seeded;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Health(u32);

fn exact() -> PhysicsSystemConfig {
    config(|config| (config.exact, config.history) = (true, 40))
}

#[test]
fn the_games_own_components_come_back_with_a_rewind_or_a_seek() {
    let mut rig = Rig::with(exact());
    rig.physics.rewind_component::<Health>();
    let health = |rig: &Rig, entity| rig.world.get::<&Health>(entity).ok().map(|health| health.0);
    let [hurt, doomed] = [0.0, 5.0].map(|x| rig.spawn((at(x, 0.0, 0.0), cube(1.0), RigidBody::dynamic(), Health(9))));
    let (spark, menu) = (rig.spawn((Health(1),)), rig.spawn(("the game's own",)));
    rig.run(3);
    rig.edit::<Health>(hurt).0 = 4;
    [doomed, spark].into_iter().for_each(|entity| rig.world.despawn(entity).unwrap());
    rig.world.insert_one(menu, Health(2)).unwrap();
    let smoke = rig.spawn((Health(7), "takes a freed slot"));
    rig.run(20);
    let all = [hurt, doomed, spark, menu, smoke];
    for step in [0, 3, 4, 2, 23] {
        rig.physics.seek(&mut rig.world, step).unwrap();
        let want =
            if step < 4 { [Some(9), Some(9), Some(1), None, None] } else { [Some(4), None, None, Some(2), Some(7)] };
        assert_eq!(all.map(|entity| health(&rig, entity)), want, "step {step}");
        assert_eq!((rig.world.contains(menu), rig.world.contains(smoke)), (true, step >= 4));
    }
}

#[test]
fn an_entity_whose_slot_has_been_taken_comes_back_under_a_new_handle_with_its_components() {
    let mut rig = Rig::with(exact());
    rig.physics.rewind_component::<Health>();
    let old = [rig.spawn((Transform::IDENTITY, cube(1.0), Health(1))), rig.spawn((Health(2),))];
    rig.run(3);
    old.into_iter().for_each(|entity| rig.world.despawn(entity).unwrap());
    let squatters = [rig.spawn(("own",)), rig.spawn(("own",))];
    rig.run(3);
    let map = rig.physics.rewind(&mut rig.world, 3).unwrap();
    let new = old.map(|entity| map.get(entity).unwrap());
    new.into_iter().for_each(|entity| rig.edit::<Health>(entity).0 += 10);
    rig.run(1);
    rig.physics.rewind(&mut rig.world, 2).unwrap();
    assert_eq!(new.map(|entity| *rig.edit::<Health>(entity)), [Health(1), Health(2)]);
    assert!(squatters.into_iter().all(|entity| rig.world.contains(entity)) && rig.world.len() == 4);
    let hit = rig.physics.at_step(1).unwrap().cast_ray(Vec3::Y * 5.0, -Vec3::Y, 9.0, &Filter::default());
    assert_eq!(hit.map(|hit| hit.entity), Some(new[0]));
}

#[test]
fn a_trajectory_ends_where_the_real_throw_does_and_changes_nothing() {
    for seed in 0..12 {
        let (random, mut rig) = (&mut Rng::with_seed(seed), Rig::with(config(|config| config.exact = seed % 4 == 3)));
        rig.spawn((Transform::IDENTITY, Collider::heightfield(hills(80.0, 0.4)).with_restitution(0.6)));
        let wall = at(6.0, 2.0, 0.0).with_rotation(Quat::from_rotation_y(random.f32() - 0.5));
        rig.spawn((wall, Collider::cuboid(vec3(0.5, 8.0, 20.0)).with_restitution(0.6)));
        rig.spawn((at(2.0, 2.0, 0.0), cube(3.0), Field::radial(-2.0)));
        rig.run(1);
        let body = RigidBody::dynamic().with_velocity(vec3(9.0, 2.0, 0.0) + vector(random, 2.0)).with_drag(0.1);
        let shape = if seed % 3 == 2 { Collider::capsule(0.1, 0.4) } else { Collider::sphere(0.15) };
        let thrown = (at(0.0, 2.0, 0.0), body, shape.with_restitution(0.6));
        let hash = rig.physics.state_hash();
        let path = rig.physics.trajectory(thrown.clone(), 4.0, &Filter::default()).unwrap();
        assert_eq!((rig.physics.state_hash(), rig.physics.step_count(), rig.world.len()), (hash, 1, 3));

        let (real, end) = (rig.spawn(thrown), path.bounces[1].index + 10);
        rig.run(end as u32);
        near(path.points[end], rig.pos(real), 0.05);
        let (first, foreseen) = (rig.begins()[0], path.bounces[0]);
        assert_eq!(first.other(real), Some(foreseen.entity));
        assert!(
            first.point.distance(foreseen.point) < 0.05 && foreseen.normal.dot(path.points[0] - foreseen.point) > 0.0
        );
    }
}

#[test]
fn a_trajectory_passes_what_its_filter_leaves_out_and_refuses_bad_input() {
    let mut rig = Rig::new();
    let floor = rig.add_floor();
    rig.sync();
    let ball = |radius| (at(0.0, 1.0, 0.0), RigidBody::dynamic(), Collider::sphere(radius));
    let path = rig.physics.trajectory(ball(0.1), 1.0, &Filter::default().excluding(floor)).unwrap();
    assert_eq!((path.points.len(), path.bounces.len()), (61, 0));
    near(path.points[60].y, 1.0 - 0.5 * G, 0.1);
    let fault = |path: Result<Trajectory, Error>| path.unwrap_err().to_string();
    assert!(fault(rig.physics.trajectory(ball(-1.0), 1.0, &Filter::default())).contains("radius"));
    assert!(fault(rig.physics.trajectory(ball(0.1), f32::NAN, &Filter::default())).contains("seconds"));
    assert!(
        fault(rig.physics.trajectory((Transform::IDENTITY, cube(1.0)), 1.0, &Filter::default())).contains("dynamic")
    );
}

#[test]
fn a_body_sleeping_on_terrain_falls_through_a_new_hole_and_rises_with_an_edit() {
    let mut rig = Rig::with(exact());
    let flat = Heightfield::new(&[0.0; 25], 5, Vec2::splat(8.0)).unwrap();
    let tile = std::thread::spawn(|| Some(Collider::heightfield(flat)).filter(|tile| tile.prepare(None).is_ok()));
    let ground = rig.spawn((Transform::IDENTITY, tile.join().unwrap().unwrap()));
    let [over, beside] = [-3.0, 1.0].map(|x| rig.dynamic(at(x, 0.25, -1.0), cube(0.5)));
    rig.run_until_asleep(over);
    {
        let Shape::Heightfield(terrain) = &mut rig.edit::<Collider>(ground).shape else { unreachable!() };
        terrain.set_holes([[0, 1]], true).unwrap();
        terrain.set_heights([2, 1], 2, &[0.1; 4]).unwrap();
        let before = terrain.clone();
        assert!(terrain.set_holes([[4, 0]], true).is_err() && terrain.set_heights([4, 0], 2, &[0.0; 2]).is_err());
        assert!(terrain.set_heights([0, 0], 1, &[f32::NAN]).is_err() && *terrain == before);
        assert_eq!(serde_json::from_str::<Heightfield>(&serde_json::to_string(terrain).unwrap()).unwrap(), before);
    }
    rig.run(30);
    assert!(rig.pos(over).y < -0.5);
    near(rig.pos(beside).y, 0.35, 0.02);

    let mut other = Rig::new();
    let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
    let loaded = other.physics.load(&mut other.world, &save).unwrap().get(ground).unwrap();
    assert_eq!(*other.edit::<Collider>(loaded), *rig.edit::<Collider>(ground));
    rig.physics.rewind(&mut rig.world, 239).unwrap();
    rig.run(30);
    near(rig.pos(over).y, 0.25, 0.02);
    assert_eq!(Collider::triangles().prepare(None).unwrap_err().field, "shape");
}

#[test]
fn a_save_holds_a_heightfield_as_its_heights() {
    let (mut rig, heights) = (Rig::new(), (0..129 * 129).map(|n| (n as f32).sin()).collect::<Vec<_>>());
    rig.spawn((
        Transform::IDENTITY,
        Collider::heightfield(Heightfield::new(&heights, 129, Vec2::splat(99.0)).unwrap()),
    ));
    rig.sync();
    assert!(rig.physics.save(&rig.world).to_bytes().len() < size_of_val(&heights[..]) * 14 / 10);
}

#[test]
fn a_shift_of_the_origin_changes_nothing_but_the_coordinates() {
    let (far, to) = (vec3(64.0, 0.0, -32.0), vec3(60.0, 8.0, -30.0));
    let scene = |exact: bool| {
        let mut rig = Rig::with(config(|config| (config.exact, config.history) = (exact, 30)));
        let at = |x, y, z| Transform::from_position(far + vec3(x, y, z));
        rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(60.0, 1.0, 60.0))));
        let sleeper = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
        let [bob, hung] = [3.0, 6.0].map(|z| rig.dynamic(at(2.0, 5.0, z), Collider::sphere(0.1)));
        rig.spawn((Joint::hinge(bob, None, far + vec3(0.0, 5.0, 3.0), Vec3::Z),));
        rig.spawn((Joint::new(JointKind::Rope, hung, None).with_anchor_b(far + vec3(1.0, 6.0, 6.0)),));
        let lift = rig.spawn((at(9.0, 1.0, 0.0), cube(2.0), RigidBody::kinematic().with_velocity(Vec3::Z * 0.5)));
        let rider = rig.spawn((at(9.0, 3.0, 0.0), Character::default()));
        let hat = rig.spawn((Transform::from_xyz(0.0, 1.2, 0.0), cube(0.2).with_sensor(true), Parent(rider)));
        let camera = rig.spawn((at(0.0, 9.0, 0.0),));
        rig.run_until_asleep(sleeper);
        rig.events.clear();
        (rig, [sleeper, bob, hung, lift, rider, hat, camera])
    };
    for exact in [false, true] {
        let ((mut still, all), (mut rig, _)) = (scene(exact), scene(exact));
        rig.physics.shift_origin(&mut rig.world, to).unwrap();
        near(
            rig.physics.interpolated(all[1], 0.5).unwrap().position + to,
            still.physics.interpolated(all[1], 0.5).unwrap().position,
            1e-4,
        );
        near(rig.physics.contacts()[0].point + to, still.physics.contacts()[0].point, 1e-4);
        // An edit sets a joint's frames anew.
        for rig in [&mut rig, &mut still] {
            rig.world.query_mut::<&mut Joint>().into_iter().for_each(|joint| joint.limits = Some([-3.1, 3.15]));
        }
        still.run(25);
        rig.run(25);
        all.into_iter().for_each(|entity| near(rig.pos(entity) + to, still.pos(entity), 5e-3));
        assert_eq!((rig.events.len(), rig.body(all[0]).is_sleeping()), (still.events.len(), true));
        let down = |rig: &Rig, from: Vec3| {
            rig.physics.at_step(236).unwrap().cast_ray(from, -Vec3::Y, 20.0, &Filter::default())
        };
        let [moved, unmoved] =
            [down(&rig, far + vec3(9.9, 9.0, 2.0) - to), down(&still, far + vec3(9.9, 9.0, 2.0))].map(Option::unwrap);
        assert!(moved.entity == all[3] && (moved.distance - unmoved.distance).abs() < 1e-4);

        [&mut rig, &mut still].into_iter().for_each(|rig| _ = rig.physics.rewind(&mut rig.world, 238).unwrap());
        assert_eq!(
            (rig.physics.origin().as_vec3(), rig.physics.state_hash()),
            (Vec3::ZERO, still.physics.state_hash())
        );
        near(rig.pos(all[6]), still.pos(all[6]), 1e-4);
        assert!(
            [Vec3::NAN, Vec3::X * -1e7].into_iter().all(|to| rig.physics.shift_origin(&mut rig.world, to).is_err())
        );
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn an_exact_run_repeats_across_shifts_of_the_origin(seed in 0..u64::from(u32::MAX), stop in 10..60u64) {
        let play = |game: &mut Game, to: u64| -> Vec<u64> {
            let from = game.rig.physics.step_count() + 1;
            let step = |step: u64| {
                if step.is_multiple_of(7) {
                    let shift = vector(&mut Rng::with_seed(step), 0.5).with_y(0.01);
                    game.rig.physics.shift_origin(&mut game.rig.world, shift).unwrap();
                }
                game.play_to(step);
                game.rig.physics.state_hash()
            };
            (from..=to).map(step).collect()
        };
        let mut game = Game::new(seed, exact());
        play(&mut game, stop);
        let save = Save::from_bytes(&game.rig.physics.save(&game.rig.world).to_bytes()).unwrap();
        let (unbroken, origin) = (play(&mut game, stop + 30), game.rig.physics.origin());
        game.rig.physics.rewind(&mut game.rig.world, stop).unwrap();
        prop_assert_eq!(&play(&mut game, stop + 30), &unbroken);
        let mut loaded = Game { rig: Rig::new(), seed, spoils: false };
        loaded.rig.physics.load(&mut loaded.rig.world, &save).unwrap();
        prop_assert_eq!((play(&mut loaded, stop + 30), loaded.rig.physics.origin()), (unbroken, origin));
    }
}

#[test]
fn components_that_are_inserted_after_a_load_come_back_with_a_rewind_to_it() {
    let (mut first, mut rig) = (Rig::with(exact()), Rig::with(exact()));
    let saved = first.dynamic(Transform::IDENTITY, cube(1.0));
    first.run(5);
    rig.physics.rewind_component::<Health>();
    let spark = rig.spawn((Health(1),));
    let loaded = rig.physics.load(&mut rig.world, &first.physics.save(&first.world)).unwrap().get(saved).unwrap();
    rig.world.insert_one(loaded, Health(2)).unwrap();
    rig.sync();
    rig.world.despawn(loaded).unwrap();
    rig.run(2);
    rig.physics.rewind(&mut rig.world, 5).unwrap();
    let bodies: Vec<Health> = rig.world.query_mut::<&Health>().with::<&RigidBody>().into_iter().copied().collect();
    assert_eq!((bodies, *rig.edit::<Health>(spark)), (vec![Health(2)], Health(1)));
}
