//! Chooses the kind and the limits of each joint, from its role in the body. Angles here are in degrees.

use glam::{Quat, Vec3};

use super::anatomy::{Anatomy, Role};
use super::tree::Tree;
use crate::ragdoll::desc::PartJoint;

/// In degrees: how far a knee or an elbow folds from straight, about as far as a person's.
const HINGE_RANGE: f32 = 135.0;
/// In degrees. A smaller bend is no evidence of the direction in which a joint folds.
const MIN_SIGNIFICANT_BEND: f32 = 15.0;
/// The [`PartJoint::friction`] of every joint. A little friction lets a limp ragdoll come to rest.
const FRICTION: f32 = 0.04;

/// The motion that a joint allows, in the model's space.
enum JointRange {
    /// The bone folds about `axis`, and is folded by `rest_angle` in the rest pose.
    Hinge { axis: Vec3, rest_angle: f32 },
    /// The bone stays in an elliptical cone around `centre`. It swings by `swing[0]` about `axis`, and by `swing[1]`
    /// at right angles to that.
    Ball { centre: Vec3, axis: Vec3, swing: [f32; 2], twist: f32 },
}

/// The joint from `segment` to the segment `parent`, whose index among the parts is `parent_part`.
pub(super) fn joint(tree: &Tree, anatomy: &Anatomy, segment: usize, parent: usize, parent_part: usize) -> PartJoint {
    let direction = tree.bone_vector(segment).normalize_or(anatomy.up);
    let role = anatomy.role(tree, segment);
    let range = hinge(tree, anatomy, segment, parent, role)
        .unwrap_or_else(|| ball(tree, anatomy, segment, parent, role, direction));
    let rest_rotation = tree.rest[segment].rotation;
    let parent_rest_rotation = tree.rest[parent].rotation;
    // This takes frames in the model's space, and angles in degrees.
    let make_joint = |frame: Quat, parent_frame: Quat, twist: [f32; 2], swing: Option<[f32; 2]>| PartJoint {
        parent: parent_part,
        frame: (rest_rotation.inverse() * frame).normalize(),
        parent_frame: (parent_rest_rotation.inverse() * parent_frame).normalize(),
        twist: twist.map(f32::to_radians),
        swing: swing.map(|swing| swing.map(f32::to_radians)),
        friction: FRICTION,
    };
    let mut joint = match range {
        JointRange::Hinge { axis, rest_angle } => {
            let frame = frame_from_axes(axis, direction);
            let parent_frame = frame * Quat::from_rotation_x(-rest_angle.to_radians());
            make_joint(frame, parent_frame, [0.0, HINGE_RANGE], None)
        }
        JointRange::Ball { centre, axis, swing, twist } => {
            let centre = centre.normalize();
            let parent_frame = frame_from_axes(centre, axis);
            let frame = Quat::from_rotation_arc(centre, direction) * parent_frame;
            make_joint(frame, parent_frame, [-twist, twist], Some(swing))
        }
    };
    joint.widen_limits(joint.joint_rotation(parent_rest_rotation.inverse() * rest_rotation));
    joint
}

/// The rotation whose X axis is `x`, and whose Y axis is as near to `y` as it can be.
fn frame_from_axes(x: Vec3, y: Vec3) -> Quat {
    let y = y.reject_from_normalized(x);
    let y = if y.length() > 1e-3 { y.normalize() } else { x.any_orthonormal_vector() };
    Quat::from_rotation_axes(x, y, x.cross(y))
}

/// The range of a ball joint. `direction` is that of the segment's bone at rest.
fn ball(tree: &Tree, anatomy: &Anatomy, segment: usize, parent: usize, role: Role, direction: Vec3) -> JointRange {
    let Anatomy { up, forward, side, .. } = *anatomy;
    let outward = side * anatomy.side_offset(tree.subtree_centre(segment)).signum();
    let is_biped = !anatomy.is_quadruped();
    let cone = |centre: Vec3, swing: [f32; 2], twist: f32| JointRange::Ball { centre, axis: side, swing, twist };
    match role {
        // A back bends further forwards than backwards.
        Role::Spine if is_biped => cone(direction + 0.15 * forward, [25.0, 18.0], 20.0),
        Role::Spine => cone(direction, [20.0, 20.0], 15.0),
        // A neck of several joints shares its range among them.
        Role::Neck if anatomy.role(tree, parent) == Role::Neck || !tree[segment].children.is_empty() => {
            cone(direction, [28.0, 25.0], 25.0)
        }
        Role::Neck => cone(direction, [38.0, 28.0], 50.0),
        Role::Tail => cone(direction, [35.0, 35.0], 10.0),
        // Hips, and then ankles.
        Role::Leg(0) if is_biped && direction.dot(up) < -0.7 => {
            cone(0.7 * forward + 0.2 * outward - up, [60.0, 32.0], 30.0)
        }
        Role::Leg(0) => cone(direction, [55.0, 25.0], 15.0),
        Role::Leg(_) => cone(direction, [30.0, 15.0], 12.0),
        // Shoulders, and then wrists.
        Role::Arm(0) if is_biped => cone(0.8 * outward + 0.4 * forward - 0.4 * up, [80.0, 80.0], 55.0),
        Role::Arm(0) => cone(direction, [60.0, 60.0], 30.0),
        Role::Arm(_) => cone(direction, [40.0, 40.0], 40.0),
    }
}

/// The range of a knee, an elbow or a hock. `None` if the joint is none of those.
///
/// The joint folds in the direction in which it is bent at rest and in the poses. A limb that is always straight folds
/// as a person's or a dog's would.
fn hinge(tree: &Tree, anatomy: &Anatomy, segment: usize, parent: usize, role: Role) -> Option<JointRange> {
    let (Role::Arm(depth @ (1 | 2)) | Role::Leg(depth @ (1 | 2))) = role else { return None };
    let upper_bone = tree[segment].origin - tree[parent].origin;
    let lower_bone = tree.bone_vector(segment);
    let segments_below = tree.chain(segment).len() - 1;
    let is_leg = role == Role::Leg(depth);
    let is_long = lower_bone.length() > 0.55 * upper_bone.length();
    let is_foot = is_leg && lower_bone.normalize_or_zero().dot(anatomy.up) > -0.5;
    let is_hinge = match depth {
        1 => segments_below > 0 || (is_long && !is_foot),
        _ => is_leg && is_long && !is_foot && (segments_below > 0 || anatomy.is_quadruped()),
    };
    // A longer limb is a tentacle, which has only ball joints.
    if !is_hinge || depth + segments_below > 4 {
        return None;
    }

    // An elbow folds forwards and a knee backwards. The next joint down folds the opposite way.
    let upper_direction = upper_bone.try_normalize()?;
    let is_forelimb = !is_leg || (anatomy.is_quadruped() && anatomy.is_in_front(tree, tree[parent].origin));
    let fold_direction = if is_forelimb == (depth == 1) { anatomy.forward } else { -anatomy.forward };
    let default_axis = upper_direction.cross(fold_direction);
    let default_axis = if default_axis.length() > 0.3 { default_axis } else { upper_direction.cross(anatomy.up) };
    let default_axis = default_axis.try_normalize()?;

    let bends: Vec<Vec3> = tree.bends(segment, parent).collect();
    let significant = || bends.iter().filter(|bend| bend.length() > MIN_SIGNIFICANT_BEND.to_radians());
    let bend_sum = significant().sum::<Vec3>();
    let angle_sum = significant().map(|bend| bend.length()).sum::<f32>();
    let bends_agree = bend_sum.length() > 0.5 * angle_sum;
    let axis = if bends_agree { bend_sum.normalize() } else { default_axis };
    Some(JointRange::Hinge { axis, rest_angle: bends.first()?.dot(axis).to_degrees() })
}
