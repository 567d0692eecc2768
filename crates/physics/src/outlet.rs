//! Writes a stream of bytes to a socket or a file, on a thread of its own.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// The most bytes that may wait for the writer thread. It bounds the memory that a slow viewer can cost.
const MAX_QUEUED_BYTES: usize = 64 << 20;
/// How many bytes are gathered before they go to the writer thread, so that PhysX's many small writes take no lock.
const CHUNK_BYTES: usize = 256 << 10;
/// The longest wait for a host name lookup, or for a viewer to take the last bytes. The game waits too, so it is short.
pub(crate) const NETWORK_TIMEOUT: Duration = Duration::from_millis(500);
/// The longest wait for a disk to catch up. It is long, since a capture with a gap cannot be read.
const DISK_TIMEOUT: Duration = Duration::from_secs(10);

/// The state of the writer thread.
#[derive(Default)]
struct Progress {
    /// The bytes that have been sent to the thread and are not yet written.
    queued_bytes: usize,
    /// Why the stream has ended, if it has.
    error: Option<String>,
}

#[derive(Default)]
struct Shared {
    progress: Mutex<Progress>,
    /// Signalled after each chunk that the thread has handled.
    progress_changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A bounded queue in front of a writer thread.
pub(crate) struct BackgroundWriter {
    /// The bytes that have not yet been sent to the thread.
    buffer: Vec<u8>,
    total_bytes: u64,
    chunks: Sender<Vec<u8>>,
    shared: Arc<Shared>,
    socket: Option<TcpStream>,
}

/// The writer thread. It runs until the outlet is dropped or a write fails.
fn write_chunks(chunks: Receiver<Vec<u8>>, mut sink: impl Write, shared: &Shared) {
    for chunk in chunks {
        let result = sink.write_all(&chunk);
        let mut progress = shared.lock();
        progress.queued_bytes -= chunk.len();
        shared.progress_changed.notify_all();
        if let Err(error) = result {
            progress.error = Some(format!("the stream was cut off: {error}"));
            return;
        }
    }
}

impl BackgroundWriter {
    /// Starts a thread that writes to `sink`. If the sink is a socket, `socket` is a second handle to it.
    pub fn new(sink: impl Write + Send + 'static, socket: Option<TcpStream>) -> io::Result<Self> {
        let (chunks, receiver) = mpsc::channel();
        let shared = Arc::new(Shared::default());
        let thread_shared = Arc::clone(&shared);
        thread::Builder::new()
            .name("topple-pvd".to_owned())
            .spawn(move || write_chunks(receiver, sink, &thread_shared))?;
        Ok(Self { buffer: Vec::new(), total_bytes: 0, chunks, shared, socket })
    }

    /// The number of bytes that [`Self::write`] has been given.
    pub fn written(&self) -> u64 {
        self.total_bytes
    }

    /// Appends bytes to the stream. A failure is reported by the next [`Self::flush`].
    pub fn write(&mut self, bytes: &[u8]) {
        self.total_bytes += bytes.len() as u64;
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= CHUNK_BYTES {
            _ = self.flush();
        }
    }

    /// Sends the buffered bytes to the writer thread. The error says why the stream has ended.
    pub fn flush(&mut self) -> Result<(), String> {
        let chunk = std::mem::take(&mut self.buffer);
        // A slow disk is waited for. A slow viewer is disconnected, so that it cannot stall the game.
        let timeout = if self.socket.is_some() { Duration::ZERO } else { DISK_TIMEOUT };
        let mut progress = self.wait_for_queue(MAX_QUEUED_BYTES, timeout);
        if let Some(error) = &progress.error {
            return Err(error.clone());
        }
        progress.queued_bytes += chunk.len();
        self.chunks.send(chunk).map_err(|_| "the stream was cut off".to_owned())
    }

    /// Waits until at most `max_bytes` are queued. If the timeout passes first, the stream ends with an error.
    fn wait_for_queue(&self, max_bytes: usize, timeout: Duration) -> MutexGuard<'_, Progress> {
        let is_behind = |progress: &mut Progress| progress.error.is_none() && progress.queued_bytes > max_bytes;
        let waited = self.shared.progress_changed.wait_timeout_while(self.shared.lock(), timeout, is_behind);
        let (mut progress, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if is_behind(&mut progress) {
            progress.error = Some("the viewer has stalled".to_owned());
        }
        progress
    }
}

impl Drop for BackgroundWriter {
    fn drop(&mut self) {
        _ = self.flush();
        let timeout = if self.socket.is_some() { NETWORK_TIMEOUT } else { DISK_TIMEOUT };
        drop(self.wait_for_queue(0, timeout));
        if let Some(socket) = &self.socket {
            // This releases the writer thread if it is blocked on a viewer that has stopped reading.
            _ = socket.shutdown(Shutdown::Both);
        }
    }
}
