//! Extreme, degenerate and bad input.

use fastrand::Rng;
use topple_gjk::glam::{Quat, Vec3};
use topple_gjk::{
    Capsule, Cuboid, Cylinder, Hull, PairCache, Pose, ShapeError, Sphere, Support, Triangle, aabb, aabb_intersect,
    cast_ray, distance, has_intersect, penetration, time_of_impact,
};

use crate::models::{Model, at, direction, rotation};

fn depth(a: &dyn Support, pose_a: &Pose, b: &dyn Support, pose_b: &Pose) -> f32 {
    let found = penetration(a, pose_a, b, pose_b).unwrap();
    assert!(found.normal.is_normalized(), "{found:?}");
    found.depth
}

#[test]
fn concentric_and_equal_shapes_have_their_least_width_as_depth() {
    let ball = Sphere::new(1.0).unwrap();
    let identity = &Pose::IDENTITY;
    assert_eq!(depth(&ball, identity, &Sphere::new(0.5).unwrap(), identity), 1.5);
    let rotated = Pose::new(Vec3::splat(3.0), rotation(&mut Rng::with_seed(1)), Vec3::ONE);
    let stretched = |scale| Pose::new(rotated.position, rotated.rotation, scale);
    let cases: [(&dyn Support, Pose, f32); 8] = [
        (&Cuboid::new(Vec3::new(3.0, 1.0, 2.0)).unwrap(), rotated, 1.0),
        (&Capsule::new(0.5, 3.0).unwrap(), rotated, 1.0),
        (&Cylinder::new(0.5, 3.0).unwrap(), rotated, 1.0),
        (&Cylinder::new(2.0, 3.0).unwrap(), rotated, 3.0),
        (&Triangle::new(Vec3::X, Vec3::Y, Vec3::Z).unwrap(), rotated, 0.0),
        (&ball, stretched(Vec3::new(2.0, 0.5, 1.0)), 1.0),
        (&ball, stretched(Vec3::new(1.0, 1.01, 0.99)), 1.98),
        (&ball, stretched(Vec3::new(1.0, 1.0, 1.001)), 2.0),
    ];
    for (shape, pose, width) in cases {
        let found = depth(shape, &pose, shape, &pose);
        assert!((found - width).abs() < 2e-5, "{found} for {width}");
    }
}

#[test]
fn the_answer_holds_at_any_size_and_far_from_the_origin() {
    let cube = Cuboid::new(Vec3::ONE).unwrap();
    let barrel = Cylinder::new(0.5, 1.0).unwrap();
    for (size, offset) in [(1e-3, 0.0), (1.0, 1e4), (1e-20, 0.0), (1e20, 0.0), (2f32.powi(-3), -1e4)] {
        let pose = |x: f32| Pose::new(Vec3::splat(offset) + Vec3::X * (x * size), Quat::IDENTITY, Vec3::splat(size));
        assert!(has_intersect(&cube, &pose(0.0), &barrel, &pose(1.0)));
        let gap = distance(&cube, &pose(0.0), &barrel, &pose(1.0 + 1.0 / 128.0)).distance;
        assert!((gap / size - 1.0 / 128.0).abs() < 1e-5, "{gap} at {size}");
        assert!((depth(&cube, &pose(0.0), &barrel, &pose(0.75)) / size - 0.25).abs() < 1e-5);
    }
}

#[test]
fn a_mesh_far_from_its_own_origin_keeps_its_precision() {
    let center = Vec3::splat(8192.0);
    let tips: Vec<_> = Vec3::AXES.iter().flat_map(|&axis| [center + axis, center - axis]).collect();
    let hull = Hull::new(&tips).unwrap();
    let point = Sphere::new(0.0).unwrap();
    let mut rng = Rng::with_seed(2);
    for _ in 0..500 {
        let towards = direction(&mut rng);
        let surface = towards / towards.abs().element_sum();
        let touches =
            |scale| has_intersect(&hull, &Pose::from_position(-center), &point, &Pose::from_position(surface * scale));
        assert!(touches(0.9999) && !touches(1.0001), "{surface}");
    }
}

#[test]
fn points_and_segments_touch() {
    let point = Hull::new(&[Vec3::ONE; 3]).unwrap();
    assert_eq!(depth(&point, &Pose::IDENTITY, &point, &Pose::IDENTITY), 0.0);
    assert_eq!(distance(&point, &Pose::IDENTITY, &point, &at(0.0, 1e-9, 0.0)).distance, 1e-9);
    let [along_x, along_z] = [Vec3::X, Vec3::Z].map(|end| Hull::new(&[-end, end]).unwrap());
    let crossing = penetration(&along_x, &Pose::IDENTITY, &along_z, &at(0.3, 0.0, 0.1)).unwrap();
    assert_eq!((crossing.depth, crossing.normal.abs()), (0.0, Vec3::Y));
    assert!(crossing.point_a.abs_diff_eq(Vec3::X * 0.3, 1e-6));
    assert_eq!(distance(&along_x, &Pose::IDENTITY, &along_x, &at(2.5, 0.0, 0.0)).distance, 0.5);
}

#[test]
fn a_zero_scale_flattens_a_shape() {
    let ball = Sphere::new(1.0).unwrap();
    for scale in [Vec3::new(1.0, 0.0, 1.0), Vec3::X, Vec3::ZERO] {
        let flat = Pose::new(Vec3::ZERO, Quat::IDENTITY, scale);
        assert!((distance(&ball, &flat, &ball, &at(0.0, 3.0, 0.0)).distance - 2.0).abs() < 1e-5);
        assert!((depth(&ball, &flat, &ball, &at(0.0, 0.5, 0.0)) - 0.5).abs() < 1e-5);
    }
}

#[test]
fn rotated_boxes_that_share_a_face_touch() {
    let mut rng = Rng::with_seed(3);
    let cube = Cuboid::new(Vec3::ONE).unwrap();
    for _ in 0..1000 {
        let orientation = rotation(&mut rng);
        let a = Pose::new(Vec3::ZERO, orientation, Vec3::ONE);
        let beside = orientation * Vec3::new(1.0, rng.f32() - 0.5, rng.f32() - 0.5);
        let b = Pose::new(beside, orientation * Quat::from_rotation_y(std::f32::consts::FRAC_PI_2), Vec3::ONE);
        let found = penetration(&cube, &a, &cube, &b).unwrap();
        assert!(found.depth < 1e-5 && found.normal.abs_diff_eq(orientation * Vec3::X, 1e-4), "{found:?}");
    }
}

#[test]
fn a_shape_with_a_non_finite_pose_touches_nothing() {
    let mut poses = vec![Pose::new(Vec3::ZERO, Quat::from_array([0.0; 4]), Vec3::ONE)];
    for (bad, slot) in [f32::NAN, f32::INFINITY].into_iter().flat_map(|bad| (0..10).map(move |slot| (bad, slot))) {
        let mut v = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];
        v[slot] = bad;
        poses.push(Pose::new(Vec3::from_slice(&v), Quat::from_slice(&v[3..]), Vec3::from_slice(&v[7..])));
    }
    let cube = &Cuboid::new(Vec3::ONE).unwrap();
    let identity = &Pose::IDENTITY;
    let shapes: [&dyn Support; 4] =
        [cube, &Sphere::new(0.0).unwrap(), &Sphere::new(1.0).unwrap(), &Hull::new(&[Vec3::ZERO]).unwrap()];
    for (shape, pose) in shapes.into_iter().flat_map(|shape| poses.iter().map(move |pose| (shape, pose))) {
        assert!(!has_intersect(shape, pose, cube, identity) && !has_intersect(cube, identity, shape, pose), "{pose:?}");
        assert!(
            !has_intersect(shape, pose, shapes[2], identity) && !has_intersect(shapes[2], identity, shape, pose),
            "{pose:?}"
        );
        assert!(!aabb_intersect(shape, pose, cube, identity) && aabb(shape, pose).min.is_nan());
        assert_eq!(distance(shape, pose, cube, identity).distance, f32::INFINITY);
        assert_eq!(penetration(shape, pose, shape, pose), None);
        assert_eq!(cast_ray(shape, pose, Vec3::X, Vec3::NEG_X, 9.0), None);
    }
}

#[test]
fn extreme_values_and_broken_shapes_neither_panic_nor_hang() {
    struct Broken(std::cell::RefCell<Rng>);
    impl Support for Broken {
        fn support(&self, _: Vec3) -> Vec3 {
            let rng = &mut self.0.borrow_mut();
            if rng.u8(..40) == 0 { Vec3::NAN } else { direction(rng) }
        }
    }
    let mut rng = Rng::with_seed(4);
    let broken = Broken(rng.fork().into());
    let mut cache = PairCache::new();
    for _ in 0..3000 {
        let mut a = Model::random(&mut rng, 1.0);
        let b = Model::random(&mut rng, 1.0);
        let mut extreme =
            || Vec3::from_array([(); 3].map(|()| [1.0, 1.0, 0.0, 1e-42, -1e-20, 1e20, 3e38][rng.usize(..7)]));
        a.pose.position *= extreme();
        a.pose.scale = extreme();
        let found = distance(&a.shape, &a.pose, &b.shape, &b.pose);
        assert!(found.distance >= 0.0, "{a:?} {b:?} {found:?}");
        assert!(penetration(&a.shape, &a.pose, &b.shape, &b.pose).is_none_or(|found| found.depth >= 0.0));
        time_of_impact(&a.shape, &a.pose, extreme(), &b.shape, &b.pose, extreme(), f32::INFINITY);
        cache.penetration(&broken, &Pose::IDENTITY, &b.shape, &b.pose);
        cast_ray(&broken, &b.pose, Vec3::X * 3.0, Vec3::NEG_X, 9.0);
    }
}

#[test]
fn bad_shapes_are_errors_that_say_why() {
    assert_eq!(Hull::new(&[]).unwrap_err(), ShapeError::Empty);
    let messages = [
        (Hull::new(&[Vec3::X, Vec3::INFINITY]).unwrap_err(), "point 1 is not finite"),
        (Triangle::new(Vec3::X, Vec3::Y, Vec3::NAN).unwrap_err(), "point 2 is not finite"),
        (Sphere::new(-1.0).unwrap_err(), "a sphere's radius must be finite and not negative, but is -1"),
        (Cuboid::new(Vec3::new(1.0, f32::NAN, 1.0)).unwrap_err(), "a box's size"),
        (Cylinder::new(1.0, f32::INFINITY).unwrap_err(), "a cylinder's height"),
        (Capsule::new(1.0, 1.5).unwrap_err(), "at least twice its radius"),
    ];
    for (error, expected) in messages {
        assert!(error.to_string().contains(expected), "{error}");
    }
}
