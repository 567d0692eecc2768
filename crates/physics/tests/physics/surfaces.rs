//! Conveyors, one-way platforms, bumpers and seams.

use crate::fixture::*;

#[test]
fn a_belt_brings_a_box_to_its_speed_at_the_rate_of_friction_and_wakes_it() {
    for belt_first in [true, false] {
        let mut rig = Rig::new();
        let (first, second) = (rig.spawn(()), rig.spawn(()));
        let (belt, slab) = if belt_first { (first, second) } else { (second, first) };
        rig.world.insert(belt, (at(0.0, -0.5, 0.0), Collider::cuboid(vec3(60.0, 1.0, 60.0)))).unwrap();
        rig.world
            .insert(slab, (at(0.0, 0.1, 0.0), Collider::cuboid(vec3(1.0, 0.2, 1.0)), RigidBody::dynamic()))
            .unwrap();
        rig.run_until_asleep(slab);
        rig.edit::<Collider>(belt).surface_velocity = vec3(0.0, 5.0, -3.0);
        rig.run(20);
        near(rig.vel(slab), Vec3::NEG_Z * 0.5 * G / 3.0, 0.15);
        rig.run(60);
        near(rig.vel(slab), Vec3::NEG_Z * 3.0, 0.02);
    }
}

#[test]
fn a_one_way_platform_lets_through_from_below_and_the_side_and_holds_from_above() {
    for collider in [Collider::sphere(0.25), cube(0.5)] {
        let launch = |from: Vec3, velocity: Vec3, gravity: f32| {
            let mut rig = Rig::new();
            rig.spawn((at(0.0, 2.0, 0.0), Collider::cuboid(vec3(4.0, 0.4, 4.0)).with_one_way(true)));
            let body = RigidBody::dynamic().with_velocity(velocity).with_gravity_scale(gravity);
            let body = rig.spawn((Transform::from_position(from), collider.clone(), body));
            rig.track(180, |rig| rig.pos(body))
        };
        let through = launch(Vec3::ZERO, Vec3::Y * 9.0, 1.0);
        near(greatest(through.iter().map(|point| point.y)), 81.0 / (2.0 * G), 0.1);
        near(through[179].y, 2.45, 0.01);
        // It turns back while still inside.
        assert!(launch(Vec3::ZERO, Vec3::Y * (2.0 * G * 2.3).sqrt(), 1.0)[179].y < 0.0);
        near(launch(Vec3::Y * 9.0, Vec3::NEG_Y * 5.0, 1.0)[179].y, 2.45, 0.01);
        near(launch(vec3(-4.0, 2.1, 0.0), Vec3::X * 3.0, 0.0)[179], vec3(5.0, 2.1, 0.0), 0.01);
    }
}

#[test]
fn a_bumper_adds_its_kick_to_the_bounce_wherever_the_ball_starts() {
    for (start, restitution) in (0..12).flat_map(|n| [(2.0 + 0.004 * n as f32, 0.0), (2.0 + 0.004 * n as f32, 0.5)]) {
        let mut rig = Rig::with(PhysicsSystemConfig::from_toml("gravity = [0, 0, 0]").unwrap());
        let surface = Collider::sphere(0.5).with_restitution(restitution);
        rig.spawn((Transform::IDENTITY, surface.clone().with_kick(5.0)));
        let ball = rig.spawn((at(0.0, 0.0, start), surface, RigidBody::dynamic().with_velocity(Vec3::Z * -3.0)));
        rig.run(60);
        near(rig.vel(ball), Vec3::Z * (5.0 + 3.0 * restitution), 0.05);
        assert_eq!(rig.events, []);
    }
}

#[test]
fn nothing_hops_or_snags_on_flush_boxes_or_triangles() {
    for (tiles, rolls, speed) in [true, false]
        .into_iter()
        .flat_map(|tiles| [(tiles, true, 6.0), (tiles, true, 1.3), (tiles, false, 6.0), (tiles, false, 0.4)])
    {
        let mut rig = Rig::new();
        let friction = if rolls { 0.5 } else { 0.0 };
        if tiles {
            let tile = Collider::cuboid(vec3(0.7, 0.5, 0.7)).with_friction(friction);
            (0..400)
                .for_each(|n| _ = rig.spawn((at(0.7 * (n % 20) as f32, -0.25, 0.7 * (n / 20) as f32), tile.clone())));
        } else {
            rig.spawn((Transform::IDENTITY, sheet(30.0, 40), Collider::triangles().with_friction(friction)));
        }
        let velocity = vec3(0.8, 0.0, 0.6) * speed;
        let spin = if rolls { Vec3::Y.cross(velocity) / 0.3 } else { Vec3::ZERO };
        let shape = if rolls { Collider::sphere(0.3) } else { cube(0.6) }.with_friction(friction);
        let body = rig.spawn((
            at(0.5, 0.3, 0.5),
            shape,
            RigidBody::dynamic().with_velocity(velocity).with_angular_velocity(spin).with_angular_drag(0.0),
        ));
        near(greatest(rig.track(120, |rig| rig.pos(body).y)), 0.3, 0.003);
        near(rig.vel(body), velocity, 0.02 * speed);
    }
}

#[test]
fn a_real_step_or_edge_still_stops_or_tips() {
    let mut rig = Rig::floor();
    rig.spawn((at(3.0, 0.0, 0.0), Collider::cuboid(vec3(2.0, 0.8, 4.0))));
    let slab = rig.spawn((
        at(0.0, 0.25, 0.0),
        cube(0.5).with_friction(0.0),
        RigidBody::dynamic().with_velocity(Vec3::X * 4.0),
    ));
    rig.spawn((at(0.0, 0.5, 9.0), cube(1.0)));
    let ball = rig.dynamic(at(0.6, 1.6, 9.0), Collider::sphere(0.5));
    rig.run(120);
    near(rig.pos(slab).x, 1.75, 0.1);
    assert!(rig.pos(ball).x > 1.0 && rig.pos(ball).y < 0.51);
}

#[test]
fn ccd_stops_at_the_top_of_a_one_way_platform_and_not_at_its_underside() {
    for (phase, side) in (0..10).flat_map(|n| [(0.1 * n as f32, 1.0), (0.1 * n as f32, -1.0)]) {
        let mut rig = Rig::space();
        rig.spawn((Transform::IDENTITY, Collider::cuboid(vec3(4.0, 0.1, 4.0)).with_one_way(true)));
        let body = RigidBody::dynamic().with_ccd(true).with_velocity(Vec3::Y * -60.0 * side);
        let ball = rig.spawn((at(0.0, (3.0 + phase) * side, 0.0), Collider::sphere(0.25), body));
        rig.run(20);
        near(rig.pos(ball).y, if side > 0.0 { 0.3 } else { 17.0 - phase }, 0.1);
    }
}

#[test]
fn the_impulse_of_a_hit_on_a_bumper_is_all_the_momentum_that_it_gave() {
    let mut rig = Rig::space();
    rig.spawn((at(0.0, -0.5, 0.0), Collider::cuboid(vec3(9.0, 1.0, 9.0)).with_kick(25.0)));
    let body = RigidBody::dynamic().with_mass(3.0).with_velocity(Vec3::NEG_Y * 4.0);
    let ball = rig.spawn((at(0.0, 1.0, 0.0), Collider::sphere(0.5), body));
    rig.run(20);
    near(rig.vel(ball).y, 25.0, 0.01);
    near(rig.begins()[0].impulse, 3.0 * (4.0 + 25.0), 0.1);
}

#[test]
fn a_static_friction_below_the_friction_is_a_problem() {
    let mut rig = Rig::new();
    let floor = rig.spawn((Transform::IDENTITY, cube(1.0).with_friction(0.8).with_static_friction(0.2)));
    rig.run(2);
    assert!(
        matches!(&rig.problems[..], [problem] if problem.field == "static_friction" && problem.reason.contains("0.8"))
    );
    assert_eq!(rig.physics.nearest(Vec3::Y, 9.0, &Filter::default()).unwrap().material.static_friction, 0.8);
    rig.edit::<Collider>(floor).static_friction = Some(0.9);
    rig.run(1);
    assert_eq!(rig.physics.standing_problems(), []);
}

#[test]
fn a_wall_that_comes_into_the_way_of_a_free_flight_stops_it() {
    for is_new in [false, true] {
        let (mut rig, pane) = (Rig::space(), Collider::cuboid(vec3(0.01, 4.0, 4.0)));
        let wall = rig.spawn((at(-50.0, 0.0, 0.0), pane.clone()));
        let shot = RigidBody::dynamic().with_velocity(Vec3::X * 60.0);
        let shot = rig.spawn((Transform::IDENTITY, Collider::sphere(0.05), shot));
        rig.run(2);
        match is_new {
            true => _ = rig.spawn((at(3.5, 0.0, 0.0), pane)),
            false => rig.edit::<Transform>(wall).position.x = 3.5,
        }
        rig.run(9);
        near(rig.pos(shot).x, 3.445, 0.02);
    }
}
