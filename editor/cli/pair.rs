//! `topple overlap`: two entities, as they are loaded.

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
    /// From A to B.
    normal: Vec3,
    /// The closest points, or the deepest.
    point_a: Vec3,
    point_b: Vec3,
}

pub fn overlap(args: &args::Overlap) -> Result<Verdict> {
    let (mut scene, mut world) = (load_scene(Some(&args.pair.scene))?, World::new());
    scene.spawn(&mut world);
    let (a, b) = (scene.find(&args.pair.a)?, scene.find(&args.pair.b)?);

    let (a, b) = (Convex::of(&world, a)?, Convex::of(&world, b)?);
    let apart = a.distance(&b);
    let mut result = Overlap {
        names: [&args.pair.a, &args.pair.b],
        aabb_intersect: a.aabb_intersect(&b),
        has_intersect: a.has_intersect(&b),
        distance: apart.distance,
        depth: 0.0,
        normal: (apart.point_b - apart.point_a).normalize_or_zero(),
        point_a: apart.point_a,
        point_b: apart.point_b,
    };
    if let Some(inside) = a.penetration(&b) {
        (result.depth, result.normal) = (inside.depth, inside.normal);
        (result.point_a, result.point_b) = (inside.point_a, inside.point_b);
    }
    print(args.output, &result)?;
    Ok(Verdict::Fine)
}

impl fmt::Display for Overlap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = self.names.map(plain);
        let points = if !self.has_intersect {
            let boxes = if self.aabb_intersect { ", though their bounding boxes overlap" } else { "" };
            writeln!(f, "{a} and {b} are {} m apart{boxes}.", number(self.distance))?;
            "closest"
        } else if self.depth > 0.0 {
            let (depth, normal) = (number(self.depth), vector(self.normal));
            writeln!(f, "{a} and {b} overlap. Moving {b} by {depth} m along {normal} parts them.")?;
            "deepest"
        } else {
            writeln!(f, "{a} and {b} touch.")?;
            "closest"
        };
        writeln!(f, "The {points} points are {} and {}.", vector(self.point_a), vector(self.point_b))
    }
}
