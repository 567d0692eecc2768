//! Round things roll as round things do.

use std::f32::consts::FRAC_PI_2;

use crate::fixture::*;

/// It rolls along +X with no slip.
fn roller(rig: &mut Rig, x: f32, collider: Collider, radius: f32, speed: f32) -> Entity {
    let body = RigidBody::dynamic().with_angular_drag(0.0).with_velocity(Vec3::X * speed);
    let place = at(x, radius, 0.1).with_rotation(Quat::from_rotation_x(FRAC_PI_2));
    rig.spawn((place, collider, body.with_angular_velocity(Vec3::NEG_Z * speed / radius)))
}

#[test]
fn a_barrel_keeps_its_speed_its_height_and_its_line() {
    for (radius, speed) in [(0.5, 0.3), (0.5, 1.0), (0.5, 4.0), (0.3, 15.0), (0.05, 1.0), (3.0, 2.0)] {
        let mut rig = Rig::floor();
        let barrel = roller(&mut rig, -50.0, Collider::cylinder(radius, 2.0 * radius), radius, speed);
        let hop = greatest(rig.track(300, |rig| (rig.pos(barrel).y - radius).abs()));
        let (veer, kept) = ((rig.pos(barrel).z - 0.1) / (5.0 * speed), rig.vel(barrel).x / speed);
        assert!(
            hop < 0.005 && veer.abs() < 0.02 && (0.93..1.02).contains(&kept),
            "{radius} at {speed}: {hop} {veer} {kept}"
        );
    }
}

/// The torque µ·m·g·r slows a ball of inertia 7/5·m·r² about its contact at 5/7·µ·g.
#[test]
fn rolling_friction_stops_a_ball_where_its_torque_says() {
    let mut rig = Rig::floor();
    let ball = roller(&mut rig, 0.0, Collider::sphere(0.3).with_rolling_friction(0.1), 0.3, 2.0);
    rig.run(480);
    near(rig.pos(ball).x, 2.0 * 2.0 / (2.0 * 5.0 / 7.0 * 0.05 * G), 0.15);
    assert!(rig.body(ball).is_sleeping());
}

#[test]
fn a_ball_rolls_over_the_seams_between_hulls_meshes_and_heightfields() {
    let corner = vec3(2.0, 0.0, 2.0);
    let tiles = [
        (Collider::mesh_hull(), boxes(&[(-corner - Vec3::Y, corner)])),
        (Collider::triangles(), boxes(&[(-corner - Vec3::Y, corner)])),
        (Collider::triangles(), sheet(4.0, 2)),
        (Collider::heightfield(hills(4.0, 0.0)), sheet(4.0, 1)),
    ];
    for (first, second) in (0..4).flat_map(|first| (first..4).map(move |second| (first, second))) {
        let mut rig = Rig::new();
        for n in 0..8 {
            let (collider, mesh) = tiles[if n % 2 == 0 { first } else { second }].clone();
            rig.spawn((at(4.0 * n as f32, 0.0, 0.0), collider, mesh));
        }
        let ball = roller(&mut rig, 0.0, Collider::sphere(0.25), 0.25, 9.3);
        let hop = greatest(rig.track(180, |rig| rig.pos(ball).y - 0.25));
        assert!(hop < 0.005 && rig.vel(ball).x > 9.0, "tiles {first} and {second}: {hop} m at {}", rig.vel(ball));
    }
}

#[test]
fn a_barrel_rolls_over_the_seams_of_flush_tiles() {
    for (triangles, speed) in [false, true].into_iter().flat_map(|kind| [2.0, 5.0, 9.0].map(|speed| (kind, speed))) {
        let mut rig = Rig::new();
        for (x, z) in (0..12).flat_map(|x| (-1..=1).map(move |z| (4.0 * x as f32, 4.0 * z as f32))) {
            match triangles {
                true => rig.spawn((at(x, 0.0, z), sheet(4.0, 1), Collider::triangles())),
                false => rig.spawn((at(x, -0.5, z), Collider::cuboid(vec3(4.0, 1.0, 4.0)))),
            };
        }
        let barrel = roller(&mut rig, 0.0, Collider::cylinder(0.3, 0.9), 0.3, speed);
        let hop = greatest(rig.track(240, |rig| (rig.pos(barrel).y - 0.3).abs()));
        let kept = rig.vel(barrel).x / speed;
        assert!(hop < 0.01 && kept > 0.95, "triangles {triangles}, at {speed}: {hop} {kept}");
    }
}
