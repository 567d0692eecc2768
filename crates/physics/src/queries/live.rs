//! Ray casts, shape casts, overlaps and nearest points in the live scene.

use glam::Vec3;
use hecs::Entity;

use super::cast::{MAX_DISTANCE, Ray, ShapeCast, convex_pieces, overlap_test, valid_distance, with_placed_pieces};
use super::hit::closest;
use super::triangles::nearest_point;
use crate::bodies::{Bodies, Id};
use crate::geometry::Piece;
use crate::{Aabb, Filter, Hit, PhysicsSystem, Shape, Transform, px};

/// The radius of the first search for the nearest collider, in metres. Most searches end within it.
const FIRST_SEARCH_RADIUS: f32 = 4.0;
/// How many times wider each further search is.
const SEARCH_GROWTH: f32 = 4.0;

/// The nearest hit on each of the `candidates`, nearest first. `test` runs the query against one sub-shape.
fn hits_among(
    bodies: &Bodies,
    mut candidates: Vec<Id>,
    test: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>,
) -> Vec<Hit> {
    candidates.sort_unstable();
    candidates.dedup();
    let hit_on = |id: Id| {
        let sub_shapes = bodies[id].built.as_ref()?.pieces().zip(bodies.solids(id));
        Hit::on_live(bodies, id, closest(sub_shapes.filter_map(|(piece, solid)| test(piece, solid)))?)
    };
    let mut hits: Vec<Hit> = candidates.into_iter().filter_map(hit_on).collect();
    hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    hits
}

/// The colliders that pass the filter and whose bounds may meet `region`. A collider may be listed more than once.
pub(super) fn colliders_in(bodies: &Bodies, region: Aabb, filter: &Filter<'_>) -> Vec<Id> {
    let mut ids = Vec::new();
    bodies.scene().visit(region.grown(1e-3), filter.mask(), |id| {
        if filter.accepts(bodies, id) {
            ids.push(id);
        }
    });
    ids
}

/// Calls `visit` for each collider that passes the filter and whose bounds the ray meets.
fn visit_along_ray(bodies: &Bodies, ray: &Ray, filter: &Filter<'_>, mut visit: impl FnMut(Id)) {
    // PhysX goes on to the end of the ray as long as no shape is accepted.
    let mut accept_none = |id| {
        if filter.accepts(bodies, id) {
            visit(id);
        }
        false
    };
    bodies.scene().ray(ray.origin, ray.direction, ray.max_distance, filter.mask(), Some(&mut accept_none));
}

pub(super) fn first_ray_hit(bodies: &Bodies, ray: &Ray, filter: &Filter<'_>) -> Option<Hit> {
    let accept: &mut dyn FnMut(Id) -> bool = &mut |id| filter.accepts(bodies, id);
    let accept = if filter.is_only_a_mask() { None } else { Some(accept) };
    let (id, first) = bodies.scene().ray(ray.origin, ray.direction, ray.max_distance, filter.mask(), accept)?;
    let hit_on = |id: Id| closest(bodies.solids(id).filter_map(|solid| ray.against(solid)));
    if first.distance > 0.0 || hit_on(id).is_some_and(|hit| hit.distance == 0.0) {
        return Hit::on_live(bodies, id, first);
    }
    // PhysX stopped at a surface that the ray only leaves, so each collider along the ray is tested here.
    let mut best: Option<(Id, px::Touch)> = None;
    visit_along_ray(bodies, ray, filter, |id| {
        if let Some(hit) = hit_on(id)
            && best.is_none_or(|(best_id, best)| (hit.distance, id) < (best.distance, best_id))
        {
            best = Some((id, hit));
        }
    });
    let (id, first) = best?;
    Hit::on_live(bodies, id, first)
}

pub(super) fn all_ray_hits(bodies: &Bodies, ray: &Ray, filter: &Filter<'_>) -> Vec<Hit> {
    let mut candidates = Vec::new();
    visit_along_ray(bodies, ray, filter, |id| candidates.push(id));
    hits_among(bodies, candidates, |_, solid| ray.against(solid))
}

/// The first hit within `max_distance`. A touch at the start counts as a hit.
pub(super) fn first_shape_hit(
    bodies: &Bodies,
    cast: &ShapeCast,
    max_distance: f32,
    filter: &Filter<'_>,
) -> Option<Hit> {
    let first_hit_of = |piece: &Piece| {
        let geometry = piece.geometry().ok()?;
        let moving = geometry.at(&cast.start);
        let accept = &mut |id| filter.accepts(bodies, id);
        let (id, hit) = bodies.scene().sweep(&moving, cast.ray.direction, max_distance, filter.mask(), accept)?;
        Hit::on_live(bodies, id, cast.sweep_of(piece).with_face_normal(hit, bodies.solids(id)))
    };
    cast.pieces.iter().filter_map(first_hit_of).min_by(|a, b| a.distance.total_cmp(&b.distance))
}

pub(super) fn all_shape_hits(bodies: &Bodies, cast: &ShapeCast, filter: &Filter<'_>) -> Vec<Hit> {
    let mut candidates = Vec::new();
    // PhysX goes on to the end of the sweep as long as no shape is accepted.
    let mut accept_none = |id| {
        if filter.accepts(bodies, id) {
            candidates.push(id);
        }
        false
    };
    for geometry in cast.pieces.iter().filter_map(|piece| piece.geometry().ok()) {
        let moving = geometry.at(&cast.start);
        bodies.scene().sweep(&moving, cast.ray.direction, cast.ray.max_distance, filter.mask(), &mut accept_none);
    }
    hits_among(bodies, candidates, |_, solid| cast.against(solid))
}

/// The colliders that overlap any of the convex `parts`.
pub(super) fn overlapping(bodies: &Bodies, parts: &[px::Solid<'_>], filter: &Filter<'_>) -> Vec<Entity> {
    let candidates = parts.iter().flat_map(|part| colliders_in(bodies, part.bounds(), filter)).collect();
    let hits = hits_among(bodies, candidates, |_, solid| overlap_test(parts, solid));
    hits.into_iter().map(|hit| hit.entity).collect()
}

/// Whether a shape cast whose first hit is `first` starts in touch with a collider.
fn starts_in_touch(bodies: &Bodies, cast: &ShapeCast, first: &Hit, filter: &Filter<'_>) -> bool {
    first.distance == 0.0 || cast.with_grown_start(|parts| !overlapping(bodies, parts, filter).is_empty())
}

/// # Queries
///
/// Queries see the world as of the last [`fixed_update`](Self::fixed_update) or [`sync`](Self::sync), whether or not
/// the simulation is paused. Several threads may run them at once.
///
/// A direction may have any length but zero, and `max_distance` may be infinite. A query finds nothing if any other
/// value is not finite, or if its shape needs an entity's mesh.
impl<T> PhysicsSystem<T> {
    /// The first collider along a ray. It allocates nothing.
    #[doc(alias = "raycast", alias = "intersect_ray")]
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        first_ray_hit(self.bodies(), &Ray::new(origin, direction, max_distance)?, filter)
    }

    /// Where a ray enters each collider along it, nearest first.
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

    /// Where `shape` first meets each collider as it moves from `from` along `direction`, nearest first.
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

    /// The colliders that `shape` overlaps when it is placed at `at`.
    #[doc(alias = "OverlapSphere", alias = "OverlapBox", alias = "intersect_shape")]
    pub fn overlap_shape(&self, shape: &Shape, at: &Transform, filter: &Filter<'_>) -> Vec<Entity> {
        with_placed_pieces(&convex_pieces(shape, at), &at.clamped(), |parts| overlapping(self.bodies(), parts, filter))
    }

    /// The colliders that contain `point`. A triangle mesh has no inside.
    #[doc(alias = "intersect_point")]
    pub fn overlap_point(&self, point: Vec3, filter: &Filter<'_>) -> Vec<Entity> {
        self.nearest_all(point, 0.0, filter).into_iter().map(|hit| hit.entity).collect()
    }

    /// The collider whose surface is nearest to `point`, within `max_distance`.
    #[doc(alias = "project_point", alias = "ClosestPoint")]
    pub fn nearest(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        valid_distance(point, max_distance)?;
        // The search widens step by step, so that a large `max_distance` does not visit the whole scene.
        let mut radius = max_distance.min(FIRST_SEARCH_RADIUS);
        loop {
            let nearest = self.nearest_all(point, radius, filter).first().copied();
            if nearest.is_some() || radius >= max_distance.min(MAX_DISTANCE) {
                return nearest;
            }
            radius = (radius * SEARCH_GROWTH).min(max_distance);
        }
    }

    /// The nearest point of each collider within `max_distance` of `point`, nearest first.
    pub fn nearest_all(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some(radius) = valid_distance(point, max_distance) else { return Vec::new() };
        let candidates = colliders_in(self.bodies(), Aabb { min: point, max: point }.grown(radius), filter);
        hits_among(self.bodies(), candidates, |piece, solid| nearest_point(piece, &solid, point, max_distance))
    }
}
