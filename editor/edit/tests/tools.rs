//! Prefabs from a selection, chains, the matrix of layers, and vehicles on a model's own wheels.

use std::fs;

use topple_physics::{Collider, Joint, JointKind, Layers, Shape, Vehicle};

use super::*;
use crate::Key;
use crate::draw::Drawables;
use crate::edit::{Collide, LayerMatrix, Preset, Role, add_vehicles, save_prefab, set_layers_collide};

fn select(session: &mut Session, names: &[&str]) {
    session.selection = names.iter().map(|name| session.find(name).expect(name)).collect();
}

#[test]
fn a_selection_becomes_an_instance_that_plays_as_it_did() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.toml");
    let rope = "[[joint]]\nname = 'rope'\ntype = 'rope'\na = 'box'\nb = 'door'\nlength = 30\n";
    let action = "[[action]]\nstep = 1\nentity = 'box'\nimpulse = [2, 0, 0]\n";
    let level = [LEVEL, DOOR, rope, action].concat();
    fs::write(&path, &level).unwrap();
    let mut session = opened(&path);
    session.steps(40);
    let expected = ["knob", "box"].map(|name| session.position(name));
    session.reset();

    select(&mut session, &["door"]);
    assert!(save_prefab(&mut session, &path).is_err(), "the level's own file is in use");
    save_prefab(&mut session, &folder.path().join("gate.toml")).unwrap();
    assert!(fs::read_to_string(folder.path().join("gate.toml")).unwrap().contains("anchor = [-1, 0, 0]"));
    // The second prefab holds an instance of the first.
    select(&mut session, &["gate", "box"]);
    save_prefab(&mut session, &folder.path().join("both.toml")).unwrap();
    session.save(&path).unwrap();
    let saved = fs::read_to_string(&path).unwrap();
    assert!(
        saved.matches("instance =").count() == 1 && !saved.contains("override") && !saved.contains("joint"),
        "{saved}"
    );

    let mut reopened = opened(&path);
    reopened.steps(40);
    for (name, expected) in ["both/gate/knob", "both/box"].into_iter().zip(expected) {
        assert_near(reopened.position(name), expected.into(), 1e-3);
    }
    for _ in 0..2 {
        session.undo();
    }
    session.save(&path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), level);
}

#[test]
fn a_chain_joins_neighbours_in_whatever_order_they_were_selected() {
    let plank = |x: usize| format!("[[entity]]\nname = '{x}'\nposition = [{x}, 0, 0]\nbody = {{}}\n");
    let mut session = session(&(0..5).map(plank).collect::<String>());
    select(&mut session, &["3", "0", "4", "1", "2"]);
    add_preset(&mut session, Preset::Joint(JointKind::Hinge), &mut Drawables::default());
    let joints: Vec<Joint> =
        session.selection.iter().map(|&joint| *session.world.get::<&Joint>(joint).unwrap()).collect();
    let mut anchors: Vec<f32> = joints.iter().map(|joint| joint.anchor.unwrap().x).collect();
    anchors.sort_by(f32::total_cmp);
    assert_eq!(anchors, [0.5, 1.5, 2.5, 3.5]);
    assert!(joints.iter().all(|joint| joint.axis.abs() == Vec3::Z));
    session.undo();
    assert_eq!(session.world.len(), 5);
}

#[test]
fn a_cell_of_the_matrix_says_and_sets_whether_two_layers_collide() {
    let mut session = session(&[LEVEL, DOOR].concat());
    let [floor, cube, door] = ["floor", "box", "door"].map(|name| session.find(name).unwrap());
    session.world.get::<&mut Collider>(cube).unwrap().layers = Layers::layer(3);
    session.world.get::<&mut Collider>(door).unwrap().collides_with = Layers::DEFAULT;
    assert_eq!(LayerMatrix::of(&session.world).cell(3, 0), Collide::Partly);
    for (collide, cell) in [(false, Collide::Never), (true, Collide::All)] {
        set_layers_collide(&mut session, 3, 0, collide);
        assert_eq!(LayerMatrix::of(&session.world).cell(0, 3), cell);
        assert_eq!([floor, door].map(|other| session.physics.explain(cube, other).collides), [collide; 2]);
        assert!(session.physics.explain(floor, door).collides);
    }
}

/// Writes a car of boxes whose wheels, 0.6 m across, stand on y = 0. `unit` is the number of file units in a metre.
fn write_car(folder: &Path, unit: f32) {
    let mesh = Shape::Cuboid { size: Vec3::splat(unit) }.to_mesh().unwrap();
    let corners = mesh.triangles().as_flattened().iter().flat_map(|&index| mesh.positions()[index as usize].to_array());
    fs::write(folder.join("car.bin"), corners.flat_map(f32::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let node = |name: &str, at: [f32; 3], size: [f32; 3]| {
        let translation = Vec3::from(at) * unit;
        serde_json::json!({ "name": name, "mesh": 0, "translation": translation, "scale": size })
    };
    let wheel = |name, x, z| node(name, [x, 0.3, z], [0.2, 0.6, 0.6]);
    let file = serde_json::json!({
        "scenes": [{ "nodes": [0, 1, 2] }],
        "nodes": [
            node("Body", [0.0, 0.65, 0.0], [1.6, 0.7, 4.0]),
            node("SteeringWheel", [0.4, 1.1, 0.5], [0.3, 0.3, 0.05]),
            { "name": "Wheels", "children": [3, 4, 5, 6] },
            wheel("FL", 0.9, 1.4), wheel("FR", -0.9, 1.4), wheel("RL", 0.9, -1.2), wheel("RR", -0.9, -1.2),
        ],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 432 }],
        "buffers": [{ "uri": "car.bin", "byteLength": 432 }],
    });
    fs::write(folder.join("car.gltf"), file.to_string()).unwrap();
}

#[test]
fn a_vehicle_drives_on_its_models_own_wheels_as_a_prop_or_a_prefab_in_any_unit() {
    for (role, unit, front_left) in
        [(Role::Prop, 1.0, "car FL"), (Role::Prop, 100.0, "car FL"), (Role::Prefab, 1.0, "car/FL")]
    {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("level.toml");
        write_car(folder.path(), unit);
        fs::write(&path, "[[entity]]\nposition = [0, -0.5, 0]\ncollider = { shape = 'box', size = [200, 1, 200] }\n")
            .unwrap();
        let mut session = opened(&path);
        import_file(&mut session, &folder.path().join("car.gltf"), Some(role), &mut Drawables::default()).unwrap();
        add_vehicles(&mut session);
        session.save(&path).unwrap();

        let mut session = opened(&path);
        session.select_named("car");
        let steered = session
            .world
            .get::<&Vehicle>(session.selection[0])
            .unwrap()
            .wheels
            .iter()
            .map(|wheel| wheel.steered)
            .collect::<Vec<_>>();
        assert_eq!(steered, [true, true, false, false]);
        let mut drawn = 0;
        Drawables::default().boxes(&session.world, |_, _| drawn += 1);
        assert_eq!(drawn - usize::from(role == Role::Prop), 7, "the floor and the six nodes, beside a prop's collider");

        session.play_to(120);
        assert_near(session.position(front_left) - session.position("car").with_y(0.0), [0.9, 0.3, 1.4], 0.03);
        assert!(session.position("car").y.abs() < 0.05, "it rests as it was modelled: {}", session.position("car"));
        session.input.set(Key::W, true);
        session.play_to(240);
        assert!(session.position(front_left).z > 8.0, "{role:?} in {unit}: {}", session.position(front_left));
    }
}
