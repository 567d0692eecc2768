//! Convex polyhedra that can be cut by planes.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;
use topple_gjk::Hull;

use super::{SubShape, SubShapeKind, convex};
use crate::Transform;

/// A convex polygon's corners, in order.
pub(crate) type Polygon = SmallVec<[DVec3; 8]>;

/// A corner counts as on a plane within this fraction of the polyhedron's size. It covers the rounding of `f32` input.
const ON_PLANE: f64 = 1e-6;

/// The boundary of a half-space. Points with `normal · point ≤ offset` are inside.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub normal: DVec3,
    pub offset: f64,
}

#[derive(Clone)]
pub(crate) struct Face {
    /// Counter-clockwise as seen from outside.
    pub corners: Polygon,
    pub plane: Plane,
    /// Whether a fracture made the face.
    pub is_cut: bool,
}

/// A convex solid. It is empty if it has no faces.
#[derive(Clone)]
pub(crate) struct Polyhedron {
    pub faces: Vec<Face>,
    /// The distance within which a corner is on a plane.
    tolerance: f64,
}

impl Plane {
    /// The plane through `point` with this unit normal.
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// The distance of a point outside the plane, which is negative inside.
    pub fn distance(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The part of `polygon` that is inside. Its corners on the plane are also given to `on_plane`.
    pub fn clip(&self, polygon: &[DVec3], tolerance: f64, mut on_plane: impl FnMut(DVec3)) -> Polygon {
        let mut clipped = Polygon::new();
        for (index, &from) in polygon.iter().enumerate() {
            let to = polygon[(index + 1) % polygon.len()];
            let [from_distance, to_distance] = [from, to].map(|corner| self.distance(corner));
            if from_distance <= tolerance {
                clipped.push(from);
            }
            if from_distance.abs() <= tolerance {
                on_plane(from);
            }
            if from_distance.min(to_distance) < -tolerance && from_distance.max(to_distance) > tolerance {
                // The formula is symmetric, so the two faces of an edge get the very same point.
                let crossing = (from * to_distance - to * from_distance) / (to_distance - from_distance);
                clipped.push(crossing);
                on_plane(crossing);
            }
        }
        clipped
    }
}

impl Face {
    /// The face on `plane` with these corners, given in any order. `None` if they are fewer than three.
    fn new(mut corners: Polygon, plane: Plane, is_cut: bool) -> Option<Self> {
        let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
        let across = plane.normal.any_orthonormal_vector();
        let up = plane.normal.cross(across);
        // It rises with the angle about the normal, and is much quicker to work out.
        let pseudo_angle = |corner: &DVec3| {
            let [x, y] = [across, up].map(|axis| axis.dot(*corner - middle));
            (1.0 - x / (x.abs() + y.abs())).copysign(y)
        };
        corners.sort_by(|a, b| pseudo_angle(a).total_cmp(&pseudo_angle(b)));
        (corners.len() >= 3).then_some(Self { corners, plane, is_cut })
    }

    /// The corners of a fan of triangles that covers the face.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.corners[1..].windows(2).map(|edge| [self.corners[0], edge[0], edge[1]])
    }
}

impl Polyhedron {
    /// A box about the origin, with these half extents.
    fn cuboid(half: DVec3) -> Self {
        let face = |axis: usize, side: f64| {
            let [normal, across, up] = [0, 1, 2].map(|shift| DVec3::AXES[(axis + shift) % 3]);
            let corner = |[x, y]: [f64; 2]| (normal * side + across * x * side + up * y) * half;
            let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].into_iter().map(corner).collect();
            Face { corners, plane: Plane { normal: normal * side, offset: half[axis] }, is_cut: false }
        };
        let faces = (0..3).flat_map(|axis| [face(axis, -1.0), face(axis, 1.0)]).collect();
        Self { faces, tolerance: ON_PLANE * half.length() }
    }

    /// The hull of `points`, with its coplanar triangles merged.
    fn hull(points: &[Vec3]) -> Self {
        let reach = points.iter().fold(Vec3::ZERO, |reach, point| reach.max(point.abs()));
        let mut solid = Self::cuboid(reach.as_dvec3());
        let Ok(hull) = Hull::new(points) else { return solid };
        let scaled_normal = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize].as_dvec3());
            (a, (b - a).cross(c - a))
        };
        let mut triangles: Vec<(DVec3, DVec3)> = hull.triangles().iter().map(scaled_normal).collect();
        // The largest triangle of a face has the truest normal. The planes of the others then cut nothing off.
        triangles.sort_by(|(_, a), (_, b)| b.length_squared().total_cmp(&a.length_squared()));
        for (corner, normal) in triangles {
            if let Some(normal) = normal.try_normalize() {
                solid.clip(Plane::through(corner, normal), false);
            }
        }
        solid
    }

    /// A convex sub-shape, in its entity's unscaled frame. A round one becomes a polyhedron of the same volume.
    pub fn of(sub_shape: &SubShape) -> Self {
        let pose = Transform::from_position(sub_shape.position).with_rotation(sub_shape.rotation);
        if let SubShapeKind::Cuboid(half) = sub_shape.kind {
            return Self::cuboid(half.as_dvec3()).placed(&pose);
        }
        let (mesh, scale) = sub_shape.as_hull();
        let middle = mesh.aabb().center() * scale;
        let points: Vec<Vec3> = mesh.hull().vertices().iter().map(|point| *point * scale - middle).collect();
        let mut solid = Self::hull(&convex::simplified(&points));
        let growth = (f64::from(sub_shape.volume) / solid.volume_and_centroid().0).cbrt();
        // A flat hull's volume is only nominal, and would have it grow far more than any round shape needs.
        if (1.001..1.1).contains(&growth) {
            solid.map(|point| point * growth, |normal| normal);
        }
        solid.placed(&(pose * Transform::from_position(middle)))
    }

    /// The polyhedron moved and rotated by `pose`, whose scale is ignored.
    pub fn placed(mut self, pose: &Transform) -> Self {
        let rotation = pose.rotation.as_dquat().normalize();
        self.map(|point| pose.position.as_dvec3() + rotation * point, |normal| rotation * normal);
        self
    }

    fn map(&mut self, map_point: impl Fn(DVec3) -> DVec3, map_normal: impl Fn(DVec3) -> DVec3) {
        for face in &mut self.faces {
            face.corners.iter_mut().for_each(|corner| *corner = map_point(*corner));
            face.plane = Plane::through(face.corners[0], map_normal(face.plane.normal));
        }
    }

    /// Each corner, once for each face that has it.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.faces.iter().flat_map(|face| face.corners.iter().copied())
    }

    /// Cuts off what is outside `plane`, and returns whether anything was. `is_cut` marks the face that this leaves.
    pub fn clip(&mut self, plane: Plane, is_cut: bool) -> bool {
        let tolerance = self.tolerance;
        if self.corners().all(|corner| plane.distance(corner) <= tolerance) {
            return false;
        }
        if self.corners().all(|corner| plane.distance(corner) >= -tolerance) {
            self.faces.clear();
            return true;
        }
        let mut cap = Polygon::new();
        self.faces.retain_mut(|face| {
            if face.corners.iter().all(|&corner| plane.distance(corner) < -tolerance) {
                return true;
            }
            face.corners = plane.clip(&face.corners, tolerance, |corner| {
                if !cap.iter().any(|known| known.abs_diff_eq(corner, 1e-3 * tolerance)) {
                    cap.push(corner);
                }
            });
            face.corners.len() >= 3
        });
        self.faces.extend(Face::new(cap, plane, is_cut));
        true
    }

    /// Tetrahedra that fill the solid, each with its volume.
    pub fn tetrahedra(&self) -> impl Iterator<Item = (f64, [DVec3; 4])> {
        let apex = self.corners().next().unwrap_or_default();
        self.faces.iter().flat_map(Face::triangles).map(move |[a, b, c]| {
            let volume = (a - apex).dot((b - apex).cross(c - apex)) / 6.0;
            (volume, [apex, a, b, c])
        })
    }

    /// The centroid is not finite if the solid is empty.
    pub fn volume_and_centroid(&self) -> (f64, DVec3) {
        let mut total = 0.0;
        let mut moment = DVec3::ZERO;
        for (volume, corners) in self.tetrahedra() {
            total += volume;
            moment += corners.iter().sum::<DVec3>() * (0.25 * volume);
        }
        (total, moment / total)
    }
}
