//! Converts collision filters to layers.
//!
//! All the files of a scene share one list of collision systems, so two files share a layer only if they use the same
//! name. The system at index `i` has layer `i + 1`. Layer 0 is for colliders that are in no system.

use serde_json::Value;
use topple_physics::Layers;

use super::json::{KHR, OMI};
use crate::import::{Tree, list};

/// How many layers there are, besides layer 0.
pub(super) const MAX_SYSTEMS: usize = 31;

/// The layers of one collision filter.
pub(super) struct FilterLayers {
    pub layers: Layers,
    pub collides_with: Layers,
    /// The filter names a system for which no layer was left.
    pub is_incomplete: bool,
}

/// Adds the systems that a file names to `systems`, while there are layers for them.
pub(super) fn add_systems(tree: &Tree, systems: &mut Vec<String>) {
    // The systems that the file's colliders are in come first. It may also name those of another file.
    for key in ["collisionSystems", "collideWithSystems", "notCollideWithSystems"] {
        let filters = [KHR, OMI].into_iter().flat_map(|family| list(&tree.extensions[family]["collisionFilters"]));
        for name in filters.flat_map(|filter| list(&filter[key])).filter_map(Value::as_str) {
            if systems.len() < MAX_SYSTEMS && !systems.iter().any(|known| known == name) {
                systems.push(name.into());
            }
        }
    }
}

/// Reads a filter object. An empty list of systems means the same as no list.
pub(super) fn read(filter: &Value, systems: &[String]) -> FilterLayers {
    let mut is_incomplete = false;
    let mut read_layers = |key: &str| {
        let names = list(&filter[key]);
        let mut layers = Layers::NONE;
        for name in names.iter().filter_map(Value::as_str) {
            match systems.iter().position(|known| known == name) {
                Some(index) => layers |= Layers::layer(index as u32 + 1),
                None => is_incomplete = true,
            }
        }
        (!names.is_empty()).then_some(layers)
    };
    let layers = read_layers("collisionSystems").filter(|&layers| layers != Layers::NONE).unwrap_or(Layers::DEFAULT);
    let included = read_layers("collideWithSystems").unwrap_or(Layers::ALL);
    let excluded = read_layers("notCollideWithSystems").unwrap_or(Layers::NONE);
    FilterLayers { layers, collides_with: included & !excluded, is_incomplete }
}
