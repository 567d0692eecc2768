//! Searches the colliders of the live scene, or of an earlier step.
//!
//! The past is stored as the colliders that have changed since. So a query into the past searches those, and the live
//! scene for all the others. A live query is the case in which nothing has changed.

use glam::Vec3;
use hecs::Entity;

use super::cast::{MAX_DISTANCE, MIN_DISTANCE, Ray, ShapeCast, overlap_test, valid_distance};
use super::hit::closest;
use super::triangles::nearest_point;
use crate::bodies::{Bodies, Id};
use crate::geometry::SubShape;
use crate::history::{PoseHistory, SweptBox};
use crate::{Aabb, Filter, Hit, px};

/// The radius of the first search for the nearest collider, in metres. Most searches end within it.
const FIRST_SEARCH_RADIUS: f32 = 4.0;
/// How many times wider each further search is.
const SEARCH_GROWTH: f32 = 4.0;

/// An earlier step, or a time between that step and the next.
#[derive(Clone, Copy)]
pub(super) struct PastTime<'a> {
    pub poses: &'a PoseHistory,
    pub step: u64,
    /// The fraction of the time from `step` to the next step.
    pub alpha: f32,
}

/// The colliders that one query sees: those that pass a filter, now or at an earlier time.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub bodies: &'a Bodies,
    /// `None` for the live scene.
    pub past: Option<PastTime<'a>>,
    pub filter: &'a Filter<'a>,
}

/// Runs a query against one sub-shape of a collider.
type SubShapeTest<'a> = &'a dyn Fn(&SubShape, px::PosedGeometry<'_>) -> Option<px::SurfaceHit>;

fn point_bounds(point: Vec3) -> Aabb {
    Aabb { min: point, max: point }
}

/// The volume that `bounds` sweep along a ray.
fn swept_volume(bounds: Aabb, ray: &Ray) -> SweptBox {
    SweptBox::new(bounds, ray.direction, ray.max_distance)
}

fn fixed_volume(bounds: Aabb) -> SweptBox {
    SweptBox::new(bounds, Vec3::X, 0.0)
}

// The queries.
impl View<'_> {
    pub fn first_ray_hit(&self, ray: &Ray) -> Option<Hit> {
        if self.past.is_none() {
            return self.first_live_ray_hit(ray);
        }
        let volume = swept_volume(point_bounds(ray.origin), ray);
        let changed = self.first_changed_hit(volume, &|_, solid| ray.against(solid));
        let max_distance = changed.map_or(ray.max_distance, |hit| hit.distance.max(MIN_DISTANCE));
        self.first_live_ray_hit(&Ray { max_distance, ..*ray }).or(changed)
    }

    pub fn all_ray_hits(&self, ray: &Ray) -> Vec<Hit> {
        let mut candidates = Vec::new();
        self.visit_live_along_ray(ray, |id| candidates.push(id));
        self.all_hits(candidates, swept_volume(point_bounds(ray.origin), ray), &|_, solid| ray.against(solid))
    }

    pub fn first_shape_hit(&self, mut cast: ShapeCast) -> Option<Hit> {
        let mut changed = None;
        if self.past.is_some() {
            changed = self.first_changed_hit(swept_volume(cast.bounds()?, &cast.ray), &|_, solid| cast.against(solid));
        }
        let max_distance = changed.map_or(cast.ray.max_distance, |hit| hit.distance.max(MIN_DISTANCE));
        let first = self.first_live_shape_hit(&cast, max_distance).or(changed)?;
        if !self.starts_in_touch(&cast, &first) {
            return Some(first);
        }
        cast.ignore_touches();
        self.sweep_all(&cast).first().copied()
    }

    pub fn all_shape_hits(&self, mut cast: ShapeCast) -> Vec<Hit> {
        let hits = self.sweep_all(&cast);
        if hits.first().is_none_or(|first| !self.starts_in_touch(&cast, first)) {
            return hits;
        }
        cast.ignore_touches();
        self.sweep_all(&cast)
    }

    /// The colliders that overlap any of the convex `parts`.
    pub fn overlapping(&self, parts: &[px::PosedGeometry<'_>]) -> Vec<Entity> {
        let Some(bounds) = parts.iter().map(px::PosedGeometry::bounds).reduce(Aabb::union) else { return Vec::new() };
        let candidates = parts.iter().flat_map(|part| self.live_colliders_in(part.bounds())).collect();
        let hits = self.all_hits(candidates, fixed_volume(bounds), &|_, solid| overlap_test(parts, solid));
        hits.into_iter().map(|hit| hit.entity).collect()
    }

    pub fn nearest(&self, point: Vec3, max_distance: f32) -> Option<Hit> {
        valid_distance(point, max_distance)?;
        // The search widens step by step, so that a large `max_distance` does not visit the whole scene.
        let mut radius = max_distance.min(FIRST_SEARCH_RADIUS);
        loop {
            let nearest = self.all_near(point, radius).first().copied();
            if nearest.is_some() || radius >= max_distance.min(MAX_DISTANCE) {
                return nearest;
            }
            radius = (radius * SEARCH_GROWTH).min(max_distance);
        }
    }

    pub fn all_near(&self, point: Vec3, max_distance: f32) -> Vec<Hit> {
        let Some(radius) = valid_distance(point, max_distance) else { return Vec::new() };
        let region = point_bounds(point).grown(radius);
        self.all_hits(self.live_colliders_in(region), fixed_volume(region), &|sub_shape, solid| {
            nearest_point(sub_shape, &solid, point, max_distance)
        })
    }

    /// Whether a shape cast whose first hit is `first` starts in touch with a collider.
    fn starts_in_touch(&self, cast: &ShapeCast, first: &Hit) -> bool {
        first.distance == 0.0 || cast.with_grown_start(|parts| !self.overlapping(parts).is_empty())
    }

    /// The hits of one pass of a shape cast.
    fn sweep_all(&self, cast: &ShapeCast) -> Vec<Hit> {
        let Some(bounds) = cast.bounds() else { return Vec::new() };
        self.all_hits(self.live_colliders_along(cast), swept_volume(bounds, &cast.ray), &|_, solid| cast.against(solid))
    }

    /// The nearest hit on each of the live `candidates`, and on each changed collider in `volume`. They are sorted by
    /// distance, and then by id.
    fn all_hits(&self, mut candidates: Vec<Id>, volume: SweptBox, test: SubShapeTest<'_>) -> Vec<Hit> {
        candidates.sort_unstable();
        candidates.dedup();
        let mut hits: Vec<(Id, Hit)> =
            candidates.into_iter().filter_map(|id| Some((id, self.live_hit(id, test)?))).collect();
        self.visit_changed(volume, test, |id, hit, _| hits.push((id, hit)));
        hits.sort_by(|(a_id, a), (b_id, b)| a.distance.total_cmp(&b.distance).then(a_id.cmp(b_id)));
        hits.into_iter().map(|(_, hit)| hit).collect()
    }
}

// The colliders that are taken from the live scene.
impl View<'_> {
    /// Whether the view includes a live collider that has already passed the filter's mask.
    #[inline]
    fn includes_live(&self, id: Id) -> bool {
        self.past.is_none_or(|past| past.poses.is_unchanged(id, past.step)) && self.filter.accepts(self.bodies, id)
    }

    /// A callback for PhysX that passes each included collider to `visit`. It accepts no shape, so PhysX goes on to the
    /// end of the cast.
    fn visit_all(&self, mut visit: impl FnMut(Id)) -> impl FnMut(Id) -> bool {
        move |id| {
            if self.includes_live(id) {
                visit(id);
            }
            false
        }
    }

    /// The nearest hit on one live collider.
    fn live_hit(&self, id: Id, test: SubShapeTest<'_>) -> Option<Hit> {
        let sub_shapes = self.bodies[id].attached.as_ref()?.sub_shapes().zip(self.bodies.solids(id));
        Hit::on_live(self.bodies, id, closest(sub_shapes.filter_map(|(sub_shape, solid)| test(sub_shape, solid)))?)
    }

    /// The live colliders whose bounds may meet `region`. A collider may be listed more than once.
    pub fn live_colliders_in(&self, region: Aabb) -> Vec<Id> {
        let mut ids = Vec::new();
        self.bodies.scene().visit(region.grown(1e-3), self.filter.mask(), |id| {
            if self.includes_live(id) {
                ids.push(id);
            }
        });
        ids
    }

    /// The live colliders whose bounds the moving shape meets. A collider may be listed more than once.
    fn live_colliders_along(&self, cast: &ShapeCast) -> Vec<Id> {
        let Ray { direction, max_distance, .. } = cast.ray;
        let mut ids = Vec::new();
        for geometry in cast.sub_shapes.iter().filter_map(|sub_shape| sub_shape.geometry().ok()) {
            let callback = &mut self.visit_all(|id| ids.push(id));
            self.bodies.scene().sweep(&geometry.at(&cast.start), direction, max_distance, self.filter.mask(), callback);
        }
        ids
    }

    /// Calls `visit` for each live collider whose bounds the ray meets.
    fn visit_live_along_ray(&self, ray: &Ray, visit: impl FnMut(Id)) {
        let callback = &mut self.visit_all(visit);
        self.bodies.scene().ray(ray.origin, ray.direction, ray.max_distance, self.filter.mask(), Some(callback));
    }

    fn first_live_ray_hit(&self, ray: &Ray) -> Option<Hit> {
        let accept: &mut dyn FnMut(Id) -> bool = &mut |id| self.includes_live(id);
        let accept = if self.past.is_none() && self.filter.is_only_a_mask() { None } else { Some(accept) };
        let (id, first) =
            self.bodies.scene().ray(ray.origin, ray.direction, ray.max_distance, self.filter.mask(), accept)?;
        let hit_on = |id: Id| self.live_hit(id, &|_, solid| ray.against(solid));
        if first.distance > 0.0 || hit_on(id).is_some_and(|hit| hit.distance == 0.0) {
            return Hit::on_live(self.bodies, id, first);
        }
        // PhysX stopped at a surface that the ray only leaves, so each collider along the ray is tested here.
        let mut best: Option<(Id, Hit)> = None;
        self.visit_live_along_ray(ray, |id| {
            if let Some(hit) = hit_on(id)
                && best.is_none_or(|(best_id, best)| (hit.distance, id) < (best.distance, best_id))
            {
                best = Some((id, hit));
            }
        });
        best.map(|(_, hit)| hit)
    }

    /// The first hit within `max_distance`. A touch at the start counts as a hit.
    fn first_live_shape_hit(&self, cast: &ShapeCast, max_distance: f32) -> Option<Hit> {
        let bodies = self.bodies;
        let first_hit_of = |sub_shape: &SubShape| {
            let geometry = sub_shape.geometry().ok()?;
            let moving = geometry.at(&cast.start);
            let accept = &mut |id| self.includes_live(id);
            let (id, hit) =
                bodies.scene().sweep(&moving, cast.ray.direction, max_distance, self.filter.mask(), accept)?;
            Hit::on_live(bodies, id, cast.sweep_of(sub_shape).with_face_normal(hit, bodies.solids(id)))
        };
        cast.sub_shapes.iter().filter_map(first_hit_of).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}

// The colliders that have changed since the view's time, as they were then.
impl View<'_> {
    /// Calls `visit` with the nearest hit on each changed collider in `volume`. `visit` may shorten the volume.
    fn visit_changed(
        &self,
        mut volume: SweptBox,
        test: SubShapeTest<'_>,
        mut visit: impl FnMut(Id, Hit, &mut SweptBox),
    ) {
        let Some(past) = self.past else { return };
        past.poses.visit((past.step, past.alpha), &mut volume, |collider, pose, volume| {
            if !self.filter.accepts_unmasked(collider.layers, collider.sensor, collider.entity, collider.body) {
                return;
            }
            let hits = collider
                .sub_shapes
                .iter()
                .filter_map(|sub_shape| test(sub_shape, sub_shape.geometry().ok()?.at(&pose)));
            if let Some(hit) = closest(hits) {
                visit(collider.id, Hit::on_past(collider, hit), volume);
            }
        });
    }

    fn first_changed_hit(&self, volume: SweptBox, test: SubShapeTest<'_>) -> Option<Hit> {
        let mut first: Option<Hit> = None;
        self.visit_changed(volume, test, |_, hit, volume| {
            if first.is_none_or(|first| hit.distance < first.distance) {
                first = Some(hit);
                volume.reach = hit.distance;
            }
        });
        first
    }
}
