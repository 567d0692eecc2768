//! The centres of mass and the inertia of a ragdoll's parts.

use glam::Vec3;
use topple_gjk::Hull;

use super::desc::RagdollDesc;
use crate::{Collider, Shape};

/// Each part gets this multiple of its estimated moment of inertia, about every axis. With the true inertia of a thin
/// limb, the solver leaves joints several times further past their limits.
const INERTIA_SCALE: f32 = 2.5;

/// The mass properties of a part, and of all that its joint carries, in the rest pose and in the model's units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PartMass {
    /// The part's own centre of mass, in its own space.
    pub centre: Vec3,
    /// The part's own moment of inertia, which is the same about every axis.
    pub inertia: f32,
    /// The sum of mass times distance from the joint, over the part and its descendants.
    pub subtree_moment: f32,
    /// The moment of inertia of the part and its descendants about the joint.
    pub subtree_inertia: f32,
}

impl PartMass {
    /// One for each part of `desc`.
    pub fn of_parts(desc: &RagdollDesc) -> Vec<Self> {
        let rest = desc.pose(&[]).parts;
        let mut masses = vec![Self::default(); desc.parts.len()];
        for (index, part) in desc.parts.iter().enumerate() {
            let (centre, gyration_squared) = centre_and_gyration(&part.collider);
            let gyration_squared = INERTIA_SCALE * gyration_squared;
            masses[index].centre = centre;
            masses[index].inertia = part.mass * gyration_squared;
            for ancestor in (0..=index).filter(|&ancestor| desc.hangs_from(index, ancestor)) {
                let joint = rest[ancestor].position;
                let arm_squared = rest[index].transform_point(centre).distance_squared(joint) + gyration_squared;
                masses[ancestor].subtree_moment += part.mass * arm_squared.sqrt();
                masses[ancestor].subtree_inertia += part.mass * arm_squared;
            }
        }
        masses
    }
}

/// The centroid of a hull's volume. For a flat hull, the mean of its vertices.
pub(super) fn centroid(hull: &Hull) -> Vec3 {
    let mean = hull.vertices().iter().sum::<Vec3>() / hull.vertices().len() as f32;
    let mut moment = Vec3::ZERO;
    let mut volume = 0.0;
    if hull.volume() > 0.0 {
        // Each face makes a tetrahedron with the mean. The factor of 1/6 in their volumes cancels out.
        for triangle in hull.triangles() {
            let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize] - mean);
            let tetrahedron = a.dot(b.cross(c));
            moment += (a + b + c) * 0.25 * tetrahedron;
            volume += tetrahedron;
        }
    }
    if volume > 0.0 { mean + moment / volume } else { mean }
}

/// A collider's centre in its entity's space, and an estimate of its squared radius of gyration.
fn centre_and_gyration(collider: &Collider) -> (Vec3, f32) {
    let (centre, size) = match &collider.shape {
        Shape::Hull(points) => (centroid(points.hull()), points.aabb().size()),
        Shape::Capsule { radius, height } => (Vec3::ZERO, Vec3::splat(2.0 * radius).with_y(*height)),
        other => other.to_mesh().map(|mesh| (mesh.aabb().center(), mesh.aabb().size())).unwrap_or_default(),
    };
    (collider.offset + collider.rotation.normalize() * centre, size.length_squared() / 20.0)
}
