//! Finds bodies that are wholly inside a closed triangle mesh. They touch no triangle, so an overlap query misses them.

use std::cell::LazyCell;

use glam::Vec3;
use hecs::Entity;
use topple_physics::{Collider, Filter, Hit, PhysicsSystem, Shape};

use super::simulation::Simulation;

/// Slightly off the axes, so that no ray runs along a face or an edge of an axis-aligned mesh.
const RAY_DIRECTIONS: [Vec3; 3] = [Vec3::new(0.02, 1.0, 0.01), Vec3::new(1.0, 0.01, 0.02), Vec3::new(0.01, 0.02, 1.0)];

/// The solid colliders that are triangle meshes.
pub(super) fn meshes(Simulation { world, .. }: &Simulation) -> Vec<Entity> {
    let is_mesh = |collider: &Collider| collider.shape == Shape::Triangles && !collider.sensor && !collider.one_way;
    let mut colliders = world.query::<(Entity, &Collider)>();
    colliders.iter().filter(|(_, collider)| is_mesh(collider)).map(|(mesh, _)| mesh).collect()
}

/// The first of `meshes` that collides with `shape` and shows it only back faces, in all six directions.
pub(super) fn enclosing_mesh(simulation: &Simulation, shape: Entity, meshes: &[Entity]) -> Option<Entity> {
    let physics = &simulation.physics;
    let bounds = physics.bounds(shape)?;
    // Start from a point of the shape itself, because the centre of a concave shape may lie outside it.
    let is_target = |entity: Entity| entity == shape;
    let only_shape = Filter::default().matching(&is_target);
    let point = LazyCell::new(|| physics.nearest((bounds.min + bounds.max) / 2.0, bounds.size().length(), &only_shape));
    let encloses = |&mesh: &Entity| {
        let Some(mesh_bounds) = physics.bounds(mesh) else { return false };
        let is_within = mesh_bounds.min.cmple(bounds.min).all() && bounds.max.cmple(mesh_bounds.max).all();
        let mut directions =
            RAY_DIRECTIONS.into_iter().flat_map(|direction| [direction, -direction]).map(Vec3::normalize);
        is_within
            && point.is_some_and(|hit| {
                directions
                    .all(|direction| hits_back_face(physics, mesh, hit.point, direction, mesh_bounds.size().length()))
            })
            && physics.explain(shape, mesh).collides
    };
    meshes.iter().copied().find(encloses)
}

/// Whether the mesh's nearest triangle along `direction` faces away from `point`. Rays hit only front faces, so this
/// casts backwards from just before the first front face.
pub(crate) fn hits_back_face(
    physics: &PhysicsSystem,
    mesh: Entity,
    point: Vec3,
    direction: Vec3,
    max_distance: f32,
) -> bool {
    let is_target = |entity: Entity| entity == mesh;
    let filter = Filter::default().matching(&is_target);
    let free_distance = physics
        .cast_ray(point, direction, max_distance, &filter)
        .map_or(max_distance, |front: Hit| 0.99 * front.distance);
    physics.cast_ray(point + direction * free_distance, -direction, free_distance, &filter).is_some()
}
