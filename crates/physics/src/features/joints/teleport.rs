//! Moves a whole jointed group when the game teleports one of its bodies.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::Vec3;

use super::model::{Distance, DistanceKind, ModelKind};
use super::relative_pose::RelativePose;
use super::{Joints, lower};
use crate::Transform;
use crate::bodies::{Bodies, Id, JointRecord, Pose};
use crate::tuning::joints::MAX_ERROR;

/// The rigid motion, in world space, that each body has yet to make. It is the identity for one that the game moved.
type Moves = BTreeMap<Id, Transform>;

impl Joints {
    /// Notes where a jointed body is. Call this before the game gives the node another transform.
    pub fn note_teleport(&mut self, bodies: &Bodies, id: Id) {
        if !bodies.has_joints() || bodies[id].dynamic().is_none() {
            return;
        }
        // A disabled end may yet be enabled before the step.
        let mut has_joint = false;
        bodies.all_joints_of(id, |_| has_joint = true);
        if has_joint {
            self.teleported.entry(id).or_insert(Pose::of(&bodies[id].world));
        }
    }

    /// Moves the bodies that are jointed to teleported ones.
    /// This waits for the step, since only then has the game moved all the bodies that it means to.
    pub(super) fn follow_teleports(&mut self, bodies: &mut Bodies) {
        let teleported = std::mem::take(&mut self.teleported);
        let mut moves: Moves = teleported.keys().map(|&id| (id, Transform::IDENTITY)).collect();
        for (&id, old_pose) in &teleported {
            let Some(node) = bodies.get(id).filter(|node| node.dynamic().is_some()) else { continue };
            let motion = node.world.rigid() * Transform::IDENTITY.relative_to(&old_pose.with_scale(Vec3::ONE));
            self.forget_twists(bodies, id);
            add_followers(bodies, id, motion, &mut moves);
        }
        for (id, motion) in moves {
            if !teleported.contains_key(&id) {
                move_body(bodies, id, motion);
            }
        }
    }

    /// After a teleport, the last twist of a body's joints says nothing of the next.
    fn forget_twists(&mut self, bodies: &Bodies, body: Id) {
        bodies.joints_of(body, |joint| {
            if let Some(constraint) = self.constraints.get_mut(&joint) {
                constraint.model_mut().memory.twist = None;
            }
        });
    }
}

/// Gives `motion` to every body that is connected to `root` by joints that would otherwise be torn open.
/// If that would tear a joint from something immovable, no body follows, and the joints pull `root` back.
fn add_followers(bodies: &Bodies, root: Id, motion: Transform, moves: &mut Moves) {
    // A breadth-first search, in which `group` is also the queue.
    let mut group = vec![root];
    let mut next = 0;
    let mut is_anchored = false;
    while let Some(&body) = group.get(next) {
        next += 1;
        bodies.joints_of(body, |joint| {
            let Some(record) = bodies[joint].parts.joint.as_deref() else { return };
            let ends = lower::dynamic_bodies(bodies, record);
            let end_moves = ends.map(|end| moves.get(&end?).copied());
            if error_after(bodies, record, end_moves) <= MAX_ERROR {
                return;
            }
            is_anchored |= ends.contains(&None);
            for end in ends.into_iter().flatten() {
                if let Entry::Vacant(entry) = moves.entry(end) {
                    entry.insert(motion);
                    group.push(end);
                }
            }
        });
    }
    if is_anchored {
        for follower in &group[1..] {
            moves.remove(follower);
        }
    }
}

/// How many metres the anchors would be from where the joint allows them, after these moves of its ends.
fn error_after(bodies: &Bodies, record: &JointRecord, end_moves: [Option<Transform>; 2]) -> f32 {
    let Some(binding) = &record.binding else { return 0.0 };
    let (kind, frame_rotation) = lower::model_kind(&record.joint, binding);
    let frame_rotation = Transform::IDENTITY.with_rotation(frame_rotation);
    let frames = lower::world_frames(bodies, record, binding);
    let moved_frames = [0, 1].map(|side| end_moves[side].unwrap_or_default() * frames[side] * frame_rotation);
    let translation = RelativePose::of(moved_frames).translation;
    match kind {
        ModelKind::Distance(Distance { length, min_length, kind }) => match kind {
            DistanceKind::Rod => (translation.length() - length).abs(),
            DistanceKind::Rope => (translation.length() - length).max(min_length - translation.length()),
            DistanceKind::Spring(_) => 0.0,
        },
        ModelKind::SixAxes(joint) => joint.linear_error(translation).length(),
        ModelKind::Machine(_) => 0.0,
    }
}

/// Applies a rigid motion in world space to a body's local transform, and keeps its scale.
fn move_body(bodies: &mut Bodies, id: Id, motion: Transform) {
    let node = &bodies[id];
    let world = (motion * node.world).clamped().with_scale(node.world.scale);
    let parent = node.parts.parent.and_then(|parent| bodies.get(parent)).filter(|parent| parent.placed);
    let local = parent.map_or(world, |parent| world.relative_to(&parent.world).clamped());
    let scale = node.parts.local().map_or(local.scale, |old| old.scale);
    bodies.set_transform(id, Some(local.with_scale(scale)));
}
