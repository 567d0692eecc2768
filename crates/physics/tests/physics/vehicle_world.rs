//! A vehicle among other things.

use crate::fixture::*;
use crate::vehicles::{CORNERS, HEIGHT, MASS, STIFFNESS, plain};

#[test]
fn a_wheel_rolls_up_a_kerb_of_any_make() {
    let (min, max) = (vec3(-5.0, -1.0, 4.0), vec3(5.0, 0.15, 60.0));
    for collider in [Collider::mesh_box(), Collider::mesh_hull(), Collider::triangles()] {
        let mut rig = Rig::floor();
        let kerb = rig.spawn((Transform::IDENTITY, boxes(&[(min, max)]), collider));
        let car = rig.car(plain(), 0.0);
        rig.edit::<Vehicle>(car).throttle = 0.5;
        let contacts = rig.track(300, |rig| rig.wheels(car)[0].contact);
        // A round wheel meets the edge while its centre is still short of it.
        let first = contacts.iter().flatten().find(|contact| contact.entity == kerb).unwrap();
        near(first.point, vec3(0.8, 0.15, 4.0), 0.01);
        assert!(first.normal.z < -0.6);
        near(rig.pos(car).y, HEIGHT + 0.15, 0.01);
    }
}

#[test]
fn a_wheel_rolls_over_a_log() {
    let mut rig = Rig::floor();
    rig.spawn((
        at(0.0, 0.0, 4.0).with_rotation(Quat::from_rotation_z(90_f32.to_radians())),
        Collider::capsule(0.1, 6.0),
    ));
    let car = rig.car(plain(), 3.0);
    let highest = greatest(rig.track(90, |rig| rig.wheels(car)[0].contact.map_or(0.0, |contact| contact.point.y)));
    near(highest, 0.1, 0.005);
}

#[test]
fn a_hard_landing_ends_at_the_stops() {
    let mut rig = Rig::floor();
    let car = rig.car_on(at(0.0, 12.0, 0.0), plain(), 0.0);
    let lowest = -greatest(rig.track(300, |rig| -rig.pos(car).y));
    near(lowest, 0.2 + 0.35, 0.03);
    near(rig.pos(car).y, HEIGHT, 0.005);
}

#[test]
fn cargo_adds_to_the_sag() {
    let mut rig = Rig::floor();
    let car = rig.car(plain(), 0.0);
    rig.spawn((
        at(0.0, HEIGHT + 0.45, 0.0),
        Collider::cuboid(vec3(1.4, 0.5, 2.0)),
        RigidBody::dynamic().with_mass(900.0),
    ));
    rig.run(300);
    near(rig.pos(car).y, HEIGHT - 900.0 * G / (4.0 * STIFFNESS), 0.004);
}

#[test]
fn it_pushes_back_on_what_it_drives_over() {
    let mut rig = Rig::road(0.0);
    let deck = Collider::cuboid(vec3(6.0, 0.4, 40.0)).with_friction(0.5);
    let barge = rig.spawn((
        at(0.0, 5.0, 0.0),
        deck,
        RigidBody::dynamic().with_mass(600.0).with_lock(LockedAxes::Y | LockedAxes::ROTATION),
    ));
    let car = rig.car_on(at(0.0, 5.2, 0.0), plain(), 0.0);
    rig.edit::<Vehicle>(car).throttle = 0.5;
    rig.run(90);
    assert!(rig.vel(car).z > 2.0);
    near(600.0 * rig.vel(barge).z, -MASS * rig.vel(car).z, 10.0);
}

#[test]
fn it_weighs_on_a_raft_that_rises_when_it_goes() {
    let mut rig = Rig::new();
    rig.spawn((at(0.0, -5.0, 0.0), Collider::cuboid(vec3(60.0, 10.0, 60.0)), Field::water()));
    let raft =
        rig.spawn((at(0.0, 0.1, 0.0), Collider::cuboid(vec3(5.0, 1.0, 5.0)), RigidBody::dynamic().with_mass(10_000.0)));
    let car = rig.car_on(at(0.0, 0.6, 0.0), plain(), 0.0);
    rig.edit::<Vehicle>(car).brake = 1.0;
    rig.run(1200);
    near(rig.pos(raft).y, 0.1 - MASS / 25_000.0, 0.005);
    assert!(rig.body(raft).is_sleeping() && rig.body(car).is_sleeping());
    rig.world.despawn(car).unwrap();
    rig.run(600);
    near(rig.pos(raft).y, 0.1, 0.005);
}

#[test]
fn it_parks_on_a_hanging_bridge() {
    let mut rig = Rig::new();
    let plank = |n| {
        let body = RigidBody::dynamic().with_mass(150.0);
        Some(rig.spawn((at(0.0, -0.1, 2.0 * n as f32 - 5.0), Collider::cuboid(vec3(4.0, 0.2, 2.0)), body)))
    };
    let planks: Vec<_> = [None].into_iter().chain((0..6).map(plank)).chain([None]).collect();
    for (n, pair) in planks.windows(2).enumerate() {
        let (a, b) = (pair[0].or(pair[1]).unwrap(), pair[0].and(pair[1]));
        rig.spawn((Joint::hinge(a, b, vec3(0.0, -0.1, 2.0 * n as f32 - 6.0), Vec3::X),));
    }
    let car = rig.car(plain(), 0.0);
    rig.edit::<Vehicle>(car).brake = 1.0;
    rig.run(600);
    let parked = rig.pos(car);
    rig.run(300);
    near(rig.pos(car), parked, 0.02);
    rig.wheels(car).iter().for_each(|wheel| near(wheel.compression, MASS * G / (4.0 * STIFFNESS), 0.02));
}

#[test]
fn light_litter_is_not_shot_away() {
    let mut rig = Rig::floor();
    let plank =
        rig.spawn((at(0.8, 0.02, 4.0), Collider::cuboid(vec3(0.5, 0.04, 1.5)), RigidBody::dynamic().with_mass(0.5)));
    let car = rig.car(plain(), 4.0);
    rig.edit::<Vehicle>(car).throttle = 0.5;
    assert!(greatest(rig.track(150, |rig| rig.vel(plank).length())) < 8.0);
    assert!(rig.pos(car).z > 10.0 && rig.uprightness(car) > 0.99);
}

#[test]
fn it_wakes_and_rides_a_platform() {
    let mut rig = Rig::new();
    let lift = rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(20.0, 1.0, 20.0)), RigidBody::kinematic()));
    let car = rig.car(plain(), 0.0);
    rig.edit::<Vehicle>(car).brake = 1.0;
    rig.run_until_asleep(car);
    rig.edit::<RigidBody>(lift).velocity = vec3(1.0, 1.5, 1.0);
    rig.edit::<RigidBody>(lift).angular_velocity = Vec3::Y * 0.2;
    rig.run(180);
    let aboard = |rig: &Rig| rig.pose(car).relative_to(&rig.pose(lift)).position;
    let before = aboard(&rig);
    rig.run(240);
    near(aboard(&rig), before, 0.01);
    near(before.y, 0.5 + HEIGHT, 0.005);
}

#[test]
fn a_sleeper_falls_when_its_ground_goes_or_is_moved() {
    for despawns in [true, false] {
        let mut rig = Rig::new();
        let (floor, car) = (rig.add_floor(), rig.car(plain(), 0.0));
        rig.run_until_asleep(car);
        if despawns {
            rig.world.despawn(floor).unwrap()
        } else {
            rig.edit::<Transform>(floor).position.y -= 3.0
        }
        rig.run(40);
        assert!(rig.pos(car).y < 0.0);
    }
}

fn hitch(rig: &mut Rig, ground: Transform, car: Entity) -> Entity {
    let axle = [0.8, -0.8].map(|x| Wheel::at(vec3(x, -0.2, -0.2)));
    let body = RigidBody::dynamic().with_mass(600.0);
    let trailer =
        rig.spawn((ground * at(0.0, HEIGHT, -4.0), body, Collider::cuboid(vec3(1.4, 0.4, 2.0)), Vehicle::new(axle)));
    rig.spawn((Joint::ball(car, trailer, ground.transform_point(vec3(0.0, HEIGHT, -2.0))),));
    trailer
}

#[test]
fn it_pulls_a_trailer() {
    let mut rig = Rig::floor();
    let car = rig.car(plain(), 0.0);
    let trailer = hitch(&mut rig, Transform::IDENTITY, car);
    rig.edit::<Vehicle>(car).throttle = 1.0;
    rig.run(240);
    near(rig.vel(trailer), Vec3::Z * 4.0 * 1400.0 / 0.35 / (1.03 * (MASS + 600.0)), 0.15);
}

#[test]
fn it_holds_a_trailer_on_a_slope() {
    let (mut rig, slope) = (Rig::new(), Transform::IDENTITY.with_rotation(Quat::from_rotation_x(-0.25)));
    rig.spawn((slope * at(0.0, -0.5, 0.0), Collider::cuboid(vec3(60.0, 1.0, 60.0))));
    let car = rig.car_on(slope, plain(), 0.0);
    hitch(&mut rig, slope, car);
    (rig.edit::<Vehicle>(car).brake, rig.edit::<RigidBody>(car).can_sleep) = (1.0, false);
    rig.run(300);
    let parked = rig.pos(car);
    rig.run(300);
    near(rig.pos(car), parked, 0.002);
}

#[test]
fn a_child_follows_its_wheel() {
    let mut rig = Rig::floor();
    let car = rig.car(plain(), 3.0);
    let tyre = rig.spawn((Transform::IDENTITY, Parent(car), FollowWheel::new(0)));
    rig.edit::<Vehicle>(car).steer = 0.5;
    rig.run(90);
    near(rig.pos(tyre).y, 0.35, 0.005);
    let own = *rig.edit::<Transform>(tyre);
    near(own.position.with_y(0.0), CORNERS[0].with_y(0.0), 1e-5);
    near(own.rotation * Vec3::X, Quat::from_rotation_y(rig.wheels(car)[0].steer) * Vec3::X, 1e-4);
}

fn drive_about(rig: &mut Rig, car: Entity, steps: u32) -> Vec<(u64, Vec<WheelState>)> {
    let step = |_| {
        let time = rig.physics.step_count() as f32 * DT;
        rig.edit::<Vehicle>(car).steer = time.sin();
        rig.edit::<Vehicle>(car).pedal((0.8 * time).cos());
        rig.run(1);
        (rig.physics.state_hash(), rig.wheels(car))
    };
    (0..steps).map(step).collect()
}

#[test]
fn it_rewinds_exactly() {
    let mut rig = Rig::with(config(|config| (config.exact, config.history) = (true, 200)));
    rig.spawn((Transform::IDENTITY, Collider::heightfield(hills(80.0, 0.5))));
    (0..6).for_each(|n| _ = rig.dynamic(at(n as f32 - 3.0, 1.0, 6.0), Collider::cuboid(vec3(0.8, 0.1, 0.8))));
    let car = rig.car_on(at(0.0, 1.0, 0.0), Vehicle::car(MASS, CORNERS), 0.0);
    drive_about(&mut rig, car, 67);
    let first = drive_about(&mut rig, car, 150);
    rig.physics.rewind(&mut rig.world, 67).unwrap();
    assert!(drive_about(&mut rig, car, 150) == first);
}

#[test]
fn driving_allocates_nothing() {
    let mut rig = Rig::with(PhysicsSystemConfig::default());
    rig.add_floor();
    let car = rig.car(Vehicle::car(MASS, CORNERS), 0.0);
    drive_about(&mut rig, car, 30);
    let mut swerve = || {
        for step in 0..60 {
            rig.edit::<Vehicle>(car).steer = step as f32 / 60.0;
            rig.physics.fixed_update(&mut rig.world, DT).unwrap();
        }
    };
    // Its lists grow to their size in the first.
    swerve();
    let counted = allocation_counter::measure(swerve);
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_car_that_is_reset_stays_where_it_is_put() {
    let mut rig = Rig::floor();
    let car = rig.car(Vehicle::car(MASS, CORNERS), 0.0);
    rig.run(60);
    let start = rig.pose(car);
    rig.edit::<Vehicle>(car).throttle = 1.0;
    rig.run(240);
    (*rig.edit::<Transform>(car), rig.edit::<Vehicle>(car).throttle) = (start, 0.0);
    *rig.edit::<RigidBody>(car) = RigidBody::dynamic().with_mass(MASS);
    rig.edit::<Vehicle>(car).reset();
    rig.run(120);
    near(rig.pos(car), start.position, 0.02);
}
