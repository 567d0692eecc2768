//! The joints at each node.

use rustc_hash::FxHashMap;

use super::Id;

/// For each node that is an end of any joint: the nodes of those joints, sorted.
#[derive(Default)]
pub(crate) struct JointEdges(FxHashMap<Id, Vec<Id>>);

impl JointEdges {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The joints that have `end` as one of their ends.
    #[inline]
    pub fn at(&self, end: Id) -> &[Id] {
        self.0.get(&end).map_or(&[], Vec::as_slice)
    }

    /// The nodes that are an end of any joint, in no fixed order.
    pub fn ends(&self) -> impl Iterator<Item = Id> {
        self.0.keys().copied()
    }

    pub fn add(&mut self, joint: Id, end: Id) {
        let joints = self.0.entry(end).or_default();
        let index = joints.partition_point(|&other| other < joint);
        joints.insert(index, joint);
    }

    pub fn remove(&mut self, joint: Id, end: Id) {
        let Some(joints) = self.0.get_mut(&end) else { return };
        joints.retain(|&other| other != joint);
        if joints.is_empty() {
            self.0.remove(&end);
        }
    }

    /// Removes and returns all the joints at `end`.
    pub fn remove_all(&mut self, end: Id) -> Vec<Id> {
        self.0.remove(&end).unwrap_or_default()
    }
}
