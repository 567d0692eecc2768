//! What loading went on past, as the panel of problems lists it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hecs::{Entity, World};
use topple_scene::{Instance, Model, Warning};

use super::run::Fault;
use super::session::{Noted, Session};

fn file_of(warning: &Warning) -> Option<&Path> {
    warning.missing_file().or(warning.file())
}

/// By each file that is placed or has a stand-in, an entity that names it.
fn owners(world: &World) -> HashMap<PathBuf, Entity> {
    let (mut instances, mut models) = (world.query::<(Entity, &Instance)>(), world.query::<(Entity, &Model)>());
    let stand_ins =
        models.iter().filter(|(_, model)| model.is_stand_in()).map(|(entity, model)| (model.path(), entity));
    let placed = instances.iter().map(|(entity, instance)| (instance.path(), entity));
    stand_ins.chain(placed).map(|(path, entity)| (path.to_owned(), entity)).collect()
}

impl Session {
    /// Call it once the entities that they are about have been spawned.
    pub(super) fn note_warnings(&mut self, warnings: &[Warning]) {
        let (owners, known) = (owners(&self.world), self.warnings.len());
        for warning in warnings {
            if self.warnings[..known].iter().all(|noted| noted.warning != *warning) {
                let has_owner = file_of(warning).is_some_and(|file| owners.contains_key(file));
                self.warnings.push(Noted { warning: warning.clone(), has_owner });
            }
        }
    }

    pub(super) fn is_missing(&self, file: &Path) -> bool {
        self.warnings.iter().any(|noted| noted.warning.missing_file() == Some(file))
    }

    /// Missing files first.
    pub fn file_faults(&self) -> Vec<Fault> {
        if self.warnings.is_empty() {
            return Vec::new();
        }
        let owners = owners(&self.world);
        let fault = |Noted { warning, has_owner }: &Noted| {
            let entity = file_of(warning).and_then(|file| owners.get(file).copied());
            let name = warning.file().and_then(Path::file_name).unwrap_or("the scene".as_ref()).display();
            let line = warning.line().map(|line| format!(":{line}")).unwrap_or_default();
            let text = format!("{name}{line}: {}", warning.message()).replace(char::is_control, " ");
            let missing = warning.missing_file().map(Path::to_owned);
            (entity.is_some() || !has_owner).then_some(Fault { missing, ..Fault::new(entity, text) })
        };
        let mut faults: Vec<_> = self.warnings.iter().filter_map(fault).collect();
        faults.sort_by_key(|fault| fault.missing.is_none());
        faults
    }
}
