//! What every importer fills in.

use std::path::{Path, PathBuf};

use glam::Vec3;

use super::texture::Textures;
use crate::{Error, Skin, limits};

/// Triangles with their looks. `positions`, `normals` and `tints` run in parallel.
#[derive(Default)]
pub(super) struct Surface {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// Linear RGB, before textures.
    pub tints: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
    pub textures: Textures,
    pub files: Vec<PathBuf>,
    pub skin: Option<Skin>,
}

impl Surface {
    /// Adds a vertex and gives its index. Bad looks are mended, since they do not matter to physics.
    pub fn vertex(&mut self, position: Vec3, normal: Vec3, tint: Vec3) -> u32 {
        self.positions.push(position);
        self.normals.push(normal.normalize_or_zero());
        self.tints.push(if tint.is_finite() { tint.clamp(Vec3::ZERO, Vec3::ONE) } else { Vec3::ONE }.to_array());
        self.positions.len() as u32 - 1
    }

    pub fn depends_on(&mut self, file: &Path) {
        // The list is for watching, and searching it must not grow quadratic.
        if self.files.len() < 1024 && !self.files.iter().any(|known| known == file) {
            self.files.push(file.to_owned());
        }
    }
}

pub(super) fn check_triangles(count: usize) -> Result<(), Error> {
    if count > limits::TRIANGLES {
        return Err(Error::new(format!("has more than the limit of {} triangles", limits::TRIANGLES)));
    }
    Ok(())
}
