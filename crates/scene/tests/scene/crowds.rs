//! Bodies that start inside one another, and dense levels that only look like it.

use glam::{Quat, Vec3};
use topple_scene::{Error, Scene, limits};

use crate::support::*;

const CUBE: &str = "collider = { shape = 'box', size = [1, 1, 1] }";
const CROWD: [&str; 2] = ["limit of 1000 ", "overlap"];

fn list(name: &str, count: usize, keys: impl FnMut(usize) -> String) -> String {
    format!("{name} = [\n{}]\n", (0..count).map(keys).map(|keys| format!("{{ {keys} }},\n")).collect::<String>())
}

fn load(count: usize, keys: impl FnMut(usize) -> String) -> Result<Scene, Error> {
    Scene::from_toml(&list("entity", count, keys), ".")
}

/// A random position within 10 cm of the origin on each axis.
fn random_offset(seed: usize) -> Vec3 {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    Vec3::from_array([(); 3].map(|()| random.f32() * 0.1))
}

#[test]
fn bodies_and_characters_that_overlap_are_counted_wherever_their_origins_are() {
    let body = |i| format!("position = {}, body = {{}}, {CUBE}", random_offset(i));
    assert!(load(limits::BODIES_IN_ONE_PLACE, body).is_ok());
    assert_says(load(limits::BODIES_IN_ONE_PLACE + 1, body), &CROWD);
    assert_says(load(1100, |i| format!("position = {}, character = {{}}", random_offset(i))), &CROWD);
    assert_says(
        load(1100, |i| format!("position = {}, scale = 900, body = {{}}, {CUBE}", random_offset(i) * 900.0)),
        &CROWD,
    );
    let offset = |i| {
        format!(
            "position = [{i}, 0, 0], body = {{}}, collider = {{ shape = 'sphere', radius = 1, offset = [-{i}, 0, 0] }}"
        )
    };
    assert_says(load(1100, offset), &CROWD);
    // Thin cards at all angles, which cut through one another.
    let card = |i| format!("{}, scale = [1, 0.001, 1], rotation = {}", body(i), random_offset(i + 9999) * 3600.0);
    assert_says(load(1500, card), &CROWD);
}

#[test]
fn parents_bring_bodies_together_or_keep_them_apart() {
    let pairs = |parent: &str, child: &dyn Fn(usize) -> String| {
        load(2200, |i| match i % 2 {
            0 => format!("name = 'p{i}', position = [{i}, 0, 0], rotation = [0, 180, 0], {parent}"),
            _ => format!("parent = 'p{}', {CUBE}, {}", i - 1, child(i - 1)),
        })
    };
    assert!(pairs("scale = 1", &|_| "body = {}".into()).is_ok());
    assert_says(pairs("scale = 2", &|i| format!("body = {{}}, position = [{}, 0, 0]", i / 2)), &CROWD);
    assert_says(pairs("body = {}", &|i| format!("position = [{i}, 0, 0]")), &CROWD);
}

#[test]
fn smaller_heaps_add_up() {
    let heaps = load(1800, |i| format!("position = [{}, 0, 0], body = {{}}, {CUBE}", i % 2 * 10));
    assert_says(heaps, &["limit of 600000 contacts"]);
}

#[test]
fn small_bodies_that_overlap_count_with_all_that_they_would_touch() {
    for size in [0.005, 0.02] {
        let heap = load(3000, |i| format!("position = {}, scale = {size}, body = {{}}, {CUBE}", random_offset(i)));
        assert_says(heap, &["limit of 600000 contacts"]);
    }
}

#[test]
fn a_dense_level_is_no_crowd() {
    // Grains of a millimetre that touch, within one large body.
    let grain = |i: usize| match i {
        0 => format!("body = {{}}, {CUBE}"),
        _ => {
            let at = Vec3::new((i % 30) as f32, (i / 30 % 30) as f32, (i / 900) as f32) * 0.001;
            format!("position = {at}, scale = 0.001, body = {{}}, {CUBE}")
        }
    };
    load(27_000, grain).unwrap();
    // A deep pile of grains that has sunk into itself.
    let overlapping_position = |i: usize| Vec3::new((i % 25) as f32, (i / 25 % 25) as f32, (i / 625) as f32) * 0.026;
    load(15_000, |i| format!("position = {}, scale = 0.03, body = {{}}, {CUBE}", overlapping_position(i))).unwrap();
    load(3000, |i| format!("position = [0, {}, 0], body = {{}}, {CUBE}", i as f32 * 0.98)).unwrap();
    // Long planks side by side and askew, whose bounding boxes all overlap.
    let plank = |i: usize| {
        let at = Quat::from_rotation_y(45_f32.to_radians()) * Vec3::Z * 0.01 * i as f32;
        format!("position = {at}, rotation = [0, 45, 0], scale = [40, 0.1, 0.01], body = {{}}, {CUBE}")
    };
    load(1100, plank).unwrap();
}

#[test]
fn what_makes_no_contacts_is_no_crowd() {
    let ball = |keys: &str| format!("body = {{}}, collider = {{ shape = 'sphere', radius = 1, {keys} }}");
    load(1500, |_| ball("layers = [1], collides_with = [0]")).unwrap();
    load(1500, |_| ball("sensor = true")).unwrap();
    load(1500, |_| format!("body = {{ type = 'kinematic' }}, {CUBE}")).unwrap();
    load(1500, |i| if i == 0 { "name = 'hub', body = {}".into() } else { format!("parent = 'hub', {CUBE}") }).unwrap();
}

#[test]
fn spawns_count_together_if_no_simulated_step_separates_them() {
    let spawn = format!("spawn = {{ body = {{}}, {CUBE} }}");
    let read = |text: String| Scene::from_toml(&text, ".");
    assert_says(read(list("action", 1100, |_| format!("step = 7, {spawn}"))), &["action #", CROWD[0]]);
    read(list("action", 1100, |i| format!("step = {}, {spawn}", i + 1))).unwrap();

    let loaded = list("entity", 600, |_| format!("body = {{}}, {CUBE}"));
    assert_says(read(loaded.clone() + &list("action", 600, |_| format!("step = 1, {spawn}"))), &CROWD);
    read(loaded + &list("action", 600, |_| format!("step = 300, {spawn}"))).unwrap();

    let repeated_spawn = |pause: u64| {
        let switches = format!("{{ step = 5, simulate = false }}, {{ step = {}, simulate = true }}", 5 + pause);
        read(format!("action = [{{ step = 1, until = 1000000000, {spawn} }}, {switches}]"))
    };
    repeated_spawn(100).unwrap();
    assert_says(repeated_spawn(3000), &["action #1", CROWD[0]]);
}

#[test]
fn cones_and_collider_rotations_are_counted() {
    let cone = |i| {
        format!(
            "position = {}, body = {{}}, collider = {{ shape = 'cone', radius = 0.5, height = 1 }}",
            random_offset(i)
        )
    };
    assert_says(load(1100, cone), &CROWD);
    let rods = |rotation: &str| {
        let rod = format!("collider = {{ shape = 'box', size = [0.1, 900, 0.1], rotation = {rotation} }}");
        load(1100, |i| format!("position = [{}, 0, 0], body = {{}}, {rod}", i as f32 * 0.25))
    };
    assert!(rods("[0, 0, 0]").is_ok());
    assert_says(rods("[0, 0, 90]"), &CROWD);
}
