//! Checks of an entity as it is loaded or spawned: initial overlaps, units and mass ratios.

use std::collections::{HashMap, HashSet};

use hecs::Entity;
use topple_physics::{Aabb, BodyKind, Character, Collider, Joint, RigidBody};

use super::enclosed;
use super::findings::Findings;
use super::formatting::{name_of, number, vector};
use super::roles::{is_mover, is_one_way};
use super::simulation::Simulation;

/// An overlap is ignored as rounding if it is less than this many metres and less than a tenth of the shape's size.
const HARMLESS_DEPTH: f32 = 0.02;
/// A joint between bodies with this mass ratio or more stretches and jitters.
const MAX_MASS_RATIO: f32 = 100.0;
/// The plausible range of sizes for a dynamic body or a character, in metres.
const MOVER_SIZES: [f32; 2] = [0.005, 50.0];
/// The plausible range of sizes for scenery, in metres.
const SCENERY_SIZES: [f32; 2] = [0.005, 20_000.0];

/// Each collider and character, paired with the body that it belongs to.
pub(super) fn shapes(Simulation { world, physics, .. }: &Simulation) -> impl Iterator<Item = (Entity, Entity)> {
    let shaped = world.iter().filter(|entity| entity.has::<Collider>() || entity.has::<Character>());
    shaped.map(|entity| (entity.entity(), physics.body_of(entity.entity()).unwrap_or(entity.entity())))
}

/// The bounds of each body, over all of its shapes.
pub(super) fn body_bounds(simulation: &Simulation) -> HashMap<Entity, Aabb> {
    let mut all: HashMap<Entity, Aabb> = HashMap::new();
    for (body, bounds) in shapes(simulation).filter_map(|(shape, body)| Some((body, simulation.physics.bounds(shape)?)))
    {
        all.entry(body).and_modify(|known| *known = known.union(bounds)).or_insert(bounds);
    }
    all
}

/// Checks the entities that are not in `seen`, and adds them to it.
pub(super) fn check_new(simulation: &Simulation, seen: &mut HashSet<Entity>, findings: &mut Findings) {
    let new: HashSet<Entity> =
        simulation.world.iter().map(|entity| entity.entity()).filter(|&entity| seen.insert(entity)).collect();
    if !new.is_empty() {
        let shapes: Vec<_> = shapes(simulation).filter(|(shape, _)| new.contains(shape)).collect();
        starts_inside(simulation, &shapes, findings);
        wrong_units(simulation, &shapes, findings);
        mass_ratios(simulation, findings);
    }
}

fn starts_inside(simulation: &Simulation, shapes: &[(Entity, Entity)], findings: &mut Findings) {
    let Simulation { world, physics, .. } = simulation;
    let meshes = enclosed::meshes(simulation);
    for &(shape, body) in shapes.iter().filter(|(_, body)| is_mover(world, *body)) {
        let size = physics.bounds(shape).map_or(f32::INFINITY, |bounds| bounds.size().max_element());
        let deepest = physics.penetrations(shape).into_iter().find(|hit| !is_one_way(world, hit.entity));
        if let Some(hit) = deepest.filter(|hit| hit.depth > HARMLESS_DEPTH.min(size / 10.0)) {
            let depth = number(hit.depth);
            let other = name_of(physics, hit.entity);
            let direction = vector(hit.normal);
            let message = format!(
                "It starts {depth} m inside `{other}`, and will be thrown out. Move it that far along {direction}, or \
                 give the two layers that do not meet."
            );
            findings.add(physics, body, "starts_inside", message);
        } else if let Some(mesh) = enclosed::enclosing_mesh(simulation, shape, &meshes) {
            let message = format!(
                "It starts wholly inside `{}`, whose triangles are solid only from outside, so it will fall through \
                 them. Move it out; or, if the mesh is a room, flip its faces to look inwards.",
                name_of(physics, mesh)
            );
            findings.add(physics, body, "starts_inside", message);
        }
    }
}

fn mass_ratios(Simulation { world, physics, .. }: &Simulation, findings: &mut Findings) {
    let body_and_mass = |end: Entity| {
        let entity = physics.body_of(end).unwrap_or(end);
        let body = world.get::<&RigidBody>(entity).ok().filter(|body| body.kind == BodyKind::Dynamic)?;
        Some((entity, body.total_mass()))
    };
    for (entity, joint) in world.query::<(Entity, &Joint)>().iter() {
        let (Some(a), Some(b)) = (body_and_mass(joint.a), joint.b.and_then(body_and_mass)) else { continue };
        let ((light, small), (heavy, large)) = if a.1 < b.1 { (a, b) } else { (b, a) };
        let ratio = (large / small).round();
        if ratio >= MAX_MASS_RATIO {
            let joint = name_of(physics, entity);
            let heavy = name_of(physics, heavy);
            let message = format!(
                "The joint `{joint}` ties it to `{heavy}`, which is {} times as heavy, so the joint may stretch. \
                 Give it a mass of {} kg or more, or make `{heavy}` lighter.",
                number(ratio),
                number(large / 20.0),
            );
            findings.add(physics, light, "mass_ratio", message);
        }
    }
}

fn wrong_units(Simulation { world, physics, .. }: &Simulation, shapes: &[(Entity, Entity)], findings: &mut Findings) {
    for &(shape, body) in shapes {
        let Some(size) = physics.bounds(shape).map(|bounds| bounds.size().max_element()) else { continue };
        let [min, max] = if is_mover(world, body) { MOVER_SIZES } else { SCENERY_SIZES };
        let remedy = match size {
            size if size > max => "If it was made in centimetres, give it `scale = 0.01`; in millimetres, 0.001.",
            size if size < min => "It may have been scaled down twice; a `scale` of 100 or 1000 would undo that.",
            _ => continue,
        };
        let message = format!("It is {} m across, and units are metres. {remedy}", number(size));
        findings.add(physics, shape, "wrong_units", message);
    }
}
