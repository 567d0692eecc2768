//! Parses JSON into the syntax tree.
//!
//! serde_json only decodes the strings here. It records no positions, accepts duplicate keys, and refuses the `NaN` and
//! `Infinity` that Python writes.

use super::error::TextError;
use super::tree::{Entry, MAX_DEPTH, Node, Style, Value, insert_entry, too_deep, too_many_tokens};
use crate::error::quoted;
use crate::limits;

pub(super) fn parse(text: &str) -> Result<Node, TextError> {
    let mut parser = Parser { text, offset: 0, token_count: 0 };
    let root = parser.value(0)?;
    match parser.peek() {
        None => Ok(root),
        Some(_) => Err(parser.expected("the end of the file")),
    }
}

struct Parser<'a> {
    text: &'a str,
    offset: usize,
    token_count: usize,
}

impl Parser<'_> {
    /// Skips white space, and returns the next byte without consuming it.
    fn peek(&mut self) -> Option<u8> {
        let rest = self.text.as_bytes()[self.offset..].trim_ascii_start();
        self.offset = self.text.len() - rest.len();
        rest.first().copied()
    }

    /// Consumes the next byte after any white space if it equals `byte`. Returns whether it did.
    fn consume(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.offset += 1;
            self.token_count += 1;
        }
        found
    }

    fn expected(&self, what: &str) -> TextError {
        let found = self.text[self.offset..].split_whitespace().next().map_or("the end of the file".into(), quoted);
        TextError::new(self.offset as u32, format!("invalid JSON: expected {what}, found {found}"))
    }

    fn value(&mut self, depth: usize) -> Result<Node, TextError> {
        let first = self.peek();
        let start = self.offset;
        self.token_count += 1;
        if depth > MAX_DEPTH {
            return Err(too_deep(start));
        }
        if self.token_count > limits::SCENE_TOKENS {
            return Err(too_many_tokens(start));
        }
        let value = match first {
            Some(b'{') => {
                let mut entries = Vec::new();
                self.sequence(b'}', |parser| insert_entry(&mut entries, parser.entry(depth)?))?;
                Value::Table(entries, Style::Inline)
            }
            Some(b'[') => {
                let mut items = Vec::new();
                self.sequence(b']', |parser| parser.value(depth + 1).map(|item| items.push(item)))?;
                items.shrink_to_fit();
                Value::List(items, Style::Inline)
            }
            Some(b'"') => Value::Text(self.string()?),
            _ => self.literal()?,
        };
        Ok(Node::new(value, start..self.offset))
    }

    /// Parses comma-separated items up to `close`. A trailing comma is allowed, because hand-edited files have them.
    fn sequence(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<(), TextError>,
    ) -> Result<(), TextError> {
        self.offset += 1;
        while !self.consume(close) {
            item(self)?;
            if !self.consume(b',') && self.peek() != Some(close) {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        Ok(())
    }

    fn entry(&mut self, depth: usize) -> Result<Entry, TextError> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.offset as u32;
        let key = self.string()?;
        self.token_count += 1;
        if !self.consume(b':') {
            return Err(self.expected("`:`"));
        }
        Ok(Entry { key, start, key_start: start, node: self.value(depth + 1)? })
    }

    fn string(&mut self) -> Result<Box<str>, TextError> {
        let mut strings = serde_json::Deserializer::from_str(&self.text[self.offset..]).into_iter::<Box<str>>();
        let Some(Ok(string)) = strings.next() else {
            return Err(self.expected("closed text with valid escapes (write a backslash twice)"));
        };
        self.offset += strings.byte_offset();
        Ok(string)
    }

    /// Parses a number, `true`, `false` or `null`.
    fn literal(&mut self) -> Result<Value, TextError> {
        let rest = &self.text[self.offset..];
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).unwrap_or(rest.len());
        let literal = &rest[..length];
        let value = match literal {
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "null" => Value::Null,
            number => Value::Number(number.parse().map_err(|_| self.expected("a value"))?),
        };
        self.offset += literal.len();
        Ok(value)
    }
}
