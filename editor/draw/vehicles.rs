//! A vehicle's wheels, and the forces on them.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Quat, Vec3, Vec4};
use hecs::{Entity, World};
use topple_physics::{FollowWheel, Parent, RigidBody, Shape, Transform, Vehicle, world_transform};

use super::arrows::arrow;
use crate::render::Line;

const TYRE: Vec4 = Vec4::new(0.02, 0.02, 0.025, 1.0);
const SPOKE: Vec4 = Vec4::new(0.6, 0.6, 0.62, 1.0);
const TRAVEL: [u8; 4] = [235, 235, 240, 255];
const LOAD: [u8; 4] = [110, 230, 130, 255];
const GRIP: [u8; 4] = [110, 190, 255, 255];
const SKID: [u8; 4] = [255, 90, 70, 255];

/// The tyre and the spoke of each wheel that no child stands for, with where it goes and its tint. `pose` is the
/// vehicle's, in the world.
pub(super) fn wheels(
    world: &World,
    entity: Entity,
    vehicle: &Vehicle,
    pose: Transform,
) -> Vec<(Shape, Affine3A, Vec4)> {
    let mut followers = world.query::<(&Parent, &FollowWheel)>();
    let dressed: Vec<_> =
        followers.iter().filter(|(parent, _)| parent.0 == entity).map(|(_, own)| own.index as usize).collect();
    let bare = vehicle.wheels.iter().enumerate().filter(|(index, _)| !dressed.contains(index));
    let parts = bare.filter_map(|(index, wheel)| {
        let own = vehicle.wheel_pose(index)?;
        let turn = pose.rotation.normalize() * own.rotation * Quat::from_rotation_z(FRAC_PI_2);
        let matrix = Affine3A::from_rotation_translation(turn, pose.transform_point(own.position));
        let (radius, height) = (wheel.radius * pose.scale.y.abs(), wheel.tread() * pose.scale.x.abs());
        let spoke = Shape::Cuboid { size: Vec3::new(1.4 * radius, 1.05 * height, 0.25 * radius) };
        Some([(Shape::Cylinder { radius, height }, matrix, TYRE), (spoke, matrix, SPOKE)])
    });
    parts.flatten().collect()
}

/// Each wheel's travel, its load, and its tyre's force. A wheel's share of the weight is two radii long.
pub(super) fn draw_forces(lines: &mut Vec<Line>, world: &World, shows: impl Fn(Entity) -> bool) {
    for (entity, vehicle, body) in &mut world.query::<(Entity, &Vehicle, &RigidBody)>() {
        let Some(pose) = world_transform(world, entity).filter(|_| shows(entity)) else { continue };
        for wheel in &vehicle.wheels {
            let [start, end] = [0.0, wheel.travel].map(|drop| pose.transform_point(wheel.position - Vec3::Y * drop));
            lines.push(Line { start, end, color: TRAVEL });
        }
        let share = body.total_mass() * 9.81 / vehicle.wheels.len() as f32;
        for (wheel, state) in vehicle.wheels.iter().zip(vehicle.wheel_states()) {
            let Some(contact) = state.contact else { continue };
            let ahead = (pose.rotation * Quat::from_rotation_y(state.steer) * Vec3::X)
                .cross(contact.normal)
                .normalize_or_zero();
            let traction = ahead * state.traction.x + contact.normal.cross(ahead) * state.traction.y;
            for (force, color) in
                [(contact.normal * state.load, LOAD), (traction, if state.skidding { SKID } else { GRIP })]
            {
                let end = contact.point + force / share * 2.0 * wheel.radius * pose.scale.y.abs();
                lines.extend(arrow(contact.point, end, color).into_iter().filter(|_| end.is_finite()));
            }
        }
    }
}
