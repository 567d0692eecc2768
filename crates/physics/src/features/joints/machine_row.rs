//! The one solver row of a coupling or a pulley.

use glam::Vec3;

use super::equations::JointLoad;
use super::geometry::closing_speed;
use super::model::SpatialVector;
use crate::px::{Jacobian, PartResult, RowType, Rows};
use crate::tuning::joints::MAX_ERROR;

/// An equation for one quantity, which each of two bodies changes in its own way. All is in world axes.
#[derive(Clone, Copy, Default)]
pub(super) struct MachineRow {
    /// How the quantity changes with the velocity of each body's centre of mass, and with its spin.
    pub gradients: [SpatialVector; 2],
    /// The quantity at the start of the step.
    pub value: f32,
    /// The rate at which the two bodies are to change it.
    pub speed: f32,
    /// Whether the quantity may be above zero, as the slack of a rope may.
    pub is_one_sided: bool,
    /// The load to report for each unit of the row's force.
    pub unit_load: JointLoad,
}

impl MachineRow {
    /// `max_loads` is the most force and torque that the joint may report.
    pub fn write(&self, dt: f32, max_loads: [f32; 2], rows: &mut Rows<'_>) {
        let by_force = max_loads[0] / self.unit_load.force.length();
        let by_torque = max_loads[1] / self.unit_load.torque.length();
        rows.max_impulses = [by_force.min(by_torque) * dt; 2];
        let [first, second] = self.gradients;
        let row = Jacobian { linear: first.linear, angular: [first.angular, -second.angular], is_angular: true };
        let mut push = |value, row_type| rows.push_unequal(row, -second.linear, value, row_type);
        let speed = self.speed;
        if !self.is_one_sided {
            push(self.value, RowType::Lock { speed });
        } else if self.value < -MAX_ERROR {
            push(0.0, RowType::Motor { speed: speed + closing_speed(-self.value, dt), impulse_range: [0.0, f32::MAX] });
        } else {
            push(self.value, RowType::Limit { speed });
        }
    }

    /// The load that the row bore, from what it put on its first body.
    pub fn load(&self, result: &PartResult) -> JointLoad {
        let first = self.gradients[0];
        let force = SpatialVector { linear: result.force, angular: result.torque }.dot(first) / first.dot(first);
        JointLoad { force: self.unit_load.force * force, torque: self.unit_load.torque * force }
    }
}

impl JointLoad {
    /// The size of the load, as a multiple of a `unit` load of length one.
    pub fn along(&self, unit: &Self) -> f32 {
        self.force.dot(unit.force) + self.torque.dot(unit.torque)
    }

    /// A force along `direction` if `is_linear`, and otherwise a torque about it.
    pub fn unit(direction: Vec3, is_linear: bool) -> Self {
        if is_linear {
            Self { force: direction, torque: Vec3::ZERO }
        } else {
            Self { force: Vec3::ZERO, torque: direction }
        }
    }
}
