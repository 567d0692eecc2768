//! A `World` back into its file: the text as it was loaded, changed only where the world differs.

mod actions;
mod capture;
mod list;
mod relocate;

use std::path::Path;

use hecs::World;
use topple_physics::{Transform, TransformComponent};

use crate::action::Kind;
use crate::assets::Assets;
use crate::contents::Contents;
use crate::document::{self, Edits, Fault, Format, Pass};
use crate::{Error, Scene, files, is_mesh_file};
use capture::Captured;
use list::Comparison;

/// A key's default can depend on other keys, as a collider's does on `mesh`. So the edited text is read again
/// and mended, which settles in a round or two.
const ROUNDS: usize = 4;

impl Scene {
    /// Writes [`to_text`](Self::to_text) to `path`. The old file stays whole until the new one is.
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
        files::write(path.as_ref(), &self.text_of(&Captured::new::<T>(world), path.as_ref())?)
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
        self.text_of(&Captured::new::<Transform>(world), path.as_ref())
    }

    fn text_of(&self, wanted: &Captured, path: &Path) -> Result<String, Error> {
        if is_mesh_file(path) {
            return Err(Error::new("is the name of a mesh file; save the scene as .toml or .json").in_file(path));
        }
        let format = match files::extension(path).as_str() {
            "json" => Format::Json,
            "toml" => Format::Toml,
            _ => self.format,
        };
        let assets = self.assets.in_folder(files::folder_of(path));
        self.edit(wanted, format, assets)
            .map_err(|fault| Error::new(format!("not saved: {}", fault.message)).in_file(path))
    }

    fn edit(&self, wanted: &Captured, format: Format, mut assets: Assets) -> Result<String, Fault> {
        wanted.entities.iter().filter_map(|(_, spec)| spec.model.as_ref()).for_each(|model| assets.keep(model));
        let mut text = relocate::paths(&self.text, self.format, &self.assets.folder, &assets.folder)?;
        if format != self.format {
            text = relocate::translate(&text, self.format, format)?;
        }

        let mut root = document::parse(&text, format)?;
        let mut reloaded = None;
        for _ in 0..ROUNDS {
            let (contents, entities, joints) = match &reloaded {
                None => (&*self.contents, &self.entities[..], &self.joints[..]),
                Some(contents) => (contents, &[][..], &[][..]),
            };
            let entities = Comparison::new(Kind::Entity, &contents.entities, entities, &wanted.entities, &mut assets);
            let joints = Comparison::new(Kind::Joint, &contents.joints, joints, &wanted.joints, &mut assets);

            let mut edited = text.clone();
            let mut orphans = Vec::new();
            for pass in [Pass::Add, Pass::Remove] {
                let mut edits = Edits::new(&edited, format, pass);
                entities.apply(&root, &mut edits);
                joints.apply(&root, &mut edits);
                match root.get("action") {
                    Some(list) if pass == Pass::Add => {
                        orphans = actions::follow(list, [&entities, &joints], &mut edits)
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
            reloaded = Some(Contents::from_tree(&root, &text, &mut assets)?);
        }
        Ok(text)
    }
}
