//! Instances, imports and missing files.

use std::fs;
use std::path::PathBuf;

use topple_physics::{Collider, RigidBody, Shape};

use super::*;
use crate::draw::Drawables;
use crate::edit::Role;

fn cuboid(size: [f32; 3]) -> topple_physics::Mesh {
    Shape::Cuboid { size: size.into() }.to_mesh().unwrap()
}

fn obj(size: [f32; 3]) -> String {
    let mesh = cuboid(size);
    let corners = mesh.positions().iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
    corners.chain(mesh.triangles().iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1))).collect()
}

fn stl(size: [f32; 3]) -> String {
    let mesh = cuboid(size);
    let corner = |index: u32| mesh.positions()[index as usize].to_array().map(|part| part.to_string()).join(" ");
    let facet = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(corner);
        format!("facet normal 0 0 0\nouter loop\nvertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet\n")
    };
    format!("solid box\n{}endsolid box\n", mesh.triangles().iter().map(facet).collect::<String>())
}

/// A saved level with a floor and a box, beside the prefab `door.toml`.
struct Project {
    folder: tempfile::TempDir,
    session: Session,
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("level.toml"), LEVEL).unwrap();
        fs::write(folder.path().join("door.toml"), DOOR).unwrap();
        Self { session: opened(&folder.path().join("level.toml")), folder }
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        path
    }

    /// A glTF file in which each node is a cube of 10 m, at this x.
    fn gltf(&self, nodes: &[(&str, f32)]) {
        let mesh = cuboid([10.0; 3]);
        let corners =
            mesh.triangles().as_flattened().iter().flat_map(|&index| mesh.positions()[index as usize].to_array());
        self.write("town.bin", corners.flat_map(f32::to_le_bytes).collect::<Vec<_>>());
        let node = |(name, x): &(&str, f32)| serde_json::json!({ "name": name, "mesh": 0, "translation": [x, 0, 0] });
        let file = serde_json::json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": Vec::from_iter(0..nodes.len()) }],
            "nodes": Vec::from_iter(nodes.iter().map(node)),
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3" }],
            "bufferViews": [{ "buffer": 0, "byteLength": 432 }],
            "buffers": [{ "uri": "town.bin", "byteLength": 432 }],
        });
        self.write("town.gltf", file.to_string());
    }

    fn import(&mut self, name: &str) -> (Entity, Role) {
        import_file(&mut self.session, &self.folder.path().join(name), None, &mut Drawables::default()).unwrap()
    }

    /// The saved text, and the level opened from it.
    fn saved(&mut self) -> (String, Session) {
        let path = self.folder.path().join("level.toml");
        self.session.save(&path).unwrap();
        (fs::read_to_string(&path).unwrap(), self.session.open(Some(&path)).unwrap())
    }
}

#[test]
fn a_prop_comes_in_metres_and_upright_with_a_mass_that_fits_its_size() {
    let files = [
        ("metres.obj", obj([0.5, 1.0, 0.6])),
        ("centimetres.obj", obj([50.0, 100.0, 60.0])),
        ("millimetres.obj", obj([500.0, 1000.0, 600.0])),
        ("printed.stl", stl([500.0, 600.0, 1000.0])),
    ];
    for (name, text) in files {
        let mut project = Project::new();
        project.session.select_named("box");
        delete_selection(&mut project.session);
        project.write(name, text);
        let (entity, role) = project.import(name);
        let bounds = project.session.physics.bounds(entity).unwrap();
        assert_near(bounds.size(), [0.5, 1.0, 0.6], 0.03);
        assert!(role == Role::Prop && bounds.min.y.abs() < 0.02, "{name}: {bounds:?}");
        assert!((project.session.world.get::<&RigidBody>(entity).unwrap().total_mass() - 60.0).abs() < 0.1);
    }
}

#[test]
fn a_level_is_static_where_it_was_authored_and_a_moved_piece_is_an_override() {
    let mut project = Project::new();
    project.gltf(&[("Hall", 30.0), ("Tower", 50.0)]);
    assert_eq!(project.import("town.gltf").1, Role::Level);
    let hall = project.session.find("town/Hall").unwrap();
    assert_eq!(project.session.world.get::<&Collider>(hall).unwrap().shape, Shape::Triangles);
    project.session.drag("town/Tower", Delta::Move(Vec3::Z));
    let (text, reopened) = project.saved();
    assert!(text.contains("instance = \"town.gltf\"") && text.matches("[[override]]").count() == 1, "{text}");
    assert_eq!(
        ["town/Hall", "town/Tower"].map(|name| reopened.position(name)),
        [Vec3::X * 30.0, Vec3::new(50.0, 0.0, 1.0)]
    );

    let direct = project.session.open(Some(&project.folder.path().join("town.gltf"))).unwrap();
    assert_eq!((direct.world.len(), direct.position("town/Hall")), (3, Vec3::X * 30.0));
}

#[test]
fn a_new_export_reloads_and_keeps_unsaved_edits() {
    let mut project = Project::new();
    project.gltf(&[("Hall", 30.0), ("Tower", 50.0)]);
    project.import("town.gltf");
    project.session.drag("town/Tower", Delta::Move(Vec3::Z));
    project.gltf(&[("Well", 10.0), ("Hall", 35.0), ("Tower", 55.0)]);
    assert!(project.session.reload_changed() && project.session.is_unsaved());
    let positions = ["town/Well", "town/Hall", "town/Tower"].map(|name| project.session.position(name));
    assert_eq!(positions, [Vec3::X * 10.0, Vec3::X * 35.0, Vec3::new(50.0, 0.0, 1.0)]);
    assert_eq!(project.saved().0.matches("[[override]]").count(), 1);
}

#[test]
fn a_prefab_is_watched_and_its_last_good_state_stays() {
    let mut project = Project::new();
    assert_eq!(project.import("door.toml").1, Role::Prefab);
    project.saved();
    let path = project.write("door.toml", DOOR.replace("knob", "handle"));
    assert!(project.session.files.paths().contains(&path));
    assert!(project.session.reload_changed() && !project.session.is_unsaved());
    project.write("door.toml", "[[entity]");
    assert!(project.session.reload_changed() && project.session.files.errors.contains_key(&path));
    assert!(project.session.find("door/handle").is_some() && project.session.find("door/knob").is_none());
    project.write("door.toml", DOOR);
    assert!(project.session.reload_changed() && project.session.files.errors.is_empty());

    let own =
        import_file(&mut project.session, &project.folder.path().join("level.toml"), None, &mut Drawables::default());
    assert!(own.unwrap_err().to_string().contains("cycle"));
}

#[test]
fn copies_of_an_instance_are_instances_until_they_are_unpacked() {
    let mut project = Project::new();
    project.import("door.toml");
    project.session.drag("door/knob", Delta::Move(Vec3::Y));
    project.session.select_named("door");
    let copy = copy(&project.session).unwrap();
    duplicate_selection(&mut project.session);
    project.session.drag("door_2", Delta::Move(Vec3::Z * 3.0));
    paste(&mut project.session, &copy);
    let pasted = project.session.selection[0];
    rename(&mut project.session, pasted, "back");
    project.session.drag("back", Delta::Move(Vec3::Z * 6.0));
    // A run and its reset rebuild the world.
    project.session.steps(1);
    project.session.reset();
    let (text, reopened) = project.saved();
    assert_eq!(["instance =", "[[override]]", "[[joint]]"].map(|key| text.matches(key).count()), [3, 3, 0], "{text}");
    for name in ["door/knob", "door_2/knob", "back/knob"] {
        assert_near(reopened.position(name), project.session.position(name).into(), 1e-5);
    }

    unpack_selection(&mut project.session);
    assert_eq!(["instance =", "[[joint]]"].map(|key| project.saved().0.matches(key).count()), [2, 1]);
    project.session.undo();
    assert_eq!(project.saved().0, text);
    project.session.select_named("back/knob");
    duplicate_selection(&mut project.session);
    assert!(project.saved().0.contains("name = \"back/knob_2\""));
}

#[test]
fn a_piece_that_only_collides_is_an_outline() {
    let mut project = Project::new();
    project.gltf(&[("Hall-col", 30.0), ("Fence-colonly", 50.0)]);
    project.import("town.gltf");
    let opacities = |session: &Session| {
        let tint = |name| Drawables::default().tint_of(&session.world, session.find(name).unwrap()).unwrap().w;
        ["town/Hall-col", "town/Fence-colonly"].map(tint)
    };
    assert_eq!(opacities(&project.session), [1.0, 0.0]);
    unpack_selection(&mut project.session);
    assert_eq!(opacities(&project.saved().1), [1.0, 0.0]);
}

#[test]
fn a_missing_mesh_is_listed_saved_as_it_was_and_relinked_or_found() {
    let mut project = Project::new();
    let text = "[[entity]]\nname = \"rock\"\nmesh = \"rock.obj\"\ncollider = { shape = \"triangles\" }\n";
    project.session = project.session.open(Some(&project.write("level.toml", text))).unwrap();
    let width = |session: &Session| session.physics.bounds(session.find("rock").unwrap()).unwrap().size().x.round();
    let [problem] = &project.session.warnings.problems(&project.session.world)[..] else { panic!("one warning") };
    assert_eq!((problem.entity, project.saved().0.as_str()), (project.session.find("rock"), text));

    let missing = problem.missing.clone().unwrap();
    assert!(project.session.relink(&missing, &project.write("bad.obj", "no mesh")).is_err());
    project.session.relink(&missing, &project.write("stone.obj", obj([3.0; 3]))).unwrap();
    assert!(
        project.session.is_unsaved()
            && project.session.warnings.problems(&project.session.world).is_empty()
            && width(&project.session) == 3.0
    );
    assert_eq!(project.saved().0, text.replace("rock.obj", "stone.obj"));

    project.session = project.session.open(Some(&project.write("level.toml", text))).unwrap();
    project.write("rock.obj", obj([5.0; 3]));
    assert!(project.session.reload_changed() && !project.session.is_unsaved());
    assert!(project.session.warnings.problems(&project.session.world).is_empty() && width(&project.session) == 5.0);
}

#[test]
fn a_rotated_instance_plays_the_same_after_it_is_reopened() {
    let mut project = Project::new();
    project.write("wall.toml", "entity = [{ name = 'hero', character = { walk = [0, 0, 2] } }]");
    project.import("wall.toml");
    project.session.drag("wall", Delta::Rotate(Vec3::X, std::f32::consts::FRAC_PI_2));
    let (text, reopened) = project.saved();
    assert!(!text.contains("override"), "{text}");
    for session in [&project.session, &reopened] {
        let hero = session.world.get::<&topple_physics::Character>(session.find("wall/hero").unwrap()).unwrap();
        assert_near(hero.up, [0.0, 0.0, 1.0], 1e-5);
        assert_near(hero.walk, [0.0, -2.0, 0.0], 1e-5);
    }
}

#[test]
fn an_added_door_swings_open_for_a_character_wherever_it_is_put() {
    let mut session = session(&format!(
        "{LEVEL}[[entity]]\nname = 'hero'\nposition = [5.2, 0.9, 2]\ncharacter = {{ walk = [0, 0, -2] }}"
    ));
    add_preset(&mut session, crate::edit::Preset::Door, &mut Drawables::default());
    session.drag("door", Delta::Move(Vec3::new(5.0, 1.15, 0.0) - session.position("door")));
    session.steps(180);
    let hero = session.position("hero");
    let door = session.position("door") - Vec3::new(4.4, 1.15, 0.0);
    assert!(hero.z < -2.0 && door.z < -0.4 && (door.length() - 0.6).abs() < 0.01, "{hero} {door}");
}
