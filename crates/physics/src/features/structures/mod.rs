//! Finds the parts of a [`Structure`] that have lost their support.
//!
//! No graph is stored. [`bonds`] finds what touches what from the scene as it is, so the state is only where something
//! has changed, and the [`loads`]. `system/breaking` makes bodies of the parts before the next step.

mod bonds;
mod loads;
mod parts;
mod stress;

use std::collections::BTreeSet;

use glam::Vec3;
use serde::{Deserialize, Serialize};

pub(crate) use self::bonds::anchor_outlines;
use self::loads::Loads;
pub(crate) use self::parts::LoosePart;
use super::feature::Feature;
use crate::bodies::{Bodies, Dirty, Id, set_membership};
use crate::tuning::structures::MAX_REGIONS;
use crate::{Invalid, Structure, px};

#[derive(Default)]
pub(crate) struct Structures {
    state: StructuresState,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StructuresState {
    /// The nodes that have a structure. They are stored because a restore does not tell of inert nodes.
    roots: BTreeSet<Id>,
    /// Those of them whose bonds have a strength.
    stressed: BTreeSet<Id>,
    due: Due,
    loads: Loads,
}

/// What must be checked before the next step that simulates.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Due {
    /// Whole structures, and nodes that may have become blocks or moved as such.
    nodes: BTreeSet<Id>,
    /// The least and the greatest corner of each place that a static collider has left.
    regions: Vec<[Vec3; 2]>,
}

impl Due {
    /// The structures that are due as a whole, among other nodes. Some may no longer exist.
    pub fn nodes(&self) -> impl Iterator<Item = Id> {
        self.nodes.iter().copied()
    }
}

impl Feature for Structures {
    type State = StructuresState;

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let structure = bodies.get(id).and_then(|node| node.parts.structure.as_deref());
        set_membership(&mut self.state.roots, id, structure.is_some());
        set_membership(&mut self.state.stressed, id, structure.is_some_and(|structure| structure.strength.is_some()));
    }

    fn flushed(&mut self, bodies: &Bodies) {
        if bodies.has_lost_colliders() {
            self.state.loads.forget_removed(bodies);
        }
    }

    fn shift_origin(&mut self, to: Vec3) {
        self.state.due.regions.as_flattened_mut().iter_mut().for_each(|corner| *corner -= to);
        self.state.loads.shift_origin(to);
    }

    fn state(&self) -> StructuresState {
        self.state.clone()
    }

    fn restore(_: &mut Bodies, state: &StructuresState) -> Self {
        Self { state: state.clone() }
    }

    fn validate(state: &StructuresState) -> Result<(), Invalid> {
        let is_valid = |[min, max]: &[Vec3; 2]| min.cmple(*max).all() && min.abs().max(max.abs()).max_element() < 1e9;
        if state.due.regions.iter().all(is_valid) && state.loads.are_finite() {
            Ok(())
        } else {
            Err(Invalid::new("structures", "must have finite regions and loads"))
        }
    }
}

impl Structures {
    pub fn edit(&mut self, bodies: &mut Bodies, id: Id, new: Option<Structure>) {
        let old = std::mem::replace(&mut bodies.parts_mut(id).structure, new.map(Box::new));
        // Blocks report their contacts only if their bonds have a strength.
        let keeps_shapes = old.and_then(|old| old.strength).is_some() == new.and_then(|new| new.strength).is_some();
        bodies.mark(id, if keeps_shapes { Dirty::FEATURES } else { Dirty::ROLE });
        self.state.due.nodes.insert(id);
    }

    /// Call this before a node is moved, reshaped, given another parent or kind of body, or despawned.
    #[inline]
    pub fn note_edit(&mut self, bodies: &Bodies, id: Id) {
        if !self.state.roots.is_empty() && bodies[id].is_static() {
            self.note_subtree(bodies, id);
        }
    }

    /// Call this before a node gets a body, loses it, or has one of another kind.
    pub fn note_new_kind(&mut self, bodies: &Bodies, id: Id) {
        if !self.state.roots.is_empty() {
            self.note_subtree(bodies, id);
        }
    }

    fn note_subtree(&mut self, bodies: &Bodies, id: Id) {
        let Due { nodes, regions } = &mut self.state.due;
        for member in bodies.subtree_in_body(id) {
            nodes.insert(member);
            let Some(bounds) = bodies.bounds(member).filter(|_| !bodies[member].is_sensor()) else { continue };
            if !bodies.owning_body(member).is_static() {
                nodes.extend(bodies.structure_of(member));
            } else if let Some([min, max]) = regions.get_mut(MAX_REGIONS - 1) {
                *min = min.min(bounds.min);
                *max = max.max(bounds.max);
            } else {
                regions.push([bounds.min, bounds.max]);
            }
        }
    }

    /// Takes what is due, if anything is. A step that simulates forgets it anyway, so a replay need not call this.
    pub fn take_due(&mut self) -> Option<Due> {
        let due = &mut self.state.due;
        (!due.nodes.is_empty() || !due.regions.is_empty()).then(|| std::mem::take(due))
    }

    /// The parts that have no support, among what is `due`.
    pub fn loose_parts(&self, bodies: &Bodies, due: &Due) -> Vec<LoosePart> {
        parts::find(bodies, due, &self.state.loads)
    }

    /// Starts a step that simulates. What was due has been acted on.
    pub fn begin_step(&mut self) {
        self.state.due.nodes.clear();
        self.state.due.regions.clear();
    }

    /// Notes what pressed on the blocks in the step, and has each structure checked whose load has changed.
    pub fn measure_loads(&mut self, bodies: &Bodies, reports: &[px::Report], characters: impl Iterator<Item = Id>) {
        if self.state.stressed.is_empty() {
            self.state.loads = Loads::default();
        } else {
            self.state.loads.measure(bodies, reports, characters);
            self.state.due.nodes.extend(self.state.loads.take_changed_structures(bodies));
        }
    }
}
