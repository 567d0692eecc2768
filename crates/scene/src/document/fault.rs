//! An error that has a place in the text, and no file yet.

use crate::Error;

/// Something wrong at a byte of the text.
#[derive(Debug)]
pub(crate) struct Fault {
    pub at: u32,
    pub message: String,
    /// The text is well formed, and physics refuses the value. In an action that is not an error of the file.
    pub is_value: bool,
}

impl Fault {
    pub fn new(at: u32, message: impl Into<String>) -> Self {
        Self { at, message: message.into(), is_value: false }
    }

    /// Says whose fault it is, as in "entity `crate`".
    pub fn within(self, owner: impl std::fmt::Display) -> Self {
        Self { message: format!("{owner}: {}", self.message), ..self }
    }

    /// The same for many, in one pass over the text.
    pub fn locate_all(mut faults: Vec<Self>, text: &str) -> impl Iterator<Item = Error> {
        faults.sort_by_key(|fault| fault.at);
        let (mut bytes, mut passed, mut line) = (text.bytes(), 0, 1);
        faults.into_iter().map(move |fault| {
            line += bytes.by_ref().take((fault.at - passed) as usize).filter(|&byte| byte == b'\n').count();
            passed = fault.at;
            Error::new(fault.message).on_line(line)
        })
    }

    pub fn locate(self, text: &str) -> Error {
        Error::new(self.message).on_line(line_at(text, self.at))
    }
}

/// The line that a byte is on, counted from 1.
pub(crate) fn line_at(text: &str, at: u32) -> usize {
    1 + text.bytes().take(at as usize).filter(|&byte| byte == b'\n').count()
}
