//! Queries against a scene. The callback objects are built on the stack, so no query allocates.

use std::any::Any;
use std::mem::zeroed;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};

use glam::Vec3;
use physx_sys::*;

use super::convert::{px_vec, vec};
use super::geometry::{GUARD, HIT};
use super::shape::collider_id;
use super::{Geometry, Scene, Solid, Touch};
use crate::{Aabb, Transform};

/// Which shapes a query is shown: those that share a layer with it. An empty mask is shown all of them.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    pub solids: u32,
    pub sensors: u32,
}

impl Mask {
    pub const EVERYTHING: Self = Self { solids: 0, sensors: 0 };
    pub const SOLIDS: Self = Self::of_shape(u32::MAX, false);
    pub const SENSORS: Self = Self::of_shape(u32::MAX, true);

    pub const fn of_shape(layers: u32, sensor: bool) -> Self {
        if sensor { Self { sensors: layers, solids: 0 } } else { Self { solids: layers, sensors: 0 } }
    }

    pub(super) fn data(self) -> PxFilterData {
        PxFilterData { word0: self.solids, word1: self.sensors, word2: 0, word3: 0 }
    }
}

bitflags::bitflags! {
    /// Each kind has a tree of its own.
    #[derive(Clone, Copy)]
    pub(crate) struct Among: u8 {
        const STATIC = 1;
        /// Dynamic or kinematic.
        const MOVING = 1 << 1;
    }
}

/// To PhysX this is a PxQueryFilterCallback. It calls only `preFilter`, the first method, as we ask for no other.
#[repr(C)]
struct Gate<'a> {
    vtable: &'static [PreFilter; 1],
    admit: &'a mut dyn FnMut(u32) -> bool,
    panic: Option<Box<dyn Any + Send>>,
}

type PreFilter =
    unsafe extern "C" fn(*mut Gate<'_>, *const PxFilterData, *const PxShape, *const PxRigidActor) -> PxQueryHitType;

/// It has one more parameter in C++, which the C convention lets it leave unread.
unsafe extern "C" fn pre_filter(
    gate: *mut Gate<'_>,
    _: *const PxFilterData,
    shape: *const PxShape,
    actor: *const PxRigidActor,
) -> PxQueryHitType {
    // SAFETY: PhysX hands back the gate that it was given, on the same thread, with a live shape and actor.
    let (gate, id) = unsafe { (&mut *gate, collider_id(shape, actor)) };
    // A game's filter may panic, and that must not unwind through C++.
    match catch_unwind(AssertUnwindSafe(|| gate.panic.is_none() && (gate.admit)(id))) {
        Ok(true) => return PxQueryHitType::Block,
        Ok(false) => {}
        Err(panic) => gate.panic = Some(panic),
    }
    PxQueryHitType::None
}

/// PhysX's PxHitCallback with no room for touches, so that it keeps only the nearest hit.
#[repr(C)]
struct Nearest<Hit> {
    /// `processTouches`, which is not called without touches, and `finalizeQuery`.
    vtable: &'static [extern "C" fn(); 2],
    block: Hit,
    has_block: bool,
    touches: *mut Hit,
    max_touches: u32,
    touch_count: u32,
}

const _: () = assert!(size_of::<Nearest<PxRaycastHit>>() == size_of::<PxRaycastCallback>());
const _: () = assert!(size_of::<Nearest<PxSweepHit>>() == size_of::<PxSweepCallback>());
const _: () = assert!(size_of::<Nearest<PxOverlapHit>>() == size_of::<PxOverlapCallback>());

extern "C" fn nothing() {}

/// Calls `query` with the scene, a place for the hit, the filter data and the filter, and then again for the scene's
/// shelf. It gives the hit with the lesser `distance`.
///
/// # Safety
/// `Hit` must be one of PhysX's hit structs, for which zero is a valid value.
unsafe fn run<Hit: Copy>(
    (scene, distance): (&Scene, impl Fn(&Hit) -> f32),
    mask: Mask,
    extra: PxQueryFlags,
    admit: &mut dyn FnMut(u32) -> bool,
    query: impl Fn(*const PxSceneQuerySystemBase, *mut Nearest<Hit>, &PxQueryFilterData, *mut PxQueryFilterCallback),
) -> Option<Hit> {
    // SAFETY: the caller's promise, and the filter data is plain data too.
    let (block, mut data): (Hit, PxQueryFilterData) = unsafe { (zeroed(), zeroed()) };
    data.data = mask.data();
    data.flags = PxQueryFlags::Static | PxQueryFlags::Dynamic | extra;
    let vtable: &'static [extern "C" fn(); 2] = &[nothing, nothing];
    let mut nearest = Nearest { vtable, block, has_block: false, touches: null_mut(), max_touches: 0, touch_count: 0 };
    let mut gate = Gate { vtable: &[pre_filter], admit, panic: None };
    query(scene.queries(), &raw mut nearest, &data, (&raw mut gate).cast());
    if let Some(shelf) = scene.shelf() {
        let first = nearest.has_block.then_some(nearest.block);
        query(shelf.queries(), &raw mut nearest, &data, (&raw mut gate).cast());
        if let Some(first) = first.filter(|first| !nearest.has_block || distance(first) <= distance(&nearest.block)) {
            (nearest.block, nearest.has_block) = (first, true);
        }
    }
    if let Some(panic) = gate.panic {
        resume_unwind(panic);
    }
    nearest.has_block.then_some(nearest.block)
}

// In each method below the scene and the geometry are alive, a scene is a PxSceneQuerySystemBase by single
// inheritance, and the shape of a hit is in the scene. `admit` sees the id of each shape whose bounds are met.
impl Scene {
    fn queries(&self) -> *const PxSceneQuerySystemBase {
        self.raw.as_ptr().cast()
    }

    /// The nearest admitted shape along a unit `direction`.
    pub fn ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        mask: Mask,
        admit: Option<&mut dyn FnMut(u32) -> bool>,
    ) -> Option<(u32, Touch)> {
        let (from, along) = (px_vec(origin), px_vec(direction));
        let flags = if admit.is_some() { PxQueryFlags::Prefilter } else { PxQueryFlags::empty() };
        let mut all = |_| true;
        let admit: &mut dyn FnMut(u32) -> bool = match admit {
            Some(admit) => admit,
            None => &mut all,
        };
        // SAFETY: see above.
        unsafe {
            let hit: PxRaycastHit =
                run((self, |hit: &PxRaycastHit| hit.distance), mask, flags, admit, |scene, hit, data, gate| {
                    PxSceneQuerySystemBase_raycast(
                        scene,
                        &from,
                        &along,
                        reach,
                        hit.cast(),
                        HIT,
                        data,
                        gate,
                        null(),
                        GUARD,
                    );
                })?;
            Some((
                collider_id(hit.shape, hit.actor),
                Touch::new(hit.distance, hit.position, hit.normal, origin, direction)
                    .on(PxShape_getGeometry(hit.shape), hit.faceIndex),
            ))
        }
    }

    /// The first admitted shape that `convex` meets along a unit `direction`.
    pub fn sweep(
        &self,
        convex: &Solid<'_>,
        direction: Vec3,
        reach: f32,
        mask: Mask,
        admit: &mut dyn FnMut(u32) -> bool,
    ) -> Option<(u32, Touch)> {
        let (geometry, pose, along) = (convex.geometry, &convex.pose, &px_vec(direction));
        // SAFETY: see above.
        unsafe {
            let hit: PxSweepHit = run(
                (self, |hit: &PxSweepHit| hit.distance),
                mask,
                PxQueryFlags::Prefilter,
                admit,
                |scene, hit, data, gate| {
                    let hit = hit.cast();
                    PxSceneQuerySystemBase_sweep(
                        scene,
                        geometry,
                        pose,
                        along,
                        reach,
                        hit,
                        HIT,
                        data,
                        gate,
                        null(),
                        0.0,
                        GUARD,
                    );
                },
            )?;
            Some((
                collider_id(hit.shape, hit.actor),
                Touch::new(hit.distance, hit.position, hit.normal, vec(pose.p), direction)
                    .on(PxShape_getGeometry(hit.shape), hit.faceIndex),
            ))
        }
    }

    /// Calls `visit` for each shape whose bounds meet `region`, and maybe for some that are near it, in an order
    /// that depends on earlier queries.
    pub fn visit(&self, region: Aabb, mask: Mask, visit: impl FnMut(u32)) {
        self.visit_among(Among::all(), region, mask, visit);
    }

    /// The same, but only among some actors.
    pub fn visit_among(&self, among: Among, region: Aabb, mask: Mask, mut visit: impl FnMut(u32)) {
        self.visit_until(among, region, mask, |id| {
            visit(id);
            false
        });
    }

    /// As [`Self::visit_among`], but it stops soon after `is_done` returns true: at the first shape for which it does
    /// that truly overlaps `region`.
    pub fn visit_until(&self, among: Among, region: Aabb, mask: Mask, mut is_done: impl FnMut(u32) -> bool) {
        let geometry = Geometry::cuboid((region.size() * 0.5).max(Vec3::splat(1e-6)));
        let solid = geometry.at(&Transform::from_position(region.center()));
        // SAFETY: see above.
        unsafe {
            run(
                (self, |_: &PxOverlapHit| 0.0),
                mask,
                PxQueryFlags::Prefilter | PxQueryFlags::AnyHit,
                &mut is_done,
                |scene, hit, data, gate| {
                    let data = &mut { *data };
                    data.flags.set(PxQueryFlags::Static, among.contains(Among::STATIC));
                    data.flags.set(PxQueryFlags::Dynamic, among.contains(Among::MOVING));
                    PxSceneQuerySystemBase_overlap(
                        scene,
                        solid.geometry,
                        &solid.pose,
                        hit.cast(),
                        data,
                        gate,
                        null(),
                        GUARD,
                    );
                },
            );
        }
    }
}
