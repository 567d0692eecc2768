//! Makes a row independent of a joint's locks, so that the solver converges on it at once.

use super::model::End;
use crate::Transform;
use crate::px::Jacobian;

/// The masses and world-space inertias of a joint's two bodies.
pub(super) struct PairInertia<'a> {
    pub ends: &'a [End; 2],
    /// Each body's centre of mass and principal axes, in world space.
    pub centres: &'a [Transform; 2],
}

impl PairInertia<'_> {
    /// `J₁ M⁻¹ J₂ᵀ`: how much the velocity of one row changes for each unit of impulse on the other.
    /// Of a row with itself, that is the reciprocal of its effective mass.
    pub fn coupling(&self, first: &Jacobian, second: &Jacobian) -> f32 {
        let angular = |side: usize| {
            let to_local = self.centres[side].rotation.conjugate();
            let inverse_moments = self.ends[side].inverse_moments;
            (to_local * first.angular[side]).dot(inverse_moments * (to_local * second.angular[side]))
        };
        let inverse_mass = self.ends[0].inverse_mass + self.ends[1].inverse_mass;
        first.linear.dot(second.linear) * inverse_mass + angular(0) + angular(1)
    }
}

/// The rows of a joint's locked axes, made orthogonal to each other by Gram-Schmidt under the bodies' inertia.
///
/// The solver takes one row at a time. A torque at a hinge first rotates a door about its centre of mass, and the
/// locks then undo most of that, so a limit or a motor converges slowly. A row that is orthogonal to the locks already
/// includes their reaction, and is exact after one iteration.
#[derive(Default)]
pub(super) struct LockedRows {
    rows: [LockedRow; 6],
    count: usize,
}

#[derive(Clone, Copy, Default)]
struct LockedRow {
    jacobian: Jacobian,
    effective_mass: f32,
}

impl LockedRows {
    /// Adds a lock, unless it cannot move either body.
    pub fn add(&mut self, inertia: &PairInertia, row: Jacobian) {
        let jacobian = self.orthogonalize(inertia, row);
        let effective_mass = inertia.coupling(&jacobian, &jacobian).recip();
        if effective_mass.is_finite() {
            self.rows[self.count] = LockedRow { jacobian, effective_mass };
            self.count += 1;
        }
    }

    /// The row plus the locks' reaction to it. An impulse on the result leaves the velocity of every lock as it was.
    pub fn orthogonalize(&self, inertia: &PairInertia, mut row: Jacobian) -> Jacobian {
        for lock in &self.rows[..self.count] {
            let reaction = inertia.coupling(&row, &lock.jacobian) * lock.effective_mass;
            row.linear -= lock.jacobian.linear * reaction;
            row.angular = [0, 1].map(|side| row.angular[side] - lock.jacobian.angular[side] * reaction);
        }
        row
    }
}
