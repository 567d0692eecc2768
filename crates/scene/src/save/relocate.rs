//! Converts a scene's text for another folder or for the other format.

use std::path::Path;

use crate::document::{self, Data, EditPass, Edits, Format, Node, TextError};
use crate::files;

/// Rewrites the relative paths of a scene in the folder `from`, so that they reach the same files from `to`.
pub(super) fn rebase_paths(text: &str, format: Format, from: &Path, to: &Path) -> Result<String, TextError> {
    if files::canonical(from) == files::canonical(to) {
        return Ok(text.into());
    }
    let is_relative = |written: &str| files::resolve(Path::new(""), written).is_relative();
    rewrite_paths(text, format, |written| {
        is_relative(written).then(|| files::relative(to, &files::resolve(from, written)))
    })
}

/// Calls `replacement` with each file path in the text, and writes the path that it returns, if any.
pub(super) fn rewrite_paths(
    text: &str,
    format: Format,
    mut replacement: impl FnMut(&str) -> Option<String>,
) -> Result<String, TextError> {
    let root = document::parse(text, format)?;
    let mut edits = Edits::new(text, format, EditPass::Add);
    let list = |name| root.get(name).map_or(&[][..], Node::items);
    let in_actions = list("action").iter().flat_map(|action| [action.get("set"), action.get("spawn")]).flatten();
    for entity in list("entity").iter().chain(list("override")).chain(in_actions) {
        let mesh = entity.get("mesh").map(|mesh| mesh.get("file").unwrap_or(mesh));
        let hulls = entity.get("collider").and_then(|collider| collider.get("hulls"));
        for node in [mesh, hulls, entity.get("instance")].into_iter().flatten() {
            if let Some(path) = node.text().and_then(&mut replacement) {
                edits.replace(node, &Data::Text(path));
            }
        }
    }
    Ok(edits.finish())
}

/// Converts a scene between TOML and JSON. Comments and layout are lost.
pub(super) fn convert_format(text: &str, from: Format, to: Format) -> Result<String, TextError> {
    let root = document::parse(text, from)?;
    let mut converted = String::from(if to == Format::Json { "{\n  \"version\": 1\n}\n" } else { "" });
    for list in ["entity", "joint", "override", "action"] {
        let tables: Vec<Data> =
            root.get(list).map_or(&[][..], Node::items).iter().filter_map(Data::from_node).collect();
        let mut edits = Edits::new(&converted, to, EditPass::Add);
        edits.append(&document::parse(&converted, to)?, list, &tables);
        converted = edits.finish();
    }
    Ok(converted)
}
