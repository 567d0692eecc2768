//! Polytopes against the integer oracle.

use fastrand::Rng;
use topple_gjk::{Hull, aabb_intersect, distance, has_intersect, penetration};

use crate::lattice::Shapes;

#[test]
fn lattice_polytopes_match_the_exact_oracle() {
    let mut rng = Rng::with_seed(3);
    let mut touching = 0;
    let mut just_apart = 0;
    let mut just_inside = 0;
    for round in 0..1500 {
        let shapes = Shapes::random(&mut rng);
        let [a, b] = [0, 1].map(|side| Hull::new(&shapes.polytopes[side].points).unwrap());
        let limit = 1e-5 * shapes.size;
        for index in 0..40 {
            let case = shapes.case(&mut rng, index % 2 == 0);
            let [pose_a, pose_b] = &case.poses;
            let name = || format!("round {round}, case {index}: gap {} of size {}", case.gap, shapes.size);
            touching += u32::from(case.gap == 0.0);
            just_apart += u32::from((limit..10.0 * limit).contains(&case.gap));
            just_inside += u32::from((limit..10.0 * limit).contains(&-case.gap));

            let hit = has_intersect(&a, pose_a, &b, pose_b);
            // An overlap, however slight, is never missed.
            assert!(hit == case.overlap || (hit && case.gap <= limit), "{}", name());
            assert_eq!(hit, has_intersect(&b, pose_b, &a, pose_a), "{}", name());
            assert!(!hit || aabb_intersect(&a, pose_a, &b, pose_b), "{}", name());

            let gap = f64::from(distance(&a, pose_a, &b, pose_b).distance);
            assert!(
                (gap - case.gap.max(0.0)).abs() <= limit + gap * f64::from(f32::EPSILON),
                "{}: distance {gap}",
                name()
            );
            assert_eq!(hit, gap == 0.0, "{}", name());

            let contact = penetration(&a, pose_a, &b, pose_b);
            assert_eq!(hit, contact.is_some(), "{}", name());
            if let Some(contact) = contact {
                assert!((f64::from(contact.depth) + case.gap).abs() <= limit, "{}: {contact:?}", name());
                let rounding = 4e-7 * f64::from(pose_a.position.length());
                let witness_error = contact.point_a.distance(contact.point_b + contact.normal * contact.depth);
                assert!(f64::from(witness_error) <= limit + rounding, "{}: {contact:?}", name());
            }
        }
    }
    assert!(touching.min(just_apart).min(just_inside) > 500, "{touching}, {just_apart}, {just_inside}");
}
