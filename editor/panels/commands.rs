//! Every command that a key or a menu can give. One table drives the keyboard, the menus and the shortcuts window.

use egui::{Key, Modifiers};

use glam::Vec3;

use crate::edit::{Mark, Preset, Tool};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Play,
    Reset,
    /// Resets without the edits that were made during the run.
    Discard,
    Keep,
    Step,
    StepBack,
    Slower,
    Faster,
    Tool(Tool),
    ToggleLocal,
    ToggleCollider,
    /// Looks at the focus from the side that this axis points to.
    LookFrom(Vec3),
    NextShading,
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
    SavePrefab,
    Mark(Mark),
    Unmark(Mark),
    Duplicate,
    Delete,
    DropToGround,
    Rename,
    SelectAll,
    Deselect,
    Add(Preset),
    New,
    Open,
    Import,
    Save,
    SaveAs,
    Quit,
    Shortcuts,
}

const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(SHIFT);

/// A key combination, its command, and the command's label in menus.
pub(super) struct Shortcut {
    pub modifiers: Modifiers,
    pub key: Key,
    pub command: Command,
    pub label: &'static str,
}

const fn shortcut(modifiers: Modifiers, key: Key, command: Command, label: &'static str) -> Shortcut {
    Shortcut { modifiers, key, command, label }
}

pub(super) const SHORTCUTS: &[Shortcut] = &[
    shortcut(NONE, Key::F4, Command::Play, "Play or pause"),
    shortcut(SHIFT, Key::F4, Command::Reset, "Reset, and keep my edits"),
    shortcut(CTRL, Key::K, Command::Keep, "Keep this result"),
    shortcut(NONE, Key::Period, Command::Step, "Step forward"),
    shortcut(NONE, Key::Comma, Command::StepBack, "Step back"),
    shortcut(NONE, Key::OpenBracket, Command::Slower, "Slower"),
    shortcut(NONE, Key::CloseBracket, Command::Faster, "Faster"),
    shortcut(NONE, Key::W, Command::Tool(Tool::Move), "Move"),
    shortcut(NONE, Key::E, Command::Tool(Tool::Rotate), "Rotate"),
    shortcut(NONE, Key::R, Command::Tool(Tool::Scale), "Scale"),
    shortcut(NONE, Key::X, Command::ToggleLocal, "World or local axes"),
    shortcut(NONE, Key::C, Command::ToggleCollider, "Edit the collider"),
    shortcut(NONE, Key::Num7, Command::LookFrom(Vec3::Y), "Top view"),
    shortcut(NONE, Key::Num1, Command::LookFrom(Vec3::Z), "Front view"),
    shortcut(NONE, Key::Num3, Command::LookFrom(Vec3::X), "Side view"),
    shortcut(NONE, Key::V, Command::NextShading, "Next shading"),
    shortcut(NONE, Key::F, Command::Frame, "Frame the selection"),
    shortcut(NONE, Key::Home, Command::FrameAll, "Frame everything"),
    shortcut(NONE, Key::F11, Command::Panels, "Hide or show the panels"),
    shortcut(CTRL, Key::Z, Command::Undo, "Undo"),
    shortcut(CTRL, Key::Y, Command::Redo, "Redo"),
    shortcut(CTRL_SHIFT, Key::Z, Command::Redo, "Redo"),
    shortcut(CTRL, Key::X, Command::Cut, "Cut"),
    shortcut(CTRL, Key::C, Command::Copy, "Copy"),
    shortcut(CTRL, Key::V, Command::Paste, "Paste"),
    shortcut(CTRL, Key::G, Command::Group, "Group"),
    shortcut(NONE, Key::H, Command::Mark(Mark::Hidden), "Hide or show"),
    shortcut(SHIFT, Key::H, Command::Unmark(Mark::Hidden), "Show all"),
    shortcut(NONE, Key::L, Command::Mark(Mark::Locked), "Lock or unlock"),
    shortcut(SHIFT, Key::L, Command::Unmark(Mark::Locked), "Unlock all"),
    shortcut(CTRL, Key::D, Command::Duplicate, "Duplicate"),
    shortcut(NONE, Key::Delete, Command::Delete, "Delete"),
    shortcut(CTRL, Key::Backspace, Command::Delete, "Delete"),
    shortcut(NONE, Key::End, Command::DropToGround, "Drop to the ground"),
    shortcut(NONE, Key::F2, Command::Rename, "Rename"),
    shortcut(CTRL, Key::A, Command::SelectAll, "Select all"),
    shortcut(NONE, Key::Escape, Command::Deselect, "Deselect all"),
    shortcut(CTRL, Key::N, Command::New, "New scene"),
    shortcut(CTRL, Key::O, Command::Open, "Open…"),
    shortcut(CTRL, Key::I, Command::Import, "Import a mesh or a scene…"),
    shortcut(CTRL, Key::S, Command::Save, "Save"),
    shortcut(CTRL_SHIFT, Key::S, Command::SaveAs, "Save as…"),
    shortcut(CTRL, Key::Q, Command::Quit, "Quit"),
    shortcut(NONE, Key::F1, Command::Shortcuts, "Keyboard shortcuts"),
];

/// The mouse controls and their effects, for the shortcuts window.
pub(super) const MOUSE_CONTROLS: &[(&str, &str)] = &[
    ("Click", "Select; with Ctrl or Shift, add or remove"),
    ("Ctrl+drag", "Box select"),
    ("Click an axis in the corner", "Look along that axis"),
    ("Drag, Alt+drag", "Orbit"),
    ("Middle drag, Shift+drag", "Pan"),
    ("Wheel", "Zoom"),
    ("Right drag", "Look around; fly with W A S D Q E, faster with Shift"),
    ("Drag a handle", "Move, rotate or scale; Ctrl snaps"),
    ("Drag a limit handle", "Change the limit of the selected joint or limb"),
    ("Drag a body while running", "Pull the body"),
    ("Drag in the tree", "Change the parent"),
];

/// The playback speeds on offer, in simulated seconds per real second.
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
    /// The command's label and the name of its shortcut.
    pub fn text(self) -> (&'static str, String) {
        let shortcut = SHORTCUTS.iter().find(|shortcut| shortcut.command == self);
        match self {
            Self::Add(preset) => (preset.label(), String::new()),
            Self::Unpack => ("Unpack", String::new()),
            Self::SavePrefab => ("Save as a prefab…", String::new()),
            Self::Discard => ("Discard my edits", String::new()),
            _ => shortcut.map(|found| (found.label, key_name(found.modifiers, found.key))).unwrap_or_default(),
        }
    }

    /// Whether holding the key down repeats the command.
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
        for &Shortcut { modifiers, key, .. } in SHORTCUTS {
            let name = key_name(modifiers, key).replace("Cmd", "Ctrl");
            assert!(manual.contains(&format!("`{name}`")), "docs/editor.md lacks {name}");
        }
    }
}
