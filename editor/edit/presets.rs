//! The ready-made entities of the Add menu.

use glam::Vec3;
use topple_physics::{Character, Collider, Field, Joint, JointKind, RigidBody, Transform};

use super::entities::UniqueNames;
use super::joining::join_selection;
use super::placement::{Needs, Placement};
use super::record::Record;
use super::session::Session;
use super::vehicles::car_for;
use crate::draw::Drawables;
use crate::space::Bounds;

/// An entry of the Add menu.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Preset {
    Box,
    Sphere,
    Capsule,
    Cylinder,
    Cone,
    Floor,
    Block,
    Character,
    Car,
    /// A door together with its hinge.
    Door,
    Sensor,
    Water,
    Wind,
    Empty,
    /// A joint from the one selected entity to the world, or else from each selected entity to the next.
    Joint(JointKind),
}

const CAR_SIZE: Vec3 = Vec3::new(1.6, 0.6, 3.7);
const DOOR_SIZE: Vec3 = Vec3::new(1.2, 2.2, 0.1);

impl Preset {
    pub const JOINTS: [JointKind; 10] = [
        JointKind::Fixed,
        JointKind::Ball,
        JointKind::Hinge,
        JointKind::Slider,
        JointKind::Rod,
        JointKind::Rope,
        JointKind::Spring,
        JointKind::Generic,
        JointKind::Pulley,
        JointKind::Coupling,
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
            Self::Joint(JointKind::Pulley) => "Pulley",
            Self::Joint(JointKind::Coupling) => "Coupling",
            Self::Joint(_) => "Generic",
        }
    }

    /// The preset's components, and the height of its origin above the ground.
    fn record(self) -> (Record, f32) {
        let static_body = |collider| Record { collider: Some(collider), ..Record::default() };
        let body = |collider| Record { body: Some(RigidBody::dynamic()), ..static_body(collider) };
        let region = |size, field| Record { field, ..static_body(Collider::cuboid(size).with_sensor(true)) };
        match self {
            Self::Box => (body(Collider::cuboid(Vec3::ONE)), 0.5),
            Self::Sphere => (body(Collider::sphere(0.5)), 0.5),
            Self::Capsule => (body(Collider::capsule(0.35, 1.5)), 0.75),
            Self::Cylinder => (body(Collider::cylinder(0.5, 1.0)), 0.5),
            Self::Cone => (body(Collider::cone(0.5, 1.0)), 0.5),
            Self::Floor => (static_body(Collider::cuboid(Vec3::new(20.0, 1.0, 20.0))), -0.5),
            Self::Block => (static_body(Collider::cuboid(Vec3::new(4.0, 0.5, 2.0))), 0.25),
            Self::Character => (Record { character: Some(Character::default()), ..Record::default() }, 0.9),
            Self::Car => {
                let collider = Collider::cuboid(CAR_SIZE);
                let mass = 1200.0;
                let vehicle = Some(car_for(Bounds { min: -0.5 * CAR_SIZE, max: 0.5 * CAR_SIZE }, mass, Vec3::ONE));
                (Record { body: Some(RigidBody::dynamic().with_mass(mass)), vehicle, ..static_body(collider) }, 0.78)
            }
            // The door hangs just above the floor, so that it does not scrape.
            Self::Door => (
                Record { body: Some(RigidBody::dynamic().with_mass(25.0)), ..static_body(Collider::cuboid(DOOR_SIZE)) },
                1.15,
            ),
            Self::Sensor => (region(Vec3::splat(2.0), None), 1.0),
            Self::Water => (region(Vec3::new(6.0, 2.0, 6.0), Some(Field::water())), 1.0),
            Self::Wind => (region(Vec3::new(2.0, 4.0, 2.0), Some(Field::directional(Vec3::Y, 15.0))), 2.0),
            Self::Empty | Self::Joint(_) => (Record::default(), 0.0),
        }
    }
}

/// Adds `preset` to the level and selects it.
pub(crate) fn add_preset(session: &mut Session, preset: Preset, drawables: &mut Drawables) {
    let (mut record, height) = preset.record();
    match preset {
        Preset::Joint(kind) => return join_selection(session, kind, &preset.label().to_lowercase()),

        Preset::Floor => record.transform = Some(Transform::from_xyz(0.0, height, 0.0)),
        _ => {
            let (footprint, needs) = match preset {
                Preset::Car => (CAR_SIZE, Needs::Floor),
                Preset::Character => (Vec3::ONE, Needs::Floor),
                Preset::Door => (DOOR_SIZE, Needs::Space),
                _ => (Vec3::ONE, if record.body.is_some() { Needs::Ground } else { Needs::Space }),
            };
            let target = Placement::new(session, footprint.with_y(2.0 * height), needs).free_position(drawables);
            record.transform = Some(Transform::from_position(target + Vec3::Y * height));
        }
    }
    let mut names = UniqueNames::of(&session.world);
    record.name = Some(names.unique(&preset.label().to_lowercase()));
    session.edit("Add", |edit| {
        let entity = edit.spawn(&record);
        if preset == Preset::Door
            && let Some(door) = record.transform
        {
            let mut hinge = Joint::new(JointKind::Hinge, entity, None);
            hinge.anchor = Some(door.position - Vec3::X * DOOR_SIZE.x / 2.0);
            hinge.axis = Vec3::Y;
            hinge.limits = Some([-110_f32, 110.0].map(f32::to_radians));
            hinge.friction = 8.0;
            edit.spawn(&Record { name: Some(names.unique("hinge")), joint: Some(hinge), ..Record::default() });
        }
        Some(vec![entity])
    });
    session.end_gesture();
}
