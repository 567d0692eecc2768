//! The surface, the extent and the edges of a sub-shape.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{SubShape, SubShapeKind, sub_shapes, unit};
use crate::{Mesh, Shape};

/// The edges where a surface bends or ends. The diagonals of flat faces are left out.
fn creases(points: &[Vec3], triangles: &[[u32; 3]]) -> Vec<[u32; 2]> {
    // Each edge that only one triangle has had so far, with that triangle's normal.
    let mut unpaired: FxHashMap<[u32; 2], Vec3> = FxHashMap::default();
    let mut edges = Vec::new();
    for &[a, b, c] in triangles {
        let [p, q, r] = [a, b, c].map(|index| points[index as usize]);
        let normal = (q - p).cross(r - p).normalize_or_zero();
        for edge in [[a, b], [b, c], [c, a]].map(|[i, j]| [i.min(j), i.max(j)]) {
            match unpaired.remove(&edge) {
                Some(other) if other.dot(normal) < 0.9999 => edges.push(edge),
                Some(_) => {}
                None => _ = unpaired.insert(edge, normal),
            }
        }
    }
    edges.extend(unpaired.into_keys());
    edges
}

impl SubShape {
    /// A mesh, and the scale at which that mesh's hull equals or approximates this sub-shape.
    pub fn as_hull(&self) -> (Mesh, Vec3) {
        match &self.kind {
            SubShapeKind::Cuboid(half) => (unit::CUBE.clone(), *half),
            SubShapeKind::Sphere(radius) => (unit::SPHERE.clone(), Vec3::splat(*radius)),
            SubShapeKind::Capsule { radius, half } => (unit::capsule(*radius, *half), Vec3::ONE),
            SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => (mesh.clone(), *scale),
        }
    }

    /// How far the sub-shape extends from its entity's origin, along a unit `direction`.
    pub fn reach(&self, direction: Vec3) -> f32 {
        let to_centre = direction.dot(self.position);
        let direction = self.rotation.inverse() * direction;
        let from_centre = match &self.kind {
            SubShapeKind::Cuboid(half) => half.dot(direction.abs()),
            SubShapeKind::Sphere(radius) => *radius,
            SubShapeKind::Capsule { radius, half } => radius + half * direction.y.abs(),
            SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => {
                topple_gjk::Support::support(mesh.hull(), direction * *scale).dot(direction * *scale)
            }
        };
        to_centre + from_centre
    }

    /// The area of the sub-shape's shadow along a unit `direction` in its entity's frame. That of triangles is infinite.
    pub fn silhouette_area(&self, direction: Vec3) -> f32 {
        let direction = self.rotation.inverse() * direction;
        match &self.kind {
            SubShapeKind::Cuboid(half) => 4.0 * direction.abs().dot(half.element_product() / *half),
            SubShapeKind::Sphere(radius) => PI * radius * radius,
            SubShapeKind::Capsule { radius, half } => {
                radius * (PI * radius + 4.0 * half * direction.with_y(0.0).length())
            }
            SubShapeKind::Convex(mesh, scale) => {
                let hull = mesh.hull();
                let shadows = hull.triangles().iter().map(|triangle| {
                    let [a, b, c] = triangle.map(|index| hull.vertices()[index as usize] * *scale);
                    0.5 * (b - a).cross(c - a).dot(direction).abs()
                });
                // The front and the back each cover the shadow once.
                0.5 * shadows.sum::<f32>()
            }
            SubShapeKind::Triangles(..) => f32::INFINITY,
        }
    }

    /// Calls `line` with the two ends of each line of the sub-shape's wireframe, in the entity's unscaled frame.
    pub fn outline(&self, mut line: impl FnMut(Vec3, Vec3)) {
        let mut line =
            |from: Vec3, to: Vec3| line(self.position + self.rotation * from, self.position + self.rotation * to);
        match &self.kind {
            SubShapeKind::Sphere(radius) => capsule_outline(*radius, 0.0, line),
            SubShapeKind::Capsule { radius, half } => capsule_outline(*radius, *half, line),
            SubShapeKind::Triangles(mesh, scale) => {
                let points = mesh.positions();
                for &[from, to] in mesh.prepared().creases.get_or_init(|| creases(points, mesh.triangles())) {
                    line(points[from as usize] * *scale, points[to as usize] * *scale);
                }
            }
            SubShapeKind::Cuboid(_) | SubShapeKind::Convex(..) => {
                let (mesh, scale) = self.as_hull();
                let points = mesh.hull().vertices();
                for &[from, to] in mesh.prepared().hull_creases.get_or_init(|| creases(points, mesh.hull().triangles()))
                {
                    line(points[from as usize] * scale, points[to as usize] * scale);
                }
            }
        }
    }
}

/// Draws a capsule along Y whose caps are centred at ±`half_length`. If that is zero, it draws a sphere.
fn capsule_outline(radius: f32, half_length: f32, mut line: impl FnMut(Vec3, Vec3)) {
    let mut arc = |centre: Vec3, u: Vec3, v: Vec3, angle: f32| {
        let segments = (angle / TAU * 32.0).round();
        let point = |index: u32| {
            let (sin, cos) = (index as f32 / segments * angle).sin_cos();
            centre + (u * cos + v * sin) * radius
        };
        for index in 0..segments as u32 {
            line(point(index), point(index + 1));
        }
    };
    for up in [Vec3::Y, Vec3::NEG_Y] {
        arc(up * half_length, Vec3::X, up, PI);
        arc(up * half_length, Vec3::Z, up, PI);
        // A sphere's two halves share one equator.
        if half_length > 0.0 || up.y > 0.0 {
            arc(up * half_length, Vec3::X, Vec3::Z, TAU);
        }
    }
    if half_length > 0.0 {
        for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
            line(side * radius - Vec3::Y * half_length, side * radius + Vec3::Y * half_length);
        }
    }
}

impl Shape {
    /// The shape's surface as triangles, for drawing.
    ///
    /// Returns `None` if the shape is made from the entity's mesh, or has an invalid value.
    pub fn to_mesh(&self) -> Option<Mesh> {
        self.to_mesh_from(None)
    }

    /// For Topple's editor: like [`to_mesh`](Self::to_mesh), on an entity that has `mesh`.
    #[doc(hidden)]
    pub fn to_mesh_from(&self, mesh: Option<&Mesh>) -> Option<Mesh> {
        if !self.is_valid(&mut Default::default()) {
            return None;
        }
        if let Self::Heightfield(terrain) = self {
            return Some(terrain.mesh().clone());
        }
        let mut positions = Vec::new();
        let mut triangles = Vec::new();
        for sub_shape in sub_shapes(self, mesh, Vec3::ONE, false).ok()? {
            let (mesh, scale) = sub_shape.as_hull();
            let first = positions.len() as u32;
            positions.extend(mesh.hull().vertices().iter().map(|point| sub_shape.position + *point * scale));
            triangles.extend(mesh.hull().triangles().iter().map(|triangle| triangle.map(|index| index + first)));
        }
        Mesh::new(positions, triangles).ok()
    }
}
