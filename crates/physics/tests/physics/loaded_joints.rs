//! Welds, chains, limits and servos under loads that the default iterations alone would not hold.

use crate::fixture::*;

fn block(rig: &mut Rig, position: Vec3, size: Vec3, mass: f32) -> Entity {
    rig.spawn((Transform::from_position(position), Collider::cuboid(size), RigidBody::dynamic().with_mass(mass)))
}

#[test]
fn a_beam_of_welded_blocks_is_straight() {
    for (count, length) in [(8, 0.4), (16, 0.4), (8, 0.05)] {
        let mut rig = Rig::new();
        let mut last = None;
        for index in 0..count {
            let block = block(&mut rig, Vec3::X * length * index as f32, vec3(1.0, 0.5, 0.5) * length, 6.0);
            rig.spawn((Joint::fixed(block, last.replace(block)),));
        }
        rig.run(90);
        near(rig.pos(last.unwrap()).y / (length * count as f32), 0.0, 0.01);
    }
}

#[test]
fn a_light_foot_lands_under_a_heavy_deck_whichever_is_first() {
    let ends = [false, true].map(|is_swapped| {
        let mut rig = Rig::floor();
        let deck = block(&mut rig, vec3(0.0, 1.5, 0.0), vec3(1.4, 0.4, 2.6), 400.0);
        let foot = block(&mut rig, vec3(2.0, 1.0, 0.5), Vec3::splat(0.3), 4.0);
        rig.spawn((if is_swapped { Joint::fixed(foot, deck) } else { Joint::fixed(deck, foot) },));
        assert!(greatest(rig.track(90, |rig| rig.vel(foot).length())) < 5.0);
        rig.pos(foot)
    });
    near(ends[0], ends[1], 0.02);
}

/// Eight beads on ropes of 0.3 m, the last of them the heavy one.
fn rope_chain(rig: &mut Rig, direction: Vec3, bead: f32, weight: f32) -> Vec<Entity> {
    let mut beads = Vec::new();
    for index in 1..=8 {
        let body = RigidBody::dynamic().with_mass(if index == 8 { weight } else { bead });
        let bead = rig.spawn((Transform::from_position(direction * 0.3 * index as f32), Collider::sphere(0.04), body));
        rig.spawn((Joint::rope(bead, beads.last().copied(), 0.3),));
        beads.push(bead);
    }
    beads
}

fn stretch(rig: &Rig, beads: &[Entity]) -> f32 {
    let between: f32 = beads.windows(2).map(|pair| rig.pos(pair[0]).distance(rig.pos(pair[1]))).sum();
    (rig.pos(beads[0]).length() + between) / 2.4 - 1.0
}

#[test]
fn a_weight_on_a_light_chain_of_ropes_swings_as_a_pendulum() {
    let mut rig = Rig::new();
    let beads = rope_chain(&mut rig, vec3(1.0, -1.0, 0.0).normalize(), 0.2, 20.0);
    let fastest = |rig: &Rig| greatest(beads.iter().map(|&bead| rig.vel(bead).length()));
    let steps = rig.track(240, |rig| vec3(stretch(rig, &beads), fastest(rig), rig.pos(beads[7]).y));
    let [stretch, speed, height] = steps[150..].iter().fold(Vec3::MIN, |most, &step| most.max(step)).to_array();
    assert!(stretch < 0.03, "{stretch}");
    near(speed, (2.0 * G * 0.703).sqrt(), 0.4);
    near(height, -1.697, 0.1);
}

#[test]
fn a_whipped_chain_of_ropes_keeps_its_length() {
    // Under the heaviest weight a bead is whipped farther in one step than its rope is long.
    for (sine, weight, most) in [(0.8_f32, 30.0, 0.05), (0.5, 10.0, 0.05), (0.9, 100.0, 0.15)] {
        let mut rig = Rig::new();
        let beads = rope_chain(&mut rig, vec3((1.0 - sine * sine).sqrt(), sine, 0.0), 1.0, weight);
        near(greatest(rig.track(200, |rig| stretch(rig, &beads))), 0.0, most);
    }
}

#[test]
fn a_flat_cone_acts_as_a_hinge() {
    let mut rig = Rig::new();
    let arm = block(&mut rig, Vec3::X * 0.5, vec3(1.0, 0.1, 0.1), 3.0);
    rig.edit::<RigidBody>(arm).velocity = Vec3::Z;
    let [narrow, wide] = [1_f32, 40.0].map(f32::to_radians);
    let socket = Joint::ball(arm, None, Vec3::ZERO).with_axis(Vec3::X).with_limits([0.0; 2]);
    rig.spawn((socket.with_swing_limit(narrow).with_swing_limit_z(wide),));
    assert!(greatest(rig.track(120, |rig| rig.vel(arm).length())) < 2.6);
    near(rig.pos(arm), 0.5 * vec3(wide.cos(), -wide.sin(), 0.0), 0.015);
}

#[test]
fn tilt_limits_hold_through_whole_turns_about_any_free_axis() {
    for free in 0..3 {
        let mut rig = Rig::space();
        let axis = Vec3::AXES[free];
        let body = RigidBody::dynamic().with_angular_velocity(4.0 * axis + 0.3 * Vec3::AXES[(free + 1) % 3]);
        let top = rig.spawn((Transform::IDENTITY, Collider::sphere(0.5), body));
        let mut axes = [[Freedom::Locked; 3], [Freedom::Limited([-0.2, 0.2]); 3]].concat();
        axes[3 + free] = Freedom::Free;
        rig.spawn((Joint::generic(top, None, JointAxes::from_array(axes.try_into().unwrap())),));
        assert!(greatest(rig.track(150, |rig| (rig.pose(top).rotation * axis).angle_between(axis))) < 0.3);
    }
}

#[test]
fn a_stiff_servo_on_a_light_mount_sags_by_its_load_over_its_stiffness() {
    for (mount, stiffness, damping) in [(50.0, 1e5, 1e4), (10.0, 1e6, 5e4), (50.0, 2e4, 2e3)] {
        let mut rig = Rig::new();
        let turret = block(&mut rig, Vec3::ZERO, Vec3::splat(0.6), mount);
        let jib = block(&mut rig, Vec3::X * 1.5, vec3(3.0, 0.15, 0.15), 20.0);
        rig.spawn((Joint::hinge(turret, None, Vec3::ZERO, Vec3::Y).with_motor_speed(0.0),));
        let servo = Joint::hinge(jib, turret, Vec3::ZERO, Vec3::Z).with_motor_target(0.0);
        rig.spawn((servo.with_motor_stiffness(stiffness).with_motor_damping(damping),));
        rig.run(120);
        near(rig.pos(jib).y * stiffness / (-20.0 * G * 1.5 * 1.5), 1.0, 0.1);
    }
}

#[test]
fn a_limit_that_is_tightened_brings_its_joint_back_without_a_throw() {
    let mut rig = Rig::floor();
    let halves = [-0.5, 0.5].map(|x| block(&mut rig, vec3(x, 0.05, 0.0), vec3(0.9, 0.1, 0.3), 10.0));
    let hinge = rig.spawn((Joint::hinge(halves[0], halves[1], Vec3::Y * 0.05, Vec3::Z),));
    rig.run(30);
    rig.edit::<Joint>(hinge).limits = Some([0.9, 2.0]);
    let highest = greatest(rig.track(60, |rig| rig.pos(halves[0]).y));
    near(rig.physics.joint_state(hinge).unwrap().position, 0.9, 0.3);
    // Folded like a roof by that angle, each half has its centre 0.25 m up.
    assert!(highest < 0.45, "{highest}");
}
