//! One tree for TOML and JSON text. Every value knows where it was written, so that errors name their line and
//! saving can change a value without touching the text around it.

mod data;
mod edit;
mod fault;
mod json;
mod layout;
mod toml;
mod tree;

use std::path::Path;

use crate::{Error, files, limits};
pub(crate) use data::{Data, Key};
pub(crate) use edit::{Edits, Pass};
pub(crate) use fault::{Fault, line_at};
pub(crate) use tree::{Entry, Format, Node, Style, Value};

/// The text of a scene file, and its format.
pub(crate) fn read(path: &Path) -> Result<(String, Format), Error> {
    let bytes = files::read(path, limits::SCENE_BYTES)?;
    let text = files::text(path, &bytes);
    // A binary file, to which the advice to save it as UTF-8 does not apply.
    if text.is_err() && bytes.windows(2).any(|pair| pair == [0, 0]) {
        return Err(Error::new("is not a scene in TOML or JSON, nor a glTF, GLB, OBJ or STL file").in_file(path));
    }
    let text = text?;
    let is_json = files::extension(path) == "json" || text.trim_start().starts_with('{');
    Ok((text, if is_json { Format::Json } else { Format::Toml }))
}

/// The top table of a text.
pub(crate) fn parse(text: &str, format: Format) -> Result<Node, Fault> {
    if text.len() as u64 > 2 * limits::SCENE_BYTES {
        return Err(Fault::new(0, format!("is larger than the limit of {} MiB", limits::SCENE_BYTES >> 20)));
    }
    match format {
        Format::Toml => toml::parse(text),
        Format::Json => json::parse(text),
    }
}
