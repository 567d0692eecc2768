//! The frame around every stored file: a magic word, a version, and checksummed blocks.

use std::fs::File;
use std::path::Path;

use glam::Vec3;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::payload::{self, Payload, Unreadable};
use crate::geometry::stored::{FullHeightfield, MeshLibrary};
use crate::{Decomposition, Error, Invalid, Mesh, disk};

/// A new field, component or feature needs no new version: only a change to what an old one means does.
const VERSION: u32 = 2;
/// The largest file that is read or written, in bytes.
pub(super) const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Save,
    Recording,
    Decomposition,
}

impl Kind {
    pub const fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Save => disk::SAVE_MAGIC,
            Self::Recording => disk::RECORDING_MAGIC,
            Self::Decomposition => disk::HULLS_MAGIC,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Save => "save",
            Self::Recording => "recording",
            Self::Decomposition => "decomposition",
        }
    }
}

/// The first byte of each block.
pub(super) mod block {
    pub const BUILD: u8 = 1;
    pub const MESH: u8 = 2;
    pub const SNAPSHOT: u8 = 3;
    pub const FRAME: u8 = 4;
    /// The last block of a file that was written at once.
    pub const END: u8 = 5;
    pub const STATE: u8 = 6;
    pub const CUT: u8 = 7;
    pub const HEIGHTS: u8 = 8;
    pub const LEFT_OUT: u8 = 9;
    /// The first kind that this release does not know.
    pub const UNKNOWN: u8 = 10;
    /// A reader skips the kinds from here up that it does not know.
    pub const OPTIONAL: u8 = 128;
}

/// What must be equal for a run to repeat bit for bit.
pub(super) fn this_build() -> String {
    let (version, arch, os) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, std::env::consts::OS);
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    format!("Topple {version} ({profile}) with PhysX 5.1.3 on {arch} {os}, {}", cpu())
}

/// PhysX uses approximate instructions whose last bits differ between makers.
#[cfg(target_arch = "x86_64")]
fn cpu() -> String {
    let id = std::arch::x86_64::__cpuid(0);
    let maker = [id.ebx, id.edx, id.ecx].map(u32::to_le_bytes);
    format!(
        "{}{}",
        String::from_utf8_lossy(maker.as_flattened()),
        if cfg!(target_feature = "fma") { " with FMA" } else { "" }
    )
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu() -> String {
    "any CPU".to_owned()
}

/// Makes the bytes of a file, block by block.
pub(super) struct Packer {
    pub bytes: Vec<u8>,
    payload: Vec<u8>,
    /// The ids of the meshes that have been written, and of those whose hulls have been written.
    meshes: FxHashSet<u64>,
    cuts: FxHashSet<u64>,
}

/// A mesh's points and triangles.
type Points = (Vec<Vec3>, Vec<[u32; 3]>);

fn points(mesh: &Mesh) -> (&[Vec3], &[[u32; 3]]) {
    (mesh.positions(), mesh.triangles())
}

impl Packer {
    pub fn new(kind: Kind) -> Self {
        let bytes = [&kind.magic()[..], &VERSION.to_le_bytes()].concat();
        let mut packer = Self { bytes, payload: Vec::new(), meshes: FxHashSet::default(), cuts: FxHashSet::default() };
        packer.block(block::BUILD, &this_build());
        packer
    }

    /// Leaves these meshes out of the file, since its reader will have them.
    pub fn leave_out(&mut self, meshes: &MeshLibrary) {
        self.meshes.extend(meshes.0.keys());
    }

    /// Adds a block, after the meshes that it is the first to name, and the hulls that they have been cut into.
    pub fn block(&mut self, kind: u8, value: &impl Serialize) {
        let (mut payload, mut named) = (std::mem::take(&mut self.payload), MeshLibrary::default());
        payload.clear();
        payload::write(value, &mut named, &mut payload);
        for (id, mesh) in named.0 {
            if self.meshes.insert(id) {
                match named.1.get(&id) {
                    Some(terrain) => self.block(block::HEIGHTS, &(id, FullHeightfield::of(terrain))),
                    None => self.block(block::MESH, &(id, points(&mesh))),
                }
            }
            if let Some(Some(parts)) = mesh.prepared().decomposition.get()
                && self.cuts.insert(id)
            {
                self.block(block::CUT, &(id, parts.hulls().iter().map(points).collect::<Vec<_>>()));
            }
        }
        frame(&mut self.bytes, kind, &payload);
        self.payload = payload;
    }
}

const HEAD: usize = 13;

/// The head has a checksum of its own, so that a damaged length is not taken for a file that was cut short.
fn frame(bytes: &mut Vec<u8>, kind: u8, payload: &[u8]) {
    let start = bytes.len();
    bytes.push(kind);
    bytes.extend((payload.len() as u32).to_le_bytes());
    bytes.extend(crc32fast::hash(payload).to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes[start..]).to_le_bytes());
    bytes.extend_from_slice(payload);
}

/// The facts about a file that are not in its blocks' payloads.
pub(super) struct Unpacked {
    pub build: String,
    /// Whether the file ends in the middle of a block.
    pub cut_short: bool,
}

/// Calls `visit` with each whole block other than the build, the meshes and the optional ones. `meshes` are those that
/// the file need not hold.
pub(super) fn unpack(
    bytes: &[u8],
    kind: Kind,
    mut meshes: MeshLibrary,
    mut visit: impl FnMut(u8, Payload<'_>) -> Result<(), Unreadable>,
) -> Result<Unpacked, Error> {
    let name = kind.name();
    let Some(rest) = bytes.strip_prefix(kind.magic()) else {
        let other = [Kind::Save, Kind::Recording, Kind::Decomposition]
            .into_iter()
            .find(|other| bytes.starts_with(other.magic()));
        let hint = other.map(|other| format!(" but a {}", other.name())).unwrap_or_default();
        return Err(Error::format(format!("this is not a Topple {name}{hint}")));
    };
    let (version, mut rest) = rest.split_first_chunk().ok_or_else(|| damaged(kind, "it ends too soon"))?;
    let version = u32::from_le_bytes(*version);
    match version {
        1..=VERSION => {}
        0 => return Err(damaged(kind, "its version is 0")),
        newer => {
            return Err(Error::format(format!(
                "the {name} has format version {newer}, from a newer Topple; this one reads up to {VERSION}"
            )));
        }
    }
    let mut build = String::new();
    let mut room = MAX_FILE_BYTES as usize + bytes.len().saturating_mul(16);
    while let Some((head, tail)) = rest.split_first_chunk::<HEAD>() {
        let word = |at: usize| u32::from_le_bytes([head[at], head[at + 1], head[at + 2], head[at + 3]]);
        let bad_sum = || damaged(kind, &format!("the checksum at byte {} is wrong", bytes.len() - rest.len()));
        // After a power cut, a file may end in zeros that were never written.
        let is_blank = |tail: &[u8]| !tail.is_empty() && tail.iter().all(|&byte| byte == 0);
        if crc32fast::hash(&head[..9]) != word(9) {
            if is_blank(tail) {
                break;
            }
            return Err(bad_sum());
        }
        let Some((payload, tail)) = tail.split_at_checked(word(1) as usize) else { break };
        if crc32fast::hash(payload) != word(5) {
            if is_blank(tail) {
                break;
            }
            return Err(bad_sum());
        }
        let payload = Payload { version, bytes: payload, meshes: &mut meshes, room: &mut room };
        let read = match head[0] {
            block::BUILD => payload.read().map(|text| build = text),
            block::MESH => payload.read().and_then(|(id, points)| {
                meshes.0.insert(id, mesh(points)?);
                Ok(())
            }),
            block::HEIGHTS => payload.read_named().and_then(|(id, heights): (u64, FullHeightfield)| {
                let terrain = heights.build()?;
                meshes.0.insert(id, terrain.mesh().clone());
                meshes.1.insert(id, terrain);
                Ok(())
            }),
            block::CUT => read_cut(payload),
            block::OPTIONAL.. => Ok(()),
            newer @ block::UNKNOWN.. => Err(Unreadable::Newer(format!("an unknown block, of kind {newer}"))),
            other => visit(other, payload),
        };
        read.map_err(|why| match why {
            Unreadable::Damaged(why) => damaged(kind, &why),
            Unreadable::Scenery => Error::format(format!(
                "the {name} leaves out scenery that is not here; read it with `from_bytes_with` and that of the same level"
            )),
            Unreadable::Newer(what) => {
                Error::format(format!("the {name} is from a newer release of Topple: it has {what}"))
            }
        })?;
        rest = tail;
    }
    Ok(Unpacked { build, cut_short: !rest.is_empty() })
}

fn mesh((positions, triangles): Points) -> Result<Mesh, Invalid> {
    Mesh::new(positions, triangles)
}

/// Gives a mesh its hulls, so that reading the file does not need to decompose it again.
fn read_cut(payload: Payload<'_>) -> Result<(), Unreadable> {
    let (whole, hulls): (Mesh, Vec<Points>) = payload.read()?;
    let parts = Decomposition::from_hulls(hulls.into_iter().map(mesh).collect::<Result<_, _>>()?)?;
    _ = whole.prepared().decomposition.set(Some(parts));
    Ok(())
}

pub(super) fn damaged(kind: Kind, why: &str) -> Error {
    Error::format(format!("the {} is damaged: {why}", kind.name()))
}

/// Reads and parses a file, and puts its path in any error.
pub(super) fn read_file<R>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<R, Error>) -> Result<R, Error> {
    let about = std::fs::metadata(path).map_err(Error::io(path))?;
    let parsed = match about.len() {
        _ if !about.is_file() => Err(Error::format("this is not a file")),
        0..=MAX_FILE_BYTES => parse(&std::fs::read(path).map_err(Error::io(path))?),
        _ => Err(Error::format("the file is larger than the limit of 1 GiB")),
    };
    parsed.map_err(|error| Error::Format { path: Some(path.to_owned()), message: error.to_string() })
}

pub(super) fn too_large() -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::FileTooLarge, "the file would be larger than the limit of 1 GiB")
}

/// Replaces the file atomically, unless it would be too large to read again.
pub(super) fn write_file(path: &Path, kind: disk::Kind, bytes: &[u8]) -> std::io::Result<File> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    disk::replace(path, kind, bytes)
}
