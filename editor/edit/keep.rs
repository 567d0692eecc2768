//! "Keep this result": the state of a run becomes the level.

use topple_scene::Scene;

use super::record::Snapshot;
use super::undo::Step;
use super::{Session, Source};

impl Session {
    /// The world of a run, as a level that goes on from here.
    pub(super) fn result(&self) -> Snapshot {
        let mut result = Snapshot::of(&self.world);
        for (&entity, record) in &mut result.0 {
            record.joint = record.joint.map(|joint| self.physics.restated_joint(entity).unwrap_or(joint));
            // The timeline brings back a mesh as it was before its file was reloaded.
            if let (Some(mesh), Some(model)) = (&mut record.mesh, &record.model)
                && self.files.is_superseded(mesh)
            {
                *mesh = model.mesh().clone();
            }
        }
        result
    }

    /// Ends the run where it is. It is one step of the level's undo.
    pub fn keep_result(&mut self) {
        // A key that is held now is no part of the level.
        self.set_running(false);
        self.steer();
        let Some(run) = self.run.take() else { return };
        let (kept, gravity, was_recording) = (self.result(), self.physics.gravity(), self.is_recording());
        if let Source::Recording { recording, .. } = &self.source {
            self.settings.config = recording.config().clone();
            (self.source, self.scene) = (Source::Scene, Scene::default());
        }
        let outcome = self.rebuild(&kept, false);
        if self.report(outcome).is_none() {
            self.run = Some(run);
            self.set_running(false);
            return;
        }
        let mut step =
            Step::new("Keep the result", run.level.changes_to(&kept), [(); 2].map(|()| self.selection.clone()));
        step.gravity = Some([self.physics.gravity(), gravity]);
        self.apply_gravity(gravity);
        self.undo.end_gesture();
        self.push(step);
        self.undo.end_gesture();
        if was_recording {
            // There was no level before it.
            self.undo.forget();
        }
        self.say("This state is now the level");
    }
}
