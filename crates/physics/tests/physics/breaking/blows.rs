//! What gives way takes only its strength.

use fastrand::Rng;
use proptest::prelude::*;

use super::*;
use crate::random_edits::seeded;

proptest! {
    #![proptest_config(seeded(24))]

    /// The pane is static, so all the momentum that goes missing went into breaking it.
    #[test]
    fn a_pane_takes_its_strength_from_a_blow_and_adds_no_energy(seed: u64) {
        let (random, mut rig) = (&mut Rng::with_seed(seed), Rig::space());
        let speed = 4.0 + 40.0 * random.f32();
        let strength = 200.0 * speed * (0.02 + 0.15 * random.f32());
        let shape = if random.bool() { Collider::sphere(0.3) } else { Collider::cuboid(vec3(2.0, 0.6, 1.0)) };
        let ram = rig.spawn((at(-2.0 - random.f32(), 0.0, 0.0), shape, moving(200.0, Vec3::X * speed)));
        let glass = Collider::cuboid(vec3(0.02, 2.0, 2.0)).with_density(500.0);
        let pane = rig.spawn((at(0.0, 0.0, 0.0), glass, Breakable::new(strength)));
        rig.run(50);
        assert!(rig.events.iter().any(|(_, event)| {
            matches!(*event, Event::Broke { entity, by, point, .. } if entity == pane && by == Some(ram) && point.length() < 0.7)
        }));
        let bodies = [pieces(&rig, pane), vec![ram]].concat();
        near(momentum(&rig, &bodies).x, 200.0 * speed - strength, 0.05 * strength);
        let energy: f32 = bodies.iter().map(|&body| 0.5 * mass(&rig, &[body]) * rig.vel(body).length_squared()).sum();
        assert!(energy < 0.5 * 200.0 * (speed - 0.95 * strength / 200.0).powi(2));
    }

    #[test]
    fn a_crate_that_breaks_by_its_fall_throws_nothing_up_and_loses_nothing_through_the_ground(seed: u64) {
        let (random, mut rig) = (&mut Rng::with_seed(seed), Rig::new());
        rig.spawn((Transform::IDENTITY, sheet(60.0, 4), Collider::triangles()));
        let height = 2.0 + 10.0 * random.f32();
        let pose = at(1.0, height, 2.0).with_rotation(Quat::from_scaled_axis(random_vector(random)));
        let falling = rig.spawn((pose, cube(0.6), moving(5.0, Vec3::ZERO), Breakable::new(4.0)));
        for _ in 0..130 {
            rig.run(1);
            for piece in pieces(&rig, falling) {
                assert!((-0.05..1.2).contains(&rig.pos(piece).y), "at {} from {height} m", rig.pos(piece));
            }
        }
        assert_eq!(break_count(&rig), 1);
    }
}

#[test]
fn a_blow_below_the_strength_is_an_ordinary_one_and_only_the_weaker_side_breaks() {
    let mut rig = Rig::space();
    let wall = rig.spawn((at(0.0, 0.0, 0.0), Collider::cuboid(vec3(0.5, 9.0, 9.0)), Breakable::new(110.0)));
    let brick = rig.spawn((at(-1.0, 0.0, 0.0), cube(0.5), moving(20.0, Vec3::X * 5.0)));
    let jar = rig.spawn((at(-1.0, 3.0, 0.0), cube(0.5), moving(100.0, Vec3::X * 5.0), Breakable::new(40.0)));
    while !rig.physics.is_giving_way(jar) {
        assert!(rig.physics.step_count() < 30);
        rig.run(1);
    }
    rig.world.despawn(jar).unwrap();
    rig.run(10);
    assert!(rig.world.contains(wall) && rig.vel(brick).x < 0.01);
}

#[test]
fn a_steady_load_breaks_only_above_the_strength() {
    for (fraction, breaks) in [(0.8, 0), (1.2, 1)] {
        let mut rig = Rig::new();
        rig.spawn((
            at(0.0, -0.1, 0.0),
            Collider::cuboid(vec3(3.0, 0.2, 3.0)),
            Breakable::new(50.0 * G * DT / fraction),
        ));
        rig.spawn((at(0.0, 0.5, 0.0), cube(1.0), moving(50.0, Vec3::ZERO)));
        rig.run(60);
        assert_eq!(break_count(&rig), breaks, "{fraction}");
    }
}

#[test]
fn a_post_comes_loose_whole() {
    let mut rig = Rig::space();
    let pole = Collider::cuboid(vec3(0.1, 2.0, 0.1)).with_density(500.0);
    let post = rig.spawn((at(0.0, 0.0, 0.0), pole, Breakable::new(100.0).with_whole(true)));
    let car = rig.spawn((at(-2.0, 0.0, 0.0), cube(1.0), moving(1000.0, Vec3::X * 8.0)));
    rig.run(30);
    near(mass(&rig, &[post]), 10.0, 0.01);
    near(momentum(&rig, &[car, post]).x, 7900.0, 5.0);
    assert!(rig.edit::<Breakable>(post).gave_way && break_count(&rig) == 1);
}

#[test]
fn a_joint_passes_no_more_than_its_breaking_force() {
    let joints: [fn(Entity) -> Joint; 3] = [
        |panel| Joint::fixed(panel, None),
        |panel| Joint::new(JointKind::Ball, panel, None),
        |panel| Joint::new(JointKind::Hinge, panel, None),
    ];
    for (joint, height) in joints.into_iter().flat_map(|joint| [(joint, 0.0), (joint, 0.4)]) {
        let mut rig = Rig::space();
        let ball = rig.spawn((at(-1.0, height, 0.0), Collider::sphere(0.3), moving(50.0, Vec3::X * 6.0)));
        let panel = rig.spawn((at(0.0, 0.0, 0.0), Collider::cuboid(vec3(0.3, 2.0, 2.0)), moving(10.0, Vec3::ZERO)));
        rig.spawn((joint(panel).with_break_force(100.0),));
        rig.run(30);
        assert_eq!(rig.steps_of(|event| matches!(event, Event::JointBroke { .. })).len(), 1);
        near(momentum(&rig, &[ball, panel]).x, 300.0 - 100.0 * DT, 2.0);
    }
}

/// The angular momentum about the foot changes only by the joint's torque.
#[test]
fn a_joint_passes_no_more_than_its_breaking_torque_and_holds_less() {
    let mut rig = Rig::space();
    let post = rig.spawn((at(0.0, 1.0, 0.0), Collider::cuboid(vec3(0.2, 2.0, 0.2)), moving(10.0, Vec3::ZERO)));
    let mut weld = Joint::fixed(post, None).with_break_torque(300.0);
    weld.anchor = Some(Vec3::ZERO);
    let weld = rig.spawn((weld,));
    for step in 0..120 {
        rig.edit::<RigidBody>(post).apply_force(Vec3::X * 270.0 * (step as f32 / 60.0).min(1.0));
        rig.run(1);
    }
    near(rig.physics.joint_state(weld).unwrap().torque.length(), 270.0, 8.0);
    near(rig.pos(post), Vec3::Y, 0.01);
    rig.edit::<RigidBody>(post).apply_impulse(Vec3::X * 50.0);
    rig.run(1);
    assert!(!rig.world.contains(weld));
    let own_moment = 10.0 * (4.0 + 0.04) / 12.0;
    near(10.0 * rig.vel(post).x - own_moment * rig.body(post).angular_velocity.z, 50.0 - 300.0 * DT, 3.0);
}

#[test]
fn a_hinge_at_its_limit_passes_no_more_than_its_breaking_force() {
    for speed in [3.0, 5.0, 10.0] {
        let mut rig = Rig::space();
        let door = rig.spawn((at(0.0, 1.0, 0.6), Collider::cuboid(vec3(0.08, 2.0, 1.2)), moving(40.0, Vec3::ZERO)));
        rig.spawn((Joint::hinge(door, None, Vec3::Y, Vec3::Y).with_limits([-0.01, 0.01]).with_break_force(5000.0),));
        let boulder = rig.spawn((at(-1.0, 1.0, 0.6), Collider::sphere(0.35), moving(200.0, Vec3::X * speed)));
        rig.run(20);
        assert_eq!(rig.steps_of(|event| matches!(event, Event::JointBroke { .. })).len(), 1);
        // The blow may be split over two steps.
        near(momentum(&rig, &[boulder, door]).x, 200.0 * speed - 5000.0 * DT, 5000.0 * DT);
    }
}

/// A load that is let go at rest pulls with at most twice its weight.
#[test]
fn a_welded_beam_holds_a_load_that_it_is_rated_for() {
    for load in [100.0, 300.0] {
        let mut rig = Rig::new();
        let mut last = None;
        for x in [0.0, 1.0, 2.0, 3.0] {
            let block =
                rig.spawn((at(x + 0.5, 0.0, 0.0), Collider::cuboid(vec3(1.0, 0.3, 0.3)), moving(20.0, Vec3::ZERO)));
            let weld = Joint::fixed(block, last.replace(block)).with_anchor(Vec3::X * x);
            rig.spawn((weld.with_break_force(4.0 * (load + 80.0) * G),));
        }
        let weight = rig.spawn((at(3.5, 0.4, 0.0), cube(0.5), moving(load, Vec3::ZERO)));
        rig.run(60);
        near(rig.pos(weight).y, 0.4, 0.02);
    }
}

#[test]
fn a_wheel_loses_only_the_strength_of_what_it_breaks() {
    let speed_after = |slat: Option<(f32, Vec3)>| {
        let mut rig = Rig::floor();
        let car = rig.car(crate::vehicles::plain(), 20.0);
        if let Some((x, size)) = slat {
            let wood = Collider::cuboid(size).with_density(100.0);
            rig.spawn((at(x, 0.5 * size.y, 6.0), wood, Breakable::new(30.0).with_pieces(4)));
        }
        rig.run(30);
        assert_eq!(break_count(&rig), slat.iter().len());
        rig.vel(car).z
    };
    let free = speed_after(None);
    // Only a tyre meets the first, and the second passes under the body. Each weighs under 5 kg.
    for slat in [(0.93, vec3(0.15, 1.2, 0.03)), (0.0, vec3(4.0, 0.39, 0.03))] {
        // The car also throws the shards ahead, and then bumps over them.
        near(speed_after(Some(slat)), free, 1.0);
    }
}

/// Besides the strength, a real bullet loses only what it gives to the plug of glass in its way, which is under 1 g.
#[test]
fn a_bullet_goes_on_through_a_window() {
    for count in [4, 12, 50] {
        let mut rig = Rig::space();
        let bullet = rig.spawn((at(-3.0, 0.1, 0.2), Collider::sphere(0.0045), moving(0.008, Vec3::X * 360.0)));
        let glass = Collider::cuboid(vec3(0.004, 1.0, 1.0)).with_density(2500.0);
        rig.spawn((at(0.0, 0.0, 0.0), glass, Breakable::new(0.5).with_pieces(count)));
        rig.run(10);
        assert_eq!(break_count(&rig), 1);
        near(rig.vel(bullet), Vec3::X * (360.0 - 0.5 / 0.008), 30.0);
    }
}
