//! Characters with a mass, against mechanics.

use std::f32::consts::TAU;

use crate::fixture::*;

const MASS: f32 = 80.0;

fn heavy(mut stage: Stage) -> Stage {
    stage.set(|hero| hero.mass = Some(MASS));
    stage
}

fn velocity(stage: &Stage, entity: Entity) -> Vec3 {
    stage.physics.velocity(entity).unwrap().linear
}

fn lake(stage: &mut Stage) -> Entity {
    stage.world.spawn((Transform::from_xyz(0.0, -10.0, 0.0), Collider::cuboid(vec3(60.0, 20.0, 60.0)), Field::water()))
}

#[test]
fn a_blow_shares_momentum_and_is_reported() {
    for (mass, speed) in [(2000.0, 10.0), (80.0, 3.0), (2.0, 50.0)] {
        let mut stage = heavy(Stage::empty(Make::Boxes));
        stage.physics.set_gravity(Vec3::ZERO).unwrap();
        let body = RigidBody::dynamic().with_mass(mass).with_velocity(Vec3::X * speed);
        let ball = stage.world.spawn((Transform::from_xyz(-2.0, 0.9, 0.0), body, Collider::sphere(0.5)));
        let mut impulse = Vec3::ZERO;
        stage.watch(40, |stage| {
            impulse +=
                stage.character().struck_by().filter(|blow| blow.entity == ball).map_or(Vec3::ZERO, |blow| blow.impulse)
        });
        let common = mass * speed / (mass + MASS);
        near(velocity(&stage, ball).x, common, 0.01 * common);
        near(velocity(&stage, stage.hero).x, common, 0.01 * common);
        near(impulse.x, MASS * common, 0.01 * MASS * common);
    }
}

#[test]
fn a_boulder_rolls_on_over_one_that_walks_at_it_but_not_over_one_with_no_mass() {
    for (mass, rolls_on) in [(Some(MASS), true), (None, false)] {
        let mut stage = Stage::new();
        stage.set(|hero| (hero.mass, hero.walk) = (mass, Vec3::NEG_X * 2.0));
        let body = RigidBody::dynamic()
            .with_mass(2000.0)
            .with_velocity(Vec3::X * 6.0)
            .with_angular_velocity(Vec3::NEG_Z * 6.0);
        let boulder = stage.world.spawn((Transform::from_xyz(-3.0, 1.0, 0.0), body, Collider::sphere(1.0)));
        stage.run(60);
        assert_eq!(
            velocity(&stage, boulder).x > 4.5 && stage.feet().x > 3.0,
            rolls_on,
            "{}",
            velocity(&stage, boulder)
        );
    }
}

#[test]
fn knocked_back_it_slides_as_far_as_friction_lets_it() {
    let mut stage = heavy(Stage::new());
    stage.run(2);
    stage.set(|hero| hero.velocity = Vec3::X * 10.0);
    stage.run_grounded(120);
    near(stage.feet().x, 100.0 / (2.0 * GRAVITY), 0.2);
}

#[test]
fn it_balances_a_weight_on_a_see_saw() {
    for (arm, sign) in [(1.2, -1.0), (0.8, 1.0)] {
        let mut stage = heavy(Stage::empty(Make::Boxes));
        let body = RigidBody::dynamic().with_mass(20.0);
        let plank =
            stage.world.spawn((Transform::from_xyz(0.0, -0.05, 0.0), body, Collider::cuboid(vec3(5.0, 0.1, 1.0))));
        stage.world.spawn((Joint::hinge(plank, None, Vec3::NEG_Y * 0.05, Vec3::Z).with_limits([-0.2, 0.2]),));
        let weight = RigidBody::dynamic().with_mass(40.0);
        stage.world.spawn((Transform::from_xyz(-2.0, 0.1, 0.0), weight, Collider::cuboid(vec3(0.5, 0.2, 0.5))));
        stage.put_feet(Vec3::X * arm);
        stage.run(5);
        stage.run_grounded(180);
        near((world_transform(&stage.world, plank).unwrap().rotation * Vec3::X).y, 0.2 * sign, 0.01);
    }
}

#[test]
fn it_sinks_a_raft_that_sleeps_and_rises_when_it_has_gone() {
    let mut stage = heavy(Stage::empty(Make::Boxes));
    lake(&mut stage);
    let body = RigidBody::dynamic().with_mass(2250.0);
    let raft = stage.world.spawn((Transform::IDENTITY, body, Collider::cuboid(vec3(3.0, 0.5, 3.0))));
    stage.put_feet(Vec3::Y * 0.25);
    stage.run(600);
    near(stage.position(raft).y, -MASS / 9000.0, 0.002);
    assert!(stage.world.get::<&RigidBody>(raft).unwrap().is_sleeping());
    stage.world.despawn(stage.hero).unwrap();
    stage.run(400);
    near(stage.position(raft).y, 0.0, 0.002);
}

#[test]
fn it_stands_still_on_a_light_crate() {
    let mut stage = heavy(Stage::new());
    let body = RigidBody::dynamic().with_mass(2.0);
    stage.world.spawn((Transform::from_xyz(0.0, 0.4, 0.0), body, Collider::cuboid(Vec3::splat(0.8))));
    stage.put_feet(vec3(0.1, 1.5, 0.1));
    stage.run(40);
    stage.run_grounded(200);
    stage.expect_feet(vec3(0.1, 0.8, 0.1), 0.03);
}

#[test]
fn wind_accelerates_it_by_its_mass() {
    for (mass, speed) in [(Some(MASS), 400.0 / MASS), (None, 0.0)] {
        let mut stage = Stage::empty(Make::Boxes);
        stage.set(|hero| hero.mass = mass);
        let wind = Field::directional(Vec3::X, 400.0).with_by_force(true);
        stage.world.spawn((Transform::IDENTITY, Collider::sphere(50.0), wind));
        stage.run(60);
        near(stage.character().velocity.x, speed, 0.01);
    }
}

#[test]
fn it_floats_swims_dives_and_jumps_out() {
    let mut stage = heavy(Stage::empty(Make::Boxes));
    lake(&mut stage);
    stage.run(600);
    assert!(stage.character().is_swimming());
    near(stage.feet().y, -0.75 * 1.8, 0.03);
    stage.set(|hero| hero.walk = vec3(1.0, -2.0, 0.0));
    stage.run(120);
    assert!(stage.feet().y < -3.5);
    near(stage.feet().x, 2.0, 0.01);
    stage.walk(0.0, 0.0);
    stage.run(900);
    stage.set(Character::jump);
    assert!(stage.peak(60) > -0.3);
}

#[test]
fn it_swings_on_a_rope_as_a_pendulum_does() {
    let (mut stage, length, angle) = (heavy(Stage::empty(Make::Boxes)), 5.0, 0.5_f32);
    stage.edit(stage.hero, |at: &mut Transform| at.position = vec3(angle.sin(), -angle.cos(), 0.0) * length);
    stage.world.spawn((Joint::rope(stage.hero, None, length),));
    let period = TAU * (length / GRAVITY).sqrt() * (1.0 + angle * angle / 16.0);
    stage.watch((2.25 * period / DT) as usize, |stage| near(stage.position(stage.hero).length(), length, 0.002));
    near(stage.position(stage.hero).x, 0.0, 0.08);
    near(-velocity(&stage, stage.hero).x, (2.0 * GRAVITY * length * (1.0 - angle.cos())).sqrt(), 0.03);
}

#[test]
fn a_spring_hangs_it_by_its_weight_and_a_leash_stops_its_walk() {
    let mut stage = heavy(Stage::empty(Make::Boxes));
    stage.world.spawn((Joint::spring(stage.hero, None, 2000.0, 400.0).with_anchor_b(Vec3::Y * 3.0),));
    stage.run(300);
    near(stage.feet().y, -MASS * GRAVITY / 2000.0, 0.005);

    let mut stage = heavy(Stage::new());
    stage.world.spawn((Joint::rope(stage.hero, None, 5.0).with_anchor_b(Vec3::Y * 3.9),));
    stage.walk(4.0, 0.0);
    stage.run_grounded(120);
    stage.walk(0.0, 0.0);
    stage.run_grounded(30);
    stage.expect_feet(Vec3::X * 4.0, 0.08);
}

#[test]
fn it_falls_freely_from_a_disabled_hook() {
    for kind in [JointKind::Rope, JointKind::Rod, JointKind::Spring] {
        let mut stage = heavy(Stage::empty(Make::Boxes));
        let hook = stage.world.spawn((Transform::from_xyz(0.0, 3.9, 0.0), RigidBody::kinematic()));
        let joint = match kind {
            JointKind::Rope => Joint::rope(stage.hero, hook, 3.0),
            JointKind::Rod => Joint::rod(stage.hero, hook),
            _ => Joint::spring(stage.hero, hook, 2000.0, 400.0),
        };
        stage.world.spawn((joint,));
        stage.run(300);
        let start = stage.feet().y;
        near(start, 0.0, 0.5);

        stage.edit(hook, |body: &mut RigidBody| body.enabled = false);
        stage.walk(2.0, 0.0);
        stage.run(60);
        // It no longer hangs, so its walk moves it and does not pump a swing.
        stage.expect_feet(vec3(2.0, start - 0.5 * GRAVITY, 0.0), 0.1);
    }
}

#[test]
fn a_body_tows_it() {
    let mut stage = heavy(Stage::empty(Make::Boxes));
    stage.physics.set_gravity(Vec3::ZERO).unwrap();
    let body = RigidBody::dynamic().with_mass(320.0).with_acceleration(Vec3::X * 5.0);
    let tug = stage.world.spawn((Transform::from_xyz(3.0, 0.9, 0.0), body, Collider::sphere(0.5)));
    stage.world.spawn((Joint::rope(stage.hero, tug, 3.0),));
    stage.run(120);
    near(velocity(&stage, stage.hero).x, 2.0 * 5.0 * 320.0 / 400.0, 0.15);
    near(stage.position(tug).x - stage.feet().x, 3.0, 0.02);
}

#[test]
fn it_rewinds_exactly() {
    let mut config = PhysicsSystemConfig::default();
    (config.exact, config.history) = (true, 200);
    let mut stage = heavy(Stage::with_config(Make::Boxes, config));
    lake(&mut stage);
    stage.world.spawn((
        Transform::from_xyz(0.0, -0.2, 0.0),
        RigidBody::dynamic().with_mass(300.0),
        Collider::cuboid(vec3(3.0, 0.4, 3.0)),
    ));
    let ball = RigidBody::dynamic().with_mass(100.0).with_velocity(Vec3::X * 9.0).with_gravity_scale(0.0);
    stage.world.spawn((Transform::from_xyz(-10.0, 1.0, 0.0), ball, Collider::sphere(0.5)));
    stage.set(|hero| hero.up = vec3(0.1, 1.0, 0.0));
    stage.run(41);
    let play = |stage: &mut Stage| {
        let mut states = Vec::new();
        stage.watch(150, |stage| states.push((stage.physics.state_hash(), stage.character())));
        states
    };
    let first = play(&mut stage);
    assert!(
        first.iter().any(|(_, hero)| hero.struck_by().is_some()) && first.iter().any(|(_, hero)| hero.is_swimming())
    );
    stage.physics.rewind(&mut stage.world, 41).unwrap();
    assert!(play(&mut stage) == first);
}

#[test]
fn it_hangs_from_a_light_handle_or_vine() {
    for links in [1, 10] {
        let (mut stage, mut above) = (heavy(Stage::empty(Make::Boxes)), None);
        for n in 0..links {
            let top = Vec3::Y * (2.9 + 0.5 * (links - n) as f32);
            let place = Transform::from_position(top - Vec3::Y * 0.5);
            let link = stage.world.spawn((place, RigidBody::dynamic(), Collider::sphere(0.1)));
            stage.world.spawn((Joint::ball(link, above.replace(link), top),));
        }
        stage.world.spawn((Joint::rope(stage.hero, above, 2.0),));
        stage.set(|hero| hero.velocity.x = 2.0);
        let handle = above.unwrap();
        stage.watch(600, |stage| near(stage.position(stage.hero).distance(stage.position(handle)), 2.0, 0.1));
        near(stage.feet().y, 0.0, 0.4);
    }
}

#[test]
fn its_walk_pumps_a_swing_and_a_run_onto_a_rope_keeps_its_speed() {
    let mut stage = heavy(Stage::empty(Make::Boxes));
    stage.world.spawn((Joint::rope(stage.hero, None, 5.0).with_anchor_b(Vec3::Y * 5.9),));
    stage.walk(4.0, 0.0);
    stage.run(2);
    stage.walk(0.0, 0.0);
    near(stage.peak(280), 4.0 * 4.0 / (2.0 * GRAVITY), 0.05);
    stage.watch(600, |stage| stage.walk(3.0_f32.copysign(stage.character().velocity.x), 0.0));
    stage.walk(0.0, 0.0);
    assert!(stage.peak(300) > 2.0);
}

#[test]
fn it_drags_what_its_push_force_can() {
    for (mass, way) in [(5.0, 12.0), (20.0, 12.0), (200.0, 0.0)] {
        let mut stage = heavy(Stage::new());
        let (body, shape) = (RigidBody::dynamic().with_mass(mass), Collider::cuboid(vec3(1.0, 0.4, 1.0)));
        let sled = stage.world.spawn((Transform::from_xyz(-5.0, 0.2, 0.0), body, shape));
        stage.world.spawn((Joint::rope(stage.hero, sled, 5.05),));
        stage.walk(3.0, 0.0);
        stage.run(240);
        near(stage.position(sled).x + 5.0, way, 0.1 + 0.1 * way);
    }
}

#[test]
fn a_rock_that_falls_on_it_is_a_blow() {
    let (mut stage, mut hardest) = (heavy(Stage::new()), 0.0_f32);
    let body = RigidBody::dynamic().with_mass(100.0);
    stage.world.spawn((Transform::from_xyz(0.0, 7.3, 0.0), body, Collider::sphere(0.5)));
    stage.watch(90, |stage| hardest = hardest.max(stage.character().struck_by().map_or(0.0, |blow| -blow.impulse.y)));
    near(hardest, 100.0 * (2.0 * GRAVITY * 5.0).sqrt(), 50.0);
}

#[test]
fn it_swims_on_at_the_surface_while_it_strives_upward() {
    let mut stage = heavy(Stage::empty(Make::Boxes));
    lake(&mut stage);
    stage.put_feet(Vec3::Y * -5.0);
    stage.set(|hero| hero.walk = Vec3::Y * 3.0);
    stage.run(240);
    stage.watch(300, |stage| assert!(stage.character().is_swimming()));
}
