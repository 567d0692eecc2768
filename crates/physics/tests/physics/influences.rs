//! `explain_motion`, against Newton's laws.

use crate::fixture::*;

fn asking(mass: f32) -> RigidBody {
    RigidBody::dynamic().with_mass(mass).with_explain(true).with_drag(0.0).with_angular_drag(0.0).with_can_sleep(false)
}

/// With no events, which the answer must not need.
fn quiet(gravity: f32) -> Rig {
    Rig::with(config(|config| (config.all_events, config.gravity) = (false, Vec3::NEG_Y * gravity)))
}

/// The impulse and the angular impulse of one cause.
fn share(rig: &Rig, body: Entity, cause: Cause, entity: Option<Entity>) -> [Vec3; 2] {
    let why = rig.physics.explain_motion(body).unwrap();
    let found = why.influences.iter().find(|part| (part.cause, part.entity) == (cause, entity));
    found.map_or([Vec3::ZERO; 2], |part| [part.impulse, part.angular_impulse])
}

#[track_caller]
fn leaves_little(rig: &Rig, body: Entity, most: f32) {
    let left = share(rig, body, Cause::Other, None);
    assert!(left.iter().all(|left| left.length() < most), "{:#?}", rig.physics.explain_motion(body));
}

#[test]
fn a_sliding_box_has_its_weight_the_floor_and_friction() {
    let mut rig = quiet(G);
    let floor = rig.spawn((Name::new("floor"), at(0.0, -0.5, 0.0), Collider::cuboid(vec3(99.0, 1.0, 99.0))));
    let body = rig.spawn((Name::new("box"), at(0.0, 0.5, 0.0), cube(1.0), asking(6.0).with_velocity(Vec3::X * 5.0)));
    let other = rig.dynamic(at(0.0, 0.5, 5.0), cube(1.0));
    rig.run(20);
    let weight = 6.0 * G * DT;
    near(share(&rig, body, Cause::Gravity, None)[0], Vec3::NEG_Y * weight, 1e-4);
    near(share(&rig, body, Cause::Contact, Some(floor))[0], Vec3::Y * weight, 0.02);
    near(share(&rig, body, Cause::Friction, Some(floor))[0], Vec3::NEG_X * 0.5 * weight, 0.02);
    leaves_little(&rig, body, 0.02);
    let sentence = rig.physics.explain_motion(body).unwrap().to_string();
    for words in
        ["In step 20, \"box\" went from 3.4", "gravity (0.981 N·s along [0, -1, 0])", "friction with \"floor\""]
    {
        assert!(sentence.contains(words), "{sentence}");
    }
    assert!(rig.events.is_empty() && [other, floor].iter().all(|&other| rig.physics.explain_motion(other).is_none()));
}

#[test]
fn a_kick_is_told_from_the_bounce() {
    let mut rig = quiet(0.0);
    let bumper = rig.spawn((at(1.0, 0.0, 0.0), cube(1.0).with_kick(7.0)));
    let ball = rig.spawn((Transform::IDENTITY, Collider::sphere(0.5), asking(2.0).with_velocity(Vec3::X * 3.0)));
    rig.run(1);
    near(share(&rig, ball, Cause::Contact, Some(bumper))[0], Vec3::NEG_X * 6.0, 0.05);
    near(share(&rig, ball, Cause::Kick, Some(bumper))[0], Vec3::NEG_X * 14.0, 0.05);
    assert_eq!(rig.physics.explain_motion(ball).unwrap().influences[0].cause, Cause::Kick);
    leaves_little(&rig, ball, 0.05);
}

#[test]
fn the_game_fields_and_its_own_settings_each_have_their_share() {
    let mut rig = quiet(G);
    let wind = rig.spawn((Transform::IDENTITY, cube(50.0), Field::directional(Vec3::Z, 3.0)));
    let own = asking(2.0).with_gravity_scale(0.5).with_acceleration(Vec3::X).with_lock(LockedAxes::Z);
    let body = rig.spawn((Transform::IDENTITY, Collider::sphere(1.0), own));
    rig.run(3);
    rig.edit::<RigidBody>(body).velocity.x += 4.0;
    rig.sync();
    rig.edit::<RigidBody>(body).apply_impulse(Vec3::Y * 6.0);
    rig.edit::<RigidBody>(body).apply_force(Vec3::X * 60.0);
    rig.edit::<RigidBody>(body).apply_torque(Vec3::Y * 30.0);
    rig.run(1);
    let [impulse, moment] = share(&rig, body, Cause::Game, None);
    near(impulse, vec3(9.0, 6.0, 0.0), 1e-3);
    near(moment, Vec3::Y * 0.5, 1e-3);
    near(share(&rig, body, Cause::Gravity, None)[0], Vec3::NEG_Y * G * DT, 1e-4);
    near(share(&rig, body, Cause::Acceleration, None)[0], Vec3::X * 2.0 * DT, 1e-4);
    near(share(&rig, body, Cause::Field, Some(wind))[0], Vec3::Z * 6.0 * DT, 1e-4);
    near(share(&rig, body, Cause::Lock, None)[0], Vec3::NEG_Z * 6.0 * DT, 1e-4);
    leaves_little(&rig, body, 1e-3);

    rig.edit::<RigidBody>(body).drag = 3.0;
    rig.run(1);
    near(share(&rig, body, Cause::Drag, None)[0], -2.0 * rig.vel(body) * (3.0 * DT).exp_m1(), 5e-3);
    leaves_little(&rig, body, 5e-3);
}

#[test]
fn each_joint_of_a_chain_bears_what_hangs_below_it() {
    let mut rig = quiet(G);
    let [upper, lower] =
        [(-1.0, 2.0), (-2.0, 3.0)].map(|(y, mass)| rig.spawn((at(0.0, y, 0.0), cube(0.5), asking(mass))));
    let hook = rig.spawn((Joint::rope(upper, None, 1.0),));
    let link = rig.spawn((Joint::fixed(lower, upper),));
    let arm = rig.spawn((at(9.0, 0.0, 0.0), cube(0.5), asking(4.0)));
    let weld = rig.spawn((Joint::fixed(arm, None).with_anchor(vec3(8.0, 0.0, 0.0)),));
    rig.run(60);
    near(share(&rig, upper, Cause::Joint, Some(hook))[0], Vec3::Y * 5.0 * G * DT, 0.02);
    near(share(&rig, upper, Cause::Joint, Some(link))[0], Vec3::NEG_Y * 3.0 * G * DT, 0.02);
    near(share(&rig, lower, Cause::Joint, Some(link))[0], Vec3::Y * 3.0 * G * DT, 0.02);
    near(share(&rig, arm, Cause::Joint, Some(weld))[1], Vec3::ZERO, 0.02);
    [upper, lower, arm].into_iter().for_each(|body| leaves_little(&rig, body, 0.02));
}

#[test]
fn wheels_and_characters_are_named() {
    let mut rig = quiet(G);
    rig.add_floor();
    let deck = rig.spawn((at(0.0, 0.25, 0.0), Collider::cuboid(vec3(12.0, 0.5, 12.0)), asking(2000.0)));
    let wheels = [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)].map(|(x, z)| vec3(0.8 * x, -0.2, 1.3 * z));
    let chassis = Collider::cuboid(vec3(1.6, 0.5, 3.6));
    let car = rig.spawn((at(0.0, 1.3, 0.0), chassis, asking(1000.0), Vehicle::car(1000.0, wheels)));
    let rider = rig.spawn((at(4.0, 1.4, 0.0), Character::default().with_mass(80.0)));
    let load = rig.spawn((at(21.0, 0.5, 0.0), cube(1.0), asking(500.0)));
    let pusher = rig.spawn((at(20.0, 0.9, 0.0), Character::default()));
    rig.edit::<Character>(pusher).walk = Vec3::X * 2.0;
    rig.run(180);
    near(share(&rig, car, Cause::Wheels, None)[0], Vec3::Y * 1000.0 * G * DT, 2.0);
    near(share(&rig, deck, Cause::Wheels, Some(car))[0], Vec3::NEG_Y * 1000.0 * G * DT, 2.0);
    near(share(&rig, deck, Cause::Character, Some(rider))[0], Vec3::NEG_Y * 80.0 * G * DT, 1.0);
    near(share(&rig, load, Cause::Character, Some(pusher))[0], Vec3::X * 300.0 * DT, 0.1);
    assert_eq!(share(&rig, load, Cause::Game, None), [Vec3::ZERO; 2]);
}

fn heap(explain_all: bool) -> (Rig, Vec<Entity>) {
    let mut rig = Rig::with(config(|config| {
        (config.all_events, config.explain_all) = (false, explain_all);
        (config.exact, config.history, config.checkpoint_interval) = (true, 200, 8);
    }));
    rig.add_floor();
    let mut random = fastrand::Rng::with_seed(3);
    let body = |index: usize| {
        let place = at(random.f32(), 1.0 + 1.2 * index as f32, random.f32());
        let collider = [cube(0.8), Collider::sphere(0.4).with_restitution(0.8), Collider::capsule(0.2, 1.0)];
        rig.spawn((place, collider[index % 3].clone(), RigidBody::dynamic().with_mass(1.0 + index as f32)))
    };
    let bodies: Vec<_> = (0..9).map(body).collect();
    rig.spawn((
        Joint::ball(bodies[2], bodies[3], rig.pos(bodies[2]).midpoint(rig.pos(bodies[3]))).with_break_force(900.0),
    ));
    (rig, bodies)
}

#[test]
fn in_a_heap_the_parts_add_up_and_asking_changes_nothing() {
    let [(mut rig, bodies), (mut unasked, _)] = [true, false].map(heap);
    let (mut remainders, mut total, mut answers) = (0.0, 0.0, Vec::new());
    for _ in 0..150 {
        let before: Vec<_> = bodies.iter().map(|&body| rig.vel(body)).collect();
        rig.run(1);
        for (&body, before) in bodies.iter().zip(before) {
            let why = rig.physics.explain_motion(body).unwrap();
            let sizes: f32 = why.influences.iter().map(|part| part.impulse.length()).sum();
            let sum: Vec3 = why.influences.iter().map(|part| part.impulse).sum();
            near(sum, (rig.vel(body) - before) * rig.body(body).total_mass(), 1e-3 + 1e-4 * sizes);
            assert_eq!((why.before, why.after), (before, rig.vel(body)));
            (remainders, total) = (remainders + share(&rig, body, Cause::Other, None)[0].length(), total + sizes);
        }
        answers.push(rig.physics.explain_motion(bodies[1]));
    }
    assert!(remainders < 0.03 * total, "{remainders} of {total}");
    unasked.run(150);
    assert_eq!(rig.physics.state_hash(), unasked.physics.state_hash());

    // Step 64 is a checkpoint.
    for step in [70, 64, 65, 1, 150] {
        rig.physics.seek(&mut rig.world, step).unwrap();
        assert_eq!(rig.physics.explain_motion(bodies[1]), answers[step as usize - 1]);
    }
}

#[test]
fn a_sleeper_says_so_and_a_body_that_has_just_asked_waits_for_a_step() {
    let mut rig = Rig::floor();
    let body = rig.dynamic(at(0.0, 1.0, 0.0), cube(1.0));
    let lid = rig.spawn((Parent(body), at(0.0, 0.6, 0.0), cube(0.2)));
    rig.run(2);
    rig.edit::<RigidBody>(body).explain = true;
    rig.sync();
    assert_eq!(rig.physics.explain_motion(body), None);
    rig.run_until_asleep(body);
    let why = rig.physics.explain_motion(lid).unwrap();
    assert!(why.influences.is_empty() && why.to_string().ends_with("was asleep."), "{why}");
}
