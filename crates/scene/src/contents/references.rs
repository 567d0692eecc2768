//! Resolves the names by which parents, joints, overrides and actions refer to entities and joints.

use std::collections::HashMap;
use std::sync::Arc;

use super::instances::LoadedInstance;
use super::tables::{NameIndex, unknown_name_error};
use crate::document::{Node, TextError};
use crate::error::{quoted, unknown_name_message};
use crate::instance::instance_prefixes;
use crate::kind::Kind;
use crate::prefab::PrefabData;
use crate::schema::EntitySpec;

/// Only this many warnings suggest a name, because each suggestion scans every piece of the instance.
const MAX_SUGGESTIONS: usize = 16;

/// Collects the references to pieces that an instance does not have.
///
/// Such a reference is a warning, because a new export of the prefab may have dropped the piece. Any other unknown
/// name is an error.
pub(super) struct References {
    /// The root entity's index and the prefab of each instance, by the instance's name.
    instances: HashMap<String, (usize, Arc<PrefabData>)>,
    /// For each reference to a missing piece, the index of the instance's root entity.
    pub missing_pieces: HashMap<(Kind, String), usize>,
    pub warnings: Vec<TextError>,
}

/// What a reference to an entity resolves to.
pub(super) enum Resolved {
    /// The entity with this index.
    Entity(usize),
    /// A missing piece of the instance whose root entity has this index.
    MissingPiece { root: usize },
}

impl References {
    pub fn new(entities: &[EntitySpec], instances: &[LoadedInstance]) -> Self {
        let mut by_name = HashMap::new();
        for instance in instances {
            by_name.insert(entities[instance.root].name.clone(), (instance.root, Arc::clone(&instance.prefab)));
        }
        Self { instances: by_name, missing_pieces: HashMap::new(), warnings: Vec::new() }
    }

    /// Resolves the entity name that is written at `node`. `consequence` is for the warning about a missing piece.
    pub fn resolve_entity(
        &mut self,
        name: &str,
        node: &Node,
        index: &NameIndex,
        consequence: &str,
    ) -> Result<Resolved, TextError> {
        if let Some(&entity) = index.get(name) {
            return Ok(Resolved::Entity(entity));
        }
        match self.record_missing_piece(Kind::Entity, name, node, consequence) {
            Some(root) => Ok(Resolved::MissingPiece { root }),
            None => Err(unknown_name_error(name, node, "entity", index.keys().copied())),
        }
    }

    /// Records an unknown name as a missing piece, with a warning, and returns the index of its instance's root entity.
    ///
    /// Returns `None` if the name does not start with the name of an instance.
    pub fn record_missing_piece(&mut self, kind: Kind, name: &str, node: &Node, consequence: &str) -> Option<usize> {
        let (root_name, (root, prefab)) =
            instance_prefixes(name).find_map(|prefix| self.instances.get_key_value(prefix))?;
        self.missing_pieces.insert((kind, name.into()), *root);
        // A missing file already has a warning of its own.
        if !prefab.is_missing {
            let local_name = &name[root_name.len() + 1..];
            let candidates: Vec<&str> =
                if self.warnings.len() < MAX_SUGGESTIONS { prefab.local_names(kind).collect() } else { Vec::new() };
            let reason = if candidates.contains(&local_name) {
                "an override removes or renames it".into()
            } else {
                unknown_name_message(kind.key(), local_name, candidates)
            };
            let message =
                format!("{} matches nothing, so {consequence}: in {}, {reason}", quoted(name), quoted(root_name));
            self.warnings.push(TextError::new(node.start, message));
        }
        Some(*root)
    }
}
