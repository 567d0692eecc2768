//! Vehicles that a rider holds up.

use fastrand::Rng;

use crate::fixture::*;

const MASS: f32 = 250.0;
const AXLES: [Vec3; 2] = [vec3(0.0, -0.15, 0.7), vec3(0.0, -0.15, -0.7)];

fn bike(rig: &mut Rig, vehicle: Vehicle, lean: f32, speed: f32) -> Entity {
    let pose = at(0.0, 0.62, 0.0).with_rotation(Quat::from_rotation_z(-lean));
    let body = RigidBody::dynamic().with_mass(MASS).with_velocity(Vec3::Z * speed);
    rig.spawn((pose, body, Collider::cuboid(vec3(0.3, 0.5, 1.4)), vehicle))
}

/// In radians. Positive is to the left.
fn lean(rig: &Rig, bike: Entity) -> f32 {
    -(rig.pose(bike).rotation * Vec3::X).y.asin()
}

#[test]
fn it_stands_up_and_sleeps_and_falls_without_its_rider() {
    let mut rig = Rig::floor();
    let bike = bike(&mut rig, Vehicle::motorcycle(MASS, AXLES), 0.3, 0.0);
    rig.edit::<Vehicle>(bike).brake = 1.0;
    rig.run_until_asleep(bike);
    near(lean(&rig, bike), 0.0, 0.02);
    rig.edit::<Vehicle>(bike).balance = false;
    rig.edit::<RigidBody>(bike).apply_angular_impulse(Vec3::Z * 20.0);
    rig.run(180);
    assert!(rig.uprightness(bike) < 0.2);
}

#[test]
fn it_leans_by_the_angle_at_which_gravity_and_the_turn_cancel() {
    let plain = Vehicle::new(AXLES.map(|at| Wheel::at(at).with_travel(0.15).with_steered(at.z > 0.0)));
    for (vehicle, speed, steer) in
        [(Vehicle::motorcycle(MASS, AXLES), 20.0, 1.0), (plain.clone(), 8.0, -0.5), (plain, 30.0, 0.8)]
    {
        let mut rig = Rig::road(0.5);
        let bike = bike(&mut rig, vehicle, 0.0, speed);
        rig.edit::<Vehicle>(bike).steer = steer;
        rig.run(240);
        let cornering = rig.vel(bike).length() * rig.body(bike).angular_velocity.y;
        assert!(cornering / steer > 4.0, "{cornering} m/s² from {speed} m/s");
        near(lean(&rig, bike), (cornering / G).atan(), 0.06);
    }
}

#[test]
fn a_motorcycle_stays_up_whatever_the_rider_does() {
    for (seed, (speed, hertz)) in (0..).zip([(0.0, 60.0), (15.0, 30.0), (40.0, 60.0), (25.0, 120.0)]) {
        let mut random = Rng::with_seed(seed);
        let mut rig = Rig::road(0.5);
        let bike = bike(&mut rig, Vehicle::motorcycle(MASS, AXLES), 0.0, speed);
        for _ in 0..16 {
            rig.edit::<Vehicle>(bike).steer = random.i32(-1..=1) as f32;
            rig.edit::<Vehicle>(bike).pedal([1.0, 1.0, 1.0, 0.0, -1.0][random.usize(..5)]);
            rig.run_at(hertz, 0.7);
            let heading = rig.pose(bike).rotation * Vec3::Z;
            let forward = rig.vel(bike).dot(heading);
            let sideways = rig.vel(bike).dot(Vec3::Y.cross(heading));
            assert!(rig.uprightness(bike) > 0.7, "seed {seed}: {}", rig.uprightness(bike));
            assert!(sideways.abs() < 0.5 * forward.abs() + 1.5, "seed {seed}: {sideways} beside {forward}");
        }
    }
}
