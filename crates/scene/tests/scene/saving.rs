//! Saving a world into its scene file.

use std::path::Path;

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Character, Collider, Field, Joint, JointKind, Mass, Name, Parent, RigidBody, Shape, Transform};
use topple_scene::{Color, Model, Scene, rotation_from_degrees};

use crate::support::*;

impl Level {
    /// Saves to `path`, checks that the file loads as the world is, and gives its text.
    #[track_caller]
    pub fn save_to(&self, path: &Path) -> String {
        self.scene.save(&self.world, path).unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        let mut world = World::new();
        Scene::load(path).unwrap().spawn(&mut world);
        assert_eq!(dump(&world), dump(&self.world), "{text}");
        text
    }

    #[track_caller]
    fn save(&self) -> String {
        self.save_to(&self.path)
    }

    fn despawn(&mut self, name: &str) {
        self.world.despawn(self.find(name).unwrap()).unwrap();
    }
}

const BLOCKS: &str = "\
# The yard
[[entity]]  # first
name = 'crate'
position = [ 0.50, 1e0, 0 ]  # by the gate
body.mass = 4  # heavy

[entity.collider]
shape = 'BOX'
size = [1, 1, 1]

# Lighting
[[entity]]
  name = 'lamp'

[[action]]
step = 5
entity = 'crate'
impulse = [0, 1, 0]
";

const INLINE: &str = "\
entity = [  # props
  { name = 'a', body = { mass = 2, max_speed = 3 } },  # one
  { name = 'b' },  # two
  # three
  { name = 'c' }
]
";

#[test]
fn an_untouched_world_saves_byte_for_byte() {
    for text in [EVERY_KEY, BLOCKS, INLINE, &BLOCKS.replace('\n', "\r\n"), ""] {
        assert_eq!(Level::new(text).save(), text);
    }
}

#[test]
fn only_the_values_that_changed_are_written() {
    for newline in ["\n", "\r\n"] {
        let level = Level::new(&BLOCKS.replace('\n', newline));
        level.get::<Transform>("crate").position.z = 0.1;
        level.get::<RigidBody>("crate").mass = Mass::Auto;
        level.get::<RigidBody>("crate").angular_velocity.y = 90_f32.to_radians();
        level.get::<Collider>("crate").shape = Shape::Sphere { radius: 2.0 };
        level.get::<Transform>("lamp").rotation = rotation_from_degrees(Vec3::Y * 135.0);
        let want = BLOCKS
            .replace("1e0, 0 ]", "1e0, 0.1 ]")
            .replace("4  # heavy", "1  # heavy\nbody.angular_velocity = [0, 90, 0]")
            .replace("'BOX'\nsize = [1, 1, 1]", "\"sphere\"\nradius = 2")
            .replace("'lamp'", "'lamp'\n  rotation = [0, 135, 0]");
        assert_eq!(level.save(), want.replace('\n', newline));
    }
}

#[test]
fn an_automatic_mass_and_one_of_exactly_one_kilogram_stay_apart() {
    let level = Level::new(&BLOCKS.replace("mass = 4", "mass = 1"));
    assert_eq!(level.get::<RigidBody>("crate").mass, Mass::Auto);
    level.get::<RigidBody>("crate").mass = Mass::Total(1.0);
    let saved = level.save();
    assert!(saved.contains("total_mass = 1"), "{saved}");
    assert_eq!(Level::new(&saved).get::<RigidBody>("crate").mass, Mass::Total(1.0));
}

#[test]
fn new_entities_take_the_style_of_the_file() {
    let saved = |text| {
        let mut level = Level::new(text);
        level.world.spawn((Name::new("new"), Transform::from_xyz(1.0, 0.0, 0.0), Collider::sphere(0.3)));
        level.save()
    };
    let keys = ["name = \"new\"", "position = [1, 0, 0]", "collider = { shape = \"sphere\", radius = 0.3 }"];
    assert_eq!(saved(BLOCKS), BLOCKS.replace("'lamp'\n", &format!("'lamp'\n\n[[entity]]\n{}\n", keys.join("\n"))));
    assert_eq!(saved(INLINE), INLINE.replace("'c' }", &format!("'c' }},\n  {{ {} }}", keys.join(", "))));
    assert_eq!(saved(""), format!("[[entity]]\n{}\n", keys.join("\n")));
}

#[test]
fn a_deletion_removes_only_its_own_lines() {
    let mut level = Level::new(INLINE);
    level.get::<RigidBody>("a").max_speed = None;
    level.despawn("c");
    let want =
        "entity = [  # props\n  { name = 'a', body = { mass = 2 } },  # one\n  { name = 'b' }  # two\n  # three\n]\n";
    assert_eq!(level.save(), want);

    let mut level = Level::new(BLOCKS);
    level.despawn("crate");
    assert_eq!(level.save(), "# The yard\n\n# Lighting\n[[entity]]\n  name = 'lamp'\n");
    level.world.clear();
    level.scene.spawn(&mut level.world);
    assert_eq!(level.save(), BLOCKS, "an undo brings back the comments and the action");
}

#[test]
fn a_rename_reaches_children_joints_and_actions() {
    let level = Level::new(EVERY_KEY);
    let mut want = EVERY_KEY.to_owned();
    for name in ["cart", "gem", "wheel", "axle"] {
        level.get::<Name>(name).0.push('!');
        want = want.replace(&format!("\"{name}\""), &format!("\"{name}!\""));
    }
    assert_eq!(level.save(), want);
}

#[test]
fn names_stay_plain_text() {
    for path in ["level.toml", "level.json"] {
        let mut level = Level::open(path, if path.ends_with("json") { "{}" } else { "" }).unwrap();
        level.world.spawn((Name::new("\"\n[[entity]]\\ \u{1b}[2J\u{7f}\u{202e} é 😀 #"), Transform::IDENTITY));
        assert!(!level.save().contains(['\u{1b}', '\u{7f}', '\u{202e}']));
    }
}

#[test]
fn unnamed_and_duplicate_entities_get_unique_names() {
    let mut world = World::new();
    world.spawn((Transform::IDENTITY,));
    for name in ["box", "box", "box 2"] {
        world.spawn((Transform::IDENTITY, Name::new(name)));
    }
    let text = Scene::default().to_text(&world, "level.toml").unwrap();
    let names: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("name = ")).collect();
    assert_eq!(names, ["\"entity 1\"", "\"box\"", "\"box 3\"", "\"box 2\""]);
}

#[test]
fn any_world_saves_as_a_new_file_in_either_format() {
    let mut level = Level::new(EVERY_KEY);
    assert!(level.save_to(&level.folder.path().join("kept.json")).contains("\"step\": 6"));
    level.scene = Scene::default();
    level.save_to(&level.folder.path().join("new.toml"));
    level.save_to(&level.folder.path().join("new.json"));
}

#[test]
fn mesh_paths_are_relative_to_the_saved_file() {
    let mut level = Level::new(EVERY_KEY);
    let model = Model::load(level.folder.write("art/été.stl", binary_stl(""))).unwrap();
    level.world.spawn((Name::new("new"), Transform::IDENTITY, model.mesh().clone(), model, RigidBody::dynamic()));
    let text = level.save_to(&level.folder.write("levels/one.toml", ""));
    assert_eq!(text.matches("\"../corner.obj\"").count(), 2);
    assert!(text.contains("mesh = \"../art/été.stl\"\nbody = {}\ncollider = false"));
}

#[test]
fn a_save_replaces_only_a_scene_or_its_own_file() {
    let level = Level::new(BLOCKS);
    let others: [(&str, &[u8]); 4] = [
        ("Cargo.toml", b"[package]"),
        ("physics.toml", b"threads = 2"),
        ("data.json", b"{\"a\": 1}"),
        ("game.save", b"\x89TOPLSAV"),
    ];
    for (name, bytes) in others {
        let path = level.folder.write(name, bytes);
        assert_says(level.scene.save(&level.world, &path), &[name, "not a scene"]);
        assert_eq!(std::fs::read(path).unwrap(), bytes);
    }
    for (name, text) in [("empty.toml", ""), ("other.toml", "[[entity]]"), ("level.toml", "[[broken")] {
        assert_eq!(level.save_to(&level.folder.write(name, text)), BLOCKS);
    }
}

#[test]
fn a_save_that_fails_leaves_the_file_as_it_was() {
    let level = Level::new(BLOCKS);
    assert_says(level.scene.save(&level.world, level.folder.path().join("corner.obj")), &["mesh file"]);
    assert_says(level.scene.save(&level.world, level.folder.path().join("no/level.toml")), &["cannot be written"]);
    level.get::<RigidBody>("crate").drag = f32::NAN;
    assert_says(level.scene.save(&level.world, &level.path), &["not saved", "crate", "`drag`"]);
    assert_eq!(std::fs::read_to_string(&level.path).unwrap(), BLOCKS);
    assert_eq!(std::fs::read_dir(level.folder.path()).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_link_and_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let level = Level::new(BLOCKS);
    let link = level.folder.path().join("link.toml");
    symlink(&level.path, &link).unwrap();
    std::fs::set_permissions(&level.path, PermissionsExt::from_mode(0o640)).unwrap();
    level.get::<Name>("lamp").0 = "torch".into();
    level.save_to(&link);
    assert!(link.is_symlink() && std::fs::read_to_string(&level.path).unwrap().contains("torch"));
    assert_eq!(level.path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

/// Makes one random edit of the kind that a user makes in an editor.
pub fn edit_at_random(world: &mut World, rng: &mut fastrand::Rng) {
    let entities: Vec<Entity> = world.query::<Entity>().with::<&Transform>().iter().collect();
    let joint = rng.choice(world.query::<Entity>().with::<&Joint>().iter().collect::<Vec<_>>());
    let name = Name(format!("n{}", rng.u64(..)));
    let x = rng.f32() + 0.1;
    let Some(&entity) = rng.choice(&entities) else {
        world.spawn((name, Transform::IDENTITY));
        return;
    };
    let kinds = [JointKind::Fixed, JointKind::Hinge, JointKind::Slider, JointKind::Rope];
    let colliders = [Collider::sphere(x), Collider::cuboid(Vec3::splat(x)).with_kick(x), Collider::capsule(x, 3.0)];
    match rng.u8(..14) {
        0 => world.insert_one(entity, name).unwrap(),
        1 => _ = world.spawn((name, Transform::from_xyz(x, 0.0, 0.0), Parent(entity))),
        2 => _ = world.spawn((name, Joint::new(*rng.choice(&kinds).unwrap(), entity, None))),
        3 => {
            let rotation = Quat::from_scaled_axis(Vec3::new(x, 1.0 - x, rng.f32()));
            world.insert_one(entity, Transform::from_xyz(0.0, x, 1e-9).with_rotation(rotation)).unwrap();
        }
        4 => world.insert_one(entity, RigidBody::dynamic().with_density(x).with_angular_velocity(Vec3::X * x)).unwrap(),
        5 => world.insert_one(entity, RigidBody::dynamic()).unwrap(),
        6 => world.insert_one(entity, rng.choice(colliders).unwrap()).unwrap(),
        7 => world.insert(entity, (Field::radial(x), Collider::sphere(x), Color([0.0, x / 2.0, 1.0]))).unwrap(),
        8 => _ = (world.remove_one::<RigidBody>(entity), world.remove_one::<Character>(entity)),
        9 => _ = (world.remove_one::<Collider>(entity), world.remove_one::<Field>(entity)),
        10 => _ = (world.remove_one::<Parent>(entity), world.remove_one::<Color>(entity)),
        11 => {
            if let Some(joint) = joint {
                world.despawn(joint).unwrap();
            }
        }
        12 => {
            if let Some(joint) = joint {
                let replacement = Joint::new(*rng.choice(&kinds).unwrap(), entity, None).with_break_force(x);
                world.insert_one(joint, replacement).unwrap();
            }
        }
        _ => {
            topple_physics::despawn_tree(world, entity);
            let is_dangling = |joint: &Joint| !world.contains(joint.a) || joint.b.is_some_and(|b| !world.contains(b));
            let dangling: Vec<_> =
                world.query::<(Entity, &Joint)>().iter().filter(|j| is_dangling(j.1)).map(|j| j.0).collect();
            for joint in dangling {
                world.despawn(joint).unwrap();
            }
        }
    }
}

#[test]
fn random_edits_reload_equal_in_every_style() {
    let every_key = Level::new(EVERY_KEY);
    let json = every_key.scene.to_text(&every_key.world, every_key.folder.path().join("a.json")).unwrap();
    let pretty = serde_json::to_string_pretty(&json.parse::<serde_json::Value>().unwrap()).unwrap();
    let tight = "entity=[{body.max_speed=1,scale=2,body.ccd=true},{parent='#1'},{\nname='z' # z\n,body={}\n},{},]";
    let texts = [EVERY_KEY, BLOCKS, INLINE, tight, "", "# empty", "entity = []", &json, &pretty, "{}"];
    let mut rng = fastrand::Rng::with_seed(1);
    for text in texts.iter().cycle().take(400) {
        let mut level = Level::open(if text.starts_with('{') { "a.json" } else { "a.toml" }, text).unwrap();
        for _ in 0..rng.u8(1..12) {
            edit_at_random(&mut level.world, &mut rng);
        }
        let saved = level.save();
        assert!(!text.starts_with('{') || saved.parse::<serde_json::Value>().is_ok(), "{saved}");
    }
}

#[test]
fn a_list_that_is_null_is_empty_and_can_grow() {
    let folder = Folder::new();
    let path = folder.write("level.json", r#"{ "entity": null, "joint": null, "action": null }"#);
    let mut world = hecs::World::new();
    world.spawn((topple_physics::Name::new("lamp"), topple_physics::Transform::IDENTITY));
    topple_scene::Scene::load(&path).unwrap().save(&world, &path).unwrap();
    let mut saved = topple_scene::Scene::load(&path).unwrap();
    saved.spawn(&mut world);
    assert!(saved.find("lamp").is_ok());
}
