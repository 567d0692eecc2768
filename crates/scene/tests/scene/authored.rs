//! Physics that is authored in a glTF file.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::Vec3;
use serde_json::{Value, json};
use topple_physics::{
    BodyKind, Collider, Joint, JointKind, LockedAxes, Mass, Mesh, Parent, PhysicsSystem, RigidBody, Shape,
    world_transform,
};
use topple_scene::Model;

use crate::instances::{names, nodes, open_in, warnings};
use crate::support::*;

pub const KHR: &str = "KHR_physics_rigid_bodies";

#[track_caller]
pub fn open(file: String) -> Level {
    let folder = Folder::new();
    folder.write("a.gltf", file);
    open_in(folder, "entity = [{ name = 'i', instance = 'a.gltf' }]")
}

pub fn khr(name: &str, physics: Value) -> Value {
    json!({ "name": name, "extensions": { KHR: physics } })
}

pub fn merged(mut node: Value, more: Value) -> Value {
    node.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    node
}

pub fn shape(level: &Level, name: &str) -> Shape {
    level.get::<Collider>(&format!("i/{name}")).shape.clone()
}

/// Asserts that there is one warning for each `[node, word]`, in order, which names the node and contains the word.
#[track_caller]
pub fn assert_warns(level: &Level, expected: &[[&str; 2]]) {
    let got = warnings(level);
    let matches_warning = |(text, [node, word]): (&String, &[&str; 2])| {
        text.contains(&format!("a.gltf: node `{node}`")) && text.contains(word)
    };
    assert!(got.len() == expected.len() && got.iter().zip(expected).all(matches_warning), "{got:#?}");
}

pub fn run(level: &mut Level, steps: usize) {
    let mut physics = PhysicsSystem::new(Default::default()).unwrap();
    physics.set_simulating(true);
    for _ in 0..steps {
        physics.fixed_update(&mut level.world, 1.0 / 60.0).unwrap();
    }
    assert!(physics.problems().is_empty());
}

/// A file that uses most features of the KHR extensions.
pub fn khr_sample() -> String {
    let with_shape = |shape: usize| json!({ "geometry": { "shape": shape } });
    let motion = json!({ "mass": 3, "linearVelocity": [1, 0, 0], "angularVelocity": [0, 2, 0], "gravityFactor": 0.5 });
    let collider = json!({ "geometry": { "shape": 0 }, "physicsMaterial": 0, "collisionFilter": 0 });
    let tree = json!([
        merged(khr("ball", json!({ "motion": motion, "collider": collider })), json!({ "rotation": [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2] })),
        khr("pill", json!({ "motion": {}, "collider": merged(with_shape(1), json!({ "collisionFilter": 1 })), "trigger": with_shape(0) })),
        khr("spike", json!({ "motion": { "mass": 0, "inertiaDiagonal": [0, 0, 0] }, "collider": with_shape(2) })),
        merged(khr("rock", json!({ "motion": { "isKinematic": true }, "collider": { "geometry": { "mesh": 0, "convexHull": true } } })), json!({ "mesh": 0 })),
        merged(khr("hill", json!({ "collider": { "geometry": { "node": 5 } } })), json!({ "mesh": 0 })),
        { "name": "look", "mesh": 0, "children": [6] },
        { "mesh": 0, "translation": [0, 3, 0] },
        khr("pin", json!({ "joint": { "connectedNode": 1, "joint": 0 } })),
        khr("rail", json!({ "joint": { "connectedNode": 0, "joint": 1 } })),
    ]);
    let shapes = json!([
        { "type": "sphere", "sphere": { "radius": 2 } },
        { "type": "capsule", "capsule": { "height": 1, "radiusTop": 0.25, "radiusBottom": 0.25 } },
        { "type": "cylinder", "cylinder": { "height": 2, "radiusTop": 0.5, "radiusBottom": 1 } },
    ]);
    let shared = json!({
        "physicsMaterials": [{ "staticFriction": 0.75, "restitution": 0.25 }],
        "collisionFilters": [{ "collisionSystems": ["a"], "notCollideWithSystems": ["b"] }, { "collisionSystems": ["b"], "collideWithSystems": ["a"] }],
        "physicsJoints": [
            { "limits": [{ "linearAxes": [0, 1, 2], "max": 2 }] },
            {
                "limits": [{ "linearAxes": [1], "min": -1, "max": 1 }, { "angularAxes": [2], "min": 0, "max": 0 }],
                "drives": [{ "type": "angular", "axis": 0, "velocityTarget": 1, "damping": 2, "maxForce": 9 }],
            },
        ],
    });
    nodes(tree, json!({ "KHR_implicit_shapes": { "shapes": shapes }, KHR: shared }))
}

#[test]
fn khr_bodies_colliders_materials_and_filters() {
    let level = open(khr_sample());
    assert_warns(&level, &[]);
    let ball = level.get::<RigidBody>("i/ball").clone();
    assert_eq!((ball.mass, ball.gravity_scale), (Mass::Total(3.0), 0.5));
    assert!(ball.velocity.abs_diff_eq(-Vec3::Z, 1e-5) && ball.angular_velocity.abs_diff_eq(Vec3::Y * 2.0, 1e-5));
    let [ball, pill] = ["i/ball", "i/pill"].map(|name| level.get::<Collider>(name).clone());
    assert_eq!((ball.friction, ball.static_friction, ball.restitution), (0.6, Some(0.75), 0.25));
    assert!(!ball.collides_with.intersects(pill.layers) && pill.collides_with == ball.layers);

    assert_eq!(pill.shape, Shape::Capsule { radius: 0.25, height: 1.5 });
    assert_eq!(level.get::<RigidBody>("i/pill").mass, Mass::Density(1000.0));
    assert!(level.get::<Collider>("i/pill trigger").sensor && !pill.sensor);
    assert!(level.get::<RigidBody>("i/spike").lock.contains(LockedAxes::Y | LockedAxes::ROT_Z));
    let Shape::Hull(spike) = shape(&level, "spike") else { panic!() };
    let frustum = std::f32::consts::PI * 2.0 / 3.0 * (1.0 + 0.5 + 0.25);
    assert!((spike.hull().volume() / frustum - 1.0).abs() < 0.01);
    assert_eq!((level.get::<RigidBody>("i/rock").kind, shape(&level, "rock")), (BodyKind::Kinematic, Shape::MeshHull));
    assert_eq!(level.get::<Mesh>("i/hill collider").aabb().max, Vec3::new(1.0, 4.0, 1.0));
    assert!(!level.has::<Collider>("i/look"));
    let rope = *level.get::<Joint>("i/pin joint");
    assert_eq!((rope.kind, rope.length, rope.b), (JointKind::Rope, Some(2.0), None));
}

/// A file with each version of the OMI extensions.
pub fn omi_sample() -> String {
    let omi = |name: &str, body: Value| json!({ "name": name, "extensions": { "OMI_physics_body": body } });
    let tree = json!([
        omi("old", json!({ "motion": { "type": "dynamic" }, "collider": { "shape": 0 } })),
        omi("new", json!({ "motion": { "type": "static" }, "collider": { "shape": 1 } })),
        omi("zone", json!({ "trigger": { "shape": 2 } })),
        merged(omi("first", json!({ "type": "rigid", "mass": 5 })), json!({ "children": [4] })),
        { "name": "box", "extensions": { "OMI_collider": { "collider": 0 } } },
        { "name": "pin", "extensions": { "OMI_physics_joint": { "constraints": [0], "nodeA": 0, "nodeB": 3 } } },
    ]);
    let shapes = json!([
        { "type": "capsule", "capsule": { "height": 3, "radius": 0.5 } },
        { "type": "capsule", "capsule": { "height": 3, "radiusTop": 0.5, "radiusBottom": 0.5 } },
        { "type": "convex", "convex": { "mesh": 0 } },
    ]);
    let colliders = json!([{ "type": "box", "size": [1, 2, 3] }]);
    let constraints = json!([{ "linearAxes": [0, 1, 2] }]);
    nodes(
        tree,
        json!({ "OMI_physics_shape": { "shapes": shapes }, "OMI_collider": { "colliders": colliders }, "OMI_physics_joint": { "constraints": constraints } }),
    )
}

#[test]
fn each_version_of_the_omi_extensions() {
    let level = open(omi_sample());
    assert_warns(&level, &[]);
    assert_eq!(
        ["old", "new"].map(|name| shape(&level, name)),
        [3.0, 4.0].map(|height| Shape::Capsule { radius: 0.5, height })
    );
    assert_eq!(["i/old", "i/first"].map(|name| level.get::<RigidBody>(name).mass), [Mass::Auto, Mass::Total(5.0)]);
    assert!(level.get::<Collider>("i/zone").sensor && matches!(shape(&level, "zone"), Shape::Hull(_)));
    assert_eq!(shape(&level, "box"), Shape::Cuboid { size: Vec3::new(1.0, 2.0, 3.0) });
    assert_eq!(level.get::<Joint>("i/pin joint").kind, JointKind::Ball);
}

/// A ball that is jointed to the world, 1 m along X from the joint.
///
/// The joint's frame on the ball is rotated by `start` radians about Z. `joint_is_on_ball` chooses which of the two
/// frame nodes has the joint.
pub fn jointed(kind: Value, start: f32, joint_is_on_ball: bool) -> Level {
    let mut frames = [json!({ "name": "fixed" }), json!({ "name": "moving", "translation": [-1, 0, 0] })];
    frames[1]["rotation"] = json!(glam::Quat::from_rotation_z(start).to_array());
    frames[usize::from(joint_is_on_ball)]["extensions"] =
        json!({ KHR: { "joint": { "connectedNode": usize::from(!joint_is_on_ball), "joint": 0 } } });
    let ball = khr("ball", json!({ "motion": { "mass": 1 }, "collider": { "geometry": { "shape": 0 } } }));
    let tree = json!([frames[0], frames[1], merged(ball, json!({ "translation": [1, 0, 0], "children": [1] }))]);
    open(nodes(
        tree,
        json!({ "KHR_implicit_shapes": { "shapes": [{ "type": "sphere" }] }, KHR: { "physicsJoints": [kind] } }),
    ))
}

pub fn ball_after(mut level: Level, steps: usize) -> Vec3 {
    run(&mut level, steps);
    world_transform(&level.world, level.find("i/ball").unwrap()).unwrap().position
}

#[test]
fn limits_and_drives_measure_the_connected_node_in_the_frame_of_the_joint() {
    let lock = |key: &str, axes: &[u8]| json!({ key: axes, "min": 0, "max": 0 });
    let hinge = json!([lock("linearAxes", &[0, 1, 2]), lock("angularAxes", &[0, 1]), { "angularAxes": [2], "min": -0.5, "max": 0.75 }]);
    for (start, joint_is_on_ball, angle) in
        [(0.0, false, -0.5), (0.0, true, -0.75), (0.25, false, -0.75), (0.25, true, -1.0)]
    {
        let level = jointed(json!({ "limits": hinge }), start, joint_is_on_ball);
        assert_warns(&level, &[]);
        let ball = ball_after(level, 240);
        assert!((ball.y.atan2(ball.x) - angle).abs() < 0.02, "{start} {joint_is_on_ball}: {ball}");
    }

    let slider = json!([lock("linearAxes", &[0, 2]), lock("angularAxes", &[0, 1, 2]), { "linearAxes": [1], "min": -2, "max": 3 }]);
    assert!((ball_after(jointed(json!({ "limits": slider }), 0.0, true), 240).y + 3.0).abs() < 0.02);
    let drive = json!({ "type": "linear", "mode": "force", "axis": 1, "velocityTarget": 1, "damping": 1e5 });
    assert!((ball_after(jointed(json!({ "limits": slider, "drives": [drive] }), 0.0, false), 60).y - 1.0).abs() < 0.05);
}

#[test]
fn a_joint_of_no_named_kind_is_generic_and_its_drive_is_a_spring() {
    let locked_rotations = json!({ "angularAxes": [0, 1, 2], "min": 0, "max": 0 });
    let limits = json!([locked_rotations, { "linearAxes": [1], "min": -2, "max": 3 }, { "linearAxes": [2], "min": 0, "max": 0 }]);
    let drive =
        json!({ "type": "linear", "mode": "force", "axis": 0, "positionTarget": 2, "stiffness": 100, "damping": 20 });
    for (joint_is_on_ball, rest) in [(false, [3.0, -2.0, 0.0]), (true, [-1.0, -3.0, 0.0])] {
        let level = jointed(json!({ "limits": limits, "drives": [drive] }), 0.0, joint_is_on_ball);
        assert_warns(&level, &[]);
        let ball = ball_after(level, 240);
        assert!(ball.abs_diff_eq(rest.into(), 0.02), "{ball}");
    }
}

#[test]
fn a_joint_behaves_the_same_in_a_rotated_scaled_or_mirrored_instance() {
    let lock = |key: &str, axes: &[u8]| json!({ key: axes, "min": 0, "max": 0 });
    let hinge = json!([lock("linearAxes", &[0, 1, 2]), lock("angularAxes", &[0, 1]), { "angularAxes": [2], "min": -0.5, "max": 0.75 }]);
    let slider = json!([lock("linearAxes", &[0, 2]), lock("angularAxes", &[0, 1, 2]), { "linearAxes": [1], "min": -2, "max": 3 }]);
    for (limits, rest) in [(hinge, Vec3::new(0.5_f32.cos(), -0.5_f32.sin(), 0.0)), (slider, Vec3::new(1.0, -2.0, 0.0))]
    {
        for scale in [[2.0; 3], [-1.0, 1.0, 1.0], [1.0, 1.0, -1.0]] {
            let transform = format!("position = [3, 4, 5], rotation = [0, 70, 0], scale = {scale:?}");
            let folder = jointed(json!({ "limits": limits }), 0.0, false).folder;
            let level = open_in(folder, &format!("entity = [{{ name = 'i', instance = 'a.gltf', {transform} }}]"));
            let expected = level.get::<topple_physics::Transform>("i").transform_point(rest);
            let ball = ball_after(level, 240);
            assert!(ball.distance(expected) < 0.05, "{scale:?}: {ball}, not {expected}");
        }
    }
}

#[test]
fn unsupported_physics_is_a_warning_that_names_the_node() {
    let with_shape = |shape: usize| json!({ "collider": { "geometry": { "shape": shape } } });
    let tree = json!([
        khr("lost", with_shape(9)),
        khr("odd", with_shape(0)),
        khr("flat", with_shape(1)),
        khr("weightless", json!({ "motion": { "mass": -1 }, "collider": { "geometry": { "mesh": 0 }, "physicsMaterial": 4 } })),
        { "name": "wheel", "extensions": { "OMI_vehicle_wheel": {} } },
        khr("loose", json!({ "joint": { "connectedNode": 77, "joint": 0 } })),
    ]);
    let shapes = json!([{ "type": "torus" }, { "type": "sphere", "sphere": { "radius": -1 } }]);
    let mut level = open(nodes(tree, json!({ "KHR_implicit_shapes": { "shapes": shapes } })));
    let expected = [
        ["lost", "shape"],
        ["odd", "`torus`"],
        ["flat", "radius"],
        ["weightless", "`mass`"],
        ["weightless", "physicsMaterials"],
        ["wheel", "OMI_vehicle_wheel"],
        ["loose", "joint"],
    ];
    assert_warns(&level, &expected);
    run(&mut level, 2);
}

#[test]
fn an_unreadable_mesh_is_an_error_only_if_a_collider_needs_it() {
    let with_missing_buffer = |tree: Value| nodes(tree, Value::Null).replace("data:", "lost.bin?");
    let drawn = json!({ "name": "look", "mesh": 0 });
    let body = khr("body", json!({ "motion": {} }));
    assert_warns(&open(with_missing_buffer(json!([drawn, body]))), &[["look", "lost.bin"]]);
    let with_shape = |geometry| khr("shaped", json!({ "collider": { "geometry": geometry } }));
    let named = json!({ "name": "wall-col", "mesh": 0 });
    for tree in [
        json!([drawn]),
        json!([named, body]),
        json!([with_shape(json!({ "mesh": 0 }))]),
        json!([drawn, with_shape(json!({ "node": 0 }))]),
    ] {
        assert_says(
            topple_scene::Prefab::load(Folder::new().write("a.gltf", with_missing_buffer(tree))),
            &["a.gltf", "lost.bin"],
        );
    }
}

fn meshes(names: &[&str]) -> Value {
    names.iter().map(|name| json!({ "name": name, "mesh": 0 })).collect()
}

#[test]
fn godot_suffixes() {
    let mut tree =
        meshes(&["a-col", "b_COLONLY.001", "c$convcol2", "d-convcolonly", "e-rigid", "f-noimp", "g", "protocol"]);
    tree[5]["children"] = json!([6]);
    let level = open(nodes(tree, Value::Null));
    let kept = ["a-col", "b_COLONLY.001", "c$convcol2", "d-convcolonly", "e-rigid"];
    assert_eq!(
        kept.map(|name| shape(&level, name)),
        [Shape::Triangles, Shape::Triangles, Shape::MeshHull, Shape::MeshHull, Shape::MeshHull]
    );
    assert_eq!(kept.map(|name| level.has::<Model>(&format!("i/{name}"))), [true, false, true, false, true]);
    assert!(level.has::<RigidBody>("i/e-rigid") && !level.has::<Collider>("i/protocol"));
    assert_eq!(names(&level.world).len(), 7);
}

#[test]
fn unreal_prefixes() {
    // An octahedron that is 4 long in X and 1 across, in place of the corner.
    let points =
        [[2.0, 0.0, 0.0], [-2.0, 0.0, 0.0], [0.0, 0.5, 0.0], [0.0, -0.5, 0.0], [0.0, 0.0, 0.5], [0.0, 0.0, -0.5]];
    let corners: Vec<[f32; 3]> = (0..9).map(|i| [1, 2, 4].map(|bit| if i & bit == 0 { 0.0 } else { 2.0 })).collect();
    let (mut root, mut buffer) = corner_gltf();
    for points in [&points[..], &corners] {
        let positions = crate::gltf::accessor(&mut root, &mut buffer, "VEC3", points);
        root["meshes"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "primitives": [{ "attributes": { "POSITION": positions } }] }));
    }
    root["nodes"] =
        meshes(&["Rock_2", "UCX_Rock_2_01", "UBX_Rock_2", "USP_Rock_2_02", "UCP_Rock_2.001", "Floor", "UBX_Lost"]);
    for (node, mesh) in [(2, 2), (3, 2), (4, 1)] {
        root["nodes"][node]["mesh"] = mesh.into();
    }
    root["nodes"][0]["translation"] = json!([5, 0, 0]);
    root["scenes"][0]["nodes"] = (0..7).collect();
    let level = open(gltf(root, &buffer));

    assert_warns(&level, &[["UBX_Lost", "no node"]]);
    assert!(!level.has::<Collider>("i/Rock_2") && shape(&level, "Floor") == Shape::Triangles);
    assert!(["UCX_Rock_2_01", "UBX_Lost"].iter().all(|name| matches!(shape(&level, name), Shape::Hull(_))));
    assert_eq!(shape(&level, "UBX_Rock_2"), Shape::Cuboid { size: Vec3::splat(2.0) });
    assert_eq!(level.get::<Collider>("i/UBX_Rock_2").offset, Vec3::ONE);
    assert_eq!(shape(&level, "USP_Rock_2_02"), Shape::Sphere { radius: 1.0 });
    assert_eq!(shape(&level, "UCP_Rock_2.001"), Shape::Capsule { radius: 0.5, height: 4.0 });
    let capsule = world_transform(&level.world, level.find("i/UCP_Rock_2.001").unwrap()).unwrap();
    assert!(capsule.transform_point(Vec3::Y).abs_diff_eq(Vec3::X, 1e-5));
    assert!(
        level.get::<Parent>("i/UBX_Rock_2").0 == level.find("i/Rock_2").unwrap() && !level.has::<Model>("i/UBX_Rock_2")
    );
}

#[test]
fn a_centre_of_mass_an_inertia_and_combine_rules_act_as_the_file_says() {
    let collider =
        |shape: usize, material: usize| json!({ "geometry": { "shape": shape }, "physicsMaterial": material });
    // A quarter turn about Z swaps the first two moments.
    let motion = json!({
        "mass": 2, "gravityFactor": 0, "centerOfMass": [0.25, 0, 0],
        "inertiaDiagonal": [3, 5, 7], "inertiaOrientation": [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2],
    });
    let thrown = json!({ "mass": 1, "gravityFactor": 0, "linearVelocity": [0, -4, 0] });
    let tree = json!([
        merged(
            khr("top", json!({ "motion": motion, "collider": collider(2, 0) })),
            json!({ "translation": [0, 20, 0], "scale": [2, 2, 2] })
        ),
        khr("ice", json!({ "collider": collider(0, 0) })),
        merged(
            khr("puck", json!({ "motion": { "linearVelocity": [3, 0, 0] }, "collider": collider(1, 1) })),
            json!({ "translation": [0, 1, 0] })
        ),
        merged(
            khr("ball", json!({ "motion": thrown, "collider": collider(1, 2) })),
            json!({ "translation": [0, 1.5, 5] })
        ),
    ]);
    let shapes = json!([
        { "type": "box", "box": { "size": [40, 1, 40] } },
        { "type": "box" },
        { "type": "cylinder", "cylinder": { "height": 2, "radiusTop": 0, "radiusBottom": 1 } },
    ]);
    let materials = json!([
        { "staticFriction": 0, "dynamicFriction": 0, "frictionCombine": "minimum" },
        { "staticFriction": 1, "dynamicFriction": 1 },
        { "restitution": 0.5, "restitutionCombine": "maximum" },
    ]);
    let extensions = json!({ "KHR_implicit_shapes": { "shapes": shapes }, KHR: { "physicsMaterials": materials } });
    let mut level = open(nodes(tree, extensions));
    assert_warns(&level, &[]);
    assert_eq!(shape(&level, "top"), Shape::Cone { radius: 1.0, height: 2.0 });

    // The impulse acts half a metre from the centre of mass, and spins the body about Y.
    let top = level.find("i/top").unwrap();
    level.world.get::<&mut RigidBody>(top).unwrap().angular_drag = 0.0;
    level.world.get::<&mut RigidBody>(top).unwrap().apply_impulse_at(Vec3::Z * 3.0, Vec3::Y * 20.0);
    run(&mut level, 30);
    let [top, puck, ball] = ["i/top", "i/puck", "i/ball"].map(|name| level.get::<RigidBody>(name).clone());
    assert!(top.angular_velocity.abs_diff_eq(Vec3::Y * 0.5, 1e-3), "{}", top.angular_velocity);
    assert!(puck.velocity.abs_diff_eq(Vec3::X * 3.0, 0.05), "{}", puck.velocity);
    assert!(ball.velocity.abs_diff_eq(Vec3::Y * 2.0, 0.2), "{}", ball.velocity);
}

#[test]
fn a_characters_up_rotates_with_its_instance() {
    for (rotation, up) in [("[0, 0, 90]", Vec3::NEG_X), ("[0, 37, 0]", Vec3::Y)] {
        let folder = Folder::new();
        folder.write("a.toml", "entity = [{ name = 'hero', character = {} }]");
        let level =
            open_in(folder, &format!("entity = [{{ name = 'i', instance = 'a.toml', rotation = {rotation} }}]"));
        let found = level.get::<topple_physics::Character>("i/hero").up;
        assert!(found.abs_diff_eq(up, if up == Vec3::Y { 0.0 } else { 1e-6 }), "{found}");
    }
}
