//! The lines of a text mesh.

/// Numbered lines, ended as on Unix, Windows or the classic Mac.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.split(if text.contains('\n') { '\n' } else { '\r' }))
}
