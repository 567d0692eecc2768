//! Saves a `World` into its scene file, by editing the loaded text only where the world differs from it.

mod actions;
mod capture;
mod list;
mod override_keys;
mod overrides;
mod relocate;
mod target;

use std::path::Path;

use hecs::World;
use topple_physics::{Transform, TransformComponent, disk};

use crate::assets::Assets;
use crate::contents::Contents;
use crate::document::{self, EditPass, Edits, Format, Node, TextError};
use crate::kind::{Kind, PerKind};
use crate::prefab_cache::PrefabCache;
use crate::{Error, Scene, files, is_mesh_file};
use capture::Captured;
use list::ListDiff;
use overrides::OverrideDiff;
use target::{Matches, SaveTarget, Spawned};

/// The most times that the text is edited and read again.
///
/// A key's default can depend on other keys, as the default collider depends on `mesh`. So one round of edits may call
/// for another. One or two rounds are enough in practice.
const MAX_ROUNDS: usize = 4;

/// What a scene that is saved to `path` may replace: any scene, or whatever text is in `own_file`. The scene's own file
/// may have been broken in a text editor since it was loaded, and a save must still be possible.
pub fn scene_file_kind(path: &Path, own_file: Option<&Path>) -> disk::Kind {
    if own_file.is_some_and(|own_file| disk::is_same_file(own_file, path)) {
        disk::Kind::text("a scene", |_| true)
    } else {
        disk::Kind::text("a scene", |path| !is_mesh_file(path) && Scene::load_actions(path).is_ok())
    }
}

impl Scene {
    /// Writes [`to_text`](Self::to_text) to `path`. An existing file is replaced atomically.
    ///
    /// It is an error if a file is there that is not empty, not a scene, and not the file that this scene came from.
    #[doc(alias("SaveScene", "pack"))]
    pub fn save(&self, world: &World, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_with_transform::<Transform>(world, path.as_ref())
    }

    /// Like [`save`](Self::save), for a game with a transform type of its own.
    pub fn save_with_transform<T: TransformComponent>(
        &self,
        world: &World,
        path: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let path = path.as_ref();
        let text = self.captured_to_text(Captured::new::<T>(world), path)?;
        files::write(path, scene_file_kind(path, self.path()), &text)
    }

    /// The text of a scene file at `path` that describes `world`: every entity with a [`Transform`], and every joint.
    /// A path that ends in `.json` gives JSON.
    ///
    /// - Comments, order, layout and unchanged values stay as they were loaded. New entities and joints are appended.
    /// - An entity is matched to the table that [`spawn`](Self::spawn) made it from, or else to the table with its
    ///   name. So to save a world that came from elsewhere, use a scene that has not been spawned.
    /// - Actions follow a rename, and are removed with their entity.
    /// - For an [`Instance`](crate::Instance), only the differences from its prefab are written.
    ///
    /// The scene itself is not changed. So a save after an undo restores everything that an earlier save removed.
    ///
    /// It is an error if the world holds a value that loading would refuse.
    ///
    /// ```
    /// use topple_physics::Transform;
    ///
    /// let text = "[[entity]]\nname = 'lamp'\nposition = [0.50, 2, 0]  # over the door\n";
    /// let mut scene = topple_scene::Scene::from_toml(text, ".")?;
    /// let mut world = hecs::World::new();
    /// scene.spawn(&mut world);
    /// world.get::<&mut Transform>(scene.find("lamp")?)?.position.y = 3.0;
    /// assert_eq!(scene.to_text(&world, "level.toml")?, text.replace('2', "3"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_text(&self, world: &World, path: impl AsRef<Path>) -> Result<String, Error> {
        self.captured_to_text(Captured::new::<Transform>(world), path.as_ref())
    }

    /// A new scene that describes `world`, with every reference to the file `from` replaced by `to`.
    ///
    /// It is loaded as by [`load_lenient`](Self::load_lenient). Nothing is written to disk: spawn the result in place
    /// of this scene, and save it when the user asks.
    ///
    /// It is an error if `to` cannot be read, or if `from` is referred to only by a prefab and not by this scene.
    pub fn relink(&self, world: &World, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<Self, Error> {
        let from = from.as_ref();
        let to = to.as_ref();
        let folder = &self.assets.folder;
        let text = self.text_in_place(world)?;
        let old_path = files::canonical(from);
        let new_path = files::relative(folder, to);
        let mut is_referenced = false;
        let linked = relocate::rewrite_paths(&text, self.format, |written_path| {
            let is_match = files::canonical(&files::resolve(folder, written_path)) == old_path;
            is_referenced |= is_match;
            is_match.then(|| new_path.clone())
        });
        let linked = linked.map_err(|error| error.locate(&text))?;
        if !is_referenced {
            return Err(
                Error::new("is not named by this scene itself; relink it in the file that names it").in_file(from)
            );
        }
        let scene = self.reload_from(&linked)?;
        let is_new = |file: &Path| files::canonical(file) == files::canonical(to);
        match scene.warnings().iter().find(|warning| warning.missing_file().is_some_and(is_new)) {
            Some(warning) => Err(warning.cause().clone()),
            None => Ok(scene),
        }
    }

    /// A new scene that describes `world`, with every file that it refers to read again.
    ///
    /// An instance gets the new pieces of its prefab, and keeps its overrides. The scene is loaded as by
    /// [`load_lenient`](Self::load_lenient). Nothing is written to disk.
    #[doc(alias = "hot_reload")]
    pub fn reread(&self, world: &World) -> Result<Self, Error> {
        self.reload_from(&self.text_in_place(world)?)
    }

    /// The text that saving `world` would give in this scene's own folder and format.
    fn text_in_place(&self, world: &World) -> Result<String, Error> {
        self.to_text(world, self.path().unwrap_or(&self.assets.folder.join("unsaved")))
    }

    /// Loads `text` leniently as a new version of this scene, with empty caches.
    fn reload_from(&self, text: &str) -> Result<Self, Error> {
        let assets = Assets::lenient().in_folder(&self.assets.folder);
        Self::parse(text, self.format, self.path(), assets, PrefabCache::read_contents)
    }

    fn captured_to_text(&self, captured: Captured, path: &Path) -> Result<String, Error> {
        if is_mesh_file(path) {
            return Err(Error::new("is the name of a mesh file; save the scene as .toml or .json").in_file(path));
        }
        let format = match files::extension(path).as_str() {
            "json" => Format::Json,
            "toml" => Format::Toml,
            _ => self.format,
        };
        self.edited_text(captured, format, path)
            .map_err(|error| Error::new(format!("not saved: {}", error.message)).in_file(path))
    }

    fn spawned(&self) -> Spawned {
        let mut joints = vec![None; self.contents.joints.len()];
        for ((index, _), &entity) in self.contents.spawned_joints().zip(&self.joints) {
            joints[index] = Some(entity);
        }
        PerKind { entities: self.entities.iter().copied().map(Some).collect(), joints }
    }

    /// The scene's text for `path` and `format`, edited until it loads as the captured world.
    fn edited_text(&self, captured: Captured, format: Format, path: &Path) -> Result<String, TextError> {
        let mut assets = self.assets.in_folder(files::folder_of(path));
        let mut prefabs = self.prefabs.for_scene(Some(path));
        for model in captured.entities.iter().filter_map(|spec| spec.model.as_ref()) {
            assets.is_lenient |= model.is_stand_in();
            assets.add_model(model);
        }
        let (target, mut matches) =
            SaveTarget::new(captured, &self.contents, &self.spawned(), &mut prefabs, &mut assets)
                .map_err(|error| TextError::new(0, format!("instance {error}")))?;
        let mut text = relocate::rebase_paths(&self.text, self.format, &self.assets.folder, &assets.folder)?;
        if format != self.format {
            text = relocate::convert_format(&text, self.format, format)?;
        }

        let mut document = Document { root: document::parse(&text, format)?, text, format };
        let mut reloaded = None;
        for _ in 0..MAX_ROUNDS {
            let old = reloaded.as_ref().unwrap_or(&*self.contents);
            let text_before = document.text.clone();
            document = document.apply_differences(old, &target, &matches, &mut assets)?;
            // The text is reloaded at least once, even if it is unchanged, to check that it is valid at `path`.
            if document.text == text_before && reloaded.is_some() {
                break;
            }
            let contents = prefabs.read_contents(&document.root, &document.text, &mut assets)?;
            matches = target.matches_by_name(&contents);
            reloaded = Some(contents);
        }
        Ok(document.text)
    }
}

/// The text of a scene that is being saved, and its syntax tree.
struct Document {
    text: String,
    format: Format,
    root: Node,
}

impl Document {
    /// Makes one round of edits, for the differences between `old`, which the text loads as, and `target`.
    fn apply_differences(
        mut self,
        old: &Contents,
        target: &SaveTarget,
        matches: &Matches,
        assets: &mut Assets,
    ) -> Result<Self, TextError> {
        let old_entities = &old.entities[..old.table_counts.entities];
        let old_joints = &old.joints[..old.table_counts.joints];
        let entities = ListDiff::new(
            Kind::Entity,
            old_entities,
            &matches.entities,
            &target.entities,
            &target.pieces.entities,
            assets,
        );
        let joints =
            ListDiff::new(Kind::Joint, old_joints, &matches.joints, &target.joints, &target.pieces.joints, assets);
        let overrides = OverrideDiff::new(&self.root, old, target, matches, assets);

        let mut is_orphan = Vec::new();
        for pass in [EditPass::Add, EditPass::Remove] {
            let mut edits = Edits::new(&self.text, self.format, pass);
            entities.apply(&self.root, &mut edits);
            joints.apply(&self.root, &mut edits);
            overrides.apply(&self.root, &mut edits);
            if let Some(list) = self.root.get("action") {
                match pass {
                    EditPass::Add => is_orphan = actions::update_names(list, old, target, matches, &mut edits),
                    EditPass::Remove => edits.remove_items(list, |index| is_orphan[index]),
                }
            }
            let edited = edits.finish();
            if edited != self.text {
                // The old tree is dropped first, so that two trees of a large file are never in memory at once.
                drop(self.root);
                self.root = document::parse(&edited, self.format)?;
                self.text = edited;
            }
        }
        Ok(self)
    }
}
