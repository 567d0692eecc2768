//! Reading commands from the keyboard, and dispatching them.

use egui::{KeyboardShortcut, Ui};

use super::commands::{Command, SHORTCUTS, SPEEDS, Shortcut};
use super::dialog_state::{Dialog, Leave, Purpose};
use super::workbench::Workbench;
use crate::edit;

impl Workbench {
    /// Queues the commands whose shortcuts were pressed. `letters_are_taken` is true while a game or the fly camera
    /// reads the keyboard.
    pub(super) fn read_keys(&mut self, ui: &Ui, letters_are_taken: bool) {
        let typing = ui.ctx().text_edit_focused() || self.was_typing;
        let popup = self.had_popup;
        for event in ui.input(|input| input.events.clone()) {
            // egui-winit turns the clipboard shortcuts into these events, and sends no key event for them.
            match &event {
                _ if typing || popup => {}
                egui::Event::Cut => self.commands.push(Command::Cut),
                egui::Event::Copy => self.commands.push(Command::Copy),
                egui::Event::Paste(text) if !self.viewport.is_dragging_handle() => edit::paste(&mut self.session, text),
                _ => {}
            }
            let egui::Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { continue };
            let is_pressed = |shortcut: &&Shortcut| shortcut.key == key && modifiers.matches_exact(shortcut.modifiers);
            let Some(&Shortcut { modifiers: shortcut_modifiers, command, .. }) = SHORTCUTS.iter().find(is_pressed)
            else {
                continue;
            };
            let is_letter = !shortcut_modifiers.command && key.name().len() == 1;
            let works_while_typing =
                matches!(command, Command::Play | Command::Reset | Command::Save | Command::Quit | Command::Shortcuts);
            if (repeat && !command.repeats())
                || ((typing || popup) && !works_while_typing)
                || (is_letter && letters_are_taken)
            {
                continue;
            }
            ui.input_mut(|input| input.consume_shortcut(&KeyboardShortcut::new(shortcut_modifiers, key)));
            // End text input, so that a half-typed value is applied before the command runs.
            ui.memory_mut(|memory| memory.stop_text_input());
            self.commands.push(command);
        }
    }

    /// Whether `command` is available now.
    pub(super) fn can(&self, command: Command) -> bool {
        let session = &self.session;
        match command {
            Command::Reset | Command::Discard | Command::Keep => session.is_in_run(),
            Command::StepBack => session.timeline().is_some_and(|steps| session.step() > *steps.start()),
            Command::Undo => session.undo_label().is_some(),
            Command::Redo => session.redo_label().is_some(),
            Command::Cut
            | Command::Copy
            | Command::Group
            | Command::Mark(_)
            | Command::Duplicate
            | Command::Delete
            | Command::DropToGround
            | Command::Rename => !session.selection.is_empty(),
            Command::Unpack => !edit::packed_selection(session).is_empty(),
            Command::SavePrefab => !session.selection.is_empty() && !session.is_in_run(),
            Command::New | Command::Open => !session.is_game(),
            _ => true,
        }
    }

    /// Runs `command`. During a gizmo drag, only Escape works, and it cancels the drag.
    pub(super) fn dispatch(&mut self, ui: &Ui, command: Command) {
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
            // A recording has no level to keep edits in.
            Command::Reset if session.is_recording() && session.has_run_edits() => self.dialog = Some(Dialog::Discard),
            Command::Reset => session.reset_keeping_edits(),
            Command::Discard => self.dialog = Some(Dialog::Discard),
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
            Command::ToggleCollider => session.edits_collider ^= true,
            Command::LookFrom(axis) => session.camera.look_from(axis),
            Command::Cut | Command::Copy => {
                let Some(text) = session.status.report(edit::copy(session)) else { return };
                ui.ctx().copy_text(text);
                if command == Command::Cut {
                    edit::delete_selection(session)
                } else {
                    session.status.show_message("Copied as scene text")
                }
            }
            Command::Paste => ui.ctx().send_viewport_cmd(egui::ViewportCommand::RequestPaste),
            Command::Unpack => edit::unpack_selection(session),
            Command::Group => edit::group_selection(session),
            Command::Mark(mark) => session.marks.toggle(&session.selection, mark),
            Command::Unmark(mark) => session.marks.clear(mark),
            Command::NextShading => {
                self.drawables.shading = self.drawables.shading.next();
                session.status.show_message(self.drawables.shading.label());
            }
            Command::Frame => self.frame(false),
            Command::FrameAll => self.frame(true),
            Command::Panels => self.show_panels ^= true,
            Command::Undo => session.undo(),
            Command::Redo => session.redo(),
            Command::Duplicate => edit::duplicate_selection(session),
            Command::Delete => edit::delete_selection(session),
            Command::DropToGround => edit::drop_selection(session, &mut self.drawables),
            Command::Rename => {
                self.inspector.rename = true;
                self.show_panels = true;
            }
            Command::SelectAll => session.selection = session.entities(),
            Command::Deselect if self.show_shortcuts => self.show_shortcuts = false,
            Command::Deselect => session.selection.clear(),
            Command::Add(preset) => edit::add_preset(session, preset, &mut self.drawables),
            Command::New => self.leave(Leave::New),
            Command::Open => self.dialog = Some(Dialog::path(Purpose::Open, session)),
            Command::Import => self.dialog = Some(Dialog::path(Purpose::Import, session)),
            Command::SavePrefab => self.dialog = Some(Dialog::path(Purpose::Prefab, session)),
            Command::Save => self.save(None),
            Command::SaveAs => self.dialog = Some(Dialog::path(Purpose::Save(None), session)),
            Command::Quit => self.leave(Leave::Quit),
            Command::Shortcuts => self.show_shortcuts ^= true,
        }
    }
}
