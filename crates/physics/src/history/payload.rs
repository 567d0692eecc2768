//! What a block holds, as bytes: MessagePack with named fields, or the fixed layout of format version 1.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::v1;
use crate::Invalid;
use crate::geometry::stored::MeshLibrary;

/// Why a block with a good checksum cannot be read.
pub(super) enum Unreadable {
    Damaged(String),
    /// It holds this field or variant, which this release does not know.
    Newer(String),
    /// It leaves out scenery that the reader does not have.
    Scenery,
}

impl From<Invalid> for Unreadable {
    fn from(fault: Invalid) -> Self {
        Self::Damaged(fault.to_string())
    }
}

/// Adds `value` to `bytes`, and each mesh that it names to `meshes`.
pub(super) fn write(value: &impl Serialize, meshes: &mut MeshLibrary, bytes: &mut Vec<u8>) {
    meshes.open(|| rmp_serde::encode::write_named(bytes, value)).expect("plain data can be written to memory");
}

pub(super) struct Payload<'a> {
    pub version: u32,
    pub bytes: &'a [u8],
    pub meshes: &'a mut MeshLibrary,
    /// The bytes of memory that a version 1 file's lists may still take.
    pub room: &'a mut usize,
}

impl Payload<'_> {
    /// Reads the block, which must hold one `T` and no more.
    pub fn read<T: v1::Old + DeserializeOwned>(self) -> Result<T, Unreadable> {
        if self.version > 1 {
            return self.read_named();
        }
        let mut reader = v1::Reader { bytes: self.bytes, meshes: self.meshes, room: self.room };
        let value = T::get(&mut reader).map_err(Unreadable::Damaged)?;
        without_rest(value, reader.bytes)
    }

    /// Reads a block as MessagePack, as all are from version 2 on.
    pub fn read_named<T: DeserializeOwned>(mut self) -> Result<T, Unreadable> {
        let value = self.meshes.open(|| rmp_serde::from_read(&mut self.bytes)).map_err(classify)?;
        without_rest(value, self.bytes)
    }
}

fn without_rest<T>(value: T, rest: &[u8]) -> Result<T, Unreadable> {
    if rest.is_empty() {
        Ok(value)
    } else {
        Err(Unreadable::Damaged("a block is longer than what it holds".to_owned()))
    }
}

/// Tells a file from a newer release from a damaged one.
fn classify(error: rmp_serde::decode::Error) -> Unreadable {
    let why = error.to_string().replace(char::is_control, " ");
    match why.split_once(", expected").or_else(|| why.split_once(", there are no")) {
        Some((unknown, _)) if why.starts_with("unknown ") => Unreadable::Newer(format!("an {unknown}")),
        _ => Unreadable::Damaged(why),
    }
}
