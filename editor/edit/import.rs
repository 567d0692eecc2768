//! Importing a mesh file or another scene into the level.

use std::path::Path;

use hecs::{Entity, World};
use topple_physics::{Name, Transform};
use topple_scene::{Model, Prefab, RagdollSource, Scene, is_mesh_file};

use super::hierarchy::spawn_world;
use super::import_guess::{FileStats, Role, prop_physics};
use super::placement::{Needs, Placement};
use super::session::Session;
use crate::Error;
use crate::draw::Drawables;

/// A file to import, loaded both as a prefab and as one mesh.
struct ImportFile {
    name: String,
    prefab: Prefab,
    /// The file as one mesh. It is an error for a scene, and for a glTF file that has only physics.
    model: Result<Model, topple_scene::Error>,
    stats: FileStats,
}

impl ImportFile {
    fn new(path: &Path, prefab: Prefab) -> Self {
        let mut pieces = World::new();
        let model = Model::load(path);
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        prefab.spawn(&mut pieces, &name, Transform::IDENTITY);
        Self { stats: FileStats::new(path, &pieces, model.as_ref().ok()), name, prefab, model }
    }
}

/// Loads a scene as the editor does. Missing files get placeholders, and a mesh file that is not a prop becomes an
/// instance.
pub fn open_scene(path: &Path) -> Result<Scene, Error> {
    if is_mesh_file(path) {
        let mut scene = Scene::default();
        let mut world = World::new();
        let ImportFile { name, prefab, stats, .. } = ImportFile::new(path, scene.load_prefab(path, None)?);
        if stats.role() != Role::Prop {
            prefab.spawn(&mut world, &name, stats.transform(stats.role()));
            return Ok(scene.reread(&world)?);
        }
    }
    Ok(Scene::load_lenient(path)?)
}

/// Adds a file to the level and selects it. With no `role`, the role is guessed. Returns the new entity and its role.
pub(crate) fn import_file(
    session: &mut Session,
    path: &Path,
    role: Option<Role>,
    drawables: &mut Drawables,
) -> Result<(Entity, Role), Error> {
    let mut scene = session.document.scene.clone();
    let mut world = World::new();
    let prefab = scene.load_prefab(path, session.files.scene_path())?;
    let ImportFile { name, prefab, model, stats } = ImportFile::new(path, prefab);
    let role = role.unwrap_or(stats.role());
    let mut transform = stats.transform(role);
    if role != Role::Level {
        let bounds = stats.transformed_bounds(&transform);
        let needs = if role == Role::Prop { Needs::Ground } else { Needs::Space };
        transform.position = Placement::new(session, bounds.max - bounds.min, needs).free_position(drawables)
            - bounds.center().with_y(bounds.min.y);
    }
    let mut warnings = prefab.warnings().to_vec();
    if role == Role::Prop {
        let model = model?;
        warnings = model.warnings().to_vec();
        let entity = world.spawn((Name(name), transform, model.mesh().clone(), model.clone()));
        if model.skin().is_some_and(|skin| skin.fitted().is_ok()) {
            _ = world.insert_one(entity, RagdollSource::default());
            RagdollSource::update::<Transform>(&mut world, entity, None);
        } else {
            _ = world.insert(entity, prop_physics(model.mesh()));
        }
    } else {
        prefab.spawn(&mut world, &name, transform);
        session.document.scene = scene;
        // The rescuer's copy of the scene does not know the new file, so make it take a fresh copy.
        session.backup.discard();
    }
    spawn_world(session, "Import", &world);
    session.warnings.add(&session.world, &warnings);
    Ok((session.selection[0], role))
}
