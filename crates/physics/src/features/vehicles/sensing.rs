//! Finds the sensors that a vehicle's wheels are in, since a flat one passes under its body.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};

use super::Vehicles;
use crate::bodies::{Bodies, Id};
use crate::geometry::SubShape;
use crate::{Aabb, Transform, Vehicle, px};

impl Vehicles {
    /// Adds a pair for each sensor that a wheel is in, or has passed through in this step: the sensor, and the
    /// collider that stands for the wheel's vehicle. A pair may be added several times.
    pub fn find_sensors(&self, bodies: &Bodies, pairs: &mut Vec<[Id; 2]>) {
        for &id in self.vehicles.keys() {
            let node = &bodies[id];
            let Some(vehicle) = node.parts.vehicle.as_deref().filter(|_| node.dynamic().is_some()) else { continue };
            let Some(collider) = first_solid_collider(bodies, id) else { continue };
            let Some(bounds) = wheel_bounds(vehicle, &node.world) else { continue };
            let travel = node.world.position - node.world_before(bodies.tick()).position;
            let swept = bounds.union(Aabb { min: bounds.min - travel, max: bounds.max - travel });
            bodies.for_each_collider_in(swept, px::QueryFlags::all(), px::QueryMask::SENSORS, |sensor, _| {
                if bodies.may_sense(sensor, collider) && has_wheel_in(bodies, id, vehicle, sensor) {
                    pairs.push([sensor, collider]);
                }
            });
        }
    }
}

fn first_solid_collider(bodies: &Bodies, body: Id) -> Option<Id> {
    let mut first = None;
    bodies.members(body, &mut |id, member| {
        first = first.or((member.attached.is_some() && !member.is_sensor()).then_some(id));
    });
    first
}

/// Bounds that hold every wheel of a vehicle at `pose`, wherever it is in its travel.
fn wheel_bounds(vehicle: &Vehicle, pose: &Transform) -> Option<Aabb> {
    let sizes = vehicle.wheels.iter().map(|wheel| wheel.radius + wheel.travel + wheel.tread());
    let centres = Aabb::from_points(vehicle.wheels.iter().map(|wheel| pose.transform_point(wheel.position)))?;
    let bounds = centres.grown(sizes.fold(0.0, f32::max) * pose.scale.abs().max_element());
    bounds.size().is_finite().then_some(bounds)
}

fn has_wheel_in(bodies: &Bodies, id: Id, vehicle: &Vehicle, sensor: Id) -> bool {
    let pose = bodies[id].world;
    let displacement = |id: Id| bodies[id].world.position - bodies[id].world_before(bodies.tick()).position;
    let backwards = displacement(bodies.body_of(sensor)) - displacement(id);
    vehicle.wheels.iter().enumerate().any(|(index, wheel)| {
        let Some(local) = vehicle.wheel_pose(index) else { return false };
        let radius = wheel.radius * pose.scale.y.abs();
        let cylinder = SubShape::cylinder(Vec3::new(radius, 0.5 * wheel.tread() * pose.scale.x.abs(), radius));
        let Ok(geometry) = cylinder.geometry() else { return false };
        let rotation = pose.rotation * local.rotation * Quat::from_rotation_z(FRAC_PI_2);
        let frame = Transform::from_position(pose.transform_point(local.position)).with_rotation(rotation.normalize());
        let tyre = geometry.at(&frame.clamped());
        let is_fast = backwards.length() > 0.5 * radius;
        bodies.solids(sensor).any(|region| {
            region.overlaps(&tyre)
                || (is_fast && region.sweep(&tyre, backwards.normalize(), backwards.length()).is_some())
        })
    })
}
