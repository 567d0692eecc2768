//! Where things stand in a text: lines, indents, commas and the spans of values.

use std::ops::{Deref, Range};

use super::tree::{Entry, Node, Style};

#[derive(Clone, Copy)]
pub(super) struct Layout<'a>(pub &'a str);

impl Deref for Layout<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl<'a> Layout<'a> {
    pub fn skip_blanks(self, at: usize) -> usize {
        self.0.len() - self.0[at..].trim_start_matches([' ', '\t']).len()
    }

    /// True if nothing but a comment follows on the line.
    pub fn ends_line(self, at: usize) -> bool {
        self.0[self.skip_blanks(at)..].starts_with(['#', '\r', '\n'])
    }

    /// Where the line ends, before its line break.
    pub fn line_end(self, at: usize) -> usize {
        self.0[at..].find(['\r', '\n']).map_or(self.0.len(), |length| at + length)
    }

    /// The white space before `at`, if that is all that the line has before it.
    pub fn indent(self, at: usize) -> Option<&'a str> {
        let before = self.0[..at].trim_end_matches([' ', '\t']);
        (before.is_empty() || before.ends_with('\n')).then(|| &self.0[before.len()..at])
    }

    pub fn whole_lines(self, range: Range<usize>) -> Range<usize> {
        let end = self.0[range.end..].find('\n').map_or(self.0.len(), |length| range.end + length + 1);
        range.start - self.indent(range.start).map_or(0, str::len)..end
    }

    /// The place just after the comma that follows a value, past any white space and comments.
    pub fn comma_after(self, mut at: usize) -> Option<usize> {
        loop {
            at = self.0.len() - self.0[at..].trim_start().len();
            match self.0.as_bytes().get(at)? {
                b',' => return Some(at + 1),
                b'#' => at = self.line_end(at),
                _ => return None,
            }
        }
    }
}

pub(super) fn children(node: &Node) -> impl Iterator<Item = &Node> {
    node.items().iter().chain(node.entries().iter().map(|entry| &entry.node))
}

/// Where the last thing that belongs to a node ends.
pub(super) fn extent(node: &Node) -> usize {
    let below = (node.style() != Style::Inline).then(|| children(node).map(extent).max());
    below.flatten().unwrap_or(0).max(node.end as usize)
}

pub(super) fn item_spans(list: &Node) -> Vec<Range<usize>> {
    list.items().iter().map(Node::span).collect()
}

/// The `key = value` pairs written directly in a table, in the order of the text.
pub(super) fn pair_spans(table: &Node) -> Vec<Range<usize>> {
    let mut pairs = Vec::new();
    table.entries().iter().for_each(|entry| collect_pairs(entry, &mut pairs));
    pairs.sort_by_key(|pair| pair.start);
    pairs
}

pub(super) fn collect_pairs(entry: &Entry, pairs: &mut Vec<Range<usize>>) {
    match entry.node.style() {
        Style::Inline => pairs.push(entry.start as usize..entry.node.end as usize),
        Style::Dotted => entry.node.entries().iter().for_each(|entry| collect_pairs(entry, pairs)),
        Style::Header | Style::Implied => {}
    }
}
