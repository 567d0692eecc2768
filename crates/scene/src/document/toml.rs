//! Parses TOML into the syntax tree, from the events of toml_parser.
//!
//! The toml crate's own tree takes about ten times as much memory.

use std::borrow::Cow;

use toml_parser::decoder::{Encoding, ScalarKind};
use toml_parser::lexer::TokenKind;
use toml_parser::parser::{EventReceiver, ValidateWhitespace, parse_document};
use toml_parser::{ErrorSink, Expected, ParseError, Raw, Source, Span};

use super::error::TextError;
use super::tree::{Entry, MAX_DEPTH, Node, Style, Value, insert_entry, too_deep, too_many_tokens};
use crate::error::quoted;
use crate::limits;

pub(super) fn parse(text: &str) -> Result<Node, TextError> {
    let source = Source::new(text);
    let mut tokens = Vec::with_capacity(count_tokens(source)?);
    tokens.extend(source.lex());

    let mut builder = Builder {
        text,
        root: Node::new(Value::Table(Vec::new(), Style::Header), 0..0),
        section: Vec::new(),
        keys: Vec::new(),
        header_start: 0,
        open: Vec::new(),
        error: None,
    };
    let mut parse_error: Option<ParseError> = None;
    parse_document(&tokens, &mut ValidateWhitespace::new(&mut builder, source), &mut parse_error);
    let errors = [parse_error.map(|error| syntax_error(&error, text)), builder.error];
    match errors.into_iter().flatten().min_by_key(|error| error.offset) {
        Some(earliest) => Err(earliest),
        None => Ok(builder.root),
    }
}

/// Counts the tokens, so that their list is allocated once, and not at all if it exceeds the limit.
///
/// White space does not count towards the limit, but the total with white space may be at most 1.5 times the limit.
fn count_tokens(source: Source) -> Result<usize, TextError> {
    let mut total = 0;
    let mut significant = 0;
    for token in source.lex() {
        total += 1;
        if token.kind() != TokenKind::Whitespace {
            significant += 1;
        }
        if significant > limits::SCENE_TOKENS || total > limits::SCENE_TOKENS / 2 * 3 {
            return Err(too_many_tokens(token.span().start()));
        }
    }
    Ok(total)
}

fn syntax_error(error: &ParseError, text: &str) -> TextError {
    let offset = error.unexpected().or(error.context()).map_or(0, |span| span.start());
    let expected: Vec<String> = (error.expected().unwrap_or_default().iter())
        .filter_map(|expected| match expected {
            Expected::Literal("\n") => Some("a new line".into()),
            Expected::Literal(literal) => Some(format!("`{literal}`")),
            Expected::Description(description) => Some((*description).into()),
            _ => None,
        })
        .collect();
    let mut message = format!("invalid TOML: {}", error.description());
    if error.description().contains("escape") || error.description().contains("unicode") {
        message += "; put a path with backslashes in 'single quotes'";
    } else if !expected.is_empty() {
        message += &format!("; expected {}", expected.join(" or "));
    }
    let line_start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
    if let Some(line) = text[line_start..].lines().next().filter(|line| !line.trim().is_empty()) {
        message += &format!(", in {}", quoted(line.trim()));
    }
    TextError::new(offset as u32, message)
}

/// The parts of a dotted key, each with its offset.
type KeyPath = Vec<(Box<str>, u32)>;

/// Builds the tree from the parser's events.
struct Builder<'a> {
    text: &'a str,
    root: Node,
    /// The key of the most recent header.
    section: KeyPath,
    /// The key that is being read.
    keys: KeyPath,
    /// The offset of the header that is being read.
    header_start: usize,
    /// The inline tables and lists that are not closed yet, each with the key that it belongs to.
    open: Vec<(KeyPath, Node)>,
    /// The first error.
    error: Option<TextError>,
}

impl<'a> Builder<'a> {
    fn raw(&self, span: Span, encoding: Option<Encoding>) -> Raw<'a> {
        Raw::new_unchecked(self.text.get(span.start()..span.end()).unwrap_or_default(), encoding, span)
    }

    fn record_error(&mut self, result: Result<(), TextError>) {
        if self.error.is_none() {
            self.error = result.err();
        }
    }

    /// Appends a complete value to the innermost open list, or else stores it under the key that was just read.
    fn insert_value(&mut self, node: Node) -> Result<(), TextError> {
        let mut keys = std::mem::take(&mut self.keys);
        let table = match self.open.last_mut() {
            Some((_, Node { value: Value::List(items, _), .. })) => {
                items.push(node);
                return Ok(());
            }
            Some((_, table)) => table,
            None => descend(&mut self.root, &self.section, Style::Implied)?,
        };
        // If the key is missing, the parser has already reported an error.
        let Some((key, key_start)) = keys.pop() else { return Ok(()) };
        let start = keys.first().map_or(key_start, |first| first.1);
        insert_entry(entries(descend(table, &keys, Style::Dotted)?), Entry { key, start, key_start, node })
    }

    /// Starts the table of a `[header]`, or of a `[[header]]` if `is_list_item` is true.
    fn close_header(&mut self, span: Span, is_list_item: bool) -> Result<(), TextError> {
        self.section = std::mem::take(&mut self.keys);
        let Some(((key, key_start), path)) = self.section.split_last() else { return Ok(()) };
        let siblings = entries(descend(&mut self.root, path, Style::Implied)?);
        let mut node = Node::new(Value::Table(Vec::new(), Style::Header), self.header_start..span.end());
        match siblings.iter_mut().find(|entry| entry.key == *key).map(|entry| &mut entry.node) {
            Some(Node { value: Value::List(items, Style::Header), .. }) if is_list_item => items.push(node),
            Some(Node { value: Value::Table(_, style @ Style::Implied), start, end }) if !is_list_item => {
                *style = Style::Header;
                *start = node.start;
                *end = node.end;
            }
            _ => {
                if is_list_item {
                    node = Node::new(Value::List(vec![node], Style::Header), self.header_start..span.end());
                }
                let start = node.start;
                insert_entry(siblings, Entry { key: key.clone(), start, key_start: *key_start, node })?;
            }
        }
        Ok(())
    }

    /// Starts an inline table or list. Returns whether the parser may descend into it.
    fn open_value(&mut self, span: Span, value: Value) -> bool {
        self.open.push((std::mem::take(&mut self.keys), Node::new(value, span.start()..span.end())));
        if self.open.len() > MAX_DEPTH {
            self.record_error(Err(too_deep(span.start())));
        }
        self.open.len() <= MAX_DEPTH
    }

    fn close_value(&mut self, span: Span) {
        let Some((keys, mut node)) = self.open.pop() else { return };
        if let Value::List(items, _) = &mut node.value {
            items.shrink_to_fit();
        }
        node.end = span.end() as u32;
        self.keys = keys;
        self.finish_value(node);
    }

    fn finish_value(&mut self, node: Node) {
        if self.error.is_none() {
            self.error = self.insert_value(node).err();
        }
    }
}

fn entries(table: &mut Node) -> &mut Vec<Entry> {
    match &mut table.value {
        Value::Table(entries, _) => entries,
        _ => unreachable!("`descend` gives only tables"),
    }
}

/// Follows a key path down from `table`. Missing tables are created with `style`.
fn descend<'a>(mut table: &'a mut Node, keys: &[(Box<str>, u32)], style: Style) -> Result<&'a mut Node, TextError> {
    for (key, key_start) in keys {
        let siblings = entries(table);
        let index = siblings.iter().position(|entry| entry.key == *key).unwrap_or(siblings.len());
        if index == siblings.len() {
            let start = keys[0].1;
            let node = Node { value: Value::Table(Vec::new(), style), start, end: start };
            insert_entry(siblings, Entry { key: key.clone(), start, key_start: *key_start, node })?;
        }
        let child = &mut siblings[index].node;
        // TOML allows no additions to an inline value, and a dotted key may add only to a table of dotted keys.
        if child.style() == Style::Inline || (style == Style::Dotted && child.style() != Style::Dotted) {
            return Err(TextError::new(*key_start, format!("the key {} is given twice", quoted(key))));
        }
        table = match child {
            Node { value: Value::List(items, _), .. } => items.last_mut().expect("a header adds a table to its list"),
            child => child,
        };
    }
    Ok(table)
}

impl EventReceiver for Builder<'_> {
    fn std_table_open(&mut self, span: Span, _: &mut dyn ErrorSink) {
        self.header_start = span.start();
    }

    fn std_table_close(&mut self, span: Span, _: &mut dyn ErrorSink) {
        let result = self.close_header(span, false);
        self.record_error(result);
    }

    fn array_table_open(&mut self, span: Span, _: &mut dyn ErrorSink) {
        self.header_start = span.start();
    }

    fn array_table_close(&mut self, span: Span, _: &mut dyn ErrorSink) {
        let result = self.close_header(span, true);
        self.record_error(result);
    }

    fn inline_table_open(&mut self, span: Span, _: &mut dyn ErrorSink) -> bool {
        self.open_value(span, Value::Table(Vec::new(), Style::Inline))
    }

    fn inline_table_close(&mut self, span: Span, _: &mut dyn ErrorSink) {
        self.close_value(span);
    }

    fn array_open(&mut self, span: Span, _: &mut dyn ErrorSink) -> bool {
        self.open_value(span, Value::List(Vec::new(), Style::Inline))
    }

    fn array_close(&mut self, span: Span, _: &mut dyn ErrorSink) {
        self.close_value(span);
    }

    fn simple_key(&mut self, span: Span, encoding: Option<Encoding>, errors: &mut dyn ErrorSink) {
        let mut key = Cow::Borrowed("");
        self.raw(span, encoding).decode_key(&mut key, errors);
        if self.keys.len() < MAX_DEPTH {
            self.keys.push((key.into(), span.start() as u32));
        } else {
            self.record_error(Err(too_deep(span.start())));
        }
    }

    fn scalar(&mut self, span: Span, encoding: Option<Encoding>, errors: &mut dyn ErrorSink) {
        let mut text = Cow::Borrowed("");
        let value = match self.raw(span, encoding).decode_scalar(&mut text, errors) {
            ScalarKind::String => Some(Value::Text(text.into())),
            ScalarKind::Boolean(value) => Some(Value::Bool(value)),
            ScalarKind::Integer(radix) if radix.value() != 10 => {
                i64::from_str_radix(&text, radix.value()).ok().map(|number| Value::Number(number as f64))
            }
            ScalarKind::Integer(_) | ScalarKind::Float => text.parse().ok().map(Value::Number),
            ScalarKind::DateTime => None,
        };
        match value {
            Some(value) => self.finish_value(Node::new(value, span.start()..span.end())),
            None => errors.report_error(ParseError::new("not a number or quoted text").with_unexpected(span)),
        }
    }
}
