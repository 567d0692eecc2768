//! Blows on breakable colliders that no contact of PhysX carries, such as those of a wheel.

use glam::Vec3;

use super::{Bodies, Id};

/// A blow that has reached the strength of a breakable collider.
#[derive(Clone, Copy)]
pub(crate) struct Strike {
    pub collider: Id,
    /// The node that gave the blow.
    pub by: Id,
    /// In world space, at the start of the step.
    pub point: Vec3,
}

impl Bodies {
    /// The node that breaks when this collider is struck, and its strength in N·s.
    #[inline]
    pub fn weak_point(&self, collider: Id) -> Option<(Id, f32)> {
        let id = self[collider].attached.as_ref()?.breakable?;
        Some((id, self.get(id)?.parts.breakable.as_ref()?.strength))
    }

    pub fn add_strike(&mut self, strike: Strike) {
        self.stepping.strikes.push(strike);
    }

    /// The strikes of the running step.
    pub fn strikes(&self) -> &[Strike] {
        &self.stepping.strikes
    }
}
