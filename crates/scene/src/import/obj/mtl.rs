//! Parses MTL material libraries. Materials do not affect physics, so whatever cannot be read is skipped.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::Vec3;

use crate::files;
use crate::import::builder::MeshBuilder;
use crate::import::lines::{decode, finite_number, lines, read_vector};
use crate::import::material::{AlphaMode, Submesh};

/// The most bytes that are read from all the libraries of one OBJ file. A library that would exceed it is skipped.
const MAX_BYTES: u64 = 8 << 20;
/// The most files that one `mtllib` statement may list. Each costs a file access.
const MAX_FILES_PER_STATEMENT: usize = 16;

/// The properties of a `newmtl` block that Topple draws.
pub(super) struct Material {
    /// From `Kd`, in linear RGB.
    pub diffuse: Vec3,
    /// From `map_Kd`.
    pub texture: Option<PathBuf>,
    /// From `d`.
    opacity: f32,
    /// Whether there is a `map_d`. Exporters name the diffuse texture there, so that texture's alpha is the mask.
    has_mask: bool,
}

impl Material {
    const DEFAULT: Self = Self { diffuse: Vec3::ONE, texture: None, opacity: 1.0, has_mask: false };

    /// An empty submesh with this material's opacity.
    pub fn untextured_submesh(&self) -> Submesh {
        // Some exporters write `d 0` for an opaque material.
        if self.opacity > 0.0 && self.opacity < 1.0 {
            Submesh { opacity: self.opacity, alpha: AlphaMode::Blend, ..Submesh::DEFAULT }
        } else if self.has_mask {
            Submesh { alpha: AlphaMode::Mask(0.5), ..Submesh::DEFAULT }
        } else {
            Submesh::DEFAULT
        }
    }

    /// Applies one statement. `folder` is that of the library.
    fn set(&mut self, keyword: &str, arguments: &str, folder: &Path) {
        match keyword {
            "Kd" => self.diffuse = read_vector(&mut arguments.split_whitespace()).unwrap_or(self.diffuse),
            "d" => self.opacity = finite_number(arguments).unwrap_or(self.opacity),
            "map_d" => self.has_mask = true,
            "map_Kd" if !arguments.is_empty() => {
                // Options such as `-s 1 1 1` come before the file name. Without options, the name may have spaces.
                let name = match arguments.rsplit_once(' ') {
                    Some((options, name)) if options.starts_with('-') => name,
                    _ => arguments,
                };
                self.texture = Some(files::resolve(folder, name));
            }
            _ => {}
        }
    }
}

/// The materials of all the libraries of one OBJ file.
#[derive(Default)]
pub(super) struct Materials {
    pub list: Vec<Material>,
    /// Indices into `list`. If a name is defined twice, the later definition is used.
    by_name: HashMap<String, usize>,
}

impl Materials {
    /// Reads the libraries that `mtllib` statements name, and records them in `builder` as dependencies.
    pub fn read(statements: &[String], folder: &Path, builder: &mut MeshBuilder) -> Self {
        let mut materials = Self::default();
        let mut byte_budget = MAX_BYTES;
        for path in statements.iter().flat_map(|statement| library_paths(statement, folder)) {
            builder.add_dependency(&path);
            if let Ok(bytes) = files::read(&path, byte_budget) {
                byte_budget -= bytes.len() as u64;
                materials.parse(&decode(&bytes), files::folder_of(&path));
            }
        }
        materials
    }

    /// The index in `list` of the material called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    fn parse(&mut self, text: &str, folder: &Path) {
        let first_material = self.list.len();
        for (_, line) in lines(text) {
            let line = line.trim();
            let (keyword, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            if keyword == "newmtl" {
                self.by_name.insert(arguments.trim().into(), self.list.len());
                self.list.push(Material::DEFAULT);
            } else if let Some(material) = self.list[first_material..].last_mut() {
                material.set(keyword, arguments.trim(), folder);
            }
        }
    }
}

/// The files that one `mtllib` statement names.
///
/// The format allows a list of names, but a single name that contains spaces is more common.
fn library_paths(arguments: &str, folder: &Path) -> Vec<PathBuf> {
    let single = files::resolve(folder, arguments);
    if single.is_file() {
        return vec![single];
    }
    arguments.split_whitespace().take(MAX_FILES_PER_STATEMENT).map(|name| files::resolve(folder, name)).collect()
}
