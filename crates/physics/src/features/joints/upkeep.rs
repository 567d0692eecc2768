//! The work that some joints need around each step: updating their memory before it, and breaking after it.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::model::{DistanceKind, Memory, Model, ModelKind, SixAxes, SpatialVector};
use super::relative_pose::{RelativePose, TWIST};
use super::{Joints, lower, reading};
use crate::bodies::{Bodies, Id, Pose};
use crate::{Event, Joint};

/// How far a joint may be from the pose at which it is held. Any further, it has slipped, and is held where it is now.
struct SlipTolerance {
    /// In metres.
    distance: f32,
    /// In radians.
    angle: f32,
}

/// For friction, and for a brake with a limited force. It is small, so that a joint does not spring back once it slips.
const SLIP_TOLERANCE: SlipTolerance = SlipTolerance { distance: 0.002, angle: 0.01 };
/// For a brake with unlimited force, which only a teleport should overcome.
const UNLIMITED_BRAKE_TOLERANCE: SlipTolerance = SlipTolerance { distance: 0.1, angle: 0.3 };

/// Whether a joint needs its memory or its predicted motion updated before each step.
pub(super) fn needs_upkeep(kind: &ModelKind) -> bool {
    match kind {
        ModelKind::Distance(joint) => matches!(joint.kind, DistanceKind::Spring(_)),
        ModelKind::SixAxes(joint) => joint.friction > 0.0 || joint.drive.speed.is_some() || has_wide_limits(joint),
    }
}

pub(super) fn can_break(joint: &Joint) -> bool {
    joint.break_force.is_some() || joint.break_torque.is_some()
}

/// Whether the twist limits are so far apart that an angle past one could be taken for an angle past the other.
fn has_wide_limits(joint: &SixAxes) -> bool {
    joint.limits(TWIST).is_some_and(|[low, high]| high - low > 1.25 * PI)
}

fn next_memory(joint: &SixAxes, relative: &RelativePose, last: &Memory) -> Memory {
    Memory {
        grip: next_grip(joint, relative, last.grip),
        twist: has_wide_limits(joint).then(|| relative.twist(joint.twist_reference(last))),
    }
}

/// The pose at which friction or a brake holds the joint: the last one, unless the joint has slipped from that.
fn next_grip(joint: &SixAxes, relative: &RelativePose, last: Option<Pose>) -> Option<Pose> {
    let motor_speed = joint.drive.hard_speed();
    let is_held = match motor_speed {
        Some(speed) => speed == 0.0,
        None => joint.friction > 0.0,
    };
    if !is_held {
        return None;
    }
    let is_unlimited_brake = motor_speed.is_some() && joint.drive.max_force == f32::MAX;
    let tolerance = if is_unlimited_brake { UNLIMITED_BRAKE_TOLERANCE } else { SLIP_TOLERANCE };
    let still_holds = |grip: &Pose| {
        let half_angle = (relative.rotation * Quat::from_array(grip.rotation).conjugate()).xyz().length();
        grip.position.distance(relative.translation) < tolerance.distance && 2.0 * half_angle < tolerance.angle
    };
    let current = Pose { position: relative.translation, rotation: relative.rotation.into() };
    Some(last.filter(still_holds).unwrap_or(current))
}

/// Updates the predicted motion and the memory of the joint on the node `id`, and keeps a running motor awake.
fn prepare_joint(bodies: &mut Bodies, id: Id, model: &mut Model) {
    let Some(record) = bodies[id].parts.joint.as_deref() else { return };
    let Some(binding) = &record.binding else { return };
    let dynamic_bodies = lower::dynamic_bodies(bodies, record);
    let motor_speed = match &model.kind {
        ModelKind::SixAxes(joint) => joint.drive.speed.unwrap_or(0.0),
        ModelKind::Distance(_) => 0.0,
    };
    if motor_speed == 0.0 && !is_any_awake(bodies, dynamic_bodies) {
        return;
    }

    let relative = RelativePose::of_rotated(lower::world_frames(bodies, record, binding), model.frame_rotation);
    let anchors = relative.frames.map(|frame| frame.position);
    let velocity = reading::relative_velocity(bodies, record, anchors, bodies.tick());
    model.predicted_motion = SpatialVector { linear: velocity.linear * model.dt, angular: velocity.angular * model.dt };

    let ModelKind::SixAxes(joint) = &model.kind else { return };
    model.memory = next_memory(joint, &relative, &model.memory);

    // A running motor keeps its bodies awake, however slow it is, until it reaches a limit.
    if motor_speed != 0.0 {
        let position = relative.coordinate(joint.drive.axis, joint.twist_reference(&model.memory));
        if joint.speed_within_limits(motor_speed, position, model.dt) == motor_speed {
            for body in dynamic_bodies.into_iter().flatten() {
                bodies.wake(body);
            }
        }
    }
}

fn is_any_awake(bodies: &Bodies, dynamic_bodies: [Option<Id>; 2]) -> bool {
    dynamic_bodies.into_iter().flatten().any(|body| bodies[body].awake().is_some())
}

impl Joints {
    /// Call this before each step that simulates.
    pub fn prepare(&mut self, bodies: &mut Bodies) {
        self.follow_teleports(bodies);
        for &id in &self.needing_upkeep {
            if let Some(constraint) = self.constraints.get_mut(&id) {
                prepare_joint(bodies, id, constraint.model_mut());
            }
        }
    }

    /// Removes the joints that bore more than their breaking load in the last step, with an event for each.
    pub fn remove_broken(&mut self, bodies: &mut Bodies) {
        let broken: Vec<Id> = self.breakable.iter().copied().filter(|&id| self.is_overloaded(bodies, id)).collect();
        for id in broken {
            let Some(node) = bodies.get(id) else { continue };
            let Some(record) = &node.parts.joint else { continue };
            let event = Event::JointBroke { joint: node.entity, a: record.joint.a, b: record.joint.b };
            bodies.events_mut().push(event);
            self.remove_and_report(bodies, id);
        }
    }

    fn is_overloaded(&self, bodies: &Bodies, id: Id) -> bool {
        let Some(record) = &bodies[id].parts.joint else { return false };
        let Some(constraint) = self.constraints.get(&id) else { return false };
        if !is_any_awake(bodies, lower::dynamic_bodies(bodies, record)) {
            return false;
        }
        let load = constraint.load();
        let exceeds = |load: Vec3, limit: Option<f32>| limit.is_some_and(|limit| load.length() > limit);
        exceeds(load.force, record.joint.break_force) || exceeds(load.torque, record.joint.break_torque)
    }
}
