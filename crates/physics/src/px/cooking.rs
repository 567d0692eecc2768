//! Cooking: converts hulls and triangle meshes into the form that PhysX's collision detection uses.

use std::ptr::NonNull;

use glam::Vec3;
use physx::cooking::{PxConvexMeshDesc, PxTriangleMeshDesc};
use physx_sys::{
    PxBoundedData, PxConvexFlags, PxConvexMesh, PxConvexMesh_release_mut, PxConvexMeshCookingResult, PxCookingParams,
    PxCookingParams_new, PxInsertionCallback, PxPhysics_getPhysicsInsertionCallback_mut, PxTriangleMesh,
    PxTriangleMesh_getNbTriangles, PxTriangleMesh_getTrianglesRemap, PxTriangleMesh_release_mut,
    PxTriangleMeshCookingResult, phys_PxCreateConvexMesh, phys_PxCreateTriangleMesh,
};

use super::runtime::{Access, runtime, tolerances};

/// A cooked convex hull. Each shape that uses it holds its own reference, so it may be dropped before them.
pub(crate) struct ConvexMesh(pub(super) NonNull<PxConvexMesh>);

/// A cooked triangle mesh. Each shape that uses it holds its own reference, so it may be dropped before them.
pub(crate) struct TriangleMesh(pub(super) NonNull<PxTriangleMesh>);

// SAFETY: a cooked mesh never changes, and its reference count is atomic.
unsafe impl Send for ConvexMesh {}
// SAFETY: a cooked mesh never changes, and its reference count is atomic.
unsafe impl Sync for ConvexMesh {}
// SAFETY: a cooked mesh never changes, and its reference count is atomic.
unsafe impl Send for TriangleMesh {}
// SAFETY: a cooked mesh never changes, and its reference count is atomic.
unsafe impl Sync for TriangleMesh {}

/// Points a field of a descriptor at a slice, which must outlive the cooking.
fn set_slice<T>(data: &mut PxBoundedData, items: &[T]) {
    data.stride = size_of::<T>() as u32;
    data.count = items.len() as u32;
    data.data = items.as_ptr().cast();
}

/// The default cooking parameters, and the callback that adds a cooked mesh to PhysX. `None` if PhysX would not start.
fn cooking_context() -> Option<(PxCookingParams, *mut PxInsertionCallback)> {
    let physics = runtime()?.physics;
    // SAFETY: `PxCookingParams_new` only fills in defaults, and `physics` lives as long as the process.
    Some(unsafe { (PxCookingParams_new(&tolerances()), PxPhysics_getPhysicsInsertionCallback_mut(physics)) })
}

impl ConvexMesh {
    /// Cooks the hull of 4 to 255 finite points, which should span about one unit.
    /// `None` if the hull is too flat or has too many faces.
    pub fn cook(points: &[Vec3]) -> Option<Self> {
        let (mut params, insertion) = cooking_context().filter(|_| (4..=255).contains(&points.len()))?;
        // PhysX's default tolerances are far coarser, and would drop a hull's small features.
        params.planeTolerance = 2e-5;
        params.areaTestEpsilon = 1e-9;
        let mut desc = PxConvexMeshDesc::new();
        set_slice(&mut desc.obj.points, points);
        desc.obj.flags = PxConvexFlags::ComputeConvex;
        let mut result = PxConvexMeshCookingResult::Success;
        let _access = Access::take();
        // SAFETY: the descriptor points at `points`, which outlive the call and are laid out as PxVec3.
        let mesh = NonNull::new(unsafe { phys_PxCreateConvexMesh(&params, &desc.obj, insertion, &mut result) });
        mesh.map(Self).filter(|_| result == PxConvexMeshCookingResult::Success)
    }
}

impl TriangleMesh {
    /// Cooks a mesh whose points are finite and whose indices are in range. `None` if no triangle has an area.
    /// Hits and contacts report each triangle by its item of `numbers`, or else by its index.
    pub fn cook(points: &[Vec3], triangles: &[[u32; 3]], numbers: Option<&[u32]>) -> Option<Self> {
        let (params, insertion) = cooking_context().filter(|_| !triangles.is_empty())?;
        let mut desc = PxTriangleMeshDesc::new();
        set_slice(&mut desc.obj.points, points);
        set_slice(&mut desc.obj.triangles, triangles);
        if !desc.is_valid() {
            return None;
        }
        let mut result = PxTriangleMeshCookingResult::Success;
        let _access = Access::take();
        // SAFETY: the descriptor points at the two slices, which outlive the call and have been validated.
        let mesh = NonNull::new(unsafe { phys_PxCreateTriangleMesh(&params, &desc.obj, insertion, &mut result) })?;
        // SAFETY: nothing else has the mesh yet. Its table of original indices is on the heap, has an item for each
        // cooked triangle, and is read by PhysX only to answer this same call.
        unsafe {
            let original_indices = PxTriangleMesh_getTrianglesRemap(mesh.as_ptr()).cast_mut();
            if let Some(numbers) = numbers.filter(|_| !original_indices.is_null()) {
                let count = PxTriangleMesh_getNbTriangles(mesh.as_ptr()) as usize;
                for index in std::slice::from_raw_parts_mut(original_indices, count) {
                    *index = numbers[*index as usize];
                }
            }
        }
        Some(Self(mesh))
    }
}

impl Drop for ConvexMesh {
    fn drop(&mut self) {
        let _access = Access::take();
        // SAFETY: this gives up the one reference that cooking returned.
        unsafe { PxConvexMesh_release_mut(self.0.as_ptr()) }
    }
}

impl Drop for TriangleMesh {
    fn drop(&mut self) {
        let _access = Access::take();
        // SAFETY: this gives up the one reference that cooking returned.
        unsafe { PxTriangleMesh_release_mut(self.0.as_ptr()) }
    }
}
