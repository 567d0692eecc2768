//! No query allocates.

use std::hint::black_box;

use allocation_counter::measure;
use fastrand::Rng;
use topple_gjk::glam::Vec3;
use topple_gjk::{PairCache, aabb_intersect, cast_ray, distance, has_intersect, penetration, time_of_impact};

use crate::models::Model;

#[test]
fn queries_do_not_allocate() {
    let mut rng = Rng::with_seed(10);
    let mut models = Vec::new();
    let construction = measure(|| models.extend((0..40).map(|_| Model::random(&mut rng, 1.5))));
    assert!(construction.count_total > 0, "making the shapes should have been counted");
    let queries = measure(|| {
        let mut cache = PairCache::new();
        // The pairs include each shape against itself, which is EPA's worst case.
        for (a, b) in models.iter().flat_map(|a| models.iter().map(move |b| (a, b))) {
            black_box(has_intersect(&a.shape, &a.pose, &b.shape, &b.pose));
            black_box(aabb_intersect(&a.shape, &a.pose, &b.shape, &b.pose));
            black_box(distance(&a.shape, &a.pose, &b.shape, &b.pose));
            black_box(penetration(&a.shape, &a.pose, &b.shape, &b.pose));
            black_box(cache.distance(&a.shape, &a.pose, &b.shape, &b.pose));
            black_box(cast_ray(&a.shape, &a.pose, b.pose.position * 3.0, -b.pose.position, 9.0));
            black_box(time_of_impact(&a.shape, &a.pose, Vec3::X, &b.shape, &b.pose, Vec3::Y, 9.0));
        }
    });
    assert_eq!(queries.count_total, 0);
}
