//! Everything that a key or a menu can ask for. One table feeds the keyboard, the menus and the list of keys.

use egui::{Key, KeyboardShortcut, Modifiers, Ui};

use super::Workbench;
use super::dialogs::{Dialog, Leave, Purpose};
use crate::edit::{Prefab, Tool};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Play,
    Reset,
    Keep,
    Step,
    StepBack,
    Slower,
    Faster,
    Tool(Tool),
    ToggleLocal,
    Frame,
    FrameAll,
    Panels,
    Undo,
    Redo,
    Duplicate,
    Delete,
    DropToGround,
    Rename,
    SelectAll,
    Deselect,
    Add(Prefab),
    New,
    Open,
    Import,
    Save,
    SaveAs,
    Quit,
    Keys,
}

const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(SHIFT);

pub(super) const KEYS: &[(Modifiers, Key, Command, &str)] = &[
    (NONE, Key::F4, Command::Play, "Play or pause"),
    (SHIFT, Key::F4, Command::Reset, "Reset to the level as edited"),
    (CTRL, Key::K, Command::Keep, "Keep this result"),
    (NONE, Key::Period, Command::Step, "Step forward"),
    (NONE, Key::Comma, Command::StepBack, "Step back"),
    (NONE, Key::OpenBracket, Command::Slower, "Slower"),
    (NONE, Key::CloseBracket, Command::Faster, "Faster"),
    (NONE, Key::W, Command::Tool(Tool::Move), "Move"),
    (NONE, Key::E, Command::Tool(Tool::Turn), "Turn"),
    (NONE, Key::R, Command::Tool(Tool::Scale), "Scale"),
    (NONE, Key::X, Command::ToggleLocal, "World or local axes"),
    (NONE, Key::F, Command::Frame, "Frame the selection"),
    (NONE, Key::Home, Command::FrameAll, "Frame everything"),
    (NONE, Key::F11, Command::Panels, "Hide or show the panels"),
    (CTRL, Key::Z, Command::Undo, "Undo"),
    (CTRL, Key::Y, Command::Redo, "Redo"),
    (CTRL_SHIFT, Key::Z, Command::Redo, "Redo"),
    (CTRL, Key::D, Command::Duplicate, "Duplicate"),
    (NONE, Key::Delete, Command::Delete, "Delete"),
    (CTRL, Key::Backspace, Command::Delete, "Delete"),
    (NONE, Key::End, Command::DropToGround, "Drop to the ground"),
    (NONE, Key::F2, Command::Rename, "Rename"),
    (CTRL, Key::A, Command::SelectAll, "Select all"),
    (NONE, Key::Escape, Command::Deselect, "Select nothing"),
    (CTRL, Key::N, Command::New, "New scene"),
    (CTRL, Key::O, Command::Open, "Open…"),
    (CTRL, Key::I, Command::Import, "Import a mesh…"),
    (CTRL, Key::S, Command::Save, "Save"),
    (CTRL_SHIFT, Key::S, Command::SaveAs, "Save as…"),
    (CTRL, Key::Q, Command::Quit, "Quit"),
    (NONE, Key::F1, Command::Keys, "List of keys"),
];

pub(super) const MOUSE: &[(&str, &str)] = &[
    ("Click", "Select; with Ctrl or Shift, add or remove"),
    ("Drag, Alt+drag", "Orbit"),
    ("Middle drag, Shift+drag", "Pan"),
    ("Wheel", "Zoom"),
    ("Right drag", "Look around; fly with W A S D Q E, faster with Shift"),
    ("Drag a handle", "Move, turn or scale; Ctrl snaps"),
    ("Drag a body while running", "Pull it about"),
    ("Drag in the tree", "Change the parent"),
];

pub(super) const SPEEDS: [f32; 6] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0];

pub(super) fn key_name(modifiers: Modifiers, key: Key) -> String {
    let name = if matches!(key, Key::Period | Key::Comma | Key::OpenBracket | Key::CloseBracket) {
        key.symbol_or_name()
    } else {
        key.name()
    };
    let command = if cfg!(target_os = "macos") { "Cmd+" } else { "Ctrl+" };
    format!("{}{}{name}", if modifiers.command { command } else { "" }, if modifiers.shift { "Shift+" } else { "" })
}

impl Command {
    /// Its name and its key.
    pub fn text(self) -> (&'static str, String) {
        let row = KEYS.iter().find(|row| row.2 == self);
        match self {
            Self::Add(prefab) => (prefab.label(), String::new()),
            _ => row.map(|&(modifiers, key, _, label)| (label, key_name(modifiers, key))).unwrap_or_default(),
        }
    }

    fn repeats(self) -> bool {
        matches!(self, Self::Step | Self::StepBack | Self::Undo | Self::Redo)
    }
}

impl Workbench {
    /// `letters_are_taken` while a game or the flying camera reads the keyboard.
    pub(super) fn read_keys(&mut self, ui: &Ui, letters_are_taken: bool) {
        let typing = ui.ctx().text_edit_focused() || self.was_typing;
        let popup = ui.ctx().any_popup_open();
        for event in ui.input(|input| input.events.clone()) {
            let egui::Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { continue };
            let Some(&(needed, _, command, _)) = KEYS.iter().find(|row| row.1 == key && modifiers.matches_exact(row.0))
            else {
                continue;
            };
            let is_letter = needed.is_none() && key.name().len() == 1;
            let anywhere =
                matches!(command, Command::Play | Command::Reset | Command::Save | Command::Quit | Command::Keys);
            if (repeat && !command.repeats()) || ((typing || popup) && !anywhere) || (is_letter && letters_are_taken) {
                continue;
            }
            ui.input_mut(|input| input.consume_shortcut(&KeyboardShortcut::new(needed, key)));
            // A value that is half typed counts: the field hands it over before the command runs.
            ui.memory_mut(|memory| memory.stop_text_input());
            self.commands.push(command);
        }
    }

    pub(super) fn can(&self, command: Command) -> bool {
        let session = &self.session;
        match command {
            Command::Reset | Command::Keep => session.is_in_run(),
            Command::StepBack => session.timeline().is_some_and(|steps| session.step() > *steps.start()),
            Command::Undo => session.undo_label().is_some(),
            Command::Redo => session.redo_label().is_some(),
            Command::Duplicate | Command::Delete | Command::DropToGround | Command::Rename => {
                !session.selection.is_empty()
            }
            Command::New | Command::Open => !session.is_game(),
            _ => true,
        }
    }

    pub(super) fn obey(&mut self, command: Command) {
        if self.viewport.is_dragging_handle() {
            if command == Command::Deselect {
                self.viewport.cancel_drag(&mut self.session);
            }
            return;
        }
        if !self.can(command) {
            return;
        }
        let session = &mut self.session;
        match command {
            Command::Play => session.set_running(!session.is_running()),
            Command::Reset => session.reset(),
            Command::Keep => session.keep_result(),
            Command::Step => session.step_once(),
            Command::StepBack => session.seek(session.step() - 1),
            Command::Slower => {
                session.speed = SPEEDS.into_iter().rfind(|&speed| speed < session.speed).unwrap_or(session.speed)
            }
            Command::Faster => {
                session.speed = SPEEDS.into_iter().find(|&speed| speed > session.speed).unwrap_or(session.speed)
            }
            Command::Tool(tool) => self.viewport.tool = tool,
            Command::ToggleLocal => self.viewport.local ^= true,
            Command::Frame => self.frame(false),
            Command::FrameAll => self.frame(true),
            Command::Panels => self.show_panels ^= true,
            Command::Undo => session.undo(),
            Command::Redo => session.redo(),
            Command::Duplicate => session.duplicate_selection(),
            Command::Delete => session.delete_selection(),
            Command::DropToGround => session.drop_selection(&mut self.looks),
            Command::Rename => (self.inspector.rename, self.show_panels) = (true, true),
            Command::SelectAll => session.selection = session.entities(),
            Command::Deselect if self.show_keys => self.show_keys = false,
            Command::Deselect => session.selection.clear(),
            Command::Add(prefab) => session.add(prefab, &mut self.looks),
            Command::New => self.leave(Leave::New),
            Command::Open => self.dialog = Some(Dialog::path(Purpose::Open, session)),
            Command::Import => self.dialog = Some(Dialog::path(Purpose::Import, session)),
            Command::Save => self.save(None),
            Command::SaveAs => self.dialog = Some(Dialog::path(Purpose::Save(None), session)),
            Command::Quit => self.leave(Leave::Quit),
            Command::Keys => self.show_keys ^= true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_key() {
        let manual = include_str!("../../docs/editor.md");
        for &(modifiers, key, ..) in KEYS {
            let name = key_name(modifiers, key).replace("Cmd", "Ctrl");
            assert!(manual.contains(&format!("`{name}`")), "docs/editor.md lacks {name}");
        }
    }
}
