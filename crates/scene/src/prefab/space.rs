//! The values of a piece that are in world space, such as velocities and joint anchors.
//! They do not move with a parent transform, so they must be transformed when a prefab is instantiated.

use glam::{Quat, Vec3};
use topple_physics::{Freedom, Joint, JointAxes, JointFrame, JointKind, Transform};

use crate::schema::{EntitySpec, JointSpec};

pub(crate) trait WorldSpaceValues: Sized {
    /// Transforms the world-space values from the prefab's space, for an instance whose world transform is `root`.
    fn transformed(self, root: &Transform) -> Self;

    /// After an instance has moved, sets each world-space value that still equals that of `old` to that of `new`.
    fn update_unedited(&mut self, old: Self, new: Self);
}

fn update_if_unedited<T: PartialEq>(value: &mut T, old: T, new: T) {
    if *value == old {
        *value = new;
    }
}

/// A value that is nearly `new` counts as unedited too: an editor may have moved it already, with other rounding.
fn update_vector_if_unedited(value: &mut Vec3, old: Vec3, new: Vec3) {
    if *value == old || value.abs_diff_eq(new, 1e-4 + 1e-6 * new.length()) {
        *value = new;
    }
}

/// The world-space vectors of an entity. Each has a fixed index, and is `None` if its component is absent.
fn world_vectors(spec: &mut EntitySpec) -> [Option<&mut Vec3>; 8] {
    let mut vectors: [Option<&mut Vec3>; 8] = Default::default();
    if let Some(body) = spec.body.as_deref_mut() {
        vectors[0] = Some(&mut body.velocity);
        vectors[1] = Some(&mut body.angular_velocity);
        vectors[2] = Some(&mut body.acceleration);
    }
    if let Some(character) = &mut spec.character {
        vectors[3] = Some(&mut character.velocity);
        vectors[4] = Some(&mut character.walk);
        vectors[5] = Some(&mut character.up);
    }
    // Colliders are copy-on-write, so only a conveyor's is borrowed mutably.
    if let Some(collider) = &mut spec.collider
        && collider.surface_velocity != Vec3::ZERO
    {
        vectors[6] = Some(&mut collider.surface_velocity);
    }
    if let Some(field) = &mut spec.field {
        vectors[7] = Some(&mut field.flow);
    }
    vectors
}

/// Whether an instance with this world transform is rotated or mirrored.
pub(crate) fn changes_directions(root: &Transform) -> bool {
    root.rotation != Quat::IDENTITY || root.scale.min_element() < 0.0
}

impl WorldSpaceValues for EntitySpec {
    fn transformed(mut self, root: &Transform) -> Self {
        if !changes_directions(root) {
            return self;
        }
        let signs = root.scale.signum();
        if let Some(body) = self.body.as_deref_mut().filter(|body| body.angular_velocity != Vec3::ZERO) {
            // A mirror reverses the sense of a spin, besides reflecting its axis.
            body.angular_velocity *= signs.element_product();
        }
        for vector in world_vectors(&mut self).into_iter().flatten().filter(|vector| **vector != Vec3::ZERO) {
            let rotated = root.rotation.normalize() * (signs * *vector);
            // A vector along the axis of rotation keeps its exact value.
            if !rotated.abs_diff_eq(*vector, 1e-6 * vector.length()) {
                *vector = rotated;
            }
        }
        self
    }

    fn update_unedited(&mut self, mut old: Self, mut new: Self) {
        let changes = world_vectors(&mut old).into_iter().zip(world_vectors(&mut new));
        for (vector, change) in world_vectors(self).into_iter().zip(changes) {
            if let (Some(vector), (Some(old), Some(new))) = (vector, change) {
                update_vector_if_unedited(vector, *old, *new);
            }
        }
    }
}

impl WorldSpaceValues for JointSpec {
    fn transformed(self, root: &Transform) -> Self {
        if *root == Transform::IDENTITY || self.settings().kind == JointKind::Coupling {
            return self;
        }
        let mut joint = self.settings();
        let signs = root.scale.signum();
        let mean_scale = root.scale.abs().element_sum() / 3.0;
        // −1 if the instance is mirrored, which reverses the direction of rotations.
        let handedness = signs.element_product();
        if joint.kind.has_length() {
            if self.b.is_none() {
                joint.anchor_b = root.transform_point(joint.anchor_b);
            }
            if joint.kind == JointKind::Pulley {
                joint.over_a = root.transform_point(joint.over_a);
                joint.over_b = root.transform_point(joint.over_b);
            }
            joint.length = joint.length.map(|length| length * mean_scale);
            joint.min_length *= mean_scale;
        } else if joint.frame_a.is_some() || joint.frame_b.is_some() {
            for frame in [&mut joint.frame_a, &mut joint.frame_b].into_iter().flatten() {
                frame.rotation = mirrored(frame.rotation, signs * handedness);
            }
            if let Some(frame) = joint.frame_b.as_mut().filter(|_| self.b.is_none()) {
                *frame =
                    JointFrame::new(root.transform_point(frame.position), root.rotation.normalize() * frame.rotation);
            }
            scale_limits_and_motor(&mut joint, signs * mean_scale, signs * handedness);
        } else {
            joint.anchor = joint.anchor.map(|anchor| root.transform_point(anchor));
            let scaled_axis = root.scale * joint.axis;
            let axis_scale = scaled_axis.length() / joint.axis.length();
            joint.axis = root.rotation.normalize() * scaled_axis / axis_scale;
            let linear = Vec3::new(axis_scale, mean_scale, mean_scale);
            scale_limits_and_motor(&mut joint, linear, Vec3::new(handedness, 1.0, 1.0));
        }
        Self::new(self.name, self.a, self.b, joint)
    }

    fn update_unedited(&mut self, old: Self, new: Self) {
        let mut joint = self.settings();
        let old = old.settings();
        let new = new.settings();
        if let (Some(anchor), Some(old), Some(new)) = (&mut joint.anchor, old.anchor, new.anchor) {
            update_vector_if_unedited(anchor, old, new);
        }
        update_if_unedited(&mut joint.frame_a, old.frame_a, new.frame_a);
        if let (Some(frame), Some(old), Some(new)) = (&mut joint.frame_b, old.frame_b, new.frame_b) {
            update_vector_if_unedited(&mut frame.position, old.position, new.position);
            let is_nearly_new = [new.rotation, -new.rotation].iter().any(|q| q.abs_diff_eq(frame.rotation, 1e-4));
            if frame.rotation == old.rotation || is_nearly_new {
                frame.rotation = new.rotation;
            }
        }
        update_vector_if_unedited(&mut joint.axis, old.axis, new.axis);
        update_vector_if_unedited(&mut joint.anchor_b, old.anchor_b, new.anchor_b);
        update_vector_if_unedited(&mut joint.over_a, old.over_a, new.over_a);
        update_vector_if_unedited(&mut joint.over_b, old.over_b, new.over_b);
        update_if_unedited(&mut joint.ratio, old.ratio, new.ratio);
        update_if_unedited(&mut joint.length, old.length, new.length);
        update_if_unedited(&mut joint.min_length, old.min_length, new.min_length);
        update_if_unedited(&mut joint.limits, old.limits, new.limits);
        update_if_unedited(&mut joint.axes, old.axes, new.axes);
        update_if_unedited(&mut joint.motor_target, old.motor_target, new.motor_target);
        update_if_unedited(&mut joint.motor_speed, old.motor_speed, new.motor_speed);
        update_if_unedited(&mut joint.motor_rotation, old.motor_rotation, new.motor_rotation);
        *self = Self::new(self.name.clone(), self.a.clone(), self.b.clone(), joint);
    }
}

/// What the position of a hinge or a slider is multiplied by in an instance whose world transform is `root`.
pub(super) fn position_factor(joint: &JointSpec, root: &Transform) -> f32 {
    let probe = JointSpec::new(String::new(), String::new(), None, joint.settings().with_motor_speed(1.0));
    probe.transformed(root).settings().motor_speed.filter(|factor| factor.is_normal()).unwrap_or(1.0)
}

/// Multiplies a joint's limits and motor targets by a `linear` and an `angular` factor for each axis of its frame.
fn scale_limits_and_motor(joint: &mut Joint, linear: Vec3, angular: Vec3) {
    let factors = [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z];
    let mut axes = joint.axes.to_array();
    for (axis, factor) in axes.iter_mut().zip(factors) {
        if let Freedom::Limited(limits) = axis {
            *limits = scale_range(*limits, factor);
        }
    }
    joint.axes = JointAxes::from_array(axes);

    // The axis that `limits` and the motor act on, as an index into `factors`.
    let first_unlocked = || axes.iter().position(|axis| *axis != Freedom::Locked);
    let main_axis = match joint.kind {
        JointKind::Generic => joint.motor_axis.map(|axis| axis as usize).or_else(first_unlocked).unwrap_or(3),
        JointKind::Slider => 0,
        _ => 3,
    };
    let factor = factors[main_axis];
    joint.limits = joint.limits.map(|limits| scale_range(limits, factor));
    joint.motor_target = joint.motor_target.map(|target| target * factor);
    joint.motor_speed = joint.motor_speed.map(|speed| speed * factor);
    joint.motor_rotation = joint.motor_rotation.map(|rotation| mirrored(rotation, angular));
}

fn scale_range([low, high]: [f32; 2], factor: f32) -> [f32; 2] {
    if factor < 0.0 { [high * factor, low * factor] } else { [low * factor, high * factor] }
}

/// Reverses a rotation about each axis for which `signs` is −1.
fn mirrored(rotation: Quat, signs: Vec3) -> Quat {
    Quat::from_vec4((rotation.xyz() * signs).extend(rotation.w))
}

/// The world transform of each entity. If `parents` has a cycle, one entity of the cycle is treated as a root.
pub(crate) fn world_transforms(entities: &[EntitySpec], parents: &[Option<usize>]) -> Vec<Transform> {
    let mut transforms: Vec<Option<Transform>> = vec![None; entities.len()];
    let mut visited = vec![false; entities.len()];
    let mut path = Vec::new();
    for start in 0..entities.len() {
        // Climb to the first ancestor that has been visited, then compose the transforms on the way back down.
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| !visited[index]) {
            visited[index] = true;
            path.push(index);
            next = parents[index];
        }
        for index in path.drain(..).rev() {
            let local = entities[index].transform;
            let parent_transform = parents[index].and_then(|parent| transforms[parent]);
            transforms[index] = Some(parent_transform.map_or(local, |parent| parent * local));
        }
    }
    transforms.into_iter().flatten().collect()
}
