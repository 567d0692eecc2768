//! Imports glTF 2.0 and GLB.
//!
//! The gltf crate provides only the JSON schema. Its readers trust the file's indices and counts, and accept only float
//! positions. So the binary data is read here, with every bound checked.

mod accessor;
mod animation;
mod buffers;
mod draco;
mod extensions;
mod glb;
mod material;
mod meshopt;
mod morph;
mod names;
mod nodes;
mod primitive;
mod rig;
mod root;
mod skin;
mod tree;

use std::path::Path;

use gltf::json::mesh::Primitive;

use super::builder::{MeshBuilder, check_triangle_count};
use super::lines::decode;
use crate::Error;
use crate::warning::left_out;
use buffers::Buffers;
pub(crate) use names::unique_names;
use nodes::MeshInstance;
use rig::SkinBuilder;
use root::{Root, check_object_count, item};
pub(crate) use root::{index, list};
use skin::Skinning;
pub(crate) use tree::{Tree, TreeNode};

/// Appends every mesh of the file's default scene to `builder`, in the scene's space.
pub(super) fn parse(bytes: Vec<u8>, folder: &Path, builder: &mut MeshBuilder) -> Result<(), Error> {
    let (json, binary) = glb::split(&bytes)?;
    let root = Root::read(&decode(json))?;
    extensions::check_required(&root.extensions_required)?;

    let buffers = Buffers::new(&root, binary, folder);
    let instances = nodes::mesh_instances(&buffers)?;
    let primitives = list_primitives(&buffers, &instances)?;

    let is_skinned = instances.iter().any(|instance| instance.skin.is_some());
    let world_matrices = if is_skinned { nodes::world_matrices(&root)? } else { Vec::new() };
    let mut skin_builder = None;
    if is_skinned {
        skin_builder = Some(SkinBuilder::new(&buffers, &instances, &mut builder.warnings)?);
    } else {
        let channel_count = animation::channels(&root).count();
        builder.warnings.extend(left_out(channel_count, "animation channel", "only a skinned model has clips"));
    }
    for (primitive, instance) in primitives {
        let skinning = match instance.skin {
            Some(skin) => Skinning::new(&buffers, skin, &world_matrices, primitive)?,
            None => None,
        };
        let vertices = skin_builder.as_mut().map(|skin| skin.begin_primitive(&buffers, primitive, instance));
        // This is called once for each vertex of the mesh, in order, so the skin gets the same vertices.
        let vertex_matrix = |vertex| {
            if let (Some(skin), Some(vertices)) = (&mut skin_builder, &vertices) {
                skin.add_vertex(vertices, skinning.as_ref(), vertex)?;
            }
            skinning.as_ref().map_or(Ok(instance.matrix), |skinning| skinning.matrix(vertex))
        };
        primitive::add(&buffers, primitive, root.morph_weights(instance.node, instance.mesh), vertex_matrix, builder)?;
    }
    builder.skin = skin_builder.and_then(SkinBuilder::finish);
    for file in buffers.files() {
        builder.add_dependency(&file);
    }
    Ok(())
}

/// Every primitive of every mesh instance. The limits are checked here, before any vertex is read.
fn list_primitives<'a>(
    buffers: &Buffers<'a>,
    instances: &'a [MeshInstance],
) -> Result<Vec<(&'a Primitive, &'a MeshInstance)>, Error> {
    let mut primitives = Vec::new();
    let mut triangle_count = 0_usize;
    for instance in instances {
        for primitive in &item(&buffers.root.meshes, instance.mesh, "mesh")?.primitives {
            triangle_count = triangle_count.saturating_add(primitive::triangle_count(buffers, primitive)?);
            check_triangle_count(triangle_count)?;
            primitives.push((primitive, instance));
            check_object_count(primitives.len())?;
        }
    }
    Ok(primitives)
}
