//! Repeats an edit of a ragdoll's part or joint on the other side of its body.

use glam::{Mat3, Quat, Vec3};
use hecs::Entity;
use topple_physics::{Collider, Joint, JointKind, Mesh, Shape};

use super::fields::copy_changed_fields;
use super::parts::{RagdollPart, twin_of};
use super::record::Record;
use super::undo::Edit;

/// The fields of a body and a joint that have a direction or a place, and so do not suit the other side.
const ONE_SIDED: [&str; 9] = [
    "velocity",
    "angular_velocity",
    "acceleration",
    "center_of_mass",
    "anchor",
    "axis",
    "frame_a",
    "frame_b",
    "motor_rotation",
];

/// Mirrors each change of `edit` to a part or a joint whose twin the edit has not touched.
pub(super) fn mirror_parts(edit: &mut Edit) {
    let world = edit.world();
    let with_twin = |(&entity, before): (&Entity, &Option<Record>)| {
        let old = before.as_ref().filter(|record| record.piece.is_some())?;
        let twin = twin_of(world, entity).filter(|twin| !edit.touched().contains_key(twin))?;
        let reflection = reflection(&RagdollPart::of(world, entity)?, &RagdollPart::of(world, twin)?);
        let mut target = Record::of(world, twin)?;
        mirror_record(old, &Record::of(world, entity)?, &mut target, reflection);
        Some((twin, target))
    };
    let twins: Vec<_> = edit.touched().iter().filter_map(with_twin).collect();
    for (twin, target) in twins {
        edit.change(twin, |record| *record = target);
    }
}

/// The reflection from the space of `part` to that of its `twin`, in the plane halfway between them at rest.
fn reflection(part: &RagdollPart, twin: &RagdollPart) -> Mat3 {
    let [from, to] = [part, twin].map(RagdollPart::rest_pose);
    let normal = (to.position - from.position).normalize_or(Vec3::X);
    let [x, y, z] = Vec3::AXES.map(|axis| to.rotation.inverse() * (from.rotation * axis).reflect(normal));
    Mat3::from_cols(x, y, z)
}

fn mirror_record(old: &Record, new: &Record, target: &mut Record, reflection: Mat3) {
    if let (Some(old), Some(new), Some(target)) = (&old.body, &new.body, &mut target.body)
        && old != new
    {
        copy_changed_fields(old, new, target, |row| !ONE_SIDED.contains(&row.key));
    }
    if let (Some(old), Some(new), Some(target)) = (&old.collider, &new.collider, &mut target.collider)
        && old != new
    {
        mirror_collider(old, new, target, reflection);
    }
    if let (Some(old), Some(new), Some(target)) = (old.joint, new.joint, &mut target.joint)
        && [old.kind, new.kind] == [target.kind; 2]
    {
        copy_changed_fields(&mirrored(old), &mirrored(new), target, |row| !ONE_SIDED.contains(&row.key));
    }
}

/// A ball joint twists about its bone, which a mirror reverses. A hinge's axis is always the one that its limb folds
/// about, so its angles stay.
fn mirrored(mut joint: Joint) -> Joint {
    if joint.kind == JointKind::Ball {
        joint.limits = joint.limits.map(|[low, high]| [-high, -low]);
        joint.motor_target = joint.motor_target.map(|angle| -angle);
        joint.motor_speed = joint.motor_speed.map(|speed| -speed);
    }
    joint
}

fn mirror_collider(old: &Collider, new: &Collider, target: &mut Collider, reflection: Mat3) {
    copy_changed_fields(old, new, target, |row| !matches!(row.key, "shape" | "offset" | "rotation"));
    if old.shape == new.shape && old.offset == new.offset && old.rotation == new.rotation {
        return;
    }
    // A second reflection, in the shape's own X, makes a rotation again. It leaves every primitive as it is.
    let flip = Vec3::new(-1.0, 1.0, 1.0);
    let shape = match &new.shape {
        Shape::Hull(points) => {
            Mesh::new(points.positions().iter().map(|&point| point * flip).collect(), Vec::new()).map(Shape::Hull)
        }
        primitive => Ok(primitive.clone()),
    };
    let Ok(shape) = shape else { return };
    target.shape = shape;
    target.offset = reflection * new.offset;
    let rotation = reflection * Mat3::from_quat(new.rotation.normalize()) * Mat3::from_diagonal(flip);
    target.rotation = Quat::from_mat3(&rotation).normalize();
}
