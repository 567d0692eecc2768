//! A joint's frames, and what each of their six axes may do.

use std::f32::consts::{FRAC_PI_4, PI, TAU};

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::table::{Identical, Row, Slot, Unit, Value, row};
use crate::rules::Faults;
use crate::{Transform, limits};

table! {
    /// Where a [`Joint`](crate::Joint) is in one of its ends. Its X is the joint's axis.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct JointFrame as frame, built by JointFrame;

    /// In the entity's own, scaled space.
    pub position: Vec3 = Vec3::ZERO => { row: row("Position").unit(Unit::METRES) }
    /// From the entity's own axes.
    pub rotation: Quat = Quat::IDENTITY => { row: row("Rotation") }
}

impl JointFrame {
    /// The entity's own origin and axes.
    pub const IDENTITY: Self = Self::new(Vec3::ZERO, Quat::IDENTITY);

    /// A frame at a point, turned.
    pub const fn new(position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation }
    }
}

/// The scale is left out.
impl From<Transform> for JointFrame {
    fn from(transform: Transform) -> Self {
        Self::new(transform.position, transform.rotation)
    }
}

/// What one axis of a generic [`Joint`](crate::Joint) may do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Freedom {
    /// It stays at zero.
    Locked,
    /// Anything.
    Free,
    /// It stays between a low and a high value, in metres or radians.
    Limited([f32; 2]),
}

impl Freedom {
    /// What is wrong with its limits, if anything.
    pub(super) fn fault(self, turns: bool) -> Option<String> {
        let Self::Limited([low, high]) = self else { return None };
        let (reach, words) = if turns { (TAU, "a full turn") } else { (limits::COORDINATE, "1e7 m") };
        let fits = -reach <= low && low <= high && high <= reach && high - low <= reach;
        (!fits).then(|| format!("must be a low and then a high value, within {words} of zero and of each other"))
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
    /// What the frame in `a` may do in the frame in `b`. A rotation is taken as a twist about X and then a swing of
    /// that axis, so the limits of `rot_y` and `rot_z` are within half a turn of zero.
    ///
    /// ```
    /// use topple_physics::{Freedom, JointAxes};
    ///
    /// let piston = JointAxes::LOCKED.with_x(Freedom::Limited([0.0, 0.3])).with_rot_x(Freedom::Free);
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct JointAxes as axes, built by JointAxes, then Self::repair_limits;

    /// Moving along X.
    pub x: Freedom = Freedom::Locked => { with: with_x(Freedom), row: along("X") }
    /// Moving along Y.
    pub y: Freedom = Freedom::Locked => { with: with_y(Freedom), row: along("Y") }
    /// Moving along Z.
    pub z: Freedom = Freedom::Locked => { with: with_z(Freedom), row: along("Z") }
    /// Twisting about X.
    pub rot_x: Freedom = Freedom::Locked => { with: with_rot_x(Freedom), row: about("About X") }
    /// Swinging about Y.
    pub rot_y: Freedom = Freedom::Locked => { with: with_rot_y(Freedom), row: about("About Y") }
    /// Swinging about Z.
    pub rot_z: Freedom = Freedom::Locked => { with: with_rot_z(Freedom), row: about("About Z") }
}

const fn along(label: &'static str) -> Row {
    row(label).unit(Unit::METRES).optional("", 1.0)
}

const fn about(label: &'static str) -> Row {
    row(label).unit(Unit::ANGLE).optional("", FRAC_PI_4)
}

impl JointAxes {
    /// As a fixed joint has them.
    pub const LOCKED: Self = Self::from_array([Freedom::Locked; 6]);
    /// Nothing is held.
    pub const FREE: Self = Self::from_array([Freedom::Free; 6]);

    /// In the order of [`JointAxis`].
    pub const fn from_array([x, y, z, rot_x, rot_y, rot_z]: [Freedom; 6]) -> Self {
        Self { x, y, z, rot_x, rot_y, rot_z }
    }

    /// In the order of [`JointAxis`].
    pub const fn to_array(self) -> [Freedom; 6] {
        [self.x, self.y, self.z, self.rot_x, self.rot_y, self.rot_z]
    }

    fn repair_limits(&mut self, good: &Self, faults: &mut Faults) {
        let mut all = self.to_array();
        for (index, key) in ["x", "y", "z", "rot_x", "rot_y", "rot_z"].into_iter().enumerate() {
            let too_wide = |end: f32| index > 3 && end.abs() > PI;
            let wraps = matches!(all[index], Freedom::Limited(ends) if ends.into_iter().any(too_wide));
            let wrap = wraps.then(|| "must be within half a turn of zero".to_owned());
            if let Some(reason) = wrap.or(all[index].fault(index >= 3)) {
                faults.add(&format!("axes.{key}"), reason);
                all[index] = good.to_array()[index];
            }
        }
        *self = Self::from_array(all);
    }
}

choices! {
    /// One of the six axes of a joint's frame.
    pub enum JointAxis {
        /// Along X.
        X = "x",
        /// Along Y.
        Y = "y",
        /// Along Z.
        Z = "z",
        /// About X.
        RotX = "rot_x",
        /// About Y.
        RotY = "rot_y",
        /// About Z.
        RotZ = "rot_z",
    }
}

impl JointAxis {
    pub(crate) fn turns(self) -> bool {
        self as usize >= 3
    }
}
