//! Every hit happens where and when it should. Each scene starts at a random phase within a step.

use fastrand::Rng;

use crate::fixture::*;
use crate::laws::{any_shape, any_turn, between, ensure, holds, holds_also_for};
use crate::random::vector;

fn direction(random: &mut Rng) -> Vec3 {
    any_turn(random) * Vec3::X
}

fn thrown(velocity: Vec3, spin: Vec3) -> RigidBody {
    RigidBody::dynamic().with_velocity(velocity).with_angular_velocity(spin).with_angular_drag(0.0)
}

/// A body of `size` that is aimed at the origin along the X axis of `frame`, at up to 300 m/s and 60 rad/s.
fn shoot(rig: &mut Rig, random: &mut Rng, frame: Quat, size: f32) -> (Entity, f32) {
    let speed = between(random, 1.0, 300.0);
    let start = frame * Vec3::NEG_X * (size + 0.1 + speed * DT * (1.0 + random.f32()));
    let body = thrown(frame * Vec3::X * speed, direction(random) * 60.0 * random.f32());
    let collider = any_shape(random, size).with_restitution([0.0, random.f32()][random.usize(..2)]);
    let place = Transform::from_position(start).with_rotation(any_turn(random));
    (rig.spawn((place, collider, body)), speed)
}

/// The steps that it takes to cover the distance that `shoot` starts at, and some more.
fn steps_to_arrive(size: f32, speed: f32) -> u32 {
    ((size + 0.1) / speed / DT) as u32 + 10
}

fn along(rig: &Rig, frame: Quat, entity: Entity) -> f32 {
    rig.physics.center_of_mass(entity).unwrap().dot(frame * Vec3::X)
}

#[test]
fn no_body_passes_through_a_static_wall_from_either_side() {
    holds(400, |random| {
        let mut rig = Rig::space();
        let frame = any_turn(random);
        let facing = Quat::from_rotation_z([1.0, -1.0][random.usize(..2)] * std::f32::consts::FRAC_PI_2);
        let place = Transform::IDENTITY.with_rotation(frame * facing);
        match random.bool() {
            true => rig.spawn((place, Collider::cuboid(vec3(400.0, between(random, 0.002, 0.05), 400.0)))),
            false => rig.spawn((place, Collider::triangles(), sheet(400.0, 16))),
        };
        let size = between(random, 0.02, 3.0);
        let (shot, speed) = shoot(&mut rig, random, frame, size);
        let farthest = greatest(rig.track(steps_to_arrive(size, speed), |rig| along(rig, frame, shot)));
        ensure(farthest < 0.0, || format!("{:?} at {speed} reached {farthest}", rig.edit::<Collider>(shot).shape))
    });
}

#[test]
fn no_body_passes_through_a_moving_plate() {
    holds_also_for(&[726, 997, 1125, 1585], 400, |random| {
        let mut rig = Rig::space();
        let frame = any_turn(random);
        let size = between(random, 0.02, 1.0);
        let (shot, speed) = shoot(&mut rig, random, frame, size);
        let kind = [BodyKind::Dynamic, BodyKind::Kinematic][random.usize(..2)];
        let velocity = frame * Vec3::NEG_X * between(random, 0.1, 100.0);
        let body = RigidBody::new(kind).with_mass(between(random, 1.0, 1000.0)).with_velocity(velocity);
        let collider = Collider::cuboid(vec3(between(random, 0.005, 0.1), 200.0, 200.0));
        let plate = rig.spawn((Transform::IDENTITY.with_rotation(frame), collider, body));
        let ahead = |rig: &Rig| {
            let offset = rig.physics.center_of_mass(shot).unwrap() - rig.pos(plate);
            offset.dot(rig.pose(plate).rotation * Vec3::X)
        };
        let farthest = greatest(rig.track(steps_to_arrive(size, speed), ahead));
        ensure(farthest < 0.0, || format!("{:?} at {speed}, {kind:?}: {farthest}", rig.edit::<Collider>(shot).shape))
    });
}

#[test]
fn no_body_passes_through_a_sensor_unseen() {
    holds(200, |random| {
        let mut rig = Rig::space();
        let frame = any_turn(random);
        let size = between(random, 0.02, 1.0);
        let collider = Collider::cuboid(vec3(between(random, 0.002, 0.1), 4.0, 4.0)).with_sensor(true);
        rig.spawn((Transform::IDENTITY.with_rotation(frame), collider));
        let (_, speed) = shoot(&mut rig, random, frame, size);
        rig.run(3 * steps_to_arrive(size, speed));
        let begins = rig.steps_of(|event| matches!(event, Event::SensorBegin { .. }));
        let ends = rig.steps_of(|event| matches!(event, Event::SensorEnd { .. }));
        ensure(!begins.is_empty() && begins.len() == ends.len(), || format!("at {speed}: {begins:?} {ends:?}"))
    });
}

#[test]
fn a_swung_sensor_sees_each_post_that_it_cuts_and_no_other() {
    let mut rig = Rig::space();
    let hand = rig.spawn((Transform::IDENTITY, RigidBody::kinematic().with_angular_velocity(Vec3::Y * 40.0)));
    rig.spawn((Parent(hand), at(0.6, 0.0, 0.0), Collider::cuboid(vec3(1.0, 0.02, 0.02)).with_sensor(true)));
    let mut post = |angle: f32, distance: f32| {
        let place = Transform::from_position(Quat::from_rotation_y(angle) * Vec3::X * distance);
        rig.spawn((place, Collider::cylinder(0.02, 1.0)))
    };
    let cut = [post(0.3, 1.0), post(1.0, 0.9), post(1.7, 1.05)];
    post(1.1, 1.15);
    post(-0.5, 1.0);
    rig.run(4);
    let seen =
        |(_, event): &(u64, Event)| if let Event::SensorBegin { other, .. } = event { Some(*other) } else { None };
    assert_eq!(rig.events.iter().filter_map(seen).collect::<Vec<_>>(), cut);
}

#[test]
fn a_sensor_with_no_body_sees_static_things_once_the_game_has_moved_it() {
    let mut rig = Rig::floor();
    let outline = rig.spawn((at(0.0, 0.4, 0.0), cube(1.0).with_sensor(true)));
    rig.run(3);
    assert!(rig.events.is_empty());
    rig.edit::<Transform>(outline).position.x = 1.0;
    rig.run(3);
    assert_eq!(rig.steps_of(|event| matches!(event, Event::SensorBegin { .. })), [4]);
}

/// The gap is measured along Y, between the extreme points of the two shapes, which pass each other along X.
#[test]
fn a_pair_that_misses_by_two_millimetres_exchanges_no_impulse() {
    holds(300, |random| {
        let mut rig = Rig::space();
        let size = between(random, 0.03, 2.0);
        let restitution = [0.0, 0.9][random.usize(..2)];
        let speed = between(random, 0.2, 300.0);
        let run_up = 1.5 * size + 0.05 + speed * DT * (1.0 + random.f32());
        let other_body = if random.bool() { RigidBody::dynamic() } else { RigidBody::fixed() };
        let [shot, other] = [(-run_up, thrown(Vec3::X * speed, Vec3::ZERO)), (0.0, other_body)].map(|(x, body)| {
            let (collider, half_height) = match random.u32(0..3) {
                0 => (Collider::sphere(0.5 * size), 0.5 * size),
                1 => (Collider::capsule(0.2 * size, size), 0.5 * size),
                _ => (cube(0.5 * size), 0.25 * size),
            };
            let y = (half_height + 0.001).copysign(x);
            let place = at(x, y, 0.0).with_rotation(Quat::from_rotation_y(random.f32() * 6.0));
            rig.spawn((place, collider.with_restitution(restitution), body))
        });
        rig.run((2.0 * run_up / speed / DT) as u32 + 2);
        let change = (rig.vel(shot) - Vec3::X * speed).length() + rig.vel(other).length();
        ensure(change < 1e-4 * speed && rig.begins().is_empty(), || format!("{change} at {speed}, of size {size}"))
    });
}

#[test]
fn two_balls_leave_as_the_exact_solution_says() {
    holds(300, |random| {
        let mut rig = Rig::space();
        let frame = any_turn(random);
        let radii = [0; 2].map(|_| between(random, 0.01, 0.5));
        let masses = [0; 2].map(|_| between(random, 0.1, 10.0));
        let restitution = [0.0, 1.0, random.f32()][random.usize(..3)];
        let speed = between(random, 0.4, 100.0);
        let cut = random.f32() * 75_f32.to_radians();
        let normal = frame * vec3(cut.cos(), cut.sin(), 0.0);
        let velocity = frame * Vec3::X * speed;
        let start = -normal * (radii[0] + radii[1]) - velocity * DT * (2.0 + random.f32());
        let balls = [(0, start, velocity), (1, Vec3::ZERO, Vec3::ZERO)].map(|(index, position, velocity)| {
            let collider = Collider::sphere(radii[index]).with_friction(0.0).with_restitution(restitution);
            rig.spawn((
                Transform::from_position(position),
                collider,
                thrown(velocity, Vec3::ZERO).with_mass(masses[index]),
            ))
        });
        rig.run(8);
        let impulse = normal * (1.0 + restitution) * velocity.dot(normal) / (masses[0].recip() + masses[1].recip());
        let exact = [velocity - impulse / masses[0], impulse / masses[1]];
        let got = balls.map(|ball| rig.vel(ball));
        // An error of 3% of a velocity turns it by less than 2°.
        let is_near = |side: usize| got[side].distance(exact[side]) < 0.03 * exact[side].length().max(0.05 * speed);
        ensure(is_near(0) && is_near(1), || {
            format!("{got:?} for {exact:?}, radii {radii:?}, restitution {restitution}")
        })
    });
}

#[test]
fn no_bounce_adds_energy_and_momentum_is_kept() {
    holds(300, |random| {
        let mut rig = Rig::space();
        let size = between(random, 0.03, 3.0);
        let speed = between(random, 0.5, 100.0);
        let restitution = [1.0, random.f32()][random.usize(..2)];
        let bodies = [Vec3::X, Vec3::NEG_X, Vec3::Y].map(|side| {
            let start = side * (size + speed * DT * (1.0 + 0.3 * random.f32())) + vector(random, 0.1 * size);
            let body = thrown(-side * speed, vector(random, 10.0)).with_mass(between(random, 0.1, 10.0));
            let place = Transform::from_position(start).with_rotation(any_turn(random));
            rig.spawn((place, any_shape(random, size).with_restitution(restitution), body))
        });
        let totals = |rig: &Rig| {
            let momentum = |&body: &Entity| rig.vel(body) * rig.body(body).total_mass();
            let energy = |body: &Entity| {
                let spin = rig.body(*body).angular_velocity;
                0.5 * (momentum(body).dot(rig.vel(*body)) + spin.dot(rig.physics.inertia(*body).unwrap() * spin))
            };
            (bodies.iter().map(momentum).sum::<Vec3>(), bodies.iter().map(energy).sum::<f32>())
        };
        rig.sync();
        let (momentum, energy) = totals(&rig);
        let later = rig.track(steps_to_arrive(size, speed), totals);
        let gain = greatest(later.iter().map(|later| later.1 / energy - 1.0));
        let mass: f32 = bodies.iter().map(|&body| rig.body(body).total_mass()).sum();
        let drift = greatest(later.iter().map(|later| later.0.distance(momentum))) / (mass * speed);
        ensure(gain < 2e-3 && drift < 1e-4, || format!("gain {gain}, drift {drift}, at {speed}, of size {size}"))
    });
}

/// Each scene drops 50, on layers that miss each other.
#[test]
fn a_thin_thing_never_ends_under_terrain() {
    // In these, PhysX loses its contact with a rod that is thinner than a step's fall.
    holds_also_for(&[69, 133], 20, |random| {
        let mut rig = Rig::with(PhysicsSystemConfig::default());
        rig.spawn((Transform::IDENTITY, Collider::heightfield(hills(between(random, 40.0, 200.0), 0.0))));
        let drop = |_| {
            let (length, thickness) = (between(random, 0.3, 3.0), between(random, 0.004, 0.05));
            let collider = match random.u32(0..3) {
                0 => Collider::cylinder(0.5 * thickness, length),
                1 => Collider::capsule(0.5 * thickness, length),
                _ => Collider::cuboid(vec3(length, thickness, between(random, thickness, 0.3))),
            };
            let place = Transform::from_position(vector(random, 3.0).with_y(between(random, 2.0, 10.0)));
            let collider = collider.with_layers(Layers(2)).with_collides_with(Layers(1));
            rig.spawn((place.with_rotation(any_turn(random)), collider, thrown(Vec3::ZERO, vector(random, 8.0))))
        };
        let things: Vec<Entity> = (0..50).map(drop).collect();
        rig.run(180);
        let under = things.iter().find(|&&thing| rig.pos(thing).y < 0.0 && rig.pos(thing).with_y(0.0).length() < 19.0);
        ensure(under.is_none(), || format!("{:?}", rig.edit::<Collider>(*under.unwrap()).shape))
    });
}

#[test]
fn an_elastic_ball_keeps_its_height() {
    let mut rig = Rig::new();
    rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(20.0, 1.0, 20.0)).with_restitution(1.0)));
    let ball = rig.dynamic(at(0.0, 1.1, 0.0), Collider::sphere(0.1).with_restitution(1.0));
    rig.run(1200);
    near(greatest(rig.track(60, |rig| rig.pos(ball).y)), 1.1, 0.02);
}

#[test]
fn a_row_of_balls_passes_a_blow_on_within_one_step() {
    for gap in [0.0, 0.001, 0.01] {
        let mut rig = Rig::floor();
        let ball = Collider::sphere(0.03).with_restitution(1.0).with_friction(0.0);
        let ball = ball.with_friction_combine(Combine::Min);
        let row: Vec<Entity> =
            (0..5).map(|n| rig.dynamic(at(n as f32 * (0.06 + gap), 0.03, 0.0), ball.clone())).collect();
        rig.run_until_asleep(row[4]);
        let cue = rig.spawn((at(-0.3, 0.03, 0.0), ball, thrown(Vec3::X * 4.0, Vec3::ZERO)));
        rig.run(6);
        near(rig.vel(row[4]), Vec3::X * 4.0, 0.04);
        for &still in row[..4].iter().chain([&cue]) {
            near(rig.vel(still), Vec3::ZERO, 0.04);
        }
    }
}

#[test]
fn a_falling_crate_is_never_seen_deep_in_the_floor() {
    holds(20, |random| {
        let mut rig = Rig::floor();
        let side = between(random, 0.2, 4.0);
        let block = rig.dynamic(at(0.0, 0.5 * side + between(random, 1.0, 30.0), 0.0), cube(side));
        let depth = greatest(rig.track(200, |rig| 0.5 * side - rig.pos(block).y));
        let slide = rig.pos(block).with_y(0.0).length();
        ensure(depth < 0.025 && slide < 0.02 * side, || format!("{depth} deep and {slide} aside, of {side}"))
    });
}

#[test]
fn a_struck_can_stops_at_the_wall_behind_it() {
    holds(40, |random| {
        let mut rig = Rig::space();
        let wall = between(random, 0.1, 2.0);
        rig.spawn((at(wall, 0.0, 0.0), Collider::cuboid(vec3(0.01, 100.0, 100.0))));
        let can =
            rig.spawn((Transform::IDENTITY, Collider::cylinder(0.03, 0.12), RigidBody::dynamic().with_mass(0.05)));
        let (shot, speed) = shoot(&mut rig, random, Quat::IDENTITY, 0.05);
        let farthest = greatest(rig.track(20, |rig| rig.pos(can).x.max(rig.pos(shot).x)));
        ensure(farthest < wall, || format!("{farthest} past {wall} at {speed}"))
    });
}

#[test]
fn a_shot_into_a_pile_or_at_a_hanging_target_is_never_lost() {
    holds(60, |random| {
        let mut rig = Rig::floor();
        let can = |rig: &mut Rig, y: f32, z: f32| {
            rig.spawn((at(0.0, y, z), Collider::cylinder(0.033, 0.122), RigidBody::dynamic().with_mass(0.015)))
        };
        let top = can(&mut rig, 0.183, 0.035);
        if random.bool() {
            rig.spawn((Joint::ball(top, None, vec3(0.0, 0.3, 0.035)),));
        } else {
            can(&mut rig, 0.061, 0.0);
            can(&mut rig, 0.061, 0.07);
        }
        rig.run(30);
        let speed = between(random, 20.0, 350.0);
        let start = at(-1.0 - random.f32(), 0.2, 0.035 + 0.06 * (random.f32() - 0.5));
        let body = thrown(Vec3::X * speed, Vec3::ZERO).with_mass(0.008).with_gravity_scale(0.0);
        let shot = rig.spawn((start, Collider::sphere(0.0045), body));
        rig.run(9);
        let has_hit = rig.begins().iter().any(|contact| contact.other(shot) == Some(top));
        ensure(has_hit && rig.vel(shot).x < 0.95 * speed, || format!("{} from {speed}", rig.vel(shot)))
    });
}

#[test]
fn a_swung_club_never_misses() {
    holds(40, |random| {
        let mut rig = Rig::space();
        let spin = between(random, 10.0, 60.0);
        let start = Quat::from_rotation_y(-0.2 - random.f32() * spin * DT);
        let hand = rig.spawn((
            Transform::IDENTITY.with_rotation(start),
            RigidBody::kinematic().with_angular_velocity(Vec3::Y * spin),
        ));
        rig.spawn((Parent(hand), at(1.0, 0.0, 0.0), Collider::cuboid(vec3(0.1, 0.05, 0.02)).with_restitution(0.8)));
        let ball = rig.dynamic(at(1.0, 0.0, 0.0), Collider::sphere(0.021).with_restitution(0.8));
        rig.run(4);
        let speed = rig.vel(ball).length() / spin;
        ensure((speed - 1.8).abs() < 0.05, || format!("{speed} times the head's speed, at {spin}"))
    });
}

#[test]
fn a_ball_rolls_over_dynamic_pallets_without_a_hop() {
    holds(12, |random| {
        let mut rig = Rig::floor();
        for n in 0..12 {
            rig.spawn((
                at(n as f32, 0.1, 0.0),
                Collider::cuboid(vec3(1.0, 0.2, 1.0)),
                RigidBody::dynamic().with_mass(20.0),
            ));
        }
        let (radius, speed) = (between(random, 0.05, 0.3), between(random, 1.0, 10.0));
        let body = thrown(Vec3::X * speed, Vec3::NEG_Z * speed / radius);
        let ball = rig.spawn((at(0.3 * random.f32(), 0.2 + radius, 0.0), Collider::sphere(radius), body));
        let hop = greatest(rig.track(60, |rig| rig.pos(ball).y - 0.2 - radius));
        ensure(hop < 0.01, || format!("{hop} at {speed}, of radius {radius}"))
    });
}

#[test]
fn terrain_that_is_raised_lifts_the_stack_on_it() {
    for (rise, moves) in [(0.3, false), (3.0, false), (0.3, true), (1.0, true)] {
        let mut rig = Rig::new();
        let level = |height: f32| Collider::heightfield(Heightfield::new(&[height; 25], 5, Vec2::splat(20.0)).unwrap());
        let terrain = rig.spawn((Transform::IDENTITY, level(0.0)));
        let stack = [0.25, 0.75].map(|y| rig.dynamic(at(1.0, y, 2.0), cube(0.5)));
        let in_a_cave = rig.spawn((at(5.0, -2.0, 0.0), cube(0.5), RigidBody::dynamic().with_gravity_scale(0.0)));
        rig.run_until_asleep(stack[1]);
        if moves {
            rig.edit::<Transform>(terrain).position.y = rise;
        } else {
            *rig.edit::<Collider>(terrain) = level(rise);
        }
        rig.run(120);
        near(rig.pos(stack[0]), vec3(1.0, rise + 0.25, 2.0), 0.03);
        near(rig.pos(stack[1]), vec3(1.0, rise + 0.75, 2.0), 0.03);
        near(rig.pos(in_a_cave).y, -2.0, 1e-3);
    }
}

#[test]
fn a_closed_mesh_puts_a_sunken_body_out_and_an_open_one_bears_it_on_its_back() {
    let mut rig = Rig::new();
    rig.spawn((Transform::IDENTITY, Collider::triangles(), boxes(&[(vec3(-5.0, -4.0, -5.0), vec3(5.0, 0.0, 5.0))])));
    let upside_down = at(20.0, 0.0, 0.0).with_rotation(Quat::from_rotation_x(std::f32::consts::PI));
    rig.spawn((upside_down, Collider::triangles(), sheet(10.0, 2)));
    let crates = [at(0.0, -0.6, 0.0), at(20.0, 1.0, 0.0)].map(|place| rig.dynamic(place, cube(0.5)));
    rig.run_until_asleep(crates[1]);
    for block in crates {
        near(rig.pos(block).y, 0.25, 0.005);
    }
}

#[test]
fn a_game_can_read_what_a_body_touches_and_how_it_moves() {
    let mut rig = Rig::with(PhysicsSystemConfig::default());
    let floor = rig.add_floor();
    let block =
        rig.spawn((at(0.0, 0.5, 0.0), cube(1.0), thrown(Vec3::X * 3.0, Vec3::ZERO).with_mass(6.0).with_events(true)));
    let ball = rig.spawn((at(0.0, 0.5, 5.0), Collider::sphere(0.5), thrown(Vec3::X * 2.0, Vec3::NEG_Z * 4.0)));
    rig.run(6);
    assert_eq!(rig.physics.moved_bodies().len(), 2);

    let [touch] = &rig.physics.contacts_of(block)[..] else { panic!("the block touches only the floor") };
    assert_eq!((touch.collider, touch.other, touch.points.len()), (block, floor, 4));
    for point in &touch.points {
        near((point.position - rig.pos(block)).abs(), Vec3::splat(0.5), 0.01);
        near(point.normal, Vec3::Y, 1e-3);
    }
    near(touch.impulse.unwrap(), 6.0 * G * DT, 0.05);
    near(touch.sliding_speed, 3.0 - 0.5 * G * 6.0 * DT, 0.05);
    near(rig.physics.inertia(block).unwrap().x_axis, Vec3::X, 1e-3);

    let [touch] = &rig.physics.contacts_of(ball)[..] else { panic!("the ball touches only the floor") };
    assert_eq!(touch.impulse, None);
    near(touch.sliding_speed, 0.0, 0.01);
    near(rig.physics.velocity_at(ball, rig.pos(ball) + Vec3::Y * 0.5).unwrap(), Vec3::X * 4.0, 0.02);

    rig.world.despawn(ball).unwrap();
    rig.run_until_asleep(block);
    assert!(rig.physics.moved_bodies().is_empty());
    near(rig.physics.contacts_of(floor)[0].points[0].normal, Vec3::NEG_Y, 1e-3);
}

/// Drops a level body at 12 m/s onto where it is, at a random phase. Returns how far from there it ends.
/// By symmetry it must stop there.
fn drop_squarely(rig: &mut Rig, random: &mut Rng, body: Entity) -> f32 {
    let resting = rig.pos(body);
    rig.edit::<Transform>(body).position.y += 0.5 + 12.0 * DT * random.f32();
    rig.edit::<RigidBody>(body).velocity = Vec3::NEG_Y * 12.0;
    rig.run(90);
    rig.pos(body).distance(resting)
}

const QUARTERS: [Vec3; 4] = [vec3(-0.6, 0.0, -0.6), vec3(0.6, 0.0, -0.6), vec3(-0.6, 0.0, 0.6), vec3(0.6, 0.0, 0.6)];

#[test]
fn a_table_that_lands_on_all_its_legs_at_once_stays_where_it_lands() {
    holds(20, |random| {
        let mut rig = Rig::floor();
        let table = rig.dynamic(at(0.0, 1.0, 0.0), Collider::cuboid(vec3(1.5, 0.1, 1.5)));
        for corner in QUARTERS {
            let leg = Collider::cuboid(vec3(0.1, 1.0, 0.1));
            rig.spawn((Parent(table), Transform::from_position(corner.with_y(-0.5)), leg));
        }
        let distance = drop_squarely(&mut rig, random, table);
        ensure(distance < 0.15, || format!("it ends {distance} m away"))
    });
}

#[test]
fn a_box_that_lands_on_four_others_at_once_stays_on_them() {
    holds(30, |random| {
        let mut rig = Rig::floor();
        let layers = random.u32(1..=2);
        let body = [RigidBody::fixed(), RigidBody::dynamic()][random.usize(..2)].clone();
        for layer in 0..layers {
            for corner in QUARTERS {
                rig.spawn((Transform::from_position(corner.with_y(0.5 + layer as f32)), body.clone(), cube(1.0)));
            }
        }
        let falling = rig.dynamic(at(0.0, 0.5 + layers as f32, 0.0), cube(1.0));
        let distance = drop_squarely(&mut rig, random, falling);
        ensure(distance < 0.15, || format!("it ends {distance} m away"))
    });
}

#[test]
fn a_loose_plate_stops_every_pellet_of_a_shotgun() {
    holds(6, |random| {
        let mut rig = Rig::space();
        let body = RigidBody::dynamic().with_mass(30.0);
        let plate = rig.spawn((Transform::IDENTITY, body, Collider::cuboid(vec3(0.04, 2.0, 2.0))));
        let pellet = |index: u32| {
            let place = at(-1.0 - random.f32(), 0.1 * (index / 10) as f32 - 0.45, 0.1 * (index % 10) as f32 - 0.45);
            rig.spawn((place, thrown(Vec3::X * 300.0, Vec3::ZERO).with_mass(0.003), Collider::sphere(0.005)))
        };
        let pellets: Vec<Entity> = (0..100).map(pellet).collect();
        rig.run(3);
        let through = pellets.iter().filter(|&&pellet| rig.pos(pellet).x > rig.pos(plate).x + 0.02).count();
        let speed = rig.vel(plate).x;
        // 0.3 kg at 300 m/s, shared with 30 kg.
        ensure(through == 0 && (speed - 90.0 / 30.3).abs() < 0.1, || format!("{through} through, at {speed} m/s"))
    });
}
