use glam::Quat;

use crate::Invalid;
use crate::components::extra::Extra;
use crate::components::table::{Repair, Table, row};
use crate::rules::Rule;

table! {
    /// Gives a child of a [`Vehicle`](crate::Vehicle) the pose of one of its wheels in each step, for drawing.
    ///
    /// The child keeps its scale. It is not moved if it, or a descendant, has a collider or a body.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct FollowWheel as _follower, built by FollowWheel;

    /// The index of the wheel in [`Vehicle::wheels`](crate::Vehicle::wheels).
    pub index: u32 = 0 => { row: row("Wheel") }
    /// The rotation that brings the wheel model's axle onto the X axis.
    pub rotation: Quat = Quat::IDENTITY => { with: with_rotation(Quat), rule: UNIT_ROTATION, row: row("Rotation") }
}

const UNIT_ROTATION: Rule<Quat> = Rule::new(|rotation| (rotation.length_squared() - 1.0).abs() < 0.1, "of unit length");

impl FollowWheel {
    /// Follows the wheel `index`, with a model whose axle lies along X.
    pub fn new(index: u32) -> Self {
        Self { index, ..Self::blank() }
    }

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }
}

impl Extra for FollowWheel {
    type Edit = Self;
}
