//! Rays, shape casts, overlaps and nearest points, against the scene as of the last step or sync.

mod filter;
mod measure;
mod surface;

use glam::Vec3;
use hecs::Entity;

pub use filter::Filter;
pub(crate) use measure::TOUCH;
use surface::Sweep;

use crate::components::rules::PLACE;
use crate::geometry::{Piece, pieces};
use crate::simulation::{Id, Simulation};
use crate::{Aabb, PhysicsSystem, Shape, Transform, limits, px};

/// Where a query met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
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
    good.then(|| pieces(shape, Vec3::ZERO, None, at.scale, true).ok()).flatten().unwrap_or_default()
}

fn nearer(a: &px::Touch, b: &px::Touch) -> std::cmp::Ordering {
    a.distance.total_cmp(&b.distance)
}

impl Simulation {
    pub fn hit(&self, id: Id, touch: px::Touch) -> Option<Hit> {
        let (node, px::Touch { distance, point, normal }) = (&self.nodes[id], touch);
        let built = node.built.as_ref()?;
        let material = built.material;
        Some(Hit { entity: node.entity, body: self.nodes[built.holder].entity, distance, point, normal, material })
    }

    /// Each collider among `ids` with its nearest touch, nearest first.
    fn hits(&self, mut ids: Vec<Id>, touch: impl Fn(&Piece, px::Solid<'_>) -> Option<px::Touch>) -> Vec<Hit> {
        ids.sort_unstable();
        ids.dedup();
        let best = |id: Id| {
            let shapes = self.nodes[id].built.as_ref()?.pieces().zip(self.nodes.solids(id));
            self.hit(id, shapes.filter_map(|(piece, solid)| touch(piece, solid)).min_by(nearer)?)
        };
        let mut hits: Vec<Hit> = ids.into_iter().filter_map(best).collect();
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        hits
    }

    /// The colliders that pass the filter and whose bounds may meet `region`.
    fn near(&self, region: Aabb, filter: &Filter<'_>) -> Vec<Id> {
        let mut ids = Vec::new();
        self.scene.visit(region.grown(1e-3), filter.mask(), |id| ids.extend(filter.admits(self, id).then_some(id)));
        ids
    }
}

/// # Queries
///
/// They see the world as of the last [`fixed_update`](Self::fixed_update) or [`sync`](Self::sync), paused or not,
/// and may be called from several threads at once. A direction may have any length but zero. A query with a value
/// that is not finite, or with a shape that needs an entity's mesh, finds nothing; only `max_distance` may be infinite.
impl<T> PhysicsSystem<T> {
    /// The first collider along a ray. It allocates nothing.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Option<Hit> {
        let (simulation, (direction, reach)) = (&self.simulation, aim(origin, direction, max_distance)?);
        let admit: &mut dyn FnMut(Id) -> bool = &mut |id| filter.admits(simulation, id);
        let admit = (!filter.is_only_a_mask()).then_some(admit);
        let (id, touch) = simulation.scene.ray(origin, direction, reach, filter.mask(), admit)?;
        simulation.hit(id, touch)
    }

    /// Where the ray enters each collider along it, nearest first.
    pub fn cast_ray_all(&self, origin: Vec3, direction: Vec3, max_distance: f32, filter: &Filter<'_>) -> Vec<Hit> {
        let Some((direction, reach)) = aim(origin, direction, max_distance) else { return Vec::new() };
        let mut ids = Vec::new();
        let mut note = |id| {
            ids.extend(filter.admits(&self.simulation, id).then_some(id));
            false
        };
        self.simulation.scene.ray(origin, direction, reach, filter.mask(), Some(&mut note));
        self.simulation.hits(ids, |_, solid| solid.ray(origin, direction, reach))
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
        let (simulation, (direction, reach)) = (&self.simulation, aim(from.position, direction, max_distance)?);
        let sweep = |piece: &Piece| {
            let (geometry, admit) = (piece.geometry().ok()?, &mut |id| filter.admits(simulation, id));
            let sweep = Sweep { piece, from: from.tamed(), direction };
            let (id, touch) =
                simulation.scene.sweep(&geometry.at(&sweep.from), direction, reach, filter.mask(), admit)?;
            Some((id, sweep.on_face(touch, simulation.nodes.solids(id))))
        };
        let (id, touch) = probe(shape, from).iter().filter_map(sweep).min_by(|a, b| nearer(&a.1, &b.1))?;
        simulation.hit(id, touch)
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
                self.simulation.scene.sweep(solid, direction, reach, filter.mask(), &mut |id| {
                    ids.extend(filter.admits(&self.simulation, id).then_some(id));
                    false
                });
            }
            self.simulation.hits(ids, |_, solid| {
                let touch = |&(piece, own): &(&Piece, px::Solid<'_>)| {
                    let sweep = Sweep { piece, from: from.tamed(), direction };
                    Some(sweep.on_face(solid.sweep(&own, direction, reach)?, [solid].into_iter()))
                };
                moving.iter().filter_map(touch).min_by(nearer)
            })
        })
    }

    /// The colliders that `shape` overlaps at `at`.
    pub fn overlap_shape(&self, shape: &Shape, at: &Transform, filter: &Filter<'_>) -> Vec<Entity> {
        with_solids(shape, at, |own| {
            let ids = own.iter().flat_map(|(_, solid)| self.simulation.near(solid.bounds(), filter)).collect();
            let inside = px::Touch { distance: 0.0, point: at.position, normal: Vec3::ZERO };
            let hits =
                self.simulation.hits(ids, |_, solid| own.iter().any(|(_, own)| solid.overlaps(own)).then_some(inside));
            hits.into_iter().map(|hit| hit.entity).collect()
        })
    }

    /// The colliders that hold `point`. Triangles have no inside.
    pub fn overlap_point(&self, point: Vec3, filter: &Filter<'_>) -> Vec<Entity> {
        self.nearest_all(point, 0.0, filter).into_iter().map(|hit| hit.entity).collect()
    }

    /// The collider whose surface is nearest to `point`, within `max_distance`.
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
        let ids = self.simulation.near(Aabb { min: point, max: point }.grown(reach), filter);
        self.simulation.hits(ids, |piece, solid| surface::nearest(piece, &solid, point, max_distance))
    }

    /// The solid colliders that the entity's own is inside of and would collide with, deepest first.
    pub fn penetrations(&self, entity: Entity) -> Vec<Intrusion> {
        let (simulation, nodes) = (&self.simulation, &self.simulation.nodes);
        let Some((id, bounds)) = self.placed(entity).and_then(|(id, _)| Some((id, nodes.bounds(id)?))) else {
            return Vec::new();
        };
        let mut others = simulation.near(bounds, &Filter::default());
        others.sort_unstable();
        others.dedup();
        others.retain(|&other| simulation.obstacle(id, other).is_none());
        let deepest = |other: Id| {
            let (normal, depth) = simulation.depth(id, other)?;
            Some(Intrusion { entity: nodes[other].entity, body: nodes.holder(other).entity, depth, normal })
        };
        let mut found: Vec<Intrusion> = others.into_iter().filter_map(deepest).collect();
        found.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        found
    }
}

fn with_solids<R>(shape: &Shape, at: &Transform, query: impl FnOnce(&[(&Piece, px::Solid<'_>)]) -> R) -> R {
    let pieces = probe(shape, at);
    let geometries: Vec<_> = pieces.iter().filter_map(|piece| Some((piece, piece.geometry().ok()?))).collect();
    query(&geometries.iter().map(|(piece, geometry)| (*piece, geometry.at(&at.tamed()))).collect::<Vec<_>>())
}
