//! Random pairs of lattice polytopes, with exact answers from integer arithmetic.
//!
//! A rotation is a quaternion of small integers and a scale is a multiple of its squared length, so posed corners
//! are integers too. The oracle tries every plane that two edges span. The side test against a plane is exact.
//! Only the length of a gap or a depth is rounded, in `f64`. The benchmarks' long run includes this file.

use fastrand::Rng;
use topple_gjk::Pose;
use topple_gjk::glam::{DVec3, I64Vec3, Quat, Vec3};

/// Positions are on a lattice this many times finer than the corners.
const SUBDIVISIONS: f64 = (1 << 20) as f64;

pub struct Polytope {
    /// The points before scaling and rotation, as passed to `Hull::new`.
    pub points: Vec<Vec3>,
    rotation: Quat,
    scale: Vec3,
    /// The scaled and rotated points, in lattice steps, without duplicates.
    corners: Vec<I64Vec3>,
}

impl Polytope {
    fn random(rng: &mut Rng, unit: f32) -> Self {
        let range = [1, 2, 4, 60][rng.usize(..4)];
        let mut vector = |range: i64| I64Vec3::from_array([(); 3].map(|()| rng.i64(-range..=range)));
        let mut points: Vec<_> = (0..8).map(|_| vector(range)).collect();
        match rng.u8(..8) {
            0 => points.truncate(rng.usize(1..=3)),
            1 => points.iter_mut().for_each(|point| point.z = point.x),
            2 => points = (0..8).map(|i| points[0] * I64Vec3::new(i & 1, i >> 1 & 1, i >> 2)).collect(),
            _ => points.truncate(rng.usize(4..=8)),
        }
        let max_component = [0, 1, 3, 3][rng.usize(..4)];
        let w = rng.i64(1..=max_component.max(1));
        let axis = I64Vec3::from_array([(); 3].map(|()| rng.i64(-max_component..=max_component)));
        let stretch = I64Vec3::from_array([(); 3].map(|()| [1, 1, 1, -1, 2, -3][rng.usize(..6)]));
        // This is q p q*: the rotation, times the quaternion's squared length.
        let rotate = |p: I64Vec3| p * (w * w - axis.dot(axis)) + axis * (2 * axis.dot(p)) + axis.cross(p) * (2 * w);
        let mut corners: Vec<_> = points.iter().map(|&point| rotate(point * stretch)).collect();
        corners.sort_by_key(|corner| corner.to_array());
        corners.dedup();
        Self {
            points: points.iter().map(|point| point.as_vec3() * unit).collect(),
            rotation: Quat::from_vec4(axis.as_vec3().extend(w as f32)),
            scale: (stretch * (w * w + axis.dot(axis))).as_vec3(),
            corners,
        }
    }

    fn edges(&self) -> impl Iterator<Item = (I64Vec3, I64Vec3)> {
        self.corners.iter().enumerate().flat_map(|(i, &from)| self.corners[..=i].iter().map(move |&to| (from, to)))
    }

    /// The greatest height along `normal`, and the corners that reach it.
    fn top(&self, normal: I64Vec3) -> (i64, impl Iterator<Item = I64Vec3>) {
        let top = self.corners.iter().map(|corner| corner.dot(normal)).max().unwrap();
        (top, self.corners.iter().copied().filter(move |corner| corner.dot(normal) == top))
    }
}

/// Two posed shapes and the exact answers for them.
pub struct Case {
    pub poses: [Pose; 2],
    /// Whether the shapes have a point in common. This is exact.
    pub overlap: bool,
    /// The distance if positive, else minus the depth. Zero only for an exact touch.
    pub gap: f64,
}

/// Two shapes at fixed rotations, which [`Self::case`] positions.
pub struct Shapes {
    pub polytopes: [Polytope; 2],
    /// The greatest width of either shape.
    pub size: f64,
    /// The length of a lattice step, a power of two.
    unit: f64,
    /// The planes of the Minkowski difference, as normals and heights. The shapes overlap if B's position relative
    /// to A's is on or below every plane.
    planes: Vec<(I64Vec3, i64)>,
}

impl Shapes {
    pub fn random(rng: &mut Rng) -> Self {
        let unit = 2f64.powi(rng.i32(-20..=4));
        let [a, b] = [(); 2].map(|()| Polytope::random(rng, unit as f32));
        let mut edges: Vec<_> = a.edges().chain(b.edges()).map(|(from, to)| to - from).collect();
        let size = edges.iter().map(|edge| edge.as_dvec3().length()).fold(1.0, f64::max) * unit;
        // The axes close off the sides and ends when the shapes together span less than a solid.
        edges.extend(I64Vec3::AXES);
        let mut planes = Vec::new();
        let mut faces = Vec::new();
        let mut flat = false;
        for (i, first) in edges.iter().enumerate() {
            for normal in edges[..i].iter().map(|second| first.cross(*second)).filter(|&n| n != I64Vec3::ZERO) {
                let heights = [normal, -normal].map(|normal| {
                    let (top_a, on_a) = a.top(normal);
                    let (top_b, on_b) = b.top(-normal);
                    planes.push((normal, top_a + top_b));
                    if on_a.count() + on_b.count() >= 4 {
                        faces.push((normal, top_a + top_b));
                    }
                    top_a + top_b
                });
                flat |= heights[0] + heights[1] == 0;
            }
        }
        Self { polytopes: [a, b], size, unit, planes: if flat { planes } else { faces } }
    }

    /// If `near`, B touches A at a random corner, edge or face, or is within a hundredth of their size of that.
    pub fn case(&self, rng: &mut Rng, near: bool) -> Case {
        let [a, b] = &self.polytopes;
        let steps = self.size / self.unit;
        let mut offset = DVec3::ZERO;
        let noise = |rng: &mut Rng| DVec3::from_array([(); 3].map(|()| rng.f64() * 2.0 - 1.0));
        if near {
            let (normal, _) = self.planes[rng.usize(..self.planes.len())];
            for (polytope, sign) in [(a, 1), (b, -1)] {
                let touching: Vec<_> = polytope.top(normal * sign).1.collect();
                offset +=
                    (0..4).map(|_| touching[rng.usize(..touching.len())] * sign).sum::<I64Vec3>().as_dvec3() / 4.0;
            }
            if rng.u8(..5) != 0 {
                offset += noise(rng) * steps * 10f64.powf(-2.0 - 4.0 * rng.f64());
            }
        } else {
            offset = noise(rng) * steps * rng.f64();
        }
        let base = if rng.u8(..8) == 0 { (noise(rng) * steps * 1e4).round() } else { DVec3::ZERO };
        // The exact answer is computed for the positions after rounding to `f32`.
        let positions =
            [base, base + offset].map(|position| ((position * SUBDIVISIONS).round() / SUBDIVISIONS).as_vec3());
        let pose = |p: &Polytope, position: Vec3| Pose::new(position * self.unit as f32, p.rotation, p.scale);
        let (overlap, gap) = self.exact_answer(positions[1].as_dvec3() - positions[0].as_dvec3());
        Case { poses: [pose(a, positions[0]), pose(b, positions[1])], overlap, gap: gap * self.unit }
    }

    /// Whether the shapes overlap when B is at `offset` from A, and their signed distance in lattice steps.
    fn exact_answer(&self, offset: DVec3) -> (bool, f64) {
        let fine = (offset * SUBDIVISIONS).as_i64vec3().to_array().map(i128::from);
        let mut overlap = true;
        let mut gap = f64::NEG_INFINITY;
        let mut gap_normal = DVec3::ZERO;
        for &(normal, top) in &self.planes {
            let height: i128 = (0..3).map(|axis| i128::from(normal[axis]) * fine[axis]).sum();
            let excess = height - i128::from(top) * SUBDIVISIONS as i128;
            overlap &= excess <= 0;
            let excess = excess as f64 / SUBDIVISIONS / normal.as_dvec3().length();
            if excess > gap {
                gap = excess;
                gap_normal = normal.as_dvec3();
            }
        }
        // For separate shapes, the nearest contact is the projection onto the most violated plane, or is on an edge.
        let projection = offset - gap_normal.normalize() * gap;
        let slack = 1e-12 * self.size / self.unit;
        let is_below =
            |&(n, top): &(I64Vec3, i64)| n.as_dvec3().dot(projection) - top as f64 <= slack * n.as_dvec3().length();
        if overlap || self.planes.iter().all(is_below) {
            return (overlap, gap);
        }
        let [a, b] = &self.polytopes;
        let mut least = f64::INFINITY;
        for (edges, corners, offset) in [(a, b, offset), (b, a, -offset)] {
            for (from, to) in edges.edges() {
                let edge = (to - from).as_dvec3();
                for &corner in &corners.corners {
                    let point = (corner - from).as_dvec3() + offset;
                    let along = (point.dot(edge) / edge.length_squared().max(1.0)).clamp(0.0, 1.0);
                    least = least.min(point.distance_squared(edge * along));
                }
            }
        }
        (false, least.sqrt())
    }
}
