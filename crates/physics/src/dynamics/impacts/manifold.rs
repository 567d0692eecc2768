//! The points at which two colliders touch.

use glam::Vec3;

use super::pairs::{ColliderSweep, ShapePair};
use super::time_of_impact::MovingPair;
use crate::geometry::{Gap, Rounded};
use crate::tuning::impacts::{CORNER_TILT, PARALLEL_COSINE, SLACK};

#[derive(Clone, Copy)]
pub(crate) struct TouchPoint {
    pub point: Vec3,
    /// From the first collider to the second.
    pub normal: Vec3,
    /// In metres. It is negative for an overlap.
    pub separation: f32,
    pub triangle: Option<u32>,
    /// Whether it is on an edge of a triangle. Such an edge may lie buried in a flat floor.
    pub is_on_mesh_edge: bool,
}

impl ColliderSweep<'_> {
    /// Calls `visit` with the corners of each patch in which the colliders are within `margin`, as the sweep starts.
    pub fn for_each_touch(&self, margin: f32, scratch: &mut Vec<u32>, mut visit: impl FnMut(TouchPoint)) {
        self.for_each_pair(margin, scratch, |pair| {
            let Some((moving, depth, nearest)) = pair.nearest(self.start) else { return };
            if nearest.distance - depth > margin {
                return;
            }
            let face_normal = pair.triangle.map(|triangle| self.world_normal(&triangle, self.start));
            for_each_corner(&moving, self.start, nearest, margin + depth, |gap| {
                visit(TouchPoint {
                    point: gap.point + self.origin,
                    normal: gap.normal,
                    separation: gap.distance - depth,
                    triangle: pair.triangle.and_then(|triangle| triangle.index),
                    is_on_mesh_edge: face_normal.is_some_and(|face| face.dot(-gap.normal) < PARALLEL_COSINE),
                });
            });
        });
    }
}

impl<'a> ShapePair<'a> {
    /// The pair, shrunk as far as it takes to part the cores; that depth; and the gap that is left.
    fn nearest(&self, time: f32) -> Option<(MovingPair<'a>, f32, Gap)> {
        [0.0, SLACK.depth(self.sphere.radius)].into_iter().find_map(|depth| {
            let shrunk = self.shrunk(depth);
            Some((shrunk, depth, shrunk.approach_at(time)?.gap))
        })
    }
}

/// Visits each corner of either shape that is within `margin` of the other, and the `nearest` point if that adds one.
/// The corners are the shape's farthest points along four directions that are tilted a little from the normal.
fn for_each_corner(pair: &MovingPair<'_>, time: f32, nearest: Gap, margin: f32, mut visit: impl FnMut(Gap)) {
    if pair.shapes.iter().any(Rounded::is_ball) {
        return visit(nearest);
    }
    let poses = pair.paths.poses_at(time);
    // Tilts along the world's axes would find whole edges of a box that is square to those.
    let (across, along) = nearest.normal.any_orthonormal_pair();
    let tilts = [0.8 * across + 0.6 * along, 0.8 * along - 0.6 * across].map(|tilt| tilt * CORNER_TILT);
    let mut count = 0;
    let mut has_nearest = false;
    for side in 0..2 {
        let shape = &pair.shapes[side];
        let outward = if side == 0 { nearest.normal } else { -nearest.normal };
        let corners =
            [tilts[0], tilts[1], -tilts[0], -tilts[1]].map(|tilt| shape.core_point(&poses[side], outward + tilt));
        for (index, &corner) in corners.iter().enumerate() {
            let height = (nearest.core_points[side] - corner).dot(outward);
            if corners[..index].contains(&corner) || nearest.distance + height > margin {
                continue;
            }
            let local = poses[side].rotation.inverse() * (corner - poses[side].position);
            let mut shapes = pair.shapes;
            shapes[side] = Rounded::ball(local, shape.radius);
            let is_in_patch = |gap: &Gap| gap.distance <= margin && gap.normal.dot(nearest.normal) > PARALLEL_COSINE;
            if let Some(gap) = shapes[0].gap(&shapes[1], &poses).filter(is_in_patch) {
                has_nearest |= gap.point.distance(nearest.point) <= margin;
                count += 1;
                visit(Gap { normal: nearest.normal, ..gap });
            }
        }
    }
    if count < 3 && !has_nearest {
        visit(nearest);
    }
}
