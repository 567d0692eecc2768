//! Converts the drives of a glTF joint to motors.

use serde_json::Value;
use topple_physics::limits::FORCE;

use super::joint_axes::AxisMapping;
use super::joint_limits::ANGULAR;
use super::json::{number, strength};
use crate::import::index;

/// A spring, a motor or both, on one axis of a joint. Its units are metres and radians.
pub(super) struct Drive {
    /// From 0 to 5.
    pub axis: usize,
    position_target: f32,
    velocity_target: f32,
    stiffness: f32,
    damping: f32,
    /// `None` is unlimited.
    max_force: Option<f32>,
    by_acceleration: bool,
}

impl Drive {
    /// Reads a drive object. `None` if it names no axis, or gives no force.
    pub fn read(object: &Value, is_khr: bool) -> Option<Self> {
        let axis = index(&object["axis"]).filter(|&axis| axis < 3)?;
        let position_target = number(&object["positionTarget"]);
        // In the OMI extension, a drive with no position target is not a spring.
        let is_spring = is_khr || position_target.is_some();
        let drive = Self {
            axis: if object["type"] == "angular" { ANGULAR + axis } else { axis },
            position_target: position_target.unwrap_or(0.0),
            velocity_target: number(&object["velocityTarget"]).unwrap_or(0.0),
            stiffness: if is_spring { strength(&object["stiffness"]) } else { 0.0 },
            damping: strength(&object["damping"]),
            // Exporters write an unlimited force as a negative number, or as the largest float.
            max_force: number(&object["maxForce"]).filter(|force| (0.0..=FORCE).contains(force)),
            by_acceleration: object["mode"] == "acceleration",
        };
        (drive.stiffness > 0.0 || drive.damping > 0.0).then_some(drive)
    }

    /// Adds the motor's keys to those of a `[[joint]]` table.
    pub fn add_keys(&self, keys: &mut Value, mapping: AxisMapping) {
        if keys["type"] == "generic" {
            keys["motor_axis"] = mapping.key(self.axis).into();
        }
        if self.stiffness > 0.0 {
            keys["motor_target"] = mapping.value(self.axis, self.position_target).into();
            keys["motor_stiffness"] = self.stiffness.into();
        }
        if self.damping > 0.0 {
            keys["motor_speed"] = mapping.value(self.axis, self.velocity_target).into();
            keys["motor_damping"] = self.damping.into();
        }
        keys["motor_force"] = self.max_force.into();
        keys["motor_by_acceleration"] = self.by_acceleration.into();
    }
}
