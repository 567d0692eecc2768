//! Keeps a hecs `World` and the simulation in agreement, both ways.

mod adopt;
mod claim;
mod collect;
mod exam;
mod examine;
mod extras;
mod handle;
mod mirror;
mod publish;
mod unwatched;
mod writes;

use std::sync::Arc;

use hecs::Entity;

pub(crate) use self::handle::Untracked;
use crate::Joint;
use crate::bodies::Id;
use crate::simulation::Change;

/// The sync's own state.
#[derive(Default)]
pub(crate) struct Syncer {
    bin: Arc<handle::Bin>,
    /// By id: the token of the node's handle, which tells it from those that had the id before.
    tokens: Vec<u32>,
    next_token: u32,
    /// By id: the serial of the node that last had the id.
    serials: Vec<u64>,
    /// The entities that a publish has stopped tracking and left alive, each with the serial of the node that it had.
    pub released: Vec<(u64, Entity)>,
    /// The entities that the game has reported by hand.
    pub marked: Vec<Entity>,
    /// Whether a change of name alone is an edit, as it must be where a history is kept.
    pub watches_names: bool,
    /// Whether the world may have handles that are not this system's, or lack some that are.
    has_strays: bool,
    unwatched: unwatched::Rows,
    writes: writes::Writes,
    edited: Vec<Entity>,
    fresh: Vec<Entity>,
    sort_keys: Vec<adopt::SortKey>,
    gone: Vec<Id>,
    /// Edits that go last in a batch. A parent is set only when all old ones are cleared, so that two entities can
    /// swap places. A body is removed only when the joints that leave it have done so.
    last: Vec<Change>,
    order: Vec<(Id, Entity)>,
    /// By id, whether a node is to be published.
    due: Vec<bool>,
    /// The joints in the order of the last pass, where they agreed with the simulation.
    agreed_joints: Vec<Option<(Id, Joint)>>,
}

impl Syncer {
    /// Gives back the room that a large batch took.
    pub fn shrink(&mut self) {
        (self.edited, self.fresh, self.sort_keys, self.order, self.last) = Default::default();
    }
}
