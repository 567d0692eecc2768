//! A rally: drive laps over hills and jumps, knock things over, and get out for a walk or a swim.
//!
//! `cargo run --example rally`

mod course;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::f32::consts::FRAC_PI_2;

use topple::glam::{Quat, Vec3, vec3};
use topple::hecs::{Entity, World};
use topple::physics::{Character, Collider, FollowWheel, Name, Parent, RigidBody, Shape, Transform, Vehicle};
use topple::{Camera, Color, Editor, Game, Key, SetupResult, Tick, Visual};

use course::{GATES, Prop};

const MASS: f32 = 1100.0;
const PAINT: Color = Color([0.15, 0.35, 0.9]);
const DARK: Color = Color([0.12, 0.13, 0.16]);

struct Rally {
    car: Entity,
    /// The driver's character, which exists only while the driver is out of the car.
    driver: Option<Entity>,
    /// The number of gates passed, over all laps.
    gates_passed: usize,
    lap_start_time: f32,
    best_lap: Option<f32>,
}

fn main() -> Result<(), topple::Error> {
    let start = course::road_pose(0.0);
    let camera = Camera::looking_at(start.transform_point(vec3(0.0, 4.5, -14.0)), start.position + Vec3::Y * 1.5);
    Editor::game("Rally", setup).with_camera(camera).run()
}

/// A pose a little above the road at a gate.
fn gate_pose(gate: usize) -> Transform {
    course::road_pose(gate as f32 / GATES as f32) * Transform::from_xyz(0.0, 1.2, 0.0)
}

fn setup() -> SetupResult<Rally> {
    let mut world = World::new();
    course::build(&mut world)?;
    let corners = [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
    let vehicle = Vehicle::car(MASS, corners.map(|(x, z)| vec3(0.9 * x, -0.15, 1.35 * z)));
    let tyre = Shape::Cylinder { radius: vehicle.wheels[0].radius, height: 0.3 };
    let wheel_poses: Vec<Transform> = (0..4).filter_map(|index| vehicle.wheel_pose(index)).collect();
    let body = RigidBody::dynamic().with_mass(MASS).with_angular_drag(0.6);
    let car = world.spawn((
        Name::new("car"),
        gate_pose(0),
        body,
        Collider::cuboid(vec3(1.7, 0.55, 3.8)).with_friction(0.1),
        vehicle,
        PAINT,
    ));
    let cabin = Visual(Shape::Cuboid { size: vec3(1.45, 0.5, 1.8) });
    world.spawn((Name::new("cabin"), Parent(car), Transform::from_xyz(0.0, 0.52, -0.3), cabin, DARK));
    // A cylinder's axis is Y, and a wheel's axle is X.
    let on_its_side = Quat::from_rotation_z(FRAC_PI_2);
    for (index, pose) in (0..).zip(wheel_poses) {
        let follower = FollowWheel::new(index).with_rotation(on_its_side);
        world.spawn((
            Name::new("tyre"),
            Parent(car),
            pose.with_rotation(on_its_side),
            follower,
            Visual(tyre.clone()),
            DARK,
        ));
    }
    Ok((world, Rally { car, driver: None, gates_passed: 0, lap_start_time: 0.0, best_lap: None }))
}

impl Game for Rally {
    fn tick(&mut self, tick: &mut Tick) {
        // An error means that a part has been deleted in the editor.
        let result = match self.driver {
            Some(driver) => self.walk(tick, driver),
            None => self.drive(tick).and_then(|()| self.time_laps(tick)),
        };
        if let Err(error) = result {
            tick.banner(error.to_string());
        }
        let props = tick.world.query_mut::<(&Prop, &Transform)>().into_iter();
        let fallen = props.filter(|(prop, transform)| prop.start.distance(transform.position) > 0.7).count();
        let best_lap = self.best_lap.map_or(String::new(), |best_lap| format!("    Best {best_lap:.1} s"));
        tick.text(format!(
            "Lap {}    {:.1} s{best_lap}    Knocked over {fallen}",
            self.gates_passed / GATES + 1,
            tick.time() - self.lap_start_time
        ));
    }
}

impl Rally {
    fn drive(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let input = tick.input;
        let (car, body, transform) =
            tick.world.query_one_mut::<(&mut Vehicle, &mut RigidBody, &mut Transform)>(self.car)?;
        car.pedal(input.axis(Key::S, Key::W));
        car.steer = input.axis(Key::D, Key::A);
        car.handbrake = input.held(Key::Space).into();
        if input.pressed(Key::R) {
            *transform = gate_pose(self.gates_passed);
            body.velocity = Vec3::ZERO;
            body.angular_velocity = Vec3::ZERO;
            car.reset();
        }
        let gets_out = input.pressed(Key::E) && car.speed().abs() < 3.0;
        if gets_out {
            car.throttle = 0.0;
            car.brake = 1.0;
            car.steer = 0.0;
        }
        let transform = *transform;
        let dashboard = format!("{:.0} km/h    Gear {}", 3.6 * car.speed().abs(), car.gear());
        let skids: Vec<_> =
            car.wheel_states().iter().filter(|wheel| wheel.skidding).filter_map(|wheel| wheel.contact).collect();
        for contact in skids {
            tick.line(contact.point, contact.point + transform.rotation * vec3(0.0, 0.4, -1.0), Color([0.9, 0.8, 0.6]));
        }
        if gets_out {
            let door = Transform::from_position(transform.transform_point(Vec3::X * 1.7) + Vec3::Y * 0.4);
            self.driver = Some(tick.world.spawn((Name::new("driver"), door, Character::default().with_mass(80.0))));
        }
        // Swing the camera round to behind the car.
        let ahead = transform.rotation * Vec3::Z;
        let view = tick.camera.ahead();
        tick.camera.yaw += view.cross(ahead).y.atan2(view.dot(ahead)) * 3.0 * tick.dt;
        tick.follow(transform.position + Vec3::Y + ahead.with_y(0.0) * 2.0);
        tick.text(dashboard);
        tick.text("W A S D: drive    Space: handbrake    R: back to the road    E: get out");
        Ok(())
    }

    fn time_laps(&mut self, tick: &mut Tick) -> Result<(), Box<dyn Error>> {
        let position = tick.world.get::<&Transform>(self.car)?.position;
        let gate = gate_pose(self.gates_passed + 1);
        let from_gate = Transform::from_position(position).relative_to(&gate).position;
        tick.label(gate.position + Vec3::Y * 3.0, format!("Gate {} of {GATES}", self.gates_passed % GATES + 1));
        if from_gate.z > 0.0 && from_gate.length() < course::WIDTH {
            self.gates_passed += 1;
            if self.gates_passed.is_multiple_of(GATES) {
                let lap = tick.time() - self.lap_start_time;
                self.lap_start_time = tick.time();
                self.best_lap = Some(self.best_lap.map_or(lap, |best_lap| best_lap.min(lap)));
            }
        }
        Ok(())
    }

    fn walk(&mut self, tick: &mut Tick, driver: Entity) -> Result<(), Box<dyn Error>> {
        let direction = tick.camera.right() * tick.input.axis(Key::A, Key::D)
            + tick.camera.ahead() * tick.input.axis(Key::S, Key::W);
        let car = tick.world.get::<&Transform>(self.car)?.position;
        let (character, &Transform { position, .. }) =
            tick.world.query_one_mut::<(&mut Character, &Transform)>(driver)?;
        character.walk = direction.normalize_or_zero() * if character.is_swimming() { 2.5 } else { 5.0 };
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
