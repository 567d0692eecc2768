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
        near(rig.vel(crate_), Vec3::ZERO, 0.2 * 0.03);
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

/// A bullet of 0.1 kg at 300 m/s has 30 N·s. It reaches its mark in a different step of each run.
#[test]
fn a_sleeper_has_a_bullets_momentum_in_the_step_of_the_hit() {
    for exact in [false, true] {
        for start in 0..14 {
            let mut rig = Rig::with(config(|config| (config.gravity, config.exact) = (Vec3::ZERO, exact)));
            let mark = rig.dynamic(Transform::IDENTITY, cube(1.0));
            rig.edit::<RigidBody>(mark).sleep();
            let bullet = RigidBody::dynamic().with_mass(0.1).with_ccd(true).with_velocity(Vec3::X * 300.0);
            let bullet = rig.spawn((at(-3.0 - 5.0 * start as f32, 0.0, 0.0), Collider::sphere(0.05), bullet));
            for _ in 0..20 {
                rig.run(1);
                near(0.1 * rig.vel(bullet).x + rig.vel(mark).x, 30.0, 0.01);
                assert_eq!(rig.body(mark).is_sleeping(), rig.vel(mark) == Vec3::ZERO);
                let face = rig.physics.cast_ray(Vec3::X * 99.0, -Vec3::X, 999.0, &Filter::default().excluding(bullet));
                near(face.unwrap().point.x, rig.pos(mark).x + 0.5, 1e-3);
            }
            near(rig.vel(mark).x, 30.0 / 1.1, 1.0);
        }
    }
}

/// Friction has no time to act in the step of the hit.
#[test]
fn a_still_stack_has_a_bullets_momentum_in_the_step_of_the_hit() {
    for can_sleep in [true, false] {
        let mut rig = Rig::floor();
        let crate_body = RigidBody::dynamic().with_can_sleep(can_sleep);
        let stack = [0.5, 1.5, 2.5].map(|y| rig.spawn((at(0.0, y, 0.0), cube(1.0), crate_body.clone())));
        rig.run(240);
        assert_eq!(rig.body(stack[1]).is_sleeping(), can_sleep);
        let bullet = RigidBody::dynamic().with_mass(0.1).with_ccd(true).with_velocity(Vec3::X * 300.0);
        let bullet = rig.spawn((at(-3.0, 1.5, 0.0), Collider::sphere(0.05), bullet));
        rig.run(1);
        near(rig.vel(bullet).x, 30.0 / 1.1, 0.1);
        near(rig.vel(stack[1]).x, 30.0 / 1.1, 0.1);
        // They meet after 2.45 m of the bullet's 5, and go on together.
        near(rig.pos(stack[1]).x, 30.0 / 1.1 * (DT - 2.45 / 300.0), 0.02);
    }
}
