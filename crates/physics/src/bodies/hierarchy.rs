//! Passes poses, scales and ownership from parents to children.

use super::{Bodies, Dirty, Id, Node, Packed, Pose, ReleaseJoints, active_set, actors, shapes};
use crate::{BodyKind, Transform};

/// Each list is empty between calls.
#[derive(Default)]
pub(super) struct WorkLists {
    /// The nodes that the simulation has moved and that have a parent or children.
    pub moved: Vec<Id>,
    /// The stack of [`propagate_edits`].
    edited: Vec<(Id, Inherited)>,
    /// The stack of [`propagate_moves`].
    descendants: Vec<Id>,
}

/// What has happened to a node's ancestors.
#[derive(Clone, Copy, Default)]
struct Inherited {
    /// The parent's world transform has changed.
    moved: bool,
    /// That move is a kinematic body's, and takes the whole step.
    smooth: bool,
    teleported: bool,
    /// That move is a controller's turn on the spot. Actors are teleported with it, but it is drawn as smooth motion.
    turned: bool,
    /// The transform from the owning body down to the parent has changed.
    rearranged: bool,
}

/// Works out the world transform and the owner of each node below an edit, and marks what follows from them.
pub(super) fn propagate_edits(bodies: &mut Bodies) {
    let is_edited = |bodies: &Bodies, id: Id| {
        bodies.nodes.get(id).is_some_and(|node| node.dirty.intersects(Dirty::TRANSFORM | Dirty::ROLE))
    };
    for index in 0..bodies.pending.dirty.len() {
        let id = bodies.pending.dirty[index];
        if is_edited(bodies, id) {
            let highest = bodies.nodes.ancestors(id).filter(|&above| is_edited(bodies, above)).last();
            bodies.pending.hierarchy.edited.push((highest.unwrap_or(id), Inherited::default()));
        }
        while let Some((id, inherited)) = bodies.pending.hierarchy.edited.pop() {
            let passed_on = update_node(bodies, id, inherited);
            bodies.pending.hierarchy.edited.extend(bodies.nodes[id].children.iter().map(|&child| (child, passed_on)));
        }
    }
}

/// Returns what the node's children inherit.
fn update_node(bodies: &mut Bodies, id: Id, inherited: Inherited) -> Inherited {
    let tick = bodies.tick();
    let node = &bodies.nodes[id];
    let dirty = node.dirty;
    let is_body = node.kind().is_some();
    let placed = node.parts.transform.is_some();
    let parent = node.parts.parent.map(|parent| &bodies.nodes[parent]).filter(|parent| parent.placed);
    let owner = if is_body { Some(id) } else { parent.and_then(|parent| parent.owner) }.filter(|_| placed);
    // A body's world pose is the truth and its local one is derived, so the local one is read only after a real change.
    let world = match node.parts.local() {
        Some(local) if inherited.moved || dirty.intersects(Dirty::TRANSFORM) => match parent {
            Some(parent) => (parent.world * local).clamped(),
            None => local.clamped(),
        },
        _ => node.world,
    };

    let teleported = inherited.teleported || dirty.intersects(Dirty::TELEPORTED) || !node.placed;
    let follows_target = node.kind() == Some(BodyKind::Kinematic) && node.parts.controller().is_none();
    let smooth = !teleported && if is_body { follows_target } else { inherited.smooth };
    let moved = world != node.world || placed != node.placed || dirty.intersects(Dirty::TELEPORTED);
    let turns =
        if node.moves_itself() { !inherited.moved && turns_on_the_spot(node, &world) } else { inherited.turned };
    let turned = turns && node.placed && !dirty.intersects(Dirty::TELEPORTED);
    let moved_within_body = owner.is_some() && !is_body && (inherited.rearranged || dirty.intersects(Dirty::TRANSFORM));
    let rearranged = dirty.intersects(Dirty::ROLE)
        || owner != node.owner
        || placed != node.placed
        || world.scale != node.world.scale
        || moved_within_body;
    if owner != node.owner {
        // This cannot wait: the actor that has the shapes may be gone or moved by the time that they are attached anew.
        shapes::detach(bodies, id);
    }

    let node = &mut bodies.nodes[id];
    node.dirty.remove(Dirty::TRANSFORM | Dirty::ROLE);
    if node.dirty.is_empty() && !dirty.is_empty() {
        // The node is in the dirty list already, and a later mark must not add it again.
        node.dirty = Dirty::FEATURES;
    }
    node.owner = owner;
    node.placed = placed;
    if moved {
        node.set_world(world, tick, smooth || turned);
        bodies.mark(id, if smooth { Dirty::MOVED } else { Dirty::MOVED | Dirty::TELEPORTED });
        bodies.nodes[id].dirty.set(Dirty::TURNED, turned);
    }
    if rearranged {
        bodies.mark(id, Dirty::SHAPE);
    }
    Inherited { moved, smooth, teleported: teleported || (moved && is_body && !follows_target), turned, rearranged }
}

/// Whether a node has a controller, and `world` gives it another rotation but, within rounding, the same position.
fn turns_on_the_spot(node: &Node, world: &Transform) -> bool {
    let rounding = 1e-6 * node.world.position.length().max(100.0);
    node.parts.controller().is_some()
        && world.rotation != node.world.rotation
        && world.position.abs_diff_eq(node.world.position, rounding)
}

/// Takes the children off a node that is being removed, and leaves them where they are in the world.
pub(super) fn orphan_children(bodies: &mut Bodies, id: Id, release_joints: ReleaseJoints<'_>) {
    if bodies.nodes[id].children.is_empty() {
        return;
    }
    // The shapes below the node must be found while they are still below it.
    actors::detach_subtree(bodies, id, release_joints);
    let parent_world = bodies.nodes[id].placed.then_some(bodies.nodes[id].world);
    for child in std::mem::take(&mut bodies.nodes[id].children) {
        let node = &mut bodies.nodes[child];
        node.parts.parent = None;
        if node.placed && !node.dirty.intersects(Dirty::TRANSFORM) {
            node.parts.transform = Some(Packed::of(node.world));
        } else if let (Some(parent_world), Some(local)) = (parent_world, node.parts.local()) {
            node.parts.transform = Some(Packed::of((parent_world * local).clamped()));
        }
        bodies.mark(child, Dirty::TRANSFORM | Dirty::ROLE);
        bodies.output.orphans.push(child);
    }
}

/// Takes the descendants of the nodes that the simulation moved along with them, and updates the local transforms.
pub(super) fn propagate_moves(bodies: &mut Bodies) {
    for index in 0..bodies.pending.hierarchy.moved.len() {
        let root = bodies.pending.hierarchy.moved[index];
        let regions_before = bodies.sleep.wake_regions.len();
        move_descendants(bodies, root);
        if bodies.sleep.wake_regions.len() > regions_before && is_nearly_still(bodies, root) {
            // What the body carries would otherwise wake it again in every step.
            bodies.sleep.wake_regions.truncate(regions_before);
        }
    }
    while let Some(id) = bodies.pending.hierarchy.moved.pop() {
        derive_local(bodies, id);
    }
}

/// A descendant that moves itself stays where it is, and only gets a new local transform.
fn move_descendants(bodies: &mut Bodies, root: Id) {
    let tick = bodies.tick();
    bodies.pending.hierarchy.descendants.extend(&bodies.nodes[root].children);
    while let Some(id) = bodies.pending.hierarchy.descendants.pop() {
        let node = &bodies.nodes[id];
        let (Some(local), Some(parent)) = (node.parts.local(), node.parts.parent) else { continue };
        if node.moves_itself() {
            bodies.pending.hierarchy.moved.push(id);
            bodies.output.changed.push(id);
            continue;
        }
        // The scale cannot have changed, and working it out again could change its last bit.
        let world = (bodies.nodes[parent].world * local).clamped().with_scale(node.world.scale);
        bodies.nodes[id].set_world(world, tick, true);
        bodies.output.note_move(id);
        active_set::activate(bodies, id);
        actors::update_pose(bodies, id, false);
        bodies.pending.hierarchy.descendants.extend(&bodies.nodes[id].children);
    }
}

/// Whether a node is a dynamic body that is slow enough to fall asleep.
fn is_nearly_still(bodies: &Bodies, id: Id) -> bool {
    let limit = bodies.settings.solver.sleep_speed;
    let body = bodies.nodes[id].dynamic();
    body.is_some_and(|body| body.can_sleep && body.velocity.length() < limit && body.angular_velocity.length() < limit)
}

/// Sets a node's local pose from its world pose.
fn derive_local(bodies: &mut Bodies, id: Id) {
    let node = &bodies.nodes[id];
    let Some(parent) = node.parts.parent.map(|parent| &bodies.nodes[parent]) else { return };
    let pose = if parent.placed { node.world.relative_to(&parent.world).clamped() } else { node.world };
    if let Some(local) = &mut bodies.nodes[id].parts.transform {
        local.pose = Pose::of(&pose);
    }
}
