//! Shapes, and the filter that decides what a pair of them does.

use std::marker::PhantomData;
use std::ptr::NonNull;

use physx_sys::*;

use super::convert::{id, pose, px_pose, user_data};
use super::materials::{MaterialKey, objects};
use super::runtime::physics;
use super::scene::note_edit;
use super::{Actor, Geometry, PosedGeometry};
use crate::Transform;

/// A piece of a collider. A shared shape must be detached from an actor that is to outlive it.
pub(crate) struct Shape {
    raw: NonNull<PxShape>,
    surface: MaterialKey,
    /// The backs of its triangles, which collide and which queries do not see.
    back: Option<Box<Shape>>,
}

// SAFETY: a shape is changed only through `&mut` of the system that owns it and its scene.
unsafe impl Send for Shape {}
// SAFETY: `&self` only reads.
unsafe impl Sync for Shape {}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ShapeDesc {
    /// The id that events and queries give for the shape. With `None` it is shared: many actors may have it, it goes by
    /// the id of the actor that was met, and it can never change.
    pub id: Option<u32>,
    pub surface: MaterialKey,
    pub sensor: bool,
    pub layers: u32,
    pub collides_with: u32,
    pub flags: PairFlags,
    pub contact_offset: f32,
}

bitflags::bitflags! {
    /// What a shape asks of each pair that it is in. The filter shader is one for the process, so it can read only
    /// this and the layers.
    #[derive(Clone, Copy, PartialEq)]
    pub(crate) struct PairFlags: u32 {
        const REPORTS = 1;
        /// Its contacts are modified before the solver sees them.
        const MODIFIED = 1 << 1;
    }
}

/// With `MODIFIES_ALL`, every pair has its contacts modified.
pub(super) unsafe extern "C" fn filter_pair<const MODIFIES_ALL: bool>(
    info: *mut FilterShaderCallbackInfo,
) -> PxFilterFlags {
    // SAFETY: the trampoline passes a struct on its stack.
    let info = unsafe { &*info };
    let (a, b) = (&info.filterData0, &info.filterData1);
    if a.word0 & b.word1 == 0 || b.word0 & a.word1 == 0 {
        // Shapes are made anew when their layers change, so the pair can be forgotten.
        return PxFilterFlags::Kill;
    }
    let wanted = PairFlags::from_bits_retain(a.word2 | b.word2);
    let reports = PxPairFlags::NotifyTouchPersists | PxPairFlags::NotifyContactPoints;
    // The graph needs to know of every touch that is found or lost.
    let mut flags = PxPairFlags::ContactDefault | PxPairFlags::NotifyTouchFound | PxPairFlags::NotifyTouchLost;
    flags.set(reports, wanted.contains(PairFlags::REPORTS));
    flags.set(PxPairFlags::ModifyContacts, MODIFIES_ALL || wanted.contains(PairFlags::MODIFIED));
    // SAFETY: it points at the pair's flags, which are ours to set.
    unsafe { info.pairFlags.write(flags) };
    PxFilterFlags::empty()
}

/// Stands for the id of a shared shape.
const SHARED: u32 = u32::MAX;

/// The id of the collider that `shape` is a piece of, on `actor`.
///
/// # Safety
/// Both must be alive.
#[inline]
pub(super) unsafe fn collider_id(shape: *const PxShape, actor: *const PxRigidActor) -> u32 {
    // SAFETY: the caller's promise.
    unsafe {
        match id((*shape).userData) {
            SHARED => id((*actor).userData),
            own => own,
        }
    }
}

impl Shape {
    /// `geometry`, placed in `frame` of an actor. `None` if PhysX has no room for another material.
    pub fn new(geometry: &Geometry<'_>, frame: &Transform, desc: &ShapeDesc) -> Option<Self> {
        let ShapeDesc { sensor, surface, .. } = *desc;
        let exclusive = desc.id.is_some();
        let solid = geometry.at(frame);
        // Sensors are found by queries, which see a pose in the step that it is reached; PhysX's triggers lag.
        let mut flags = PxShapeFlags::SceneQueryShape | PxShapeFlags::Visualization;
        flags.set(PxShapeFlags::SimulationShape, !sensor);
        let pairing =
            PxFilterData { word0: desc.layers, word1: desc.collides_with, word2: desc.flags.bits(), word3: 0 };
        let found_by = super::QueryMask::of_shape(desc.layers, sensor).data();
        let mut objects = objects();
        let material = objects.acquire(surface)?;
        // SAFETY: the geometry and material are alive, and the shape copies the one and counts the other.
        unsafe {
            let shape = PxPhysics_createShape_mut(physics(), solid.geometry, material, exclusive, flags);
            let Some(raw) = NonNull::new(shape) else {
                objects.release(surface);
                return None;
            };
            (*shape).userData = user_data(desc.id.unwrap_or(SHARED));
            PxShape_setLocalPose_mut(shape, &solid.pose);
            PxShape_setSimulationFilterData_mut(shape, &pairing);
            PxShape_setQueryFilterData_mut(shape, &found_by);
            PxShape_setContactOffset_mut(shape, desc.contact_offset);
            Some(Self { raw, surface, back: None })
        }
    }

    /// Makes the shape solid from behind as well. `back` is its triangles, wound the other way, and not yet attached.
    pub fn set_back(&mut self, back: Self) {
        // SAFETY: the shape is alive, and no actor has it.
        unsafe { PxShape_setFlag_mut(back.raw.as_ptr(), PxShapeFlag::SceneQueryShape, false) };
        self.back = Some(Box::new(back));
    }

    /// A shape that is not shared must be attached only once.
    pub fn attach(&self, actor: &mut Actor) {
        if let Some(back) = &self.back {
            back.attach(actor);
        }
        let _objects = objects();
        // SAFETY: both are alive, and a shape is used only by the system that made it.
        unsafe {
            // A shared shape cannot tell which part of the actor has it, so that is always the first.
            let host = if PxShape_isExclusive(self.raw.as_ptr()) { actor.part_with_room() } else { actor.rigid() };
            PxRigidActor_attachShape_mut(host, self.raw.as_ptr());
        }
        actor.note_edit();
    }

    /// Takes the shape off `actor`, to which it must be attached.
    pub fn detach(&self, actor: &mut Actor) {
        if let Some(back) = &self.back {
            back.detach(actor);
        }
        let _objects = objects();
        // SAFETY: as in `attach`.
        unsafe { PxRigidActor_detachShape_mut(actor.rigid(), self.raw.as_ptr(), true) };
        actor.note_edit();
    }

    /// Adds to the shape's `flags`, and has PhysX filter its pairs anew. The shape must not be shared.
    pub fn refilter(&mut self, flags: PairFlags) {
        if let Some(back) = &mut self.back {
            back.refilter(flags);
        }
        // SAFETY: the shape is alive, and is its actor's alone.
        unsafe {
            let mut pairing = PxShape_getSimulationFilterData(self.raw.as_ptr());
            pairing.word2 |= flags.bits();
            PxShape_setSimulationFilterData_mut(self.raw.as_ptr(), &pairing);
        }
    }

    /// The shape, were its actor at `actor`.
    pub fn solid(&self, actor: &Transform) -> PosedGeometry<'_> {
        // SAFETY: the shape is alive, and its geometry lives inside it.
        let (geometry, local) =
            unsafe { (PxShape_getGeometry(self.raw.as_ptr()), PxShape_getLocalPose(self.raw.as_ptr())) };
        PosedGeometry { geometry, pose: px_pose(&(actor.rigid() * pose(local))), owner: PhantomData }
    }
}

impl Drop for Shape {
    fn drop(&mut self) {
        let shape = self.raw.as_ptr();
        let mut objects = objects();
        // SAFETY: our reference has kept the shape alive. An actor that was released has detached it, and a
        // shared shape names none.
        unsafe {
            let actor = PxShape_getActor(shape);
            if !actor.is_null() {
                PxRigidActor_detachShape_mut(actor, shape, true);
                note_edit(actor);
            }
            PxShape_release_mut(shape);
        }
        objects.release(self.surface);
    }
}
