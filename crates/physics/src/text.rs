//! Text files as editors save them: UTF-8, UTF-16 or Latin-1, with or without a byte order mark.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// A line that is not in the encoding of the rest of its file.
#[derive(Debug, thiserror::Error)]
#[error(
    "this line is not valid {encoding}, as the rest of the file is; retype its special characters and save as UTF-8"
)]
pub struct MixedEncoding {
    /// Counted from 1.
    pub line: usize,
    encoding: &'static str,
}

/// For a file that is only ever read. A stray byte becomes U+FFFD, and spoils nothing else.
///
/// ```
/// assert_eq!(topple_physics::text::decode(b"\xEF\xBB\xBFa = 1"), "a = 1");
/// assert_eq!(topple_physics::text::decode(b"\xFF\xFEa\0\xE9\0"), "aé");
/// assert_eq!(topple_physics::text::decode(b"caf\xE9"), "café");
/// assert_eq!(topple_physics::text::decode(b"caf\xC3\xA9 \xA9"), "café \u{fffd}");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    unmarked(bytes).decode(bytes).0
}

/// For a file that may be saved again, where a stray byte would be lost.
pub fn decode_exactly(bytes: &[u8]) -> Result<String, MixedEncoding> {
    let mut decoder = unmarked(bytes).new_decoder();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
    if decoder.decode_to_string_without_replacement(bytes, &mut text, true).0 != DecoderResult::InputEmpty {
        return Err(MixedEncoding { line: 1 + text.matches('\n').count(), encoding: decoder.encoding().name() });
    }
    text.shrink_to_fit();
    Ok(text)
}

/// The encoding that holds unless a byte order mark names another. Each format here starts with an ASCII character.
///
/// A statistical detector will not do: chardetng knows no UTF-16, and takes `±½` in Latin-1 for Cyrillic.
fn unmarked(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [_, 0, ..] => UTF_16LE,
        [0, ..] => UTF_16BE,
        _ if !bytes.is_ascii() && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => WINDOWS_1252,
        _ => UTF_8,
    }
}
