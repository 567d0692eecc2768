//! Bodies that are wholly inside a closed triangle mesh. They touch none of its triangles, so no overlap shows them.

use std::cell::LazyCell;

use glam::Vec3;
use hecs::Entity;
use topple_physics::{Collider, Filter, Hit, Shape};

use super::simulation::Simulation;

/// Askew, so that no ray runs along a face or an edge of a mesh that is lined up with the axes.
const WAYS: [Vec3; 3] = [Vec3::new(0.02, 1.0, 0.01), Vec3::new(1.0, 0.01, 0.02), Vec3::new(0.01, 0.02, 1.0)];

/// The solid colliders that are triangle meshes.
pub(super) fn meshes(Simulation { world, .. }: &Simulation) -> Vec<Entity> {
    let is_mesh = |collider: &Collider| collider.shape == Shape::Triangles && !collider.sensor && !collider.one_way;
    let mut colliders = world.query::<(Entity, &Collider)>();
    colliders.iter().filter(|(_, collider)| is_mesh(collider)).map(|(mesh, _)| mesh).collect()
}

/// One of the `meshes` that `shape` collides with, and whose triangles turn their backs on it from every side.
pub(super) fn buried_in(simulation: &Simulation, shape: Entity, meshes: &[Entity]) -> Option<Entity> {
    let physics = &simulation.physics;
    let bounds = physics.bounds(shape)?;
    // The middle of a concave shape need not be in it.
    let is_it = |entity: Entity| entity == shape;
    let own = Filter::default().matching(&is_it);
    let point = LazyCell::new(|| physics.nearest((bounds.min + bounds.max) / 2.0, bounds.size().length(), &own));
    let encloses = |&mesh: &Entity| {
        let Some(around) = physics.bounds(mesh) else { return false };
        let is_within = around.min.cmple(bounds.min).all() && bounds.max.cmple(around.max).all();
        let mut ways = WAYS.into_iter().flat_map(|way| [way, -way]).map(Vec3::normalize);
        is_within
            && point.is_some_and(|hit| {
                ways.all(|way| sees_a_back(simulation, mesh, hit.point, way, around.size().length()))
            })
            && physics.explain(shape, mesh).collides
    };
    meshes.iter().copied().find(encloses)
}

/// Whether the mesh's nearest triangle along `way` faces away from `point`. A ray meets only fronts, so that one is
/// found by looking back from just short of the first front.
fn sees_a_back(Simulation { physics, .. }: &Simulation, mesh: Entity, point: Vec3, way: Vec3, reach: f32) -> bool {
    let is_it = |entity: Entity| entity == mesh;
    let filter = Filter::default().matching(&is_it);
    let clear = physics.cast_ray(point, way, reach, &filter).map_or(reach, |front: Hit| 0.99 * front.distance);
    physics.cast_ray(point + way * clear, -way, clear, &filter).is_some()
}
