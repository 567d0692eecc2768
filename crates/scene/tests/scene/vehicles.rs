//! Vehicles in files: their lists, and the action that drives them.

use topple_physics::{Engine, PhysicsSystem, PhysicsSystemConfig, Vehicle};

use crate::support::*;

const CART: &str = "\
[[entity]]
name = 'cart'
body = {}

[entity.vehicle]
max_steer = 45

# Front
[[entity.vehicle.wheels]]
position = [0, 0, 1]
radius = 0.50  # measured

[[entity.vehicle.wheels]]
position = [0, 0, -1]
";

#[test]
fn an_edited_wheel_is_saved_in_its_place() {
    let level = Level::new(CART);
    level.get::<Vehicle>("cart").wheels[1].driven = true;
    assert_eq!(level.save_to(&level.path), format!("{CART}driven = true\n"));
}

#[test]
fn added_and_removed_wheels_and_gears_are_saved() {
    let inline = "entity = [{ name = 'cart', body = {}, vehicle = { wheels = [{}, { radius = 1 }] } }]";
    for (text, count) in [CART, inline].into_iter().flat_map(|text| [0, 1, 3].map(|count| (text, count))) {
        let level = Level::new(text);
        let wheel = level.get::<Vehicle>("cart").wheels[0].with_grip(2.0);
        level.get::<Vehicle>("cart").wheels.resize(count, wheel);
        level.get::<Vehicle>("cart").engine = Some(Engine::default().with_gears(vec![7.5; count + 1]));
        level.save_to(&level.path);
        level.save_to(&level.folder.path().join("level.json"));
    }
}

#[test]
fn a_fault_in_a_list_is_found_on_its_line() {
    let refuses = |more: &str, words: &[&str]| assert_says(Level::open("a.toml", format!("{CART}{more}")), words);
    refuses("radius = -1", &[":15:", "cart", "`wheels[1].radius`", "not -1"]);
    refuses("stifness = 1", &[":15:", "`stifness`", "`stiffness`"]);
    refuses("[entity.vehicle.engine]\ngears = [3,\n'top']", &[":17:", "`gears` must be a number"]);
    refuses("[entity.vehicle.engine]\ngears = [3, 0]", &[":16:", "`gears`"]);
    refuses("[[entity]]\nbody = {}\nvehicle = { wheels = 4 }", &[":17:", "`wheels` must be a list"]);
    refuses("[[action]]\nstep = 1\nentity = 'cart'\ndrive = { throtle = 1 }", &[":18:", "`throttle`"]);
}

#[test]
fn a_drive_is_held_until_the_next_and_a_set_changes_one_control() {
    let actions = ["drive = { throttle = 1, handbrake = true }", "set.vehicle.steer = -1", "drive = { brake = 0.5 }"];
    let action = |(command, step)| format!("[[action]]\nstep = {step}\nentity = 'cart'\n{command}\n");
    let mut level =
        Level::new(&actions.into_iter().zip([1, 3, 4]).map(action).fold(CART.to_owned(), |all, one| all + &one));
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    let mut player = level.scene.player();
    let held = [1.0, 0.0, 0.0, 1.0];
    for (step, controls) in (1..).zip([held, held, [1.0, 0.0, -1.0, 1.0], [0.0, 0.5, 0.0, 0.0]]) {
        assert_eq!(player.apply(step, &mut level.world, &mut physics), []);
        let cart = level.get::<Vehicle>("cart");
        assert_eq!(([cart.throttle, cart.brake, cart.steer, cart.handbrake], cart.wheels.len()), (controls, 2));
    }
}
