use std::f32::consts::{FRAC_PI_4, PI};

use glam::{Quat, Vec3};
use hecs::Entity;

use super::table::{Repair, Row, Unit, row};
use super::{Freedom, JointAxes, JointAxis, JointFrame};
use crate::rules::{DIRECTION, Faults, PLACE, Rule, SIGNED, STRENGTH};
use crate::{Invalid, limits};

table! {
    /// Joins two entities, or one to the world. Spawn it as an entity of its own.
    ///
    /// It is bound to the poses that its ends have at the next step or sync: there its angle or travel is zero,
    /// unless it has both frames. Editing its ends, kind, anchors, axis or frames binds it anew; limits, motors and
    /// the rest change in place.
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
    pub struct Joint as joint, built by Joint, kind(kind: JointKind = JointKind::Fixed), then Self::repair_together;

    /// What it allows.
    pub kind: JointKind = kind => { row: row("Type").key("type") }
    /// One end: a body, or a collider that is part of one.
    pub a: Entity = Entity::DANGLING => { row: row("A") }
    /// The other end; `None` is the world.
    pub b: Option<Entity> = None => { row: row("B") }
    /// The pivot in world space when bound, unless it has a length or a frame. `None` is the origin of `a`.
    pub anchor: Option<Vec3> = None => {
        with: with_anchor(Vec3),
        rule: PLACE,
        row: row("Anchor").unit(Unit::METRES).applies(joint.has_pivot()).shown(!joint.has_frame()),
    }
    /// The axis in world space when bound, unless it has a length or a frame.
    pub axis: Vec3 = if kind == JointKind::Generic { Vec3::X } else { Vec3::Y } => {
        with: with_axis(Vec3),
        rule: DIRECTION,
        row: row("Axis").applies(joint.has_pivot()).shown(joint.has_axis() && !joint.has_frame()),
    }
    /// Where the joint is in `a`, in place of `anchor` and `axis`. It is at zero where its two frames agree.
    /// If only one is given, the other is where that one lies when bound.
    pub frame_a: Option<JointFrame> = None => {
        with: with_frame_a(JointFrame),
        row: row("Frame on A").optional("as placed", 0.0).applies(joint.has_pivot()),
    }
    /// The same for `b`; for the world, in world space.
    pub frame_b: Option<JointFrame> = None => {
        with: with_frame_b(JointFrame),
        row: row("Frame on B").optional("as placed", 0.0).applies(joint.has_pivot()),
    }
    /// Of a generic joint: what the frame in `a` may do in the frame in `b`.
    pub axes: JointAxes = JointAxes::LOCKED => {
        with: with_axes(JointAxes),
        row: row("Axes").applies(joint.kind == JointKind::Generic),
    }
    /// Of a generic joint: the axis that its motor drives and that its position is read on. `None` is the first that
    /// is not locked.
    pub motor_axis: Option<JointAxis> = None => {
        with: with_motor_axis(JointAxis),
        row: row("Motor axis").optional("the first not locked", 0.0).applies(joint.kind == JointKind::Generic),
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
        row: joint.of_axis("Limits", [Unit::ANGLE, Unit::METRES])
            .optional("none", joint.some_travel())
            .applies(joint.has_pivot() && joint.kind != JointKind::Generic),
    }
    /// Drives `a` about or along the axis, in radians or metres a second. With no target and no `motor_damping`, only
    /// `motor_force` holds it back.
    pub motor_speed: Option<f32> = None => {
        with: with_motor_speed(f32),
        rule: SIGNED,
        row: joint.of_axis("Motor speed", [Unit::SPIN, Unit::SPEED]).optional("no motor", 2.0 * joint.some_travel()),
    }
    /// Pulls `a` towards this angle or travel, as a spring does.
    #[doc(alias = "servo", alias = "motor_position", alias = "targetPosition")]
    pub motor_target: Option<f32> = None => {
        with: with_motor_target(f32),
        rule: SIGNED,
        row: joint.of_axis("Motor target", [Unit::ANGLE, Unit::METRES]).optional("none", 0.0),
    }
    /// Ball and generic: pulls the frame in `a` towards this rotation in the frame in `b`, as a spring does. It takes
    /// the place of any `motor_target` or `motor_speed` about an axis.
    #[doc(alias = "targetRotation", alias = "slerp")]
    pub motor_rotation: Option<Quat> = None => {
        with: with_motor_rotation(Quat),
        rule: ROTATION,
        row: row("Motor rotation").applies(matches!(joint.kind, JointKind::Ball | JointKind::Generic)),
    }
    /// The pull towards the target, in N·m a radian or in N/m; 100 by default.
    pub motor_stiffness: f32 = 100.0 => {
        with: with_motor_stiffness(f32),
        rule: STRENGTH,
        row: joint.of_axis("Motor stiffness", [Unit::new(" N·m/rad", 1.0), Unit::new(" N/m", 1.0)])
            .shown(joint.has_target()),
    }
    /// The pull towards `motor_speed`, or towards rest, in N·m·s a radian or in N·s/m.
    pub motor_damping: f32 = 0.0 => {
        with: with_motor_damping(f32),
        rule: STRENGTH,
        row: joint.of_axis("Motor damping", [Unit::new(" N·m·s/rad", 0.1), Unit::new(" N·s/m", 0.1)])
            .shown(joint.has_motor()),
    }
    /// The most torque or force that the motor has. `None` is unlimited.
    pub motor_force: Option<f32> = None => {
        with: with_motor_force(f32),
        rule: STRENGTH,
        row: joint.of_axis("Motor force", [Unit::TORQUE, Unit::FORCE])
            .optional("unlimited", 100.0)
            .shown(joint.has_motor()),
    }
    /// The torque or force that resists each motion that it allows. Under a lesser load it holds still.
    pub friction: f32 = 0.0 => {
        with: with_friction(f32),
        rule: STRENGTH,
        row: joint.of_axis("Friction", [Unit::TORQUE, Unit::FORCE]),
    }
    /// Of a ball joint: how far the axis of `a` may tilt from that of `b`, in radians.
    pub swing_limit: Option<f32> = None => {
        with: with_swing_limit(f32),
        rule: TILT,
        row: joint.of_axis("Swing limit", [Unit::ANGLE; 2])
            .optional("none", FRAC_PI_4)
            .shown(joint.kind == JointKind::Ball),
    }
    /// Makes that cone an ellipse: this is how far it may swing about the frame's Z, and `swing_limit` about its Y.
    pub swing_limit_z: Option<f32> = None => {
        with: with_swing_limit_z(f32),
        rule: TILT,
        row: row("Swing limit about Z")
            .unit(Unit::ANGLE)
            .optional("the same", FRAC_PI_4)
            .applies(joint.kind == JointKind::Ball)
            .shown(joint.swing_limit.is_some()),
    }
    /// The force in newtons at which it breaks.
    pub break_force: Option<f32> = None => {
        with: with_break_force(f32),
        rule: STRENGTH,
        row: row("Break force").unit(Unit::FORCE).optional("never breaks", 500.0),
    }
    /// The torque about the anchor, in N·m, at which it breaks.
    pub break_torque: Option<f32> = None => {
        with: with_break_torque(f32),
        rule: STRENGTH,
        row: row("Break torque").unit(Unit::TORQUE).optional("never breaks", 500.0).applies(joint.has_pivot()),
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
        /// What its `axes` say.
        Generic = "generic",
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
const ROTATION: Rule<Quat> = Rule::new(|q| q.length_squared().is_normal(), "finite and not zero");
const TILT: Rule<f32> = Rule::new(|v| *v > 0.0 && *v < PI, "above 0 and below half a turn")
    .edited_within(0.1_f32.to_radians(), 179_f32.to_radians());

impl Joint {
    /// A joint at the origin of `a`, with its axis along Y. That of a generic one is along X, so that its axes are the
    /// world's.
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

    /// A joint whose six axes are each locked, free or limited. With no frames they are the world's axes when bound.
    #[doc(alias = "GenericJoint", alias = "ConfigurableJoint", alias = "Generic6DOFJoint3D", alias = "D6")]
    pub fn generic(a: Entity, b: impl Into<Option<Entity>>, axes: JointAxes) -> Self {
        Self { axes, ..Self::new(JointKind::Generic, a, b) }
    }

    /// Sets `frame_a` and `frame_b`.
    #[must_use]
    pub fn with_frames(self, a: impl Into<JointFrame>, b: impl Into<JointFrame>) -> Self {
        self.with_frame_a(a.into()).with_frame_b(b.into())
    }

    /// Whether its motor, position and speed are about an axis, in radians, and not along one.
    pub fn turns(&self) -> bool {
        self.has_pivot() && self.main_axis().turns()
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

    /// What each axis may do, whatever its kind. A ball's cone, and a length, are not among them.
    pub(crate) fn freedoms(&self) -> JointAxes {
        let (travel, free) = (self.limits.map_or(Freedom::Free, Freedom::Limited), Freedom::Free);
        match self.kind {
            JointKind::Fixed => JointAxes::LOCKED,
            JointKind::Ball => JointAxes { rot_x: travel, rot_y: free, rot_z: free, ..JointAxes::LOCKED },
            JointKind::Hinge => JointAxes { rot_x: travel, ..JointAxes::LOCKED },
            JointKind::Slider => JointAxes { x: travel, ..JointAxes::LOCKED },
            JointKind::Rod | JointKind::Rope | JointKind::Spring => JointAxes::FREE,
            JointKind::Generic => self.axes,
        }
    }

    /// How far a ball joint may swing about Y and about Z.
    pub(crate) fn cone(&self) -> Option<[f32; 2]> {
        let about_y = self.swing_limit.filter(|_| self.kind == JointKind::Ball)?;
        Some([about_y, self.swing_limit_z.unwrap_or(about_y)])
    }

    /// The axis of its motor, position and speed.
    pub(crate) fn main_axis(&self) -> JointAxis {
        let freedoms = self.freedoms().to_array();
        let first = JointAxis::ALL.iter().copied().find(|&axis| freedoms[axis as usize] != Freedom::Locked);
        self.motor_axis.filter(|_| self.kind == JointKind::Generic).or(first).unwrap_or(JointAxis::RotX)
    }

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
        let unit = if self.main_axis().turns() { about } else { along };
        row(label).unit(unit).applies(self.has_pivot()).shown(self.has_axis())
    }

    /// A turn or a move that is plain to see.
    fn some_travel(&self) -> f32 {
        if self.main_axis().turns() { FRAC_PI_4 } else { 1.0 }
    }

    fn repair_together(&mut self, good: &Self, faults: &mut Faults) {
        let turns = matches!(self.kind, JointKind::Ball | JointKind::Hinge);
        if let Some(reason) = self.limits.and_then(|limits| Freedom::Limited(limits).fault(turns)) {
            faults.add("limits", reason);
            self.limits = good.limits.filter(|&limits| Freedom::Limited(limits).fault(turns).is_none());
        }
        for (key, frame, good) in
            [("frame_a", &mut self.frame_a, good.frame_a), ("frame_b", &mut self.frame_b, good.frame_b)]
        {
            if frame.is_some_and(|frame| !PLACE.holds(&frame.position) || !ROTATION.holds(&frame.rotation)) {
                faults.add(key, "must have a position within ±1e7 m, and a rotation that is finite and not zero");
                *frame = good;
            }
        }
    }

    /// Whether the two are bound in the same way, their ends aside.
    pub(crate) fn binds_like(&self, other: &Self) -> bool {
        let key = |j: &Self| (j.kind, j.anchor, j.axis, j.anchor_a, j.anchor_b, j.frame_a, j.frame_b, j.binding);
        key(self) == key(other)
    }

    /// Takes `to` off each place in world space that it holds.
    pub(crate) fn shift_origin(&mut self, to: Vec3) {
        self.anchor.iter_mut().for_each(|anchor| *anchor -= to);
        if self.b.is_none() {
            self.anchor_b -= if self.kind.has_length() { to } else { Vec3::ZERO };
            self.frame_b.iter_mut().for_each(|frame| frame.position -= to);
        }
    }
}
