//! A vehicle on its own, against mechanics.

use crate::fixture::*;

pub const MASS: f32 = 1200.0;
pub const STIFFNESS: f32 = 30_000.0;
pub const CORNERS: [Vec3; 4] =
    [vec3(0.8, -0.2, 1.3), vec3(-0.8, -0.2, 1.3), vec3(0.8, -0.2, -1.3), vec3(-0.8, -0.2, -1.3)];
const BASE: f32 = 2.6;
/// Of the body at rest.
pub const HEIGHT: f32 = 0.2 + 0.3 + 0.35 - MASS * G / (4.0 * STIFFNESS);

/// With no aids, no drag and no engine.
pub fn plain() -> Vehicle {
    Vehicle::new(CORNERS.map(|at| Wheel::at(at).with_steered(at.z > 0.0).with_driven(true))).with_brake_torque(20_000.0)
}

pub fn each_wheel(mut vehicle: Vehicle, change: impl Fn(Wheel) -> Wheel) -> Vehicle {
    vehicle.wheels.iter_mut().for_each(|wheel| *wheel = change(*wheel));
    vehicle
}

impl Rig {
    /// A floor 4 km across.
    pub fn road(friction: f32) -> Self {
        let mut rig = Self::new();
        rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(4000.0, 1.0, 4000.0)).with_friction(friction)));
        rig
    }

    /// Standing on `ground`'s own XZ plane.
    pub fn car_on(&mut self, ground: Transform, vehicle: Vehicle, speed: f32) -> Entity {
        let body = RigidBody::dynamic().with_mass(MASS).with_velocity(ground.rotation * Vec3::Z * speed);
        self.spawn((ground * at(0.0, HEIGHT, 0.0), body, Collider::cuboid(vec3(1.6, 0.4, 3.6)), vehicle))
    }

    pub fn car(&mut self, vehicle: Vehicle, speed: f32) -> Entity {
        self.car_on(Transform::IDENTITY, vehicle, speed)
    }

    pub fn wheels(&self, car: Entity) -> Vec<WheelState> {
        self.edit::<Vehicle>(car).wheel_states().to_vec()
    }

    pub fn run_at(&mut self, hertz: f32, seconds: f32) {
        (0..(hertz * seconds) as u32).for_each(|_| self.physics.fixed_update(&mut self.world, 1.0 / hertz).unwrap());
    }

    pub fn uprightness(&self, car: Entity) -> f32 {
        (self.pose(car).rotation * Vec3::Y).y
    }
}

#[test]
fn it_sags_by_its_weight_over_its_springs_and_sleeps() {
    for (count, stiffness, hertz) in [(4, 30_000.0, 60.0), (6, 12_000.0, 30.0), (8, 3e6, 30.0), (4, 20_000.0, 240.0)] {
        let place =
            |n: u32| vec3([0.8, -0.8][n as usize % 2], -0.2, BASE * ((n / 2) as f32 / (count / 2 - 1) as f32 - 0.5));
        let mut rig = Rig::road(0.5);
        let car = rig.car_on(
            at(0.0, 0.1, 0.0),
            Vehicle::new((0..count).map(|n| Wheel::at(place(n)).with_stiffness(stiffness))),
            0.0,
        );
        rig.run_at(hertz, 5.0);
        near(rig.pos(car), Vec3::Y * (0.85 - MASS * G / (count as f32 * stiffness)), 0.002);
        near(rig.wheels(car).iter().map(|wheel| wheel.load).sum(), MASS * G, 0.01 * MASS * G);
        assert!(rig.body(car).is_sleeping());
    }
}

#[test]
fn it_bounces_at_the_rate_of_its_springs() {
    let mut rig = Rig::road(0.5);
    let car = rig.car_on(at(0.0, 0.05, 0.0), each_wheel(plain(), |wheel| wheel.with_damping(0.0)), 0.0);
    let heights = rig.track(190, |rig| rig.pos(car).y - HEIGHT);
    let crossings = heights.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count() as f32;
    near(crossings, (4.0 * STIFFNESS / MASS).sqrt() * 190.0 * DT / std::f32::consts::PI, 0.6);
}

#[test]
fn it_stops_in_the_distance_that_its_grip_allows() {
    for (grip, ground, speed, hertz) in [(1.0, 0.5, 20.0, 60.0), (0.8, 0.25, 15.0, 60.0), (1.0, 0.5, 60.0, 30.0)] {
        let mut rig = Rig::road(ground);
        let car = rig.car(each_wheel(plain(), |wheel| wheel.with_grip(grip).with_skid_grip(1.0)), speed);
        rig.edit::<Vehicle>(car).brake = 1.0;
        rig.run_at(hertz, 1.0);
        assert!(rig.wheels(car).iter().all(|wheel| wheel.spin == 0.0 && wheel.skidding));
        rig.run_at(hertz, 8.0);
        let distance = speed * speed / (2.0 * grip * ground / 0.5 * G);
        near(rig.pos(car).with_y(0.0), Vec3::Z * distance, 0.03 * distance);
    }
}

#[test]
fn anti_lock_keeps_the_wheels_turning() {
    let mut rig = Rig::road(0.5);
    let car = rig.car(plain().with_anti_lock(true), 30.0);
    rig.edit::<Vehicle>(car).brake = 1.0;
    rig.run(60);
    assert!(rig.wheels(car).iter().all(|wheel| wheel.spin * 0.35 > 0.8 * rig.vel(car).z));
    near(rig.vel(car).z, 30.0 - G, 0.15 * G);
}

#[test]
fn it_turns_on_the_circle_of_its_geometry() {
    for (degrees, front_steers) in [(15.0_f32, true), (35.0, true), (25.0, false)] {
        let mut rig = Rig::road(0.5);
        let vehicle = each_wheel(plain(), |wheel| wheel.with_steered(wheel.steered == front_steers));
        let car = rig.car(vehicle.with_max_steer(degrees.to_radians()), 2.0);
        rig.edit::<Vehicle>(car).steer = 1.0;
        rig.run(120);
        let radius = (BASE / degrees.to_radians().tan()).hypot(0.5 * BASE);
        near(rig.vel(car).length() / rig.body(car).angular_velocity.y, radius, 0.02 * radius);
        assert!(rig.wheels(car).iter().all(|wheel| wheel.slip.length() < 0.03), "no wheel scrubs");
    }
}

#[test]
fn braking_moves_load_to_the_front() {
    let mut rig = Rig::road(0.5);
    let car = rig.car(plain(), 30.0);
    rig.edit::<Vehicle>(car).brake = 0.1;
    rig.run(120);
    let speeds = rig.track(2, |rig| rig.vel(car).z);
    let slowing = (speeds[0] - speeds[1]) / DT;
    near(slowing, 2000.0 / 0.35 / (1.03 * MASS), 0.05);
    let (wheels, moved) = (rig.wheels(car), MASS * slowing * HEIGHT / BASE);
    // The pitch moves the wheels back a little under the body.
    near(wheels[0].load + wheels[1].load - 0.5 * MASS * G, moved, 0.08 * moved);
}

#[test]
fn it_holds_on_slopes_up_to_its_grip_with_no_creep() {
    for (degrees, heading, hertz, holds) in
        [(29.0_f32, 0.0, 60.0, true), (28.0, 1.2, 30.0, true), (33.0, 0.0, 60.0, false)]
    {
        let (mut rig, slope) =
            (Rig::new(), Transform::IDENTITY.with_rotation(Quat::from_rotation_x(degrees.to_radians())));
        rig.spawn((slope * at(0.0, -0.5, 0.0), Collider::cuboid(vec3(200.0, 1.0, 200.0))));
        // A grip of 0.6 holds up to 31°.
        let vehicle = each_wheel(plain(), |wheel| wheel.with_grip(0.6).with_skid_grip(1.0));
        let car = rig.car_on(slope.with_rotation(slope.rotation * Quat::from_rotation_y(heading)), vehicle, 0.0);
        (rig.edit::<Vehicle>(car).brake, rig.edit::<RigidBody>(car).can_sleep) = (1.0, false);
        rig.run_at(hertz, 4.0);
        let parked = rig.pos(car);
        rig.run_at(hertz, 5.0);
        let crept = rig.pos(car).distance(parked);
        assert!(if holds { crept < 0.001 } else { crept > 5.0 }, "{crept} m at {degrees}°");
    }
}

#[test]
fn slip_along_and_across_share_one_grip() {
    let mut rig = Rig::road(0.5);
    let car = rig.car(plain().with_drive_torque(9000.0).with_roll_influence(0.2), 20.0);
    rig.edit::<Vehicle>(car).throttle = 1.0;
    rig.edit::<Vehicle>(car).steer = 0.6;
    let wheels = rig.track(90, |rig| rig.wheels(car)).concat();
    near(greatest(wheels.iter().map(|wheel| wheel.traction.length() / wheel.load.max(1.0))), 1.0, 0.02);
    assert!(wheels.iter().any(|wheel| wheel.slip.x < -5.0), "the wheels spin up");
}

#[test]
fn anti_roll_bars_add_to_the_springs_in_roll() {
    let lean = |bar: f32| {
        let mut rig = Rig::road(0.5);
        let car = rig.car(each_wheel(plain(), |wheel| wheel.with_anti_roll(bar)), 0.0);
        for _ in 0..180 {
            rig.edit::<RigidBody>(car).apply_torque(Vec3::Z * 1000.0);
            rig.run(1);
        }
        (rig.pose(car).rotation * Vec3::X).y
    };
    for bar in [0.0, 15_000.0] {
        // The weight of a body that leans adds to the lean.
        let expected = 1000.0 / (4.0 * 0.8 * 0.8 * (STIFFNESS + 2.0 * bar) - MASS * G * HEIGHT);
        near(lean(bar), expected, 0.1 * expected);
    }
}

#[test]
fn a_limited_slip_differential_pulls_away_with_one_side_on_ice() {
    let speed = |lock: f32| {
        let mut rig = Rig::new();
        for (x, friction) in [(-50.0, 0.0), (50.0, 0.5)] {
            rig.spawn((at(x, -0.5, 0.0), Collider::cuboid(vec3(100.0, 1.0, 100.0)).with_friction(friction)));
        }
        let car = rig.car(plain().with_drive_torque(800.0).with_limited_slip(lock), 0.0);
        rig.edit::<Vehicle>(car).throttle = 1.0;
        rig.run(60);
        rig.vel(car).length()
    };
    let whole = 800.0 / 0.35 / (1.03 * MASS);
    near(speed(0.0), 0.5 * whole, 0.05 * whole);
    near(speed(500.0), whole, 0.1 * whole);
}

#[test]
fn a_gear_ends_at_the_engines_top_speed_and_an_automatic_shifts_on() {
    let top = |ratio: f32| 6500.0 / 60.0 * std::f32::consts::TAU / ratio * 0.35;
    for (engine, gear, ratio) in [(Engine::default().with_gear(1), 1, 13.0), (Engine::default(), 5, 3.6)] {
        let mut rig = Rig::road(0.5);
        let car = rig.car_on(at(0.0, 0.0, -1900.0), plain().with_drive_torque(3500.0).with_engine(engine), 0.0);
        rig.edit::<Vehicle>(car).throttle = 1.0;
        rig.run_at(30.0, 35.0);
        near(rig.vel(car).z, top(ratio), 0.02 * top(ratio));
        assert_eq!(rig.edit::<Vehicle>(car).gear(), gear);
        near(rig.edit::<Vehicle>(car).rpm(), 6500.0, 130.0);
    }
}

#[test]
fn a_tank_turns_on_the_spot() {
    let mut rig = Rig::road(0.5);
    let tracks = each_wheel(plain(), |wheel| wheel.with_steered(false));
    let car = rig.car(tracks.with_skid_steer(true).with_drive_torque(6000.0).with_max_wheelspin(3.0), 0.0);
    rig.edit::<Vehicle>(car).steer = 1.0;
    rig.run(120);
    assert!(rig.body(car).angular_velocity.y > 0.3, "{}", rig.body(car).angular_velocity);
    near(rig.pos(car).with_y(0.0), Vec3::ZERO, 0.2);
}

#[test]
fn a_tuned_car_of_any_size_neither_spins_nor_rolls_whatever_the_driver_does() {
    for (mass, size, speed, hertz) in
        [(1200.0, 1.0, 60.0, 30.0), (1200.0, 1.0, 20.0, 60.0), (2.0, 0.12, 4.0, 60.0), (12_000.0, 1.8, 30.0, 60.0)]
    {
        let (mut rig, mut random) = (Rig::road(0.5), fastrand::Rng::with_seed(7));
        let body = RigidBody::dynamic().with_mass(mass).with_velocity(Vec3::Z * speed);
        let shape = Collider::cuboid(vec3(1.6, 0.4, 3.6) * size);
        let car = rig.spawn((at(0.0, 0.73 * size, 0.0), body, shape, Vehicle::car(mass, CORNERS.map(|at| at * size))));
        for _ in 0..20 {
            rig.edit::<Vehicle>(car).steer = random.i32(-1..=1) as f32;
            rig.edit::<Vehicle>(car).pedal([1.0, 1.0, 1.0, 0.0, -1.0][random.usize(..5)]);
            rig.run_at(hertz, 0.6);
            let own = rig.pose(car).rotation.inverse() * rig.vel(car);
            assert!(
                rig.uprightness(car) > 0.95 && own.x.abs() < 0.5 * own.z.abs() + 0.5,
                "{mass} kg from {speed}: {own}"
            );
        }
    }
}

#[test]
fn bad_values_become_problems_and_the_last_good_ones_stay() {
    let mut rig = Rig::road(0.5);
    let car = rig.car(plain(), 0.0);
    rig.spawn((at(9.0, 0.0, 0.0), plain()));
    rig.run(1);
    rig.edit::<Vehicle>(car).wheels[2].radius = f32::NAN;
    rig.edit::<Vehicle>(car).throttle = 2.0;
    rig.edit::<Vehicle>(car).engine = Some(Engine::default().with_gears(vec![]));
    rig.run(120);
    let fields: Vec<_> = rig.problems.iter().map(|problem| &*problem.field).collect();
    assert_eq!(fields, ["vehicle", "gears", "wheels[2].radius", "throttle"]);
    near(rig.pos(car), Vec3::Y * HEIGHT, 0.002);
    assert!(rig.body(car).is_sleeping());
}

#[test]
fn values_at_their_limits_leave_all_finite() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let mut pick = |values: [f32; 3]| values[random.usize(..3)];
        let wheel = Wheel::at(Vec3::ZERO).with_radius(pick([1e-6, 0.35, 1e7])).with_travel(pick([0.0, 0.3, 1e6]));
        let wheel = wheel.with_stiffness(pick([0.0, 3e4, 1e15])).with_damping(pick([0.0, 3e3, 1e15]));
        let wheel = wheel.with_grip(pick([0.0, 1.0, 1e6])).with_inertia(pick([1e-9, 1.0, 1e12])).with_driven(true);
        let spread = pick([0.0, 1.0, 1e6]);
        let mut vehicle = Vehicle::new([wheel; 4])
            .with_drive_torque(pick([0.0, 1e3, 1e15]))
            .with_limited_slip(pick([0.0, 1e3, 1e15]));
        vehicle
            .wheels
            .iter_mut()
            .zip(CORNERS)
            .for_each(|(wheel, at)| (wheel.position, wheel.steered) = (at * spread, at.z > 0.0));
        (vehicle.throttle, vehicle.steer, vehicle.brake) = (1.0, 1.0, pick([0.0, 0.1, 1.0]));
        vehicle.engine = (spread > 0.0).then(Engine::default);
        let mut rig = Rig::road(0.5);
        let car = rig.car(vehicle, 5.0);
        rig.run(20);
        assert!(rig.pos(car).is_finite() && rig.vel(car).is_finite());
    }
}
