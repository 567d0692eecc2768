//! A cache changes the cost of an answer and nothing else.

use std::cell::Cell;

use fastrand::Rng;
use topple_gjk::glam::{Quat, Vec3};
use topple_gjk::{Aabb, Hull, PairCache, Pose, Support, distance, has_intersect, penetration};

use crate::models::{Model, direction, rotation};

#[test]
fn answers_match_those_without_a_cache_even_when_it_is_stale() {
    let mut rng = Rng::with_seed(8);
    let mut caches = [PairCache::new(); 3];
    for _ in 0..400 {
        let a = Model::random(&mut rng, 1.0);
        let mut b = Model::random(&mut rng, 2.0);
        let step = direction(&mut rng) * [0.0, 0.002, 0.1][rng.usize(..3)];
        caches.rotate_left(1);
        for _ in 0..15 {
            b.pose.position += step;
            let shape_a = &a.shape;
            let shape_b = &b.shape;
            let hit = has_intersect(shape_a, &a.pose, shape_b, &b.pose);
            assert_eq!(caches[0].has_intersect(shape_a, &a.pose, shape_b, &b.pose), hit, "{a:?} {b:?}");
            let gap = caches[1].distance(shape_a, &a.pose, shape_b, &b.pose);
            assert!((gap.distance - distance(shape_a, &a.pose, shape_b, &b.pose).distance).abs() < 1e-5, "{a:?} {b:?}");
            assert!(a.distance_outside(gap.point_a).max(b.distance_outside(gap.point_b)) < 2e-5, "{a:?} {b:?}");
            let depth = caches[2].penetration(shape_a, &a.pose, shape_b, &b.pose).map_or(-1.0, |found| found.depth);
            let expected = penetration(shape_a, &a.pose, shape_b, &b.pose).map_or(-1.0, |found| found.depth);
            assert!((depth - expected).abs() < 2e-5, "{a:?} {b:?} {depth} {expected}");
        }
    }
}

/// A hull that counts the calls of its support function.
struct CountingHull {
    hull: Hull,
    calls: Cell<u32>,
}

impl Support for CountingHull {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.calls.set(self.calls.get() + 1);
        self.hull.support(direction)
    }

    fn bounds(&self) -> Aabb {
        self.hull.bounds()
    }
}

#[test]
fn a_cache_saves_work_on_slow_movers() {
    let mut rng = Rng::with_seed(9);
    let points: Vec<_> = (0..40).map(|_| direction(&mut rng) * Vec3::new(1.0, 0.3, 0.6)).collect();
    let shape = CountingHull { hull: Hull::new(&points).unwrap(), calls: Cell::new(0) };
    let mut cold_intersect = 0;
    let mut warm_intersect = 0;
    let mut cold_distance = 0;
    let mut warm_distance = 0;
    for _ in 0..200 {
        let mut pose = Pose::new(direction(&mut rng) * 1.3, rotation(&mut rng), Vec3::ONE);
        let mut caches = [PairCache::new(); 2];
        for _ in 0..30 {
            pose.rotation *= Quat::from_rotation_x(0.005);
            has_intersect(&shape, &Pose::IDENTITY, &shape, &pose);
            cold_intersect += shape.calls.take();
            caches[0].has_intersect(&shape, &Pose::IDENTITY, &shape, &pose);
            warm_intersect += shape.calls.take();
            distance(&shape, &Pose::IDENTITY, &shape, &pose);
            cold_distance += shape.calls.take();
            caches[1].distance(&shape, &Pose::IDENTITY, &shape, &pose);
            warm_distance += shape.calls.take();
        }
    }
    assert!(warm_intersect < cold_intersect, "{warm_intersect} calls with a cache, {cold_intersect} without");
    assert!(warm_distance < cold_distance, "{warm_distance} calls with a cache, {cold_distance} without");
}
