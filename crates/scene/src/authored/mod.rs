//! A glTF file's nodes as entities, with the physics that its extensions or its names give them.

mod bodies;
mod colliders;
mod conventions;
mod draft;
mod joints;
mod shapes;

use serde_json::Value;

use crate::Error;
use crate::import::Tree;
pub(crate) use draft::Authored;
use draft::{Draft, KHR};

/// How the names start of the extensions that give a file its own physics.
const PHYSICS: [&str; 3] = [KHR, "OMI_physics_", "OMI_collider"];
/// The same of those whose physics is not read.
const UNREAD: [&str; 3] = ["OMI_physics_gravity", "OMI_vehicle_", "MSFT_rigid_bodies"];

/// It is an error if a mesh that the simulation needs cannot be read.
pub(crate) fn read(tree: &Tree) -> Result<Authored, Error> {
    let has_extensions = tree.nodes.iter().any(|node| named(&node.extensions, &PHYSICS).next().is_some());
    let mut draft = Draft::new(tree);
    let mut colliders = colliders::Reader::new(tree);
    // A node comes after its parent, so the body that it is a part of is known.
    for (index, node) in tree.nodes.iter().enumerate() {
        bodies::read(&mut draft, index);
        colliders.read(&mut draft, index)?;
        match &node.failure {
            Some(error) if !has_extensions || node.labels.iter().any(|label| conventions::is_physics(label)) => {
                return Err(error.clone());
            }
            Some(error) => draft.warn(index, format!("its mesh, which is only drawn, is left out: {error}")),
            None => {}
        }
        for name in named(&node.extensions, &UNREAD) {
            draft.warn(index, format!("{name} is not supported, and is left out"));
        }
    }
    let is_skipped = conventions::read(&mut draft, has_extensions);
    (0..tree.nodes.len()).filter(|&node| !is_skipped[node]).for_each(|node| joints::read(&mut draft, node));
    Ok(draft.finish(&is_skipped))
}

fn named<'a>(extensions: &'a Value, starts: &[&str]) -> impl Iterator<Item = &'a String> {
    let names = extensions.as_object().into_iter().flat_map(|all| all.keys());
    names.filter(|name| starts.iter().any(|start| name.starts_with(start)))
}
