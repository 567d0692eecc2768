//! Tracks where the floating origin has been moved to.

use glam::{DVec3, Vec3};

use super::feature::Feature;
use crate::Invalid;
use crate::bodies::Bodies;

/// The position of the present origin, relative to the origin before any shift.
#[derive(Default)]
pub(crate) struct Origin(pub DVec3);

impl Feature for Origin {
    type State = DVec3;

    fn state(&self) -> DVec3 {
        self.0
    }

    fn restore(_: &mut Bodies, state: &DVec3) -> Self {
        Self(*state)
    }

    fn shift_origin(&mut self, to: Vec3) {
        self.0 += to.as_dvec3();
    }

    fn validate(state: &DVec3) -> Result<(), Invalid> {
        if state.abs().cmplt(DVec3::splat(1e30)).all() { Ok(()) } else { Err(Invalid::new("origin", "must be finite")) }
    }
}
