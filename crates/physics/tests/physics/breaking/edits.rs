//! A compound keeps its motion through edits.

use super::*;

/// A dumbbell of 10 kg that moves along X at 1 m/s and spins about Y at 2 rad/s, and its ends at ±3 m.
fn dumbbell(rig: &mut Rig) -> (Entity, [Entity; 2]) {
    let body = moving(10.0, Vec3::X).with_angular_velocity(Vec3::Y * 2.0).with_angular_drag(0.0);
    let bar = rig.spawn((Transform::IDENTITY, body));
    let ends = [3.0, -3.0].map(|x| rig.spawn((Parent(bar), at(x, 0.0, 0.0), cube(1.0))));
    rig.run(15);
    (bar, ends)
}

fn velocity_of_place(rig: &Rig, body: Entity, point: Vec3) -> Vec3 {
    rig.vel(body) + rig.body(body).angular_velocity.cross(point - rig.physics.center_of_mass(body).unwrap())
}

#[test]
fn what_remains_keeps_its_motion_when_a_child_goes_or_comes() {
    let mut rig = Rig::space();
    let (bar, [kept, lost]) = dumbbell(&mut rig);
    let velocity = velocity_of_place(&rig, bar, rig.pos(kept));
    rig.world.despawn(lost).unwrap();
    rig.sync();
    near(rig.vel(bar), velocity, 1e-4);
    rig.spawn((Parent(bar), at(0.0, 0.0, 5.0), cube(2.0)));
    rig.sync();
    near(velocity_of_place(&rig, bar, rig.pos(kept)), velocity, 1e-4);
}

#[test]
fn a_velocity_that_the_game_gives_with_the_edit_is_kept() {
    let mut rig = Rig::space();
    let (bar, [_, lost]) = dumbbell(&mut rig);
    rig.world.insert_one(lost, moving(1.0, Vec3::Z)).unwrap();
    rig.edit::<RigidBody>(bar).velocity = Vec3::Y;
    rig.sync();
    assert_eq!([rig.vel(bar), rig.vel(lost)], [Vec3::Y, Vec3::Z]);
}

#[test]
fn a_child_that_gets_a_body_starts_with_the_velocity_that_it_had() {
    let mut rig = Rig::space();
    let (bar, [_, child]) = dumbbell(&mut rig);
    rig.edit::<Collider>(child).offset = Vec3::Z;
    rig.sync();
    let velocity = velocity_of_place(&rig, bar, rig.pose(child).transform_point(Vec3::Z));
    rig.world.insert_one(child, RigidBody::dynamic()).unwrap();
    rig.sync();
    near(rig.vel(child), velocity, 1e-4);
    near(rig.body(child).angular_velocity, rig.body(bar).angular_velocity, 1e-4);
}

#[test]
fn detaching_keeps_the_pose_the_mass_and_the_momentum() {
    let mut rig = Rig::space();
    let (bar, [_, child]) = dumbbell(&mut rig);
    let position = rig.pos(child);
    let velocity = velocity_of_place(&rig, bar, position);
    rig.physics.detach(&mut rig.world, child).unwrap();
    assert!(!rig.world.satisfies::<&Parent>(child));
    near(rig.pos(child), position, 1e-5);
    near(rig.vel(child), velocity, 1e-4);
    near(mass(&rig, &[bar, child]), 10.0, 1e-4);
    near(momentum(&rig, &[bar, child]), Vec3::X * 10.0, 1e-3);
    assert!(rig.physics.detach(&mut rig.world, child).is_err());
}
