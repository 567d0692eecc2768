//! How near two entities are.

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::overlap::Convex;
use topple_physics::{Collider, Error, Filter, PhysicsSystem, Shape};

use crate::render::Line;

const QUERY: [u8; 4] = [255, 240, 90, 255];

pub(crate) struct Pair {
    pub boxes_meet: bool,
    pub intersect: bool,
    /// Negative where they overlap: the depth.
    pub gap: f32,
    /// The closest points, or the deepest.
    pub points: [Vec3; 2],
}

fn is_concave(world: &World, entity: Entity) -> bool {
    world.get::<&Collider>(entity).is_ok_and(|collider| {
        matches!(collider.shape, Shape::Triangles | Shape::Heightfield(_) | Shape::Decomposed | Shape::Hulls(_))
    })
}

impl Pair {
    /// By GJK; but a hull would fill a level's hollows, so the simulation measures against those.
    pub fn of(world: &World, physics: &PhysicsSystem, a: Entity, b: Entity) -> Result<Self, Error> {
        if (is_concave(world, a) || is_concave(world, b))
            && let Some(pair) = Self::simulated(physics, a, b)
        {
            return Ok(pair);
        }
        let (a, b) = (Convex::of(world, a)?, Convex::of(world, b)?);
        let (gap, points) = match a.penetration(&b) {
            Some(inside) => (-inside.depth, [inside.point_a, inside.point_b]),
            None => {
                let apart = a.distance(&b);
                (apart.distance, [apart.point_a, apart.point_b])
            }
        };
        Ok(Self { boxes_meet: a.aabb_intersect(&b), intersect: a.has_intersect(&b), gap, points })
    }

    fn simulated(physics: &PhysicsSystem, a: Entity, b: Entity) -> Option<Self> {
        let (box_a, box_b) = (physics.bounds(a)?, physics.bounds(b)?);
        let b_is_smaller = box_b.size().length() < box_a.size().length();
        let (small, large, start) = if b_is_smaller { (b, a, box_b.center()) } else { (a, b, box_a.center()) };
        let inside = physics.penetrations(small).into_iter().find(|hit| hit.entity == large);
        let gap = inside.as_ref().map(|hit| -hit.depth).or(physics.explain(a, b).gap)?;

        let reach = 2.0 * box_a.union(box_b).size().length();
        let nearest = |entity: Entity, point| {
            let is_it = |other: Entity| other == entity;
            Some(physics.nearest(point, reach, &Filter::default().with_sensors(true).matching(&is_it))?.point)
        };
        // Going to and fro between the two surfaces closes in on where they are nearest.
        let mut points = [start; 2];
        for _ in 0..8 {
            points[1] = nearest(large, points[0])?;
            points[0] = nearest(small, points[1])?;
        }
        points[0] -= inside.map_or(Vec3::ZERO, |hit| hit.normal * hit.depth);
        points.rotate_left(b_is_smaller.into());
        let boxes_meet = box_a.min.cmple(box_b.max).all() && box_b.min.cmple(box_a.max).all();
        Some(Self { boxes_meet, intersect: gap <= 0.0, gap, points })
    }

    pub fn line(&self) -> Line {
        Line { start: self.points[0], end: self.points[1], color: QUERY }
    }
}
