//! Warns of a file's animations, which an instance does not play.

use super::draft::Draft;
use crate::warning::left_out;

/// Gives one warning for the animated nodes that carry physics, and one for all the other channels.
pub(super) fn warn(draft: &mut Draft, is_skipped: &[bool]) {
    let nodes = &draft.tree.nodes;
    let has_physics = |node: usize| draft.entities[node].body.is_some() || draft.has_collider(node);
    let mut carries_physics: Vec<bool> = (0..nodes.len()).map(|node| !is_skipped[node] && has_physics(node)).collect();
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            carries_physics[parent] |= carries_physics[index];
        }
    }

    let mut other_count = draft.tree.channel_count;
    for (index, node) in nodes.iter().enumerate() {
        if node.channel_count > 0 && carries_physics[index] {
            draft.warn(index, "its animation is not played, so it moves no body or collider");
            other_count = other_count.saturating_sub(node.channel_count);
        }
    }
    draft.file_warnings.extend(left_out(other_count, "animation channel", "an instance plays no animations"));
}
