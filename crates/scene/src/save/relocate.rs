//! Readies a scene's text for another folder or the other format.

use std::path::Path;

use crate::document::{self, Data, Edits, Fault, Format, Node, Pass};
use crate::files;

/// The text with its relative paths leading to the same files from another folder.
pub(super) fn paths(text: &str, format: Format, from: &Path, to: &Path) -> Result<String, Fault> {
    let mut edits = Edits::new(text, format, Pass::Add);
    if files::identity(from) != files::identity(to) {
        let root = document::parse(text, format)?;
        let list = |name| root.get(name).map_or(&[][..], Node::items);
        let in_actions = list("action").iter().flat_map(|action| [action.get("set"), action.get("spawn")]).flatten();
        for entity in list("entity").iter().chain(in_actions) {
            let hulls = entity.get("collider").and_then(|collider| collider.get("hulls"));
            for node in [entity.get("mesh"), hulls].into_iter().flatten() {
                if let Some(written) =
                    node.text().filter(|written| files::resolve(Path::new(""), written).is_relative())
                {
                    edits.replace(node, &Data::Text(files::relative(to, &files::resolve(from, written))));
                }
            }
        }
    }
    Ok(edits.finish())
}

/// The same lists in the other format. Comments and layout are lost.
pub(super) fn translate(text: &str, from: Format, to: Format) -> Result<String, Fault> {
    let root = document::parse(text, from)?;
    let mut translated = String::from(if to == Format::Json { "{\n  \"version\": 1\n}\n" } else { "" });
    for list in ["entity", "joint", "action"] {
        let tables: Vec<Data> =
            root.get(list).map_or(&[][..], Node::items).iter().filter_map(Data::from_node).collect();
        let mut edits = Edits::new(&translated, to, Pass::Add);
        edits.append(&document::parse(&translated, to)?, list, &tables);
        translated = edits.finish();
    }
    Ok(translated)
}
