//! Edits the values in a TOML or JSON text, and leaves every other byte unchanged.

use std::ops::Range;

use super::data::{Data, KeyValue};
use super::layout::{Layout, children, collect_pair_spans, end_offset, item_spans, pair_spans};
use super::tree::{Entry, Format, Node, Style, Value};

/// Which edits an [`Edits`] makes. It ignores those of the other pass.
///
/// Additions and removals are made in separate passes, and the text is parsed again between them. So neither has to
/// account for the commas that the other adds or removes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EditPass {
    /// Adds keys and items, and replaces values.
    Add,
    /// Removes keys and items.
    Remove,
}

/// Collects replacements of byte ranges in one text, and applies them together.
pub(crate) struct Edits<'a> {
    text: Layout<'a>,
    format: Format,
    pass: EditPass,
    newline: &'static str,
    splices: Vec<(Range<usize>, String)>,
}

/// The `key = value` pairs to add to one table, and the entries to remove from it.
#[derive(Default)]
struct PairChanges<'a> {
    added: Vec<String>,
    removed: Vec<&'a Entry>,
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str, format: Format, pass: EditPass) -> Self {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Self { text: Layout(text), format, pass, newline, splices: Vec::new() }
    }

    /// Applies the edits, and returns the new text.
    pub fn finish(mut self) -> String {
        self.splices.sort_by_key(|(range, _)| range.start);
        let mut edited = String::with_capacity(self.text.len());
        let mut copied_to = 0;
        for (range, replacement) in &self.splices {
            edited.extend([&self.text[copied_to..range.start.max(copied_to)], replacement]);
            copied_to = range.end.max(copied_to);
        }
        edited += &self.text[copied_to..];
        // Each appended block starts with a blank line, which a new file does not need at its top.
        if self.text.is_empty() && !edited.is_empty() { edited.trim().to_owned() + self.newline } else { edited }
    }

    /// Replaces a value that is written inline.
    pub fn replace(&mut self, node: &Node, data: &Data) {
        if self.pass != EditPass::Add {
            return;
        }
        match data {
            // Only the items that differ are replaced, so the other numbers of a vector keep their spelling.
            Data::List(items) if items.len() == node.items().len() && !items.is_empty() => {
                for (old, new) in node.items().iter().zip(items) {
                    if Data::from_node(old).as_ref() != Some(new) {
                        self.replace(old, new);
                    }
                }
            }
            _ => self.splices.push((node.span(), data.print(self.format))),
        }
    }

    /// Edits `table`, whose keys currently load as `old`, so that they load as `new`.
    pub fn update(&mut self, table: &Node, old: &[KeyValue], new: &[KeyValue]) {
        let mut changes = PairChanges::default();
        self.compare(table, "", old, new, &mut changes);
        match self.pass {
            EditPass::Add => self.add_pairs(table, &changes.added),
            EditPass::Remove => self.remove_pairs(table, &changes.removed),
        }
    }

    /// Replaces the values that differ, and collects the pairs to add and remove. `prefix` starts any dotted keys.
    fn compare<'n>(
        &mut self,
        table: &'n Node,
        prefix: &str,
        old: &[KeyValue],
        new: &[KeyValue],
        changes: &mut PairChanges<'n>,
    ) {
        for key in new {
            let old_value = KeyValue::find(old, &key.name);
            match (table.get(&key.name), &key.data) {
                _ if old_value == Some(&key.data) => {}
                (None, _) if key.is_default => {}
                (None, data) => {
                    changes.added.push(KeyValue::print(&format!("{prefix}{}", key.name), data, self.format))
                }
                (Some(node @ Node { value: Value::Table(_, style), .. }), Data::Table(keys)) => {
                    let old_value = old_value.map_or(&[][..], Data::keys);
                    match style {
                        Style::Inline | Style::Header => self.update(node, old_value, keys),
                        _ => self.compare(node, &format!("{prefix}{}.", key.name), old_value, keys, changes),
                    }
                }
                // A list of tables of unchanged length is updated table by table, which keeps its layout and comments.
                (Some(node), Data::List(new))
                    if let Some(Data::List(old)) = old_value
                        && matches!(new.first(), Some(Data::Table(_)))
                        && old.len() == new.len()
                        && node.items().len() == new.len() =>
                {
                    for (item, (old, new)) in node.items().iter().zip(old.iter().zip(new)) {
                        self.update(item, old.keys(), new.keys());
                    }
                }
                (Some(node), data) if node.style() == Style::Inline => self.replace(node, data),
                // A table under a header cannot be replaced in place. It is removed, and the next round of saving adds
                // the value.
                _ => changes.removed.extend(table.entries().iter().find(|entry| *entry.key == key.name)),
            }
        }
        let is_removed =
            |entry: &&Entry| KeyValue::find(old, &entry.key).is_some() && KeyValue::find(new, &entry.key).is_none();
        changes.removed.extend(table.entries().iter().filter(is_removed));
    }

    /// Appends tables to the top-level list called `list_key`, in the style that the file already uses.
    pub fn append(&mut self, root: &Node, list_key: &str, tables: &[Data]) {
        if self.pass != EditPass::Add || tables.is_empty() {
            return;
        }
        let has_inline_list =
            root.entries().iter().any(|entry| matches!(entry.node.value, Value::List(_, Style::Inline)));
        match root.get(list_key) {
            Some(list) if list.style() == Style::Header => {
                self.insert(self.text.line_end(end_offset(list)), self.print_blocks(list_key, tables));
            }
            // An empty list is replaced whole, unless it has a comment.
            Some(list) if list.items().is_empty() && !self.text[list.span()].contains('#') => {
                self.splices.push((list.span(), self.print_inline_list(tables)));
            }
            Some(list) => self.add_inline(list, &item_spans(list), &self.print_each(tables)),
            None if self.format == Format::Json => {
                self.add_pairs(root, &[format!("\"{list_key}\": {}", self.print_inline_list(tables))]);
            }
            None if has_inline_list => {
                self.add_pairs(root, &[format!("{list_key} = {}", self.print_inline_list(tables))])
            }
            None => self.insert(self.text.line_end(self.text.trim_end().len()), self.print_blocks(list_key, tables)),
        }
    }

    fn print_each(&self, tables: &[Data]) -> Vec<String> {
        tables.iter().map(|table| table.print(self.format)).collect()
    }

    /// Formats a list in brackets, with one table on each line.
    fn print_inline_list(&self, tables: &[Data]) -> String {
        let newline = self.newline;
        let indent = if self.format == Format::Json { "  " } else { "" };
        let trailing_comma = if self.format == Format::Toml { "," } else { "" };
        let items = self.print_each(tables).join(&format!(",{newline}{indent}  "));
        format!("[{newline}{indent}  {items}{trailing_comma}{newline}{indent}]")
    }

    /// Formats each table as a blank line, a `[[list_key]]` header, and one line for each key.
    fn print_blocks(&self, list_key: &str, tables: &[Data]) -> String {
        let newline = self.newline;
        let mut text = String::new();
        for table in tables {
            text += &format!("{newline}{newline}[[{list_key}]]");
            for pair in KeyValue::print_all(table.keys(), self.format) {
                text += newline;
                text += &pair;
            }
        }
        text
    }

    /// Removes the items of a list whose index `should_remove` accepts.
    pub fn remove_items(&mut self, list: &Node, should_remove: impl Fn(usize) -> bool) {
        if self.pass != EditPass::Remove {
            return;
        }
        match list.style() {
            Style::Inline => self.remove_inline(&item_spans(list), should_remove),
            _ => {
                for (index, item) in list.items().iter().enumerate() {
                    if should_remove(index) {
                        self.remove_blocks(item);
                    }
                }
            }
        }
    }

    fn insert(&mut self, offset: usize, text: String) {
        self.splices.push((offset..offset, text));
    }

    fn remove(&mut self, range: Range<usize>) {
        self.splices.push((range, String::new()));
    }

    /// Adds formatted `key = value` pairs after the last pair of a table.
    fn add_pairs(&mut self, table: &Node, added: &[String]) {
        if added.is_empty() {
            return;
        }
        let pairs = pair_spans(table);
        if table.style() == Style::Inline {
            self.add_inline(table, &pairs, added);
        } else if pairs.is_empty() && table.span().is_empty() {
            // The top-level table has no header. Its first pairs go at the start of the file, before any other table.
            self.insert(0, added.join(self.newline) + self.newline);
        } else {
            let last = pairs.last().cloned().unwrap_or(table.span());
            let line_start = [self.newline, self.text.indent(last.start).unwrap_or("")].concat();
            self.insert(self.text.line_end(last.end), line_start.clone() + &added.join(&line_start));
        }
    }

    /// Adds items to an inline table or list whose present items have the ranges `items`.
    fn add_inline(&mut self, container: &Node, items: &[Range<usize>], added: &[String]) {
        let Some(last) = items.last() else {
            let offset = container.start as usize + 1;
            let has_earlier_insertion = self.splices.last().is_some_and(|(range, _)| range.start == offset);
            return self
                .insert(offset, format!("{} {} ", if has_earlier_insertion { "," } else { "" }, added.join(", ")));
        };
        let comma = self.text.comma_after(last.end);
        let last_end = comma.unwrap_or(last.end);
        match self.text.indent(last.start).filter(|_| self.text.ends_line(last_end)) {
            // The last item has a line to itself, so each new item gets one too.
            Some(indent) => {
                let line_start = [self.newline, indent].concat();
                if comma.is_none() {
                    self.insert(last.end, ",".into());
                }
                let lines = added.join(&format!(",{line_start}"));
                self.insert(self.text.line_end(last_end), format!("{line_start}{lines}{}", comma.map_or("", |_| ",")));
            }
            None => self.insert(last.end, format!(", {}", added.join(", "))),
        }
    }

    fn remove_pairs(&mut self, table: &Node, removed: &[&Entry]) {
        let mut removed_spans = Vec::new();
        for entry in removed {
            collect_pair_spans(entry, &mut removed_spans);
            self.remove_blocks(&entry.node);
        }
        if table.style() == Style::Inline {
            let pairs = pair_spans(table);
            self.remove_inline(&pairs, |i| removed_spans.contains(&pairs[i]));
        } else {
            for span in removed_spans {
                self.remove(self.text.whole_lines(span));
            }
        }
    }

    /// Removes every `[header]` table at or below a node, with its keys and the blank line before it.
    fn remove_blocks(&mut self, node: &Node) {
        if let Value::Table(_, Style::Header) = node.value {
            let end = pair_spans(node).last().map_or(node.end as usize, |last| last.end);
            let mut lines = self.text.whole_lines(node.start as usize..end);
            if self.text[..lines.start].strip_suffix(self.newline).is_some_and(|old_value| old_value.ends_with('\n')) {
                lines.start -= self.newline.len();
            }
            self.remove(lines);
        }
        if node.style() != Style::Inline {
            for child in children(node) {
                self.remove_blocks(child);
            }
        }
    }

    /// Removes items from an inline table or list whose items have the ranges `items`.
    fn remove_inline(&mut self, items: &[Range<usize>], should_remove: impl Fn(usize) -> bool) {
        for (index, item) in items.iter().enumerate() {
            if !should_remove(index) {
                continue;
            }
            let comma = self.text.comma_after(item.end);
            let end = comma.unwrap_or(item.end);
            let is_alone_on_line = self.text.indent(item.start).is_some() && self.text.ends_line(end);
            let range = match comma {
                _ if is_alone_on_line => self.text.whole_lines(item.start..end),
                Some(comma) => item.start..self.text.skip_blanks(comma),
                None => item.clone(),
            };
            self.remove(range);
        }
        // If the list had no trailing comma, remove the comma after what is now its last item.
        if items.last().is_some_and(|last| self.text.comma_after(last.end).is_none())
            && let Some(last_kept) = (0..items.len()).rfind(|&index| !should_remove(index))
            && let Some(comma) = self.text.comma_after(items[last_kept].end)
        {
            let end = if self.text.ends_line(comma) { comma } else { self.text.skip_blanks(comma) };
            self.remove(comma - 1..end);
        }
    }
}
