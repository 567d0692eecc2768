//! What the Add menu adds.

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{
    Character, Collider, Field, Filter, Joint, JointKind, PhysicsSystem, RigidBody, Shape, Transform, Vehicle, Wheel,
    world_transform,
};

use super::Session;
use super::record::Record;
use super::structure::Names;
use crate::draw::Looks;
use crate::space::{Bounds, Ray};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Prefab {
    Box,
    Sphere,
    Capsule,
    Cylinder,
    Cone,
    Floor,
    Block,
    Character,
    Car,
    /// With its hinge.
    Door,
    Sensor,
    Water,
    Wind,
    Empty,
    /// Between the two selected entities, or from the one to the world.
    Joint(JointKind),
}

const CAR: Vec3 = Vec3::new(1.6, 0.6, 3.7);
const DOOR: Vec3 = Vec3::new(1.2, 2.2, 0.1);

/// A car with a wheel near each lower corner of `body`. Its numbers are rounded, since a file will hold them.
pub(crate) fn car_for(body: Bounds, mass: f32) -> Vehicle {
    let round = |number: &mut f32| *number = format!("{number:.2e}").parse().unwrap_or(*number);
    let (centre, size) = (body.center(), body.max - body.min);
    let corners = [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
    let mut car = Vehicle::car(mass, corners.map(|(x, z)| centre + size * Vec3::new(0.5 * x, -0.25, 0.35 * z)));
    [&mut car.drive_torque, &mut car.brake_torque, &mut car.limited_slip, &mut car.air_drag]
        .into_iter()
        .for_each(round);
    for Wheel { position, radius, travel, stiffness, damping, anti_roll, .. } in &mut car.wheels {
        [radius, travel, stiffness, damping, anti_roll].into_iter().chain(position.as_mut()).for_each(round);
    }
    car
}

impl Prefab {
    pub const JOINTS: [JointKind; 8] = [
        JointKind::Fixed,
        JointKind::Ball,
        JointKind::Hinge,
        JointKind::Slider,
        JointKind::Rod,
        JointKind::Rope,
        JointKind::Spring,
        JointKind::Generic,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Box => "Box",
            Self::Sphere => "Sphere",
            Self::Capsule => "Capsule",
            Self::Cylinder => "Cylinder",
            Self::Cone => "Cone",
            Self::Floor => "Floor",
            Self::Block => "Block",
            Self::Character => "Character",
            Self::Car => "Car",
            Self::Door => "Door",
            Self::Sensor => "Sensor",
            Self::Water => "Water",
            Self::Wind => "Wind",
            Self::Empty => "Group",
            Self::Joint(JointKind::Fixed) => "Fixed",
            Self::Joint(JointKind::Ball) => "Ball",
            Self::Joint(JointKind::Hinge) => "Hinge",
            Self::Joint(JointKind::Slider) => "Slider",
            Self::Joint(JointKind::Rod) => "Rod",
            Self::Joint(JointKind::Rope) => "Rope",
            Self::Joint(JointKind::Spring) => "Spring",
            Self::Joint(_) => "Generic",
        }
    }

    /// Its components, and the height of its origin above what it stands on.
    fn record(self) -> (Record, f32) {
        let fixed = |collider| Record { collider: Some(collider), ..Record::default() };
        let body = |collider| Record { body: Some(RigidBody::dynamic()), ..fixed(collider) };
        let region = |size, field| Record { field, ..fixed(Collider::cuboid(size).with_sensor(true)) };
        match self {
            Self::Box => (body(Collider::cuboid(Vec3::ONE)), 0.5),
            Self::Sphere => (body(Collider::sphere(0.5)), 0.5),
            Self::Capsule => (body(Collider::capsule(0.35, 1.5)), 0.75),
            Self::Cylinder => (body(Collider::cylinder(0.5, 1.0)), 0.5),
            Self::Cone => (body(Collider::cone(0.5, 1.0)), 0.5),
            Self::Floor => (fixed(Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))), -0.5),
            Self::Block => (fixed(Collider::cuboid(Vec3::new(4.0, 0.5, 2.0))), 0.25),
            Self::Character => (Record { character: Some(Character::default()), ..Record::default() }, 0.9),
            Self::Car => {
                let (collider, mass) = (Collider::cuboid(CAR), 1200.0);
                let vehicle = Some(car_for(Bounds { min: -0.5 * CAR, max: 0.5 * CAR }, mass));
                (Record { body: Some(RigidBody::dynamic().with_mass(mass)), vehicle, ..fixed(collider) }, 0.78)
            }
            // Clear of the floor, on which it would drag.
            Self::Door => {
                (Record { body: Some(RigidBody::dynamic().with_mass(25.0)), ..fixed(Collider::cuboid(DOOR)) }, 1.15)
            }
            Self::Sensor => (region(Vec3::splat(2.0), None), 1.0),
            Self::Water => (region(Vec3::new(6.0, 2.0, 6.0), Some(Field::water())), 1.0),
            Self::Wind => (region(Vec3::new(2.0, 4.0, 2.0), Some(Field::directional(Vec3::Y, 15.0))), 2.0),
            Self::Empty | Self::Joint(_) => (Record::default(), 0.0),
        }
    }
}

/// Whether a collider is part of a body or a character, and so is not bare scenery.
fn is_body(physics: &PhysicsSystem, world: &World, collider: Entity) -> bool {
    physics.body_of(collider).is_some_and(|body| world.satisfies::<hecs::Or<&RigidBody, &Character>>(body))
}

impl Session {
    /// Where something of `size` can stand in the middle of the picture: on the quarter-metre grid, and on top
    /// of whatever is in its way.
    pub(super) fn free_spot(&self, size: Vec3, looks: &mut Looks) -> Vec3 {
        let mut spot = self.level_ground(self.surface_in_view(looks), size);
        let room = Shape::Cuboid { size: (size * 0.98).max(Vec3::splat(1e-3)) };
        for _ in 0..100 {
            let place = Transform::from_position(spot + Vec3::Y * size.y / 2.0);
            let in_the_way = self.physics.overlap_shape(&room, &place, &Filter::default());
            let bodies: Vec<_> =
                in_the_way.into_iter().filter(|&entity| is_body(&self.physics, &self.world, entity)).collect();
            let top = looks.bounds(&self.world, |entity| bodies.contains(&entity)).max.y;
            if top <= spot.y + size.y * 0.01 {
                break;
            }
            spot.y = top.min(spot.y + 2.0 * size.y);
        }
        spot
    }

    /// `spot`, unless that is in a wall or on a steep slope and there is a better place near it.
    fn level_ground(&self, spot: Vec3, size: Vec3) -> Vec3 {
        let (physics, world) = (&self.physics, &self.world);
        let is_fixed = |entity: Entity| !is_body(physics, world, entity);
        let (scenery, slant) = (Filter::default().matching(&is_fixed), 0.15 * size.max_element());
        let room = Shape::Cuboid { size: (size * 0.98).max(Vec3::splat(1e-3)) };
        let ground =
            |at: Vec3, reach: f32| self.physics.cast_ray(at + Vec3::Y * reach, Vec3::NEG_Y, 2.0 * reach, &scenery);
        let fits = |at: Vec3| {
            let place = Transform::from_position(at + Vec3::Y * (size.y / 2.0 + slant));
            ground(at, 0.1).is_none_or(|hit| hit.normal.y > 0.9)
                && self.physics.overlap_shape(&room, &place, &scenery).is_empty()
        };
        let spiral = (1..2000).filter_map(|n| {
            let (reach, angle) = (0.5 * (n as f32).sqrt(), 2.4 * n as f32);
            let at = spot + (Quat::from_rotation_y(angle) * Vec3::X * reach * 4.0).round() / 4.0;
            Some(at.with_y((ground(at, reach + 1.0)?.point.y * 1e3).round() / 1e3))
        });
        std::iter::once(spot).chain(spiral).find(|&at| fits(at)).unwrap_or(spot)
    }

    fn surface_in_view(&self, looks: &mut Looks) -> Vec3 {
        let ray = Ray { origin: self.camera.eye(), direction: self.camera.forward() };
        let hit = looks.pick(&self.world, ray);
        let ground =
            ray.plane(Vec3::ZERO, Vec3::Y).filter(|point| point.distance(ray.origin) < self.camera.distance * 4.0);
        let spot = hit.map(|hit| hit.point).or(ground).unwrap_or(self.camera.focus);
        let rounded = ((spot * 4.0).round() / 4.0).with_y(spot.y);
        let Some(hit) = hit else { return rounded };
        // Not above a metre higher, or the foot of a tower would mean its roof.
        let top = looks.bounds(&self.world, |entity| entity == hit.entity).max.y.min(spot.y + 1.0);
        let below = looks.pick(&self.world, Ray { origin: rounded.with_y(top + 1e-3), direction: Vec3::NEG_Y });
        rounded.with_y((below.map_or(spot.y, |below| below.point.y) * 1e3).round() / 1e3)
    }

    pub fn add(&mut self, prefab: Prefab, looks: &mut Looks) {
        let (mut record, height) = prefab.record();
        match prefab {
            Prefab::Joint(kind) => {
                let joint = self.joint_for_selection(kind);
                let Some(joint) = self.report(joint) else { return };
                record.joint = Some(joint);
            }
            Prefab::Car => {
                let spot = self.free_spot(CAR.with_y(2.0 * height), looks);
                record.transform = Some(Transform::from_position(spot + Vec3::Y * height));
            }
            Prefab::Floor => record.transform = Some(Transform::from_xyz(0.0, height, 0.0)),
            _ => {
                record.transform = Some(Transform::from_position(
                    self.free_spot(Vec3::new(1.0, 2.0 * height, 1.0), looks) + Vec3::Y * height,
                ))
            }
        }
        let mut names = Names::of(&self.world);
        record.name = Some(names.like(&prefab.label().to_lowercase()));
        self.edit("Add", |edit| {
            let entity = edit.spawn(&record);
            if let Some(at) = record.transform.filter(|_| prefab == Prefab::Door) {
                let mut hinge = Joint::new(JointKind::Hinge, entity, None);
                (hinge.anchor, hinge.axis) = (Some(at.position - Vec3::X * DOOR.x / 2.0), Vec3::Y);
                (hinge.limits, hinge.friction) = (Some([-110_f32, 110.0].map(f32::to_radians)), 8.0);
                edit.spawn(&Record { name: Some(names.like("hinge")), joint: Some(hinge), ..Record::default() });
            }
            Some(vec![entity])
        });
        self.end_gesture();
    }

    fn joint_for_selection(&self, kind: JointKind) -> Result<Joint, &'static str> {
        const HOW: &str = "A joint needs one selected body, to hold it to the world, or two to join";
        let moves = |entity| self.physics.body_of(entity).is_some_and(|body| self.world.satisfies::<&RigidBody>(body));
        let (a, b) = match self.selection[..] {
            [a] if moves(a) => (a, None),
            [a, b] if moves(a) && self.physics.body_of(b).is_some() => (a, Some(b)),
            [b, a] if moves(a) && self.physics.body_of(b).is_some() => (a, Some(b)),
            _ => return Err(HOW),
        };
        let place = |entity| world_transform(&self.world, entity).map(|pose| pose.position).ok_or(HOW);
        let mut joint = Joint::new(kind, a, b);
        match b {
            None if kind.has_length() => joint.anchor_b = place(a)? + Vec3::Y * 2.0,
            Some(b) if !kind.has_length() && moves(b) => joint.anchor = Some(place(a)?.midpoint(place(b)?)),
            _ => {}
        }
        Ok(joint)
    }
}
