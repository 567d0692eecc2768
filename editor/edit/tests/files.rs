use std::fs;
use std::path::PathBuf;

use topple_physics::PhysicsSystemConfig;

use super::*;
use crate::draw::Drawables;
use crate::edit::Preset;
use crate::edit::record::Snapshot;

fn on_disk(text: &str) -> (tempfile::TempDir, PathBuf, Session) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.toml");
    fs::write(&path, text).unwrap();
    let session = opened(&path);
    (folder, path, session)
}

fn tetrahedron(size: f32) -> String {
    format!("v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
}

#[test]
fn saving_in_a_run_writes_the_level_with_its_comments_and_is_no_reason_to_reload() {
    let (_folder, path, mut session) = on_disk(LEVEL);
    session.drag("box", Delta::Move(Vec3::X * 2.0));
    session.steps(30);
    session.save(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), LEVEL.replace("[0, 5, 0]", "[2, 5, 0]"));
    assert!(!session.is_unsaved() && !session.reload_changed() && session.is_in_run());
}

#[test]
fn everything_in_the_add_menu_reloads_equal() {
    let (folder, path, mut session) = on_disk("");
    let mut drawables = Drawables::default();
    use Preset::*;
    for preset in [Floor, Box, Sphere, Capsule, Cylinder, Block, Character, Sensor, Water, Wind, Empty] {
        add_preset(&mut session, preset, &mut drawables);
    }
    fs::write(folder.path().join("rock.obj"), tetrahedron(1.0)).unwrap();
    import_file(&mut session, &folder.path().join("rock.obj"), None, &mut drawables).unwrap();
    for kind in Preset::JOINTS {
        session.select_named("box");
        add_preset(&mut session, Joint(kind), &mut drawables);
    }
    session.drag("capsule", Delta::Rotate(Vec3::new(0.6, 0.0, 0.8), 0.7));
    session.save(&path).unwrap();
    let state = |session: &Session| {
        let joint =
            |joint: topple_physics::Joint| (joint.kind, joint.anchor, joint.anchor_b, joint.axis, joint.collide);
        let records = Snapshot::of(&session.world).0.into_values();
        records
            .map(|it| {
                (it.name, it.transform, it.mesh, it.body, it.collider, it.character, it.field, it.joint.map(joint))
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(session.world.len(), 20);
    for (loaded, edited) in state(&opened(&path)).into_iter().zip(state(&session)) {
        assert_eq!(loaded, edited);
    }
}

#[test]
fn a_changed_scene_reloads_and_a_broken_one_leaves_the_last_good_state() {
    let (_folder, path, mut session) = on_disk(LEVEL);
    session.select_named("box");
    fs::write(&path, LEVEL.replace("mass", "masss")).unwrap();
    assert!(session.reload_changed());
    assert!(session.files.errors[&path].contains("masss"));
    assert_eq!(session.position("box").y, 5.0);
    fs::write(&path, LEVEL.replace("[0, 5, 0]", "[0, 7.25, 0]")).unwrap();
    assert!(session.reload_changed() && session.files.errors.is_empty() && !session.files.conflict);
    assert_eq!((session.position("box").y, session.selection.first().copied()), (7.25, session.find("box")));
}

#[test]
fn a_change_on_disk_never_overwrites_unsaved_edits() {
    let (_folder, path, mut session) = on_disk(LEVEL);
    session.drag("box", Delta::Move(Vec3::X));
    fs::write(&path, LEVEL.replace("[0, 5, 0]", "[0, 7.25, 0]")).unwrap();
    assert!(session.reload_changed() && session.files.conflict);
    assert_eq!(session.position("box"), Vec3::new(1.0, 5.0, 0.0));
    fs::write(&path, LEVEL).unwrap();
    assert!(session.reload_changed() && !session.files.conflict && session.is_unsaved());
    fs::write(&path, LEVEL.replace("[0, 5, 0]", "[0, 7.25, 0]")).unwrap();
    assert!(session.reload_changed() && session.files.conflict);
    session.reload_scene(true);
    assert_eq!((session.position("box"), session.is_unsaved()), (Vec3::Y * 7.25, false));
}

#[test]
fn a_changed_mesh_is_swapped_in_under_unsaved_edits_and_their_undo() {
    let (folder, _, mut session) = on_disk(LEVEL);
    let rock = folder.path().join("rock.obj");
    fs::write(&rock, tetrahedron(1.0)).unwrap();
    let entity = import_file(&mut session, &rock, None, &mut Drawables::default()).unwrap().0;
    let width = |session: &Session| session.physics.bounds(entity).unwrap().size().x;
    fs::write(&rock, tetrahedron(2.5)).unwrap();
    assert!(session.reload_changed() && session.is_unsaved());
    session.undo();
    session.redo();
    assert!((width(&session) - 2.5).abs() < 0.06);
    fs::write(&rock, "not a mesh").unwrap();
    assert!(session.reload_changed() && session.files.errors.contains_key(&rock));
    assert!((width(&session) - 2.5).abs() < 0.06);
}

#[test]
fn gravity_is_saved_into_the_config_and_the_config_reloads() {
    let (folder, path, _) = on_disk(LEVEL);
    let config = folder.path().join("physics.toml");
    fs::write(&config, "# Mars\ngravity = [0, -3.7, 0]  # m/s²\nthreads = 1\n").unwrap();
    let mut session = session("").open(Some(&path)).unwrap();
    assert_eq!(session.physics.gravity().y, -3.7);
    session.set_gravity(Vec3::Y * -1.5);
    assert!(session.is_unsaved());
    session.save(&path).unwrap();
    assert_eq!(fs::read_to_string(&config).unwrap(), "# Mars\ngravity = [0, -1.5, 0]  # m/s²\nthreads = 1\n");
    assert_eq!(PhysicsSystemConfig::load(&config).unwrap().gravity.y, -1.5);
    fs::write(&config, "gravity = [0, 2, 0]").unwrap();
    assert!(session.reload_changed());
    fs::write(&config, "gravity = [0, 2]").unwrap();
    assert!(session.reload_changed() && session.files.errors.contains_key(&config));
    assert_eq!(session.physics.gravity().y, 2.0);
}

#[test]
fn saving_replaces_only_a_scene() {
    let (folder, path, mut session) = on_disk(LEVEL);
    for (name, text) in [("Cargo.toml", "[package]"), ("data.json", "{\"a\": 1}"), ("physics.toml", "# Defaults.")] {
        let other = folder.path().join(name);
        fs::write(&other, text).unwrap();
        assert!(session.save(&other).unwrap_err().to_string().contains(name));
        assert_eq!(fs::read_to_string(other).unwrap(), text);
    }
    fs::write(folder.path().join("other.toml"), DOOR).unwrap();
    fs::write(&path, "[[entity]").unwrap();
    session.save(&path).unwrap();
    session.save(&folder.path().join("other.toml")).unwrap();

    // Nor does gravity go into a level that has a config's name.
    fs::write(folder.path().join("physics.toml"), DOOR).unwrap();
    session.set_gravity(Vec3::Y);
    assert!(session.save(&path).unwrap_err().to_string().contains("physics.toml") && session.is_unsaved());
    assert_eq!(fs::read_to_string(folder.path().join("physics.toml")).unwrap(), DOOR);
}

const SHOVE: &str = "\n[[action]]\nstep = 1\nentity = \"box\"\nimpulse = [120, 0, 0]\n";

#[test]
fn actions_follow_an_entity_that_takes_anothers_old_name() {
    let (_folder, path, mut session) = on_disk(&[LEVEL, SHOVE].concat());
    let floor = session.find("floor").unwrap();
    let cube = session.find("box").unwrap();
    rename(&mut session, floor, "ground");
    rename(&mut session, cube, "floor");
    session.save(&path).unwrap();
    assert!(fs::read_to_string(&path).unwrap().contains("\"floor\"   # the one that falls"));
    for mut session in [opened(&path), session] {
        session.steps(1);
        assert!((session.position("floor").x - 1.0).abs() < 1e-4);
    }
}

#[test]
fn a_new_entity_does_not_inherit_the_actions_of_a_deleted_one() {
    let (_folder, path, mut session) = on_disk(&[LEVEL, SHOVE].concat());
    session.select_named("box");
    delete_selection(&mut session);
    session.set_running(true);
    session.reset();
    session.select_named("floor");
    duplicate_selection(&mut session);
    session.save(&path).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    assert!(!text.contains("impulse") && !text.contains("the one that falls"), "{text}");
}

#[test]
fn gravity_goes_to_the_config_of_the_level_that_is_saved() {
    let [(first, first_level, _), (second, second_level, _)] = [on_disk(LEVEL), on_disk(LEVEL)];
    let configs = [first.path().join("physics.toml"), second.path().join("physics.toml")];
    for config in configs.iter() {
        fs::write(config, "gravity = [0, -3, 0]\n").unwrap();
    }
    let start = crate::Editor::scene(Scene::load(&first_level).unwrap()).with_config_file(&configs[0]);
    let start = start.into_workbench().unwrap().session;
    assert_eq!(start.physics.gravity().y, -3.0);

    let by_way_of_new = start.open(None).unwrap().open(Some(&second_level)).unwrap();
    for (mut session, y) in [(by_way_of_new, -1.0), (start, -2.0)] {
        session.set_gravity(Vec3::Y * y);
        session.save(&second_level).unwrap();
        assert_eq!(configs.each_ref().map(|config| PhysicsSystemConfig::load(config).unwrap().gravity.y), [-3.0, y]);
    }
}

#[test]
fn a_result_from_before_a_mesh_was_reloaded_still_names_the_file() {
    let (folder, path, mut session) = on_disk(LEVEL);
    let rock = folder.path().join("rock.obj");
    fs::write(&rock, tetrahedron(1.0)).unwrap();
    import_file(&mut session, &rock, None, &mut Drawables::default()).unwrap();
    session.steps(5);
    fs::write(&rock, tetrahedron(2.5)).unwrap();
    assert!(session.reload_changed());
    session.steps(5);
    session.seek(2);
    session.keep_result();
    session.save(&path).unwrap();
    assert!(fs::read_to_string(&path).unwrap().contains("mesh = \"rock.obj\""));
}
