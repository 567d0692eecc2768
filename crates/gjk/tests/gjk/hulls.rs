//! Hull building, and the support of large hulls against a plain scan.

use std::collections::HashSet;
use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use topple_gjk::glam::{Quat, Vec3};
use topple_gjk::{Hull, Support};

use crate::models::{direction, rotation};

fn grid(n: i32) -> Vec<Vec3> {
    (0..n * n * n).map(|i| Vec3::new((i % n) as f32, (i / n % n) as f32, (i / n / n) as f32)).collect()
}

fn ring(n: usize, y: f32) -> impl Iterator<Item = Vec3> {
    (0..n).map(move |i| Quat::from_rotation_y(TAU * i as f32 / n as f32) * Vec3::X + Vec3::Y * y)
}

/// Point sets that are hard for a hull builder or for a search over its vertices.
fn awkward_sets(rng: &mut Rng) -> Vec<Vec<Vec3>> {
    let ball: Vec<_> = (0..1200).map(|_| direction(rng)).collect();
    let mut sets = vec![
        grid(9),
        ball.iter().map(|&p| p * Vec3::new(100.0, 1.0, 0.01)).collect(),
        ball.iter().map(|&p| p.with_y(0.0)).collect(),
        ball.iter().map(|&p| p.with_y(p.y * 1e-7)).collect(),
        ball.iter().map(|&p| Vec3::X * p.x).collect(),
        ball.iter().map(|&p| (p * 6.0).round()).collect(),
        ball.iter().map(|&p| p + Vec3::splat(5000.0)).collect(),
        ball[..100].iter().flat_map(|&p| [p, p, p * (1.0 + f32::EPSILON), p + 1e-7]).collect(),
        ring(400, -1.0).chain(ring(400, 1.0)).collect(),
        ring(500, 0.0).chain([Vec3::Y]).collect(),
        ring(300, 0.0).collect(),
        (0..=20)
            .flat_map(|i| {
                ring(40, 0.0).map(move |p| p * (PI * i as f32 / 20.0).sin() + Vec3::Y * (PI * i as f32 / 20.0).cos())
            })
            .collect(),
        ball,
    ];
    // Rotating a set makes its flat parts only nearly flat.
    for index in 0..sets.len() {
        let orientation = rotation(rng);
        sets.push(sets[index].iter().map(|&point| orientation * point).collect());
    }
    sets
}

#[test]
fn the_surface_is_closed_and_has_every_point_under_it() {
    for (set, points) in awkward_sets(&mut Rng::with_seed(11)).iter().enumerate() {
        let hull = Hull::new(points).unwrap();
        assert!(hull.vertices().iter().all(|vertex| points.contains(vertex)), "set {set}");
        if hull.triangles().is_empty() {
            assert_eq!(hull.vertices().len(), 2, "set {set}");
            continue;
        }
        assert_eq!(hull.triangles().len(), 2 * hull.vertices().len() - 4, "set {set}");
        let edges: HashSet<_> = hull.triangles().iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))), "set {set}");
        for triangle in hull.triangles().iter().step_by(7) {
            let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize].as_dvec3());
            let normal = (b - a).cross(c - a);
            let area = (b - a).length() * (c - a).length();
            let is_below = |p: &Vec3| normal.dot(p.as_dvec3() - a) <= 1e-14 * area * p.as_dvec3().distance(a);
            assert!(points.iter().all(is_below), "set {set}");
        }
    }
}

#[test]
fn support_finds_the_farthest_point_in_every_direction() {
    let mut rng = Rng::with_seed(12);
    for (set, points) in awkward_sets(&mut rng).iter().enumerate() {
        let hull = Hull::new(points).unwrap();
        let size = f64::from(hull.bounds().half_size().length());
        let mut directions: Vec<_> = (0..300).map(|_| direction(&mut rng)).collect();
        // Vertices tie along face normals, and the cube map's cells meet along directions with small integer ratios.
        directions.extend(hull.triangles().iter().step_by(5).map(|triangle| {
            let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize].as_dvec3());
            (b - a).cross(c - a).normalize_or_zero().as_vec3()
        }));
        directions.extend(grid(5).iter().map(|&p| (p - 2.0).normalize_or_zero()));
        for towards in directions {
            let height = |point: Vec3| point.as_dvec3().dot(towards.as_dvec3());
            let top = points.iter().map(|&point| height(point)).fold(f64::MIN, f64::max);
            assert!(top - height(hull.support(towards)) <= 3e-7 * size, "set {set} along {towards}");
        }
        assert!(points.contains(&hull.support(Vec3::NAN)));
    }
}

#[test]
fn a_grid_keeps_only_its_corners() {
    let mut points = grid(7);
    let mut rng = Rng::with_seed(13);
    for _ in 0..20 {
        rng.shuffle(&mut points);
        let hull = Hull::new(&points).unwrap();
        assert_eq!((hull.vertices().len(), hull.triangles().len(), hull.volume()), (8, 12, 216.0));
        let sheet: Vec<_> = points.iter().map(|p| p.with_z(p.x)).collect();
        let hull = Hull::new(&sheet).unwrap();
        assert_eq!((hull.vertices().len(), hull.triangles().len(), hull.volume()), (4, 4, 0.0));
    }
}

#[test]
fn only_a_flat_set_has_no_volume() {
    let orientation = rotation(&mut Rng::with_seed(14));
    let volume = |thickness: f32| {
        let points: Vec<_> =
            grid(5).iter().map(|&p| orientation * (p * Vec3::new(0.25, thickness / 4.0, 0.25))).collect();
        Hull::new(&points).unwrap().volume()
    };
    assert_eq!(volume(0.0), 0.0);
    assert!((volume(1e-4) / 1e-4 - 1.0).abs() < 1e-2);
    assert_eq!(Hull::new(&[Vec3::ONE, Vec3::ONE]).unwrap().vertices(), [Vec3::ONE]);
}

#[test]
fn coordinates_of_any_magnitude_make_a_hull() {
    let mut rng = Rng::with_seed(15);
    for _ in 0..300 {
        let mut any = || (rng.f32() - 0.5) * 2f32.powi([-140, -60, 0, 60, 127][rng.usize(..5)]);
        let points: Vec<_> = (0..100).map(|_| Vec3::new(any(), any(), any())).collect();
        let hull = Hull::new(&points).unwrap();
        assert_eq!(hull.triangles().len(), 2 * hull.vertices().len() - 4);
    }
}
