//! Writes the rows of a joint that are not locks. This file has the limit, motor and spring rows that all joints use.

mod distance;
mod six_axes;

use super::geometry::{JointGeometry, closing_speed};
use super::locked_rows::LockedRows;
use super::model::Drive;
use crate::limits;
use crate::px::{Jacobian, RowType, Rows, UNBOUNDED_IMPULSE};
use crate::tuning::joints::{MAX_ANGULAR_ERROR, MAX_ERROR, MAX_UNDAMPED_STIFFNESS, MIN_STIFF_DAMPING};

pub(super) struct RowWriter<'a, 'b> {
    geometry: &'a JointGeometry<'a>,
    /// The locks to make each row orthogonal to. Only the second part of a split joint has them.
    locks: Option<&'a LockedRows>,
    rows: &'a mut Rows<'b>,
    /// The length of a step, in seconds.
    dt: f32,
}

impl<'a, 'b> RowWriter<'a, 'b> {
    pub fn new(geometry: &'a JointGeometry<'a>, locks: Option<&'a LockedRows>, rows: &'a mut Rows<'b>) -> Self {
        Self { geometry, locks, rows, dt: geometry.model.dt }
    }

    /// The row, made orthogonal to the locks if this writer has any.
    #[inline]
    fn orthogonalized(&self, row: Jacobian) -> Jacobian {
        match self.locks {
            // It is marked as angular, or TGS would replace its angular terms with those of a plain force.
            Some(locks) => Jacobian { is_angular: true, ..locks.orthogonalize(&self.geometry.inertia, row) },
            None => row,
        }
    }

    /// Writes a one-sided limit. `slack` is the distance or angle that is left, and is negative past the limit.
    fn limit(&mut self, row: Jacobian, slack: f32) {
        let is_torn = slack < if row.is_angular { -MAX_ANGULAR_ERROR } else { -MAX_ERROR };
        let row = self.orthogonalized(row);
        if is_torn {
            let speed = closing_speed(-slack, self.dt);
            self.rows.push(row, 0.0, RowType::Motor { speed, impulse_range: [0.0, f32::MAX] });
        } else {
            self.rows.push(row, slack, RowType::Limit { speed: 0.0 });
        }
    }

    /// Writes a row that keeps `speed` and removes `error`, with at most `max_force`.
    fn motor(&mut self, row: Jacobian, error: f32, speed: f32, max_force: f32) {
        let impulse_range = [-max_force * self.dt, max_force * self.dt];
        self.rows.push(self.orthogonalized(row), error, RowType::Motor { speed, impulse_range });
    }

    /// Writes a spring: an explicit one where that is stable, and an implicit one otherwise.
    fn spring(&mut self, row: Jacobian, error: f32, drive: &Drive) {
        let row = self.orthogonalized(row);
        let drive = &self.force_drive(&row, drive);
        if !self.try_explicit_spring(row, error, drive) {
            self.implicit_spring(row, error, drive);
        }
    }

    /// The drive with its stiffness and damping as forces. One by acceleration is scaled by the row's effective mass.
    fn force_drive(&self, row: &Jacobian, drive: &Drive) -> Drive {
        if !drive.by_acceleration {
            return *drive;
        }
        let mass = self.geometry.inertia.coupling(row, row).recip();
        let scaled = |gain: f32| if mass.is_finite() { (gain * mass).min(limits::FORCE) } else { 0.0 };
        Drive { stiffness: scaled(drive.stiffness), damping: scaled(drive.damping), by_acceleration: false, ..*drive }
    }

    /// Applies a spring's whole impulse at the start of the step, as gravity's is. Such a spring keeps its energy,
    /// where the solver's own springs gain or lose some.
    ///
    /// Returns false and writes nothing if that would be unstable, or would take more than the drive's greatest force.
    fn try_explicit_spring(&mut self, row: Jacobian, error: f32, drive: &Drive) -> bool {
        let group = self.geometry.model.group;
        let dt = self.dt;
        let force = -drive.stiffness * error;
        // The springs on one body add up, so each must leave room for the others.
        let is_unstable = self.squared_frequency(&row, drive.stiffness, force) * group.max_joint_count * dt * dt > 1.0;
        if is_unstable || force.abs() > drive.max_force {
            return false;
        }
        self.rows.push(row, 0.0, RowType::Motor { speed: 0.0, impulse_range: [force * dt; 2] });
        if drive.damping > 0.0 {
            let damper = RowType::Spring {
                stiffness: 0.0,
                damping: drive.damping * group.substep_fraction,
                speed: drive.speed.unwrap_or(0.0),
                // The damper may use what the spring has left of the greatest force.
                impulse_range: [-drive.max_force, drive.max_force].map(|bound| (bound - force) * dt),
            };
            self.rows.push(row, 0.0, damper);
        }
        true
    }

    /// An upper estimate of `ω²` for a spring on `row` that now pulls with `force`.
    fn squared_frequency(&self, row: &Jacobian, stiffness: f32, force: f32) -> f32 {
        let JointGeometry { model, inertia, points, .. } = self.geometry;
        // A pull on the end of a lever also acts as a spring, which rotates the lever into line with the pull.
        let lever_over_inertia = |side: usize| {
            points[side].distance(inertia.centres[side].position) * model.ends[side].inverse_moments.max_element()
        };
        let of_levers = match self.locks {
            None => force.abs() * row.linear.length() * (lever_over_inertia(0) + lever_over_inertia(1)),
            Some(_) => 0.0,
        };
        stiffness * inertia.coupling(row, row) + of_levers
    }

    /// Writes one of the solver's own springs.
    fn implicit_spring(&mut self, row: Jacobian, error: f32, drive: &Drive) {
        let Drive { mut stiffness, mut damping, max_force, .. } = *drive;
        let dt = self.dt;
        let is_very_stiff = stiffness * dt * dt * self.geometry.inertia.coupling(&row, &row) > MAX_UNDAMPED_STIFFNESS;
        if is_very_stiff && drive.speed.is_none() {
            damping = damping.max(MIN_STIFF_DAMPING * stiffness * dt);
        }

        // Whatever also acts in the velocity iterations is weakened to make up for that.
        let substep_fraction = self.geometry.model.group.substep_fraction;
        let max_impulse = max_force * dt;
        damping *= substep_fraction;
        if max_impulse < UNBOUNDED_IMPULSE {
            stiffness *= substep_fraction;
        }

        let speed = drive.speed.unwrap_or(0.0);
        let impulse_range = [-max_impulse, max_impulse];
        self.rows.push(row, error, RowType::Spring { stiffness, damping, speed, impulse_range });
    }
}
