//! Takes a jointed group along with a body of it that the game has put elsewhere.

use std::collections::BTreeMap;

use glam::Vec3;

use super::equations::TORN;
use super::model::{Distance, DistanceLaw, Form};
use super::offset::Offset;
use super::{Joints, lower};
use crate::Transform;
use crate::bodies::{Bodies, Id, JointRecord, Pose};

impl Joints {
    /// The game is about to give the node another transform.
    pub fn note_jump(&mut self, bodies: &Bodies, id: Id) {
        if !bodies.has_joints() || bodies[id].dynamic().is_none() {
            return;
        }
        // A disabled end may yet be enabled before the step.
        let mut has_joint = false;
        bodies.all_joints_of(id, |_| has_joint = true);
        if has_joint {
            self.jumped.entry(id).or_insert(Pose::of(&bodies[id].world));
        }
    }

    /// It waits for the step, by when the game has moved all the bodies that it means to.
    pub(super) fn follow_jumps(&mut self, bodies: &mut Bodies) {
        let jumped = std::mem::take(&mut self.jumped);
        let mut moves: BTreeMap<Id, Transform> = jumped.keys().map(|&id| (id, Transform::IDENTITY)).collect();
        for (&id, before) in &jumped {
            let Some(node) = bodies.get(id).filter(|node| node.dynamic().is_some()) else { continue };
            let jump = node.world.rigid() * Transform::IDENTITY.relative_to(&before.with_scale(Vec3::ONE));
            bodies.joints_of(id, |joint| {
                self.constraints
                    .get_mut(&joint)
                    .into_iter()
                    .for_each(|it| it.joint.equations_mut().memory.twist = None);
            });
            carry(bodies, id, jump, &mut moves);
        }
        for (id, jump) in moves.into_iter().filter(|(id, _)| !jumped.contains_key(id)) {
            let node = &bodies[id];
            let world = (jump * node.world).clamped().with_scale(node.world.scale);
            let parent = node.parts.parent.and_then(|parent| bodies.get(parent)).filter(|parent| parent.placed);
            let local = parent.map_or(world, |parent| world.relative_to(&parent.world).clamped());
            let scale = node.parts.local().map_or(local.scale, |old| old.scale);
            bodies.set_transform(id, Some(local.with_scale(scale)));
        }
    }
}

/// Adds to `moves` each body that the jump of `root` has torn a joint from, and so on. If that would tear one from
/// something that does not give way, it adds none, and the joints pull `root` back.
fn carry(bodies: &Bodies, root: Id, jump: Transform, moves: &mut BTreeMap<Id, Transform>) {
    let (mut carried, mut next, mut is_held) = (vec![root], 0, false);
    while let Some(&body) = carried.get(next) {
        next += 1;
        bodies.joints_of(body, |joint| {
            let Some(record) = bodies[joint].parts.joint.as_deref() else { return };
            let ends = lower::moving(bodies, record);
            if gap(bodies, record, ends.map(|end| moves.get(&end?).copied())) <= TORN {
                return;
            }
            is_held |= ends.contains(&None);
            for other in ends.into_iter().flatten() {
                moves.entry(other).or_insert_with(|| {
                    carried.push(other);
                    jump
                });
            }
        });
    }
    if is_held {
        carried[1..].iter().for_each(|body| _ = moves.remove(body));
    }
}

/// How far the anchors would be from where the joint allows them, after these moves of its ends.
fn gap(bodies: &Bodies, record: &JointRecord, moves: [Option<Transform>; 2]) -> f32 {
    let Some(binding) = &record.binding else { return 0.0 };
    let ((form, turn), frames) = (lower::form(bodies, record, binding), lower::frames(bodies, record, binding));
    let turn = Transform::IDENTITY.with_rotation(turn);
    let shift = Offset::of([0, 1].map(|side| moves[side].unwrap_or_default() * frames[side] * turn)).shift;
    match form {
        Form::Distance(Distance { length, law: DistanceLaw::Rod { .. } }) => (shift.length() - length).abs(),
        Form::Distance(Distance { length, law: DistanceLaw::Rope { .. } }) => shift.length() - length,
        Form::Distance(_) => 0.0,
        Form::SixAxes(form) => form.excess(shift).length(),
    }
}
