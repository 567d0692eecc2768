//! Keeps what is far from anything awake out of the scene that an exact run rebuilds at each checkpoint.
//!
//! Static actors and sleepers wait in the [query-only scene](px::QueryScene). Before each step, all that a body could
//! touch in that step is activated: moved into the simulated scene. Which actors those are, and their order, follow from
//! the last checkpoint and the changes since, and from nothing else. So a restored run has the same scene as the original.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{Bodies, Dirty, Dormant, Id, Node};
use crate::tuning::active_set::{MARGIN, MAX_SLACK, MIN_INERT_NODES, MIN_SLACK, SLACK_STEPS};
use crate::{Aabb, px};

#[derive(Default)]
pub(super) struct ActiveSet {
    /// The states that the dormant nodes were built from.
    pub dormant: Dormant,
    /// While a snapshot is being built: those of its nodes that are inert. The features hear of none of them.
    pub restored_inert: Option<FxHashSet<Id>>,
    /// The static actors that have been activated.
    pub activated_statics: Vec<Id>,
    /// Each dynamic or kinematic actor in the simulated scene, and the region around it in which all is activated.
    movers: BTreeMap<Id, Option<Surroundings>>,
    /// The sleepers that have been activated, and whose own surroundings have not.
    activated_sleepers: Vec<Id>,
    due: Vec<Id>,
    found: Vec<Id>,
}

#[derive(Clone, Copy)]
struct Surroundings {
    region: Aabb,
    /// The radius of a sphere about the body's position that holds the body.
    radius: f32,
}

impl ActiveSet {
    pub fn movers(&self) -> impl Iterator<Item = Id> {
        self.movers.keys().copied()
    }

    pub fn is_restoring(&self) -> bool {
        self.restored_inert.is_some()
    }

    pub fn is_restored_inert(&self, id: Id) -> bool {
        self.restored_inert.as_ref().is_some_and(|inert| inert.contains(&id))
    }

    /// Has the surroundings of every mover searched again before the next step.
    pub fn forget_surroundings(&mut self) {
        self.movers.values_mut().for_each(|surroundings| *surroundings = None);
    }
}

fn can_move(actor: &px::Actor) -> bool {
    actor.kind() != px::ActorKind::Static
}

fn is_query_only(node: &Node) -> bool {
    node.actor.as_ref().is_some_and(px::Actor::is_query_only)
}

/// Moves a node's actor into the simulated scene, if it is in the query-only one.
#[inline]
pub(super) fn activate(bodies: &mut Bodies, id: Id) {
    if !(bodies.scene.has_query_scene() && bodies.nodes.get(id).is_some_and(is_query_only)) {
        return;
    }
    // A static actor is unchanged when it goes back, so this does not count as a write of its node.
    let Some(actor) = bodies.nodes.actor_mut(id) else { return };
    bodies.scene.activate(actor);
    if can_move(actor) {
        bodies.nodes.note_write(id);
        bodies.active_set.movers.insert(id, None);
        bodies.active_set.activated_sleepers.push(id);
    } else {
        bodies.active_set.activated_statics.push(id);
    }
}

/// Activates a node's actor if it is a dynamic one.
#[inline]
pub(super) fn activate_sleeper(bodies: &mut Bodies, id: Id) {
    if bodies.scene.has_query_scene() && bodies.nodes.get(id).is_some_and(|node| node.dynamic().is_some()) {
        activate(bodies, id);
    }
}

/// Activates the edited sleepers, since an actor in the query-only scene cannot take a velocity.
pub(super) fn activate_edited(bodies: &mut Bodies) {
    if bodies.scene.has_query_scene() {
        bodies.for_each_dirty(Dirty::all(), activate_sleeper);
    }
}

/// Puts the new actors that are static or inert in the query-only scene, which is made once there are enough of them.
pub(super) fn store_new_scenery(bodies: &mut Bodies) {
    let may_start = bodies.settings.exact && !bodies.scene.has_query_scene() && !bodies.active_set.is_restoring();
    if may_start && bodies.pending.dirty.len() >= MIN_INERT_NODES {
        let actors = bodies.pending.dirty.iter().filter_map(|&id| bodies.nodes.get(id)?.actor.as_ref());
        if actors.filter(|actor| !actor.in_scene() && !can_move(actor)).count() >= MIN_INERT_NODES {
            start_query_scene(bodies);
        }
    }
    bodies.scene.add_to_query_scene(|add| {
        for &id in &bodies.pending.dirty {
            let Some(actor) = bodies.nodes.actor_mut(id) else { continue };
            if !can_move(actor) || bodies.active_set.is_restored_inert(id) {
                add(actor);
            }
        }
    });
}

fn start_query_scene(bodies: &mut Bodies) {
    // If none can be made, the simulated scene goes on holding everything.
    let Ok(query_scene) = px::QueryScene::new(bodies.workers()) else { return };
    bodies.scene.replace_query_scene(Some(query_scene));
    bodies.nodes.track_writes(0..bodies.nodes.end());
    let movers = bodies.nodes.iter().filter(|(_, node)| node.actor.as_ref().is_some_and(can_move));
    bodies.active_set.movers.extend(movers.map(|(id, _)| (id, None)));
}

/// Takes note of the edited nodes, once all actors are in a scene.
pub(super) fn update_edited(bodies: &mut Bodies) {
    if !bodies.scene.has_query_scene() {
        return;
    }
    let mut scenery_has_changed = false;
    bodies.for_each_dirty(Dirty::all(), |bodies, id| {
        // A joint needs both of its actors in the simulated scene.
        let ends = bodies.nodes[id].parts.joint.as_deref().map(|record| record.ends());
        for end in ends.into_iter().flatten() {
            activate(bodies, bodies.body_of(end));
        }
        let body = bodies.body_of(id);
        if !bodies.joints_at(id).is_empty() {
            activate(bodies, body);
        }

        let dirty = bodies.nodes[id].dirty;
        let is_mover = bodies.nodes[body].actor.as_ref().is_some_and(can_move);
        if is_query_only(&bodies.nodes[body]) {
            scenery_has_changed |= dirty.intersects(Dirty::MOVED | Dirty::SHAPE);
        } else if is_mover && dirty.intersects(Dirty::TELEPORTED | Dirty::SHAPE | Dirty::MASS) {
            bodies.active_set.movers.insert(body, None);
        }
    });
    if scenery_has_changed {
        bodies.active_set.forget_surroundings();
    }
}

/// Activates all that the movers could touch in the coming step.
/// It calls `node_changed` for each node of a sleeper that has been activated.
pub(super) fn activate_surroundings(bodies: &mut Bodies, mut node_changed: impl FnMut(&Bodies, Id)) {
    if !bodies.scene.has_query_scene() {
        return;
    }
    let ActiveSet { movers, due, .. } = &mut bodies.active_set;
    movers.retain(|&id, _| bodies.nodes.get(id).is_some_and(|node| node.actor.as_ref().is_some_and(can_move)));
    due.extend(movers.keys());
    for index in 0..bodies.active_set.due.len() {
        activate_around(bodies, bodies.active_set.due[index]);
    }
    bodies.active_set.due.clear();
    // A sleeper that is woken during the step needs what it lies on.
    while let Some(id) = bodies.active_set.activated_sleepers.pop() {
        if bodies.active_set.movers.contains_key(&id) {
            activate_around(bodies, id);
            bodies.nodes.members(id, &mut |member, _| node_changed(bodies, member));
        }
    }
}

/// How far a kinematic body goes in the coming step.
fn kinematic_travel(bodies: &Bodies, node: &Node) -> f32 {
    node.world.position.distance(node.world_before(bodies.tick()).position)
}

/// Activates what one mover could touch.
fn activate_around(bodies: &mut Bodies, id: Id) {
    let node = &bodies.nodes[id];
    let old = bodies.active_set.movers[&id];
    let body = node.dynamic();
    let stays_put = body.is_some_and(|body| body.sleeping);
    if stays_put && old.is_some() {
        return;
    }
    let position = node.world.position;
    let point = Aabb { min: position, max: position };
    let bounds = std::cell::LazyCell::new(|| bodies.bounds_with_sensors(id).map_or(point, |own| own.union(point)));
    let radius = old.map_or_else(|| (bounds.max - position).max(position - bounds.min).length(), |old| old.radius);
    let travel = body.map_or_else(|| kinematic_travel(bodies, node), |body| body.velocity.length() * bodies.dt());
    // PhysX finds contacts where a dynamic body stands as the step begins.
    let ahead = if body.is_some() { 0.0 } else { travel };
    let margin = bodies.settings.contact_distance() + MARGIN + 1e-6 * position.abs().max_element();
    let needed = point.grown(radius + margin + ahead);
    if old.is_some_and(|old| old.region.union(needed) == old.region) {
        return;
    }
    let slack = (MIN_SLACK + SLACK_STEPS * travel).min(MAX_SLACK);
    let region = if stays_put { bounds.grown(margin) } else { needed.grown(slack) };
    let meets_statics = body.is_some();
    bodies.active_set.movers.insert(id, Some(Surroundings { region, radius }));

    let Some(query_scene) = bodies.scene.query_scene() else { return };
    query_scene.visit(region.grown(0.1 * margin), px::QueryMask::SOLIDS, |other| {
        let counts = meets_statics || bodies.nodes.owning_body(other).dynamic().is_some();
        // The query also shows some shapes that are only near, and which those are depends on its tree.
        if counts && bodies.nodes.bounds(other).is_some_and(|bounds| bounds.intersects(region)) {
            bodies.active_set.found.push(bodies.nodes.body_of(other));
        }
    });
    bodies.active_set.found.sort_unstable();
    for index in 0..bodies.active_set.found.len() {
        activate(bodies, bodies.active_set.found[index]);
    }
    bodies.active_set.found.clear();
}
