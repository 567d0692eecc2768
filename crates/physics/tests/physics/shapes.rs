//! Each shape rests where its size says, under any scale.

use crate::fixture::*;

/// The height at which the origin of a body that cannot turn comes to rest on the floor.
fn rest_height(scale: Vec3, collider: Collider, mesh: Option<Mesh>) -> f32 {
    let mut rig = Rig::floor();
    let body = rig.spawn((
        at(0.0, 6.0, 0.0).with_scale(scale),
        collider,
        RigidBody::dynamic().with_lock(LockedAxes::ROTATION),
    ));
    mesh.into_iter().for_each(|mesh| rig.world.insert_one(body, mesh).unwrap());
    rig.run(180);
    assert_eq!(rig.problems, []);
    rig.pos(body).y
}

#[test]
fn primitives_rest_on_their_lowest_point_under_any_scale() {
    for scale in [Vec3::ONE, vec3(2.0, 0.5, 2.0), vec3(1.0, 3.0, 1.0), vec3(-0.5, -2.0, 3.0)] {
        for collider in [
            Collider::cuboid(vec3(3.0, 2.0, 1.0)),
            Collider::sphere(1.0),
            Collider::capsule(0.4, 2.0),
            Collider::cylinder(0.4, 2.0),
        ] {
            near(rest_height(scale, collider.with_offset(Vec3::Y * 0.25), None), scale.y.abs() - 0.25 * scale.y, 0.005);
        }
    }
}

#[test]
fn a_mesh_collider_sits_at_the_mesh_and_mirrors_with_it() {
    let mesh = boxes(&[(vec3(2.0, 1.0, 3.0), vec3(3.0, 1.5, 5.0))]);
    for collider in [Collider::mesh_box(), Collider::mesh_hull()] {
        near(rest_height(vec3(1.0, 2.0, 0.5), collider.clone(), Some(mesh.clone())), -2.0, 0.005);
        near(rest_height(vec3(1.0, -2.0, 0.5), collider, Some(mesh.clone())), 3.0, 0.005);
    }
}

#[test]
fn every_mirror_of_a_lopsided_shape_is_where_its_points_are() {
    let corners = vec![vec3(1.0, 1.0, 1.0), vec3(3.0, 1.0, 1.0), vec3(1.0, 2.0, 1.0), vec3(1.0, 1.0, 4.0)];
    let wedge = Mesh::new(corners, vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]).unwrap();
    for (signs, collider) in (0..8).flat_map(|signs| [(signs, Collider::mesh_hull()), (signs, Collider::triangles())]) {
        let scale =
            vec3(1.0, 2.0, 0.5) * Vec3::from_array([1, 2, 4].map(|bit| if signs & bit == 0 { 1.0 } else { -1.0 }));
        let mut rig = Rig::new();
        rig.spawn((Transform::IDENTITY.with_scale(scale), wedge.clone(), collider));
        rig.sync();
        // Down the mesh's own Y, onto the slanted face x/2 + y + z/3 = 1, from its corner at (1, 1, 1).
        let hit = rig.physics.cast_ray(vec3(1.5, 9.0, 1.75) * scale, Vec3::NEG_Y * scale, 99.0, &Filter::default());
        near(hit.unwrap().point, vec3(1.5, 1.5, 1.75) * scale, 1e-3);
    }
}

#[test]
fn a_flat_mesh_is_a_floor_as_any_shape_and_in_a_mirror() {
    for collider in [Collider::mesh_box(), Collider::mesh_hull(), Collider::triangles()] {
        for scale in [Vec3::ONE, vec3(-1.0, 1.0, 2.0)] {
            let mut rig = Rig::new();
            rig.spawn((Transform::IDENTITY.with_scale(scale), sheet(30.0, 6), collider.clone()));
            let block = rig.dynamic(at(1.0, 2.0, 1.0), cube(1.0));
            rig.run(120);
            near(rig.pos(block).y, 0.5, 0.01);
        }
    }
}

#[test]
fn a_hull_may_be_a_point_a_segment_a_slanted_plate_or_thousands_of_points() {
    let mut random = fastrand::Rng::with_seed(1);
    let ball: Vec<Vec3> =
        (0..20_000).map(|_| (vec3(random.f32(), random.f32(), random.f32()) - 0.5).normalize()).collect();
    let plate: Vec<Vec3> = ball.iter().map(|p| p.with_y(0.0).normalize()).map(|p| p.with_y(p.x)).collect();
    for (points, lowest) in [
        (&ball[..], 1.0),
        (&plate, 1.0),
        (&[Vec3::NEG_Y], 1.0),
        (&[Vec3::ONE, Vec3::NEG_ONE], 1.0),
        (&ball[..200], 0.99),
    ] {
        near(rest_height(Vec3::ONE, Collider::hull(points).unwrap(), None), lowest, 0.02);
    }
    let mut rig = Rig::new();
    for &tip in &ball[..100] {
        let needle = rig.spawn((Transform::IDENTITY, Collider::hull(&[tip * 2.0, -tip * 2.0]).unwrap()));
        rig.sync();
        near(rig.physics.bounds(needle).unwrap().max, 2.0 * tip.abs(), 0.01);
    }
    let mut rig = Rig::new();
    rig.spawn((Transform::IDENTITY, Collider::hull(&ball).unwrap()));
    rig.sync();
    for direction in &ball[..200] {
        near(rig.physics.cast_ray(*direction * 2.0, -*direction, 9.0, &Filter::default()).unwrap().distance, 1.0, 0.05);
    }
}

#[test]
fn a_heightfield_has_its_rows_along_x() {
    let mut rig = Rig::new();
    let heights = [0.0, 1.0, 2.0, 10.0, 11.0, 12.0];
    rig.spawn((
        Transform::IDENTITY,
        Collider::heightfield(Heightfield::new(&heights, 3, Vec2::new(4.0, 20.0)).unwrap()),
    ));
    rig.sync();
    let hit = rig.physics.cast_ray(vec3(1.0, 50.0, 5.0), Vec3::NEG_Y, 99.0, &Filter::default()).unwrap();
    near(hit.point.y, 1.5 + 7.5, 1e-4);
    assert_eq!(Heightfield::new(&heights, 4, Vec2::ONE).unwrap_err().field, "heights");
}

#[test]
fn triangles_on_a_dynamic_body_become_its_hull_with_a_problem() {
    let mut rig = Rig::floor();
    let body =
        rig.spawn((at(0.0, 3.0, 0.0), boxes(&[(-Vec3::ONE, Vec3::ONE)]), Collider::triangles(), RigidBody::dynamic()));
    rig.run(90);
    near(rig.pos(body).y, 1.0, 0.01);
    assert_eq!(rig.problems.iter().map(|problem| &*problem.field).collect::<Vec<_>>(), ["shape"]);
}

#[test]
fn a_mesh_collider_waits_for_its_mesh_and_follows_a_new_one() {
    let mut rig = Rig::new();
    let model = rig.spawn((Transform::IDENTITY, Collider::mesh_box()));
    rig.run(2);
    assert_eq!((rig.problems.len(), rig.physics.standing_problems().len()), (1, 1));
    for side in [1.0, 3.0] {
        rig.world.insert_one(model, boxes(&[(Vec3::ZERO, Vec3::splat(side))])).unwrap();
        rig.run(1);
        near(rig.physics.bounds(model).unwrap().max, Vec3::splat(side), 1e-5);
    }
    assert_eq!(rig.physics.standing_problems(), []);
}

#[cfg(feature = "decompose")]
#[test]
fn a_dynamic_trough_holds_a_ball_also_from_stored_hulls() {
    let walls = [-1.0, 0.8].map(|x| (vec3(x, 0.0, -1.0), vec3(x + 0.2, 1.5, 1.0)));
    let trough = boxes(&[walls[0], walls[1], (vec3(-0.8, 0.0, -1.0), vec3(0.8, 0.2, 1.0))]);
    let stored = Decomposition::from_bytes(&Decomposition::new(&trough).to_bytes()).unwrap();
    for collider in [Collider::decomposed(), Collider::hulls(stored)] {
        let mut rig = Rig::floor();
        let holder = rig.spawn((at(0.0, 0.1, 0.0), trough.clone(), collider, RigidBody::dynamic().with_mass(9.0)));
        let ball = rig.dynamic(at(0.0, 2.0, 0.0), Collider::sphere(0.3));
        rig.run(90);
        near(rig.pos(holder).y, 0.0, 0.02);
        near(rig.pos(ball).y, 0.5, 0.06);
    }
}

#[test]
fn a_squashed_capsule_reaches_as_far_as_its_scale_says() {
    let mut rig = Rig::new();
    let capsule = rig.spawn((Transform::IDENTITY, Collider::capsule(0.3, 1.0)));
    for n in 0..30 {
        let (height, scale) = (0.6 + 0.173 * n as f32, vec3(1.0 + 0.1 * n as f32, 0.7, 0.5));
        rig.world.insert(capsule, (Transform::IDENTITY.with_scale(scale), Collider::capsule(0.3, height))).unwrap();
        rig.sync();
        near(rig.physics.bounds(capsule).unwrap().size(), vec3(0.6, height, 0.6) * scale, 1e-3);
    }
}
