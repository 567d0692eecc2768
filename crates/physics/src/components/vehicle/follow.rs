use glam::Quat;

use crate::Invalid;
use crate::components::extra::Extra;
use crate::components::table::{Repair, Table, row};
use crate::rules::Rule;

table! {
    /// Gives a child of a [`Vehicle`](crate::Vehicle) the pose of one of its wheels in each step, for drawing.
    ///
    /// It keeps its scale. A child that has a collider or a body, or holds one, is left where it is.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct FollowWheel as _follower, built by FollowWheel;

    /// Which wheel, from 0.
    pub index: u32 = 0 => { row: row("Wheel") }
    /// Turns a model so that its axle lies along X.
    pub rotation: Quat = Quat::IDENTITY => { with: with_rotation(Quat), rule: TURN, row: row("Rotation") }
}

const TURN: Rule<Quat> = Rule::new(|turn| (turn.length_squared() - 1.0).abs() < 0.1, "of unit length");

impl FollowWheel {
    /// For a model whose axle lies along X.
    pub fn new(index: u32) -> Self {
        Self { index, ..Self::blank() }
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }
}

impl Extra for FollowWheel {
    type Edit = Self;
}
