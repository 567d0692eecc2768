//! Queries against a PhysX scene. The callback objects are built on the stack, so no query allocates.

use std::any::Any;
use std::mem::zeroed;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};

use glam::Vec3;
use physx_sys::*;

use super::convert::{px_vec, vec};
use super::geometry::{HIT_FLAGS, SIMD_GUARD};
use super::shape::collider_id;
use super::{Geometry, PosedGeometry, Scene, SurfaceHit};
use crate::{Aabb, Transform};

/// The layers that a query sees, as bits. A shape passes if it shares a bit with the mask. Every shape passes an empty
/// mask.
#[derive(Clone, Copy)]
pub(crate) struct QueryMask {
    /// The layers on which solid shapes pass.
    pub solids: u32,
    /// The layers on which sensors pass.
    pub sensors: u32,
}

impl QueryMask {
    pub const EVERYTHING: Self = Self { solids: 0, sensors: 0 };
    pub const SOLIDS: Self = Self::of_shape(u32::MAX, false);
    pub const SENSORS: Self = Self::of_shape(u32::MAX, true);

    /// The bits that a shape on these layers carries.
    pub const fn of_shape(layers: u32, sensor: bool) -> Self {
        if sensor { Self { sensors: layers, solids: 0 } } else { Self { solids: layers, sensors: 0 } }
    }

    pub(super) fn data(self) -> PxFilterData {
        PxFilterData { word0: self.solids, word1: self.sensors, word2: 0, word3: 0 }
    }
}

bitflags::bitflags! {
    /// The kinds of actor that a query searches. PhysX keeps a separate tree for each kind.
    #[derive(Clone, Copy)]
    pub(crate) struct QueryFlags: u8 {
        const STATIC = 1;
        /// Dynamic and kinematic actors.
        const MOVING = 1 << 1;
    }
}

/// Has the layout of a PxQueryFilterCallback. The vtable holds only the first method, `preFilter`, since our query
/// flags ask for no other.
#[repr(C)]
struct FilterCallback<'a> {
    vtable: &'static [PreFilter; 1],
    accept: &'a mut dyn FnMut(u32) -> bool,
    /// A panic of `accept`, which is resumed after the query.
    panic: Option<Box<dyn Any + Send>>,
}

type PreFilter = unsafe extern "C" fn(
    *mut FilterCallback<'_>,
    *const PxFilterData,
    *const PxShape,
    *const PxRigidActor,
) -> PxQueryHitType;

/// The C++ method has one more parameter. The C calling convention allows a function to leave it unread.
unsafe extern "C" fn pre_filter(
    callback: *mut FilterCallback<'_>,
    _: *const PxFilterData,
    shape: *const PxShape,
    actor: *const PxRigidActor,
) -> PxQueryHitType {
    // SAFETY: PhysX passes back the callback that it was given, on the same thread.
    let callback = unsafe { &mut *callback };
    // SAFETY: PhysX passes a live shape and actor.
    let id = unsafe { collider_id(shape, actor) };
    // A game's filter may panic, and a panic must not unwind through C++.
    match catch_unwind(AssertUnwindSafe(|| callback.panic.is_none() && (callback.accept)(id))) {
        Ok(true) => return PxQueryHitType::Block,
        Ok(false) => {}
        Err(panic) => callback.panic = Some(panic),
    }
    PxQueryHitType::None
}

/// Has the layout of a PxHitCallback. It has no buffer for touching hits, so PhysX keeps only the closest hit.
#[repr(C)]
struct ClosestHit<Hit> {
    /// `processTouches`, which is never called without a buffer, and `finalizeQuery`.
    vtable: &'static [extern "C" fn(); 2],
    block: Hit,
    has_block: bool,
    touches: *mut Hit,
    max_touches: u32,
    touch_count: u32,
}

const _: () = assert!(size_of::<ClosestHit<PxRaycastHit>>() == size_of::<PxRaycastCallback>());
const _: () = assert!(size_of::<ClosestHit<PxSweepHit>>() == size_of::<PxSweepCallback>());
const _: () = assert!(size_of::<ClosestHit<PxOverlapHit>>() == size_of::<PxOverlapCallback>());

extern "C" fn do_nothing() {}

impl<Hit: QueryHit> ClosestHit<Hit> {
    fn new() -> Self {
        Self {
            vtable: &[do_nothing, do_nothing],
            // SAFETY: zero is a valid value of a `QueryHit`.
            block: unsafe { zeroed() },
            has_block: false,
            touches: null_mut(),
            max_touches: 0,
            touch_count: 0,
        }
    }

    fn get(&self) -> Option<Hit> {
        self.has_block.then_some(self.block)
    }
}

/// One of PhysX's hit structs.
///
/// # Safety
/// All zero bits must be a valid value of the type.
unsafe trait QueryHit: Copy {
    fn distance(&self) -> f32;
}

// SAFETY: it holds only numbers, flags and raw pointers.
unsafe impl QueryHit for PxRaycastHit {
    fn distance(&self) -> f32 {
        self.distance
    }
}

// SAFETY: it holds only numbers, flags and raw pointers.
unsafe impl QueryHit for PxSweepHit {
    fn distance(&self) -> f32 {
        self.distance
    }
}

// SAFETY: it holds only a number and raw pointers.
unsafe impl QueryHit for PxOverlapHit {
    fn distance(&self) -> f32 {
        0.0
    }
}

/// The arguments that all of PhysX's scene queries share.
struct QueryCall<'a, Hit> {
    scene: *const PxSceneQuerySystemBase,
    result: *mut ClosestHit<Hit>,
    filter_data: &'a PxQueryFilterData,
    filter_callback: *mut PxQueryFilterCallback,
}

/// Searches the static and the dynamic tree.
const BOTH_TREES: PxQueryFlags = PxQueryFlags::Static.union(PxQueryFlags::Dynamic);

impl Scene {
    /// A PxScene inherits singly from PxSceneQuerySystemBase, so both have the same address.
    fn query_system(&self) -> *const PxSceneQuerySystemBase {
        self.raw.as_ptr().cast()
    }

    /// Runs `query` on this scene, and then on its query-only scene if it has one. Returns the closer hit.
    fn run_query<Hit: QueryHit>(
        &self,
        mask: QueryMask,
        flags: PxQueryFlags,
        accept: &mut dyn FnMut(u32) -> bool,
        query: impl Fn(QueryCall<'_, Hit>),
    ) -> Option<Hit> {
        // SAFETY: it holds only numbers and flags.
        let mut filter_data: PxQueryFilterData = unsafe { zeroed() };
        filter_data.data = mask.data();
        filter_data.flags = flags;
        let mut callback = FilterCallback { vtable: &[pre_filter], accept, panic: None };
        let mut result = ClosestHit::new();
        let mut run_on = |scene: &Scene| {
            query(QueryCall {
                scene: scene.query_system(),
                result: &raw mut result,
                filter_data: &filter_data,
                filter_callback: (&raw mut callback).cast(),
            });
            result.get()
        };

        let mut closest = run_on(self);
        if let Some(query_only_scene) = self.query_scene()
            && let Some(other) = run_on(query_only_scene)
            && closest.is_none_or(|closest| other.distance() < closest.distance())
        {
            closest = Some(other);
        }
        if let Some(panic) = callback.panic {
            resume_unwind(panic);
        }
        closest
    }

    /// The first accepted shape along a ray with a unit `direction`: its collider's id, and the hit.
    ///
    /// `accept` is called with the collider id of each shape whose bounds the ray meets. `None` accepts every shape.
    pub fn ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        mask: QueryMask,
        accept: Option<&mut dyn FnMut(u32) -> bool>,
    ) -> Option<(u32, SurfaceHit)> {
        let px_origin = px_vec(origin);
        let px_direction = px_vec(direction);
        let flags = if accept.is_some() { BOTH_TREES | PxQueryFlags::Prefilter } else { BOTH_TREES };
        let mut accept_all = |_| true;
        let accept: &mut dyn FnMut(u32) -> bool = match accept {
            Some(accept) => accept,
            None => &mut accept_all,
        };
        let hit: PxRaycastHit = self.run_query(mask, flags, accept, |call| {
            // SAFETY: the pointers of `call` are valid during this closure, and have the layouts that PhysX expects.
            unsafe {
                PxSceneQuerySystemBase_raycast(
                    call.scene,
                    &px_origin,
                    &px_direction,
                    max_distance,
                    call.result.cast(),
                    HIT_FLAGS,
                    call.filter_data,
                    call.filter_callback,
                    null(),
                    SIMD_GUARD,
                );
            }
        })?;
        let touch = SurfaceHit::new(hit.distance, hit.position, hit.normal, origin, direction);
        // SAFETY: the shape and the actor of a hit are in the scene, and so are alive.
        unsafe { Some((collider_id(hit.shape, hit.actor), touch.on(PxShape_getGeometry(hit.shape), hit.faceIndex))) }
    }

    /// The first accepted shape that `convex` meets along a unit `direction`: its collider's id, and the hit.
    ///
    /// `accept` is called with the collider id of each shape whose bounds the sweep meets.
    pub fn sweep(
        &self,
        convex: &PosedGeometry<'_>,
        direction: Vec3,
        max_distance: f32,
        mask: QueryMask,
        accept: &mut dyn FnMut(u32) -> bool,
    ) -> Option<(u32, SurfaceHit)> {
        let px_direction = px_vec(direction);
        let inflation = 0.0;
        let hit: PxSweepHit = self.run_query(mask, BOTH_TREES | PxQueryFlags::Prefilter, accept, |call| {
            // SAFETY: the pointers of `call` are valid during this closure, and have the layouts that PhysX expects.
            // The geometry is alive for the lifetime of `convex`.
            unsafe {
                PxSceneQuerySystemBase_sweep(
                    call.scene,
                    convex.geometry,
                    &convex.pose,
                    &px_direction,
                    max_distance,
                    call.result.cast(),
                    HIT_FLAGS,
                    call.filter_data,
                    call.filter_callback,
                    null(),
                    inflation,
                    SIMD_GUARD,
                );
            }
        })?;
        let touch = SurfaceHit::new(hit.distance, hit.position, hit.normal, vec(convex.pose.p), direction);
        // SAFETY: the shape and the actor of a hit are in the scene, and so are alive.
        unsafe { Some((collider_id(hit.shape, hit.actor), touch.on(PxShape_getGeometry(hit.shape), hit.faceIndex))) }
    }

    /// Calls `visit` with the collider id of each shape whose bounds meet `region`, and maybe of some shapes near it.
    /// The order depends on earlier queries.
    pub fn visit(&self, region: Aabb, mask: QueryMask, visit: impl FnMut(u32)) {
        self.visit_among(QueryFlags::all(), region, mask, visit);
    }

    /// Like [`Self::visit`], for only the given kinds of actor.
    pub fn visit_among(&self, among: QueryFlags, region: Aabb, mask: QueryMask, mut visit: impl FnMut(u32)) {
        // PhysX skips the exact overlap test of a rejected shape, and goes on to the next.
        self.visit_until(among, region, mask, |id| {
            visit(id);
            false
        });
    }

    /// Like [`Self::visit_among`], but it stops early: at the first shape that truly overlaps `region` and for which
    /// `is_done` returns true.
    pub fn visit_until(&self, among: QueryFlags, region: Aabb, mask: QueryMask, mut is_done: impl FnMut(u32) -> bool) {
        let geometry = Geometry::cuboid((region.size() * 0.5).max(Vec3::splat(1e-6)));
        let region_box = geometry.at(&Transform::from_position(region.center()));
        let mut flags = PxQueryFlags::Prefilter | PxQueryFlags::AnyHit;
        flags.set(PxQueryFlags::Static, among.contains(QueryFlags::STATIC));
        flags.set(PxQueryFlags::Dynamic, among.contains(QueryFlags::MOVING));
        self.run_query::<PxOverlapHit>(mask, flags, &mut is_done, |call| {
            // SAFETY: the pointers of `call` are valid during this closure, and have the layouts that PhysX expects.
            // The geometry outlives the call.
            unsafe {
                PxSceneQuerySystemBase_overlap(
                    call.scene,
                    region_box.geometry,
                    &region_box.pose,
                    call.result.cast(),
                    call.filter_data,
                    call.filter_callback,
                    null(),
                    SIMD_GUARD,
                );
            }
        });
    }
}
