//! The core's whole state as plain data, and a new core from that.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::step::runaway;
use super::{Bodies, Dirty, Id, Node, Outcome, Output, Packed, Parts, Pose, Rest, Settings, Standing};
use crate::components::push::Push;
use crate::{Error, Transform, px};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BodiesState {
    pub settings: Settings,
    pub step: u64,
    pub dt: f32,
    pub gravity: Vec3,
    pub next_serial: u64,
    /// One more than the highest id that has been used.
    pub end: Id,
    /// By rising id.
    pub nodes: Vec<NodeState>,
    pub forces: Vec<(Id, Push)>,
    pub standing: Vec<(Id, Arc<Standing>)>,
    /// The bodies that were stopped for leaving the range of good values.
    pub runaways: Vec<Id>,
    pub outcome: Outcome,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeState {
    pub id: Id,
    pub entity: Entity,
    pub serial: u64,
    pub parts: Parts,
    pub world: Packed,
    pub previous: Pose,
    pub moved_at: u64,
    /// Seconds until it may sleep; `None` for one that sleeps.
    pub wake_counter: Option<f32>,
    /// Where a kinematic body stands that has yet to reach `world`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lagging: Option<Box<Transform>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest: Option<Rest>,
}

impl NodeState {
    pub fn blank() -> Self {
        Self::of(0, &Node::new(Entity::DANGLING, 0))
    }

    fn of(id: Id, node: &Node) -> Self {
        Self {
            id,
            entity: node.entity,
            serial: node.serial,
            parts: node.parts.clone(),
            world: Packed::of(node.world),
            previous: node.previous,
            moved_at: node.moved_at,
            wake_counter: node
                .actor
                .as_ref()
                .map_or(Some(0.0), |actor| (!actor.is_sleeping()).then(|| actor.wake_counter())),
            lagging: None,
            rest: None,
        }
    }
}

impl Bodies {
    pub fn state(&self) -> BodiesState {
        let state =
            |(id, node): (Id, &Node)| NodeState { rest: self.rests.get(&id).copied(), ..NodeState::of(id, node) };
        let mut nodes = Vec::with_capacity(self.nodes.len());
        nodes.extend(self.nodes.iter().map(state));
        for &id in &self.aimed {
            let actor = self.nodes.get(id).and_then(|node| node.actor.as_ref());
            let actor = actor.filter(|actor| actor.kind() == px::ActorKind::Kinematic);
            if let (Some(actor), Ok(index)) = (actor, nodes.binary_search_by_key(&id, |state| state.id)) {
                nodes[index].lagging = Some(Box::new(actor.pose()));
            }
        }
        let troubled = self.troubled();
        BodiesState {
            settings: self.settings,
            step: self.step,
            dt: self.dt,
            gravity: self.gravity,
            next_serial: self.nodes.next_serial,
            end: self.nodes.end(),
            nodes,
            forces: self.forces.clone(),
            standing: troubled.iter().filter_map(|id| Some((*id, Arc::clone(self.standing.get(id)?)))).collect(),
            runaways: troubled.into_iter().filter(|id| self.faults.get(id) == Some(&runaway())).collect(),
            outcome: self.output.outcome.clone(),
        }
    }

    /// The nodes of `state`, in a new scene. Settle them, and then [`Self::resume`].
    pub fn from_state(state: &BodiesState, settings: Settings, workers: Arc<px::Workers>) -> Result<Self, Error> {
        let mut bodies = Self::new(settings, state.gravity, workers)?;
        (bodies.step, bodies.dt, bodies.nodes.next_serial) = (state.step, state.dt, state.next_serial);
        bodies.nodes.reserve(state.end as usize);
        for held in &state.nodes {
            let mut node = Node::new(held.entity, held.serial);
            node.parts = Parts { parent: None, ..held.parts.clone() };
            (node.placed, node.world) = (held.parts.transform.is_some(), held.world.get());
            (node.previous, node.moved_at) = (held.previous, held.moved_at);
            bodies.has_fields |= held.parts.field.is_some();
            bodies.nodes.insert(held.id, node);
        }
        bodies.nodes.extend_to(state.end);
        for held in &state.nodes {
            if held.parts.parent.is_some() {
                bodies.set_parent(held.id, held.parts.parent, &mut |_, _| {});
            }
            bodies.mark(held.id, Dirty::ROLE);
            // Its world pose is as stored, and is not to be worked out again.
            bodies.nodes[held.id].dirty.remove(Dirty::PLACE);
        }
        // So that pairs which a damaged file holds are looked at.
        bodies.work.unbuilt = true;
        Ok(bodies)
    }

    /// Gives the settled nodes the sleep and the motion that they had.
    pub fn resume(&mut self, state: &BodiesState) {
        self.sleep_changes.clear();
        for held in &state.nodes {
            let node = &mut self.nodes[held.id];
            let Some(actor) = &mut node.actor else { continue };
            match held.wake_counter {
                // At zero, with no velocity, PhysX would take it for asleep.
                Some(seconds) => actor.set_wake_counter(seconds.max(1e-6)),
                None => actor.sleep(),
            }
            if let Some(pose) = &held.lagging {
                actor.teleport(pose);
                actor.aim_at(&node.world);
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
    }
}
