//! The joint component.

use std::f32::consts::{FRAC_PI_4, PI};

use glam::{Quat, Vec3};
use hecs::Entity;

use super::table::{Repair, Row, Unit, row};
use super::{Freedom, JointAxes, JointAxis, JointFrame};
use crate::rules::{DIRECTION, Faults, POSITION, Rule, SIGNED, STRENGTH};
use crate::{Invalid, limits};

table! {
    /// Joins two entities, or one to the world. Spawn it as an entity of its own.
    ///
    /// The joint binds to the poses that its ends have at the next step or sync. At those poses its angle or travel is
    /// zero, unless both frames are given. Editing its ends, kind, anchors, axis or frames binds it again. Limits,
    /// motors and the other fields change in place.
    ///
    /// This component is removed when the joint breaks, or when an end is despawned or loses its body. The joint's
    /// entity is then despawned too, if it has no other component but a [`Name`](crate::Name).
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
    pub struct Joint as joint, built by Joint, kind(kind: JointKind = JointKind::Fixed), then Self::repair_fields;

    /// Which motions the joint allows.
    pub kind: JointKind = kind => { row: row("Type").key("type") }
    /// One end: a body, or a collider that is part of one. Of a coupling, the entity of a hinge or a slider.
    pub a: Entity = Entity::DANGLING => { row: row("A") }
    /// The other end. `None` is the world. Of a coupling, the entity of the other hinge or slider.
    pub b: Option<Entity> = None => { row: row("B") }
    /// The pivot in world space, at the time of binding. `None` is the origin of `a`.
    /// A rod, rope or spring ignores this, and so does a joint that has a frame.
    pub anchor: Option<Vec3> = None => {
        with: with_anchor(Vec3),
        rule: POSITION,
        row: row("Anchor").unit(Unit::METRES).applies(joint.has_pivot()).shown(!joint.has_frame()),
    }
    /// The axis in world space, at the time of binding.
    /// A rod, rope or spring ignores this, and so does a joint that has a frame.
    pub axis: Vec3 = if kind == JointKind::Generic { Vec3::X } else { Vec3::Y } => {
        with: with_axis(Vec3),
        rule: DIRECTION,
        row: row("Axis").applies(joint.has_pivot()).shown(joint.has_axis() && !joint.has_frame()),
    }
    /// The joint's frame in `a`, which takes the place of `anchor` and `axis`. The joint is at zero where its two
    /// frames coincide. If only one frame is given, the other is put where that one is at the time of binding.
    pub frame_a: Option<JointFrame> = None => {
        with: with_frame_a(JointFrame),
        row: row("Frame on A").optional("as placed", 0.0).applies(joint.has_pivot()),
    }
    /// The joint's frame in `b`, or in world space if `b` is the world. It takes the place of `anchor` and `axis`.
    pub frame_b: Option<JointFrame> = None => {
        with: with_frame_b(JointFrame),
        row: row("Frame on B").optional("as placed", 0.0).applies(joint.has_pivot()),
    }
    /// Of a generic joint: how the frame in `a` may move relative to the frame in `b`.
    pub axes: JointAxes = JointAxes::LOCKED => {
        with: with_axes(JointAxes),
        row: row("Axes").applies(joint.kind == JointKind::Generic),
    }
    /// Of a generic joint: the axis that its motor drives and that its position is measured on.
    /// `None` is the first axis that is not locked.
    pub motor_axis: Option<JointAxis> = None => {
        with: with_motor_axis(JointAxis),
        row: row("Motor axis").optional("the first not locked", 0.0).applies(joint.kind == JointKind::Generic),
    }
    /// Of a rod, rope, spring or pulley: the point at which it holds `a`, in that entity's scaled space.
    pub anchor_a: Vec3 = Vec3::ZERO => {
        with: with_anchor_a(Vec3),
        rule: POSITION,
        row: row("Anchor on A").unit(Unit::METRES).applies(joint.kind.has_length()),
    }
    /// Of a rod, rope, spring or pulley: the point at which it holds `b`, in that entity's scaled space.
    /// If `b` is the world, the point is in world space.
    pub anchor_b: Vec3 = Vec3::ZERO => {
        with: with_anchor_b(Vec3),
        rule: POSITION,
        row: row("Anchor on B").unit(Unit::METRES).applies(joint.kind.has_length()),
    }
    /// Of a pulley: the fixed point in world space that the rope runs over on its way to `a`.
    pub over_a: Vec3 = Vec3::ZERO => {
        with: with_over_a(Vec3),
        rule: POSITION,
        row: row("Wheel over A").unit(Unit::METRES).applies(joint.kind == JointKind::Pulley),
    }
    /// Of a pulley: the fixed point in world space that the rope runs over on its way to `b`.
    pub over_b: Vec3 = Vec3::ZERO => {
        with: with_over_b(Vec3),
        rule: POSITION,
        row: row("Wheel over B").unit(Unit::METRES).applies(joint.kind == JointKind::Pulley),
    }
    /// Of a coupling: how far `a` moves for each radian or metre of `b`, in radians or metres.
    /// Of a pulley: how many times the part of the rope at `b` counts towards its length.
    /// A change binds the joint again.
    #[doc(alias = "gear_ratio")]
    pub ratio: f32 = 1.0 => {
        with: with_ratio(f32),
        rule: SIGNED,
        row: row("Ratio").applies(matches!(joint.kind, JointKind::Coupling | JointKind::Pulley)),
    }
    /// The length of a rod, rope, spring or pulley's rope, in metres. `None` is the length that it has at binding.
    /// A length that changes in step after step is a winch, which gives its load that speed.
    pub length: Option<f32> = None => {
        with: with_length(f32),
        rule: DISTANCE,
        row: row("Length").unit(Unit::METRES).optional("as placed", 1.0).applies(joint.kind.has_length()),
    }
    /// Of a rope: the least distance between its anchors, in metres. A value above `length` counts as `length`.
    #[doc(alias = "minDistance")]
    pub min_length: f32 = 0.0 => {
        with: with_min_length(f32),
        rule: DISTANCE,
        row: row("Least length")
            .unit(Unit::METRES)
            .applies(joint.kind.has_length())
            .shown(joint.kind == JointKind::Rope),
    }
    /// The stiffness of a spring, in N/m; 100 by default.
    pub stiffness: f32 = 100.0 => {
        with: with_stiffness(f32),
        rule: STRENGTH,
        row: joint.spring_row("Stiffness").unit(Unit::new(" N/m", 1.0)),
    }
    /// The damping of a spring, in N·s/m.
    pub damping: f32 = 0.0 => {
        with: with_damping(f32),
        rule: STRENGTH,
        row: joint.spring_row("Damping").unit(Unit::new(" N·s/m", 0.1)),
    }
    /// The least and greatest angle of `a` about the axis in radians, or its travel along the axis in metres.
    /// An angle may be of many turns.
    pub limits: Option<[f32; 2]> = None => {
        with: with_limits([f32; 2]),
        row: joint.axis_row("Limits", [Unit::ANGLE, Unit::METRES])
            .optional("none", joint.suggested_travel())
            .applies(joint.has_pivot() && joint.kind != JointKind::Generic),
    }
    /// Drives `a` about or along the axis, in radians or metres a second. With no target and no `motor_damping`, only
    /// `motor_force` holds the motor back.
    pub motor_speed: Option<f32> = None => {
        with: with_motor_speed(f32),
        rule: SIGNED,
        row: joint.axis_row("Motor speed", [Unit::SPIN, Unit::SPEED])
            .optional("no motor", 2.0 * joint.suggested_travel()),
    }
    /// Pulls `a` towards this angle or travel, as a spring does.
    /// A hinge with no limits takes the shorter way round, until it is given a target of more than a full turn.
    #[doc(alias = "servo", alias = "motor_position", alias = "targetPosition")]
    pub motor_target: Option<f32> = None => {
        with: with_motor_target(f32),
        rule: SIGNED,
        row: joint.axis_row("Motor target", [Unit::ANGLE, Unit::METRES]).optional("none", 0.0),
    }
    /// Of a ball or generic joint: pulls the frame in `a` towards this rotation relative to the frame in `b`, as a
    /// spring does. This takes the place of any `motor_target` or `motor_speed` about an axis.
    #[doc(alias = "targetRotation", alias = "slerp")]
    pub motor_rotation: Option<Quat> = None => {
        with: with_motor_rotation(Quat),
        rule: ROTATION,
        row: row("Motor rotation").applies(matches!(joint.kind, JointKind::Ball | JointKind::Generic)),
    }
    /// How hard the motor pulls towards its target, in N·m a radian or in N/m; 100 by default.
    pub motor_stiffness: f32 = 100.0 => {
        with: with_motor_stiffness(f32),
        rule: STRENGTH,
        row: joint.axis_row("Motor stiffness", [Unit::new(" N·m/rad", 1.0), Unit::new(" N/m", 1.0)])
            .shown(joint.has_target()),
    }
    /// How hard the motor pulls towards `motor_speed`, or towards rest, in N·m·s a radian or in N·s/m.
    pub motor_damping: f32 = 0.0 => {
        with: with_motor_damping(f32),
        rule: STRENGTH,
        row: joint.axis_row("Motor damping", [Unit::new(" N·m·s/rad", 0.1), Unit::new(" N·s/m", 0.1)])
            .shown(joint.has_motor()),
    }
    /// Makes `motor_stiffness` and `motor_damping` give an acceleration, so that the motor moves any mass alike.
    #[doc(alias = "AccelerationBased", alias = "useAcceleration")]
    pub motor_by_acceleration: bool = false => {
        with: with_motor_by_acceleration(bool),
        row: row("Motor by acceleration").applies(joint.has_pivot()).shown(joint.has_motor()),
    }
    /// The greatest torque or force of the motor. `None` is unlimited.
    pub motor_force: Option<f32> = None => {
        with: with_motor_force(f32),
        rule: STRENGTH,
        row: joint.axis_row("Motor force", [Unit::TORQUE, Unit::FORCE])
            .optional("unlimited", 100.0)
            .shown(joint.has_motor()),
    }
    /// The torque or force that resists each motion that the joint allows. Under a smaller load the joint holds still.
    pub friction: f32 = 0.0 => {
        with: with_friction(f32),
        rule: STRENGTH,
        row: joint.axis_row("Friction", [Unit::TORQUE, Unit::FORCE]),
    }
    /// Of a ball joint: how far the axis of `a` may tilt from that of `b`, in radians.
    pub swing_limit: Option<f32> = None => {
        with: with_swing_limit(f32),
        rule: SWING_ANGLE,
        row: joint.axis_row("Swing limit", [Unit::ANGLE; 2])
            .optional("none", FRAC_PI_4)
            .shown(joint.kind == JointKind::Ball),
    }
    /// Of a ball joint: makes the cone of `swing_limit` elliptical.
    /// The axis may then swing this many radians about the frame's Z, and `swing_limit` about the frame's Y.
    pub swing_limit_z: Option<f32> = None => {
        with: with_swing_limit_z(f32),
        rule: SWING_ANGLE,
        row: row("Swing limit about Z")
            .unit(Unit::ANGLE)
            .optional("the same", FRAC_PI_4)
            .applies(joint.kind == JointKind::Ball)
            .shown(joint.swing_limit.is_some()),
    }
    /// The force in newtons at which the joint breaks.
    pub break_force: Option<f32> = None => {
        with: with_break_force(f32),
        rule: STRENGTH,
        row: row("Break force").unit(Unit::FORCE).optional("never breaks", 500.0),
    }
    /// The torque about the anchor, in N·m, at which the joint breaks.
    pub break_torque: Option<f32> = None => {
        with: with_break_torque(f32),
        rule: STRENGTH,
        row: row("Break torque").unit(Unit::TORQUE).optional("never breaks", 500.0).applies(!joint.kind.has_length()),
    }
    /// Whether the joint's two bodies collide with each other. True by default for rods, ropes, springs and pulleys only.
    /// The two bodies of a coupling are the parts that its hinges or sliders move.
    pub collide: bool = kind.has_length() => { with: with_collide(bool), row: row("Ends collide") }

    private {
        binding: u32 = 0,
    }
}

choices! {
    /// Which motions a [`Joint`] allows.
    pub enum JointKind {
        /// No relative motion.
        Fixed = "fixed",
        /// Any rotation about the anchor.
        Ball = "ball",
        /// Rotation about the axis.
        Hinge = "hinge",
        /// Translation along the axis.
        Slider = "slider",
        /// Any motion that keeps the anchors at their distance.
        Rod = "rod",
        /// Any motion that keeps the anchors within their distance.
        Rope = "rope",
        /// Any motion, against a force that pulls the anchors back to their distance.
        Spring = "spring",
        /// The motions that the joint's `axes` allow.
        Generic = "generic",
        /// The motions of two hinges or sliders that keep their positions in a ratio, as gears do.
        Coupling = "coupling",
        /// Any motion that a rope over two fixed points allows.
        Pulley = "pulley",
    }
}

impl JointKind {
    /// Whether this is a rod, rope, spring or pulley. Those use `anchor_a`, `anchor_b` and `length`.
    pub fn has_length(self) -> bool {
        matches!(self, Self::Rod | Self::Rope | Self::Spring | Self::Pulley)
    }

    /// Whether the two ends share one anchor and axis, as they do in a fixed, ball, hinge, slider or generic joint.
    pub fn has_pivot(self) -> bool {
        !self.has_length() && self != Self::Coupling
    }

    /// Whether a coupling can have a joint of this kind as an end.
    pub fn can_be_coupled(self) -> bool {
        matches!(self, Self::Hinge | Self::Slider)
    }
}

const DISTANCE: Rule<f32> =
    Rule::new(|v| (0.0..=limits::COORDINATE).contains(v), "from 0 to 1e7 m").edited_within(0.0, limits::COORDINATE);
const ROTATION: Rule<Quat> = Rule::new(|q| q.length_squared().is_normal(), "finite and not zero");
const SWING_ANGLE: Rule<f32> = Rule::new(|v| *v > 0.0 && *v < PI, "above 0 and below half a turn")
    .edited_within(0.1_f32.to_radians(), 179_f32.to_radians());

fn repair_frame(key: &str, frame: &mut Option<JointFrame>, last_valid: Option<JointFrame>, faults: &mut Faults) {
    if frame.is_some_and(|frame| !POSITION.holds(&frame.position) || !ROTATION.holds(&frame.rotation)) {
        faults.add(key, "must have a position within ±1e7 m, and a rotation that is finite and not zero");
        *frame = last_valid;
    }
}

impl Joint {
    /// A joint at the origin of `a`, with its axis along Y.
    /// The axis of a generic joint is along X instead, so that its six axes are the world's.
    pub fn new(kind: JointKind, a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self { a, b: b.into(), ..Self::of_kind(kind) }
    }

    /// Welds `a` to `b` at their present poses.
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

    /// Lets `a` slide along an axis, which is given in world space.
    #[doc(alias = "PrismaticJoint", alias = "SliderJoint3D")]
    pub fn slider(a: Entity, b: impl Into<Option<Entity>>, axis: Vec3) -> Self {
        Self { axis, ..Self::new(JointKind::Slider, a, b) }
    }

    /// A rigid rod between the origins of the two ends. Its length is their present distance.
    #[doc(alias = "DistanceJoint")]
    pub fn rod(a: Entity, b: impl Into<Option<Entity>>) -> Self {
        Self::new(JointKind::Rod, a, b)
    }

    /// A rope between the origins of the two ends.
    #[doc(alias = "RopeJoint")]
    pub fn rope(a: Entity, b: impl Into<Option<Entity>>, length: f32) -> Self {
        Self::new(JointKind::Rope, a, b).with_length(length)
    }

    /// A spring between the origins of the two ends. Its rest length is their present distance.
    #[doc(alias = "SpringJoint")]
    pub fn spring(a: Entity, b: impl Into<Option<Entity>>, stiffness: f32, damping: f32) -> Self {
        Self { stiffness, damping, ..Self::new(JointKind::Spring, a, b) }
    }

    /// A joint whose six axes are each locked, free or limited. With no frames, they are the world's axes at binding.
    #[doc(alias = "GenericJoint", alias = "ConfigurableJoint", alias = "Generic6DOFJoint3D", alias = "D6")]
    pub fn generic(a: Entity, b: impl Into<Option<Entity>>, axes: JointAxes) -> Self {
        Self { axes, ..Self::new(JointKind::Generic, a, b) }
    }

    /// Keeps the position of the hinge or slider on the entity `a` at `ratio` times that of the one on `b`.
    /// Both count from where they are at binding, in radians or metres.
    #[doc(alias = "GearJoint", alias = "RackAndPinionJoint", alias = "gear", alias = "belt", alias = "screw")]
    pub fn coupling(a: Entity, b: Entity, ratio: f32) -> Self {
        Self { ratio, ..Self::new(JointKind::Coupling, a, b) }
    }

    /// A rope from the origin of `a`, over two fixed points in world space, to the origin of `b`. It starts taut.
    #[doc(alias = "PulleyJoint", alias = "counterweight")]
    pub fn pulley(a: Entity, b: impl Into<Option<Entity>>, over_a: Vec3, over_b: Vec3) -> Self {
        Self { over_a, over_b, ..Self::new(JointKind::Pulley, a, b) }
    }

    /// Sets `frame_a` and `frame_b`.
    #[must_use]
    pub fn with_frames(self, a: impl Into<JointFrame>, b: impl Into<JointFrame>) -> Self {
        self.with_frame_a(a.into()).with_frame_b(b.into())
    }

    /// Whether the joint's motor, position and speed are angular, in radians, and not linear.
    pub fn turns(&self) -> bool {
        self.has_pivot() && self.main_axis().turns()
    }

    /// Binds the joint again, to the poses that its ends have at the next step or sync.
    pub fn rebind(&mut self) {
        self.binding = self.binding.wrapping_add(1);
    }

    /// Returns an error for the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        if Some(self.a) == self.b {
            return Err(Invalid::new("b", "must not be the same entity as `a`"));
        }
        if self.kind == JointKind::Coupling && self.b.is_none() {
            return Err(Invalid::new("b", "must be a hinge or a slider"));
        }
        self.first_fault()
    }

    /// The freedom of each axis, for any kind of joint. A swing cone and a length are not included.
    pub(crate) fn freedoms(&self) -> JointAxes {
        let main = self.limits.map_or(Freedom::Free, Freedom::Limited);
        match self.kind {
            JointKind::Fixed => JointAxes::LOCKED,
            JointKind::Ball => {
                JointAxes { rot_x: main, rot_y: Freedom::Free, rot_z: Freedom::Free, ..JointAxes::LOCKED }
            }
            JointKind::Hinge => JointAxes { rot_x: main, ..JointAxes::LOCKED },
            JointKind::Slider => JointAxes { x: main, ..JointAxes::LOCKED },
            JointKind::Rod | JointKind::Rope | JointKind::Spring | JointKind::Coupling | JointKind::Pulley => {
                JointAxes::FREE
            }
            JointKind::Generic => self.axes,
        }
    }

    /// How far a ball joint may swing about Y and about Z, in radians.
    pub(crate) fn cone(&self) -> Option<[f32; 2]> {
        let about_y = self.swing_limit.filter(|_| self.kind == JointKind::Ball)?;
        Some([about_y, self.swing_limit_z.unwrap_or(about_y)])
    }

    /// The axis that the joint's motor drives, and that its position and speed are measured on.
    pub(crate) fn main_axis(&self) -> JointAxis {
        let freedoms = self.freedoms().to_array();
        let first_unlocked = JointAxis::ALL.iter().copied().find(|&axis| freedoms[axis as usize] != Freedom::Locked);
        self.motor_axis.filter(|_| self.kind == JointKind::Generic).or(first_unlocked).unwrap_or(JointAxis::RotX)
    }

    /// Whether a frame takes the place of `anchor` and `axis`.
    pub(crate) fn has_frame(&self) -> bool {
        self.has_pivot() && (self.frame_a.is_some() || self.frame_b.is_some())
    }

    fn has_target(&self) -> bool {
        self.motor_target.is_some() || self.motor_rotation.is_some()
    }

    fn has_motor(&self) -> bool {
        self.has_target() || self.motor_speed.is_some()
    }

    fn has_pivot(&self) -> bool {
        self.kind.has_pivot()
    }

    fn has_axis(&self) -> bool {
        self.has_pivot() && self.kind != JointKind::Fixed
    }

    /// The inspector's row for a field of a spring.
    fn spring_row(&self, label: &'static str) -> Row {
        row(label).applies(self.kind.has_length()).shown(self.kind == JointKind::Spring)
    }

    /// The inspector's row for a field whose unit depends on whether the main axis is angular or linear.
    fn axis_row(&self, label: &'static str, [angular, linear]: [Unit; 2]) -> Row {
        let unit = if self.main_axis().turns() { angular } else { linear };
        row(label).unit(unit).applies(self.has_pivot()).shown(self.has_axis())
    }

    /// The angle or distance that the inspector starts a new limit with. It is large enough to see.
    fn suggested_travel(&self) -> f32 {
        if self.main_axis().turns() { FRAC_PI_4 } else { 1.0 }
    }

    /// Replaces invalid limits, frames and ratios with those of `last_valid`, and adds a fault for each.
    fn repair_fields(&mut self, last_valid: &Self, faults: &mut Faults) {
        let is_angular = matches!(self.kind, JointKind::Ball | JointKind::Hinge);
        if let Some(reason) = self.limits.and_then(|limits| Freedom::Limited(limits).fault(is_angular)) {
            faults.add("limits", reason);
            self.limits = last_valid.limits.filter(|&limits| Freedom::Limited(limits).fault(is_angular).is_none());
        }
        if self.kind == JointKind::Pulley && self.ratio <= 0.0 {
            faults.add("ratio", format!("must be above 0 for a pulley, not {}", self.ratio));
            self.ratio = if last_valid.ratio > 0.0 { last_valid.ratio } else { 1.0 };
        }
        repair_frame("frame_a", &mut self.frame_a, last_valid.frame_a, faults);
        repair_frame("frame_b", &mut self.frame_b, last_valid.frame_b, faults);
    }

    /// Whether the two joints agree in every field that binding depends on, apart from their ends.
    pub(crate) fn binds_like(&self, other: &Self) -> bool {
        let key = |j: &Self| (j.kind, j.anchor, j.axis, j.anchor_a, j.anchor_b, j.frame_a, j.frame_b, j.binding);
        key(self) == key(other) && self.ratio == other.ratio
    }

    /// Subtracts `to` from each of the joint's positions that is in world space.
    #[doc(hidden)]
    pub fn shift_origin(&mut self, to: Vec3) {
        if let Some(anchor) = &mut self.anchor {
            *anchor -= to;
        }
        if self.kind == JointKind::Pulley {
            self.over_a -= to;
            self.over_b -= to;
        }
        if self.b.is_none() {
            if self.kind.has_length() {
                self.anchor_b -= to;
            }
            if let Some(frame) = &mut self.frame_b {
                frame.position -= to;
            }
        }
    }
}
