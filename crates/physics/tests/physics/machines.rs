//! Couplings, pulleys, winches and hinges of many turns, against mechanics.

use std::f32::consts::{PI, TAU};

use crate::fixture::*;

fn state(rig: &Rig, joint: Entity) -> JointState {
    rig.physics.joint_state(joint).unwrap()
}

/// A ball of 0.5 m radius that touches nothing. Its moment of inertia is a tenth of its mass.
fn ball(rig: &mut Rig, position: Vec3, mass: f32) -> Entity {
    let shape = Collider::sphere(0.5).with_collides_with(Layers::NONE);
    rig.spawn((Transform::from_position(position), shape, RigidBody::dynamic().with_mass(mass).with_angular_drag(0.0)))
}

/// A ball on a hinge through its centre. Returns the ball and the hinge.
fn wheel(rig: &mut Rig, position: Vec3, mass: f32, carrier: Option<Entity>, axis: Vec3) -> [Entity; 2] {
    let wheel = ball(rig, position, mass);
    [wheel, rig.spawn((Joint::hinge(wheel, carrier, position, axis),))]
}

#[test]
fn a_train_of_gears_keeps_its_ratios_and_shares_a_torque() {
    for ratio in [-3.0, 0.2, 10.0] {
        let mut rig = Rig::new();
        let wheels = [0.0, 2.0, 4.0].map(|x| wheel(&mut rig, Vec3::X * x, 10.0, None, Vec3::Z));
        let first = rig.spawn((Joint::coupling(wheels[1][1], wheels[0][1], ratio),));
        rig.spawn((Joint::coupling(wheels[2][1], wheels[1][1], -1.0),));
        let inertia = 1.0 + 2.0 * ratio * ratio;
        for _ in 0..120 {
            rig.edit::<RigidBody>(wheels[0][0]).apply_torque(Vec3::Z * 4.0 * inertia);
            rig.run(1);
        }
        let [driver, middle, last] = wheels.map(|[_, hinge]| state(&rig, hinge));
        near(driver.speed, 8.0, 0.2);
        near(driver.position, 8.0, 0.3);
        near(middle.position, ratio * driver.position, 0.05);
        near(last.position, -middle.position, 0.05);
        near(state(&rig, first).torque.z, 8.0 * ratio, 0.4 * ratio.abs());
    }
}

#[test]
fn a_falling_rack_spins_its_pinion() {
    let mut rig = Rig::new();
    let [_, pinion] = wheel(&mut rig, Vec3::ZERO, 10.0, None, Vec3::Z);
    let rack = ball(&mut rig, Vec3::X, 4.0);
    let rail = rig.spawn((Joint::slider(rack, None, Vec3::Y),));
    rig.spawn((Joint::coupling(rail, pinion, 0.5),));
    rig.run(120);
    // The pinion weighs on the rack as 1 kg·m² ÷ (0.5 m)², which is as much again.
    near(rig.vel(rack).y, -G, 0.1);
    near(state(&rig, pinion).position, 2.0 * rig.pos(rack).y, 0.01);
}

#[test]
fn gears_on_a_free_carrier_keep_its_angular_momentum() {
    for (offset, axis) in [(Vec3::X, Vec3::Z), (Vec3::X, Vec3::X), (Vec3::Z, Vec3::Z)] {
        let mut rig = Rig::space();
        let carrier = ball(&mut rig, Vec3::ZERO, 30.0);
        let [driver, motor] = wheel(&mut rig, -offset, 10.0, Some(carrier), Vec3::Z);
        let [driven, hinge] = wheel(&mut rig, offset, 10.0, Some(carrier), axis);
        *rig.edit::<Joint>(motor) =
            Joint::hinge(driver, carrier, -offset, Vec3::Z).with_motor_speed(2.0).with_motor_force(20.0);
        rig.spawn((Joint::coupling(hinge, motor, 2.0),));
        rig.run(180);
        near(state(&rig, motor).speed, 2.0, 0.05);
        near(state(&rig, hinge).position, 2.0 * state(&rig, motor).position, 0.03);
        let momentum = |(body, mass): (Entity, f32)| {
            mass * (rig.pos(body).cross(rig.vel(body)) + 0.1 * rig.body(body).angular_velocity)
        };
        near([(carrier, 30.0), (driver, 10.0), (driven, 10.0)].map(momentum).into_iter().sum(), Vec3::ZERO, 0.3);
    }
}

#[test]
fn a_kinematic_crank_turns_a_sleeping_gear() {
    let mut rig = Rig::new();
    let crank = rig.spawn((Transform::IDENTITY, RigidBody::kinematic()));
    let axle = rig.spawn((Joint::hinge(crank, None, Vec3::ZERO, Vec3::Z),));
    let [gear, hinge] = wheel(&mut rig, Vec3::X * 2.0, 5.0, None, Vec3::Z);
    rig.spawn((Joint::coupling(hinge, axle, -0.5),));
    rig.run_until_asleep(gear);
    for step in 1..=200 {
        rig.edit::<Transform>(crank).rotation = Quat::from_rotation_z(0.1 * step as f32);
        rig.run(1);
    }
    near(state(&rig, hinge).position, -10.0, 0.01);
    near(state(&rig, hinge).speed, -3.0, 0.02);
}

#[test]
fn a_coupling_goes_with_either_joint_and_names_a_wrong_end() {
    let mut rig = Rig::new();
    let [[body, first], [_, second]] = [0.0, 2.0].map(|x| wheel(&mut rig, Vec3::X * x, 1.0, None, Vec3::Z));
    let coupling = rig.spawn((Joint::coupling(first, second, 2.0),));
    rig.spawn((Joint::coupling(second, body, 2.0),));
    rig.run(5);
    assert_eq!(rig.problems.iter().map(|problem| &*problem.field).collect::<Vec<_>>(), ["b"]);
    rig.world.despawn(body).unwrap();
    rig.run(1);
    assert_eq!([first, coupling, second].map(|joint| rig.world.contains(joint)), [false, false, true]);
}

#[test]
fn a_pulley_accelerates_as_atwoods_machine_does() {
    for (mass_a, mass_b, ratio) in [(3.0, 1.0, 1.0), (3.0, 2.0, 2.0), (1.0, 500.0, 0.5)] {
        let mut rig = Rig::new();
        let [a, b] = [(-1.0, mass_a), (1.0, mass_b)].map(|(x, mass)| ball(&mut rig, Vec3::X * x, mass));
        let rope = rig.spawn((Joint::pulley(a, b, vec3(-1.0, 8.0, 0.0), vec3(1.0, 8.0, 0.0)).with_ratio(ratio),));
        rig.run(60);
        let tension = G * (1.0 + ratio) / (1.0 / mass_a + ratio * ratio / mass_b);
        near(rig.vel(a).y, tension / mass_a - G, 0.05);
        near(rig.vel(b).y, ratio * tension / mass_b - G, 0.05);
        near(state(&rig, rope).force.y, tension, 0.02 * tension);
        near(state(&rig, rope).position, 8.0 * (1.0 + ratio), 0.005);
    }
}

#[test]
fn a_pulley_does_not_push() {
    let mut rig = Rig::floor();
    let [a, b] = [-1.0, 1.0].map(|x| rig.dynamic(at(x, 2.0, 0.0), cube(1.0)));
    rig.spawn((Joint::pulley(a, b, vec3(-1.0, 5.0, 0.0), vec3(1.0, 5.0, 0.0)).with_length(20.0),));
    rig.run_until_asleep(a);
    near(rig.pos(a).y + rig.pos(b).y, 1.0, 0.01);
}

#[test]
fn limits_and_targets_may_be_of_many_turns() {
    let mut rig = Rig::space();
    let [_, limited] = wheel(&mut rig, Vec3::ZERO, 10.0, None, Vec3::Y);
    let [_, servo] = wheel(&mut rig, Vec3::X * 2.0, 10.0, None, Vec3::Y);
    rig.edit::<Joint>(limited).limits = Some([-1.5 * TAU, 3.25 * TAU]);
    rig.edit::<Joint>(servo).motor_damping = 20.0;
    for (speed, limit, target) in [(20.0, 3.25 * TAU, 2.5 * TAU), (-250.0, -1.5 * TAU, 0.0)] {
        rig.edit::<Joint>(limited).motor_speed = Some(speed);
        rig.edit::<Joint>(servo).motor_target = Some(target);
        rig.run(180);
        near(state(&rig, limited).position, limit, 0.01);
        near(state(&rig, servo).position, target, 0.01);
    }
}

#[test]
fn a_target_that_rises_past_a_full_turn_is_followed_smoothly() {
    let mut rig = Rig::space();
    let [_, servo] = wheel(&mut rig, Vec3::ZERO, 10.0, None, Vec3::Y);
    rig.edit::<Joint>(servo).motor_damping = 20.0;
    for step in 0..300 {
        rig.edit::<Joint>(servo).motor_target = Some(PI * step as f32 * DT);
        rig.run(1);
        assert!(state(&rig, servo).speed < 1.1 * PI, "at step {step}");
    }
}

#[test]
fn a_winch_gives_its_load_its_speed_and_a_single_jump_gives_none() {
    for speed in [-9.0, -3.0, 0.5] {
        let mut rig = Rig::new();
        let load = ball(&mut rig, Vec3::NEG_Y * 10.0, 50.0);
        let cable = rig.spawn((Joint::rope(load, None, 10.0),));
        rig.run(5);
        rig.edit::<Joint>(cable).length = Some(9.95);
        near(greatest(rig.track(30, |rig| rig.pos(load).y)), -9.95, 0.005);
        for step in 1..=30 {
            rig.edit::<Joint>(cable).length = Some(9.95 + speed * step as f32 * DT);
            rig.run(1);
        }
        near(rig.vel(load).y, -speed, 0.05);
        near(rig.pos(load).y, -9.95 - 0.5 * speed, 0.01);
    }
}

#[test]
fn a_swing_on_a_rope_or_a_rod_keeps_its_height() {
    for (kind, length) in [(JointKind::Rope, 1.0), (JointKind::Rod, 0.3), (JointKind::Rope, 10.0)] {
        let mut rig = Rig::new();
        let bob = ball(&mut rig, Vec3::X * length, 5.0);
        rig.spawn((Joint::new(kind, bob, None),));
        rig.run(900);
        near(greatest(rig.track(300, |rig| rig.pos(bob).y)) / length, -0.04, 0.06);
    }
}

#[test]
fn a_rewind_brings_back_the_turns_of_a_machine() {
    let mut rig = Rig::with(config(|config| (config.exact, config.history) = (true, 200)));
    let [_, drum] = wheel(&mut rig, Vec3::ZERO, 1.0, None, Vec3::Z);
    let [lift, weight] = [(2.0, 9.0), (4.0, 5.0)].map(|(x, mass)| ball(&mut rig, Vec3::X * x, mass));
    let rail = rig.spawn((Joint::slider(lift, None, Vec3::Y),));
    let coupling = rig.spawn((Joint::coupling(rail, drum, 0.1),));
    let pulley = rig.spawn((Joint::pulley(lift, weight, vec3(2.0, 9.0, 0.0), vec3(3.0, 9.0, 0.0)),));
    let read = |rig: &Rig| [drum, rail, coupling, pulley].map(|joint| state(rig, joint));
    let first = rig.track(130, read);
    assert!(first[129][0].position < -3.0 * TAU);
    for step in [121, 120, 60, 45] {
        rig.physics.rewind(&mut rig.world, step).unwrap();
        assert_eq!(read(&rig), first[step as usize - 1]);
    }
    assert_eq!(rig.track(85, read), first[45..]);
}
