//! Laws that hold on seeded random scenes. `TOPPLE_SEEDS` asks for more than the usual number.

use std::f32::consts::TAU;

use fastrand::Rng;

use crate::fixture::*;

const MASS: f32 = 80.0;

/// Runs `law` on each seed, and fails with all the breaches that it returns.
#[track_caller]
fn for_each_seed(usual_count: u64, law: impl Fn(u64) -> Result<(), String>) {
    let count = std::env::var("TOPPLE_SEEDS").map_or(usual_count, |count| count.parse().unwrap());
    let breaches: Vec<String> =
        (0..count).filter_map(|seed| Some(format!("seed {seed}: {}", law(seed).err()?))).collect();
    assert!(breaches.is_empty(), "{}", breaches.join("\n"));
}

fn between(random: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

fn any_heading(random: &mut Rng) -> Vec3 {
    Quat::from_rotation_y(TAU * random.f32()) * Vec3::X
}

fn any_direction(random: &mut Rng) -> Vec3 {
    (any_heading(random) * random.f32()).with_y(between(random, -1.0, 1.0)).normalize_or(Vec3::X)
}

/// A closed room of 4 by 4 m with its floor at y = 0, a ceiling that a jump reaches, and a step.
fn room(stage: &mut Stage, body: RigidBody) -> Entity {
    let room = stage.world.spawn((Transform::IDENTITY, body));
    let parts = [
        (vec3(0.0, -0.25, 0.0), vec3(5.0, 0.5, 5.0)),
        (vec3(0.0, 3.05, 0.0), vec3(5.0, 0.5, 5.0)),
        (vec3(2.1, 1.4, 0.0), vec3(0.2, 2.8, 5.0)),
        (vec3(-2.1, 1.4, 0.0), vec3(0.2, 2.8, 5.0)),
        (vec3(0.0, 1.4, 2.1), vec3(5.0, 2.8, 0.2)),
        (vec3(0.0, 1.4, -2.1), vec3(5.0, 2.8, 0.2)),
        (vec3(1.6, 0.1, 0.0), vec3(0.8, 0.2, 4.0)),
    ];
    for (centre, size) in parts {
        stage.world.spawn((Transform::from_position(centre), Collider::cuboid(size), Parent(room)));
    }
    room
}

/// Now and then the character turns, jumps or crouches.
fn play_at_random(stage: &mut Stage, random: &mut Rng, step: usize) {
    let walk = any_heading(random) * between(random, 1.0, 5.0);
    let jumps = random.u32(..30) == 0;
    let crouches = random.u32(..4) == 0;
    stage.set(|hero| {
        if step.is_multiple_of(40) {
            (hero.walk, hero.crouch) = (walk, crouches);
        }
        if jumps {
            hero.jump();
        }
    });
}

/// The positions, within a room that moves at `velocity`, of two characters and a crate in each step of two seconds.
fn play_in_carrier(seed: u64, velocity: Vec3) -> Vec<[Vec3; 3]> {
    let mut random = Rng::with_seed(seed);
    let mut stage = Stage::empty(Make::Boxes);
    let mass = (seed % 2 == 1).then_some(MASS);
    let body =
        if seed % 4 < 2 { RigidBody::kinematic() } else { RigidBody::dynamic().with_mass(1e8).with_gravity_scale(0.0) };
    let room = room(&mut stage, body.with_velocity(velocity));
    stage.set(|hero| (hero.mass, hero.air_jumps) = (mass, 1));
    let mut other = Character::default();
    other.mass = mass;
    let other = stage.world.spawn((Transform::from_xyz(-0.9, 0.9, 0.5), other));
    let mut body = RigidBody::dynamic().with_mass(between(&mut random, 30.0, 150.0)).with_velocity(velocity);
    body.can_sleep = false;
    let crate_ = stage.world.spawn((Transform::from_xyz(-0.3, 0.3, -1.0), body, Collider::cuboid(vec3(0.9, 0.6, 0.9))));
    let play = |step: usize| {
        play_at_random(&mut stage, &mut random, step);
        stage.run(1);
        [stage.hero, other, crate_].map(|entity| stage.position(entity) - stage.position(room))
    };
    (0..120).map(play).collect()
}

#[test]
fn a_scene_in_a_steady_carrier_plays_as_it_does_at_rest() {
    for_each_seed(24, |seed| {
        let mut random = Rng::with_seed(!seed);
        let velocity = any_direction(&mut random) * between(&mut random, 5.0, 50.0);
        let pairs = play_in_carrier(seed, Vec3::ZERO).into_iter().zip(play_in_carrier(seed, velocity));
        for (step, (at_rest, carried)) in pairs.enumerate() {
            if at_rest.iter().zip(carried).any(|(a, b)| a.distance(b) > 0.05) {
                return Err(format!("at {velocity} m/s, step {step} has {carried:.3?} and not {at_rest:.3?}"));
            }
        }
        Ok(())
    });
}

#[test]
fn a_ship_gets_no_more_momentum_than_its_passenger_gives() {
    // In seed 113 it jumps in the very step in which it slides into a wall.
    for_each_seed(120, |seed| {
        let mut random = Rng::with_seed(seed);
        let mut stage = Stage::empty(Make::Boxes);
        let ship_mass = 10.0_f32.powf(between(&mut random, 2.5, 5.0));
        let start = any_direction(&mut random) * between(&mut random, 0.0, 10.0);
        let mut body = RigidBody::dynamic().with_mass(ship_mass).with_gravity_scale(0.0).with_velocity(start);
        (body.lock, body.can_sleep) = (LockedAxes::ROT_X | LockedAxes::ROT_Y | LockedAxes::ROT_Z, false);
        let ship = room(&mut stage, body);
        stage.set(|hero| hero.mass = Some(MASS));
        let throw = any_heading(&mut random) * between(&mut random, 0.0, 6.0) + Vec3::Y * 2.0;
        for step in 0..240 {
            match step {
                1 => stage.set(|hero| hero.velocity = throw),
                2..120 => play_at_random(&mut stage, &mut random, step),
                _ => stage.walk(0.0, 0.0),
            }
            stage.run(1);
            if step == 0 {
                continue;
            }
            let hero = stage.character();
            let ground_velocity = if hero.is_grounded() { stage.velocity(ship) } else { Vec3::ZERO };
            let own_change = (hero.velocity + ground_velocity - start - throw).xz().length() * MASS;
            let gained = (stage.velocity(ship) - start) * ship_mass;
            // Along up it has its weight over the time so far to give, and its throw or its jump.
            let most_vertical = MASS * (GRAVITY * (step + 1) as f32 * DT + 10.0);
            if gained.xz().length() > 1.05 * own_change + 10.0 || gained.y.abs() > most_vertical {
                return Err(format!("{ship_mass} kg has gained {gained} N·s by step {step}, for {own_change} N·s"));
            }
        }
        // Once the two move together, the ship has its share of the throw.
        let shared = MASS * throw / (MASS + ship_mass);
        let error = (stage.velocity(ship) - start - shared).xz().length() * ship_mass;
        if error > 0.1 * MASS * throw.xz().length() + 20.0 {
            return Err(format!("{ship_mass} kg ends {error} N·s from its share of a throw of {throw}"));
        }
        Ok(())
    });
}

#[test]
fn a_blow_conserves_momentum_and_counts_once() {
    for_each_seed(24, |seed| {
        let mut random = Rng::with_seed(seed);
        let mut stage = Stage::empty(Make::Boxes);
        stage.physics.set_gravity(Vec3::ZERO).unwrap();
        stage.set(|hero| hero.mass = Some(MASS));
        let mass = 10.0_f32.powf(between(&mut random, -1.0, 4.0));
        let heading = any_heading(&mut random);
        let velocity = heading * between(&mut random, 3.0, 40.0);
        let position = Vec3::Y * between(&mut random, 0.5, 1.3) - heading * 2.0 + any_heading(&mut random) * 0.1;
        let body = RigidBody::dynamic().with_mass(mass).with_velocity(velocity);
        let ball = stage.world.spawn((Transform::from_position(position), body, Collider::sphere(0.06 * mass.cbrt())));
        let mut blows = 0;
        stage.watch(45, |stage| blows += u32::from(stage.character().struck_by().is_some()));
        let given = (velocity - stage.velocity(ball)) * mass;
        let taken = stage.character().velocity * MASS;
        if blows != 1 || given.distance(taken) > 0.05 * taken.length() {
            return Err(format!("{mass} kg at {velocity} gave {given} N·s in {blows} blows, and {taken} was taken"));
        }
        Ok(())
    });
}

/// A prop of up to half a metre, and the height of its centre at rest.
fn any_prop(random: &mut Rng) -> (Collider, f32) {
    let size = vec3(between(random, 0.1, 0.5), between(random, 0.05, 0.4), between(random, 0.1, 0.5));
    let collider = match random.u32(..5) {
        0 => Collider::sphere(0.5 * size.y),
        1 => Collider::cylinder(0.5 * size.x, size.y),
        _ => Collider::cuboid(size),
    };
    (collider.with_density(between(random, 50.0, 800.0)), 0.5 * size.y)
}

#[test]
fn resting_props_do_not_throw_a_runner() {
    for_each_seed(24, |seed| {
        let mut random = Rng::with_seed(seed);
        let mut stage = Stage::new();
        let speed = between(&mut random, 1.5, 6.0);
        stage.set(|hero| (hero.mass, hero.walk) = ((seed % 2 == 1).then_some(MASS), Vec3::X * speed));
        let mut props = Vec::new();
        for index in 0..14 {
            let (collider, height) = any_prop(&mut random);
            let pose = Transform::from_xyz(1.0 + 0.7 * index as f32, height, between(&mut random, -0.25, 0.25));
            let pose = pose.with_rotation(Quat::from_rotation_y(TAU * random.f32()));
            props.push(stage.world.spawn((pose, RigidBody::dynamic(), collider)));
        }
        let mut highest_top = 0.0_f32;
        for step in 0..150 {
            stage.run(1);
            let velocity = stage.velocity(stage.hero);
            let ground = stage.character().ground().and_then(|ground| stage.physics.bounds(ground.entity));
            highest_top = highest_top.max(ground.map_or(0.0, |bounds| bounds.max.y));
            let fastest_prop = props.iter().map(|&prop| stage.velocity(prop).length()).fold(0.0, f32::max);
            // A foot that is lifted onto a step clears it by a little. Two props on one another are under 1.2 m high.
            if velocity.xz().length() > 1.5 * speed
                || stage.feet().y > highest_top + 0.1
                || highest_top > 1.2
                || fastest_prop > 2.0 * speed + 3.0
            {
                let feet = stage.feet();
                return Err(format!(
                    "walking at {speed}, step {step} is at {feet} going {velocity}, over {highest_top}, and a prop goes {fastest_prop}"
                ));
            }
        }
        Ok(())
    });
}

#[test]
fn a_runner_does_not_tread_limbs_into_the_floor() {
    for_each_seed(24, |seed| {
        let mut random = Rng::with_seed(seed);
        let mut stage = Stage::new();
        let speed = between(&mut random, 1.5, 4.0);
        stage.set(|hero| (hero.mass, hero.walk) = (Some(MASS), Vec3::X * speed));
        // Jointed limbs lie in a zigzag along the runner's way.
        let radius = between(&mut random, 0.06, 0.12);
        let mut start = Vec3::new(1.0, radius, 0.0);
        let mut limbs: Vec<Entity> = Vec::new();
        for index in 0..10 {
            let side = if index % 2 == 0 { 1.0 } else { -1.0 };
            let end = Vec3::new(start.x + between(&mut random, 0.2, 0.4), radius, side * 0.15);
            let rotation = Quat::from_rotation_arc(Vec3::Y, (end - start).normalize());
            let pose = Transform::from_position(start.midpoint(end)).with_rotation(rotation);
            let collider = Collider::capsule(radius, start.distance(end).max(2.0 * radius));
            let limb = stage.world.spawn((pose, RigidBody::dynamic().with_density(1000.0), collider));
            if let Some(&last) = limbs.last() {
                stage.world.spawn((Joint::ball(limb, last, start),));
            }
            limbs.push(limb);
            start = end;
        }
        for step in 0..150 {
            stage.run(1);
            let depth = limbs.iter().map(|&limb| radius - stage.position(limb).y).fold(0.0, f32::max);
            if depth > 0.25 * radius {
                return Err(format!("in step {step}, a limb of radius {radius} is {depth} m into the floor"));
            }
        }
        Ok(())
    });
}

#[test]
fn a_ball_that_rolls_out_from_under_a_character_gives_it_no_more_than_its_fall() {
    for_each_seed(12, |seed| {
        let mut random = Rng::with_seed(seed);
        let mut stage = Stage::new();
        let radius = between(&mut random, 0.3, 0.7);
        let centre = any_heading(&mut random) * between(&mut random, 0.1, 0.2) * radius + Vec3::Y * radius;
        let body = RigidBody::dynamic().with_mass(between(&mut random, 1.0, 10.0));
        stage.world.spawn((Transform::from_position(centre), body, Collider::sphere(radius)));
        stage.set(|hero| hero.mass = Some(MASS));
        stage.put_feet(Vec3::Y * 2.0 * radius);
        let mut fastest = 0.0_f32;
        stage.watch(180, |stage| fastest = fastest.max(stage.velocity(stage.hero).xz().length()));
        let from_fall = (4.0 * GRAVITY * radius).sqrt();
        if fastest > from_fall {
            return Err(format!("a ball of radius {radius} sent it off at {fastest} m/s"));
        }
        Ok(())
    });
}
