//! The frame around every stored file: a magic word, a version, and checksummed blocks.

use std::fs::File;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::codec::{Read, Reader, Stored, Writer, put_list};
use crate::{Decomposition, Error, Mesh};

const VERSION: u32 = 1;
/// The largest file that is read or written, in bytes.
pub(super) const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Save,
    Recording,
    Decomposition,
}

impl Kind {
    pub const fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Save => b"\x89TOPLSAV",
            Self::Recording => b"\x89TOPLREC",
            Self::Decomposition => b"\x89TOPLHUL",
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
    writer: Writer,
}

impl Packer {
    pub fn new(kind: Kind) -> Self {
        let mut packer =
            Self { bytes: [&kind.magic()[..], &VERSION.to_le_bytes()].concat(), writer: Writer::default() };
        packer.block(block::BUILD, &this_build());
        packer
    }

    /// Adds a block, after the meshes that it is the first to name, and the hulls that they have been cut into.
    pub fn block(&mut self, kind: u8, value: &impl Stored) {
        self.writer.bytes.clear();
        value.put(&mut self.writer);
        for mesh in self.writer.new_meshes.drain(..) {
            let mut data = Writer::default();
            mesh.id().put(&mut data);
            put_mesh(&mesh, &mut data);
            frame(&mut self.bytes, block::MESH, &data.bytes);
        }
        for (id, parts) in self.writer.new_cuts.drain(..) {
            let mut data = Writer::default();
            (id, parts.hulls().len() as u32).put(&mut data);
            parts.hulls().iter().for_each(|hull| put_mesh(hull, &mut data));
            frame(&mut self.bytes, block::CUT, &data.bytes);
        }
        frame(&mut self.bytes, kind, &self.writer.bytes);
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

/// What a file says of itself.
pub(super) struct Unpacked {
    pub build: String,
    /// Whether it ends in the middle of a block.
    pub cut_short: bool,
}

/// Calls `visit` with each whole block other than the build, the meshes and the optional ones.
/// It must read the block to its end.
pub(super) fn unpack(
    bytes: &[u8],
    kind: Kind,
    mut visit: impl FnMut(u8, &mut Reader<'_>) -> Read<()>,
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
    match u32::from_le_bytes(*version) {
        VERSION => {}
        0 => return Err(damaged(kind, "its version is 0")),
        newer => {
            return Err(Error::format(format!(
                "the {name} has format version {newer}, from a newer Topple; this one reads {VERSION}"
            )));
        }
    }
    let (mut meshes, mut build) = (FxHashMap::default(), String::new());
    let mut room = MOST_BYTES as usize + bytes.len().saturating_mul(16);
    while let Some((head, tail)) = rest.split_first_chunk::<HEAD>() {
        let word = |at: usize| u32::from_le_bytes([head[at], head[at + 1], head[at + 2], head[at + 3]]);
        let bad_sum = || damaged(kind, &format!("the checksum at byte {} is wrong", bytes.len() - rest.len()));
        // After a power cut, a file may end in room that was never written.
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
        let (mut reader, mut mesh) = (Reader { bytes: payload, meshes: &meshes, room: &mut room }, None);
        let read = match head[0] {
            block::BUILD => String::get(&mut reader).map(|text| build = text),
            block::MESH => {
                u64::get(&mut reader).and_then(|id| read_mesh(&mut reader).map(|read| mesh = Some((id, read))))
            }
            block::CUT => read_cut(&mut reader),
            block::OPTIONAL.. => {
                reader.bytes = &[];
                Ok(())
            }
            other => visit(other, &mut reader),
        };
        read.map_err(|why| damaged(kind, &why))?;
        if !reader.bytes.is_empty() {
            return Err(damaged(kind, "a block is longer than what it holds"));
        }
        meshes.extend(mesh);
        rest = tail;
    }
    Ok(Unpacked { build, cut_short: !rest.is_empty() })
}

fn put_mesh(mesh: &Mesh, out: &mut Writer) {
    put_list(mesh.positions(), out);
    put_list(mesh.triangles(), out);
}

fn read_mesh(from: &mut Reader<'_>) -> Read<Mesh> {
    Mesh::new(Stored::get(from)?, Stored::get(from)?).map_err(|fault| fault.to_string())
}

/// Gives a mesh its hulls, so that the file needs neither the time nor the code that cut them.
fn read_cut(from: &mut Reader<'_>) -> Read<()> {
    let (mesh, count) = <(Mesh, u32)>::get(from)?;
    let hulls = (0..count).map(|_| read_mesh(from)).collect::<Read<Vec<Mesh>>>()?;
    let parts = Decomposition::from_hulls(hulls).map_err(|fault| fault.to_string())?;
    _ = mesh.prepared().decomposition.set(Some(parts));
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
        0..=MOST_BYTES => parse(&std::fs::read(path).map_err(Error::io(path))?),
        _ => Err(Error::format("the file is larger than the limit of 1 GiB")),
    };
    parsed.map_err(|error| Error::Format { path: Some(path.to_owned()), message: error.to_string() })
}

pub(super) fn too_large() -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::FileTooLarge, "the file would be larger than the limit of 1 GiB")
}

/// Replaces the file at once, unless it would be too large to read again.
pub(super) fn write_file(path: &Path, bytes: &[u8]) -> std::io::Result<File> {
    if bytes.len() as u64 > MOST_BYTES {
        return Err(too_large());
    }
    crate::disk::replace(path, bytes)
}
