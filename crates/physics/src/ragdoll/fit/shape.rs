//! A collider for a segment: a capsule where one fits, since that is cheapest, and else a small hull.

use glam::{IVec3, Quat, Vec3};
use topple_gjk::{Hull, Support};

use super::tree::Tree;
use crate::ragdoll::bulk::centroid;
use crate::{Collider, Invalid};

/// The least radius, as a share of the model's size.
const THINNEST: f32 = 0.012;
/// How far a capsule may stray from the vertices' hull, on average and as a share of its radius.
const CAPSULE_ERROR: f32 = 0.2;

/// The collider in the axes of the segment's bone, and its volume as a share of the cube of the model's size.
pub(super) fn fit(tree: &Tree, segment: usize) -> Result<(Collider, f32), Invalid> {
    let (place, own) = (tree.rest[segment], &tree[segment]);
    // With the bone along Y, and at a size of one.
    let upright =
        Quat::from_rotation_arc(Vec3::Y, (place.rotation.inverse() * tree.span(segment)).normalize_or(Vec3::Y));
    let inward = |point: Vec3| (place.rotation * upright).inverse() * (point - place.position) / tree.size;

    // A coarse mesh may give a bone one ring of vertices, so the joints at its ends count too.
    let next = if let [only] = own.children[..] { Some(tree[only].origin) } else { None };
    let joints = own.parent.map(|_| own.origin).into_iter().chain(next);
    let cores = joints.filter(|&joint| own.distance_to(joint) < 0.25 * tree.size).chain([own.centre]).map(inward);
    let padding = cores.flat_map(|core| Vec3::AXES.map(|axis| [core + axis * THINNEST, core - axis * THINNEST]));
    let points: Vec<Vec3> = own.points.iter().copied().map(inward).chain(padding.flatten()).collect();
    let hull = Hull::new(&points).map_err(|error| Invalid::new("skeleton", error.to_string()))?;

    let collider = match capsule(&hull) {
        Some((centre, radius, height)) => Collider::capsule(radius * tree.size, height * tree.size)
            .with_offset(upright * centre * tree.size)
            .with_rotation(upright),
        None => {
            let extent = hull.bounds().size();
            let corners: Vec<Vec3> = directions().map(|direction| hull.support(direction / extent)).collect();
            let corners = Hull::new(&corners).unwrap_or_else(|_| hull.clone());
            Collider::hull(&corners.vertices().iter().map(|&corner| upright * corner * tree.size).collect::<Vec<_>>())?
        }
    };
    Ok((collider, hull.volume()))
}

/// Towards the faces, edges and corners of a cube.
fn directions() -> impl Iterator<Item = Vec3> {
    (0..27).filter_map(|n| (IVec3::new(n % 3, n / 3 % 3, n / 9) - 1).as_vec3().try_normalize())
}

/// The centre, radius and height of a capsule along Y, if the hull is long and round enough for one.
fn capsule(hull: &Hull) -> Option<(Vec3, f32, f32)> {
    let bounds = hull.bounds();
    let (centre, height) = (centroid(hull).with_y(bounds.center().y), bounds.size().y);
    let reach = |direction: Vec3| (hull.support(direction) - centre).dot(direction);
    let radius = directions().filter(|direction| direction.y == 0.0).map(reach).sum::<f32>() / 8.0;
    let stray = |direction: Vec3| (reach(direction) - radius - direction.y.abs() * (0.5 * height - radius)).abs();
    let error = directions().map(stray).sum::<f32>() / 26.0;
    (height > 3.0 * radius && error < CAPSULE_ERROR * radius).then_some((centre, radius, height))
}
