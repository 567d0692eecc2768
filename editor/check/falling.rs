//! Finds bodies that end up in the air with nothing to land on.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Character, Collider, Field, Filter, Joint, JointKind, Layers, LockedAxes, RigidBody};

use super::findings::Findings;
use super::formatting::vector;
use super::layout::shapes;
use super::roles::{is_mover, movers};
use super::simulation::Simulation;

/// A body that moves slower than this along gravity, in m/s, is taken to be held up by something.
const MIN_FALL_SPEED: f32 = 0.05;

/// A falling body's position and direction, and the layers that decide what it could land on.
struct Fall {
    from: Vec3,
    down: Vec3,
    layers: Layers,
    collides_with: Layers,
}

pub(super) fn falls_forever(simulation: &Simulation, findings: &mut Findings) {
    let Simulation { world, physics, .. } = simulation;
    let body_of = |entity| physics.body_of(entity).unwrap_or(entity);
    let mut falls: HashMap<Entity, Fall> =
        movers(world).filter_map(|body| Some((body, fall(simulation, body)?))).collect();
    for (shape, body) in shapes(simulation) {
        if let (Some(fall), Some((layers, collides_with))) = (falls.get_mut(&body), layers(world, shape)) {
            fall.layers |= layers;
            fall.collides_with |= collides_with;
        }
    }

    // Another falling body does not count as ground.
    let has_ground = |fall: &Fall| {
        let stops = |entity: Entity| {
            let meets = layers(world, entity).is_some_and(|(_, collides_with)| collides_with.intersects(fall.layers));
            meets && !falls.contains_key(&body_of(entity))
        };
        let filter = Filter::default().with_layers(fall.collides_with).with_sensors(true).matching(&stops);
        physics.cast_ray(fall.from, fall.down, f32::INFINITY, &filter).is_some()
    };
    let mut falling: HashSet<Entity> =
        falls.iter().filter(|(_, fall)| !has_ground(fall)).map(|(body, _)| *body).collect();

    // A body is safe if it rests on or is joined to a safe body, or is joined to the world.
    // `supports` maps each body, or `None` for the world, to the bodies that it holds up.
    let mut supports: HashMap<Option<Entity>, Vec<Option<Entity>>> = HashMap::new();
    for joint in world.query::<&Joint>().iter() {
        if matches!(joint.kind, JointKind::Coupling | JointKind::Pulley) {
            // Each end of these is held through something that stays where it is.
            let moved_by = |end: Entity| world.get::<&Joint>(end).map_or(end, |coupled| coupled.a);
            let ends = std::iter::once(joint.a).chain(joint.b);
            supports.entry(None).or_default().extend(ends.map(|end| Some(body_of(moved_by(end)))));
            continue;
        }
        let a = Some(body_of(joint.a));
        let b = joint.b.map(body_of);
        for (end, other) in [(a, b), (b, a)] {
            if end.is_none_or(|end| can_hold(world, joint, end)) {
                supports.entry(other).or_default().push(end);
            }
        }
    }
    for contact in physics.contacts() {
        for (body, support, sign) in [(contact.body_a, contact.body_b, 1.0), (contact.body_b, contact.body_a, -1.0)] {
            if falls.get(&body).is_some_and(|fall| fall.down.dot(contact.normal * sign) > 0.1) {
                supports.entry(Some(support)).or_default().push(Some(body));
            }
        }
    }
    let mut supported: Vec<_> =
        supports.keys().copied().filter(|end| end.is_none_or(|body| !falling.contains(&body))).collect();
    while let Some(end) = supported.pop() {
        for &held in supports.get(&end).into_iter().flatten() {
            if held.is_some_and(|body| falling.remove(&body)) {
                supported.push(held);
            }
        }
    }

    for body in falling {
        let Fall { from, layers, .. } = falls[&body];
        let remedy = match layers {
            Layers::NONE => "It has no solid collider on any layer: give it one, or set its `gravity_scale` to 0.",
            _ => {
                "Put something under it or a wall in its way. If it went through the floor, compare their layers, \
                  and see that it is not a sensor or `one_way`."
            }
        };
        let step = physics.step_count();
        let position = vector((from * 10.0).round() / 10.0);
        findings.add(
            physics,
            body,
            "falls_forever",
            format!("At step {step} it is at {position}, with nothing to land on. {remedy}"),
        );
    }
}

/// Whether `joint` can stop `body` from falling. A slider with no limits or motor cannot. A character is held only by a
/// rod, rope or spring, and only if it has a mass.
fn can_hold(world: &World, joint: &Joint, body: Entity) -> bool {
    let is_endless = joint.kind == JointKind::Slider && joint.limits.is_none() && joint.motor_speed.is_none();
    let slides_freely = is_endless && joint.b.is_none_or(|b| !(is_mover(world, b) && is_mover(world, joint.a)));
    !slides_freely
        && world
            .get::<&Character>(body)
            .ok()
            .is_none_or(|character| character.mass.is_some() && joint.kind.has_length())
}

/// How `entity` is falling. `None` if it is held up, or gravity does not act on it.
fn fall(Simulation { world, physics, .. }: &Simulation, entity: Entity) -> Option<Fall> {
    let acceleration = match (world.get::<&RigidBody>(entity), world.get::<&Character>(entity)) {
        (_, Ok(character)) if character.is_grounded() => return None,
        (_, Ok(character)) => physics.gravity() * character.gravity_scale,
        (Ok(body), _) => {
            let free = [LockedAxes::X, LockedAxes::Y, LockedAxes::Z].map(|axis| f32::from(!body.lock.contains(axis)));
            let weight = physics.gravity() * body.gravity_scale;
            // Count the body's own acceleration only along gravity. If that outweighs gravity, the body is flying.
            let down = weight.normalize_or(physics.gravity().normalize_or_zero());
            down * down.dot(weight + body.acceleration).max(0.0) * Vec3::from(free)
        }
        _ => return None,
    };
    let down = acceleration.try_normalize()?;
    let from = physics.center_of_mass(entity).or_else(|| Some(physics.interpolated(entity, 1.0)?.position))?;
    let is_moving = physics.velocity(entity)?.linear.dot(down).abs() > MIN_FALL_SPEED;
    is_moving.then_some(Fall { from, down, layers: Layers::NONE, collides_with: Layers::NONE })
}

/// A shape's `layers` and `collides_with`. `None` if it cannot stop a body, because it is a sensor with no field.
fn layers(world: &World, entity: Entity) -> Option<(Layers, Layers)> {
    if let Ok(character) = world.get::<&Character>(entity) {
        return Some((character.layers, character.collides_with));
    }
    let collider = world.get::<&Collider>(entity).ok()?;
    (!collider.sensor || world.satisfies::<&Field>(entity)).then_some((collider.layers, collider.collides_with))
}
