//! Distance and depth between all kinds of shape, checked against the points and normals that they return.

use fastrand::Rng;
use topple_gjk::glam::{DVec3, Vec3};
use topple_gjk::{aabb, aabb_intersect, distance, has_intersect, penetration};

use crate::models::{Model, direction, overlap_along};

/// The error allowed in a length, for shapes that are about 2 wide.
const LIMIT: f64 = 2e-5;

fn pairs(seed: u64, count: usize, spread: f32) -> impl Iterator<Item = (Model, Model)> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(move |_| (Model::random(&mut rng, spread), Model::random(&mut rng, spread)))
}

#[test]
fn closest_points_lie_on_the_shapes_and_a_plane_proves_the_gap() {
    let mut apart = 0;
    for (a, b) in pairs(1, 8000, 2.5) {
        let found = distance(&a.shape, &a.pose, &b.shape, &b.pose);
        let gap = f64::from(found.distance);
        assert!(
            a.distance_outside(found.point_a).max(b.distance_outside(found.point_b)) < LIMIT,
            "{a:?} {b:?} {found:?}"
        );
        let line = found.point_b.as_dvec3() - found.point_a.as_dvec3();
        assert!((line.length() - gap).abs() < LIMIT, "{a:?} {b:?} {found:?}");
        assert_eq!(gap == 0.0, has_intersect(&a.shape, &a.pose, &b.shape, &b.pose), "{a:?} {b:?}");
        assert_eq!(found.distance, distance(&b.shape, &b.pose, &a.shape, &a.pose).distance, "{a:?} {b:?}");
        if gap > 0.0 {
            apart += 1;
            // The rounding of the two points tilts the plane. The nearer the points, the greater the tilt.
            assert!(-overlap_along(&a, &b, line.normalize()) > gap - LIMIT - 1e-6 / gap, "{a:?} {b:?} {found:?}");
        }
    }
    assert!((2000..6000).contains(&apart), "{apart}");
}

/// The least overlap that a random search finds. It tries any direction at first, then ever closer to the best one.
fn search_least_overlap(a: &Model, b: &Model, rng: &mut Rng) -> f64 {
    let mut least_overlap = f64::INFINITY;
    let mut best_normal = DVec3::ZERO;
    for step in 0..300 {
        let bias = if step < 100 { 0.0 } else { 1.04f64.powi(step - 100) };
        let normal = (best_normal * bias + direction(rng).as_dvec3()).normalize();
        let overlap = overlap_along(a, b, normal);
        if overlap < least_overlap {
            least_overlap = overlap;
            best_normal = normal;
        }
    }
    least_overlap
}

#[test]
fn penetration_is_the_shortest_separating_translation() {
    let mut rng = Rng::with_seed(0);
    let mut overlapping = 0;
    for (a, b) in pairs(2, 3000, 1.5).chain(pairs(3, 1000, 0.0)) {
        let found = penetration(&a.shape, &a.pose, &b.shape, &b.pose);
        assert_eq!(found.is_some(), has_intersect(&a.shape, &a.pose, &b.shape, &b.pose), "{a:?} {b:?}");
        let Some(found) = found else { continue };
        overlapping += 1;
        let depth = f64::from(found.depth);
        assert!(found.normal.is_normalized());
        assert!((overlap_along(&a, &b, found.normal.as_dvec3()) - depth).abs() < LIMIT, "{a:?} {b:?} {found:?}");
        let least = search_least_overlap(&a, &b, &mut rng);
        assert!(least > depth - LIMIT, "{a:?} {b:?} {found:?} {least}");
        assert!(
            a.distance_outside(found.point_a).max(b.distance_outside(found.point_b)) < LIMIT,
            "{a:?} {b:?} {found:?}"
        );
        // On a curved surface the depth is quadratic in the points' error, so their error is its square root.
        let moved = found.point_b + found.normal * found.depth;
        assert!(moved.distance(found.point_a) < 2e-3, "{a:?} {b:?} {found:?}");

        let swapped = penetration(&b.shape, &b.pose, &a.shape, &a.pose).unwrap();
        assert!((f64::from(swapped.depth) - depth).abs() < LIMIT, "{a:?} {b:?}");
        if a.pose.position != b.pose.position {
            assert!(swapped.normal.abs_diff_eq(-found.normal, 1e-6), "{a:?} {b:?} {found:?} {swapped:?}");
        }
    }
    assert!(overlapping > 2500, "{overlapping}");
}

#[test]
fn a_tiny_gap_is_distinguished_from_contact() {
    let mut rng = Rng::with_seed(0);
    for (a, mut b) in pairs(4, 6000, 0.0) {
        // Put B beyond a plane that has all of A behind it.
        let normal = direction(&mut rng);
        b.pose.position = normal * (overlap_along(&a, &b, normal.as_dvec3()) + 1.0) as f32;
        let start = b.pose.position;
        let far = distance(&a.shape, &a.pose, &b.shape, &b.pose);
        let touch = start + (far.point_a - far.point_b);
        let normal = (far.point_b - far.point_a).normalize();

        b.pose.position = touch + normal * LIMIT as f32;
        assert!(overlap_along(&a, &b, normal.as_dvec3()) < 0.0, "{a:?} {b:?}");
        assert!(!has_intersect(&a.shape, &a.pose, &b.shape, &b.pose), "{a:?} {b:?}");
        assert!(penetration(&a.shape, &a.pose, &b.shape, &b.pose).is_none(), "{a:?} {b:?}");
        let gap = distance(&a.shape, &a.pose, &b.shape, &b.pose).distance;
        assert!((f64::from(gap) / LIMIT - 1.0).abs() < 0.2, "{a:?} {b:?} {gap}");

        b.pose.position = touch;
        assert!(has_intersect(&a.shape, &a.pose, &b.shape, &b.pose), "{a:?} {b:?}");
        let contact = penetration(&a.shape, &a.pose, &b.shape, &b.pose).unwrap();
        assert!(f64::from(contact.depth) < LIMIT, "{a:?} {b:?} {contact:?}");
        assert!(overlap_along(&a, &b, contact.normal.as_dvec3()) < LIMIT, "{a:?} {b:?} {contact:?}");
    }
}

#[test]
fn bounding_boxes_are_tight_and_overlap_when_they_should() {
    for (a, b) in pairs(5, 2000, 2.5) {
        let mut widest_gap = f64::MIN;
        let bounds = aabb(&a.shape, &a.pose);
        for axis in Vec3::AXES {
            let along = axis.as_dvec3();
            assert!((f64::from(bounds.max.dot(axis)) - a.support_height(along)).abs() < LIMIT, "{a:?}");
            assert!((f64::from(bounds.min.dot(axis)) + a.support_height(-along)).abs() < LIMIT, "{a:?}");
            widest_gap = widest_gap.max(-overlap_along(&a, &b, along)).max(-overlap_along(&a, &b, -along));
        }
        assert!(
            aabb_intersect(&a.shape, &a.pose, &b.shape, &b.pose) == (widest_gap <= 0.0) || widest_gap.abs() < LIMIT
        );
    }
}
