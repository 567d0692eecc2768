//! The four meshes that, scaled, draw every box, sphere, capsule, cylinder and cone.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::Vec3;

use super::geometry::{Geometry, Vertex};

const SEGMENTS: u32 = 24;
const RINGS: u32 = 6;

pub(crate) struct Primitives {
    /// Side 1.
    pub cube: Arc<Geometry>,
    /// Radius 1. An instance's `stretch` makes it a capsule.
    pub ball: Arc<Geometry>,
    /// Radius 1, height 1.
    pub cylinder: Arc<Geometry>,
    /// Likewise, with its tip up.
    pub cone: Arc<Geometry>,
}

impl Default for Primitives {
    fn default() -> Self {
        Self { cube: Arc::new(cube()), ball: Arc::new(ball()), cylinder: Arc::new(cylinder()), cone: Arc::new(cone()) }
    }
}

fn cube() -> Geometry {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for axis in 0..3 {
        for sign in [1.0, -1.0] {
            let (normal, u, v) =
                (Vec3::AXES[axis] * sign, Vec3::AXES[(axis + 1) % 3] * sign, Vec3::AXES[(axis + 2) % 3]);
            indices.extend([0, 1, 2, 0, 2, 3].map(|index| index + vertices.len() as u32));
            let vertex = |corner: Vec3| Vertex { position: (normal + corner) * 0.5, normal, ..Vertex::WHITE };
            vertices.extend([-u - v, u - v, u + v, v - u].map(vertex));
        }
    }
    Geometry::new(vertices, indices, true)
}

/// A point of an outline that is turned about Y: radius and height, the normal's two parts, and the capsule end.
type Ring = ([f32; 2], [f32; 2], f32);

fn ball() -> Geometry {
    let ring = |step: u32, end: f32| {
        let (sin, cos) = (end * FRAC_PI_2 * step as f32 / RINGS as f32).sin_cos();
        ([cos, sin], [cos, sin], end)
    };
    let lower = (0..=RINGS).rev().map(|step| ring(step, -1.0));
    lathe(&lower.chain((0..=RINGS).map(|step| ring(step, 1.0))).collect::<Vec<_>>())
}

fn cylinder() -> Geometry {
    let (down, out, up) = ([0.0, -1.0], [1.0, 0.0], [0.0, 1.0]);
    let outline = [
        ([0.0, -0.5], down),
        ([1.0, -0.5], down),
        ([1.0, -0.5], out),
        ([1.0, 0.5], out),
        ([1.0, 0.5], up),
        ([0.0, 0.5], up),
    ];
    lathe(&outline.map(|(point, normal)| (point, normal, 0.0)))
}

fn cone() -> Geometry {
    let (down, side) = ([0.0, -1.0], [FRAC_1_SQRT_2; 2]);
    let outline = [([0.0, -0.5], down), ([1.0, -0.5], down), ([1.0, -0.5], side), ([0.0, 0.5], side)];
    lathe(&outline.map(|(point, normal)| (point, normal, 0.0)))
}

/// Turns an outline, listed from the bottom up. Every other quarter is a shade darker, so that spin shows.
fn lathe(outline: &[Ring]) -> Geometry {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    let columns = SEGMENTS / 4 + 1;
    for quarter in 0..4 {
        let first = vertices.len() as u32;
        let color = Vec3::splat(if quarter % 2 == 0 { 1.0 } else { 0.8 });
        for &(point, normal, end) in outline {
            for column in 0..columns {
                let (sin, cos) = (TAU * (quarter * SEGMENTS / 4 + column) as f32 / SEGMENTS as f32).sin_cos();
                let turned = |[radius, height]: [f32; 2]| Vec3::new(radius * sin, height, radius * cos);
                vertices.push(Vertex { position: turned(point), normal: turned(normal), end, color, ..Vertex::WHITE });
            }
        }
        for row in 0..outline.len() as u32 - 1 {
            for column in 0..columns - 1 {
                let low = first + row * columns + column;
                let high = low + columns;
                indices.extend([low, low + 1, high + 1, low, high + 1, high]);
            }
        }
    }
    Geometry::new(vertices, indices, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By the divergence theorem; positive only if the faces wind outwards, as culling needs.
    fn volume(geometry: &Geometry) -> f32 {
        let corner = |index: u32| geometry.vertices[index as usize].position;
        geometry.indices.chunks(3).map(|t| corner(t[0]).dot(corner(t[1]).cross(corner(t[2]))) / 6.0).sum()
    }

    #[test]
    fn primitives_are_closed_and_face_outwards() {
        use std::f32::consts::PI;
        assert!((volume(&cube()) - 1.0).abs() < 1e-5);
        assert!((volume(&ball()) / (4.0 / 3.0 * PI) - 1.0).abs() < 0.04);
        assert!((volume(&cylinder()) / PI - 1.0).abs() < 0.02);
        assert!((volume(&cone()) / (PI / 3.0) - 1.0).abs() < 0.02);
    }
}
