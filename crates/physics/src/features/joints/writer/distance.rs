//! The rows of a rod, a rope or a spring.

use glam::Vec3;

use super::RowWriter;
use crate::features::joints::geometry::{closing_speed, swing_shortening};
use crate::features::joints::model::{Distance, DistanceKind, Drive, Spring};
use crate::px::RowType;
use crate::tuning::joints::{CHAIN_RECOVERY, MAX_ERROR, SIDEWAYS_MARGIN, VIBRATION_DAMPING};

impl RowWriter<'_, '_> {
    /// Writes all the rows of a distance joint.
    pub fn distance(&mut self, joint: &Distance) {
        let separation = self.geometry.points[0] - self.geometry.points[1];
        let direction = separation.normalize_or(Vec3::X);
        if let DistanceKind::Spring(spring) = joint.kind {
            return self.distance_spring(separation, direction, joint.length, spring);
        }
        let model = self.geometry.model;
        let stretch = separation.length() - (joint.length - model.pull.payout);
        let mut change = model.pull.payout;
        let is_rod = matches!(joint.kind, DistanceKind::Rod);
        if stretch > MAX_ERROR.max(0.5 * joint.length) {
            self.stop_swing(direction);
        } else {
            if is_rod || model.pull.is_taut {
                let motion = model.predicted_motion.linear + model.pull.fall;
                change -= swing_shortening(direction, joint.length, motion);
            }
            self.steady_sideways(direction, joint.length);
        }
        if is_rod {
            self.rod(direction, stretch, change / self.dt);
        } else {
            self.rope(direction, stretch, change / self.dt);
            if joint.min_length > 0.0 {
                self.limit(self.geometry.linear_row(direction), separation.length() - joint.min_length);
            }
        }
    }

    /// Makes a badly torn joint close in a straight line.
    /// A body that could swing while it was reeled in would swing ever faster.
    fn stop_swing(&mut self, direction: Vec3) {
        for sideways in <[Vec3; 2]>::from(direction.any_orthonormal_pair()) {
            self.rows.push(self.geometry.linear_row(sideways), 0.0, RowType::Lock { speed: 0.0 });
        }
    }

    fn rod(&mut self, direction: Vec3, stretch: f32, speed: f32) {
        let row = self.geometry.linear_row(direction);
        if stretch.abs() > MAX_ERROR {
            let speed = closing_speed(stretch.abs(), self.dt).copysign(-stretch) + speed;
            self.rows.push(row, 0.0, RowType::Lock { speed });
        } else {
            self.rows.push(row, self.to_take_up(stretch), RowType::Lock { speed });
        }
    }

    fn rope(&mut self, direction: Vec3, stretch: f32, speed: f32) {
        let row = self.geometry.linear_row(-direction);
        if stretch > MAX_ERROR {
            let speed = closing_speed(stretch, self.dt) - speed;
            self.rows.push(row, 0.0, RowType::Motor { speed, impulse_range: [0.0, f32::MAX] });
        } else {
            self.rows.push(row, -self.to_take_up(stretch).min(stretch), RowType::Limit { speed: -speed });
        }
    }

    /// How much of an error in the length the solver is asked to remove in this step.
    fn to_take_up(&self, error: f32) -> f32 {
        let is_in_chain = self.geometry.model.group.max_joint_count > 1.0;
        if is_in_chain { CHAIN_RECOVERY * error } else { error }
    }

    /// Keeps a light link under a heavy load from zigzagging.
    ///
    /// Tension pulls a link back into line like a spring of tension ÷ length. A row's direction is fixed through the
    /// step, so the solver applies that pull a step late, and a link that is too light for it overshoots ever further.
    /// These rows resist a change of its sideways velocity, as the missing inertia would, and damp its vibration.
    fn steady_sideways(&mut self, direction: Vec3, length: f32) {
        let model = self.geometry.model;
        let (Some(tension), Some(sway)) = (model.memory.tension, model.memory.sway) else { return };
        let needed_mass = SIDEWAYS_MARGIN * tension / length * self.dt * self.dt;
        let missing_mass = needed_mass - (model.ends[0].inverse_mass + model.ends[1].inverse_mass).recip();
        if !(missing_mass > 0.0 && missing_mass.is_finite()) {
            return;
        }
        let velocity = (model.predicted_motion.linear / self.dt).lerp(sway, VIBRATION_DAMPING);
        for sideways in <[Vec3; 2]>::from(direction.any_orthonormal_pair()) {
            let damper = RowType::Spring {
                stiffness: 0.0,
                damping: missing_mass / self.dt,
                speed: velocity.dot(sideways),
                impulse_range: [f32::MIN, f32::MAX],
            };
            self.rows.push(self.geometry.linear_row(sideways), 0.0, damper);
        }
    }

    fn distance_spring(&mut self, separation: Vec3, direction: Vec3, length: f32, spring: Spring) {
        let geometry = self.geometry;
        let Spring { stiffness, damping } = spring;
        let drive = Drive {
            axis: 0,
            target: None,
            speed: None,
            rotation: None,
            stiffness,
            damping,
            max_force: f32::MAX,
            by_acceleration: false,
        };
        if self.try_explicit_spring(geometry.linear_row(direction), separation.length() - length, &drive) {
            return;
        }
        // A row's direction is fixed through the step. Any but the direction at mid-step would feed energy to a swing.
        let half_step = (0.5 * geometry.model.predicted_motion.linear).clamp_length_max(0.5 * separation.length());
        let direction = (separation + half_step).normalize_or(direction);
        self.implicit_spring(geometry.linear_row(direction), separation.dot(direction) - length, &drive);
    }
}
