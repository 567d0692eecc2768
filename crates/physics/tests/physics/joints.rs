//! Joints, against the textbook.

use std::f32::consts::{PI, TAU};

use crate::fixture::*;

fn bob(rig: &mut Rig, position: Vec3, mass: f32) -> Entity {
    rig.spawn((Transform::from_position(position), Collider::sphere(0.1), RigidBody::dynamic().with_mass(mass)))
}

#[test]
fn a_pendulum_on_a_rod_ball_or_hinge_has_its_period() {
    let start = vec3(0.1f32.sin(), -(0.1f32.cos()), 0.0) * 3.0;
    let joints: [fn(Entity) -> Joint; 3] =
        [|a| Joint::rod(a, None), |a| Joint::ball(a, None, Vec3::ZERO), |a| Joint::hinge(a, None, Vec3::ZERO, Vec3::Z)];
    for joint in joints {
        let mut rig = Rig::new();
        let bob = bob(&mut rig, start, 1.0);
        rig.spawn((joint(bob),));
        let path = rig.track(200, |rig| rig.pos(bob));
        let crossing = path.iter().rposition(|point| point.x < 0.0).unwrap() + 1;
        near(crossing as f32 * DT, 0.75 * TAU * (3.0 / G).sqrt(), 2.0 * DT);
        path.iter().for_each(|point| near(point.length(), 3.0, 2e-3));
    }
}

#[test]
fn a_rope_is_slack_then_taut_and_a_spring_stretches_by_hookes_law() {
    let mut rig = Rig::new();
    let [roped, sprung, stiff] = [0.0, 5.0, 9.0].map(|x| bob(&mut rig, vec3(x, -1.0, 0.0), 3.0));
    let rope = rig.spawn((Joint::rope(roped, None, 4.0),));
    rig.spawn((Joint::spring(sprung, None, 60.0, 15.0).with_anchor_b(Vec3::X * 5.0),));
    rig.spawn((Joint::spring(stiff, None, 1e7, 0.0).with_anchor_b(Vec3::X * 9.0),));
    rig.run(30);
    near(rig.vel(roped).y, -0.5 * G, 0.01);
    near(greatest(rig.track(270, |rig| -rig.pos(roped).y)), 4.0, 0.01);
    near(rig.pos(sprung).y, -1.0 - 3.0 * G / 60.0, 0.01);
    near(rig.pos(stiff).y, -1.0, 1e-3);
    rig.edit::<Joint>(rope).length = Some(5.0);
    rig.run(120);
    near(rig.pos(roped).y, -5.0, 0.01);
}

#[test]
fn limits_and_motors_are_of_a_relative_to_b() {
    for (kind, sign) in
        [JointKind::Hinge, JointKind::Ball, JointKind::Slider].into_iter().flat_map(|kind| [(kind, 1.0), (kind, -1.0)])
    {
        let mut rig = Rig::space();
        let base = rig.spawn((at(0.0, 0.0, 1.0).with_rotation(Quat::from_rotation_x(1.0)), cube(1.0)));
        let part = rig.dynamic(Transform::IDENTITY, cube(1.5));
        let joint =
            Joint::new(kind, part, base).with_axis(Vec3::Y * 3.0).with_limits([-0.5, 1.0]).with_motor_speed(sign * 2.0);
        rig.spawn((joint,));
        let travel = |rig: &Rig| {
            if kind == JointKind::Slider { rig.pos(part).y } else { rig.pose(part).rotation.to_scaled_axis().y }
        };
        rig.run(12);
        near(travel(&rig), sign * 0.4, 0.03);
        rig.run(60);
        near(travel(&rig), if sign > 0.0 { 1.0 } else { -0.5 }, 0.01);
    }
}

#[test]
fn a_motor_has_only_its_force_and_changes_while_running() {
    let mut rig = Rig::space();
    let cart = bob(&mut rig, Vec3::ZERO, 4.0);
    let rail = rig.spawn((Joint::slider(cart, None, Vec3::NEG_X).with_motor_speed(9.0).with_motor_force(8.0),));
    rig.run(60);
    near(rig.vel(cart), Vec3::X * -2.0, 0.02);
    (rig.edit::<Joint>(rail).motor_speed, rig.edit::<Joint>(rail).motor_force) = (Some(0.005), None);
    rig.run(120);
    near(rig.vel(cart), Vec3::X * -0.005, 1e-4);
}

#[test]
fn a_swing_limit_stops_a_ball_joint() {
    let mut rig = Rig::new();
    let arm = rig.dynamic(at(1.0, 0.0, 0.0), Collider::cuboid(vec3(2.0, 0.2, 0.2)));
    let joint = rig.spawn((Joint::ball(arm, None, Vec3::ZERO).with_axis(Vec3::X),));
    rig.run(1);
    rig.edit::<Joint>(joint).swing_limit = Some(PI / 4.0);
    rig.run(120);
    near(rig.pos(arm), vec3(1.0, -1.0, 0.0).normalize(), 0.02);
}

#[test]
fn a_joint_breaks_above_its_force_and_is_removed() {
    let mut rig = Rig::new();
    let [light, heavy] = [(0.0, 9.0), (5.0, 11.5)].map(|(x, mass)| bob(&mut rig, Vec3::X * x, mass));
    let [holds, snaps] =
        [light, heavy].map(|a| rig.spawn((Name::new("weld"), Joint::fixed(a, None).with_break_force(100.0))));
    rig.run(60);
    assert_eq!(
        rig.steps_of(
            |event| matches!(*event, Event::JointBroke { joint, a, b: None, .. } if (joint, a) == (snaps, heavy))
        )
        .len(),
        1
    );
    assert_eq!((rig.world.contains(holds), rig.world.contains(snaps)), (true, false));
    near(rig.pos(light).y, 0.0, 1e-3);
    assert!(rig.pos(heavy).y < -4.0);
}

#[test]
fn a_sleeper_falls_when_its_joint_or_the_other_end_goes() {
    struct Tag;
    let endings: [fn(&mut Rig, Entity, Entity); 4] = [
        |rig, _, joint| rig.world.despawn(joint).unwrap(),
        |rig, _, joint| drop(rig.world.remove_one::<Joint>(joint)),
        |rig, hook, _| rig.world.despawn(hook).unwrap(),
        |rig, hook, _| drop(rig.world.remove_one::<RigidBody>(hook)),
    ];
    for (index, end) in endings.into_iter().enumerate() {
        let mut rig = Rig::new();
        let hook = rig.spawn((Transform::IDENTITY, RigidBody::kinematic()));
        let load = bob(&mut rig, Vec3::NEG_Y, 1.0);
        let joint = rig.spawn((Joint::rod(load, hook), Tag));
        rig.run_until_asleep(load);
        end(&mut rig, hook, joint);
        rig.run(60);
        near(rig.vel(load).y, -G, 0.01);
        assert_eq!((rig.world.satisfies::<&Joint>(joint), rig.world.satisfies::<&Tag>(joint)), (false, index > 0));
        assert_eq!(rig.problems, []);
    }
}

#[test]
fn a_joint_follows_a_moved_end_a_child_collider_and_a_change_of_kind() {
    let mut rig = Rig::new();
    let hook = rig.spawn((Transform::IDENTITY,));
    let body = rig.spawn((at(0.0, -3.0, 0.0), RigidBody::kinematic()));
    let ring = rig.spawn((at(0.0, 1.0, 0.0), Parent(body), cube(0.5)));
    rig.spawn((Joint::rope(ring, hook, 2.5),));
    rig.run(2);
    rig.edit::<RigidBody>(body).kind = BodyKind::Dynamic;
    rig.run_until_asleep(body);
    near(rig.pos(ring).y, -2.5, 0.01);
    rig.edit::<Transform>(hook).position.y = -1.0;
    rig.run(120);
    near(rig.pos(ring).y, -3.5, 0.01);
}

#[test]
fn a_chain_of_twenty_with_a_weight_twenty_times_a_link_stretches_under_five_percent() {
    for (rods, angle, exact) in [
        (false, 0.0, false),
        (false, PI / 2.0, false),
        (false, PI / 2.0, true),
        (true, 0.0, false),
        (true, PI / 4.0, false),
    ] {
        let mut rig = Rig::with(config(|config| config.exact = exact));
        let along = vec3(f32::sin(angle), -f32::cos(angle), 0.0) * 0.5;
        let mut links: Vec<Entity> = Vec::new();
        for n in 1..=21 {
            let place = Transform::from_position(along * n as f32).with_rotation(Quat::from_rotation_z(angle));
            let link = rig.spawn((
                place,
                Collider::capsule(0.1, 0.45),
                RigidBody::dynamic().with_mass(if n == 21 { 20.0 } else { 1.0 }),
            ));
            let above = links.last().copied();
            rig.spawn((if rods {
                Joint::rod(link, above)
            } else {
                Joint::ball(link, above, along * (n as f32 - 0.5))
            },));
            links.push(link);
        }
        let length = |rig: &Rig| links.windows(2).map(|pair| rig.pos(pair[0]).distance(rig.pos(pair[1]))).sum::<f32>();
        let longest = greatest(rig.track(300, length));
        assert!(longest < 10.0 * 1.05, "{rods}, {angle}, {exact}: {longest}");
    }
}

#[test]
fn a_bad_joint_is_a_problem() {
    let mut rig = Rig::new();
    let (load, gone) = (bob(&mut rig, Vec3::ZERO, 1.0), rig.spawn(()));
    rig.world.despawn(gone).unwrap();
    let joints = [
        Joint::fixed(load, load),
        Joint::fixed(load, gone),
        Joint::hinge(load, None, Vec3::ZERO, Vec3::ZERO),
        Joint::slider(load, None, Vec3::X).with_limits([1.0, 0.0]),
    ];
    joints.into_iter().for_each(|joint| _ = rig.spawn((joint,)));
    rig.run(10);
    assert_eq!(rig.problems.iter().map(|problem| &*problem.field).collect::<Vec<_>>(), ["b", "axis", "limits"]);
    assert_eq!(rig.world.query_mut::<&Joint>().into_iter().count(), 3, "the one to an entity that has gone goes too");
    near(rig.pos(load), Vec3::ZERO, 1e-3);
}

#[test]
fn limits_hold_at_and_past_half_a_turn() {
    for [low, high] in [[0.0, PI], [-1.0, 4.0], [2.0, 4.0]] {
        for motor_force in [None, Some(5.0)] {
            let mut rig = Rig::space();
            let door = rig.dynamic(at(1.0, 0.0, 0.0), cube(0.5));
            let mut hinge =
                Joint::hinge(door, None, Vec3::ZERO, Vec3::Z).with_limits([low, high]).with_motor_speed(4.0);
            hinge.motor_force = motor_force;
            rig.spawn((hinge,));
            rig.run_until_asleep(door);
            near(rig.pos(door), vec3(high.cos(), high.sin(), 0.0), 0.02);
        }
    }
}

#[test]
fn a_broken_joint_can_be_put_back_at_once() {
    let mut rig = Rig::space();
    let load = bob(&mut rig, Vec3::ZERO, 1.0);
    let weld = Joint::fixed(load, None).with_break_force(50.0);
    rig.world.insert_one(load, weld).unwrap();
    rig.run(3);
    rig.edit::<RigidBody>(load).apply_force(Vec3::X * 100.0);
    rig.run(1);
    assert!(!rig.world.satisfies::<&Joint>(load));
    rig.world.insert_one(load, weld).unwrap();
    rig.edit::<RigidBody>(load).acceleration = Vec3::Y;
    rig.run(60);
    near(rig.pos(load).y, 0.0, 1e-3);
}

#[test]
fn a_joint_can_leave_an_end_in_the_tick_that_the_end_loses_its_body() {
    let mut rig = Rig::new();
    let [old, new] = [0.0, 5.0].map(|x| bob(&mut rig, Vec3::X * x, 1.0));
    let weld = rig.spawn((Joint::fixed(old, None),));
    rig.run(1);
    rig.world.remove_one::<RigidBody>(old).unwrap();
    rig.edit::<Joint>(weld).a = new;
    rig.run(60);
    near(rig.pos(new).y, 0.0, 0.01);
}
