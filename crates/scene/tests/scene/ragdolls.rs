//! The key `ragdoll`, on three boxes of 0.2 × 0.5 × 0.2 m that stand on one another, each on a bone.

use glam::Vec3;
use hecs::World;
use topple_physics::ragdoll::Ragdoll;
use topple_physics::{Joint, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform, world_transform};
use topple_scene::{Error, Model, Player, Scene};

use crate::support::*;

const DOLL: &str =
    "[[entity]]\nname = 'doll'\nmesh = 'worm.gltf'\nposition = [4, 0, 0]\nscale = 2\nragdoll = { mass = 6 }\n";

fn open(text: &str) -> Result<Level, Error> {
    let folder = Folder::new();
    let mut world = World::new();
    folder.write("worm.gltf", include_str!("worm.gltf"));
    folder.write("doll.toml", DOLL);
    let path = folder.write("level.toml", text);
    let mut scene = Scene::load(&path)?;
    scene.spawn(&mut world);
    Ok(Level { folder, path, scene, world })
}

fn run(level: &mut Level, steps: u64) {
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    let mut player = level.scene.player();
    physics.set_simulating(true);
    for step in 1..=steps {
        assert_eq!(player.apply(step, &mut level.world, &mut physics), []);
        physics.fixed_update(&mut level.world, 1.0 / 60.0).unwrap();
    }
}

fn world_position(level: &Level, name: &str) -> Vec3 {
    world_transform(&level.world, level.find(name).unwrap()).unwrap().position
}

fn saved(level: &Level) -> String {
    level.scene.to_text(&level.world, &level.path).unwrap()
}

#[test]
fn each_bone_is_a_body_that_the_entity_places_and_a_game_can_take_over() {
    let level = open(DOLL).unwrap();
    for (name, height) in [("doll/base", 0.0), ("doll/middle", 1.0), ("doll/top", 2.0)] {
        assert!(world_position(&level, name).abs_diff_eq(Vec3::new(4.0, height, 0.0), 1e-5));
        assert!((level.get::<RigidBody>(name).total_mass() - 2.0).abs() < 0.05);
    }
    let desc = level.get::<Model>("doll").skin().unwrap().ragdoll(6.0).unwrap();
    let doll = Ragdoll::<Transform>::find(&level.world, level.find("doll").unwrap(), desc).unwrap();
    assert_eq!((doll.body_of("top"), doll.joint(2)), (level.find("doll/top"), level.find("doll/top joint")));
}

#[test]
fn joints_and_actions_name_its_bodies() {
    let pin = "[[joint]]\ntype = 'ball'\na = 'doll/top'\nanchor = [4, 3, 0]\n";
    let mut level =
        open(&format!("{DOLL}{pin}[[action]]\nstep = 1\nentity = 'doll/base'\nimpulse = [2, 0, 0]\n")).unwrap();
    run(&mut level, 30);
    let base = world_position(&level, "doll/base");
    assert!(base.x > 4.05 && base.y.abs() < 0.2, "{base}");
}

#[test]
fn a_save_writes_the_key_and_only_what_was_edited_of_the_bodies() {
    for text in [DOLL, "[[entity]]\nname = 'crowd'\ninstance = 'doll.toml'\nrotation = [0, 30, 0]\n"] {
        assert_eq!(saved(&open(text).unwrap()), text);
    }
    let level = open(DOLL).unwrap();
    level.get::<Joint>("doll/top joint").friction = 3.0;
    let text = saved(&level);
    assert!(text.starts_with(DOLL) && text.matches("[[").count() == 2, "{text}");
    assert_eq!(open(&text).unwrap().get::<Joint>("doll/top joint").friction, 3.0);
}

#[test]
fn actions_create_change_and_remove_a_ragdoll() {
    let text = r#"
        entity = [{ name = "post", mesh = "worm.gltf" }]
        action = [
          { step = 1, spawn = { name = "new", mesh = "worm.gltf", position = [3, 0, 0], ragdoll = {} } },
          { step = 1, entity = "post", set = { ragdoll = { mass = 3 } } },
          { step = 1, entity = "post/top", impulse = [1, 0, 0] },
          { step = 2, entity = "post", set = { ragdoll = { mass = 30 } } },
          { step = 2, entity = "new/top", impulse = [1, 0, 0] },
          { step = 3, entity = "new", set = { ragdoll = false } },
        ]"#;
    let mut level = open(text).unwrap();
    run(&mut level, 4);
    assert!((level.get::<RigidBody>("post/top").total_mass() - 10.0).abs() < 0.25);
    assert_eq!(level.world.len(), 2 + 3 + 2);
}

#[test]
fn actions_on_a_ragdoll_do_the_same_after_a_load_or_a_rewind() {
    let text = r#"
        entity = [
          { name = "doll", mesh = "worm.gltf", ragdoll = { mass = 6 } },
          { name = "gone", mesh = "worm.gltf", position = [3, 0, 0], ragdoll = {} },
          { name = "post", mesh = "worm.gltf", position = [6, 0, 0] },
        ]
        action = [
          { step = 3, entity = "doll", set = { ragdoll = { mass = 30 }, scale = 2 } },
          { step = 3, entity = "gone", set = { ragdoll = false } },
          { step = 4, entity = "post", set = { ragdoll = { mass = 3 } } },
          { step = 5, entity = "doll/top", impulse = [1, 0, 0] },
          { step = 6, entity = "doll", set = { body = {} } },
        ]"#;
    let config = PhysicsSystemConfig::from_toml("exact = true\nhistory = 20").unwrap();
    let play = |world: &mut World, physics: &mut PhysicsSystem, mut player: Player, last: u64| {
        for step in physics.step_count() + 1..=last {
            let problems = player.apply(step, world, physics);
            assert_eq!(problems.len(), usize::from(step == 6), "step {step}: {problems:?}");
            physics.fixed_update(world, 1.0 / 60.0).unwrap();
        }
        (physics.state_hash(), world.len())
    };
    let mut level = open(text).unwrap();
    let mut physics = PhysicsSystem::new(config.clone()).unwrap();
    physics.set_simulating(true);
    play(&mut level.world, &mut physics, level.scene.player(), 2);
    let save = physics.save(&level.world);
    let unbroken = play(&mut level.world, &mut physics, level.scene.player(), 10);
    assert_eq!(unbroken.1, 3 + 2 * (3 + 2));

    // It has the values of a ragdoll that is made at that mass and size.
    let made = open(&DOLL.replace("mass = 6", "mass = 30")).unwrap();
    let values = |level: &Level| {
        let body = level.get::<RigidBody>("doll/top");
        [body.total_mass(), body.inertia.unwrap().x, level.get::<Joint>("doll/top joint").friction]
    };
    values(&level).into_iter().zip(values(&made)).for_each(|(got, want)| assert_near(got, want));

    physics.rewind(&mut level.world, 2).unwrap();
    assert_eq!(play(&mut level.world, &mut physics, level.scene.player(), 10), unbroken);

    let (mut world, mut physics) = (World::new(), PhysicsSystem::new(config).unwrap());
    physics.load(&mut world, &save).unwrap();
    assert_eq!(play(&mut world, &mut physics, Scene::load_actions(&level.path).unwrap(), 10), unbroken);
}

#[test]
fn what_cannot_be_a_ragdoll_is_refused() {
    assert_says(open("entity = [{ name = 'a', ragdoll = {} }]"), &["`a`", "`mesh`", "skin"]);
    assert_says(open(&DOLL.replace("mass = 6", "mass = -1")), &["ragdoll", "`mass`", "-1"]);
    assert_says(open(&DOLL.replace("mass", "mas")), &["`mas`", "`mass`"]);
    assert_says(open(&format!("{DOLL}body = {{}}")), &["`ragdoll`", "`body`"]);
}

#[test]
fn a_crowd_of_ragdolls_at_one_point_loads_and_waits_for_room() {
    let spawn = |n| format!("{{ step = 1, spawn = {{ name = 'doll{n}', mesh = 'worm.gltf', ragdoll = {{}} }} }},");
    let mut level = open(&format!("action = [{}]", (0..600).map(spawn).collect::<String>())).unwrap();
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    assert_eq!(level.scene.player().apply(1, &mut level.world, &mut physics), []);
    physics.sync(&mut level.world);
    // Each has three bodies.
    assert_eq!(physics.standing_problems().len(), 1800);
}
