//! Bringing a mesh file or another scene into the level.

use std::path::Path;

use hecs::{Entity, World};
use topple_physics::{Name, Transform};
use topple_scene::{Model, Prefab, Scene, is_mesh_file};

use super::guess::{Role, Survey, prop_physics};
use super::session::Session;
use crate::Error;
use crate::draw::Looks;
use crate::rescue::Rescuer;

/// A file, read both ways that it may be placed.
struct Candidate {
    name: String,
    prefab: Prefab,
    /// An error for a scene, and for a glTF file that has only physics.
    whole: Result<Model, topple_scene::Error>,
    survey: Survey,
}

impl Candidate {
    fn new(path: &Path, prefab: Prefab) -> Self {
        let (mut pieces, whole) = (World::new(), Model::load(path));
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        prefab.spawn(&mut pieces, &name, Transform::IDENTITY);
        Self { survey: Survey::new(path, &pieces, whole.as_ref().ok()), name, prefab, whole }
    }
}

/// A scene as the editor opens it: with stand-ins for missing files, and a mesh file that is a level as an instance.
pub fn open_scene(path: &Path) -> Result<Scene, Error> {
    if is_mesh_file(path) {
        let (mut scene, mut world) = (Scene::default(), World::new());
        let Candidate { name, prefab, survey, .. } = Candidate::new(path, scene.load_prefab(path, None)?);
        if survey.role() != Role::Prop {
            prefab.spawn(&mut world, &name, survey.transform(survey.role()));
            return Ok(scene.reread(&world)?);
        }
    }
    Ok(Scene::load_lenient(path)?)
}

impl Session {
    /// Adds a file in this role, or else in the one that it seems to have, and selects it.
    pub fn import(&mut self, path: &Path, role: Option<Role>, looks: &mut Looks) -> Result<(Entity, Role), Error> {
        let (mut scene, mut world) = (self.scene.clone(), World::new());
        let prefab = scene.load_prefab(path, self.files.scene_path())?;
        let Candidate { name, prefab, whole, survey } = Candidate::new(path, prefab);
        let role = role.unwrap_or(survey.role());
        let mut at = survey.transform(role);
        if role != Role::Level {
            let bounds = survey.bounds_at(&at);
            at.position = self.free_spot(bounds.max - bounds.min, looks) - bounds.center().with_y(bounds.min.y);
        }
        if role == Role::Prop {
            let model = whole?;
            let (body, collider) = prop_physics(model.mesh());
            world.spawn((Name(name), at, model.mesh().clone(), model, body, collider));
        } else {
            prefab.spawn(&mut world, &name, at);
            self.scene = scene;
            // So that it starts over from the scene that knows the file.
            self.rescuer.iter().for_each(Rescuer::discard);
        }
        self.spawn_world("Import", &world);
        self.note_warnings(if role == Role::Prop { &[] } else { prefab.warnings() });
        Ok((self.selection[0], role))
    }
}
