//! Queries against the world as it was at an earlier step.

use std::fmt;
use std::ops::RangeInclusive;

use glam::Vec3;
use hecs::Entity;

use super::cast::{Ray, ShapeCast, with_placed_pieces};
use super::surface;
use super::{
    Filter, Hit, Material, aim, all_ray_hits, all_shape_hits, first_ray_hit, first_shape_hit, nearer, overlap_test,
    overlapping, probe,
};
use crate::bodies::Id;
use crate::geometry::Piece;
use crate::history::{Look, Probe};
use crate::{Aabb, Error, Invalid, PhysicsSystem, Shape, Transform, px};

/// The world as it was at an earlier step, to cast at. [`at_step`](PhysicsSystem::at_step) gives one, at no cost.
///
/// Each query is that of the same name on [`PhysicsSystem`], and finds what that found just after the step. So it may
/// name an entity that has gone since. Places are about the [`origin`](PhysicsSystem::origin) of today.
#[doc(alias = "lag_compensation", alias = "LagCompensation", alias = "backward_reconciliation")]
pub struct Past<'a, T = Transform> {
    physics: &'a PhysicsSystem<T>,
    step: u64,
    alpha: f32,
}

/// # Queries into the past
impl<T> PhysicsSystem<T> {
    /// The steps that [`at_step`](Self::at_step) can reach: the last
    /// [`query_history`](crate::PhysicsSystemConfig::query_history) of them, but none from before a load or a seek
    /// forward.
    pub fn query_history(&self) -> RangeInclusive<u64> {
        self.poses().map_or(self.step_count()..=self.step_count(), |poses| poses.steps())
    }

    /// The world as it was just after `step`. It is an error if that is not in the
    /// [`query_history`](Self::query_history).
    ///
    /// ```
    /// use topple_physics::{glam::Vec3, hecs::World, *};
    ///
    /// let (mut physics, mut world) = (PhysicsSystem::new(PhysicsSystemConfig::from_toml("history = 60")?)?, World::new());
    /// let runner = world.spawn((Transform::IDENTITY, RigidBody::kinematic().with_velocity(Vec3::X * 6.0), Collider::sphere(0.3)));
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

    /// The world `alpha` of the way from `step` to the next, as a player saw it drawn. `alpha` is from 0 to 1.
    ///
    /// What was teleported, added or removed in that next step stays as it was until `alpha` is 1.
    pub fn between_steps(&self, step: u64, alpha: f32) -> Result<Past<'_, T>, Error> {
        if !(0.0..=1.0).contains(&alpha) {
            return Err(Invalid::new("alpha", format!("must be from 0 to 1, not {alpha}")).into());
        }
        let (held, last) = (self.query_history(), step.saturating_add((alpha > 0.0).into()));
        match [step, last].into_iter().find(|step| !held.contains(step)) {
            Some(step) => Err(Error::NotInHistory { step, held }),
            None if alpha == 1.0 => Ok(Past { physics: self, step: last, alpha: 0.0 }),
            None => Ok(Past { physics: self, step, alpha }),
        }
    }
}

fn hit(look: &Look, px::Touch { distance, point, normal, triangle }: px::Touch) -> Hit {
    let [friction, static_friction, restitution] = look.material;
    let material = Material { friction, static_friction, restitution };
    Hit { entity: look.entity, body: look.body, distance, point, normal, material, triangle }
}

fn spot(point: Vec3) -> Aabb {
    Aabb { min: point, max: point }
}

impl<T> Past<'_, T> {
    /// Runs a query on what the live scene still has as it was.
    fn live<R>(&self, filter: &Filter<'_>, query: impl FnOnce(&Filter<'_>) -> R) -> R {
        match self.physics.poses() {
            Some(poses) => query(&filter.clone().among(&|id| poses.is_unchanged(id, self.step))),
            None => query(filter),
        }
    }

    /// Shows `found` the nearest `touch` of each collider that has changed since.
    fn changed(
        &self,
        mut probe: Probe,
        filter: &Filter<'_>,
        touch: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>,
        mut found: impl FnMut(Id, Hit, &mut Probe),
    ) {
        let Some(poses) = self.physics.poses() else { return };
        poses.visit((self.step, self.alpha), &mut probe, |look, pose, probe| {
            if filter.admits_collider(look.layers, look.sensor, [look.entity, look.body]) {
                let touches = look.pieces.iter().filter_map(|piece| touch(piece, piece.geometry().ok()?.at(&pose)));
                touches.min_by(nearer).into_iter().for_each(|touch| found(look.id, hit(look, touch), probe));
            }
        });
    }

    fn first(
        &self,
        probe: Probe,
        filter: &Filter<'_>,
        touch: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>,
        live: impl FnOnce(&Filter<'_>, f32) -> Option<Hit>,
    ) -> Option<Hit> {
        let (mut best, reach) = (None::<Hit>, probe.reach);
        self.changed(probe, filter, touch, |_, hit, probe| {
            if best.is_none_or(|best| hit.distance < best.distance) {
                (best, probe.reach) = (Some(hit), hit.distance);
            }
        });
        self.live(filter, |filter| live(filter, best.map_or(reach, |best| best.distance.max(1e-9)))).or(best)
    }

    /// Adds the changed colliders to the `live` hits, in the order that a live query has.
    fn all(
        &self,
        probe: Probe,
        filter: &Filter<'_>,
        touch: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>,
        live: impl FnOnce(&Filter<'_>) -> Vec<Hit>,
    ) -> Vec<Hit> {
        let numbered = |hit: Hit| (self.physics.bodies().find(hit.entity), hit);
        let mut hits: Vec<(Option<Id>, Hit)> = self.live(filter, live).into_iter().map(numbered).collect();
        self.changed(probe, filter, touch, |id, hit, _| hits.push((Some(id), hit)));
        hits.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.cmp(&b.0)));
        hits.into_iter().map(|(_, hit)| hit).collect()
    }

    /// The first collider along a ray. It allocates nothing.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        let ray = Ray::new(origin, direction, max_distance)?;
        let live = |filter: &Filter<'_>, max_distance| {
            first_ray_hit(self.physics.bodies(), &Ray { max_distance, ..ray }, filter)
        };
        self.first(
            Probe::new(spot(origin), ray.direction, ray.max_distance),
            filter,
            |_, solid| ray.against(solid),
            live,
        )
    }

    /// Where the ray enters each collider along it, nearest first.
    pub fn cast_ray_all(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some(ray) = Ray::new(origin, direction, max_distance) else { return Vec::new() };
        let live = |filter: &Filter<'_>| all_ray_hits(self.physics.bodies(), &ray, filter);
        self.all(Probe::new(spot(origin), ray.direction, ray.max_distance), filter, |_, solid| ray.against(solid), live)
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
        let probe = Probe::new(cast.bounds()?, cast.ray.direction, cast.ray.max_distance);
        let live = |filter: &Filter<'_>, reach| first_shape_hit(self.physics.bodies(), &cast, reach, filter);
        let first = self.first(probe, filter, |_, solid| cast.against(solid), live)?;
        if !self.starts_in_touch(&cast, &first, filter) {
            return Some(first);
        }
        cast.ignore_touches();
        self.all_shape_hits(&cast, filter).first().copied()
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
        let hits = self.all_shape_hits(&cast, filter);
        if hits.first().is_none_or(|first| !self.starts_in_touch(&cast, first, filter)) {
            return hits;
        }
        cast.ignore_touches();
        self.all_shape_hits(&cast, filter)
    }

    fn all_shape_hits(&self, cast: &ShapeCast, filter: &Filter<'_>) -> Vec<Hit> {
        let Some(bounds) = cast.bounds() else { return Vec::new() };
        let probe = Probe::new(bounds, cast.ray.direction, cast.ray.max_distance);
        let live = |filter: &Filter<'_>| all_shape_hits(self.physics.bodies(), cast, filter);
        self.all(probe, filter, |_, solid| cast.against(solid), live)
    }

    /// The colliders that `shape` overlaps at `at`.
    pub fn overlap_shape(&self, shape: &Shape, at: &Transform, filter: &Filter<'_>) -> Vec<Entity> {
        with_placed_pieces(&probe(shape, at), &at.clamped(), |parts| self.overlapping(parts, filter))
    }

    /// Whether a shape cast whose first hit is `first` starts in touch with a collider.
    fn starts_in_touch(&self, cast: &ShapeCast, first: &Hit, filter: &Filter<'_>) -> bool {
        first.distance == 0.0 || cast.with_grown_start(|parts| !self.overlapping(parts, filter).is_empty())
    }

    fn overlapping(&self, parts: &[px::Solid<'_>], filter: &Filter<'_>) -> Vec<Entity> {
        let Some(bounds) = parts.iter().map(px::Solid::bounds).reduce(Aabb::union) else { return Vec::new() };
        let live = self.live(filter, |filter| overlapping(self.physics.bodies(), parts, filter));
        let mut found: Vec<_> = live.into_iter().map(|entity| (self.physics.bodies().find(entity), entity)).collect();
        let probe = Probe::new(bounds, Vec3::X, 0.0);
        self.changed(
            probe,
            filter,
            |_, solid| overlap_test(parts, solid),
            |id, hit, _| found.push((Some(id), hit.entity)),
        );
        found.sort_unstable();
        found.into_iter().map(|(_, entity)| entity).collect()
    }

    /// The colliders that hold `point`. Triangles have no inside.
    pub fn overlap_point(&self, point: Vec3, filter: &Filter<'_>) -> Vec<Entity> {
        self.nearest_all(point, 0.0, filter).into_iter().map(|hit| hit.entity).collect()
    }

    /// The nearest point of each collider within `max_distance` of `point`, nearest first.
    pub fn nearest_all(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some((unit, reach)) = aim(point, Vec3::X, max_distance) else { return Vec::new() };
        self.all(
            Probe::new(spot(point).grown(reach), unit, 0.0),
            filter,
            |piece, solid| surface::nearest(piece, &solid, point, max_distance),
            |filter| self.physics.nearest_all(point, max_distance, filter),
        )
    }
}

impl<T> fmt::Debug for Past<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Past").field("step", &self.step).field("alpha", &self.alpha).finish_non_exhaustive()
    }
}
