use std::f32::consts::{FRAC_PI_4, PI, TAU};

use glam::Vec3;
use hecs::Entity;

use super::table::{Repair, Row, Unit, row};
use crate::rules::{DIRECTION, Faults, PLACE, Rule, SIGNED, STRENGTH};
use crate::{Invalid, limits};

table! {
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
    #[doc(alias = "ImpulseJoint", alias = "Joint3D", alias = "constraint")]
    pub struct Joint as joint, built by Joint, kind(kind: JointKind = JointKind::Fixed), then Self::repair_limits;

    /// What it allows.
    pub kind: JointKind = kind => { row: row("Type").key("type") }
    /// One end: a body, or a collider that is part of one.
    pub a: Entity = Entity::DANGLING => { row: row("A") }
    /// The other end; `None` is the world.
    pub b: Option<Entity> = None => { row: row("B") }
    /// Fixed, ball, hinge and slider: the pivot in world space when bound. `None` is the origin of `a`.
    pub anchor: Option<Vec3> = None => {
        with: with_anchor(Vec3),
        rule: PLACE,
        row: row("Anchor").unit(Unit::METRES).applies(joint.has_pivot()),
    }
    /// Ball, hinge and slider: the axis in world space when bound.
    pub axis: Vec3 = Vec3::Y => {
        with: with_axis(Vec3),
        rule: DIRECTION,
        row: row("Axis").applies(joint.has_pivot()).shown(joint.has_axis()),
    }
    /// Rod, rope and spring: where it holds `a`, in that entity's scaled space.
    pub anchor_a: Vec3 = Vec3::ZERO => {
        with: with_anchor_a(Vec3),
        rule: PLACE,
        row: row("Anchor on A").unit(Unit::METRES).applies(joint.kind.has_length()),
    }
    /// The same for `b`; for the world, a point in world space.
    pub anchor_b: Vec3 = Vec3::ZERO => {
        with: with_anchor_b(Vec3),
        rule: PLACE,
        row: row("Anchor on B").unit(Unit::METRES).applies(joint.kind.has_length()),
    }
    /// Rod, rope and spring: the length. `None` is the distance when bound.
    pub length: Option<f32> = None => {
        with: with_length(f32),
        rule: DISTANCE,
        row: row("Length").unit(Unit::METRES).optional("as placed", 1.0).applies(joint.kind.has_length()),
    }
    /// Of a spring, in N/m; 100 by default.
    pub stiffness: f32 = 100.0 => {
        with: with_stiffness(f32),
        rule: STRENGTH,
        row: joint.of_spring("Stiffness").unit(Unit::new(" N/m", 1.0)),
    }
    /// Of a spring, in N·s/m.
    pub damping: f32 = 0.0 => {
        with: with_damping(f32),
        rule: STRENGTH,
        row: joint.of_spring("Damping").unit(Unit::new(" N·s/m", 0.1)),
    }
    /// The least and greatest turn of `a` about the axis in radians, at most a full turn apart, or travel along it
    /// in metres.
    pub limits: Option<[f32; 2]> = None => {
        with: with_limits([f32; 2]),
        row: joint.of_axis("Limits", [Unit::ANGLE, Unit::METRES]).optional("none", joint.some_travel()),
    }
    /// Drives `a` about or along the axis, in radians or metres a second.
    pub motor_speed: Option<f32> = None => {
        with: with_motor_speed(f32),
        rule: SIGNED,
        row: joint.of_axis("Motor speed", [Unit::SPIN, Unit::SPEED]).optional("no motor", 2.0 * joint.some_travel()),
    }
    /// The most torque or force that the motor has. `None` is unlimited.
    pub motor_force: Option<f32> = None => {
        with: with_motor_force(f32),
        rule: STRENGTH,
        row: joint.of_axis("Motor force", [Unit::TORQUE, Unit::FORCE])
            .optional("unlimited", 100.0)
            .shown(joint.motor_speed.is_some()),
    }
    /// Of a ball joint: how far the axis of `a` may tilt from that of `b`, in radians.
    pub swing_limit: Option<f32> = None => {
        with: with_swing_limit(f32),
        rule: TILT,
        row: joint.of_axis("Swing limit", [Unit::ANGLE; 2])
            .optional("none", FRAC_PI_4)
            .shown(joint.kind == JointKind::Ball),
    }
    /// The force in newtons at which it breaks.
    pub break_force: Option<f32> = None => {
        with: with_break_force(f32),
        rule: STRENGTH,
        row: row("Break force").unit(Unit::FORCE).optional("never breaks", 500.0),
    }
    /// Whether its two bodies collide. True by default for rods, ropes and springs only.
    pub collide: bool = kind.has_length() => { with: with_collide(bool), row: row("Ends collide") }

    private {
        binding: u32 = 0,
    }
}

choices! {
    /// What a [`Joint`] allows.
    pub enum JointKind {
        /// Nothing.
        Fixed = "fixed",
        /// Any turn about the anchor.
        Ball = "ball",
        /// A turn about the axis.
        Hinge = "hinge",
        /// A move along the axis.
        Slider = "slider",
        /// Anything that keeps the anchors at their distance.
        Rod = "rod",
        /// Anything that keeps the anchors within their distance.
        Rope = "rope",
        /// Anything, against a pull back to the distance.
        Spring = "spring",
    }
}

impl JointKind {
    /// Whether it is a rod, rope or spring, which use `anchor_a`, `anchor_b` and `length`.
    pub fn has_length(self) -> bool {
        matches!(self, Self::Rod | Self::Rope | Self::Spring)
    }
}

const DISTANCE: Rule<f32> =
    Rule::new(|v| (0.0..=limits::COORDINATE).contains(v), "from 0 to 1e7 m").edited_within(0.0, limits::COORDINATE);
const TILT: Rule<f32> = Rule::new(|v| *v > 0.0 && *v < PI, "above 0 and below half a turn")
    .edited_within(0.1_f32.to_radians(), 179_f32.to_radians());

impl Joint {
    /// A joint at the origin of `a`, with its axis along Y.
    pub fn new(kind: JointKind, a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self { a, b: b.into(), ..Self::of_kind(kind) }
    }

    /// Welds `a` to `b` as they lie.
    #[doc(alias = "FixedJoint", alias = "weld")]
    pub fn fixed(a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self::new(JointKind::Fixed, a, b)
    }

    /// A ball and socket at a point in world space.
    #[doc(alias = "SphericalJoint", alias = "PinJoint3D", alias = "ConeTwistJoint3D", alias = "CharacterJoint")]
    pub fn ball(a: Entity, b: impl Into<Option<Entity>>, anchor: Vec3) -> Self {
        Self { anchor: Some(anchor), ..Self::new(JointKind::Ball, a, b) }
    }

    /// A hinge through a point, about an axis, both in world space.
    #[doc(alias = "RevoluteJoint", alias = "HingeJoint")]
    pub fn hinge(a: Entity, b: impl Into<Option<Entity>>, anchor: Vec3, axis: Vec3) -> Self {
        Self { anchor: Some(anchor), axis, ..Self::new(JointKind::Hinge, a, b) }
    }

    /// A rail along an axis in world space.
    #[doc(alias = "PrismaticJoint", alias = "SliderJoint3D")]
    pub fn slider(a: Entity, b: impl Into<Option<Entity>>, axis: Vec3) -> Self {
        Self { axis, ..Self::new(JointKind::Slider, a, b) }
    }

    /// A rigid rod between the two origins, as long as they are apart.
    #[doc(alias = "DistanceJoint")]
    pub fn rod(a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self::new(JointKind::Rod, a, b)
    }

    /// A rope between the two origins.
    #[doc(alias = "RopeJoint")]
    pub fn rope(a: Entity, b: impl Into<Option<Entity>>, length: f32) -> Self {
        Self::new(JointKind::Rope, a, b).with_length(length)
    }

    /// A spring between the two origins, at rest as they lie.
    #[doc(alias = "SpringJoint")]
    pub fn spring(a: Entity, b: impl Into<Option<Entity>>, stiffness: f32, damping: f32) -> Self {
        Self { stiffness, damping, ..Self::new(JointKind::Spring, a, b) }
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
        self.first_fault()
    }

    fn has_pivot(&self) -> bool {
        !self.kind.has_length()
    }

    fn has_axis(&self) -> bool {
        self.has_pivot() && self.kind != JointKind::Fixed
    }

    fn of_spring(&self, label: &'static str) -> Row {
        row(label).applies(self.kind.has_length()).shown(self.kind == JointKind::Spring)
    }

    /// The row of something about the axis, or along it.
    fn of_axis(&self, label: &'static str, [about, along]: [Unit; 2]) -> Row {
        let unit = if self.kind == JointKind::Slider { along } else { about };
        row(label).unit(unit).applies(self.has_pivot()).shown(self.has_axis())
    }

    /// A turn or a move that is plain to see.
    fn some_travel(&self) -> f32 {
        if self.kind == JointKind::Slider { 1.0 } else { FRAC_PI_4 }
    }

    fn repair_limits(&mut self, good: &Self, faults: &mut Faults) {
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

    /// Whether the two are bound in the same way, their ends aside.
    pub(crate) fn binds_like(&self, other: &Self) -> bool {
        let key = |j: &Self| (j.kind, j.anchor, j.axis, j.anchor_a, j.anchor_b, j.binding);
        key(self) == key(other)
    }
}
