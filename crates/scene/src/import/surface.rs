//! What every importer fills in.

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use super::paint::{Paint, Part};
use super::texture::Textures;
use crate::{Error, Skin, limits};

/// Triangles with their looks. `positions`, `normals` and the tints run in parallel.
#[derive(Default)]
pub(super) struct Surface {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub paint: Paint,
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
        let tint = if tint.is_finite() { tint.clamp(Vec3::ZERO, Vec3::ONE) } else { Vec3::ONE };
        self.paint.tints.push(tint.to_array());
        self.paint.uvs.push(Vec2::ZERO);
        self.positions.len() as u32 - 1
    }

    /// Says where the vertices from `first` on lie in their texture.
    pub fn map(&mut self, first: u32, uvs: impl Iterator<Item = Vec2>) {
        let places = self.paint.uvs[first as usize..].iter_mut();
        places.zip(uvs).filter(|(_, uv)| uv.is_finite()).for_each(|(place, uv)| *place = uv);
    }

    /// Gives the material of `part` to the triangles that have none yet.
    pub fn end_part(&mut self, part: Part) {
        let triangles = self.paint.parts.last().map_or(0, |last| last.triangles.end)..self.triangles.len();
        if !triangles.is_empty() {
            self.paint.parts.push(Part { triangles, ..part });
        }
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
