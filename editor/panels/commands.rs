//! Everything that a key or a menu can ask for. One table feeds the keyboard, the menus and the list of keys.

use egui::{Key, Modifiers};

use glam::Vec3;

use crate::edit::{Mark, Prefab, Tool};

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
    ToggleCollider,
    /// From the side that this points to.
    LookFrom(Vec3),
    Frame,
    FrameAll,
    Panels,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Group,
    Unpack,
    Mark(Mark),
    Unmark(Mark),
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
    (NONE, Key::C, Command::ToggleCollider, "Handles for the collider"),
    (NONE, Key::Num7, Command::LookFrom(Vec3::Y), "Top view"),
    (NONE, Key::Num1, Command::LookFrom(Vec3::Z), "Front view"),
    (NONE, Key::Num3, Command::LookFrom(Vec3::X), "Side view"),
    (NONE, Key::F, Command::Frame, "Frame the selection"),
    (NONE, Key::Home, Command::FrameAll, "Frame everything"),
    (NONE, Key::F11, Command::Panels, "Hide or show the panels"),
    (CTRL, Key::Z, Command::Undo, "Undo"),
    (CTRL, Key::Y, Command::Redo, "Redo"),
    (CTRL_SHIFT, Key::Z, Command::Redo, "Redo"),
    (CTRL, Key::X, Command::Cut, "Cut"),
    (CTRL, Key::C, Command::Copy, "Copy"),
    (CTRL, Key::V, Command::Paste, "Paste"),
    (CTRL, Key::G, Command::Group, "Group"),
    (NONE, Key::H, Command::Mark(Mark::Hidden), "Hide or show"),
    (SHIFT, Key::H, Command::Unmark(Mark::Hidden), "Show all"),
    (NONE, Key::L, Command::Mark(Mark::Locked), "Lock or unlock"),
    (SHIFT, Key::L, Command::Unmark(Mark::Locked), "Unlock all"),
    (CTRL, Key::D, Command::Duplicate, "Duplicate"),
    (NONE, Key::Delete, Command::Delete, "Delete"),
    (CTRL, Key::Backspace, Command::Delete, "Delete"),
    (NONE, Key::End, Command::DropToGround, "Drop to the ground"),
    (NONE, Key::F2, Command::Rename, "Rename"),
    (CTRL, Key::A, Command::SelectAll, "Select all"),
    (NONE, Key::Escape, Command::Deselect, "Select nothing"),
    (CTRL, Key::N, Command::New, "New scene"),
    (CTRL, Key::O, Command::Open, "Open…"),
    (CTRL, Key::I, Command::Import, "Import a mesh or a scene…"),
    (CTRL, Key::S, Command::Save, "Save"),
    (CTRL_SHIFT, Key::S, Command::SaveAs, "Save as…"),
    (CTRL, Key::Q, Command::Quit, "Quit"),
    (NONE, Key::F1, Command::Keys, "List of keys"),
];

pub(super) const MOUSE: &[(&str, &str)] = &[
    ("Click", "Select; with Ctrl or Shift, add or remove"),
    ("Ctrl+drag", "Add what is in a box to the selection"),
    ("Click an axis in the corner", "Look along it"),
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
            Self::Unpack => ("Unpack", String::new()),
            _ => row.map(|&(modifiers, key, _, label)| (label, key_name(modifiers, key))).unwrap_or_default(),
        }
    }

    pub fn repeats(self) -> bool {
        matches!(self, Self::Step | Self::StepBack | Self::Undo | Self::Redo)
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
