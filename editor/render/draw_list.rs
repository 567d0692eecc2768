//! The contents of one rendered image, as plain data.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec4};

use super::Geometry;
use crate::space::Bounds;

/// One instance of a mesh.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Instance {
    axes: [Vec3; 3],
    origin: Vec3,
    stretch: f32,
    /// Linear RGB, with opacity.
    tint: [f32; 4],
}

impl Instance {
    pub fn new(matrix: Affine3A, stretch: f32, tint: Vec4) -> Self {
        let axes = [matrix.x_axis.into(), matrix.y_axis.into(), matrix.z_axis.into()];
        Self { axes, origin: matrix.translation.into(), stretch, tint: tint.into() }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Line {
    pub start: Vec3,
    pub end: Vec3,
    /// sRGB, with opacity.
    pub color: [u8; 4],
}

/// The instances of one mesh.
pub(super) struct Batch {
    pub geometry: Arc<Geometry>,
    pub opaque: Vec<Instance>,
    pub translucent: Vec<Instance>,
    pub outlined: Vec<Instance>,
}

#[derive(Default)]
pub(crate) struct DrawList {
    pub(super) batches: BTreeMap<u64, Batch>,
    /// Lines that geometry in front of them hides.
    pub lines: Vec<Line>,
    /// Lines that are drawn over everything.
    pub top_lines: Vec<Line>,
    /// The bounding box of all meshes.
    pub bounds: Bounds,
}

impl DrawList {
    /// Empties the list, and keeps the memory of the batches that were in use.
    pub fn clear(&mut self) {
        self.batches.retain(|_, batch| {
            let used = !(batch.opaque.is_empty() && batch.translucent.is_empty() && batch.outlined.is_empty());
            batch.opaque.clear();
            batch.translucent.clear();
            batch.outlined.clear();
            used
        });
        self.lines.clear();
        self.top_lines.clear();
        self.bounds = Bounds::EMPTY;
    }

    /// Adds an instance of `geometry`. If `tint` has zero opacity, only its edges are drawn.
    pub fn add(&mut self, geometry: &Arc<Geometry>, mut matrix: Affine3A, stretch: f32, tint: Vec4, outlined: bool) {
        // A mirroring matrix would flip the winding. A solid geometry is symmetric, so the mirroring can be undone.
        if geometry.solid && matrix.matrix3.determinant() < 0.0 {
            matrix.matrix3.x_axis = -matrix.matrix3.x_axis;
        }
        self.bounds = self.bounds.union(geometry.stretched_bounds(stretch).transformed(matrix));
        let batch = self.batches.entry(geometry.id).or_insert_with(|| Batch {
            geometry: geometry.clone(),
            opaque: Vec::new(),
            translucent: Vec::new(),
            outlined: Vec::new(),
        });
        let instance = Instance::new(matrix, stretch, tint);
        if tint.w >= 1.0 {
            batch.opaque.push(instance);
        } else if tint.w > 0.0 {
            batch.translucent.push(instance);
        } else {
            let color = tint.map(f32::sqrt).with_w(1.0).to_array().map(|channel| (channel * 255.0) as u8);
            let edges = geometry.edges(stretch).map(|edge| edge.map(|end| matrix.transform_point3(end)));
            self.lines.extend(edges.map(|[start, end]| Line { start, end, color }));
        }
        if outlined {
            batch.outlined.push(instance);
        }
    }

    /// The number of draw calls for the meshes. Opaque meshes are drawn a second time for their shadows.
    pub fn mesh_draw_calls(&self) -> usize {
        let used = |instances: &Vec<Instance>| usize::from(!instances.is_empty());
        self.batches
            .values()
            .map(|batch| {
                let passes = 2 * used(&batch.opaque) + used(&batch.translucent) + used(&batch.outlined);
                passes * batch.geometry.submeshes.len().max(1)
            })
            .sum()
    }
}
