//! The names of the collision layers. They are stored in a separate file, so scenes and configs need no key for them.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Error;

const FILE: &str = "layer-names.toml";

#[derive(Default)]
pub(crate) struct LayerNames {
    /// The name of each layer, or an empty string.
    pub names: [String; 32],
    /// The names as they were last read or written.
    saved: [String; 32],
}

impl LayerNames {
    /// Reads the names from the folder that contains `level`.
    pub(super) fn read(level: &Path) -> Result<Self, Error> {
        let path = level.with_file_name(FILE);
        let mut names = <[String; 32]>::default();
        if path.is_file() {
            let bytes = std::fs::read(&path).map_err(|error| Error::file(&path, error))?;
            let text = topple_physics::text::decode(&bytes)
                .map_err(|error| Error::file(&path, format!("line {}: {error}", error.line)))?;
            let table: BTreeMap<String, String> =
                toml::from_str(&text).map_err(|error| Error::file(&path, error.message()))?;
            for (key, name) in table {
                let slot = key.parse().ok().and_then(|layer: usize| names.get_mut(layer));
                *slot.ok_or_else(|| Error::file(&path, format!("{key:?} is not a layer from 0 to 31")))? = name;
            }
        }
        Ok(Self { saved: names.clone(), names })
    }

    pub(super) fn are_unsaved(&self) -> bool {
        self.names != self.saved
    }

    /// Writes only the edited names into the file as it is now, because other levels share the file.
    pub(super) fn save(&mut self, level: &Path) -> Result<(), Error> {
        if !self.are_unsaved() {
            return Ok(());
        }
        let path = level.with_file_name(FILE);
        let mut names = Self::read(level)?.names;
        for layer in (0..32).filter(|&layer| self.names[layer] != self.saved[layer]) {
            names[layer].clone_from(&self.names[layer]);
        }
        let line = |(layer, name): (usize, &String)| format!("{layer} = {}\n", toml::Value::from(name.as_str()));
        let text: String = names.iter().enumerate().filter(|(_, name)| !name.is_empty()).map(line).collect();
        let kind = topple_physics::disk::Kind::text("a list of layer names", |path| Self::read(path).is_ok());
        topple_physics::disk::replace(&path, kind, text.as_bytes()).map_err(|error| Error::file(&path, error))?;
        *self = Self { saved: names.clone(), names };
        Ok(())
    }
}
