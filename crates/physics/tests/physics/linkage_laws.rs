//! Two laws, on seeded linkages of boxes from 1 cm to 20 m, thin ones included, with mass ratios up to 1,000.

use fastrand::Rng;

use crate::fixture::*;

fn within(random: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

fn direction(random: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|_| within(random, -1.0, 1.0))).normalize_or(Vec3::X)
}

/// A box, and the joint to its parent.
struct Link {
    /// `None` is the world.
    parent: Option<usize>,
    /// Where it starts, which is at the end of its parent.
    start: Vec3,
    end: Vec3,
    size: Vec3,
    mass: f32,
    /// How far its end can be from the origin.
    reach: f32,
    kind: JointKind,
    axis: Vec3,
    limits: Option<[f32; 2]>,
}

impl Link {
    fn pose(&self) -> Transform {
        let along = (self.end - self.start).normalize();
        Transform::from_position(self.end - along * 0.5 * self.size.x)
            .with_rotation(Quat::from_rotation_arc(Vec3::X, along))
    }

    fn moments(&self) -> Vec3 {
        (Vec3::splat(self.size.length_squared()) - self.size * self.size) * self.mass / 12.0
    }
}

/// A tree of links that hangs from the origin.
fn random_links(seed: u64, kinds: &[JointKind]) -> Vec<Link> {
    let random = &mut Rng::with_seed(seed);
    let scale = 0.02 * 500_f32.powf(random.f32());
    let mass_ratio = 1000_f32.powf(random.f32());
    let mut links: Vec<Link> = Vec::new();
    for index in 0..random.usize(2..9) {
        let parent = (index > 0).then(|| index - 1 - usize::from(index > 1 && random.u32(0..4) == 0));
        let start = parent.map_or(Vec3::ZERO, |parent| links[parent].end);
        let kind = *random.choice(kinds).unwrap();
        let length = scale * within(random, 0.5, 2.0);
        let mut thickness = || (length * 0.03_f32.powf(random.f32())).max(0.01);
        let size = vec3(length, thickness(), thickness());
        let span = if kind.has_length() { 2.0 * length } else { length };
        let most = if kind == JointKind::Slider { 0.5 * length } else { 1.2 };
        let is_limited = kind == JointKind::Slider || (kind == JointKind::Hinge && random.bool());
        links.push(Link {
            parent,
            start,
            end: start + direction(random) * span,
            size,
            mass: mass_ratio.powf(random.f32()),
            reach: parent.map_or(0.0, |parent| links[parent].reach) + span,
            kind,
            axis: direction(random),
            limits: is_limited.then(|| [-most * within(random, 0.1, 1.0), most * within(random, 0.1, 1.0)]),
        });
    }
    links
}

/// A way of describing the same linkage.
#[derive(Clone, Copy, Debug)]
struct Variant {
    /// Whether each joint has the parent as its `a`, and the bodies are spawned last to first.
    is_swapped: bool,
    /// The rotation of the whole world, with its gravity.
    world: Quat,
}

const PLAIN: Variant = Variant { is_swapped: false, world: Quat::IDENTITY };

fn spawn(links: &[Link], variant: Variant, drag: f32) -> (Rig, Vec<Entity>) {
    let mut rig = Rig::with(config(|config| config.gravity = variant.world * Vec3::NEG_Y * G));
    let turned = Transform::IDENTITY.with_rotation(variant.world);
    let hook = rig.spawn((turned, RigidBody::fixed()));
    let mut bodies: Vec<Entity> = links.iter().map(|_| rig.spawn(())).collect();
    if variant.is_swapped {
        bodies.reverse();
    }
    for (link, &body) in links.iter().zip(&bodies) {
        let shape = Collider::cuboid(link.size).with_collides_with(Layers::NONE);
        let properties = RigidBody::dynamic().with_mass(link.mass).with_drag(drag).with_angular_drag(drag);
        rig.world.insert(body, (turned * link.pose(), shape, properties)).unwrap();

        let parent = link.parent.map_or(hook, |parent| bodies[parent]);
        let on_parent = link.parent.map_or(Vec3::ZERO, |parent| Vec3::X * 0.5 * links[parent].size.x);
        let mut ends = [(body, Vec3::NEG_X * 0.5 * link.size.x), (parent, on_parent)];
        let mut limits = link.limits;
        if variant.is_swapped {
            ends.reverse();
            limits = limits.map(|[low, high]| [-high, -low]);
        }
        let mut joint = Joint::new(link.kind, ends[0].0, ends[1].0).with_axis(variant.world * link.axis);
        joint.limits = limits;
        if link.kind.has_length() {
            joint = joint.with_anchor_a(ends[0].1).with_anchor_b(ends[1].1);
        } else if link.kind != JointKind::Fixed {
            joint = joint.with_anchor(variant.world * link.start);
        }
        rig.spawn((joint,));
    }
    (rig, bodies)
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("PROPTEST_CASES").map_or(usual, |count| count.parse().unwrap())
}

const KINDS: [JointKind; 6] =
    [JointKind::Fixed, JointKind::Hinge, JointKind::Slider, JointKind::Ball, JointKind::Rod, JointKind::Rope];

#[test]
fn an_undriven_linkage_never_gains_two_percent_of_its_energy() {
    let mut failures = Vec::new();
    for seed in seeds(100) {
        let links = random_links(seed, &KINDS);
        let (mut rig, bodies) = spawn(&links, PLAIN, 0.0);
        // Its energy is counted from the lowest that its bodies could hang.
        let potential = |link: &Link, height: f32| link.mass * G * (height + link.reach);
        let start: f32 = links.iter().map(|link| potential(link, link.pose().position.y)).sum();
        let mut highest = 0.0_f32;
        for _ in 0..180 {
            let before: Vec<Vec3> = bodies.iter().map(|&body| rig.pos(body)).collect();
            rig.run(1);
            let energy = |index: usize| {
                let (link, pose, body) = (&links[index], rig.pose(bodies[index]), rig.body(bodies[index]));
                let spin = pose.rotation.inverse() * body.angular_velocity;
                // A velocity is that of the middle of its step.
                let height = before[index].y.midpoint(pose.position.y);
                potential(link, height)
                    + 0.5 * (link.mass * body.velocity.length_squared() + spin.dot(link.moments() * spin))
            };
            highest = highest.max((0..links.len()).map(energy).sum());
        }
        if !(..1.02 * start).contains(&highest) {
            failures.push((seed, links[0].size.x, highest / start));
        }
    }
    assert_eq!(failures, []);
}

/// A ball joint, a rod or a rope rests at any angle about the vertical, so with those only the heights must agree.
#[test]
fn a_linkage_rests_in_the_same_place_with_its_ends_swapped_or_its_world_turned() {
    let mut failures = Vec::new();
    for seed in seeds(30) {
        let can_swivel = seed % 2 == 0;
        let links = random_links(seed, if can_swivel { &KINDS } else { &KINDS[..3] });
        let size = greatest(links.iter().map(|link| link.reach));
        let rest = |variant: Variant| {
            // This drag damps a swing of the linkage's size about critically.
            let (mut rig, bodies) = spawn(&links, variant, 2.0 * (G / size).sqrt());
            let steps = 60.0 * (5.0 + 8.0 * size.sqrt());
            while !rig.body(bodies[0]).is_sleeping() && rig.physics.step_count() < steps as u64 {
                rig.run(1);
            }
            bodies.iter().map(|&body| variant.world.inverse() * rig.pos(body)).collect::<Vec<_>>()
        };
        let plain = rest(PLAIN);
        let world = Quat::from_scaled_axis(direction(&mut Rng::with_seed(seed)) * 2.0);
        let compared = if can_swivel { Vec3::Y } else { Vec3::ONE };
        for variant in [Variant { is_swapped: true, ..PLAIN }, Variant { world, ..PLAIN }] {
            let apart = greatest(plain.iter().zip(rest(variant)).map(|(a, b)| ((*a - b) * compared).length())) / size;
            if !(..0.01).contains(&apart) {
                failures.push((seed, apart));
            }
        }
    }
    assert_eq!(failures, []);
}
