//! An error at a byte offset in a text. It becomes an [`Error`] once the offset is converted to a line.

use crate::Error;

/// A problem at one position in the text of a scene or config.
#[derive(Debug)]
pub(crate) struct TextError {
    /// In bytes from the start of the text.
    pub offset: u32,
    pub message: String,
    /// The text is well formed, but the physics crate refuses the value.
    /// In an action, such a value is reported when the action runs, and does not stop the file from loading.
    pub is_invalid_value: bool,
}

impl TextError {
    pub fn new(offset: u32, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), is_invalid_value: false }
    }

    /// Prefixes the message with what it is about, such as "entity `crate`".
    pub fn context(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Converts the offset to a line of `text`.
    pub fn locate(self, text: &str) -> Error {
        Error::new(self.message).on_line(line_at(text, self.offset))
    }

    /// Sorts the errors by offset, and converts all the offsets to lines in one pass over `text`.
    pub fn locate_all(mut errors: Vec<Self>, text: &str) -> impl Iterator<Item = Error> {
        errors.sort_by_key(|error| error.offset);
        let mut bytes = text.bytes();
        let mut offset = 0;
        let mut line = 1;
        errors.into_iter().map(move |error| {
            line += bytes.by_ref().take((error.offset - offset) as usize).filter(|&byte| byte == b'\n').count();
            offset = error.offset;
            Error::new(error.message).on_line(line)
        })
    }
}

/// The line that the byte at `offset` is on, counted from 1.
pub(crate) fn line_at(text: &str, offset: u32) -> usize {
    1 + text.bytes().take(offset as usize).filter(|&byte| byte == b'\n').count()
}
