//! The lines of a text mesh.

use std::borrow::Cow;

/// The text of a mesh or material file.
///
/// Exporters write comments and names in the local code page, and such a file must still load. Each byte that is not
/// UTF-8 becomes the character with the same number, so names that differ in the file stay different.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    topple_physics::text::decode(bytes).unwrap_or_else(|_| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(char::from));
        }
        Cow::Owned(text)
    })
}

/// Numbered lines, ended as on Unix, Windows or the classic Mac.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.split(if text.contains('\n') { '\n' } else { '\r' }))
}
