//! Readies a scene's text for another folder or the other format.

use std::path::Path;

use crate::document::{self, Data, Edits, Fault, Format, Node, Pass};
use crate::files;

/// The text with its relative paths leading to the same files from another folder.
pub(super) fn paths(text: &str, format: Format, from: &Path, to: &Path) -> Result<String, Fault> {
    if files::identity(from) == files::identity(to) {
        return Ok(text.into());
    }
    let is_relative = |written: &str| files::resolve(Path::new(""), written).is_relative();
    rewrite(text, format, |written| is_relative(written).then(|| files::relative(to, &files::resolve(from, written))))
}

/// The text with each path replaced for which `new` gives another.
pub(super) fn rewrite(
    text: &str,
    format: Format,
    mut new: impl FnMut(&str) -> Option<String>,
) -> Result<String, Fault> {
    let (root, mut edits) = (document::parse(text, format)?, Edits::new(text, format, Pass::Add));
    let list = |name| root.get(name).map_or(&[][..], Node::items);
    let in_actions = list("action").iter().flat_map(|action| [action.get("set"), action.get("spawn")]).flatten();
    for entity in list("entity").iter().chain(list("override")).chain(in_actions) {
        let mesh = entity.get("mesh").map(|mesh| mesh.get("file").unwrap_or(mesh));
        let hulls = entity.get("collider").and_then(|collider| collider.get("hulls"));
        for node in [mesh, hulls, entity.get("instance")].into_iter().flatten() {
            if let Some(path) = node.text().and_then(&mut new) {
                edits.replace(node, &Data::Text(path));
            }
        }
    }
    Ok(edits.finish())
}

/// The same lists in the other format. Comments and layout are lost.
pub(super) fn translate(text: &str, from: Format, to: Format) -> Result<String, Fault> {
    let root = document::parse(text, from)?;
    let mut translated = String::from(if to == Format::Json { "{\n  \"version\": 1\n}\n" } else { "" });
    for list in ["entity", "joint", "override", "action"] {
        let tables: Vec<Data> =
            root.get(list).map_or(&[][..], Node::items).iter().filter_map(Data::from_node).collect();
        let mut edits = Edits::new(&translated, to, Pass::Add);
        edits.append(&document::parse(&translated, to)?, list, &tables);
        translated = edits.finish();
    }
    Ok(translated)
}
