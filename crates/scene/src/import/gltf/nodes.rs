//! Walks the node hierarchy, to find the meshes that the scene shows and their transforms.

use std::collections::HashSet;

use glam::{DMat4, DQuat, DVec3, DVec4};
use topple_physics::Transform;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::root::{Instancing, Node, Root, check_object_count, item};
use crate::Error;

/// One occurrence of a mesh in the scene.
pub(super) struct MeshInstance {
    /// `None` if the file has no nodes.
    pub node: Option<usize>,
    pub mesh: usize,
    /// From the mesh's space to the scene's.
    pub matrix: DMat4,
    pub skin: Option<usize>,
}

/// A node as [`walk`] reaches it. A node with several parents is visited once for each.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub node: usize,
    pub parent: Option<usize>,
    pub world_matrix: DMat4,
}

/// Every occurrence of a mesh in the default scene, or else in the first. A file with no nodes gives each mesh once.
pub(super) fn mesh_instances(buffers: &Buffers) -> Result<Vec<MeshInstance>, Error> {
    let root = buffers.root;
    let Some(roots) = scene_roots(root)? else {
        let untransformed = |mesh| MeshInstance { node: None, mesh, matrix: DMat4::IDENTITY, skin: None };
        return Ok((0..root.meshes.len()).map(untransformed).collect());
    };
    let mut instances = Vec::new();
    walk(root, roots, |Visit { node, world_matrix, .. }| {
        let Node { mesh: Some(mesh), skin, .. } = root.nodes[node] else { return Ok(()) };
        let matrices = instance_matrices(buffers, node)?;
        check_object_count(instances.len() + matrices.len())?;
        for matrix in matrices {
            instances.push(MeshInstance { node: Some(node), mesh, matrix: world_matrix * matrix, skin });
        }
        Ok(())
    })?;
    Ok(instances)
}

/// The root nodes of the scene. `None` if the file has neither scenes nor nodes.
pub(super) fn scene_roots(root: &Root) -> Result<Option<Vec<usize>>, Error> {
    if root.scenes.is_empty() {
        return Ok((!root.nodes.is_empty()).then(|| parentless_nodes(root)));
    }
    Ok(Some(item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes.clone()))
}

/// The transform of each copy of a node's mesh, relative to the node. Without GPU instancing it is one identity.
pub(super) fn instance_matrices(buffers: &Buffers, index: usize) -> Result<Vec<DMat4>, Error> {
    let node = &buffers.root.nodes[index];
    let instancing = node.extensions.as_ref().and_then(|extensions| extensions.instancing.as_ref());
    match instancing.filter(|instancing| node.mesh.is_some() && !instancing.attributes.is_empty()) {
        Some(_) if node.skin.is_some() => {
            Err(Error::new(format!("node {index} has a skin and instances; export it without instancing")))
        }
        Some(instancing) => gpu_instances(buffers, index, instancing),
        None => Ok(vec![DMat4::IDENTITY]),
    }
}

/// The world matrix of every node, whether or not it is in the scene. `None` for a node in or below a cycle.
pub(super) fn world_matrices(root: &Root) -> Result<Vec<Option<DMat4>>, Error> {
    let mut matrices = vec![None; root.nodes.len()];
    walk(root, parentless_nodes(root), |visit| {
        matrices[visit.node] = Some(visit.world_matrix);
        Ok(())
    })?;
    Ok(matrices)
}

/// The first visit to every node, whether or not it is in the scene. Parents come before their children.
pub(super) fn top_down(root: &Root) -> Result<Vec<Visit>, Error> {
    let mut order = Vec::new();
    let mut seen = HashSet::new();
    walk(root, parentless_nodes(root), |visit| {
        if seen.insert(visit.node) {
            order.push(visit);
        }
        Ok(())
    })?;
    Ok(order)
}

fn parentless_nodes(root: &Root) -> Vec<usize> {
    let children: HashSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
    (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
}

/// Visits `roots` and their descendants, depth first.
pub(super) fn walk(
    root: &Root,
    roots: Vec<usize>,
    mut visit: impl FnMut(Visit) -> Result<(), Error>,
) -> Result<(), Error> {
    struct Pending {
        node: usize,
        parent: Option<usize>,
        parent_matrix: DMat4,
        depth: usize,
    }

    let mut visit_count = roots.len();
    check_object_count(visit_count)?;
    let at_top = |node| Pending { node, parent: None, parent_matrix: DMat4::IDENTITY, depth: 0 };
    let mut stack: Vec<Pending> = roots.into_iter().rev().map(at_top).collect();
    while let Some(Pending { node: index, parent, parent_matrix, depth }) = stack.pop() {
        let node = item(&root.nodes, index, "node")?;
        if depth >= root.nodes.len() {
            return Err(Error::new(format!("has a cycle of nodes, at or above node {index}")));
        }
        // If nodes have several parents, the number of visits can grow exponentially with depth.
        visit_count += node.children.len();
        check_object_count(visit_count)?;
        let world_matrix = parent_matrix * local_matrix(node);
        visit(Visit { node: index, parent, world_matrix })?;
        for &child in node.children.iter().rev() {
            stack.push(Pending { node: child, parent: Some(index), parent_matrix: world_matrix, depth: depth + 1 });
        }
    }
    Ok(())
}

/// The transforms that `EXT_mesh_gpu_instancing` gives, relative to the node.
fn gpu_instances(buffers: &Buffers, node: usize, Instancing { attributes }: &Instancing) -> Result<Vec<DMat4>, Error> {
    let mut counts = HashSet::new();
    for &accessor in attributes.values() {
        counts.insert(item(&buffers.root.accessors, accessor, "accessor")?.count.0 as usize);
    }
    let [count] = Vec::from_iter(counts)[..] else {
        return Err(Error::new(format!("the instance attributes of node {node} differ in their counts")));
    };
    check_object_count(count)?;
    let open = |name: &str| attributes.get(name).map(|&accessor| Accessor::new(buffers, accessor)).transpose();
    let accessors = [open("TRANSLATION")?, open("ROTATION")?, open("SCALE")?];
    let instance_matrix = |index| {
        let [translation, rotation, scale] = accessors.each_ref().map(|accessor| accessor.as_ref()?.get(index));
        compose(translation.map(DVec4::truncate), rotation, scale.map(DVec4::truncate))
    };
    Ok((0..count).map(instance_matrix).collect())
}

/// A node's transform relative to its parent. If the node has a matrix, any shear is dropped.
pub(super) fn local_transform(node: &Node) -> Transform {
    let (scale, rotation, position) = match &node.matrix {
        Some(_) if local_matrix(node).determinant().is_normal() => local_matrix(node).to_scale_rotation_translation(),
        Some(_) => (DVec3::ZERO, DQuat::IDENTITY, local_matrix(node).w_axis.truncate()),
        None => (
            node.scale.map_or(DVec3::ONE, DVec3::from),
            node.rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
            node.translation.map_or(DVec3::ZERO, DVec3::from),
        ),
    };
    let rotation = DVec4::from(rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
    Transform { position: position.as_vec3(), rotation: rotation.as_quat(), scale: scale.as_vec3() }
}

pub(super) fn local_matrix(node: &Node) -> DMat4 {
    match &node.matrix {
        Some(matrix) => DMat4::from_cols_array(matrix),
        None => compose(node.translation.map(DVec3::from), node.rotation.map(DVec4::from), node.scale.map(DVec3::from)),
    }
}

fn compose(translation: Option<DVec3>, rotation: Option<DVec4>, scale: Option<DVec3>) -> DMat4 {
    let rotation = rotation.and_then(DVec4::try_normalize).map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DMat4::from_scale_rotation_translation(scale.unwrap_or(DVec3::ONE), rotation, translation.unwrap_or(DVec3::ZERO))
}
