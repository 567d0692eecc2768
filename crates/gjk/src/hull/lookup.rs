//! A table from a direction to the few vertices that can be farthest along it.
//!
//! Directions are sorted into the cells of a cube map. A vertex is left out of a cell only if it is *dominated*:
//! another vertex is higher along all four of the cell's corner directions, and so along every direction in the cell.
//! Unlike hill climbing, a scan of the cell's list cannot stall on a nearly flat patch, and has no chain of dependent
//! loads.

use glam::{Vec3, Vec3A, Vec4};
use wide::f32x4;

use super::scan::{self, Block};
use crate::Aabb;

/// Up to this many vertices, scanning all of them is quicker than finding a cell.
const MAX_VERTICES_WITHOUT_TABLE: usize = 64;
/// The most cells along a side of the cube.
const MAX_RESOLUTION: usize = 64;
/// Cells are split until their lists average this many vertices, so that most lists fit one block.
const TARGET_LIST_LEN: usize = 6;
/// The target list length for a large table, where a cache miss costs more than scanning a second block.
const LARGE_TARGET_LIST_LEN: usize = 12;
/// A table with at least this many cells along a side of the cube counts as large.
const LARGE_RESOLUTION: usize = 16;
/// The most list entries per vertex. It bounds the table where splitting helps little, as on a many-sided cylinder.
const MAX_ENTRIES_PER_VERTEX: usize = 12;
/// In a list of up to this many vertices, it is worth testing every pair for dominance.
const MAX_PAIRWISE_LEN: usize = 48;
/// How much higher a vertex must be to dominate another, with the hull scaled to the unit box. This exceeds the
/// rounding error of a height or a direction.
const DOMINANCE_MARGIN: f32 = 2e-6;

/// A hull's vertices, arranged to find the farthest one along a direction quickly.
#[derive(Clone)]
pub(super) struct SupportTable {
    blocks: Vec<Block>,
    center: Vec3,
    /// Cells along a side of the cube; 0 if there is no table.
    resolution: u32,
    /// The index of each cell's first block, followed by the total number of blocks.
    starts: Vec<u32>,
    /// Maps a direction into the table's space. The table is built for the hull scaled to a cube, so that a long or
    /// flat hull fills it evenly.
    direction_scale: Vec3A,
}

impl SupportTable {
    pub(super) fn new(vertices: &[Vec3], bounds: Aabb) -> Self {
        let center = bounds.center();
        let half_size = bounds.half_size().max(Vec3::splat(f32::MIN_POSITIVE));
        let direction_scale = (half_size / half_size.max_element()).into();
        let mut table = Self { blocks: Vec::new(), center, resolution: 0, starts: Vec::new(), direction_scale };
        if vertices.len() <= MAX_VERTICES_WITHOUT_TABLE {
            table.blocks.extend(vertices.chunks(8).map(Block::new));
            return table;
        }
        let normalized: Vec<Vec3> = vertices.iter().map(|&vertex| (vertex - center) / half_size).collect();
        let map = CubeMap::refined(&normalized);
        table.resolution = map.resolution as u32;
        table.starts.push(0);
        let mut points = Vec::new();
        for cell in 0..map.cells() {
            points.clear();
            points.extend(map.list(cell).iter().map(|&index| vertices[index as usize]));
            table.blocks.extend(points.chunks(8).map(Block::new));
            table.starts.push(table.blocks.len() as u32);
        }
        table.blocks.shrink_to_fit();
        table
    }

    #[inline(always)]
    pub(super) fn farthest(&self, direction: Vec3) -> Vec3 {
        let blocks = if self.resolution == 0 {
            &self.blocks[..]
        } else {
            let cell = self.cell(direction);
            &self.blocks[self.starts[cell] as usize..self.starts[cell + 1] as usize]
        };
        scan::farthest(blocks, self.center, direction)
    }

    /// The index of the cell that contains `direction`. The index is valid even if `direction` is zero or NaN.
    #[inline(always)]
    fn cell(&self, direction: Vec3) -> usize {
        let direction = Vec3A::from(direction) * self.direction_scale;
        let longest = Vec3A::splat(direction.abs().max_element());
        // Setting the bit of Z gives a NaN direction an axis too.
        let axis = (direction.abs().cmpeq(longest).bitmask() | 4).trailing_zeros() as usize;
        let negative = (direction.is_negative_bitmask() >> axis) & 1;
        let half = self.resolution as f32 * 0.5;
        let coordinates = f32x4::from_array((direction * half / longest + half).extend(0.0).to_array());
        let [x, y, z, _] = coordinates.fast_trunc_int().to_array();
        let wrapped = [y, z, x, y];
        let clamp = |index: i32| (index as u32).min(self.resolution - 1);
        let face = axis as u32 * 2 + negative;
        let u = clamp(wrapped[axis]);
        let v = clamp(wrapped[axis + 1]);
        ((face * self.resolution + u) * self.resolution + v) as usize
    }
}

/// The cube map during construction: a list of vertex indices for each cell.
struct CubeMap {
    resolution: usize,
    starts: Vec<usize>,
    entries: Vec<u32>,
}

impl CubeMap {
    /// Doubles the resolution until the lists are short enough or the map would be too large.
    fn refined(points: &[Vec3]) -> Self {
        let all: Vec<u32> = (0..points.len() as u32).collect();
        let mut map = Self::new(1, points, |_, _, _| &all);
        while map.resolution < MAX_RESOLUTION && map.entries.len() > map.target_list_len() * map.cells() {
            let resolution = map.resolution;
            let finer = Self::new(resolution * 2, points, |face, u, v| {
                map.list((face * resolution + u / 2) * resolution + v / 2)
            });
            if finer.entries.len() > MAX_ENTRIES_PER_VERTEX * points.len() {
                break;
            }
            map = finer;
        }
        map
    }

    fn target_list_len(&self) -> usize {
        if self.resolution >= LARGE_RESOLUTION { LARGE_TARGET_LIST_LEN } else { TARGET_LIST_LEN }
    }

    /// Fills each cell from `parent(face, u, v)`, the list of a larger cell that contains it.
    fn new<'a>(resolution: usize, points: &[Vec3], parent: impl Fn(usize, usize, usize) -> &'a [u32]) -> Self {
        let mut map = Self { resolution, starts: vec![0], entries: Vec::new() };
        let mut candidates = Vec::new();
        let edge = |index: usize| (2 * index) as f32 / resolution as f32 - 1.0;
        for cell in 0..map.cells() {
            let face = cell / (resolution * resolution);
            let u = cell / resolution % resolution;
            let v = cell % resolution;
            let axis = face / 2;
            let sign = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
            let corner_us = Vec4::new(edge(u), edge(u), edge(u + 1), edge(u + 1));
            let corner_vs = Vec4::new(edge(v), edge(v + 1), edge(v), edge(v + 1));
            candidates.clear();
            candidates.extend(parent(face, u, v).iter().map(|&index| {
                let point = points[index as usize];
                let heights =
                    corner_us * point[(axis + 1) % 3] + corner_vs * point[(axis + 2) % 3] + sign * point[axis];
                Candidate { heights, index }
            }));
            remove_dominated(&mut candidates);
            map.entries.extend(candidates.iter().map(|candidate| candidate.index));
            map.starts.push(map.entries.len());
        }
        map
    }

    fn cells(&self) -> usize {
        6 * self.resolution * self.resolution
    }

    fn list(&self, cell: usize) -> &[u32] {
        &self.entries[self.starts[cell]..self.starts[cell + 1]]
    }
}

/// A vertex that may be the farthest along some direction in a cell.
struct Candidate {
    /// The vertex's height along each of the cell's four corner directions.
    heights: Vec4,
    index: u32,
}

/// Removes candidates that another candidate is higher than at all four corners of the cell.
fn remove_dominated(candidates: &mut Vec<Candidate>) {
    let dominated = |heights: Vec4, others: &[Vec4]| {
        others.iter().fold(false, |dominated, other| dominated | other.cmpgt(heights + DOMINANCE_MARGIN).all())
    };
    // The highest candidates at the four corners and at the centre dominate most of the others.
    let mut highest = [candidates[0].heights; 5];
    for &Candidate { heights, .. } in candidates.iter() {
        for corner in 0..4 {
            if heights[corner] > highest[corner][corner] {
                highest[corner] = heights;
            }
        }
        if heights.element_sum() > highest[4].element_sum() {
            highest[4] = heights;
        }
    }
    candidates.retain(|candidate| !dominated(candidate.heights, &highest));
    if candidates.len() <= MAX_PAIRWISE_LEN {
        let all: arrayvec::ArrayVec<Vec4, MAX_PAIRWISE_LEN> =
            candidates.iter().map(|candidate| candidate.heights).collect();
        candidates.retain(|candidate| !dominated(candidate.heights, &all));
    }
}
