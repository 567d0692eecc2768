//! The node tree: which meshes the scene shows, and where.

use std::collections::HashSet;

use glam::{DMat4, DQuat, DVec3, DVec4};
use topple_physics::Transform;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::root::{Instancing, Node, Root, check_objects, item};
use crate::Error;

/// One copy of a mesh.
pub(super) struct Placed {
    pub node: Option<usize>,
    pub mesh: usize,
    pub matrix: DMat4,
    pub skin: Option<usize>,
}

/// Each mesh of the default scene, else of the first. With no scene, all that the file has.
pub(super) fn placed_meshes(buffers: &Buffers) -> Result<Vec<Placed>, Error> {
    let root = buffers.root;
    let Some(tops) = tops(root)? else {
        let alone = |mesh| Placed { node: None, mesh, matrix: DMat4::IDENTITY, skin: None };
        return Ok((0..root.meshes.len()).map(alone).collect());
    };
    let mut placed = Vec::new();
    walk(root, tops, |index, _, matrix| {
        let Node { mesh: Some(mesh), skin, .. } = root.nodes[index] else { return Ok(()) };
        let copies = copies(buffers, index)?;
        check_objects(placed.len() + copies.len())?;
        placed.extend(copies.into_iter().map(|copy| Placed { node: Some(index), mesh, matrix: matrix * copy, skin }));
        Ok(())
    })?;
    Ok(placed)
}

/// The nodes at the top of the scene. `None` if the file has neither scenes nor nodes.
pub(super) fn tops(root: &Root) -> Result<Option<Vec<usize>>, Error> {
    if root.scenes.is_empty() {
        return Ok((!root.nodes.is_empty()).then(|| parentless(root)));
    }
    Ok(Some(item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes.clone()))
}

/// Where a node shows its mesh, in its own space.
pub(super) fn copies(buffers: &Buffers, index: usize) -> Result<Vec<DMat4>, Error> {
    let node = &buffers.root.nodes[index];
    let instancing = node.extensions.as_ref().and_then(|extensions| extensions.instancing.as_ref());
    match instancing.filter(|instancing| node.mesh.is_some() && !instancing.attributes.is_empty()) {
        Some(_) if node.skin.is_some() => {
            Err(Error::new(format!("node {index} has a skin and instances; export it without instancing")))
        }
        Some(instancing) => instances(buffers, index, instancing),
        None => Ok(vec![DMat4::IDENTITY]),
    }
}

/// Where each node is, whether or not the scene lists it. `None` for those in or below a cycle.
pub(super) fn world_matrices(root: &Root) -> Result<Vec<Option<DMat4>>, Error> {
    let mut matrices = vec![None; root.nodes.len()];
    walk(root, parentless(root), |index, _, matrix| {
        matrices[index] = Some(matrix);
        Ok(())
    })?;
    Ok(matrices)
}

/// Each node once, after its parent: its index, that parent, and its matrix in the world.
pub(super) fn top_down(root: &Root) -> Result<Vec<(usize, Option<usize>, DMat4)>, Error> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    walk(root, parentless(root), |index, parent, matrix| {
        order.extend(seen.insert(index).then_some((index, parent, matrix)));
        Ok(())
    })?;
    Ok(order)
}

fn parentless(root: &Root) -> Vec<usize> {
    let children: HashSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
    (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
}

/// Visits `tops` and all below them, each with its parent and its matrix in the world.
pub(super) fn walk(
    root: &Root,
    tops: Vec<usize>,
    mut visit: impl FnMut(usize, Option<usize>, DMat4) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut visits = tops.len();
    check_objects(visits)?;
    let mut pending: Vec<_> = tops.into_iter().rev().map(|node| (node, None, DMat4::IDENTITY, 0)).collect();
    while let Some((index, parent, above, depth)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        if depth >= root.nodes.len() {
            return Err(Error::new(format!("has a cycle of nodes, at or above node {index}")));
        }
        // Nodes with several parents can place exponentially many copies.
        visits += node.children.len();
        check_objects(visits)?;
        let matrix = above * local_matrix(node);
        visit(index, parent, matrix)?;
        pending.extend(node.children.iter().rev().map(|&child| (child, Some(index), matrix, depth + 1)));
    }
    Ok(())
}

/// The copies of a node's mesh, in the node's own space.
fn instances(buffers: &Buffers, node: usize, Instancing { attributes }: &Instancing) -> Result<Vec<DMat4>, Error> {
    let mut counts = HashSet::new();
    for &accessor in attributes.values() {
        counts.insert(item(&buffers.root.accessors, accessor, "accessor")?.count.0 as usize);
    }
    let [count] = Vec::from_iter(counts)[..] else {
        return Err(Error::new(format!("the instance attributes of node {node} differ in their counts")));
    };
    check_objects(count)?;
    let open = |name: &str| attributes.get(name).map(|&accessor| Accessor::new(buffers, accessor)).transpose();
    let parts = [open("TRANSLATION")?, open("ROTATION")?, open("SCALE")?];
    let copy = |index| {
        let [translation, rotation, scale] = parts.each_ref().map(|part| part.as_ref()?.get(index));
        compose(translation.map(DVec4::truncate), rotation, scale.map(DVec4::truncate))
    };
    Ok((0..count).map(copy).collect())
}

/// A matrix loses its shear.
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
