//! The crate's error type, and helpers for the wording of its messages.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// Why a scene or a mesh could not be read or written. It prints as `file:line: message`.
///
/// If the cause is an I/O error, [`source`](std::error::Error::source) returns the [`io::Error`].
#[derive(Clone, Debug)]
pub struct Error {
    file: Option<PathBuf>,
    line: Option<usize>,
    message: String,
    source: Option<Arc<io::Error>>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { file: None, line: None, message: message.into(), source: None }
    }

    pub(crate) fn io(file: &Path, error: io::Error) -> Self {
        Self::new(error.to_string()).in_file(file).caused_by(error)
    }

    pub(crate) fn caused_by(self, error: io::Error) -> Self {
        Self { source: Some(Arc::new(error)), ..self }
    }

    pub(crate) fn on_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    /// Sets the file, unless the error already has one.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// The file that has the error. `None` for a scene that was parsed from a string.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line that has the error, counted from 1. `None` for a binary file or an error about the whole file.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// What is wrong, without the file and line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_ref().map(|file| file.to_string_lossy());
        match (file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", plain(&file))?,
            (Some(file), None) => write!(f, "{}: ", plain(&file))?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&plain(&self.message))
    }
}

/// Two errors are equal if they have the same file, line and message.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (&self.file, self.line, &self.message) == (&other.file, other.line, &other.message)
    }
}

impl Eq for Error {}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

/// Makes text from a file safe to print, by escaping the characters that could control a terminal.
///
/// ```
/// assert_eq!(topple_scene::plain("café\u{1b}[2J"), r"café\u{1b}[2J");
/// ```
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe_to_print) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_unsafe_to_print(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// True for control characters, line separators, and the marks that change the direction of text.
pub(crate) fn is_unsafe_to_print(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Puts a word from a file in backticks, and truncates it after 80 characters.
pub(crate) fn quoted(word: &str) -> String {
    match word.char_indices().nth(80) {
        Some((end, _)) => format!("`{}…`", &word[..end]),
        None => format!("`{word}`"),
    }
}

/// The known word that is most similar to `word`, by edit distance. The first of several equally similar words wins.
pub(crate) fn nearest_word<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance takes quadratic time, so only the first 32 characters are compared.
    let normalized = |word: &str| word.chars().take(32).flat_map(char::to_lowercase).collect::<String>();
    let word = normalized(word);
    let similarity = |other: &str| {
        let other = normalized(other);
        let is_substring = word.len().min(other.len()) > 3 && (word.contains(&other) || other.contains(&word));
        let edits = strsim::osa_distance(&word, &other) as f64 / word.len().max(other.len()).max(1) as f64;
        1.0 - edits + if is_substring { 0.25 } else { 0.0 }
    };
    let scored = known.into_iter().map(|other| (similarity(other), other));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, other)| other)
}

/// The message that no `what` is called `name`. It suggests the nearest of `known`.
pub(crate) fn unknown_name_message<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let hint = nearest_word(name, known).map(|nearest| format!("; the nearest name is {}", quoted(nearest)));
    format!("there is no {what} named {}{}", quoted(name), hint.unwrap_or_default())
}
