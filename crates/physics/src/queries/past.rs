//! Queries against the world as it was at an earlier step.

use std::fmt;
use std::ops::RangeInclusive;

use glam::Vec3;
use hecs::Entity;

use super::cast::{MIN_DISTANCE, Ray, ShapeCast, convex_pieces, overlap_test, valid_distance, with_placed_pieces};
use super::hit::closest;
use super::live::{all_ray_hits, all_shape_hits, first_ray_hit, first_shape_hit, overlapping};
use super::triangles::nearest_point;
use crate::bodies::Id;
use crate::geometry::Piece;
use crate::history::Probe;
use crate::{Aabb, Error, Filter, Hit, Invalid, PhysicsSystem, Shape, Transform, px};

/// The world as it was at an earlier step, for queries. [`at_step`](PhysicsSystem::at_step) makes one at no cost.
///
/// Each query finds what the query of the same name on [`PhysicsSystem`] found just after that step. So a hit may name
/// an entity that has since been despawned. Positions are relative to the current [`origin`](PhysicsSystem::origin).
#[doc(alias = "lag_compensation", alias = "LagCompensation", alias = "backward_reconciliation")]
pub struct Past<'a, T = Transform> {
    physics: &'a PhysicsSystem<T>,
    step: u64,
    /// The fraction of the time from `step` to the next step.
    alpha: f32,
}

/// # Queries into the past
impl<T> PhysicsSystem<T> {
    /// The steps that [`at_step`](Self::at_step) can reach.
    ///
    /// The config's [`query_history`](crate::PhysicsSystemConfig::query_history) says how many are kept. A load or a
    /// seek forward discards the earlier ones.
    pub fn query_history(&self) -> RangeInclusive<u64> {
        self.poses().map_or(self.step_count()..=self.step_count(), |poses| poses.steps())
    }

    /// The world as it was just after `step`. It is an error if the step is not in the
    /// [`query_history`](Self::query_history).
    ///
    /// ```
    /// use topple_physics::{glam::Vec3, hecs::World, *};
    ///
    /// let mut physics = PhysicsSystem::new(PhysicsSystemConfig::from_toml("history = 60")?)?;
    /// let mut world = World::new();
    /// let body = RigidBody::kinematic().with_velocity(Vec3::X * 6.0);
    /// let runner = world.spawn((Transform::IDENTITY, body, Collider::sphere(0.3)));
    /// physics.set_simulating(true);
    /// for _ in 0..45 {
    ///     physics.fixed_update(&mut world, 1.0 / 60.0)?;
    /// }
    /// let hit = physics.at_step(30)?.cast_ray(Vec3::new(3.0, 0.0, 5.0), -Vec3::Z, 100.0, &Filter::default());
    /// assert_eq!(hit.map(|hit| hit.entity), Some(runner));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn at_step(&self, step: u64) -> Result<Past<'_, T>, Error> {
        self.between_steps(step, 0.0)
    }

    /// The world interpolated between `step` and the next step, as a player saw it drawn. `alpha` is from 0 to 1.
    ///
    /// A collider that was teleported, added or removed in the next step stays as it was at `step` until `alpha` is 1.
    pub fn between_steps(&self, step: u64, alpha: f32) -> Result<Past<'_, T>, Error> {
        if !(0.0..=1.0).contains(&alpha) {
            return Err(Invalid::new("alpha", format!("must be from 0 to 1, not {alpha}")).into());
        }
        let held = self.query_history();
        let last_step = if alpha > 0.0 { step.saturating_add(1) } else { step };
        for step in [step, last_step] {
            if !held.contains(&step) {
                return Err(Error::NotInHistory { step, held });
            }
        }
        if alpha == 1.0 {
            return Ok(Past { physics: self, step: last_step, alpha: 0.0 });
        }
        Ok(Past { physics: self, step, alpha })
    }
}

/// The volume that `bounds` sweep along a ray.
fn swept(bounds: Aabb, ray: &Ray) -> Probe {
    Probe::new(bounds, ray.direction, ray.max_distance)
}

fn point_bounds(point: Vec3) -> Aabb {
    Aabb { min: point, max: point }
}

impl<T> Past<'_, T> {
    /// Runs `query` on the colliders of the live scene that are unchanged since the step.
    fn query_unchanged<R>(&self, filter: &Filter<'_>, query: impl FnOnce(&Filter<'_>) -> R) -> R {
        match self.physics.poses() {
            Some(poses) => query(&filter.clone().only_unchanged(&|id| poses.is_unchanged(id, self.step))),
            None => query(filter),
        }
    }

    /// Calls `visit` with the nearest hit on each collider in `volume` that has changed since the step. `test` runs the
    /// query against one sub-shape.
    fn visit_changed(
        &self,
        mut volume: Probe,
        filter: &Filter<'_>,
        test: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>,
        mut visit: impl FnMut(Id, Hit, &mut Probe),
    ) {
        let Some(poses) = self.physics.poses() else { return };
        poses.visit((self.step, self.alpha), &mut volume, |collider, pose, volume| {
            if !filter.accepts_unmasked(collider.layers, collider.sensor, collider.entity, collider.body) {
                return;
            }
            let hits = collider.pieces.iter().filter_map(|piece| test(piece, piece.geometry().ok()?.at(&pose)));
            if let Some(hit) = closest(hits) {
                visit(collider.id, Hit::on_past(collider, hit), volume);
            }
        });
    }

    /// The first hit on a changed collider, or on an unchanged one if `cast_live` finds a hit that is no further.
    fn first_hit(
        &self,
        volume: Probe,
        filter: &Filter<'_>,
        test: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>,
        cast_live: impl FnOnce(&Filter<'_>, f32) -> Option<Hit>,
    ) -> Option<Hit> {
        let mut max_distance = volume.reach;
        let mut first: Option<Hit> = None;
        self.visit_changed(volume, filter, test, |_, hit, volume| {
            if first.is_none_or(|first| hit.distance < first.distance) {
                first = Some(hit);
                volume.reach = hit.distance;
                max_distance = hit.distance.max(MIN_DISTANCE);
            }
        });
        self.query_unchanged(filter, |filter| cast_live(filter, max_distance)).or(first)
    }

    /// The hits on changed colliders and those of `query_live`, in the order that a live query gives.
    fn all_hits(
        &self,
        volume: Probe,
        filter: &Filter<'_>,
        test: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>,
        query_live: impl FnOnce(&Filter<'_>) -> Vec<Hit>,
    ) -> Vec<Hit> {
        let with_id = |hit: Hit| (self.physics.bodies().find(hit.entity), hit);
        let mut hits: Vec<_> = self.query_unchanged(filter, query_live).into_iter().map(with_id).collect();
        self.visit_changed(volume, filter, test, |id, hit, _| hits.push((Some(id), hit)));
        hits.sort_by(|(a_id, a), (b_id, b)| a.distance.total_cmp(&b.distance).then(a_id.cmp(b_id)));
        hits.into_iter().map(|(_, hit)| hit).collect()
    }

    fn all_shape_hits(&self, cast: &ShapeCast, filter: &Filter<'_>) -> Vec<Hit> {
        let Some(bounds) = cast.bounds() else { return Vec::new() };
        let cast_live = |filter: &Filter<'_>| all_shape_hits(self.physics.bodies(), cast, filter);
        self.all_hits(swept(bounds, &cast.ray), filter, |_, solid| cast.against(solid), cast_live)
    }

    /// The first collider along a ray. It allocates nothing.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        let ray = Ray::new(origin, direction, max_distance)?;
        let bodies = self.physics.bodies();
        let cast_live = |filter: &Filter<'_>, max_distance| first_ray_hit(bodies, &Ray { max_distance, ..ray }, filter);
        self.first_hit(swept(point_bounds(origin), &ray), filter, |_, solid| ray.against(solid), cast_live)
    }

    /// Where a ray enters each collider along it, nearest first.
    pub fn cast_ray_all(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some(ray) = Ray::new(origin, direction, max_distance) else { return Vec::new() };
        let cast_live = |filter: &Filter<'_>| all_ray_hits(self.physics.bodies(), &ray, filter);
        self.all_hits(swept(point_bounds(origin), &ray), filter, |_, solid| ray.against(solid), cast_live)
    }

    /// The first collider that `shape` meets as it moves from `from` along `direction`.
    pub fn cast_shape(
        &self,
        shape: &Shape,
        from: &Transform,
        direction: Vec3,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Option<Hit> {
        let mut cast = ShapeCast::new(shape, from, direction, max_distance)?;
        let bodies = self.physics.bodies();
        let cast_live = |filter: &Filter<'_>, max_distance| first_shape_hit(bodies, &cast, max_distance, filter);
        let first =
            self.first_hit(swept(cast.bounds()?, &cast.ray), filter, |_, solid| cast.against(solid), cast_live)?;
        if !self.starts_in_touch(&cast, &first, filter) {
            return Some(first);
        }
        cast.ignore_touches();
        self.all_shape_hits(&cast, filter).first().copied()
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
        let hits = self.all_shape_hits(&cast, filter);
        if hits.first().is_none_or(|first| !self.starts_in_touch(&cast, first, filter)) {
            return hits;
        }
        cast.ignore_touches();
        self.all_shape_hits(&cast, filter)
    }

    /// The colliders that `shape` overlaps when it is placed at `at`.
    pub fn overlap_shape(&self, shape: &Shape, at: &Transform, filter: &Filter<'_>) -> Vec<Entity> {
        with_placed_pieces(&convex_pieces(shape, at), &at.clamped(), |parts| self.overlapping(parts, filter))
    }

    /// Whether a shape cast whose first hit is `first` starts in touch with a collider.
    fn starts_in_touch(&self, cast: &ShapeCast, first: &Hit, filter: &Filter<'_>) -> bool {
        first.distance == 0.0 || cast.with_grown_start(|parts| !self.overlapping(parts, filter).is_empty())
    }

    /// The colliders that overlap any of the convex `parts`.
    fn overlapping(&self, parts: &[px::Solid<'_>], filter: &Filter<'_>) -> Vec<Entity> {
        let Some(bounds) = parts.iter().map(px::Solid::bounds).reduce(Aabb::union) else { return Vec::new() };
        let bodies = self.physics.bodies();
        let unchanged = self.query_unchanged(filter, |filter| overlapping(bodies, parts, filter));
        let mut found: Vec<_> = unchanged.into_iter().map(|entity| (bodies.find(entity), entity)).collect();
        self.visit_changed(
            Probe::new(bounds, Vec3::X, 0.0),
            filter,
            |_, solid| overlap_test(parts, solid),
            |id, hit, _| found.push((Some(id), hit.entity)),
        );
        found.sort_unstable();
        found.into_iter().map(|(_, entity)| entity).collect()
    }

    /// The colliders that contain `point`. A triangle mesh has no inside.
    pub fn overlap_point(&self, point: Vec3, filter: &Filter<'_>) -> Vec<Entity> {
        self.nearest_all(point, 0.0, filter).into_iter().map(|hit| hit.entity).collect()
    }

    /// The nearest point of each collider within `max_distance` of `point`, nearest first.
    pub fn nearest_all(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some(radius) = valid_distance(point, max_distance) else { return Vec::new() };
        self.all_hits(
            Probe::new(point_bounds(point).grown(radius), Vec3::X, 0.0),
            filter,
            |piece, solid| nearest_point(piece, &solid, point, max_distance),
            |filter| self.physics.nearest_all(point, max_distance, filter),
        )
    }
}

impl<T> fmt::Debug for Past<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Past").field("step", &self.step).field("alpha", &self.alpha).finish_non_exhaustive()
    }
}
