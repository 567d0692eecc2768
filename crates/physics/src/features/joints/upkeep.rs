//! The work that some joints need around each step: updating their memory before it, and breaking after it.

use std::f32::consts::PI;

use glam::{Quat, Vec3};

use super::constraints::Constraint;
use super::model::{Memory, Model, ModelKind, Pull, SixAxes, SpatialVector};
use super::relative_pose::{RelativePose, TWIST};
use super::{Joints, lower, reading};
use crate::bodies::{Bodies, Id, JointRecord, Pose};
use crate::tuning::joints::{SWAY_TIME, TENSION_MEMORY};
use crate::{Event, Joint, px};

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
        ModelKind::Distance(_) | ModelKind::Machine(_) => true,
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
        ..*last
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

/// Updates the predicted motion and the memory of a six-axis joint, and keeps a running motor awake.
fn prepare_joint(bodies: &mut Bodies, id: Id, model: &mut Model) {
    let ModelKind::SixAxes(joint) = &model.kind else { return };
    let Some(record) = bodies[id].parts.joint.as_deref() else { return };
    let Some(binding) = &record.binding else { return };
    let dynamic_bodies = lower::dynamic_bodies(bodies, record);
    let motor_speed = joint.drive.speed.unwrap_or(0.0);
    if motor_speed == 0.0 && !is_any_awake(bodies, dynamic_bodies) {
        return;
    }

    let relative = RelativePose::of_rotated(lower::world_frames(bodies, record, binding), model.frame_rotation);
    let anchors = relative.frames.map(|frame| frame.position);
    let velocity = reading::relative_velocity(bodies, record, anchors, bodies.tick());
    model.predicted_motion = SpatialVector { linear: velocity.linear * model.dt, angular: velocity.angular * model.dt };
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

/// Updates the predicted motion and the pull of a rod, rope or spring.
fn prepare_distance(bodies: &Bodies, record: &JointRecord, constraint: &mut Constraint, length: f32) {
    let Some(binding) = &record.binding else { return };
    let dynamic_bodies = lower::dynamic_bodies(bodies, record);
    if !is_any_awake(bodies, dynamic_bodies) {
        return;
    }
    let anchors = lower::world_frames(bodies, record, binding).map(|frame| frame.position);
    let tension = constraint.load().force.dot((anchors[1] - anchors[0]).normalize_or_zero());
    let [fall_a, fall_b] = dynamic_bodies.map(|body| fall_in_step(bodies, body));
    let model = constraint.model_mut();
    let velocity = reading::relative_velocity(bodies, record, anchors, bodies.tick()).linear;
    model.predicted_motion.linear = velocity * model.dt;
    let faded = model.memory.tension.unwrap_or(0.0) * (1.0 - model.dt / TENSION_MEMORY).max(0.0);
    model.memory.tension = Some(tension.max(faded)).filter(|tension| tension.is_normal());
    let sway = model.memory.sway.unwrap_or(velocity).lerp(velocity, (model.dt / SWAY_TIME).min(1.0));
    model.memory.sway = model.memory.tension.map(|_| sway);
    model.pull = Pull { is_taut: tension > 0.0, payout: model.memory.pay_out(length), fall: fall_a - fall_b };
}

/// What gravity would add to a body's motion in the coming step, if it is dynamic.
pub(super) fn fall_in_step(bodies: &Bodies, body: Option<Id>) -> Vec3 {
    let properties = body.and_then(|body| bodies[body].dynamic());
    properties.map_or(Vec3::ZERO, |body| bodies.free_acceleration(body) * bodies.dt() * bodies.dt())
}

fn is_any_awake(bodies: &Bodies, dynamic_bodies: [Option<Id>; 2]) -> bool {
    dynamic_bodies.into_iter().flatten().any(|body| bodies[body].awake().is_some())
}

impl Joints {
    /// Call this before each step that simulates.
    pub fn prepare(&mut self, bodies: &mut Bodies) {
        self.follow_teleports(bodies);
        self.share_counted_twists();
        for &id in &self.needing_upkeep {
            if let Some(constraint) = self.constraints.get_mut(&id) {
                prepare_joint(bodies, id, constraint.model_mut());
            }
        }
    }

    /// Works out what the rows need from the poses and the velocities that the bodies go into the solver with.
    pub fn begin_solve(&mut self, bodies: &mut Bodies) {
        self.turns.recount(bodies, 0.0);
        self.share_counted_twists();
        for &id in &self.needing_upkeep {
            let Some(constraint) = self.constraints.get_mut(&id) else { continue };
            let Some(record) = bodies[id].parts.joint.as_deref() else { continue };
            match constraint.model().kind {
                ModelKind::Distance(joint) => prepare_distance(bodies, record, constraint, joint.length),
                ModelKind::Machine(_) => self.machines.prepare(bodies, id, &self.turns, constraint),
                ModelKind::SixAxes(_) => {}
            }
        }
    }

    /// Acts on the poses and velocities that the solver has reached.
    pub fn end_solve(&mut self, bodies: &mut Bodies, reports: &[px::Report]) {
        self.turns.recount(bodies, bodies.dt());
        self.review_linkages(bodies, reports);
    }

    /// Gives the model of each joint that counts its turns the latest count.
    fn share_counted_twists(&mut self) {
        for (id, twist) in self.turns.iter() {
            if let Some(constraint) = self.constraints.get_mut(&id)
                && let ModelKind::SixAxes(joint) = &mut constraint.model_mut().kind
            {
                joint.counted_twist = Some(twist as f32);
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
        if let Some(force) = record.character_force {
            return record.joint.break_force.is_some_and(|limit| force.length() > limit);
        }
        let Some(constraint) = self.constraints.get(&id) else { return false };
        if !is_any_awake(bodies, constraint.bodies) {
            return false;
        }
        let load = constraint.load();
        let exceeds = |load: Vec3, limit: Option<f32>| limit.is_some_and(|limit| load.length() > limit);
        exceeds(load.force, record.joint.break_force) || exceeds(load.torque, record.joint.break_torque)
    }
}
