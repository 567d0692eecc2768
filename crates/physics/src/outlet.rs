//! Carries a stream of bytes to a socket or a file, on a thread of its own.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// How far a viewer may fall behind, in bytes, before it is given up.
const BACKLOG: usize = 64 << 20;
const CHUNK: usize = 256 << 10;
/// The longest wait for a name lookup, or for a viewer to take the last bytes.
pub(crate) const PATIENCE: Duration = Duration::from_millis(500);
/// The longest wait for a disk to make any progress.
const DISK_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Progress {
    queued: usize,
    error: Option<String>,
}

/// A bounded queue in front of a writer thread.
pub(crate) struct Outlet {
    buffer: Vec<u8>,
    written: u64,
    chunks: Sender<Vec<u8>>,
    progress: Arc<(Mutex<Progress>, Condvar)>,
    socket: Option<TcpStream>,
}

impl Outlet {
    pub fn new(mut sink: impl Write + Send + 'static, socket: Option<TcpStream>) -> io::Result<Self> {
        let (chunks, queue) = mpsc::channel::<Vec<u8>>();
        let progress = Arc::new((Mutex::new(Progress::default()), Condvar::new()));
        let shared = Arc::clone(&progress);
        thread::Builder::new().name("topple-pvd".to_owned()).spawn(move || {
            for chunk in queue {
                let result = sink.write_all(&chunk);
                let mut progress = shared.0.lock().unwrap_or_else(PoisonError::into_inner);
                progress.queued -= chunk.len();
                shared.1.notify_all();
                if let Err(error) = result {
                    progress.error = Some(format!("the stream was cut off: {error}"));
                    return;
                }
            }
        })?;
        Ok(Self { buffer: Vec::new(), written: 0, chunks, progress, socket })
    }

    pub fn written(&self) -> u64 {
        self.written
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.written += bytes.len() as u64;
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= CHUNK {
            // The flush after the step meets the same error.
            _ = self.flush();
        }
    }

    pub fn flush(&mut self) -> Result<(), String> {
        let chunk = std::mem::take(&mut self.buffer);
        // A file is worth waiting for, since a hole would spoil it. A viewer is not.
        let patience = if self.socket.is_some() { Duration::ZERO } else { DISK_PATIENCE };
        let mut progress = self.drain(BACKLOG, patience);
        if let Some(error) = &progress.error {
            return Err(error.clone());
        }
        progress.queued += chunk.len();
        self.chunks.send(chunk).map_err(|_| "the stream was cut off".to_owned())
    }

    /// Waits until at most `level` bytes are queued. Running out of patience ends the stream.
    fn drain(&self, level: usize, patience: Duration) -> MutexGuard<'_, Progress> {
        let progress = self.progress.0.lock().unwrap_or_else(PoisonError::into_inner);
        let behind = |progress: &mut Progress| progress.error.is_none() && progress.queued > level;
        let waited = self.progress.1.wait_timeout_while(progress, patience, behind);
        let (mut progress, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if behind(&mut progress) {
            progress.error = Some("the viewer has stalled".to_owned());
        }
        progress
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        _ = self.flush();
        drop(self.drain(0, if self.socket.is_some() { PATIENCE } else { DISK_PATIENCE }));
        if let Some(socket) = &self.socket {
            // It frees the thread from a write that would never end.
            _ = socket.shutdown(Shutdown::Both);
        }
    }
}
