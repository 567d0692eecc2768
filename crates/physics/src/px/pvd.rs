//! The process's one connection to the PhysX Visual Debugger (PVD).

use std::sync::atomic::Ordering;

use physx_sys::{PxPvd_connect_mut, PxPvd_disconnect_mut, PxPvdInstrumentationFlags};

use super::runtime::{Access, STREAMING, runtime};
use super::transport::{outlet, transport};
use crate::outlet::BackgroundWriter;

/// A connection that streams every scene of the process until it is dropped.
/// The thread that creates or drops it must not hold an [`Access`].
pub(crate) struct PvdLink(());

impl PvdLink {
    /// Starts streaming to the outlet that `open` returns. If another link exists, this fails without calling `open`.
    pub fn connect(open: impl FnOnce() -> Result<BackgroundWriter, String>) -> Result<Self, String> {
        let pvd = runtime().map(|runtime| runtime.pvd).filter(|pvd| !pvd.is_null()).ok_or("PhysX has no PVD")?;
        let _access = Access::exclusive();
        if STREAMING.load(Ordering::Relaxed) {
            return Err("another system of this process has the one connection, which shows this scene too".to_owned());
        }
        *outlet() = Some(open()?);
        // SAFETY: no other thread is in PhysX, and the transport is static.
        if !unsafe { PxPvd_connect_mut(pvd, transport(), PxPvdInstrumentationFlags::Debug) } {
            *outlet() = None;
            return Err("PhysX refused the connection".to_owned());
        }
        STREAMING.store(true, Ordering::Relaxed);
        Ok(Self(()))
    }

    /// Passes the buffered bytes to the sending thread. An error says why the stream has ended.
    pub fn flush(&mut self) -> Result<(), String> {
        outlet().as_mut().map_or(Ok(()), BackgroundWriter::flush)
    }
}

impl Drop for PvdLink {
    fn drop(&mut self) {
        let access = Access::exclusive();
        if let Some(runtime) = runtime() {
            // SAFETY: no other thread is in PhysX, and the PVD is connected.
            unsafe { PxPvd_disconnect_mut(runtime.pvd) };
        }
        STREAMING.store(false, Ordering::Relaxed);
        let closing_outlet = outlet().take();
        // The lock is released first, so that other systems need not wait while the last bytes are sent.
        drop(access);
        drop(closing_outlet);
    }
}
