//! The nearest thing that a character can use.

use crate::fixture::*;

struct Usable;

fn thing(stage: &mut Stage, x: f32, z: f32, radius: f32) -> Entity {
    let thing = stage.world.spawn((Transform::from_xyz(x, 0.9, z), Collider::sphere(radius), Usable));
    stage.physics.sync(&mut stage.world);
    thing
}

fn find(stage: &Stage, reach: Reach) -> Option<Entity> {
    let usable = |entity| stage.world.satisfies::<&Usable>(entity);
    let filter = Filter::default().with_sensors(true).matching(&usable);
    stage.physics.nearest_usable(&stage.world, stage.hero, reach, &filter).map(|hit| hit.entity)
}

#[test]
fn reach_is_measured_to_the_surface() {
    let mut stage = Stage::new();
    thing(&mut stage, 1.5, 0.0, 0.1);
    let large = thing(&mut stage, 0.0, 5.0, 4.0);
    assert_eq!(find(&stage, Reach::new(2.0)), Some(large));
    assert_eq!(find(&stage, Reach::new(1.01)), Some(large));
    for distance in [0.99, -1.0, f32::NAN] {
        assert_eq!(find(&stage, Reach::new(distance)), None);
    }
}

#[test]
fn the_offset_turns_with_the_user() {
    let mut stage = Stage::new();
    stage.edit(stage.hero, |at: &mut Transform| at.rotation = Quat::from_rotation_y(90f32.to_radians()));
    thing(&mut stage, 1.0, 0.0, 0.1);
    let ahead = thing(&mut stage, -1.2, 0.0, 0.1);
    assert_eq!(find(&stage, Reach::new(2.0).with_offset(Vec3::NEG_Z * 0.5)), Some(ahead));
}

#[test]
fn filters_by_layer_and_never_finds_the_user_or_what_it_holds() {
    let mut stage = Stage::empty(Make::Boxes);
    stage.world.spawn((Transform::IDENTITY, Collider::sphere(0.5), Parent(stage.hero)));
    let (close, lever) = (thing(&mut stage, 1.0, 0.0, 0.1), thing(&mut stage, 2.0, 0.0, 0.1));
    stage.edit(lever, |collider: &mut Collider| collider.layers = Layers::layer(4));
    stage.physics.sync(&mut stage.world);
    for (layers, expected) in [(Layers::ALL, close), (Layers::layer(4), lever)] {
        let filter = Filter::default().with_layers(layers);
        let hit = stage.physics.nearest_usable(&stage.world, stage.hero, Reach::new(3.0), &filter);
        assert_eq!(hit.unwrap().entity, expected);
    }
}

#[test]
fn a_wall_hides_a_thing_only_if_asked_and_not_a_switch_set_in_it() {
    let mut stage = Stage::new();
    stage.block(vec3(0.5, 0.0, -5.0), vec3(0.7, 3.0, 5.0));
    let (hidden, seen) = (thing(&mut stage, 1.0, 0.0, 0.1), thing(&mut stage, -1.5, 0.0, 0.1));
    let sighted = Reach::new(2.0).with_line_of_sight(Layers::ALL);
    assert_eq!(find(&stage, Reach::new(2.0)), Some(hidden));
    assert_eq!(find(&stage, sighted), Some(seen));
    let switch = stage.block(vec3(0.5, 1.0, 0.2), vec3(0.6, 1.2, 0.4));
    stage.world.insert_one(switch, Usable).unwrap();
    stage.physics.sync(&mut stage.world);
    assert_eq!(find(&stage, sighted), Some(switch));
}

#[test]
fn a_thing_may_be_despawned_in_the_tick_that_it_is_used() {
    let mut stage = Stage::new();
    let (first, second) = (thing(&mut stage, 0.6, 0.0, 0.2), thing(&mut stage, 1.5, 0.0, 0.1));
    stage.run(1);
    let filter = Filter::default().with_layers(Layers::DEFAULT);
    let reach = Reach::new(2.0).with_line_of_sight(Layers::ALL);
    assert_eq!(find(&stage, reach), Some(first));
    stage.world.despawn(first).unwrap();
    assert_eq!(find(&stage, reach), Some(second));
    assert_ne!(stage.physics.nearest_usable(&stage.world, stage.hero, reach, &filter).unwrap().entity, first);
    stage.run(1);
    assert!(stage.physics.problems().is_empty());
}

#[test]
fn a_triangle_hides_a_thing_from_either_side() {
    for corners in [[0, 1, 2], [0, 2, 1]] {
        let mut stage = Stage::new();
        let wall = Mesh::new(vec![vec3(1.0, 0.0, -9.0), vec3(1.0, 9.0, 0.0), vec3(1.0, 0.0, 9.0)], vec![corners]);
        stage.world.spawn((Transform::IDENTITY, wall.unwrap(), Collider::triangles()));
        let key = thing(&mut stage, 2.0, 0.0, 0.1);
        assert_eq!(find(&stage, Reach::new(3.0)), Some(key));
        assert_eq!(find(&stage, Reach::new(3.0).with_line_of_sight(Layers::ALL)), None);
    }
}
