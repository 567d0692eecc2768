//! The keys that are in world space, and so must go where an instance goes.

use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::{Freedom, Joint, JointAxes, JointFrame, JointKind, Transform};

use crate::schema::{EntitySpec, JointSpec};

pub(crate) trait InWorldSpace: Sized {
    /// As it is when its file's origin is at `at`.
    fn placed(self, at: &Transform) -> Self;

    /// Takes from `new` each such value that is still as in `old`.
    fn follow(&mut self, old: Self, new: Self);
}

fn follow<T: PartialEq>(own: &mut T, old: T, new: T) {
    if *own == old {
        *own = new;
    }
}

/// An editor may have moved it along already, with rounding of its own.
fn follow_vector(own: &mut Vec3, old: Vec3, new: Vec3) {
    if *own == old || own.abs_diff_eq(new, 1e-4 + 1e-6 * new.length()) {
        *own = new;
    }
}

/// Each has its own place in the list, whichever components there are.
fn directions(spec: &mut EntitySpec) -> [Option<&mut Vec3>; 8] {
    let body = spec.body.as_deref_mut().map(|b| [&mut b.velocity, &mut b.angular_velocity, &mut b.acceleration]);
    let character = spec.character.as_mut().map(|c| [&mut c.velocity, &mut c.walk, &mut c.up]);
    let ([a, b, c], [d, e, f]) =
        (body.map(|all| all.map(Some)).unwrap_or_default(), character.map(|all| all.map(Some)).unwrap_or_default());
    // Writing to a collider gives it a copy of its own.
    let conveyor = spec.collider.as_mut().filter(|collider| collider.surface_velocity != Vec3::ZERO);
    [a, b, c, d, e, f, conveyor.map(|c| &mut c.surface_velocity), spec.field.as_mut().map(|field| &mut field.flow)]
}

impl InWorldSpace for EntitySpec {
    fn placed(mut self, at: &Transform) -> Self {
        if at.rotation != Quat::IDENTITY || at.scale.min_element() < 0.0 {
            for direction in directions(&mut self).into_iter().flatten().filter(|direction| **direction != Vec3::ZERO) {
                let turned = at.rotation.normalize() * (at.scale.signum() * *direction);
                // One along the axis of the turn stays as it was written.
                if !turned.abs_diff_eq(*direction, 1e-6 * direction.length()) {
                    *direction = turned;
                }
            }
        }
        self
    }

    fn follow(&mut self, mut old: Self, mut new: Self) {
        for ((own, old), new) in directions(self).into_iter().zip(directions(&mut old)).zip(directions(&mut new)) {
            if let (Some(own), Some(old), Some(new)) = (own, old, new) {
                follow_vector(own, *old, *new);
            }
        }
    }
}

impl InWorldSpace for JointSpec {
    fn placed(self, at: &Transform) -> Self {
        if *at == Transform::IDENTITY {
            return self;
        }
        let mut joint = self.between(Entity::DANGLING, None);
        let (signs, size) = (at.scale.signum(), at.scale.abs().element_sum() / 3.0);
        // In a mirror, a turn goes the other way round.
        let hand = signs.element_product();
        if joint.kind.has_length() {
            if self.b.is_none() {
                joint.anchor_b = at.transform_point(joint.anchor_b);
            }
            joint.length = joint.length.map(|length| length * size);
        } else if joint.frame_a.is_some() || joint.frame_b.is_some() {
            for frame in [&mut joint.frame_a, &mut joint.frame_b].into_iter().flatten() {
                frame.rotation = mirrored(frame.rotation, signs * hand);
            }
            if let Some(frame) = joint.frame_b.as_mut().filter(|_| self.b.is_none()) {
                *frame = JointFrame::new(at.transform_point(frame.position), at.rotation.normalize() * frame.rotation);
            }
            stretch(&mut joint, signs * size, signs * hand);
        } else {
            joint.anchor = joint.anchor.map(|anchor| at.transform_point(anchor));
            let stretched = at.scale * joint.axis;
            let along = stretched.length() / joint.axis.length();
            joint.axis = at.rotation.normalize() * stretched / along;
            stretch(&mut joint, Vec3::new(along, size, size), Vec3::new(hand, 1.0, 1.0));
        }
        Self::new(self.name, self.a, self.b, joint)
    }

    fn follow(&mut self, old: Self, new: Self) {
        let [mut own, old, new] = [&*self, &old, &new].map(|spec| spec.between(Entity::DANGLING, None));
        if let (Some(own), Some(old), Some(new)) = (&mut own.anchor, old.anchor, new.anchor) {
            follow_vector(own, old, new);
        }
        follow(&mut own.frame_a, old.frame_a, new.frame_a);
        if let (Some(own), Some(old), Some(new)) = (&mut own.frame_b, old.frame_b, new.frame_b) {
            follow_vector(&mut own.position, old.position, new.position);
            if own.rotation == old.rotation
                || [new.rotation, -new.rotation].iter().any(|q| q.abs_diff_eq(own.rotation, 1e-4))
            {
                own.rotation = new.rotation;
            }
        }
        follow_vector(&mut own.axis, old.axis, new.axis);
        follow_vector(&mut own.anchor_b, old.anchor_b, new.anchor_b);
        follow(&mut own.length, old.length, new.length);
        follow(&mut own.limits, old.limits, new.limits);
        follow(&mut own.axes, old.axes, new.axes);
        follow(&mut own.motor_target, old.motor_target, new.motor_target);
        follow(&mut own.motor_speed, old.motor_speed, new.motor_speed);
        follow(&mut own.motor_rotation, old.motor_rotation, new.motor_rotation);
        *self = Self::new(self.name.clone(), self.a.clone(), self.b.clone(), own);
    }
}

/// Multiplies a joint's limits and targets `along` and `about` each axis of its frame.
fn stretch(joint: &mut Joint, along: Vec3, about: Vec3) {
    let factors = [along.x, along.y, along.z, about.x, about.y, about.z];
    let range = |[low, high]: [f32; 2], by: f32| if by < 0.0 { [high * by, low * by] } else { [low * by, high * by] };
    let mut axes = joint.axes.to_array();
    for (axis, by) in axes.iter_mut().zip(factors) {
        if let Freedom::Limited(limits) = axis {
            *limits = range(*limits, by);
        }
    }
    joint.axes = JointAxes::from_array(axes);
    let first_open = || axes.iter().position(|axis| *axis != Freedom::Locked);
    let by = factors[match joint.kind {
        JointKind::Generic => joint.motor_axis.map(|axis| axis as usize).or_else(first_open).unwrap_or(3),
        JointKind::Slider => 0,
        _ => 3,
    }];
    joint.limits = joint.limits.map(|limits| range(limits, by));
    [&mut joint.motor_target, &mut joint.motor_speed].into_iter().flatten().for_each(|amount| *amount *= by);
    joint.motor_rotation = joint.motor_rotation.map(|turn| mirrored(turn, about));
}

/// `signs` are −1 for the axes about which turns are reversed.
fn mirrored(rotation: Quat, signs: Vec3) -> Quat {
    Quat::from_vec4((rotation.xyz() * signs).extend(rotation.w))
}

/// Where each entity is in the world. In a cycle of `parents`, one of them counts as having none.
pub(crate) fn world_transforms(entities: &[EntitySpec], parents: &[Option<usize>]) -> Vec<Transform> {
    let (mut worlds, mut seen) = (vec![None; entities.len()], vec![false; entities.len()]);
    let mut path = Vec::new();
    for start in 0..entities.len() {
        let ancestry = std::iter::successors(Some(start), |&index| parents[index]);
        path.extend(ancestry.take_while(|&index| !std::mem::replace(&mut seen[index], true)));
        for index in path.drain(..).rev() {
            let (own, above) = (entities[index].transform, parents[index].and_then(|parent| worlds[parent]));
            worlds[index] = Some(above.map_or(own, |above: Transform| above * own));
        }
    }
    worlds.into_iter().flatten().collect()
}
