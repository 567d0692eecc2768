//! The rows of a constraint. Each row is an equation for one scalar quantity, such as a distance or an angle.

use glam::Vec3;
use physx_sys::{Px1DConstraint, Px1DConstraintFlags, PxConstraintSolveHint};

use super::convert::px_vec;

/// How a row's quantity changes with the velocities of two bodies:
/// `linear · (v₀ − v₁) + angular[0] · ω₀ − angular[1] · ω₁`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Jacobian {
    pub linear: Vec3,
    pub angular: [Vec3; 2],
    /// Whether TGS takes `angular` as it is given.
    /// If not, the row is a force at the constraint's points, and TGS recomputes `angular` as the bodies rotate.
    pub is_angular: bool,
}

/// A bound on an impulse that is at least this great counts as no bound.
pub(crate) const UNBOUNDED_IMPULSE: f32 = 1e20;

/// What the solver does with a row's quantity. An `impulse_range` is the least and greatest total impulse of a step.
#[derive(Clone, Copy)]
pub(crate) enum RowType {
    /// Drives the quantity to zero, and on top of that changes it at `speed`.
    /// A constraint may have up to three angular locks and three linear ones.
    Lock { speed: f32 },
    /// Keeps the quantity at or above a bound, which starts the step at zero and rises at `speed`.
    Limit { speed: f32 },
    /// Acts as a lock whose impulse is bounded.
    Motor { speed: f32, impulse_range: [f32; 2] },
    /// An implicit spring, which pulls the quantity to zero and damps its rate of change towards `speed`.
    /// The damping also acts in the velocity iterations. So does the stiffness, if the impulse is bounded.
    Spring { stiffness: f32, damping: f32, speed: f32, impulse_range: [f32; 2] },
}

/// Fills in the rows that PhysX has handed to a constraint.
pub(crate) struct Rows<'a> {
    /// The unused rows are blank, with no bounds on their impulses.
    buffer: &'a mut [Px1DConstraint],
    count: usize,
    /// The most impulse for each linear and for each angular row that is pushed from now on, whatever its type.
    pub max_impulses: [f32; 2],
}

impl<'a> Rows<'a> {
    pub(super) fn new(buffer: &'a mut [Px1DConstraint]) -> Self {
        Self { buffer, count: 0, max_impulses: [f32::MAX; 2] }
    }

    /// How many rows have been written.
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Adds a row whose quantity is `value` at the start of the step. There is room for 19, and any more are dropped.
    #[inline(always)]
    pub fn push(&mut self, jacobian: Jacobian, value: f32, row_type: RowType) {
        self.push_unequal(jacobian, jacobian.linear, value, row_type);
    }

    /// Adds a row whose forces on the two bodies need not be equal and opposite, as those of a pulley's rope are not.
    /// `second_linear` takes the place of the Jacobian's `linear` for the second body.
    #[inline(always)]
    pub fn push_unequal(&mut self, jacobian: Jacobian, second_linear: Vec3, value: f32, row_type: RowType) {
        let Some(row) = self.buffer.get_mut(self.count) else { return };
        self.count += 1;
        row.linear0 = px_vec(jacobian.linear);
        row.linear1 = px_vec(second_linear);
        row.angular0 = px_vec(jacobian.angular[0]);
        row.angular1 = px_vec(jacobian.angular[1]);
        row.geometricError = value;

        let mut flags = Px1DConstraintFlags::OutputForce;
        flags.set(Px1DConstraintFlags::AngularConstraint, jacobian.is_angular);
        flags.set(Px1DConstraintFlags::Keepbias, row_type.keeps_bias(value));
        match row_type {
            RowType::Lock { speed } => {
                row.velocityTarget = speed;
                row.solveHint = PxConstraintSolveHint::Equality as _;
            }
            RowType::Limit { speed } => {
                row.velocityTarget = speed;
                row.minImpulse = 0.0;
                row.solveHint = PxConstraintSolveHint::Inequality as _;
            }
            RowType::Motor { speed, impulse_range } | RowType::Spring { speed, impulse_range, .. } => {
                row.velocityTarget = speed;
                row.minImpulse = impulse_range[0];
                row.maxImpulse = impulse_range[1];
            }
        }
        let max_impulse = self.max_impulses[usize::from(jacobian.is_angular)];
        if max_impulse < UNBOUNDED_IMPULSE {
            row.minImpulse = row.minImpulse.clamp(-max_impulse, max_impulse);
            row.maxImpulse = row.maxImpulse.clamp(-max_impulse, max_impulse);
            if jacobian.is_angular && matches!(row_type, RowType::Lock { .. }) {
                // TGS would build the lock's reaction into the linear rows, where this bound could not reach it.
                row.solveHint = PxConstraintSolveHint::None as _;
            }
        }
        if let RowType::Spring { stiffness, damping, .. } = row_type {
            flags |= Px1DConstraintFlags::Spring;
            row.mods.spring.stiffness = stiffness;
            row.mods.spring.damping = damping;
        }
        row.flags = flags.bits();
    }
}

impl RowType {
    /// Whether the velocity iterations must see the row's position error too.
    #[inline]
    fn keeps_bias(self, value: f32) -> bool {
        match self {
            // Without the error, they would stop the bodies short of the limit.
            Self::Limit { .. } => value > 0.0,
            // Without the error, they would damp a spring that is at its bound.
            Self::Spring { impulse_range, .. } => impulse_range[1] < UNBOUNDED_IMPULSE,
            Self::Lock { .. } | Self::Motor { .. } => false,
        }
    }
}
