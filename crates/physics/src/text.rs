//! Text files as editors save them.

use std::borrow::Cow;

/// Decodes UTF-8 or UTF-16, with or without a byte order mark. Any other bytes are read as Latin-1.
///
/// ```
/// assert_eq!(topple_physics::text::decode(b"\xEF\xBB\xBFa = 1"), "a = 1");
/// assert_eq!(topple_physics::text::decode(b"\xFF\xFEa\0\xE9\0"), "aé");
/// assert_eq!(topple_physics::text::decode(b"caf\xE9"), "café");
/// ```
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => String::from_utf8_lossy(rest),
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // With no mark, UTF-16 shows by the zero half of its first, ASCII, character.
        [1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => bytes.iter().copied().map(char::from).collect(),
        },
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Cow<'static, str> {
    let units = bytes.as_chunks::<2>().0.iter().map(|pair| unit(*pair));
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
