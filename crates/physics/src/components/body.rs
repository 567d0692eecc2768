use std::fmt;
use std::ops::{Deref, DerefMut};

use glam::Vec3;
use thin_vec::ThinVec;

use super::rules::{AMOUNT, Faults, MASS, RATE, SIGNED};
use super::{LockedAxes, Push};
use crate::Invalid;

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
pub struct RigidBody {
    /// Set by the sync and cleared by every write, so that the search for edits reads 16 bytes a body.
    pub(crate) stamp: u64,
    pub(crate) inner: Box<Inner>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Inner {
    pub properties: BodyProperties,
    /// A [`Push::Sleep`] before the others. A level's bodies are often spawned asleep, and this allocates nothing.
    dozing: bool,
    pushes: ThinVec<Push>,
}

impl Inner {
    /// In the order in which they were made.
    pub fn pushes(&self) -> impl Iterator<Item = Push> {
        self.dozing.then_some(Push::Sleep).into_iter().chain(self.pushes.iter().copied())
    }

    /// A body that was pushed once it was simulated is likely to be pushed again, and should `keep_room`.
    pub fn clear_pushes(&mut self, keep_room: bool) {
        self.dozing = false;
        if keep_room { self.pushes.clear() } else { self.pushes = ThinVec::new() }
    }
}

/// How a body moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BodyKind {
    /// By forces and contacts.
    #[default]
    Dynamic,
    /// It does not.
    Static,
    /// By its transform or its velocity. It pushes dynamic bodies, and nothing pushes it.
    Kinematic,
}

/// How heavy a body is. Either way the mass is spread evenly through its solid colliders.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Mass {
    /// In kilograms.
    Total(f32),
    /// In kilograms a cubic metre.
    Density(f32),
}

/// The fields of a [`RigidBody`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyProperties {
    /// How it moves.
    pub kind: BodyKind,
    /// 1 kg by default.
    pub mass: Mass,
    /// Of the centre of mass, in m/s and world space. Each step updates that of a dynamic body; a kinematic
    /// body is moved by it. A dynamic body that is made kinematic stops, unless the same edit sets this.
    pub velocity: Vec3,
    /// In radians a second and world space; otherwise as [`velocity`](Self::velocity). The simulation holds it
    /// to 2,000.
    pub angular_velocity: Vec3,
    /// A constant acceleration beside gravity, in m/s².
    pub acceleration: Vec3,
    /// How much of gravity acts on it, 1 by default.
    pub gravity_scale: f32,
    /// Speed decays as e^(−drag·t). 0 by default.
    pub drag: f32,
    /// The same for spin, 0.05 by default.
    pub angular_drag: f32,
    /// The top speed, in m/s.
    pub max_speed: Option<f32>,
    /// The axes that it may not move on.
    pub lock: LockedAxes,
    /// Whether it may fall asleep when at rest, true by default.
    pub can_sleep: bool,
    /// Keeps it from passing through things at speed. Set it on whichever body is fast, dynamic or kinematic.
    pub ccd: bool,
    /// Whether its sleep, its waking and the contacts of all its colliders are reported as
    /// [`Event`](crate::Event)s.
    pub events: bool,
    pub(crate) sleeping: bool,
    pub(crate) total_mass: f32,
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

    builders! {
        with_kind: kind = BodyKind,
        with_velocity: velocity = Vec3,
        with_angular_velocity: angular_velocity = Vec3,
        with_acceleration: acceleration = Vec3,
        with_gravity_scale: gravity_scale = f32,
        with_drag: drag = f32,
        with_angular_drag: angular_drag = f32,
        with_max_speed: max_speed = Some(f32),
        with_lock: lock = LockedAxes,
        with_can_sleep: can_sleep = bool,
        with_ccd: ccd = bool,
        with_events: events = bool,
    }

    /// Pushes at the centre of mass during the next step, in newtons.
    pub fn apply_force(&mut self, force: Vec3) {
        self.push(Push::Force(force, None));
    }

    /// Pushes at a point in world space during the next step.
    pub fn apply_force_at(&mut self, force: Vec3, point: Vec3) {
        self.push(Push::Force(force, Some(point)));
    }

    /// Twists during the next step, in newton metres.
    pub fn apply_torque(&mut self, torque: Vec3) {
        self.push(Push::Torque(torque));
    }

    /// Strikes at the centre of mass, in newton seconds. The velocity shows it after the next step or sync.
    pub fn apply_impulse(&mut self, impulse: Vec3) {
        self.push(Push::Impulse(impulse, None));
    }

    /// Strikes at a point in world space.
    pub fn apply_impulse_at(&mut self, impulse: Vec3, point: Vec3) {
        self.push(Push::Impulse(impulse, Some(point)));
    }

    /// Adds angular momentum, in newton metre seconds.
    pub fn apply_angular_impulse(&mut self, impulse: Vec3) {
        self.push(Push::AngularImpulse(impulse));
    }

    /// Wakes the body. Any edit that could make it move does so too.
    pub fn wake(&mut self) {
        self.push(Push::Wake);
    }

    /// Stops the body and puts it to sleep, until something wakes it.
    pub fn sleep(&mut self) {
        self.push(Push::Sleep);
    }

    /// Makes this tick's move of a kinematic body a jump, which neither drags nor strikes anything.
    pub fn teleport(&mut self) {
        self.push(Push::Teleport);
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        Faults::first(|faults| { **self }.repair(&BodyProperties::default(), faults))
    }

    fn push(&mut self, push: Push) {
        self.stamp = 0;
        if push == Push::Sleep && self.inner.pushes.is_empty() {
            self.inner.dozing = true;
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
            _ => self.total_mass,
        }
    }

    pub(crate) fn repair(&mut self, good: &Self, faults: &mut Faults) {
        let (field, amount) = match self.mass {
            Mass::Total(amount) => ("mass", amount),
            Mass::Density(amount) => ("density", amount),
        };
        if !faults.test(field, &amount, &MASS) {
            self.mass = good.mass;
        }
        faults.check("velocity", &mut self.velocity, good.velocity, &RATE);
        faults.check("angular_velocity", &mut self.angular_velocity, good.angular_velocity, &RATE);
        faults.check("acceleration", &mut self.acceleration, good.acceleration, &RATE);
        faults.check("gravity_scale", &mut self.gravity_scale, good.gravity_scale, &SIGNED);
        faults.check("drag", &mut self.drag, good.drag, &AMOUNT);
        faults.check("angular_drag", &mut self.angular_drag, good.angular_drag, &AMOUNT);
        faults.check_some("max_speed", &mut self.max_speed, good.max_speed, &AMOUNT);
    }
}

impl Default for BodyProperties {
    fn default() -> Self {
        Self {
            kind: BodyKind::Dynamic,
            mass: Mass::Total(1.0),
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            acceleration: Vec3::ZERO,
            gravity_scale: 1.0,
            drag: 0.0,
            angular_drag: 0.05,
            max_speed: None,
            lock: LockedAxes::NONE,
            can_sleep: true,
            ccd: false,
            events: false,
            sleeping: false,
            total_mass: 0.0,
        }
    }
}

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
