use std::fmt;
use std::ops::{Deref, DerefMut};

use glam::Vec3;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::LockedAxes;
use super::push::Push;
use super::table::{Repair, Table, Unit, row};
use crate::Invalid;
use crate::rules::{Checked, Faults, MASS, MOMENTS, NON_NEGATIVE, POSITION, Rule, SIGNED, VELOCITY};

/// Makes an entity a body, shaped by its own [`Collider`](crate::Collider) and those of its descendants.
///
/// Its fields are those of [`BodyProperties`]: read and write them directly, at any time.
///
/// ```
/// use topple_physics::{RigidBody, glam::Vec3};
///
/// let mut body = RigidBody::dynamic().with_mass(4.0);
/// body.velocity = Vec3::X;
/// body.apply_impulse(Vec3::new(0.0, 20.0, 0.0));
/// ```
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
#[doc(alias = "Rigidbody", alias = "RigidBody3D", alias = "StaticBody3D", alias = "AnimatableBody3D")]
#[doc(alias = "RigidBodyBuilder")]
pub struct RigidBody {
    /// The sync sets this, and every write clears it. So the search for edits need read only 16 bytes of a body.
    #[serde(skip)]
    pub(crate) stamp: u64,
    pub(crate) inner: Box<Inner>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename = "RigidBody", default, deny_unknown_fields)]
pub(crate) struct Inner {
    pub properties: BodyProperties,
    /// Stands for a [`Push::Sleep`] before the others. Bodies are often spawned asleep, and this allocates nothing.
    #[serde(rename = "dozing")]
    sleeps_first: bool,
    pushes: ThinVec<Push>,
}

impl Inner {
    /// The waiting pushes, in the order in which they were made.
    pub fn pushes(&self) -> impl Iterator<Item = Push> {
        self.sleeps_first.then_some(Push::Sleep).into_iter().chain(self.pushes.iter().copied())
    }

    /// With `keep_room` the list keeps its memory, for a body that is likely to be pushed again.
    pub fn clear_pushes(&mut self, keep_room: bool) {
        self.sleeps_first = false;
        if keep_room { self.pushes.clear() } else { self.pushes = ThinVec::new() }
    }
}

choices! {
    /// How a body moves.
    #[derive(Default)]
    #[doc(alias = "RigidBodyType", alias = "isKinematic")]
    pub enum BodyKind {
        /// It is moved by forces and contacts.
        #[default]
        Dynamic = "dynamic",
        /// It does not move.
        Static = "static",
        /// It is moved by its transform or its velocity. It pushes dynamic bodies, and nothing pushes it.
        Kinematic = "kinematic",
    }
}

/// How heavy a body is. The mass is spread through its solid colliders, evenly unless they have densities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mass {
    /// The whole body's mass, in kilograms. Its colliders' densities set only their fractions of it.
    Total(f32),
    /// The density of each collider that has none of its own, in kg/m³.
    Density(f32),
    /// No mass is given. The body weighs 1 kg, unless a collider has a `density`: the total then follows from that.
    Auto,
}

impl Mass {
    /// What a body with an [`Auto`](Self::Auto) mass weighs if no collider has a density, in kilograms.
    pub(crate) const UNSPECIFIED: f32 = 1.0;
}

table! {
    /// The fields of a [`RigidBody`].
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct BodyProperties as body, built by RigidBody, upgraded by upgrade_mass;

    /// How the body moves.
    pub kind: BodyKind = BodyKind::Dynamic => { with: with_kind(BodyKind), row: row("Type").key("type") }
    /// How heavy it is. By default it weighs 1 kg, or what its colliders' densities come to.
    pub mass: Mass = Mass::Auto => { rule: MASS, row: row("Mass").shown(body.kind == BodyKind::Dynamic) }
    /// The centre of mass, in metres along the entity's own axes. `None` takes it from the colliders.
    #[doc(alias = "centerOfMass", alias = "centre_of_mass")]
    pub center_of_mass: Option<Vec3> = None => {
        with: with_center_of_mass(Vec3),
        rule: POSITION,
        row: row("Centre of mass").unit(Unit::METRES).optional("from the colliders", 0.0).advanced(),
    }
    /// The moments of inertia about the entity's own axes, in kg·m². `None` takes them from the colliders.
    #[doc(alias = "inertiaTensor", alias = "principal_inertia")]
    pub inertia: Option<Vec3> = None => {
        with: with_inertia(Vec3),
        rule: MOMENTS,
        row: row("Inertia").unit(Unit::new(" kg·m²", 0.05)).optional("from the colliders", 1.0).advanced(),
    }
    /// The velocity of the centre of mass, in m/s and world space. Each step updates that of a dynamic body. A kinematic
    /// body is moved by it. A dynamic body that is made kinematic stops, unless the same edit sets this.
    #[doc(alias = "linvel", alias = "linear_velocity")]
    pub velocity: Vec3 = Vec3::ZERO => {
        with: with_velocity(Vec3),
        rule: VELOCITY,
        row: row("Velocity").unit(Unit::SPEED).shown(body.kind != BodyKind::Static),
    }
    /// The angular velocity, in rad/s and world space. Each step updates that of a dynamic body, and limits it to 2,000.
    /// A kinematic body is rotated by it.
    #[doc(alias = "angvel")]
    pub angular_velocity: Vec3 = Vec3::ZERO => {
        with: with_angular_velocity(Vec3),
        rule: VELOCITY,
        row: row("Spin (°/s)").unit(Unit::SPIN).shown(body.kind != BodyKind::Static),
    }
    /// A constant acceleration beside gravity, in m/s².
    pub acceleration: Vec3 = Vec3::ZERO => {
        with: with_acceleration(Vec3),
        rule: VELOCITY,
        row: row("Acceleration").unit(Unit::ACCELERATION).advanced(),
    }
    /// How much of gravity acts on it, 1 by default.
    pub gravity_scale: f32 = 1.0 => {
        with: with_gravity_scale(f32),
        rule: SIGNED,
        row: row("Gravity scale").advanced(),
    }
    /// Linear damping: the speed decays as e^(−drag·t). It is 0 by default.
    #[doc(alias = "linear_damping", alias = "linear_damp")]
    pub drag: f32 = 0.0 => { with: with_drag(f32), rule: NON_NEGATIVE, row: row("Drag").advanced() }
    /// Angular damping: the spin decays as e^(−angular_drag·t). It is 0.05 by default.
    #[doc(alias = "angular_damping", alias = "angular_damp")]
    pub angular_drag: f32 = 0.05 => { with: with_angular_drag(f32), rule: NON_NEGATIVE, row: row("Angular drag").advanced() }
    /// The top speed, in m/s.
    pub max_speed: Option<f32> = None => {
        with: with_max_speed(f32),
        rule: NON_NEGATIVE,
        row: row("Top speed").unit(Unit::SPEED).optional("none", 20.0).advanced(),
    }
    /// The axes that it may not move on.
    pub lock: LockedAxes = LockedAxes::NONE => { with: with_lock(LockedAxes), row: row("Lock").advanced() }
    /// Whether it may fall asleep when at rest, true by default.
    pub can_sleep: bool = true => { with: with_can_sleep(bool), row: row("Can sleep").advanced() }
    /// False takes it and its colliders out of the simulation and of queries, as for a pool. It keeps its pose, its
    /// velocity and its joints, which hold nothing meanwhile.
    #[doc(alias = "set_enabled", alias = "SetActive", alias = "disabled")]
    pub enabled: bool = true => { with: with_enabled(bool), row: row("Enabled").advanced() }
    /// Has the body swept against moving bodies even while it is slow and in a pile, so that it sinks into them less.
    /// No body needs this to keep from passing through anything.
    #[doc(alias = "continuous_cd", alias = "collisionDetectionMode", alias = "ccd_enabled")]
    pub ccd: bool = false => { with: with_ccd(bool), row: row("Always sweep").advanced() }
    /// Whether its sleep, its waking and the contacts of all its colliders are reported as
    /// [`Event`](crate::Event)s.
    pub events: bool = false => { with: with_events(bool), row: row("Events").advanced() }
    /// Whether each step notes what changed its motion, for [`explain_motion`](crate::PhysicsSystem::explain_motion).
    pub explain: bool = false => { with: with_explain(bool), row: row("Explain").advanced() }

    private {
        sleeping: bool = false,
        total_mass: f32 = 0.0,
        // True only while data of release 0.1 is being read; see `upgrade_mass`.
        weighed: bool = false,
    }
}

/// Release 0.1 wrote an automatic mass as 1 kg, and set `weighed` if densities had replaced that.
fn upgrade_mass(mut body: BodyProperties) -> BodyProperties {
    if std::mem::take(&mut body.weighed) && body.mass == Mass::Total(Mass::UNSPECIFIED) {
        body.mass = Mass::Auto;
    }
    body
}

impl RigidBody {
    /// A body of this kind, at rest.
    pub fn new(kind: BodyKind) -> Self {
        Self::from(BodyProperties { kind, ..BodyProperties::default() })
    }

    /// A body that forces and contacts move.
    pub fn dynamic() -> Self {
        Self::new(BodyKind::Dynamic)
    }

    /// A static body.
    pub fn fixed() -> Self {
        Self::new(BodyKind::Static)
    }

    /// A body that follows its transform.
    pub fn kinematic() -> Self {
        Self::new(BodyKind::Kinematic)
    }

    /// Sets the mass, in kilograms.
    #[must_use]
    pub fn with_mass(mut self, kilograms: f32) -> Self {
        self.mass = Mass::Total(kilograms);
        self
    }

    /// Takes the mass from the colliders' volume, at this many kilograms a cubic metre.
    #[must_use]
    pub fn with_density(mut self, density: f32) -> Self {
        self.mass = Mass::Density(density);
        self
    }

    /// Applies a force at the centre of mass during the next step, in newtons.
    #[doc(alias = "add_force", alias = "AddForce", alias = "apply_central_force")]
    pub fn apply_force(&mut self, force: Vec3) {
        self.push(Push::Force(force, None));
    }

    /// Applies a force at a point in world space during the next step, in newtons.
    #[doc(alias = "AddForceAtPosition", alias = "add_force_at_point")]
    pub fn apply_force_at(&mut self, force: Vec3, point: Vec3) {
        self.push(Push::Force(force, Some(point)));
    }

    /// Applies a torque during the next step, in newton metres.
    #[doc(alias = "AddTorque", alias = "add_torque")]
    pub fn apply_torque(&mut self, torque: Vec3) {
        self.push(Push::Torque(torque));
    }

    /// Applies an impulse at the centre of mass, in newton seconds. The velocity shows it after the next step or sync.
    pub fn apply_impulse(&mut self, impulse: Vec3) {
        self.push(Push::Impulse(impulse, None));
    }

    /// Applies an impulse at a point in world space, in newton seconds.
    pub fn apply_impulse_at(&mut self, impulse: Vec3, point: Vec3) {
        self.push(Push::Impulse(impulse, Some(point)));
    }

    /// Adds angular momentum, in newton metre seconds.
    #[doc(alias = "apply_torque_impulse")]
    pub fn apply_angular_impulse(&mut self, impulse: Vec3) {
        self.push(Push::AngularImpulse(impulse));
    }

    /// Wakes the body. Any edit that could make it move does so too.
    #[doc(alias = "wake_up", alias = "WakeUp")]
    pub fn wake(&mut self) {
        self.push(Push::Wake);
    }

    /// Stops the body and puts it to sleep, until something wakes it.
    pub fn sleep(&mut self) {
        self.push(Push::Sleep);
    }

    /// Makes this tick's move of a kinematic body a teleport, which neither drags nor strikes anything.
    pub fn teleport(&mut self) {
        self.push(Push::Teleport);
    }

    /// Returns an error for the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    fn push(&mut self, push: Push) {
        self.stamp = 0;
        if push == Push::Sleep && self.inner.pushes.is_empty() {
            self.inner.sleeps_first = true;
        } else {
            self.inner.pushes.push(push);
        }
    }
}

impl BodyProperties {
    /// Whether it was asleep after the last step. Only dynamic bodies sleep.
    pub fn is_sleeping(&self) -> bool {
        self.sleeping
    }

    /// The mass in kilograms as of the last step or sync, also where it comes from a density.
    pub fn total_mass(&self) -> f32 {
        match self.mass {
            Mass::Total(kilograms) if MASS.holds(&kilograms) => kilograms,
            Mass::Auto if self.total_mass == 0.0 => Mass::UNSPECIFIED,
            _ => self.total_mass,
        }
    }
}

impl Default for BodyProperties {
    fn default() -> Self {
        Self::blank()
    }
}

impl Checked<f32> for Mass {
    fn check(&mut self, good: &Self, field: &str, rule: &Rule<f32>, faults: &mut Faults) {
        let (field, amount) = match *self {
            Self::Total(amount) => (field, amount),
            Self::Density(amount) => ("density", amount),
            Self::Auto => return,
        };
        if !faults.test(field, &amount, rule) {
            *self = *good;
        }
    }
}

table_behind!(RigidBody, BodyProperties);

impl Default for RigidBody {
    /// [`RigidBody::dynamic`].
    fn default() -> Self {
        Self::dynamic()
    }
}

impl From<BodyProperties> for RigidBody {
    fn from(properties: BodyProperties) -> Self {
        Self { stamp: 0, inner: Box::new(Inner { properties, ..Inner::default() }) }
    }
}

impl Clone for RigidBody {
    fn clone(&self) -> Self {
        Self { stamp: 0, inner: self.inner.clone() }
    }
}

impl PartialEq for RigidBody {
    fn eq(&self, other: &Self) -> bool {
        self.inner == other.inner
    }
}

impl fmt::Debug for RigidBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RigidBody").field(&**self).finish()
    }
}

impl Deref for RigidBody {
    type Target = BodyProperties;

    fn deref(&self) -> &BodyProperties {
        &self.inner.properties
    }
}

impl DerefMut for RigidBody {
    fn deref_mut(&mut self) -> &mut BodyProperties {
        self.stamp = 0;
        &mut self.inner.properties
    }
}
