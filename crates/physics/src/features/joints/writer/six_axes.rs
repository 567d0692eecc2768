//! The limits, motor and friction of a six-axis joint.

use glam::{Quat, Vec2, Vec3};

use super::RowWriter;
use crate::Freedom;
use crate::features::joints::geometry::angular_row;
use crate::features::joints::model::{Drive, SixAxes, SpatialVector};
use crate::features::joints::relative_pose::{TWIST, is_linear};
use crate::px::Jacobian;
use crate::tuning::joints::MAX_ANGULAR_SPEED;

/// The lower or the upper side of a limit.
#[derive(Clone, Copy)]
struct LimitSide {
    /// It points away from the limit.
    row: Jacobian,
    /// The distance or angle that is left.
    slack: f32,
}

impl RowWriter<'_, '_> {
    /// Writes the rows for the axes that are not locked.
    /// The far side of each limit comes last, since it is the least missed if the constraint runs out of rows.
    pub fn unlocked_axes(&mut self, joint: &SixAxes) {
        let mut far_sides = [None; 6];
        for (axis, far_side) in far_sides.iter_mut().enumerate() {
            let Some([near, far]) = self.limit_sides(joint, axis) else { continue };
            self.limit(near.row, near.slack);
            if is_linear(axis) || far.slack < MAX_ANGULAR_SPEED * self.dt {
                *far_side = Some(far);
            }
        }
        if let Some(half_angles) = joint.cone {
            self.cone(half_angles.into());
        }
        if let Some(target) = joint.drive.rotation {
            self.rotation_drive(joint, target);
        }
        if joint.drive.is_on() && !joint.is_locked(joint.drive.axis) {
            self.axis_drive(joint);
        }
        if joint.friction > 0.0 {
            self.friction(joint);
        }
        for far in far_sides.into_iter().flatten() {
            self.limit(far.row, far.slack);
        }
    }

    /// The two sides of an axis's limits, the nearer one first. `None` if the axis is not limited.
    fn limit_sides(&self, joint: &SixAxes, axis: usize) -> Option<[LimitSide; 2]> {
        let [low, high] = joint.limits(axis)?;
        let position = self.geometry.coordinate(joint, axis);
        let row = self.geometry.axis_row(axis);
        let reversed = Jacobian { linear: -row.linear, angular: row.angular.map(|term| -term), ..row };
        let lower = LimitSide { row, slack: position - low };
        let upper = LimitSide { row: reversed, slack: high - position };
        Some(if lower.slack > upper.slack { [upper, lower] } else { [lower, upper] })
    }

    /// Keeps the swing within an ellipse, whose half-angles are about Y and about Z.
    /// Each row is a tangent of the ellipse, so no two of them contradict each other.
    fn cone(&mut self, half_angles: Vec2) {
        let swing = self.geometry.relative.swing();
        if (swing / half_angles).length() > 1e-3 {
            self.cone_tangent(half_angles, swing, nearest_normal(half_angles, swing));
        }

        // Within one step the swing could cross a narrow cone, or slide along a flat one and out at its tip.
        let narrow = 0.25 * MAX_ANGULAR_SPEED * self.dt;
        for axis in 0..2 {
            let outward = Vec2::AXES[axis] * swing[axis].signum();
            if half_angles[axis] < narrow || half_angles[axis] > 2.0 * half_angles[1 - axis] {
                self.cone_tangent(half_angles, swing, outward);
            }
            if half_angles[axis] < narrow {
                self.cone_tangent(half_angles, swing, -outward);
            }
        }
    }

    /// Keeps the swing behind the tangent of the ellipse that has this outward `normal`.
    fn cone_tangent(&mut self, half_angles: Vec2, swing: Vec2, normal: Vec2) {
        let row = angular_row(-self.geometry.relative.swing_gradient(swing, normal));
        self.limit(row, (half_angles * normal).length() - swing.dot(normal));
    }

    /// Pulls the whole relative rotation towards `target`.
    fn rotation_drive(&mut self, joint: &SixAxes, target: Quat) {
        let relative = &self.geometry.relative;
        let drive = Drive { speed: None, ..self.boosted(&joint.drive) };
        let error = relative.to_world(relative.rotation_from(target));
        let main_direction = if drive.max_force < f32::MAX { error } else { Vec3::ZERO };
        for direction in self.free_rotation_axes(joint, main_direction) {
            self.spring(angular_row(direction), error.dot(direction), &drive);
        }
    }

    /// Drives one coordinate towards the motor's target, or at the motor's speed.
    fn axis_drive(&mut self, joint: &SixAxes) {
        let geometry = self.geometry;
        let drive = &joint.drive;
        let axis = drive.axis;
        if let Some(target) = drive.target {
            let error = joint.target_error(geometry.coordinate(joint, axis), target);
            self.spring(geometry.axis_row(axis), error, &self.boosted(drive));
        } else if let Some(speed) = drive.hard_speed() {
            let speed = joint.speed_within_limits(speed, geometry.coordinate(joint, axis), self.dt);
            // At zero speed the motor is a brake, and holds its position.
            let error =
                if speed == 0.0 { self.slip().part_for(axis).dot(geometry.relative.gradient(axis)) } else { 0.0 };
            self.motor(geometry.axis_row(axis), error, speed, drive.max_force);
        } else if drive.speed.is_some() {
            let row = self.orthogonalized(geometry.axis_row(axis));
            let damper = Drive { stiffness: 0.0, ..self.force_drive(&row, drive) };
            self.implicit_spring(row, 0.0, &damper);
        }
    }

    /// The drive with the stiffness at which the solver gives its true force.
    fn boosted(&self, drive: &Drive) -> Drive {
        Drive { stiffness: drive.stiffness * self.geometry.model.memory.boost.unwrap_or(1.0), ..*drive }
    }

    /// Writes friction as a weak brake on each axis that is not locked.
    fn friction(&mut self, joint: &SixAxes) {
        let geometry = self.geometry;
        let slip = self.slip();
        let motion = geometry.model.predicted_motion;
        let frame_in_b = geometry.relative.frames[1].rotation;
        for direction in free_directions(&joint.axes[..TWIST], frame_in_b, slip.linear + motion.linear) {
            self.motor(geometry.linear_row(direction), slip.linear.dot(direction), 0.0, joint.friction);
        }
        for direction in self.free_rotation_axes(joint, slip.angular + motion.angular) {
            self.motor(angular_row(direction), slip.angular.dot(direction), 0.0, joint.friction);
        }
    }

    /// How far the joint has moved from the pose at which friction or a brake holds it, in world axes.
    fn slip(&self) -> SpatialVector {
        self.geometry.model.memory.slip(&self.geometry.relative)
    }

    /// The [`free_directions`] of rotation.
    fn free_rotation_axes(&self, joint: &SixAxes, main_direction: Vec3) -> impl Iterator<Item = Vec3> + use<> {
        // The frame in `a` is preferred. It is usually near that body's principal axes, so its rows hardly couple.
        let side = if joint.is_locked(TWIST) { 1 } else { 0 };
        free_directions(&joint.axes[TWIST..], self.geometry.relative.frames[side].rotation, main_direction)
    }
}

/// The outward normal of an ellipse at its point that is nearest to `point`.
fn nearest_normal(half_axes: Vec2, point: Vec2) -> Vec2 {
    if half_axes.x == half_axes.y {
        return point.normalize_or(Vec2::X);
    }
    // In the first quadrant, the rim is at `half_axes * direction`. Each round takes the ellipse for its circle of
    // curvature there, and moves to the nearest point of that circle.
    let target = point.abs();
    let focal = half_axes.x * half_axes.x - half_axes.y * half_axes.y;
    let mut direction = Vec2::splat(std::f32::consts::FRAC_1_SQRT_2);
    for _ in 0..4 {
        let centre = Vec2::new(focal, -focal) * direction * direction * direction / half_axes;
        let radius = (half_axes * direction).distance(centre);
        let on_circle = centre + (target - centre).normalize_or_zero() * radius;
        direction = (on_circle / half_axes).clamp(Vec2::ZERO, Vec2::ONE).normalize_or(direction);
    }
    (direction / half_axes).normalize_or(Vec2::X).copysign(point)
}

/// The world directions of those of a frame's three axes that are not locked.
///
/// If none is locked and `main_direction` is not zero, the first direction is along that instead. One row then takes
/// nearly all the load, so the bound on each row's force is also a bound on their sum.
fn free_directions(axes: &[Freedom], frame: Quat, main_direction: Vec3) -> impl Iterator<Item = Vec3> + use<> {
    let is_free = [0, 1, 2].map(|axis| axes[axis] != Freedom::Locked);
    let directions = match main_direction.try_normalize() {
        Some(first) if is_free == [true; 3] => {
            let (second, third) = first.any_orthonormal_pair();
            [first, second, third]
        }
        _ => Vec3::AXES.map(|axis| frame * axis),
    };
    (0..3).filter(move |&axis| is_free[axis]).map(move |axis| directions[axis])
}
