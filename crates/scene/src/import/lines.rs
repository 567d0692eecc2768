//! Reads the lines and numbers of a text mesh file.

use std::borrow::Cow;
use std::str::SplitWhitespace;

use glam::Vec3;

use crate::Error;
use crate::error::quoted;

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

/// Each line with its number, counted from 1. Lines may end in `\n`, `\r\n` or `\r`, and may keep a trailing `\r`.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.split(if text.contains('\n') { '\n' } else { '\r' }))
}

/// Parses a number. `None` if the word is not a number, or is infinite or NaN.
pub(super) fn finite_number(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}

/// Parses the next three words as finite numbers.
pub(super) fn read_vector(words: &mut SplitWhitespace) -> Result<Vec3, Error> {
    let mut vector = Vec3::ZERO;
    for axis in 0..3 {
        let word = words.next().ok_or_else(|| Error::new("a vertex needs three numbers"))?;
        vector[axis] =
            finite_number(word).ok_or_else(|| Error::new(format!("{} is not a finite number", quoted(word))))?;
    }
    Ok(vector)
}
