//! Takes the core's state, and builds a new core from a state.
//!
//! A rebuild keeps the dormant nodes of the old core. A node that has not been written since it was built is just what a
//! new build from the same state would make, so no result depends on which nodes were kept.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::forces::WaitingForce;
use super::step::runaway;
use super::{
    Bodies, BodiesState, Dirty, Dormant, Id, Node, NodeState, NodeStates, Output, Parts, Settings, SolverOverrides,
};
use crate::graph::Supports;
use crate::tuning::active_set::MIN_INERT_NODES;
use crate::{Error, px};

impl Bodies {
    pub fn state(&self) -> BodiesState {
        let with_problems = self.nodes_with_problems();
        let rejected_values = |&id: &Id| Some((id, Arc::clone(self.problems.rejected_values(id)?)));
        let nodes = self.node_states();
        // The contacts between dormant nodes are left out, so that a snapshot costs by what moves.
        let graph = self.graph.state(nodes.listed.iter().map(|node| node.id));
        BodiesState {
            settings: self.settings,
            step: self.steps(),
            dt: self.dt(),
            gravity: self.gravity,
            next_serial: self.nodes.next_serial,
            end: self.nodes.end(),
            nodes,
            graph,
            sunken: self.stepping.sunken.clone(),
            forces: self.forces.waiting.iter().map(|force| (force.body, force.push)).collect(),
            active_problems: with_problems.iter().filter_map(rejected_values).collect(),
            runaways: with_problems.into_iter().filter(|&id| self.problems.fault(id) == Some(&runaway())).collect(),
            outcome: self.output.outcome.clone(),
        }
    }

    fn node_states(&self) -> NodeStates {
        let state =
            |id: Id, node: &Node| NodeState { sleep_timer: self.sleep.timer(id).copied(), ..NodeState::of(id, node) };
        let mut listed = Vec::new();
        let mut dormant = self.active_set.dormant.clone();
        if self.scene.has_query_scene() {
            for id in self.nodes.written() {
                match self.nodes.get(id).map(|node| state(id, node)) {
                    Some(state) if state.is_inert() => _ = dormant.replace(id, Some(Arc::new(state))),
                    other => {
                        dormant.replace(id, None);
                        listed.extend(other);
                    }
                }
            }
        } else {
            listed.reserve_exact(self.nodes.len());
            listed.extend(self.nodes.iter().map(|(id, node)| state(id, node)));
        }
        for &id in &self.stepping.targeted {
            let actor = self.nodes.get(id).and_then(|node| node.actor.as_ref());
            let actor = actor.filter(|actor| actor.kind() == px::ActorKind::Kinematic);
            if let (Some(actor), Ok(index)) = (actor, listed.binary_search_by_key(&id, |state| state.id)) {
                listed[index].lagging = Some(Box::new(actor.pose()));
            }
        }
        NodeStates { listed, dormant }
    }

    /// The states that the dormant nodes were built from.
    pub fn dormant(&self) -> &Dormant {
        &self.active_set.dormant
    }

    /// The nodes that are not just as `dormant` has them, and the free ids that it has a state for, rising.
    pub fn changed_since(&self, dormant: &Dormant) -> Vec<Id> {
        let mut ids: Vec<Id> = self.active_set.dormant.differences(dormant).collect();
        if self.scene.has_query_scene() {
            ids.extend(self.nodes.written().chain(self.nodes_with_problems()));
        } else {
            ids.extend(0..self.nodes.end());
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Takes on the nodes of `state`, in a new scene. After an error nothing has changed.
    /// Returns the nodes that were built anew, for [`Self::resume`] once they have been flushed.
    pub fn rebuild<'a>(&mut self, state: &'a BodiesState, settings: Settings) -> Result<Vec<&'a NodeState>, Error> {
        let inert_count =
            || state.nodes.dormant.len() + state.nodes.listed.iter().filter(|node| node.is_inert()).count();
        let needs_query_scene = settings.exact && inert_count() >= MIN_INERT_NODES;
        let keeps_nodes = needs_query_scene && self.scene.has_query_scene() && self.settings == settings;
        let stale = keeps_nodes.then(|| self.stale_nodes(state));

        let mut new = Self::new(settings, state.gravity, self.workers())?;
        if needs_query_scene {
            let query_scene = if keeps_nodes {
                self.scene.replace_query_scene(None)
            } else {
                Some(px::QueryScene::new(self.workers())?)
            };
            new.scene.replace_query_scene(query_scene);
            new.shapes.assume_seams();
        }
        new.output.influences.is_wanted = self.output.influences.is_wanted;
        let old = std::mem::replace(self, new);

        let mut rebuilt: Vec<&NodeState> = Vec::new();
        if let Some(stale) = stale {
            self.inherit(old, &stale, state.end);
            rebuilt.extend(&state.nodes.listed);
            rebuilt.extend(stale.iter().filter_map(|&id| state.nodes.dormant.get(id)).map(|node| &**node));
            rebuilt.sort_by_key(|node| node.id);
        } else {
            drop(old);
            self.nodes.reserve(state.end as usize);
            rebuilt.extend(state.nodes.iter());
        }
        self.stepping.count = state.step;
        self.stepping.dt = state.dt;
        self.nodes.next_serial = state.next_serial;
        let inert = rebuilt.iter().filter(|node| needs_query_scene && node.is_inert());
        self.active_set.restored_inert = Some(inert.map(|node| node.id).collect());
        self.insert_nodes(&rebuilt, state.end);
        Ok(rebuilt)
    }

    fn insert_nodes(&mut self, states: &[&NodeState], end: Id) {
        for state in states {
            let mut node = Node::new(state.entity, state.serial);
            node.parts = Parts { parent: None, ..state.parts.clone() };
            node.placed = state.parts.transform.is_some();
            node.world = state.world.get();
            node.previous = state.previous;
            node.moved_at = state.moved_at;
            self.output.influences.is_wanted |= state.parts.body.is_some_and(|body| body.explain);
            self.sleep.has_regions |= state.parts.is_region();
            self.nodes.insert(state.id, node);
        }
        self.nodes.extend_to(end);
        for state in states {
            if state.parts.parent.is_some() {
                self.set_parent(state.id, state.parts.parent, &mut |_, _| {});
            }
            self.mark(state.id, Dirty::ROLE);
            // The world pose is as it was stored, and must not be worked out again.
            self.nodes[state.id].dirty.remove(Dirty::TRANSFORM);
        }
        // This has the pair caches check their pairs, in case the file was damaged.
        self.pending.has_detached = true;
    }

    /// The ids whose nodes cannot be kept for `state`, rising.
    fn stale_nodes(&self, state: &BodiesState) -> Vec<Id> {
        let changed = self.changed_since(&state.nodes.dormant);
        let changed_dormant = changed.iter().filter_map(|&id| state.nodes.dormant.get(id)).map(|node| &**node);
        let mut waiting = Vec::new();
        for node in state.nodes.listed.iter().chain(changed_dormant) {
            waiting.push(node.id);
            waiting.extend(node.parts.joint.iter().flat_map(|record| record.ends()));
            // The node may be part of the body above it.
            waiting.extend(node.parts.parent.and_then(|parent| self.nodes.get(parent)?.owner));
        }
        waiting.extend(changed);
        waiting.extend(self.graph.joints.ends());

        let mut stale = FxHashSet::default();
        while let Some(id) = waiting.pop() {
            if stale.insert(id)
                && let Some(node) = self.nodes.get(id)
            {
                waiting.extend(node.children.iter().copied().chain(node.owner));
            }
        }
        let mut stale: Vec<Id> = stale.into_iter().collect();
        stale.sort_unstable();
        stale
    }

    /// Takes the nodes of `old` that are not `stale`.
    fn inherit(&mut self, old: Self, stale: &[Id], end: Id) {
        // The old scene goes first, so that its actors need not leave it one by one.
        drop(old.scene);
        self.nodes = old.nodes;
        for &id in stale {
            let parent = self.nodes.remove(id).and_then(|node| node.parts.parent);
            if let Some(parent) = parent.filter(|parent| stale.binary_search(parent).is_err()) {
                self.nodes.remove_child(parent, id);
            }
        }
        self.nodes.truncate(end);
        self.scene.add_to_query_scene(|add| {
            for &id in &old.active_set.activated_statics {
                if let Some(actor) = self.nodes.actor_mut(id).filter(|actor| !actor.is_query_only()) {
                    actor.forget_scene();
                    add(actor);
                }
            }
        });
    }

    /// Ends a rebuild: gives the flushed nodes the sleep, the motion and the edges that they had.
    pub fn resume(&mut self, state: &BodiesState, rebuilt: &[&NodeState]) {
        self.sleep.changes.clear();
        rebuilt.iter().for_each(|node| self.resume_node(node));
        // A damaged file may name any id.
        for &colliders in &state.graph.contacts {
            if let Some(ends) = self.contact_ends(colliders) {
                self.graph.contacts.expect(ends);
            }
        }
        self.stepping.sunken.clone_from(&state.sunken);
        self.graph.supports = Supports::from_list(&state.graph.supports);
        let exists = |id: Id| self.nodes.get(id).is_some();
        for &(id, push) in state.forces.iter().filter(|(id, _)| exists(*id)) {
            self.forces.waiting.push(WaitingForce::of_game(id, push));
        }
        for (id, problems) in state.active_problems.iter().filter(|(id, _)| exists(*id)) {
            self.problems.set_rejected_values(*id, Some(Arc::clone(problems)));
        }
        for &id in state.runaways.iter().filter(|&&id| exists(id)) {
            self.problems.set_fault(id, Some(runaway()));
        }

        let is_wanted = self.output.influences.is_wanted;
        self.output = Output { outcome: state.outcome.clone(), ..Output::default() };
        self.output.influences.is_wanted = is_wanted;
        self.output.moved.note_all();
        self.active_set.restored_inert = None;
        if self.scene.has_query_scene() {
            self.active_set.dormant = state.nodes.dormant.clone();
            self.sleep.has_resting = true;
            self.nodes.track_writes(state.nodes.listed.iter().map(|node| node.id).chain(self.active_set.movers()));
        }
    }

    fn resume_node(&mut self, state: &NodeState) {
        let node = &mut self.nodes[state.id];
        let Some(actor) = &mut node.actor else { return };
        if state.is_asleep() {
            actor.sleep();
            self.sleep.has_resting = true;
        } else {
            actor.wake();
        }
        if let Some(pose) = &state.lagging {
            actor.teleport(pose);
            actor.set_kinematic_target(&node.world);
            self.stepping.targeted.push(state.id);
        }
        if node.parts.body.is_some_and(|body| body.sleeping != state.is_asleep()) {
            self.sleep.changes.push(state.id);
        }
        if let Some(timer) = state.sleep_timer {
            self.sleep.timer_or(state.id, || timer);
        }
        if let Some(iterations) = state.iterations {
            self.set_overrides(state.id, SolverOverrides { iterations, ..SolverOverrides::NONE });
        }
    }
}
