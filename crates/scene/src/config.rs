//! The config file that goes with a scene.

use std::path::{Path, PathBuf};

use glam::Vec3;
use topple_physics::{PhysicsSystemConfig, disk};

use crate::document::{self, Data, EditPass, Edits, Format, KeyValue, TextError, Value};
use crate::{Error, files, limits};

const CONFIG_FILE: disk::Kind = disk::Kind::text("a config", |path| PhysicsSystemConfig::load(path).is_ok());

/// The config file for a run: `explicit` if given, else `physics.toml` beside the scene, else
/// `configs/physics.toml` under the working folder. `None` means the defaults.
pub fn find_config(explicit: Option<&Path>, scene: Option<&Path>) -> Option<PathBuf> {
    let beside = scene.map(|scene| files::folder_of(scene).join("physics.toml"));
    let mut defaults = beside.into_iter().chain([Path::new("configs").join("physics.toml")]);
    explicit.map(Path::to_owned).or_else(|| defaults.find(|path| path.is_file()))
}

/// Changes `gravity` in a config file, which need not exist yet. Its comments, layout and other keys are kept.
///
/// It is an error if the file is not a valid config.
pub fn write_gravity(path: &Path, gravity: Vec3) -> Result<(), Error> {
    let bytes = if path.exists() { files::read(path, limits::SCENE_BYTES)? } else { Vec::new() };
    let text = files::text(path, &bytes)?;
    let root = document::parse(&text, Format::Toml).map_err(|error| error.locate(&text).in_file(path))?;
    if let Some(table) = root.get("gravity").filter(|node| matches!(node.value, Value::Table(..))) {
        return Err(TextError::new(table.start, "`gravity` must be three numbers, not a table")
            .locate(&text)
            .in_file(path));
    }
    let mut edits = Edits::new(&text, Format::Toml, EditPass::Add);
    // Converting through text gives the shortest decimal: -1.62, where `f64::from` would give -1.6200000047683716.
    let numbers = gravity.to_array().map(|number| Data::Number(number.to_string().parse().unwrap_or(f64::NAN)));
    edits.update(&root, &[], &[KeyValue::new("gravity", Data::List(numbers.into()))]);
    files::write(path, CONFIG_FILE, &edits.finish())
}
