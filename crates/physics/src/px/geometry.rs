//! PhysX's geometries, and tests between two of them that need no scene.

use std::f32::consts::FRAC_PI_2;
use std::marker::PhantomData;
use std::mem::zeroed;
use std::ptr::{from_ref, null_mut};

use glam::{Quat, Vec3};
use physx_sys::*;

use super::convert::{aabb, px_pose, px_quat, px_vec, vec};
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
}

pub(super) const GUARD: PxGeometryQueryFlags = PxGeometryQueryFlags::SimdGuard;
pub(super) const HIT: PxHitFlags = PxHitFlags::Position.union(PxHitFlags::Normal);

fn mesh_scale(scale: Vec3) -> PxMeshScale {
    PxMeshScale { scale: px_vec(scale), rotation: px_quat(Quat::IDENTITY) }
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
            (hits > 0).then(|| Touch::new(hit.distance, hit.position, hit.normal, origin, direction))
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
            .then(|| Touch::new(hit.distance, hit.position, hit.normal, vec(convex.pose.p), direction))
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
        let distance = point.distance(closest);
        (squared >= 0.0).then(|| Touch { distance, point: closest, normal: (point - closest).normalize_or_zero() })
    }
}

impl Touch {
    /// PhysX gives no point for a cast that starts inside.
    pub(super) fn new(distance: f32, point: PxVec3, normal: PxVec3, start: Vec3, direction: Vec3) -> Self {
        if distance <= 0.0 {
            return Self { distance: 0.0, point: start, normal: -direction };
        }
        Self { distance, point: vec(point), normal: vec(normal) }
    }
}
