//! A table from a direction to the few vertices that can be farthest along it.
//!
//! Directions are sorted into the cells of a cube map. A vertex is left out of a cell only if another is higher at
//! all four of the cell's corners, and so along every direction within it. Unlike hill climbing, a scan of the
//! cell's list cannot stall on a nearly flat patch, and it has no chain of dependent loads.

use glam::{Vec3, Vec3A, Vec4};
use wide::f32x4;

use super::scan::{self, Block};
use crate::Aabb;

/// Up to this many vertices, scanning all of them is quicker than finding a cell.
const SCAN_ALL: usize = 64;
/// The most cells along a side of the cube.
const MAX_SIDE: usize = 64;
/// Cells are split until their lists are this short on average, so that most fit one block. A table of 16 cells a side
/// or more settles for longer lists, as missing the processor's cache costs more than a second block.
const SHORT_LIST: [usize; 2] = [6, 12];
/// The most entries a vertex, which bounds the table where splitting helps little, as on a finely cut cylinder.
const MAX_COPIES: usize = 12;
/// A list up to this long is worth comparing pair by pair.
const PAIRWISE: usize = 48;
/// The lead that counts as higher, in the unit box: more than rounding adds to a height or a direction.
const MARGIN: f32 = 2e-6;

#[derive(Clone)]
pub(super) struct Lookup {
    blocks: Vec<Block>,
    center: Vec3,
    /// Cells along a side of the cube; 0 if there is no table.
    side: u32,
    /// Where each cell's blocks start, and where the last one's end.
    starts: Vec<u32>,
    /// The table is that of the hull squeezed into a cube, so that a long or flat hull fills it evenly.
    stretch: Vec3A,
}

impl Lookup {
    pub(super) fn new(vertices: &[Vec3], bounds: Aabb) -> Self {
        let (center, half_size) = (bounds.center(), bounds.half_size().max(Vec3::splat(f32::MIN_POSITIVE)));
        let stretch = (half_size / half_size.max_element()).into();
        let mut lookup = Self { blocks: Vec::new(), center, side: 0, starts: Vec::new(), stretch };
        if vertices.len() <= SCAN_ALL {
            lookup.blocks.extend(vertices.chunks(8).map(Block::new));
            return lookup;
        }
        let squeezed: Vec<Vec3> = vertices.iter().map(|&vertex| (vertex - center) / half_size).collect();
        let grid = Grid::fitted(&squeezed);
        lookup.side = grid.side as u32;
        lookup.starts.push(0);
        let mut points = Vec::new();
        for cell in 0..grid.cells() {
            points.clear();
            points.extend(grid.list(cell).iter().map(|&index| vertices[index as usize]));
            lookup.blocks.extend(points.chunks(8).map(Block::new));
            lookup.starts.push(lookup.blocks.len() as u32);
        }
        lookup.blocks.shrink_to_fit();
        lookup
    }

    #[inline(always)]
    pub(super) fn farthest(&self, direction: Vec3) -> Vec3 {
        let blocks = if self.side == 0 {
            &self.blocks[..]
        } else {
            let cell = self.cell(direction);
            &self.blocks[self.starts[cell] as usize..self.starts[cell + 1] as usize]
        };
        scan::farthest(blocks, self.center, direction)
    }

    /// Some cell even if `direction` is zero or NaN.
    #[inline(always)]
    fn cell(&self, direction: Vec3) -> usize {
        let direction = Vec3A::from(direction) * self.stretch;
        let longest = Vec3A::splat(direction.abs().max_element());
        let axis = (direction.abs().cmpeq(longest).bitmask() | 4).trailing_zeros() as usize;
        let negative = (direction.is_negative_bitmask() >> axis) & 1;
        let half = self.side as f32 * 0.5;
        let place = f32x4::from_array((direction * half / longest + half).extend(0.0).to_array());
        let [x, y, z, _] = place.fast_trunc_int().to_array();
        let wrapped = [y, z, x, y];
        let clamp = |index: i32| (index as u32).min(self.side - 1);
        (((axis as u32 * 2 + negative) * self.side + clamp(wrapped[axis])) * self.side + clamp(wrapped[axis + 1]))
            as usize
    }
}

/// The cube map while it is built: each cell's list of vertex indices.
struct Grid {
    side: usize,
    starts: Vec<usize>,
    entries: Vec<u32>,
}

impl Grid {
    fn fitted(points: &[Vec3]) -> Self {
        let all: Vec<u32> = (0..points.len() as u32).collect();
        let mut grid = Self::new(1, points, |_, _, _| &all);
        while grid.side < MAX_SIDE && grid.entries.len() > SHORT_LIST[usize::from(grid.side >= 16)] * grid.cells() {
            let side = grid.side;
            let finer = Self::new(side * 2, points, |face, u, v| grid.list((face * side + u / 2) * side + v / 2));
            if finer.entries.len() > MAX_COPIES * points.len() {
                break;
            }
            grid = finer;
        }
        grid
    }

    /// Fills each cell from the list of a cell that contains it.
    fn new<'a>(side: usize, points: &[Vec3], parent: impl Fn(usize, usize, usize) -> &'a [u32]) -> Self {
        let mut grid = Self { side, starts: vec![0], entries: Vec::new() };
        let mut rivals = Vec::new();
        let edge = |index: usize| (2 * index) as f32 / side as f32 - 1.0;
        for cell in 0..grid.cells() {
            let (face, u, v) = (cell / (side * side), cell / side % side, cell % side);
            let (axis, sign) = (face / 2, if face % 2 == 0 { 1.0 } else { -1.0 });
            let us = Vec4::new(edge(u), edge(u), edge(u + 1), edge(u + 1));
            let vs = Vec4::new(edge(v), edge(v + 1), edge(v), edge(v + 1));
            rivals.clear();
            rivals.extend(parent(face, u, v).iter().map(|&index| {
                let point = points[index as usize];
                (us * point[(axis + 1) % 3] + vs * point[(axis + 2) % 3] + sign * point[axis], index)
            }));
            drop_beaten(&mut rivals);
            grid.entries.extend(rivals.iter().map(|&(_, index)| index));
            grid.starts.push(grid.entries.len());
        }
        grid
    }

    fn cells(&self) -> usize {
        6 * self.side * self.side
    }

    fn list(&self, cell: usize) -> &[u32] {
        &self.entries[self.starts[cell]..self.starts[cell + 1]]
    }
}

/// Drops vertices, given with their heights at a cell's four corners, that another beats at all four.
fn drop_beaten(rivals: &mut Vec<(Vec4, u32)>) {
    let beaten = |heights: Vec4, others: &[Vec4]| {
        others.iter().fold(false, |beaten, other| beaten | other.cmpgt(heights + MARGIN).all())
    };
    // The highest at each corner and in the middle beat most of the rest.
    let mut leaders = [rivals[0].0; 5];
    for &(heights, _) in rivals.iter() {
        for corner in 0..4 {
            if heights[corner] > leaders[corner][corner] {
                leaders[corner] = heights;
            }
        }
        if heights.element_sum() > leaders[4].element_sum() {
            leaders[4] = heights;
        }
    }
    rivals.retain(|&(heights, _)| !beaten(heights, &leaders));
    if rivals.len() <= PAIRWISE {
        let all: arrayvec::ArrayVec<Vec4, PAIRWISE> = rivals.iter().map(|&(heights, _)| heights).collect();
        rivals.retain(|&(heights, _)| !beaten(heights, &all));
    }
}
