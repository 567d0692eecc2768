//! After any edits, PhysX has what the world says, and every begin has one end.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixture::*;
use crate::random::{Game, vector};

pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Config::default() }
}

/// Whether the body that it is part of, if any, is in the simulation.
fn is_enabled(world: &World, entity: Entity) -> bool {
    let body = world.get::<&RigidBody>(entity).ok().map(|body| body.enabled);
    let above = || world.get::<&Parent>(entity).ok().is_none_or(|parent| is_enabled(world, parent.0));
    world.satisfies::<&Character>(entity) || body.unwrap_or_else(above)
}

/// The oracle is GJK on the world's own components, which shares nothing with the sync or with PhysX.
fn assert_agreement(rig: &mut Rig) {
    let step = rig.physics.step_count();
    let mut expected: HashSet<Entity> =
        rig.world.query_mut::<Entity>().with::<hecs::Or<&Collider, &Character>>().into_iter().collect();
    expected.retain(|&entity| is_enabled(&rig.world, entity));
    let all = Filter::default().with_sensors(true);
    let found: HashSet<Entity> =
        rig.physics.nearest_all(Vec3::ZERO, f32::INFINITY, &all).into_iter().map(|hit| hit.entity).collect();
    assert_eq!(found, expected, "step {step}");
    let is_convex = |collider: hecs::Ref<'_, Collider>| {
        !matches!(collider.shape, Shape::Triangles | Shape::Heightfield(_) | Shape::Hulls(_))
    };
    for entity in expected.into_iter().filter(|&entity| rig.world.get::<&Collider>(entity).is_ok_and(is_convex)) {
        let convex = overlap::Convex::of(&rig.world, entity).unwrap();
        let collider = Collider::clone(&rig.edit::<Collider>(entity));
        let inside = match &collider.shape {
            Shape::Hull(mesh) => mesh.positions().iter().sum::<Vec3>() / mesh.positions().len() as f32,
            _ => Vec3::ZERO,
        };
        let centre = rig.pose(entity).transform_point(collider.offset + collider.rotation * inside);
        let only = |other: Entity| other == entity;
        for direction in [vec3(0.6, 0.8, 0.0), vec3(0.0, -0.6, 0.8), vec3(-0.8, 0.0, -0.6)] {
            let origin = centre - direction * 9.0;
            let want = gjk::cast_ray(convex.shape(), convex.pose(), origin, direction, 99.0).unwrap().t;
            let got =
                rig.physics.cast_ray(origin, direction, 99.0, &all.clone().matching(&only)).map(|hit| hit.distance);
            assert!(
                got.is_some_and(|got| (got - want).abs() < 0.01 + 1e-6 * centre.length()),
                "step {step}, {:?}: {got:?}, {want}",
                rig.physics.name_of(entity)
            );
        }
    }
    for (entity, body) in &mut rig.world.query::<(Entity, &RigidBody)>() {
        assert!(body.validate().is_ok());
        if body.kind == BodyKind::Dynamic && body.enabled {
            assert_eq!(rig.physics.velocity(entity).unwrap().linear, body.velocity, "step {step}");
        }
    }
    for joint in &mut rig.world.query::<&Joint>() {
        assert!(rig.world.contains(joint.a) && joint.b.is_none_or(|b| rig.world.contains(b)), "step {step}");
    }
}

fn play_in_agreement(seed: u64, exact: bool) -> Game {
    let mut game = Game::new(seed, config(|config| config.exact = exact));
    game.spoils = true;
    for step in 1..=200 {
        game.play_to(step);
        assert_agreement(&mut game.rig);
    }
    game
}

/// PhysX reports only the first of the hits that a fast body makes in one step.
#[test]
fn queries_see_each_body_that_a_sweep_has_put_back() {
    let (mut rig, random) = (Rig::space(), &mut fastrand::Rng::with_seed(4));
    for n in 0..40 {
        let place = vector(random, 3.0);
        let body =
            RigidBody::dynamic().with_ccd(n % 4 == 0).with_velocity(-place * if n % 4 == 0 { 40.0 } else { 2.0 });
        rig.spawn((Transform::from_position(place), Collider::sphere(0.4).with_restitution(1.0), body));
    }
    for _ in 0..12 {
        rig.run(1);
        assert_agreement(&mut rig);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn physx_and_the_world_agree_after_each_step(seed in 0..u64::from(u32::MAX), exact: bool) {
        let mut game = play_in_agreement(seed, exact);
        game.rig.world.clear();
        game.rig.run(1);
        assert_agreement(&mut game.rig);

        let mut open = HashSet::new();
        for (step, event) in &game.rig.events {
            let in_turn = match *event {
                Event::ContactBegin(contact) => open.insert((contact.a, contact.b, false)),
                Event::ContactEnd(contact) => open.remove(&(contact.a, contact.b, false)),
                Event::SensorBegin { sensor, other, .. } => open.insert((sensor, other, true)),
                Event::SensorEnd { sensor, other, .. } => open.remove(&(sensor, other, true)),
                _ => true,
            };
            prop_assert!(in_turn, "step {step}: {event:?}");
        }
        prop_assert!(open.is_empty() && !game.rig.begins().is_empty());
    }
}
