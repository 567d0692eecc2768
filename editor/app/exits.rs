//! Writes the rescue file when the program ends with no chance to ask the user.

use std::cell::RefCell;

use crate::rescue::Rescuer;

/// Finishes the rescue file when it is dropped, which also happens during a panic.
pub(super) struct Guard(Rescuer);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.finish();
    }
}

thread_local! {
    /// When the display is lost, Xlib calls `exit` from inside the event loop. That does not unwind the stack, but it
    /// does drop thread-locals.
    static AT_EXIT: RefCell<Option<Guard>> = const { RefCell::new(None) };
}

/// Arranges for a rescue on panics, signals and `exit`. Call this on the event loop's thread.
pub(super) fn guard(rescuer: &Rescuer) -> Guard {
    AT_EXIT.set(Some(Guard(rescuer.clone())));
    #[cfg(unix)]
    if let Err(error) = signals::catch(rescuer.clone()) {
        tracing::warn!("a signal will end the editor without saving the last edits: {error}");
    }
    Guard(rescuer.clone())
}

#[cfg(unix)]
mod signals {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    use crate::rescue::Rescuer;

    /// A bit mask of the signals that are already ignored or caught: `nohup` ignores SIGHUP, and a game may have its
    /// own handlers. Only Linux reports this; elsewhere the mask is empty.
    fn non_fatal_signals() -> u64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let masks = status.lines().filter_map(|line| line.strip_prefix("SigIgn:").or(line.strip_prefix("SigCgt:")));
        masks.filter_map(|mask| u64::from_str_radix(mask.trim(), 16).ok()).fold(0, |all, mask| all | mask)
    }

    /// Handles the signals on a separate thread, so that it works even while a game's tick hangs.
    pub fn catch(rescuer: Rescuer) -> std::io::Result<()> {
        let non_fatal_signals = non_fatal_signals();
        let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
        let wait = move || {
            for signal in signals.forever() {
                if non_fatal_signals & (1 << (signal - 1)) != 0 {
                    rescuer.flush();
                } else {
                    rescuer.finish();
                    _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            }
        };
        std::thread::Builder::new().name("topple-signals".to_owned()).spawn(wait).map(drop)
    }
}
