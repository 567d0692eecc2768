//! Triangles ready for the GPU.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use topple_scene::Sampler;

use super::image::Image;
use crate::space::{Bounds, Ray};

/// An edge stays sharp if the cosine of the angle between its faces' normals is below this.
const CREASE_COSINE: f32 = 0.8;
/// Smoothing is quadratic in the faces at a vertex, so a vertex with more than this many stays sharp.
const MAX_SMOOTHED_FACES: usize = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// The end of a capsule that this vertex moves with: +1, -1, or 0 in any other shape.
    pub end: f32,
    pub color: Vec3,
    pub uv: Vec2,
    pub material: Material,
}

impl Vertex {
    pub const WHITE: Self = Self {
        position: Vec3::ZERO,
        normal: Vec3::ZERO,
        end: 0.0,
        color: Vec3::ONE,
        uv: Vec2::ZERO,
        material: Material { opacity: 255, cutoff: 0, blends: 0, one_sided: 0 },
    };
}

/// A material's transparency and sidedness. In each field, 255 stands for 1.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Material {
    pub opacity: u8,
    /// The alpha cutoff: anything less opaque than this is discarded.
    pub cutoff: u8,
    pub blends: u8,
    pub one_sided: u8,
}

/// A range of a geometry's indices that share a texture and a sampler.
pub(crate) struct Submesh {
    pub indices: Range<u32>,
    pub image: Option<Arc<Image>>,
    pub sampler: Sampler,
}

/// One distinct mesh. All its instances share a draw call.
pub(crate) struct Geometry {
    pub id: u64,
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub bounds: Bounds,
    /// Whether the mesh is closed and mirror-symmetric, so that back faces can be culled.
    pub solid: bool,
    /// The index ranges by texture. It is empty if the mesh needs no materials.
    pub submeshes: Vec<Submesh>,
    edges: OnceLock<Vec<[u32; 2]>>,
}

impl Geometry {
    pub fn new(vertices: Vec<Vertex>, indices: Vec<u32>, solid: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let bounds = vertices.iter().fold(Bounds::EMPTY, |bounds, vertex| bounds.including(vertex.position));
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { id, vertices, indices, bounds, solid, submeshes: Vec::new(), edges: OnceLock::new() }
    }

    /// Builds a geometry with smooth normals on curved parts and sharp ones at creases. `base_vertex` gives a vertex's
    /// other attributes from the index of its position.
    pub fn shaded(positions: &[Vec3], triangles: &[[u32; 3]], base_vertex: impl Fn(usize) -> Vertex) -> Self {
        let face = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| positions[index as usize]);
            (b - a).cross(c - a)
        };
        let faces: Vec<Vec3> = triangles.iter().map(face).collect();
        let unit_normals: Vec<Vec3> = faces.iter().map(|face| face.normalize_or(Vec3::Y)).collect();
        // Files often repeat a position for each face that uses it, so neighbours are matched by position, not by
        // index.
        let position_key = |index: u32| (positions[index as usize] + 0.0).to_array().map(f32::to_bits);
        let mut faces_at: HashMap<[u32; 3], Vec<usize>> = HashMap::new();
        for (face_index, triangle) in triangles.iter().enumerate() {
            for &index in triangle {
                faces_at.entry(position_key(index)).or_default().push(face_index);
            }
        }
        let mut vertices = Vec::new();
        let mut indices = Vec::with_capacity(triangles.len() * 3);
        let mut known: HashMap<[u32; 13], u32> = HashMap::new();
        for (face_index, triangle) in triangles.iter().enumerate() {
            for &index in triangle {
                let neighbours = &faces_at[&position_key(index)];
                let smooth = neighbours
                    .iter()
                    .filter(|&&other| unit_normals[other].dot(unit_normals[face_index]) > CREASE_COSINE);
                let normal = match neighbours.len() {
                    0..=MAX_SMOOTHED_FACES => {
                        smooth.map(|&other| faces[other]).sum::<Vec3>().normalize_or(unit_normals[face_index])
                    }
                    _ => unit_normals[face_index],
                };
                let vertex = Vertex { position: positions[index as usize], normal, ..base_vertex(index as usize) };
                indices.push(*known.entry(bytemuck::cast(vertex)).or_insert_with(|| {
                    vertices.push(vertex);
                    vertices.len() as u32 - 1
                }));
            }
        }
        Self::new(vertices, indices, false)
    }

    /// The bounding box, with a capsule's two ends each moved `stretch` from the centre.
    pub fn stretched_bounds(&self, stretch: f32) -> Bounds {
        Bounds { min: self.bounds.min - Vec3::Y * stretch, max: self.bounds.max + Vec3::Y * stretch }
    }

    fn corner(&self, index: u32, stretch: f32) -> Vec3 {
        let vertex = &self.vertices[index as usize];
        vertex.position + Vec3::Y * vertex.end * stretch
    }

    /// The creases and seams, which are the edges that belong to only one triangle.
    pub fn edges(&self, stretch: f32) -> impl Iterator<Item = [Vec3; 2]> {
        let edges = self.edges.get_or_init(|| {
            let sides = self.indices.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
            let all: std::collections::HashSet<_> = sides.clone().collect();
            sides.filter(|&[a, b]| !all.contains(&[b, a])).collect()
        });
        edges.iter().map(move |edge| edge.map(|index| self.corner(index, stretch)))
    }

    /// The distance to the nearest triangle that is visible along `ray`, which is in the mesh's local space.
    pub fn cast(&self, ray: Ray, stretch: f32) -> Option<f32> {
        if !self.stretched_bounds(stretch).is_hit_by(ray) {
            return None;
        }
        let hit = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| self.corner(index, stretch));
            let has_back = || self.vertices[triangle[0] as usize].material.one_sided == 0;
            let distance = ray.triangle([a, b, c])?;
            let faces_ray = (b - a).cross(c - a).dot(ray.direction) < 0.0;
            (faces_ray || has_back()).then_some(distance)
        };
        self.indices.as_chunks::<3>().0.iter().filter_map(hit).min_by(f32::total_cmp)
    }
}
