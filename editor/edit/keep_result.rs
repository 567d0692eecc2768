//! "Keep this result": the state of a run becomes the level.

use topple_scene::Scene;

use super::record::Snapshot;
use super::undo::Step;
use super::{Session, Source};

impl Session {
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
        if let Source::Recording { recording, .. } = &self.source {
            self.settings.config = recording.config().clone();
            self.source = Source::Scene;
            self.scene = Scene::default();
        }
        let outcome = self.rebuild(&kept, false);
        if self.report(outcome).is_none() {
            self.run = Some(run);
            self.set_running(false);
            return;
        }
        let selections = [self.selection.clone(), self.selection.clone()];
        let mut step = Step::new("Keep the result", run.level.changes_to(&kept), selections);
        step.gravity = Some([self.physics.gravity(), gravity]);
        self.apply_gravity(gravity);
        self.undo.end_gesture();
        self.push_undo(step);
        self.undo.end_gesture();
        if was_recording {
            // A recording has no earlier level to undo to.
            self.undo.clear();
        }
        self.show_message("This state is now the level");
    }
}
