//! With no gravity and nothing fixed, the momentum that the world shows stays the same in every step. That catches a
//! result which the sync misses or shows late, even where the queries miss it too.

use fastrand::Rng;
use proptest::prelude::*;

use crate::fixture::*;
use crate::random::vector;
use crate::random_edits::seeded;

/// A block of 27 bodies, some asleep, some jointed and some of two parts, and five that fly into it.
fn shooting_range(random: &mut Rng, exact: bool) -> Rig {
    let mut rig = Rig::with(config(|config| (config.gravity, config.exact) = (Vec3::ZERO, exact)));
    let mut last = None;
    for n in 0..27u8 {
        let place = Vec3::from([n % 3, n / 3 % 3, n / 9].map(f32::from)) * 1.5 - 1.5;
        let mut body = RigidBody::dynamic().with_mass(0.5 + random.f32()).with_ccd(random.u32(0..4) == 0);
        if random.u32(0..4) > 0 {
            body.sleep();
        }
        let collider = if random.bool() { cube(1.0) } else { Collider::sphere(0.5) };
        let mark = rig.spawn((Transform::from_position(place), body, collider));
        match (random.u32(0..8), last.replace(mark)) {
            (0, _) => _ = rig.spawn((Parent(mark), at(0.0, 0.5, 0.0), cube(0.3))),
            (1, Some(other)) => _ = rig.spawn((Joint::new(JointKind::Rod, mark, Some(other)),)),
            _ => {}
        }
    }
    for _ in 0..5 {
        let (from, speed) = (vector(random, 1.0).normalize(), *random.choice(&[10.0, 60.0, 300.0]).unwrap());
        let place = from * (5.0 + speed * 0.3 * random.f32()) + vector(random, 1.0);
        let body = RigidBody::dynamic().with_mass(30.0 / speed).with_ccd(true).with_velocity(-from * speed);
        rig.spawn((Transform::from_position(place), body, Collider::sphere(0.1)));
    }
    rig.sync();
    rig
}

fn momentum(rig: &Rig) -> Vec3 {
    rig.world.query::<&RigidBody>().iter().map(|body| body.velocity * body.total_mass()).sum()
}

/// Each of the five brings 30 N·s. A body that falls asleep gives up a few hundredths.
fn assert_momentum_is_kept(seed: u64, exact: bool) {
    let mut rig = shooting_range(&mut Rng::with_seed(seed), exact);
    for step in 1..=60 {
        let before = momentum(&rig);
        rig.run(1);
        assert!(momentum(&rig).distance(before) < 0.3, "step {step}: {before} became {}", momentum(&rig));
    }
}

/// In the first a sweep strikes it, and in the others a plain contact.
#[test]
fn a_body_that_is_struck_just_before_its_sleep_keeps_moving() {
    [88, 132, 442].into_iter().for_each(|seed| assert_momentum_is_kept(seed, false));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn momentum_is_kept_in_every_step(seed: u64, exact: bool) {
        assert_momentum_is_kept(seed, exact);
    }
}
