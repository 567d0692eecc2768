//! A rally: drive laps over hills and jumps, knock things over, and get out for a walk or a swim.
//!
//! `cargo run --release --example rally`

mod course;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::f32::consts::FRAC_PI_2;

use topple::glam::{Quat, Vec3, vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Character, Collider, FollowWheel, Name, Parent, RigidBody, Shape, Transform, Vehicle};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick, Visual};

use course::{GATES, Skittle};

const MASS: f32 = 1100.0;
const PAINT: Color = Color([0.15, 0.35, 0.9]);
const DARK: Color = Color([0.12, 0.13, 0.16]);

struct Rally {
    car: Entity,
    /// There only while out of the car.
    driver: Option<Entity>,
    /// How many have been passed, in all laps.
    gates: usize,
    lap_began: f32,
    best: Option<f32>,
}

fn main() -> Result<(), topple::Error> {
    let start = course::road(0.0);
    let camera = Camera::looking_at(start.transform_point(vec3(0.0, 4.5, -14.0)), start.position + Vec3::Y * 1.5);
    Editor::game("Rally", setup).with_camera(camera).run()
}

/// A little above the road at a gate.
fn grid(gate: usize) -> Transform {
    course::road(gate as f32 / GATES as f32) * Transform::from_xyz(0.0, 1.2, 0.0)
}

fn setup() -> SetupResult<Rally> {
    let mut world = World::new();
    course::build(&mut world)?;
    let vehicle = Vehicle::car(
        MASS,
        [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)].map(|(x, z)| vec3(0.9 * x, -0.15, 1.35 * z)),
    );
    let tyre = Shape::Cylinder { radius: vehicle.wheels[0].radius, height: 0.3 };
    let places: Vec<Transform> = (0..4).filter_map(|index| vehicle.wheel_pose(index)).collect();
    let body = RigidBody::dynamic().with_mass(MASS).with_angular_drag(0.6);
    let car = world.spawn((
        Name::new("car"),
        grid(0),
        body,
        Collider::cuboid(vec3(1.7, 0.55, 3.8)).with_friction(0.1),
        vehicle,
        PAINT,
    ));
    let cabin = Visual(Shape::Cuboid { size: vec3(1.45, 0.5, 1.8) });
    world.spawn((Name::new("cabin"), Parent(car), Transform::from_xyz(0.0, 0.52, -0.3), cabin, DARK));
    // A cylinder stands on its Y, and a wheel's axle is X.
    let lying = Quat::from_rotation_z(FRAC_PI_2);
    for (index, place) in (0..).zip(places) {
        let follower = FollowWheel::new(index).with_rotation(lying);
        world.spawn((Name::new("tyre"), Parent(car), place.with_rotation(lying), follower, Visual(tyre.clone()), DARK));
    }
    Ok((world, Rally { car, driver: None, gates: 0, lap_began: 0.0, best: None }))
}

impl Game for Rally {
    fn tick(&mut self, tick: &mut Tick) {
        // An error means that a part has been deleted in the editor.
        let played = match self.driver {
            Some(driver) => self.walk(tick, driver),
            None => self.drive(tick).and_then(|()| self.time_laps(tick)),
        };
        if let Err(error) = played {
            tick.banner(error.to_string());
        }
        let skittles = tick.world.query_mut::<(&Skittle, &Transform)>().into_iter();
        let fallen = skittles.filter(|(home, now)| home.0.distance(now.position) > 0.7).count();
        let best = self.best.map_or(String::new(), |best| format!("    Best {best:.1} s"));
        tick.text(format!(
            "Lap {}    {:.1} s{best}    Knocked over {fallen}",
            self.gates / GATES + 1,
            tick.time() - self.lap_began
        ));
    }
}

impl Rally {
    fn drive(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let input = tick.input;
        let (car, body, at) = tick.world.query_one_mut::<(&mut Vehicle, &mut RigidBody, &mut Transform)>(self.car)?;
        car.pedal(input.axis(Key::S, Key::W));
        (car.steer, car.handbrake) = (input.axis(Key::D, Key::A), input.held(Key::Space).into());
        if input.pressed(Key::R) {
            (*at, body.velocity, body.angular_velocity) = (grid(self.gates), Vec3::ZERO, Vec3::ZERO);
            car.reset();
        }
        let gets_out = input.pressed(Key::E) && car.speed().abs() < 3.0;
        if gets_out {
            (car.throttle, car.brake, car.steer) = (0.0, 1.0, 0.0);
        }
        let (at, dashboard) = (*at, format!("{:.0} km/h    Gear {}", 3.6 * car.speed().abs(), car.gear()));
        let skids: Vec<_> =
            car.wheel_states().iter().filter(|wheel| wheel.skidding).filter_map(|wheel| wheel.contact).collect();
        for contact in skids {
            tick.line(contact.point, contact.point + at.rotation * vec3(0.0, 0.4, -1.0), Color([0.9, 0.8, 0.6]));
        }
        if gets_out {
            let door = Transform::from_position(at.transform_point(Vec3::X * 1.7) + Vec3::Y * 0.4);
            self.driver = Some(tick.world.spawn((Name::new("driver"), door, Character::default().with_mass(80.0))));
        }
        let (ahead, view) = (at.rotation * Vec3::Z, tick.camera.ahead());
        tick.camera.yaw += view.cross(ahead).y.atan2(view.dot(ahead)) * 3.0 * tick.dt;
        tick.follow(at.position + Vec3::Y + ahead.with_y(0.0) * 2.0);
        tick.text(dashboard);
        tick.text("W A S D: drive    Space: handbrake    R: back to the road    E: get out");
        Ok(())
    }

    fn time_laps(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let (place, gate) = (tick.world.get::<&Transform>(self.car)?.position, grid(self.gates + 1));
        let from_gate = Transform::from_position(place).relative_to(&gate).position;
        tick.label(gate.position + Vec3::Y * 3.0, format!("Gate {} of {GATES}", self.gates % GATES + 1));
        if from_gate.z > 0.0 && from_gate.length() < course::WIDTH {
            self.gates += 1;
            if self.gates.is_multiple_of(GATES) {
                let lap = tick.time() - std::mem::replace(&mut self.lap_began, tick.time());
                self.best = Some(self.best.map_or(lap, |best| best.min(lap)));
            }
        }
        Ok(())
    }

    fn walk(&mut self, tick: &mut Tick, driver: Entity) -> Result<(), Box<dyn Error>> {
        let way = tick.camera.right() * tick.input.axis(Key::A, Key::D)
            + tick.camera.ahead() * tick.input.axis(Key::S, Key::W);
        let car = tick.world.get::<&Transform>(self.car)?.position;
        let (character, &Transform { position, .. }) =
            tick.world.query_one_mut::<(&mut Character, &Transform)>(driver)?;
        character.walk = way.normalize_or_zero() * if character.is_swimming() { 2.5 } else { 5.0 };
        if tick.input.pressed(Key::Space) {
            character.jump();
        }
        tick.follow(position);
        tick.text("W A S D: walk    Space: jump");
        if position.distance(car) < 3.5 {
            tick.label(car + Vec3::Y * 1.6, "E: get in");
            if tick.input.pressed(Key::E) {
                tick.world.despawn(driver)?;
                self.driver = None;
            }
        }
        Ok(())
    }
}
