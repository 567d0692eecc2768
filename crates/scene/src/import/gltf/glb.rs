//! The binary container. The gltf crate's reader refuses chunks that it does not know, which are legal.

use crate::Error;

const HEADER: usize = 12;

/// The JSON and the binary chunk. The content decides, since files get the wrong extension.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), Error> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let (version, claimed) = (word(bytes, 4), word(bytes, 8));
    if version == 1 {
        return Err(Error::new("is glTF 1.0; export it as glTF 2.0"));
    }
    let Some(mut rest) = bytes.get(HEADER..claimed).filter(|chunks| chunks.len() >= 8) else {
        let held = bytes.len();
        return Err(Error::new(format!(
            "is cut short or damaged: its header claims {claimed} bytes, and it holds {held}"
        )));
    };
    if version != 2 {
        return Err(Error::new(format!("is GLB version {version}; export it as glTF 2.0")));
    }
    let (b"JSON", json) = chunk(&mut rest)? else {
        return Err(Error::new("is not valid GLB: its first chunk is not JSON"));
    };
    while rest.len() >= 8 {
        if let (b"BIN\0", binary) = chunk(&mut rest)? {
            return Ok((json, Some(binary)));
        }
    }
    Ok((json, None))
}

/// Takes the next chunk's type and data from the eight or more bytes of `rest`.
fn chunk<'a>(rest: &mut &'a [u8]) -> Result<(&'a [u8], &'a [u8]), Error> {
    let (claimed, kind, held) = (word(rest, 0), &rest[4..8], &rest[8..]);
    let (data, after) = held.split_at_checked(claimed).ok_or_else(|| {
        Error::new(format!("is not valid GLB: a chunk claims {claimed} bytes, and {} are left", held.len()))
    })?;
    *rest = after;
    Ok((kind, data))
}

fn word(bytes: &[u8], at: usize) -> usize {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |word| u32::from_le_bytes(*word) as usize)
}
