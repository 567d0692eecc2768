//! Convex polytopes that can be cut by planes and measured, for finding the part of a shape that is under water.

use std::ops::Range;

use glam::{IVec3, Quat, Vec3};
use rustc_hash::FxHashSet;

use super::{SubShape, SubShapeKind, unit};
use crate::gjk::Support;
use crate::{Aabb, Mesh, Transform};

/// The half-space of the points `p` for which `normal · p <= offset`. The normal has unit length.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub normal: Vec3,
    pub offset: f32,
}

impl Plane {
    /// The same half-space for a `normal` of any length.
    pub fn new(normal: Vec3, offset: f32) -> Self {
        let length = normal.length();
        Self { normal: normal / length, offset: offset / length }
    }

    /// It is negative inside.
    pub fn distance(self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.offset
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }

    /// The plane in the space that the rigid transform `pose` leads to.
    pub fn transformed(self, pose: &Transform) -> Self {
        let normal = pose.rotation * self.normal;
        Self { normal, offset: self.offset + normal.dot(pose.position) }
    }
}

/// One polytope of a [`Polytopes`]: the range of its faces there.
pub(crate) type Polytope = Range<usize>;

/// A convex polygon, counter-clockwise from outside.
#[derive(Clone)]
struct Face {
    corners: Range<usize>,
    /// Whether it is part of the shape's own surface, and was not made by a cut.
    is_skin: bool,
}

/// A store of polytopes. It only grows until it is cleared, so that a steady step allocates nothing.
#[derive(Default)]
pub(crate) struct Polytopes {
    corners: Vec<Vec3>,
    faces: Vec<Face>,
    /// The corners of the face that a cut is making.
    cut: Vec<Vec3>,
}

/// The volume of a solid, and its centroid.
#[derive(Clone, Copy)]
pub(crate) struct Solid {
    pub volume: f32,
    pub centre: Vec3,
}

impl Polytopes {
    pub fn clear(&mut self) {
        self.corners.clear();
        self.faces.clear();
    }

    /// Adds a polytope that equals or approximates a sub-shape whose entity is at the rigid `pose`.
    pub fn add(&mut self, sub_shape: &SubShape, pose: &Transform) -> Polytope {
        let mut centre = pose.position + pose.rotation * sub_shape.position;
        let mut rotation = pose.rotation * sub_shape.rotation;
        let (mesh, scale, half_length) = match &sub_shape.kind {
            SubShapeKind::Sphere(radius) => {
                // If its facets turned with it, a ball would have a side that it prefers to float on.
                rotation = Quat::IDENTITY;
                (&*unit::SPHERE, Vec3::splat(*radius), 0.0)
            }
            SubShapeKind::Capsule { radius, half } => (&*unit::SPHERE, Vec3::splat(*radius), *half),
            SubShapeKind::Cuboid(half) => (&*unit::CUBE, *half, 0.0),
            SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => {
                if mesh.hull().volume() * scale.element_product().abs() > 0.5 * sub_shape.volume {
                    (mesh, *scale, 0.0)
                } else {
                    // A flat hull encloses nothing, so a cube stands in for the volume that it is simulated with.
                    centre += rotation * (mesh.aabb().center() * *scale);
                    (&*unit::CUBE, Vec3::splat(0.5 * sub_shape.volume.cbrt()), 0.0)
                }
            }
        };
        let hull = mesh.hull();
        let corner = |index: u32| {
            let point = hull.vertices()[index as usize];
            // A capsule is taken as a sphere whose two halves are pulled apart.
            let side = if point.y == 0.0 { 0.0 } else { point.y.signum() };
            centre + rotation * (point * scale + Vec3::Y * half_length * side)
        };
        let is_mirrored = scale.is_negative_bitmask().count_ones() % 2 == 1;
        let first_face = self.faces.len();
        for &[a, b, c] in hull.triangles() {
            let first_corner = self.corners.len();
            self.corners.extend(if is_mirrored { [a, c, b] } else { [a, b, c] }.map(corner));
            self.faces.push(Face { corners: first_corner..self.corners.len(), is_skin: true });
        }
        first_face..self.faces.len()
    }

    /// The corners of all its faces, with repeats.
    fn corners(&self, polytope: &Polytope) -> &[Vec3] {
        match &self.faces[polytope.clone()] {
            [] => &[],
            faces => &self.corners[faces[0].corners.start..faces[faces.len() - 1].corners.end],
        }
    }

    /// Its bounds in the space that the rigid transform `pose` leads to. `None` if it is empty.
    pub fn bounds(&self, polytope: &Polytope, pose: &Transform) -> Option<Aabb> {
        Aabb::from_points(self.corners(polytope).iter().map(|&corner| pose.position + pose.rotation * corner))
    }

    /// The part of a polytope that is inside `plane`. It is empty if there is none.
    pub fn clip(&mut self, polytope: &Polytope, plane: Plane) -> Polytope {
        let distances = self.corners(polytope).iter().map(|&corner| plane.distance(corner));
        let (least, greatest) = distances.fold((f32::MAX, f32::MIN), |(min, max), new| (min.min(new), max.max(new)));
        // A plane that only grazes the polytope, as one of its own faces does, must not cut off a sliver.
        let tolerance = 1e-6 * (greatest - least);
        if polytope.is_empty() || greatest <= tolerance {
            return polytope.clone();
        }
        if least >= -tolerance {
            return 0..0;
        }
        let first_face = self.faces.len();
        self.cut.clear();
        for index in polytope.clone() {
            self.clip_face(self.faces[index].clone(), plane);
        }
        self.close_cut(plane);
        first_face..self.faces.len()
    }

    /// Adds the part of a face that is inside `plane`, and notes where its outline leaves the plane.
    fn clip_face(&mut self, face: Face, plane: Plane) {
        let first_corner = self.corners.len();
        let mut from = self.corners[face.corners.end - 1];
        let mut from_distance = plane.distance(from);
        for index in face.corners {
            let to = self.corners[index];
            let to_distance = plane.distance(to);
            if (from_distance < 0.0) != (to_distance < 0.0) {
                let crossing = from.lerp(to, from_distance / (from_distance - to_distance));
                self.corners.push(crossing);
                if from_distance < 0.0 {
                    self.cut.push(crossing);
                }
            }
            if to_distance < 0.0 {
                self.corners.push(to);
            }
            from = to;
            from_distance = to_distance;
        }
        if self.corners.len() > first_corner {
            self.faces.push(Face { corners: first_corner..self.corners.len(), is_skin: face.is_skin });
        }
    }

    /// Adds the face that a cut by `plane` has opened.
    fn close_cut(&mut self, plane: Plane) {
        if self.cut.len() < 3 {
            return;
        }
        let middle = self.cut.iter().sum::<Vec3>() / self.cut.len() as f32;
        let across = plane.normal.any_orthonormal_vector();
        let along = plane.normal.cross(across);
        // This rises with the angle about the normal, and is cheaper.
        let order = |corner: &Vec3| {
            let x = across.dot(*corner - middle);
            let y = along.dot(*corner - middle);
            (1.0 - x / (x.abs() + y.abs()).max(f32::MIN_POSITIVE)).copysign(y)
        };
        self.cut.sort_unstable_by(|a, b| order(a).total_cmp(&order(b)));
        let first_corner = self.corners.len();
        self.corners.extend_from_slice(&self.cut);
        self.faces.push(Face { corners: first_corner..self.corners.len(), is_skin: false });
    }

    /// Calls `visit` with each triangle of its surface, and whether that belongs to the shape's own surface.
    pub fn triangles(&self, polytope: &Polytope, mut visit: impl FnMut([Vec3; 3], bool)) {
        for face in &self.faces[polytope.clone()] {
            let corners = &self.corners[face.corners.clone()];
            for pair in corners[1..].windows(2) {
                visit([corners[0], pair[0], pair[1]], face.is_skin);
            }
        }
    }

    /// `None` if it has no volume.
    pub fn solid(&self, polytope: &Polytope) -> Option<Solid> {
        let &apex = self.corners(polytope).first()?;
        let mut volume = 0.0;
        let mut moment = Vec3::ZERO;
        self.triangles(polytope, |corners, _| {
            let [a, b, c] = corners.map(|corner| corner - apex);
            let tetrahedron = a.dot(b.cross(c)) / 6.0;
            volume += tetrahedron;
            moment += (a + b + c) * 0.25 * tetrahedron;
        });
        let centre = apex + moment / volume;
        (volume > 0.0 && centre.is_finite()).then_some(Solid { volume, centre })
    }
}

/// The planes of a mesh's hull. Triangles of one flat face share a plane.
fn hull_planes(mesh: &Mesh) -> Vec<Plane> {
    let hull = mesh.hull();
    let mut seen = FxHashSet::<IVec3>::default();
    let plane_of = |triangle: &[u32; 3]| {
        let normal = super::triangle::front(&triangle.map(|index| hull.vertices()[index as usize]))?;
        let is_new = seen.insert((normal * 1e4).round().as_ivec3());
        is_new.then(|| Plane { normal, offset: hull.support(normal).dot(normal) })
    };
    hull.triangles().iter().filter_map(plane_of).collect()
}

impl SubShape {
    /// Calls `visit` with planes that enclose the sub-shape, in its entity's unscaled frame.
    ///
    /// No set of planes is exact for a round shape. This one is exact where the surface is nearest to `near`.
    pub fn planes(&self, near: Vec3, mut visit: impl FnMut(Plane)) {
        let pose = Transform::from_position(self.position).with_rotation(self.rotation);
        let mut round = |radius: f32, half: f32| {
            let near = self.rotation.inverse() * (near - self.position);
            let outward = (near - Vec3::Y * near.y.clamp(-half, half)).normalize_or(Vec3::Y);
            for &normal in std::iter::once(&outward).chain(unit::SPHERE.positions()) {
                visit(Plane { normal, offset: radius + half * normal.y.abs() }.transformed(&pose));
            }
        };
        match &self.kind {
            &SubShapeKind::Sphere(radius) => round(radius, 0.0),
            &SubShapeKind::Capsule { radius, half } => round(radius, half),
            SubShapeKind::Cuboid(half) => {
                for normal in [Vec3::Y, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z, Vec3::NEG_Y] {
                    visit(Plane { normal, offset: half.dot(normal.abs()) }.transformed(&pose));
                }
            }
            SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => {
                for plane in mesh.prepared().hull_planes.get_or_init(|| hull_planes(mesh)) {
                    visit(Plane::new(plane.normal / *scale, plane.offset).transformed(&pose));
                }
            }
        }
    }

    /// The bounds of the sub-shape, when its entity is at the rigid `pose`.
    pub fn bounds_at(&self, pose: &Transform) -> Aabb {
        let to_local = pose.rotation.inverse();
        let reach = |sign: f32| Vec3::from_array(Vec3::AXES.map(|axis| self.reach(to_local * axis * sign)));
        Aabb { min: pose.position - reach(-1.0), max: pose.position + reach(1.0) }
    }
}
