//! Plain hecs calls reach PhysX, and wake what they should.

use crate::fixture::*;

/// A block asleep at y = 3.5 on a shelf, above a floor.
fn shelved(exact: bool) -> (Rig, Entity, Entity) {
    let mut rig = Rig::with(config(|config| config.exact = exact));
    rig.add_floor();
    let shelf = rig.spawn((at(0.0, 2.5, 0.0), Collider::cuboid(vec3(4.0, 1.0, 4.0))));
    let block = rig.dynamic(at(0.0, 3.5, 0.0), cube(1.0));
    rig.run_until_asleep(block);
    (rig, shelf, block)
}

#[test]
fn a_sleeper_wakes_for_each_change_to_what_holds_it() {
    type Edit = fn(&mut Rig, Entity, Entity);
    let edits: [(&str, Edit, f32); 13] = [
        ("despawned", |rig, shelf, _| rig.world.despawn(shelf).unwrap(), 0.5),
        ("collider removed", |rig, shelf, _| drop(rig.world.remove_one::<Collider>(shelf)), 0.5),
        ("transform removed", |rig, shelf, _| drop(rig.world.remove_one::<Transform>(shelf)), 0.5),
        (
            "collider replaced",
            |rig, shelf, _| rig.world.insert_one(shelf, Collider::cuboid(vec3(4.0, 0.2, 4.0))).unwrap(),
            3.1,
        ),
        ("made a sensor", |rig, shelf, _| rig.edit::<Collider>(shelf).sensor = true, 0.5),
        ("other layers", |rig, _, block| rig.edit::<Collider>(block).collides_with = Layers::NONE, f32::NEG_INFINITY),
        ("moved away", |rig, shelf, _| rig.edit::<Transform>(shelf).position.x = 9.0, 0.5),
        ("raised", |rig, shelf, _| rig.edit::<Transform>(shelf).position.y += 0.05, 3.55),
        ("scaled", |rig, shelf, _| rig.edit::<Transform>(shelf).scale.y = 0.5, 3.25),
        ("made dynamic", |rig, shelf, _| rig.world.insert_one(shelf, RigidBody::dynamic()).unwrap(), 1.5),
        ("sleeper moved", |rig, _, block| rig.edit::<Transform>(block).position.x = 9.0, 0.5),
        ("sleeper thrown", |rig, _, block| rig.edit::<RigidBody>(block).velocity.x = 9.0, 0.5),
        ("gravity turned", |rig, _, _| rig.physics.set_gravity(Vec3::Y * G).unwrap(), f32::INFINITY),
    ];
    for (name, edit, height) in edits {
        for (paused, exact) in [(false, false), (true, false), (false, true)] {
            let (mut rig, shelf, block) = shelved(exact);
            rig.physics.set_simulating(!paused);
            edit(&mut rig, shelf, block);
            rig.run(3);
            rig.physics.set_simulating(true);
            rig.run(200);
            let y = rig.pos(block).y;
            assert!(
                (y - height).abs() < 0.02 || (height.is_infinite() && y * height.signum() > 20.0),
                "{name}, {paused}, {exact}: {y}"
            );
        }
    }
}

#[test]
fn a_stack_wakes_whole_when_its_base_goes() {
    for exact in [false, true] {
        let (mut rig, shelf, _) = shelved(exact);
        let upper: Vec<Entity> = (1..4).map(|n| rig.dynamic(at(0.0, 3.5 + n as f32, 0.0), cube(1.0))).collect();
        rig.run_until_asleep(upper[2]);
        rig.world.despawn(shelf).unwrap();
        rig.run(20);
        assert!(rig.vel(upper[2]).y < -2.5, "{exact}: {}", rig.vel(upper[2]));
    }
}

#[test]
fn writing_the_same_values_wakes_nothing() {
    let (mut rig, shelf, block) = shelved(false);
    rig.edit::<RigidBody>(block).velocity = Vec3::ZERO;
    rig.edit::<RigidBody>(block).apply_force(Vec3::ZERO);
    rig.edit::<Collider>(shelf).friction = 0.5;
    rig.run(2);
    assert!(rig.body(block).is_sleeping());
}

#[test]
fn an_entity_in_a_reused_slot_inherits_nothing() {
    type Reuse = fn(&mut World, Entity, (Transform, Collider, RigidBody)) -> Entity;
    let ways: [Reuse; 2] = [
        |world, _, new| {
            world.clear();
            world.spawn(new)
        },
        |world, old, new| {
            world.spawn_at(old, new);
            old
        },
    ];
    for reuse in ways {
        let mut rig = Rig::space();
        let old = rig.spawn((at(0.0, 5.0, 0.0), cube(1.0), RigidBody::dynamic().with_velocity(Vec3::X)));
        rig.run(5);
        let new = reuse(&mut rig.world, old, (at(-5.0, 0.0, 0.0), Collider::sphere(0.25), RigidBody::dynamic()));
        assert_eq!(new, old);
        rig.run(5);
        assert_eq!(rig.pos(new), vec3(-5.0, 0.0, 0.0));
        assert_eq!(
            rig.physics
                .nearest_all(Vec3::ZERO, 99.0, &Filter::default())
                .iter()
                .map(|hit| hit.distance)
                .collect::<Vec<_>>(),
            [4.75]
        );
    }
}

#[test]
fn an_entity_taken_to_another_world_or_back_goes_with_its_state() {
    let (mut here, mut there) = (Rig::space(), Rig::space());
    let ball = here.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic().with_velocity(Vec3::X * 6.0)));
    here.run(10);
    let ball = there.world.spawn(here.world.take(ball).unwrap());
    here.run(1);
    there.run(10);
    assert_eq!(here.physics.nearest(Vec3::ZERO, f32::INFINITY, &Filter::default()), None);
    // Out and in again between two steps: the count of entities does not change.
    let mut parcel = hecs::EntityBuilder::new();
    parcel.add_bundle(there.world.take(ball).unwrap());
    let ball = there.world.spawn(parcel.build());
    there.run(10);
    near(there.pos(ball).x, 3.0, 1e-4);
    assert_eq!(there.physics.overlap_point(Vec3::X * 3.0, &Filter::default()), [ball]);
}

#[test]
fn a_new_system_takes_over_a_world_and_a_system_takes_a_new_world() {
    let mut rig = Rig::new();
    let ball = rig.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic(), Unwatched));
    rig.run(30);
    let spare = Rig::new();
    let mut first = std::mem::replace(&mut rig.physics, spare.physics);
    rig.run(30);
    near(rig.vel(ball).y, -G, 1e-3);
    first.fixed_update(&mut World::new(), DT).unwrap();
    assert_eq!(first.nearest(Vec3::ZERO, f32::INFINITY, &Filter::default()), None);
}

#[test]
fn components_swapped_between_entities_are_seen() {
    let mut rig = Rig::space();
    let moving = rig.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic().with_velocity(Vec3::X)));
    let still = rig.spawn((at(0.0, 9.0, 0.0), cube(2.0), RigidBody::dynamic()));
    rig.run(1);
    let [first, second] =
        rig.world.query_disjoint_mut::<(&mut RigidBody, &mut Collider), 2>([moving, still]).map(Result::unwrap);
    std::mem::swap(first.0, second.0);
    std::mem::swap(first.1, second.1);
    rig.run(60);
    near(rig.pos(still).x, 1.0, 1e-4);
    near(rig.physics.bounds(moving).unwrap().size(), Vec3::splat(2.0), 1e-5);
}

#[test]
fn a_body_changes_kind_while_running() {
    let mut rig = Rig::new();
    let ball = rig.dynamic(Transform::IDENTITY, cube(1.0));
    for (kind, falls) in
        [(BodyKind::Static, false), (BodyKind::Dynamic, true), (BodyKind::Kinematic, false), (BodyKind::Dynamic, true)]
    {
        rig.edit::<RigidBody>(ball).kind = kind;
        let before = rig.pos(ball).y;
        rig.run(30);
        near(before - rig.pos(ball).y, if falls { 0.125 * G } else { 0.0 }, 0.05);
    }
}

#[test]
fn an_unwatched_entity_is_simulated_and_its_edits_wait_to_be_reported() {
    let mut rig = Rig::floor();
    let post = rig.spawn((at(9.0, 5.0, 0.0), cube(1.0), Unwatched));
    let block = rig.spawn((at(0.0, 2.0, 0.0), cube(1.0), RigidBody::dynamic(), Unwatched));
    rig.run(60);
    near(rig.pos(block).y, 0.5, 0.01);
    rig.edit::<Transform>(post).position.x = 20.0;
    rig.run(1);
    assert_eq!(rig.physics.bounds(post).unwrap().center().x, 9.0);
    rig.physics.mark_changed(post);
    rig.world.despawn(block).unwrap();
    rig.run(1);
    assert_eq!((rig.physics.bounds(post).unwrap().center().x, rig.physics.bounds(block)), (20.0, None));
}

#[test]
fn a_transform_type_that_rounds_is_not_taken_for_an_edit() {
    /// In whole centimetres.
    struct Coarse(glam::IVec3);
    impl TransformComponent for Coarse {
        fn to_transform(&self) -> Transform {
            Transform::from_position(self.0.as_vec3() / 100.0)
        }
        fn from_transform(transform: Transform) -> Self {
            Self((transform.position * 100.0).round().as_ivec3())
        }
    }
    let mut physics = PhysicsSystem::<Coarse>::with_transform(config(|config| config.gravity = Vec3::ZERO)).unwrap();
    let mut world = World::new();
    // A third of a centimetre a step would be rounded away each time.
    let ball = world.spawn((Coarse(glam::IVec3::ZERO), cube(1.0), RigidBody::dynamic().with_velocity(Vec3::X * 0.2)));
    physics.set_simulating(true);
    for _ in 0..60 {
        world.get::<&mut RigidBody>(ball).unwrap().drag = 0.0;
        physics.fixed_update(&mut world, DT).unwrap();
    }
    assert_eq!(world.get::<&Coarse>(ball).unwrap().0.x, 20);
}

#[test]
fn what_is_moved_away_during_a_long_pause_leaves_no_sleeper_hanging() {
    for (kind, joined) in [(BodyKind::Kinematic, false), (BodyKind::Kinematic, true), (BodyKind::Dynamic, false)] {
        let mut rig = Rig::with(config(|config| config.exact = true));
        rig.add_floor();
        let base = rig.spawn((at(0.0, 0.5, 0.0), cube(1.0), RigidBody::new(kind)));
        let load = rig.dynamic(at(0.0, if joined { 4.0 } else { 1.5 }, 0.0), cube(1.0));
        if joined {
            rig.spawn((Joint::fixed(load, base),));
        }
        rig.run_until_asleep(load);
        rig.physics.set_simulating(false);
        rig.edit::<RigidBody>(base).mass = Mass::Total(2.0);
        rig.run(1);
        rig.edit::<Transform>(base).position.x = 3.0;
        rig.run(30);
        rig.physics.set_simulating(true);
        rig.run(120);
        near(rig.pos(load), if joined { vec3(3.0, 4.0, 0.0) } else { vec3(0.0, 0.5, 0.0) }, 0.02);
    }
}
