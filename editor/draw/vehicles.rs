//! A vehicle's wheels, and the forces on them.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3, Vec4};
use hecs::{Entity, World};
use topple_physics::{FollowWheel, Mesh, Parent, RigidBody, Shape, Transform, Vehicle, world_transform};

use super::arrows::arrow;
use crate::render::Line;

const TYRE: Vec4 = Vec4::new(0.02, 0.02, 0.025, 1.0);
const SPOKE: Vec4 = Vec4::new(0.6, 0.6, 0.62, 1.0);
const TRAVEL: [u8; 4] = [235, 235, 240, 255];
const LOAD: [u8; 4] = [110, 230, 130, 255];
const GRIP: [u8; 4] = [110, 190, 255, 255];
const SKID: [u8; 4] = [255, 90, 70, 255];

/// The tyre and spoke shapes, with their transforms and tints, of each wheel that has no [`FollowWheel`] child to draw
/// it. `pose` is the vehicle's world transform.
pub(super) fn wheels(
    world: &World,
    entity: Entity,
    vehicle: &Vehicle,
    pose: Transform,
) -> Vec<(Shape, Affine3A, Vec4)> {
    let mut followers = world.query::<(&Parent, &FollowWheel)>();
    let with_followers: Vec<_> = followers
        .iter()
        .filter(|(parent, _)| parent.0 == entity)
        .map(|(_, follower)| follower.index as usize)
        .collect();
    let undrawn = vehicle.wheels.iter().enumerate().filter(|(index, _)| !with_followers.contains(index));
    let parts = undrawn.filter_map(|(index, wheel)| {
        let wheel_pose = vehicle.wheel_pose(index)?;
        let rotation = pose.rotation.normalize() * wheel_pose.rotation * Quat::from_rotation_z(FRAC_PI_2);
        let matrix = Affine3A::from_rotation_translation(rotation, pose.transform_point(wheel_pose.position));
        let radius = wheel.radius * pose.scale.y.abs();
        let height = wheel.tread() * pose.scale.x.abs();
        let spoke = Shape::Cuboid { size: Vec3::new(1.4 * radius, 1.05 * height, 0.25 * radius) };
        Some([(Shape::Cylinder { radius, height }, matrix, TYRE), (spoke, matrix, SPOKE)])
    });
    parts.flatten().collect()
}

/// Whether a child of the vehicle that is no wheel has a mesh.
pub(super) fn has_modelled_chassis(world: &World, vehicle: Entity) -> bool {
    let mut children = world.query::<&Parent>().with::<&Mesh>().without::<&FollowWheel>();
    children.iter().any(|parent| parent.0 == vehicle)
}

/// Draws each wheel's suspension travel, load and tyre force. An arrow of two wheel radii is the weight per wheel.
pub(super) fn draw_forces(lines: &mut Vec<Line>, world: &World, includes: impl Fn(Entity) -> bool) {
    for (entity, vehicle, body) in &mut world.query::<(Entity, &Vehicle, &RigidBody)>() {
        if !includes(entity) {
            continue;
        }
        let Some(pose) = world_transform(world, entity) else { continue };
        for wheel in &vehicle.wheels {
            let [start, end] = [0.0, wheel.travel].map(|drop| pose.transform_point(wheel.position - Vec3::Y * drop));
            lines.push(Line { start, end, color: TRAVEL });
        }
        let weight_per_wheel = body.total_mass() * 9.81 / vehicle.wheels.len() as f32;
        for (wheel, state) in vehicle.wheels.iter().zip(vehicle.wheel_states()) {
            let Some(contact) = state.contact else { continue };
            let forward = (pose.rotation * Quat::from_rotation_y(state.steer) * Vec3::X)
                .cross(contact.normal)
                .normalize_or_zero();
            let traction = forward * state.traction.x + contact.normal.cross(forward) * state.traction.y;
            for (force, color) in
                [(contact.normal * state.load, LOAD), (traction, if state.skidding { SKID } else { GRIP })]
            {
                let end = contact.point + force / weight_per_wheel * 2.0 * wheel.radius * pose.scale.y.abs();
                if end.is_finite() {
                    lines.extend(arrow(contact.point, end, color));
                }
            }
        }
    }
}
