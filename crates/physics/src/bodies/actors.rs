//! Keeps each node's PhysX actor as its components say.

use glam::Vec3;

use super::{Bodies, Dirty, Id, Node, ReleaseJoints, Settings, damping, shapes, sleep};
use crate::{BodyKind, BodyProperties, limits, px};

/// Gives a node the kind of actor that it needs, or none.
pub(super) fn update_kind(bodies: &mut Bodies, id: Id, release_joints: ReleaseJoints<'_>) {
    let node = &bodies.nodes[id];
    let is_lone_collider = node.parts.collider.is_some() && node.owner.is_none();
    let kind = node.kind().or(is_lone_collider.then_some(BodyKind::Static));
    let wanted = kind.filter(|_| node.placed && !node.is_disabled()).map(actor_kind);
    if wanted == node.actor.as_ref().map(px::Actor::kind) {
        return;
    }
    remove(bodies, id, release_joints);
    let node = &mut bodies.nodes[id];
    node.actor = wanted.map(|kind| px::Actor::new(id, kind, &node.world));
    if node.parts.body.is_some_and(|body| body.sleeping) {
        bodies.sleep.changes.push(id);
    }
    bodies.mark(id, Dirty::BODY | Dirty::MASS);
}

/// Releases a node's actor, if it has one.
pub(super) fn remove(bodies: &mut Bodies, id: Id, release_joints: ReleaseJoints<'_>) {
    if bodies.nodes[id].actor.is_none() {
        return;
    }
    detach_subtree(bodies, id, release_joints);
    bodies.stepping.removed_actors += 1;
    bodies.sleep.stop_timer(id);
    bodies.locks.remove(id);
    let node = &mut bodies.nodes[id];
    node.actor = None;
    node.local_centre = Vec3::ZERO;
}

/// Takes the shapes and joints of a node, and of the descendants that share its actor, off that actor.
pub(super) fn detach_subtree(bodies: &mut Bodies, id: Id, release_joints: ReleaseJoints<'_>) {
    let mut waiting = vec![id];
    while let Some(member) = waiting.pop() {
        waiting.extend(bodies.nodes[member].children.iter().filter(|&&child| bodies.nodes[child].actor.is_none()));
        shapes::detach(bodies, member);
        release_joints(bodies, member);
        bodies.mark(member, Dirty::SHAPE);
    }
}

/// Brings an actor to its node's pose. A kinematic one gets there in the next step, unless it must `teleport`.
pub(super) fn update_pose(bodies: &mut Bodies, id: Id, teleport: bool) {
    let node = &mut bodies.nodes[id];
    let Some(actor) = node.actor.as_mut().filter(|actor| actor.in_scene()) else { return };
    let after = node.world;
    if actor.kind() == px::ActorKind::Kinematic && !teleport {
        let before = (bodies.sleep.has_resting && bodies.sleep.has_regions).then(|| actor.pose());
        actor.set_kinematic_target(&after);
        bodies.stepping.targeted.push(id);
        if let Some(before) = before {
            sleep::wake_within_regions(bodies, id, [before, after]);
        }
    } else {
        let before = actor.pose();
        if actor.kind() == px::ActorKind::Static {
            bodies.shapes.static_edits += 1;
        }
        actor.teleport(&after);
        bodies.wake(id);
        sleep::wake_around_teleport(bodies, id, [before, after]);
    }
}

/// Gives an actor the settings and the velocity of its body, and wakes it.
pub(super) fn configure(bodies: &mut Bodies, id: Id) {
    let node = &mut bodies.nodes[id];
    let (Some(body), Some(actor)) = (&node.parts.body, &mut node.actor) else { return };
    actor.configure(&px::BodyDesc {
        // Gravity at any other scale comes as an acceleration in each step.
        gravity: body.gravity_scale == 1.0,
        max_speed: body.max_speed.unwrap_or(limits::SPEED),
        locks: body.lock.0,
    });
    if !actor.is_dynamic() {
        return;
    }
    let BodyProperties { velocity, angular_velocity, .. } = *body;
    node.set_velocity(velocity, angular_velocity);
    set_drag(node, bodies.stepping.dt);
    bodies.stepping.note_velocity(velocity);
    bodies.output.changed.push(id);
    bodies.wake(id);
}

/// Gives a node's actor the damping that comes to its body's drag over a step of `dt`.
pub(super) fn set_drag(node: &mut Node, dt: f32) {
    if let (Some(body), Some(actor)) = (&node.parts.body, &mut node.actor) {
        actor.set_damping(damping(body.drag, dt), damping(body.angular_drag, dt));
    }
}

/// Gives a node's actor the most iterations that the config, its joints or its overrides ask for.
pub(super) fn set_solver(node: &mut Node, settings: &Settings) {
    let Some(actor) = &mut node.actor else { return };
    let asked = node.joint_iterations.max(node.overrides.iterations);
    actor.set_iterations(settings.iterations().max(asked.into()), settings.solver.velocity_iterations);
    actor.set_depenetration(node.overrides.depenetration);
}

fn actor_kind(kind: BodyKind) -> px::ActorKind {
    match kind {
        BodyKind::Dynamic => px::ActorKind::Dynamic,
        BodyKind::Static => px::ActorKind::Static,
        BodyKind::Kinematic => px::ActorKind::Kinematic,
    }
}
