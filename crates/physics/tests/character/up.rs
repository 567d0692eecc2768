//! Characters whose up is not +Y.

use std::f32::consts::TAU;

use crate::fixture::*;

/// Stairs, a slope, a wall, a lift and a crate, with a jump on the way, all turned by `turn`.
fn course(make: Make, turn: Quat) -> Vec<(Vec3, bool)> {
    let (mut stage, frame) = (Stage::empty(make), Transform::IDENTITY.with_rotation(turn));
    stage.physics.set_gravity(turn * Vec3::NEG_Y * GRAVITY).unwrap();
    let lift = stage.turned_block(frame, vec3(-1.0, -1.0, -1.0), vec3(1.0, 0.01, 1.0));
    stage.world.insert_one(lift, RigidBody::kinematic().with_velocity(turn * vec3(0.5, 0.2, 0.0))).unwrap();
    stage.turned_block(frame, vec3(-9.0, -1.0, -9.0), vec3(20.0, 0.0, 9.0));
    (1..4).for_each(|n| {
        _ = stage.turned_block(frame, vec3(3.0 + 0.5 * n as f32, -1.0, -9.0), vec3(8.0, 0.2 * n as f32, 9.0))
    });
    stage.turned_block(frame, vec3(10.0, -1.0, -9.0), vec3(11.0, 5.0, 9.0));
    stage.edit(stage.hero, |at: &mut Transform| at.position = turn * Vec3::Y);
    stage.set(|hero| (hero.up, hero.walk) = (turn * Vec3::Y * 3.0, turn * vec3(3.0, 0.0, 0.5)));
    let mut track = Vec::new();
    stage.watch(240, |stage| {
        track.push((turn.inverse() * stage.position(stage.hero), stage.grounded()));
        if track.len() == 120 {
            stage.set(Character::jump);
        }
    });
    near((world_transform(&stage.world, stage.hero).unwrap().rotation * Vec3::Y).distance(turn * Vec3::Y), 0.0, 1e-4);
    track
}

#[test]
fn a_world_that_is_turned_is_walked_alike() {
    let mut random = fastrand::Rng::with_seed(5);
    for make in MAKES {
        let upright = course(make, Quat::IDENTITY);
        near(upright[239].0.x, 9.7, 0.01);
        let askew = Quat::from_scaled_axis(Vec3::from_array([(); 3].map(|()| 4.0 * random.f32() - 2.0)));
        for turn in [Quat::from_rotation_x(TAU / 2.0), Quat::from_rotation_z(TAU / 4.0), askew] {
            let turned = course(make, turn);
            upright.iter().zip(&turned).for_each(|(a, b)| near(a.0.distance(b.0), 0.0, 0.06));
            assert!(upright.iter().zip(&turned).filter(|(a, b)| a.1 != b.1).count() <= 2);
        }
    }
}

#[test]
fn it_walks_round_a_planet_in_its_girth_over_its_speed() {
    let (mut stage, radius, speed) = (Stage::empty(Make::Boxes), 8.0, 4.0);
    let core = Transform::from_xyz(0.0, -radius, 0.0);
    stage.physics.set_gravity(Vec3::ZERO).unwrap();
    stage.world.spawn((core, Collider::sphere(radius)));
    stage.world.spawn((core, Collider::sphere(2.0 * radius), Field::radial(-GRAVITY)));
    stage.set(|hero| hero.mass = Some(80.0));
    stage.run(5);
    for _ in 0..(TAU * radius / speed / DT).round() as u32 {
        let up = (stage.position(stage.hero) - core.position).normalize();
        stage.set(|hero| (hero.up, hero.walk) = (up, up.cross(Vec3::Z) * speed));
        stage.run_grounded(1);
    }
    stage.expect_feet(Vec3::ZERO, 0.01 * TAU * radius);
}

#[test]
fn it_falls_to_the_ceiling_when_up_is_flipped_and_rays_meet_its_capsule_on_its_side() {
    let mut stage = Stage::new();
    stage.block(vec3(-9.0, 4.0, -9.0), vec3(9.0, 5.0, 9.0));
    stage.run(5);
    stage.physics.set_gravity(Vec3::Y * GRAVITY).unwrap();
    stage.set(|hero| hero.up = Vec3::NEG_Y);
    stage.run(60);
    assert!(stage.grounded() && stage.character().ground().unwrap().normal.y < -0.99);
    near(stage.position(stage.hero).y, 3.1, 0.005);

    stage.set(|hero| hero.up = Vec3::X);
    stage.run(2);
    let from = stage.position(stage.hero) + Vec3::X * 3.0;
    near(stage.physics.cast_ray(from, Vec3::NEG_X, 9.0, &Filter::default()).unwrap().distance, 2.1, 0.005);
}
