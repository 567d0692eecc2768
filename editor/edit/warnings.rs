//! The warnings from loading files, as the Problems panel lists them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hecs::{Entity, World};
use topple_scene::{Instance, Model, Warning};

use super::run::Problem;

fn file_of(warning: &Warning) -> Option<&Path> {
    warning.missing_file().or(warning.file())
}

/// Maps each instanced or missing file to one entity that refers to it.
fn owners(world: &World) -> HashMap<PathBuf, Entity> {
    let mut instances = world.query::<(Entity, &Instance)>();
    let mut models = world.query::<(Entity, &Model)>();
    let placeholders =
        models.iter().filter(|(_, model)| model.is_stand_in()).map(|(entity, model)| (model.path(), entity));
    let instanced = instances.iter().map(|(entity, instance)| (instance.path(), entity));
    placeholders.chain(instanced).map(|(path, entity)| (path.to_owned(), entity)).collect()
}

/// A warning from loading a file, which did not stop the load.
struct LoadWarning {
    warning: Warning,
    /// Whether an entity used the warning's file. If so, the warning is hidden once no entity uses that file.
    has_owner: bool,
}

/// The warnings from loading the level, and from everything that was imported or pasted into it.
#[derive(Default)]
pub(crate) struct LoadWarnings {
    warnings: Vec<LoadWarning>,
}

impl LoadWarnings {
    /// Adds the warnings that are new. Call this after the entities that they concern have been spawned.
    pub(super) fn add(&mut self, world: &World, warnings: &[Warning]) {
        let owners = owners(world);
        let old_count = self.warnings.len();
        for warning in warnings {
            if self.warnings[..old_count].iter().all(|known| known.warning != *warning) {
                let has_owner = file_of(warning).is_some_and(|file| owners.contains_key(file));
                self.warnings.push(LoadWarning { warning: warning.clone(), has_owner });
            }
        }
    }

    pub(super) fn is_missing(&self, file: &Path) -> bool {
        self.warnings.iter().any(|known| known.warning.missing_file() == Some(file))
    }

    /// The warnings as problems, with missing files first.
    pub fn problems(&self, world: &World) -> Vec<Problem> {
        if self.warnings.is_empty() {
            return Vec::new();
        }
        let owners = owners(world);
        let problem = |LoadWarning { warning, has_owner }: &LoadWarning| {
            let entity = file_of(warning).and_then(|file| owners.get(file).copied());
            let name = warning.file().and_then(Path::file_name).unwrap_or("the scene".as_ref()).display();
            let line = warning.line().map(|line| format!(":{line}")).unwrap_or_default();
            let text = format!("{name}{line}: {}", warning.message()).replace(char::is_control, " ");
            let missing = warning.missing_file().map(Path::to_owned);
            (entity.is_some() || !has_owner).then_some(Problem { missing, ..Problem::new(entity, text) })
        };
        let mut problems: Vec<_> = self.warnings.iter().filter_map(problem).collect();
        problems.sort_by_key(|problem| problem.missing.is_none());
        problems
    }
}
