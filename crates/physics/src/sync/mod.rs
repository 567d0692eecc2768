//! Keeps a hecs `World` and the simulation in agreement.
//!
//! Gameplay's edits go in through [`collect`], and the simulation's results come out through [`publish`].
//! After a load or a seek, [`mirror`] overwrites the world with the simulation's state.

mod adopt;
mod collect;
mod concurrent;
mod diff;
mod extras;
mod handle;
mod mirror;
mod ownership;
mod publish;
mod unwatched;
mod validate;

use std::any::Any;
use std::sync::Arc;

use hecs::Entity;

pub(crate) use self::handle::Untracked;
use crate::Joint;
use crate::bodies::Id;
use crate::simulation::Change;

/// The state that is kept between syncs of one world with one simulation.
#[derive(Default)]
pub(crate) struct Syncer {
    shared: Arc<handle::SharedState>,
    /// By node id: the token of the node's current handle, which tells it from earlier handles with the same id.
    tokens: Vec<u32>,
    last_token: u32,
    /// By node id: the serial of the node that last had the id.
    serials: Vec<u64>,
    /// The entities that a publish has stopped tracking and left alive, each with the serial of the node that it had.
    pub released: Vec<(u64, Entity)>,
    /// The entities that the game has reported with `mark_changed`.
    pub marked: Vec<Entity>,
    /// Whether a change of name alone counts as an edit. It must while a history is kept.
    pub watches_names: bool,
    /// Whether the world may have handles that are not this system's, or may lack some that are.
    has_stray_handles: bool,
    unwatched: unwatched::UnwatchedRows,
    concurrent: concurrent::ConcurrentWrites,
    /// The joints in the order of the last query, each with its node. `None` if a joint differed from the simulation's.
    unchanged_joints: Vec<Option<(Id, Joint)>>,
    /// Such a list for each type of inert extra.
    unchanged_extras: Vec<Box<dyn Any + Send + Sync>>,

    // The lists below are empty between syncs, and are kept for their allocations.
    /// The tracked entities that may have been edited.
    edited: Vec<Entity>,
    /// The same entities with their node ids, for sorting.
    edited_by_id: Vec<(Id, Entity)>,
    /// The entities that are about to be tracked.
    new_entities: Vec<Entity>,
    sort_keys: Vec<adopt::SortKey>,
    /// The nodes whose entities have been despawned. A claim fills this list, and the next collect empties it.
    despawned: Vec<Id>,
    /// The edits that go at the end of a batch.
    ///
    /// A parent is set only after all old parents are cleared, so that a parent and a child can swap roles.
    /// A body is removed only after the joints that move to other bodies have left it.
    deferred: Vec<Change>,
    /// By node id: whether the publish in progress must write the node.
    needs_publish: Vec<bool>,
}

impl Syncer {
    /// Frees the memory that a large batch of changes needed.
    pub fn shrink(&mut self) {
        self.edited = Vec::new();
        self.edited_by_id = Vec::new();
        self.new_entities = Vec::new();
        self.sort_keys = Vec::new();
        self.deferred = Vec::new();
    }
}
