//! A PVD transport that cannot stall the step: PhysX writes to a buffer, and a thread of ours sends it on.

use std::ptr::from_ref;
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};

use physx_sys::PxPvdTransport;

use crate::outlet::Outlet;

/// Where the bytes go. With `None` they are dropped.
pub(super) fn outlet() -> MutexGuard<'static, Option<Outlet>> {
    static OUTLET: Mutex<Option<Outlet>> = Mutex::new(None);
    OUTLET.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The virtual methods of PxPvdTransport, in order. PhysX never calls the destructor that follows them.
#[repr(C)]
struct Methods {
    connect: extern "C" fn(&Transport) -> bool,
    disconnect: extern "C" fn(&Transport),
    is_connected: extern "C" fn(&Transport) -> bool,
    write: unsafe extern "C" fn(&Transport, *const u8, u32) -> bool,
    lock: extern "C" fn(&Transport) -> &Transport,
    unlock: extern "C" fn(&Transport),
    flush: extern "C" fn(&Transport),
    written: extern "C" fn(&Transport) -> u64,
    release: extern "C" fn(&Transport),
}

#[repr(C)]
struct Transport(&'static Methods);

/// Static, since PhysX keeps the pointer after it has disconnected.
static TRANSPORT: Transport = Transport(&Methods {
    connect: is_connected,
    disconnect: nothing,
    is_connected,
    write,
    // While PVD streams, `Access` lets only one thread into PhysX.
    lock: this,
    unlock: nothing,
    flush: nothing,
    written,
    release: nothing,
});

pub(super) fn transport() -> *mut PxPvdTransport {
    from_ref(&TRANSPORT).cast_mut().cast()
}

extern "C" fn is_connected(_: &Transport) -> bool {
    outlet().is_some()
}

/// Always succeeds: a lost viewer is noticed between steps, where PhysX can be told in good order.
unsafe extern "C" fn write(_: &Transport, bytes: *const u8, length: u32) -> bool {
    if let Some(outlet) = outlet().as_mut().filter(|_| length > 0) {
        // SAFETY: PhysX passes `length` readable bytes.
        outlet.write(unsafe { slice::from_raw_parts(bytes, length as usize) });
    }
    true
}

extern "C" fn written(_: &Transport) -> u64 {
    outlet().as_ref().map_or(0, Outlet::written)
}

extern "C" fn this(transport: &Transport) -> &Transport {
    transport
}

extern "C" fn nothing(_: &Transport) {}
