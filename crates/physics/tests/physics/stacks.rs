//! Stacks stand and heaps sleep, at the sizes of real props.

use fastrand::Rng;

use crate::fixture::*;
use crate::laws::{any_turn, between, ensure, holds, holds_also_for};
use crate::random::vector;

/// The seconds after which all of `bodies` sleep, if they do within `limit`.
pub fn seconds_to_sleep(rig: &mut Rig, bodies: &[Entity], limit: f32) -> Option<f32> {
    for step in (6..=(limit / DT) as u32).step_by(6) {
        rig.run(6);
        if bodies.iter().all(|&body| rig.body(body).is_sleeping()) {
            return Some(step as f32 * DT);
        }
    }
    None
}

fn quiet_floor() -> Rig {
    let mut rig = Rig::with(PhysicsSystemConfig::default());
    rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(2000.0, 1.0, 2000.0))));
    rig
}

/// Each thing is from 1 cm to 5 m thick, and from once to 20 times as wide, up to 20 m.
#[test]
fn a_neat_stack_of_like_things_stands_and_sleeps() {
    // That one is a tower 50 m high.
    holds_also_for(&[201], 60, |random| {
        let thickness = between(random, 0.01, 5.0);
        let [width, depth] = [0; 2].map(|_| (thickness * between(random, 1.0, 20.0)).min(20.0));
        let (collider, least_width) = match random.bool() {
            true => (Collider::cuboid(vec3(width, thickness, depth)), width.min(depth)),
            false => (Collider::cylinder(0.5 * width, thickness), width),
        };
        let count = random.u32(2..=15);
        let heading = Quat::from_rotation_y(random.f32() * 6.0);
        let mut levels: Vec<u32> = (0..count).collect();
        random.shuffle(&mut levels);

        let mut rig = quiet_floor();
        let place = |level: u32| at(0.0, (level as f32 + 0.5) * thickness, 0.0).with_rotation(heading);
        let things: Vec<Entity> = levels.iter().map(|&level| rig.dynamic(place(level), collider.clone())).collect();
        let seconds = seconds_to_sleep(&mut rig, &things, 10.0);
        let shifts = std::iter::zip(&things, &levels).map(|(&thing, &level)| rig.pos(thing) - place(level).position);
        let (slide, sag) = (
            greatest(shifts.clone().map(|shift| shift.with_y(0.0).length())),
            greatest(shifts.map(|shift| shift.y.abs())),
        );
        ensure(seconds.is_some() && slide < 0.2 * least_width && sag < 0.1 * count as f32 * thickness, || {
            format!("{count} of {:?}: asleep after {seconds:?}, slid {slide}, sagged {sag}", collider.shape)
        })
    });
}

/// Pours boxes, planks, discs, cans, hulls, capsules and balls of about one size into a tray.
pub fn heap(random: &mut Rng) -> (Rig, Vec<Entity>, f32) {
    let size = between(random, 0.02, 10.0);
    let mut rig = quiet_floor();
    for side in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
        rig.spawn((Transform::from_position(side * 3.25 * size), Collider::cuboid((40.0 - side.abs() * 36.0) * size)));
    }
    let mut props = Vec::new();
    for level in 0..random.u32(8..=20) {
        let sides = Vec3::from([0; 3].map(|_| between(random, 0.1, 1.0))) * size / 1.5;
        let collider = match random.u32(0..8) {
            0 => Collider::sphere(0.5 * sides.max_element()),
            1 => Collider::capsule(0.15 * size, 0.9 * size),
            2 | 3 => Collider::cylinder(0.5 * sides.x.max(sides.z), sides.y),
            4 => Collider::hull(&[0; 14].map(|_| vector(random, 1.0).normalize() * 0.6 * sides)).unwrap(),
            _ => Collider::cuboid(sides),
        };
        // Four start side by side at each height.
        let corner = vec3([-0.6, 0.6][level as usize % 2], 0.0, [-0.6, 0.6][level as usize / 2 % 2]);
        let position = (corner + vector(random, 0.02)).with_y(0.6 + 1.2 * (level / 4) as f32) * size;
        let body = RigidBody::dynamic().with_density(between(random, 200.0, 3000.0));
        let place = Transform::from_position(position).with_rotation(any_turn(random));
        props.push(rig.spawn((place, collider.with_rolling_friction(0.1), body)));
    }
    (rig, props, size)
}

#[test]
fn a_heap_of_mixed_props_sleeps() {
    // In that one, only rolling friction holds a capsule that leans on a wall.
    holds_also_for(&[48], 40, |random| {
        let (mut rig, props, size) = heap(random);
        // Falling and rolling take longer by the square root of the size, so the largest heaps cannot be still in 15 s.
        let seconds = seconds_to_sleep(&mut rig, &props, 15.0 * (size / 4.0).sqrt().max(1.0));
        ensure(seconds.is_some(), || {
            let fastest = props.iter().max_by(|a, b| rig.vel(**a).length().total_cmp(&rig.vel(**b).length())).unwrap();
            let shape = rig.edit::<Collider>(*fastest).shape.clone();
            format!("of size {size}: {shape:?} at {} {}", rig.vel(*fastest), rig.body(*fastest).angular_velocity)
        })
    });
}

#[test]
fn a_stack_that_falls_lands_in_one_piece() {
    holds(20, |random| {
        let mut rig = quiet_floor();
        let side = between(random, 0.1, 2.0);
        let height = between(random, 0.5, 4.0);
        let place = |level: u32| at(0.0, height + (level as f32 + 0.5) * side, 0.0);
        let cubes: Vec<Entity> = (0..random.u32(2..=3)).map(|level| rig.dynamic(place(level), cube(side))).collect();
        rig.run(240);
        let top = rig.pos(*cubes.last().unwrap());
        let error = top - Vec3::Y * (cubes.len() as f32 - 0.5) * side;
        ensure(error.length() < 0.25 * side, || format!("{} of {side} from {height}: {error}", cubes.len()))
    });
}

/// Parting them can lift the top one at most to where it would be on a tower of them all.
#[test]
fn bodies_that_are_spawned_inside_one_another_are_not_thrown() {
    holds(30, |random| {
        let mut rig = quiet_floor();
        let side = between(random, 0.05, 2.0);
        let count = random.u32(2..=12);
        let collider = if random.bool() { cube(side) } else { Collider::sphere(0.5 * side) };
        let mut place = |_| Transform::from_position(vector(random, 0.3 * side) + Vec3::Y * 0.5 * side);
        let places: Vec<Transform> = (0..count).map(&mut place).collect();
        let things: Vec<Entity> = places.iter().map(|&place| rig.dynamic(place, collider.clone())).collect();
        let highest = greatest(rig.track(120, |rig| greatest(things.iter().map(|&thing| rig.pos(thing).y))));
        let allowed = count.min(5) as f32 * side + 0.1;
        ensure(highest < allowed, || format!("{count} of {:?} reached {highest}", collider.shape))
    });
}

#[test]
fn coins_and_chips_stand_in_stacks() {
    for (count, radius, thickness) in [(3, 0.012, 0.002), (10, 0.0195, 0.0033)] {
        let mut rig = quiet_floor();
        let place = |level: u32| at(0.0, (level as f32 + 0.5) * thickness, 0.0);
        let coins: Vec<Entity> =
            (0..count).map(|level| rig.dynamic(place(level), Collider::cylinder(radius, thickness))).collect();
        assert!(seconds_to_sleep(&mut rig, &coins, 10.0).is_some(), "{count}");
        near(rig.pos(coins[count as usize - 1]), place(count - 1).position, 0.2 * 2.0 * radius);
    }
}
