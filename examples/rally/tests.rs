use std::f32::consts::TAU;

use topple::Headless;

use super::*;

fn pose(play: &Headless<Rally>, entity: Entity) -> Transform {
    *play.world.get::<&Transform>(entity).unwrap()
}

#[test]
fn a_driver_with_only_the_keys_laps_within_a_minute_and_takes_the_jumps() {
    let (mut play, mut airborne) = (Headless::new(setup).unwrap(), 0);
    while play.game.best.is_none() {
        let (at, car) =
            (pose(&play, play.game.car), Vehicle::clone(&play.world.get::<&Vehicle>(play.game.car).unwrap()));
        assert!(
            play.step_count() < 3600 && (at.rotation * Vec3::Y).y > 0.3,
            "stuck at {}:\n{}",
            at.position,
            play.text()
        );
        let aim = course::road(at.position.z.atan2(at.position.x) / TAU + 0.025).relative_to(&at).position.normalize();
        let keys = [(Key::W, car.speed() < 20.0), (Key::A, aim.x > 0.04), (Key::D, aim.x < -0.04)];
        play.tick(&keys.iter().filter(|key| key.1).map(|key| key.0).collect::<Vec<_>>()).unwrap();
        airborne += u32::from(car.wheel_states().iter().all(|wheel| wheel.contact.is_none()));
    }
    assert!(airborne > 90, "{airborne} steps in the air");
    let fallen: u32 = play.text().lines().find_map(|line| line.split("Knocked over ").nth(1)).unwrap().parse().unwrap();
    assert!(fallen > 9 && play.physics.standing_problems().is_empty(), "{}", play.text());
}

#[test]
fn the_driver_gets_out_walks_and_gets_in_again() {
    let mut play = Headless::new(setup).unwrap();
    play.run(90, &[]).unwrap();
    play.run(60, &[Key::E]).unwrap();
    let (driver, parked) = (play.game.driver.unwrap(), pose(&play, play.game.car).position);
    play.run(60, &[Key::A]).unwrap();
    play.run(1, &[Key::E]).unwrap();
    assert!(pose(&play, driver).position.distance(parked) > 5.0 && play.game.driver.is_some());
    play.run(60, &[Key::D]).unwrap();
    assert!(pose(&play, play.game.car).position.distance(parked) < 0.05);
    play.run(1, &[Key::E]).unwrap();
    play.run(90, &[Key::W]).unwrap();
    assert!(play.game.driver.is_none() && pose(&play, play.game.car).position.distance(parked) > 3.0);
}
