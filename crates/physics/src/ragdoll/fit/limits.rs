//! The kind and the limits of each joint, from what it is in the body. Angles here are in degrees.

use glam::{Quat, Vec3};

use super::anatomy::{Anatomy, Role};
use super::tree::Tree;
use crate::ragdoll::desc::PartJoint;

/// How far a knee or an elbow folds.
const FOLD: f32 = 135.0;
/// A lesser bend says nothing of which way a joint goes.
const TELLING_BEND: f32 = 15.0;
const FRICTION: f32 = 0.04;

/// What a joint allows, in the model's space.
enum Freedom {
    /// It folds about `axis`, and is `bent` that way at rest.
    Hinge { axis: Vec3, bent: f32 },
    /// The bone keeps within a cone about `centre`: by `swing[0]` about `axis`, and `swing[1]` across that.
    Ball { centre: Vec3, axis: Vec3, swing: [f32; 2], twist: f32 },
}

/// The joint from a segment to its parent, which is the part `index`.
pub(super) fn joint(tree: &Tree, anatomy: &Anatomy, segment: usize, parent: usize, index: usize) -> PartJoint {
    let along = tree.span(segment).normalize_or(anatomy.up);
    let (frames, twist, swing) = match freedom(tree, anatomy, segment, parent, along) {
        Freedom::Hinge { axis, bent } => {
            let frame = frame(axis, along);
            ([frame, frame * Quat::from_rotation_x(-bent.to_radians())], [0.0, FOLD], None)
        }
        Freedom::Ball { centre, axis, swing, twist } => {
            let (centre, middle) = (centre.normalize(), frame(centre.normalize(), axis));
            ([Quat::from_rotation_arc(centre, along) * middle, middle], [-twist, twist], Some(swing))
        }
    };
    let [own, above] = [segment, parent].map(|bone| tree.rest[bone].rotation);
    let mut joint = PartJoint {
        parent: index,
        frame: (own.inverse() * frames[0]).normalize(),
        parent_frame: (above.inverse() * frames[1]).normalize(),
        twist: twist.map(f32::to_radians),
        swing: swing.map(|swing: [f32; 2]| swing.map(f32::to_radians)),
        friction: FRICTION,
    };
    joint.allow(joint.deflection(above.inverse() * own));
    joint
}

/// With X along `x`, and Y as near to `y` as it can be.
fn frame(x: Vec3, y: Vec3) -> Quat {
    let y = y.reject_from_normalized(x);
    let y = if y.length() > 1e-3 { y.normalize() } else { x.any_orthonormal_vector() };
    Quat::from_rotation_axes(x, y, x.cross(y))
}

fn freedom(tree: &Tree, anatomy: &Anatomy, segment: usize, parent: usize, along: Vec3) -> Freedom {
    let Anatomy { up, forward, side, .. } = *anatomy;
    let out = side * anatomy.aside(tree.middle_below(segment)).signum();
    let upright = !anatomy.is_on_all_fours();
    let cone = |centre: Vec3, swing: [f32; 2], twist: f32| Freedom::Ball { centre, axis: side, swing, twist };
    let role = anatomy.role(tree, segment);
    if let Some(hinge) = hinge(tree, anatomy, segment, parent, role) {
        return hinge;
    }
    match role {
        // A back bends further forwards than backwards.
        Role::Spine if upright => cone(along + 0.15 * forward, [25.0, 18.0], 20.0),
        Role::Spine => cone(along, [20.0, 20.0], 15.0),
        Role::Neck if anatomy.role(tree, parent) == Role::Neck || !tree[segment].children.is_empty() => {
            cone(along, [28.0, 25.0], 25.0)
        }
        Role::Neck => cone(along, [38.0, 28.0], 50.0),
        Role::Tail => cone(along, [35.0, 35.0], 10.0),
        Role::Leg(0) if upright && along.dot(up) < -0.7 => cone(0.7 * forward + 0.2 * out - up, [60.0, 32.0], 30.0),
        Role::Leg(0) => cone(along, [55.0, 25.0], 15.0),
        Role::Leg(_) => cone(along, [30.0, 15.0], 12.0),
        Role::Arm(0) if upright => cone(0.8 * out + 0.4 * forward - 0.4 * up, [80.0, 80.0], 55.0),
        Role::Arm(0) => cone(along, [60.0, 60.0], 30.0),
        Role::Arm(_) => cone(along, [40.0, 40.0], 40.0),
    }
}

/// A knee, an elbow or a hock. Which way it folds is read from how it is bent, at rest and in the poses. A limb that
/// is always straight folds as a person's or a dog's would.
fn hinge(tree: &Tree, anatomy: &Anatomy, segment: usize, parent: usize, role: Role) -> Option<Freedom> {
    let (Role::Arm(depth @ (1 | 2)) | Role::Leg(depth @ (1 | 2))) = role else { return None };
    let (upper, lower) = (tree[segment].origin - tree[parent].origin, tree.span(segment));
    let (is_leg, beyond) = (role == Role::Leg(depth), tree.chain(segment).len() - 1);
    let is_long = lower.length() > 0.55 * upper.length();
    let is_foot = is_leg && lower.normalize_or_zero().dot(anatomy.up) > -0.5;
    let folds = match depth {
        1 => beyond > 0 || (is_long && !is_foot),
        _ => is_leg && is_long && !is_foot && (beyond > 0 || anatomy.is_on_all_fours()),
    };
    if !folds || depth + beyond > 4 {
        return None;
    }

    let upper = upper.try_normalize()?;
    let is_arm = !is_leg || (anatomy.is_on_all_fours() && anatomy.is_in_front(tree, tree[parent].origin));
    let way = if is_arm == (depth == 1) { anatomy.forward } else { -anatomy.forward };
    let usual = upper.cross(way);
    let usual = if usual.length() > 0.3 { usual } else { upper.cross(anatomy.up) }.try_normalize()?;

    let bends: Vec<Vec3> = tree.bends(segment, parent).collect();
    let telling = || bends.iter().filter(|bend| bend.length() > TELLING_BEND.to_radians());
    let (sum, total) = (telling().sum::<Vec3>(), telling().map(|bend| bend.length()).sum::<f32>());
    let axis = if sum.length() > 0.5 * total { sum.normalize() } else { usual };
    Some(Freedom::Hinge { axis, bent: bends.first()?.dot(axis).to_degrees() })
}
