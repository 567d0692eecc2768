//! A new core from a state, which keeps the dormant nodes of the old one.
//!
//! A node that nothing has touched since it was built is just what a new build from the same state would make. So no
//! result depends on which nodes were kept.

use rustc_hash::FxHashSet;

use super::shapes::Fixtures;
use super::stage::MUCH_SCENERY;
use super::step::runaway;
use super::{Bodies, BodiesState, Dirty, Id, Node, NodeState, Output, Parts, Settings};
use crate::{Error, px};

impl Bodies {
    /// Becomes the nodes of `state`, in a new scene. Settle them, and then [`Self::resume`] with those that this gives,
    /// which are the ones that were built anew. After an error it is as it was.
    pub fn rebuild<'a>(&mut self, state: &'a BodiesState, settings: Settings) -> Result<Vec<&'a NodeState>, Error> {
        let inert = || state.nodes.dormant.len() + state.nodes.listed.iter().filter(|held| held.is_inert()).count();
        let needs_shelf = settings.exact && inert() >= MUCH_SCENERY;
        let keeps = needs_shelf && self.scene.has_query_scene() && self.settings == settings;
        let stale = keeps.then(|| self.stale(state));
        let mut fresh = Self::new(settings, state.gravity, self.workers())?;
        if needs_shelf {
            fresh.scene.replace_query_scene(if keeps {
                self.scene.replace_query_scene(None)
            } else {
                Some(px::QueryScene::new(self.workers())?)
            });
            // These must not depend on how many nodes are built.
            (fresh.fixtures, fresh.modifies) = (Fixtures::Many, true);
        }
        fresh.has_explained = self.has_explained;
        let old = std::mem::replace(self, fresh);
        let attached: Vec<&NodeState> = match stale {
            Some(stale) => {
                self.inherit(old, &stale, state.end);
                let dormant = stale.iter().filter_map(|&id| state.nodes.dormant.get(id)).map(|held| &**held);
                let mut attached: Vec<&NodeState> = state.nodes.listed.iter().chain(dormant).collect();
                attached.sort_by_key(|held| held.id);
                attached
            }
            None => {
                drop(old);
                self.nodes.reserve(state.end as usize);
                state.nodes.iter().collect()
            }
        };
        (self.step, self.dt, self.nodes.next_serial) = (state.step, state.dt, state.next_serial);
        self.stage.arriving =
            Some(attached.iter().filter(|held| needs_shelf && held.is_inert()).map(|held| held.id).collect());
        for held in &attached {
            let mut node = Node::new(held.entity, held.serial);
            node.parts = Parts { parent: None, ..held.parts.clone() };
            (node.placed, node.world) = (held.parts.transform.is_some(), held.world.get());
            (node.previous, node.moved_at) = (held.previous, held.moved_at);
            self.has_explained |= held.parts.body.is_some_and(|body| body.explain);
            self.has_fields |= held.parts.field.is_some();
            self.nodes.insert(held.id, node);
        }
        self.nodes.extend_to(state.end);
        for held in &attached {
            if held.parts.parent.is_some() {
                self.set_parent(held.id, held.parts.parent, &mut |_, _| {});
            }
            self.mark(held.id, Dirty::ROLE);
            // Its world pose is as stored, and is not to be worked out again.
            self.nodes[held.id].dirty.remove(Dirty::TRANSFORM);
        }
        // So that pairs which a damaged file holds are looked at.
        self.work.unbuilt = true;
        Ok(attached)
    }

    /// The ids whose nodes cannot be kept for `state`, rising.
    fn stale(&self, state: &BodiesState) -> Vec<Id> {
        let mut waiting = self.changed_since(&state.nodes.dormant);
        let coming = waiting.iter().filter_map(|&id| state.nodes.dormant.get(id)).map(|held| &**held);
        let mut more = Vec::new();
        for held in state.nodes.listed.iter().chain(coming) {
            more.push(held.id);
            more.extend(held.parts.joint.iter().flat_map(|record| record.ends()));
            // It may be part of the body above it.
            more.extend(held.parts.parent.and_then(|parent| self.nodes.get(parent)?.owner));
        }
        waiting.extend(more.into_iter().chain(self.joints_at.keys().copied()));
        let mut stale = FxHashSet::default();
        while let Some(id) = waiting.pop() {
            if let (true, Some(node)) = (stale.insert(id), self.nodes.get(id)) {
                waiting.extend(node.children.iter().copied().chain(node.owner));
            }
        }
        let mut stale: Vec<Id> = stale.into_iter().collect();
        stale.sort_unstable();
        stale
    }

    /// Takes the nodes of `old` that are not `stale`.
    fn inherit(&mut self, old: Self, stale: &[Id], end: Id) {
        // First, so that its actors need not leave it one by one.
        drop(old.scene);
        self.nodes = old.nodes;
        for &id in stale {
            let parent = self.nodes.remove(id).and_then(|node| node.parts.parent);
            if let Some(parent) = parent.filter(|parent| stale.binary_search(parent).is_err()) {
                self.nodes.disown(parent, id);
            }
        }
        self.nodes.truncate(end);
        self.scene.add_to_query_scene(|add_to_query_scene| {
            for &id in &old.stage.borrowed {
                if let Some(actor) = self.nodes.actor_mut(id).filter(|actor| !actor.is_query_only()) {
                    actor.forget_scene();
                    add_to_query_scene(actor);
                }
            }
        });
    }

    /// Gives the settled nodes the sleep and the motion that they had.
    pub fn resume(&mut self, state: &BodiesState, attached: &[&NodeState]) {
        self.sleep_changes.clear();
        for held in attached {
            let node = &mut self.nodes[held.id];
            let Some(actor) = &mut node.actor else { continue };
            match held.wake_counter {
                // At zero, with no velocity, PhysX would take it for asleep.
                Some(seconds) => actor.set_wake_counter(seconds.max(1e-6)),
                None => actor.sleep(),
            }
            if let Some(pose) = &held.lagging {
                actor.teleport(pose);
                actor.set_kinematic_target(&node.world);
                self.aimed.push(held.id);
            }
            self.may_sleep |= held.wake_counter.is_none();
            if node.parts.body.is_some_and(|body| body.sleeping != held.wake_counter.is_none()) {
                self.sleep_changes.push(held.id);
            }
            if let Some(rest) = held.rest {
                self.set_rest(held.id, rest);
            }
        }
        let is_there = |id: Id| self.nodes.get(id).is_some();
        self.forces.extend(state.forces.iter().filter(|force| is_there(force.0)));
        self.standing.extend(state.standing.iter().filter(|standing| is_there(standing.0)).cloned());
        self.faults.extend(state.runaways.iter().filter(|&&id| is_there(id)).map(|&id| (id, runaway())));
        self.moved.note_all();
        self.output = Output { outcome: state.outcome.clone(), ..Output::default() };
        self.stage.arriving = None;
        if self.scene.has_query_scene() {
            (self.stage.dormant, self.may_sleep) = (state.nodes.dormant.clone(), true);
            self.nodes
                .track_touches(state.nodes.listed.iter().map(|held| held.id).chain(self.stage.movers.keys().copied()));
        }
    }
}
