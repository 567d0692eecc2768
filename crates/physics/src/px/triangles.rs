//! The triangles of a mesh within a region.

use std::mem::zeroed;
use std::ptr::null_mut;

use glam::Vec3;
use physx_sys::*;

use super::convert::vec;
use super::geometry::{GUARD, given_index};
use super::{Geometry, Solid};
use crate::{Aabb, Transform};

impl Solid<'_> {
    /// Calls `visit` with the corners of each triangle that meets `region`, counter-clockwise from outside, in an
    /// order that only the mesh decides. `found` is scratch space. A convex solid has no triangles.
    pub fn triangles_in(&self, region: Aabb, found: &mut Vec<u32>, mut visit: impl FnMut([Vec3; 3])) {
        self.numbered_triangles_in(region, found, |_, corners| visit(corners));
    }

    /// The same, with each one's index in the mesh as it was given.
    pub fn numbered_triangles_in(
        &self,
        region: Aabb,
        found: &mut Vec<u32>,
        mut visit: impl FnMut(Option<u32>, [Vec3; 3]),
    ) {
        // SAFETY: the geometry is alive for its lifetime.
        if unsafe { PxGeometry_getType(self.geometry) } != PxGeometryType::Trianglemesh {
            return;
        }
        let geometry = Geometry::cuboid((region.size() * 0.5).max(Vec3::splat(1e-6)));
        let (region, mesh) = (geometry.at(&Transform::from_position(region.center())), self.geometry.cast());
        found.resize(found.len().max(256), 0);
        let count = loop {
            let (mut overflow, room) = (false, found.len());
            // SAFETY: `mesh` is a triangle mesh, as checked, and `found` has the room that PhysX is told of.
            let count = unsafe {
                let (shape, pose, out) = (region.geometry, &region.pose, found.as_mut_ptr());
                PxMeshQuery_findOverlapTriangleMesh(
                    shape,
                    pose,
                    mesh,
                    &self.pose,
                    out,
                    room as u32,
                    0,
                    &mut overflow,
                    GUARD,
                )
            };
            if !overflow && (count as usize) < room {
                break count as usize;
            }
            found.resize(4 * room, 0);
        };
        for &index in &found[..count] {
            // SAFETY: the index is the mesh's own, and a triangle is plain data.
            let (given, triangle) = unsafe {
                let mut triangle: PxTriangle = zeroed();
                PxMeshQuery_getTriangle(mesh, &self.pose, index, &mut triangle, null_mut(), null_mut());
                (given_index(self.geometry, index), triangle)
            };
            visit(given, triangle.verts.map(vec));
        }
    }
}
