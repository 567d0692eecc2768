//! The crate's one error type, and the wording that its messages share.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// Why a scene or a mesh could not be read or written. It prints as `file:line: message`.
///
/// If the system refused to read or write that file, its [`source`](std::error::Error::source) is the [`io::Error`].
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

    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// The file at fault, unless the text came from memory.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line at fault, counted from 1, where the file has lines.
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

/// Errors are equal if they print alike.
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

/// Text from a file, made safe to print: characters that would steer a terminal are written as escapes.
///
/// ```
/// assert_eq!(topple_scene::plain("café\u{1b}[2J"), r"café\u{1b}[2J");
/// ```
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Control characters, line separators, and the marks that reverse the direction of text.
pub(crate) fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A word from a file in backticks, cut short if it would flood a message.
pub(crate) fn quoted(word: &str) -> String {
    match word.char_indices().nth(80) {
        Some((end, _)) => format!("`{}…`", &word[..end]),
        None => format!("`{word}`"),
    }
}

/// The known word that takes the fewest edits to reach.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing is quadratic in length, and no one misspells past the start of a long word.
    let start = |word: &str| word.chars().take(32).flat_map(char::to_lowercase).collect::<String>();
    let word = start(word);
    let likeness = |other: &str| {
        let other = start(other);
        let contained = word.len().min(other.len()) > 3 && (word.contains(&other) || other.contains(&word));
        let edits = strsim::osa_distance(&word, &other) as f64 / word.len().max(other.len()).max(1) as f64;
        1.0 - edits + if contained { 0.25 } else { 0.0 }
    };
    let scored = known.into_iter().map(|other| (likeness(other), other));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, other)| other)
}

pub(crate) fn no_such<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let hint = nearest(name, known).map(|nearest| format!("; the nearest name is {}", quoted(nearest)));
    format!("there is no {what} named {}{}", quoted(name), hint.unwrap_or_default())
}
