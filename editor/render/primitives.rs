//! The four unit meshes that are scaled to draw every box, sphere, capsule, cylinder and cone.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::Vec3;

use super::geometry::{Geometry, Vertex};

const SEGMENTS: u32 = 24;
const RINGS: u32 = 6;

pub(crate) struct Primitives {
    /// A cube with sides of 1.
    pub cube: Arc<Geometry>,
    /// A sphere of radius 1. An instance's `stretch` makes it a capsule.
    pub ball: Arc<Geometry>,
    /// A cylinder of radius 1 and height 1.
    pub cylinder: Arc<Geometry>,
    /// A cone of radius 1 and height 1, with its tip up.
    pub cone: Arc<Geometry>,
}

impl Default for Primitives {
    fn default() -> Self {
        Self { cube: Arc::new(cube()), ball: Arc::new(ball()), cylinder: Arc::new(cylinder()), cone: Arc::new(cone()) }
    }
}

fn cube() -> Geometry {
    let mut vertices = Vec::new();
    let mut indices = Vec::new();
    for axis in 0..3 {
        for sign in [1.0, -1.0] {
            let normal = Vec3::AXES[axis] * sign;
            let u = Vec3::AXES[(axis + 1) % 3] * sign;
            let v = Vec3::AXES[(axis + 2) % 3];
            indices.extend([0, 1, 2, 0, 2, 3].map(|index| index + vertices.len() as u32));
            let vertex = |corner: Vec3| Vertex { position: (normal + corner) * 0.5, normal, ..Vertex::WHITE };
            vertices.extend([-u - v, u - v, u + v, v - u].map(vertex));
        }
    }
    Geometry::new(vertices, indices, true)
}

/// A point of a profile that is revolved about Y.
struct Ring {
    /// The radius and the height.
    point: [f32; 2],
    /// The normal's radial and vertical components.
    normal: [f32; 2],
    /// The value of [`Vertex::end`].
    end: f32,
}

fn ball() -> Geometry {
    let ring = |step: u32, end: f32| {
        let (sin, cos) = (end * FRAC_PI_2 * step as f32 / RINGS as f32).sin_cos();
        Ring { point: [cos, sin], normal: [cos, sin], end }
    };
    let lower = (0..=RINGS).rev().map(|step| ring(step, -1.0));
    revolve(&lower.chain((0..=RINGS).map(|step| ring(step, 1.0))).collect::<Vec<_>>())
}

fn cylinder() -> Geometry {
    let down = [0.0, -1.0];
    let out = [1.0, 0.0];
    let up = [0.0, 1.0];
    let profile = [
        ([0.0, -0.5], down),
        ([1.0, -0.5], down),
        ([1.0, -0.5], out),
        ([1.0, 0.5], out),
        ([1.0, 0.5], up),
        ([0.0, 0.5], up),
    ];
    revolve(&profile.map(|(point, normal)| Ring { point, normal, end: 0.0 }))
}

fn cone() -> Geometry {
    let down = [0.0, -1.0];
    let side = [FRAC_1_SQRT_2; 2];
    let profile = [([0.0, -0.5], down), ([1.0, -0.5], down), ([1.0, -0.5], side), ([0.0, 0.5], side)];
    revolve(&profile.map(|(point, normal)| Ring { point, normal, end: 0.0 }))
}

/// Revolves a profile, listed from the bottom up, about Y. Every other quarter is darker, so that spin is visible.
fn revolve(profile: &[Ring]) -> Geometry {
    let mut vertices = Vec::new();
    let mut indices = Vec::new();
    let columns = SEGMENTS / 4 + 1;
    for quarter in 0..4 {
        let first = vertices.len() as u32;
        let color = Vec3::splat(if quarter % 2 == 0 { 1.0 } else { 0.8 });
        for &Ring { point, normal, end } in profile {
            for column in 0..columns {
                let (sin, cos) = (TAU * (quarter * SEGMENTS / 4 + column) as f32 / SEGMENTS as f32).sin_cos();
                let revolved = |[radius, height]: [f32; 2]| Vec3::new(radius * sin, height, radius * cos);
                vertices.push(Vertex {
                    position: revolved(point),
                    normal: revolved(normal),
                    end,
                    color,
                    ..Vertex::WHITE
                });
            }
        }
        for row in 0..profile.len() as u32 - 1 {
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

    /// The volume by the divergence theorem. It is positive only if the faces wind outwards, as culling needs.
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
