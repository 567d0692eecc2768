//! Springs, motors and friction against their formulas, and what a joint says of itself.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use crate::fixture::*;

fn bob(rig: &mut Rig, position: Vec3, mass: f32) -> Entity {
    rig.spawn((Transform::from_position(position), Collider::sphere(0.1), RigidBody::dynamic().with_mass(mass)))
}

/// Of 2 kg, from `start` to 2 m along X.
fn arm(rig: &mut Rig, start: Vec3) -> Entity {
    let (place, shape) = (Transform::from_position(start + Vec3::X), Collider::cuboid(vec3(2.0, 0.1, 0.1)));
    rig.spawn((place, shape, RigidBody::dynamic().with_mass(2.0)))
}

/// That of an arm about its end.
const INERTIA: f32 = 2.0 * (4.01 / 12.0 + 1.0);

fn pin(arm: Entity) -> Joint {
    Joint::hinge(arm, None, Vec3::ZERO, Vec3::Z)
}

fn state(rig: &Rig, joint: Entity) -> JointState {
    rig.physics.joint_state(joint).unwrap()
}

/// Where a damped oscillator is, that was let go at 1.
fn oscillator(mass: f32, stiffness: f32, damping: f32, time: f32) -> f32 {
    let decay = damping / (2.0 * mass);
    let rate = (stiffness / mass - decay * decay).sqrt();
    (-decay * time).exp() * ((rate * time).cos() + decay / rate * (rate * time).sin())
}

#[test]
fn a_motor_by_acceleration_moves_any_mass_alike() {
    for (mass, is_hinge) in [(0.1, true), (2000.0, true), (0.1, false), (2000.0, false)] {
        let mut rig = Rig::space();
        let [servo, motor] = [0.0, 5.0].map(|z| {
            let anchor = Vec3::Z * z;
            let arm = arm(&mut rig, anchor);
            rig.edit::<RigidBody>(arm).mass = Mass::Total(mass);
            let joint = if is_hinge { pin(arm) } else { Joint::slider(arm, None, Vec3::Y) };
            joint.with_anchor(anchor).with_motor_by_acceleration(true).with_motor_damping(2.0)
        });
        let servo = rig.spawn((servo.with_motor_target(0.5).with_motor_stiffness(20.0),));
        let motor = rig.spawn((motor.with_motor_speed(1.0),));
        rig.run(40);
        let time = 40.0 / 60.0_f32;
        near(state(&rig, servo).position, 0.5 - 0.5 * oscillator(1.0, 20.0, 2.0, time), 0.02);
        near(state(&rig, motor).speed, 1.0 - (-2.0 * time).exp(), 0.02);
    }
}

#[test]
fn a_rope_with_a_least_length_is_slack_only_between_its_two_lengths() {
    for (speed, end) in [(-3.0, 1.0), (3.0, 3.0)] {
        let mut rig = Rig::space();
        let bob = bob(&mut rig, Vec3::X * 2.0, 5.0);
        rig.edit::<RigidBody>(bob).velocity = Vec3::X * speed;
        rig.spawn((Joint::rope(bob, None, 3.0).with_min_length(1.0),));
        rig.run(10);
        near(rig.vel(bob).x, speed, 1e-3);
        rig.run(30);
        near(rig.pos(bob).x, end, 0.02);
    }
}

#[test]
fn springs_and_drives_ring_as_a_damped_oscillator_does() {
    for (kind, damping) in (0..4).flat_map(|kind| [(kind, 0.0), (kind, 4.0)]) {
        let mut rig = Rig::space();
        let arm = arm(&mut rig, Vec3::ZERO);
        let (mass, rest, joint) = match kind {
            0 => (2.0, 0.7, Joint::spring(arm, None, 40.0, damping).with_length(0.7)),
            1 => (2.0, -0.3, Joint::slider(arm, None, Vec3::Y).with_anchor(Vec3::ZERO).with_motor_target(-0.3)),
            2 => (INERTIA, -0.3, pin(arm).with_motor_target(-0.3)),
            _ => {
                let ball = Joint::ball(arm, None, Vec3::ZERO).with_axis(Vec3::Z);
                (INERTIA, -0.3, ball.with_motor_rotation(Quat::from_rotation_x(-0.3)))
            }
        };
        let joint = rig.spawn((joint.with_motor_stiffness(40.0).with_motor_damping(damping),));
        for (step, position) in rig.track(120, |rig| state(rig, joint).position).into_iter().enumerate() {
            // A position is half a step ahead of its velocity.
            let want = rest + 0.3 * oscillator(mass, 40.0, damping, (step as f32 + 1.5) * DT);
            assert!((position - want).abs() < 0.01, "{kind}, {damping}, {step}: {position} for {want}");
        }
    }
}

#[test]
fn a_servo_droops_by_its_load_over_its_stiffness() {
    for (stiffness, damping) in [(400.0, 60.0), (4e3, 200.0), (4e4, 600.0), (1e7, 0.0)] {
        let mut rig = Rig::new();
        let arm = arm(&mut rig, Vec3::ZERO);
        let servo = pin(arm).with_motor_target(0.0).with_motor_stiffness(stiffness).with_motor_damping(damping);
        let servo = rig.spawn((servo,));
        rig.run_until_asleep(arm);
        near(state(&rig, servo).position, -2.0 * G / stiffness, 0.1 * 2.0 * G / stiffness + 2e-4);
    }
}

#[test]
fn a_drive_has_only_its_force_in_any_direction() {
    let axis = vec3(1.0, -2.0, 2.0) / 3.0;
    let mut rig = Rig::space();
    let [ball, cart] = [0.0, 5.0].map(|x| bob(&mut rig, Vec3::X * x, 500.0));
    let socket = Joint::ball(ball, None, Vec3::ZERO).with_axis(Vec3::X);
    let socket = socket.with_motor_rotation(Quat::from_axis_angle(axis, 2.0));
    let rail = Joint::slider(cart, None, Vec3::Y).with_motor_target(9.0);
    rig.spawn((socket.with_motor_stiffness(1e4).with_motor_force(3.0),));
    rig.spawn((rail.with_motor_stiffness(1e4).with_motor_force(50.0),));
    rig.run(30);
    near(rig.body(ball).angular_velocity, axis * 3.0 * 0.5 / 2.0, 0.01);
    near(rig.vel(cart), Vec3::Y * 0.05, 1e-3);
}

#[test]
fn a_ball_joint_follows_a_target_that_changes_in_every_step() {
    let mut rig = Rig::new();
    let upper = arm(&mut rig, Vec3::ZERO);
    let lower = arm(&mut rig, Vec3::X * 2.0);
    let joints = [Joint::ball(upper, None, Vec3::ZERO), Joint::ball(lower, upper, Vec3::X * 2.0)]
        .map(|joint| rig.spawn((joint.with_motor_stiffness(3e4).with_motor_damping(600.0),)));
    for step in 0..180 {
        let target = Quat::from_scaled_axis(vec3(0.5, 0.3, -0.4) * (1.0 - (step as f32 * DT).cos()));
        joints.iter().for_each(|&joint| rig.edit::<Joint>(joint).motor_rotation = Some(target));
        rig.run(1);
        joints
            .iter()
            .for_each(|&joint| near(state(&rig, joint).rotation().angle_between(target), 0.0, 2.5f32.to_radians()));
    }
}

#[test]
fn a_swinging_spring_gains_no_energy_at_any_stiffness() {
    for (stiffness, anchor) in [1e2, 2e3, 5e3, 3e4, 1e5, 1e7].into_iter().flat_map(|k| [(k, 0.0), (k, 0.1)]) {
        let mut rig = Rig::new();
        let lamp = bob(&mut rig, Vec3::NEG_Y * (1.0 + anchor + G / stiffness), 1.0);
        rig.edit::<RigidBody>(lamp).velocity = vec3(2.0, 0.0, 0.3);
        rig.spawn((Joint::spring(lamp, None, stiffness, 0.0).with_length(1.0).with_anchor_a(Vec3::Y * anchor),));
        let fastest = greatest(rig.track(1800, |rig| rig.vel(lamp).length()));
        assert!(fastest < 2.2, "{stiffness}, {anchor}: {fastest}");
    }
}

#[test]
fn motors_at_zero_speed_neither_sag_nor_creep() {
    for force in [None, Some(400.0)] {
        let mut rig = Rig::new();
        let mut last = None;
        for link in 0..3 {
            let start = Vec3::X * 2.0 * link as f32;
            let arm = arm(&mut rig, start);
            rig.edit::<RigidBody>(arm).can_sleep = false;
            let mut hinge = Joint::hinge(arm, last.replace(arm), start, Vec3::Z).with_motor_speed(0.0);
            hinge.motor_force = force;
            rig.spawn((hinge,));
        }
        let sag = rig.track(600, |rig| -rig.pos(last.unwrap()).y);
        near(greatest(sag.iter().copied()), 0.0, 0.03);
        near(sag[599], sag[299], 1e-3);
    }
}

#[test]
fn friction_holds_below_its_torque_and_takes_that_much_above() {
    for kind in [JointKind::Hinge, JointKind::Ball, JointKind::Slider] {
        let mut rig = Rig::new();
        let arm = arm(&mut rig, Vec3::ZERO);
        rig.edit::<RigidBody>(arm).can_sleep = false;
        let (axis, mass) = if kind == JointKind::Slider { (Vec3::Y, 2.0) } else { (Vec3::Z, INERTIA) };
        let joint =
            rig.spawn((Joint::new(kind, arm, None).with_anchor(Vec3::ZERO).with_axis(axis).with_friction(21.0),));
        rig.run(300);
        near(state(&rig, joint).position, 0.0, 1e-3);
        rig.edit::<Joint>(joint).friction = 12.0;
        rig.run(12);
        near(state(&rig, joint).speed, -(2.0 * G - 12.0) / mass * 0.2, 0.02);
    }
}

#[test]
fn a_flung_gate_stays_at_its_limit_however_far_its_mass_is_from_the_hinge() {
    for (size, high, speed) in [(2.0, 4.7, 5.0), (0.05, 1.0, 5.0), (1.0, 6.1, 20.0), (1.0, TAU, 9.0)] {
        let mut rig = Rig::space();
        let body = RigidBody::dynamic().with_velocity(Vec3::Y * speed).with_angular_velocity(Vec3::Z * speed);
        let gate = rig.spawn((at(1.0, 0.0, 0.0), Collider::cuboid(vec3(size, 0.1, 0.1)), body));
        let hinge = rig.spawn((pin(gate).with_limits([0.0, high]),));
        near(greatest(rig.track(120, |rig| state(rig, hinge).position)), high, 0.03);
        near(state(&rig, hinge).position, high, 0.05);
        near(state(&rig, hinge).speed, 0.0, 0.05);
    }
}

#[test]
fn frames_set_the_zero_whatever_the_pose_and_scale() {
    let mut rig = Rig::new();
    let place = Transform::from_position(vec3(0.6, 0.8, 0.0)).with_rotation(Quat::from_rotation_z(0.8f32.asin()));
    let arm = rig.dynamic(place.with_scale(vec3(2.0, 0.1, 0.1)), cube(1.0));
    let along_z = Quat::from_rotation_y(-FRAC_PI_2);
    let frames = [Vec3::X * -0.5, Vec3::ZERO].map(|position| JointFrame::new(position, along_z));
    let hinge = rig.spawn((pin(arm).with_frames(frames[0], frames[1]).with_limits([-0.5, 1.0]),));
    rig.sync();
    near(state(&rig, hinge).position, 0.8f32.asin(), 1e-4);
    rig.run(120);
    near(rig.pos(arm), vec3(0.5f32.cos(), -(0.5f32.sin()), 0.0), 0.01);
}

#[test]
fn a_swing_stays_within_its_ellipse() {
    for (down, reach) in [(Vec3::Z, 0.3), (Vec3::NEG_Y, 1.0)] {
        let mut rig = Rig::with(config(|config| config.gravity = down * G));
        let arm = arm(&mut rig, Vec3::ZERO);
        rig.spawn((Joint::ball(arm, None, Vec3::ZERO)
            .with_axis(Vec3::X)
            .with_swing_limit(0.3)
            .with_swing_limit_z(1.0),));
        rig.run(50);
        near(rig.pos(arm), Vec3::X * f32::cos(reach) + down * f32::sin(reach), 0.01);
    }
}

#[test]
fn each_axis_of_a_generic_joint_is_driven_to_its_own_limit() {
    let all = [JointAxis::X, JointAxis::Y, JointAxis::Z, JointAxis::RotX, JointAxis::RotY, JointAxis::RotZ];
    for (index, others) in (0..6).flat_map(|index| [(index, Freedom::Locked), (index, Freedom::Limited([-0.2, 0.2]))]) {
        let mut rig = Rig::space();
        let (part, mut axes) = (bob(&mut rig, Vec3::ZERO, 1.0), [others; 6]);
        axes[index] = Freedom::Limited([-0.5, 0.8]);
        let joint = Joint::generic(part, None, JointAxes::from_array(axes)).with_motor_axis(all[index]);
        let joint = rig.spawn((joint.with_motor_speed(2.0),));
        rig.run(60);
        let (pose, want) = (rig.pose(part), Vec3::AXES[index % 3] * 0.8);
        near(pose.position, if index < 3 { want } else { Vec3::ZERO }, 0.005);
        near(pose.rotation.to_scaled_axis(), if index < 3 { Vec3::ZERO } else { want }, 0.005);
        near(state(&rig, joint).position, 0.8, 0.005);
    }
}

#[test]
fn a_lone_free_turn_of_a_generic_joint_goes_round_and_round() {
    let mut rig = Rig::space();
    let wheel = bob(&mut rig, Vec3::ZERO, 1.0);
    let axle =
        rig.spawn((Joint::generic(wheel, None, JointAxes::LOCKED.with_rot_z(Freedom::Free)).with_motor_speed(PI),));
    rig.run(150);
    near(rig.body(wheel).angular_velocity, Vec3::Z * PI, 1e-3);
    near(state(&rig, axle).position, FRAC_PI_2, 0.01);
}

/// The solver takes joints alone or in fours, so there are one and five.
#[test]
fn a_joint_reports_the_weight_and_the_moment_that_it_bears() {
    let joints: [fn(Joint) -> Joint; 5] = [
        |hinge| Joint::fixed(hinge.a, None).with_anchor(hinge.anchor.unwrap()),
        |hinge| hinge.with_axis(Vec3::Y),
        |hinge| hinge.with_limits([0.0, 1.0]),
        |hinge| hinge.with_motor_speed(0.0),
        |hinge| hinge.with_friction(50.0),
    ];
    for (kind, count) in [(SolverKind::Tgs, 1), (SolverKind::Tgs, 5), (SolverKind::Pgs, 5)] {
        for joint in joints {
            let mut rig = Rig::with(config(|config| config.solver.kind = kind));
            let spawn = |index| {
                let start = Vec3::Z * index as f32;
                let arm = arm(&mut rig, start);
                rig.spawn((joint(pin(arm).with_anchor(start)),))
            };
            let joints: Vec<Entity> = (0..count).map(spawn).collect();
            // Awake, and then asleep.
            for steps in [10, 200] {
                rig.run(steps);
                for &joint in &joints {
                    near(state(&rig, joint).force, Vec3::Y * 2.0 * G, 0.3);
                    near(state(&rig, joint).torque, Vec3::Z * 2.0 * G, 0.3);
                }
            }
        }
    }
}

/// Arms on hinges about Y, each of which bears the moment of its arm's weight: 2 kg at 1 m.
fn loaded_hinges(rig: &mut Rig, count: usize) -> Vec<Entity> {
    let spawn = |index| {
        let start = Vec3::Z * index as f32;
        let arm = arm(rig, start);
        rig.spawn((Joint::hinge(arm, None, start, Vec3::Y),))
    };
    (0..count).map(spawn).collect()
}

/// PhysX solves joints in batches of four and the remainder alone, and reports their torque in two ways.
#[test]
fn a_torque_depends_neither_on_batching_nor_on_other_systems() {
    let mut other = Rig::with(config(|config| config.solver.kind = SolverKind::Pgs));
    loaded_hinges(&mut other, 8);
    for count in 1..=13 {
        let mut rig = Rig::new();
        let hinges = loaded_hinges(&mut rig, count);
        rig.run(10);
        other.run(1);
        for hinge in hinges {
            near(state(&rig, hinge).torque, Vec3::Z * 2.0 * G, 0.3);
        }
    }
}

/// A joint that holds nothing has no rows, and PhysX then solves the whole of its batch one by one.
#[test]
fn a_torque_is_right_beside_a_joint_with_no_rows() {
    for before in 0..8 {
        let mut rig = Rig::new();
        let mut hinges = loaded_hinges(&mut rig, 8);
        let idle = hinges.remove(before);
        let arm = rig.edit::<Joint>(idle).a;
        rig.run(5);
        *rig.edit::<Joint>(idle) = Joint::generic(arm, None, JointAxes::FREE);
        rig.run(5);
        for hinge in hinges {
            near(state(&rig, hinge).torque, Vec3::Z * 2.0 * G, 0.3);
        }
    }
}

#[test]
fn a_joint_breaks_above_its_torque() {
    let mut rig = Rig::new();
    let [holds, snaps] = [(0.0, 21.0), (3.0, 18.0)].map(|(z, torque)| {
        let arm = arm(&mut rig, Vec3::Z * z);
        rig.spawn((Joint::fixed(arm, None).with_anchor(Vec3::Z * z).with_break_torque(torque),))
    });
    rig.run(30);
    assert_eq!((rig.world.contains(holds), rig.world.contains(snaps)), (true, false));
}

#[test]
fn bad_frames_and_axes_are_named() {
    let joint = Joint::generic(Entity::DANGLING, None, JointAxes::LOCKED);
    let zero = Quat::from_xyzw(0.0, 0.0, 0.0, 0.0);
    let faults = [
        joint.with_frame_b(JointFrame::new(Vec3::ZERO, zero)),
        joint.with_motor_rotation(Quat::NAN),
        joint.with_axes(JointAxes::LOCKED.with_y(Freedom::Limited([1.0, 0.0]))),
        joint.with_axes(JointAxes::LOCKED.with_rot_z(Freedom::Limited([0.0, 4.0]))),
    ];
    assert_eq!(
        faults.map(|joint| joint.validate().unwrap_err().field),
        ["frame_b", "motor_rotation", "axes.y", "axes.rot_z"]
    );
}

#[test]
fn a_hinge_is_drawn_with_a_fan_between_its_limits() {
    let mut rig = Rig::space();
    let (arm, mut lines) = (arm(&mut rig, Vec3::ZERO), Vec::new());
    rig.spawn((pin(arm).with_limits([-0.25, 1.0]),));
    rig.sync();
    rig.physics.debug_lines(DebugOptions::NONE.with_joints(true), &mut lines);
    // The frame's Y is the world's, and only the fan reaches this far.
    let rim = lines.iter().map(|line| line.to).filter(|point| (point.length() - 0.3).abs() < 1e-3);
    let angles: Vec<f32> = rim.map(|point| f32::atan2(-point.x, point.y)).collect();
    near(greatest(angles.iter().copied()), 1.0, 1e-3);
    near(greatest(angles.iter().map(|angle| -angle)), 0.25, 1e-3);
}

#[test]
fn a_restated_joint_keeps_its_zero() {
    let axes = JointAxes::LOCKED.with_rot_z(Freedom::Free);
    for joint in [pin(Entity::DANGLING), Joint::generic(Entity::DANGLING, None, axes).with_anchor(Vec3::ZERO)] {
        let (mut rig, mut joint) = (Rig::space(), joint.with_motor_target(0.5).with_motor_damping(30.0));
        joint.a = arm(&mut rig, Vec3::ZERO);
        let servo = rig.spawn((joint,));
        rig.run(10);
        let mut restated = rig.physics.restated_joint(servo).unwrap();
        restated.rebind();
        *rig.edit::<Joint>(servo) = restated;
        rig.run(120);
        near(rig.pos(joint.a), vec3(0.5f32.cos(), 0.5f32.sin(), 0.0), 0.01);
    }
}

#[test]
fn a_small_bob_on_a_long_arm_gains_no_energy() {
    for (size, length, lock) in [(0.3, 1.0), (0.1, 1.0), (0.02, 1.0), (0.05, 0.3), (0.2, 3.0), (0.1, 10.0)]
        .into_iter()
        .flat_map(|(size, length)| [LockedAxes::NONE, LockedAxes::ROT_X].map(|lock| (size, length, lock)))
    {
        let mut rig = Rig::new();
        let bob = rig.spawn((at(length, 0.0, 0.0), cube(size), RigidBody::dynamic().with_lock(lock)));
        rig.spawn((Joint::hinge(bob, None, Vec3::ZERO, Vec3::Z),));
        let top = greatest(rig.track(1800, |rig| rig.pos(bob).y));
        assert!(top < 0.02 * length, "{size} on {length}, {lock:?}: {top}");
    }
}

#[test]
fn a_joint_bears_the_whole_weight_of_what_rests_on_its_body() {
    let mut rig = Rig::new();
    let deck = Collider::cuboid(vec3(4.0, 0.2, 4.0));
    let deck = rig.spawn((Transform::IDENTITY, deck, RigidBody::dynamic().with_mass(50.0)));
    let mount = rig.spawn((Joint::fixed(deck, None),));
    for n in 0..3 {
        rig.spawn((at(0.0, 0.6 + n as f32, 0.0), cube(1.0), RigidBody::dynamic().with_mass(20.0)));
    }
    rig.run(300);
    near(rig.physics.joint_state(mount).unwrap().force.y, 110.0 * G, 30.0);
}

#[test]
fn a_stiff_servo_holds_a_boom_on_a_light_turret() {
    let mut rig = Rig::new();
    let turret = rig.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic().with_mass(200.0)));
    let boom =
        rig.spawn((at(3.0, 0.0, 0.0), Collider::cuboid(vec3(6.0, 0.3, 0.3)), RigidBody::dynamic().with_mass(100.0)));
    rig.spawn((Joint::hinge(turret, None, Vec3::ZERO, Vec3::Y),));
    let servo = Joint::hinge(boom, turret, Vec3::ZERO, Vec3::Z).with_motor_target(0.0);
    let servo = rig.spawn((servo.with_motor_stiffness(1e6).with_motor_damping(1e5),));
    rig.run(300);
    near(rig.physics.joint_state(servo).unwrap().position, -100.0 * G * 3.0 / 1e6, 3e-3);
}
