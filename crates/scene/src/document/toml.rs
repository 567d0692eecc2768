//! TOML text to a tree, from the events of toml_parser. The toml crate's own tree takes about ten times the memory.

use std::borrow::Cow;

use toml_parser::decoder::{Encoding, ScalarKind};
use toml_parser::lexer::TokenKind;
use toml_parser::parser::{EventReceiver, ValidateWhitespace, parse_document};
use toml_parser::{ErrorSink, Expected, ParseError, Raw, Source, Span};

use super::fault::Fault;
use super::tree::{DEPTH, Entry, Node, Style, Value, insert, too_deep, too_many_tokens};
use crate::error::quoted;
use crate::limits;

pub(super) fn parse(text: &str) -> Result<Node, Fault> {
    let source = Source::new(text);
    // Counted first, so that the list is refused or allocated once. White space has a budget of its own.
    let (mut all, mut marks) = (0, 0);
    for token in source.lex() {
        all += 1;
        marks += usize::from(token.kind() != TokenKind::Whitespace);
        if marks > limits::SCENE_TOKENS || all > limits::SCENE_TOKENS / 2 * 3 {
            return Err(too_many_tokens(token.span().start()));
        }
    }
    let mut tokens = Vec::with_capacity(all);
    tokens.extend(source.lex());

    let root = Node::new(Value::Table(Vec::new(), Style::Header), 0..0);
    let mut builder =
        Builder { text, root, section: Vec::new(), keys: Vec::new(), header: 0, open: Vec::new(), fault: None };
    let mut syntax: Option<ParseError> = None;
    parse_document(&tokens, &mut ValidateWhitespace::new(&mut builder, source), &mut syntax);
    let faults = syntax.map(|error| syntax_fault(&error, text)).into_iter().chain(builder.fault);
    faults.min_by_key(|fault| fault.at).map_or(Ok(builder.root), Err)
}

fn syntax_fault(error: &ParseError, text: &str) -> Fault {
    let at = error.unexpected().or(error.context()).map_or(0, |span| span.start());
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
    let line_start = text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
    if let Some(line) = text[line_start..].lines().next().filter(|line| !line.trim().is_empty()) {
        message += &format!(", in {}", quoted(line.trim()));
    }
    Fault::new(at as u32, message)
}

/// The parts of a dotted key, each with where it starts.
type Keys = Vec<(Box<str>, u32)>;

struct Builder<'a> {
    text: &'a str,
    root: Node,
    /// The key of the last header.
    section: Keys,
    /// The key being read.
    keys: Keys,
    /// Where the header being read starts.
    header: usize,
    /// Inline tables and lists that are not closed yet, each with the key that it will go under.
    open: Vec<(Keys, Node)>,
    fault: Option<Fault>,
}

impl<'a> Builder<'a> {
    fn raw(&self, span: Span, encoding: Option<Encoding>) -> Raw<'a> {
        Raw::new_unchecked(self.text.get(span.start()..span.end()).unwrap_or_default(), encoding, span)
    }

    fn note(&mut self, result: Result<(), Fault>) {
        self.fault = self.fault.take().or(result.err());
    }

    /// Puts a finished value in the open list, or under the key just read.
    fn place(&mut self, node: Node) -> Result<(), Fault> {
        let mut keys = std::mem::take(&mut self.keys);
        let table = match self.open.last_mut() {
            Some((_, Node { value: Value::List(items, _), .. })) => {
                items.push(node);
                return Ok(());
            }
            Some((_, table)) => table,
            None => descend(&mut self.root, &self.section, Style::Implied)?,
        };
        // With no key, the parser has reported an error of its own.
        let Some((key, key_start)) = keys.pop() else { return Ok(()) };
        let start = keys.first().map_or(key_start, |first| first.1);
        insert(entries(descend(table, &keys, Style::Dotted)?), Entry { key, start, key_start, node })
    }

    fn close_header(&mut self, span: Span, in_list: bool) -> Result<(), Fault> {
        self.section = std::mem::take(&mut self.keys);
        let Some(((key, key_start), path)) = self.section.split_last() else { return Ok(()) };
        let siblings = entries(descend(&mut self.root, path, Style::Implied)?);
        let mut node = Node::new(Value::Table(Vec::new(), Style::Header), self.header..span.end());
        match siblings.iter_mut().find(|entry| entry.key == *key).map(|entry| &mut entry.node) {
            Some(Node { value: Value::List(items, Style::Header), .. }) if in_list => items.push(node),
            Some(Node { value: Value::Table(_, style @ Style::Implied), start, end }) if !in_list => {
                (*style, *start, *end) = (Style::Header, node.start, node.end);
            }
            _ => {
                if in_list {
                    node = Node::new(Value::List(vec![node], Style::Header), self.header..span.end());
                }
                let start = node.start;
                insert(siblings, Entry { key: key.clone(), start, key_start: *key_start, node })?;
            }
        }
        Ok(())
    }

    fn open_value(&mut self, span: Span, value: Value) -> bool {
        self.open.push((std::mem::take(&mut self.keys), Node::new(value, span.start()..span.end())));
        if self.open.len() > DEPTH {
            self.note(Err(too_deep(span.start())));
        }
        self.open.len() <= DEPTH
    }

    fn close_value(&mut self, span: Span) {
        let Some((keys, mut node)) = self.open.pop() else { return };
        if let Value::List(items, _) = &mut node.value {
            items.shrink_to_fit();
        }
        node.end = span.end() as u32;
        self.keys = keys;
        self.finish(node);
    }

    fn finish(&mut self, node: Node) {
        if self.fault.is_none() {
            self.fault = self.place(node).err();
        }
    }
}

fn entries(table: &mut Node) -> &mut Vec<Entry> {
    match &mut table.value {
        Value::Table(entries, _) => entries,
        _ => unreachable!("`descend` gives only tables"),
    }
}

/// Follows keys down from a table, making the tables that are missing in the given style.
fn descend<'a>(mut table: &'a mut Node, keys: &[(Box<str>, u32)], style: Style) -> Result<&'a mut Node, Fault> {
    for (key, key_start) in keys {
        let siblings = entries(table);
        let index = siblings.iter().position(|entry| entry.key == *key).unwrap_or(siblings.len());
        if index == siblings.len() {
            let start = keys[0].1;
            let node = Node { value: Value::Table(Vec::new(), style), start, end: start };
            insert(siblings, Entry { key: key.clone(), start, key_start: *key_start, node })?;
        }
        let child = &mut siblings[index].node;
        // What is written inline is closed, and a dotted key adds only to tables made by dotted keys.
        if child.style() == Style::Inline || (style == Style::Dotted && child.style() != Style::Dotted) {
            return Err(Fault::new(*key_start, format!("the key {} is given twice", quoted(key))));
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
        self.header = span.start();
    }

    fn std_table_close(&mut self, span: Span, _: &mut dyn ErrorSink) {
        let result = self.close_header(span, false);
        self.note(result);
    }

    fn array_table_open(&mut self, span: Span, _: &mut dyn ErrorSink) {
        self.header = span.start();
    }

    fn array_table_close(&mut self, span: Span, _: &mut dyn ErrorSink) {
        let result = self.close_header(span, true);
        self.note(result);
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
        if self.keys.len() < DEPTH {
            self.keys.push((key.into(), span.start() as u32));
        } else {
            self.note(Err(too_deep(span.start())));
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
            Some(value) => self.finish(Node::new(value, span.start()..span.end())),
            None => errors.report_error(ParseError::new("not a number or quoted text").with_unexpected(span)),
        }
    }
}
