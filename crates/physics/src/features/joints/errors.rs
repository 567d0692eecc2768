//! Measures how far a step has left the joints of a linkage from where they should be.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::constraints::Constraint;
use super::equations::JointLoad;
use super::linkages::Linkage;
use super::model::{DistanceKind, Drive, End, ModelKind, SixAxes, SpatialVector};
use super::relative_pose::{RelativePose, SWING_Y, SWING_Z, TWIST, is_linear};
use super::{lower, reading};
use crate::bodies::{Bodies, Id, JointRecord};
use crate::tuning::joints::MIN_STIFF_DAMPING;
use crate::tuning::linkages::{
    ANGLE_TOLERANCE, GAP_TOLERANCE, LIMB_TOLERANCE, MAX_GAP, MAX_SERVO_BOOST, MEASURED_JOINTS, MOTION_TOLERANCE,
    SATURATION, SERVO_TOLERANCE, SETTLED_LIMB_TOLERANCE, SETTLING_TIME,
};
use crate::{Joint, JointKind};

/// The greatest errors in a linkage, each as a multiple of its tolerance.
#[derive(Clone, Copy, Default)]
pub(super) struct Errors {
    /// Among its limbs: the limited ball joints and hinges of a linkage that hangs on nothing, as a ragdoll's are.
    pub of_limbs: f32,
    /// Among all its other joints.
    pub of_links: f32,
}

/// The errors that a joint may have.
#[derive(Clone, Copy)]
struct Tolerance {
    /// In metres.
    gap: f32,
    /// In radians.
    angle: f32,
}

impl Tolerance {
    /// An error in one of a joint's six coordinates, as a multiple of its tolerance.
    fn ratio(self, axis: usize, error: f32) -> f32 {
        error / if is_linear(axis) { self.gap } else { self.angle }
    }
}

/// A joint after a step.
struct Measured<'a> {
    record: &'a JointRecord,
    relative: RelativePose,
    /// That of `a` relative to `b`, as their poses before and after the step show it.
    velocity: SpatialVector,
    tolerance: Tolerance,
    is_limb: bool,
    dt: f32,
}

/// Measures the joints whose turn it is, and adjusts the servos among them.
pub(super) fn measure(
    bodies: &Bodies,
    linkage: &Linkage,
    constraints: &mut FxHashMap<Id, Constraint>,
    coupling_error: impl Fn(Id) -> Option<f32>,
) -> Errors {
    let mut errors = Errors::default();
    let substep = bodies.dt() / linkage.state.effort.iterations(bodies) as f32;
    let stride = linkage.joints.len().div_ceil(MEASURED_JOINTS).max(1);
    for &id in linkage.joints.iter().skip((bodies.tick() % stride as u64) as usize).step_by(stride) {
        let Some(constraint) = constraints.get_mut(&id) else { continue };
        let Some(record) = bodies[id].parts.joint.as_deref() else { continue };
        if record.is_coupling() {
            let error = coupling_error(id).and_then(|error| coupling_ratio(bodies, linkage, record, error));
            errors.of_links = errors.of_links.max(error.unwrap_or(0.0));
        } else if let Some(joint) = Measured::new(bodies, linkage, record, constraint) {
            let worst = if joint.is_limb { &mut errors.of_limbs } else { &mut errors.of_links };
            *worst = worst.max(joint.error(constraint, substep));
        }
    }
    errors
}

/// A coupling's error as a multiple of the tolerances of its two joints together.
fn coupling_ratio(bodies: &Bodies, linkage: &Linkage, coupling: &JointRecord, error: f32) -> Option<f32> {
    let tolerance_of = |end: Id| {
        let record = bodies[end].parts.joint.as_deref()?;
        let relative = RelativePose::of(lower::world_frames(bodies, record, record.binding.as_ref()?));
        let anchors = relative.frames.map(|frame| frame.position);
        let spin = reading::relative_velocity(bodies, record, anchors, bodies.tick()).angular;
        let tolerance = tolerance(bodies, linkage, record, anchors, spin);
        Some(if record.joint.turns() { tolerance.angle } else { tolerance.gap })
    };
    Some(error.abs() / (tolerance_of(coupling.a)? + coupling.joint.ratio.abs() * tolerance_of(coupling.b?)?))
}

/// The tolerance of a joint whose `anchors` are given in world space, and whose bodies turn against each other at `spin`.
fn tolerance(bodies: &Bodies, linkage: &Linkage, record: &JointRecord, anchors: [Vec3; 2], spin: Vec3) -> Tolerance {
    let link_length = |(body, anchor): (Option<Id>, Vec3)| {
        let node = &bodies[body?];
        Some(2.0 * node.size.radius.max(node.centre().distance(anchor)))
    };
    let ends = lower::dynamic_bodies(bodies, record).into_iter().zip(anchors);
    let mut length = ends.filter_map(link_length).fold(f32::INFINITY, f32::min);
    if record.joint.kind.has_length() {
        length = length.max(lower::length_between(&record.joint, anchors));
    }
    let at_rest = ANGLE_TOLERANCE / (linkage.members.len() as f32).sqrt();
    Tolerance {
        gap: (GAP_TOLERANCE * length).min(MAX_GAP),
        angle: at_rest + MOTION_TOLERANCE * spin.length() * bodies.dt(),
    }
}

/// The velocity of `a` relative to `b` at `point`, over the whole of the last step.
fn mean_velocity(bodies: &Bodies, record: &JointRecord, point: Vec3) -> SpatialVector {
    let of = |end: Id| {
        let node = &bodies[bodies.body_of(end)];
        let (linear, angular) = node.motion(bodies.tick(), bodies.dt());
        SpatialVector { linear: linear + angular.cross(point - node.world.position), angular }
    };
    of(record.a) + record.b.map(of).unwrap_or_default() * -1.0
}

fn is_limb(linkage: &Linkage, joint: &Joint) -> bool {
    let is_limited = joint.limits.is_some() || joint.cone().is_some();
    let is_axle = joint.motor_speed.is_some() || joint.motor_target.is_some();
    !linkage.is_anchored && matches!(joint.kind, JointKind::Ball | JointKind::Hinge) && is_limited && !is_axle
}

/// Whether the linkage's island has stayed in place over a review, and so is likely to sleep as it lies.
fn is_settling(bodies: &Bodies, linkage: &Linkage) -> bool {
    bodies.sleep_timer(linkage.members[0]).is_some_and(|timer| timer.seconds > SETTLING_TIME)
}

impl<'a> Measured<'a> {
    fn new(bodies: &Bodies, linkage: &Linkage, record: &'a JointRecord, constraint: &Constraint) -> Option<Self> {
        let frames = lower::world_frames(bodies, record, record.binding.as_ref()?);
        let anchors = frames.map(|frame| frame.position);
        let is_limb = is_limb(linkage, &record.joint);
        // Only angles and servos need the velocity. Nets and ragdolls have thousands of joints with neither.
        let is_gap_only = |joint: &SixAxes| joint.is_pivot() || (is_limb && joint.drive.rotation.is_none());
        let needs_velocity = !matches!(&constraint.model().kind, ModelKind::SixAxes(joint) if is_gap_only(joint));
        let velocity =
            if needs_velocity { mean_velocity(bodies, record, anchors[0]) } else { SpatialVector::default() };
        let mut tolerance = tolerance(bodies, linkage, record, anchors, velocity.angular);
        if is_limb {
            let factor = if is_settling(bodies, linkage) { SETTLED_LIMB_TOLERANCE } else { LIMB_TOLERANCE };
            tolerance = Tolerance { gap: factor * tolerance.gap, angle: f32::INFINITY };
        }
        let relative = RelativePose::of_rotated(frames, constraint.model().frame_rotation);
        Some(Self { record, relative, velocity, tolerance, is_limb, dt: bodies.dt() })
    }

    /// The joint's greatest error, as a multiple of its tolerance. `substep` is the time of one iteration.
    fn error(&self, constraint: &mut Constraint, substep: f32) -> f32 {
        let joint = &self.record.joint;
        let stretch = || {
            let length = joint.length.or(self.record.binding.map(|binding| binding.distance)).unwrap_or(0.0);
            (lower::length_between(joint, self.relative.frames.map(|frame| frame.position)) - length)
                / self.tolerance.gap
        };
        match constraint.model().kind {
            ModelKind::Machine(_) => stretch(),
            ModelKind::Distance(distance) => match distance.kind {
                DistanceKind::Rod => stretch().abs(),
                DistanceKind::Rope => stretch(),
                DistanceKind::Spring(_) => 0.0,
            },
            ModelKind::SixAxes(joint) => {
                let gap = joint.linear_error(self.relative.translation).length() / self.tolerance.gap;
                if joint.is_pivot() {
                    return gap;
                }
                let bend = if self.is_limb { 0.0 } else { self.bend(&joint, constraint) / self.tolerance.angle };
                gap.max(bend).max(self.creep(&joint, constraint)).max(self.adjust_servo(&joint, constraint, substep))
            }
        }
    }

    /// The greatest angle by which the joint is off a lock or past a limit.
    fn bend(&self, joint: &SixAxes, constraint: &Constraint) -> f32 {
        let axis_of_a = self.relative.rotation * Vec3::X;
        let off_lock = |axis: usize| match axis {
            TWIST => self.relative.twist(0.0).abs(),
            SWING_Y => axis_of_a.z.abs(),
            _ => axis_of_a.y.abs(),
        };
        let locked = [TWIST, SWING_Y, SWING_Z].into_iter().filter(|&axis| joint.is_locked(axis));
        locked.map(off_lock).fold(self.past_angular_limits(joint, constraint), f32::max)
    }

    /// The greatest angle by which the joint is past a limit. It is negative while the joint is within them all.
    fn past_angular_limits(&self, joint: &SixAxes, constraint: &Constraint) -> f32 {
        let past_cone = joint.cone.map(|half_angles| {
            let swing = self.relative.swing();
            ((swing / Vec2::from(half_angles)).length() - 1.0) * half_angles[0].min(half_angles[1])
        });
        let past_limits = (TWIST..6).filter_map(|axis| self.past_limits(joint, constraint, axis));
        past_limits.chain(past_cone).fold(f32::MIN, f32::max)
    }

    fn past_limits(&self, joint: &SixAxes, constraint: &Constraint, axis: usize) -> Option<f32> {
        let [low, high] = joint.limits(axis)?;
        let position = self.coordinate(joint, constraint, axis);
        Some((low - position).max(position - high))
    }

    fn coordinate(&self, joint: &SixAxes, constraint: &Constraint, axis: usize) -> f32 {
        self.relative.coordinate(axis, joint.twist_reference(&constraint.model().memory))
    }

    /// How far a brake or friction has let the joint move under a load that it should hold, in tolerances.
    fn creep(&self, joint: &SixAxes, constraint: &Constraint) -> f32 {
        let memory = &constraint.model().memory;
        if memory.grip.is_none() || self.is_limb {
            return 0.0;
        }
        let axis = joint.drive.axis;
        let direction = self.relative.gradient(axis);
        let strength = if joint.drive.hard_speed().is_some() { joint.drive.max_force } else { joint.friction };
        let load = constraint.load();
        let is_ball = self.record.joint.kind == JointKind::Ball;
        let borne =
            if is_ball { load.torque.length() } else { load.along(&JointLoad::unit(direction, is_linear(axis))) };
        if borne.abs() >= SATURATION * strength {
            return 0.0;
        }
        self.tolerance.ratio(axis, memory.slip(&self.relative).part_for(axis).dot(direction).abs())
    }

    /// Sets how much a servo's stiffness is boosted, and returns that as a multiple of its tolerance.
    ///
    /// The solver weakens a stiff spring by as much as its bodies would give way in one substep if they were free.
    /// Where other joints hold a light mount, it does not give way, and the servo falls short of its force.
    fn adjust_servo(&self, joint: &SixAxes, constraint: &mut Constraint, substep: f32) -> f32 {
        let model = constraint.model();
        let has_target = joint.drive.target.is_some() || joint.drive.rotation.is_some();
        if !has_target || joint.drive.by_acceleration || model.ends.iter().any(|end| end.inverse_mass == 0.0) {
            constraint.model_mut().memory.boost = None;
            return 0.0;
        }
        let mut boost = model.memory.boost.unwrap_or(1.0);
        if let Some(shortfall) = self.shortfall(joint, constraint) {
            // The fourth root spreads the change over some steps, so that the noise of any one matters little.
            boost *= shortfall.clamp(0.5, 2.0).sqrt().sqrt();
        }
        // This is what the solver would leave out if neither body gave way at all.
        let Drive { stiffness, damping, axis, rotation, .. } = joint.drive;
        let is_slider = is_linear(axis) && rotation.is_none();
        let response = |end: &End| if is_slider { end.inverse_mass } else { end.inverse_moments.max_element() };
        let damping = damping.max(MIN_STIFF_DAMPING * stiffness * self.dt);
        let weakening = substep * (substep * stiffness + damping) * model.ends.iter().map(response).sum::<f32>();
        boost = boost.min(1.0 + weakening).clamp(1.0, MAX_SERVO_BOOST);
        constraint.model_mut().memory.boost = (boost > 1.0).then_some(boost);
        (boost - 1.0) / SERVO_TOLERANCE
    }

    /// The force that a servo should have given over the force that it gave. `None` if the step does not show that.
    fn shortfall(&self, joint: &SixAxes, constraint: &Constraint) -> Option<f32> {
        let drive = &joint.drive;
        let (error, unit) = match drive.rotation {
            Some(target) => {
                let error = self.relative.to_world(self.relative.rotation_from(target));
                (error.length(), JointLoad::unit(error.try_normalize()?, false))
            }
            None => {
                let error = joint.target_error(self.coordinate(joint, constraint, drive.axis), drive.target?);
                (
                    error.abs(),
                    JointLoad::unit(self.relative.gradient(drive.axis) * error.signum(), is_linear(drive.axis)),
                )
            }
        };
        let speed = self.velocity.dot(SpatialVector { linear: unit.force, angular: unit.torque });
        let of_spring = drive.stiffness * error;
        let of_motion = (drive.damping + drive.stiffness * self.dt) * speed;
        let wanted = of_spring + drive.damping * speed;
        let given = -constraint.load().along(&unit);

        let past_limit = self.past_limits(joint, constraint, drive.axis).unwrap_or(f32::MIN);
        let is_at_limit = past_limit.max(self.past_angular_limits(joint, constraint)) > -ANGLE_TOLERANCE;
        let is_steady =
            of_motion.abs() + joint.friction < 0.5 * of_spring && drive.speed.is_none_or(|speed| speed == 0.0);
        let is_saturated = wanted >= SATURATION * drive.max_force;
        (is_steady && !is_at_limit && !is_saturated && given > 0.0).then(|| wanted / given)
    }
}
