//! Reading commands from the keyboard, and carrying them out.

use egui::{KeyboardShortcut, Ui};

use super::commands::{Command, KEYS, SPEEDS};
use super::question::{Dialog, Leave, Purpose};
use super::workbench::Workbench;

impl Workbench {
    /// `letters_are_taken` while a game or the flying camera reads the keyboard.
    pub(super) fn read_keys(&mut self, ui: &Ui, letters_are_taken: bool) {
        let typing = ui.ctx().text_edit_focused() || self.was_typing;
        let popup = self.had_popup;
        for event in ui.input(|input| input.events.clone()) {
            // The window turns these keys into events of their own.
            match &event {
                _ if typing || popup => {}
                egui::Event::Cut => self.commands.push(Command::Cut),
                egui::Event::Copy => self.commands.push(Command::Copy),
                egui::Event::Paste(text) if !self.viewport.is_dragging_handle() => self.session.paste(text),
                _ => {}
            }
            let egui::Event::Key { key, pressed: true, repeat, modifiers, .. } = event else { continue };
            let Some(&(needed, _, command, _)) = KEYS.iter().find(|row| row.1 == key && modifiers.matches_exact(row.0))
            else {
                continue;
            };
            let is_letter = !needed.command && key.name().len() == 1;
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
            Command::Cut
            | Command::Copy
            | Command::Group
            | Command::Mark(_)
            | Command::Duplicate
            | Command::Delete
            | Command::DropToGround
            | Command::Rename => !session.selection.is_empty(),
            Command::Unpack => !session.packed_selection().is_empty(),
            Command::New | Command::Open => !session.is_game(),
            _ => true,
        }
    }

    pub(super) fn obey(&mut self, ui: &Ui, command: Command) {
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
            Command::Reset if session.has_run_edits() => self.dialog = Some(Dialog::Reset),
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
            Command::ToggleCollider => session.shapes_collider ^= true,
            Command::LookFrom(axis) => session.camera.look_from(axis),
            Command::Cut | Command::Copy => {
                let Some(text) = session.report(session.copy()) else { return };
                ui.ctx().copy_text(text);
                if command == Command::Cut { session.delete_selection() } else { session.say("Copied as scene text") }
            }
            Command::Paste => ui.ctx().send_viewport_cmd(egui::ViewportCommand::RequestPaste),
            Command::Unpack => session.unpack_selection(),
            Command::Group => session.group_selection(),
            Command::Mark(mark) => session.toggle_mark(&session.selection.clone(), mark),
            Command::Unmark(mark) => session.clear_marks(mark),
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
