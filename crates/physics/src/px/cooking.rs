//! Meshes in the form that PhysX collides.

use std::ptr::NonNull;

use glam::Vec3;
use physx::cooking::{PxConvexMeshDesc, PxTriangleMeshDesc};
use physx_sys::{
    PxBoundedData, PxConvexFlags, PxConvexMesh, PxConvexMesh_release_mut, PxConvexMeshCookingResult, PxCookingParams,
    PxCookingParams_new, PxInsertionCallback, PxPhysics_getPhysicsInsertionCallback_mut, PxTriangleMesh,
    PxTriangleMesh_release_mut, PxTriangleMeshCookingResult, phys_PxCreateConvexMesh, phys_PxCreateTriangleMesh,
};

use super::runtime::{Access, runtime, tolerances};

/// A cooked hull. Shapes hold references of their own to it.
pub(crate) struct ConvexMesh(pub(super) NonNull<PxConvexMesh>);

/// Cooked triangles. Shapes hold references of their own to them.
pub(crate) struct TriangleMesh(pub(super) NonNull<PxTriangleMesh>);

// SAFETY: a cooked mesh never changes, and its reference count is atomic.
unsafe impl Send for ConvexMesh {}
// SAFETY: as above.
unsafe impl Sync for ConvexMesh {}
// SAFETY: as above.
unsafe impl Send for TriangleMesh {}
// SAFETY: as above.
unsafe impl Sync for TriangleMesh {}

fn point_at<T>(data: &mut PxBoundedData, items: &[T]) {
    data.stride = size_of::<T>() as u32;
    data.count = items.len() as u32;
    data.data = items.as_ptr().cast();
}

fn tools() -> Option<(PxCookingParams, *mut PxInsertionCallback)> {
    let physics = runtime()?.physics;
    // SAFETY: the first only fills in defaults, and `physics` lives as long as the process.
    Some(unsafe { (PxCookingParams_new(&tolerances()), PxPhysics_getPhysicsInsertionCallback_mut(physics)) })
}

impl ConvexMesh {
    /// The hull of 4 to 255 finite points about a unit across. `None` if it is too flat or has too many faces.
    pub fn cook(points: &[Vec3]) -> Option<Self> {
        let (mut params, insertion) = tools().filter(|_| (4..=255).contains(&points.len()))?;
        params.planeTolerance = 2e-5;
        params.areaTestEpsilon = 1e-9;
        let mut desc = PxConvexMeshDesc::new();
        point_at(&mut desc.obj.points, points);
        desc.obj.flags = PxConvexFlags::ComputeConvex;
        let mut result = PxConvexMeshCookingResult::Success;
        let _access = Access::take();
        // SAFETY: the descriptor points at `points`, which outlive the call and are laid out as PxVec3.
        let mesh = NonNull::new(unsafe { phys_PxCreateConvexMesh(&params, &desc.obj, insertion, &mut result) });
        mesh.map(Self).filter(|_| result == PxConvexMeshCookingResult::Success)
    }
}

impl TriangleMesh {
    /// From finite points, and indices that are in range. `None` if no triangle has an area.
    pub fn cook(points: &[Vec3], triangles: &[[u32; 3]]) -> Option<Self> {
        let (params, insertion) = tools().filter(|_| !triangles.is_empty())?;
        let mut desc = PxTriangleMeshDesc::new();
        point_at(&mut desc.obj.points, points);
        point_at(&mut desc.obj.triangles, triangles);
        if !desc.is_valid() {
            return None;
        }
        let mut result = PxTriangleMeshCookingResult::Success;
        let _access = Access::take();
        // SAFETY: the descriptor points into the two lists, which are validated.
        NonNull::new(unsafe { phys_PxCreateTriangleMesh(&params, &desc.obj, insertion, &mut result) }).map(Self)
    }
}

impl Drop for ConvexMesh {
    fn drop(&mut self) {
        let _access = Access::take();
        // SAFETY: this gives up the one reference that cooking handed us.
        unsafe { PxConvexMesh_release_mut(self.0.as_ptr()) }
    }
}

impl Drop for TriangleMesh {
    fn drop(&mut self) {
        let _access = Access::take();
        // SAFETY: this gives up the one reference that cooking handed us.
        unsafe { PxTriangleMesh_release_mut(self.0.as_ptr()) }
    }
}
