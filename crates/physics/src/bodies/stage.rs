//! Keeps what is far from anything awake out of the scene that an exact run rebuilds at each checkpoint.
//!
//! Static actors and sleepers wait on the [shelf](px::Shelf), where only queries see them. Before each step, all that a
//! body could touch in it is brought on stage. Which those are, and their order, follow from the last checkpoint and
//! the changes since, and from nothing else. So a run that was restored has the same scene as one that was not.

use std::collections::BTreeMap;

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::{Bodies, Dirty, Dormant, Id, Node};
use crate::{Aabb, px};

/// Less scenery than this is cheaper to rebuild than to look after.
pub(super) const MUCH_SCENERY: usize = 256;

#[derive(Default)]
pub(super) struct Stage {
    /// The states that the dormant nodes were built from.
    pub dormant: Dormant,
    /// While a snapshot is being built: those of its nodes that are inert. Features hear of none of them.
    pub arriving: Option<FxHashSet<Id>>,
    /// Each dynamic or kinematic actor on stage, and how far around it nothing is left on the shelf.
    pub movers: BTreeMap<Id, Option<Clearance>>,
    /// The static actors that have been brought on.
    pub borrowed: Vec<Id>,
    /// The sleepers that have been, and are yet to be looked around.
    entered: Vec<Id>,
    /// The most speed that a push adds to any body in the coming step.
    haste: f32,
    due: Vec<Id>,
    found: Vec<Id>,
}

#[derive(Clone, Copy)]
pub(super) struct Clearance {
    region: Aabb,
    /// Of a ball about the body's position that holds it.
    radius: f32,
}

fn moves(actor: &px::Actor) -> bool {
    actor.kind() != px::ActorKind::Static
}

fn is_query_only(node: &Node) -> bool {
    node.actor.as_ref().is_some_and(px::Actor::is_query_only)
}

impl Bodies {
    /// Brings a node's actor on stage, if it is on the shelf.
    #[inline]
    pub(super) fn bring_on(&mut self, id: Id) {
        if self.scene.has_query_scene() && self.nodes.get(id).is_some_and(is_query_only) {
            self.activate(id);
        }
    }

    /// The same for a dynamic one only.
    #[inline]
    pub(super) fn bring_on_sleeper(&mut self, id: Id) {
        if self.scene.has_query_scene() && self.nodes.get(id).is_some_and(|node| is_query_only(node) && node.dynamic().is_some())
        {
            self.activate(id);
        }
    }

    fn activate(&mut self, id: Id) {
        // A static actor is the same when it goes back, so this does not count as a change of its node.
        let Some(actor) = self.nodes.actor_mut(id) else { return };
        self.scene.activate(actor);
        if moves(actor) {
            self.nodes.touch(id);
            self.stage.movers.insert(id, None);
            self.stage.entered.push(id);
        } else {
            self.stage.borrowed.push(id);
        }
        self.edited = true;
    }

    #[inline]
    pub(super) fn note_haste(&mut self, acceleration: Vec3) {
        if self.scene.has_query_scene() {
            self.stage.haste = self.stage.haste.max(acceleration.length() * self.dt);
        }
    }

    /// For a settle, before any actor is changed: one on the shelf cannot take a velocity.
    pub(super) fn bring_on_edited(&mut self) {
        if self.scene.has_query_scene() {
            self.for_each_dirty(Dirty::all(), Self::bring_on_sleeper);
        }
    }

    /// For a settle, before the new actors enter the scene: puts those on the shelf that belong there.
    pub(super) fn shelve_new(&mut self) {
        let may_open = self.settings.exact && !self.scene.has_query_scene() && self.stage.arriving.is_none();
        if may_open && self.work.dirty.len() >= MUCH_SCENERY {
            let is_new = |actor: &&px::Actor| !actor.in_scene() && !moves(actor);
            let actors = self.work.dirty.iter().filter_map(|&id| self.nodes.get(id)?.actor.as_ref());
            if actors.filter(is_new).count() >= MUCH_SCENERY {
                self.open_shelf();
            }
        }
        let (nodes, arriving) = (&mut self.nodes, &self.stage.arriving);
        self.scene.add_to_query_scene(|add_to_query_scene| {
            for &id in &self.work.dirty {
                let belongs = |actor: &&mut px::Actor| {
                    !moves(actor) || arriving.as_ref().is_some_and(|inert| inert.contains(&id))
                };
                nodes.actor_mut(id).filter(belongs).map(&mut *add_to_query_scene);
            }
        });
    }

    /// Where none can be made, the one scene still serves.
    fn open_shelf(&mut self) {
        let Ok(query_scene) = px::QueryScene::new(self.workers()) else { return };
        self.scene.replace_query_scene(Some(query_scene));
        self.nodes.track_touches(0..self.nodes.end());
        let movers = self.nodes.iter().filter(|(_, node)| node.actor.as_ref().is_some_and(moves));
        self.stage.movers.extend(movers.map(|(id, _)| (id, None)));
    }

    /// For a settle, once all actors are in a scene. A joint needs both of its own on stage.
    pub(super) fn restage_edited(&mut self) {
        if !self.scene.has_query_scene() {
            return;
        }
        let mut shelf_has_changed = false;
        self.for_each_dirty(Dirty::all(), |this, id| {
            let own = (!this.joints_at(id).is_empty()).then_some(id);
            for end in
                this.nodes[id].parts.joint.as_deref().map(|record| record.ends()).into_iter().flatten().chain(own)
            {
                this.bring_on(this.body_of(end));
            }
            let (body, dirty) = (this.body_of(id), this.nodes[id].dirty);
            if is_query_only(&this.nodes[body]) {
                shelf_has_changed |= dirty.intersects(Dirty::MOVED | Dirty::SHAPE);
            } else if dirty.intersects(Dirty::TELEPORTED | Dirty::SHAPE | Dirty::MASS)
                && this.nodes[body].actor.as_ref().is_some_and(moves)
            {
                this.stage.movers.insert(body, None);
            }
        });
        if shelf_has_changed {
            self.stage.movers.values_mut().for_each(|clearance| *clearance = None);
        }
    }

    /// Brings on all that the bodies on stage could touch in the coming step, and calls `node_changed` for each node of a
    /// sleeper that has come on.
    pub fn set_stage(&mut self, mut node_changed: impl FnMut(&Self, Id)) {
        if !self.scene.has_query_scene() {
            return;
        }
        let (nodes, stage) = (&self.nodes, &mut self.stage);
        let mut fastest = 0.0_f32;
        stage.movers.retain(|&id, _| {
            let Some(node) = nodes.get(id).filter(|node| node.actor.as_ref().is_some_and(moves)) else { return false };
            let speed = match node.dynamic() {
                Some(body) => {
                    body.velocity.length() + (self.gravity * body.gravity_scale + body.acceleration).length() * self.dt
                }
                None => node.world.position.distance(node.world_before(self.step + 1).position) / self.dt,
            };
            fastest = fastest.max(speed);
            stage.due.push(id);
            true
        });
        // A hit can give a body twice the speed of what struck it.
        let sweep = 2.0 * (fastest + std::mem::take(&mut stage.haste)) * self.dt;
        for index in 0..self.stage.due.len() {
            self.clear_around(self.stage.due[index], sweep);
        }
        self.stage.due.clear();
        // A sleeper that is woken in the step needs what it lies on.
        while let Some(id) = self.stage.entered.pop() {
            if self.stage.movers.contains_key(&id) {
                self.clear_around(id, sweep);
                self.nodes.members(id, &mut |member, _| node_changed(self, member));
            }
        }
    }

    /// `sweep` is how far any body could go in the step.
    fn clear_around(&mut self, id: Id, sweep: f32) {
        let (node, old) = (&self.nodes[id], self.stage.movers[&id]);
        let (position, body) = (node.world.position, node.dynamic());
        let rests = body.is_some_and(|body| body.sleeping && !body.ccd);
        if rests && old.is_some() {
            return;
        }
        let bounds = std::cell::LazyCell::new(|| {
            let mut bounds = Aabb { min: position, max: position };
            self.nodes.members(id, &mut |member, _| {
                bounds = self.nodes.bounds(member).map_or(bounds, |own| own.union(bounds))
            });
            bounds
        });
        let radius = old.map_or_else(|| (bounds.max - position).max(position - bounds.min).length(), |old| old.radius);
        let travel = match body {
            Some(body) => body.velocity.length() * self.dt,
            None => position.distance(node.world_before(self.tick()).position),
        };
        // PhysX finds contacts where a body stands as the step begins, unless it sweeps the body.
        let margin = 2.0 * self.settings.solver.contact_offset + 0.02 + 1e-6 * position.abs().max_element();
        let ahead = body.map_or(travel, |body| if body.ccd { sweep } else { 0.0 });
        let needed = Aabb { min: position, max: position }.grown(radius + margin + ahead);
        if old.is_some_and(|old| old.region.union(needed) == old.region) {
            return;
        }
        // With room to move, so that it need not look again in every step.
        let region = if rests { bounds.grown(margin) } else { needed.grown((0.1 + 6.0 * travel).min(2.0)) };
        self.stage.movers.insert(id, Some(Clearance { region, radius }));
        let (nodes, found, needs_statics) = (&self.nodes, &mut self.stage.found, body.is_some());
        let Some(query_scene) = self.scene.query_scene() else { return };
        query_scene.visit(region.grown(0.1 * margin), px::Mask::SOLIDS, |other| {
            // The query also shows some shapes that are only near, and which those are depends on its tree.
            let counts = needs_statics || nodes.owning_body(other).dynamic().is_some();
            if counts && nodes.bounds(other).is_some_and(|bounds| bounds.intersects(region)) {
                found.push(nodes.body_of(other));
            }
        });
        found.sort_unstable();
        (0..found.len()).for_each(|index| self.bring_on(self.stage.found[index]));
        self.stage.found.clear();
    }

    /// The nodes that are not just as `dormant` has them, and the ids that it has and are free, rising.
    pub fn changed_since(&self, dormant: &Dormant) -> Vec<Id> {
        let mut ids: Vec<Id> = self.stage.dormant.differences(dormant).collect();
        match self.scene.has_query_scene() {
            true => ids.extend(self.nodes.touched().chain(self.nodes_with_problems())),
            false => ids.extend(0..self.nodes.end()),
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The states that the dormant nodes were built from.
    pub fn dormant(&self) -> &Dormant {
        &self.stage.dormant
    }
}
