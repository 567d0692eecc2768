//! Collects the vertices, triangles and materials that an importer reads.

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use super::material::{Materials, Submesh};
use super::texture::TextureCache;
use crate::{Error, Skin, limits};

/// The most files that are listed as a model's dependencies. The check for duplicates takes quadratic time.
const MAX_DEPENDENCIES: usize = 1024;

/// A model under construction. `positions`, `normals`, and the tints, alphas and UVs have one item for each vertex.
#[derive(Default)]
pub(super) struct MeshBuilder {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub materials: Materials,
    pub triangles: Vec<[u32; 3]>,
    pub textures: TextureCache,
    /// The mesh file, followed by the files that it refers to.
    pub files: Vec<PathBuf>,
    pub skin: Option<Skin>,
    /// One message for each kind of thing that is left out, other than textures.
    pub warnings: Vec<String>,
}

impl MeshBuilder {
    /// Adds a vertex, and returns its index. An invalid normal or tint is replaced, because physics does not use them.
    pub fn add_vertex(&mut self, position: Vec3, normal: Vec3, tint: Vec3) -> u32 {
        self.positions.push(position);
        self.normals.push(normal.normalize_or_zero());
        let tint = if tint.is_finite() { tint.clamp(Vec3::ZERO, Vec3::ONE) } else { Vec3::ONE };
        self.materials.tints.push(tint.to_array());
        self.materials.alphas.push(1.0);
        self.materials.uvs.push(Vec2::ZERO);
        self.positions.len() as u32 - 1
    }

    /// Sets the alpha of a vertex's colour. One that is not finite stays at 1.
    pub fn set_alpha(&mut self, vertex: u32, alpha: f32) {
        if alpha.is_finite() {
            self.materials.alphas[vertex as usize] = alpha.clamp(0.0, 1.0);
        }
    }

    /// Sets the texture coordinates of the vertices from `first_vertex` on. Those that are not finite stay at zero.
    pub fn set_uvs(&mut self, first_vertex: u32, uvs: impl Iterator<Item = Vec2>) {
        for (stored, uv) in self.materials.uvs[first_vertex as usize..].iter_mut().zip(uvs) {
            if uv.is_finite() {
                *stored = uv;
            }
        }
    }

    /// Makes a submesh, with the material of `submesh`, of the triangles that were added since the last submesh.
    pub fn end_submesh(&mut self, submesh: Submesh) {
        let triangles = self.materials.submeshes.last().map_or(0, |last| last.triangles.end)..self.triangles.len();
        if !triangles.is_empty() {
            self.materials.submeshes.push(Submesh { triangles, ..submesh });
        }
    }

    /// Records a file that the model depends on, so that an editor can watch it.
    pub fn add_dependency(&mut self, file: &Path) {
        if self.files.len() < MAX_DEPENDENCIES && !self.files.iter().any(|known| known == file) {
            self.files.push(file.to_owned());
        }
    }
}

pub(super) fn check_triangle_count(count: usize) -> Result<(), Error> {
    if count > limits::TRIANGLES {
        return Err(Error::new(format!("has more than the limit of {} triangles", limits::TRIANGLES)));
    }
    Ok(())
}
