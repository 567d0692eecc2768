//! PhysX's geometries, and tests between two of them that need no scene.

use std::f32::consts::FRAC_PI_2;
use std::marker::PhantomData;
use std::mem::zeroed;
use std::ptr::{from_ref, null_mut};

use glam::{Mat3, Quat, Vec3};
use physx_sys::*;

use super::convert::{aabb, pose, px_pose, px_quat, px_vec, vec};
use super::{ConvexMesh, TriangleMesh};
use crate::{Aabb, Transform};

/// A geometry, with the turn and shift that put it right in its owner's frame.
pub(crate) struct Geometry<'a> {
    raw: Raw,
    local: Transform,
    cooked: PhantomData<&'a ()>,
}

enum Raw {
    Box(PxBoxGeometry),
    Sphere(PxSphereGeometry),
    Capsule(PxCapsuleGeometry),
    Convex(PxConvexMeshGeometry),
    Triangles(PxTriangleMeshGeometry),
}

/// A geometry somewhere in the world.
#[derive(Clone, Copy)]
pub(crate) struct Solid<'a> {
    pub(super) geometry: *const PxGeometry,
    pub(super) pose: PxTransform,
    pub(super) owner: PhantomData<&'a ()>,
}

/// Where a cast, or a search for the nearest point, met a surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    pub distance: f32,
    pub point: Vec3,
    /// Out of the surface that was met.
    pub normal: Vec3,
    /// Its index in the mesh as that was given, if the surface is triangles.
    pub triangle: Option<u32>,
}

pub(super) const GUARD: PxGeometryQueryFlags = PxGeometryQueryFlags::SimdGuard;
pub(super) const HIT: PxHitFlags = PxHitFlags::Position.union(PxHitFlags::Normal).union(PxHitFlags::FaceIndex);

fn mesh_scale(scale: Vec3) -> PxMeshScale {
    PxMeshScale { scale: px_vec(scale), rotation: px_quat(Quat::IDENTITY) }
}

/// The principal axes of an inertia tensor, and the moments about them.
pub(crate) fn principal_axes(tensor: Mat3) -> (Quat, Vec3) {
    let [column0, column1, column2] = [tensor.x_axis, tensor.y_axis, tensor.z_axis].map(px_vec);
    let mut axes = px_quat(Quat::IDENTITY);
    // SAFETY: a function of plain data, with a fixed number of rounds.
    let moments = unsafe { phys_PxDiagonalize(&PxMat33 { column0, column1, column2 }, &mut axes) };
    (Quat::from_xyzw(axes.x, axes.y, axes.z, axes.w), vec(moments))
}

impl<'a> Geometry<'a> {
    fn new(raw: Raw, rotation: Quat) -> Self {
        Self { raw, local: Transform::IDENTITY.with_rotation(rotation), cooked: PhantomData }
    }

    pub fn cuboid(half: Vec3) -> Self {
        // SAFETY: a constructor of plain data.
        Self::new(Raw::Box(unsafe { PxBoxGeometry_new_1(px_vec(half)) }), Quat::IDENTITY)
    }

    pub fn sphere(radius: f32) -> Self {
        // SAFETY: a constructor of plain data.
        Self::new(Raw::Sphere(unsafe { PxSphereGeometry_new(radius) }), Quat::IDENTITY)
    }

    /// Along Y, with `half` from the middle to the centre of each cap. PhysX's own lies along X.
    pub fn capsule(radius: f32, half: f32) -> Self {
        if half <= radius * 1e-5 {
            return Self::sphere(radius);
        }
        // SAFETY: a constructor of plain data.
        Self::new(Raw::Capsule(unsafe { PxCapsuleGeometry_new(radius, half) }), Quat::from_rotation_z(FRAC_PI_2))
    }

    /// Scaled by a positive `scale`, then turned.
    pub fn convex(mesh: &'a ConvexMesh, scale: Vec3, rotation: Quat) -> Self {
        let flags = PxConvexMeshGeometryFlags::TightBounds;
        // SAFETY: a constructor of plain data; `'a` keeps the mesh alive.
        Self::new(
            Raw::Convex(unsafe { PxConvexMeshGeometry_new(mesh.0.as_ptr(), &mesh_scale(scale), flags) }),
            rotation,
        )
    }

    /// PhysX turns the winding over where `scale` mirrors.
    pub fn triangles(mesh: &'a TriangleMesh, scale: Vec3) -> Self {
        // SAFETY: a constructor of plain data; `'a` keeps the mesh alive.
        let raw =
            unsafe { PxTriangleMeshGeometry_new(mesh.0.as_ptr(), &mesh_scale(scale), PxMeshGeometryFlags::empty()) };
        Self::new(Raw::Triangles(raw), Quat::IDENTITY)
    }

    pub fn turned(mut self, rotation: Quat) -> Self {
        if rotation != Quat::IDENTITY {
            self.local = Transform::IDENTITY.with_rotation(rotation) * self.local;
        }
        self
    }

    pub fn shifted(mut self, offset: Vec3) -> Self {
        self.local.position += offset;
        self
    }

    /// Placed in a frame, whose scale is ignored.
    pub fn at(&self, frame: &Transform) -> Solid<'_> {
        let geometry = match &self.raw {
            Raw::Box(raw) => from_ref(raw).cast(),
            Raw::Sphere(raw) => from_ref(raw).cast(),
            Raw::Capsule(raw) => from_ref(raw).cast(),
            Raw::Convex(raw) => from_ref(raw).cast(),
            Raw::Triangles(raw) => from_ref(raw).cast(),
        };
        Solid { geometry, pose: px_pose(&(frame.rigid() * self.local)), owner: PhantomData }
    }
}

// In each method below, both geometries are alive for their lifetimes, and the results are plain data for which
// zero is a valid value. Only `self` may be a triangle mesh: PhysX reports an error if the other is.
impl Solid<'_> {
    pub fn bounds(&self) -> Aabb {
        // SAFETY: see above.
        unsafe {
            let mut bounds = zeroed();
            PxGeometryQuery_computeGeomBounds(&mut bounds, self.geometry, &self.pose, 0.0, 1.0, GUARD);
            aabb(bounds)
        }
    }

    pub fn frame(&self) -> Transform {
        pose(self.pose)
    }

    /// Whether both are one shape's geometry, wherever each is placed.
    pub fn is_shape_of(&self, other: &Solid<'_>) -> bool {
        std::ptr::eq(self.geometry, other.geometry)
    }

    /// Of a convex solid: its centroid, and its inertia about that for each kilogram.
    pub fn mass_distribution(&self) -> (Vec3, Mat3) {
        // SAFETY: see above.
        let (unit, frame) = (unsafe { PxMassProperties_new_2(self.geometry) }, self.frame());
        let (PxMat33 { column0, column1, column2 }, turn) = (unit.inertiaTensor, Mat3::from_quat(frame.rotation));
        let tensor = Mat3::from_cols(vec(column0), vec(column1), vec(column2)) / unit.mass;
        (frame.transform_point(vec(unit.centerOfMass)), turn * tensor * turn.transpose())
    }

    pub fn overlaps(&self, convex: &Solid<'_>) -> bool {
        // SAFETY: see above.
        unsafe { PxGeometryQuery_overlap(convex.geometry, &convex.pose, self.geometry, &self.pose, GUARD, null_mut()) }
    }

    /// Where a ray with a unit `direction` meets this. One that starts inside meets it at distance 0.
    pub fn ray(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Touch> {
        // SAFETY: see above; there is room for the one hit that is asked for.
        unsafe {
            let mut hit: PxGeomRaycastHit = zeroed();
            let (from, along, stride) = (px_vec(origin), px_vec(direction), size_of::<PxGeomRaycastHit>() as u32);
            let hits = PxGeometryQuery_raycast(
                &from,
                &along,
                self.geometry,
                &self.pose,
                reach,
                HIT,
                1,
                &mut hit,
                stride,
                GUARD,
                null_mut(),
            );
            (hits > 0).then(|| {
                Touch::new(hit.distance, hit.position, hit.normal, origin, direction).on(self.geometry, hit.faceIndex)
            })
        }
    }

    /// Where `convex`, moved along a unit `direction`, meets this. An overlap at the start is met at distance 0.
    pub fn sweep(&self, convex: &Solid<'_>, direction: Vec3, reach: f32) -> Option<Touch> {
        // SAFETY: see above.
        unsafe {
            let mut hit: PxGeomSweepHit = zeroed();
            let (along, moving) = (px_vec(direction), convex.geometry);
            PxGeometryQuery_sweep(
                &along,
                reach,
                moving,
                &convex.pose,
                self.geometry,
                &self.pose,
                &mut hit,
                HIT,
                0.0,
                GUARD,
                null_mut(),
            )
            .then(|| {
                Touch::new(hit.distance, hit.position, hit.normal, vec(convex.pose.p), direction)
                    .on(self.geometry, hit.faceIndex)
            })
        }
    }

    /// The unit direction and the distance by which `convex` must move to get out of this.
    pub fn penetration(&self, convex: &Solid<'_>) -> Option<(Vec3, f32)> {
        let (mut direction, mut depth) = (px_vec(Vec3::ZERO), 0.0);
        // SAFETY: see above.
        let inside = unsafe {
            let (moving, from) = (convex.geometry, &convex.pose);
            PxGeometryQuery_computePenetration(
                &mut direction,
                &mut depth,
                moving,
                from,
                self.geometry,
                &self.pose,
                GUARD,
            )
        };
        (inside && vec(direction).is_finite() && depth.is_finite()).then(|| (vec(direction), depth))
    }

    /// The point of this that is nearest to `point`. Inside, that is `point` itself, with no normal.
    pub fn nearest(&self, point: Vec3) -> Option<Touch> {
        let (mut closest, mut triangle) = (px_vec(point), 0);
        // SAFETY: see above.
        let squared = unsafe {
            PxGeometryQuery_pointDistance(&px_vec(point), self.geometry, &self.pose, &mut closest, &mut triangle, GUARD)
        };
        let closest = if squared > 0.0 { vec(closest) } else { point };
        // Measured anew, since PhysX gives that of a triangle mesh in the mesh's unscaled space.
        // SAFETY: see above.
        (squared >= 0.0).then(|| unsafe { Touch::near(point, closest).on(self.geometry, triangle) })
    }
}

impl Touch {
    /// PhysX gives no point for a cast that starts inside.
    pub(super) fn new(distance: f32, point: PxVec3, normal: PxVec3, start: Vec3, direction: Vec3) -> Self {
        if distance <= 0.0 {
            return Self { distance: 0.0, point: start, normal: -direction, triangle: None };
        }
        Self { distance, point: vec(point), normal: vec(normal), triangle: None }
    }

    /// Of a surface whose nearest point to `point` is `closest`.
    pub fn near(point: Vec3, closest: Vec3) -> Self {
        let normal = (point - closest).normalize_or_zero();
        Self { distance: point.distance(closest), point: closest, normal, triangle: None }
    }

    /// # Safety
    /// The geometry must be alive.
    #[inline]
    pub(super) unsafe fn on(self, geometry: *const PxGeometry, face: u32) -> Self {
        // SAFETY: the caller's promise.
        Self { triangle: unsafe { given_index(geometry, face) }, ..self }
    }
}

/// The index that a triangle had before cooking put them in another order. `None` for any other geometry.
///
/// # Safety
/// The geometry must be alive.
#[inline]
pub(super) unsafe fn given_index(geometry: *const PxGeometry, face: u32) -> Option<u32> {
    // SAFETY: the caller's promise. The cast follows the type, and the table has an entry for each triangle.
    unsafe {
        if PxGeometry_getType(geometry) != PxGeometryType::Trianglemesh {
            return None;
        }
        let mesh = (*geometry.cast::<PxTriangleMeshGeometry>()).triangleMesh;
        let table = PxTriangleMesh_getTrianglesRemap(mesh);
        (face < PxTriangleMesh_getNbTriangles(mesh))
            .then(|| if table.is_null() { face } else { *table.add(face as usize) })
    }
}
