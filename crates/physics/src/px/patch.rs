//! Contact modification: reads and edits the contact points of a pair of shapes before the solver sees them.

use std::marker::PhantomData;

use glam::Vec3;
use physx_sys::*;

use super::PosedGeometry;
use super::convert::{px_vec, vec};
use super::shape::{PairFlags, collider_id};

/// The contact points between two shapes, for the length of PhysX's contact modification callback.
pub(crate) struct ContactPatch<'a> {
    /// The id of the first shape's collider.
    pub a: u32,
    /// The id of the second shape's collider.
    pub b: u32,
    pair: &'a mut PxContactModifyPair,
}

/// One contact point, in world space.
#[derive(Clone, Copy)]
pub(crate) struct ContactPoint {
    /// Lies on the surface of one of the two shapes.
    pub position: Vec3,
    /// Points from `a` to `b`.
    pub normal: Vec3,
    /// The distance between the surfaces, in metres. It is negative for an overlap.
    pub separation: f32,
}

impl<'a> ContactPatch<'a> {
    /// # Safety
    /// The pair must be one that PhysX has passed to a callback which is still running.
    pub(super) unsafe fn new(pair: &'a mut PxContactModifyPair) -> Self {
        // SAFETY: the caller guarantees that the pair's shapes and actors are alive.
        let [a, b] = [0, 1].map(|side| unsafe { collider_id(pair.shape[side], pair.actor[side]) });
        Self { a, b, pair }
    }

    /// The shape of `a` (side 0) or of `b` (side 1), at the pose that it has at the start of the step.
    pub fn solid(&self, side: usize) -> PosedGeometry<'a> {
        // SAFETY: the pair's shapes are alive while the callback runs.
        let geometry = unsafe { PxShape_getGeometry(self.pair.shape[side]) };
        PosedGeometry { geometry, pose: self.pair.transform[side], owner: PhantomData }
    }

    /// Whether either shape has asked to have its contacts modified. If not, the scene asked that of all new pairs.
    pub fn is_requested(&self) -> bool {
        // SAFETY: the pair's shapes are alive while the callback runs.
        let flags = self.pair.shape.map(|shape| unsafe { PxShape_getSimulationFilterData(shape) }.word2);
        PairFlags::from_bits_retain(flags[0] | flags[1]).contains(PairFlags::MODIFIED)
    }

    pub fn point_count(&self) -> u32 {
        // SAFETY: the contact set is valid while the callback runs.
        unsafe { PxContactSet_size(&self.pair.contacts) }
    }

    fn point(&self, index: u32) -> ContactPoint {
        let contacts = &self.pair.contacts;
        // SAFETY: the contact set is valid while the callback runs, and the index is in range.
        unsafe {
            // PhysX's normal points from `b` to `a`.
            let normal = -vec(*PxContactSet_getNormal(contacts, index));
            let position = vec(*PxContactSet_getPoint(contacts, index));
            ContactPoint { position, normal, separation: PxContactSet_getSeparation(contacts, index) }
        }
    }

    pub fn points(&self) -> impl Iterator<Item = ContactPoint> {
        (0..self.point_count()).map(|index| self.point(index))
    }

    fn is_ignored(&self, index: u32) -> bool {
        // SAFETY: the contact set is valid while the callback runs, and the index is in range.
        unsafe { PxContactSet_getMaxImpulse(&self.pair.contacts, index) == 0.0 }
    }

    /// The least separation of any point, in metres.
    pub fn least_separation(&self) -> f32 {
        // SAFETY: the contact set is valid while the callback runs, and the index is in range.
        let separation = |index: u32| unsafe { PxContactSet_getSeparation(&self.pair.contacts, index) };
        (0..self.point_count()).map(separation).fold(f32::INFINITY, f32::min)
    }

    /// Has the solver ignore each point for which `keep` returns false. It skips those that are ignored already.
    pub fn retain(&mut self, mut keep: impl FnMut(ContactPoint) -> bool) {
        for index in 0..self.point_count() {
            if !self.is_ignored(index) && !keep(self.point(index)) {
                // SAFETY: the contact set is valid while the callback runs, and the index is in range.
                unsafe { PxContactSet_ignore_mut(&mut self.pair.contacts, index) }
            }
        }
    }

    /// Gives each point the position and the separation that `replacement` returns for it. `None` leaves it as it is.
    pub fn shift(&mut self, mut replacement: impl FnMut(ContactPoint) -> Option<(Vec3, f32)>) {
        for index in 0..self.point_count() {
            let Some((position, separation)) = replacement(self.point(index)) else { continue };
            // SAFETY: the contact set is valid while the callback runs, and the index is in range.
            unsafe {
                PxContactSet_setPoint_mut(&mut self.pair.contacts, index, &px_vec(position));
                PxContactSet_setSeparation_mut(&mut self.pair.contacts, index, separation);
            }
        }
    }

    /// Replaces the values that PhysX has combined from the two shapes' materials.
    pub fn set_material(&mut self, static_friction: f32, friction: f32, restitution: f32) {
        for index in 0..self.point_count() {
            // SAFETY: the contact set is valid while the callback runs, and the index is in range.
            unsafe {
                PxContactSet_setStaticFriction_mut(&mut self.pair.contacts, index, static_friction);
                PxContactSet_setDynamicFriction_mut(&mut self.pair.contacts, index, friction);
                PxContactSet_setRestitution_mut(&mut self.pair.contacts, index, restitution);
            }
        }
    }

    /// Has the solver give each point at most this impulse along its normal, in N·s.
    pub fn limit_impulse(&mut self, impulse: f32) {
        for index in 0..self.point_count() {
            // SAFETY: the contact set is valid while the callback runs, and the index is in range.
            unsafe {
                // A point that is ignored has a limit of zero, which it must keep.
                let limit = PxContactSet_getMaxImpulse(&self.pair.contacts, index).min(impulse);
                PxContactSet_setMaxImpulse_mut(&mut self.pair.contacts, index, limit);
            }
        }
    }

    /// Has friction drive `a` to `velocity` relative to `b`, as on a conveyor. Only the tangential part counts.
    pub fn slide(&mut self, velocity: Vec3) {
        for index in 0..self.point_count() {
            let tangential = velocity.reject_from_normalized(self.point(index).normal);
            // SAFETY: the contact set is valid while the callback runs, and the index is in range.
            unsafe { PxContactSet_setTargetVelocity_mut(&mut self.pair.contacts, index, &px_vec(tangential)) }
        }
    }
}
