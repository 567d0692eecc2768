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

/// Floors whose top is at y = 0, with a wall at x = 4 and a ceiling at y = 3: as flush boxes, and as one mesh.
fn rooms() -> [Rig; 2] {
    let parts = [
        (vec3(-5.0, -1.0, -5.0), vec3(2.0, 0.0, 5.0)),
        (vec3(2.0, -1.0, -5.0), vec3(5.0, 0.0, 5.0)),
        (vec3(4.0, 0.0, -5.0), vec3(5.0, 3.0, 5.0)),
        (vec3(-5.0, 3.0, -5.0), vec3(5.0, 4.0, 5.0)),
    ];
    let mut rooms = [(); 2].map(|()| Rig::with(config(|config| config.query_history = Some(10))));
    for (min, max) in parts {
        rooms[0].spawn((Transform::from_position(min.midpoint(max)), Collider::cuboid(max - min)));
    }
    rooms[1].spawn((Transform::IDENTITY, boxes(&parts), Collider::triangles()));
    rooms
}

/// Calls `check` with a shape cast and a ray cast, live and then in a past whose colliders have all gone since.
/// Each gives the distance of the first hit, which must be the same in the list of all hits.
fn cast_live_and_past(check: impl Fn(&dyn Fn(&Shape, Vec3, Vec3) -> Option<f32>, &dyn Fn(Vec3, Vec3) -> Option<f32>)) {
    let any = &Filter::default();
    let agreed = |first: Option<Hit>, all: Vec<Hit>| {
        let distance = first.map(|hit| hit.distance);
        near(distance.unwrap_or(-1.0), all.first().map_or(-1.0, |hit| hit.distance), 1e-3);
        distance
    };
    macro_rules! check {
        ($world:expr) => {{
            let world = $world;
            check(
                &|shape, from, direction| {
                    let from = &Transform::from_position(from);
                    let first = world.cast_shape(shape, from, direction, 9.0, any);
                    agreed(first, world.cast_shape_all(shape, from, direction, 9.0, any))
                },
                &|from, direction| {
                    agreed(world.cast_ray(from, direction, 9.0, any), world.cast_ray_all(from, direction, 9.0, any))
                },
            );
        }};
    }
    for mut rig in rooms() {
        rig.run(1);
        check!(&rig.physics);
        rig.world.clear();
        rig.run(1);
        check!(rig.physics.at_step(1).unwrap());
    }
}

#[test]
fn a_shape_that_starts_in_touch_hits_only_what_it_moves_into() {
    let shapes = [
        Shape::Cuboid { size: Vec3::ONE },
        Shape::Sphere { radius: 0.5 },
        Shape::Capsule { radius: 0.3, height: 1.0 },
        Shape::Cylinder { radius: 0.5, height: 1.0 },
        Shape::Cone { radius: 0.5, height: 1.0 },
        Shape::Hull(boxes(&[(Vec3::splat(-0.5), Vec3::splat(0.5))])),
    ];
    cast_live_and_past(|cast, _| {
        for shape in &shapes {
            let radius = if let Shape::Capsule { radius, .. } = shape { *radius } else { 0.5 };
            for depth in [-1e-6, 0.0, 1e-5, 1e-3] {
                let from = vec3(0.3, 0.5 - depth, 0.2);
                for (direction, want) in [
                    (Vec3::Y, Some(2.0 + depth)),
                    (Vec3::X, Some(3.7 - radius)),
                    (Vec3::NEG_X, None),
                    (vec3(-3.0, 4.0, 0.0), Some((2.0 + depth) / 0.8)),
                    (Vec3::NEG_Y, Some(0.0)),
                    (vec3(1.0, -0.2, 0.0), Some(0.0)),
                ] {
                    let got = cast(shape, from, direction);
                    // PhysX stops a box of this size up to 2.5 mm from a surface, which is 3.2 mm along a slant.
                    let is_right = (got.unwrap_or(-1.0) - want.unwrap_or(-1.0)).abs() < 3.5e-3;
                    assert!(is_right, "{shape:?} at a depth of {depth} along {direction}: {got:?}, not {want:?}");
                }
            }
            // In the corner, it slides up the wall.
            near(cast(shape, vec3(4.0001 - radius, 0.4999, 0.0), Vec3::Y).unwrap(), 2.0, 3e-3);
        }
    });
    // Only a solid has an inside: a cast passes out through the back of a triangle.
    let mut rig = Rig::floor();
    rig.sync();
    for shape in &shapes {
        let hit = rig.physics.cast_shape(shape, &at(0.3, 0.45, 0.2), Vec3::Y, 9.0, &Filter::default());
        assert_eq!(hit.map(|hit| hit.distance), Some(0.0), "{shape:?} starts inside");
    }
}

#[test]
fn a_tiny_or_a_large_box_can_be_cast_off_a_floor() {
    for floor in [Collider::triangles(), Collider::mesh_hull(), Collider::mesh_box()] {
        let mut rig = Rig::new();
        rig.spawn((Transform::IDENTITY, boxes(&[(Vec3::splat(-50.0), vec3(50.0, 0.0, 50.0))]), floor));
        rig.sync();
        for side in [0.02, 20.0] {
            let from = at(0.3, 0.5 * side - 2e-4, 0.2);
            let cast = |direction| rig.physics.cast_shape(&cube(side).shape, &from, direction, 9.0, &Filter::default());
            assert_eq!([cast(Vec3::Y), cast(Vec3::X)], [None; 2], "a side of {side}");
            near(cast(Vec3::NEG_Y).unwrap().distance, 0.0, 1e-4);
        }
    }
}

#[test]
fn a_ray_that_starts_on_a_surface_hits_it_only_by_pointing_into_it() {
    cast_live_and_past(|_, cast| {
        for height in [0.0, -1e-6] {
            near(cast(vec3(0.3, height, 0.2), Vec3::Y).unwrap(), 3.0, 1e-4);
            near(cast(vec3(0.0, height, 0.2), vec3(4.0, 1.0, 0.0)).unwrap(), 17f32.sqrt(), 1e-4);
        }
        near(cast(vec3(0.3, 0.0, 0.2), Vec3::NEG_Y).unwrap(), 0.0, 1e-4);
    });
}

#[test]
fn a_crate_that_has_come_to_rest_can_be_cast_up_and_along() {
    for mut rig in rooms() {
        let block = rig.dynamic(at(0.0, 1.0, 0.0), cube(1.0));
        rig.run_until_asleep(block);
        let pose = rig.pose(block);
        let others = Filter::default().excluding(block);
        let cast = |direction| rig.physics.cast_shape(&cube(1.0).shape, &pose, direction, 9.0, &others).unwrap();
        near(cast(Vec3::Y).distance, 2.5 - pose.position.y, 3e-3);
        near(cast(Vec3::X).distance, 3.5 - pose.position.x, 3e-3);
        near(cast(Vec3::NEG_Y).distance, 0.0, 1e-3);
        near(cast(Vec3::NEG_Y).normal, Vec3::Y, 1e-3);
    }
}

/// A system with three threads and a platform that rises at 6 m/s from y = 0, after 10 steps; and rays down at it.
fn platform_and_rays() -> (Rig, Vec<(Vec3, Vec3, f32)>) {
    let mut rig = Rig::with(config(|config| {
        config.threads = 3;
        config.query_history = Some(10);
    }));
    rig.spawn((at(0.0, -1.0, 0.0), cube(2.0), RigidBody::kinematic().with_velocity(Vec3::Y * 6.0)));
    rig.run(10);
    let rays = (0..1000).map(|n| (vec3(0.1, 2.0 + 0.01 * n as f32, 0.2), Vec3::NEG_Y, 99.0)).collect();
    (rig, rays)
}

#[test]
fn the_past_has_batches_of_rays_and_the_nearest_point() {
    let (rig, rays) = platform_and_rays();
    let past = rig.physics.between_steps(2, 0.5).unwrap();
    let top = 2.5 * DT * 6.0;
    let hits = past.cast_rays(&rays, &Filter::default());
    assert_eq!(hits.len(), rays.len());
    for (hit, (origin, ..)) in hits.into_iter().zip(rays) {
        near(hit.unwrap().distance, origin.y - top, 1e-4);
    }
    near(past.nearest(Vec3::Y * 50.0, f32::INFINITY, &Filter::default()).unwrap().distance, 50.0 - top, 1e-4);
}

#[test]
fn batches_of_rays_run_on_the_same_few_threads() {
    let (rig, rays) = platform_and_rays();
    let mut all_threads = std::collections::HashSet::new();
    for _ in 0..10 {
        let threads = std::sync::Mutex::new(std::collections::HashSet::new());
        let arrived = std::sync::Condvar::new();
        // The first thread waits for a second, so that it cannot finish the batch alone.
        let note_thread = |_| {
            let mut threads = threads.lock().unwrap();
            if threads.insert(std::thread::current().id()) {
                arrived.notify_all();
                drop(arrived.wait_timeout_while(threads, std::time::Duration::from_secs(30), |seen| seen.len() < 2));
            }
            true
        };
        rig.physics.cast_rays(&rays, &Filter::default().matching(&note_thread));
        let threads = threads.into_inner().unwrap();
        assert!((2..=3).contains(&threads.len()), "{threads:?}");
        all_threads.extend(threads);
    }
    assert!(all_threads.len() <= 4, "more than the caller and the system's three: {all_threads:?}");
}

#[test]
fn a_filter_may_panic_or_cast_a_batch_of_its_own() {
    let (rig, rays) = platform_and_rays();
    let panicking = || rig.physics.cast_rays(&rays, &Filter::default().matching(&|_| panic!()));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panicking)).is_err());

    let physics = &rig.physics;
    let all_hit = |filter: &Filter<'_>| physics.cast_rays(&rays, filter).iter().all(Option::is_some);
    assert!(all_hit(&Filter::default().matching(&|_| all_hit(&Filter::default()))));
}
