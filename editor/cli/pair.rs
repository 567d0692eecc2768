//! `topple overlap`: measures two entities as they are loaded.

use std::fmt;

use glam::Vec3;
use hecs::World;
use serde::Serialize;
use topple_physics::overlap::Convex;
use topple_scene::plain;

use super::args;
use super::simulation::load_scene;
use super::terminal::{number, print, vector};
use super::verdict::{Result, Verdict};

#[derive(Serialize)]
struct Overlap<'a> {
    #[serde(skip)]
    names: [&'a str; 2],
    aabb_intersect: bool,
    has_intersect: bool,
    distance: f32,
    depth: f32,
    /// The direction from A to B.
    normal: Vec3,
    /// The closest point on A, or the deepest if the shapes overlap.
    point_a: Vec3,
    point_b: Vec3,
}

pub fn overlap(args: &args::Overlap) -> Result<Verdict> {
    let mut scene = load_scene(Some(&args.pair.scene))?;
    let mut world = World::new();
    scene.spawn(&mut world);
    let a = scene.find(&args.pair.a)?;
    let b = scene.find(&args.pair.b)?;

    let a = Convex::of(&world, a)?;
    let b = Convex::of(&world, b)?;
    let separation = a.distance(&b);
    let mut result = Overlap {
        names: [&args.pair.a, &args.pair.b],
        aabb_intersect: a.aabb_intersect(&b),
        has_intersect: a.has_intersect(&b),
        distance: separation.distance,
        depth: 0.0,
        normal: (separation.point_b - separation.point_a).normalize_or_zero(),
        point_a: separation.point_a,
        point_b: separation.point_b,
    };
    if let Some(penetration) = a.penetration(&b) {
        result.depth = penetration.depth;
        result.normal = penetration.normal;
        result.point_a = penetration.point_a;
        result.point_b = penetration.point_b;
    }
    print(args.output, &result)?;
    Ok(Verdict::Success)
}

impl fmt::Display for Overlap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = self.names.map(plain);
        let points = if !self.has_intersect {
            let boxes = if self.aabb_intersect { ", though their bounding boxes overlap" } else { "" };
            writeln!(f, "{a} and {b} are {} m apart{boxes}.", number(self.distance))?;
            "closest"
        } else if self.depth > 0.0 {
            let depth = number(self.depth);
            let normal = vector(self.normal);
            writeln!(f, "{a} and {b} overlap. Moving {b} by {depth} m along {normal} separates them.")?;
            "deepest"
        } else {
            writeln!(f, "{a} and {b} touch.")?;
            "closest"
        };
        writeln!(f, "The {points} points are {} and {}.", vector(self.point_a), vector(self.point_b))
    }
}
