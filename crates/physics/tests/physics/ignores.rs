//! Pairs of entities that ignore each other.

use crate::fixture::*;
use crate::vehicles::{HEIGHT, plain};

/// A floor, and a shelf whose collider is a child and has its top at y = 2. Returns the shelf.
fn shelf(rig: &mut Rig) -> Entity {
    rig.add_floor();
    let shelf = rig.spawn((Name::new("shelf"), at(0.0, 1.9, 0.0)));
    rig.spawn((Transform::IDENTITY, Parent(shelf), Collider::cuboid(vec3(8.0, 0.2, 8.0))));
    shelf
}

#[test]
fn only_the_ignored_thing_falls_through_whichever_side_says_so() {
    type Spawn = fn(&mut Rig, f32) -> Entity;
    let things: [(Spawn, f32); 3] = [
        (|rig, x| rig.dynamic(at(x, 2.5, 0.0), cube(1.0)), 0.5),
        (|rig, x| rig.spawn((at(x, 2.9, 0.0), Character::default())), 0.9),
        (|rig, x| rig.car_on(at(x, 2.0, 0.0), plain(), 0.0), HEIGHT),
    ];
    for (spawn, height) in things {
        for shelf_ignores in [true, false] {
            let mut rig = Rig::new();
            let shelf = shelf(&mut rig);
            let [ghost, solid] = [-2.0, 2.0].map(|x| spawn(&mut rig, x));
            rig.run(120);
            let [ignoring, ignored] = if shelf_ignores { [shelf, ghost] } else { [ghost, shelf] };
            rig.world.insert_one(ignoring, Ignores(vec![ignored])).unwrap();
            rig.run(240);
            near(rig.pos(ghost).y, height, 0.02);
            near(rig.pos(solid).y, 2.0 + height, 0.02);
        }
    }
}

#[test]
fn an_ignored_pair_has_no_events_and_is_explained() {
    let mut rig = Rig::space();
    let wall = rig.spawn((Name::new("wall"), Transform::IDENTITY, cube(1.0)));
    let zone = rig.spawn((Transform::IDENTITY, cube(1.5).with_sensor(true), Field::directional(Vec3::Y, 9.0)));
    let body = RigidBody::dynamic().with_velocity(Vec3::X * 2.0);
    let ball = rig.spawn((Name::new("ball"), at(-2.0, 0.0, 0.0), body, cube(0.5), Ignores(vec![wall, zone])));
    rig.run(120);
    near(rig.pos(ball), Vec3::X * 2.0, 1e-3);
    assert_eq!(rig.events, []);
    let explanation = rig.physics.explain(wall, ball);
    assert_eq!((explanation.reason, explanation.collides), (Reason::Ignored, false));
    assert!(explanation.to_string().contains("\"ball\" ignores \"wall\""), "{explanation}");
}

#[test]
fn a_pair_collides_again_however_the_ignoring_ends() {
    let endings: [fn(&mut Rig, Entity); 3] = [
        |rig, group| _ = rig.world.remove_one::<Ignores>(group).unwrap(),
        |rig, group| rig.edit::<Ignores>(group).0.clear(),
        |rig, group| rig.world.despawn(group).unwrap(),
    ];
    for end in endings {
        let mut rig = Rig::new();
        let shelf = shelf(&mut rig);
        let group = rig.spawn((Transform::IDENTITY, Ignores(vec![shelf])));
        let crate_ = rig.spawn((at(0.0, 2.5, 0.0), RigidBody::dynamic(), cube(1.0), Parent(group)));
        rig.run(8);
        assert!(rig.pos(crate_).y < 2.45);
        end(&mut rig, group);
        rig.run(120);
        near(rig.pos(crate_).y, 2.5, 0.01);
    }
}

#[test]
fn an_entity_that_takes_the_place_of_an_ignored_one_is_not_ignored() {
    let mut rig = Rig::floor();
    let gone = rig.spawn((at(0.0, 0.5, 0.0), cube(1.0)));
    let crate_ = rig.spawn((at(0.0, 3.0, 0.0), RigidBody::dynamic(), cube(1.0), Ignores(vec![gone])));
    rig.run(1);
    rig.world.despawn(gone).unwrap();
    rig.run(1);
    rig.spawn((at(0.0, 0.5, 0.0), cube(1.0)));
    rig.run(90);
    near(rig.pos(crate_).y, 1.5, 0.01);
}

#[test]
fn ignoring_rewinds_and_comes_through_a_save() {
    let exact = || Rig::with(config(|config| (config.exact, config.history) = (true, 200)));
    let mut rig = exact();
    let shelf = shelf(&mut rig);
    let crate_ = rig.spawn((at(0.0, 3.0, 0.0), RigidBody::dynamic(), cube(1.0), Ignores(vec![shelf])));
    rig.run(25);
    let save = Save::from_bytes(&rig.physics.save(&rig.world).to_bytes()).unwrap();
    let hashes = rig.track(60, |rig| rig.physics.state_hash());
    near(rig.pos(crate_).y, 0.5, 0.01);

    rig.world.remove_one::<Ignores>(crate_).unwrap();
    rig.run(1);
    rig.physics.rewind(&mut rig.world, 25).unwrap();
    assert_eq!(rig.edit::<Ignores>(crate_).0, [shelf]);
    assert_eq!(rig.track(60, |rig| rig.physics.state_hash()), hashes);

    let mut later = exact();
    later.world.spawn(());
    let map = later.physics.load(&mut later.world, &save).unwrap();
    assert_eq!(later.edit::<Ignores>(map.get(crate_).unwrap()).0, [map.get(shelf).unwrap()]);
    assert_eq!(later.track(60, |rig| rig.physics.state_hash()), hashes);
}
