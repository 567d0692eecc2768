//! What PhysX calls back during a step: contact modification, touches, contact reports and sleep.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{NonNull, from_mut, null, null_mut};
use std::slice;

use glam::Vec3;
use physx_sys::*;

use super::ContactPatch;
use super::convert::{id, vec};
use super::geometry::original_triangle_index;
use super::shape::collider_id;

/// Called on any thread, for each pair of which one side wants to be modified. It may query the scene, as it was
/// before the step.
pub(crate) type Modify<'a> = &'a (dyn Fn(&mut ContactPatch<'_>) + Sync);

/// The contact between two shapes in one step.
#[derive(Clone, Copy)]
pub(crate) struct Report {
    pub a: u32,
    pub b: u32,
    /// The total impulse along the normal.
    pub impulse: f32,
    /// The mean of the contact points, weighted by impulse.
    pub point: Vec3,
    /// From `a` to `b`.
    pub normal: Vec3,
    /// How fast the two were closing along the normal, in m/s. PhysX does not say, and leaves it zero.
    pub speed: f32,
    /// The triangle at the deepest point, if either shape is triangles.
    pub triangle: Option<u32>,
}

impl Report {
    /// The same contact, with the lower id as `a`.
    pub fn with_lower_id_first(self) -> Self {
        if self.a > self.b { Self { a: self.b, b: self.a, normal: -self.normal, ..self } } else { self }
    }

    /// The sum of two reports of the same colliders, at least one of which has an impulse.
    pub fn merged(self, other: &Self) -> Self {
        let impulse = self.impulse + other.impulse;
        let weight = other.impulse / impulse;
        Self {
            impulse,
            point: self.point.lerp(other.point, weight),
            normal: self.normal.lerp(other.normal, weight).normalize_or(self.normal),
            ..self
        }
    }
}

/// A pair of shapes that has begun or ceased to touch.
#[derive(Clone, Copy)]
pub(crate) struct TouchChange {
    pub colliders: [u32; 2],
    pub began: bool,
}

/// The lists that a step adds to.
pub(crate) struct Results<'a> {
    /// A report for each touching pair of shapes of which one side asks for reports.
    pub reports: &'a mut Vec<Report>,
    pub touches: &'a mut Vec<TouchChange>,
    /// The actors that fell asleep or woke.
    pub sleep_changes: &'a mut Vec<u32>,
    /// The dynamic actors that moved.
    pub active: &'a mut Vec<u32>,
}

/// The callback objects of one scene, at a fixed address.
pub(super) struct Callbacks {
    shared: NonNull<Shared>,
    events: *mut PxSimulationEventCallback,
}

/// The vtable of a PxContactModifyCallback. It has one method before its destructor, which PhysX never calls.
type Modifier = &'static [unsafe extern "C" fn(*const c_void, *mut PxContactModifyPair, u32); 1];

/// To PhysX this is a PxContactModifyCallback. The two pointers are null between calls.
#[repr(C)]
struct Shared {
    vtable: Modifier,
    modify: *const c_void,
    /// A [`Results`].
    results: *mut c_void,
}

impl Callbacks {
    pub fn new() -> Self {
        let shared = Shared { vtable: &[on_modify], modify: null(), results: null_mut() };
        let shared = NonNull::from(Box::leak(Box::new(shared)));
        let info = SimulationEventCallbackInfo {
            collision_callback: Some(on_contact),
            collision_user_data: shared.as_ptr().cast(),
            wake_sleep_callback: Some(on_sleep),
            wake_sleep_user_data: shared.as_ptr().cast(),
            ..SimulationEventCallbackInfo::default()
        };
        // SAFETY: the callee copies `info`.
        Self { shared, events: unsafe { create_simulation_event_callbacks(&info) } }
    }

    /// The scene must be released before `self` is dropped.
    pub fn install(&self, desc: &mut PxSceneDesc) {
        desc.simulationEventCallback = self.events;
        desc.contactModifyCallback = self.shared.as_ptr().cast();
    }

    /// Routes contact modification to `modify` while `work` runs. The caller has the scene to itself.
    pub fn modifying(&self, modify: Modify<'_>, work: impl FnOnce()) {
        let shared = self.shared.as_ptr();
        // SAFETY: no step is running, so nothing else reads the field. `modify` outlives the pointer to it.
        unsafe {
            (*shared).modify = (&raw const modify).cast();
            work();
            (*shared).modify = null();
        }
    }

    /// Has PhysX's events added to `results` while `work` runs.
    pub fn reporting(&mut self, results: &mut Results<'_>, work: impl FnOnce()) {
        let shared = self.shared.as_ptr();
        // SAFETY: as in `modifying`.
        unsafe {
            (*shared).results = from_mut(results).cast();
            work();
            (*shared).results = null_mut();
        }
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        // SAFETY: we made both, and the scene that used them is gone.
        unsafe {
            destroy_simulation_event_callbacks(self.events);
            drop(Box::from_raw(self.shared.as_ptr()));
        }
    }
}

unsafe extern "C" fn on_modify(this: *const c_void, pairs: *mut PxContactModifyPair, count: u32) {
    let shared: *const Shared = this.cast();
    // SAFETY: PhysX calls this only inside `modifying`, with `count` pairs of live shapes that no other thread has.
    unsafe {
        let modify = *(*shared).modify.cast::<Modify<'_>>();
        for index in 0..count as usize {
            modify(&mut ContactPatch::new(&mut *pairs.add(index)));
        }
    }
}

unsafe extern "C" fn on_contact(
    shared: *mut c_void,
    header: *const PxContactPairHeader,
    pairs: *const PxContactPair,
    count: u32,
) {
    let removed = PxContactPairFlags::RemovedShape0 | PxContactPairFlags::RemovedShape1;
    // SAFETY: PhysX calls this on the stepping thread with `count` pairs. A shape and its actor are read only
    // if the shape is not marked as removed.
    unsafe {
        let Some(results) = (*shared.cast::<Shared>()).results.cast::<Results<'_>>().as_mut() else { return };
        for pair in (0..count as usize).map(|index| &*pairs.add(index)).filter(|pair| !pair.flags.intersects(removed)) {
            let colliders = [0, 1].map(|side| collider_id(pair.shapes[side], (*header).actors[side].cast()));
            if pair.events.contains(PxPairFlags::NotifyTouchFound) {
                results.touches.push(TouchChange { colliders, began: true });
            }
            if pair.events.contains(PxPairFlags::NotifyTouchLost) {
                results.touches.push(TouchChange { colliders, began: false });
            }
            if pair.contactCount > 0 {
                results.reports.extend(report(pair, colliders));
            }
        }
    }
}

/// # Safety
/// The pair must be one that PhysX has passed to a callback which is still running, and its shapes must be alive.
unsafe fn report(pair: &PxContactPair, [a, b]: [u32; 2]) -> Option<Report> {
    // PhysX makes at most 64 points for a pair of shapes.
    let mut buffer = [const { MaybeUninit::<PxContactPairPoint>::uninit() }; 64];
    // SAFETY: the caller's promise. Only the points that were written are read.
    unsafe {
        let written = PxContactPair_extractContacts(pair, buffer.as_mut_ptr().cast(), buffer.len() as u32);
        let points: &[PxContactPairPoint] = slice::from_raw_parts(buffer.as_ptr().cast(), written as usize);
        let deepest = points.iter().min_by(|a, b| a.separation.total_cmp(&b.separation))?;
        // Only a mesh's side has an index.
        let face = deepest.internalFaceIndex0.min(deepest.internalFaceIndex1);
        let mut meshes = pair.shapes.iter().filter(|_| face != u32::MAX);
        let triangle = meshes.find_map(|&shape| original_triangle_index(PxShape_getGeometry(shape), face));
        Some(Report { triangle, ..summarise(a, b, points)? })
    }
}

fn summarise(a: u32, b: u32, points: &[PxContactPairPoint]) -> Option<Report> {
    let first = points.first()?;
    // PhysX's normals point from its second shape to its first.
    let mut report = Report {
        a,
        b,
        impulse: 0.0,
        point: vec(first.position),
        normal: -vec(first.normal),
        speed: 0.0,
        triangle: None,
    };
    let mut shift = Vec3::ZERO;
    let mut push = Vec3::ZERO;
    for point in points {
        let impulse = vec(point.impulse).dot(vec(point.normal)).abs();
        report.impulse += impulse;
        shift += (vec(point.position) - report.point) * impulse;
        push -= vec(point.normal) * impulse;
    }
    if report.impulse > 0.0 {
        report.point += shift / report.impulse;
        report.normal = push.normalize_or(report.normal);
    }
    Some(report)
}

unsafe extern "C" fn on_sleep(shared: *mut c_void, actors: *const *const PxActor, count: u32, _waking: bool) {
    // SAFETY: PhysX calls this on the stepping thread with `count` actors that are in the scene.
    unsafe {
        let Some(results) = (*shared.cast::<Shared>()).results.cast::<Results<'_>>().as_mut() else { return };
        results.sleep_changes.extend((0..count as usize).map(|index| id((**actors.add(index)).userData)));
    }
}
