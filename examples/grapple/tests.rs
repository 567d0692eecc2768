use topple::Headless;
use topple::physics::Joint;

use super::*;

type Play = Headless<Grapple>;

fn start() -> Play {
    Headless::with_config(setup, config(), 60.0).unwrap()
}

/// Flies towards (`x`, `y`) at up to `speed` for `seconds`, using only the keys, with `extra_keys` held.
fn fly(play: &mut Play, (x, y): (f32, f32), speed: f32, seconds: u32, extra_keys: &[Key]) {
    for _ in 0..seconds * 60 {
        let ship = play.game.ship.body;
        let to_target = Vec3::new(x, y, 0.0) - play.world.get::<&Transform>(ship).unwrap().position;
        let velocity_error = (to_target * 0.9).clamp_length_max(speed) - play.physics.velocity(ship).unwrap().linear;
        let mut keys = extra_keys.to_vec();
        if velocity_error.y > 0.0 {
            keys.push(Key::W);
        }
        if velocity_error.x.abs() > 0.1 {
            keys.push(if velocity_error.x < 0.0 { Key::A } else { Key::D });
        }
        play.tick(&keys).unwrap();
    }
}

fn health(play: &mut Play) -> Vec<f32> {
    play.world.query_mut::<&Cargo>().into_iter().map(|cargo| cargo.health).collect()
}

fn cross_the_ridge(play: &mut Play) {
    fly(play, (moon::PAD.x, 13.0), 5.0, 3, &[]);
    fly(play, (moon::YOKE.x, 13.0), 5.0, 9, &[]);
}

fn lift_the_cargo(play: &mut Play) {
    fly(play, (moon::YOKE.x, 10.5), 3.0, 7, &[]);
    assert!(play.text().contains("Space: hook"));
    play.tick(&[Key::Space]).unwrap();
    fly(play, (moon::YOKE.x, 19.0), 2.0, 7, &[]);
}

#[test]
fn the_ore_and_both_crates_are_brought_home() {
    let mut play = start();
    cross_the_ridge(&mut play);
    fly(&mut play, (moon::SHAFT.x, 11.0), 5.0, 5, &[]);
    fly(&mut play, (moon::SHAFT.x, 5.5), 3.0, 5, &[]);
    assert_eq!(play.game.ore_collected, 0, "ore cannot be collected without the beam");
    fly(&mut play, (moon::SHAFT.x, 6.5), 3.0, 6, &[Key::S]);
    assert_eq!(play.game.ore_collected, moon::ORE_COUNT);

    fly(&mut play, (moon::SHAFT.x - 3.0, 12.0), 4.0, 3, &[]);
    lift_the_cargo(&mut play);
    fly(&mut play, (moon::PAD.x, 19.0), 2.5, 16, &[]);
    fly(&mut play, (moon::PAD.x, 8.5), 1.2, 13, &[]);
    assert!(play.text().contains("Delivered"), "{}", play.text());
    assert_eq!(health(&mut play), [100.0; 2]);
    assert!(play.physics.standing_problems().is_empty());
}

#[test]
fn dropped_cargo_is_destroyed_and_its_joints_are_removed() {
    let mut play = start();
    cross_the_ridge(&mut play);
    lift_the_cargo(&mut play);
    fly(&mut play, (11.5, 28.0), 3.0, 8, &[]);
    assert_eq!(health(&mut play), [100.0; 2]);
    // From 17 m up the crates land at over 7 m/s, and (7 - 2.5) × 30 is more than their health.
    fly(&mut play, (11.5, 28.0), 3.0, 6, &[Key::Space]);
    let crates_left = health(&mut play).len();
    assert!(crates_left < moon::CRATE_COUNT && play.text().contains("destroyed"), "{:?}", health(&mut play));
    assert_eq!(play.world.query_mut::<&Joint>().into_iter().count(), crates_left);
}

#[test]
fn a_hook_in_the_ground_holds_the_ship_at_full_thrust() {
    let mut play = start();
    fly(&mut play, (moon::PAD.x, 8.0), 3.0, 5, &[]);
    let height = |play: &Play| play.world.get::<&Transform>(play.game.ship.body).unwrap().position.y;
    let hooked_at = height(&play);
    play.run(180, &[Key::Space, Key::W]).unwrap();
    assert!((height(&play) - hooked_at).abs() < 0.1, "from {hooked_at} to {}", height(&play));
}
