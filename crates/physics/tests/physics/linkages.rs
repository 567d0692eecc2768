//! Laws that hold for any group of jointed bodies.

use fastrand::Rng;

use crate::fixture::*;

fn within(random: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

fn direction(random: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|_| within(random, -1.0, 1.0))).normalize_or(Vec3::X)
}

struct Linkage {
    /// Each with its mass and its moment of inertia.
    bodies: Vec<(Entity, f32, f32)>,
    joints: Vec<(Entity, Joint)>,
}

impl Linkage {
    /// A tree of balls that touch nothing, with joints of all kinds that start at zero.
    fn random(rig: &mut Rig, random: &mut Rng, size: f32, ratio: f32, root: Option<Entity>) -> Self {
        let mut made = Self { bodies: Vec::new(), joints: Vec::new() };
        for _ in 0..random.usize(2..8) {
            let parent = random.choice(made.bodies.iter().rev().take(2).collect::<Vec<_>>()).map(|body| body.0);
            let start = parent.map_or(Vec3::ZERO, |parent| rig.pos(parent));
            let (way, mass, radius) =
                (direction(random) * size, ratio.powf(random.f32()), size * within(random, 0.2, 0.5));
            let shape = Collider::sphere(radius).with_collides_with(Layers::NONE);
            let a = rig.spawn((Transform::from_position(start + way), shape, RigidBody::dynamic().with_mass(mass)));
            let (b, anchor, axis) = (parent.or(root), start + 0.5 * way, direction(random));
            let mut range = |most: f32| [-within(random, 0.1, 1.0) * most, within(random, 0.1, 1.0) * most];
            let ([turn, cone], travel) = ([range(1.5), range(1.5)], range(0.5 * size));
            let axes = JointAxes::LOCKED.with_y(Freedom::Limited(travel)).with_rot_x(Freedom::Limited(turn));
            let joint = match random.u32(0..9) {
                0 => Joint::fixed(a, b),
                1 => Joint::ball(a, b, anchor),
                2 => Joint::ball(a, b, anchor).with_limits(turn).with_swing_limit(cone[1]).with_swing_limit_z(-cone[0]),
                3 => Joint::hinge(a, b, anchor, axis),
                4 => Joint::hinge(a, b, anchor, axis).with_limits(turn),
                5 => Joint::slider(a, b, axis).with_limits(travel),
                6 => Joint::generic(a, b, axes.with_rot_z(Freedom::Limited(cone))),
                7 => Joint::ball(a, b, anchor).with_friction(mass * size),
                _ => Joint::rod(a, b),
            };
            let joint = joint.with_anchor(anchor).with_axis(axis);
            made.bodies.push((a, mass, 0.4 * mass * radius * radius));
            made.joints.push((rig.spawn((joint,)), joint));
        }
        made
    }

    /// For each kilogram.
    fn energy(&self, rig: &Rig) -> f32 {
        let of = |&(entity, mass, moment): &(Entity, f32, f32)| {
            let body = rig.body(entity);
            mass * (G * rig.pos(entity).y + 0.5 * body.velocity.length_squared())
                + 0.5 * moment * body.angular_velocity.length_squared()
        };
        self.bodies.iter().map(of).sum::<f32>() / self.bodies.iter().map(|body| body.1).sum::<f32>()
    }

    /// The widest gap, and the furthest that a hinge or a twist is past a limit.
    fn errors(&self, rig: &Rig, size: f32) -> Vec2 {
        let of = |(entity, joint): &(Entity, Joint)| {
            let state = rig.physics.joint_state(*entity).unwrap();
            let past = joint.limits.map_or(0.0, |[low, high]| (low - state.position).max(state.position - high));
            match joint.kind {
                JointKind::Rod => Vec2::new((state.position - size).abs(), 0.0),
                JointKind::Slider => Vec2::new(past, 0.0),
                JointKind::Generic => Vec2::ZERO,
                _ => Vec2::new(state.frame_a.position.distance(state.frame_b.position), past),
            }
        };
        self.joints.iter().map(of).fold(Vec2::ZERO, Vec2::max)
    }
}

#[test]
fn a_hanging_linkage_gains_no_energy_and_keeps_its_gaps_and_limits() {
    let mut failures = Vec::new();
    for (size, ratio, hz) in [(0.5, 3.0, 60), (0.5, 100.0, 60), (0.1, 3.0, 60), (0.5, 3.0, 30), (4.0, 10.0, 60)] {
        let (mut worst, mut mean) = (Vec3::ZERO, Vec2::ZERO);
        for seed in 0..40 {
            let (mut rig, mut random) = (Rig::new(), Rng::with_seed(seed));
            let root = random.bool().then(|| rig.spawn((Transform::IDENTITY, RigidBody::kinematic())));
            let linkage = Linkage::random(&mut rig, &mut random, size, ratio, root);
            let start = linkage.energy(&rig);
            for _ in 0..4 * hz {
                rig.physics.fixed_update(&mut rig.world, 1.0 / hz as f32).unwrap();
                let errors = linkage.errors(&rig, size);
                mean += errors / Vec2::new(size, 1.0) / (40 * 4 * hz) as f32;
                worst = worst.max(vec3((linkage.energy(&rig) - start) / (G * size), errors.x / size, errors.y));
            }
        }
        // In the length of a link, and in radians. The worst is a single step in which a whip cracks.
        if !(worst.cmplt(vec3(0.1, 0.3, 0.3)).all() && mean.cmplt(Vec2::splat(0.02)).all()) {
            failures.push((size, ratio, hz, worst, mean));
        }
    }
    assert_eq!(failures, []);
}

#[test]
fn a_string_of_small_beads_comes_to_hang_still() {
    for (radius, spacing, hz) in [(0.02, 0.3, 60), (0.01, 0.2, 60), (0.02, 0.3, 30), (0.01, 0.03, 60)] {
        let (mut rig, mut last, way) = (Rig::new(), None, vec3(0.866, -0.5, 0.0) * spacing);
        for index in 0..12 {
            let body = RigidBody::dynamic().with_mass(0.2).with_drag(1.0);
            let bead =
                rig.spawn((Transform::from_position(way * (index as f32 + 0.5)), Collider::sphere(radius), body));
            rig.spawn((Joint::ball(bead, last.replace(bead), way * index as f32),));
        }
        (0..14 * hz).for_each(|_| rig.physics.fixed_update(&mut rig.world, 1.0 / hz as f32).unwrap());
        near(rig.pos(last.unwrap()), Vec3::NEG_Y * 11.5 * spacing, 0.2 * spacing);
        let there = rig.pos(last.unwrap());
        for _ in 0..hz {
            rig.physics.fixed_update(&mut rig.world, 1.0 / hz as f32).unwrap();
            near(rig.pos(last.unwrap()), there, 0.05 * spacing);
        }
    }
}

#[test]
fn a_group_goes_with_the_one_body_that_is_teleported() {
    for seed in 0..10 {
        let (mut rig, mut random) = (Rig::space(), Rng::with_seed(seed));
        let root = rig.dynamic(Transform::IDENTITY, cube(0.1));
        let linkage = Linkage::random(&mut rig, &mut random, 0.5, 10.0, Some(root));
        rig.run(2);
        let before: Vec<Vec3> = linkage.bodies.iter().map(|body| rig.pos(body.0)).collect();
        let jump = at(20.0, 3.0, 0.0).with_rotation(Quat::from_rotation_y(2.0));
        *rig.edit::<Transform>(root) = jump;
        rig.sync();
        rig.run(30);
        linkage
            .bodies
            .iter()
            .zip(before)
            .for_each(|(body, was)| near(rig.pos(body.0), jump.transform_point(was), 0.01));
    }
}

#[test]
fn a_body_teleported_from_its_anchor_comes_back_unflung() {
    for seed in 0..20 {
        let (mut rig, mut random) = (Rig::new(), Rng::with_seed(seed));
        let linkage = Linkage::random(&mut rig, &mut random, 0.5, 3.0, None);
        rig.run(2);
        rig.edit::<Transform>(linkage.bodies[0].0).position.x += 20.0;
        let fastest =
            greatest(rig.track(240, |rig| greatest(linkage.bodies.iter().map(|body| rig.vel(body.0).length()))));
        assert!(
            fastest < 80.0 && linkage.errors(&rig, 0.5).x < 0.05,
            "{seed}: {fastest}, {}",
            linkage.errors(&rig, 0.5)
        );
    }
}

#[test]
fn a_rewind_brings_back_what_joints_hold_and_bear() {
    for seed in 0..6 {
        let mut rig = Rig::with(config(|config| (config.exact, config.history) = (true, 200)));
        let mut random = Rng::with_seed(seed);
        let linkage = Linkage::random(&mut rig, &mut random, 0.5, 3.0, None);
        linkage.joints.iter().for_each(|joint| rig.edit::<Joint>(joint.0).friction = 3.0);
        let read = |rig: &Rig| linkage.joints.iter().map(|joint| rig.physics.joint_state(joint.0)).collect::<Vec<_>>();
        let first = rig.track(130, read);
        for step in [121, 120, 60, 45] {
            rig.physics.rewind(&mut rig.world, step).unwrap();
            assert_eq!(read(&rig), first[step as usize - 1]);
        }
        assert_eq!(rig.track(85, read), first[45..]);
    }
}
