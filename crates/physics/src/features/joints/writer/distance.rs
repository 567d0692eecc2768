//! The rows of a rod, a rope or a spring.

use glam::Vec3;

use super::RowWriter;
use crate::features::joints::geometry::{MAX_ERROR, closing_speed};
use crate::features::joints::model::{Distance, DistanceKind, Drive, Spring};
use crate::px::RowType;

impl RowWriter<'_, '_> {
    /// Writes all the rows of a distance joint.
    pub fn distance(&mut self, joint: &Distance) {
        let separation = self.geometry.points[0] - self.geometry.points[1];
        let direction = separation.normalize_or(Vec3::X);
        let stretch = separation.length() - joint.length;
        let is_spring = matches!(joint.kind, DistanceKind::Spring(_));
        if stretch > MAX_ERROR.max(0.5 * joint.length) && !is_spring {
            self.stop_swing(direction);
        }
        match joint.kind {
            DistanceKind::Rod { softness } => self.rod(direction, stretch, softness),
            DistanceKind::Rope { softness } => {
                self.rope(direction, stretch, softness);
                if joint.min_length > 0.0 {
                    self.limit(self.geometry.linear_row(direction), separation.length() - joint.min_length);
                }
            }
            DistanceKind::Spring(spring) => self.distance_spring(separation, direction, joint.length, spring),
        }
    }

    /// Makes a badly torn joint close in a straight line.
    /// A body that could swing while it was reeled in would swing ever faster.
    fn stop_swing(&mut self, direction: Vec3) {
        for sideways in <[Vec3; 2]>::from(direction.any_orthonormal_pair()) {
            self.rows.push(self.geometry.linear_row(sideways), 0.0, RowType::Lock { speed: 0.0 });
        }
    }

    fn rod(&mut self, direction: Vec3, stretch: f32, softness: Option<Spring>) {
        let row = self.geometry.linear_row(direction);
        if stretch.abs() > MAX_ERROR {
            let speed = closing_speed(stretch.abs(), self.dt).copysign(-stretch);
            self.rows.push(row, 0.0, RowType::Lock { speed });
        } else if let Some(Spring { stiffness, damping }) = softness {
            let impulse_range = [f32::MIN, f32::MAX];
            self.rows.push(row, stretch, RowType::Spring { stiffness, damping, speed: 0.0, impulse_range });
        } else {
            self.rows.push(row, stretch, RowType::Lock { speed: 0.0 });
        }
    }

    fn rope(&mut self, direction: Vec3, stretch: f32, softness: Option<Spring>) {
        let row = self.geometry.linear_row(-direction);
        match softness {
            Some(Spring { stiffness, damping }) if stretch <= MAX_ERROR => {
                self.rows.push(row, -stretch, RowType::SoftLimit { stiffness, damping });
            }
            _ => self.limit(row, -stretch),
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
