//! Joints that hold a character.

use crate::fixture::*;

const PIVOT: Vec3 = vec3(0.0, 3.9, 0.0);

/// Each kind of joint that holds a body up, from `hero` to the world.
fn hangers(hero: Entity) -> [Joint; 6] {
    [
        Joint::rope(hero, None, 3.0).with_anchor_b(PIVOT),
        Joint::rod(hero, None).with_anchor_b(PIVOT),
        Joint::fixed(hero, None),
        Joint::ball(hero, None, PIVOT),
        Joint::hinge(hero, None, PIVOT, Vec3::Z),
        Joint::slider(hero, None, Vec3::X),
    ]
}

#[test]
fn each_kind_holds_it_and_reports_its_weight() {
    // With no mass, it hangs as a person of 80 kg does.
    for (mass, weight) in [(None, 80.0 * GRAVITY), (Some(50.0), 50.0 * GRAVITY)] {
        for index in 0..6 {
            let mut stage = Stage::empty(Make::Boxes);
            stage.set(|hero| hero.mass = mass);
            let joint = stage.world.spawn((hangers(stage.hero)[index],));
            stage.run(30);
            stage.expect_feet(Vec3::ZERO, 0.01);
            near(stage.physics.joint_state(joint).unwrap().force.y, weight, 0.01 * weight);
        }
    }
}

#[test]
fn each_kind_breaks_past_its_limit_and_not_below() {
    for (limit, breaks) in [(700.0, true), (900.0, false)] {
        for index in 0..6 {
            let mut stage = Stage::empty(Make::Boxes);
            stage.set(|hero| hero.mass = Some(80.0));
            stage.world.spawn((hangers(stage.hero)[index].with_break_force(limit),));
            let mut count = 0;
            let is_break = |event: &&Event| matches!(event, Event::JointBroke { .. });
            stage.watch(30, |stage| count += stage.physics.events().iter().filter(is_break).count());
            assert_eq!((count, stage.feet().y < -1.0), (usize::from(breaks), breaks), "joint {index}");
        }
    }
}

#[test]
fn it_swings_about_a_pivot_and_only_in_the_plane_of_a_hinge() {
    for (index, is_hinge) in [(3, false), (4, true)] {
        let mut stage = Stage::empty(Make::Boxes);
        stage.world.spawn((hangers(stage.hero)[index],));
        stage.set(|hero| hero.velocity = vec3(2.0, 0.0, 2.0));
        let speed_squared = if is_hinge { 4.0 } else { 8.0 };
        near(stage.peak(70), speed_squared / (2.0 * GRAVITY), 0.02);
        near(stage.position(stage.hero).distance(PIVOT), 3.0, 0.005);
        assert_eq!(stage.feet().z.abs() < 1e-3, is_hinge);
    }
}

#[test]
fn it_runs_down_a_slider_to_its_limit() {
    let mut stage = Stage::empty(Make::Boxes);
    let axis = vec3(0.8, -0.6, 0.0);
    stage.world.spawn((Joint::slider(stage.hero, None, axis).with_limits([0.0, 5.0]),));
    stage.run(60);
    stage.expect_feet(axis * 0.5 * 0.6 * GRAVITY, 0.05);
    stage.run(60);
    stage.expect_feet(axis * 5.0, 0.01);
}

#[test]
fn a_joint_keeps_it_to_a_plane_in_which_it_walks_and_jumps_freely() {
    let mut stage = Stage::new();
    stage.world.spawn((Joint::generic(stage.hero, None, JointAxes::FREE.with_z(Freedom::Locked)),));
    stage.walk(2.0, 1.0);
    stage.set(Character::jump);
    stage.run(30);
    stage.walk(-2.0, 1.0);
    stage.run(60);
    stage.expect_feet(Vec3::NEG_X, 0.01);
}

#[test]
fn a_heavy_body_takes_it_along_and_a_light_one_is_carried() {
    for (mass, speed) in [(320.0, 4.0), (2.0, 0.0)] {
        let mut stage = Stage::empty(Make::Boxes);
        stage.physics.set_gravity(Vec3::ZERO).unwrap();
        stage.set(|hero| hero.mass = Some(80.0));
        let body = RigidBody::dynamic().with_mass(mass).with_velocity(Vec3::X * 5.0);
        let other = stage.world.spawn((Transform::from_xyz(1.0, 0.9, 0.0), body, Collider::sphere(0.5)));
        stage.world.spawn((Joint::fixed(stage.hero, other),));
        stage.run(30);
        near(stage.velocity(stage.hero).x, speed, 0.05);
        near(stage.position(other).x - stage.feet().x, 1.0, 0.02);
    }
}

#[test]
fn a_pulley_trades_its_weight_against_a_counterweight() {
    for (hero_is_a, counterweight) in [(true, 40.0_f32), (true, 160.0), (false, 40.0), (false, 160.0)] {
        let mut stage = Stage::empty(Make::Boxes);
        stage.set(|hero| hero.mass = Some(80.0));
        let body = RigidBody::dynamic().with_mass(counterweight);
        let weight = stage.world.spawn((Transform::from_xyz(3.0, 0.9, 0.0), body, Collider::sphere(0.2)));
        let mut ends = [(stage.hero, Vec3::Y * 9.0), (weight, vec3(3.0, 9.0, 0.0))];
        ends.rotate_left(usize::from(!hero_is_a));
        let pulley = stage.world.spawn((Joint::pulley(ends[0].0, ends[1].0, ends[0].1, ends[1].1),));
        stage.run(60);
        // This is Atwood's machine.
        let acceleration = GRAVITY * (counterweight - 80.0) / (counterweight + 80.0);
        near(stage.velocity(stage.hero).y, acceleration, 0.1);
        near(stage.physics.joint_state(pulley).unwrap().force.y, 80.0 * (GRAVITY + acceleration), 10.0);
    }
}
