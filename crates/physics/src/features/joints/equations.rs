//! Answers PhysX's call for a joint's rows, and turns the solver's output into a force and a torque.

use glam::Vec3;

use super::geometry::JointGeometry;
use super::locked_rows::LockedRows;
use super::model::{Model, ModelKind, SixAxes};
use super::relative_pose::is_linear;
use super::writer::RowWriter;
use crate::Transform;
use crate::px::{Equations, PartResult, Pivot, RowType, Rows};
use crate::tuning::joints::{MAX_ERROR, MAX_ORTHOGONAL_ROTATION};

/// What a joint puts on its end `a`, in world axes.
#[derive(Clone, Copy, Default)]
pub(super) struct JointLoad {
    pub force: Vec3,
    /// About the anchor.
    pub torque: Vec3,
}

impl Equations for Model {
    fn pivot(&self) -> Option<Pivot> {
        let is_pivot =
            matches!(&self.kind, ModelKind::SixAxes(joint) if joint.is_pivot()) && self.max_loads[0] == f32::MAX;
        is_pivot.then(|| Pivot { anchors: self.ends.map(|end| end.frame.position), max_error: MAX_ERROR })
    }

    fn write(&self, part: usize, centres: &[Transform; 2], rows: &mut Rows<'_>) -> [Vec3; 2] {
        let geometry = JointGeometry::new(self, centres);
        let max_loads = [self.max_loads[0], if self.caps_torque() { self.max_loads[1] } else { f32::MAX }];
        rows.max_impulses = max_loads.map(|load| load * self.dt);
        match &self.kind {
            ModelKind::Distance(joint) => {
                RowWriter::new(&geometry, None, rows).distance(joint);
                geometry.points
            }
            ModelKind::Machine(row) => {
                row.write(self.dt, self.max_loads, rows);
                centres.map(|centre| centre.position)
            }
            ModelKind::SixAxes(joint) if part == 0 => {
                geometry.for_each_lock(joint, |lock| {
                    rows.push(lock.row, lock.error, RowType::Lock { speed: lock.speed });
                });
                if !self.is_split {
                    RowWriter::new(&geometry, None, rows).unlocked_axes(joint);
                }
                geometry.points
            }
            ModelKind::SixAxes(joint) => {
                // Its rows mix forces and torques, so no cap would fit them.
                rows.max_impulses = [f32::MAX; 2];
                let locks = locks_for_second_part(&geometry, joint);
                RowWriter::new(&geometry, Some(&locks), rows).unlocked_axes(joint);
                // These rows have their levers built in, so their forces act at the centres of mass.
                centres.map(|centre| centre.position)
            }
        }
    }
}

/// The locks that the second part of a split joint makes its rows orthogonal to.
/// There are none while the joint is torn open or spins fast, since their reaction would be wrong.
fn locks_for_second_part(geometry: &JointGeometry, joint: &SixAxes) -> LockedRows {
    let is_too_fast = |speed: f32| speed.abs() * geometry.model.dt > MAX_ORTHOGONAL_ROTATION;
    let spins_fast = !is_linear(joint.drive.axis) && joint.drive.speed.is_some_and(is_too_fast);
    let mut locks = LockedRows::default();
    if !spins_fast && geometry.linear_error.length() <= MAX_ERROR {
        geometry.for_each_lock(joint, |lock| locks.add(&geometry.inertia, lock.row));
    }
    locks
}

impl Model {
    /// The load that one part of the joint put on `a` when it was last solved.
    pub fn load(&self, part: usize, result: &PartResult, is_tgs: bool) -> JointLoad {
        let geometry = JointGeometry::new(self, &result.centres);
        let force_row = geometry.linear_row(result.force);
        let moment_of_force = force_row.angular[0];
        let torque = match &self.kind {
            ModelKind::Distance(_) => Vec3::ZERO,
            ModelKind::Machine(row) => return row.load(result),
            // The reported torque is about the centre of mass.
            ModelKind::SixAxes(_) if part == 1 || !is_tgs => result.torque - moment_of_force,
            // Angular locks that are capped bear the whole torque themselves.
            ModelKind::SixAxes(_) if self.caps_torque() => result.torque,
            // TGS makes the linear rows orthogonal to the angular locks, and does not report those locks' reaction.
            ModelKind::SixAxes(joint) => {
                let mut locks = LockedRows::default();
                geometry.for_each_angular_lock(joint, |lock| locks.add(&geometry.inertia, lock.row));
                result.torque + locks.orthogonalize(&geometry.inertia, force_row).angular[0] - moment_of_force
            }
        };
        let from_anchor = geometry.points[0] - geometry.relative.frames[0].position;
        JointLoad { force: result.force, torque: torque + from_anchor.cross(result.force) }
    }
}
