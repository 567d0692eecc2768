//! Rays, shape casts, overlaps and nearest points, against the scene as of the last step or sync.

mod batch;
mod cast;
mod explain;
mod filter;
mod measure;
mod motion;
mod past;
mod restate;
mod surface;
mod trajectory;
mod usable;

use glam::Vec3;
use hecs::Entity;

use cast::{Ray, ShapeCast, with_placed_pieces};
use explain::obstacle;
pub use explain::{Explanation, Reason};
pub use filter::Filter;
use measure::depth;
pub use motion::{Influence, MotionChange};
pub use past::Past;
use surface::Sweep;
pub use trajectory::{Bounce, Trajectory};
pub use usable::Reach;

use crate::bodies::{Bodies, Id};
use crate::geometry::{Piece, pieces};
use crate::rules::PLACE;
use crate::{Aabb, PhysicsSystem, Shape, Transform, limits, px};

/// Where a query met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "RaycastHit", alias = "RayIntersection")]
pub struct Hit {
    /// The collider's entity.
    pub entity: Entity,
    /// The body that the collider is part of, or `entity` itself.
    pub body: Entity,
    /// In metres; 0 for a query that starts inside.
    pub distance: f32,
    /// In world space.
    pub point: Vec3,
    /// Out of the collider. A cast that starts inside gives the way back, and a point inside gives zero.
    pub normal: Vec3,
    /// The collider's surface.
    pub material: Material,
    /// Which of [`Mesh::triangles`](crate::Mesh::triangles) it is, where the collider is triangles or a heightfield.
    #[doc(alias = "triangleIndex", alias = "face_index")]
    pub triangle: Option<u32>,
}

/// How far one collider is inside another. See [`penetrations`](PhysicsSystem::penetrations).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Intrusion {
    /// The other collider's entity.
    pub entity: Entity,
    /// The body that it is part of, or `entity` itself.
    pub body: Entity,
    /// In metres.
    pub depth: f32,
    /// The way out of it.
    pub normal: Vec3,
}

/// How a surface grips and bounces.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// While sliding.
    pub friction: f32,
    /// At rest.
    pub static_friction: f32,
    /// From 0 to 1.
    pub restitution: f32,
}

/// A cast's unit direction and its reach, cut to what can lie within the limits. `None` for bad values.
fn aim(origin: Vec3, direction: Vec3, max_distance: f32) -> Option<(Vec3, f32)> {
    let direction = (direction / direction.abs().max_element()).try_normalize()?;
    (PLACE.holds(&origin) && max_distance >= 0.0)
        .then(|| (direction, max_distance.clamp(1e-9, 4.0 * limits::COORDINATE)))
}

/// None for a bad value, or for a shape that needs an entity's mesh.
fn probe(shape: &Shape, at: &Transform) -> Vec<Piece> {
    let good = at.validate().is_ok() && shape.is_good(&mut Default::default());
    good.then(|| pieces(shape, None, at.scale, true).ok()).flatten().unwrap_or_default()
}

fn nearer(a: &px::Touch, b: &px::Touch) -> std::cmp::Ordering {
    a.distance.total_cmp(&b.distance)
}

fn hit(bodies: &Bodies, id: Id, touch: px::Touch) -> Option<Hit> {
    let (node, px::Touch { distance, point, normal, triangle }) = (&bodies[id], touch);
    let built = node.built.as_ref()?;
    let [friction, static_friction, restitution] = built.material;
    let material = Material { friction, static_friction, restitution };
    Some(Hit { entity: node.entity, body: bodies[built.holder].entity, distance, point, normal, material, triangle })
}

/// Each collider among `ids` with its nearest touch, nearest first.
fn hits(bodies: &Bodies, mut ids: Vec<Id>, touch: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>) -> Vec<Hit> {
    ids.sort_unstable();
    ids.dedup();
    let best = |id: Id| {
        let shapes = bodies[id].built.as_ref()?.pieces().zip(bodies.solids(id));
        hit(bodies, id, shapes.filter_map(|(piece, solid)| touch(piece, solid)).min_by(nearer)?)
    };
    let mut hits: Vec<Hit> = ids.into_iter().filter_map(best).collect();
    hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    hits
}

/// The colliders that pass the filter and whose bounds may meet `region`.
fn near(bodies: &Bodies, region: Aabb, filter: &Filter<'_>) -> Vec<Id> {
    let mut ids = Vec::new();
    bodies.scene().visit(region.grown(1e-3), filter.mask(), |id| ids.extend(filter.admits(bodies, id).then_some(id)));
    ids
}

/// Calls `visit` for each collider that passes the filter and whose bounds the ray meets.
fn visit_along_ray(bodies: &Bodies, ray: &Ray, filter: &Filter<'_>, mut visit: impl FnMut(Id)) {
    let mut admit_none = |id| {
        if filter.admits(bodies, id) {
            visit(id);
        }
        false
    };
    bodies.scene().ray(ray.origin, ray.direction, ray.max_distance, filter.mask(), Some(&mut admit_none));
}

fn first_ray_hit(bodies: &Bodies, ray: &Ray, filter: &Filter<'_>) -> Option<Hit> {
    let admit: &mut dyn FnMut(Id) -> bool = &mut |id| filter.admits(bodies, id);
    let admit = (!filter.is_only_a_mask()).then_some(admit);
    let (id, touch) = bodies.scene().ray(ray.origin, ray.direction, ray.max_distance, filter.mask(), admit)?;
    let touch_of = |id: Id| bodies.solids(id).filter_map(|solid| ray.against(solid)).min_by(nearer);
    if touch.distance > 0.0 || touch_of(id).is_some_and(|touch| touch.distance == 0.0) {
        return hit(bodies, id, touch);
    }
    // The ray only leaves that collider's surface.
    let mut first: Option<(Id, px::Touch)> = None;
    visit_along_ray(bodies, ray, filter, |id| {
        if let Some(touch) = touch_of(id)
            && first.is_none_or(|(first_id, first)| (touch.distance, id) < (first.distance, first_id))
        {
            first = Some((id, touch));
        }
    });
    first.and_then(|(id, touch)| hit(bodies, id, touch))
}

fn all_ray_hits(bodies: &Bodies, ray: &Ray, filter: &Filter<'_>) -> Vec<Hit> {
    let mut ids = Vec::new();
    visit_along_ray(bodies, ray, filter, |id| ids.push(id));
    hits(bodies, ids, |_, solid| ray.against(solid))
}

/// The first hit within `max_distance`. A touch at the start counts as a hit.
fn first_shape_hit(bodies: &Bodies, cast: &ShapeCast, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
    let direction = cast.ray.direction;
    let sweep = |piece: &Piece| {
        let geometry = piece.geometry().ok()?;
        let admit = &mut |id| filter.admits(bodies, id);
        let (id, touch) =
            bodies.scene().sweep(&geometry.at(&cast.start), direction, max_distance, filter.mask(), admit)?;
        Some((id, Sweep { piece, from: cast.start, direction }.on_face(touch, bodies.solids(id))))
    };
    let (id, touch) = cast.pieces.iter().filter_map(sweep).min_by(|a, b| nearer(&a.1, &b.1))?;
    hit(bodies, id, touch)
}

fn all_shape_hits(bodies: &Bodies, cast: &ShapeCast, filter: &Filter<'_>) -> Vec<Hit> {
    let mut ids = Vec::new();
    let mut admit_none = |id| {
        if filter.admits(bodies, id) {
            ids.push(id);
        }
        false
    };
    for geometry in cast.pieces.iter().filter_map(|piece| piece.geometry().ok()) {
        let moving = geometry.at(&cast.start);
        bodies.scene().sweep(&moving, cast.ray.direction, cast.ray.max_distance, filter.mask(), &mut admit_none);
    }
    hits(bodies, ids, |_, solid| cast.against(solid))
}

/// The colliders that overlap any of the convex `parts`.
fn overlapping(bodies: &Bodies, parts: &[px::Solid<'_>], filter: &Filter<'_>) -> Vec<Entity> {
    let ids = parts.iter().flat_map(|part| near(bodies, part.bounds(), filter)).collect();
    hits(bodies, ids, |_, solid| overlap_test(parts, solid)).into_iter().map(|hit| hit.entity).collect()
}

/// A hit at distance 0 if any of the convex `parts` overlaps `solid`.
fn overlap_test(parts: &[px::Solid<'_>], solid: px::Solid<'_>) -> Option<px::Touch> {
    parts.iter().any(|part| solid.overlaps(part)).then(|| px::Touch::near(Vec3::ZERO, Vec3::ZERO))
}

/// Whether a shape cast whose first hit is `first` starts in touch with a collider.
fn starts_in_touch(bodies: &Bodies, cast: &ShapeCast, first: &Hit, filter: &Filter<'_>) -> bool {
    first.distance == 0.0 || cast.with_grown_start(|parts| !overlapping(bodies, parts, filter).is_empty())
}

/// # Queries
///
/// They see the world as of the last [`fixed_update`](Self::fixed_update) or [`sync`](Self::sync), paused or not,
/// and may be called from several threads at once. A direction may have any length but zero. A query with a value
/// that is not finite, or with a shape that needs an entity's mesh, finds nothing; only `max_distance` may be infinite.
impl<T> PhysicsSystem<T> {
    /// The first collider along a ray. It allocates nothing.
    #[doc(alias = "raycast", alias = "intersect_ray")]
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        first_ray_hit(self.bodies(), &Ray::new(origin, direction, max_distance)?, filter)
    }

    /// Where the ray enters each collider along it, nearest first.
    #[doc(alias = "RaycastAll", alias = "intersections_with_ray")]
    pub fn cast_ray_all(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some(ray) = Ray::new(origin, direction, max_distance) else { return Vec::new() };
        all_ray_hits(self.bodies(), &ray, filter)
    }

    /// The first collider that `shape` meets as it moves from `from` along `direction`.
    ///
    /// A shape that starts in touch with a surface does not hit it by moving away from it or along it.
    #[doc(alias = "SphereCast", alias = "BoxCast", alias = "sweep", alias = "cast_motion")]
    pub fn cast_shape(
        &self,
        shape: &Shape,
        from: &Transform,
        direction: Vec3,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Option<Hit> {
        let mut cast = ShapeCast::new(shape, from, direction, max_distance)?;
        let first = first_shape_hit(self.bodies(), &cast, cast.ray.max_distance, filter)?;
        if !starts_in_touch(self.bodies(), &cast, &first, filter) {
            return Some(first);
        }
        cast.ignore_touches();
        all_shape_hits(self.bodies(), &cast, filter).first().copied()
    }

    /// Where the moving shape first meets each collider in its way, nearest first.
    pub fn cast_shape_all(
        &self,
        shape: &Shape,
        from: &Transform,
        direction: Vec3,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Vec<Hit> {
        let Some(mut cast) = ShapeCast::new(shape, from, direction, max_distance) else { return Vec::new() };
        let hits = all_shape_hits(self.bodies(), &cast, filter);
        if hits.first().is_none_or(|first| !starts_in_touch(self.bodies(), &cast, first, filter)) {
            return hits;
        }
        cast.ignore_touches();
        all_shape_hits(self.bodies(), &cast, filter)
    }

    /// The colliders that `shape` overlaps at `at`.
    #[doc(alias = "OverlapSphere", alias = "OverlapBox", alias = "intersect_shape")]
    pub fn overlap_shape(&self, shape: &Shape, at: &Transform, filter: &Filter<'_>) -> Vec<Entity> {
        with_placed_pieces(&probe(shape, at), &at.clamped(), |parts| overlapping(self.bodies(), parts, filter))
    }

    /// The colliders that hold `point`. Triangles have no inside.
    #[doc(alias = "intersect_point")]
    pub fn overlap_point(&self, point: Vec3, filter: &Filter<'_>) -> Vec<Entity> {
        self.nearest_all(point, 0.0, filter).into_iter().map(|hit| hit.entity).collect()
    }

    /// The collider whose surface is nearest to `point`, within `max_distance`.
    #[doc(alias = "project_point", alias = "ClosestPoint")]
    pub fn nearest(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        // Ever wider, so that a generous limit does not mean a look at the whole scene.
        let reaches = std::iter::successors(Some(max_distance.min(4.0)), |reach| {
            (*reach < max_distance.min(4.0 * limits::COORDINATE)).then_some((reach * 4.0).min(max_distance))
        });
        reaches
            .filter(|_| max_distance >= 0.0)
            .find_map(|reach| self.nearest_all(point, reach, filter).into_iter().next())
    }

    /// The nearest point of each collider within `max_distance` of `point`, nearest first.
    pub fn nearest_all(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some((_, reach)) = aim(point, Vec3::X, max_distance) else { return Vec::new() };
        let ids = near(self.bodies(), Aabb { min: point, max: point }.grown(reach), filter);
        hits(self.bodies(), ids, |piece, solid| surface::nearest(piece, &solid, point, max_distance))
    }

    /// The solid colliders that the entity's own is inside of and would collide with, deepest first.
    #[doc(alias = "ComputePenetration")]
    pub fn penetrations(&self, entity: Entity) -> Vec<Intrusion> {
        let bodies = self.bodies();
        let Some((id, bounds)) = self.placed(entity).and_then(|(id, _)| Some((id, bodies.bounds(id)?))) else {
            return Vec::new();
        };
        let mut others = near(bodies, bounds, &Filter::default());
        others.sort_unstable();
        others.dedup();
        others.retain(|&other| obstacle(bodies, id, other).is_none());
        let deepest = |other: Id| {
            let (normal, depth) = depth(bodies, id, other)?;
            Some(Intrusion { entity: bodies[other].entity, body: bodies.holder(other).entity, depth, normal })
        };
        let mut found: Vec<Intrusion> = others.into_iter().filter_map(deepest).collect();
        found.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        found
    }
}
