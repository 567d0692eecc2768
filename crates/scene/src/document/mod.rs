//! One syntax tree for TOML and JSON.
//!
//! Every value records its byte range. So an error can name its line, and saving can change a value without touching
//! the text around it.

mod data;
mod edit;
mod error;
mod json;
mod layout;
mod toml;
mod tree;

use std::path::Path;

use crate::{Error, files, limits};
pub(crate) use data::{Data, KeyValue};
pub(crate) use edit::{EditPass, Edits};
pub(crate) use error::{TextError, line_at};
pub(crate) use tree::{Entry, Format, Node, Style, Value};

/// Reads and decodes a scene file, and detects its format.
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

/// Parses a text, and returns its top-level table.
pub(crate) fn parse(text: &str, format: Format) -> Result<Node, TextError> {
    if text.len() as u64 > 2 * limits::SCENE_BYTES {
        return Err(TextError::new(0, format!("is larger than the limit of {} MiB", limits::SCENE_BYTES >> 20)));
    }
    match format {
        Format::Toml => toml::parse(text),
        Format::Json => json::parse(text),
    }
}
