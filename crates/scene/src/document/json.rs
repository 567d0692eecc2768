//! JSON text to a tree. serde_json keeps no positions, lets a repeated key pass, and refuses the `NaN` and
//! `Infinity` that Python writes, so it only decodes the strings.

use super::fault::Fault;
use super::tree::{DEPTH, Entry, Node, Style, Value, insert, too_deep, too_many_tokens};
use crate::error::quoted;
use crate::limits;

pub(super) fn parse(text: &str) -> Result<Node, Fault> {
    let mut parser = Parser { text, at: 0, tokens: 0 };
    let root = parser.value(0)?;
    match parser.peek() {
        None => Ok(root),
        Some(_) => Err(parser.expected("the end of the file")),
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    tokens: usize,
}

impl Parser<'_> {
    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        let rest = self.text.as_bytes()[self.at..].trim_ascii_start();
        self.at = self.text.len() - rest.len();
        rest.first().copied()
    }

    fn take(&mut self, mark: u8) -> bool {
        let found = self.peek() == Some(mark);
        self.at += usize::from(found);
        self.tokens += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Fault {
        let found = self.text[self.at..].split_whitespace().next().map_or("the end of the file".into(), quoted);
        Fault::new(self.at as u32, format!("invalid JSON: expected {what}, found {found}"))
    }

    fn value(&mut self, depth: usize) -> Result<Node, Fault> {
        let first = self.peek();
        let start = self.at;
        self.tokens += 1;
        if depth > DEPTH {
            return Err(too_deep(start));
        }
        if self.tokens > limits::SCENE_TOKENS {
            return Err(too_many_tokens(start));
        }
        let value = match first {
            Some(b'{') => {
                let mut entries = Vec::new();
                self.sequence(b'}', |parser| insert(&mut entries, parser.entry(depth)?))?;
                Value::Table(entries, Style::Inline)
            }
            Some(b'[') => {
                let mut items = Vec::new();
                self.sequence(b']', |parser| parser.value(depth + 1).map(|item| items.push(item)))?;
                items.shrink_to_fit();
                Value::List(items, Style::Inline)
            }
            Some(b'"') => Value::Text(self.string()?),
            _ => self.word()?,
        };
        Ok(Node::new(value, start..self.at))
    }

    /// Items between commas. A comma may follow the last, as hand-edited files have it.
    fn sequence(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        self.at += 1;
        while !self.take(close) {
            item(self)?;
            if !self.take(b',') && self.peek() != Some(close) {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        Ok(())
    }

    fn entry(&mut self, depth: usize) -> Result<Entry, Fault> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.at as u32;
        let key = self.string()?;
        self.tokens += 1;
        if !self.take(b':') {
            return Err(self.expected("`:`"));
        }
        Ok(Entry { key, start, key_start: start, node: self.value(depth + 1)? })
    }

    fn string(&mut self) -> Result<Box<str>, Fault> {
        let mut strings = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter::<Box<str>>();
        let Some(Ok(string)) = strings.next() else {
            return Err(self.expected("closed text with valid escapes (write a backslash twice)"));
        };
        self.at += strings.byte_offset();
        Ok(string)
    }

    fn word(&mut self) -> Result<Value, Fault> {
        let rest = &self.text[self.at..];
        let word = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)).unwrap_or(rest.len())];
        let value = match word {
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "null" => Value::Null,
            number => Value::Number(number.parse().map_err(|_| self.expected("a value"))?),
        };
        self.at += word.len();
        Ok(value)
    }
}
