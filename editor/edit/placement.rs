//! Finding a place in the level for something that is added or imported.

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Character, Filter, PhysicsSystem, RigidBody, Shape, Transform};

use super::session::Session;
use crate::draw::Drawables;
use crate::space::{Camera, Ray};

/// Whether a collider belongs to a rigid body or a character, as opposed to static scenery.
fn is_body(physics: &PhysicsSystem, world: &World, collider: Entity) -> bool {
    physics.body_of(collider).is_some_and(|body| world.satisfies::<hecs::Or<&RigidBody, &Character>>(body))
}

/// A level, as the camera sees it.
pub(super) struct Placement<'a> {
    world: &'a World,
    physics: &'a PhysicsSystem,
    camera: Camera,
}

impl<'a> Placement<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { world: &session.world, physics: &session.physics, camera: session.camera }
    }

    /// A ground position in the middle of the viewport for an object of `size`. It lies on the quarter-metre grid, and
    /// on top of any bodies that are in the way.
    pub fn free_position(&self, size: Vec3, drawables: &mut Drawables) -> Vec3 {
        let mut target = self.nearest_flat_ground(self.surface_in_view(drawables), size);
        let probe = Shape::Cuboid { size: (size * 0.98).max(Vec3::splat(1e-3)) };
        for _ in 0..100 {
            let pose = Transform::from_position(target + Vec3::Y * size.y / 2.0);
            let overlapping = self.physics.overlap_shape(&probe, &pose, &Filter::default());
            let bodies: Vec<_> =
                overlapping.into_iter().filter(|&entity| is_body(self.physics, self.world, entity)).collect();
            let top = drawables.bounds(self.world, |entity| bodies.contains(&entity)).max.y;
            if top <= target.y + size.y * 0.01 {
                break;
            }
            target.y = top.min(target.y + 2.0 * size.y);
        }
        target
    }

    /// Returns `target`, or a better position nearby if `target` is inside a wall or on a steep slope.
    fn nearest_flat_ground(&self, target: Vec3, size: Vec3) -> Vec3 {
        let physics = self.physics;
        let world = self.world;
        let is_static = |entity: Entity| !is_body(physics, world, entity);
        let scenery = Filter::default().matching(&is_static);
        let clearance = 0.15 * size.max_element();
        let probe = Shape::Cuboid { size: (size * 0.98).max(Vec3::splat(1e-3)) };
        let ground = |position: Vec3, reach: f32| {
            self.physics.cast_ray(position + Vec3::Y * reach, Vec3::NEG_Y, 2.0 * reach, &scenery)
        };
        let fits = |position: Vec3| {
            let pose = Transform::from_position(position + Vec3::Y * (size.y / 2.0 + clearance));
            ground(position, 0.1).is_none_or(|hit| hit.normal.y > 0.9)
                && self.physics.overlap_shape(&probe, &pose, &scenery).is_empty()
        };
        // Search outwards along a golden-angle spiral, which covers the plane evenly.
        let spiral = (1..2000).filter_map(|n| {
            let reach = 0.5 * (n as f32).sqrt();
            let angle = 2.4 * n as f32;
            let position = target + (Quat::from_rotation_y(angle) * Vec3::X * reach * 4.0).round() / 4.0;
            Some(position.with_y((ground(position, reach + 1.0)?.point.y * 1e3).round() / 1e3))
        });
        std::iter::once(target).chain(spiral).find(|&position| fits(position)).unwrap_or(target)
    }

    /// The point of the level in the middle of the viewport, snapped to the quarter-metre grid.
    fn surface_in_view(&self, drawables: &mut Drawables) -> Vec3 {
        let ray = Ray { origin: self.camera.eye(), direction: self.camera.forward() };
        let hit = drawables.pick(self.world, ray);
        let ground =
            ray.plane(Vec3::ZERO, Vec3::Y).filter(|point| point.distance(ray.origin) < self.camera.distance * 4.0);
        let target = hit.map(|hit| hit.point).or(ground).unwrap_or(self.camera.focus);
        let rounded = ((target * 4.0).round() / 4.0).with_y(target.y);
        let Some(hit) = hit else { return rounded };
        // Look down from at most a metre higher. Otherwise, aiming at the foot of a tower would find its roof.
        let top = drawables.bounds(self.world, |entity| entity == hit.entity).max.y.min(target.y + 1.0);
        let below = drawables.pick(self.world, Ray { origin: rounded.with_y(top + 1e-3), direction: Vec3::NEG_Y });
        rounded.with_y((below.map_or(target.y, |below| below.point.y) * 1e3).round() / 1e3)
    }
}
