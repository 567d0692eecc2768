//! The names that one part of a scene gives for another.

use std::collections::HashMap;
use std::sync::Arc;

use super::instances::Placement;
use super::tables::{Index, unknown};
use crate::action::Kind;
use crate::document::{Fault, Node};
use crate::error::{no_such, quoted};
use crate::instance::prefixes;
use crate::prefab::Pieces;
use crate::schema::EntitySpec;

/// Only the first warnings suggest a name, since finding one takes a look at every piece.
const HINTS: usize = 16;

/// A name that nothing has is an error, unless it is under an instance: a new export may have dropped that piece.
pub(super) struct References {
    /// The entity and the pieces of each instance, by its name.
    roots: HashMap<String, (usize, Arc<Pieces>)>,
    /// The names under an instance that it does not have, each with the entity of that instance.
    pub unmatched: HashMap<(Kind, String), usize>,
    pub warnings: Vec<Fault>,
}

impl References {
    pub fn new(entities: &[EntitySpec], placements: &[Placement]) -> Self {
        let roots = placements
            .iter()
            .map(|each| (entities[each.root].name.clone(), (each.root, Arc::clone(&each.pieces))))
            .collect();
        Self { roots, unmatched: HashMap::new(), warnings: Vec::new() }
    }

    /// The entity called `name`, or else `Err` with the instance that lacks it.
    pub fn entity(
        &mut self,
        name: &str,
        node: &Node,
        index: &Index,
        outcome: &str,
    ) -> Result<Result<usize, usize>, Fault> {
        match index.get(name) {
            Some(&found) => Ok(Ok(found)),
            None => {
                let root = self.excuse(Kind::Entity, name, node, outcome);
                root.map(Err).ok_or_else(|| unknown(name, node, "entity", index.keys().copied()))
            }
        }
    }

    /// Warns of a name that nothing has, if it is under an instance, and gives that instance's entity.
    pub fn excuse(&mut self, kind: Kind, name: &str, node: &Node, outcome: &str) -> Option<usize> {
        let (root, (entity, pieces)) = prefixes(name).find_map(|prefix| self.roots.get_key_value(prefix))?;
        self.unmatched.insert((kind, name.into()), *entity);
        let piece = &name[root.len() + 1..];
        if !pieces.is_missing {
            let room = if self.warnings.len() < HINTS { usize::MAX } else { 0 };
            let names: Vec<&str> = pieces.own_names(kind as usize).take(room).collect();
            let why = match names.contains(&piece) {
                true => "an override removes or renames it".into(),
                false => no_such(kind.word(), piece, names),
            };
            let message = format!("{} matches nothing, so {outcome}: in {}, {why}", quoted(name), quoted(root));
            self.warnings.push(Fault::new(node.start, message));
        }
        Some(*entity)
    }
}
