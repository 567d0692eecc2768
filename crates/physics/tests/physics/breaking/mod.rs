//! Things that break, and edits that keep motion.

mod blasts;
mod blows;
mod craters;
mod edits;
mod history;
mod pieces;
mod structures;

use crate::fixture::*;

/// The pieces that have come from `entity` so far.
fn pieces(rig: &Rig, entity: Entity) -> Vec<Entity> {
    let piece = |(_, event): &(u64, Event)| match *event {
        Event::Piece { of, piece, .. } if of == entity => Some(piece),
        _ => None,
    };
    rig.events.iter().filter_map(piece).collect()
}

fn break_count(rig: &Rig) -> usize {
    rig.steps_of(|event| matches!(event, Event::Broke { .. })).len()
}

fn mass(rig: &Rig, bodies: &[Entity]) -> f32 {
    bodies.iter().map(|&body| rig.body(body).total_mass()).sum()
}

fn momentum(rig: &Rig, bodies: &[Entity]) -> Vec3 {
    bodies.iter().map(|&body| rig.vel(body) * rig.body(body).total_mass()).sum()
}

fn moving(mass: f32, velocity: Vec3) -> RigidBody {
    RigidBody::dynamic().with_mass(mass).with_velocity(velocity)
}

fn random_vector(random: &mut fastrand::Rng) -> Vec3 {
    vec3(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}
