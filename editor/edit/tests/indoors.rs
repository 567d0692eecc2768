//! Placing things in a level that has buildings, following them in there, and the views that help with that.

use topple_physics::{Collider, Mesh, Shape, Transform};

use super::*;
use crate::draw::{Drawables, IslandColors, Shading};
use crate::edit::Preset;
use crate::space::{Bounds, Ray};
use crate::{Camera, Key};

const GROUND: Bounds = Bounds { min: Vec3::new(-30.0, -1.0, -30.0), max: Vec3::new(30.0, 0.0, 30.0) };

fn block(min: [f32; 3], max: [f32; 3]) -> Bounds {
    Bounds { min: min.into(), max: max.into() }
}

/// A house of 12 m a side around the origin, with a door in the wall at +Z.
fn house() -> Vec<Bounds> {
    vec![
        GROUND,
        block([-6.0, 3.0, -6.0], [6.0, 3.3, 6.0]),
        block([-6.0, 0.0, -6.0], [-5.8, 3.0, 6.0]),
        block([5.8, 0.0, -6.0], [6.0, 3.0, 6.0]),
        block([-6.0, 0.0, -6.0], [6.0, 3.0, -5.8]),
        block([-6.0, 0.0, 5.8], [-1.0, 3.0, 6.0]),
        block([1.0, 0.0, 5.8], [6.0, 3.0, 6.0]),
    ]
}

/// A level of these blocks: as boxes, or else as one triangle mesh.
fn level(blocks: &[Bounds], as_triangles: bool) -> Session {
    let mut session = session("");
    let mut positions = Vec::new();
    let mut triangles = Vec::new();
    for block in blocks {
        let size = block.max - block.min;
        if as_triangles {
            let mesh = Shape::Cuboid { size }.to_mesh().unwrap();
            triangles
                .extend(mesh.triangles().iter().map(|corners| corners.map(|index| index + positions.len() as u32)));
            positions.extend(mesh.positions().iter().map(|&corner| corner + block.center()));
        } else {
            session.world.spawn((Transform::from_position(block.center()), Collider::cuboid(size)));
        }
    }
    if as_triangles {
        session.world.spawn((Transform::IDENTITY, Mesh::new(positions, triangles).unwrap(), Collider::triangles()));
    }
    session.sync();
    session
}

fn add(session: &mut Session, preset: Preset) -> Bounds {
    add_preset(session, preset, &mut Drawables::default());
    let bounds = session.physics.bounds(session.selection[0]).unwrap();
    Bounds { min: bounds.min, max: bounds.max }
}

fn blocks_the_line(block: Bounds, from: Vec3, to: Vec3) -> bool {
    let [near, far] = [block.min, block.max].map(|side| (side - from) / (to - from));
    near.min(far).max_element().max(0.0) < near.max(far).min_element().min(1.0)
}

#[test]
fn the_camera_keeps_a_character_in_sight_wherever_it_walks_and_however_it_is_orbited() {
    for (seed, as_triangles) in [(1, false), (2, true)] {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut session = level(&house(), as_triangles);
        session.camera = Camera::looking_at(Vec3::new(0.0, 6.0, 19.0), Vec3::Z * 9.0);
        add(&mut session, Preset::Character);
        session.input.set(Key::W, true);
        let mut steps_too_close = 0;
        let mut last_clear_step = 0;
        for step in 1..=900 {
            // It walks in through the door, and then into the walls and corners.
            if step > 120 && step % 90 == 0 {
                session.camera.yaw = random.f32() * std::f32::consts::TAU;
                session.input.hold_only(&[[Key::W, Key::S][random.usize(..2)]]);
            }
            session.play_to(step);
            let Camera { focus, .. } = session.camera;
            let eye = session.camera.eye();
            let hero = session.position("character");
            let is_hidden = |&block: &Bounds| blocks_the_line(block, eye, focus) || blocks_the_line(block, focus, hero);
            assert!(!house().iter().any(is_hidden), "step {step}: from {eye}, {hero} is hidden");
            steps_too_close += u32::from(eye.distance(hero) < 1.0);
            last_clear_step = if eye.distance(hero) > 1.2 { step } else { last_clear_step };
            assert!(step - last_clear_step < 30, "step {step}: the eye has stayed at the character");
            if step == 120 {
                assert!(hero.z < 3.0, "it is indoors");
            }
        }
        assert!(steps_too_close < 150, "the eye was at the character in {steps_too_close} steps");
        assert!((session.camera.distance - 9.0).abs() < 1e-3, "the distance is kept for when there is room again");
    }
}

#[test]
fn a_character_and_a_car_go_under_the_roof_side_by_side_and_a_box_goes_on_it() {
    for as_triangles in [false, true] {
        let mut session = level(&house(), as_triangles);
        session.camera = Camera::looking_at(Vec3::new(9.0, 20.0, 9.0), Vec3::Y * 1.5);
        let [hero, car, cube] = [Preset::Character, Preset::Car, Preset::Box].map(|preset| add(&mut session, preset));
        assert!(hero.min.y.abs() < 0.02 && hero.center().abs().max_element() < 3.0, "{hero:?}");
        assert!(car.min.y < 0.6 && car.max.max_element() < 5.8 && car.min.min_element() > -5.8, "{car:?}");
        assert!(car.min.cmpgt(hero.max).any() || hero.min.cmpgt(car.max).any(), "{car:?} overlaps {hero:?}");
        assert!((cube.min.y - 3.3).abs() < 0.02, "{cube:?}");
    }
}

#[test]
fn a_bridge_and_a_solid_block_are_no_roofs() {
    for as_triangles in [false, true] {
        for bottom in [0.0, 3.7] {
            let mut session = level(&[GROUND, block([-6.0, bottom, -6.0], [6.0, 4.0, 6.0])], as_triangles);
            session.camera = Camera::looking_at(Vec3::new(9.0, 30.0, 9.0), Vec3::ZERO);
            assert!((add(&mut session, Preset::Character).min.y - 4.0).abs() < 0.02, "{bottom} {as_triangles}");
        }
    }
}

#[test]
fn what_would_fall_goes_to_the_nearest_ground_and_scenery_stays_in_view() {
    let mut session = level(&[block([50.0, 4.0, -5.0], [60.0, 7.0, 5.0])], true);
    let hero = add(&mut session, Preset::Character);
    assert!((hero.min.y - 7.0).abs() < 0.02 && (50.0..53.0).contains(&hero.min.x), "{hero:?}");
    assert_near(add(&mut session, Preset::Block).center(), [0.0, 0.25, 0.0], 0.01);
}

#[test]
fn a_view_of_only_colliders_shows_their_shapes_and_colours_each_island() {
    let cube = "body = {}, collider = { shape = 'box', size = [1, 1, 1] }";
    let mut session = session(&format!(
        "entity = [{{ name = 'a', {cube} }}, {{ name = 'b', position = [0, 1, 0], {cube} }},
                   {{ name = 'c', position = [5, 0, 0], {cube} }}]"
    ));
    session.steps(1);
    let ball = Shape::Sphere { radius: 1.0 }.to_mesh().unwrap();
    let moved = Mesh::new(ball.positions().iter().map(|&at| at + Vec3::X * 20.0).collect(), ball.triangles().into());
    let boxed = session.world.spawn((Transform::IDENTITY, moved.unwrap(), Collider::mesh_box()));
    let only_drawn = session.world.spawn((Transform::from_xyz(9.0, 0.0, 0.0), ball));

    let mut drawables = Drawables::default();
    let at_corner = Ray { origin: Vec3::new(20.9, 0.9, 5.0), direction: Vec3::NEG_Z };
    assert!(drawables.pick(&session.world, at_corner).is_none());
    drawables.shading = Shading::CollidersByIsland;
    drawables.island_colors = IslandColors::new(&session.physics);
    assert_eq!(drawables.pick(&session.world, at_corner).unwrap().entity, boxed);
    assert_eq!(drawables.tint_of(&session.world, only_drawn), None);
    let [a, b, c] = ["a", "b", "c"].map(|name| drawables.tint_of(&session.world, session.find(name).unwrap()));
    assert!(a == b && a != c);
}
