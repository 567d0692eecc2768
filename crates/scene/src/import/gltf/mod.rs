//! glTF 2.0 and GLB.
//!
//! The gltf crate gives the schema. Its readers trust the file's indices and counts and take only float positions,
//! so the data is read here, with every bound checked.

mod accessor;
mod animation;
mod buffers;
mod extensions;
mod glb;
mod material;
mod names;
mod nodes;
mod primitive;
mod rig;
mod root;
mod skin;
mod tree;

use std::cell::RefCell;
use std::path::Path;

use super::lines::decode;
use super::surface::{Surface, check_triangles};
use crate::Error;
use buffers::Buffers;
pub(crate) use names::unique;
use rig::Rig;
use root::{Root, check_objects, item};
pub(crate) use root::{index, list};
use skin::Skinning;
pub(crate) use tree::Tree;

pub(super) fn parse(bytes: Vec<u8>, folder: &Path, surface: &mut Surface) -> Result<(), Error> {
    let (json, binary) = glb::split(&bytes)?;
    let root = Root::read(&decode(json))?;
    extensions::check_required(&root.extensions_required)?;

    let buffers = Buffers::new(&root, binary, folder);
    let meshes = nodes::placed_meshes(&buffers)?;
    let mut primitives = Vec::new();
    let mut triangles = 0_usize;
    for placed in &meshes {
        for primitive in &item(&root.meshes, placed.mesh, "mesh")?.primitives {
            triangles = triangles.saturating_add(primitive::triangle_count(&root, primitive)?);
            check_triangles(triangles)?;
            primitives.push((primitive, placed));
            check_objects(primitives.len())?;
        }
    }

    let is_skinned = meshes.iter().any(|placed| placed.skin.is_some());
    let joints = if is_skinned { nodes::world_matrices(&root)? } else { Vec::new() };
    let rig = is_skinned.then(|| Rig::new(&buffers, &meshes)).transpose()?.map(RefCell::new);
    for (primitive, placed) in primitives {
        let skinning = placed.skin.map_or(Ok(None), |skin| Skinning::new(&buffers, skin, &joints, primitive))?;
        let part = rig.as_ref().map(|rig| (rig, rig.borrow_mut().part(&buffers, primitive, placed)));
        // It is asked once for each vertex that is kept, in their order.
        let matrix = |vertex| {
            if let Some((rig, part)) = &part {
                rig.borrow_mut().add(part, skinning.as_ref(), vertex)?;
            }
            skinning.as_ref().map_or(Ok(placed.matrix), |skinning| skinning.matrix(vertex))
        };
        primitive::add(&buffers, primitive, matrix, surface)?;
    }
    surface.skin = rig.and_then(|rig| rig.into_inner().finish());
    for file in buffers.files() {
        surface.depends_on(&file);
    }
    Ok(())
}
