//! The core's whole state as plain data.

use std::sync::Arc;

use glam::Vec3;
use hecs::Entity;
use serde::{Deserialize, Serialize};

use super::{ActiveProblems, Id, Node, NodeStates, Outcome, Packed, Parts, Pose, Settings, SleepTimer};
use crate::components::push::Push;
use crate::graph::GraphState;
use crate::{BodyKind, LockedAxes, Transform};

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
    #[serde(default)]
    pub graph: GraphState,
    /// The bodies that are yet to be lifted out of a surface, each with that surface.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sunken: Vec<[Id; 2]>,
    pub forces: Vec<(Id, Push)>,
    #[serde(rename = "standing")]
    pub active_problems: Vec<(Id, Arc<ActiveProblems>)>,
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
    /// `None` for a body that sleeps, or will from the next step on. The number has no meaning.
    pub wake_counter: Option<f32>,
    /// Where a kinematic body stands that has yet to reach `world`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lagging: Option<Box<Transform>>,
    #[serde(rename = "rest", default, skip_serializing_if = "Option::is_none")]
    pub sleep_timer: Option<SleepTimer>,
    /// The solver iterations that an awake body asks for beyond those of the config and of its joints.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u8>,
}

impl NodeState {
    pub fn blank() -> Self {
        Self::of(0, &Node::new(Entity::DANGLING, 0))
    }

    /// The part of a node's state that the node itself holds.
    pub(super) fn of(id: Id, node: &Node) -> Self {
        let is_asleep = node.actor.as_ref().is_some_and(|actor| actor.is_sleeping() || actor.is_about_to_sleep());
        Self {
            id,
            entity: node.entity,
            serial: node.serial,
            parts: node.parts.clone(),
            world: Packed::of(node.world),
            previous: node.previous,
            moved_at: node.moved_at,
            wake_counter: (!is_asleep).then_some(0.0),
            lagging: None,
            sleep_timer: None,
            iterations: Some(node.overrides.iterations)
                .filter(|&count| count > 0 && !is_asleep && node.awake().is_some()),
        }
    }

    pub fn is_asleep(&self) -> bool {
        self.wake_counter.is_none()
    }

    /// Whether the node does nothing until something else acts on it, so that no feature needs to know of it until then.
    pub fn is_inert(&self) -> bool {
        let Parts { body, collider, joint, ignores, .. } = &self.parts;
        let lies_still = body.as_ref().is_none_or(|body| match body.kind {
            BodyKind::Static => !body.sleeping,
            BodyKind::Dynamic => body.sleeping && self.is_asleep() && body.lock == LockedAxes::NONE,
            BodyKind::Kinematic => false,
        });
        let is_sensor = collider.as_ref().is_some_and(|collider| collider.sensor);
        let names_others = joint.is_some() || ignores.is_some();
        lies_still && !is_sensor && !names_others && self.sleep_timer.is_none() && !self.parts.has_active_extras()
    }
}
