//! Moving, turning and scaling the selection.

use std::collections::HashSet;

use glam::{Quat, Vec3};
use hecs::{Entity, World};
use topple_physics::{Filter, Joint, Mesh, Parent, Shape, Transform, world_transform};

use super::bearings::Bearing;
use super::record::Record;
use super::shaping::HeldCollider;
use super::undo::Edit;
use super::{Delta, Session};
use crate::draw::Looks;

/// The selection as it was when a drag began. Each frame applies the whole drag to this, so errors do not add up.
pub(crate) struct Held {
    origin: Vec3,
    /// Each entity that has no selected ancestor, with its own transform and its parent's in world space.
    entities: Vec<(Entity, Transform, Option<Transform>)>,
    /// The joints whose anchors go along.
    joints: Vec<(Entity, Joint)>,
    bearings: Vec<Bearing>,
    /// If there is one, the drag changes that alone.
    collider: Option<Box<HeldCollider>>,
}

/// Takes the rounding noise out of a sum such as 0.1 + 0.2.
fn tidy(value: f32) -> f32 {
    let round = (f64::from(value) * 1e4).round() / 1e4;
    if (round - f64::from(value)).abs() < 4e-7 * round.abs() { round as f32 } else { value }
}

/// A turn about `origin` and then a shift, in world space. Scaling is no part of it, and moves no anchor.
#[derive(Clone, Copy)]
struct Motion {
    origin: Vec3,
    turn: Quat,
    shift: Vec3,
}

impl Motion {
    /// `None` if a pose is one that gameplay has spoilt.
    fn between(from: Transform, to: Transform) -> Option<Self> {
        let turn = match from.rotation == to.rotation {
            true => Quat::IDENTITY,
            false => (to.rotation * from.rotation.conjugate()).normalize(),
        };
        let shift = to.position - from.position;
        (turn.is_finite() && shift.is_finite()).then_some(Self { origin: from.position, turn, shift })
    }

    fn apply(self, point: Vec3) -> Vec3 {
        let turned = if self.turn == Quat::IDENTITY { point } else { self.origin + self.turn * (point - self.origin) };
        turned + self.shift
    }

    /// Sets the anchors and axes of `joints`, which are as they were before the motion.
    fn carry(self, edit: &mut Edit, joints: &[(Entity, Joint)]) {
        let anchor = |old: Vec3| Some(self.apply(old)).filter(|&new| new != old).map_or(old, |new| new.map(tidy));
        for (entity, old) in joints {
            edit.change(*entity, |record| match &mut record.joint {
                Some(joint) if joint.kind.has_length() && joint.b.is_none() => joint.anchor_b = anchor(old.anchor_b),
                Some(joint) if !joint.kind.has_length() => {
                    if old.frame_a.is_none() && old.frame_b.is_none() {
                        (joint.anchor, joint.axis) = (old.anchor.map(anchor), self.turn * old.axis);
                    }
                    // With no second body, that frame is in the world.
                    if let (Some(frame), Some(old), None) = (&mut joint.frame_b, old.frame_b, joint.b) {
                        (frame.position, frame.rotation) = (anchor(old.position), self.turn * old.rotation);
                    }
                }
                _ => {}
            });
        }
    }
}

/// Where an entity is held, in its own space: by its origin, or by the middle of a mesh that lies far from that, as
/// the pieces of many levels do.
fn handle_of(world: &World, entity: Entity) -> Vec3 {
    let bounds = world.get::<&Mesh>(entity).ok().map(|mesh| mesh.aabb());
    bounds
        .filter(|bounds| bounds.center().length() > bounds.size().length())
        .map_or(Vec3::ZERO, |bounds| bounds.center())
}

impl Session {
    /// Where the gizmo stands, and the axes of the entity that it follows.
    pub fn pivot(&self) -> Option<(Vec3, Quat)> {
        if let Some(collider) = self.held_collider() {
            return Some(collider.pivot());
        }
        let place = |&entity: &Entity| match world_transform(&self.world, entity) {
            Some(pose) => Some((pose.transform_point(handle_of(&self.world, entity)), pose.rotation.normalize())),
            // In a run the anchor is where the joint was bound, which is not where it is.
            None if self.is_in_run() => None,
            None => {
                let joint = *self.world.get::<&Joint>(entity).ok()?;
                let anchor = match joint.kind.has_length() {
                    true => joint.b.is_none().then_some(joint.anchor_b),
                    false => joint.anchor.or_else(|| Some(world_transform(&self.world, joint.a)?.position)),
                };
                Some((anchor?, Quat::from_rotation_arc(Vec3::Y, joint.axis.normalize_or(Vec3::Y))))
            }
        };
        let places: Vec<_> = self
            .unlocked_selection()
            .iter()
            .filter_map(place)
            .filter(|(at, turn)| at.is_finite() && turn.is_finite())
            .collect();
        Some((places.iter().map(|place| place.0).sum::<Vec3>() / places.len() as f32, places.last()?.1))
    }

    pub fn hold(&self) -> Held {
        let selection = self.unlocked_selection();
        let family = self.family(&selection);
        let top = |&entity: &Entity| {
            let parent = self.world.get::<&Parent>(entity).ok().map(|parent| parent.0);
            let frame = parent.and_then(|parent| world_transform(&self.world, parent));
            let local = *self.world.get::<&Transform>(entity).ok()?;
            parent.is_none_or(|parent| !family.contains(&parent)).then_some((entity, local, frame))
        };
        let origin = self.pivot().map_or(Vec3::ZERO, |pivot| pivot.0);
        Held {
            origin,
            entities: selection.iter().filter_map(top).collect(),
            joints: self.carried_by(&family),
            bearings: self.bearings(&family),
            collider: self.held_collider().map(Box::new),
        }
    }

    /// The joints whose anchors go along with `family`. In a run none do: each is bound to its bodies.
    fn carried_by(&self, family: &HashSet<Entity>) -> Vec<(Entity, Joint)> {
        // A door takes its hinge along. A lamp leaves its rope's hook on the ceiling.
        let carried = |joint: &Joint| {
            !joint.kind.has_length() && family.contains(&joint.a) && joint.b.is_none_or(|b| family.contains(&b))
        };
        let mut joints = if self.is_in_run() { Vec::new() } else { self.joints() };
        joints.retain(|(entity, joint)| family.contains(entity) || carried(joint));
        for (_, joint) in joints.iter_mut().filter(|(_, joint)| !family.contains(&joint.a) && !joint.kind.has_length())
        {
            joint.anchor = joint.anchor.or(world_transform(&self.world, joint.a).map(|pose| pose.position));
        }
        joints
    }

    /// Gives entities these components, as one edit. A new position or rotation takes joints along, as a drag of the
    /// handle does.
    pub fn rewrite(&mut self, records: Vec<(Entity, Record)>) {
        let is_moved = |(entity, new): &&(Entity, Record)| {
            let both = self.world.get::<&Transform>(*entity).ok().zip(new.transform);
            both.is_some_and(|(old, new)| (old.position, old.rotation) != (new.position, new.rotation))
        };
        let family = self.family(&Vec::from_iter(records.iter().filter(is_moved).map(|(entity, _)| *entity)));
        let with_carrier = |(entity, joint): (Entity, Joint)| {
            let carrier = if family.contains(&joint.a) { joint.a } else { entity };
            Some((carrier, world_transform(&self.world, carrier)?, (entity, joint)))
        };
        let joints: Vec<_> = self.carried_by(&family).into_iter().filter_map(with_carrier).collect();
        let bearings = self.bearings(&family);
        self.edit("Edit", |edit| {
            records.into_iter().for_each(|(entity, new)| edit.change(entity, |record| *record = new));
            for (carrier, from, joint) in joints {
                let motion = world_transform(edit.world(), carrier).and_then(|to| Motion::between(from, to));
                motion.inspect(|motion| motion.carry(edit, &[joint]));
            }
            bearings.iter().for_each(|bearing| bearing.follow(edit));
            None
        });
    }

    pub fn arrange(&mut self, held: &Held, delta: Delta) {
        if let Some(collider) = &held.collider {
            return self.reshape(collider, delta);
        }
        let (label, turn, shift) = match delta {
            Delta::Move(by) => ("Move", Quat::IDENTITY, by),
            Delta::Turn(axis, angle) => ("Turn", Quat::from_axis_angle(axis, angle), Vec3::ZERO),
            Delta::Scale(_) => ("Scale", Quat::IDENTITY, Vec3::ZERO),
        };
        let motion = Motion { origin: held.origin, turn, shift };
        self.edit(label, |edit| {
            for &(entity, mut local, frame) in &held.entities {
                let pose = frame.map_or(local, |frame| frame * local);
                let moved = Transform {
                    position: motion.apply(pose.position),
                    rotation: (turn * pose.rotation).normalize(),
                    ..pose
                };
                let new = frame.map_or(moved, |frame| moved.relative_to(&frame));
                // What the drag does not change keeps its bits, and so its text in the file.
                if moved.position != pose.position {
                    local.position = new.position.map(tidy);
                }
                match delta {
                    Delta::Scale(by) => {
                        let (handle, old) = (handle_of(edit.world(), entity), local.scale);
                        local.scale = (old * by).map(tidy);
                        if handle != Vec3::ZERO {
                            local.position =
                                (local.position + local.rotation * (handle * (old - local.scale))).map(tidy);
                        }
                    }
                    _ if turn != Quat::IDENTITY => local.rotation = new.rotation,
                    _ => {}
                }
                if local.validate().is_ok() {
                    edit.change(entity, |record| record.transform = Some(local));
                }
            }
            motion.carry(edit, &held.joints);
            held.bearings.iter().for_each(|bearing| bearing.follow(edit));
            None
        });
    }

    /// Lowers the selection until its box rests on what is below it, or lifts it out of that.
    pub fn drop_selection(&mut self, looks: &mut Looks) {
        let family = self.family(&self.selection);
        let bounds = looks.bounds(&self.world, |entity| family.contains(&entity));
        if bounds.is_empty() {
            return;
        }
        let size = bounds.max - bounds.min;
        // A thin plate from the top of the box, a little narrower so that it clears the neighbours.
        let thickness = (size.max_element() * 0.01).max(1e-3);
        let plate = Shape::Cuboid { size: (size * 0.98).max(Vec3::splat(1e-3)).with_y(thickness) };
        let start = Transform::from_position(bounds.center().with_y(bounds.max.y - thickness / 2.0));
        let others = |entity: Entity| !family.contains(&entity);
        let hits = self.physics.cast_shape_all(&plate, &start, Vec3::NEG_Y, 1e4, &Filter::default().matching(&others));
        let nearest = hits.iter().map(|hit| hit.distance).filter(|&distance| distance > 0.0).min_by(f32::total_cmp);
        let ground = nearest.map_or(0.0, |distance| bounds.max.y - thickness - distance);
        // A sweep is good to a fraction of a millimetre, and a level's numbers should stay round.
        let by = ((ground - bounds.min.y) * 1e3).round() / 1e3;
        self.arrange(&Held { collider: None, ..self.hold() }, Delta::Move(Vec3::Y * by));
        self.end_gesture();
    }
}
