//! One world to a system, and entities that are carried from one to another.

use fastrand::Rng;

use crate::fixture::*;

fn refusal(result: Result<(), Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn a_system_refuses_a_second_world_while_it_has_entities_in_the_first() {
    let (mut rig, mut second) = (Rig::new(), World::new());
    let own = rig.dynamic(Transform::IDENTITY, cube(1.0));
    let other = second.spawn((Transform::IDENTITY, cube(1.0), RigidBody::dynamic()));
    rig.run(30);
    assert!(refusal(rig.physics.fixed_update(&mut second, DT)).contains("a system for each world"));
    rig.physics.sync(&mut second);
    assert_eq!(second.entity(other).unwrap().len(), 3);
    rig.run(30);
    near(rig.vel(own).y, -G, 1e-3);

    rig.world.clear();
    rig.physics.fixed_update(&mut second, DT).unwrap();
    near(second.get::<&RigidBody>(other).unwrap().velocity.y, -G * DT, 1e-6);
}

#[test]
fn two_systems_cannot_take_turns_at_one_world() {
    let (mut rig, mut rival) = (Rig::new(), Rig::new().physics);
    let ball = rig.dynamic(Transform::IDENTITY, cube(1.0));
    rig.run(30);
    let save = rig.physics.save(&rig.world);
    for _ in 0..29 {
        rival.fixed_update(&mut rig.world, DT).unwrap();
        assert!(refusal(rig.physics.fixed_update(&mut rig.world, DT)).contains("another PhysicsSystem"));
    }
    assert!(rig.physics.load(&mut rig.world, &save).is_err());

    drop(rival);
    rig.run(1);
    near(rig.vel(ball).y, -G, 1e-3);
}

#[test]
fn an_unwatched_body_that_is_taken_and_spawned_again_is_found() {
    let (mut rig, random) = (Rig::space(), &mut Rng::with_seed(1));
    let (mut bodies, mut places) = (Vec::new(), 0..);
    for _ in 0..150 {
        for _ in 0..random.u32(1..4) {
            let index = random.usize(..bodies.len().max(1));
            match random.u32(0..3) {
                _ if bodies.len() < 4 => {
                    let place = at(3.0 * places.next().unwrap() as f32, 0.0, 0.0);
                    bodies.push(rig.spawn((place, cube(1.0), RigidBody::dynamic(), Unwatched)));
                }
                0 => rig.world.despawn(bodies.swap_remove(index)).unwrap(),
                _ => {
                    let mut parcel = hecs::EntityBuilder::new();
                    parcel.add_bundle(rig.world.take(bodies[index]).unwrap());
                    bodies[index] = rig.world.spawn(parcel.build());
                }
            }
        }
        rig.run(1);
        bodies
            .iter()
            .for_each(|&body| assert_eq!(rig.physics.overlap_point(rig.pos(body), &Filter::default()), [body]));
    }
}
