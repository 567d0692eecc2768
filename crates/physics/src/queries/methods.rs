//! The query methods that the live scene and the past share.

use glam::Vec3;
use hecs::Entity;

use super::cast::{Ray, ShapeCast, convex_pieces, with_placed_pieces};
use super::view::View;
use crate::{Filter, Hit, Past, PhysicsSystem, Shape, Transform};

/// Declares the queries in the `impl` of a type that has a `view` method. They are inherent methods and not a trait's,
/// so that a game needs no import for them.
macro_rules! query_methods {
    () => {
        /// The first collider along a ray. It allocates nothing.
        #[doc(alias = "raycast", alias = "intersect_ray")]
        pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
            self.view(filter).first_ray_hit(&Ray::new(origin, direction, max_distance)?)
        }

        /// Where a ray enters each collider along it, nearest first.
        #[doc(alias = "RaycastAll", alias = "intersections_with_ray")]
        pub fn cast_ray_all(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
            let Some(ray) = Ray::new(origin, direction, max_distance) else { return Vec::new() };
            self.view(filter).all_ray_hits(&ray)
        }

        /// The result of [`cast_ray`](Self::cast_ray) for each `(origin, direction, max_distance)`, in order.
        ///
        /// A large batch is split among the system's [`threads`](crate::PhysicsSystemConfig::threads). No thread is
        /// started.
        #[doc(alias = "RaycastCommand", alias = "batch")]
        pub fn cast_rays(&self, rays: &[(Vec3, Vec3, f32)], filter: &Filter<'_>) -> Vec<Option<Hit>> {
            super::batch::first_hits(self.view(filter), rays)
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
            self.view(filter).first_shape_hit(ShapeCast::new(shape, from, direction, max_distance)?)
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
            let Some(cast) = ShapeCast::new(shape, from, direction, max_distance) else { return Vec::new() };
            self.view(filter).all_shape_hits(cast)
        }

        /// The colliders that `shape` overlaps when it is placed at `at`.
        #[doc(alias = "OverlapSphere", alias = "OverlapBox", alias = "intersect_shape")]
        pub fn overlap_shape(&self, shape: &Shape, at: &Transform, filter: &Filter<'_>) -> Vec<Entity> {
            with_placed_pieces(&convex_pieces(shape, at), &at.clamped(), |parts| self.view(filter).overlapping(parts))
        }

        /// The colliders that contain `point`. A triangle mesh has no inside.
        #[doc(alias = "intersect_point")]
        pub fn overlap_point(&self, point: Vec3, filter: &Filter<'_>) -> Vec<Entity> {
            self.nearest_all(point, 0.0, filter).into_iter().map(|hit| hit.entity).collect()
        }

        /// The collider whose surface is nearest to `point`, within `max_distance`.
        #[doc(alias = "project_point", alias = "ClosestPoint")]
        pub fn nearest(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
            self.view(filter).nearest(point, max_distance)
        }

        /// The nearest point of each collider within `max_distance` of `point`, nearest first.
        pub fn nearest_all(&self, point: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
            self.view(filter).all_near(point, max_distance)
        }
    };
}

/// # Queries
///
/// Queries see the world as of the last [`fixed_update`](Self::fixed_update) or [`sync`](Self::sync), whether or not
/// the simulation is paused. Several threads may run them at once.
///
/// A direction may have any length but zero, and `max_distance` may be infinite. A query finds nothing if any other
/// value is not finite, or if its shape needs an entity's mesh.
impl<T> PhysicsSystem<T> {
    pub(super) fn view<'a>(&'a self, filter: &'a Filter<'a>) -> View<'a> {
        View { bodies: self.bodies(), past: None, filter }
    }

    query_methods!();
}

impl<T> Past<'_, T> {
    query_methods!();
}
