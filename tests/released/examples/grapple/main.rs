//! A salvage ship on a moon: lift the ore with the tractor beam, hook the cargo, and set it down gently at home.
//!
//! `cargo run --release --example grapple`

mod moon;
mod ship;
#[cfg(test)]
mod tests;

use std::error::Error;

use topple::glam::Vec3;
use topple::hecs::{Entity, World};
use topple::physics::{Contact, Event, PhysicsSystemConfig, RigidBody, Transform};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick};

use ship::Ship;

/// The change of speed that a crate takes unharmed, in m/s.
const GENTLE: f32 = 2.5;
/// The health that each m/s beyond that costs.
const DAMAGE: f32 = 30.0;

#[derive(Debug)]
struct Cargo {
    health: f32,
    on_pad: bool,
}

/// Goes into the hold when it touches the ship.
struct Ore;

struct Grapple {
    ship: Ship,
    pad: Entity,
    ore: usize,
    /// The seconds that the job took, once it is done.
    time: Option<f32>,
}

fn main() -> Result<(), topple::Error> {
    let camera = Camera::looking_at(Vec3::new(-8.4, 16.0, 33.0), Vec3::new(-8.4, 11.0, 0.0));
    Editor::game("Grapple", setup).with_config(config()).with_camera(camera).show::<Cargo>().run()
}

fn config() -> PhysicsSystemConfig {
    let mut config = PhysicsSystemConfig::default();
    config.gravity = Vec3::new(0.0, -4.0, 0.0);
    config
}

fn setup() -> SetupResult<Grapple> {
    let mut world = World::new();
    let pad = moon::build(&mut world)?;
    let ship = Ship::spawn(&mut world, moon::PAD + Vec3::Y * 0.9)?;
    Ok((world, Grapple { ship, pad, ore: 0, time: None }))
}

impl Game for Grapple {
    fn tick(&mut self, tick: &mut Tick) {
        // An error means that a part has been deleted in the editor.
        if let Err(error) = self.read_events(tick).and_then(|()| self.ship.fly(tick)) {
            tick.banner(error.to_string());
        }
        self.report(tick);
        if tick.input.pressed(Key::Enter) {
            tick.restart();
        }
    }
}

impl Grapple {
    fn read_events(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        for event in tick.physics.events() {
            match *event {
                Event::ContactBegin(contact) => {
                    if let Some(ore) = contact.other(self.ship.body).filter(|&it| tick.world.satisfies::<&Ore>(it)) {
                        tick.world.despawn(ore)?;
                        self.ore += 1;
                    }
                    hurt(tick.world, contact.a, &contact)?;
                    hurt(tick.world, contact.b, &contact)?;
                }
                Event::SensorBegin { sensor, other, .. } | Event::SensorEnd { sensor, other, .. }
                    if sensor == self.pad =>
                {
                    if let Ok(mut cargo) = tick.world.get::<&mut Cargo>(other) {
                        cargo.on_pad = matches!(event, Event::SensorBegin { .. });
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn report(&mut self, tick: &mut Tick) {
        let (mut health, mut home) = (Vec::new(), 0);
        for (cargo, color, body) in tick.world.query_mut::<(&Cargo, &mut Color, &RigidBody)>() {
            health.push(format!("{:.0}%", cargo.health.ceil()));
            color.0 = Vec3::new(0.3, 0.02, 0.02).lerp(moon::WOOD.0.into(), cargo.health / 100.0).into();
            home += usize::from(cargo.on_pad && body.velocity.length() < 0.5);
        }
        if home == moon::CRATES && self.ore == moon::ORE {
            self.time.get_or_insert(tick.time());
        }
        match self.time {
            Some(time) => tick.banner(format!("Delivered in {time:.1} s. Enter plays again.")),
            None if health.len() < moon::CRATES => tick.banner("Cargo destroyed. Enter tries again."),
            None => {}
        }
        tick.text(format!("Ore {} of {}", self.ore, moon::ORE));
        tick.text(format!("Crates home {home} of {}    Health {}", moon::CRATES, health.join(", ")));
        tick.text("W: thrust    A, D: lean    Space: hook, let go    Hold S: tractor beam");
        tick.label(moon::PAD - Vec3::Y * 2.0, "Set the crates down here");
        if self.ore < moon::ORE {
            tick.label(moon::SHAFT + Vec3::Y, "Ore: beam it up");
        }
    }
}

/// Damages `entity` if it is a crate. The impulse over its mass is how sharply the hit changed its speed.
fn hurt(world: &mut World, entity: Entity, contact: &Contact) -> Result<(), Box<dyn Error>> {
    let Ok((cargo, body, &transform)) = world.query_one_mut::<(&mut Cargo, &RigidBody, &Transform)>(entity) else {
        return Ok(());
    };
    cargo.health -= DAMAGE * (contact.impulse / body.total_mass() - GENTLE).max(0.0);
    if cargo.health <= 0.0 {
        // Its rod or spring goes with it.
        world.despawn(entity)?;
        moon::wreck(world, transform);
    }
    Ok(())
}
