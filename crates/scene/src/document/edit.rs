//! Changes a text where its values differ, and leaves every other byte alone.

use std::ops::Range;

use super::data::{Data, Key};
use super::layout::{Layout, children, collect_pairs, extent, item_spans, pair_spans};
use super::tree::{Entry, Format, Node, Style, Value};

/// Adding and removing are done in turn, each on a fresh tree, so that neither has to mind the other's commas.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    Add,
    Remove,
}

/// Splices for one text, gathered and then made at once.
pub(crate) struct Edits<'a> {
    text: Layout<'a>,
    format: Format,
    pass: Pass,
    newline: &'static str,
    splices: Vec<(Range<usize>, String)>,
}

/// What comes and goes among the `key = value` pairs of one table.
#[derive(Default)]
struct Turnover<'a> {
    added: Vec<String>,
    removed: Vec<&'a Entry>,
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str, format: Format, pass: Pass) -> Self {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Self { text: Layout(text), format, pass, newline, splices: Vec::new() }
    }

    pub fn finish(mut self) -> String {
        self.splices.sort_by_key(|(range, _)| range.start);
        let mut edited = String::with_capacity(self.text.len());
        let mut done = 0;
        for (range, replacement) in &self.splices {
            edited.extend([&self.text[done..range.start.max(done)], replacement]);
            done = range.end.max(done);
        }
        edited += &self.text[done..];
        // Blocks start with the blank line that sets them off, and a new file has nothing to set them off from.
        if self.text.is_empty() && !edited.is_empty() { edited.trim().to_owned() + self.newline } else { edited }
    }

    /// Writes over a value that is written inline.
    pub fn replace(&mut self, node: &Node, data: &Data) {
        if self.pass != Pass::Add {
            return;
        }
        match data {
            // The other numbers of a vector stay as they were typed.
            Data::List(items) if items.len() == node.items().len() && !items.is_empty() => {
                let pairs = node.items().iter().zip(items);
                pairs
                    .filter(|(old, new)| Data::from_node(old).as_ref() != Some(new))
                    .for_each(|(o, n)| self.replace(o, n));
            }
            _ => self.splices.push((node.span(), data.print(self.format))),
        }
    }

    /// Makes a table that reads as `old` read as `new`.
    pub fn update(&mut self, table: &Node, old: &[Key], new: &[Key]) {
        let mut turnover = Turnover::default();
        self.compare(table, "", old, new, &mut turnover);
        match self.pass {
            Pass::Add => self.add_pairs(table, &turnover.added),
            Pass::Remove => self.remove_pairs(table, &turnover.removed),
        }
    }

    fn compare<'n>(&mut self, table: &'n Node, prefix: &str, old: &[Key], new: &[Key], turnover: &mut Turnover<'n>) {
        for key in new {
            let before = Key::find(old, &key.name);
            match (table.get(&key.name), &key.data) {
                _ if before == Some(&key.data) => {}
                (None, _) if key.is_default => {}
                (None, data) => turnover.added.push(Key::print(&format!("{prefix}{}", key.name), data, self.format)),
                (Some(node @ Node { value: Value::Table(_, style), .. }), Data::Table(keys)) => {
                    let before = before.map_or(&[][..], Data::keys);
                    match style {
                        Style::Inline | Style::Header => self.update(node, before, keys),
                        _ => self.compare(node, &format!("{prefix}{}.", key.name), before, keys, turnover),
                    }
                }
                // Each table of a list keeps its own layout and comments.
                (Some(node), Data::List(new))
                    if let Some(Data::List(old)) = before
                        && matches!(new.first(), Some(Data::Table(_)))
                        && [old.len(), node.items().len()] == [new.len(); 2] =>
                {
                    let items = node.items().iter().zip(old.iter().zip(new));
                    items.for_each(|(item, (old, new))| self.update(item, old.keys(), new.keys()));
                }
                (Some(node), data) if node.style() == Style::Inline => self.replace(node, data),
                // A table on lines of its own cannot be written over. It goes, and the next round adds the value.
                _ => turnover.removed.extend(table.entries().iter().find(|entry| *entry.key == key.name)),
            }
        }
        let gone = |entry: &&Entry| Key::find(old, &entry.key).is_some() && Key::find(new, &entry.key).is_none();
        turnover.removed.extend(table.entries().iter().filter(gone));
    }

    /// Adds tables to the end of one of the file's lists, in the style that the file has.
    pub fn append(&mut self, root: &Node, list: &str, tables: &[Data]) {
        if self.pass != Pass::Add || tables.is_empty() {
            return;
        }
        let (format, newline) = (self.format, self.newline);
        let inline = || tables.iter().map(|table| table.print(format)).collect::<Vec<_>>();
        let whole_list = || {
            let indent = if format == Format::Json { "  " } else { "" };
            let items = inline().join(&format!(",{newline}{indent}  "));
            format!("[{newline}{indent}  {items}{}{newline}{indent}]", if format == Format::Toml { "," } else { "" })
        };
        let blocks = || {
            let block = |table: &Data| {
                let lines = [format!("[[{list}]]")].into_iter().chain(Key::print_all(table.keys(), format));
                lines.collect::<Vec<_>>().join(newline)
            };
            tables.iter().map(|table| newline.repeat(2) + &block(table)).collect::<String>()
        };
        let has_inline_list =
            root.entries().iter().any(|entry| matches!(entry.node.value, Value::List(_, Style::Inline)));
        match root.get(list) {
            Some(node) if node.style() == Style::Header => self.insert(self.text.line_end(extent(node)), blocks()),
            Some(node) if node.items().is_empty() && !self.text[node.span()].contains('#') => {
                self.splices.push((node.span(), whole_list()));
            }
            Some(node) => self.add_inline(node, &item_spans(node), &inline()),
            None if has_inline_list && format == Format::Toml => {
                self.add_pairs(root, &[format!("{list} = {}", whole_list())])
            }
            None if format == Format::Json => self.add_pairs(root, &[format!("\"{list}\": {}", whole_list())]),
            None => self.insert(self.text.line_end(self.text.trim_end().len()), blocks()),
        }
    }

    /// Takes out the items of a list for which `goes` is true.
    pub fn remove_items(&mut self, list: &Node, goes: impl Fn(usize) -> bool) {
        if self.pass != Pass::Remove {
            return;
        }
        match list.style() {
            Style::Inline => self.remove_inline(&item_spans(list), goes),
            _ => (0..list.items().len()).filter(|&i| goes(i)).for_each(|i| self.remove_blocks(&list.items()[i])),
        }
    }

    fn insert(&mut self, at: usize, text: String) {
        self.splices.push((at..at, text));
    }

    fn remove(&mut self, range: Range<usize>) {
        self.splices.push((range, String::new()));
    }

    fn add_pairs(&mut self, table: &Node, added: &[String]) {
        if added.is_empty() {
            return;
        }
        let pairs = pair_spans(table);
        if table.style() == Style::Inline {
            self.add_inline(table, &pairs, added);
        } else if pairs.is_empty() && table.span().is_empty() {
            // The top of a file has no header to follow, and its first line may be another table's.
            self.insert(0, added.join(self.newline) + self.newline);
        } else {
            let last = pairs.last().cloned().unwrap_or(table.span());
            let start = [self.newline, self.text.indent(last.start).unwrap_or("")].concat();
            self.insert(self.text.line_end(last.end), start.clone() + &added.join(&start));
        }
    }

    fn add_inline(&mut self, container: &Node, items: &[Range<usize>], added: &[String]) {
        let Some(last) = items.last() else {
            let at = container.start as usize + 1;
            let follows = self.splices.last().is_some_and(|(range, _)| range.start == at);
            return self.insert(at, format!("{} {} ", if follows { "," } else { "" }, added.join(", ")));
        };
        let comma = self.text.comma_after(last.end);
        let after = comma.unwrap_or(last.end);
        match self.text.indent(last.start).filter(|_| self.text.ends_line(after)) {
            Some(indent) => {
                let start = [self.newline, indent].concat();
                if comma.is_none() {
                    self.insert(last.end, ",".into());
                }
                let lines = added.join(&format!(",{start}"));
                self.insert(self.text.line_end(after), format!("{start}{lines}{}", comma.map_or("", |_| ",")));
            }
            None => self.insert(last.end, format!(", {}", added.join(", "))),
        }
    }

    fn remove_pairs(&mut self, table: &Node, removed: &[&Entry]) {
        let mut going = Vec::new();
        for entry in removed {
            collect_pairs(entry, &mut going);
            self.remove_blocks(&entry.node);
        }
        if table.style() == Style::Inline {
            let pairs = pair_spans(table);
            self.remove_inline(&pairs, |i| going.contains(&pairs[i]));
        } else {
            going.into_iter().for_each(|pair| self.remove(self.text.whole_lines(pair)));
        }
    }

    /// Takes out every `[header]` at or below a node, with its lines and the blank line that sets it off.
    fn remove_blocks(&mut self, node: &Node) {
        if let Value::Table(_, Style::Header) = node.value {
            let end = pair_spans(node).last().map_or(node.end as usize, |last| last.end);
            let mut lines = self.text.whole_lines(node.start as usize..end);
            if self.text[..lines.start].strip_suffix(self.newline).is_some_and(|before| before.ends_with('\n')) {
                lines.start -= self.newline.len();
            }
            self.remove(lines);
        }
        if node.style() != Style::Inline {
            children(node).for_each(|child| self.remove_blocks(child));
        }
    }

    fn remove_inline(&mut self, items: &[Range<usize>], goes: impl Fn(usize) -> bool) {
        for item in (0..items.len()).filter(|&i| goes(i)).map(|i| &items[i]) {
            let range = match self.text.comma_after(item.end) {
                comma if self.text.indent(item.start).is_some() && self.text.ends_line(comma.unwrap_or(item.end)) => {
                    self.text.whole_lines(item.start..comma.unwrap_or(item.end))
                }
                Some(comma) => item.start..self.text.skip_blanks(comma),
                None => item.clone(),
            };
            self.remove(range);
        }
        // A list that had no comma at its end must not gain one.
        if items.last().is_some_and(|last| self.text.comma_after(last.end).is_none())
            && let Some(kept) = (0..items.len()).rfind(|&i| !goes(i))
            && let Some(comma) = self.text.comma_after(items[kept].end)
        {
            self.remove(comma - 1..if self.text.ends_line(comma) { comma } else { self.text.skip_blanks(comma) });
        }
    }
}
