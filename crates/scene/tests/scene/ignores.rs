//! The `ignores` key.

use hecs::World;
use topple_physics::{Ignores, Name, PhysicsSystem, PhysicsSystemConfig};
use topple_scene::Scene;

use crate::support::*;

const PAIR: &str = "entity = [{ name = 'ghost', ignores = ['wall'] }, { name = 'wall' }]\n";

/// The names of what the entity called `name` ignores.
fn ignored(world: &World, name: &str) -> Vec<String> {
    let mut query = world.query::<(&Name, &Ignores)>();
    let entities = query.iter().filter(|(own, _)| own.0 == name).flat_map(|(_, ignores)| &ignores.0);
    entities.map(|&entity| world.get::<&Name>(entity).unwrap().0.clone()).collect()
}

#[test]
fn an_unknown_name_is_refused() {
    assert_says(Level::open("level.toml", PAIR.replace("['wall']", "['wal']")), &["ghost", "wal", "wall"]);
    let action = "action = [{ step = 1, entity = 'wall', set = { ignores = ['gost'] } }]";
    assert_says(Level::open("level.toml", format!("{PAIR}{action}")), &["gost"]);
}

#[test]
fn a_save_follows_a_rename() {
    let level = Level::new(PAIR);
    level.get::<Name>("wall").0 = "gate".into();
    let saved = Level::new(&level.scene.to_text(&level.world, &level.path).unwrap());
    assert_eq!(ignored(&saved.world, "ghost"), ["gate"]);
}

#[test]
fn each_instance_ignores_its_own_pieces_and_a_missing_piece_is_kept() {
    let folder = Folder::new();
    folder.write("pair.toml", PAIR);
    let text = "entity = [
  { name = 'a', instance = 'pair.toml', ignores = ['b/gone', 'b/wall'] },
  { name = 'b', instance = 'pair.toml' },
]
";
    let path = folder.write("level.toml", text);
    let mut scene = Scene::load(&path).unwrap();
    let mut world = World::new();
    scene.spawn(&mut world);
    assert_eq!(ignored(&world, "a"), ["b/wall"]);
    assert_eq!(ignored(&world, "a/ghost"), ["a/wall"]);
    assert_eq!(ignored(&world, "b/ghost"), ["b/wall"]);
    assert_eq!(scene.to_text(&world, &path).unwrap(), text);
}

#[test]
fn actions_set_and_remove_it() {
    let actions = "action = [
  { step = 1, spawn = { name = 'arrow', ignores = ['ghost'] } },
  { step = 1, entity = 'wall', set = { ignores = ['arrow'] } },
  { step = 1, entity = 'wall', set = { position = [1, 0, 0] } },
  { step = 1, entity = 'ghost', set = { ignores = false } },
]";
    let mut level = Level::new(&format!("{PAIR}{actions}"));
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    assert_eq!(level.scene.player().apply(1, &mut level.world, &mut physics), []);
    assert_eq!(ignored(&level.world, "arrow"), ["ghost"]);
    assert_eq!(ignored(&level.world, "wall"), ["arrow"]);
    assert!(!level.has::<Ignores>("ghost"));
}
