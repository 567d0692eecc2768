//! Queries, against plain geometry.

use crate::fixture::*;

/// Along X: a cube of side 2 at 5, a sensor at 8, a ball of radius 1 on layer 3 at 10; and a sheet at y = -4.
fn row() -> (Rig, [Entity; 4]) {
    let mut rig = Rig::space();
    let entities = [
        rig.spawn((at(5.0, 0.0, 0.0), cube(2.0).with_friction(0.25))),
        rig.spawn((at(8.0, 0.0, 0.0), cube(1.0).with_sensor(true))),
        rig.dynamic(at(10.0, 0.0, 0.0), Collider::sphere(1.0).with_layers(Layers::layer(3))),
        rig.spawn((at(0.0, -4.0, 0.0).with_scale(Vec3::splat(4.0)), sheet(10.0, 4), Collider::triangles())),
    ];
    rig.sync();
    (rig, entities)
}

fn listed(hits: Vec<Hit>) -> Vec<(Entity, f32)> {
    hits.into_iter().map(|hit| (hit.entity, (hit.distance * 1e3).round() / 1e3)).collect()
}

#[test]
fn a_ray_gives_the_first_hit_or_all_before_any_step() {
    let (rig, [block, sensor, ball, _]) = row();
    let hit = rig.physics.cast_ray(Vec3::ZERO, Vec3::X * 1e-20, f32::INFINITY, &Filter::default()).unwrap();
    assert_eq!(
        (hit.entity, hit.distance, hit.point, hit.normal, hit.material.friction),
        (block, 4.0, Vec3::X * 4.0, Vec3::NEG_X, 0.25)
    );
    let all = |reach, filter| listed(rig.physics.cast_ray_all(Vec3::ZERO, Vec3::X, reach, &filter));
    assert_eq!(all(99.0, Filter::default()), [(block, 4.0), (ball, 9.0)]);
    assert_eq!(all(8.0, Filter::default().with_sensors(true)), [(block, 4.0), (sensor, 7.5)]);
    assert_eq!(rig.physics.cast_ray(Vec3::X * 5.0, Vec3::Y, 9.0, &Filter::default()).unwrap().distance, 0.0);
}

#[test]
fn filters_go_by_layer_entity_and_closure() {
    let (rig, [block, _, ball, _]) = row();
    let first = |filter: Filter| rig.physics.cast_ray(Vec3::ZERO, Vec3::X, 99.0, &filter).map(|hit| hit.entity);
    let is_body = |entity| rig.world.satisfies::<&RigidBody>(entity);
    assert_eq!(first(Filter::default().with_layers(Layers::layer(3))), Some(ball));
    assert_eq!(first(Filter::default().with_layers(Layers::NONE)), None);
    assert_eq!(first(Filter::default().excluding(block)), Some(ball));
    assert_eq!(first(Filter::default().excluding(block).excluding(ball)), None);
    assert_eq!(first(Filter::default().excluding_all(&[block])), Some(ball));
    assert_eq!(first(Filter::default().excluding(ball).excluding_all(&[block])), None);
    assert_eq!(first(Filter::default().matching(&is_body)), Some(ball));
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| first(Filter::default().matching(&|_| panic!()))))
            .is_err()
    );
}

#[test]
fn a_shape_cast_stops_at_the_touch() {
    let (rig, [block, _, ball, ground]) = row();
    let shapes = [
        Shape::Sphere { radius: 0.5 },
        cube(1.0).shape.clone(),
        Shape::Capsule { radius: 0.5, height: 1.5 },
        Shape::Cylinder { radius: 0.5, height: 1.0 },
    ];
    for shape in shapes {
        let hit = rig.physics.cast_shape(&shape, &Transform::IDENTITY, Vec3::X, 99.0, &Filter::default()).unwrap();
        near(hit.point.x, 4.0, 2e-3);
        near(hit.normal, Vec3::NEG_X, 1e-3);
        let all = rig.physics.cast_shape_all(&shape, &Transform::IDENTITY, Vec3::X, 99.0, &Filter::default());
        assert_eq!(all.iter().map(|hit| hit.entity).collect::<Vec<_>>(), [block, ball]);
        near(all[1].distance, 8.5, 5e-3);
    }
    let down = rig.physics.cast_shape_all(
        &Shape::Sphere { radius: 0.5 },
        &Transform::IDENTITY.with_scale(Vec3::splat(2.0)),
        Vec3::NEG_Y,
        9.0,
        &Filter::default(),
    );
    assert_eq!(listed(down), [(ground, 3.0)]);
}

#[test]
fn overlaps_and_nearest_measure_to_the_surface() {
    let (rig, [block, _, ball, ground]) = row();
    let (physics, any) = (&rig.physics, &Filter::default());
    assert_eq!(physics.overlap_shape(&Shape::Sphere { radius: 1.6 }, &at(7.5, 0.0, 0.0), any), [block, ball]);
    assert_eq!(physics.overlap_shape(&cube(1.0).shape, &at(11.3, 1.3, 0.0), any), []);
    assert_eq!(
        (physics.overlap_point(vec3(10.6, 0.6, 0.0), any), physics.overlap_point(vec3(10.8, 0.8, 0.0), any)),
        (vec![ball], vec![])
    );
    assert_eq!(listed(physics.nearest_all(Vec3::X * 7.0, 4.5, any)), [(block, 1.0), (ball, 2.0), (ground, 4.0)]);
    let far = physics.nearest(vec3(10.0, 301.0, 0.0), f32::INFINITY, any).unwrap();
    assert_eq!((far.entity, far.distance, far.normal), (ball, 300.0, Vec3::Y));
    assert_eq!(physics.nearest(Vec3::X * 7.0, 0.9, any), None);
}

#[test]
fn queries_follow_edits_while_paused_and_bodies_while_running() {
    let (mut rig, [block, _, ball, _]) = row();
    rig.world.insert_one(block, RigidBody::kinematic()).unwrap();
    rig.run(1);
    rig.edit::<Transform>(block).position.x = 3.0;
    rig.sync();
    let distance = |rig: &Rig, from: f32| {
        rig.physics.cast_ray(Vec3::X * from, Vec3::X, 99.0, &Filter::default()).unwrap().distance
    };
    assert_eq!(distance(&rig, 0.0), 2.0);
    rig.edit::<RigidBody>(ball).velocity.x = 6.0;
    rig.run(60);
    near(distance(&rig, 7.0), 8.0, 1e-3);
}

#[test]
fn a_query_with_a_bad_value_finds_nothing() {
    let (rig, _) = row();
    let (physics, any) = (&rig.physics, &Filter::default());
    for (origin, direction, reach) in [
        (Vec3::NAN, Vec3::X, 9.0),
        (Vec3::ZERO, Vec3::ZERO, 9.0),
        (Vec3::ZERO, Vec3::INFINITY, 9.0),
        (Vec3::ZERO, Vec3::X, f32::NAN),
    ] {
        assert_eq!(physics.cast_ray(origin, direction, reach, any), None);
        assert_eq!(
            physics.cast_shape(&cube(1.0).shape, &Transform::from_position(origin), direction, reach, any),
            None
        );
    }
    assert_eq!(physics.overlap_shape(&Shape::Sphere { radius: -1.0 }, &at(5.0, 0.0, 0.0), any), []);
    assert_eq!(physics.nearest(Vec3::ZERO, f32::NAN, any), None);
}

#[test]
fn many_threads_query_at_once_just_after_a_step() {
    let mut rig = Rig::new();
    let balls: Vec<Entity> =
        (0..200).map(|n| rig.dynamic(at(2.0 * n as f32, 0.0, 0.0), Collider::sphere(0.5))).collect();
    for _ in 0..20 {
        rig.run(3);
        let (physics, y) = (&rig.physics, rig.pos(balls[0]).y);
        let look = || {
            (0..200)
                .map(|n| {
                    physics
                        .cast_ray(vec3(2.0 * n as f32, y, 9.0), Vec3::NEG_Z, 99.0, &Filter::default())
                        .unwrap()
                        .entity
                })
                .collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(look)).into_iter().for_each(|seen| assert_eq!(seen.join().unwrap(), balls))
        });
    }
}

#[test]
fn gjk_between_entities_uses_the_mesh_and_the_transform_as_it_is_now() {
    let mut world = World::new();
    let wedge = Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z], vec![]).unwrap();
    let stand = world.spawn((Transform::IDENTITY.with_scale(Vec3::splat(3.0)),));
    let a = world.spawn((Transform::IDENTITY, Parent(stand), wedge, Collider::mesh_box()));
    let b = world.spawn((at(2.0, 2.0, 2.0), Collider::sphere(0.5)));
    assert!(overlap::aabb_intersect(&world, a, b).unwrap() && !overlap::has_intersect(&world, a, b).unwrap());
    near(overlap::distance(&world, a, b).unwrap().distance, 3f32.sqrt() - 0.5, 1e-4);
    world.get::<&mut Transform>(b).unwrap().position = Vec3::ONE;
    near(overlap::penetration(&world, a, b).unwrap().unwrap().depth, 0.5, 1e-3);
    world.insert_one(stand, Name::new("stand")).unwrap();
    assert!(overlap::has_intersect(&world, a, stand).unwrap_err().to_string().starts_with("\"stand\": it has no mesh"));
}

#[test]
fn a_body_that_came_to_rest_unseen_is_still_found() {
    let mut rig = Rig::floor();
    let sliders: Vec<Entity> = (0..40)
        .map(|n| {
            rig.spawn((
                at(-90.0, 0.5, 2.0 * n as f32),
                cube(1.0),
                RigidBody::dynamic().with_velocity(Vec3::X * 0.5 * n as f32),
            ))
        })
        .collect();
    // One query, so that there is a tree, and then none for long.
    for steps in [1, 300, 1] {
        rig.run(steps);
        sliders
            .iter()
            .for_each(|&slider| assert_eq!(rig.physics.overlap_point(rig.pos(slider), &Filter::default()), [slider]));
    }
}

#[test]
fn penetrations_give_the_depth_and_the_way_out_of_what_would_collide() {
    let (mut rig, [block, _, _, ground]) = row();
    let sunk = rig.dynamic(at(5.0, 1.75, 0.0), Collider::capsule(0.5, 2.0));
    let buried = rig.dynamic(at(0.0, -3.6, 0.0), Collider::sphere(0.5));
    let sensed = rig.dynamic(at(8.0, 0.0, 0.0), cube(0.5));
    rig.sync();
    for (entity, other, depth) in [(sunk, block, 0.25), (buried, ground, 0.1)] {
        let [found] = rig.physics.penetrations(entity)[..] else { panic!("not one") };
        assert_eq!(found.entity, other);
        near(found.depth, depth, 5e-4);
        near(found.normal, Vec3::Y, 1e-3);
    }
    assert_eq!(rig.physics.penetrations(sensed), []);
}
