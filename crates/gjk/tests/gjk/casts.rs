//! Rays and times of impact.

use fastrand::Rng;
use topple_gjk::glam::{Quat, Vec3};
use topple_gjk::{Cuboid, Pose, Sphere, Triangle, cast_ray, has_intersect, time_of_impact};

use crate::models::{Model, at, direction, overlap_along};

#[test]
fn a_ray_hits_the_surface_with_a_supporting_normal() {
    let mut rng = Rng::with_seed(6);
    let mut hits = 0;
    for _ in 0..4000 {
        let model = Model::random(&mut rng, 0.5);
        let origin = direction(&mut rng) * 6.0;
        let ray = direction(&mut rng) * rng.f32() * 1.5 - origin;
        let Some(hit) = cast_ray(&model.shape, &model.pose, origin, ray, f32::INFINITY) else {
            assert!((50..150).all(|i| model.distance_outside(origin + ray * (i as f32 / 100.0)) > 0.0), "{model:?}");
            continue;
        };
        hits += 1;
        let normal = hit.normal.as_dvec3();
        assert!(hit.point.abs_diff_eq(origin + ray * hit.t, 1e-5), "{model:?} {hit:?}");
        assert!(model.distance_outside(hit.point) < 2e-5, "{model:?} {hit:?}");
        assert!((model.support_height(normal) - normal.dot(hit.point.as_dvec3())).abs() < 2e-5, "{model:?} {hit:?}");
        assert!(hit.normal.is_normalized() && hit.normal.dot(ray) < 0.0, "{model:?} {hit:?}");
        assert_eq!(cast_ray(&model.shape, &model.pose, origin, ray, hit.t * 0.999), None);
    }
    assert!((1000..3500).contains(&hits), "{hits}");
}

#[test]
fn moving_shapes_first_touch_at_the_time_of_impact() {
    let mut rng = Rng::with_seed(7);
    let mut hits = 0;
    for _ in 0..2000 {
        let mut a = Model::random(&mut rng, 0.5);
        let mut b = Model::random(&mut rng, 0.0);
        let start_a = a.pose.position;
        let start_b = direction(&mut rng) * 8.0;
        let velocity_a = direction(&mut rng);
        let velocity_b = direction(&mut rng) * 2.0 - start_b;
        b.pose.position = start_b;
        let hit = time_of_impact(&a.shape, &a.pose, velocity_a, &b.shape, &b.pose, velocity_b, 2.0);
        let move_to_time = |a: &mut Model, b: &mut Model, t: f32| {
            a.pose.position = start_a + velocity_a * t;
            b.pose.position = start_b + velocity_b * t;
        };
        let Some(hit) = hit else {
            for step in 0..=50 {
                move_to_time(&mut a, &mut b, step as f32 / 25.0);
                assert!(!has_intersect(&a.shape, &a.pose, &b.shape, &b.pose), "{a:?} {b:?}");
            }
            continue;
        };
        hits += 1;
        move_to_time(&mut a, &mut b, hit.t);
        assert!(a.distance_outside(hit.point).max(b.distance_outside(hit.point)) < 3e-5, "{a:?} {b:?} {hit:?}");
        assert!(overlap_along(&a, &b, hit.normal.as_dvec3()).abs() < 3e-5, "{a:?} {b:?} {hit:?}");
        assert!(hit.normal.dot(velocity_b - velocity_a) < 0.0, "{a:?} {b:?} {hit:?}");
    }
    assert!((500..1800).contains(&hits), "{hits}");
}

#[test]
fn a_ray_from_inside_hits_at_zero_with_the_normal_of_least_penetration() {
    let origin = Vec3::new(0.0, 0.0, 0.4);
    let hit = cast_ray(&Cuboid::new(Vec3::ONE).unwrap(), &Pose::IDENTITY, origin, Vec3::X, 1.0).unwrap();
    assert_eq!((hit.t, hit.point, hit.normal), (0.0, origin, Vec3::Z));
    let hit = cast_ray(&Sphere::new(1.0).unwrap(), &Pose::IDENTITY, origin, Vec3::ZERO, 0.0).unwrap();
    assert_eq!((hit.t, hit.normal), (0.0, Vec3::Z));
}

#[test]
fn grazing_coplanar_and_distant_rays() {
    let cube = Cuboid::new(Vec3::splat(2.0)).unwrap();
    let ball = Sphere::new(1.0).unwrap();
    let origin_at_height = |y| Vec3::new(-5.0, y, 0.0);
    assert!((cast_ray(&cube, &Pose::IDENTITY, origin_at_height(1.0), Vec3::X, 10.0).unwrap().t - 4.0).abs() < 1e-5);
    assert!((cast_ray(&ball, &Pose::IDENTITY, origin_at_height(1.0), Vec3::X, 10.0).unwrap().t - 5.0).abs() < 5e-3);
    assert_eq!(cast_ray(&cube, &Pose::IDENTITY, origin_at_height(1.0001), Vec3::X, f32::INFINITY), None);
    assert_eq!(cast_ray(&ball, &Pose::IDENTITY, origin_at_height(1.0001), Vec3::X, f32::INFINITY), None);
    assert_eq!(cast_ray(&cube, &Pose::IDENTITY, origin_at_height(0.0), Vec3::X, 4.0).unwrap().t, 4.0);

    let triangle = Triangle::new(Vec3::Z, Vec3::NEG_Z, Vec3::X).unwrap();
    assert!((cast_ray(&triangle, &Pose::IDENTITY, origin_at_height(0.0), Vec3::X, 10.0).unwrap().t - 5.0).abs() < 1e-5);

    let tiny = Pose::new(Vec3::ZERO, Quat::IDENTITY, Vec3::splat(1e-3));
    let hit = cast_ray(&ball, &tiny, Vec3::new(6e-4, 1e4, 0.0), Vec3::NEG_Y, 2e4).unwrap();
    assert!(hit.normal.abs_diff_eq(Vec3::new(0.6, 0.8, 0.0), 1e-4), "{hit:?}");
}

#[test]
fn stationary_receding_and_invalid_casts_miss() {
    let ball = Sphere::new(1.0).unwrap();
    let from = Vec3::X * -3.0;
    for (origin, ray, max_t) in [
        (from, Vec3::ZERO, f32::INFINITY),
        (from, Vec3::NEG_X, f32::INFINITY),
        (from, Vec3::NAN, 9.0),
        (from, Vec3::INFINITY, 9.0),
        (Vec3::NAN, Vec3::X, 9.0),
        (from, Vec3::X, f32::NAN),
        (from, Vec3::X, -1.0),
    ] {
        assert_eq!(cast_ray(&ball, &Pose::IDENTITY, origin, ray, max_t), None);
    }
    assert_eq!(time_of_impact(&ball, &Pose::IDENTITY, Vec3::X, &ball, &at(3.0, 0.0, 0.0), Vec3::X, 1e9), None);
}

#[test]
fn a_cast_that_starts_in_touch_hits_only_by_moving_inwards() {
    let floor = Cuboid::new(Vec3::new(20.0, 2.0, 20.0)).unwrap();
    let cube = Cuboid::new(Vec3::ONE).unwrap();
    let ball = Sphere::new(0.5).unwrap();
    let resting = at(0.3, 1.5, 0.2);
    for (velocity, want) in [
        (Vec3::Y, None),
        (Vec3::new(5.0, 0.1, 0.0), None),
        (Vec3::X, None),
        (Vec3::new(5.0, -0.1, 0.0), Some(0.0)),
        (Vec3::ZERO, Some(0.0)),
    ] {
        let hits = [
            time_of_impact(&floor, &Pose::IDENTITY, Vec3::ZERO, &cube, &resting, velocity, 1.0),
            time_of_impact(&ball, &resting, velocity, &floor, &Pose::IDENTITY, Vec3::ZERO, 1.0),
            cast_ray(&floor, &Pose::IDENTITY, Vec3::new(0.3, 1.0, 0.2), velocity, 1.0),
        ];
        assert_eq!(hits.map(|hit| hit.map(|hit| hit.t)), [want; 3], "{velocity}");
    }
}
