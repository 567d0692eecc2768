//! What the hero can pick up, use and ride.

use std::error::Error;
use std::f32::consts::TAU;
use std::fmt;

use topple::glam::{Quat, Vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Joint, Name, RigidBody, Transform};
use topple::{Color, Tick};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Coin,
    Axe,
    Charm,
    Boots,
    Keycard,
    Star,
}

impl Item {
    pub fn hint(self) -> Option<&'static str> {
        match self {
            Self::Axe => Some("Axe: fells a tree"),
            Self::Charm => Some("Charm: hold Shift to pass through purple walls"),
            Self::Boots => Some("Boots: you walk on water"),
            Self::Keycard => Some("Keycard: opens the door"),
            Self::Coin | Self::Star => None,
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Usable {
    /// A tree that falls when it is chopped.
    Tree {
        /// The point that the tree pivots about.
        foot: Vec3,
    },
    Door,
    /// A switch that turns on a launch pad.
    Switch {
        pad: Entity,
    },
}

impl Usable {
    pub fn needs(self) -> Option<Item> {
        match self {
            Self::Tree { .. } => Some(Item::Axe),
            Self::Door => Some(Item::Keycard),
            Self::Switch { .. } => None,
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Tree { .. } => "chop",
            Self::Door => "open",
            Self::Switch { .. } => "power the launch pad",
        }
    }

    /// Uses `entity`. This removes its `Usable`, so it works only once.
    pub fn operate(self, world: &mut World, entity: Entity) -> Result<(), Box<dyn Error>> {
        world.remove_one::<Self>(entity)?;
        match self {
            Self::Tree { foot } => {
                // A dynamic body makes the trunk fall, and the hinge guides it straight across the gap.
                world.insert_one(entity, RigidBody::dynamic().with_mass(2000.0).with_velocity(Vec3::X * 2.0))?;
                world.spawn((Name::new("stump"), Joint::hinge(entity, None, foot, Vec3::Z)));
            }
            Self::Door => world.despawn(entity)?,
            Self::Switch { pad } => {
                let glow = Color([0.3, 1.0, 0.4]);
                world.insert_one(entity, glow)?;
                world.insert(pad, (Launcher(Vec3::new(13.0, 20.0, 0.0)), glow))?;
            }
        }
        Ok(())
    }
}

/// A sensor that throws the hero at this velocity.
pub struct Launcher(pub Vec3);

/// A kinematic platform that moves back and forth between two points.
#[derive(Debug)]
pub struct Mover {
    pub from: Vec3,
    pub to: Vec3,
}

/// Moves the platforms, and spins and labels the items.
pub fn animate(tick: &mut Tick) {
    let time = tick.time();
    for (mover, transform) in tick.world.query_mut::<(&Mover, &mut Transform)>() {
        transform.position = mover.from.lerp(mover.to, 0.5 - 0.5 * (time * TAU / 6.0).cos());
    }
    let mut labels = Vec::new();
    for (&item, transform) in tick.world.query_mut::<(&Item, &mut Transform)>() {
        transform.rotation = Quat::from_rotation_y(2.0 * tick.dt) * transform.rotation.normalize();
        if item.hint().is_some() {
            labels.push((transform.position + Vec3::Y, item.to_string()));
        }
    }
    for (position, name) in labels {
        tick.label(position, name);
    }
}
