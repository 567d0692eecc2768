//! What counts as a good value, and how a bad one is swapped for the last good one.

use glam::Vec3;

use crate::{Invalid, limits};

/// A test for a value, and the words that complete "must be …".
pub(crate) struct Rule<V> {
    holds: fn(&V) -> bool,
    wanted: &'static str,
}

impl<V> Rule<V> {
    pub const fn new(holds: fn(&V) -> bool, wanted: &'static str) -> Self {
        Self { holds, wanted }
    }

    pub fn holds(&self, value: &V) -> bool {
        (self.holds)(value)
    }
}

/// False for NaN too, since no comparison with it holds.
pub(crate) fn within(vector: Vec3, limit: f32) -> bool {
    vector.abs().cmple(Vec3::splat(limit)).all()
}

pub(crate) const PLACE: Rule<Vec3> = Rule::new(|v| within(*v, limits::COORDINATE), "finite and within ±1e7 m");
pub(crate) const RATE: Rule<Vec3> = Rule::new(|v| within(*v, limits::SPEED), "finite and within ±1e6");
pub(crate) const LOAD: Rule<Vec3> = Rule::new(|v| within(*v, limits::FORCE), "finite and within ±1e15");
pub(crate) const DIRECTION: Rule<Vec3> = Rule::new(|v| v.try_normalize().is_some(), "finite and not zero");
pub(crate) const SIGNED: Rule<f32> = Rule::new(|v| v.abs() <= limits::SPEED, "finite and within ±1e6");
pub(crate) const AMOUNT: Rule<f32> = Rule::new(|v| (0.0..=limits::SPEED).contains(v), "from 0 to 1e6");
pub(crate) const STRENGTH: Rule<f32> = Rule::new(|v| (0.0..=limits::FORCE).contains(v), "from 0 to 1e15");
pub(crate) const FRACTION: Rule<f32> = Rule::new(|v| (0.0..=1.0).contains(v), "from 0 to 1");
pub(crate) const LENGTH: Rule<f32> = Rule::new(|v| *v > 0.0 && *v <= limits::COORDINATE, "above 0 and at most 1e7 m");
pub(crate) const MASS: Rule<f32> = Rule::new(|v| limits::MASS.contains(v), "from 1e-9 to 1e12");

/// The bad values met while repairing a component.
#[derive(Default)]
pub(crate) struct Faults(pub Vec<Invalid>);

impl Faults {
    /// Notes a fault if `value` breaks the rule, and says whether it is good.
    pub fn test<V: std::fmt::Display>(&mut self, field: &str, value: &V, rule: &Rule<V>) -> bool {
        let good = rule.holds(value);
        if !good {
            self.add(field, format!("must be {}, not {value}", rule.wanted));
        }
        good
    }

    /// Puts `good` in place of a `value` that breaks the rule.
    pub fn check<V: std::fmt::Display + Copy>(&mut self, field: &str, value: &mut V, good: V, rule: &Rule<V>) {
        if !self.test(field, value, rule) {
            *value = good;
        }
    }

    /// As [`Self::check`], where `None` is always good.
    pub fn check_some<V>(&mut self, field: &str, value: &mut Option<V>, good: Option<V>, rule: &Rule<V>)
    where
        V: std::fmt::Display,
    {
        if value.as_ref().is_some_and(|value| !self.test(field, value, rule)) {
            *value = good;
        }
    }

    pub fn add(&mut self, field: &str, reason: impl Into<String>) {
        self.0.push(Invalid::new(field, reason));
    }

    /// The first fault that `repair` finds.
    pub fn first<R>(repair: impl FnOnce(&mut Self) -> R) -> Result<(), Invalid> {
        let mut faults = Self::default();
        repair(&mut faults);
        faults.0.into_iter().next().map_or(Ok(()), Err)
    }
}
