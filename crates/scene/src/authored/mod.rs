//! Converts a glTF file's nodes to entities, with the physics that its extensions or its node names describe.

mod animations;
mod bodies;
mod colliders;
mod draft;
mod drives;
mod filters;
mod hierarchy;
mod joint_axes;
mod joint_limits;
mod joints;
mod json;
mod naming;
mod shapes;

use serde_json::Value;

use crate::Error;
use crate::import::Tree;
use colliders::ColliderReader;
pub(crate) use draft::Authored;
use draft::Draft;
use json::KHR;

/// A file has authored physics if a node has an extension whose name starts with one of these.
const PHYSICS_PREFIXES: [&str; 3] = [KHR, "OMI_physics_", "OMI_collider"];
/// The prefixes of the physics extensions that are not read. Each use of one gives a warning.
const UNSUPPORTED_PREFIXES: [&str; 4] =
    ["OMI_physics_gravity", "OMI_vehicle_", "MSFT_rigid_bodies", "KHR_rigid_bodies"];

/// Reads the entities and joints of a file. An unreadable mesh is an error if a collider needs it.
///
/// `collision_systems` has the names that layers have been given to so far. The file's new names are added to it.
pub(crate) fn read(tree: &Tree, collision_systems: &mut Vec<String>) -> Result<Authored, Error> {
    let has_extensions =
        tree.nodes.iter().any(|node| extensions_starting_with(&node.extensions, &PHYSICS_PREFIXES).next().is_some());
    let mut draft = Draft::new(tree);
    filters::add_systems(tree, collision_systems);
    let mut colliders = ColliderReader::new(tree, collision_systems);
    // Parents come before their children, so a collider's body is read before the collider.
    for (index, node) in tree.nodes.iter().enumerate() {
        bodies::read(&mut draft, index);
        colliders.read(&mut draft, index)?;
        if let Some(error) = &node.mesh_error {
            let is_collider = !has_extensions || node.source_names().into_iter().any(naming::implies_collider);
            if is_collider {
                return Err(error.clone());
            }
            draft.warn(index, format!("its mesh, which is only drawn, is left out: {error}"));
        }
        for name in extensions_starting_with(&node.extensions, &UNSUPPORTED_PREFIXES) {
            draft.warn(index, format!("{name} is not supported, and is left out"));
        }
    }
    let is_skipped = naming::read(&mut draft, has_extensions);
    joints::read(&mut draft, &is_skipped);
    hierarchy::detach_nested_bodies(&mut draft);
    hierarchy::hide_invisible_nodes(&mut draft);
    animations::warn(&mut draft, &is_skipped);
    Ok(draft.finish(&is_skipped))
}

/// The names in an `extensions` object that start with one of `prefixes`.
fn extensions_starting_with<'a>(extensions: &'a Value, prefixes: &[&str]) -> impl Iterator<Item = &'a String> {
    let names = extensions.as_object().into_iter().flat_map(|object| object.keys());
    names.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}
