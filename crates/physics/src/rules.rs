//! Validation rules, and the replacement of an invalid value by the last valid one.

use std::fmt::Display;

use glam::{Quat, Vec3};

use crate::{Invalid, limits};

/// A validity test for a value, and its description for error messages.
pub(crate) struct Rule<V> {
    holds: fn(&V) -> bool,
    /// The words that complete "must be …".
    requirement: &'static str,
    /// The range to which an editor should clamp each number.
    pub range: [f32; 2],
}

impl<V> Rule<V> {
    pub const fn new(holds: fn(&V) -> bool, requirement: &'static str) -> Self {
        Self { holds, requirement, range: [f32::MIN, f32::MAX] }
    }

    /// Sets [`Self::range`].
    pub const fn edited_within(self, min: f32, max: f32) -> Self {
        Self { range: [min, max], ..self }
    }

    pub fn holds(&self, value: &V) -> bool {
        (self.holds)(value)
    }
}

/// Whether every component is within ±`limit`. This is false for NaN.
pub(crate) fn within(vector: Vec3, limit: f32) -> bool {
    vector.abs().cmple(Vec3::splat(limit)).all()
}

/// A position or an offset.
pub(crate) const POSITION: Rule<Vec3> = Rule::new(|v| within(*v, limits::COORDINATE), "finite and within ±1e7 m");
/// A velocity or an acceleration.
pub(crate) const VELOCITY: Rule<Vec3> = Rule::new(|v| within(*v, limits::SPEED), "finite and within ±1e6");
/// A force, a torque or an impulse.
pub(crate) const FORCE: Rule<Vec3> = Rule::new(|v| within(*v, limits::FORCE), "finite and within ±1e15");
pub(crate) const DIRECTION: Rule<Vec3> = Rule::new(|v| v.try_normalize().is_some(), "finite and not zero");
/// A number of either sign, such as the strength of a field.
pub(crate) const SIGNED: Rule<f32> = Rule::new(|v| v.abs() <= limits::SPEED, "finite and within ±1e6");
/// A number that is not negative, such as a coefficient, a time or a speed.
pub(crate) const NON_NEGATIVE: Rule<f32> =
    Rule::new(|v| (0.0..=limits::SPEED).contains(v), "from 0 to 1e6").edited_within(0.0, limits::SPEED);
/// A number that is not negative and can be very large, such as a force or a stiffness.
pub(crate) const STRENGTH: Rule<f32> =
    Rule::new(|v| (0.0..=limits::FORCE).contains(v), "from 0 to 1e15").edited_within(0.0, limits::FORCE);
pub(crate) const FRACTION: Rule<f32> = Rule::new(|v| (0.0..=1.0).contains(v), "from 0 to 1").edited_within(0.0, 1.0);
pub(crate) const LENGTH: Rule<f32> = Rule::new(|v| *v > 0.0 && *v <= limits::COORDINATE, "above 0 and at most 1e7 m")
    .edited_within(1e-3, limits::COORDINATE);
pub(crate) const MASS: Rule<f32> =
    Rule::new(|v| limits::MASS.contains(v), "from 1e-9 to 1e12").edited_within(1e-3, 1e12);
/// The principal moments of inertia.
pub(crate) const MOMENTS: Rule<Vec3> =
    Rule::new(|v: &Vec3| v.to_array().iter().all(|moment| (1e-18..=1e24).contains(moment)), "from 1e-18 to 1e24")
        .edited_within(1e-6, 1e24);
pub(crate) const ROTATION: Rule<Quat> =
    Rule::new(|v: &Quat| (1e-12..1e12).contains(&v.length_squared()), "a finite quaternion that is not zero");

/// The invalid values that were found while repairing a component.
#[derive(Default)]
pub(crate) struct Faults(pub Vec<Invalid>);

impl Faults {
    /// Returns whether `value` satisfies the rule, and records a fault if it does not.
    pub fn test<V: Display>(&mut self, field: &str, value: &V, rule: &Rule<V>) -> bool {
        let good = rule.holds(value);
        if !good {
            self.add(field, format!("must be {}, not {value}", rule.requirement));
        }
        good
    }

    pub fn add(&mut self, field: &str, reason: impl Into<String>) {
        self.0.push(Invalid::new(field, reason));
    }

    /// Runs `repair`, and returns the first fault that it records as an error.
    pub fn first<R>(repair: impl FnOnce(&mut Self) -> R) -> Result<(), Invalid> {
        let mut faults = Self::default();
        repair(&mut faults);
        faults.0.into_iter().next().map_or(Ok(()), Err)
    }
}

/// A value that a [`Rule`] for `V` can validate.
pub(crate) trait Checked<V> {
    /// If this value breaks the rule, records a fault and replaces the value by `good`.
    fn check(&mut self, good: &Self, field: &str, rule: &Rule<V>, faults: &mut Faults);
}

impl<V: Display + Copy> Checked<V> for V {
    fn check(&mut self, good: &Self, field: &str, rule: &Rule<V>, faults: &mut Faults) {
        if !faults.test(field, self, rule) {
            *self = *good;
        }
    }
}

/// `None` is always valid.
impl<V: Display + Copy> Checked<V> for Option<V> {
    fn check(&mut self, good: &Self, field: &str, rule: &Rule<V>, faults: &mut Faults) {
        if self.is_some_and(|value| !faults.test(field, &value, rule)) {
            *self = *good;
        }
    }
}

/// If any item is invalid, the whole list is replaced.
impl<V: Display + Copy> Checked<V> for Vec<V> {
    fn check(&mut self, good: &Self, field: &str, rule: &Rule<V>, faults: &mut Faults) {
        if !self.iter().all(|value| faults.test(field, value, rule)) {
            self.clone_from(good);
        }
    }
}
