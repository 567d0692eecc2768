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
        let (a, mut b) = (Model::random(&mut rng, 1.0), Model::random(&mut rng, 2.0));
        let step = direction(&mut rng) * [0.0, 0.002, 0.1][rng.usize(..3)];
        caches.rotate_left(1);
        for _ in 0..15 {
            b.pose.position += step;
            let (shape_a, shape_b) = (&a.shape, &b.shape);
            let hit = has_intersect(shape_a, &a.pose, shape_b, &b.pose);
            assert_eq!(caches[0].has_intersect(shape_a, &a.pose, shape_b, &b.pose), hit, "{a:?} {b:?}");
            let gap = caches[1].distance(shape_a, &a.pose, shape_b, &b.pose);
            assert!((gap.distance - distance(shape_a, &a.pose, shape_b, &b.pose).distance).abs() < 1e-5, "{a:?} {b:?}");
            assert!(a.outside(gap.point_a).max(b.outside(gap.point_b)) < 2e-5, "{a:?} {b:?}");
            let depth = caches[2].penetration(shape_a, &a.pose, shape_b, &b.pose).map_or(-1.0, |found| found.depth);
            let expected = penetration(shape_a, &a.pose, shape_b, &b.pose).map_or(-1.0, |found| found.depth);
            assert!((depth - expected).abs() < 2e-5, "{a:?} {b:?} {depth} {expected}");
        }
    }
}

struct Counted(Hull, Cell<u32>);

impl Support for Counted {
    fn support(&self, direction: Vec3) -> Vec3 {
        self.1.set(self.1.get() + 1);
        self.0.support(direction)
    }

    fn bounds(&self) -> Aabb {
        self.0.bounds()
    }
}

#[test]
fn a_cache_saves_work_on_slow_movers() {
    let mut rng = Rng::with_seed(9);
    let points: Vec<_> = (0..40).map(|_| direction(&mut rng) * Vec3::new(1.0, 0.3, 0.6)).collect();
    let shape = Counted(Hull::new(&points).unwrap(), Cell::new(0));
    let mut calls = [0; 4];
    for _ in 0..200 {
        let mut pose = Pose::new(direction(&mut rng) * 1.3, rotation(&mut rng), Vec3::ONE);
        let mut caches = [PairCache::new(); 2];
        for _ in 0..30 {
            pose.rotation *= Quat::from_rotation_x(0.005);
            has_intersect(&shape, &Pose::IDENTITY, &shape, &pose);
            calls[0] += shape.1.take();
            caches[0].has_intersect(&shape, &Pose::IDENTITY, &shape, &pose);
            calls[1] += shape.1.take();
            distance(&shape, &Pose::IDENTITY, &shape, &pose);
            calls[2] += shape.1.take();
            caches[1].distance(&shape, &Pose::IDENTITY, &shape, &pose);
            calls[3] += shape.1.take();
        }
    }
    assert!(calls[1] < calls[0] && calls[3] < calls[2], "{calls:?}");
}
