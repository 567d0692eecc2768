//! PhysX's geometries, and the queries on them that need no scene.

use std::f32::consts::FRAC_PI_2;
use std::marker::PhantomData;
use std::mem::zeroed;
use std::ptr::{from_ref, null_mut};

use glam::{Mat3, Quat, Vec3};
use physx_sys::*;

use super::convert::{aabb, pose, px_pose, px_quat, px_vec, vec};
use super::{ConvexMesh, TriangleMesh};
use crate::{Aabb, Transform};

/// A PhysX geometry, with its pose in its owner's frame. It borrows any cooked mesh that it uses.
pub(crate) struct Geometry<'a> {
    raw: Raw,
    local_pose: Transform,
    cooked: PhantomData<&'a ()>,
}

enum Raw {
    Box(PxBoxGeometry),
    Sphere(PxSphereGeometry),
    Capsule(PxCapsuleGeometry),
    Convex(PxConvexMeshGeometry),
    Triangles(PxTriangleMeshGeometry),
}

/// A borrowed geometry with a pose in world space.
#[derive(Clone, Copy)]
pub(crate) struct PosedGeometry<'a> {
    pub(super) geometry: *const PxGeometry,
    pub(super) pose: PxTransform,
    pub(super) owner: PhantomData<&'a ()>,
}

/// The point of a surface that a ray, a sweep or a search for the nearest point has found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfaceHit {
    /// In metres, from the start of the cast or from the point of the search.
    pub distance: f32,
    pub point: Vec3,
    /// Points out of the surface that was hit.
    pub normal: Vec3,
    /// If the surface is a triangle mesh, the triangle's index in the mesh before cooking.
    pub triangle: Option<u32>,
}

/// Has a query set the CPU's floating-point modes as PhysX needs them, and restore them afterwards.
pub(super) const SIMD_GUARD: PxGeometryQueryFlags = PxGeometryQueryFlags::SimdGuard;
/// The fields of a hit that PhysX is asked to fill in.
pub(super) const HIT_FLAGS: PxHitFlags = PxHitFlags::Position.union(PxHitFlags::Normal).union(PxHitFlags::FaceIndex);

fn mesh_scale(scale: Vec3) -> PxMeshScale {
    PxMeshScale { scale: px_vec(scale), rotation: px_quat(Quat::IDENTITY) }
}

/// The principal axes of an inertia tensor, and the moments about them.
pub(crate) fn principal_axes(tensor: Mat3) -> (Quat, Vec3) {
    let [column0, column1, column2] = [tensor.x_axis, tensor.y_axis, tensor.z_axis].map(px_vec);
    let mut axes = px_quat(Quat::IDENTITY);
    // SAFETY: the function takes only plain data, and runs a bounded number of iterations.
    let moments = unsafe { phys_PxDiagonalize(&PxMat33 { column0, column1, column2 }, &mut axes) };
    (Quat::from_xyzw(axes.x, axes.y, axes.z, axes.w), vec(moments))
}

impl<'a> Geometry<'a> {
    fn new(raw: Raw, rotation: Quat) -> Self {
        Self { raw, local_pose: Transform::IDENTITY.with_rotation(rotation), cooked: PhantomData }
    }

    pub fn cuboid(half_extents: Vec3) -> Self {
        // SAFETY: the constructor only fills in plain data.
        Self::new(Raw::Box(unsafe { PxBoxGeometry_new_1(px_vec(half_extents)) }), Quat::IDENTITY)
    }

    pub fn sphere(radius: f32) -> Self {
        // SAFETY: the constructor only fills in plain data.
        Self::new(Raw::Sphere(unsafe { PxSphereGeometry_new(radius) }), Quat::IDENTITY)
    }

    /// A capsule along Y. `half_height` is the distance from its middle to the centre of each cap.
    pub fn capsule(radius: f32, half_height: f32) -> Self {
        if half_height <= radius * 1e-5 {
            return Self::sphere(radius);
        }
        // SAFETY: the constructor only fills in plain data.
        let raw = unsafe { PxCapsuleGeometry_new(radius, half_height) };
        // PhysX's capsule lies along X.
        Self::new(Raw::Capsule(raw), Quat::from_rotation_z(FRAC_PI_2))
    }

    /// A convex hull that is scaled by a positive `scale`, and then rotated.
    pub fn convex(mesh: &'a ConvexMesh, scale: Vec3, rotation: Quat) -> Self {
        let flags = PxConvexMeshGeometryFlags::TightBounds;
        // SAFETY: the constructor only fills in plain data, and `'a` keeps the mesh alive.
        let raw = unsafe { PxConvexMeshGeometry_new(mesh.0.as_ptr(), &mesh_scale(scale), flags) };
        Self::new(Raw::Convex(raw), rotation)
    }

    /// A scaled triangle mesh. If `scale` mirrors the mesh, PhysX reverses the winding to match.
    pub fn triangles(mesh: &'a TriangleMesh, scale: Vec3) -> Self {
        // SAFETY: the constructor only fills in plain data, and `'a` keeps the mesh alive.
        let raw =
            unsafe { PxTriangleMeshGeometry_new(mesh.0.as_ptr(), &mesh_scale(scale), PxMeshGeometryFlags::empty()) };
        Self::new(Raw::Triangles(raw), Quat::IDENTITY)
    }

    /// Rotates the geometry about its owner's origin.
    pub fn turned(mut self, rotation: Quat) -> Self {
        if rotation != Quat::IDENTITY {
            self.local_pose = Transform::IDENTITY.with_rotation(rotation) * self.local_pose;
        }
        self
    }

    /// Translates the geometry in its owner's frame.
    pub fn shifted(mut self, offset: Vec3) -> Self {
        self.local_pose.position += offset;
        self
    }

    /// The geometry in world space, for an owner at `frame`. The frame's scale is ignored.
    pub fn at(&self, frame: &Transform) -> PosedGeometry<'_> {
        let geometry = match &self.raw {
            Raw::Box(raw) => from_ref(raw).cast(),
            Raw::Sphere(raw) => from_ref(raw).cast(),
            Raw::Capsule(raw) => from_ref(raw).cast(),
            Raw::Convex(raw) => from_ref(raw).cast(),
            Raw::Triangles(raw) => from_ref(raw).cast(),
        };
        PosedGeometry { geometry, pose: px_pose(&(frame.times_rigid(&self.local_pose))), owner: PhantomData }
    }
}

// Only `self` may be a triangle mesh in these queries. PhysX reports an error if the other geometry is one.
impl PosedGeometry<'_> {
    /// The bounding box in world space.
    pub fn bounds(&self) -> Aabb {
        // SAFETY: the geometry is alive, and all zeros are valid bounds.
        unsafe {
            let mut bounds = zeroed();
            PxGeometryQuery_computeGeomBounds(&mut bounds, self.geometry, &self.pose, 0.0, 1.0, SIMD_GUARD);
            aabb(bounds)
        }
    }

    /// The pose in world space.
    pub fn frame(&self) -> Transform {
        pose(self.pose)
    }

    /// Whether the two borrow the very same geometry, whatever their poses.
    pub fn is_shape_of(&self, other: &PosedGeometry<'_>) -> bool {
        std::ptr::eq(self.geometry, other.geometry)
    }

    /// The centroid of a convex solid, and its inertia tensor about the centroid for each kilogram, in world space.
    pub fn mass_distribution(&self) -> (Vec3, Mat3) {
        // SAFETY: the geometry is alive.
        let at_unit_density = unsafe { PxMassProperties_new_2(self.geometry) };
        let PxMat33 { column0, column1, column2 } = at_unit_density.inertiaTensor;
        let local_tensor = Mat3::from_cols(vec(column0), vec(column1), vec(column2)) / at_unit_density.mass;
        let frame = self.frame();
        let rotation = Mat3::from_quat(frame.rotation);
        (frame.transform_point(vec(at_unit_density.centerOfMass)), rotation * local_tensor * rotation.transpose())
    }

    pub fn overlaps(&self, convex: &PosedGeometry<'_>) -> bool {
        // SAFETY: both geometries are alive.
        unsafe {
            PxGeometryQuery_overlap(convex.geometry, &convex.pose, self.geometry, &self.pose, SIMD_GUARD, null_mut())
        }
    }

    /// Casts a ray with a unit `direction` at this solid. A ray that starts inside hits at distance 0.
    pub fn ray(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<SurfaceHit> {
        // SAFETY: the geometry is alive, all zeros are a valid hit, and only one hit is asked for.
        unsafe {
            let mut hit: PxGeomRaycastHit = zeroed();
            let hit_count = PxGeometryQuery_raycast(
                &px_vec(origin),
                &px_vec(direction),
                self.geometry,
                &self.pose,
                max_distance,
                HIT_FLAGS,
                1,
                &mut hit,
                size_of::<PxGeomRaycastHit>() as u32,
                SIMD_GUARD,
                null_mut(),
            );
            if hit_count == 0 {
                return None;
            }
            Some(
                SurfaceHit::new(hit.distance, hit.position, hit.normal, origin, direction)
                    .on(self.geometry, hit.faceIndex),
            )
        }
    }

    /// Sweeps `convex` along a unit `direction` at this solid. An overlap at the start is a hit at distance 0.
    pub fn sweep(&self, convex: &PosedGeometry<'_>, direction: Vec3, max_distance: f32) -> Option<SurfaceHit> {
        // SAFETY: both geometries are alive, and all zeros are a valid hit.
        unsafe {
            let mut hit: PxGeomSweepHit = zeroed();
            let has_hit = PxGeometryQuery_sweep(
                &px_vec(direction),
                max_distance,
                convex.geometry,
                &convex.pose,
                self.geometry,
                &self.pose,
                &mut hit,
                HIT_FLAGS,
                0.0,
                SIMD_GUARD,
                null_mut(),
            );
            if !has_hit {
                return None;
            }
            let start = vec(convex.pose.p);
            Some(
                SurfaceHit::new(hit.distance, hit.position, hit.normal, start, direction)
                    .on(self.geometry, hit.faceIndex),
            )
        }
    }

    /// The unit direction and the distance by which `convex` must move to stop overlapping this solid.
    pub fn penetration(&self, convex: &PosedGeometry<'_>) -> Option<(Vec3, f32)> {
        let mut direction = px_vec(Vec3::ZERO);
        let mut depth = 0.0;
        // SAFETY: both geometries are alive.
        let overlaps = unsafe {
            PxGeometryQuery_computePenetration(
                &mut direction,
                &mut depth,
                convex.geometry,
                &convex.pose,
                self.geometry,
                &self.pose,
                SIMD_GUARD,
            )
        };
        let direction = vec(direction);
        (overlaps && direction.is_finite() && depth.is_finite()).then_some((direction, depth))
    }

    /// The point of this solid that is nearest to `point`. A point inside is its own nearest, with no normal.
    pub fn nearest(&self, point: Vec3) -> Option<SurfaceHit> {
        let mut closest = px_vec(point);
        let mut triangle = 0;
        // SAFETY: the geometry is alive.
        let squared_distance = unsafe {
            PxGeometryQuery_pointDistance(
                &px_vec(point),
                self.geometry,
                &self.pose,
                &mut closest,
                &mut triangle,
                SIMD_GUARD,
            )
        };
        let closest = if squared_distance > 0.0 { vec(closest) } else { point };
        // The distance is measured again, since for a triangle mesh PhysX gives it in the mesh's unscaled space.
        let touch = SurfaceHit::near(point, closest);
        // A negative result means that PhysX does not support the geometry.
        // SAFETY: the geometry is alive.
        (squared_distance >= 0.0).then(|| unsafe { touch.on(self.geometry, triangle) })
    }
}

impl SurfaceHit {
    /// The hit of a cast from `start` along `direction`.
    /// PhysX gives no point for a cast that starts inside, so `start` stands in for it.
    pub(super) fn new(distance: f32, point: PxVec3, normal: PxVec3, start: Vec3, direction: Vec3) -> Self {
        if distance <= 0.0 {
            return Self { distance: 0.0, point: start, normal: -direction, triangle: None };
        }
        Self { distance, point: vec(point), normal: vec(normal), triangle: None }
    }

    /// The result of a search from `point`, which has found `closest` on a surface.
    pub fn near(point: Vec3, closest: Vec3) -> Self {
        let normal = (point - closest).normalize_or_zero();
        Self { distance: point.distance(closest), point: closest, normal, triangle: None }
    }

    /// Fills in `triangle`, from the geometry that was hit and PhysX's index of the face.
    ///
    /// # Safety
    /// The geometry must be alive.
    #[inline]
    pub(super) unsafe fn on(self, geometry: *const PxGeometry, face: u32) -> Self {
        // SAFETY: the caller guarantees that the geometry is alive.
        Self { triangle: unsafe { original_triangle_index(geometry, face) }, ..self }
    }
}

/// The index that a triangle had before cooking reordered the mesh. `None` if the geometry is not a triangle mesh.
///
/// # Safety
/// The geometry must be alive.
#[inline]
pub(super) unsafe fn original_triangle_index(geometry: *const PxGeometry, face: u32) -> Option<u32> {
    // SAFETY: the geometry is alive and its type is checked. The remap table has an entry for each triangle.
    unsafe {
        if PxGeometry_getType(geometry) != PxGeometryType::Trianglemesh {
            return None;
        }
        let mesh = (*geometry.cast::<PxTriangleMeshGeometry>()).triangleMesh;
        if face >= PxTriangleMesh_getNbTriangles(mesh) {
            return None;
        }
        let remap = PxTriangleMesh_getTrianglesRemap(mesh);
        Some(if remap.is_null() { face } else { *remap.add(face as usize) })
    }
}
