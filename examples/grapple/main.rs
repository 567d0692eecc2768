//! A salvage ship on a moon: lift the ore with the tractor beam, hook the cargo, and set it down gently at home.
//!
//! `cargo run --example grapple`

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

/// The largest change of speed that does a crate no damage, in m/s.
const SAFE_IMPACT_SPEED: f32 = 2.5;
/// The health that a crate loses for each m/s above `SAFE_IMPACT_SPEED`.
const DAMAGE_PER_SPEED: f32 = 30.0;

#[derive(Debug)]
struct Cargo {
    health: f32,
    on_pad: bool,
}

/// Marks a piece of ore, which is collected when it touches the ship.
struct Ore;

struct Grapple {
    ship: Ship,
    pad: Entity,
    ore_collected: usize,
    /// The seconds that the job took, once it is done.
    finish_time: Option<f32>,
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
    Ok((world, Grapple { ship, pad, ore_collected: 0, finish_time: None }))
}

impl Game for Grapple {
    fn tick(&mut self, tick: &mut Tick) {
        // An error means that a part has been deleted in the editor.
        if let Err(error) = self.read_events(tick).and_then(|()| self.ship.fly(tick)) {
            tick.banner(error.to_string());
        }
        self.update_status(tick);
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
                    if let Some(ore) =
                        contact.other(self.ship.body).filter(|&entity| tick.world.satisfies::<&Ore>(entity))
                    {
                        tick.world.despawn(ore)?;
                        self.ore_collected += 1;
                    }
                    damage_cargo(tick.world, contact.a, &contact)?;
                    damage_cargo(tick.world, contact.b, &contact)?;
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

    fn update_status(&mut self, tick: &mut Tick) {
        let mut health = Vec::new();
        let mut delivered = 0;
        for (cargo, color, body) in tick.world.query_mut::<(&Cargo, &mut Color, &RigidBody)>() {
            health.push(format!("{:.0}%", cargo.health.ceil()));
            color.0 = Vec3::new(0.3, 0.02, 0.02).lerp(moon::WOOD.0.into(), cargo.health / 100.0).into();
            delivered += usize::from(cargo.on_pad && body.velocity.length() < 0.5);
        }
        if delivered == moon::CRATE_COUNT && self.ore_collected == moon::ORE_COUNT {
            self.finish_time.get_or_insert(tick.time());
        }
        match self.finish_time {
            Some(time) => tick.banner(format!("Delivered in {time:.1} s. Enter plays again.")),
            None if health.len() < moon::CRATE_COUNT => tick.banner("Cargo destroyed. Enter tries again."),
            None => {}
        }
        tick.text(format!("Ore {} of {}", self.ore_collected, moon::ORE_COUNT));
        tick.text(format!("Crates home {delivered} of {}    Health {}", moon::CRATE_COUNT, health.join(", ")));
        tick.text("W: thrust    A, D: lean    Space: hook, let go    Hold S: tractor beam");
        tick.label(moon::PAD - Vec3::Y * 2.0, "Set the crates down here");
        if self.ore_collected < moon::ORE_COUNT {
            tick.label(moon::SHAFT + Vec3::Y, "Ore: beam it up");
        }
    }
}

/// Damages `entity` if it is a crate. The contact's impulse divided by the crate's mass is its change of speed.
fn damage_cargo(world: &mut World, entity: Entity, contact: &Contact) -> Result<(), Box<dyn Error>> {
    let Ok((cargo, body, &transform)) = world.query_one_mut::<(&mut Cargo, &RigidBody, &Transform)>(entity) else {
        return Ok(());
    };
    cargo.health -= DAMAGE_PER_SPEED * (contact.impulse / body.total_mass() - SAFE_IMPACT_SPEED).max(0.0);
    if cargo.health <= 0.0 {
        // Despawning the crate also removes its rod or spring.
        world.despawn(entity)?;
        moon::spawn_splinters(world, transform);
    }
    Ok(())
}
