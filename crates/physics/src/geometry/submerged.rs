//! The part of a sub-shape that is under water, for buoyancy.

use glam::Vec3;

use super::{SubShape, SubShapeKind, unit};

/// The part of a shape that lies below a plane.
pub(crate) struct Submerged {
    /// The fraction of the shape's volume, from 0 to 1.
    pub fraction: f32,
    /// The centroid of that part.
    pub centre: Vec3,
}

impl SubShape {
    /// The part of this sub-shape below the plane `up · p = level`. All is in the entity's unscaled frame.
    pub fn submerged(&self, up: Vec3, level: f32) -> Submerged {
        let local = self.submerged_in_own_frame(self.rotation.inverse() * up, level - up.dot(self.position));
        Submerged { centre: self.position + self.rotation * local.centre, ..local }
    }

    fn submerged_in_own_frame(&self, up: Vec3, level: f32) -> Submerged {
        let (mesh, scale, half_length) = match &self.kind {
            SubShapeKind::Sphere(radius) => return submerged_sphere(*radius, up, level),
            SubShapeKind::Capsule { radius, half } => (&*unit::SPHERE, Vec3::splat(*radius), *half),
            SubShapeKind::Cuboid(half) => (&*unit::CUBE, *half, 0.0),
            SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => (mesh, *scale, 0.0),
        };
        let hull = mesh.hull();
        let centre = mesh.aabb().center() * scale;
        let vertex = |index: u32| {
            let point = hull.vertices()[index as usize];
            // A capsule is taken as a sphere whose two halves are pulled apart, which is close enough for buoyancy.
            let side = if point.y == 0.0 { 0.0 } else { point.y.signum() };
            point * scale + Vec3::Y * half_length * side - centre
        };
        let level = level - up.dot(centre);
        let diameter = (mesh.aabb().size() * scale).length() + 2.0 * half_length;

        // The submerged part is the sum of the tetrahedra from a point in the plane to the clipped faces. The cut needs
        // no face of its own, since its tetrahedra would be flat. All volumes here are six times the true ones.
        let apex = up * level.clamp(-diameter, diameter);
        let mut total_volume = 0.0;
        let mut submerged_volume = 0.0;
        let mut moment = Vec3::ZERO;
        for triangle in hull.triangles() {
            let corners = triangle.map(vertex);
            total_volume += corners[0].dot(corners[1].cross(corners[2]));
            let (polygon, count) = clip_triangle(corners, up, level);
            for index in 2..count {
                let [a, b, c] = [0, index - 1, index].map(|corner| polygon[corner] - apex);
                let volume = a.dot(b.cross(c));
                submerged_volume += volume;
                moment += (a + b + c) * 0.25 * volume;
            }
        }
        let fraction = submerged_volume / total_volume;
        if fraction.is_finite() && fraction > 1e-6 {
            Submerged { fraction: fraction.min(1.0), centre: centre + apex + moment / submerged_volume }
        } else {
            // The shape is either out of the water or flat. A flat shape counts only once it is all under water.
            Submerged { fraction: if level > diameter * 0.5 { 1.0 } else { 0.0 }, centre }
        }
    }
}

/// The spherical cap below the plane, for a sphere at the origin.
fn submerged_sphere(radius: f32, up: Vec3, level: f32) -> Submerged {
    // Both lengths are in radii.
    let depth = (level / radius + 1.0).clamp(0.0, 2.0);
    let centroid_distance = 0.75 * (2.0 - depth).powi(2) / (3.0 - depth);
    Submerged { fraction: depth * depth * (3.0 - depth) / 4.0, centre: -up * centroid_distance * radius }
}

/// The polygon of a triangle that lies below the plane, and the number of its corners.
#[inline]
fn clip_triangle([a, b, c]: [Vec3; 3], up: Vec3, level: f32) -> ([Vec3; 4], usize) {
    let mut polygon = [Vec3::ZERO; 4];
    let mut count = 0;
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let from_depth = level - up.dot(from);
        let to_depth = level - up.dot(to);
        if from_depth > 0.0 {
            polygon[count] = from;
            count += 1;
        }
        if (from_depth > 0.0) != (to_depth > 0.0) {
            polygon[count] = from.lerp(to, from_depth / (from_depth - to_depth));
            count += 1;
        }
    }
    (polygon, count)
}
