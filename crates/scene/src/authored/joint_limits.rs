//! Reads the limits of a glTF joint, and finds the kind of joint that has those limits.
//!
//! The six axes are numbered from 0: translation along X, Y and Z, then rotation about X, Y and Z.

use serde_json::Value;
use topple_physics::limits::FORCE;

use super::json::{number, strength};
use crate::import::{index, list};

/// The number of the first linear axis.
const LINEAR: usize = 0;
/// The number of the first angular axis.
pub(super) const ANGULAR: usize = 3;

/// A lower and an upper limit, in metres or radians.
pub(super) type Range = [f32; 2];
pub(super) const LOCKED: Option<Range> = Some([0.0; 2]);

/// The motion that a joint allows its connected node, relative to the node that has the joint.
#[derive(Default)]
pub(super) struct JointLimits {
    /// The limit on each axis. `None` is free.
    pub axes: [Option<Range>; 6],
    /// A limit on the three linear axes together.
    pub distance: Option<Distance>,
    pub cone: Option<Cone>,
    /// A soft limit, other than `distance`, has been made hard.
    pub is_made_hard: bool,
    /// A round limit on several axes together has been replaced by a separate limit on each.
    pub is_made_square: bool,
    /// The minimum of a round limit, other than `distance`, has been left out.
    pub has_lost_minimum: bool,
}

/// A limit on the distance between the two frames, in metres.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    pub min: f32,
    pub max: f32,
    /// Present if the limit is soft.
    pub spring: Option<Spring>,
}

/// A limit on two angular axes together.
#[derive(Clone, Copy)]
pub(super) struct Cone {
    /// The third angular axis, which is the cone's own: 0, 1 or 2.
    twist_axis: usize,
    /// In radians.
    pub half_angle: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Spring {
    pub stiffness: f32,
    pub damping: f32,
}

/// The scene joint that represents a glTF joint.
pub(super) struct JointType {
    /// The value of the `type` key.
    pub name: &'static str,
    /// The axis that the joint rotates about or slides along.
    pub main_axis: usize,
}

impl JointLimits {
    /// Reads limit objects. `keys` are the keys of a limit's lower and upper value, and `defaults` their defaults.
    pub fn read<'a>(objects: impl Iterator<Item = &'a Value>, keys: [&str; 2], defaults: Range) -> Self {
        let mut limits = Self::default();
        for object in objects {
            let low = number(&object[keys[0]]).unwrap_or(defaults[0]);
            let high = number(&object[keys[1]]).unwrap_or(defaults[1]);
            if low > high || (low.is_infinite() && high.is_infinite()) {
                continue;
            }
            let stiffness = number(&object["stiffness"]).filter(|&stiffness| stiffness > 0.0 && stiffness <= FORCE);
            let spring = stiffness.map(|stiffness| Spring { stiffness, damping: strength(&object["damping"]) });
            for (key, first_axis) in [("linearAxes", LINEAR), ("angularAxes", ANGULAR)] {
                let is_listed = |&axis: &usize| list(&object[key]).iter().any(|item| index(item) == Some(axis));
                let axes: Vec<usize> = (0..3).filter(is_listed).collect();
                limits.add(first_axis, &axes, [low, high], spring);
            }
        }
        limits
    }

    /// Adds one limit on the given axes together. `axes` count from `first_axis`.
    fn add(&mut self, first_axis: usize, axes: &[usize], [low, high]: Range, spring: Option<Spring>) {
        match *axes {
            [] => return,
            [axis] => self.axes[first_axis + axis] = Some([low, high]),
            _ if high == 0.0 => {
                for axis in axes {
                    self.axes[first_axis + axis] = LOCKED;
                }
            }
            [_, _, _] if first_axis == LINEAR => {
                self.distance = Some(Distance { min: low.max(0.0), max: high, spring });
                return;
            }
            [a, b] if first_axis == ANGULAR => self.cone = Some(Cone { twist_axis: 3 - a - b, half_angle: high }),
            _ => self.make_square(axes.iter().map(|axis| first_axis + axis), high),
        }
        self.is_made_hard |= spring.is_some();
        self.has_lost_minimum |= axes.len() > 1 && low > 0.0;
    }

    /// Approximates a round limit by limiting each of its axes to ±`radius`, unless the axis has a limit already.
    fn make_square(&mut self, axes: impl Iterator<Item = usize>, radius: f32) {
        self.is_made_square = true;
        for axis in axes {
            self.axes[axis].get_or_insert([-radius, radius]);
        }
    }

    /// Whether anything but the distance is limited.
    pub fn has_axis_limits(&self) -> bool {
        self.cone.is_some() || self.axes.iter().any(Option::is_some)
    }

    /// Chooses the type of joint for all but the distance. If only a generic joint will do, this makes a cone square.
    pub fn choose_type(&mut self) -> JointType {
        if let Some(exact) = self.exact_type() {
            return exact;
        }
        if let Some(cone) = self.cone {
            self.make_square((ANGULAR..6).filter(|&axis| axis != ANGULAR + cone.twist_axis), cone.half_angle);
        }
        // Only the twist axis can make a full turn, so the angular axis with the widest range becomes the twist axis.
        let width = |axis: &usize| self.axes[*axis].map_or(f32::INFINITY, |[low, high]| high - low);
        let widest = (ANGULAR..6).rev().max_by(|a, b| width(a).total_cmp(&width(b)));
        JointType { name: "generic", main_axis: widest.unwrap_or(ANGULAR) }
    }

    /// The type of joint, other than generic, that has these limits.
    fn exact_type(&self) -> Option<JointType> {
        let are_free = |axes: &[Option<Range>]| axes.iter().all(Option::is_none);
        let swings_freely =
            |cone: Cone| (0..3).all(|axis| axis == cone.twist_axis || self.axes[ANGULAR + axis].is_none());
        let linear = self.unlocked_axes(LINEAR);
        let angular = self.unlocked_axes(ANGULAR);
        let (name, main_axis) = match (&linear[..], &angular[..], self.cone) {
            ([], [], _) => ("fixed", ANGULAR),
            ([], &[axis], None) => ("hinge", ANGULAR + axis),
            ([], _, Some(cone)) if swings_freely(cone) => ("ball", ANGULAR + cone.twist_axis),
            ([], _, None) if are_free(&self.axes[ANGULAR..]) => ("ball", ANGULAR),
            (&[axis], [], _) => ("slider", axis),
            _ => return None,
        };
        Some(JointType { name, main_axis })
    }

    /// Which of the three axes from `first_axis` on are not locked, each as 0, 1 or 2.
    fn unlocked_axes(&self, first_axis: usize) -> Vec<usize> {
        (0..3).filter(|axis| self.axes[first_axis + axis] != LOCKED).collect()
    }
}
