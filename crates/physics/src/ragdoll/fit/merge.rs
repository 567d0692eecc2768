//! Merges the segments that are not worth a body into their parents.

use super::anatomy::{Anatomy, Role};
use super::tree::Tree;

/// A fraction of the model's size. A shorter branch is merged: a hand is longer than this, and a finger is shorter.
const MIN_BRANCH_EXTENT: f32 = 0.085;
/// A fraction of the model's size. A shorter segment of the trunk is merged, so that a spine has only a few bodies.
const MIN_TRUNK_LENGTH: f32 = 0.06;
/// In radians. A joint in a long limb that never bends this far is no real joint: it only splits one bone in two.
const MIN_JOINT_BEND: f32 = 0.26;

/// Merges segments, and returns the anatomy of those that are left. A greater `coarseness` leaves fewer.
pub(super) fn simplify(tree: &mut Tree, coarseness: f32) -> Anatomy {
    merge_small_branches(tree, MIN_BRANCH_EXTENT * coarseness * tree.size);
    let anatomy = Anatomy::of(tree);
    for &limb in &anatomy.limbs {
        let mut top = limb;
        if let Some(next) = segment_after_girdle(tree, &anatomy, limb) {
            tree.merge_into_parent(limb);
            top = next;
        }
        merge_split_bones(tree, top);
    }
    merge_short_segments(tree, coarseness);
    Anatomy::of(tree)
}

/// Merges small branches, such as fingers and toes, and those that lie inside their parents, such as a jaw.
fn merge_small_branches(tree: &mut Tree, min_extent: f32) {
    for segment in tree.subtree(tree.root) {
        let Some(parent) = tree[segment].parent else { continue };
        let extent = tree.extent(segment);
        let is_inside_parent =
            || tree[segment].children.is_empty() && tree[parent].distance_to(tree[segment].centre) < 1e-4 * tree.size;
        if extent < min_extent || (extent < 2.0 * min_extent && is_inside_parent()) {
            tree.merge_subtree_into_parent(segment);
        }
    }
}

/// If a limb's `top` segment is a collar bone or a hip bone, the next segment, where the limb really starts.
fn segment_after_girdle(tree: &Tree, anatomy: &Anatomy, top: usize) -> Option<usize> {
    let chain = tree.chain(top);
    let [_, next, _, ..] = chain[..] else { return None };
    let bone = tree.bone_vector(top);
    let is_short = bone.length() < 0.65 * tree.bone_vector(next).length();
    let side_distance = |segment: usize| anatomy.side_offset(tree[segment].origin).abs();
    let starts_near_spine = side_distance(top) < 0.35 * side_distance(next);
    let points_sideways = bone.dot(anatomy.side).abs() > 0.5 * bone.length();
    let has_extra_segment = chain.len() > 3;
    let is_girdle = (is_short && (points_sideways || has_extra_segment))
        || (starts_near_spine && points_sideways && has_extra_segment);
    is_girdle.then_some(next)
}

/// Some rigs split each bone of a limb in two, to spread its twist. This joins the halves again.
fn merge_split_bones(tree: &mut Tree, top: usize) {
    loop {
        let chain = tree.chain(top);
        // A shorter chain is a normal limb. A longer one is a tentacle, which keeps its joints.
        if !(4..=7).contains(&chain.len()) {
            return;
        }
        let cost_and_segment = |(index, pair): (usize, &[usize])| {
            let parent = pair[0];
            let segment = pair[1];
            let bend = tree.bends(segment, parent).fold(0.0, |max: f32, bend| max.max(bend.length()));
            let length = tree.bone_vector(parent).length() + tree.bone_vector(segment).length();
            // Among equal segments, this pairs the first with the second and the third with the fourth.
            let bias = if index % 2 == 0 { 1.0 } else { 1.2 };
            (bend < MIN_JOINT_BEND).then_some(((bend + 0.02) * length * bias, segment))
        };
        // The last segment is a hand or a foot, and is never merged.
        let candidates = chain[..chain.len() - 1].windows(2).enumerate().filter_map(cost_and_segment);
        let Some((_, straightest)) = candidates.min_by(|(a, _), (b, _)| a.total_cmp(b)) else { return };
        tree.merge_into_parent(straightest);
    }
}

/// Merges each segment that starts very near its parent's origin, unless it is the start of a limb or a tail.
fn merge_short_segments(tree: &mut Tree, coarseness: f32) {
    let anatomy = Anatomy::of(tree);
    let is_limb = |role: Role| matches!(role, Role::Arm(_) | Role::Leg(_));
    for segment in tree.subtree(tree.root) {
        let Some(parent) = tree[segment].parent else { continue };
        let role = anatomy.role(tree, segment);
        let parent_role = anatomy.role(tree, parent);
        let min_length = match (is_limb(parent_role), is_limb(role)) {
            (false, true) => 0.0,
            (true, _) => 0.5 * MIN_TRUNK_LENGTH,
            (false, false) => MIN_TRUNK_LENGTH,
        };
        // A tail starts close to the pelvis, but is not part of the pelvis.
        let starts_tail = role == Role::Tail && parent_role != Role::Tail;
        if !starts_tail && tree[segment].origin.distance(tree[parent].origin) < min_length * coarseness * tree.size {
            tree.merge_into_parent(segment);
        }
    }
}
