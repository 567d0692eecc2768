//! Searches the bonds for the parts of structures that reach no anchor.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::bonds::{Bonds, Neighbour, structure_of_block};
use super::loads::Loads;
use super::{Due, stress};
use crate::bodies::{Bodies, Id};
use crate::tuning::structures::MAX_GAP;
use crate::{Aabb, px};

/// Blocks that hold together, and that nothing else holds.
pub(crate) struct LoosePart {
    pub structure: Id,
    /// Sorted.
    pub blocks: Vec<Id>,
}

pub(super) fn find(bodies: &Bodies, due: &Due, loads: &Loads) -> Vec<LoosePart> {
    let mut found = Vec::new();
    for (root, suspects) in suspects_by_structure(bodies, due) {
        let mut bonds = Bonds::new(bodies, root);
        let strength = bodies[root].parts.structure.as_ref().and_then(|structure| structure.strength);
        let parts = match strength {
            _ if !bonds.is_static() => parts_leaving_body(&mut bonds),
            Some(strength) => stress::failing_parts(&mut bonds, strength, loads.present()),
            None if suspects.contains(&root) => {
                let blocks = bonds.blocks();
                unanchored_parts(&mut bonds, blocks)
            }
            None => unanchored_parts(&mut bonds, suspects.into_iter().collect()),
        };
        found.extend(parts.into_iter().map(|blocks| LoosePart { structure: root, blocks }));
    }
    found
}

/// The blocks that may have lost their support. A structure that is due as a whole is listed among its own.
fn suspects_by_structure(bodies: &Bodies, due: &Due) -> BTreeMap<Id, BTreeSet<Id>> {
    let mut suspects = BTreeMap::<Id, BTreeSet<Id>>::new();
    let mut add = |root: Option<Id>, id: Id| {
        if let Some(root) = root {
            suspects.entry(root).or_default().insert(id);
        }
    };
    for id in due.nodes() {
        let Some(node) = bodies.get(id) else { continue };
        add(if node.parts.structure.is_some() { Some(id) } else { structure_of_block(bodies, id) }, id);
    }
    for &[min, max] in &due.regions {
        let region = Aabb { min, max }.grown(MAX_GAP + 2e-6 * min.abs().max(max.abs()).max_element());
        bodies.for_each_collider_in(region, px::QueryFlags::STATIC, px::QueryMask::EVERYTHING, |id, _| {
            add(structure_of_block(bodies, id), id);
        });
    }
    suspects
}

/// The parts of a moving structure that its body loses. If none is anchored, the body keeps the largest.
fn parts_leaving_body(bonds: &mut Bonds<'_>) -> Vec<Vec<Id>> {
    let bodies = bonds.bodies;
    let blocks = bonds.blocks();
    let block_count = blocks.len();
    let mut parts = unanchored_parts(bonds, blocks);
    if parts.iter().map(Vec::len).sum::<usize>() == block_count {
        let volume = |part: &[Id]| -> f32 {
            let colliders = part.iter().filter_map(|&block| bodies[block].attached.as_ref());
            colliders.flat_map(|attached| attached.sub_shapes()).map(|sub_shape| sub_shape.volume).sum()
        };
        if let Some(largest) = (0..parts.len()).max_by(|&a, &b| volume(&parts[a]).total_cmp(&volume(&parts[b]))) {
            parts.remove(largest);
        }
    }
    parts
}

/// The parts that hold any of the `suspects` and reach no anchor, sorted.
fn unanchored_parts(bonds: &mut Bonds<'_>, mut suspects: Vec<Id>) -> Vec<Vec<Id>> {
    let bodies = bonds.bodies;
    suspects.sort_by_key(|&block| height(bodies, block));
    let mut anchored = FxHashSet::default();
    let mut loose = FxHashSet::default();
    let mut parts = Vec::new();
    for block in suspects {
        if anchored.contains(&block) || loose.contains(&block) {
            continue;
        }
        let mut visited = FxHashSet::default();
        if reaches_anchor(bonds, block, &anchored, &mut visited) {
            anchored.extend(visited);
        } else {
            let mut part: Vec<Id> = visited.into_iter().collect();
            part.sort_unstable();
            loose.extend(part.iter().copied());
            parts.push(part);
        }
    }
    parts.sort_unstable();
    parts
}

/// A block's height against gravity, in millimetres.
fn height(bodies: &Bodies, block: Id) -> i64 {
    let up = (-bodies.gravity()).normalize_or(Vec3::Y);
    (1000.0 * up.dot(bodies[block].world.position)) as i64
}

/// Searches from `start` until it meets an anchor or an `anchored` block, and adds the blocks on the way to `visited`.
///
/// It goes downwards first, where anchors mostly are. So it takes time by a structure's height, and not by its size.
fn reaches_anchor(bonds: &mut Bonds<'_>, start: Id, anchored: &FxHashSet<Id>, visited: &mut FxHashSet<Id>) -> bool {
    // Each entry is a height, a block, and a visited block that it may touch. That is tested only when its turn comes.
    let mut frontier = BinaryHeap::from([Reverse((0, start, start))]);
    while let Some(Reverse((_, block, from))) = frontier.pop() {
        if visited.contains(&block) || (block != from && bonds.block_patch(block, from).is_none()) {
            continue;
        }
        if anchored.contains(&block) {
            return true;
        }
        visited.insert(block);
        for neighbour in bonds.neighbours(block) {
            match neighbour {
                Neighbour::Anchor(anchor) if bonds.anchor_patch(block, anchor).is_some() => return true,
                Neighbour::Block(next) if !visited.contains(&next) => {
                    let rank = if anchored.contains(&next) { i64::MIN } else { height(bonds.bodies, next) };
                    frontier.push(Reverse((rank, next, block)));
                }
                _ => {}
            }
        }
    }
    false
}
