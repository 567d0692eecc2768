//! What a node does and does not inherit from its ancestors.

use topple_physics::BodyKind;

use super::draft::Draft;

/// Takes each static or kinematic body out from under the moving bodies above it, and leaves it where it is.
///
/// In glTF a nested body is independent. In a scene only a dynamic one is, and any other would ride its parent.
pub(super) fn detach_nested_bodies(draft: &mut Draft) {
    let nodes = &draft.tree.nodes;
    // For each node, the highest moving body among itself and its ancestors.
    let mut highest_movers: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let spec = &mut draft.entities[index];
        let kind = spec.body.as_ref().map(|body| body.kind);
        let mover_above = node.parent.and_then(|parent| highest_movers[parent]);
        let is_mover = matches!(kind, Some(BodyKind::Dynamic | BodyKind::Kinematic));
        highest_movers.push(mover_above.or(is_mover.then_some(index)));

        if let (Some(mover), Some(BodyKind::Static | BodyKind::Kinematic)) = (mover_above, kind) {
            let parent = nodes[mover].parent.map(|parent| &nodes[parent]);
            let local = parent.map_or(node.world, |parent| node.world.relative_to(&parent.world));
            if local.validate().is_ok() {
                spec.parent = parent.map(|parent| parent.name.clone());
                spec.transform = local;
            }
        }
    }
}

/// Takes the model off each node that `KHR_node_visibility` hides, and off its descendants. Their physics stays.
pub(super) fn hide_invisible_nodes(draft: &mut Draft) {
    let mut are_hidden: Vec<bool> = Vec::with_capacity(draft.tree.nodes.len());
    for (node, spec) in draft.tree.nodes.iter().zip(&mut draft.entities) {
        let is_hidden = node.extensions["KHR_node_visibility"]["visible"] == false
            || node.parent.is_some_and(|parent| are_hidden[parent]);
        are_hidden.push(is_hidden);
        if is_hidden {
            spec.model = None;
            if !spec.collider.as_ref().is_some_and(|collider| collider.shape.needs_mesh()) {
                spec.mesh = None;
            }
        }
    }
}
