//! A demolition yard: drive through a fence and a window, shell a tower, and blow up the pier of a bridge.
//!
//! `cargo run --example demolition`

#[cfg(test)]
mod tests;
mod yard;

use std::error::Error;

use topple::glam::{Vec3, vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Collider, Debris, Event, Explosion, Name, Parent, RigidBody, Shape, Transform, Vehicle};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick, Visual};

const CAR_MASS: f32 = 1500.0;
const SHELL_MASS: f32 = 300.0;
const SHELL_SPEED: f32 = 50.0;
/// Seconds between two shots.
const RELOAD_TIME: f32 = 0.5;
const PAINT: Color = Color([0.9, 0.55, 0.05]);
const IRON: Color = Color([0.12, 0.13, 0.16]);

/// Marks a shell, which bursts on the first thing that it breaks.
struct Shell;

struct Demolition {
    car: Entity,
    /// The time from which the cannon can fire again.
    loaded_at: f32,
    broken: u32,
    collapses: u32,
}

fn main() -> Result<(), topple::Error> {
    let camera = Camera::looking_at(vec3(0.0, 5.0, -14.0), Vec3::Y * 1.5);
    Editor::game("Demolition", setup).with_camera(camera).run()
}

fn setup() -> SetupResult<Demolition> {
    let mut world = World::new();
    yard::build(&mut world);
    let corners = [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
    let vehicle = Vehicle::car(CAR_MASS, corners.map(|(x, z)| vec3(0.9 * x, -0.2, 1.35 * z)));
    let chassis = Collider::cuboid(vec3(1.7, 0.7, 3.8)).with_friction(0.1);
    let body = RigidBody::dynamic().with_mass(CAR_MASS).with_angular_drag(0.6);
    let car = world.spawn((Name::new("car"), Transform::from_xyz(0.0, 0.9, 0.0), body, chassis, vehicle, PAINT));
    let barrel = Visual(Shape::Cuboid { size: vec3(0.35, 0.35, 2.4) });
    world.spawn((Name::new("cannon"), Parent(car), Transform::from_xyz(0.0, 0.55, 0.5), barrel, IRON));
    Ok((world, Demolition { car, loaded_at: 0.0, broken: 0, collapses: 0 }))
}

impl Game for Demolition {
    fn tick(&mut self, tick: &mut Tick) {
        for event in tick.physics.events() {
            self.broken += u32::from(matches!(event, Event::Broke { .. }));
            self.collapses += u32::from(matches!(event, Event::PartFell { .. }));
        }
        // An error means that the car has been deleted in the editor.
        if let Err(error) = self.play(tick) {
            tick.banner(error.to_string());
        }
        tick.text(format!("Broken {}    Collapses {}", self.broken, self.collapses));
        tick.text("W A S D: drive    Space: fire    E: blow up the pier    R: start again");
    }
}

impl Demolition {
    fn play(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let input = tick.input;
        let (car, body, &pose) = tick.world.query_one_mut::<(&mut Vehicle, &RigidBody, &Transform)>(self.car)?;
        car.pedal(input.axis(Key::S, Key::W));
        car.steer = input.axis(Key::D, Key::A);
        let velocity = body.velocity;
        if input.held(Key::Space) && tick.time() >= self.loaded_at {
            self.loaded_at = tick.time() + RELOAD_TIME;
            fire(tick.world, pose, velocity);
        }
        burst_shells(tick)?;
        if input.pressed(Key::E) {
            tick.physics.explode(tick.world, &Explosion::new(yard::CHARGE, 3.0, 8000.0))?;
        }
        if input.pressed(Key::R) {
            tick.restart();
        }

        // Swing the camera round to behind the car.
        let ahead = pose.rotation * Vec3::Z;
        let view = tick.camera.ahead();
        tick.camera.yaw += view.cross(ahead).y.atan2(view.dot(ahead)) * 3.0 * tick.dt;
        tick.follow(pose.position + Vec3::Y + ahead.with_y(0.0) * 2.0);
        Ok(())
    }
}

/// Fires a shell from a car at `pose`. It counts as debris, so old shells go when there is too much of that.
fn fire(world: &mut World, pose: Transform, car_velocity: Vec3) {
    let muzzle = Transform::from_position(pose.transform_point(vec3(0.0, 0.8, 2.3)));
    let velocity = car_velocity + pose.rotation * vec3(0.0, 0.06, 1.0) * SHELL_SPEED;
    let body = RigidBody::dynamic().with_mass(SHELL_MASS).with_velocity(velocity);
    let ball = Collider::sphere(0.3).with_rolling_friction(0.2);
    world.spawn((Name::new("shell"), Shell, muzzle, body, ball, Debris::default(), IRON));
}

/// Bursts each shell that has just broken something. The blast clears the rubble, on which a tower could go on standing.
fn burst_shells(tick: &mut Tick) -> Result<(), Box<dyn Error>> {
    for event in tick.physics.events().to_vec() {
        if let Event::Broke { by: Some(shell), point, .. } = event
            && tick.world.satisfies::<&Shell>(shell)
        {
            tick.world.despawn(shell)?;
            tick.physics.explode(tick.world, &Explosion::new(point, 2.5, 8000.0).with_cover(false))?;
        }
    }
    Ok(())
}
