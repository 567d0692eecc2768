//! Moving, rotating and scaling the selection.

use std::collections::HashSet;

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Filter, Joint, JointKind, Mesh, Parent, Shape, Transform, world_transform};

use super::collider_gizmo::ColliderDrag;
use super::entities::{all_joints, with_descendants};
use super::record::Record;
use super::undo::Edit;
use super::world_axes::WorldVectors;
use super::{Delta, Session};
use crate::draw::Drawables;

/// The selection as it was when a gizmo drag began. Each frame applies the whole drag to this state, so rounding errors
/// do not accumulate.
pub(crate) struct SelectionDrag {
    /// The gizmo's position, which rotations are about.
    origin: Vec3,
    /// The selected entities that have no selected ancestor.
    entities: Vec<DraggedEntity>,
    /// The joints whose anchors move with the selection.
    joints: Vec<(Entity, Joint)>,
    world_vectors: Vec<WorldVectors>,
    /// If this is set, the drag changes only this collider.
    collider: Option<Box<ColliderDrag>>,
}

struct DraggedEntity {
    entity: Entity,
    local: Transform,
    /// The parent's transform in world space.
    parent_pose: Option<Transform>,
}

impl DraggedEntity {
    /// The local transform after the drag. A value that the drag does not change keeps its exact bits, and so its text
    /// in the file.
    fn after(&self, world: &World, motion: RigidMotion, delta: Delta) -> Transform {
        let mut local = self.local;
        let pose = self.parent_pose.map_or(local, |parent| parent * local);
        let position = motion.apply(pose.position);
        let rotation = (motion.rotation * pose.rotation).normalize();
        let moved = Transform { position, rotation, ..pose };
        let new = self.parent_pose.map_or(moved, |parent| moved.relative_to(&parent));
        if moved.position != pose.position {
            local.position = new.position.map(round_off_noise);
        }
        if let Delta::Scale(amount) = delta {
            local.scale = (self.local.scale * amount).map(round_off_noise);
            // Scale about the gizmo, which may be away from the entity's origin.
            let offset = gizmo_offset(world, self.entity);
            if offset != Vec3::ZERO {
                let correction = local.rotation * (offset * (self.local.scale - local.scale));
                local.position = (local.position + correction).map(round_off_noise);
            }
        } else if motion.rotation != Quat::IDENTITY {
            local.rotation = new.rotation;
        }
        local
    }
}

/// Rounds to four decimals where that only removes floating-point noise, as in 0.1 + 0.2.
fn round_off_noise(value: f32) -> f32 {
    let round = (f64::from(value) * 1e4).round() / 1e4;
    if (round - f64::from(value)).abs() < 4e-7 * round.abs() { round as f32 } else { value }
}

/// A rotation about `origin` followed by a translation, in world space. It has no scale, because scaling moves no joint
/// anchor.
#[derive(Clone, Copy)]
struct RigidMotion {
    origin: Vec3,
    rotation: Quat,
    translation: Vec3,
}

impl RigidMotion {
    /// The motion that takes `from` to `to`. `None` if either pose is not finite.
    fn between(from: Transform, to: Transform) -> Option<Self> {
        let rotation = if from.rotation == to.rotation {
            Quat::IDENTITY
        } else {
            (to.rotation * from.rotation.conjugate()).normalize()
        };
        let translation = to.position - from.position;
        let is_finite = rotation.is_finite() && translation.is_finite();
        is_finite.then_some(Self { origin: from.position, rotation, translation })
    }

    fn apply(self, point: Vec3) -> Vec3 {
        let rotated =
            if self.rotation == Quat::IDENTITY { point } else { self.origin + self.rotation * (point - self.origin) };
        rotated + self.translation
    }

    /// Applies the motion to the anchors and axes of `joints`, which hold their values from before the motion.
    fn move_joints(self, edit: &mut Edit, joints: &[(Entity, Joint)]) {
        let anchor = |old: Vec3| {
            let new = self.apply(old);
            if new == old { old } else { new.map(round_off_noise) }
        };
        for (entity, old) in joints {
            edit.change(*entity, |record| match &mut record.joint {
                Some(joint) if joint.kind == JointKind::Pulley => {
                    joint.over_a = anchor(old.over_a);
                    joint.over_b = anchor(old.over_b);
                }
                Some(joint) if joint.kind.has_length() && joint.b.is_none() => joint.anchor_b = anchor(old.anchor_b),
                Some(joint) if joint.kind.has_pivot() => {
                    if old.frame_a.is_none() && old.frame_b.is_none() {
                        joint.anchor = old.anchor.map(anchor);
                        joint.axis = self.rotation * old.axis;
                    }
                    // With no second body, `frame_b` is in world space.
                    if let (Some(frame), Some(old), None) = (&mut joint.frame_b, old.frame_b, joint.b) {
                        frame.position = anchor(old.position);
                        frame.rotation = self.rotation * old.rotation;
                    }
                }
                _ => {}
            });
        }
    }
}

/// Where the gizmo sits in an entity's local space. That is the origin, unless the entity's mesh lies far from the
/// origin, as the pieces of many levels do. Then it is the mesh's centre.
fn gizmo_offset(world: &World, entity: Entity) -> Vec3 {
    let bounds = world.get::<&Mesh>(entity).ok().map(|mesh| mesh.aabb());
    bounds
        .filter(|bounds| bounds.center().length() > bounds.size().length())
        .map_or(Vec3::ZERO, |bounds| bounds.center())
}

impl SelectionDrag {
    /// Captures the selection at the start of a gizmo drag.
    pub fn begin(session: &Session) -> Self {
        let selection = session.marks.unlocked(&session.world, &session.selection);
        let subtree = with_descendants(&session.world, &selection);
        let as_root = |&entity: &Entity| {
            let parent = session.world.get::<&Parent>(entity).ok().map(|parent| parent.0);
            let parent_pose = parent.and_then(|parent| world_transform(&session.world, parent));
            let local = *session.world.get::<&Transform>(entity).ok()?;
            let is_root = parent.is_none_or(|parent| !subtree.contains(&parent));
            is_root.then_some(DraggedEntity { entity, local, parent_pose })
        };
        let origin = pivot(session).map_or(Vec3::ZERO, |(position, _)| position);
        Self {
            origin,
            entities: selection.iter().filter_map(as_root).collect(),
            joints: joints_moved_with(session, &subtree),
            world_vectors: WorldVectors::capture(session, &subtree),
            collider: ColliderDrag::begin(session).map(Box::new),
        }
    }

    /// Applies `delta`, the whole drag so far, to the selection as it was when the drag began.
    pub fn apply(&self, session: &mut Session, delta: Delta) {
        if let Some(collider) = &self.collider {
            return collider.apply(session, delta);
        }
        let (label, rotation, translation) = match delta {
            Delta::Move(amount) => ("Move", Quat::IDENTITY, amount),
            Delta::Rotate(axis, angle) => ("Rotate", Quat::from_axis_angle(axis, angle), Vec3::ZERO),
            Delta::Scale(_) => ("Scale", Quat::IDENTITY, Vec3::ZERO),
        };
        let motion = RigidMotion { origin: self.origin, rotation, translation };
        session.edit(label, |edit| {
            for dragged in &self.entities {
                let local = dragged.after(edit.world(), motion, delta);
                if local.validate().is_ok() {
                    edit.change(dragged.entity, |record| record.transform = Some(local));
                }
            }
            motion.move_joints(edit, &self.joints);
            for vectors in &self.world_vectors {
                vectors.rotate_with_instance(edit);
            }
            None
        });
    }
}

/// The gizmo's position, which is the mean over the selection, and the rotation of the last selected entity.
pub(crate) fn pivot(session: &Session) -> Option<(Vec3, Quat)> {
    if let Some(collider) = ColliderDrag::begin(session) {
        return Some(collider.pivot());
    }
    let pivot_of = |&entity: &Entity| match world_transform(&session.world, entity) {
        Some(pose) => Some((pose.transform_point(gizmo_offset(&session.world, entity)), pose.rotation.normalize())),
        // In a run, a joint's `anchor` is where the joint was bound, not where it is now.
        None if session.is_in_run() => None,
        None => {
            let joint = *session.world.get::<&Joint>(entity).ok()?;
            let anchor = if joint.kind == JointKind::Pulley {
                Some(joint.over_a.midpoint(joint.over_b))
            } else if joint.kind.has_length() {
                joint.b.is_none().then_some(joint.anchor_b)
            } else {
                joint.anchor.or_else(|| Some(world_transform(&session.world, joint.a)?.position))
            };
            Some((anchor?, Quat::from_rotation_arc(Vec3::Y, joint.axis.normalize_or(Vec3::Y))))
        }
    };
    let mut pivots: Vec<_> =
        session.marks.unlocked(&session.world, &session.selection).iter().filter_map(pivot_of).collect();
    pivots.retain(|(position, rotation)| position.is_finite() && rotation.is_finite());
    let &(_, last_rotation) = pivots.last()?;
    let sum: Vec3 = pivots.iter().map(|&(position, _)| position).sum();
    Some((sum / pivots.len() as f32, last_rotation))
}

/// The joints whose anchors move with `subtree`. In a run there are none, because each joint is bound to its bodies.
fn joints_moved_with(session: &Session, subtree: &HashSet<Entity>) -> Vec<(Entity, Joint)> {
    // A door takes its hinge with it, but a lamp leaves its rope's hook on the ceiling.
    let moves_along = |joint: &Joint| {
        joint.kind.has_pivot() && subtree.contains(&joint.a) && joint.b.is_none_or(|b| subtree.contains(&b))
    };
    let mut joints = if session.is_in_run() { Vec::new() } else { all_joints(&session.world) };
    joints.retain(|(entity, joint)| subtree.contains(entity) || moves_along(joint));
    for (_, joint) in joints.iter_mut().filter(|(_, joint)| !subtree.contains(&joint.a) && joint.kind.has_pivot()) {
        joint.anchor = joint.anchor.or(world_transform(&session.world, joint.a).map(|pose| pose.position));
    }
    joints
}

/// Replaces the components of entities, as one undo step. A new position or rotation moves joint anchors too, as a
/// gizmo drag does.
pub(crate) fn set_components(session: &mut Session, records: Vec<(Entity, Record)>) {
    let is_moved = |(entity, new): &&(Entity, Record)| {
        let both = session.world.get::<&Transform>(*entity).ok().zip(new.transform);
        both.is_some_and(|(old, new)| (old.position, old.rotation) != (new.position, new.rotation))
    };
    let moved: Vec<_> = records.iter().filter(is_moved).map(|(entity, _)| *entity).collect();
    edit_with_anchors(session, "Edit", &moved, |edit| {
        for (entity, new) in records {
            edit.change(entity, |record| *record = new);
        }
        None
    });
}

/// Like [`Session::edit`], for `work` that may move or rotate the entities `moved`. Their joints' anchors go with them.
pub(super) fn edit_with_anchors(
    session: &mut Session,
    label: &'static str,
    moved: &[Entity],
    work: impl FnOnce(&mut Edit) -> Option<Vec<Entity>>,
) {
    let subtree = with_descendants(&session.world, moved);
    let with_owner = |(entity, joint): (Entity, Joint)| {
        let owner = if subtree.contains(&joint.a) { joint.a } else { entity };
        Some((owner, world_transform(&session.world, owner)?, (entity, joint)))
    };
    let joints: Vec<_> = joints_moved_with(session, &subtree).into_iter().filter_map(with_owner).collect();
    let world_vectors = WorldVectors::capture(session, &subtree);
    session.edit(label, |edit| {
        let selection = work(edit);
        for (owner, from, joint) in joints {
            let to = world_transform(edit.world(), owner).filter(|to| *to != from);
            if let Some(motion) = to.and_then(|to| RigidMotion::between(from, to)) {
                motion.move_joints(edit, &[joint]);
            }
        }
        for vectors in &world_vectors {
            vectors.rotate_with_instance(edit);
        }
        selection
    });
}

/// Moves the selection down, or up, until its bounding box rests on the surface below.
pub(crate) fn drop_selection(session: &mut Session, drawables: &mut Drawables) {
    let subtree = with_descendants(&session.world, &session.selection);
    let bounds = drawables.bounds(&session.world, |entity| subtree.contains(&entity));
    if bounds.is_empty() {
        return;
    }
    let size = bounds.max - bounds.min;
    // Cast a thin plate down from the top of the box. It is a little narrower, so that it misses the neighbours.
    let thickness = (size.max_element() * 0.01).max(1e-3);
    let plate = Shape::Cuboid { size: (size * 0.98).max(Vec3::splat(1e-3)).with_y(thickness) };
    let start = Transform::from_position(bounds.center().with_y(bounds.max.y - thickness / 2.0));
    let others = |entity: Entity| !subtree.contains(&entity);
    let hits = session.physics.cast_shape_all(&plate, &start, Vec3::NEG_Y, 1e4, &Filter::default().matching(&others));
    let nearest = hits.iter().map(|hit| hit.distance).filter(|&distance| distance > 0.0).min_by(f32::total_cmp);
    let ground = nearest.map_or(0.0, |distance| bounds.max.y - thickness - distance);
    // A shape cast is accurate to a fraction of a millimetre. Round, so that the level's numbers stay short.
    let amount = ((ground - bounds.min.y) * 1e3).round() / 1e3;
    let drag = SelectionDrag { collider: None, ..SelectionDrag::begin(session) };
    drag.apply(session, Delta::Move(Vec3::Y * amount));
    session.end_gesture();
}
