use std::f32::consts::{PI, TAU};

use glam::Vec3;
use hecs::Entity;

use crate::components::rules::{DIRECTION, Faults, PLACE, Rule, SIGNED, STRENGTH};
use crate::{Invalid, limits};

/// Joins two entities, or one to the world. Spawn it as an entity of its own.
///
/// It is bound to the poses that its ends have at the next step or sync: there its angle or travel is zero.
/// Editing its ends, kind, anchors or axis binds it anew; limits, motors and the rest change in place.
///
/// When it breaks or an end is despawned or loses its body, this component is removed. The entity goes
/// too if it holds nothing else but a [`Name`](crate::Name).
///
/// ```
/// use topple_physics::{Collider, Joint, RigidBody, Transform, glam::Vec3, hecs::World};
///
/// let mut world = World::new();
/// let blade = world.spawn((Transform::IDENTITY, RigidBody::dynamic(), Collider::cuboid(Vec3::new(4.0, 0.2, 0.2))));
/// world.spawn((Joint::hinge(blade, None, Vec3::ZERO, Vec3::Z).with_motor_speed(1.5),));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// What it allows.
    pub kind: JointKind,
    /// One end: a body, or a collider that is part of one.
    pub a: Entity,
    /// The other end; `None` is the world.
    pub b: Option<Entity>,
    /// Fixed, ball, hinge and slider: the pivot in world space when bound. `None` is the origin of `a`.
    pub anchor: Option<Vec3>,
    /// Ball, hinge and slider: the axis in world space when bound.
    pub axis: Vec3,
    /// Rod, rope and spring: where it holds `a`, in that entity's scaled space.
    pub anchor_a: Vec3,
    /// The same for `b`; for the world, a point in world space.
    pub anchor_b: Vec3,
    /// Rod, rope and spring: the length. `None` is the distance when bound.
    pub length: Option<f32>,
    /// Of a spring, in N/m; 100 by default.
    pub stiffness: f32,
    /// Of a spring, in N·s/m.
    pub damping: f32,
    /// The least and greatest turn of `a` about the axis in radians, at most a full turn apart, or travel along it
    /// in metres.
    pub limits: Option<[f32; 2]>,
    /// Of a ball joint: how far the axis of `a` may tilt from that of `b`, in radians.
    pub swing_limit: Option<f32>,
    /// Drives `a` about or along the axis, in radians or metres a second.
    pub motor_speed: Option<f32>,
    /// The most torque or force that the motor has. `None` is unlimited.
    pub motor_force: Option<f32>,
    /// The force in newtons at which it breaks.
    pub break_force: Option<f32>,
    /// Whether its two bodies collide. True by default for rods, ropes and springs only.
    pub collide: bool,
    pub(crate) binding: u32,
}

/// What a [`Joint`] allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JointKind {
    /// Nothing.
    Fixed,
    /// Any turn about the anchor.
    Ball,
    /// A turn about the axis.
    Hinge,
    /// A move along the axis.
    Slider,
    /// Anything that keeps the anchors at their distance.
    Rod,
    /// Anything that keeps the anchors within their distance.
    Rope,
    /// Anything, against a pull back to the distance.
    Spring,
}

impl JointKind {
    /// Whether it is a rod, rope or spring, which use `anchor_a`, `anchor_b` and `length`.
    pub fn has_length(self) -> bool {
        matches!(self, Self::Rod | Self::Rope | Self::Spring)
    }
}

const DISTANCE: Rule<f32> = Rule::new(|v| (0.0..=limits::COORDINATE).contains(v), "from 0 to 1e7 m");
const TILT: Rule<f32> = Rule::new(|v| *v > 0.0 && *v < PI, "above 0 and below half a turn");

impl Joint {
    /// A joint at the origin of `a`, with its axis along Y.
    pub fn new(kind: JointKind, a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self {
            kind,
            a,
            b: b.into(),
            anchor: None,
            axis: Vec3::Y,
            anchor_a: Vec3::ZERO,
            anchor_b: Vec3::ZERO,
            length: None,
            stiffness: 100.0,
            damping: 0.0,
            limits: None,
            swing_limit: None,
            motor_speed: None,
            motor_force: None,
            break_force: None,
            collide: kind.has_length(),
            binding: 0,
        }
    }

    /// Welds `a` to `b` as they lie.
    pub fn fixed(a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self::new(JointKind::Fixed, a, b)
    }

    /// A ball and socket at a point in world space.
    pub fn ball(a: Entity, b: impl Into<Option<Entity>>, anchor: Vec3) -> Self {
        Self { anchor: Some(anchor), ..Self::new(JointKind::Ball, a, b) }
    }

    /// A hinge through a point, about an axis, both in world space.
    pub fn hinge(a: Entity, b: impl Into<Option<Entity>>, anchor: Vec3, axis: Vec3) -> Self {
        Self { anchor: Some(anchor), axis, ..Self::new(JointKind::Hinge, a, b) }
    }

    /// A rail along an axis in world space.
    pub fn slider(a: Entity, b: impl Into<Option<Entity>>, axis: Vec3) -> Self {
        Self { axis, ..Self::new(JointKind::Slider, a, b) }
    }

    /// A rigid rod between the two origins, as long as they are apart.
    pub fn rod(a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self::new(JointKind::Rod, a, b)
    }

    /// A rope between the two origins.
    pub fn rope(a: Entity, b: impl Into<Option<Entity>>, length: f32) -> Self {
        Self::new(JointKind::Rope, a, b).with_length(length)
    }

    /// A spring between the two origins, at rest as they lie.
    pub fn spring(a: Entity, b: impl Into<Option<Entity>>, stiffness: f32, damping: f32) -> Self {
        Self { stiffness, damping, ..Self::new(JointKind::Spring, a, b) }
    }

    builders! {
        with_anchor: anchor = Some(Vec3),
        with_axis: axis = Vec3,
        with_anchor_a: anchor_a = Vec3,
        with_anchor_b: anchor_b = Vec3,
        with_length: length = Some(f32),
        with_stiffness: stiffness = f32,
        with_damping: damping = f32,
        with_limits: limits = Some([f32; 2]),
        with_swing_limit: swing_limit = Some(f32),
        with_motor_speed: motor_speed = Some(f32),
        with_motor_force: motor_force = Some(f32),
        with_break_force: break_force = Some(f32),
        with_collide: collide = bool,
    }

    /// Binds it anew, to the poses that its ends have at the next step or sync.
    pub fn rebind(&mut self) {
        self.binding = self.binding.wrapping_add(1);
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        if Some(self.a) == self.b {
            return Err(Invalid::new("b", "must not be the same entity as `a`"));
        }
        Faults::first(|faults| { *self }.repair(&Self::new(self.kind, self.a, self.b), faults))
    }

    pub(crate) fn repair(&mut self, good: &Self, faults: &mut Faults) {
        faults.check_some("anchor", &mut self.anchor, good.anchor, &PLACE);
        faults.check("axis", &mut self.axis, good.axis, &DIRECTION);
        faults.check("anchor_a", &mut self.anchor_a, good.anchor_a, &PLACE);
        faults.check("anchor_b", &mut self.anchor_b, good.anchor_b, &PLACE);
        faults.check_some("length", &mut self.length, good.length, &DISTANCE);
        faults.check("stiffness", &mut self.stiffness, good.stiffness, &STRENGTH);
        faults.check("damping", &mut self.damping, good.damping, &STRENGTH);
        faults.check_some("swing_limit", &mut self.swing_limit, good.swing_limit, &TILT);
        faults.check_some("motor_speed", &mut self.motor_speed, good.motor_speed, &SIGNED);
        faults.check_some("motor_force", &mut self.motor_force, good.motor_force, &STRENGTH);
        faults.check_some("break_force", &mut self.break_force, good.break_force, &STRENGTH);
        let turns = matches!(self.kind, JointKind::Ball | JointKind::Hinge);
        let (reach, words) = if turns { (TAU, "a full turn") } else { (limits::COORDINATE, "1e7 m") };
        let fits = |[low, high]: [f32; 2]| -reach <= low && low <= high && high <= reach && high - low <= reach;
        if self.limits.is_some_and(|limits| !fits(limits)) {
            faults.add(
                "limits",
                format!("must be a low and then a high value, within {words} of zero and of each other"),
            );
            self.limits = good.limits.filter(|limits| fits(*limits));
        }
    }

    pub(crate) fn is_free_ball(&self) -> bool {
        self.kind == JointKind::Ball && (self.limits, self.swing_limit, self.motor_speed) == (None, None, None)
    }

    /// Whether the two are bound in the same way, their ends aside.
    pub(crate) fn binds_like(&self, other: &Self) -> bool {
        let key = |j: &Self| (j.kind, j.anchor, j.axis, j.anchor_a, j.anchor_b, j.binding);
        key(self) == key(other)
    }
}
