//! The GLB container. It is parsed here because the gltf crate refuses unknown chunks, which are legal.

use crate::Error;

const HEADER_BYTES: usize = 12;

/// Splits a file into its JSON and its binary chunk. A file that is not GLB is all JSON.
///
/// The format is detected from the content, because files often have the wrong extension.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Error> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let version = read_u32(bytes, 4);
    let claimed = read_u32(bytes, 8);
    if version == 1 {
        return Err(Error::new("is glTF 1.0; export it as glTF 2.0"));
    }
    let Some(mut rest) = bytes.get(HEADER_BYTES..claimed).filter(|chunks| chunks.len() >= 8) else {
        let available = bytes.len();
        return Err(Error::new(format!(
            "is cut short or damaged: its header claims {claimed} bytes, and it holds {available}"
        )));
    };
    if version != 2 {
        return Err(Error::new(format!("is GLB version {version}; export it as glTF 2.0")));
    }
    let (b"JSON", json) = take_chunk(&mut rest)? else {
        return Err(Error::new("is not valid GLB: its first chunk is not JSON"));
    };
    while rest.len() >= 8 {
        if let (b"BIN\0", binary) = take_chunk(&mut rest)? {
            return Ok((json, Some(binary)));
        }
    }
    Ok((json, None))
}

/// Removes the next chunk from `rest`, which must have at least 8 bytes. Returns the chunk's type and data.
fn take_chunk<'a>(rest: &mut &'a [u8]) -> Result<(&'a [u8], &'a [u8]), Error> {
    let claimed = read_u32(rest, 0);
    let kind = &rest[4..8];
    let available = &rest[8..];
    let (data, after) = available.split_at_checked(claimed).ok_or_else(|| {
        Error::new(format!("is not valid GLB: a chunk claims {claimed} bytes, and {} are left", available.len()))
    })?;
    *rest = after;
    Ok((kind, data))
}

/// The little-endian integer at `offset`, or 0 if the bytes end before it does.
fn read_u32(bytes: &[u8], offset: usize) -> usize {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_le_bytes(*bytes) as usize)
}
