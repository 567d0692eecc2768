//! A `World` back into its file: the text as it was loaded, changed only where the world differs.

mod actions;
mod capture;
mod list;
mod overrides;
mod relocate;
mod wanted;

use std::path::Path;

use hecs::{Entity, World};
use topple_physics::{Transform, TransformComponent, disk};

use crate::action::Kind;
use crate::assets::Assets;
use crate::document::{self, Edits, Fault, Format, Pass};
use crate::library::Library;
use crate::{Error, Scene, files, is_mesh_file};
use capture::Captured;
use list::Comparison;
use overrides::Overrides;
use wanted::Wanted;

/// A key's default can depend on other keys, as a collider's does on `mesh`. So the edited text is read again
/// and mended, which settles in a round or two.
const ROUNDS: usize = 4;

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
    /// Writes [`to_text`](Self::to_text) to `path`. The old file stays whole until the new one is.
    ///
    /// It is an error if a file is there that is not empty, not a scene, and not the file that this scene came from.
    #[doc(alias("SaveScene", "pack"))]
    pub fn save(&self, world: &World, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_with_transform::<Transform>(world, path.as_ref())
    }

    /// As [`save`](Self::save), for a game with a transform type of its own.
    pub fn save_with_transform<T: TransformComponent>(
        &self,
        world: &World,
        path: impl AsRef<Path>,
    ) -> Result<(), Error> {
        let path = path.as_ref();
        let text = self.text_of(Captured::new::<T>(world), path)?;
        files::write(path, scene_file_kind(path, self.path()), &text)
    }

    /// The text of a scene file at `path` that loads as `world` is now: every entity with a
    /// [`Transform`], and every joint. A path that ends in `.json` gives JSON.
    ///
    /// Comments, order, layout and untouched values stay as they were loaded. An entity is matched to its place
    /// in the file by being the one that [`spawn`](Self::spawn) made, or else by its name, and new ones go last. So
    /// save a world from elsewhere with a scene that has not been spawned.
    /// Actions follow a rename, and go when their entity does. The scene itself does not change, so saving
    /// after an undo brings back all that an earlier save took out.
    ///
    /// Of an [`Instance`](crate::Instance), it writes only how the pieces differ from their file.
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
        self.text_of(Captured::new::<Transform>(world), path.as_ref())
    }

    /// The scene as `world` is now, with every mention of the file `from` changed to `to`, and loaded anew with
    /// stand-ins. Nothing is written: spawn the result in place of this scene, and save it when the user says.
    ///
    /// It is an error if `to` cannot be read, or if only a file that this one places names `from`.
    pub fn relink(&self, world: &World, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<Self, Error> {
        let (from, to, folder) = (from.as_ref(), to.as_ref(), &self.assets.folder);
        let unsaved = folder.join("unsaved");
        let text = self.to_text(world, self.path().unwrap_or(&unsaved))?;
        let (old, new, mut is_named) = (files::identity(from), files::relative(folder, to), false);
        let linked = relocate::rewrite(&text, self.format, |written| {
            (files::identity(&files::resolve(folder, written)) == old).then(|| new.clone()).inspect(|_| is_named = true)
        });
        let linked = linked.map_err(|fault| fault.locate(&text))?;
        if !is_named {
            return Err(
                Error::new("is not named by this scene itself; relink it in the file that names it").in_file(from)
            );
        }
        let assets = Assets::lenient().in_folder(folder);
        let scene = Self::parse(&linked, self.format, self.path(), assets, Library::contents)?;
        let is_new = |file: &Path| files::identity(file) == files::identity(to);
        match scene.warnings().iter().find(|warning| warning.missing_file().is_some_and(is_new)) {
            Some(warning) => Err(warning.cause().clone()),
            None => Ok(scene),
        }
    }

    /// The scene as `world` is now, with all the files that it names read anew, and stand-ins. An instance gets its
    /// file's new pieces and keeps its overrides. Nothing is written.
    #[doc(alias = "hot_reload")]
    pub fn reread(&self, world: &World) -> Result<Self, Error> {
        let text = self.to_text(world, self.path().unwrap_or(&self.assets.folder.join("unsaved")))?;
        Self::parse(
            &text,
            self.format,
            self.path(),
            Assets::lenient().in_folder(&self.assets.folder),
            Library::contents,
        )
    }

    fn text_of(&self, captured: Captured, path: &Path) -> Result<String, Error> {
        if is_mesh_file(path) {
            return Err(Error::new("is the name of a mesh file; save the scene as .toml or .json").in_file(path));
        }
        let format = match files::extension(path).as_str() {
            "json" => Format::Json,
            "toml" => Format::Toml,
            _ => self.format,
        };
        self.edit(captured, format, path)
            .map_err(|fault| Error::new(format!("not saved: {}", fault.message)).in_file(path))
    }

    /// The entities that were spawned from each of its entities, and from each of its joints.
    fn spawned(&self) -> [Vec<Option<Entity>>; 2] {
        let mut joints = vec![None; self.contents.joints.len()];
        self.contents.live_joints().zip(&self.joints).for_each(|((index, _), &joint)| joints[index] = Some(joint));
        [self.entities.iter().copied().map(Some).collect(), joints]
    }

    fn edit(&self, captured: Captured, format: Format, path: &Path) -> Result<String, Fault> {
        let (mut assets, mut library) =
            (self.assets.in_folder(files::folder_of(path)), self.library.inside(Some(path)));
        for model in captured.entities.iter().filter_map(|spec| spec.model.as_ref()) {
            assets.is_lenient |= model.is_stand_in();
            assets.keep(model);
        }
        let wanted = Wanted::new(captured, &self.contents, self.spawned(), &mut library, &mut assets);
        let (wanted, mut matches) = wanted.map_err(|error| Fault::new(0, format!("instance {error}")))?;
        let mut text = relocate::paths(&self.text, self.format, &self.assets.folder, &assets.folder)?;
        if format != self.format {
            text = relocate::translate(&text, self.format, format)?;
        }

        let mut root = document::parse(&text, format)?;
        let mut reloaded = None;
        for _ in 0..ROUNDS {
            let old = reloaded.as_ref().unwrap_or(&*self.contents);
            let (entities, joints) = (&old.entities[..old.own[0]], &old.joints[..old.own[1]]);
            let entities =
                Comparison::new(Kind::Entity, entities, &matches[0], &wanted.entities, &wanted.pieces[0], &mut assets);
            let joints =
                Comparison::new(Kind::Joint, joints, &matches[1], &wanted.joints, &wanted.pieces[1], &mut assets);
            let overrides = Overrides::new(&root, old, &wanted, &matches, &mut assets);

            let mut edited = text.clone();
            let mut orphans = Vec::new();
            for pass in [Pass::Add, Pass::Remove] {
                let mut edits = Edits::new(&edited, format, pass);
                entities.apply(&root, &mut edits);
                joints.apply(&root, &mut edits);
                overrides.apply(&root, &mut edits);
                match root.get("action") {
                    Some(list) if pass == Pass::Add => {
                        orphans = actions::follow(list, old, &wanted, &matches, &mut edits)
                    }
                    Some(list) => edits.remove_items(list, |index| orphans[index]),
                    None => {}
                }
                let next = edits.finish();
                if next != edited {
                    // So that a large file's two trees are not held at once.
                    drop(root);
                    root = document::parse(&next, format)?;
                    edited = next;
                }
            }
            if edited == text && reloaded.is_some() {
                break;
            }
            text = edited;
            matches = wanted.matches_by_name(reloaded.insert(library.contents(&root, &text, &mut assets)?));
        }
        Ok(text)
    }
}
