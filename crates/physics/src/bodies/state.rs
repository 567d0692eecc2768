//! The core's whole state as plain data.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::step::runaway;
use super::{Bodies, Id, Node, NodeStates, Outcome, Packed, Parts, Pose, Rest, Settings, ActiveProblems};
use crate::components::push::Push;
use crate::{BodyKind, LockedAxes, Transform, px};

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
    pub nodes: NodeStates,
    pub forces: Vec<(Id, Push)>,
    pub standing: Vec<(Id, Arc<ActiveProblems>)>,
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

macro_rules! has_extras {
    ($($key:ident: $extra:ident,)*) => {
        fn has_extras(parts: &Parts) -> bool {
            [$(parts.$key.is_some()),*].contains(&true)
        }
    };
}
crate::with_extras!(has_extras);

impl NodeState {
    /// Whether it does nothing until something else acts on it, and no feature needs to know of it until then.
    pub fn is_inert(&self) -> bool {
        let Parts { body, collider, joint, .. } = &self.parts;
        let lies_still = body.as_ref().is_none_or(|body| match body.kind {
            BodyKind::Static => !body.sleeping,
            BodyKind::Dynamic => body.sleeping && self.wake_counter.is_none() && body.lock == LockedAxes::NONE,
            BodyKind::Kinematic => false,
        });
        let senses = collider.as_ref().is_some_and(|collider| collider.sensor);
        lies_still && !senses && joint.is_none() && self.rest.is_none() && !has_extras(&self.parts)
    }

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
        let (mut nodes, mut dormant) = (Vec::new(), self.stage.dormant.clone());
        if self.scene.has_query_scene() {
            for id in self.nodes.touched() {
                match self.nodes.get(id).map(|node| state((id, node))) {
                    Some(held) if held.is_inert() => _ = dormant.replace(id, Some(Arc::new(held))),
                    other => {
                        dormant.replace(id, None);
                        nodes.extend(other);
                    }
                }
            }
        } else {
            nodes.reserve_exact(self.nodes.len());
            nodes.extend(self.nodes.iter().map(state));
        }
        for &id in &self.aimed {
            let actor = self.nodes.get(id).and_then(|node| node.actor.as_ref());
            let actor = actor.filter(|actor| actor.kind() == px::ActorKind::Kinematic);
            if let (Some(actor), Ok(index)) = (actor, nodes.binary_search_by_key(&id, |state| state.id)) {
                nodes[index].lagging = Some(Box::new(actor.pose()));
            }
        }
        let nodes_with_problems = self.nodes_with_problems();
        BodiesState {
            settings: self.settings,
            step: self.step,
            dt: self.dt,
            gravity: self.gravity,
            next_serial: self.nodes.next_serial,
            end: self.nodes.end(),
            nodes: NodeStates { listed: nodes, dormant },
            forces: self.forces.clone(),
            standing: nodes_with_problems.iter().filter_map(|id| Some((*id, Arc::clone(self.standing.get(id)?)))).collect(),
            runaways: nodes_with_problems.into_iter().filter(|id| self.faults.get(id) == Some(&runaway())).collect(),
            outcome: self.output.outcome.clone(),
        }
    }
}
