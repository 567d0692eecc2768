//! The node tree: which meshes the scene shows, and where.

use glam::{DMat4, DQuat, DVec3, DVec4};
use serde::Deserialize;

use super::{Root, check_objects, item};
use crate::Error;

#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    nodes: Vec<usize>,
}

/// In doubles, so that a deep tree with large offsets loses nothing.
#[derive(Deserialize)]
pub(super) struct Node {
    #[serde(default)]
    children: Vec<usize>,
    mesh: Option<usize>,
    matrix: Option<[f64; 16]>,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

impl Node {
    fn matrix(&self) -> DMat4 {
        if let Some(matrix) = &self.matrix {
            return DMat4::from_cols_array(matrix);
        }
        let rotation = self.rotation.and_then(|rotation| DVec4::from(rotation).try_normalize());
        DMat4::from_scale_rotation_translation(
            self.scale.map_or(DVec3::ONE, DVec3::from),
            rotation.map_or(DQuat::IDENTITY, DQuat::from_vec4),
            self.translation.map_or(DVec3::ZERO, DVec3::from),
        )
    }
}

/// Each mesh of the default scene, else of the first, with its matrix. With no scene, all that the file has.
pub(super) fn placed_meshes(root: &Root) -> Result<Vec<(usize, DMat4)>, Error> {
    let tops = if !root.scenes.is_empty() {
        item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes.clone()
    } else if root.nodes.is_empty() {
        return Ok((0..root.meshes.len()).map(|mesh| (mesh, DMat4::IDENTITY)).collect());
    } else {
        let children: std::collections::HashSet<_> = root.nodes.iter().flat_map(|node| &node.children).collect();
        (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
    };

    let mut placed = Vec::new();
    let mut visits = tops.len();
    check_objects(visits)?;
    let mut pending: Vec<_> = tops.into_iter().rev().map(|node| (node, DMat4::IDENTITY, 0)).collect();
    while let Some((index, parent, depth)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        if depth >= root.nodes.len() {
            return Err(Error::new(format!("has a cycle of nodes, at or above node {index}")));
        }
        // Nodes with several parents can place exponentially many copies.
        visits += node.children.len();
        check_objects(visits)?;
        let matrix = parent * node.matrix();
        placed.extend(node.mesh.map(|mesh| (mesh, matrix)));
        pending.extend(node.children.iter().rev().map(|&child| (child, matrix, depth + 1)));
    }
    Ok(placed)
}
