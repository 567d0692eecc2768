//! The break shot of the examples loses only the energy that friction and restitution take.

use topple_physics::hecs::{Entity, World};
use topple_physics::{Collider, Event, PhysicsSystem, PhysicsSystemConfig, RigidBody, Transform};
use topple_scene::Scene;

/// The balls' kinetic energy before the shot and after each step, and what the bounces should have taken by then.
fn play(change: impl Fn(&mut Collider)) -> (Vec<f32>, f32) {
    let mut world = World::new();
    Scene::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/pool/break.toml")).unwrap().spawn(&mut world);
    for collider in world.query_mut::<&mut Collider>() {
        change(collider);
        collider.impact_threshold = Some(0.0);
    }
    for body in world.query_mut::<&mut RigidBody>() {
        body.angular_drag = 0.0;
    }
    let mut physics = PhysicsSystem::new(PhysicsSystemConfig::default()).unwrap();
    physics.set_simulating(true);

    let energy = |world: &World| -> f32 {
        let of_ball = |body: &RigidBody| {
            0.5 * 0.17
                * (body.velocity.length_squared() + 0.4 * 0.0286_f32.powi(2) * body.angular_velocity.length_squared())
        };
        world.query::<&RigidBody>().iter().map(of_ball).sum()
    };
    let mut energies = vec![energy(&world)];
    let mut taken = 0.0;
    for _ in 0..180 {
        physics.fixed_update(&mut world, 1.0 / 60.0).unwrap();
        energies.push(energy(&world));
        for event in physics.events() {
            let Event::Impact(contact) = event else { continue };
            let restitution = |entity: Entity| world.get::<&Collider>(entity).unwrap().restitution;
            // A hit with the impulse J at the speed u takes (1 − e)·J·u / 2.
            taken += 0.5 * (1.0 - restitution(contact.a).min(restitution(contact.b))) * contact.impulse * contact.speed;
        }
    }
    for (place, _) in world.query_mut::<(&Transform, &RigidBody)>() {
        let position = place.position;
        assert!(
            position.x.abs() < 1.245 && position.z.abs() < 0.61 && (position.y - 0.8286).abs() < 0.003,
            "{position}"
        );
    }
    (energies, taken)
}

fn without_friction(collider: &mut Collider) {
    collider.friction = 0.0;
    collider.rolling_friction = 0.0;
}

#[test]
fn a_break_with_no_friction_and_perfect_bounces_loses_nothing() {
    let (energies, _) = play(|collider| {
        without_friction(collider);
        collider.restitution = collider.restitution.ceil();
    });
    assert!(energies.iter().all(|energy| (energy / energies[0] - 1.0).abs() < 0.005), "{energies:?}");
}

#[test]
fn a_break_with_no_friction_loses_what_its_bounces_take() {
    let (energies, taken) = play(without_friction);
    let lost = energies[0] - energies[180];
    assert!((lost / taken - 1.0).abs() < 0.03, "{lost} against {taken}");
}

#[test]
fn a_break_on_cloth_never_gains_energy() {
    let (energies, _) = play(|_| {});
    assert!(energies.windows(2).all(|pair| pair[1] < pair[0] + 0.002 * energies[0]), "{energies:?}");
    assert!(energies[180] < 0.1 * energies[0]);
}
