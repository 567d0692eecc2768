//! Decodes text files: UTF-8, or UTF-16 where a byte order mark says so.

use std::borrow::Cow;

use encoding_rs::UTF_8;

/// A file is not valid UTF-8, or is not valid in the encoding that its byte order mark names.
#[derive(Debug, thiserror::Error)]
#[error("this line is not valid {encoding}; open the file in a text editor and save it as UTF-8")]
pub struct EncodingError {
    /// The first line with an invalid byte, counted from 1.
    pub line: usize,
    encoding: &'static str,
}

/// The text of a file, without its byte order mark.
///
/// A NUL counts as invalid. No text format here allows one, and UTF-16 with no byte order mark is full of them.
///
/// ```
/// use topple_physics::text::decode;
///
/// assert_eq!(decode(b"\xEF\xBB\xBFa = 1").unwrap(), "a = 1");
/// assert_eq!(decode(b"\xFF\xFEa\0\xE9\0").unwrap(), "aé");
/// assert_eq!(decode(b"a = 1\n# caf\xE9").unwrap_err().line, 2);
/// ```
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, EncodingError> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    if !is_malformed && !text.contains('\0') {
        return Ok(text);
    }
    let valid_start = match bytes.utf8_chunks().next() {
        Some(chunk) if encoding == UTF_8 => chunk.valid(),
        _ => text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default(),
    };
    let newlines = valid_start.chars().take_while(|&c| c != '\0').filter(|&c| c == '\n').count();
    Err(EncodingError { line: newlines + 1, encoding: encoding.name() })
}
