//! Making edits, undoing them, and keeping the result of a run.

use glam::Vec3;
use hecs::Entity;
use topple_physics::Joint;
use topple_scene::Scene;

use super::mirror::mirror_parts;
use super::record::{Change, Record, Snapshot};
use super::session::Session;
use super::source::Source;
use super::undo::{Edit, Step, Undo};

impl Session {
    /// Runs `work` as one undo step. `work` may return a new selection.
    pub fn edit(&mut self, label: &'static str, work: impl FnOnce(&mut Edit) -> Option<Vec<Entity>>) {
        let selected = self.selection.clone();
        let mut edit = Edit::new(&mut self.world);
        self.selection = work(&mut edit).unwrap_or_else(|| selected.clone());
        if self.mirrors_parts && !edit.is_complete {
            mirror_parts(&mut edit);
        }
        let mut changes = edit.into_changes();
        if changes.is_empty() {
            return;
        }
        self.status.clear();
        // The sync removes a joint that has lost one of its bodies. Record that too, so that undo restores the joint.
        let joints: Vec<_> = self.world.query::<Entity>().with::<&Joint>().iter().collect();
        let joints: Vec<_> = joints.into_iter().map(|entity| (entity, Record::of(&self.world, entity))).collect();
        self.sync_changes(&changes);
        for (entity, before) in joints.into_iter().filter(|&(entity, _)| !self.world.satisfies::<&Joint>(entity)) {
            let after = Record::of(&self.world, entity);
            match changes.iter_mut().find(|change| change.entity == entity) {
                Some(change) => change.after = after,
                None => changes.push(Change { entity, before, after }),
            }
        }
        let selections = [selected, self.selection.clone()];
        self.push_undo(Step::new(label, changes, selections));
    }

    /// Changes gravity, as one undo step.
    pub fn set_gravity(&mut self, gravity: Vec3) {
        self.change_gravity("Gravity", gravity);
    }

    pub(super) fn change_gravity(&mut self, label: &'static str, gravity: Vec3) {
        let before = self.physics.gravity();
        self.apply_gravity(gravity);
        let mut step = Step::new(label, Vec::new(), [self.selection.clone(), self.selection.clone()]);
        step.gravity = Some([before, self.physics.gravity()]);
        self.push_undo(step);
    }

    /// Changes gravity without an undo step. Outside a run, the new value counts as an unsaved edit.
    pub(super) fn apply_gravity(&mut self, gravity: Vec3) {
        let outcome = self.physics.set_gravity(gravity);
        if self.status.report(outcome).is_some() && self.run.is_none() {
            self.document.unsaved_gravity = (gravity != self.settings.config.gravity).then_some(gravity);
        }
        self.sync();
    }

    /// Puts a step that has already been applied on the undo stack.
    pub(super) fn push_undo(&mut self, step: Step) {
        let level_changes = self.run.is_none().then(|| step.changes.clone());
        self.undo_mut().push(step);
        if let Some(changes) = level_changes {
            self.update_rescue_file(&changes);
        }
    }

    /// Updates the physics system with `changes`, which have already been applied to the world.
    pub(super) fn sync_changes(&mut self, changes: &[Change]) {
        // A game may have marked an entity `Unwatched`, so the sync would not notice its change.
        for change in changes {
            self.physics.mark_changed(change.entity);
        }
        if let Some(run) = &mut self.run {
            run.timeline.record_edit(&self.world, self.physics.step_count(), changes);
        } else {
            for joint in self.world.query_mut::<&mut Joint>() {
                joint.rebind();
            }
        }
        self.sync();
    }

    /// The undo stack of the run if there is one, or else that of the level.
    fn undo_mut(&mut self) -> &mut Undo {
        self.run.as_mut().map_or(&mut self.document.undo, |run| &mut run.undo)
    }

    fn next_label(&self, redo: bool) -> Option<&'static str> {
        self.run.as_ref().map_or(&self.document.undo, |run| &run.undo).next(redo).map(|step| step.label)
    }

    /// Ends the current gesture, such as a drag, so that the next edit starts a new undo step.
    pub fn end_gesture(&mut self) {
        self.undo_mut().end_gesture();
    }

    pub fn undo_label(&self) -> Option<&'static str> {
        self.next_label(false)
    }

    pub fn redo_label(&self) -> Option<&'static str> {
        self.next_label(true)
    }

    pub fn undo(&mut self) {
        self.undo_or_redo(false);
    }

    pub fn redo(&mut self) {
        self.undo_or_redo(true);
    }

    fn undo_or_redo(&mut self, redo: bool) {
        let Some(step) = self.undo_mut().next(redo) else { return };
        let label = step.label;
        let selection = step.selections[usize::from(redo)].clone();
        let gravity = step.gravity.map(|gravity| gravity[usize::from(redo)]);
        let mut changes = if redo { step.changes.clone() } else { step.changes.iter().map(Change::reversed).collect() };
        // Despawns go first, because they free the entity ids that the spawns need.
        changes.sort_by_key(|change| change.after.is_some());
        if self.run.is_some() && changes.iter().any(Change::is_structural) {
            let slots = self.entities().into_iter().map(|entity| (entity.id(), entity)).collect();
            if changes.iter().any(|change| change.is_blocked(&slots)) {
                self.status
                    .show_error(format!("\"{label}\" cannot be undone or redone: the run has reused its entity ids"));
                return;
            }
        }
        for change in &changes {
            change.apply(&mut self.world);
        }
        self.undo_mut().move_next(redo);
        self.selection = selection;
        self.sync_changes(&changes);
        if let Some(gravity) = gravity {
            self.apply_gravity(gravity);
        }
        if self.run.is_none() {
            self.update_rescue_file(&changes);
        }
        self.status.show_message(format!("{}: {label}", if redo { "Redone" } else { "Undone" }));
    }

    /// The run's current state, as a level that continues from this step.
    pub(super) fn result(&self) -> Snapshot {
        let mut result = Snapshot::of(&self.world);
        for (&entity, record) in &mut result.0 {
            record.joint = record.joint.map(|joint| self.physics.restated_joint(entity).unwrap_or(joint));
            // Seeking back restores the mesh from before its file was reloaded. Use the current one.
            if let (Some(mesh), Some(model)) = (&mut record.mesh, &record.model)
                && self.files.is_superseded(mesh)
            {
                *mesh = model.mesh().clone();
            }
        }
        result
    }

    /// Ends the run and makes its current state the level, as one step on the level's undo stack.
    pub fn keep_result(&mut self) {
        // Release the steering controls, so that a key that is held now is not stored in the level.
        self.set_running(false);
        self.steer();
        let Some(run) = self.run.take() else { return };
        let kept = self.result();
        let gravity = self.physics.gravity();
        let was_recording = self.is_recording();
        if let Source::Recording { recording, .. } = &self.document.source {
            self.settings.config = recording.config().clone();
            self.document.source = Source::Scene;
            self.document.scene = Scene::default();
        }
        let outcome = self.rebuild(&kept, false);
        if self.status.report(outcome).is_none() {
            self.run = Some(run);
            self.set_running(false);
            return;
        }
        let selections = [self.selection.clone(), self.selection.clone()];
        let mut step = Step::new("Keep the result", run.level.changes_to(&kept), selections);
        step.gravity = Some([self.physics.gravity(), gravity]);
        self.apply_gravity(gravity);
        self.document.undo.end_gesture();
        self.push_undo(step);
        self.document.undo.end_gesture();
        if was_recording {
            // A recording has no earlier level to undo to.
            self.document.undo.clear();
        }
        self.status.show_message("This state is now the level");
    }
}
