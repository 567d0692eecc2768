//! Conversions between glam's types and PhysX's, and between node ids and PhysX's user data.

use std::ffi::c_void;

use glam::{Quat, Vec3};
use physx_sys::{PxBounds3, PxQuat, PxTransform, PxVec3};

use crate::{Aabb, Transform};

#[inline]
pub(super) fn px_vec(v: Vec3) -> PxVec3 {
    PxVec3 { x: v.x, y: v.y, z: v.z }
}

#[inline]
pub(super) fn vec(v: PxVec3) -> Vec3 {
    Vec3::new(v.x, v.y, v.z)
}

#[inline]
pub(super) fn px_quat(q: Quat) -> PxQuat {
    PxQuat { x: q.x, y: q.y, z: q.z, w: q.w }
}

/// Converts the position and the rotation, which must be normalized. The scale is ignored.
#[inline]
pub(super) fn px_pose(pose: &Transform) -> PxTransform {
    PxTransform { q: px_quat(pose.rotation), p: px_vec(pose.position) }
}

#[inline]
pub(super) fn pose(pose: PxTransform) -> Transform {
    Transform::from_position(vec(pose.p)).with_rotation(Quat::from_xyzw(pose.q.x, pose.q.y, pose.q.z, pose.q.w))
}

pub(super) fn aabb(bounds: PxBounds3) -> Aabb {
    Aabb { min: vec(bounds.minimum), max: vec(bounds.maximum) }
}

/// Stores an id in the `userData` pointer of a PhysX object. The pointer is never dereferenced.
pub(super) fn user_data(id: u32) -> *mut c_void {
    std::ptr::without_provenance_mut(id as usize)
}

/// Reads back an id that [`user_data`] stored.
#[inline]
pub(super) fn id(user_data: *mut c_void) -> u32 {
    user_data.addr() as u32
}
