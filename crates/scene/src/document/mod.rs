//! One tree for TOML and JSON text. Every value knows where it was written, so that errors name their line and
//! saving can change a value without touching the text around it.

mod data;
mod edit;
mod fault;
mod json;
mod layout;
mod toml;
mod tree;

use crate::limits;
pub(crate) use data::{Data, Key};
pub(crate) use edit::{Edits, Pass};
pub(crate) use fault::{Fault, line_at};
pub(crate) use tree::{Format, Node, Value};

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
