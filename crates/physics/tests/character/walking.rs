//! Floors, walls, seams and slopes.

use crate::fixture::*;

#[test]
fn walks_at_the_wished_speed_and_reports_its_ground() {
    for make in MAKES {
        let mut stage = Stage::empty(make);
        let floor = stage.ledge(-20.0, 0.0);
        stage.walk(3.0, -4.0);
        stage.run_grounded(120);
        stage.expect_feet(vec3(6.0, 0.0, -8.0), 1e-3);
        let ground = stage.character().ground().unwrap();
        assert_eq!(ground.entity, floor);
        assert!(ground.normal.distance(Vec3::Y) < 1e-3 && ground.point.distance(stage.feet()) < 1e-3);
        assert!(stage.character().hits().is_empty());
    }
}

#[test]
fn slides_along_a_wall_and_reports_it() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        let wall = stage.ledge(1.0, 3.0);
        stage.walk(3.0, 2.0);
        stage.run_grounded(120);
        stage.expect_feet(vec3(0.7, 0.0, 4.0), 2e-3);
        let hero = stage.character();
        assert_eq!(hero.hits().iter().map(|hit| hit.entity).collect::<Vec<_>>(), [wall]);
        assert!(hero.hits()[0].normal.distance(Vec3::NEG_X) < 1e-3);
    }
}

#[test]
fn rests_in_a_corner_of_any_angle() {
    for (make, degrees) in MAKES.into_iter().flat_map(|make| [20.0f32, 45.0, 75.0].map(|half| (make, half))) {
        let mut stage = Stage::of(make);
        for side in [-1.0, 1.0] {
            let turn = Quat::from_rotation_y(side * degrees.to_radians());
            let frame = Transform::from_xyz(3.0, 0.0, 0.0).with_rotation(turn);
            stage.turned_block(frame, vec3(-9.0, 0.0, side.min(0.0)), vec3(1.0, 3.0, side.max(0.0)));
        }
        stage.walk(4.0, 0.3);
        stage.run_grounded(120);
        let rest = stage.feet();
        stage.expect_feet(vec3(3.0 - 0.3 / degrees.to_radians().sin(), 0.0, 0.0), 3e-3);
        stage.watch(30, |stage| stage.expect_feet(rest, 3e-4));
    }
}

#[test]
fn loses_no_speed_at_the_seams_of_floors_and_walls() {
    for (make, speed) in MAKES.into_iter().flat_map(|make| [0.5, 4.0, 20.0].map(|speed| (make, speed))) {
        let mut stage = Stage::empty(make);
        let frame = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(0.4));
        for x in (-2..44).map(|tile| tile as f32 * 0.5) {
            stage.turned_block(frame, vec3(x, -1.0, -1.0), vec3(x + 0.5, 0.0, 1.0));
            stage.turned_block(frame, vec3(x, 0.0, 0.3), vec3(x + 0.5, 2.0, 1.0));
        }
        stage.set(|hero| hero.walk = frame.rotation * vec3(speed, 0.0, 2.0));
        for step in 1..=60 {
            stage.run_grounded(1);
            stage.expect_feet(frame.rotation * Vec3::X * speed * DT * step as f32, 3e-3);
        }
    }
}

#[test]
fn stands_still_on_a_walkable_slope_and_keeps_to_it_both_ways() {
    for (make, degrees) in MAKES.into_iter().flat_map(|make| [10.0f32, 30.0, 45.0].map(|slope| (make, slope))) {
        let mut stage = Stage::empty(make);
        stage.slope(0.0, degrees);
        let (sin, cos) = degrees.to_radians().sin_cos();
        let on_slope = |x: f32| vec3(x, x * sin / cos + 0.3 / cos - 0.3, 0.0);
        stage.put_feet(Vec3::Y * 0.5);
        stage.run(40);
        let rest = stage.feet();
        stage.run_grounded(200);
        assert_eq!(stage.feet(), rest);
        stage.expect_feet(on_slope(0.0), 1e-3);
        assert!(stage.character().ground().unwrap().normal.distance(vec3(-sin, cos, 0.0)) < 1e-3);
        stage.walk(3.0, 0.0);
        stage.run_grounded(60);
        stage.expect_feet(on_slope(3.0), 3e-3);
        stage.walk(-9.0, 0.0);
        stage.run_grounded(60);
        stage.expect_feet(on_slope(-6.0), 3e-3);
    }
}

#[test]
fn cannot_walk_or_hop_up_a_steep_slope() {
    for (make, degrees) in MAKES.into_iter().flat_map(|make| [47.0f32, 60.0, 85.0].map(|slope| (make, slope))) {
        let mut stage = Stage::of(make);
        stage.slope(1.0, degrees);
        stage.walk(6.0, 1.0);
        stage.run_grounded(90);
        stage.expect_feet(vec3(1.0 - 0.3 * (0.5 * degrees).to_radians().tan(), 0.0, 1.5), 3e-3);
        stage.watch(200, |stage| {
            stage.set(Character::jump);
            assert!(stage.feet().y < 1.3, "it climbed {degrees} degrees of {make:?}");
        });
    }
}

#[test]
fn slides_down_a_steep_slope_as_if_it_had_no_friction() {
    let mut stage = Stage::empty(Make::Boxes);
    stage.slope(0.0, 60.0);
    stage.put_feet(Vec3::Y * 0.3);
    stage.watch(60, |stage| assert!(!stage.grounded()));
    near(stage.feet().y, 0.3 - 0.5 * GRAVITY * 0.75, 0.01);
}

#[test]
fn can_jump_out_of_a_crevice() {
    for make in MAKES {
        let mut stage = Stage::empty(make);
        stage.slope(0.0, 60.0);
        let frame = Transform::IDENTITY.with_rotation(Quat::from_rotation_z(-60f32.to_radians()));
        stage.turned_block(frame, vec3(-20.0, -1.0, -20.0), vec3(20.0, 0.0, 20.0));
        stage.put_feet(vec3(0.2, 2.0, 0.0));
        stage.run(90);
        stage.run_grounded(30);
        stage.set(Character::jump);
        near(stage.peak(60), 0.3 + 25.0 / (2.0 * GRAVITY), 0.01);
    }
}

#[test]
fn does_not_pass_a_thin_wall_at_any_speed() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        stage.block(vec3(10.0, 0.0, -9.0), vec3(10.01, 3.0, 9.0));
        stage.walk(1000.0, 0.0);
        stage.run(5);
        stage.expect_feet(vec3(9.7, 0.0, 0.0), 2e-3);
    }
}

#[test]
fn walks_the_same_far_from_the_origin() {
    for make in MAKES {
        let (mut stage, far) = (Stage::empty(make), vec3(4000.0, 500.0, -3000.0));
        stage.block(far - vec3(9.0, 1.0, 9.0), far + vec3(9.0, 0.0, 9.0));
        stage.block(far + vec3(2.0, 0.0, -9.0), far + vec3(9.0, 0.25, 9.0));
        stage.put_feet(far);
        stage.walk(3.0, 0.0);
        stage.run_grounded(100);
        stage.expect_feet(far + vec3(5.0, 0.25, 0.0), 0.02);
    }
}

#[test]
fn gets_out_of_a_wall_that_it_was_spawned_in() {
    for (make, (front, back)) in MAKES.into_iter().flat_map(|m| [(0.1, 1.0), (-0.1, 0.3), (-0.8, 1.5)].map(|w| (m, w)))
    {
        let mut stage = Stage::of(make);
        stage.block(vec3(front, 0.0, -9.0), vec3(back, 5.0, 9.0));
        stage.run(3);
        stage.expect_feet(vec3(front - 0.3, 0.0, 0.0), 0.01);
        assert!(stage.grounded());
    }
}

#[test]
fn gets_out_of_a_seam_in_a_wall_and_out_of_the_floor() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        for z in (-4..4).map(|brick| brick as f32 * 0.5) {
            stage.block(vec3(-0.6, 0.0, z), vec3(1.0, 5.0, z + 0.5));
        }
        stage.run(30);
        near(stage.feet().x, -0.9, 0.05);
        near(stage.feet().y, 0.0, 1e-3);
        stage.put_feet(vec3(-5.0, -0.9, 0.0));
        stage.run(2);
        stage.expect_feet(vec3(-5.0, 0.0, 0.0), 1e-3);
    }
}

#[test]
fn stays_in_a_room_whose_walls_have_both_windings() {
    let mut stage = Stage::empty(Make::Triangles);
    let shell = six_sided(corners(vec3(-1.0, 0.0, -1.0), vec3(1.0, 2.5, 1.0)));
    let both = shell.triangles().iter().flat_map(|&[a, b, c]| [[a, b, c], [c, b, a]]).collect();
    let room = Mesh::new(shell.positions().to_vec(), both).unwrap();
    stage.world.spawn((Transform::IDENTITY, room, Collider::triangles()));
    stage.walk(2.0, 0.0);
    stage.run_grounded(60);
    stage.expect_feet(Vec3::X * 0.7, 1e-3);
}

#[test]
fn a_slope_a_step_and_a_jump_are_the_same_at_any_tick_rate_and_size() {
    for (hz, size) in [(20, 1.0), (240, 1.0), (1000, 1.0), (60, 0.02), (60, 30.0)] {
        let mut stage = Stage::empty(Make::Boxes);
        stage.block(vec3(-9.0, -1.0, -9.0) * size, vec3(9.0, 0.0, 9.0) * size);
        stage.block(vec3(1.0, 0.0, -9.0) * size, vec3(9.0, 0.3, 9.0) * size);
        let frame = Transform::from_position(vec3(2.0, 0.3, 0.0) * size).with_rotation(Quat::from_rotation_z(0.5));
        stage.turned_block(frame, vec3(0.0, -1.0, -9.0) * size, vec3(9.0, 0.0, 9.0) * size);
        stage.set(|hero| {
            (hero.radius, hero.height, hero.step_height) = (0.3 * size, 1.8 * size, 0.3 * size);
            (hero.jump_speed, hero.gravity_scale, hero.max_fall_speed) = (5.0 * size, size, 55.0 * size);
        });
        stage.put_feet(Vec3::ZERO);
        let second = |stage: &mut Stage| {
            let tick = |_| {
                stage.physics.fixed_update(&mut stage.world, 1.0 / hz as f32).unwrap();
                stage.feet().y
            };
            (0..hz).map(tick).fold(0.0, f32::max)
        };
        stage.walk(4.0 * size, 0.0);
        let height = second(&mut stage);
        stage.expect_feet(vec3(4.0, 2.0 * 0.5f32.tan() + 0.3 / 0.5f32.cos(), 0.0) * size, 0.01 * size);
        stage.walk(0.0, 0.0);
        stage.set(Character::jump);
        near((second(&mut stage) - height) / size, 25.0 / (2.0 * GRAVITY), 0.01);
    }
}

#[test]
fn its_capsule_takes_the_scale() {
    let mut stage = Stage::new();
    stage.ledge(3.0, 9.0);
    stage.run(2);
    stage.edit(stage.hero, |at: &mut Transform| at.scale = vec3(-1.5, 2.0, 1.0));
    stage.walk(5.0, 0.0);
    stage.run(60);
    near(stage.position(stage.hero).y, 1.8, 2e-3);
    near(stage.position(stage.hero).x, 3.0 - 0.45, 2e-3);
    near(stage.physics.bounds(stage.hero).unwrap().size().y, 3.6, 1e-3);
    assert_eq!(stage.character().height, 1.8);
}
