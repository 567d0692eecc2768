//! Fits a collider to a segment: a capsule where one fits, since that is cheapest, and otherwise a small hull.

use glam::{IVec3, Quat, Vec3};
use topple_gjk::{Hull, Support};

use super::tree::Tree;
use crate::ragdoll::mass::centroid;
use crate::{Collider, Invalid};

/// A fraction of the model's size. No part has a smaller radius, so that even a flat one has a volume.
const MIN_RADIUS: f32 = 0.012;
/// A fraction of a capsule's radius. The capsule is used if its mean distance from the vertices' hull is below this.
const MAX_CAPSULE_ERROR: f32 = 0.2;

/// A capsule along Y.
struct Capsule {
    centre: Vec3,
    radius: f32,
    height: f32,
}

/// The collider in the axes of the segment's bone, and its volume as a fraction of the cube of the model's size.
pub(super) fn fit(tree: &Tree, index: usize) -> Result<(Collider, f32), Invalid> {
    let rest = tree.rest[index];
    let segment = &tree[index];
    // The fit is done in a space in which the bone lies along Y, and the model's size is 1.
    let bone_direction = (rest.rotation.inverse() * tree.bone_vector(index)).normalize_or(Vec3::Y);
    let fit_to_bone = Quat::from_rotation_arc(Vec3::Y, bone_direction);
    let to_fit_space = |point: Vec3| (rest.rotation * fit_to_bone).inverse() * (point - rest.position) / tree.size;

    // A coarse mesh may give a bone only one ring of vertices, so the shape also covers the joints at the bone's ends.
    let top_joint = segment.parent.map(|_| segment.origin);
    let bottom_joint = tree.only_child(index).map(|child| tree[child].origin);
    let joints = top_joint.into_iter().chain(bottom_joint);
    let near_joints = joints.filter(|&joint| segment.distance_to(joint) < 0.25 * tree.size);
    let mut points: Vec<Vec3> = segment.points.iter().copied().map(to_fit_space).collect();
    for point in near_joints.chain([segment.centre]).map(to_fit_space) {
        for axis in Vec3::AXES {
            points.extend([point + axis * MIN_RADIUS, point - axis * MIN_RADIUS]);
        }
    }
    let hull = Hull::new(&points).map_err(|error| Invalid::new("skeleton", error.to_string()))?;

    let collider = match fit_capsule(&hull) {
        Some(Capsule { centre, radius, height }) => Collider::capsule(radius * tree.size, height * tree.size)
            .with_offset(fit_to_bone * centre * tree.size)
            .with_rotation(fit_to_bone),
        None => {
            let extent = hull.bounds().size();
            let extremes: Vec<Vec3> = directions().map(|direction| hull.support(direction / extent)).collect();
            let reduced = Hull::new(&extremes).unwrap_or_else(|_| hull.clone());
            let vertices: Vec<Vec3> =
                reduced.vertices().iter().map(|&vertex| fit_to_bone * vertex * tree.size).collect();
            Collider::hull(&vertices)?
        }
    };
    Ok((collider, hull.volume()))
}

/// The 26 directions from the centre of a cube to its faces, edges and corners. Eight of them are horizontal.
fn directions() -> impl Iterator<Item = Vec3> {
    (0..27).filter_map(|n| (IVec3::new(n % 3, n / 3 % 3, n / 9) - 1).as_vec3().try_normalize())
}

/// The capsule that approximates `hull`, if the hull is long enough and round enough for one.
fn fit_capsule(hull: &Hull) -> Option<Capsule> {
    let bounds = hull.bounds();
    let centre = centroid(hull).with_y(bounds.center().y);
    let height = bounds.size().y;
    let extent = |direction: Vec3| (hull.support(direction) - centre).dot(direction);
    let radius = directions().filter(|direction| direction.y == 0.0).map(extent).sum::<f32>() / 8.0;
    let error = |direction: Vec3| (extent(direction) - radius - direction.y.abs() * (0.5 * height - radius)).abs();
    let mean_error = directions().map(error).sum::<f32>() / 26.0;
    (height > 3.0 * radius && mean_error < MAX_CAPSULE_ERROR * radius).then_some(Capsule { centre, radius, height })
}
