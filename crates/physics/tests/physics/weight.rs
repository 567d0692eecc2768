//! A body that has been at rest keeps its whole weight.

use crate::fixture::*;

/// Two tiles that meet along x = 0.
fn tiled_floor() -> Rig {
    let mut rig = Rig::new();
    for x in [-10.0, 10.0] {
        rig.spawn((at(x, -0.5, 0.0), Collider::cuboid(vec3(20.0, 1.0, 20.0))));
    }
    rig
}

/// Friction stops a slide after v² / 2µg.
#[test]
fn a_crate_that_has_rested_on_a_seam_or_by_a_wall_slides_as_far_as_friction_lets_it() {
    for (start, can_sleep) in [(0.0, true), (0.0, false), (5.0, true), (5.0, false)] {
        let mut rig = tiled_floor();
        rig.spawn((at(6.0, 1.0, 0.0), Collider::cuboid(vec3(1.0, 2.0, 4.0))));
        let body = RigidBody::dynamic().with_mass(10.0).with_can_sleep(can_sleep);
        let crate_ = rig.spawn((at(start, 0.5, 0.0), cube(1.0), body));
        rig.run(150);
        rig.edit::<RigidBody>(crate_).apply_impulse(Vec3::X * -40.0);
        rig.run(120);
        near(start - rig.pos(crate_).x, 4.0 * 4.0 / (2.0 * 0.5 * G), 0.06);
    }
}

#[test]
fn a_force_below_the_weight_of_a_stack_does_not_lift_it() {
    for can_sleep in [true, false] {
        let mut rig = Rig::floor();
        let body = |mass: f32| RigidBody::dynamic().with_mass(mass).with_can_sleep(can_sleep);
        let bottom = rig.spawn((at(0.0, 0.5, 0.0), cube(1.0), body(5.0)));
        for height in [1.5, 2.5, 3.5] {
            rig.spawn((at(0.0, height, 0.0), cube(1.0), body(2.0)));
        }
        rig.run(150);
        for _ in 0..60 {
            rig.edit::<RigidBody>(bottom).apply_force(Vec3::Y * 80.0);
            rig.run(1);
            near(rig.pos(bottom).y, 0.5, 0.005);
        }
    }
}

/// The oracle integrates the post's rotation about its edge.
#[test]
fn a_post_on_a_seam_falls_in_the_time_that_mechanics_gives() {
    let half = vec3(0.1, 1.0, 0.1);
    let balance = half.z.atan2(half.y);
    let lean = balance + 1_f32.to_radians();
    let radius = half.z.hypot(half.y);

    let mut angle = lean;
    let mut rate = 0.0;
    let mut seconds = 0.0;
    while angle < 45_f32.to_radians() {
        rate += 0.75 * G / radius * (angle - balance).sin() * 1e-3;
        angle += rate * 1e-3;
        seconds += 1e-3;
    }

    let mut rig = tiled_floor();
    let rotation = Quat::from_rotation_x(lean);
    let position = rotation * vec3(0.0, half.y, -half.z);
    let post = rig.dynamic(Transform::from_position(position).with_rotation(rotation), Collider::cuboid(2.0 * half));
    let leans = rig.track(240, |rig| (rig.pose(post).rotation * Vec3::Y).angle_between(Vec3::Y));
    let steps = leans.iter().take_while(|&&lean| lean < 45_f32.to_radians()).count();
    near(steps as f32 * DT, seconds, 0.15 * seconds);
}
