//! Counts overlaps, and stops at the first limit that they pass. That bounds the cost too.

use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};

use super::solid::Solid;
use crate::limits::{BODIES_IN_ONE_PLACE, NEARBY_PAIRS, OVERLAPPING_PAIRS};

/// The error is one of the solids that are too many, and the reason.
pub(super) fn check(solids: &[Solid]) -> Result<(), (usize, String)> {
    if solids.len() < 3 || solids.iter().all(|solid| solid.mover.is_none()) {
        return Ok(());
    }
    let bounds = |solid: &Solid| Aabb::new(solid.bounds.min.to_array().into(), solid.bounds.max.to_array().into());
    let boxes: Vec<Aabb> = solids.iter().map(bounds).collect();
    let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
    // The boxes alone clear nearly every scene.
    count(solids, &boxes, &tree, |_, _| true).or_else(|_| count(solids, &boxes, &tree, Solid::overlaps))
}

fn count<'a>(
    solids: &[Solid<'a>],
    boxes: &[Aabb],
    tree: &Bvh,
    overlap: impl Fn(&Solid<'a>, &Solid<'a>) -> bool,
) -> Result<(), (usize, String)> {
    let size = |solid: &Solid| solid.bounds.size().max_element();
    // In halves of a pair, since one of two movers is met from both its sides.
    let (mut nearby, mut overlapping) = (0, 0);
    for (index, solid) in solids.iter().enumerate().filter(|(_, solid)| solid.mover.is_some()) {
        let (mut crowd, mut latest) = (1, index);
        for found in tree.intersect_aabb(&boxes[index]).map(|found| found as usize).filter(|&found| found != index) {
            let other = &solids[found];
            let halves = if other.mover.is_some() { 1 } else { 2 };
            nearby += halves;
            if solid.collides_with(other) && overlap(solid, other) {
                overlapping += halves * solid.pieces.min(other.pieces);
                // Many small things may lie apart within a large one.
                if size(other) >= 0.5 * size(solid) {
                    (crowd, latest) = (crowd + 1, latest.max(found));
                }
            }
            let (culprit, excess) = if crowd > BODIES_IN_ONE_PLACE {
                (latest, format!("{BODIES_IN_ONE_PLACE} bodies or characters overlap at its `position`"))
            } else if overlapping > 2 * OVERLAPPING_PAIRS {
                (index, format!("{OVERLAPPING_PAIRS} pairs of shapes start inside one another, here and elsewhere"))
            } else if nearby > 2 * NEARBY_PAIRS {
                (index, format!("{NEARBY_PAIRS} pairs of shapes start with their bounding boxes overlapping"))
            } else {
                continue;
            };
            return Err((culprit, format!("more than the limit of {excess}; spread them out")));
        }
    }
    Ok(())
}
