//! A client that steps one character or vehicle alone, against a server that steps all.

use crate::fixture::*;
use crate::vehicles::{CORNERS, MASS};

/// `litter` gives each side other entities.
fn level(litter: u32, spawn: fn(&mut Rig) -> Entity) -> (Rig, Entity, Entity) {
    let mut rig = Rig::new();
    (0..litter).for_each(|_| _ = rig.spawn((at(500.0, 0.0, 0.0), cube(1.0))));
    rig.spawn((Transform::IDENTITY, Collider::heightfield(hills(120.0, 0.4))));
    let (player, bystander) = (spawn(&mut rig), rig.dynamic(at(0.0, 90.0, 900.0), cube(1.0)));
    rig.run(1);
    (rig, player, bystander)
}

fn steer(rig: &mut Rig, player: Entity, step: u32) {
    let time = step as f32 * DT;
    if let Ok(mut hero) = rig.world.get::<&mut Character>(player) {
        hero.walk = vec3(time.cos(), 0.0, time.sin()) * 4.0;
        if step.is_multiple_of(25) {
            hero.jump();
        }
    }
    if let Ok(mut car) = rig.world.get::<&mut Vehicle>(player) {
        (car.throttle, car.steer) = (1.0, (2.0 * time).sin());
    }
}

#[test]
fn a_client_that_replays_its_inputs_ends_where_the_server_does() {
    let hero = |rig: &mut Rig| rig.spawn((at(0.0, 2.0, 0.0), Character::default().with_air_jumps(1)));
    let car = |rig: &mut Rig| rig.car_on(at(0.0, 0.6, 0.0), Vehicle::car(MASS, CORNERS), 0.0);
    for (spawn, most_bytes, tolerance) in [(hero as fn(&mut Rig) -> Entity, 160, 1e-4), (car, 320, 0.01)] {
        for corrected_at in [40, 110, 131] {
            let ((mut server, original, _), (mut client, copy, bystander)) = (level(0, spawn), level(3, spawn));
            let mut play = |steps: std::ops::Range<u32>| {
                for step in steps {
                    steer(&mut server, original, step);
                    server.run(1);
                }
                server.physics.controller_state(&server.world, original).unwrap()
            };
            let packet = postcard::to_stdvec(&play(0..corrected_at)).unwrap();
            assert!(packet.len() <= most_bytes, "{} bytes", packet.len());
            let (truth, before) = (play(corrected_at..corrected_at + 30), client.pos(bystander));

            client
                .physics
                .set_controller_state(&mut client.world, copy, &postcard::from_bytes(&packet).unwrap())
                .unwrap();
            for step in corrected_at..corrected_at + 20 {
                steer(&mut client, copy, step);
                client.physics.step_alone(&mut client.world, copy).unwrap();
            }
            assert_eq!((client.pos(bystander), client.physics.step_count()), (before, 1));
            for step in corrected_at + 20..corrected_at + 30 {
                steer(&mut client, copy, step);
                client.run(1);
            }
            near(client.pos(copy), truth.position, tolerance);
        }
    }
}

#[test]
fn a_car_alone_stops_at_a_wall() {
    let mut rig = Rig::floor();
    rig.spawn((at(0.0, 0.0, 11.0), Collider::cuboid(vec3(20.0, 9.0, 2.0))));
    let car = rig.car(Vehicle::car(MASS, CORNERS), 10.0);
    rig.sync();
    (0..90).for_each(|_| rig.physics.step_alone(&mut rig.world, car).unwrap());
    near(rig.pos(car).z, 10.0 - 1.8, 0.1);
}

#[test]
fn what_cannot_be_stepped_or_set_is_refused() {
    let mut rig = Rig::floor();
    let (hero, car) = (rig.spawn((at(9.0, 0.9, 0.0), Character::default())), rig.car(Vehicle::car(MASS, CORNERS), 0.0));
    let other = rig.dynamic(at(-9.0, 1.0, 0.0), cube(1.0));
    assert!(rig.physics.step_alone(&mut rig.world, hero).is_err());
    rig.run(1);
    assert!(rig.physics.step_alone(&mut rig.world, other).is_err());
    let mut state = rig.physics.controller_state(&rig.world, hero).unwrap();
    assert!(rig.physics.set_controller_state(&mut rig.world, car, &state).is_err());
    state.velocity.x = f32::NAN;
    assert!(rig.physics.set_controller_state(&mut rig.world, hero, &state).is_err());
    rig.edit::<Vehicle>(car).wheels[0].radius = -1.0;
    assert!(rig.physics.step_alone(&mut rig.world, car).unwrap_err().to_string().contains("wheels[0].radius"));
}

#[test]
fn it_is_refused_between_the_halves_of_a_step() {
    let mut rig = Rig::floor();
    let hero = rig.spawn((at(0.0, 0.9, 0.0), Character::default()));
    let Rig { world, physics, .. } = &mut rig;
    physics.begin_update(world, DT).unwrap();
    let state = physics.controller_state(world, hero).unwrap();
    assert!(physics.set_controller_state(world, hero, &state).unwrap_err().to_string().contains("end_update"));
    assert!(physics.step_alone(world, hero).is_err());
    physics.end_update(world).unwrap();
    physics.step_alone(world, hero).unwrap();
}
