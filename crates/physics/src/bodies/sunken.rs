//! Lifts a body out of a heightfield or a closed mesh that its centre has come to lie in.
//!
//! PhysX makes no contact with a triangle from behind, so such a body would fall through the world. No motion takes a
//! body there. It is found when it is spawned or teleported, or when the surface is edited.

use glam::Vec3;

use super::{Bodies, Dirty, Id, Node};
use crate::{Aabb, Shape, Transform, px};

/// Whether a node's collider is triangles that enclose a solid.
pub(super) fn is_solid_surface(node: &Node) -> bool {
    node.attached.as_ref().is_some_and(|attached| {
        let is_one_sided = matches!(&attached.shapes[..], [(only, _)] if !only.is_convex() && !only.is_two_sided);
        is_one_sided && !attached.collider.one_way
    })
}

fn is_heightfield(node: &Node) -> bool {
    node.attached.as_ref().is_some_and(|attached| matches!(attached.collider.shape, Shape::Heightfield(_)))
}

/// Looks for sunken bodies at a collider that has just been attached or teleported.
pub(super) fn note_placed(bodies: &mut Bodies, id: Id) {
    let is_surface = is_solid_surface(&bodies[id]);
    // A kinematic surface that travels to its new pose is swept.
    let travels = !bodies.owning_body(id).is_static() && !bodies[id].dirty.intersects(Dirty::SHAPE | Dirty::TELEPORTED);
    if (is_surface && travels) || (!is_surface && bodies.owning_body(id).dynamic().is_none()) {
        return;
    }
    let Some(bounds) = bodies.bounds(id) else { return };
    let mut sunken = std::mem::take(&mut bodies.stepping.sunken);
    // A surface may have been moved wholly over the bodies that lay on it.
    let region = if is_surface { bounds.grown(bounds.size().max_element()) } else { bounds };
    let among = if is_surface { px::QueryFlags::MOVING } else { px::QueryFlags::all() };
    bodies.for_each_collider_in(region, among, px::QueryMask::SOLIDS, |other, _| {
        let [collider, surface] = if is_surface { [other, id] } else { [id, other] };
        let body = bodies.body_of(collider);
        if !is_solid_surface(&bodies[surface]) || !bodies.may_collide(collider, surface) {
            return;
        }
        // A body that is wholly under a heightfield may be in a cave.
        let lay_on_it = || bodies.graph.contacts.of(body).iter().any(|edge| edge.other.collider == surface);
        let cuts_it = || bodies.solids(surface).any(|mesh| bodies.solids(collider).any(|own| mesh.overlaps(&own)));
        let counts = || !is_heightfield(&bodies[surface]) || lay_on_it() || cuts_it();
        if way_out(bodies, body, surface).is_some() && counts() {
            sunken.push([body, surface]);
        }
    });
    sunken.sort_unstable();
    sunken.dedup();
    bodies.stepping.sunken = sunken;
}

/// Notes a body that lay on the collider `surface` before that was edited, if it is now under it.
pub(super) fn note_covered(bodies: &mut Bodies, body: Id, surface: Id) {
    if way_out(bodies, body, surface).is_some() {
        bodies.stepping.sunken.push([body, surface]);
    }
}

/// Lifts the bodies that have been noted, and those that lie on them.
pub(super) fn lift(bodies: &mut Bodies) {
    let mut waiting: Vec<([Id; 2], Vec3)> = bodies.stepping.sunken.drain(..).map(|ids| (ids, Vec3::ZERO)).collect();
    let mut next = 0;
    while let Some(&([body, surface], shift_below)) = waiting.get(next) {
        next += 1;
        let own_shift = way_out(bodies, body, surface).unwrap_or_default();
        // A body that has been lifted once is outside, and is not lifted again for another neighbour.
        if own_shift == Vec3::ZERO {
            continue;
        }
        let shift = if shift_below.length() > own_shift.length() { shift_below } else { own_shift };
        let pose = Transform { position: bodies[body].world.position + shift, ..bodies[body].world.rigid() };
        bodies.wake(body);
        bodies.correct_pose(body, pose.clamped());
        // The bound ends the search, should rounding leave a body inside.
        if waiting.len() < 8 * bodies.len() {
            let neighbours = bodies.graph.contacts.of(body).iter().filter(|edge| edge.other.is_dynamic);
            waiting.extend(neighbours.map(|edge| ([edge.other.body, surface], shift)));
        }
    }
    bodies.propagate_transforms();
}

/// The move that takes a dynamic body out of a solid surface. `None` unless its centre is inside.
fn way_out(bodies: &Bodies, body: Id, surface: Id) -> Option<Vec3> {
    let node = bodies.get(surface).filter(|node| is_solid_surface(node))?;
    let centre = bodies.get(body).filter(|body| body.dynamic().is_some())?.centre();
    let mesh = bodies.solids(surface).next()?;
    let mesh_bounds = mesh.bounds();
    if !is_heightfield(node) && !mesh_bounds.intersects(Aabb { min: centre, max: centre }) {
        return None;
    }
    let direction =
        if is_heightfield(node) { node.up() } else { (mesh.nearest(centre)?.point - centre).try_normalize()? };

    // A ray sees only front faces. One that comes back from the next empty space finds the face that the centre is behind.
    let beyond = mesh_bounds.center().distance(centre) + mesh_bounds.size().length();
    let empty_space = mesh.ray(centre, direction, beyond).map_or(beyond, |hit| 0.999 * hit.distance);
    let exit = mesh.ray(centre + direction * empty_space, -direction, empty_space)?;

    let bounds = bodies.body_bounds(body)?;
    let extent_behind = (centre - bounds.center()).dot(direction) + bounds.half_size().dot(direction.abs());
    Some(direction * ((exit.point - centre).dot(direction) + extent_behind))
}
