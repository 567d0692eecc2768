//! Queries into the past. The oracle is the live query, made at the step itself.

use fastrand::Rng;
use proptest::prelude::*;

use crate::fixture::*;
use crate::random::{Game, vector};
use crate::random_edits::seeded;

/// What a handful of queries found, by the entities' bits, with distances.
type Found = Vec<Vec<(Entity, Entity, f32)>>;

macro_rules! ask {
    ($world:expr, $seed:expr) => {{
        let (world, random, mut found): (_, _, Found) = ($world, &mut Rng::with_seed($seed), Vec::new());
        let list = |hits: Vec<Hit>| {
            let mut hits: Vec<_> = hits.into_iter().map(|hit| (hit.entity, hit.body, hit.distance)).collect();
            hits.sort_by_key(|hit| hit.0);
            hits
        };
        let reach = |hit: Option<Hit>| -> Vec<_> {
            hit.map(|hit| (Entity::DANGLING, Entity::DANGLING, hit.distance)).into_iter().collect()
        };
        for _ in 0..4 {
            let (from, ball) = (vector(random, 4.0) + Vec3::Y * 4.5, Shape::Sphere { radius: 0.4 });
            let (way, place) = (vector(random, 1.5) + Vec3::Y - from, Transform::from_position(from));
            let filter = Filter::default().with_sensors(random.bool()).with_layers(if random.bool() {
                Layers::ALL
            } else {
                Layers::DEFAULT
            });
            found.push(reach(world.cast_ray(from, way, 30.0, &filter)));
            found.push(list(world.cast_ray_all(from, way, 30.0, &filter)));
            found.push(reach(world.cast_shape(&ball, &place, way, 30.0, &filter)));
            found.push(list(world.cast_shape_all(&ball, &place, way, 30.0, &filter)));
            found.push(list(world.nearest_all(from + way, 1.0, &filter)));
            found.push(reach(world.nearest(from + Vec3::Y * 9.0, 30.0, &filter)));
            let batch = world.cast_rays(&[(from, way, 30.0), (from, Vec3::NEG_Y, 30.0)], &filter);
            found.extend(batch.into_iter().map(reach));
            let inside =
                world.overlap_shape(&Shape::Sphere { radius: 1.5 }, &Transform::from_position(from + way), &filter);
            found.push(inside.into_iter().map(|entity| (entity, entity, 0.0)).collect());
        }
        found
    }};
}

#[track_caller]
fn assert_same(got: &Found, want: &Found, step: u64) {
    for (got, want) in got.iter().zip(want) {
        let same = got.iter().zip(want).all(|(a, b)| (a.0, a.1) == (b.0, b.1) && (a.2 - b.2).abs() < 3e-3);
        assert!(same && got.len() == want.len(), "step {step}: got {got:?}, want {want:?}");
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_query_into_the_past_equals_the_one_made_then(seed in 0..u64::from(u32::MAX), exact: bool) {
        let mut game = Game::new(seed, config(|config| (config.exact, config.history) = (exact, 20)));
        let mut then = vec![ask!(&game.rig.physics, seed)];
        for round in 1..=70 {
            let now = game.rig.physics.step_count() + 1;
            game.play_to(now);
            then.push(ask!(&game.rig.physics, seed + now));
            if round % 10 == 0 {
                // Edits that belong to a step which has not run.
                game.edit();
                game.rig.sync();
                prop_assert!(game.rig.physics.query_history().contains(&now.saturating_sub(15)));
                for step in game.rig.physics.query_history() {
                    assert_same(&ask!(game.rig.physics.at_step(step).unwrap(), seed + step), &then[step as usize], step);
                }
                if exact {
                    let map = game.rig.physics.rewind(&mut game.rig.world, now - 4).unwrap();
                    then.truncate(now as usize - 3);
                    for (entity, body, _) in then.iter_mut().flatten().flatten() {
                        [*entity, *body] = [*entity, *body].map(|old| map.get(old).unwrap_or(old));
                    }
                }
            }
        }
    }
}

/// The x of the near side of what a ray along +X meets at the height `y`.
fn side(past: Result<Past<'_>, Error>, y: f32) -> Option<f32> {
    Some(past.unwrap().cast_ray(vec3(-50.0, y, 0.0), Vec3::X, 500.0, &Filter::default())?.point.x)
}

#[test]
fn between_two_steps_a_hit_box_travels_and_does_not_smear_across_a_teleport() {
    let mut rig = Rig::with(config(|config| config.query_history = Some(10)));
    let runner = rig.spawn((Transform::IDENTITY, RigidBody::kinematic().with_velocity(Vec3::X * 60.0)));
    let head = rig.spawn((at(0.0, 2.0, 0.0), cube(0.2), Parent(runner)));
    rig.run(3);
    // An animation moves the box within the body.
    rig.edit::<Transform>(head).position.x = 0.4;
    rig.run(1);
    rig.edit::<Transform>(runner).position.x = 100.0;
    rig.edit::<RigidBody>(runner).teleport();
    rig.run(1);
    rig.world.despawn(head).unwrap();
    rig.run(1);
    for (step, alpha, x) in
        [(1, 0.0, 1.0), (1, 0.25, 1.25), (3, 0.5, 3.7), (4, 0.9, 4.4), (4, 1.0, 101.4), (5, 0.5, 101.4)]
    {
        near(side(rig.physics.between_steps(step, alpha), 2.0).unwrap(), x - 0.1, 1e-3);
    }
    assert_eq!(side(rig.physics.at_step(6), 2.0), None);
    assert!(matches!(rig.physics.between_steps(6, 0.5), Err(Error::NotInHistory { step: 7, .. })));
    assert!(matches!(rig.physics.between_steps(2, f32::NAN), Err(Error::Invalid(_))));
    rig.run(20);
    assert_eq!((rig.physics.query_history(), rig.physics.history()), (16..=26, 26..=26));
}
