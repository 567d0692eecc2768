//! A joint as plain numbers, from which its solver rows are written in each step.

use std::ops::{Add, Mul};

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::machine_row::MachineRow;
use super::relative_pose::{RelativePose, TWIST, is_linear, wrap_angle};
use crate::bodies::Pose;
use crate::{Freedom, Transform};

/// All that is needed to write a joint's rows. PhysX's threads read it during a step.
pub(super) struct Model {
    /// The ends `a` and `b`.
    pub ends: [End; 2],
    pub kind: ModelKind,
    /// The rotation from the joint's own frames to the model's frames, whose axes may be in another order.
    pub frame_rotation: Quat,
    /// Whether the limits, motor and friction are a second constraint, apart from the locks.
    /// [`LockedRows`](super::locked_rows::LockedRows) says why.
    pub is_split: bool,
    /// The length of a step, in seconds.
    pub dt: f32,
    /// The most force and torque that a row passes, or `f32::MAX`. Above those the joint breaks.
    pub max_loads: [f32; 2],
    pub group: GroupInfo,
    pub memory: Memory,
    /// How far `a` would move relative to `b` in this step at their present velocities, in world axes.
    /// It is updated only for joints that need upkeep.
    pub predicted_motion: SpatialVector,
    pub pull: Pull,
}

/// What the rows of a rod or a rope need to know about the coming step.
#[derive(Clone, Copy, Default)]
pub(super) struct Pull {
    /// Whether it pulled in the last step.
    pub is_taut: bool,
    /// How many metres a winch adds to the length through the step.
    pub payout: f32,
    /// What gravity adds to the predicted motion.
    pub fall: Vec3,
}

/// One of the two things that a joint connects.
#[derive(Clone, Copy)]
pub(super) struct End {
    /// The joint's frame, relative to the body's centre of mass and principal axes.
    pub frame: Transform,
    /// Whether `frame` is in world space instead, as it is for an end that never moves.
    pub is_in_world: bool,
    /// Zero for an end that the joint cannot move.
    pub inverse_mass: f32,
    /// The reciprocals of the principal moments of inertia.
    pub inverse_moments: Vec3,
}

/// A velocity, a displacement or a force, with its linear and its angular part.
#[derive(Clone, Copy, Default)]
pub(super) struct SpatialVector {
    pub linear: Vec3,
    pub angular: Vec3,
}

impl SpatialVector {
    /// The part that changes the joint coordinate `axis`.
    pub fn part_for(&self, axis: usize) -> Vec3 {
        if is_linear(axis) { self.linear } else { self.angular }
    }

    pub fn dot(self, other: Self) -> f32 {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }
}

impl Add for SpatialVector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl Mul<f32> for SpatialVector {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

/// What a joint's springs need to know about the linkage that it is in.
#[derive(Clone, Copy, Default)]
pub(super) struct GroupInfo {
    /// The greatest number of joints on either of the joint's dynamic bodies.
    pub max_joint_count: f32,
    /// The fraction of the solver's iterations that advance time.
    /// TGS applies a spring in its velocity iterations too, so a spring is scaled by this to have its true strength.
    pub substep_fraction: f32,
}

/// What a joint keeps from one step to the next.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Memory {
    /// The relative pose at which friction, or a motor at zero speed, holds the joint.
    /// Holding only its speed at zero would let the joint creep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grip: Option<Pose>,
    /// The twist angle of the last step.
    /// It is kept only if the limits are so wide that an angle past one limit could be taken for one past the other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twist: Option<f32>,
    /// The length of a rod, a rope or a pulley's rope in the last step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub winch: Option<Winch>,
    /// What a servo's stiffness is multiplied by, to make up for the force that the solver leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub boost: Option<f32>,
    /// The greatest recent tension of a rod or a rope, in newtons.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tension: Option<f32>,
    /// The recent mean velocity of `a` relative to `b`, while there is such a tension.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sway: Option<Vec3>,
}

/// A length that the game may be changing, in metres.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Winch {
    pub length: f32,
    /// How much that differed from the length in the step before.
    pub change: f32,
}

impl Memory {
    /// How far the joint has moved from the pose at which friction or a brake holds it, in world axes.
    pub fn slip(&self, relative: &RelativePose) -> SpatialVector {
        let Some(grip) = self.grip else { return SpatialVector::default() };
        SpatialVector {
            linear: relative.to_world(relative.translation - grip.position),
            angular: relative.to_world(relative.rotation_from(Quat::from_array(grip.rotation))),
        }
    }

    /// Notes the length for the coming step, and returns how much of its change is a winch's steady motion.
    /// That is as much as the last step's change had too. A single jump moves the load, but does not throw it.
    pub fn pay_out(&mut self, length: f32) -> f32 {
        let last = self.winch.unwrap_or(Winch { length, change: 0.0 });
        let change = length - last.length;
        self.winch = Some(Winch { length, change });
        change.max(last.change.min(0.0)).min(last.change.max(0.0))
    }
}

/// Every kind of joint reduces to one of these.
#[derive(Clone, Copy)]
pub(super) enum ModelKind {
    Distance(Distance),
    SixAxes(SixAxes),
    /// A coupling or a pulley. Its row is worked out before each step.
    Machine(MachineRow),
}

/// A joint that acts only on the distance between its two anchors.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    /// The rest length, in metres.
    pub length: f32,
    /// The least distance between a rope's anchors, in metres.
    pub min_length: f32,
    pub kind: DistanceKind,
}

#[derive(Clone, Copy)]
pub(super) enum DistanceKind {
    Rod,
    Rope,
    Spring(Spring),
}

/// The constants of a linear spring.
#[derive(Clone, Copy)]
pub(super) struct Spring {
    /// In N/m.
    pub stiffness: f32,
    /// In N·s/m.
    pub damping: f32,
}

/// A joint that locks, limits or frees each degree of freedom of the frame in `a` relative to the frame in `b`.
#[derive(Clone, Copy)]
pub(super) struct SixAxes {
    /// The freedom of each coordinate of a [`RelativePose`].
    pub axes: [Freedom; 6],
    /// How far the X axis may swing about Y and about Z, in radians.
    pub cone: Option<[f32; 2]>,
    pub drive: Drive,
    /// The force or torque that resists motion on each axis that is not locked.
    pub friction: f32,
    /// The twist with its whole turns as it was last measured, if the joint counts them.
    pub counted_twist: Option<f32>,
}

/// A joint's motor.
#[derive(Clone, Copy)]
pub(super) struct Drive {
    /// The coordinate that `target` and `speed` are for.
    pub axis: usize,
    pub target: Option<f32>,
    pub speed: Option<f32>,
    /// The target for the whole relative rotation.
    pub rotation: Option<Quat>,
    pub stiffness: f32,
    pub damping: f32,
    /// The greatest force or torque. `f32::MAX` is unlimited.
    pub max_force: f32,
    /// Whether `stiffness` and `damping` are for each unit of the mass or inertia that they move.
    pub by_acceleration: bool,
}

impl Drive {
    /// The speed of a pure velocity motor: one with no target and no damping, which only `max_force` holds back.
    pub fn hard_speed(&self) -> Option<f32> {
        self.speed.filter(|_| self.target.is_none() && self.damping == 0.0)
    }

    pub fn is_on(&self) -> bool {
        self.target.is_some() || self.speed.is_some() || self.rotation.is_some()
    }
}

impl SixAxes {
    /// Whether the joint only holds two points together: a ball joint with no limit, motor or friction.
    pub fn is_pivot(&self) -> bool {
        use Freedom::{Free, Locked};
        let is_plain = self.cone.is_none() && !self.drive.is_on() && self.friction == 0.0;
        is_plain && self.axes == [Locked, Locked, Locked, Free, Free, Free]
    }

    pub fn is_locked(&self, axis: usize) -> bool {
        matches!(self.axes[axis], Freedom::Locked)
    }

    /// The lower and upper limit of a coordinate, if it is limited.
    pub fn limits(&self, axis: usize) -> Option<[f32; 2]> {
        if let Freedom::Limited(limits) = self.axes[axis] { Some(limits) } else { None }
    }

    /// The vector to a relative translation from the nearest one that the joint allows.
    #[inline]
    pub fn linear_error(&self, translation: Vec3) -> Vec3 {
        Vec3::from([0, 1, 2].map(|axis| match self.axes[axis] {
            Freedom::Locked => translation[axis],
            Freedom::Free => 0.0,
            Freedom::Limited([low, high]) => translation[axis] - translation[axis].max(low).min(high),
        }))
    }

    /// The twist is measured within half a turn of this angle, so that it does not wrap around near a limit.
    pub fn twist_reference(&self, memory: &Memory) -> f32 {
        if let Some(twist) = self.counted_twist {
            return twist;
        }
        let Some([low, high]) = self.limits(TWIST) else { return 0.0 };
        let middle = low.midpoint(high);
        memory.twist.map_or(middle, |last| middle.midpoint(last.max(low).min(high)))
    }

    /// How far the driven coordinate is from the motor's target, when it is at `position`.
    pub fn target_error(&self, position: f32, target: f32) -> f32 {
        let takes_shorter_way =
            self.drive.axis == TWIST && self.limits(TWIST).is_none() && self.counted_twist.is_none();
        if takes_shorter_way { wrap_angle(position - target, 0.0) } else { position - target }
    }

    /// The motor's speed, reduced so that a step from `position` ends within the limits.
    /// A strong motor at full speed would push through a limit.
    pub fn speed_within_limits(&self, speed: f32, position: f32, dt: f32) -> f32 {
        match self.limits(self.drive.axis) {
            Some([low, high]) => speed.max((low - position) / dt).min((high - position) / dt),
            None => speed,
        }
    }
}
