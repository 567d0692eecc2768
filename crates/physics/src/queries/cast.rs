//! Validates the rays and shapes of queries, and casts them against one solid.
//!
//! PhysX reports a hit at distance 0 for any cast that starts in touch with a solid, whichever way the cast goes. The
//! types here tell a cast that starts inside from one that only touches, and that leaves or slides along the surface.

use glam::Vec3;

use super::hit::closest;
use super::triangles::Sweep;
use crate::geometry::{self, SubShape, SubShapeKind};
use crate::rules::POSITION;
use crate::{Aabb, Shape, Transform, limits, px};

/// The shortest distance that a query is given, in metres. PhysX needs a positive distance.
pub(super) const MIN_DISTANCE: f32 = 1e-9;
/// The longest distance that a query is given, in metres. No two valid positions are further apart.
pub(super) const MAX_DISTANCE: f32 = 4.0 * limits::COORDINATE;
/// The deepest overlap that counts as touching, in metres. Resting bodies sink into each other by less.
const TOUCH_DEPTH: f32 = 0.005;
/// The widest gap that counts as touching, in metres. Resting bodies hover by less.
const TOUCH_GAP: f32 = 0.001;
/// PhysX's sweep reports a hit this far from a surface, as a fraction of the moving shape's least half extent.
const SWEEP_TOLERANCE: f32 = 0.005;
/// The touch depth of a small shape, as a fraction of its half extent, so that the shape keeps most of its size.
const MAX_TOUCH_FRACTION: f32 = 0.1;
/// A ray that is out of a solid after this distance started on its surface. In metres: above the rounding of a hit's
/// point, so that a ray can start where another ended.
const SURFACE_THICKNESS: f32 = 1e-4;

/// `max_distance`, clamped to what PhysX accepts. `None` if it is negative or NaN, or if `origin` is invalid.
pub(super) fn valid_distance(origin: Vec3, max_distance: f32) -> Option<f32> {
    let is_valid = POSITION.holds(&origin) && max_distance >= 0.0;
    is_valid.then(|| max_distance.clamp(MIN_DISTANCE, MAX_DISTANCE))
}

/// The convex pieces of a query's shape. It has none if a value is invalid, or if the shape needs an entity's mesh.
pub(super) fn convex_pieces(shape: &Shape, transform: &Transform) -> Vec<SubShape> {
    if transform.validate().is_err() || !shape.is_valid(&mut Default::default()) {
        return Vec::new();
    }
    geometry::sub_shapes(shape, None, transform.scale, true).unwrap_or_default()
}

/// A hit at distance 0 if any of the convex `parts` overlaps `solid`.
pub(super) fn overlap_test(parts: &[px::PosedGeometry<'_>], solid: px::PosedGeometry<'_>) -> Option<px::SurfaceHit> {
    parts.iter().any(|part| solid.overlaps(part)).then(|| px::SurfaceHit::near(Vec3::ZERO, Vec3::ZERO))
}

/// A ray with valid values.
#[derive(Clone, Copy)]
pub(super) struct Ray {
    pub origin: Vec3,
    /// The unit direction.
    pub direction: Vec3,
    pub max_distance: f32,
}

impl Ray {
    /// `None` if a value is invalid.
    pub fn new(origin: Vec3, direction: Vec3, max_distance: f32) -> Option<Self> {
        // The division keeps the length of a tiny or huge direction from underflowing or overflowing.
        let direction = (direction / direction.abs().max_element()).try_normalize()?;
        let max_distance = valid_distance(origin, max_distance)?;
        Some(Self { origin, direction, max_distance })
    }

    /// Where the ray enters `solid`. A ray that starts on the surface and points away misses.
    pub fn against(&self, solid: px::PosedGeometry<'_>) -> Option<px::SurfaceHit> {
        let hit = solid.ray(self.origin, self.direction, self.max_distance)?;
        // PhysX already lets a ray leave a triangle, since the ray sees only its back.
        if hit.distance == 0.0 && hit.triangle.is_none() {
            let advance = SURFACE_THICKNESS + 4.0 * f32::EPSILON * self.origin.abs().max_element();
            solid.ray(self.origin + self.direction * advance, self.direction, advance)?;
        }
        Some(hit)
    }
}

/// A shape that moves along a ray without rotating.
pub(super) struct ShapeCast {
    /// The path of the shape's origin.
    pub ray: Ray,
    pub start: Transform,
    /// The convex pieces of the shape.
    pub sub_shapes: Vec<SubShape>,
    /// Each piece made smaller by the touch depth. Empty unless [`Self::ignore_touches`] has been called.
    shrunk: Vec<SubShape>,
}

impl ShapeCast {
    /// `None` if a value is invalid.
    pub fn new(shape: &Shape, from: &Transform, direction: Vec3, max_distance: f32) -> Option<Self> {
        let ray = Ray::new(from.position, direction, max_distance)?;
        Some(Self { ray, start: from.clamped(), sub_shapes: convex_pieces(shape, from), shrunk: Vec::new() })
    }

    /// From now on, the cast misses each surface that it enters by less than the touch depth.
    ///
    /// That takes a second sweep, so it is for casts that have been found to start in touch. It applies to every
    /// solid, so that a shape which slides along a floor also passes the seams of that floor.
    pub fn ignore_touches(&mut self) {
        self.shrunk = self.sub_shapes.iter().map(|sub_shape| inflate(sub_shape, -shrink_margin(sub_shape))).collect();
    }

    /// Calls `query` with the parts of the shape at the start, grown so that they overlap whatever they touch.
    pub fn with_grown_start<R>(&self, query: impl FnOnce(&[px::PosedGeometry<'_>]) -> R) -> R {
        let grown: Vec<SubShape> = self.sub_shapes.iter().map(|sub_shape| inflate(sub_shape, TOUCH_GAP)).collect();
        with_placed_pieces(&grown, &self.start, query)
    }

    /// The bounds of the shape at the start. `None` if it has no valid piece.
    pub fn bounds(&self) -> Option<Aabb> {
        let bounds = |sub_shape: &SubShape| Some(sub_shape.geometry().ok()?.at(&self.start).bounds());
        self.sub_shapes.iter().filter_map(bounds).reduce(Aabb::union)
    }

    /// Where the shape first meets `solid`.
    pub fn against(&self, solid: px::PosedGeometry<'_>) -> Option<px::SurfaceHit> {
        let hit_of = |(index, sub_shape): (usize, &SubShape)| {
            let exact = self.sweep(sub_shape, solid, self.ray.max_distance)?;
            match self.shrunk.get(index) {
                Some(shrunk) => self.first_deep_hit(sub_shape, shrunk, solid, exact),
                None => Some(exact),
            }
        };
        closest(self.sub_shapes.iter().enumerate().filter_map(hit_of))
    }

    /// The motion of one piece in this cast.
    pub fn sweep_of<'a>(&self, sub_shape: &'a SubShape) -> Sweep<'a> {
        Sweep { sub_shape, start: self.start, direction: self.ray.direction }
    }

    fn sweep(&self, sub_shape: &SubShape, solid: px::PosedGeometry<'_>, max_distance: f32) -> Option<px::SurfaceHit> {
        let geometry = sub_shape.geometry().ok()?;
        let hit = solid.sweep(&geometry.at(&self.start), self.ray.direction, max_distance)?;
        Some(self.sweep_of(sub_shape).with_face_normal(hit, std::iter::once(solid)))
    }

    /// Where `sub_shape` reaches the first surface of `solid` that its `shrunk` copy hits. `exact` is the first hit of
    /// `sub_shape` itself, which may be only a touch.
    fn first_deep_hit(
        &self,
        sub_shape: &SubShape,
        shrunk: &SubShape,
        solid: px::PosedGeometry<'_>,
        exact: px::SurfaceHit,
    ) -> Option<px::SurfaceHit> {
        // The shrunk piece arrives later, so it must go further to find what the piece meets at the end of its path.
        let deep = self.sweep(shrunk, solid, self.ray.max_distance + 4.0 * shrink_margin(sub_shape))?;
        if deep.distance == 0.0 {
            return Some(deep);
        }
        let into_surface = self.start.rotation.inverse() * -deep.normal;
        let margin = sub_shape.reach(into_surface) - shrunk.reach(into_surface);
        let closing_rate = -deep.normal.dot(self.ray.direction);
        let distance = deep.distance - margin / closing_rate.max(f32::EPSILON);
        if exact.distance > 0.0 && distance < exact.distance + TOUCH_DEPTH {
            return Some(exact);
        }
        (distance <= self.ray.max_distance).then_some(px::SurfaceHit { distance: distance.max(0.0), ..deep })
    }
}

/// Calls `query` with the solids of convex `sub_shapes`, placed at `transform`.
pub(super) fn with_placed_pieces<R>(
    sub_shapes: &[SubShape],
    transform: &Transform,
    query: impl FnOnce(&[px::PosedGeometry<'_>]) -> R,
) -> R {
    let geometries: Vec<_> = sub_shapes.iter().filter_map(|sub_shape| sub_shape.geometry().ok()).collect();
    let parts: Vec<_> = geometries.iter().map(|geometry| geometry.at(transform)).collect();
    query(&parts)
}

/// How far a piece's surface must move inwards for PhysX to see no hit at the touch depth, in metres.
fn shrink_margin(sub_shape: &SubShape) -> f32 {
    let least_half_extent = match &sub_shape.kind {
        SubShapeKind::Cuboid(half_extents) => half_extents.min_element(),
        SubShapeKind::Sphere(radius) | SubShapeKind::Capsule { radius, .. } => *radius,
        SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => {
            (0.5 * mesh.aabb().size() * scale.abs()).min_element()
        }
    };
    TOUCH_DEPTH + SWEEP_TOLERANCE * least_half_extent
}

/// A convex piece with its surface moved outwards by about `margin`, or inwards if that is negative.
fn inflate(sub_shape: &SubShape, margin: f32) -> SubShape {
    let factor = |half_extent: f32| 1.0 + (margin / half_extent).clamp(-MAX_TOUCH_FRACTION, MAX_TOUCH_FRACTION);
    let mut inflated = sub_shape.clone();
    match &mut inflated.kind {
        SubShapeKind::Cuboid(half_extents) => *half_extents *= half_extents.map(factor),
        SubShapeKind::Sphere(radius) | SubShapeKind::Capsule { radius, .. } => *radius *= factor(*radius),
        SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => {
            let Ok(geometry) = sub_shape.geometry() else { return sub_shape.clone() };
            // A hull is scaled about its centroid, since its origin and the middle of its bounds may lie outside it.
            let (centroid, _) = geometry.at(&Transform::IDENTITY).mass_distribution();
            let local_centroid = sub_shape.rotation.inverse() * (centroid - sub_shape.position);
            let factors = (0.5 * mesh.aabb().size() * scale.abs()).map(factor);
            *scale *= factors;
            inflated.position += sub_shape.rotation * (local_centroid * (1.0 - factors));
        }
    }
    inflated
}
