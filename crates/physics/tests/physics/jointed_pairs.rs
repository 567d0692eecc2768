//! What a joint does to its bodies besides holding them: whether they collide, and when they wake.

use crate::fixture::*;

#[test]
fn joined_bodies_collide_only_if_the_joint_says_so() {
    let mut rig = Rig::new();
    let base = rig.spawn((Transform::IDENTITY, cube(2.0)));
    let part = rig.dynamic(at(0.0, 2.0, 0.0), cube(1.0));
    let rail = rig.spawn((Joint::slider(part, base, Vec3::Y).with_collide(true),));
    rig.run(60);
    near(rig.pos(part).y, 1.5, 0.01);
    rig.edit::<Joint>(rail).collide = false;
    rig.run(60);
    assert!(rig.pos(part).y < -2.0);
}

#[test]
fn bodies_that_overlap_collide_again_however_their_joint_ends() {
    let endings: [fn(&mut Rig, Entity, Entity); 6] = [
        |rig, _, handle| rig.world.insert_one(handle, RigidBody::dynamic()).unwrap(),
        |rig, joint, _| rig.world.despawn(joint).unwrap(),
        |rig, joint, _| rig.edit::<Joint>(joint).collide = true,
        |rig, joint, _| rig.edit::<Joint>(joint).b = None,
        |rig, _, handle| rig.world.despawn(handle).unwrap(),
        |rig, _, handle| _ = rig.world.remove_one::<Parent>(handle).unwrap(),
    ];
    for (index, end) in endings.into_iter().enumerate() {
        let mut rig = Rig::new();
        let base = rig.spawn((Transform::IDENTITY, cube(2.0)));
        let part = rig.dynamic(at(0.0, 1.5, 0.0), cube(1.0));
        let handle = rig.spawn((Transform::IDENTITY, Parent(part)));
        let joint = rig.spawn((Joint::slider(handle, base, Vec3::Y),));
        rig.run(12);
        assert!(rig.pos(part).y < 1.35);
        end(&mut rig, joint, handle);
        rig.run(120);
        assert!((rig.pos(part).y - 1.5).abs() < 0.01, "ending {index}: {}", rig.pos(part));
    }
}

#[test]
fn one_joint_of_several_is_enough_to_keep_a_pair_from_colliding() {
    let edits: [fn(&mut Rig, [Entity; 3], Entity); 4] = [
        |_, _, _| {},
        |rig, joints, _| rig.world.despawn(joints[0]).unwrap(),
        |rig, joints, _| rig.world.despawn(joints[1]).unwrap(),
        |rig, _, part| rig.edit::<Collider>(part).friction = 0.1,
    ];
    for (edit, order) in
        edits.into_iter().flat_map(|edit| [[true, false, false], [false, false, true]].map(|order| (edit, order)))
    {
        let mut rig = Rig::new();
        let base = rig.spawn((Transform::IDENTITY, cube(2.0)));
        let part = rig.dynamic(at(0.0, 2.0, 0.0), cube(1.0));
        let joints = order.map(|collide| rig.spawn((Joint::slider(part, base, Vec3::Y).with_collide(collide),)));
        rig.run(6);
        edit(&mut rig, joints, part);
        rig.run(54);
        near(rig.pos(part).y, 2.0 - 0.5 * G, 0.1);
    }
}

#[test]
fn a_sleeper_falls_when_the_part_that_it_hung_by_leaves_it() {
    let mut rig = Rig::new();
    let lamp = rig.dynamic(at(0.0, -1.0, 0.0), cube(0.5));
    let hook = rig.spawn((Transform::IDENTITY, Parent(lamp)));
    rig.spawn((Joint::rope(hook, None, 1.0),));
    rig.run_until_asleep(lamp);
    rig.world.remove_one::<Parent>(hook).unwrap();
    rig.run(60);
    near(rig.vel(lamp).y, -G, 0.01);
}

#[test]
fn a_new_length_of_step_wakes_no_jointed_body() {
    let mut rig = Rig::new();
    let lamp = rig.dynamic(at(0.0, -1.0, 0.0), cube(0.5));
    rig.spawn((Joint::rope(lamp, None, 1.0),));
    rig.run_until_asleep(lamp);
    rig.physics.fixed_update(&mut rig.world, 0.02).unwrap();
    assert!(rig.body(lamp).is_sleeping());
}

#[test]
fn a_ropes_anchor_follows_the_scale() {
    let mut rig = Rig::new();
    let lamp = rig.dynamic(at(0.0, -1.5, 0.0), cube(1.0));
    rig.spawn((Joint::rope(lamp, None, 1.0).with_anchor_a(Vec3::Y * 0.5),));
    rig.run(5);
    rig.edit::<Transform>(lamp).scale = Vec3::splat(2.0);
    rig.run(120);
    near(rig.pos(lamp).y, -2.0, 0.01);
}
