//! Steps that it climbs, and those that it does not.

use crate::fixture::*;

#[test]
fn climbs_its_step_height_and_nothing_higher() {
    for make in MAKES {
        for (radius, step) in [(0.3, 0.3), (0.3, 0.04), (0.6, 0.1), (0.2, 0.5), (0.4, 0.45)] {
            for (x, z) in [(0.5, 0.0), (3.0, 0.0), (14.0, 0.0), (1.0, 5.0)] {
                for (height, climbs) in [(step, true), (step + 0.015, false)] {
                    let mut stage = Stage::of(make);
                    stage.ledge(0.7, height);
                    stage.set(|hero| (hero.radius, hero.step_height) = (radius, step));
                    stage.walk(x, z);
                    stage.run_grounded(120);
                    let (feet, case) = (stage.feet(), format!("{make:?}, radius {radius}, {height} m at ({x}, {z})"));
                    assert!((feet.y - if climbs { height } else { 0.0 }).abs() < 2e-3, "{case}: {feet}");
                    assert!(!climbs || (feet.x - 2.0 * x).abs() < 0.01, "{case} slowed it: {feet}");
                    assert!((feet.z - 2.0 * z).abs() < 0.02, "{case} turned it: {feet}");
                }
            }
        }
    }
}

#[test]
fn keeps_its_speed_and_its_ground_up_and_down_stairs() {
    for make in MAKES {
        for (rise, tread) in [(0.17, 0.28), (0.3, 0.3), (0.25, 0.2), (0.3, 1.0)] {
            for speed in [1.0, 3.0, 8.0] {
                let mut stage = Stage::of(make);
                for step in 0..6 {
                    stage.ledge(1.0 + step as f32 * tread, (step + 1) as f32 * rise);
                }
                let steps = (8.0 * 60.0 / speed) as usize;
                stage.walk(speed, 0.0);
                stage.run_grounded(steps);
                stage.expect_feet(vec3(8.0, 6.0 * rise, 0.0), 0.02);
                stage.walk(-speed, 0.0);
                stage.run_grounded(steps);
                stage.expect_feet(Vec3::ZERO, 0.04);
            }
        }
    }
}

#[test]
fn stands_on_the_edge_of_a_stair_without_slipping() {
    let mut stage = Stage::new();
    let step = stage.ledge(1.0, 0.3);
    stage.walk(1.0, 0.0);
    stage.run(45);
    stage.walk(0.0, 0.0);
    let rest = stage.feet();
    stage.run_grounded(60);
    stage.expect_feet(rest, 1e-6);
    let ground = stage.character().ground().unwrap();
    assert!(ground.entity == step && ground.normal.y > 0.999);
}

#[test]
fn steps_over_a_low_log_but_not_up_a_high_one() {
    for (radius, passes) in [(0.05, true), (0.14, true), (0.2, false), (0.5, false)] {
        for log in [Collider::capsule(radius, 8.0), Collider::cylinder(radius, 8.0)] {
            let mut stage = Stage::new();
            let lying = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
            stage.world.spawn((Transform::from_xyz(1.5, radius, 0.0).with_rotation(lying), log));
            stage.walk(3.0, 0.0);
            let peak = stage.peak(90);
            assert_eq!(stage.feet().x > 1.5, passes, "radius {radius}");
            assert!(passes || peak < 1e-3, "it rose {peak} on a radius of {radius}");
        }
    }
}

#[test]
fn climbs_a_bevelled_kerb() {
    for degrees in [50.0f32, 70.0] {
        let mut stage = Stage::new();
        let mut kerb = corners(vec3(1.0, 0.0, -5.0), vec3(9.0, 0.25, 5.0));
        [2, 6].into_iter().for_each(|corner| kerb[corner].x += 0.25 / degrees.to_radians().tan());
        stage.world.spawn((Transform::IDENTITY, six_sided(kerb), Collider::triangles()));
        stage.walk(2.0, 0.0);
        stage.run_grounded(60);
        stage.expect_feet(vec3(2.0, 0.25, 0.0), 0.01);
    }
}

#[test]
fn takes_a_step_only_with_room_for_its_head() {
    for (make, (ceiling, passes)) in MAKES.into_iter().flat_map(|m| [(2.02, true), (1.95, false)].map(|c| (m, c))) {
        let mut stage = Stage::of(make);
        stage.ledge(1.0, 0.2);
        stage.block(vec3(-5.0, ceiling, -5.0), vec3(9.0, 3.0, 5.0));
        stage.walk(2.0, 0.0);
        stage.run_grounded(90);
        assert_eq!(stage.feet().x > 1.0, passes);
        assert!(stage.feet().y + 1.8 < ceiling + 1e-3);
    }
}

#[test]
fn falls_off_a_ledge_and_is_not_pulled_down_it() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        stage.ledge(-1.0, 0.55);
        stage.put_feet(Vec3::Y * 0.55);
        stage.walk(-3.0, 0.0);
        let (mut in_air, mut last) = (0, 0.55);
        stage.watch(60, |stage| {
            in_air += usize::from(!stage.grounded());
            assert!(std::mem::replace(&mut last, stage.feet().y) - last < 0.06);
        });
        assert!(in_air > 15, "a fall of half a metre takes 19 steps, not {in_air}");
        stage.expect_feet(vec3(-3.0, 0.0, 0.0), 0.02);
    }
}
