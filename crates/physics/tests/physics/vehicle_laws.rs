//! Laws of a vehicle among other things, on seeded random scenes.

use fastrand::Rng;

use crate::fixture::*;
use crate::vehicles::{CORNERS, HEIGHT, MASS, STIFFNESS, each_wheel, plain};
use crate::water::{between, within};

#[test]
fn a_car_in_a_steady_carrier_drives_as_it_does_at_rest() {
    for seed in 0..12 {
        let play = |speed: f32| {
            let mut random = Rng::with_seed(seed);
            let direction = [Vec3::Y, Vec3::NEG_Y].get(seed as usize).copied();
            let velocity = direction.unwrap_or(within(&mut random, 1.0).normalize()) * speed;
            let mut rig = Rig::new();
            let body = match seed % 3 {
                2 => RigidBody::dynamic().with_mass(1e8).with_gravity_scale(0.0),
                _ => RigidBody::kinematic(),
            };
            let deck = Collider::cuboid(vec3(60.0, 0.2, 60.0));
            let carrier = rig.spawn((at(0.0, -0.1, 0.0), deck, body.with_velocity(velocity)));
            rig.spawn((at(0.0, 0.15, 5.0), Parent(carrier), Collider::cuboid(vec3(20.0, 0.1, 1.0))));

            let mut vehicle = Vehicle::car(MASS, CORNERS);
            vehicle.throttle = random.f32();
            vehicle.steer = between(&mut random, -0.5, 0.5);
            let body = RigidBody::dynamic().with_mass(MASS).with_velocity(velocity + Vec3::Z * 4.0);
            let start = at(0.0, between(&mut random, 0.73, 1.3), 0.0);
            let car = rig.spawn((start, body, Collider::cuboid(vec3(1.6, 0.4, 3.6)), vehicle));
            rig.run(120);
            rig.pos(car) - rig.pos(carrier)
        };
        near(play(50.0), play(0.0), 0.05);
    }
}

#[test]
fn a_kerb_that_the_springs_can_take_throws_no_car_at_any_speed() {
    for seed in 0..36 {
        let mut random = Rng::with_seed(seed);
        let height = between(&mut random, 0.1, 0.22);
        let speed = between(&mut random, 8.0, 45.0);
        let hertz = [60.0, 30.0, 120.0][random.usize(..3)];
        let start = between(&mut random, 3.0, 4.0);
        let bevel = [0.0, height, 0.0][seed as usize % 3];
        let outline = [(0.0, start), (height, start + bevel), (height, 200.0), (0.0, 200.0)];
        let points: Vec<_> = outline.iter().flat_map(|&(y, z)| [vec3(-40.0, y, z), vec3(40.0, y, z)]).collect();
        let mut rig = Rig::road(0.5);
        let skew = Quat::from_rotation_y([0.0, 0.0, 0.4][seed as usize % 3]);
        rig.spawn((Transform::IDENTITY.with_rotation(skew), Collider::hull(&points).unwrap()));
        let car = rig.car(plain(), speed);
        for _ in 0..15 {
            rig.run_at(hertz, 0.101);
            let hop = rig.pos(car).y - HEIGHT - height;
            let scene = format!("{height} m at {speed} m/s and {hertz} Hz, seed {seed}");
            assert!(hop < 0.5 && rig.uprightness(car) > 0.9, "{scene}: {hop} m, {}", rig.uprightness(car));
        }
        assert!((0.75 * speed..speed + 0.01).contains(&rig.vel(car).z), "{} of {speed}, seed {seed}", rig.vel(car));
    }
}

#[test]
fn a_fast_car_follows_a_ramp_on_its_stops() {
    let mut rig = Rig::road(0.5);
    let ramp = at(0.0, 0.0, 6.0).with_rotation(Quat::from_rotation_x(-0.3));
    rig.spawn((ramp * at(0.0, -0.5, 50.0), Collider::cuboid(vec3(20.0, 1.0, 100.0))));
    let car = rig.car(plain(), 25.0);
    let clearances = rig.track(60, |rig| rig.pose(car).relative_to(&ramp).position.y);
    assert!(clearances.iter().all(|&clearance| clearance > 0.5), "{clearances:?}");
}

#[test]
fn a_wheel_stands_on_a_collider_where_its_rotation_puts_it() {
    let mut rig = Rig::new();
    let laid_flat = Collider::cuboid(vec3(1.0, 20.0, 20.0)).with_rotation(Quat::from_rotation_z(90_f32.to_radians()));
    rig.spawn((at(0.0, -0.5, 0.0), laid_flat));
    let car = rig.car(plain(), 0.0);
    rig.run(60);
    near(rig.pos(car), Vec3::Y * HEIGHT, 0.002);
}

#[test]
fn a_car_sags_alike_under_gravity_a_field_and_a_force() {
    for by_field in [true, false] {
        let mut rig = Rig::space();
        rig.add_floor();
        let car = rig.car(plain(), 0.0);
        if by_field {
            rig.spawn((Transform::IDENTITY, cube(30.0), Field::directional(Vec3::NEG_Y, G)));
        }
        for _ in 0..60 {
            if !by_field {
                rig.edit::<RigidBody>(car).apply_force(Vec3::NEG_Y * MASS * G);
            }
            rig.run(1);
            near(rig.pos(car).y, HEIGHT, 0.002);
        }
    }
}

#[test]
fn a_deck_of_any_mass_bears_the_whole_car() {
    for mass in [2.0, 20.0, 200.0] {
        let mut rig = Rig::new();
        let body = RigidBody::dynamic().with_mass(mass);
        let deck = rig.spawn((at(0.0, -0.05, 0.0), Collider::cuboid(vec3(3.0, 0.1, 5.0)), body));
        let mount = rig.spawn((Joint::fixed(deck, None),));
        let car = rig.car(plain(), 0.0);
        rig.edit::<RigidBody>(car).can_sleep = false;
        rig.run(180);
        near(rig.physics.joint_state(mount).unwrap().force.y, (MASS + mass) * G, 0.02 * MASS * G);
        near(rig.pos(car).y, HEIGHT, 0.01);
    }
}

/// A car whose wheels stand far out from its body.
fn buggy(rig: &mut Rig, heading: f32, speed: f32) -> Entity {
    let pose = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(heading));
    let car = rig.car_on(pose, plain(), speed);
    *rig.edit::<Collider>(car) = Collider::cuboid(vec3(0.8, 0.4, 3.0));
    car
}

#[test]
fn no_wheel_passes_through_a_post() {
    for seed in 0..15 {
        let mut random = Rng::with_seed(seed);
        let posts = [Collider::cylinder(0.1, 4.0), Collider::capsule(0.1, 4.0), Collider::cuboid(vec3(0.2, 4.0, 0.2))];
        let mut rig = Rig::floor();
        let post = vec3(between(&mut random, 0.72, 0.88), 0.0, between(&mut random, 2.5, 3.5));
        rig.spawn((Transform::from_position(post + Vec3::Y), posts[seed as usize % 3].clone()));
        let speed = between(&mut random, 2.0, 30.0);
        let car = buggy(&mut rig, 0.0, speed);
        for _ in 0..70 {
            rig.run(1);
            let hub = rig.pose(car).transform_point(rig.edit::<Vehicle>(car).wheel_pose(0).unwrap().position);
            assert!((hub - post).with_y(0.0).length() > 0.17, "seed {seed}: {hub} at {speed} m/s");
            assert!(rig.vel(car).length() < speed + 0.01, "seed {seed}");
        }
    }
}

#[test]
fn a_wheel_slides_along_a_wall_of_many_blocks() {
    let mut rig = Rig::floor();
    for block in 0..30 {
        rig.spawn((at(1.6, 0.25, block as f32 - 3.0), Collider::cuboid(vec3(1.0, 0.5, 1.0))));
    }
    let car = buggy(&mut rig, 0.06, 10.0);
    let track = rig.track(120, |rig| rig.pos(car));
    near(greatest(track.iter().map(|position| position.x)), 1.1 - 0.92, 0.05);
    near(greatest(track.iter().map(|position| position.y)), HEIGHT, 0.02);
    assert!(rig.vel(car).z > 9.0, "{}", rig.vel(car));
}

#[test]
fn a_crash_is_left_to_the_body_when_that_hits_first() {
    let mut rig = Rig::floor();
    rig.spawn((at(0.0, 2.0, 5.3), Collider::cuboid(vec3(20.0, 4.0, 2.0))));
    rig.car(plain(), 40.0);
    rig.run(10);
    near(rig.begins()[0].speed, 40.0, 0.5);
}

#[test]
fn a_line_on_the_road_sees_a_fast_car() {
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        let mut rig = Rig::floor();
        let line = Collider::cuboid(vec3(8.0, 0.02, 0.05)).with_sensor(true);
        rig.spawn((at(0.0, 0.01, between(&mut random, 4.0, 6.0)), line));
        rig.car(plain(), 60.0);
        rig.run(12);
        assert!(!rig.steps_of(|event| matches!(event, Event::SensorBegin { .. })).is_empty(), "seed {seed}");
    }
}

#[test]
fn an_automatic_settles_in_one_gear_on_any_hill() {
    for degrees in [5.0_f32, 12.0, 17.0, 22.0] {
        let slope = Transform::IDENTITY.with_rotation(Quat::from_rotation_x(-degrees.to_radians()));
        let mut rig = Rig::new();
        rig.spawn((slope * at(0.0, -0.5, 0.0), Collider::cuboid(vec3(20.0, 1.0, 2000.0))));
        let engine = Engine::default().with_gears(vec![30.0, 16.0, 9.0]);
        let car = rig.car_on(slope, plain().with_drive_torque(2600.0).with_engine(engine), 6.0);
        rig.edit::<Vehicle>(car).throttle = 1.0;
        let gears = rig.track(900, |rig| rig.edit::<Vehicle>(car).gear());
        assert!(gears.is_sorted(), "{degrees}°");
        // Second gear pulls with 3,960 N at most, which holds this car on 19.7°.
        assert_eq!(gears[899] > 1, degrees < 19.0, "{degrees}°");
    }
}

#[test]
fn a_tank_turns_at_top_speed_as_it_does_below_it() {
    let turn = |speed: f32| {
        let mut rig = Rig::road(0.5);
        let tracks = each_wheel(plain(), |wheel| wheel.with_steered(false)).with_skid_steer(true);
        let engine = Engine::default().with_gears(vec![20.0]).with_curve(vec![1.0]);
        let tank = rig.car(tracks.with_drive_torque(2500.0).with_engine(engine), speed);
        rig.edit::<Vehicle>(tank).throttle = 1.0;
        rig.edit::<Vehicle>(tank).steer = 1.0;
        rig.run(30);
        rig.body(tank).angular_velocity.y / rig.vel(tank).length()
    };
    let curvature = turn(7.0);
    assert!(curvature > 0.005, "{curvature}");
    near(turn(11.9), curvature, 0.4 * curvature);
}

#[test]
fn each_wheel_has_its_own_drive_brake_and_steering() {
    let mut rig = Rig::floor();
    let car = rig.car(each_wheel(plain(), |wheel| wheel.with_driven(false).with_steered(false)), 0.0);
    rig.run_until_asleep(car);
    rig.edit::<Vehicle>(car).wheels[2..].iter_mut().for_each(|wheel| wheel.motor_torque = 350.0);
    rig.run(60);
    near(rig.vel(car).z, 2000.0 / (1.03 * MASS), 0.03);

    // With every wheel at one angle, the car moves crabwise.
    for wheel in &mut rig.edit::<Vehicle>(car).wheels {
        *wheel = wheel.with_motor_torque(0.0).with_steer_angle(0.5);
    }
    rig.run(60);
    near(rig.vel(car).normalize(), vec3(0.5_f32.sin(), 0.0, 0.5_f32.cos()), 0.02);

    rig.edit::<Vehicle>(car).wheels[3].brake_torque = 5000.0;
    rig.run(5);
    assert_eq!(rig.wheels(car).iter().map(|wheel| wheel.spin == 0.0).collect::<Vec<_>>(), [false, false, false, true]);
}

#[test]
fn the_drive_and_the_brake_are_split_by_the_wheels_shares() {
    let share = |wheel: Wheel| if wheel.steered { wheel.with_brake_share(3.0) } else { wheel.with_drive_share(3.0) };
    let mut rig = Rig::floor();
    let car = rig.car(each_wheel(plain(), |wheel| share(wheel).with_inertia(0.01)), 10.0);
    for (axis, front_to_rear) in [(1.0, 1.0 / 3.0), (-0.1, 3.0)] {
        rig.edit::<Vehicle>(car).pedal(axis);
        rig.run(40);
        let wheels = rig.wheels(car);
        near(wheels[0].traction.x / wheels[2].traction.x, front_to_rear, 0.02 * front_to_rear);
    }
    near(rig.wheels(car).iter().map(|wheel| wheel.compression).sum(), MASS * G / STIFFNESS, 0.02);
}

#[test]
fn a_wheel_names_the_triangle_that_a_ray_finds_under_it() {
    let mut rig = Rig::new();
    rig.spawn((at(0.13, 0.0, 0.37), sheet(20.0, 20), Collider::triangles()));
    let car = rig.car(plain(), 0.0);
    rig.run(10);
    for contact in rig.wheels(car).iter().map(|wheel| wheel.contact.unwrap()) {
        let hit = rig.physics.cast_ray(contact.point + Vec3::Y * 0.1, Vec3::NEG_Y, 1.0, &Filter::default()).unwrap();
        assert!(contact.triangle.is_some() && contact.triangle == hit.triangle);
    }
}
