use std::f32::consts::TAU;

use topple::Headless;

use super::*;

fn pose(play: &Headless<Rally>, entity: Entity) -> Transform {
    *play.world.get::<&Transform>(entity).unwrap()
}

#[test]
fn a_driver_with_only_the_keys_laps_within_a_minute_and_takes_the_jumps() {
    let mut play = Headless::new(setup).unwrap();
    let mut airborne = 0;
    while play.game.best_lap.is_none() {
        let transform = pose(&play, play.game.car);
        let car = Vehicle::clone(&play.world.get::<&Vehicle>(play.game.car).unwrap());
        assert!(
            play.step_count() < 3600 && (transform.rotation * Vec3::Y).y > 0.3,
            "stuck at {}:\n{}",
            transform.position,
            play.text()
        );
        let aim = course::road_pose(transform.position.z.atan2(transform.position.x) / TAU + 0.025)
            .relative_to(&transform)
            .position
            .normalize();
        let mut keys = Vec::new();
        if car.speed() < 20.0 {
            keys.push(Key::W);
        }
        if aim.x > 0.04 {
            keys.push(Key::A);
        }
        if aim.x < -0.04 {
            keys.push(Key::D);
        }
        play.tick(&keys).unwrap();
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
    let driver = play.game.driver.unwrap();
    let parked = pose(&play, play.game.car).position;
    play.run(60, &[Key::A]).unwrap();
    play.run(1, &[Key::E]).unwrap();
    assert!(pose(&play, driver).position.distance(parked) > 5.0 && play.game.driver.is_some());
    play.run(60, &[Key::D]).unwrap();
    assert!(pose(&play, play.game.car).position.distance(parked) < 0.05);
    play.run(1, &[Key::E]).unwrap();
    play.run(90, &[Key::W]).unwrap();
    assert!(play.game.driver.is_none() && pose(&play, play.game.car).position.distance(parked) > 3.0);
}
