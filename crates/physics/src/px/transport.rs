//! A PVD transport that cannot stall the step: PhysX writes to a buffer, and another thread sends the bytes.

use std::ptr::from_ref;
use std::slice;
use std::sync::{Mutex, MutexGuard, PoisonError};

use physx_sys::PxPvdTransport;

use crate::outlet::BackgroundWriter;

/// Locks the outlet that PhysX writes to. While it is `None`, the bytes are dropped.
pub(super) fn outlet() -> MutexGuard<'static, Option<BackgroundWriter>> {
    static OUTLET: Mutex<Option<BackgroundWriter>> = Mutex::new(None);
    OUTLET.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The virtual methods of PxPvdTransport, in order. PhysX never calls the destructor that follows them.
#[repr(C)]
struct TransportVtable {
    connect: extern "C" fn(&Transport) -> bool,
    disconnect: extern "C" fn(&Transport),
    is_connected: extern "C" fn(&Transport) -> bool,
    write: unsafe extern "C" fn(&Transport, *const u8, u32) -> bool,
    lock: extern "C" fn(&Transport) -> &Transport,
    unlock: extern "C" fn(&Transport),
    flush: extern "C" fn(&Transport),
    bytes_written: extern "C" fn(&Transport) -> u64,
    release: extern "C" fn(&Transport),
}

/// Our implementation of PxPvdTransport. Its only state is the static [`outlet`].
#[repr(C)]
struct Transport(&'static TransportVtable);

/// This is static because PhysX keeps the pointer after it has disconnected.
static TRANSPORT: Transport = Transport(&TransportVtable {
    connect: is_connected,
    disconnect: do_nothing,
    is_connected,
    write,
    // No lock is needed: while PVD streams, `Access` lets only one thread into PhysX.
    lock: return_self,
    unlock: do_nothing,
    flush: do_nothing,
    bytes_written,
    release: do_nothing,
});

/// The transport to pass to PhysX.
pub(super) fn transport() -> *mut PxPvdTransport {
    from_ref(&TRANSPORT).cast_mut().cast()
}

extern "C" fn is_connected(_: &Transport) -> bool {
    outlet().is_some()
}

/// Always reports success. A lost viewer is noticed between steps, when PhysX can be disconnected safely.
unsafe extern "C" fn write(_: &Transport, bytes: *const u8, length: u32) -> bool {
    if let Some(outlet) = outlet().as_mut().filter(|_| length > 0) {
        // SAFETY: PhysX passes `length` readable bytes.
        outlet.write(unsafe { slice::from_raw_parts(bytes, length as usize) });
    }
    true
}

extern "C" fn bytes_written(_: &Transport) -> u64 {
    outlet().as_ref().map_or(0, BackgroundWriter::written)
}

extern "C" fn return_self(transport: &Transport) -> &Transport {
    transport
}

extern "C" fn do_nothing(_: &Transport) {}
