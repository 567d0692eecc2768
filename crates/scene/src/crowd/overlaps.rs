//! Counts overlaps, and stops at the first limit that they pass. That bounds the cost too.

use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use topple_physics::{Aabb, SolverConfig};

use super::solid::Solid;
use crate::limits::{BODIES_IN_ONE_PLACE, CROWDED_PAIRS, NEARBY_PAIRS};

/// A shape in a packed pile sinks into no more others than this, so such a one is not in a crowd.
const PACKED: usize = 32;
/// Likewise the most that are within reach of a contact, in a pile of grains of 2 cm.
const PACKED_IN_REACH: usize = 300;
/// The most neighbours that are looked at around one solid, so that a few slips in a fine powder do not refuse it.
const NEIGHBOURS: usize = 2 * BODIES_IN_ONE_PLACE;

/// The error is one of the solids that are too many, and the reason.
pub(super) fn check(solids: &[Solid]) -> Result<(), (usize, String)> {
    if solids.len() < 3 || solids.iter().all(|solid| solid.mover.is_none()) {
        return Ok(());
    }
    let tree = Bvh::from_iter(BvhBuildStrategy::Binned, solids.iter().map(|solid| boxed(solid.bounds)).enumerate());
    // The boxes alone clear nearly every scene.
    count(solids, &tree, |_, _| true).or_else(|_| count(solids, &tree, Solid::overlaps))
}

fn boxed(bounds: Aabb) -> parry3d::bounding_volume::Aabb {
    parry3d::bounding_volume::Aabb::new(bounds.min.to_array().into(), bounds.max.to_array().into())
}

fn count<'a>(
    solids: &[Solid<'a>],
    tree: &Bvh,
    overlap: impl Fn(&Solid<'a>, &Solid<'a>) -> bool,
) -> Result<(), (usize, String)> {
    let refuse = |index, excess: String| Err((index, format!("more than the limit of {excess}; spread them out")));
    let size = |solid: &Solid| solid.bounds.size().max_element();
    // Pairs are counted in halves, since one of two movers is met from both its sides.
    let halves = |other: &Solid| if other.mover.is_some() { 1 } else { 2 };
    let reach = 2.0 * SolverConfig::default().contact_offset;
    let (mut nearby, mut crowded) = (0, 0);
    let mut met = Vec::new();

    for (index, solid) in solids.iter().enumerate().filter(|(_, solid)| solid.mover.is_some()) {
        let contacts_with = |other: &Solid| halves(other) * solid.pieces.min(other.pieces);
        let contacts = |others: &[&Solid], packed: usize| {
            if others.len() > packed { others.iter().copied().map(contacts_with).sum() } else { 0 }
        };
        let (mut crowd, mut latest, mut is_in_its_like) = (1, index, false);
        met.clear();
        for found in tree.intersect_aabb(&boxed(solid.bounds)).map(|found| found as usize).filter(|&i| i != index) {
            let other = &solids[found];
            nearby += halves(other);
            if !solid.collides_with(other) || !overlap(solid, other) {
                continue;
            }
            met.push(other);
            // Many small things may lie apart within a large one.
            if size(other) >= 0.5 * size(solid) {
                (crowd, latest) = (crowd + 1, latest.max(found));
                is_in_its_like |= size(other) <= 2.0 * size(solid);
            }
            if crowd > BODIES_IN_ONE_PLACE {
                return refuse(latest, format!("{BODIES_IN_ONE_PLACE} bodies or characters overlap at its `position`"));
            }
        }
        let mut own: usize = contacts(&met, PACKED);
        // Contacts are made early, so in a heap of small things each has far more of them than it has overlaps.
        if is_in_its_like && size(solid) < 2.0 * reach {
            let around = boxed(solid.bounds.grown(reach));
            let others = tree.intersect_aabb(&around).take(NEIGHBOURS).map(|found| &solids[found as usize]);
            met.clear();
            met.extend(others.filter(|other| solid.collides_with(other)));
            own = own.max(contacts(&met, PACKED_IN_REACH));
        }
        crowded += own;
        if crowded > 2 * CROWDED_PAIRS {
            return refuse(index, format!("{CROWDED_PAIRS} contacts come from bodies that overlap, as this one does"));
        }
        if nearby > 2 * NEARBY_PAIRS {
            return refuse(index, format!("{NEARBY_PAIRS} pairs of shapes start with bounding boxes that overlap"));
        }
    }
    Ok(())
}
