//! Bodies that are put to sleep, and bodies at rest that are disturbed.

use crate::fixture::*;

#[test]
fn bodies_are_spawned_asleep_in_the_second_level_too() {
    let mut rig = Rig::new();
    for _ in 0..2 {
        rig.world.clear();
        rig.add_floor();
        let crate_ = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
        rig.edit::<RigidBody>(crate_).sleep();
        rig.run(2);
        assert!(rig.body(crate_).is_sleeping());
    }
}

#[test]
fn a_body_that_is_parked_asleep_stays_there_and_its_contact_ends() {
    for steps in [10, 240] {
        let mut rig = Rig::floor();
        let crate_ = rig.dynamic(at(0.0, 0.5, 0.0), cube(1.0));
        rig.run(steps);
        rig.edit::<Transform>(crate_).position.y = 50.0;
        rig.edit::<RigidBody>(crate_).sleep();
        rig.run(30);
        assert_eq!(rig.pos(crate_).y, 50.0);
        assert_eq!(rig.steps_of(|event| matches!(event, Event::ContactEnd(_))), [u64::from(steps) + 1]);
    }
}

#[test]
fn a_raft_wakes_when_its_water_moves() {
    for as_child in [false, true] {
        let mut rig = Rig::new();
        let (place, region, water) = (at(0.0, -5.0, 0.0), cube(10.0), Field::new(FieldKind::Water));
        let tank = rig.spawn((place, RigidBody::kinematic()));
        match as_child {
            true => _ = rig.spawn((Transform::IDENTITY, region, water, Parent(tank))),
            false => rig.world.insert(tank, (region, water)).unwrap(),
        }
        let raft = rig.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic().with_density(500.0)));
        rig.run(5);
        rig.edit::<RigidBody>(raft).sleep();
        rig.run(5);
        rig.edit::<Transform>(tank).position.y -= 5.0;
        rig.run(30);
        near(rig.vel(raft).y, -0.5 * G, 0.2);
    }
}

#[test]
fn impulses_that_friction_holds_do_not_add_up() {
    let mut rig = Rig::floor();
    let crate_ = rig.spawn((at(0.0, 0.5, 0.0), cube(1.0), RigidBody::dynamic().with_can_sleep(false)));
    rig.run(200);
    // Friction takes up to 0.5 × 9.81 / 60 = 0.08 N·s in a step.
    for _ in 0..10 {
        rig.edit::<RigidBody>(crate_).apply_impulse(Vec3::X * 0.03);
        rig.run(200);
        near(rig.vel(crate_), Vec3::ZERO, 2e-3);
    }
    near(rig.pos(crate_).x, 0.0, 5e-3);
}

#[test]
fn a_body_that_is_put_to_sleep_among_others_never_moves_unseen() {
    for jointed in [true, false] {
        let mut rig = Rig::new();
        let [lower, upper] = [0.0, 1.0].map(|y| rig.dynamic(at(0.0, y, 0.0), cube(1.0)));
        rig.edit::<RigidBody>(upper).acceleration = Vec3::NEG_Y;
        if jointed {
            rig.spawn((Joint::fixed(lower, upper),));
        }
        rig.run(10);
        rig.edit::<RigidBody>(lower).sleep();
        rig.run(2);
        for gap in rig.track(30, |rig| rig.pos(upper).y - rig.pos(lower).y) {
            near(gap, 1.0, 0.05);
        }
        assert!(!rig.body(lower).is_sleeping());
    }
}

#[test]
fn a_whole_chain_can_be_put_to_sleep_in_mid_swing() {
    let mut rig = Rig::new();
    let links = [1.0, 2.0, 3.0].map(|x| rig.dynamic(at(x, 0.0, 0.0), cube(0.5)));
    for (index, &link) in links.iter().enumerate() {
        rig.spawn((Joint::ball(link, index.checked_sub(1).map(|above| links[above]), Vec3::X * (index as f32 + 0.5)),));
    }
    rig.run(10);
    let places = links.map(|link| rig.pos(link));
    links.iter().for_each(|&link| rig.edit::<RigidBody>(link).sleep());
    rig.run(30);
    assert_eq!(links.map(|link| (rig.pos(link), rig.body(link).is_sleeping())), places.map(|place| (place, true)));
    rig.edit::<RigidBody>(links[0]).wake();
    rig.run(1);
    near(rig.pos(links[2]), places[2], 0.01);
}
