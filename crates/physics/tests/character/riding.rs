//! Ground that moves: platforms, rafts, lifts and parents.

use crate::fixture::*;

fn platform(stage: &mut Stage, body: RigidBody) -> Entity {
    let platform = stage.block(vec3(-3.0, -0.5, -3.0), vec3(3.0, 0.0, 3.0));
    stage.world.insert_one(platform, body).unwrap();
    stage.physics.sync(&mut stage.world);
    platform
}

#[test]
fn rides_a_platform_that_moves_and_turns_with_no_jitter() {
    for make in MAKES {
        let mut stage = Stage::empty(make);
        let platform = platform(&mut stage, RigidBody::kinematic());
        stage.put_feet(vec3(2.0, 0.0, 0.0));
        for time in (1..=300).map(|step| step as f32 * DT) {
            let position = vec3(4.0 * time, -0.25 - 3.0 * (3.0 * time).sin(), time.sin());
            let pose = Transform::from_position(position).with_rotation(Quat::from_rotation_y(2.0 * time));
            stage.edit(platform, |at: &mut Transform| *at = pose);
            stage.run_grounded(1);
            stage.expect_feet(pose.transform_point(vec3(2.0, 0.25, 0.0)), 1e-3);
            assert!(stage.world.get::<&Transform>(stage.hero).unwrap().rotation.dot(pose.rotation).abs() > 0.99999);
        }
    }
}

#[test]
fn is_carried_once_by_a_platform_that_is_also_its_parent() {
    for (stride, paused) in [(vec3(0.05, -0.02, 0.0), false), (Vec3::X * 0.4, false), (Vec3::X * 0.05, true)] {
        let mut stage = Stage::empty(Make::Boxes);
        let platform = platform(&mut stage, RigidBody::kinematic());
        stage.world.insert(stage.hero, (Parent(platform), Transform::from_xyz(0.0, 1.15, 0.0))).unwrap();
        stage.run(1);
        for _ in 0..60 {
            stage.edit(platform, |at: &mut Transform| at.position += stride);
            stage.physics.set_simulating(false);
            stage.run(usize::from(paused));
            stage.physics.set_simulating(true);
            stage.run_grounded(1);
        }
        stage.expect_feet(stride * 60.0, 1e-3);
    }
}

#[test]
fn a_jump_on_a_moving_platform_lands_where_it_began() {
    let mut stage = Stage::empty(Make::Boxes);
    let platform = platform(&mut stage, RigidBody::kinematic().with_velocity(vec3(5.0, 2.0, 0.0)));
    stage.run(5);
    stage.set(Character::jump);
    stage.run(100);
    stage.expect_feet(stage.position(platform) + Vec3::Y * 0.25, 0.01);
}

#[test]
fn rides_a_dynamic_body_without_holding_it_back() {
    let mut stage = Stage::empty(Make::Boxes);
    let raft = platform(&mut stage, RigidBody::dynamic().with_mass(200.0).with_gravity_scale(0.0));
    stage.run(5);
    stage.edit(raft, |body: &mut RigidBody| body.acceleration = vec3(2.0, 3.0, 0.0));
    stage.run_grounded(120);
    assert!(stage.position(raft).distance(vec3(4.0, 5.75, 0.0)) < 0.1, "{}", stage.position(raft));
    stage.expect_feet(stage.position(raft) + Vec3::Y * 0.25, 0.02);
}

#[test]
fn a_conveyor_carries_it() {
    let mut stage = Stage::empty(Make::Boxes);
    let belt = stage.ledge(-5.0, 0.0);
    stage.edit(belt, |collider: &mut Collider| collider.surface_velocity = Vec3::X * 2.0);
    stage.run_grounded(60);
    stage.expect_feet(Vec3::X * 2.0, 1e-3);
}

#[test]
fn a_wall_sweeps_it_off_a_platform_and_is_not_entered() {
    let mut stage = Stage::empty(Make::Boxes);
    platform(&mut stage, RigidBody::kinematic().with_velocity(Vec3::X * 2.0));
    stage.block(vec3(1.0, 0.1, -5.0), vec3(1.05, 3.0, 5.0));
    stage.run_grounded(60);
    stage.expect_feet(Vec3::X * 0.7, 1e-3);
}

#[test]
fn falls_when_its_ground_goes() {
    for despawn in [true, false] {
        let mut stage = Stage::empty(Make::Boxes);
        let floor = stage.ledge(-5.0, 0.0);
        stage.run(5);
        if despawn {
            stage.world.despawn(floor).unwrap();
        } else {
            stage.edit(floor, |at: &mut Transform| at.position.z += 100.0);
        }
        stage.run(60);
        stage.expect_feet(Vec3::NEG_Y * 0.5 * GRAVITY, 0.01);
    }
}

#[test]
fn is_still_carried_when_it_has_a_parent_and_the_game_nudges_it() {
    for nudge in [Vec3::Z * 0.01, Vec3::X * 0.01] {
        let mut stage = Stage::empty(Make::Boxes);
        let platform = platform(&mut stage, RigidBody::kinematic());
        let level = stage.world.spawn((Transform::IDENTITY,));
        [stage.hero, platform].into_iter().for_each(|part| stage.world.insert_one(part, Parent(level)).unwrap());
        stage.run(2);
        stage.edit(platform, |body: &mut RigidBody| body.velocity = Vec3::X);
        for _ in 0..60 {
            stage.edit(stage.hero, |at: &mut Transform| at.position += nudge);
            stage.run_grounded(1);
        }
        stage.expect_feet(Vec3::X + nudge * 60.0, 1e-3);
    }
}

#[test]
fn a_moving_platform_that_is_teleported_leaves_it_behind() {
    let mut stage = Stage::empty(Make::Boxes);
    let platform = platform(&mut stage, RigidBody::kinematic().with_velocity(Vec3::X));
    stage.run(6);
    stage.edit(platform, |at: &mut Transform| at.position.x += 100.0);
    stage.edit(platform, RigidBody::teleport);
    stage.run(1);
    assert!(!stage.grounded());
    near(stage.feet().x, 0.1, 0.02);
}

#[test]
fn cannot_drive_a_raft_by_pushing_its_rail() {
    let mut stage = Stage::empty(Make::Boxes);
    let raft = platform(&mut stage, RigidBody::dynamic().with_mass(200.0).with_gravity_scale(0.0));
    stage.world.spawn((Transform::from_xyz(1.0, 0.75, 0.0), Collider::cuboid(vec3(0.2, 1.0, 4.0)), Parent(raft)));
    stage.walk(3.0, 0.0);
    stage.run(120);
    near(stage.position(raft).x, 0.0, 1e-3);
    near(stage.feet().x, 0.6, 0.02);
}

#[test]
fn pushes_a_crate_against_the_way_that_the_deck_is_going() {
    let mut stage = Stage::empty(Make::Boxes);
    let deck = platform(&mut stage, RigidBody::kinematic().with_velocity(Vec3::X * 5.0));
    let body = RigidBody::dynamic().with_mass(2.0).with_velocity(Vec3::X * 5.0);
    let crate_ = stage.world.spawn((Transform::from_xyz(-0.81, 0.5, 0.0), Collider::cuboid(Vec3::ONE), body));
    stage.walk(-1.0, 0.0);
    stage.run(60);
    near(stage.position(crate_).x - stage.position(deck).x, -1.81, 0.15);
}

#[test]
fn a_jump_on_a_fast_lift_is_as_high_and_as_long_as_on_the_ground() {
    let mut stage = Stage::empty(Make::Boxes);
    let lift = platform(&mut stage, RigidBody::kinematic().with_velocity(Vec3::Y * 10.0));
    stage.run(5);
    stage.set(Character::jump);
    let (mut airborne, mut highest) = (0.0, 0.0_f32);
    stage.watch(120, |stage| {
        airborne += if stage.grounded() { 0.0 } else { DT };
        highest = highest.max(stage.feet().y - stage.position(lift).y - 0.25);
    });
    near(airborne, 2.0 * 5.0 / GRAVITY, 2.0 * DT);
    near(highest, 25.0 / (2.0 * GRAVITY), 0.01);
}

#[test]
fn has_coyote_time_off_a_rising_lift() {
    let mut stage = Stage::empty(Make::Boxes);
    platform(&mut stage, RigidBody::kinematic().with_velocity(Vec3::Y * 0.5));
    stage.walk(5.0, 0.0);
    stage.run(1);
    while stage.grounded() {
        stage.run(1);
    }
    stage.run(2);
    let from = stage.feet().y;
    stage.set(Character::jump);
    near(stage.peak(60) - from, 5.5 * 5.5 / (2.0 * GRAVITY), 0.01);
}
