//! Does away with the segments that are not worth a body.

use super::anatomy::{Anatomy, Role};
use super::tree::Tree;

/// As shares of the model's size: the least reach of a branch, which a hand has and a finger or a toe has not, and the
/// least length of a piece of the trunk.
const LEAST_REACH: f32 = 0.085;
const LEAST_LENGTH: f32 = 0.06;
/// In radians. A joint in a long limb that never bends further only divides a bone.
const STRAIGHT: f32 = 0.26;

/// A greater `coarseness` leaves fewer segments.
pub(super) fn simplify(tree: &mut Tree, coarseness: f32) -> Anatomy {
    merge_small(tree, LEAST_REACH * coarseness * tree.size);
    let mut anatomy = Anatomy::of(tree);
    for index in 0..anatomy.limbs.len() {
        if let Some(next) = beyond_girdle(tree, &anatomy, anatomy.limbs[index]) {
            tree.merge_up(anatomy.limbs[index]);
            anatomy.limbs[index] = next;
        }
        merge_divided(tree, anatomy.limbs[index]);
    }
    let anatomy = Anatomy::of(tree);
    let is_limb = |tree: &Tree, segment| matches!(anatomy.role(tree, segment), Role::Arm(_) | Role::Leg(_));
    for segment in tree.below(tree.root) {
        let Some(parent) = tree[segment].parent else { continue };
        let least = match (is_limb(tree, parent), is_limb(tree, segment)) {
            (false, true) => 0.0,
            (true, _) => 0.5 * LEAST_LENGTH,
            (false, false) => LEAST_LENGTH,
        };
        // A tail starts close to the pelvis, and is no piece of it.
        let starts_tail = anatomy.role(tree, segment) == Role::Tail && anatomy.role(tree, parent) != Role::Tail;
        if !starts_tail && tree[segment].origin.distance(tree[parent].origin) < least * coarseness * tree.size {
            tree.merge_up(segment);
        }
    }
    Anatomy::of(tree)
}

/// Fingers and toes, and what lies within its parent, such as a jaw.
fn merge_small(tree: &mut Tree, least: f32) {
    for segment in tree.below(tree.root) {
        let Some(parent) = tree[segment].parent else { continue };
        let is_inside =
            || tree[segment].children.is_empty() && tree[parent].distance_to(tree[segment].centre) < 1e-4 * tree.size;
        if tree.reach(segment) < least || (tree.reach(segment) < 2.0 * least && is_inside()) {
            tree.merge_all_up(segment);
        }
    }
}

/// Where a limb really starts, if its top segment is a collar bone or a hip bone.
fn beyond_girdle(tree: &Tree, anatomy: &Anatomy, top: usize) -> Option<usize> {
    let chain = tree.chain(top);
    let [_, next, _, ..] = chain[..] else { return None };
    let span = tree.span(top);
    let is_short = span.length() < 0.65 * tree.span(next).length();
    let starts_inside = anatomy.aside(tree[top].origin).abs() < 0.35 * anatomy.aside(tree[next].origin).abs();
    let goes_out = span.dot(anatomy.side).abs() > 0.5 * span.length();
    ((is_short && (goes_out || chain.len() > 3)) || (starts_inside && goes_out && chain.len() > 3)).then_some(next)
}

/// Some rigs cut each bone of a limb in two, to spread its twist.
fn merge_divided(tree: &mut Tree, top: usize) {
    loop {
        let chain = tree.chain(top);
        let cost = |(index, pair): (usize, &[usize])| {
            let bend = tree.bends(pair[1], pair[0]).fold(0.0, |most: f32, bend| most.max(bend.length()));
            let length = tree.span(pair[0]).length() + tree.span(pair[1]).length();
            // Among equal pieces, the first goes with the second and the third with the fourth.
            let odds = if index % 2 == 0 { 1.0 } else { 1.2 };
            (bend < STRAIGHT).then_some(((bend + 0.02) * length * odds, pair[1]))
        };
        // The last is a hand or a foot. A chain of many is a tentacle, and keeps its joints.
        let joints = chain[..chain.len() - 1].windows(2).enumerate().filter(|_| (4..=7).contains(&chain.len()));
        let Some((_, straightest)) = joints.filter_map(cost).min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        tree.merge_up(straightest);
    }
}
