//! The filter shader and the contact reports.

use std::ffi::c_void;
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

use physx_sys::*;

/// The bit in a shape's first filter word that turns on its contact reports.
pub const EVENTS: u32 = 1;

/// What physx-sys's filter trampoline expects as the scene's constant block.
#[repr(C)]
struct ShaderBlock {
    shader: SimulationFilterShader,
    call_default_first: bool,
}

static BLOCK: ShaderBlock = ShaderBlock { shader: filter, call_default_first: false };

/// A scene's event callback and its event count. It must outlive the scene.
pub struct Callbacks {
    events: Box<AtomicUsize>,
    handle: *mut PxSimulationEventCallback,
}

impl Callbacks {
    /// # Safety
    /// Topple must have made a scene already: physx-sys keeps the first shader that it is given for the whole
    /// process, and that has to be Topple's.
    pub unsafe fn install(desc: &mut PxSceneDesc) -> Self {
        let events = Box::new(AtomicUsize::new(0));
        let info = SimulationEventCallbackInfo {
            collision_callback: Some(on_contact),
            collision_user_data: (&raw const *events).cast_mut().cast(),
            ..Default::default()
        };
        // SAFETY: physx-sys copies `info`, and the counter is boxed, so it stays where it is.
        let handle = unsafe {
            enable_custom_filter_shader(desc, filter, 0);
            create_simulation_event_callbacks(&info)
        };
        desc.filterShaderData = (&raw const BLOCK).cast();
        desc.filterShaderDataSize = size_of::<ShaderBlock>() as u32;
        desc.simulationEventCallback = handle;
        Self { events, handle }
    }

    pub fn events(&self) -> usize {
        self.events.load(Ordering::Relaxed)
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        // SAFETY: the handle was created in `install`, and its scene has been released.
        unsafe { destroy_simulation_event_callbacks(self.handle) }
    }
}

unsafe extern "C" fn filter(info: *mut FilterShaderCallbackInfo) -> PxFilterFlags {
    // SAFETY: the trampoline passes its own local, which points at the pair's flags.
    let (info, flags) = unsafe { (&*info, &mut *(*info).pairFlags) };
    *flags = PxPairFlags::ContactDefault;
    if (info.filterData0.word0 | info.filterData1.word0) & EVENTS != 0 {
        // A contact begins at its first impulse, which can come steps after PhysX has found it.
        *flags |= PxPairFlags::NotifyTouchFound | PxPairFlags::NotifyTouchPersists | PxPairFlags::NotifyContactPoints;
        *flags |= PxPairFlags::NotifyTouchLost;
    }
    PxFilterFlags::empty()
}

/// Reads the points of each report, and counts the reports of a touch found or lost.
unsafe extern "C" fn on_contact(
    events: *mut c_void,
    _: *const PxContactPairHeader,
    pairs: *const PxContactPair,
    pair_count: u32,
) {
    let mut points = [MaybeUninit::<PxContactPairPoint>::uninit(); 16];
    // SAFETY: PhysX passes `pair_count` pairs and the counter from `install`, and writes no more points than fit.
    unsafe {
        for pair in (0..pair_count as usize).map(|index| &*pairs.add(index)) {
            PxContactPair_extractContacts(pair, points.as_mut_ptr().cast(), points.len() as u32);
            black_box(&points);
            if !pair.events.contains(PxPairFlags::NotifyTouchPersists) {
                (*events.cast::<AtomicUsize>()).fetch_add(1, Ordering::Relaxed);
            }
        }
    }
}
