//! Connects a system to the PhysX Visual Debugger.

use std::fs::File;
use std::io;
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

use crate::outlet::{BackgroundWriter, NETWORK_TIMEOUT};
use crate::px::PvdLink;
use crate::{PhysicsSystemConfig, disk};

/// The state of the stream to the PhysX Visual Debugger.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PvdStatus {
    /// The config names no port and no file.
    Off,
    /// Each step is being sent.
    Streaming,
    /// The stream never started or has ended, for the given reason. The simulation goes on without it.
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

/// One system's connection to the stream, which all systems of a process share.
pub(crate) struct Pvd {
    link: Option<PvdLink>,
    pub status: PvdStatus,
}

impl Pvd {
    pub fn new(config: &PhysicsSystemConfig) -> Self {
        let mut pvd = Self { link: None, status: PvdStatus::Off };
        let link = match (&config.pvd_file, config.pvd_port) {
            (Some(path), _) => PvdLink::connect(|| {
                let outlet = create(path).and_then(|file| BackgroundWriter::new(file, None));
                outlet.map_err(|error| format!("{}: {error}", path.display()))
            }),
            (None, Some(port)) => PvdLink::connect(|| {
                let socket = connect(&config.pvd_host, port, Duration::from_millis(config.pvd_timeout.max(1).into()));
                let outlet = socket.and_then(|socket| BackgroundWriter::new(socket.try_clone()?, Some(socket)));
                outlet.map_err(|error| format!("no viewer at {}:{port}: {error}", config.pvd_host))
            }),
            (None, None) => return pvd,
        };
        match link {
            Ok(link) => {
                pvd.link = Some(link);
                pvd.status = PvdStatus::Streaming;
            }
            Err(reason) => pvd.fail(reason),
        }
        pvd
    }

    /// Sends what PhysX has buffered. Call this after each step.
    pub fn flush(&mut self) {
        if let Some(Err(reason)) = self.link.as_mut().map(PvdLink::flush) {
            self.fail(reason);
        }
    }

    fn fail(&mut self, reason: String) {
        tracing::warn!("PVD: {reason}; the simulation runs without it");
        self.link = None;
        self.status = PvdStatus::Failed(reason);
    }
}

/// Creates the file for a stream. An existing file is overwritten only if it is empty or holds an earlier stream.
fn create(path: &Path) -> io::Result<File> {
    disk::check_contents(path, disk::Kind::PVD)?;
    File::create(path)
}

/// Connects to the first address of `host` that answers within `timeout`.
fn connect(host: &str, port: u16, timeout: Duration) -> io::Result<TcpStream> {
    let addresses = match host.parse::<IpAddr>() {
        Ok(address) => vec![SocketAddr::new(address, port)],
        Err(_) => {
            // A name lookup has no timeout of its own, so it runs on another thread.
            let (sender, receiver) = mpsc::channel();
            let name = host.to_owned();
            thread::Builder::new().spawn(move || sender.send((name, port).to_socket_addrs()))?;
            let lookup = receiver
                .recv_timeout(timeout.max(NETWORK_TIMEOUT))
                .map_err(|_| io::Error::from(io::ErrorKind::TimedOut))?;
            lookup?.collect()
        }
    };
    let mut result = Err(io::ErrorKind::NotFound.into());
    for address in addresses {
        result = result.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    result
}
