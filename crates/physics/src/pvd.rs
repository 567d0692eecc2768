//! Carries the PhysX Visual Debugger's stream to a socket or a file, on a thread of its own.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::PhysicsSystemConfig;
use crate::px::PvdLink;

/// The state of the stream to the PhysX Visual Debugger.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PvdStatus {
    /// The config names no port and no file.
    Off,
    /// Each step is being sent.
    Streaming,
    /// It never started or has ended, for this reason. The simulation goes on without it.
    Failed(String),
}

impl fmt::Display for PvdStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.write_str("off"),
            Self::Streaming => f.write_str("streaming"),
            Self::Failed(reason) => write!(f, "not streaming: {reason}"),
        }
    }
}

/// One system's part in the stream.
pub(crate) struct Pvd {
    link: Option<PvdLink>,
    pub status: PvdStatus,
}

impl Pvd {
    pub fn new(config: &PhysicsSystemConfig) -> Self {
        let mut pvd = Self { link: None, status: PvdStatus::Off };
        let link = match (&config.pvd_file, config.pvd_port) {
            (Some(path), _) => PvdLink::connect(|| {
                let outlet = create(path).and_then(|file| Outlet::new(file, None));
                outlet.map_err(|error| format!("{}: {error}", path.display()))
            }),
            (None, Some(port)) => PvdLink::connect(|| {
                let socket = connect(&config.pvd_host, port, Duration::from_millis(config.pvd_timeout.max(1).into()));
                let outlet = socket.and_then(|socket| Outlet::new(socket.try_clone()?, Some(socket)));
                outlet.map_err(|error| format!("no viewer at {}:{port}: {error}", config.pvd_host))
            }),
            (None, None) => return pvd,
        };
        match link {
            Ok(link) => (pvd.link, pvd.status) = (Some(link), PvdStatus::Streaming),
            Err(reason) => pvd.fail(reason),
        }
        pvd
    }

    /// Call it after each step.
    pub fn flush(&mut self) {
        if let Some(Err(reason)) = self.link.as_mut().map(PvdLink::flush) {
            self.fail(reason);
        }
    }

    fn fail(&mut self, reason: String) {
        tracing::warn!("PVD: {reason}; the simulation runs without it");
        (self.link, self.status) = (None, PvdStatus::Failed(reason));
    }
}

/// Replaces only an earlier stream.
fn create(path: &Path) -> io::Result<File> {
    const MAGIC: [u8; 4] = 837_150_850_u32.to_le_bytes();
    let mut start = Vec::new();
    if path.is_file() && File::open(path)?.take(4).read_to_end(&mut start)? > 0 && start != MAGIC {
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, "it is a file of another kind, and is left as it is"));
    }
    File::create(path)
}

fn connect(host: &str, port: u16, timeout: Duration) -> io::Result<TcpStream> {
    let addresses = match host.parse::<IpAddr>() {
        Ok(address) => vec![SocketAddr::new(address, port)],
        Err(_) => {
            // A name lookup has no timeout of its own.
            let (sender, found) = mpsc::channel();
            let name = host.to_owned();
            thread::Builder::new().spawn(move || sender.send((name, port).to_socket_addrs()))?;
            found.recv_timeout(timeout.max(PATIENCE)).map_err(|_| io::Error::from(io::ErrorKind::TimedOut))??.collect()
        }
    };
    let mut result = Err(io::ErrorKind::NotFound.into());
    for address in addresses {
        result = result.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    result
}

/// How far a viewer may fall behind, in bytes, before it is given up.
const BACKLOG: usize = 64 << 20;
const CHUNK: usize = 256 << 10;
/// The longest wait for a name lookup, or for a viewer to take the last bytes.
const PATIENCE: Duration = Duration::from_millis(500);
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
    fn new(mut sink: impl Write + Send + 'static, socket: Option<TcpStream>) -> io::Result<Self> {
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
