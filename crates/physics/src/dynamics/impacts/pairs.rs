//! Finds the pairs of convex shapes that two moving colliders could meet at.

use glam::Vec3;

use super::path::{Path, PathPair};
use super::time_of_impact::{MovingPair, Plane};
use crate::bodies::{Bodies, Id, InscribedSphere};
use crate::geometry::{Rounded, SubShape};
use crate::tuning::impacts::{MAX_ROUNDING, MAX_TOLERANCE, ROUNDING_FRACTION, TOLERANCE_FRACTION};
use crate::{Aabb, Transform, px};

/// Two colliders, each on its body's path, from the time `start` to the time `end`.
///
/// The first collider must be convex. Its shapes are the ones that are shrunk.
pub(crate) struct ColliderSweep<'a> {
    bodies: &'a Bodies,
    pub colliders: [Id; 2],
    /// They are relative to `origin`, so that a sweep far from the world's origin is as exact as one near it.
    paths: PathPair,
    pub origin: Vec3,
    pub start: f32,
}

/// One convex shape of the first collider, and one shape or triangle of the second.
pub(super) struct ShapePair<'a> {
    /// With the shapes at their true sizes.
    whole: MovingPair<'a>,
    /// The largest sphere in the first shape.
    pub sphere: &'a InscribedSphere,
    pub triangle: Option<Triangle>,
}

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// Its index in the mesh that the game gave.
    pub index: Option<u32>,
    pub corner: Vec3,
    /// It points to the side that the first shape is on. It and `corner` are in the frame of the mesh's body.
    pub normal: Vec3,
}

impl<'a> ShapePair<'a> {
    /// The pair, with the first shape's surface moved `depth` inwards. That may be up to half of its inner radius.
    pub fn shrunk(&self, depth: f32) -> MovingPair<'a> {
        let rounding = (ROUNDING_FRACTION * self.sphere.radius).min(MAX_ROUNDING);
        self.with_first(self.whole.shapes[0].shrunk(depth, rounding, self.sphere.centre, self.sphere.radius))
    }

    /// The pair, with a ball at the centroid of the first shape in place of that shape.
    pub fn with_ball(&self, radius: f32) -> MovingPair<'a> {
        self.with_first(Rounded::ball(self.sphere.centre, radius))
    }

    fn with_first(&self, shape: Rounded<'a>) -> MovingPair<'a> {
        MovingPair { shapes: [shape, self.whole.shapes[1]], ..self.whole }
    }

    pub fn any_has_faces(&self) -> bool {
        self.whole.shapes.iter().any(Rounded::has_faces)
    }

    /// A quick test of whether `pair`, which is a form of this one, stays clear of the plane of its triangle.
    pub fn stays_off_triangle(&self, pair: &MovingPair<'_>, start: f32) -> bool {
        self.triangle.is_some_and(|Triangle { corner, normal, .. }| {
            pair.time_to_reach(&Plane { owner: 1, point: corner, normal, rotates: true }, start, 0.0).is_none()
        })
    }
}

impl<'a> ColliderSweep<'a> {
    pub fn new(bodies: &'a Bodies, colliders: [Id; 2], paths: [Path; 2], start: f32, end: f32) -> Self {
        let origin = paths[0].centre_at(start);
        let paths = PathPair::new([paths[0].relative_to(origin), paths[1].relative_to(origin)], start, end);
        Self { bodies, colliders, paths, origin, start }
    }

    /// Calls `visit` with each pair of shapes whose bounds come within `margin` of each other.
    /// Their order depends only on the two colliders.
    pub(super) fn for_each_pair(&self, margin: f32, scratch: &mut Vec<u32>, mut visit: impl FnMut(&ShapePair<'_>)) {
        let [Some(own), Some(other)] = self.colliders.map(|id| self.bodies[id].attached.as_ref()) else { return };
        for (sub_shape, sphere) in own.sub_shapes().zip(own.inscribed_spheres()) {
            let Some(first) = Rounded::of(sub_shape, &own.frame) else { continue };
            let region = self.swept_bounds(&first).grown(margin);
            if !region.intersects(other.local_bounds()) {
                continue;
            }
            let tolerance = (TOLERANCE_FRACTION * sphere.radius).min(MAX_TOLERANCE);
            let mut visit_second = |second: Rounded<'_>, triangle: Option<Triangle>| {
                let whole = MovingPair { shapes: [first, second], paths: &self.paths, tolerance };
                visit(&ShapePair { whole, sphere, triangle });
            };
            for (other_sub_shape, shape) in &other.shapes {
                match Rounded::of(other_sub_shape, &other.frame) {
                    Some(second) if second.bounds(&Transform::IDENTITY).intersects(region) => {
                        visit_second(second, None);
                    }
                    Some(_) => {}
                    None => {
                        self.for_each_triangle((other_sub_shape, shape), sphere, region, scratch, &mut visit_second)
                    }
                }
            }
        }
    }

    fn for_each_triangle(
        &self,
        (sub_shape, shape): (&SubShape, &px::Shape),
        sphere: &InscribedSphere,
        region: Aabb,
        scratch: &mut Vec<u32>,
        visit: &mut impl FnMut(Rounded<'_>, Option<Triangle>),
    ) {
        let centroid = self.relative_pose(self.start).transform_point(sphere.centre);
        shape.solid(&Transform::IDENTITY).numbered_triangles_in(region, scratch, |index, corners| {
            let [a, b, c] = corners;
            let Some(front) = (b - a).cross(c - a).try_normalize() else { return };
            let is_in_front = front.dot(centroid - a) >= 0.0;
            // A body that has sunk into a solid must be able to come out.
            if is_in_front || sub_shape.is_two_sided {
                let normal = if is_in_front { front } else { -front };
                visit(Rounded::triangle(corners), Some(Triangle { index, corner: a, normal }));
            }
        });
    }

    /// The pose of the first body in the frame of the second.
    fn relative_pose(&self, time: f32) -> Transform {
        let [own, other] = self.paths.poses_at(time);
        let to_other = other.rotation.inverse();
        Transform::from_position(to_other * (own.position - other.position)).with_rotation(to_other * own.rotation)
    }

    /// The bounds of all that a shape of the first body passes through, in the frame of the second body.
    fn swept_bounds(&self, shape: &Rounded<'_>) -> Aabb {
        let [own, other] = &self.paths.paths;
        let seconds = self.paths.end - self.start;
        let mut bounds = shape.bounds(&self.relative_pose(self.start));
        if seconds == 0.0 {
            return bounds;
        }
        let angular_speed = own.angular.length() + other.angular.length();
        let times = self.paths.sample_times(self.start, angular_speed);
        let samples = times.len();
        for time in times {
            bounds = bounds.union(shape.bounds(&self.relative_pose(time)));
        }
        // Between two samples a point moves on an arc, which bulges past its chord.
        let angle = angular_speed * seconds / samples as f32;
        let orbit = if other.angular == Vec3::ZERO { 0.0 } else { bounds.center().distance(other.local_centre) };
        bounds.grown(0.125 * angle * angle * (shape.core_reach(own.local_centre) + orbit))
    }

    /// The normal of a triangle of the second collider, in world space.
    pub(super) fn world_normal(&self, triangle: &Triangle, time: f32) -> Vec3 {
        self.paths[1].rotation_at(time) * triangle.normal
    }
}
