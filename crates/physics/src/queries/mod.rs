//! Rays, shape casts, overlaps and nearest points, against the scene as of the last step or sync.

mod batch;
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

/// # Queries
///
/// They see the world as of the last [`fixed_update`](Self::fixed_update) or [`sync`](Self::sync), paused or not,
/// and may be called from several threads at once. A direction may have any length but zero. A query with a value
/// that is not finite, or with a shape that needs an entity's mesh, finds nothing; only `max_distance` may be infinite.
impl<T> PhysicsSystem<T> {
    /// The first collider along a ray. It allocates nothing.
    #[doc(alias = "raycast", alias = "intersect_ray")]
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        let (bodies, (direction, reach)) = (self.bodies(), aim(origin, direction, max_distance)?);
        let admit: &mut dyn FnMut(Id) -> bool = &mut |id| filter.admits(bodies, id);
        let admit = (!filter.is_only_a_mask()).then_some(admit);
        let (id, touch) = bodies.scene().ray(origin, direction, reach, filter.mask(), admit)?;
        hit(bodies, id, touch)
    }

    /// Where the ray enters each collider along it, nearest first.
    #[doc(alias = "RaycastAll", alias = "intersections_with_ray")]
    pub fn cast_ray_all(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some((direction, reach)) = aim(origin, direction, max_distance) else { return Vec::new() };
        let mut ids = Vec::new();
        let mut note = |id| {
            ids.extend(filter.admits(self.bodies(), id).then_some(id));
            false
        };
        self.bodies().scene().ray(origin, direction, reach, filter.mask(), Some(&mut note));
        hits(self.bodies(), ids, |_, solid| solid.ray(origin, direction, reach))
    }

    /// The first collider that `shape` meets as it moves from `from` along `direction`.
    #[doc(alias = "SphereCast", alias = "BoxCast", alias = "sweep", alias = "cast_motion")]
    pub fn cast_shape(
        &self,
        shape: &Shape,
        from: &Transform,
        direction: Vec3,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Option<Hit> {
        let (bodies, (direction, reach)) = (self.bodies(), aim(from.position, direction, max_distance)?);
        let sweep = |piece: &Piece| {
            let (geometry, admit) = (piece.geometry().ok()?, &mut |id| filter.admits(bodies, id));
            let sweep = Sweep { piece, from: from.clamped(), direction };
            let (id, touch) =
                bodies.scene().sweep(&geometry.at(&sweep.from), direction, reach, filter.mask(), admit)?;
            Some((id, sweep.on_face(touch, bodies.solids(id))))
        };
        let (id, touch) = probe(shape, from).iter().filter_map(sweep).min_by(|a, b| nearer(&a.1, &b.1))?;
        hit(bodies, id, touch)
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
        let Some((direction, reach)) = aim(from.position, direction, max_distance) else { return Vec::new() };
        with_solids(shape, from, |moving| {
            let mut ids = Vec::new();
            for (_, solid) in moving {
                self.bodies().scene().sweep(solid, direction, reach, filter.mask(), &mut |id| {
                    ids.extend(filter.admits(self.bodies(), id).then_some(id));
                    false
                });
            }
            hits(self.bodies(), ids, |_, solid| {
                let touch = |&(piece, own): &(&Piece, px::Solid<'_>)| {
                    let sweep = Sweep { piece, from: from.clamped(), direction };
                    Some(sweep.on_face(solid.sweep(&own, direction, reach)?, [solid].into_iter()))
                };
                moving.iter().filter_map(touch).min_by(nearer)
            })
        })
    }

    /// The colliders that `shape` overlaps at `at`.
    #[doc(alias = "OverlapSphere", alias = "OverlapBox", alias = "intersect_shape")]
    pub fn overlap_shape(&self, shape: &Shape, at: &Transform, filter: &Filter<'_>) -> Vec<Entity> {
        with_solids(shape, at, |own| {
            let ids = own.iter().flat_map(|(_, solid)| near(self.bodies(), solid.bounds(), filter)).collect();
            let inside = px::Touch::near(at.position, at.position);
            let hits =
                hits(self.bodies(), ids, |_, solid| own.iter().any(|(_, own)| solid.overlaps(own)).then_some(inside));
            hits.into_iter().map(|hit| hit.entity).collect()
        })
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

fn with_solids<R>(shape: &Shape, at: &Transform, query: impl FnOnce(&[(&Piece, px::Solid<'_>)]) -> R) -> R {
    let pieces = probe(shape, at);
    let geometries: Vec<_> = pieces.iter().filter_map(|piece| Some((piece, piece.geometry().ok()?))).collect();
    query(&geometries.iter().map(|(piece, geometry)| (*piece, geometry.at(&at.clamped()))).collect::<Vec<_>>())
}
