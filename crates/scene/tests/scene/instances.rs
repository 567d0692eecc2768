//! Instances, their overrides, unpacking and stand-ins.

use fastrand::Rng;
use glam::{Quat, Vec3};
use hecs::{Entity, World};
use serde_json::{Value, json};
use topple_physics::{Collider, Joint, Mesh, Name, Parent, RigidBody, Shape, Transform, despawn_tree, world_transform};
use topple_scene::{Instance, Model, Piece, Prefab, Scene};

use crate::saving::edit_at_random;
use crate::support::*;

/// A glTF file of these nodes, whose mesh 0 is the corner.
pub fn nodes(nodes: Value, extensions: Value) -> String {
    let (mut root, buffer) = corner_gltf();
    root.as_object_mut().unwrap().retain(|key, _| !key.starts_with("scene"));
    root["nodes"] = nodes;
    root["extensions"] = extensions;
    gltf(root, &buffer)
}

fn house(wall_height: f32) -> Value {
    json!([
        { "name": "wall", "mesh": 0, "translation": [1, 0, 0], "scale": [1, wall_height, 1], "children": [1] },
        { "name": "lamp", "mesh": 0, "translation": [0, 1, 0] },
        { "name": "crate", "mesh": 0, "translation": [0, 0, 4] },
    ])
}

pub const DOOR: &str = r#"
entity = [
  { name = "door", position = [1, 0, 0], body = { velocity = [1, 0, 0] }, collider = { shape = "box", size = [2, 1, 1] } },
  { name = "knob", parent = "door", mesh = "../corner.obj", collider = {} },
]
joint = [{ name = "pin", type = "hinge", a = "door", anchor = [0, 0, 1], axis = [0, 0, 1], limits = [-30, 60] }]
"#;

pub const TOWN: &str = r#"[[entity]]
name = "house"
instance = "house.gltf"

[[entity]]
name = "front"
position = [10, 0, 0]
rotation = [0, 90, 0]
instance = "parts/door.toml"
"#;

pub const ADDITIONS: &str = r#"
[[entity]]
name = "moth"
parent = "house/lamp"
body = {}
collider = { shape = "sphere", radius = 0.1 }

[[joint]]
name = "thread"
type = "rope"
a = "moth"
b = "house/lamp"

[[override]]
entity = "house/lamp"
position = [0, 2.50, 0]  # higher

[[override]]
joint = "front/pin"
limits = [0, 10]

[[action]]
step = 2
entity = "house/lamp"
translate = [0, 1, 0]
"#;

pub fn write_parts(folder: &Folder) {
    folder.write("corner.obj", CORNER_OBJ);
    folder.write("house.gltf", nodes(house(1.0), Value::Null));
    folder.write("parts/door.toml", DOOR);
}

fn spawned(folder: Folder, mut scene: Scene) -> Level {
    let mut world = World::new();
    scene.spawn(&mut world);
    Level { path: folder.path().join("level.toml"), folder, scene, world }
}

#[track_caller]
pub fn open_in(folder: Folder, text: &str) -> Level {
    let scene = Scene::load(folder.write("level.toml", text)).unwrap();
    spawned(folder, scene)
}

#[track_caller]
fn town(more: &str) -> Level {
    let folder = Folder::new();
    write_parts(&folder);
    open_in(folder, &format!("{TOWN}{more}"))
}

#[track_caller]
fn text(level: &Level) -> String {
    level.scene.to_text(&level.world, &level.path).unwrap()
}

#[track_caller]
fn reopened(level: Level) -> Level {
    let text = text(&level);
    open_in(level.folder, &text)
}

pub fn names(world: &World) -> Vec<String> {
    let mut names: Vec<String> = world.query::<&Name>().iter().map(|name| name.0.clone()).collect();
    names.sort();
    names
}

pub fn warnings(level: &Level) -> Vec<String> {
    level.scene.warnings().iter().map(ToString::to_string).collect()
}

fn world_position(level: &Level, name: &str) -> Vec3 {
    world_transform(&level.world, level.find(name).unwrap()).unwrap().position
}

#[test]
fn a_gltf_file_is_its_nodes_which_share_their_meshes() {
    let level = town("");
    let all = ["front", "front/door", "front/knob", "front/pin", "house", "house/crate", "house/lamp", "house/wall"];
    assert_eq!(names(&level.world), all);
    assert_eq!(world_position(&level, "house/lamp"), Vec3::new(1.0, 1.0, 0.0));
    assert_eq!(level.get::<Collider>("house/lamp").shape, Shape::Triangles);
    assert!(!level.has::<RigidBody>("house/lamp"));
    let [lamp, wall] = ["house/lamp", "house/wall"].map(|name| Model::clone(&level.get(name)));
    assert_eq!(bounds(&lamp), [[0.0; 3], [1.0; 3]]);
    assert!(std::ptr::eq(lamp.normals(), wall.normals()));
    assert_eq!((lamp.node(), level.get::<Piece>("house/lamp").name()), (Some("lamp"), "lamp"));
    assert!(["house.gltf", "parts/door.toml"].iter().all(|file| level.scene.files().iter().any(|f| f.ends_with(file))));
    assert_eq!(text(&level), TOWN);
}

#[test]
fn pieces_match_the_whole_model_under_shear_and_mirrors() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let mut node = |index: usize| {
            let scale = [(); 3].map(|()| rng.choice([1.0, 1.0, 2.0, -0.5, 0.0]).unwrap());
            let [translation, scaled_axis] = [(); 2].map(|()| [(); 3].map(|()| rng.f32() * 2.0 - 1.0));
            let rotation = Quat::from_scaled_axis(scaled_axis.into()).to_array();
            let children = Vec::from_iter(index + 1..4.min(index + 2));
            json!({ "mesh": 0, "translation": translation, "rotation": rotation, "scale": scale, "children": children })
        };
        let folder = Folder::new();
        let path = folder.write("a.gltf", nodes((0..4).map(&mut node).collect(), Value::Null));
        let whole = Model::load(&path).unwrap();
        let mut world = World::new();
        Prefab::load(&path).unwrap().spawn(&mut world, "a", Transform::IDENTITY);
        let mut query = world.query::<(Entity, &Mesh)>();
        for (entity, mesh) in &mut query {
            for point in
                mesh.positions().iter().map(|&point| world_transform(&world, entity).unwrap().transform_point(point))
            {
                assert!(whole.mesh().positions().iter().any(|other| other.distance(point) < 1e-3), "seed {seed}");
            }
        }
    }
}

#[test]
fn repeated_names_are_prefixed_by_their_parents_before_they_are_numbered() {
    let folder = Folder::new();
    let tree = json!([{ "name": "a", "children": [1] }, { "name": "x" }, { "name": "b", "children": [3, 4, 5] }, { "name": "x" }, { "name": "x" }, {}]);
    folder.write("a.gltf", nodes(tree, Value::Null));
    let level = open_in(folder, "entity = [{ name = 'i', instance = 'a.gltf' }]");
    assert_eq!(names(&level.world), ["i", "i/a", "i/a/x", "i/b", "i/b/x", "i/b/x 2", "i/node"]);
}

#[test]
fn world_space_values_move_with_the_instance() {
    let level = town("");
    let pin = *level.get::<Joint>("front/pin");
    assert!(pin.anchor.unwrap().abs_diff_eq(Vec3::new(11.0, 0.0, 0.0), 1e-5) && pin.axis.abs_diff_eq(Vec3::X, 1e-5));
    assert!(level.get::<RigidBody>("front/door").velocity.abs_diff_eq(-Vec3::Z, 1e-5));

    *level.get::<Transform>("front") = Transform::from_xyz(20.0, 0.0, 0.0);
    assert!(!text(&level).contains("override"));
    level.get::<Joint>("front/pin").anchor = Some(Vec3::new(20.00001, 0.0, 1.0));
    assert!(!text(&level).contains("override"));
    assert_eq!(reopened(level).get::<Joint>("front/pin").anchor, Some(Vec3::new(20.0, 0.0, 1.0)));
}

#[test]
fn a_save_writes_only_overrides_and_they_survive_a_new_export() {
    let mut level = town("");
    level.get::<Transform>("house/wall").position.x = 3.0;
    level.get::<Collider>("house/wall").friction = 0.9;
    level.world.despawn(level.find("house/crate").unwrap()).unwrap();
    level.get::<Joint>("front/pin").limits = None;
    let overrides = "\n[[override]]\nentity = \"house/wall\"\nposition = [3, 0, 0]\ncollider = { friction = 0.9 }\n\
                     \n[[override]]\nentity = \"house/crate\"\nremove = true\n\
                     \n[[override]]\njoint = \"front/pin\"\nlimits = false\n";
    assert_eq!(text(&level), format!("{TOWN}{overrides}"));

    let mut export = house(5.0);
    export.as_array_mut().unwrap().push(json!({ "name": "roof", "mesh": 0 }));
    level.folder.write("house.gltf", nodes(export, Value::Null));
    let level = reopened(level);
    assert_eq!(
        *level.get::<Transform>("house/wall"),
        Transform::from_xyz(3.0, 0.0, 0.0).with_scale(Vec3::new(1.0, 5.0, 1.0))
    );
    assert!(level.find("house/roof").is_some() && level.find("house/crate").is_none() && warnings(&level).is_empty());

    level.get::<Transform>("house/wall").position.x = 1.0;
    level.get::<Collider>("house/wall").friction = 0.5;
    assert!(!text(&level).contains("house/wall"));
}

#[test]
fn an_override_can_give_a_joint_frames_and_take_them_away() {
    let framed = |position| Some(topple_physics::JointFrame::new(position, Quat::IDENTITY));
    let mut level = town("");
    for frame in [framed(Vec3::X), framed(Vec3::ZERO), None] {
        level.get::<Joint>("front/pin").frame_a = frame;
        level = reopened(level);
        assert_eq!(level.get::<Joint>("front/pin").frame_a, frame);
    }
}

#[test]
fn an_override_that_is_not_edited_stays_as_it_is_written() {
    let more = "[[override]]\njoint = 'front/pin'\ntype = 'rope'\n[[override]]\nentity = 'front/door'\n\
                scale = 1.0\nbody.max_speed = false\ncolor = [1, 0, 0]\n[override.field]\ntype = 'water'\n";
    let level = town(more);
    assert_eq!(text(&level), format!("{TOWN}{more}"));
    level.get::<Joint>("front/pin").length = Some(2.0);
    level.get::<Transform>("front/door").position.y = 1.0;
    let edited = more.replace("'rope'", "'rope'\nlength = 2").replace("0]\n", "0]\nposition = [1, 1, 0]\n");
    assert_eq!(text(&level), format!("{TOWN}{edited}"));
}

#[test]
fn removing_a_piece_removes_its_children_joints_and_actions() {
    let mut level = town(ADDITIONS);
    for name in ["house/wall", "front/door"] {
        let piece = level.find(name).unwrap();
        despawn_tree(&mut level.world, piece);
    }
    let removals =
        ["house/wall", "front/door"].map(|name| format!("\n[[override]]\nentity = \"{name}\"\nremove = true\n"));
    assert_eq!(text(&level), format!("{TOWN}{}", removals.concat()));
    assert_eq!(names(&reopened(level).world), ["front", "house", "house/crate"]);
}

#[test]
fn a_reference_to_a_missing_piece_is_a_warning_and_is_kept() {
    let level = town(ADDITIONS);
    assert_eq!(world_position(&level, "moth"), Vec3::new(1.0, 2.5, 0.0));
    level.folder.write("house.gltf", nodes(house(1.0), Value::Null).replace("lamp", "lamp.001"));
    let level = reopened(level);
    let warnings = warnings(&level);
    assert_eq!(warnings.len(), 4);
    assert!(warnings.iter().all(|text| text.contains("`house/lamp`") && text.contains("`lamp.001`")), "{warnings:?}");
    assert_eq!(level.scene.warnings()[0].line(), Some(13));
    assert!(level.find("thread").is_none() && level.get::<Parent>("moth").0 == level.find("house").unwrap());
    assert_eq!(text(&level), format!("{TOWN}{ADDITIONS}"));

    level.get::<Name>("house").0 = "home".into();
    assert_eq!(text(&level), format!("{TOWN}{ADDITIONS}").replace("\"house\"", "\"home\"").replace("house/", "home/"));
    level.get::<Instance>("home").unpack();
    assert!(!text(&level).contains("lamp\""));
}

#[test]
fn renaming_an_instance_updates_references_to_its_pieces() {
    let level = town(ADDITIONS);
    level.get::<Name>("house").0 = "home".into();
    assert_eq!(text(&level), format!("{TOWN}{ADDITIONS}").replace("\"house\"", "\"home\"").replace("house/", "home/"));
    level.get::<Name>("house/wall").0 = "north wall".into();
    let level = reopened(level);
    assert_eq!(level.get::<Parent>("home/lamp").0, level.find("north wall").unwrap());
    assert_eq!(text(&level).matches("[[override]]").count(), 3);
}

#[test]
fn a_world_with_only_the_components_of_physics_still_saves_its_instances() {
    let mut level = town(ADDITIONS);
    for entity in level.world.iter().map(|entity| entity.entity()).collect::<Vec<_>>() {
        _ = (level.world.remove_one::<Instance>(entity), level.world.remove_one::<Piece>(entity));
    }
    assert_eq!(text(&level), format!("{TOWN}{ADDITIONS}"));
}

#[test]
fn a_prefab_spawned_by_a_game_saves_as_an_instance() {
    let level = town("");
    let mut world = World::new();
    let door = Prefab::load(level.folder.path().join("parts/door.toml")).unwrap();
    let root = door.spawn(&mut world, "door", Transform::from_xyz(0.0, 2.0, 0.0));
    world.get::<&mut Name>(root).unwrap().0 = "gate".into();
    let text = Scene::default().to_text(&world, &level.path).unwrap();
    assert_eq!(text, "[[entity]]\nname = \"gate\"\nposition = [0, 2, 0]\ninstance = \"parts/door.toml\"\n");
}

#[test]
fn an_unpacked_instance_is_the_same_world_and_names_its_meshes() {
    let level = town(ADDITIONS);
    for name in ["house", "front"] {
        level.get::<Instance>(name).unpack();
    }
    let before = dump(&level.world);
    let text = text(&level);
    assert!(!text.contains("instance") && !text.contains("override") && text.contains("[[action]]"));
    assert!(text.contains(r#"mesh = { file = "house.gltf", node = "lamp" }"#));
    assert_eq!(dump(&reopened(level).world), before);
}

#[test]
fn any_edit_of_a_level_is_saved_in_any_format_and_folder() {
    for seed in 0..150 {
        let mut level = town(ADDITIONS);
        let mut rng = Rng::with_seed(seed);
        for round in 0..3 {
            let roots = |level: &Level| {
                let mut query = level.world.query::<(Entity, &Name)>().with::<&Instance>();
                query
                    .iter()
                    .map(|(root, name)| (name.0.clone(), world_transform(&level.world, root)))
                    .collect::<Vec<_>>()
            };
            let before = roots(&level);
            for _ in 0..4 {
                edit_at_random(&mut level.world, &mut rng);
            }
            let path =
                level.folder.write(["level.toml", "level.json", "away/level.toml"][(seed as usize + round) % 3], "");
            let text = level.scene.to_text(&level.world, &path).unwrap();
            let is_comparable = roots(&level) == before;
            // An unpacked save has no overrides to get wrong.
            level.world.query_mut::<&mut Instance>().into_iter().for_each(Instance::unpack);
            let [mut unpacked_scene, scene] = [level.scene.to_text(&level.world, &path).unwrap(), text.clone()]
                .map(|text| std::fs::write(&path, text).map(|()| Scene::load(&path).unwrap()).unwrap());
            let mut unpacked = World::new();
            unpacked_scene.spawn(&mut unpacked);
            level = spawned(level.folder, scene);
            if is_comparable {
                assert_eq!(dump(&level.world), dump(&unpacked), "seed {seed}:\n{text}");
            }
            assert_eq!(level.scene.to_text(&level.world, &path).unwrap(), text, "seed {seed}");
        }
    }
}

#[test]
fn prefabs_nest_and_an_outer_override_applies_after_an_inner_one() {
    let level = town(ADDITIONS);
    level.folder.write("town.toml", format!("{TOWN}{ADDITIONS}"));
    let outer = "entity = [{ name = 't', position = [0, 5, 0], instance = 'town.toml' }]\n\
                 override = [{ entity = 't/house/lamp', scale = 2 }]";
    let level = open_in(level.folder, outer);
    assert_eq!(world_position(&level, "t/house/lamp"), Vec3::new(1.0, 7.5, 0.0));
    assert_eq!(level.get::<Transform>("t/house/lamp").scale, Vec3::splat(2.0));
    assert!(level.get::<Joint>("t/front/pin").anchor.unwrap().abs_diff_eq(Vec3::new(11.0, 5.0, 0.0), 1e-5));
    assert!(warnings(&level)[0].contains("town.toml: its actions are left out"));
    assert_eq!(text(&level), outer);
    assert_says(
        level.scene.to_text(&level.world, level.folder.path().join("parts/door.toml")),
        &["not saved", "cycle"],
    );
}

#[test]
fn an_action_spawns_an_instance_and_others_reach_its_pieces() {
    let mut level = town(
        "[[action]]\nstep = 1\nuntil = 2\nspawn = { name = 'new', position = [0, 9, 0], instance = 'parts/door.toml' }\n\
         [[action]]\nstep = 2\njoint = 'new@2/pin'\nset = { break_force = 7 }",
    );
    let mut physics = topple_physics::PhysicsSystem::new(Default::default()).unwrap();
    let mut player = level.scene.player();
    for step in 1..=2 {
        assert_eq!(player.apply(step, &mut level.world, &mut physics), []);
    }
    assert_eq!(world_position(&level, "new/door"), Vec3::new(1.0, 9.0, 0.0));
    let pin = *level.get::<Joint>("new@2/pin");
    assert_eq!((pin.anchor, pin.break_force), (Some(Vec3::new(0.0, 9.0, 1.0)), Some(7.0)));
}

#[test]
fn cycles_and_runaway_nesting_are_refused_by_name() {
    let folder = Folder::new();
    let instances_of = |file: &str, copies| format!("[[entity]]\ninstance = '{file}'\n").repeat(copies);
    folder.write("b.toml", instances_of("./a.toml", 1));
    let path = folder.write("a.toml", "entity = [{ name = 'again', instance = 'b.toml' }]");
    for load in [Scene::load, Scene::load_lenient] {
        assert_says(load(&path), &["`again`", "cycle: a.toml → b.toml → a.toml"]);
    }
    for (copies, words) in [(1, ["deeper", "limit"]), (30, ["limit", "entities"])] {
        folder.write("0.toml", "[[entity]]");
        let paths: Vec<_> = (1..20)
            .map(|n| folder.write(&format!("{n}.toml"), instances_of(&format!("{}.toml", n - 1), copies)))
            .collect();
        assert!(Scene::load(&paths[1]).is_ok());
        assert_says(Scene::load(&paths[if copies == 1 { 18 } else { 8 }]), &words);
    }
}

#[test]
fn a_bad_override_is_refused() {
    let level = town("");
    for (more, words) in [
        ("entity = 'hose/wall'", &["level.toml:11", "`hose/wall`"][..]),
        ("entity = 'house'", &["piece", "`house`"]),
        ("scale = 2", &["`entity` or `joint`"]),
        ("entity = 'house/gone'\npositon = [0, 0, 0]", &["level.toml:12", "`position`"]),
        ("entity = 'house/wall'\nscale = 0", &["level.toml:12", "`house/wall`", "`scale`"]),
        ("entity = 'house/wall'\nremove = true\nscale = 2", &["`scale`", "`remove`"]),
        ("entity = 'house/wall'\nparent = 'house/lamp'", &["cycle"]),
        ("entity = 'house/wall'\ninstance = 'house.gltf'", &["`instance`"]),
        ("entity = 'house/wall'\nname = 'front'", &["`front`", "already used"]),
        ("entity = 'house/wall'\n[[override]]\nentity = 'house/wall'", &["already"]),
    ] {
        assert_says(Scene::load(level.folder.write("level.toml", format!("{TOWN}[[override]]\n{more}"))), words);
    }
}

#[test]
fn a_missing_file_has_a_stand_in_and_is_saved_as_it_was_until_it_is_relinked() {
    let cup = "\n[[entity]]\nname = \"cup\"\nmesh = \"cup.obj\"\ncollider = { shape = \"decomposed\", hulls = \"cup.hulls\" }\n";
    let written = format!("{TOWN}{ADDITIONS}{cup}");
    let folder = town("").folder;
    let at = |name: &str| folder.path().join(name);
    std::fs::rename(at("house.gltf"), at("parts/moved.gltf")).unwrap();
    let path = folder.write("level.toml", &written);
    let [house, moved, cup, hulls] = ["house.gltf", "parts/moved.gltf", "cup.obj", "cup.hulls"].map(at);
    assert_says(Scene::load(&path), &["cup.obj", "not found"]);

    let level = spawned(folder, Scene::load_lenient(&path).unwrap());
    let missing: Vec<_> = level.scene.warnings().iter().map(|warning| warning.missing_file().unwrap()).collect();
    assert_eq!(missing, [&cup, &hulls, &house]);
    assert!(level.get::<Model>("house").is_stand_in() && level.get::<Model>("cup").is_stand_in());
    assert!(level.scene.files().contains(&house));
    level.get::<Instance>("house").unpack();
    assert_eq!(text(&level), written);

    level.get::<Transform>("cup").position.y = 2.0;
    assert_says(level.scene.relink(&level.world, &house, &cup), &["cup.obj", "not found"]);
    assert_says(level.scene.relink(&level.world, &moved, &house), &["moved.gltf", "not named"]);
    let scene = level.scene.relink(&level.world, &house, &moved).unwrap();
    let level = spawned(level.folder, scene);
    assert_eq!((world_position(&level, "moth"), warnings(&level).len()), (Vec3::new(1.0, 2.5, 0.0), 2));
    assert_eq!(text(&level), written.replace("house.gltf", "parts/moved.gltf") + "position = [0, 2, 0]\n");
}

#[test]
fn every_point_of_a_mirrored_instance_moves_as_its_mirror_image() {
    let velocity = Vec3::new(1.0, 2.0, 3.0);
    let spin = Vec3::new(40.0, 50.0, 60.0).map(f32::to_radians);
    let ball = "entity = [{ name = 'ball', body = { velocity = [1, 2, 3], angular_velocity = [40, 50, 60] } }]";
    for scale in [[-1, 1, 1], [1, -1, -1], [-1, -1, -1]] {
        for rotation in [[0, 0, 0], [0, 70, 0]] {
            let folder = Folder::new();
            folder.write("a.toml", ball);
            let root = format!("name = 'i', instance = 'a.toml', scale = {scale:?}, rotation = {rotation:?}");
            let level = open_in(folder, &format!("entity = [{{ {root} }}]"));
            let root = *level.get::<Transform>("i");
            let body = level.get::<RigidBody>("i/ball").clone();
            for point in [Vec3::ZERO, Vec3::X, Vec3::Y] {
                let found = body.velocity + body.angular_velocity.cross(root.transform_point(point));
                let image = root.transform_point(velocity + spin.cross(point));
                assert!(found.abs_diff_eq(image, 1e-4), "{scale:?} {rotation:?}: {found}, not {image}");
            }
            assert!(!level.scene.to_text(&level.world, &level.path).unwrap().contains("override"));
        }
    }
}
