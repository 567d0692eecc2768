//! The keys that are in world space, and so must go where an instance goes.

use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::{JointKind, Transform};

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
fn directions(spec: &mut EntitySpec) -> [Option<&mut Vec3>; 7] {
    let body = spec.body.as_deref_mut().map(|b| [&mut b.velocity, &mut b.angular_velocity, &mut b.acceleration]);
    let character = spec.character.as_mut().map(|character| [&mut character.velocity, &mut character.walk]);
    let ([a, b, c], [d, e]) =
        (body.map(|all| all.map(Some)).unwrap_or_default(), character.map(|all| all.map(Some)).unwrap_or_default());
    // Writing to a collider gives it a copy of its own.
    let conveyor = spec.collider.as_mut().filter(|collider| collider.surface_velocity != Vec3::ZERO);
    [a, b, c, d, e, conveyor.map(|c| &mut c.surface_velocity), spec.field.as_mut().map(|field| &mut field.flow)]
}

impl InWorldSpace for EntitySpec {
    fn placed(mut self, at: &Transform) -> Self {
        if at.rotation != Quat::IDENTITY {
            for direction in directions(&mut self).into_iter().flatten().filter(|direction| **direction != Vec3::ZERO) {
                *direction = at.rotation.normalize() * (at.scale.signum() * *direction);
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
        if joint.kind.has_length() {
            if self.b.is_none() {
                joint.anchor_b = at.transform_point(joint.anchor_b);
            }
            joint.length = joint.length.map(|length| length * at.scale.abs().element_sum() / 3.0);
        } else {
            joint.anchor = joint.anchor.map(|anchor| at.transform_point(anchor));
            let (axis, stretched) = (joint.axis, at.scale * joint.axis);
            let stretch = stretched.length() / axis.length();
            joint.axis = at.rotation.normalize() * stretched / stretch;
            if joint.kind == JointKind::Slider {
                joint.limits = joint.limits.map(|limits| limits.map(|limit| limit * stretch));
            } else {
                // In a mirror, a turn goes the other way round.
                joint.axis *= at.scale.element_product().signum();
            }
        }
        Self::new(self.name, self.a, self.b, joint)
    }

    fn follow(&mut self, old: Self, new: Self) {
        let [mut own, old, new] = [&*self, &old, &new].map(|spec| spec.between(Entity::DANGLING, None));
        if let (Some(own), Some(old), Some(new)) = (&mut own.anchor, old.anchor, new.anchor) {
            follow_vector(own, old, new);
        }
        follow_vector(&mut own.axis, old.axis, new.axis);
        follow_vector(&mut own.anchor_b, old.anchor_b, new.anchor_b);
        follow(&mut own.length, old.length, new.length);
        follow(&mut own.limits, old.limits, new.limits);
        *self = Self::new(self.name.clone(), self.a.clone(), self.b.clone(), own);
    }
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
