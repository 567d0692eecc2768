//! Bodies that are switched off and on.

use crate::fixture::*;

#[test]
fn a_disabled_body_is_not_there_and_goes_on_as_it_was() {
    let mut rig = Rig::space();
    let shot = rig.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic().with_velocity(Vec3::X)));
    rig.spawn((Parent(shot), at(0.0, 2.0, 0.0), cube(1.0)));
    rig.run(60);
    rig.edit::<RigidBody>(shot).enabled = false;
    rig.run(60);
    near(rig.pos(shot), Vec3::X, 1e-4);
    assert_eq!(rig.physics.cast_ray(vec3(1.0, 9.0, 0.0), Vec3::NEG_Y, 20.0, &Filter::default()), None);
    rig.edit::<RigidBody>(shot).enabled = true;
    rig.run(60);
    near(rig.pos(shot), Vec3::X * 2.0, 1e-4);
    near(rig.physics.cast_ray(vec3(2.0, 9.0, 0.0), Vec3::NEG_Y, 20.0, &Filter::default()).unwrap().distance, 6.5, 1e-4);
}

#[test]
fn what_slept_on_a_disabled_body_falls_and_its_joint_holds_again_when_it_is_back() {
    let mut rig = Rig::floor();
    let [low, high] = [0.5, 1.5].map(|y| rig.dynamic(at(0.0, y, 0.0), cube(1.0)));
    let lamp = rig.dynamic(at(9.0, 5.0, 0.0), cube(1.0));
    rig.spawn((Joint::ball(lamp, None, vec3(9.0, 6.0, 0.0)),));
    rig.run_until_asleep(high);
    for enabled in [false, true] {
        rig.edit::<RigidBody>(low).enabled = false;
        rig.edit::<RigidBody>(lamp).enabled = enabled;
        rig.run(90);
    }
    near(rig.pos(high).y, 0.5, 0.01);
    near(rig.pos(lamp).y, 5.0, 0.01);
}

/// Three cubes in a row along X, with a ball joint between each and the next.
fn row_of_three(rig: &mut Rig) -> [Entity; 3] {
    let cubes = [0.0, 1.0, 2.0].map(|x| rig.dynamic(at(x, 0.0, 0.0), cube(0.8)));
    rig.spawn((Joint::ball(cubes[0], cubes[1], Vec3::X * 0.5),));
    rig.spawn((Joint::ball(cubes[1], cubes[2], Vec3::X * 1.5),));
    cubes
}

#[test]
fn a_disabled_body_neither_follows_a_teleported_group_nor_holds_it_back() {
    let mut rig = Rig::space();
    let [first, second, disabled] = row_of_three(&mut rig);
    rig.edit::<RigidBody>(disabled).enabled = false;
    rig.run(2);
    rig.edit::<Transform>(first).position.z = 30.0;
    rig.run(30);
    near(rig.pos(first), vec3(0.0, 0.0, 30.0), 1e-3);
    near(rig.pos(second), vec3(1.0, 0.0, 30.0), 1e-3);
    near(rig.pos(disabled), vec3(2.0, 0.0, 0.0), 1e-6);
}

#[test]
fn a_body_that_is_enabled_in_the_tick_of_a_teleport_goes_along() {
    let mut rig = Rig::space();
    let [first, second, third] = row_of_three(&mut rig);
    rig.edit::<RigidBody>(second).enabled = false;
    rig.run(2);
    rig.edit::<Transform>(first).position.z = 30.0;
    rig.edit::<RigidBody>(second).enabled = true;
    rig.run(1);
    near(rig.pos(second), vec3(1.0, 0.0, 30.0), 1e-3);
    near(rig.pos(third), vec3(2.0, 0.0, 30.0), 1e-3);
}

/// A small body on a far pivot is given more inertia than its own, but only while that pivot holds it.
#[test]
fn a_joint_to_a_disabled_body_leaves_the_inertia_alone() {
    let mut rig = Rig::space();
    let bead = rig.spawn((Transform::IDENTITY, Collider::sphere(0.05), RigidBody::dynamic().with_mass(2.0)));
    let post = rig.dynamic(at(3.0, 0.0, 0.0), cube(1.0));
    rig.spawn((Joint::ball(bead, post, Vec3::X * 3.0),));
    rig.run(2);
    rig.edit::<RigidBody>(post).enabled = false;
    rig.run(1);
    let sphere_inertia = 0.4 * 2.0 * 0.05 * 0.05;
    rig.edit::<RigidBody>(bead).apply_angular_impulse(Vec3::Z * sphere_inertia);
    rig.run(1);
    near(rig.body(bead).angular_velocity, Vec3::Z, 0.01);
}

/// A group that hangs on something immovable gets more solver iterations, and a disabled body is no such thing.
#[test]
fn a_group_moves_exactly_as_if_its_joint_to_a_disabled_body_were_not_there() {
    let path = |with_joint: bool| {
        let mut rig = Rig::space();
        let heavy = RigidBody::dynamic().with_mass(50.0).with_velocity(Vec3::Y * 3.0);
        let heavy = rig.spawn((Transform::IDENTITY, cube(0.8), heavy));
        let light = rig.spawn((at(1.0, 0.0, 0.0), cube(0.8), RigidBody::dynamic().with_mass(2.0)));
        let disabled = rig.spawn((at(2.0, 0.0, 0.0), cube(0.8), RigidBody::dynamic().with_enabled(false)));
        rig.spawn((Joint::ball(heavy, light, Vec3::X * 0.5),));
        if with_joint {
            rig.spawn((Joint::ball(light, disabled, Vec3::X * 1.5),));
        }
        rig.track(60, |rig| rig.pos(light))
    };
    assert_eq!(path(true), path(false));
}

#[test]
fn edits_of_a_disabled_body_and_its_joint_do_not_wake_the_other_end() {
    let mut rig = Rig::floor();
    let sleeper = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
    let disabled = rig.spawn((at(5.0, 0.5, 0.0), cube(1.0), RigidBody::dynamic().with_enabled(false)));
    let hinge = rig.spawn((Joint::hinge(sleeper, disabled, vec3(0.5, 0.5, 0.0), Vec3::Y),));
    rig.run_until_asleep(sleeper);

    *rig.edit::<Collider>(disabled) = cube(0.5);
    rig.run(1);
    assert!(rig.body(sleeper).is_sleeping(), "a new collider woke it");
    rig.edit::<Joint>(hinge).motor_speed = Some(1.0);
    rig.run(1);
    assert!(rig.body(sleeper).is_sleeping(), "the motor woke it");
    rig.world.despawn(hinge).unwrap();
    rig.run(1);
    assert!(rig.body(sleeper).is_sleeping(), "the loss of the joint woke it");
}
