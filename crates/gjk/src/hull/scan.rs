//! Finds the farthest point of a short list with SIMD, eight points at a time.

use glam::{Vec3, Vec4};
use wide::f32x8;

/// Eight points, with one register for each axis.
#[derive(Clone, Copy)]
pub(super) struct Block([f32x8; 3]);

impl Block {
    /// Packs one to eight points. The last point fills the spare lanes.
    pub(super) fn new(points: &[Vec3]) -> Self {
        let lanes = |axis| f32x8::from_array(std::array::from_fn(|lane| points[lane.min(points.len() - 1)][axis]));
        Self([0, 1, 2].map(lanes))
    }

    #[inline(always)]
    fn point(&self, lane: usize) -> Vec3 {
        let [x, y, z] = &self.0;
        Vec3::new(x.as_array()[lane], y.as_array()[lane], z.as_array()[lane])
    }
}

/// The point of `blocks` that is farthest along `direction`. `blocks` must not be empty.
///
/// Heights are measured from `center`, so that a small hull far from its own origin loses no precision.
#[inline(always)]
pub(super) fn farthest(blocks: &[Block], center: Vec3, direction: Vec3) -> Vec3 {
    let dx = f32x8::splat(direction.x);
    let dy = f32x8::splat(direction.y);
    let dz = f32x8::splat(direction.z);
    let cx = f32x8::splat(center.x);
    let cy = f32x8::splat(center.y);
    let cz = f32x8::splat(center.z);
    let heights = |Block([x, y, z]): &Block| (*x - cx) * dx + (*y - cy) * dy + (*z - cz) * dz;

    let mut best = heights(&blocks[0]);
    if let [only] = blocks {
        return only.point(highest_lane(best));
    }
    // For each lane, the index of the block with the best height, stored as the bits of a float.
    let mut best_block = f32x8::ZERO;
    for (index, block) in blocks.iter().enumerate().skip(1) {
        let height = heights(block);
        best_block = height.simd_gt(best).select(f32x8::splat(f32::from_bits(index as u32)), best_block);
        best = best.fast_max(height);
    }
    let lane = highest_lane(best);
    blocks[best_block.as_array()[lane].to_bits() as usize].point(lane)
}

/// The lane with the greatest height. If a height is NaN, the result is arbitrary but in range.
#[inline(always)]
fn highest_lane(heights: f32x8) -> usize {
    // The reductions of `wide` shuffle with a legacy SSE instruction, in inline assembly. Amid AVX code, that makes a
    // query up to ten times slower on some processors.
    let (low, high) = heights.as_array().split_at(4);
    let highest = Vec4::from_slice(low).max(Vec4::from_slice(high)).max_element();
    heights.simd_eq(f32x8::splat(highest)).to_bitmask().trailing_zeros() as usize % 8
}
