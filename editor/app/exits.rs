//! Rescues unsaved work at each end of the program that leaves no chance to ask.

use std::cell::RefCell;

use crate::rescue::Rescuer;

/// Finishes the rescue when it is dropped, as it is in a panic too.
pub(super) struct Guard(Rescuer);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.finish();
    }
}

thread_local! {
    /// When its display goes, Xlib calls `exit` from within the loop. That unwinds nothing, but it does drop the
    /// thread's locals.
    static AT_EXIT: RefCell<Option<Guard>> = const { RefCell::new(None) };
}

/// Call it on the thread of the window's loop.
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

    /// A bit for each signal that would not have ended the program: `nohup` ignores one, and a game may catch its
    /// own. Only Linux tells.
    fn survived() -> u64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let masks = status.lines().filter_map(|line| line.strip_prefix("SigIgn:").or(line.strip_prefix("SigCgt:")));
        masks.filter_map(|mask| u64::from_str_radix(mask.trim(), 16).ok()).fold(0, |all, mask| all | mask)
    }

    /// On a thread of its own, so that it works while a game's tick hangs.
    pub fn catch(rescuer: Rescuer) -> std::io::Result<()> {
        let survived = survived();
        let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
        let wait = move || {
            for signal in signals.forever() {
                if survived & (1 << (signal - 1)) != 0 {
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
