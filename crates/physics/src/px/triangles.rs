//! Finds the triangles of a mesh that overlap a box.

use std::mem::zeroed;
use std::ptr::null_mut;

use glam::Vec3;
use physx_sys::*;

use super::convert::vec;
use super::geometry::{SIMD_GUARD, original_triangle_index};
use super::{Geometry, PosedGeometry};
use crate::{Aabb, Transform};

impl PosedGeometry<'_> {
    /// Calls `visit` with the corners of each triangle that overlaps `region`, counter-clockwise as seen from outside.
    /// The order of the triangles depends only on the mesh. A convex solid has none.
    pub fn triangles_in(&self, region: Aabb, scratch: &mut Vec<u32>, mut visit: impl FnMut([Vec3; 3])) {
        self.numbered_triangles_in(region, scratch, |_, corners| visit(corners));
    }

    /// Visits the triangles that [`Self::triangles_in`] does, each with the index that it had before cooking.
    pub fn numbered_triangles_in(
        &self,
        region: Aabb,
        scratch: &mut Vec<u32>,
        mut visit: impl FnMut(Option<u32>, [Vec3; 3]),
    ) {
        for &index in self.find_triangles(region, scratch) {
            // SAFETY: only a triangle mesh gives any indices, and they are in range. All zeros are a valid triangle.
            let triangle = unsafe {
                let mut triangle: PxTriangle = zeroed();
                PxMeshQuery_getTriangle(self.geometry.cast(), &self.pose, index, &mut triangle, null_mut(), null_mut());
                triangle
            };
            // SAFETY: the geometry is alive.
            let original_index = unsafe { original_triangle_index(self.geometry, index) };
            visit(original_index, triangle.verts.map(vec));
        }
    }

    /// PhysX's indices of the triangles that overlap `region`. They are stored in `buffer`, which grows to fit.
    fn find_triangles<'b>(&self, region: Aabb, buffer: &'b mut Vec<u32>) -> &'b [u32] {
        // SAFETY: the geometry is alive.
        if unsafe { PxGeometry_getType(self.geometry) } != PxGeometryType::Trianglemesh {
            return &[];
        }
        let cuboid = Geometry::cuboid((region.size() * 0.5).max(Vec3::splat(1e-6)));
        let query = cuboid.at(&Transform::from_position(region.center()));
        buffer.resize(buffer.len().max(256), 0);
        loop {
            let capacity = buffer.len();
            let mut overflow = false;
            // SAFETY: the geometry is a triangle mesh, and `buffer` has room for `capacity` indices.
            let count = unsafe {
                PxMeshQuery_findOverlapTriangleMesh(
                    query.geometry,
                    &query.pose,
                    self.geometry.cast(),
                    &self.pose,
                    buffer.as_mut_ptr(),
                    capacity as u32,
                    0,
                    &mut overflow,
                    SIMD_GUARD,
                )
            } as usize;
            if !overflow && count < capacity {
                return &buffer[..count];
            }
            buffer.resize(4 * capacity, 0);
        }
    }
}
