//! Queries against triangles, with GJK on each triangle and plane geometry as oracles.

use fastrand::Rng;

use crate::fixture::*;
use crate::random::vector;

#[test]
fn the_nearest_point_of_a_mesh_is_right_under_any_scale() {
    let (random, ground) = (&mut Rng::with_seed(3), hills(4.0, 0.6));
    for round in 0..12 {
        let scale = if round % 4 == 0 { Vec3::splat(3.0) } else { vector(random, 2.5).map(f32::exp) };
        let scale = scale * vec3(if round % 3 == 0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        let place = at(1.0, 2.0, 3.0).with_rotation(Quat::from_scaled_axis(vector(random, 2.0))).with_scale(scale);
        let mut rig = Rig::new();
        rig.spawn((place, Collider::heightfield(ground.clone())));
        rig.sync();
        for _ in 0..8 {
            let (point, mesh) = (place.transform_point(vector(random, 2.5)), ground.mesh());
            let gaps = mesh.triangles().iter().map(|corners| {
                let [a, b, c] = corners.map(|index| place.transform_point(mesh.positions()[index as usize]));
                let (triangle, grain) = (gjk::Triangle::new(a, b, c).unwrap(), gjk::Sphere::new(0.0).unwrap());
                gjk::distance(&triangle, &gjk::Pose::IDENTITY, &grain, &gjk::Pose::from_position(point)).distance
            });
            let want = gaps.fold(f32::MAX, f32::min);
            let within = |reach: f32| rig.physics.nearest(point, reach, &Filter::default()).map(|hit| hit.distance);
            near(within(f32::INFINITY).unwrap(), want, 1e-3);
            near(within(want + 0.01).unwrap(), want, 1e-3);
            assert_eq!(within(0.9 * want), None);
        }
    }
}

#[test]
fn a_shape_cast_at_a_shallow_angle_on_a_flat_floor_gets_the_normal_of_the_floor() {
    let random = &mut Rng::with_seed(5);
    let shapes = [
        Shape::Cuboid { size: vec3(0.6, 0.4, 1.0) },
        Shape::Cylinder { radius: 0.4, height: 0.5 },
        Shape::Capsule { radius: 0.2, height: 1.0 },
        Shape::Hull(boxes(&[(Vec3::splat(-0.3), Vec3::splat(0.4))])),
    ];
    for tilt in [Quat::IDENTITY, Quat::from_scaled_axis(vec3(0.4, 1.0, -0.2))] {
        let (mut rig, floor) = (Rig::new(), at(5.0, -3.0, 2.0).with_rotation(tilt));
        rig.spawn((floor, sheet(120.0, 120), Collider::triangles()));
        rig.sync();
        for n in 0..1200 {
            let turn = if n % 3 == 0 { vector(random, 2.0) } else { Vec3::Y * random.f32() * (n % 3 - 1) as f32 };
            let from = floor
                * Transform::from_position(vector(random, 5.0).with_y(0.9)).with_rotation(Quat::from_scaled_axis(turn));
            let way = tilt * vector(random, 1.0).with_y(0.0).normalize().with_y(-0.02 - 0.2 * random.f32());
            let (shape, all) = (&shapes[n / 3 % 4], Filter::default());
            let first = rig.physics.cast_shape(shape, &from, way, 99.0, &all).unwrap();
            for hit in [first, rig.physics.cast_shape_all(shape, &from, way, 99.0, &all)[0]] {
                assert!(hit.normal.dot(tilt * Vec3::Y) > 0.9995, "cast {n} of {shape:?}: {hit:?}");
            }
        }
    }
}

#[test]
fn a_box_cast_at_the_rim_of_a_floor_keeps_the_normal_of_the_rim() {
    let mut rig = Rig::new();
    rig.spawn((Transform::IDENTITY, sheet(4.0, 4), Collider::triangles()));
    rig.sync();
    let (shape, way) = (Shape::Cuboid { size: Vec3::ONE }, vec3(1.0, -0.05, 0.0));
    let hit = rig.physics.cast_shape(&shape, &at(-5.0, 0.2, 0.3), way, 9.0, &Filter::default()).unwrap();
    near(hit.normal, Vec3::NEG_X, 1e-3);
}
