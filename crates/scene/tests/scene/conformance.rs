//! The glTF physics extensions, node visibility and Godot's names act as their specifications say.

use fastrand::Rng;
use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};
use topple_physics::{Collider, Layers, Mesh, PhysicsSystem, RigidBody, Shape, world_transform};
use topple_scene::Model;

use crate::authored::{KHR, assert_warns, ball_after, jointed, khr, merged, open, run, shape};
use crate::gltf::{accessor, add_attribute};
use crate::instances::{nodes, open_in, warnings};
use crate::support::*;

fn position(level: &Level, name: &str) -> Vec3 {
    world_transform(&level.world, level.find(&format!("i/{name}")).unwrap()).unwrap().position
}

fn body(level: &Level, name: &str) -> RigidBody {
    level.get::<RigidBody>(&format!("i/{name}")).clone()
}

fn collider(shape: usize) -> Value {
    json!({ "geometry": { "shape": shape } })
}

fn at(node: Value, translation: [f32; 3]) -> Value {
    merged(node, json!({ "translation": translation }))
}

fn lock(key: &str, axes: &[u8]) -> Value {
    json!({ key: axes, "min": 0, "max": 0 })
}

/// The top-level extensions, with `shared` as the KHR object. Shape 0 is a unit box, 1 a ball of 0.5 m and 2 a floor.
fn with_shapes(shared: Value) -> Value {
    let floor = json!({ "type": "box", "box": { "size": [40, 1, 40] } });
    json!({ "KHR_implicit_shapes": { "shapes": [{ "type": "box" }, { "type": "sphere" }, floor] }, KHR: shared })
}

/// The distance to the first collider along a ray.
fn cast(level: &mut Level, origin: Vec3, direction: Vec3) -> Option<f32> {
    let mut physics = PhysicsSystem::new(Default::default()).unwrap();
    physics.sync(&mut level.world);
    physics.cast_ray(origin, direction, 100.0, &Default::default()).map(|hit| hit.distance)
}

/// The points of a node's mesh collider, in world space.
fn collider_points(level: &Level, name: &str) -> Vec<Vec3> {
    let child = format!("{name} collider");
    let name = if level.has::<Collider>(&format!("i/{name}")) { name } else { &child };
    let mesh = match shape(level, name) {
        Shape::Hull(points) => points,
        Shape::MeshHull | Shape::Triangles => level.get::<Mesh>(&format!("i/{name}")).clone(),
        other => other.to_mesh().unwrap(),
    };
    let world = world_transform(&level.world, level.find(&format!("i/{name}")).unwrap()).unwrap();
    mesh.positions().iter().map(|&point| world.transform_point(point)).collect()
}

#[track_caller]
fn assert_same_points(found: &[Vec3], expected: &[Vec3]) {
    let covers = |all: &[Vec3], some: &[Vec3]| some.iter().all(|a| all.iter().any(|b| a.distance(*b) < 0.01));
    assert!(covers(found, expected) && covers(expected, found), "{found:?}, not {expected:?}");
}

#[test]
fn a_jointed_body_collides_with_its_static_post_only_if_the_joint_says_so() {
    for enable_collision in [false, true] {
        // The door overlaps both the post and the bracket below it.
        let joint = json!({ "joint": 0, "connectedNode": 4, "enableCollision": enable_collision });
        let motion = json!({ "mass": 20, "angularVelocity": [0, 1, 0], "linearVelocity": [0, 0, -0.5] });
        let tree = json!([
            merged(khr("post", json!({ "collider": collider(0) })), json!({ "children": [1, 2] })),
            at(khr("bracket", json!({ "collider": collider(1) })), [0.3, 0.0, -0.6]),
            khr("hinge", json!({ "joint": joint })),
            merged(
                khr("door", json!({ "motion": motion, "collider": collider(0) })),
                json!({ "translation": [0.5, 0, 0], "children": [4] })
            ),
            { "translation": [-0.5, 0, 0] },
        ]);
        let hinge = json!({ "limits": [lock("linearAxes", &[0, 1, 2]), lock("angularAxes", &[0, 2])] });
        let mut level = open(nodes(tree, with_shapes(json!({ "physicsJoints": [hinge] }))));
        run(&mut level, 60);
        let free_swing = Quat::from_rotation_y(1.0) * Vec3::X * 0.5;
        assert_eq!(position(&level, "door").distance(free_swing) < 0.03, !enable_collision);
    }
}

#[test]
fn a_nested_body_is_independent_of_the_body_above_it() {
    for is_kinematic in [false, true] {
        let carrier = json!({ "isKinematic": is_kinematic, "gravityFactor": 0, "linearVelocity": [1, 0, 0] });
        let part = |name: &str, motion: Value| khr(name, json!({ "motion": motion, "collider": collider(1) }));
        let tree = json!([
            { "name": "group", "translation": [0, 0, 7], "scale": [2, 2, 2], "children": [1] },
            merged(part("carrier", carrier), json!({ "translation": [1, 0, 0], "children": [2, 3, 4] })),
            at(part("free", json!({ "gravityFactor": 0 })), [0.0, 2.0, 0.0]),
            at(part("held", json!({ "isKinematic": true })), [0.0, 4.0, 0.0]),
            at(khr("rider", json!({ "collider": collider(1) })), [0.0, 6.0, 0.0]),
        ]);
        let mut level = open(nodes(tree, with_shapes(json!({}))));
        run(&mut level, 60);
        for (name, expected) in [("free", [2.0, 4.0, 7.0]), ("held", [2.0, 8.0, 7.0]), ("rider", [3.0, 12.0, 7.0])] {
            let found = position(&level, name);
            assert!(found.abs_diff_eq(expected.into(), 0.02), "{is_kinematic}: {name} is at {found}");
        }
    }
}

#[test]
fn a_collider_lies_where_the_matrices_of_its_nodes_put_it() {
    let cube: Vec<Vec3> =
        (0..8).map(|i| Vec3::from([1, 2, 4].map(|bit| if i & bit == 0 { -0.5 } else { 0.5 }))).collect();
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let mut world = Mat4::IDENTITY;
        let mut chain = Vec::new();
        for depth in 0..3 {
            let scale = [(); 3].map(|()| rng.choice([1.0, 1.0, 3.0, -0.5]).unwrap());
            let [translation, axis] = [(); 2].map(|()| [(); 3].map(|()| rng.f32() * 2.0 - 1.0));
            let rotation = Quat::from_scaled_axis(axis.into());
            world *= Mat4::from_scale_rotation_translation(scale.into(), rotation, translation.into());
            let children = if depth < 2 { vec![depth + 1] } else { vec![3, 4, 5, 6] };
            chain.push(json!({
                "translation": translation, "rotation": rotation.to_array(), "scale": scale, "children": children,
            }));
        }
        let solid = |name: &str, geometry: Value| khr(name, json!({ "collider": { "geometry": geometry } }));
        chain.extend([
            merged(solid("own", json!({ "node": 3 })), json!({ "mesh": 0 })),
            solid("mesh", json!({ "mesh": 0, "convexHull": true })),
            solid("other", json!({ "node": 3 })),
            solid("box", json!({ "shape": 0 })),
        ]);
        let level = open(nodes(chain.into(), with_shapes(json!({}))));
        let placed = |points: &[Vec3]| points.iter().map(|&point| world.transform_point3(point)).collect::<Vec<_>>();
        for name in ["own", "mesh", "other"] {
            assert_same_points(&collider_points(&level, name), &placed(&CORNERS.map(Vec3::from)));
        }
        assert_same_points(&collider_points(&level, "box"), &placed(&cube));
    }
}

#[test]
fn rounding_does_not_turn_a_ball_into_a_hull() {
    let rotation = Quat::from_rotation_y(0.7).to_array();
    let tree = json!([
        { "translation": [900.1, 0, 700.3], "scale": [0.01, 0.010_000_001, 0.01], "children": [1] },
        merged(
            khr("ball", json!({ "collider": collider(1) })),
            json!({ "translation": [3.3, 0, 0], "rotation": rotation })
        ),
    ]);
    assert_eq!(shape(&open(nodes(tree, with_shapes(json!({})))), "ball"), Shape::Sphere { radius: 0.5 });
}

#[test]
fn a_collider_follows_the_skin_and_the_morph_weights_of_its_mesh() {
    let (mut root, mut buffer) = corner_gltf();
    add_attribute(&mut root, &mut buffer, "JOINTS_0", &[0.0; 16]);
    add_attribute(&mut root, &mut buffer, "WEIGHTS_0", [[1.0, 0.0, 0.0, 0.0]; 4].as_flattened());
    let offsets = accessor(&mut root, &mut buffer, "VEC3", &[[0.0; 3], [4.0, 0.0, 0.0], [0.0; 3], [0.0; 3]]);
    root["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": offsets }]);
    root["meshes"][0]["weights"] = json!([0.25]);
    root["skins"] = json!([{ "joints": [0] }]);
    let solid = |name: &str, geometry: Value| khr(name, json!({ "collider": { "geometry": geometry } }));
    let posed = json!({ "mesh": 0, "skin": 0, "weights": [0.5] });
    root["nodes"] = json!([
        { "translation": [0, 2, 0] },
        merged(solid("by node", json!({ "node": 1 })), at(posed.clone(), [9.0, 0.0, 0.0])),
        merged(solid("by mesh", json!({ "mesh": 0, "convexHull": true })), posed.clone()),
        solid("of another", json!({ "node": 5 })),
        solid("plain", json!({ "mesh": 0 })),
        posed,
    ]);
    root["scenes"][0]["nodes"] = (0..5).collect();
    let level = open(gltf(root, &buffer));
    let corner = |length: f32, height: f32| CORNERS.map(|[x, y, z]| Vec3::new(x * length, y + height, z));
    for name in ["by node", "by mesh", "of another"] {
        assert_same_points(&collider_points(&level, name), &corner(3.0, 2.0));
    }
    assert_same_points(&collider_points(&level, "plain"), &corner(2.0, 0.0));

    let whole = Model::load(level.folder.path().join("a.gltf")).unwrap();
    let skin = whole.skin().unwrap();
    let deformed: Vec<Vec3> = skin.deform(&skin.bone_matrices(&skin.rest_pose())).map(|(point, _)| point).collect();
    assert_same_points(whole.mesh().positions(), &corner(3.0, 2.0));
    assert_same_points(&deformed, &corner(3.0, 2.0));
}

#[test]
fn a_ball_falls_into_the_groove_of_a_concave_dynamic_mesh() {
    // A floor whose top is at 0, and two walls of 2 m.
    let slabs = [
        ([0.0, -0.25, 0.0], [3.0, 0.5, 2.0]),
        ([-1.25, 1.0, 0.0], [0.5, 2.0, 2.0]),
        ([1.25, 1.0, 0.0], [0.5, 2.0, 2.0]),
    ];
    let mut corners = Vec::new();
    for (centre, size) in slabs {
        let slab = Shape::Cuboid { size: size.into() }.to_mesh().unwrap();
        let corner = |&index: &u32| (slab.positions()[index as usize] + Vec3::from(centre)).to_array();
        corners.extend(slab.triangles().as_flattened().iter().map(corner));
    }
    let (mut root, mut buffer) = corner_gltf();
    let positions = accessor(&mut root, &mut buffer, "VEC3", &corners);
    root["meshes"][0]["primitives"][0] = json!({ "attributes": { "POSITION": positions } });
    let trough = json!({ "motion": {}, "collider": { "geometry": { "mesh": 0 } } });
    root["nodes"] = json!([
        at(khr("floor", json!({ "collider": collider(2) })), [0.0, -1.0, 0.0]),
        merged(khr("trough", trough), json!({ "mesh": 0 })),
        at(khr("ball", json!({ "motion": {}, "collider": collider(1) })), [0.0, 3.0, 0.0]),
    ]);
    root["scenes"][0]["nodes"] = (0..3).collect();
    root["extensions"] = with_shapes(json!({}));
    let mut level = open(gltf(root, &buffer));
    assert_warns(&level, &[["trough", "hulls"]]);
    run(&mut level, 70);
    assert!((position(&level, "ball").y - 0.5).abs() < 0.1, "{}", position(&level, "ball"));
}

#[test]
fn a_plane_stops_bodies_on_both_sides_and_rays_from_below_only_if_it_is_double_sided() {
    for is_double_sided in [false, true] {
        let ball = |name: &str, gravity: f32| {
            let physics = json!({ "motion": { "gravityFactor": gravity }, "collider": collider(1) });
            at(khr(name, physics), [gravity, gravity, 0.0])
        };
        let tree = json!([khr("plane", json!({ "collider": collider(0) })), ball("stone", 1.0), ball("balloon", -1.0)]);
        let shapes = json!([{ "type": "plane", "plane": { "doubleSided": is_double_sided } }, { "type": "sphere" }]);
        let mut level = open(nodes(tree, json!({ "KHR_implicit_shapes": { "shapes": shapes } })));
        run(&mut level, 40);
        assert!((position(&level, "stone").y - 0.5).abs() < 0.02);
        assert!((position(&level, "balloon").y + 0.5).abs() < 0.02);
        assert_eq!(cast(&mut level, Vec3::new(5.0, -1.0, 3.0), Vec3::Y).is_some(), is_double_sided);
    }
}

#[test]
fn of_two_combine_rules_the_earlier_in_the_specification_is_used() {
    let rules = [("average", 0.5), ("minimum", 0.2), ("maximum", 0.8), ("multiply", 0.16)];
    let materials = |value: f32| {
        rules.map(|(rule, _)| {
            json!({
                "restitution": value, "staticFriction": value, "dynamicFriction": value,
                "restitutionCombine": rule, "frictionCombine": rule,
            })
        })
    };
    let shared = json!({ "physicsMaterials": ([materials(0.2), materials(0.8)].concat()) });
    for floor_rule in 0..4 {
        let solid = |shape: usize, material: usize| merged(collider(shape), json!({ "physicsMaterial": material }));
        let mut tree = vec![at(khr("floor", json!({ "collider": solid(2, floor_rule) })), [0.0, -0.5, 0.0])];
        for rule in 0..4 {
            let z = 4.0 * rule as f32;
            let thrown = json!({ "gravityFactor": 0, "linearVelocity": [0, -10, 0] });
            let ball = khr(&format!("ball {rule}"), json!({ "motion": thrown, "collider": solid(1, 4 + rule) }));
            let sliding = json!({ "linearVelocity": [8, 0, 0], "inertiaDiagonal": [0, 0, 0] });
            let sled = khr(&format!("sled {rule}"), json!({ "motion": sliding, "collider": solid(0, 4 + rule) }));
            tree.extend([at(ball, [-5.0, 2.0, z]), at(sled, [0.0, 0.5, z])]);
        }
        let mut level = open(nodes(tree.into(), with_shapes(shared.clone())));
        run(&mut level, 30);
        for rule in 0..4 {
            let expected = rules[rule.min(floor_rule)].1;
            let restitution = body(&level, &format!("ball {rule}")).velocity.y / 10.0;
            let friction = (8.0 - body(&level, &format!("sled {rule}")).velocity.x) / (0.5 * 9.81);
            assert!((restitution - expected).abs() < 0.015, "{floor_rule} and {rule}: restitution {restitution}");
            assert!((friction - expected).abs() < 0.03, "{floor_rule} and {rule}: friction {friction}");
        }
    }
}

#[test]
fn files_share_a_layer_only_where_they_name_the_same_system() {
    let folder = Folder::new();
    for (file, filter) in [
        ("a", json!({ "collisionSystems": ["ghosts"], "notCollideWithSystems": ["walls"] })),
        ("b", json!({ "collisionSystems": ["props"], "collideWithSystems": [] })),
        ("c", json!({ "collisionSystems": ["walls"] })),
    ] {
        let tree = json!([khr("it", json!({ "collider": merged(collider(0), json!({ "collisionFilter": 0 })) }))]);
        folder.write(&format!("{file}.gltf"), nodes(tree, with_shapes(json!({ "collisionFilters": [filter] }))));
    }
    let instances = ["a", "b", "c"].map(|file| format!("{{ name = '{file}', instance = '{file}.gltf' }}"));
    let level = open_in(folder, &format!("entity = [{}]", instances.join(", ")));
    let [ghost, prop, wall] = ["a/it", "b/it", "c/it"].map(|name| level.get::<Collider>(name).clone());
    assert!(!ghost.layers.intersects(prop.layers | wall.layers) && !prop.layers.intersects(wall.layers));
    assert_eq!((ghost.collides_with, prop.collides_with), (!wall.layers, Layers::ALL));
    assert!(!level.scene.to_text(&level.world, &level.path).unwrap().contains("override"));
}

#[test]
fn an_omi_body_spins_about_its_origin_and_a_khr_body_about_its_colliders() {
    for (family, shapes, origin) in [("OMI_physics_body", "OMI_physics_shape", 0.0), (KHR, "KHR_implicit_shapes", 2.0)]
    {
        let motion = json!({ "type": "dynamic", "gravityFactor": 0, "angularVelocity": [0, 0, std::f32::consts::PI] });
        let tree = json!([
            { "name": "body", "children": [1], "extensions": { family: { "motion": motion } } },
            { "translation": [1, 0, 0], "extensions": { family: { "collider": { "shape": 0 } } } },
        ]);
        let mut level = open(nodes(tree, json!({ shapes: { "shapes": [{ "type": "box" }] } })));
        run(&mut level, 60);
        assert!((position(&level, "body").x - origin).abs() < 0.02, "{family}");
    }
}

#[test]
fn a_drive_by_acceleration_sags_as_on_a_kilogram_and_a_negative_force_is_no_limit() {
    let limits = json!([lock("linearAxes", &[0, 2]), lock("angularAxes", &[0, 1, 2])]);
    for (mode, max_force, sag) in
        [("acceleration", -1.0, 0.0981), ("acceleration", 3.4e38, 0.0981), ("force", -1.0, 0.1962)]
    {
        let drive = json!({
            "type": "linear", "axis": 1, "mode": mode, "maxForce": max_force,
            "positionTarget": 0, "stiffness": 100, "damping": 20,
        });
        let level = jointed(json!({ "limits": limits, "drives": [drive] }), 0.0, false);
        assert_warns(&level, &[]);
        level.get::<RigidBody>("i/ball").mass = topple_physics::Mass::Total(2.0);
        let ball = ball_after(level, 120);
        assert!((ball.y + sag).abs() < 0.01, "{mode}: {ball}");
    }
}

#[test]
fn every_drive_of_a_joint_acts() {
    let drive = |kind: &str, axis: usize, target: f32| {
        merged(
            json!({ "type": kind, "axis": axis, "positionTarget": target }),
            json!({ "stiffness": 400, "damping": 40 }),
        )
    };
    let limits = json!([lock("linearAxes", &[1]), lock("angularAxes", &[0, 2])]);
    let drives = json!([drive("linear", 0, 2.0), drive("linear", 2, -1.0), drive("angular", 1, 0.5)]);
    let level = jointed(json!({ "limits": limits, "drives": drives }), 0.0, false);
    assert_warns(&level, &[]);
    let expected = Vec3::new(2.0, 0.0, -1.0) + Quat::from_rotation_y(0.5) * Vec3::X;
    let ball = ball_after(level, 180);
    assert!(ball.abs_diff_eq(expected, 0.03), "{ball}, not {expected}");
}

#[test]
fn a_limit_on_distance_keeps_its_minimum_and_its_maximum() {
    // A ball 3 m above or below the joint, which only slides up and down.
    for (start, range, rest) in [
        (3.0, json!({ "min": 2, "max": 4 }), 2.0),
        (3.0, json!({ "min": 2 }), 2.0),
        (-3.0, json!({ "min": 2, "max": 4 }), -4.0),
    ] {
        let tree = json!([
            khr("pin", json!({ "joint": { "joint": 0, "connectedNode": 1 } })),
            at(khr("ball", json!({ "motion": {}, "collider": collider(1) })), [0.0, start, 0.0]),
        ]);
        let limits = json!([merged(range, json!({ "linearAxes": [0, 1, 2] })), lock("linearAxes", &[0, 2])]);
        let level = open(nodes(tree, with_shapes(json!({ "physicsJoints": [{ "limits": limits }] }))));
        assert_warns(&level, &[]);
        let ball = ball_after(level, 90);
        assert!(ball.abs_diff_eq(Vec3::Y * rest, 0.02), "{ball}");
    }
}

#[test]
fn a_hidden_node_is_solid_and_not_drawn_and_a_navigation_mesh_is_neither() {
    let (mut root, buffer) = corner_gltf();
    let visibility = |visible: bool| json!({ "KHR_node_visibility": { "visible": visible } });
    root["nodes"] = json!([
        { "name": "shown", "mesh": 0, "extensions": visibility(true) },
        { "name": "hidden", "translation": [2, 0, 0], "extensions": visibility(false), "children": [2] },
        { "name": "child", "mesh": 0, "extensions": visibility(true) },
        { "name": "walk-navmesh", "mesh": 0, "translation": [4, 0, 0] },
        { "name": "wall-occonly", "mesh": 0, "translation": [6, 0, 0] },
    ]);
    root["scenes"][0]["nodes"] = json!([0, 1, 3, 4]);
    root["extensionsRequired"] = json!(["KHR_node_visibility"]);
    let mut level = open(gltf(root, &buffer));
    let names = ["i/shown", "i/child", "i/walk-navmesh", "i/wall-occonly"];
    assert_eq!(names.map(|name| level.has::<Model>(name)), [true, false, false, false]);
    let are_solid = [0.2, 2.2, 4.2, 6.2].map(|x| cast(&mut level, Vec3::new(x, 5.0, 0.2), Vec3::NEG_Y).is_some());
    assert_eq!(are_solid, [true, true, false, false]);
}

#[test]
fn many_nodes_with_one_fault_give_one_warning() {
    let lift = khr("lift", json!({ "motion": { "isKinematic": true }, "collider": collider(9) }));
    let mut tree = vec![lift; 50];
    tree.push(json!({ "name": "flag", "mesh": 0 }));
    let mut root: Value = serde_json::from_str(&nodes(tree.into(), with_shapes(json!({})))).unwrap();
    let channels = (0..51).map(|node| json!({ "sampler": 0, "target": { "node": node, "path": "translation" } }));
    root["animations"] = json!([{ "channels": channels.collect::<Value>() }]);
    let found = warnings(&open(root.to_string()));
    let expected = ["`lift` and 49 more: its collider", "`lift` and 49 more: its animation", "1 animation channel is"];
    assert!(found.len() == 3 && found.iter().zip(expected).all(|(text, words)| text.contains(words)), "{found:#?}");
}
