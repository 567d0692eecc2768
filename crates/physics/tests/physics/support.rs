//! Whatever is done to a support, nothing is left asleep in the air.

use fastrand::Rng;
use proptest::prelude::*;

use crate::fixture::*;
use crate::random_edits::seeded;

/// A table top of some kind at y = 3, and the entity that it belongs to.
fn table(rig: &mut Rig, random: &mut Rng) -> [Entity; 2] {
    let slab = Collider::cuboid(vec3(3.0, 0.2, 3.0));
    let root = match random.u32(0..4) {
        0 => rig.spawn((at(0.0, 2.9, 0.0),)),
        1 => rig.spawn((at(0.0, 2.9, 0.0), RigidBody::fixed())),
        2 => rig.spawn((at(0.0, 2.9, 0.0), RigidBody::kinematic())),
        _ => rig.spawn((
            at(0.0, 2.9, 0.0),
            RigidBody::dynamic().with_mass(20.0).with_lock(LockedAxes::TRANSLATION | LockedAxes::ROTATION),
        )),
    };
    let top = if random.bool() { root } else { rig.spawn((Parent(root), Transform::IDENTITY)) };
    rig.world.insert_one(top, slab).unwrap();
    [root, top]
}

fn take_away(rig: &mut Rig, random: &mut Rng, one: Entity) {
    let world = &mut rig.world;
    if !world.contains(one) {
        return;
    }
    let collider = |edit: fn(&mut Collider)| world.get::<&mut Collider>(one).into_iter().for_each(|mut c| edit(&mut c));
    let transform =
        |edit: fn(&mut Transform)| world.get::<&mut Transform>(one).into_iter().for_each(|mut t| edit(&mut t));
    match random.u32(0..21) {
        0 => collider(|collider| collider.sensor = true),
        1 => collider(|collider| collider.collides_with = Layers::NONE),
        2 => collider(|collider| collider.offset.x += 9.0),
        3 => collider(|collider| collider.shape = Shape::Cuboid { size: Vec3::splat(0.05) }),
        4 => transform(|transform| transform.position.x += 9.0),
        5 => transform(|transform| transform.position.y -= 0.5),
        6 => transform(|transform| transform.scale *= 0.1),
        7 => _ = world.despawn(one),
        8 => _ = world.remove_one::<Collider>(one),
        9 => _ = world.remove_one::<Transform>(one),
        10 => _ = world.remove_one::<Parent>(one),
        11 => _ = world.remove_one::<RigidBody>(one),
        12 => _ = world.insert_one(one, RigidBody::dynamic()),
        13 => _ = world.insert_one(one, RigidBody::kinematic().with_velocity(Vec3::NEG_Y * 20.0)),
        14 => _ = world.insert_one(one, Field::radial(0.0)),
        15 => rig.physics.set_simulating(false),
        16 => rig.sync(),
        17 | 18 => world.get::<&mut RigidBody>(one).into_iter().for_each(|mut body| body.velocity = Vec3::Z * 200.0),
        _ => {
            let height = world_transform(world, one).map_or(9.0, |pose| pose.position.y);
            let bullet = RigidBody::dynamic().with_ccd(true).with_velocity(Vec3::X * 400.0);
            world.spawn((at(-2.0, height, 0.0), bullet, Collider::sphere(0.1)));
        }
    }
}

/// Whether there is something solid to it within 6 cm below its box.
fn is_held(rig: &Rig, body: Entity) -> bool {
    let holds = |other: Entity| other != body && rig.physics.explain(body, other).collides;
    let mut pose = rig.pose(body);
    let collider = rig.world.get::<&Collider>(body).unwrap();
    pose.position += pose.rotation * (pose.scale * collider.offset) - Vec3::Y * 0.06;
    !rig.physics.overlap_shape(&collider.shape, &pose, &Filter::default().matching(&holds)).is_empty()
}

fn assert_nothing_hangs(seed: u64, exact: bool) {
    let (random, mut rig) = (&mut Rng::with_seed(seed), Rig::with(config(|config| config.exact = exact)));
    rig.add_floor();
    let [root, top] = table(&mut rig, random);
    let block = cube(1.0).with_friction(if random.bool() { 0.5 } else { 0.0 });
    let stack = [3.5, 4.5, 5.5].map(|y| rig.dynamic(at(0.0, y, 0.0), block.clone()));
    // From just before it first falls asleep, and at each place between two checkpoints.
    rig.run(random.u32(20..44));
    for _ in 0..random.u32(1..5) {
        let one = *random.choice(&[root, top, stack[0], stack[1]]).unwrap();
        take_away(&mut rig, random, one);
        rig.run(random.u32(0..2));
    }
    rig.physics.set_simulating(true);
    rig.run(6);
    for body in stack {
        if rig.world.get::<&RigidBody>(body).is_ok_and(|body| body.is_sleeping()) && rig.physics.bounds(body).is_some()
        {
            assert!(is_held(&rig, body), "{body:?} hangs at {}", rig.pos(body));
        }
    }
}

#[test]
fn nothing_hangs_when_its_support_is_gone_within_a_step() {
    [(11187, false), (18, true), (987, true), (5805, true), (27028, true)]
        .into_iter()
        .for_each(|(seed, exact)| assert_nothing_hangs(seed, exact));
}

/// The plank's origin hardly moves. The shot comes in each step between two checkpoints, early and late in the step.
#[test]
fn a_load_follows_a_seesaw_that_a_shot_tips() {
    for (wait, (height, share)) in (0..12).flat_map(|wait| {
        [(2.5, 0.002), (2.5, 0.005), (2.5, 0.01), (5.0, 0.01), (6.0, 0.02), (1.3, 0.004)].map(|shot| (wait, shot))
    }) {
        let mut rig = Rig::with(config(|config| config.exact = true));
        rig.spawn((at(0.0, 0.8, 0.0), Collider::cuboid(vec3(0.2, 0.2, 1.0))));
        let plank = rig.dynamic(at(0.0, 1.0, 0.0), Collider::cuboid(vec3(8.0, 0.2, 1.0)));
        let loads = [-3.0, 3.0].map(|x| rig.dynamic(at(x, 1.35, 0.0), cube(0.5)));
        rig.run(180 + wait);
        assert!(rig.body(plank).is_sleeping());
        let shot = RigidBody::dynamic().with_ccd(true).with_velocity(Vec3::NEG_Y * 400.0);
        rig.spawn((at(3.7, height, 0.0), shot.with_mass(share * rig.body(plank).total_mass()), Collider::sphere(0.05)));
        rig.run(3);
        assert!(
            loads.iter().all(|&load| !rig.body(load).is_sleeping()),
            "after {wait} steps, from {height} m, of {share} of its mass"
        );
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_sleeper_hangs_in_the_air(seed: u64, exact: bool) {
        assert_nothing_hangs(seed, exact);
    }
}
