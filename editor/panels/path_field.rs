//! A text field for a path, with a clickable list of the folder's entries below it.
//!
//! The file-dialog crates for egui lag behind its releases, and a native dialog needs a desktop portal or GTK.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use egui::Ui;
use egui::text::{CCursor, CCursorRange};

pub(super) struct PathField {
    text: String,
    /// The folder that `entries` lists.
    listed: Option<PathBuf>,
    /// The folder's entries. Subfolders come first, and end in a separator.
    entries: Vec<String>,
    /// The range of characters to select when the field next takes the focus.
    select: Option<[usize; 2]>,
}

/// Turns typed text into a path, expanding a leading `~/`.
fn expand(text: &str) -> PathBuf {
    // File managers copy paths in quotes.
    let text = text.trim().trim_matches(['"', '\'']);
    match (text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}

impl PathField {
    /// Starts with `name` in `folder`. The name is selected, so that typing replaces it.
    pub fn new(folder: &Path, name: &str) -> Self {
        let text = folder.join(name).to_string_lossy().into_owned();
        let end = text.chars().count();
        Self { text, listed: None, entries: Vec::new(), select: Some([end - name.chars().count(), end]) }
    }

    pub fn path(&self) -> PathBuf {
        expand(&self.text)
    }

    /// Splits the text after its last separator, into the folder and the file name.
    fn split(&self) -> (&str, &str) {
        self.text.split_at(self.text.rfind(std::path::is_separator).map_or(0, |index| index + 1))
    }

    fn set(&mut self, text: String) {
        self.select = Some([text.chars().count(); 2]);
        self.text = text;
    }

    fn refresh_entries(&mut self, is_listed: fn(&Path) -> bool) {
        let folder = Path::new(".").join(expand(self.split().0));
        if self.listed.as_ref() == Some(&folder) {
            return;
        }
        let entry = |entry: std::fs::DirEntry| {
            let path = entry.path();
            let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
            if path.is_dir() { Some(format!("{name}{MAIN_SEPARATOR}")) } else { is_listed(&path).then_some(name) }
        };
        self.entries = std::fs::read_dir(&folder).into_iter().flatten().flatten().filter_map(entry).collect();
        self.entries.sort_by_cached_key(|name| (!name.ends_with(MAIN_SEPARATOR), name.to_lowercase()));
        self.entries.insert(0, format!("..{MAIN_SEPARATOR}"));
        self.listed = Some(folder);
    }

    /// Shows the field. Returns whether the user confirmed the path, with Enter or a double click.
    pub fn show(&mut self, ui: &mut Ui, is_listed: fn(&Path) -> bool) -> bool {
        let before = self.text.clone();
        let mut output = egui::TextEdit::singleline(&mut self.text).desired_width(f32::INFINITY).show(ui);
        let mut confirmed = output.response.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
        // An absolute path that is typed or pasted after the folder replaces the folder.
        if let Some(rest) = self.text.strip_prefix(before.trim_end_matches(|c| !std::path::is_separator(c)))
            && rest.len() < self.text.len()
            && (expand(rest).is_absolute() || rest == "~")
        {
            self.set(rest.to_owned());
        }
        if confirmed && self.path().is_dir() {
            confirmed = false;
            self.set(self.path().join("").to_string_lossy().into_owned());
        }
        if let Some([start, end]) = self.select.take().or(confirmed.then(|| [self.text.chars().count(); 2])) {
            output.response.request_focus();
            output.state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(start), CCursor::new(end))));
            output.state.store(ui.ctx(), output.response.id);
        }
        self.refresh_entries(is_listed);
        let (folder, name) = self.split();
        let mut clicked = None;
        egui::Frame::NONE.fill(ui.visuals().extreme_bg_color).inner_margin(4).show(ui, |ui| {
            let area = egui::ScrollArea::vertical().auto_shrink(false).max_height(220.0).min_scrolled_height(220.0);
            area.id_salt(folder).show_rows(ui, ui.spacing().interact_size.y, self.entries.len(), |ui, visible| {
                ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
                    for entry in &self.entries[visible] {
                        let response = ui.add(egui::Button::selectable(entry == name, entry).truncate());
                        confirmed |= response.double_clicked() && entry == name;
                        if response.clicked() && clicked.is_none() {
                            clicked = Some(expand(folder).join(entry));
                        }
                    }
                });
            });
        });
        if let Some(path) = clicked {
            let path = if path.ends_with("..") { path.canonicalize().map_or(path, |up| up.join("")) } else { path };
            self.set(path.to_string_lossy().into_owned());
        }
        confirmed
    }
}
