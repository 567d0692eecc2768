//! The equations of a constraint, each of which acts in one direction.

use glam::Vec3;
use physx_sys::{Px1DConstraint, Px1DConstraintFlags, PxConstraintSolveHint};

use super::convert::px_vec;

/// How a quantity changes with the motion of two bodies: `linear · (v₀ − v₁) + angular[0] · ω₀ − angular[1] · ω₁`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Jacobian {
    pub linear: Vec3,
    pub angular: [Vec3; 2],
    /// If not, it is a force at the constraint's points, and TGS works out `angular` anew as the bodies turn.
    pub turns: bool,
}

/// An impulse above this is no bound.
pub(crate) const BOUNDLESS: f32 = 1e20;

/// What the solver does with a quantity. An impulse is the total of a step.
#[derive(Clone, Copy)]
pub(crate) enum Law {
    /// It goes to zero, beside changing at `speed`. A constraint may have three of these that turn, and three others.
    Lock { speed: f32 },
    /// It stays at or above zero.
    Limit,
    /// As a lock, within the impulses.
    Motor { speed: f32, impulse: [f32; 2] },
    /// Its damping acts in the velocity iterations too, and so does its stiffness if its impulse has a bound.
    Spring { stiffness: f32, damping: f32, speed: f32, impulse: [f32; 2] },
    /// As a spring that acts only below zero.
    SoftLimit { stiffness: f32, damping: f32 },
}

pub(crate) struct Rows<'a> {
    /// Blank, with no bounds on their impulses.
    room: &'a mut [Px1DConstraint],
    count: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(room: &'a mut [Px1DConstraint]) -> Self {
        Self { room, count: 0 }
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// `value` is the quantity at the start of the step. There is room for 19 rows, and any more are dropped.
    #[inline]
    pub fn push(&mut self, jacobian: Jacobian, value: f32, law: Law) {
        let Some(row) = self.room.get_mut(self.count) else { return };
        self.count += 1;
        (row.linear0, row.linear1) = (px_vec(jacobian.linear), px_vec(jacobian.linear));
        [row.angular0, row.angular1] = jacobian.angular.map(px_vec);
        row.geometricError = value;
        let mut flags = Px1DConstraintFlags::OutputForce;
        flags.set(Px1DConstraintFlags::AngularConstraint, jacobian.turns);
        match law {
            Law::Lock { speed } => (row.velocityTarget, row.solveHint) = (speed, PxConstraintSolveHint::Equality as _),
            Law::Limit => (row.minImpulse, row.solveHint) = (0.0, PxConstraintSolveHint::Inequality as _),
            Law::Motor { speed, impulse } | Law::Spring { speed, impulse, .. } => {
                (row.velocityTarget, [row.minImpulse, row.maxImpulse]) = (speed, impulse);
            }
            Law::SoftLimit { .. } => row.minImpulse = 0.0,
        }
        if let Law::Spring { stiffness, damping, .. } | Law::SoftLimit { stiffness, damping } = law {
            flags |= Px1DConstraintFlags::Spring;
            (row.mods.spring.stiffness, row.mods.spring.damping) = (stiffness, damping);
        }
        // Or the velocity iterations would stop the bodies short of a limit, or damp a spring that is at its bound.
        let keeps_error = match law {
            Law::Limit | Law::SoftLimit { .. } => value > 0.0,
            Law::Spring { impulse, .. } => impulse[1] < BOUNDLESS,
            _ => false,
        };
        flags.set(Px1DConstraintFlags::Keepbias, keeps_error);
        row.flags = flags.bits();
    }
}
