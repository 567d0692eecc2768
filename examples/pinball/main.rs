//! Pinball: flippers on motors, a plunger on a spring, bumpers, a windmill, and a score from events.
//!
//! `cargo run --example pinball`

mod table;
#[cfg(test)]
mod tests;

use std::error::Error;

use topple::glam::Vec3;
use topple::hecs::{Entity, World};
use topple::physics::{Event, Joint, PhysicsSystemConfig};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick};

use table::Table;

const HZ: f32 = 120.0;
const BONUS: u32 = 2000;

/// A part that scores points and flashes when the ball hits it.
#[derive(Debug)]
struct Target {
    points: u32,
    color: Color,
    /// The brightness of the flash: 1 at a hit, fading to 0.
    flash: f32,
}

impl Target {
    fn new(points: u32, color: Color) -> Self {
        Self { points, color, flash: 0.0 }
    }
}

/// A sensor that lights up when the ball rolls over it. Lighting every lamp scores the bonus.
#[derive(Debug)]
struct Lamp {
    lit: bool,
}

struct Pinball {
    table: Table,
    ball: Option<Entity>,
    spare_balls: u32,
    score: u32,
}

fn main() -> Result<(), topple::Error> {
    let camera = Camera::looking_at(Vec3::new(0.5, 21.0, 15.5), Vec3::new(0.5, 0.0, 1.6));
    Editor::game("Pinball", setup)
        .with_config(config())
        .with_hz(HZ)
        .with_camera(camera)
        .show::<Target>()
        .show::<Lamp>()
        .run()
}

/// The table lies flat, and gravity leans towards the player.
fn config() -> PhysicsSystemConfig {
    let mut config = PhysicsSystemConfig::default();
    config.gravity = Vec3::new(0.0, -20.0, 9.0);
    config
}

fn setup() -> SetupResult<Pinball> {
    let mut world = World::new();
    let table = table::build(&mut world)?;
    let ball = Some(table::serve(&mut world));
    Ok((world, Pinball { table, ball, spare_balls: 2, score: 0 }))
}

impl Game for Pinball {
    fn tick(&mut self, tick: &mut Tick) {
        // An error means that a part has been deleted in the editor.
        if let Err(error) = self.drive_motors(tick).and_then(|()| self.keep_score(tick)) {
            tick.banner(error.to_string());
        }
        update_colors(tick);
        tick.text(format!("Score {}    Spare balls {}", self.score, self.spare_balls));
        tick.text("Left, Right: flippers");
        tick.text("Hold Space, let go: plunger");
        if self.ball.is_none() {
            tick.banner(format!("Game over: {} points. Enter plays again.", self.score));
            if tick.input.pressed(Key::Enter) {
                tick.restart();
            }
        }
    }
}

impl Pinball {
    fn drive_motors(&self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        for (hinge, keys) in self.table.flippers.into_iter().zip([[Key::Left, Key::A], [Key::Right, Key::D]]) {
            let up = keys.iter().any(|&key| tick.input.held(key));
            tick.world.get::<&mut Joint>(hinge)?.motor_speed = Some(if up { 15.0 } else { -10.0 });
        }
        // The motor draws the plunger back. With the motor off, the spring shoots the plunger forwards.
        tick.world.get::<&mut Joint>(self.table.plunger)?.motor_speed = tick.input.held(Key::Space).then_some(1.5);
        Ok(())
    }

    fn keep_score(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        for event in tick.physics.events() {
            let Some(ball) = self.ball else { break };
            match *event {
                Event::ContactBegin(contact) => {
                    let hit_target = contact.other(ball).and_then(|other| tick.world.get::<&mut Target>(other).ok());
                    if let Some(mut target) = hit_target {
                        self.score += target.points;
                        target.flash = 1.0;
                    }
                }
                Event::SensorBegin { sensor, other, .. } if sensor == self.table.drain && other == ball => {
                    tick.world.despawn(ball)?;
                    self.ball = (self.spare_balls > 0).then(|| table::serve(tick.world));
                    self.spare_balls = self.spare_balls.saturating_sub(1);
                }
                Event::SensorBegin { sensor, .. } => {
                    if let Ok(mut lamp) = tick.world.get::<&mut Lamp>(sensor) {
                        lamp.lit = true;
                    }
                }
                _ => {}
            }
        }
        if tick.world.query_mut::<&Lamp>().into_iter().all(|lamp| lamp.lit) {
            for lamp in tick.world.query_mut::<&mut Lamp>() {
                lamp.lit = false;
            }
            for target in tick.world.query_mut::<&mut Target>() {
                target.flash = 1.0;
            }
            self.score += BONUS;
        }
        Ok(())
    }
}

fn update_colors(tick: &mut Tick) {
    for (target, color) in tick.world.query_mut::<(&mut Target, &mut Color)>() {
        target.flash = (target.flash - 4.0 * tick.dt).max(0.0);
        color.0 = Vec3::from(target.color.0).lerp(Vec3::ONE, target.flash).into();
    }
    for (lamp, color) in tick.world.query_mut::<(&Lamp, &mut Color)>() {
        *color = if lamp.lit { table::LIT } else { table::UNLIT };
    }
}
