//! The contact points of a pair of shapes, before the solver sees them.

use std::marker::PhantomData;

use glam::Vec3;
use physx_sys::*;

use super::Solid;
use super::convert::{px_vec, vec};
use super::shape::collider_id;

pub(crate) struct Patch<'a> {
    pub a: u32,
    pub b: u32,
    /// Whether it comes from CCD's sweep, with no depth.
    pub swept: bool,
    pair: &'a mut PxContactModifyPair,
}

#[derive(Clone, Copy)]
pub(crate) struct Point {
    /// On one surface or the other.
    pub position: Vec3,
    /// From `a` to `b`.
    pub normal: Vec3,
    /// Below zero for an overlap.
    pub separation: f32,
}

// In each method below the pair is PhysX's own for the length of the callback, and the index is below its size.
impl<'a> Patch<'a> {
    /// # Safety
    /// The pair must be one that PhysX has passed to a callback which is still running.
    pub(super) unsafe fn new(pair: &'a mut PxContactModifyPair, swept: bool) -> Self {
        // SAFETY: the caller's promise.
        let [a, b] = [0, 1].map(|side| unsafe { collider_id(pair.shape[side], pair.actor[side]) });
        Self { a, b, swept, pair }
    }

    /// The shape of `a` or of `b`, where it is going into the step.
    pub fn solid(&self, side: usize) -> Solid<'a> {
        // SAFETY: see above.
        let geometry = unsafe { PxShape_getGeometry(self.pair.shape[side]) };
        Solid { geometry, pose: self.pair.transform[side], owner: PhantomData }
    }

    fn size(&self) -> u32 {
        // SAFETY: see above.
        unsafe { PxContactSet_size(&self.pair.contacts) }
    }

    fn point(&self, index: u32) -> Point {
        let contacts = &self.pair.contacts;
        // SAFETY: see above.
        unsafe {
            // A sweep's normal points the other way from any other.
            let normal = vec(*PxContactSet_getNormal(contacts, index)) * if self.swept { 1.0 } else { -1.0 };
            let position = vec(*PxContactSet_getPoint(contacts, index));
            Point { position, normal, separation: PxContactSet_getSeparation(contacts, index) }
        }
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        (0..self.size()).map(|index| self.point(index))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Point) -> bool) {
        for index in 0..self.size() {
            if !keep(self.point(index)) {
                // SAFETY: see above.
                unsafe { PxContactSet_ignore_mut(&mut self.pair.contacts, index) }
            }
        }
    }

    /// Gives each point the position and the separation that `shift` has for it, if any.
    pub fn shift(&mut self, mut shift: impl FnMut(Point) -> Option<(Vec3, f32)>) {
        for index in 0..self.size() {
            let Some((position, separation)) = shift(self.point(index)) else { continue };
            // SAFETY: see above.
            unsafe {
                PxContactSet_setPoint_mut(&mut self.pair.contacts, index, &px_vec(position));
                PxContactSet_setSeparation_mut(&mut self.pair.contacts, index, separation);
            }
        }
    }

    /// Has friction bring `a` to this velocity relative to `b`, as far as it lies along the surface.
    pub fn slide(&mut self, velocity: Vec3) {
        for index in 0..self.size() {
            let along = velocity.reject_from_normalized(self.point(index).normal);
            // SAFETY: see above.
            unsafe { PxContactSet_setTargetVelocity_mut(&mut self.pair.contacts, index, &px_vec(along)) }
        }
    }
}
