//! Parents and children.

use std::f32::consts::FRAC_PI_2;

use crate::fixture::*;

#[test]
fn child_colliders_make_one_body_with_the_right_centre_and_inertia() {
    let mut rig = Rig::space();
    let body = rig.spawn((at(0.0, 5.0, 0.0), RigidBody::dynamic().with_density(6.0).with_angular_drag(0.0)));
    let arm = rig.spawn((at(1.0, 0.0, 0.0), Parent(body)));
    rig.spawn((at(-1.0, 0.0, 0.0), Parent(arm), cube(1.0)));
    let far = rig.spawn((at(3.0, 0.0, 0.0), Parent(arm), cube(1.0)));
    rig.spawn((at(0.0, 9.0, 0.0), Parent(body), cube(5.0).with_sensor(true)));
    // Each cube has 6·(1/6) about its own centre, and 6·2² about the common one.
    rig.edit::<RigidBody>(body).apply_angular_impulse(Vec3::Z * 50.0);
    rig.sync();
    assert_eq!((rig.body(body).total_mass(), rig.physics.body_of(far)), (12.0, Some(body)));
    near(rig.physics.center_of_mass(body).unwrap(), vec3(2.0, 5.0, 0.0), 1e-5);
    near(rig.body(body).angular_velocity, Vec3::Z, 1e-4);
    rig.edit::<Transform>(arm).position.x = 2.0;
    rig.sync();
    near(rig.physics.center_of_mass(body).unwrap().x, 3.0, 1e-5);
    rig.world.despawn(far).unwrap();
    rig.sync();
    assert_eq!(rig.body(body).total_mass(), 6.0);
}

#[test]
fn scale_mirror_and_rotation_pass_down_in_the_same_step() {
    for kind in [None, Some(BodyKind::Kinematic), Some(BodyKind::Dynamic)] {
        let mut rig = Rig::space();
        let parent = rig.spawn((Transform::IDENTITY,));
        kind.into_iter().for_each(|kind| rig.world.insert_one(parent, RigidBody::new(kind)).unwrap());
        let turned = at(3.0, 0.0, 0.0).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
        let child = rig.spawn((turned, Parent(parent), Collider::cuboid(vec3(1.0, 2.0, 3.0)).with_offset(Vec3::Y)));
        rig.run(1);
        *rig.edit::<Transform>(parent) =
            Transform::IDENTITY.with_rotation(Quat::from_rotation_y(FRAC_PI_2)).with_scale(vec3(-2.0, 5.0, 1.0));
        rig.run(1);
        // In the parent the box spans x from 1 to 3, y ±0.5 and z ±1.5.
        let bounds = rig.physics.bounds(child).unwrap();
        near(bounds.min, vec3(-1.5, -2.5, 2.0), 1e-4);
        near(bounds.max, vec3(1.5, 2.5, 6.0), 1e-4);
        near(rig.physics.cast_ray(Vec3::ZERO, Vec3::Z, 9.0, &Filter::default()).unwrap().distance, 2.0, 1e-4);
    }
}

#[test]
fn a_dynamic_child_falls_in_world_space_whatever_its_parent_does() {
    let mut rig = Rig::new();
    let spinning = RigidBody::dynamic().with_gravity_scale(0.0).with_velocity(Vec3::X).with_angular_velocity(Vec3::Z);
    let parent = rig.spawn((Transform::IDENTITY.with_scale(vec3(2.0, -1.0, 3.0)), spinning));
    let child = rig.spawn((at(0.0, 0.0, 3.0), Parent(parent), cube(0.1), RigidBody::dynamic()));
    let rider = rig.spawn((at(1.0, 0.0, 0.0), Parent(parent), cube(0.1), RigidBody::kinematic()));
    rig.run(60);
    near(rig.pos(child), vec3(0.0, -0.5 * G, 9.0), 0.1);
    assert!(rig.pose(child).rotation.angle_between(Quat::IDENTITY) < 2e-3);
    assert_eq!(rig.physics.overlap_point(rig.pos(rider), &Filter::default()), [rider]);
    assert_eq!(*rig.edit::<Transform>(rider), at(1.0, 0.0, 0.0));
}

#[test]
fn an_orphan_stays_where_it_is_and_a_tree_goes_together() {
    let mut rig = Rig::space();
    let parent = rig.spawn((at(5.0, 0.0, 0.0).with_scale(Vec3::splat(2.0)), RigidBody::dynamic()));
    let child = rig.spawn((at(1.0, 0.0, 0.0), Parent(parent), cube(1.0)));
    let grandchild = rig.spawn((at(0.0, 2.0, 0.0), Parent(child), cube(1.0)));
    rig.run(1);
    rig.world.despawn(parent).unwrap();
    rig.run(2);
    assert_eq!(*rig.edit::<Transform>(child), at(7.0, 0.0, 0.0).with_scale(Vec3::splat(2.0)));
    assert_eq!(rig.physics.overlap_point(vec3(7.9, 4.9, 0.0), &Filter::default()), [grandchild]);
    assert_eq!(rig.problems, []);
    despawn_tree(&mut rig.world, child);
    assert!(rig.world.is_empty());
}

#[test]
fn parent_and_child_can_swap_and_a_cycle_is_a_problem() {
    let mut rig = Rig::space();
    let top = rig.spawn((at(0.0, 0.0, 1.0), cube(1.0)));
    let first = rig.spawn((at(1.0, 0.0, 0.0), Parent(top), cube(1.0)));
    let second = rig.spawn((at(0.0, 1.0, 0.0), Parent(first), cube(1.0)));
    rig.run(1);
    (rig.edit::<Parent>(first).0, rig.edit::<Parent>(second).0) = (second, top);
    rig.run(1);
    assert_eq!(rig.physics.bounds(first).unwrap().center(), Vec3::ONE);
    rig.world.insert_one(top, Parent(first)).unwrap();
    rig.run(5);
    assert!(rig.problems.iter().any(|problem| (problem.entity, &*problem.field) == (top, "parent")));
    assert_eq!(rig.physics.bounds(first).unwrap().center(), Vec3::ONE);
    assert_eq!(world_transform(&rig.world, first), None);
}

#[test]
fn a_collider_can_leave_its_body_in_the_tick_that_the_body_is_despawned() {
    let mut rig = Rig::floor();
    let old = rig.spawn((at(0.0, 0.5, 0.0), RigidBody::dynamic()));
    let part = rig.spawn((Transform::IDENTITY, Parent(old), cube(1.0)));
    let load = rig.dynamic(at(0.0, 1.5, 0.0), cube(1.0));
    rig.run_until_asleep(load);
    rig.world.exchange_one::<Parent, _>(part, at(9.0, 0.5, 0.0)).unwrap();
    rig.world.despawn(old).unwrap();
    rig.run(60);
    assert_eq!(rig.physics.overlap_point(vec3(9.0, 0.5, 0.0), &Filter::default()), [part]);
    near(rig.pos(load).y, 0.5, 0.01);
}

#[test]
fn a_kinematic_child_jumps_with_a_body_that_is_teleported() {
    let mut rig = Rig::space();
    let car = rig.dynamic(Transform::IDENTITY, cube(1.0));
    let turret = rig.spawn((at(0.0, 2.0, 0.0), cube(1.0), RigidBody::kinematic(), Parent(car)));
    rig.run(2);
    rig.edit::<Transform>(car).position.x = 100.0;
    rig.run(1);
    assert_eq!(rig.physics.interpolated(turret, 0.5).unwrap().position.x, 100.0);
    assert_eq!(rig.physics.velocity(turret).unwrap().linear, Vec3::ZERO);
}

#[test]
fn a_contact_starts_over_when_its_collider_becomes_another_bodys() {
    let mut rig = Rig::floor();
    let truck = rig.spawn((at(0.0, 0.5, 0.0), RigidBody::dynamic()));
    let wheel = rig.spawn((Transform::IDENTITY, cube(1.0), Parent(truck)));
    rig.run(10);
    rig.world.insert_one(wheel, RigidBody::dynamic()).unwrap();
    rig.run(10);
    assert_eq!(rig.begins().iter().map(|contact| contact.body_b).collect::<Vec<_>>(), [truck, wheel]);
    assert_eq!(rig.steps_of(|event| matches!(event, Event::ContactEnd(end) if end.body_b == truck)), [11]);
}
