use topple::Headless;
use topple::physics::world_transform;

use super::*;

/// The world positions of the entities that have this name.
fn positions(play: &Headless<Demolition>, wanted: &str) -> Vec<Vec3> {
    let mut names = play.world.query::<(Entity, &Name)>();
    let named = names.iter().filter(|(_, name)| name.0 == wanted);
    named.map(|(entity, _)| world_transform(&play.world, entity).unwrap().position).collect()
}

fn highest(play: &Headless<Demolition>, name: &str) -> f32 {
    positions(play, name).iter().map(|position| position.y).fold(0.0, f32::max)
}

#[test]
fn the_car_goes_through_the_fence_and_the_window() {
    let mut play = Headless::new(setup).unwrap();
    while positions(&play, "car")[0].z < yard::WINDOW_Z + 8.0 {
        assert!(play.step_count() < 420, "stuck at {}", positions(&play, "car")[0]);
        play.tick(&[Key::W]).unwrap();
    }
    assert!(positions(&play, "window").is_empty() && play.game.broken > 4 && play.game.collapses == 0);
    assert_eq!(play.physics.standing_problems(), []);
}

#[test]
fn the_cannon_brings_the_tower_down() {
    let mut play = Headless::new(setup).unwrap();
    for (shot, x) in [-1.0, 0.0, 1.0].into_iter().cycle().take(6).enumerate() {
        play.world.get::<&mut Transform>(play.game.car).unwrap().position = yard::TOWER + vec3(x, 0.8, -16.0);
        play.run(30, &[]).unwrap();
        assert!(shot > 0 || highest(&play, "stone") > 9.0);
        play.run(1, &[Key::Space]).unwrap();
    }
    play.run(240, &[]).unwrap();
    assert!(play.game.collapses > 0 && highest(&play, "stone") < 7.0, "{}", highest(&play, "stone"));
}

#[test]
fn the_bridge_bears_the_car_until_its_pier_goes() {
    let mut play = Headless::new(setup).unwrap();
    play.world.get::<&mut Transform>(play.game.car).unwrap().position = yard::BRIDGE + vec3(5.0, 4.9, 0.0);
    play.run(60, &[]).unwrap();
    assert!(play.game.collapses == 0 && highest(&play, "car") > 4.0);
    play.run(120, &[Key::E]).unwrap();
    assert!(positions(&play, "pier").is_empty() && play.game.collapses > 0 && highest(&play, "car") < 4.0);
}

#[test]
fn the_empty_bridge_falls_when_its_pier_goes() {
    let mut play = Headless::new(setup).unwrap();
    play.run(5, &[]).unwrap();
    play.run(150, &[Key::E]).unwrap();
    let standing = positions(&play, "slab").iter().filter(|position| position.y > 3.7).count();
    assert!(standing <= 4, "{standing}");
}
