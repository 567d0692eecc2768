//! What a blast reaches: the nearest point of a collider, and whether anything hides it.

use glam::Vec3;

use super::{Bodies, Id};
use crate::tuning::blasts::{CLEARANCE, SHALLOW_FRACTION};
use crate::{Aabb, Transform, px};

/// A point from which lines of sight are tested.
pub(crate) struct Viewpoint {
    position: Vec3,
    /// The colliders that it is deep inside, such as a bomb's own casing. They hide nothing.
    enclosing: Vec<Id>,
}

impl Bodies {
    /// The point of a collider that is nearest to `point`. A point inside the collider is its own nearest.
    pub fn nearest_point(&self, collider: Id, point: Vec3) -> Option<Vec3> {
        let hits = self.solids(collider).filter_map(|solid| solid.nearest(point));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance)).map(|hit| hit.point)
    }
}

impl Viewpoint {
    /// A point on a surface, or just under it, is lifted clear. So a rocket that hits a wall is on one side of that wall.
    pub fn new(bodies: &Bodies, point: Vec3) -> Self {
        let clearance = CLEARANCE + 1e-6 * point.abs().max_element();
        let mut near = Vec::new();
        let region = Aabb { min: point, max: point }.grown(clearance);
        bodies.for_each_collider_in(region, px::QueryFlags::all(), px::QueryMask::SOLIDS, |id, _| near.push(id));
        near.sort_unstable();
        near.dedup();

        let probe = px::Geometry::sphere(clearance);
        let mut viewpoint = Self { position: point, enclosing: Vec::new() };
        for id in near {
            for solid in bodies.solids(id) {
                let pose = Transform::from_position(viewpoint.position);
                let Some((direction, depth)) = solid.penetration(&probe.at(&pose)) else { continue };
                if depth <= 1.5 * clearance + SHALLOW_FRACTION * solid.bounds().size().min_element() {
                    viewpoint.position += direction * depth;
                } else {
                    viewpoint.enclosing.push(id);
                }
            }
        }
        viewpoint
    }

    /// Whether a field with `cover` on the node `region` reaches a collider. Any solid collider is in the way, but for
    /// those of the field's own body.
    pub fn field_reaches(&self, bodies: &Bodies, region: Id, collider: Id) -> bool {
        let can_hide = |other: Id| bodies.body_of(other) != bodies.body_of(region);
        bodies
            .nearest_point(collider, self.position)
            .is_some_and(|nearest| self.sees(bodies, collider, nearest, can_hide))
    }

    /// Whether there is a clear line to a collider's `nearest` point, or else to its middle.
    /// Only the solid colliders that `can_hide` accepts are in the way.
    pub fn sees(&self, bodies: &Bodies, collider: Id, nearest: Vec3, can_hide: impl Fn(Id) -> bool) -> bool {
        let mut blocks = |other: Id| other != collider && !self.enclosing.contains(&other) && can_hide(other);
        let middle = bodies.bounds(collider).map(|bounds| bounds.center());
        [nearest].into_iter().chain(middle).any(|target| {
            let (direction, distance) = (target - self.position).normalize_and_length();
            let hits = bodies.solids(collider).filter_map(|solid| solid.ray(self.position, direction, distance));
            // The line ends short of the collider, so that a flush neighbour does not hide it.
            let length = hits.map(|hit| hit.distance).fold(distance, f32::min) - CLEARANCE;
            length <= 0.0
                || bodies
                    .scene()
                    .ray(self.position, direction, length, px::QueryMask::SOLIDS, Some(&mut blocks))
                    .is_none()
        })
    }
}
