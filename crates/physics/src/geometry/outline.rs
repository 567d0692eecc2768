//! The surface and the edges of a piece, for buoyancy and for drawing.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::{Form, Piece, pieces, unit};
use crate::{Mesh, Shape};

/// The edges where the surface bends or ends, which leaves out the diagonals of flat faces.
fn creases(points: &[Vec3], triangles: &[[u32; 3]]) -> Vec<[u32; 2]> {
    let mut sides: FxHashMap<[u32; 2], Vec3> = FxHashMap::default();
    let mut edges = Vec::new();
    for &[a, b, c] in triangles {
        let [p, q, r] = [a, b, c].map(|index| points[index as usize]);
        let normal = (q - p).cross(r - p).normalize_or_zero();
        for edge in [[a, b], [b, c], [c, a]].map(|[i, j]| [i.min(j), i.max(j)]) {
            match sides.remove(&edge) {
                Some(other) if other.dot(normal) < 0.9999 => edges.push(edge),
                Some(_) => {}
                None => _ = sides.insert(edge, normal),
            }
        }
    }
    edges.extend(sides.into_keys());
    edges
}

impl Piece {
    /// A mesh, and the scale at which its hull is this piece or close to it.
    pub fn as_hull(&self) -> (Mesh, Vec3) {
        match &self.form {
            Form::Cuboid(half) => (unit::CUBE.clone(), *half),
            Form::Sphere(radius) => (unit::BALL.clone(), Vec3::splat(*radius)),
            Form::Capsule { radius, half } => (unit::capsule(*radius, *half), Vec3::ONE),
            Form::Convex(mesh, scale) | Form::Triangles(mesh, scale) => (mesh.clone(), *scale),
        }
    }

    /// How far it reaches along a unit `direction`.
    pub fn reach(&self, direction: Vec3) -> f32 {
        let (to_centre, direction) = (direction.dot(self.position), self.rotation.inverse() * direction);
        let from_centre = match &self.form {
            Form::Cuboid(half) => half.dot(direction.abs()),
            Form::Sphere(radius) => *radius,
            Form::Capsule { radius, half } => radius + half * direction.y.abs(),
            Form::Convex(mesh, scale) | Form::Triangles(mesh, scale) => {
                topple_gjk::Support::support(mesh.hull(), direction * *scale).dot(direction * *scale)
            }
        };
        to_centre + from_centre
    }

    /// The share of the volume that lies below the plane `up · p = level`, and the centre of that part.
    pub fn below(&self, up: Vec3, level: f32) -> (f32, Vec3) {
        let (share, centre) = self.below_in_own_frame(self.rotation.inverse() * up, level - up.dot(self.position));
        (share, self.position + self.rotation * centre)
    }

    fn below_in_own_frame(&self, up: Vec3, level: f32) -> (f32, Vec3) {
        let (mesh, scale, stretch) = match &self.form {
            Form::Capsule { radius, half } => (&*unit::BALL, Vec3::splat(*radius), *half),
            Form::Sphere(radius) => {
                let depth = (level / radius + 1.0).clamp(0.0, 2.0);
                let sunk = 0.75 * (2.0 - depth).powi(2) / (3.0 - depth);
                return (depth * depth * (3.0 - depth) / 4.0, -up * sunk * *radius);
            }
            Form::Cuboid(half) => (&*unit::CUBE, *half, 0.0),
            Form::Convex(mesh, scale) | Form::Triangles(mesh, scale) => (mesh, *scale, 0.0),
        };
        let hull = mesh.hull();
        let centre = mesh.aabb().center() * scale;
        let place = |index: u32| {
            let point = hull.vertices()[index as usize];
            // Pulling a ball's halves apart makes a capsule with a slight waist ring, near enough for buoyancy.
            point * scale + Vec3::Y * stretch * if point.y == 0.0 { 0.0 } else { point.y.signum() } - centre
        };
        let level = level - up.dot(centre);
        // Cones from a point of the plane to the clipped faces add up to the part below it, with no lid needed.
        let reach = (mesh.aabb().size() * scale).length() + 2.0 * stretch;
        let apex = up * level.clamp(-reach, reach);
        let (mut whole, mut sunk, mut moment) = (0.0, 0.0, Vec3::ZERO);
        for triangle in hull.triangles() {
            let corners = triangle.map(place);
            whole += corners[0].dot(corners[1].cross(corners[2]));
            let (mut kept, mut count) = ([Vec3::ZERO; 4], 0);
            for (from, to) in [(corners[0], corners[1]), (corners[1], corners[2]), (corners[2], corners[0])] {
                let (low, next) = (level - up.dot(from), level - up.dot(to));
                let crossing = ((low > 0.0) != (next > 0.0)).then(|| from.lerp(to, low / (low - next)));
                for point in [(low > 0.0).then_some(from), crossing].into_iter().flatten() {
                    kept[count] = point - apex;
                    count += 1;
                }
            }
            for fan in 2..count {
                let volume = kept[0].dot(kept[fan - 1].cross(kept[fan]));
                sunk += volume;
                moment += (kept[0] + kept[fan - 1] + kept[fan]) * 0.25 * volume;
            }
        }
        let share = sunk / whole;
        if share.is_finite() && share > 1e-6 {
            (share.min(1.0), centre + apex + moment / sunk)
        } else {
            (if level > reach * 0.5 { 1.0 } else { 0.0 }, centre)
        }
    }

    /// Calls `line` with the two ends of each edge that shows its form.
    pub fn outline(&self, mut line: impl FnMut(Vec3, Vec3)) {
        let mut line =
            |from: Vec3, to: Vec3| line(self.position + self.rotation * from, self.position + self.rotation * to);
        let (radius, half) = match &self.form {
            Form::Sphere(radius) => (*radius, 0.0),
            Form::Capsule { radius, half } => (*radius, *half),
            Form::Triangles(mesh, scale) => {
                let edges = mesh.prepared().creases.get_or_init(|| creases(mesh.positions(), mesh.triangles()));
                let ends = edges.iter().map(|edge| edge.map(|index| mesh.positions()[index as usize] * *scale));
                return ends.for_each(|[from, to]| line(from, to));
            }
            Form::Cuboid(_) | Form::Convex(..) => {
                let (mesh, scale) = self.as_hull();
                let points = mesh.hull().vertices();
                let edges = mesh.prepared().hull_creases.get_or_init(|| creases(points, mesh.hull().triangles()));
                return edges
                    .iter()
                    .for_each(|&[from, to]| line(points[from as usize] * scale, points[to as usize] * scale));
            }
        };
        let mut arc = |centre: Vec3, u: Vec3, v: Vec3, angle: f32| {
            let segments = (angle / TAU * 32.0).round();
            let at = |n: u32| (n as f32 / segments * angle).sin_cos();
            let point = |(sin, cos): (f32, f32)| centre + (u * cos + v * sin) * radius;
            (0..segments as u32).for_each(|n| line(point(at(n)), point(at(n + 1))));
        };
        for up in [Vec3::Y, Vec3::NEG_Y] {
            arc(up * half, Vec3::X, up, PI);
            arc(up * half, Vec3::Z, up, PI);
            if half > 0.0 || up.y > 0.0 {
                arc(up * half, Vec3::X, Vec3::Z, TAU);
            }
        }
        for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().filter(|_| half > 0.0) {
            line(side * radius - Vec3::Y * half, side * radius + Vec3::Y * half);
        }
    }
}

impl Shape {
    /// The surface as triangles, for drawing. `None` for a shape that is made from the entity's mesh, or that has a
    /// bad value.
    pub fn to_mesh(&self) -> Option<Mesh> {
        if !self.is_good(&mut Default::default()) {
            return None;
        }
        let (mut positions, mut triangles) = (Vec::new(), Vec::new());
        for piece in pieces(self, None, Vec3::ONE, false).ok()? {
            let (mesh, scale) = piece.as_hull();
            if !piece.is_convex() {
                return Some(mesh);
            }
            let first = positions.len() as u32;
            positions.extend(mesh.hull().vertices().iter().map(|point| *point * scale));
            triangles.extend(mesh.hull().triangles().iter().map(|triangle| triangle.map(|index| index + first)));
        }
        Mesh::new(positions, triangles).ok()
    }
}
