//! The farthest of a short list of points, eight at a time.

use glam::{Vec3, Vec4};
use wide::f32x8;

/// Eight points, an axis to a register.
#[derive(Clone, Copy)]
pub(super) struct Block([f32x8; 3]);

impl Block {
    /// From one to eight points. The last fills the spare lanes.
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

/// The point of `blocks`, which is not empty, that is farthest along `direction`.
///
/// Heights are measured from `center`, so that a small hull far from its own origin loses no precision.
#[inline(always)]
pub(super) fn farthest(blocks: &[Block], center: Vec3, direction: Vec3) -> Vec3 {
    let (dx, dy, dz) = (f32x8::splat(direction.x), f32x8::splat(direction.y), f32x8::splat(direction.z));
    let (cx, cy, cz) = (f32x8::splat(center.x), f32x8::splat(center.y), f32x8::splat(center.z));
    let heights = |Block([x, y, z]): &Block| (*x - cx) * dx + (*y - cy) * dy + (*z - cz) * dz;

    let mut best = heights(&blocks[0]);
    if let [only] = blocks {
        return only.point(highest_lane(best));
    }
    // The block that each lane's best came from, as the bits of a float.
    let mut source = f32x8::ZERO;
    for (index, block) in blocks.iter().enumerate().skip(1) {
        let height = heights(block);
        source = height.simd_gt(best).select(f32x8::splat(f32::from_bits(index as u32)), source);
        best = best.fast_max(height);
    }
    let lane = highest_lane(best);
    blocks[source.as_array()[lane].to_bits() as usize].point(lane)
}

/// Any lane if there is a NaN.
#[inline(always)]
fn highest_lane(heights: f32x8) -> usize {
    // The reductions of `wide` shuffle with a legacy SSE instruction, in inline assembly. Amid AVX code, that makes a
    // query up to ten times slower on some processors.
    let (low, high) = heights.as_array().split_at(4);
    let highest = Vec4::from_slice(low).max(Vec4::from_slice(high)).max_element();
    heights.simd_eq(f32x8::splat(highest)).to_bitmask().trailing_zeros() as usize % 8
}
