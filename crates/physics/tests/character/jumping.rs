//! Jumps, falls and crouching.

use crate::fixture::*;

const APEX: f32 = 25.0 / (2.0 * GRAVITY);

#[test]
fn a_jump_rises_by_its_speed_and_gravity() {
    for scale in [1.0, 2.5] {
        let mut stage = Stage::new();
        stage.set(|hero| hero.gravity_scale = scale);
        stage.set(Character::jump);
        near(stage.peak(70), APEX / scale, 2e-3);
        assert!(stage.grounded());
    }
}

#[test]
fn air_jumps_run_out_and_return_on_landing() {
    let mut stage = Stage::new();
    stage.set(|hero| hero.air_jumps = 2);
    for _ in 0..2 {
        let peaks = [0; 4].map(|_| {
            stage.set(Character::jump);
            stage.peak(31)
        });
        near(peaks[2], 3.0 * APEX, 0.01);
        assert!(peaks[3] <= peaks[2]);
        stage.run(90);
    }
}

#[test]
fn coyote_time_allows_a_late_jump() {
    for (late, jumps) in [(0, true), (4, true), (7, false)] {
        let mut stage = Stage::empty(Make::Boxes);
        stage.ledge(-0.5, 0.0);
        stage.walk(-5.0, 0.0);
        stage.run(1);
        while stage.grounded() {
            stage.run(1);
        }
        stage.run(late);
        stage.set(Character::jump);
        assert_eq!(stage.peak(40) > 1.0, jumps, "{late} steps late");
    }
}

#[test]
fn coyote_time_gives_no_second_jump() {
    let mut stage = Stage::new();
    stage.watch(5, |stage| stage.set(Character::jump));
    near(stage.peak(60), APEX, 2e-3);
}

#[test]
fn a_press_just_before_landing_is_kept() {
    // A fall of 1.2 m ends in the 30th step.
    for (early, jumps) in [(1, true), (5, true), (9, false)] {
        let mut stage = Stage::new();
        stage.put_feet(Vec3::Y * 1.2);
        stage.run(30 - early);
        stage.set(Character::jump);
        stage.run(early);
        assert_eq!(stage.peak(40) > 1.0, jumps, "{early} steps early");
    }
}

#[test]
fn falls_no_faster_than_its_top_speed() {
    let mut stage = Stage::empty(Make::Boxes);
    stage.set(|hero| hero.max_fall_speed = 4.0);
    stage.run(60);
    let before = stage.feet().y;
    stage.run(60);
    near(before - stage.feet().y, 4.0, 1e-3);
}

#[test]
fn a_ceiling_ends_the_jump() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        let ceiling = stage.block(vec3(-5.0, 2.0, -5.0), vec3(5.0, 3.0, 5.0));
        stage.set(Character::jump);
        near(stage.peak(3), 0.2, 1e-3);
        assert_eq!(stage.character().hits()[0].entity, ceiling);
        // A fall of 0.2 m takes 12.1 steps.
        stage.run(13);
        assert!(stage.grounded());
    }
}

#[test]
fn a_wall_takes_nothing_from_a_jump_and_a_high_ledge_stays_out_of_reach() {
    for (make, (height, lands)) in MAKES.into_iter().flat_map(|m| [(1.2, true), (1.42, false)].map(|l| (m, l))) {
        let mut stage = Stage::of(make);
        stage.ledge(0.3, height);
        stage.walk(4.0, 0.0);
        stage.set(Character::jump);
        // The round foot may ride up over the edge, by r(1 − cos 45°) at most.
        let peak = stage.peak(100);
        assert!(peak > APEX - 0.01 && peak < APEX + if lands { 0.09 } else { 0.01 }, "{peak}");
        near(stage.feet().y, if lands { height } else { 0.0 }, 1e-3);
    }
}

#[test]
fn a_launch_lasts_in_the_air_and_fades_on_the_ground() {
    let mut stage = Stage::new();
    stage.set(|hero| hero.velocity = vec3(4.0, 0.5 * GRAVITY, 0.0));
    stage.run(59);
    near(stage.feet().x, 4.0 * 59.0 * DT, 1e-3);
    stage.run(60);
    assert_eq!(stage.character().velocity, Vec3::ZERO);
    assert!(stage.feet().x < 4.6);
}

#[test]
fn crouches_under_a_beam_and_stands_only_once_past_it() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        stage.block(vec3(1.0, 1.2, -5.0), vec3(3.0, 2.5, 5.0));
        stage.walk(2.0, 0.0);
        stage.run_grounded(60);
        stage.expect_feet(vec3(0.7, 0.0, 0.0), 1e-3);
        stage.set(|hero| hero.crouch = true);
        stage.run_grounded(30);
        stage.set(|hero| hero.crouch = false);
        stage.run_grounded(30);
        assert!(stage.character().is_crouching());
        near(stage.physics.bounds(stage.hero).unwrap().max.y, 1.0, 1e-3);
        stage.run_grounded(30);
        assert!(!stage.character().is_crouching());
        stage.expect_feet(vec3(3.7, 0.0, 0.0), 1e-3);
        near(stage.physics.bounds(stage.hero).unwrap().max.y, 1.8, 1e-3);
    }
}

#[test]
fn jumps_through_a_one_way_platform_and_lands_on_it() {
    for make in MAKES {
        let mut stage = Stage::of(make);
        let platform = stage.block(vec3(1.0, 0.8, -5.0), vec3(9.0, 1.0, 5.0));
        stage.edit(platform, |collider: &mut Collider| collider.one_way = true);
        stage.walk(3.0, 0.0);
        stage.run_grounded(60);
        stage.expect_feet(vec3(3.0, 0.0, 0.0), 1e-3);
        stage.set(Character::jump);
        stage.run(60);
        stage.expect_feet(vec3(6.0, 1.0, 0.0), 1e-3);
    }
}

#[test]
fn a_bumper_underfoot_is_a_jump_pad() {
    let mut stage = Stage::empty(Make::Boxes);
    let pad = stage.ledge(-5.0, 0.0);
    stage.edit(pad, |collider: &mut Collider| collider.kick = 8.0);
    near(stage.peak(70), 64.0 / (2.0 * GRAVITY), 0.01);
}

#[test]
fn a_press_takes_nothing_from_a_jump_pad() {
    let mut stage = Stage::empty(Make::Boxes);
    let pad = stage.ledge(-5.0, 0.0);
    stage.edit(pad, |collider: &mut Collider| collider.kick = 20.0);
    stage.put_feet(Vec3::Y * 0.01);
    stage.set(Character::jump);
    near(stage.peak(150), 400.0 / (2.0 * GRAVITY), 0.01);
}
