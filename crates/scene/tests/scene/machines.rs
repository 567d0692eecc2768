//! Couplings and pulleys in scene files, instances and actions.

use glam::vec3;
use topple_physics::{Joint, Name, PhysicsSystem, PhysicsSystemConfig};
use topple_scene::Scene;

use crate::support::*;

const BODIES: &str = r#"entity = [
  { name = "pinion", body = {}, collider = { shape = "sphere", radius = 0.5 } },
  { name = "rack", position = [2, 0, 0], body = {}, collider = { shape = "sphere", radius = 0.5 } },
]
"#;

/// The coupling comes first, and one of its joints has the name of an entity.
const JOINTS: &str = r#"joint = [
  { name = "teeth", type = "coupling", a = "rack", b = "axle", ratio = 0.003 },
  { name = "axle", type = "hinge", a = "pinion", axis = [0, 0, 1], limits = [-720, 1080] },
  { name = "rack", type = "slider", a = "rack" },
  { name = "hoist", type = "pulley", a = "rack", b = "pinion", over_a = [2, 5, 0], over_b = [0, 5, 0], ratio = 2 },
]
"#;

fn ends(level: &Level, name: &str) -> [String; 2] {
    let joint = *level.get::<Joint>(name);
    [joint.a, joint.b.unwrap()].map(|end| {
        assert!(level.world.satisfies::<&Joint>(end));
        level.world.get::<&Name>(end).unwrap().0.clone()
    })
}

#[test]
fn a_coupling_names_joints_and_has_its_ratio_by_the_degree() {
    let text = format!("{BODIES}{JOINTS}");
    let level = Level::new(&text);
    assert_eq!(ends(&level, "teeth"), ["rack", "axle"]);
    assert_near(level.get::<Joint>("teeth").ratio, 0.003_f32.to_degrees());
    assert_eq!(level.scene.to_text(&level.world, &level.path).unwrap(), text);

    level.get::<Name>("axle").0 = "shaft".into();
    let renamed = Level::new(&level.scene.to_text(&level.world, &level.path).unwrap());
    assert_eq!(dump(&renamed.world), dump(&level.world));
}

#[test]
fn a_machine_in_an_instance_is_moved_scaled_and_saved_with_no_overrides() {
    let folder = Folder::new();
    folder.write("machine.toml", format!("{BODIES}{JOINTS}"));
    let text = r#"entity = [{ name = "m", instance = "machine.toml", position = [0, 0, 7], scale = 2 }]
override = [{ joint = "m/axle", name = "shaft" }]
"#;
    let path = folder.write("level.toml", text);
    let mut level = Level { scene: Scene::load(&path).unwrap(), folder, path, world: hecs::World::new() };
    level.scene.spawn(&mut level.world);
    assert_eq!(ends(&level, "m/teeth"), ["m/rack", "shaft"]);
    assert_near(level.get::<Joint>("m/teeth").ratio, 0.006_f32.to_degrees());
    assert_eq!(level.get::<Joint>("m/hoist").over_a, vec3(4.0, 10.0, 7.0));
    assert_eq!(level.scene.to_text(&level.world, &level.path).unwrap(), text);
}

#[test]
fn actions_join_and_change_couplings() {
    let actions = r#"action = [
      { step = 1, join = { name = "belt", type = "coupling", a = "axle", b = "rack", ratio = 90 } },
      { step = 1, joint = "teeth", set = { a = "axle", b = "rack", ratio = 180 } },
    ]"#;
    let mut level = Level::new(&format!("{BODIES}{JOINTS}{actions}"));
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    assert_eq!(level.scene.player().apply(1, &mut level.world, &mut physics).len(), 0);
    for (name, degrees) in [("belt", 90_f32), ("teeth", 180.0)] {
        assert_eq!(ends(&level, name), ["axle", "rack"]);
        assert_near(level.get::<Joint>(name).ratio, degrees.to_radians());
    }
}

#[test]
fn a_bad_machine_is_refused() {
    for (old, new, words) in [
        (r#"b = "axle""#, r#"b = "hoist""#, "must name a hinge or a slider"),
        (r#"b = "axle""#, r#"b = "pinion""#, "pinion"),
        (r#"b = "axle", "#, "", "must be a hinge or a slider"),
        ("ratio = 2", "ratio = -2", "above 0"),
    ] {
        assert_says(Level::open("level.toml", format!("{BODIES}{}", JOINTS.replace(old, new))), &[words]);
    }
}
