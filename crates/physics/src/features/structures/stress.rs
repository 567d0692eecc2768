//! Works out the stress in the bonds of a static structure, and which parts break off.
//!
//! The blocks are rigid, and each bond is a thin elastic layer over its patch. The small displacements that balance the
//! loads are found by conjugate gradients. Each solve starts from zero, so there is no state to save or rewind.

use glam::DVec3;

use super::bonds::{Bonds, Neighbour, Patch};
use super::loads::Load;
use crate::bodies::Id;
use crate::tuning::structures::{FIRST_FAILURE_FRACTION, MAX_ITERATIONS, RESIDUAL};

/// A linear and an angular part: a block's displacement and rotation, or a force and a torque.
type Pair = [DVec3; 2];

const ZERO: Pair = [DVec3::ZERO; 2];

struct Bond {
    /// The index of a block.
    block: usize,
    /// The index of the other block. `None` is an anchor.
    other: Option<usize>,
    /// From the centre of mass of each to the patch.
    levers: [DVec3; 2],
    patch: Patch,
    /// The second moment of the patch's area about each of its axes.
    area_moments: DVec3,
    /// The stress for each metre of displacement, up to a factor that is the same for all bonds.
    stiffness: f64,
}

/// The parts that reach no anchor once the overstressed bonds have failed, the most stressed first.
/// It stops at the first that come loose, since the rest no longer bears those.
pub(super) fn failing_parts(source: &mut Bonds<'_>, strength: f32, loads: &[Load]) -> Vec<Vec<Id>> {
    let bodies = source.bodies;
    let blocks = source.blocks();
    let masses = bodies.collider_masses(&blocks);
    let centres: Vec<DVec3> = masses.iter().map(|mass| mass.centre.as_dvec3()).collect();
    let mut forces: Vec<Pair> =
        masses.iter().map(|it| [(bodies.gravity() * it.mass).as_dvec3(), DVec3::ZERO]).collect();
    for load in loads {
        if let Ok(index) = blocks.binary_search(&load.block) {
            let force = load.force.as_dvec3();
            add(&mut forces[index], [force, (load.point.as_dvec3() - centres[index]).cross(force)], 1.0);
        }
    }

    let mut bonds = find_bonds(source, &blocks, &centres);
    let mut failure_fraction = FIRST_FAILURE_FRACTION;
    loop {
        let parts = unanchored_parts(&blocks, &bonds);
        if !parts.is_empty() {
            return parts;
        }
        let displacements = solve(&bonds, &forces);
        let greatest = bonds.iter().map(|bond| bond.stress(&displacements)).fold(0.0, f64::max);
        if greatest <= strength.into() {
            return Vec::new();
        }
        let limit = (greatest * failure_fraction).max(strength.into());
        bonds.retain(|bond| bond.stress(&displacements) <= limit);
        // A long crack takes more bonds in each round, which bounds the number of solves.
        failure_fraction *= failure_fraction;
    }
}

fn find_bonds(source: &mut Bonds<'_>, blocks: &[Id], centres: &[DVec3]) -> Vec<Bond> {
    let mut bonds = Vec::new();
    for (block, &id) in blocks.iter().enumerate() {
        for neighbour in source.neighbours(id) {
            let (other, patch) = match neighbour {
                Neighbour::Anchor(anchor) => (None, source.anchor_patch(id, anchor)),
                Neighbour::Block(other) if other > id => {
                    (blocks.binary_search(&other).ok(), source.block_patch(id, other))
                }
                Neighbour::Block(_) => continue,
            };
            let Some(patch) = patch else { continue };
            let levers = [Some(block), other].map(|end| end.map_or(DVec3::ZERO, |end| patch.centre - centres[end]));
            let [width, height] = patch.sides;
            let bending = [height, width].map(|side| width * height * side * side / 12.0);
            let length = (levers[0].length() + levers[1].length()).max(0.1 * width.min(height));
            let area_moments = DVec3::new(bending[0] + bending[1], bending[0], bending[1]);
            bonds.push(Bond { block, other, levers, patch, area_moments, stiffness: length.recip() });
        }
    }
    bonds
}

/// The groups of `blocks` that `bonds` do not connect to an anchor, by union-find.
fn unanchored_parts(blocks: &[Id], bonds: &[Bond]) -> Vec<Vec<Id>> {
    let ground = blocks.len();
    let mut parents: Vec<usize> = (0..=ground).collect();
    let find = |parents: &mut [usize], mut index: usize| {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    };
    for bond in bonds {
        let [a, b] = [bond.block, bond.other.unwrap_or(ground)].map(|end| find(&mut parents, end));
        // The higher index is the root, so the ground stays one.
        parents[a.min(b)] = a.max(b);
    }
    let mut groups = vec![Vec::new(); ground + 1];
    for (index, &block) in blocks.iter().enumerate() {
        groups[find(&mut parents, index)].push(block);
    }
    groups.pop();
    groups.retain(|group| !group.is_empty());
    groups
}

impl Bond {
    fn area(&self) -> f64 {
        self.patch.sides[0] * self.patch.sides[1]
    }

    /// The displacement and the rotation of the block relative to the other, at the patch.
    fn opening(&self, displacements: &[Pair]) -> Pair {
        let at_patch = |[shift, turn]: Pair, lever: DVec3| [shift + turn.cross(lever), turn];
        let mut opening = at_patch(displacements[self.block], self.levers[0]);
        if let Some(other) = self.other {
            add(&mut opening, at_patch(displacements[other], self.levers[1]), -1.0);
        }
        opening
    }

    /// The force and the torque at the patch that it takes to hold an opening.
    fn reaction(&self, [shift, turn]: Pair) -> Pair {
        let torques =
            (0..3).map(|axis| self.patch.axes[axis] * (self.patch.axes[axis].dot(turn) * self.area_moments[axis]));
        [shift * (self.area() * self.stiffness), torques.sum::<DVec3>() * self.stiffness]
    }

    /// The greater of the normal stress and the shear stress, at the corner of the patch where each is greatest.
    fn stress(&self, displacements: &[Pair]) -> f64 {
        let [shift, turn] = self.opening(displacements);
        let Patch { axes: [normal, across, along], sides: [width, height], .. } = self.patch;
        let stretch = shift.dot(normal).abs() + 0.5 * (turn.dot(across).abs() * height + turn.dot(along).abs() * width);
        let shear = shift.reject_from_normalized(normal).length() + 0.5 * turn.dot(normal).abs() * width.hypot(height);
        stretch.max(shear) * self.stiffness
    }

    /// Each of its blocks, with its lever and the sign of the bond's reaction on it.
    fn ends(&self) -> impl Iterator<Item = (usize, DVec3, f64)> {
        [(self.block, self.levers[0], 1.0)].into_iter().chain(self.other.map(|other| (other, self.levers[1], -1.0)))
    }
}

fn add(sum: &mut Pair, term: Pair, factor: f64) {
    sum[0] += term[0] * factor;
    sum[1] += term[1] * factor;
}

fn dot(a: &[Pair], b: &[Pair]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a[0].dot(b[0]) + a[1].dot(b[1])).sum()
}

/// Fills `forces` with what it takes to hold the blocks at `displacements`: the stiffness matrix times those.
fn multiply(bonds: &[Bond], displacements: &[Pair], forces: &mut [Pair]) {
    forces.fill(ZERO);
    for bond in bonds {
        let [force, torque] = bond.reaction(bond.opening(displacements));
        for (block, lever, sign) in bond.ends() {
            add(&mut forces[block], [force, torque + lever.cross(force)], sign);
        }
    }
}

/// The diagonal of the stiffness matrix.
fn diagonal(bonds: &[Bond], block_count: usize) -> Vec<Pair> {
    let mut diagonal = vec![ZERO; block_count];
    for bond in bonds {
        let linear = bond.area() * bond.stiffness;
        let of_patch = DVec3::from(DVec3::AXES.map(|axis| bond.reaction([DVec3::ZERO, axis])[1].dot(axis)));
        for (block, lever, _) in bond.ends() {
            let of_lever = (lever.length_squared() - lever * lever) * linear;
            add(&mut diagonal[block], [DVec3::splat(linear), of_patch + of_lever], 1.0);
        }
    }
    diagonal
}

/// The displacements at which the bonds balance `forces`. Every block must reach an anchor.
fn solve(bonds: &[Bond], forces: &[Pair]) -> Vec<Pair> {
    let diagonal = diagonal(bonds, forces.len());
    let precondition = |residual: &[Pair], result: &mut [Pair]| {
        for ((result, residual), diagonal) in result.iter_mut().zip(residual).zip(&diagonal) {
            *result = [residual[0] / diagonal[0], residual[1] / diagonal[1]];
        }
    };
    let mut displacements = vec![ZERO; forces.len()];
    let mut residual = forces.to_vec();
    let mut scratch = displacements.clone();
    precondition(&residual, &mut scratch);
    let mut direction = scratch.clone();
    let mut error = dot(&residual, &scratch);
    let tolerance = error * RESIDUAL * RESIDUAL;
    for _ in 0..MAX_ITERATIONS {
        multiply(bonds, &direction, &mut scratch);
        let step = error / dot(&direction, &scratch);
        if error <= tolerance || !step.is_finite() {
            break;
        }
        for index in 0..forces.len() {
            add(&mut displacements[index], direction[index], step);
            add(&mut residual[index], scratch[index], -step);
        }
        precondition(&residual, &mut scratch);
        let previous_error = std::mem::replace(&mut error, dot(&residual, &scratch));
        for (direction, preconditioned) in direction.iter_mut().zip(&scratch) {
            let previous = std::mem::replace(direction, *preconditioned);
            add(direction, previous, error / previous_error);
        }
    }
    displacements
}
