//! A joint's frames, and the freedom of each of their six axes.

use std::f32::consts::{FRAC_PI_4, PI, TAU};

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::table::{Identical, Row, Slot, Unit, Value, row};
use crate::rules::Faults;
use crate::{Transform, limits};

table! {
    /// The pose of a [`Joint`](crate::Joint) in one of its ends. The frame's X axis is the joint's axis.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct JointFrame as frame, built by JointFrame;

    /// The joint's anchor, in the entity's own, scaled space.
    pub position: Vec3 = Vec3::ZERO => { row: row("Position").unit(Unit::METRES) }
    /// The rotation of the frame relative to the entity's own axes.
    pub rotation: Quat = Quat::IDENTITY => { row: row("Rotation") }
}

impl JointFrame {
    /// The entity's own origin and axes.
    pub const IDENTITY: Self = Self::new(Vec3::ZERO, Quat::IDENTITY);

    /// A frame with this position and rotation.
    pub const fn new(position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation }
    }
}

/// Takes the transform's position and rotation, and ignores its scale.
impl From<Transform> for JointFrame {
    fn from(transform: Transform) -> Self {
        Self::new(transform.position, transform.rotation)
    }
}

/// Whether one axis of a generic [`Joint`](crate::Joint) is locked, free or limited.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Freedom {
    /// The distance or angle stays at zero.
    Locked,
    /// The distance or angle may take any value.
    Free,
    /// The distance or angle stays between a low and a high value, in metres or radians.
    Limited([f32; 2]),
}

impl Freedom {
    /// Why the limits are invalid, if they are.
    pub(super) fn fault(self, is_angular: bool) -> Option<String> {
        let Self::Limited([low, high]) = self else { return None };
        let max = if is_angular { 1000.0 * TAU } else { limits::COORDINATE };
        if -max <= low && low <= high && high <= max && high - low <= max {
            return None;
        }
        let max_text = if is_angular { "1,000 turns" } else { "1e7 m" };
        Some(format!("must be a low and then a high value, within {max_text} of zero and of each other"))
    }
}

impl Identical for Freedom {}

impl Value for Freedom {
    fn slot(&mut self) -> Slot<'_> {
        Slot::Freedom(self)
    }

    fn first(_: &Row) -> Self {
        Self::Locked
    }
}

table! {
    /// How a joint's frame in `a` may move relative to its frame in `b`.
    ///
    /// A rotation is split into a twist about X and then a swing of that axis. So the limits of `rot_y` and `rot_z`
    /// must be within half a turn of zero. If only `rot_y` or only `rot_z` may pass a quarter of a turn, the twist is
    /// about that axis instead.
    ///
    /// ```
    /// use topple_physics::{Freedom, JointAxes};
    ///
    /// let piston = JointAxes::LOCKED.with_x(Freedom::Limited([0.0, 0.3])).with_rot_x(Freedom::Free);
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct JointAxes as axes, built by JointAxes, then Self::repair_limits;

    /// Translation along X.
    pub x: Freedom = Freedom::Locked => { with: with_x(Freedom), row: linear_row("X") }
    /// Translation along Y.
    pub y: Freedom = Freedom::Locked => { with: with_y(Freedom), row: linear_row("Y") }
    /// Translation along Z.
    pub z: Freedom = Freedom::Locked => { with: with_z(Freedom), row: linear_row("Z") }
    /// Twist about X.
    pub rot_x: Freedom = Freedom::Locked => { with: with_rot_x(Freedom), row: angular_row("About X") }
    /// Swing about Y.
    pub rot_y: Freedom = Freedom::Locked => { with: with_rot_y(Freedom), row: angular_row("About Y") }
    /// Swing about Z.
    pub rot_z: Freedom = Freedom::Locked => { with: with_rot_z(Freedom), row: angular_row("About Z") }
}

const fn linear_row(label: &'static str) -> Row {
    row(label).unit(Unit::METRES).optional("", 1.0)
}

const fn angular_row(label: &'static str) -> Row {
    row(label).unit(Unit::ANGLE).optional("", FRAC_PI_4)
}

impl JointAxes {
    /// Every axis is locked, as in a fixed joint.
    pub const LOCKED: Self = Self::from_array([Freedom::Locked; 6]);
    /// Every axis is free.
    pub const FREE: Self = Self::from_array([Freedom::Free; 6]);

    /// Takes the six freedoms in the order of [`JointAxis`].
    pub const fn from_array([x, y, z, rot_x, rot_y, rot_z]: [Freedom; 6]) -> Self {
        Self { x, y, z, rot_x, rot_y, rot_z }
    }

    /// The six freedoms in the order of [`JointAxis`].
    pub const fn to_array(self) -> [Freedom; 6] {
        [self.x, self.y, self.z, self.rot_x, self.rot_y, self.rot_z]
    }

    /// Replaces each axis that has invalid limits with that of `last_valid`, and adds a fault for it.
    fn repair_limits(&mut self, last_valid: &Self, faults: &mut Faults) {
        let mut freedoms = self.to_array();
        for (index, key) in ["x", "y", "z", "rot_x", "rot_y", "rot_z"].into_iter().enumerate() {
            let is_angular = index >= JointAxis::RotX as usize;
            let is_swing = index >= JointAxis::RotY as usize;
            let fault = match freedoms[index] {
                Freedom::Limited([low, high]) if is_swing && (low.abs() > PI || high.abs() > PI) => {
                    Some("must be within half a turn of zero".to_owned())
                }
                freedom => freedom.fault(is_angular),
            };
            if let Some(reason) = fault {
                faults.add(&format!("axes.{key}"), reason);
                freedoms[index] = last_valid.to_array()[index];
            }
        }
        *self = Self::from_array(freedoms);
    }
}

choices! {
    /// One of the six axes of a joint's frame.
    pub enum JointAxis {
        /// Translation along X.
        X = "x",
        /// Translation along Y.
        Y = "y",
        /// Translation along Z.
        Z = "z",
        /// Rotation about X.
        RotX = "rot_x",
        /// Rotation about Y.
        RotY = "rot_y",
        /// Rotation about Z.
        RotZ = "rot_z",
    }
}

impl JointAxis {
    /// Whether this is an axis of rotation.
    pub(crate) fn turns(self) -> bool {
        self as usize >= 3
    }
}
