//! Finds lines, indentation, commas and the byte ranges of values in a text.

use std::ops::{Deref, Range};

use super::tree::{Entry, Node, Style};

/// A text, with queries about its layout. All offsets are in bytes.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a>(pub &'a str);

impl Deref for Layout<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl<'a> Layout<'a> {
    /// The first offset from `offset` on that is not a space or a tab.
    pub fn skip_blanks(self, offset: usize) -> usize {
        self.0.len() - self.0[offset..].trim_start_matches([' ', '\t']).len()
    }

    /// Whether only blanks and a comment follow `offset` on its line.
    pub fn ends_line(self, offset: usize) -> bool {
        self.0[self.skip_blanks(offset)..].starts_with(['#', '\r', '\n'])
    }

    /// The end of the line that `offset` is on, before its line break.
    pub fn line_end(self, offset: usize) -> usize {
        self.0[offset..].find(['\r', '\n']).map_or(self.0.len(), |length| offset + length)
    }

    /// The white space before `offset` on its line. `None` if anything else precedes it on the line.
    pub fn indent(self, offset: usize) -> Option<&'a str> {
        let before = self.0[..offset].trim_end_matches([' ', '\t']);
        (before.is_empty() || before.ends_with('\n')).then(|| &self.0[before.len()..offset])
    }

    /// Extends a range back over its indentation, and forward past the end of its last line.
    pub fn whole_lines(self, range: Range<usize>) -> Range<usize> {
        let end = self.0[range.end..].find('\n').map_or(self.0.len(), |length| range.end + length + 1);
        range.start - self.indent(range.start).map_or(0, str::len)..end
    }

    /// The offset just after the comma that follows `offset`, skipping white space and comments.
    pub fn comma_after(self, mut offset: usize) -> Option<usize> {
        loop {
            offset = self.0.len() - self.0[offset..].trim_start().len();
            match self.0.as_bytes().get(offset)? {
                b',' => return Some(offset + 1),
                b'#' => offset = self.line_end(offset),
                _ => return None,
            }
        }
    }
}

pub(super) fn children(node: &Node) -> impl Iterator<Item = &Node> {
    node.items().iter().chain(node.entries().iter().map(|entry| &entry.node))
}

/// The offset at which a node ends, including the keys and subtables that follow its header.
pub(super) fn end_offset(node: &Node) -> usize {
    let end = node.end as usize;
    if node.style() == Style::Inline { end } else { children(node).map(end_offset).fold(end, usize::max) }
}

pub(super) fn item_spans(list: &Node) -> Vec<Range<usize>> {
    list.items().iter().map(Node::span).collect()
}

/// The ranges of the `key = value` pairs that are written directly in a table, in the order of the text.
pub(super) fn pair_spans(table: &Node) -> Vec<Range<usize>> {
    let mut pairs = Vec::new();
    for entry in table.entries() {
        collect_pair_spans(entry, &mut pairs);
    }
    pairs.sort_by_key(|pair| pair.start);
    pairs
}

/// Appends the range of the entry's `key = value` pair. A table of dotted keys has one pair for each key.
pub(super) fn collect_pair_spans(entry: &Entry, pairs: &mut Vec<Range<usize>>) {
    match entry.node.style() {
        Style::Inline => pairs.push(entry.start as usize..entry.node.end as usize),
        Style::Dotted => {
            for child in entry.node.entries() {
                collect_pair_spans(child, pairs);
            }
        }
        Style::Header | Style::Implied => {}
    }
}
