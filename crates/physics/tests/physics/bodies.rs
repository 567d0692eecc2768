//! Each field and call of a body, against the textbook.

use std::f32::consts::{E, PI};

use crate::fixture::*;

fn lone(mut rig: Rig, body: RigidBody) -> (Rig, Entity) {
    let ball = rig.spawn((Transform::IDENTITY, Collider::sphere(0.5), body));
    (rig, ball)
}

fn velocity_after_a_second(rig: Rig, body: RigidBody) -> Vec3 {
    let (mut rig, ball) = lone(rig, body);
    rig.run(60);
    rig.vel(ball)
}

#[test]
fn nothing_moves_until_the_simulation_is_turned_on() {
    let (mut physics, mut world) = (PhysicsSystem::new(Default::default()).unwrap(), World::new());
    let ball = world.spawn((at(0.0, 3.0, 0.0), RigidBody::dynamic(), Collider::sphere(0.5)));
    (0..10).for_each(|_| physics.fixed_update(&mut world, DT).unwrap());
    assert_eq!(*world.get::<&Transform>(ball).unwrap(), at(0.0, 3.0, 0.0));
    assert_eq!(physics.step_count(), 10);
}

#[test]
fn gravity_its_scale_and_an_acceleration_add_up() {
    near(velocity_after_a_second(Rig::new(), RigidBody::dynamic()), vec3(0.0, -G, 0.0), 1e-3);
    let driven = RigidBody::dynamic().with_mass(9.0).with_gravity_scale(-0.25).with_acceleration(Vec3::X * 3.0);
    near(velocity_after_a_second(Rig::new(), driven), vec3(3.0, 0.25 * G, 0.0), 1e-3);
}

#[test]
fn drag_decays_exponentially_at_any_rate_of_steps() {
    for hz in [10, 60, 240] {
        let body = RigidBody::dynamic().with_velocity(Vec3::X * 8.0).with_angular_velocity(Vec3::Y * 4.0);
        let (mut rig, ball) = lone(Rig::space(), body.with_drag(2.0).with_angular_drag(1.0));
        (0..hz).for_each(|_| rig.physics.fixed_update(&mut rig.world, 1.0 / hz as f32).unwrap());
        near(rig.vel(ball).x, 8.0 / E / E, 1e-3);
        near(rig.body(ball).angular_velocity.y, 4.0 / E, 1e-3);
    }
}

#[test]
fn top_speed_and_locks_hold() {
    near(velocity_after_a_second(Rig::new(), RigidBody::dynamic().with_max_speed(2.0)).y, -2.0, 0.01);
    let locked = RigidBody::dynamic().with_lock(LockedAxes::Y | LockedAxes::ROT_Z);
    let (mut rig, ball) = lone(Rig::new(), locked.with_velocity(Vec3::ONE).with_angular_velocity(Vec3::Z));
    rig.run(60);
    near(rig.pos(ball), vec3(1.0, 0.0, 1.0), 1e-4);
    assert!(rig.pose(ball).rotation.abs_diff_eq(Quat::IDENTITY, 1e-6));
    rig.edit::<RigidBody>(ball).lock = LockedAxes::NONE;
    rig.run(60);
    near(rig.vel(ball).y, -G, 1e-3);
}

#[test]
fn a_force_or_torque_lasts_one_step_and_an_impulse_acts_at_once() {
    let (mut rig, ball) = lone(Rig::space(), RigidBody::dynamic().with_mass(5.0).with_angular_drag(0.0));
    let inertia = 0.4 * 5.0 * 0.25;
    rig.edit::<RigidBody>(ball).apply_force(Vec3::X * 600.0);
    rig.edit::<RigidBody>(ball).apply_torque(Vec3::Y * 60.0);
    rig.run(5);
    near(rig.vel(ball), Vec3::X * 2.0, 1e-4);
    near(rig.body(ball).angular_velocity, Vec3::Y / inertia, 1e-3);
    rig.edit::<RigidBody>(ball).apply_impulse(Vec3::X * -10.0);
    rig.edit::<RigidBody>(ball).apply_angular_impulse(Vec3::NEG_Y);
    rig.sync();
    near(rig.vel(ball), Vec3::ZERO, 1e-4);
    near(rig.body(ball).angular_velocity, Vec3::ZERO, 1e-3);
}

#[test]
fn a_push_off_centre_also_turns() {
    for by_force in [false, true] {
        let mut rig = Rig::space();
        let turned = at(10.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(PI / 2.0));
        let bar = rig.spawn((
            turned,
            Collider::cuboid(vec3(1.0, 1.0, 4.0)),
            RigidBody::dynamic().with_mass(12.0).with_angular_drag(0.0),
        ));
        match by_force {
            true => rig.edit::<RigidBody>(bar).apply_force_at(Vec3::Y * 6.0 / DT, vec3(12.0, 0.0, 0.0)),
            false => rig.edit::<RigidBody>(bar).apply_impulse_at(Vec3::Y * 6.0, vec3(12.0, 0.0, 0.0)),
        }
        rig.run(1);
        near(rig.vel(bar), Vec3::Y * 0.5, 1e-4);
        near(rig.body(bar).angular_velocity, Vec3::Z * 12.0 / 17.0, 1e-3);
    }
}

#[test]
fn a_force_given_while_paused_does_not_pile_up() {
    let (mut rig, ball) = lone(Rig::space(), RigidBody::dynamic());
    rig.physics.set_simulating(false);
    rig.edit::<RigidBody>(ball).apply_force(Vec3::X * 100.0);
    rig.run(1);
    rig.physics.set_simulating(true);
    rig.run(1);
    assert_eq!(rig.vel(ball), Vec3::ZERO);
}

#[test]
fn density_takes_the_true_volume_and_follows_the_scale() {
    let mut rig = Rig::space();
    let shapes = [
        (cube(1.0), 1.0),
        (Collider::sphere(0.5), PI / 6.0),
        (Collider::cylinder(0.5, 2.0), PI / 2.0),
        (Collider::hull(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z]).unwrap(), 1.0 / 6.0),
    ];
    for (n, (collider, volume)) in shapes.into_iter().enumerate() {
        let body = rig.spawn((at(20.0 * n as f32, 0.0, 0.0), collider, RigidBody::dynamic().with_density(30.0)));
        rig.sync();
        near(rig.body(body).total_mass(), 30.0 * volume, 1e-3);
        rig.edit::<Transform>(body).scale = vec3(-1.0, 2.0, 3.0);
        rig.edit::<RigidBody>(body).apply_impulse(Vec3::Y * 180.0 * volume);
        rig.run(1);
        near(rig.vel(body), Vec3::Y, 1e-4);
    }
}

#[test]
fn an_elastic_hit_keeps_momentum_and_energy() {
    let mut rig = Rig::space();
    let ball = Collider::sphere(0.5).with_restitution(1.0);
    let light = rig.spawn((at(-3.0, 0.0, 0.0), ball.clone(), RigidBody::dynamic().with_velocity(Vec3::X * 5.0)));
    let heavy = rig.spawn((Transform::IDENTITY, ball, RigidBody::dynamic().with_mass(4.0)));
    rig.run(60);
    near(rig.vel(light).x, -3.0, 0.05);
    near(rig.vel(heavy).x, 2.0, 0.05);
}

#[test]
fn friction_and_restitution_are_the_means_of_the_pair() {
    let mut rig = Rig::floor();
    let slab = Collider::cuboid(vec3(1.0, 0.2, 1.0)).with_friction(0.1);
    let slab = rig.spawn((at(0.0, 0.1, 0.0), slab, RigidBody::dynamic().with_velocity(Vec3::X * 4.0)));
    let ball = rig.dynamic(at(0.0, 4.5, 9.0), Collider::sphere(0.5).with_restitution(1.0));
    rig.run(60);
    near(greatest(rig.track(60, |rig| rig.pos(ball).y)) - 0.5, 1.0, 0.15);
    near(rig.pos(slab).x, 16.0 / (2.0 * 0.3 * G), 0.08);
}

#[test]
fn static_friction_holds_what_sliding_friction_would_not() {
    for (static_friction, slides) in [(0.1, true), (0.9, false)] {
        let mut rig = Rig::new();
        let (tilt, surface) = (Quat::from_rotation_z(0.4), |size| {
            Collider::cuboid(size).with_friction(0.1).with_static_friction(static_friction)
        });
        rig.spawn((Transform::IDENTITY.with_rotation(tilt), surface(vec3(40.0, 1.0, 4.0))));
        let slab = rig
            .dynamic(Transform::from_position(tilt * Vec3::Y * 0.6).with_rotation(tilt), surface(vec3(1.0, 0.2, 1.0)));
        rig.run(60);
        near(rig.vel(slab).length(), if slides { G * (0.4f32.sin() - 0.1 * 0.4f32.cos()) } else { 0.0 }, 0.05);
    }
}

#[test]
fn a_kinematic_body_pushes_by_its_transform_or_its_velocity() {
    for by_velocity in [false, true] {
        let mut rig = Rig::floor();
        let speed = Vec3::X * 1.5;
        let body = RigidBody::kinematic().with_velocity(if by_velocity { speed } else { Vec3::ZERO });
        let wall = rig.spawn((at(-1.0, 1.0, 0.0), cube(2.0), body));
        let block = rig.dynamic(at(1.0, 0.5, 0.0), cube(1.0));
        for _ in 0..120 {
            rig.edit::<Transform>(wall).position += if by_velocity { Vec3::ZERO } else { speed * DT };
            rig.run(1);
        }
        near(rig.pos(wall), vec3(2.0, 1.0, 0.0), 1e-3);
        near(rig.physics.velocity(wall).unwrap().linear, speed, 1e-3);
        near(rig.pos(block).x, 3.5, 0.05);
    }
}

#[test]
fn a_kinematic_jump_or_a_move_while_paused_flings_nothing() {
    for paused in [false, true] {
        let mut rig = Rig::floor();
        let wall = rig.spawn((at(-1.0, 1.0, 0.0), cube(2.0), RigidBody::kinematic()));
        let block = rig.dynamic(at(0.5, 0.5, 0.0), cube(1.0));
        rig.run(5);
        rig.edit::<Transform>(wall).position.x = 30.0;
        if paused {
            rig.physics.set_simulating(false)
        } else {
            rig.edit::<RigidBody>(wall).teleport()
        }
        rig.run(1);
        rig.physics.set_simulating(true);
        rig.run(30);
        near(rig.pos(block), vec3(0.5, 0.5, 0.0), 0.01);
    }
}

#[test]
fn sleep_comes_at_rest_unless_forbidden_and_can_be_asked_for() {
    let mut rig = Rig::floor();
    let tired = rig.dynamic(at(0.0, 1.0, 0.0), cube(1.0));
    let restless = rig.spawn((at(5.0, 1.0, 0.0), cube(1.0), RigidBody::dynamic().with_can_sleep(false)));
    let hung = rig.dynamic(at(9.0, 9.0, 0.0), cube(1.0));
    rig.edit::<RigidBody>(hung).sleep();
    rig.run_until_asleep(tired);
    assert!(!rig.body(restless).is_sleeping());
    assert_eq!((rig.vel(tired), rig.pos(hung)), (Vec3::ZERO, vec3(9.0, 9.0, 0.0)));
    rig.edit::<RigidBody>(hung).wake();
    rig.run(30);
    near(rig.vel(hung).y, -0.5 * G, 1e-3);
}

#[test]
fn a_slow_drift_and_a_faint_pull_do_not_fall_asleep() {
    let (mut rig, drifter) = lone(Rig::space(), RigidBody::dynamic().with_velocity(Vec3::X * 0.005));
    let pulled = rig.spawn((at(0.0, 9.0, 0.0), cube(1.0), RigidBody::dynamic().with_acceleration(Vec3::X * 0.01)));
    rig.run(300);
    near(rig.pos(drifter).x, 0.025, 1e-4);
    near(rig.vel(pulled).x, 0.05, 1e-4);
}

#[test]
fn a_slow_roll_and_a_slow_topple_stay_true() {
    let mut rig = Rig::floor();
    let rolling = RigidBody::dynamic().with_velocity(Vec3::X * 0.05).with_angular_velocity(Vec3::Z * -0.1);
    let ball = rig.spawn((at(0.0, 0.5, 0.0), Collider::sphere(0.5), rolling.with_angular_drag(0.0)));
    // Just past the angle at which its centre is over the edge.
    let tilt = Quat::from_rotation_z(-(0.1f32.atan() + 0.01));
    let post = Transform::from_position(vec3(0.0, 0.0, 9.0) + tilt * vec3(-0.1, 1.0, 0.0)).with_rotation(tilt);
    let post = rig.dynamic(post, Collider::cuboid(vec3(0.2, 2.0, 0.2)).with_friction(2.0));
    // On its edge the lean grows as cosh(t·√(3g/2d)), with d the diagonal.
    rig.run(60);
    let lean = rig.pose(post).rotation.angle_between(Quat::IDENTITY) - 0.1f32.atan();
    near(lean, 0.01 * (1.5 * G / 2.01).sqrt().cosh(), 0.02);
    rig.run(240);
    near(rig.pos(ball).x, 0.25, 0.01);
    near(rig.pos(post).y, 0.1, 0.01);
}

#[test]
fn a_stack_of_ten_stands_with_sleep_off_also_in_an_exact_run() {
    for exact in [false, true] {
        let mut rig = Rig::with(config(|config| config.exact = exact));
        rig.add_floor();
        let awake = RigidBody::dynamic().with_can_sleep(false);
        let stack: Vec<Entity> =
            (0..10).map(|n| rig.spawn((at(0.0, 0.5 + n as f32, 0.0), cube(1.0), awake.clone()))).collect();
        rig.run(600);
        near(greatest(stack.iter().map(|&block| rig.pos(block).with_y(0.0).length())), 0.0, 0.02);
        near(rig.pos(stack[9]).y, 9.5, 0.05);
    }
}

#[test]
fn a_bullet_stops_at_a_wall_of_any_kind() {
    let walls = [
        RigidBody::fixed(),
        RigidBody::kinematic().with_velocity(Vec3::NEG_X),
        RigidBody::dynamic().with_mass(1e3).with_velocity(Vec3::NEG_X),
    ];
    for (body, ccd) in walls.into_iter().flat_map(|wall| [(wall.clone(), true), (wall, false)]) {
        let mut rig = Rig::space();
        let wall = rig.spawn((at(12.0, 0.0, 0.0), Collider::cuboid(vec3(0.02, 9.0, 9.0)), body));
        let bullet = RigidBody::dynamic().with_mass(0.01).with_velocity(Vec3::X * 400.0).with_ccd(ccd);
        let bullet = rig.spawn((Transform::IDENTITY, Collider::sphere(0.05), bullet));
        rig.run(20);
        assert!(rig.pos(bullet).x < rig.pos(wall).x, "{:?}", rig.body(wall).kind);
        assert!(!rig.begins().is_empty());
    }
}

#[test]
fn interpolation_blends_a_step_but_not_a_teleport_and_changes_nothing() {
    let (mut rig, ball) = lone(Rig::space(), RigidBody::dynamic().with_velocity(Vec3::X * 6.0));
    let rider = rig.spawn((at(0.0, 1.0, 0.0), Parent(ball)));
    rig.run(10);
    let hash = rig.physics.state_hash();
    near(rig.physics.interpolated(ball, 0.25).unwrap().position.x, 0.925, 1e-4);
    near(rig.physics.interpolated(rider, 0.25).unwrap().position, vec3(0.925, 1.0, 0.0), 1e-4);
    assert_eq!(rig.physics.state_hash(), hash);
    rig.edit::<Transform>(ball).position.x = 50.0;
    rig.run(1);
    near(rig.physics.interpolated(rider, 0.5).unwrap().position.x, 50.05, 1e-4);
}

#[test]
fn a_fast_kinematic_bat_with_ccd_hits_a_ball_at_rest() {
    for phase in 0..10 {
        let mut rig = Rig::space();
        let ball = rig.dynamic(Transform::IDENTITY, Collider::sphere(0.1));
        let swing = RigidBody::kinematic().with_velocity(Vec3::X * 60.0).with_ccd(true);
        let bat = rig.spawn((at(-3.0 - 0.1 * phase as f32, 0.0, 0.0), Collider::cuboid(vec3(0.1, 2.0, 2.0)), swing));
        rig.run(10);
        assert!(rig.pos(ball).x > rig.pos(bat).x, "phase {phase}");
    }
}

#[test]
fn a_platform_has_its_velocity_between_a_sync_and_the_step_too() {
    let mut rig = Rig::new();
    let platform = rig.spawn((Transform::IDENTITY, RigidBody::kinematic(), cube(1.0)));
    rig.run(1);
    for _ in 0..3 {
        rig.edit::<Transform>(platform).position.x += 2.0 * DT;
        rig.sync();
        near(rig.physics.velocity(platform).unwrap().linear, Vec3::X * 2.0, 1e-4);
        rig.run(1);
        near(rig.physics.velocity(platform).unwrap().linear, Vec3::X * 2.0, 1e-4);
    }
    rig.run(1);
    assert_eq!(rig.physics.velocity(platform).unwrap().linear, Vec3::ZERO);
}

#[test]
fn a_body_has_no_velocity_on_a_locked_axis_and_so_loads_with_the_same_hash() {
    let mut rig = Rig::floor();
    let body = RigidBody::dynamic().with_lock(LockedAxes::Z | LockedAxes::ROT_X | LockedAxes::ROT_Y);
    let place = |n: u32| at(0.3 * (n as f32).sin(), 1.0 + 1.1 * n as f32, 0.3 * (n as f32 * 2.0).cos());
    let balls: Vec<Entity> = (0..10).map(|n| rig.spawn((place(n), Collider::sphere(0.5), body.clone()))).collect();
    for _ in 0..20 {
        rig.run(5);
        for ball in balls.iter().map(|&ball| rig.body(ball)) {
            assert_eq!([ball.velocity.z, ball.angular_velocity.x, ball.angular_velocity.y], [0.0; 3]);
        }
        let mut other = Rig::new();
        other.physics.load(&mut other.world, &rig.physics.save(&rig.world)).unwrap();
        assert_eq!(other.physics.state_hash(), rig.physics.state_hash());
    }
}
