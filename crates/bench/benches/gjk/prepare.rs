//! The time to turn points into a hull that is ready for queries.

use std::hint::black_box;

use fastrand::Rng;
use glam::Vec3;
use parry3d::shape::SharedShape;
use topple_bench::{Table, interleave};
use topple_gjk::Hull;

use crate::Row;
use crate::scenes::direction;

pub fn run() -> Vec<Row> {
    let mut rng = Rng::with_seed(3);
    let sphere: Vec<Vec3> = (0..150_000).map(|_| direction(&mut rng)).collect();
    let ball: Vec<Vec3> = sphere.iter().map(|&point| point * rng.f32().cbrt()).collect();
    let sets = [
        ("prepare", "on a sphere", &sphere[..1_500]),
        ("prepare", "on a sphere", &sphere[..15_000]),
        ("prepare", "on a sphere", &sphere[..]),
        ("prepare_filled", "in a ball", &ball[..]),
    ];
    let mut table = Table::new(&["`prepare`, ms", "Topple", "parry", "Speed-up"]);
    let rows = sets.map(|(name, distribution, points)| {
        let mut run_topple = || drop(black_box(Hull::new(points).unwrap()));
        let mut run_parry = || drop(black_box(SharedShape::convex_hull(points)));
        let samples = interleave(3, &mut [&mut run_topple, &mut run_parry]);
        let [topple, parry] = [0, 1].map(|side| samples[side].median() * 1e3);
        let label = format!("{} points {distribution}", points.len());
        table.row([label, format!("{topple:.1}"), format!("{parry:.1}"), format!("{:.1}×", parry / topple)]);
        Row { name: name.into(), vertices: points.len(), topple: topple * 1e6, parry: parry * 1e6 }
    });
    println!("{table}");
    rows.into()
}
