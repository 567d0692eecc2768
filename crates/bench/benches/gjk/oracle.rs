//! The long run: both libraries against exact arithmetic, on the pairs that topple-gjk's tests draw from.

use std::process::ExitCode;

use fastrand::Rng;
use glam::Vec3;
use parry3d::query::details::intersection_test_support_map_support_map;
use parry3d::shape::SupportMap;
use parry3d::utils::point_cloud_support_point;
use topple_bench::Table;
use topple_gjk::{Hull, distance, has_intersect, penetration};

use crate::lattice::{Case, Shapes};
use crate::scenes::parry_pose;

const SHAPE_PAIRS: u64 = 250_000;
const POSES_EACH: u64 = 40;
/// An answer must be right if the gap or depth exceeds this fraction of the shapes' size.
const LIMIT: f64 = 1e-5;

/// parry's `ConvexPolyhedron` rejects planar sets. This shape has the same support function and uses the same GJK.
struct Points(Vec<Vec3>);

impl SupportMap for Points {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        point_cloud_support_point(direction, &self.0)
    }
}

#[derive(Default)]
struct Tally {
    pairs: u64,
    topple_wrong: u64,
    parry_wrong: u64,
}

impl Tally {
    fn count(&mut self, case: &Case, topple_hit: bool, parry_hit: bool) {
        self.pairs += 1;
        self.topple_wrong += u64::from(topple_hit != case.overlap);
        self.parry_wrong += u64::from(parry_hit != case.overlap);
    }
}

pub fn run() -> ExitCode {
    let mut rng = Rng::with_seed(10_000_000);
    let mut clear_cases = Tally::default();
    let mut typical_sizes = Tally::default();
    let mut touching = Tally::default();
    let mut asymmetric = 0;
    let mut worst_distance = 0f64;
    let mut worst_depth = 0f64;
    for done in 0..SHAPE_PAIRS {
        if done.is_multiple_of(SHAPE_PAIRS / 10) {
            eprintln!("{} pairs checked", done * POSES_EACH);
        }
        let shapes = Shapes::random(&mut rng);
        let [a, b] = shapes.polytopes.each_ref().map(|polytope| Hull::new(&polytope.points).unwrap());
        for index in 0..POSES_EACH {
            let case = shapes.case(&mut rng, index % 2 == 0);
            let [pose_a, pose_b] = &case.poses;
            let hit = has_intersect(&a, pose_a, &b, pose_b);
            let parry_hit = parry_answer(&shapes, &case);
            if case.gap.abs() > LIMIT * shapes.size {
                clear_cases.count(&case, hit, parry_hit);
                if (0.1..100.0).contains(&shapes.size) {
                    typical_sizes.count(&case, hit, parry_hit);
                }
            } else if case.gap == 0.0 {
                touching.count(&case, hit, parry_hit);
            }
            asymmetric += u64::from(hit != has_intersect(&b, pose_b, &a, pose_a));

            // The error beyond the rounding of the `f32` result, as a fraction of the size.
            let error = |found: f32, truth: f64| {
                ((f64::from(found) - truth).abs() - truth * f64::from(f32::EPSILON)) / shapes.size
            };
            let depth = penetration(&a, pose_a, &b, pose_b).map_or(0.0, |contact| contact.depth);
            worst_distance = worst_distance.max(error(distance(&a, pose_a, &b, pose_b).distance, case.gap.max(0.0)));
            worst_depth = worst_depth.max(error(depth, (-case.gap).max(0.0)));
        }
    }

    let mut table = Table::new(&["Wrong answers", "Pairs", "Topple", "parry"]);
    let rows = [
        ("Gap or depth above 1e-5 of the size", &clear_cases),
        ("Of those, 0.1 to 100 m in size", &typical_sizes),
        ("Touching exactly", &touching),
    ];
    for (label, tally) in rows {
        table.row([
            label.into(),
            tally.pairs.to_string(),
            tally.topple_wrong.to_string(),
            tally.parry_wrong.to_string(),
        ]);
    }
    println!("{table}");
    println!("Of {} pairs, Topple answered {asymmetric} differently when swapped.", SHAPE_PAIRS * POSES_EACH);
    println!(
        "Its worst distance was off by {worst_distance:.1e} of the size, and its worst depth by {worst_depth:.1e}."
    );
    let passed =
        clear_cases.topple_wrong + touching.topple_wrong + asymmetric == 0 && worst_distance.max(worst_depth) <= LIMIT;
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// parry's poses have no scale, so the scale is applied to the points. That is exact for lattice points.
fn parry_answer(shapes: &Shapes, case: &Case) -> bool {
    let scaled = |side: usize| shapes.polytopes[side].points.iter().map(move |&point| point * case.poses[side].scale);
    let [a, b] = [0, 1].map(|side| Points(scaled(side).collect()));
    let [pose_a, pose_b] = case.poses.each_ref().map(parry_pose);
    intersection_test_support_map_support_map(&pose_a.inv_mul(&pose_b), &a, &b)
}
