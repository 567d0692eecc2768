//! The distance between two entities.

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::overlap::Convex;
use topple_physics::{Collider, Error, Filter, PhysicsSystem, Shape};

use crate::render::Line;

const LINE_COLOR: [u8; 4] = [255, 240, 90, 255];

/// The result of measuring two entities against each other.
pub(crate) struct Pair {
    pub aabbs_overlap: bool,
    pub intersect: bool,
    /// The distance between the shapes, or minus the penetration depth if they overlap.
    pub gap: f32,
    /// The closest point on each shape, or the deepest if they overlap.
    pub points: [Vec3; 2],
}

fn is_concave(world: &World, entity: Entity) -> bool {
    world.get::<&Collider>(entity).is_ok_and(|collider| {
        matches!(collider.shape, Shape::Triangles | Shape::Heightfield(_) | Shape::Decomposed | Shape::Hulls(_))
    })
}

impl Pair {
    /// Measures with GJK. For a concave collider it asks the simulation instead, because GJK would use the convex hull.
    pub fn of(world: &World, physics: &PhysicsSystem, a: Entity, b: Entity) -> Result<Self, Error> {
        if (is_concave(world, a) || is_concave(world, b))
            && let Some(pair) = Self::simulated(physics, a, b)
        {
            return Ok(pair);
        }
        let a = Convex::of(world, a)?;
        let b = Convex::of(world, b)?;
        let (gap, points) = match a.penetration(&b) {
            Some(penetration) => (-penetration.depth, [penetration.point_a, penetration.point_b]),
            None => {
                let separation = a.distance(&b);
                (separation.distance, [separation.point_a, separation.point_b])
            }
        };
        Ok(Self { aabbs_overlap: a.aabb_intersect(&b), intersect: a.has_intersect(&b), gap, points })
    }

    fn simulated(physics: &PhysicsSystem, a: Entity, b: Entity) -> Option<Self> {
        let box_a = physics.bounds(a)?;
        let box_b = physics.bounds(b)?;
        let b_is_smaller = box_b.size().length() < box_a.size().length();
        let (small, large, start) = if b_is_smaller { (b, a, box_b.center()) } else { (a, b, box_a.center()) };
        let penetration = physics.penetrations(small).into_iter().find(|hit| hit.entity == large);
        let gap = penetration.as_ref().map(|hit| -hit.depth).or(physics.explain(a, b).gap)?;

        let max_distance = 2.0 * box_a.union(box_b).size().length();
        let nearest = |entity: Entity, point| {
            let is_target = |other: Entity| other == entity;
            Some(
                physics.nearest(point, max_distance, &Filter::default().with_sensors(true).matching(&is_target))?.point,
            )
        };
        // Projecting back and forth between the two surfaces converges on their closest points.
        let mut points = [start; 2];
        for _ in 0..8 {
            points[1] = nearest(large, points[0])?;
            points[0] = nearest(small, points[1])?;
        }
        points[0] -= penetration.map_or(Vec3::ZERO, |hit| hit.normal * hit.depth);
        if b_is_smaller {
            points.reverse();
        }
        let aabbs_overlap = box_a.min.cmple(box_b.max).all() && box_b.min.cmple(box_a.max).all();
        Some(Self { aabbs_overlap, intersect: gap <= 0.0, gap, points })
    }

    pub fn line(&self) -> Line {
        Line { start: self.points[0], end: self.points[1], color: LINE_COLOR }
    }
}
