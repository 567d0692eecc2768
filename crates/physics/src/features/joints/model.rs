//! A joint as plain numbers: all that its equations are written from.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::bodies::Pose;
use crate::px::Jacobian;
use crate::{Freedom, Transform};

pub(super) struct Model {
    pub ends: [End; 2],
    pub form: Form,
    /// From the joint's own frames to those of its form.
    pub turn: Quat,
    /// Whether all but its locks are a constraint of their own. See [`Locks`].
    pub split: bool,
    pub dt: f32,
    pub company: Company,
    pub memory: Memory,
    /// How far `a` will move against `b` in this step, along and about the world's axes, if nothing acts on them.
    /// Only the joints that need it keep it up.
    pub drift: [Vec3; 2],
}

#[derive(Clone, Copy)]
pub(super) struct End {
    /// The joint's frame, from the centre of mass and the principal axes.
    pub frame: Transform,
    /// For what never moves, the frame is in world space.
    pub is_in_world: bool,
    /// Zero for what the joint cannot move.
    pub inverse_mass: f32,
    pub inverse_moments: Vec3,
}

/// What a joint's springs must know of its group.
#[derive(Clone, Copy, Default)]
pub(super) struct Company {
    /// The most joints that either of its moving bodies has.
    pub crowd: f32,
    /// The part of the solver's iterations that take time. TGS lets a spring act in its velocity iterations too.
    pub timed: f32,
}

/// What a joint carries from one step to the next.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Memory {
    /// The offset that its friction, or a motor at zero speed, holds it at. To hold only its speed would let it creep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grip: Option<Pose>,
    /// Its last twist, if its limits are so wide that an angle past one could be taken for one past the other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twist: Option<f32>,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Distance(Distance),
    SixAxes(SixAxes),
}

#[derive(Clone, Copy)]
pub(super) struct Distance {
    pub length: f32,
    pub law: DistanceLaw,
}

#[derive(Clone, Copy)]
pub(super) enum DistanceLaw {
    /// With a `give`, a stiffness and a damping, it is not quite hard.
    Rod {
        give: Option<[f32; 2]>,
    },
    Rope {
        give: Option<[f32; 2]>,
    },
    Spring {
        stiffness: f32,
        damping: f32,
    },
}

/// What the frame in `a` may do in the frame in `b`.
#[derive(Clone, Copy)]
pub(super) struct SixAxes {
    /// For each coordinate of an `Offset`.
    pub axes: [Freedom; 6],
    /// How far X may swing about Y and about Z.
    pub cone: Option<[f32; 2]>,
    pub drive: Drive,
    pub friction: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Drive {
    pub axis: usize,
    pub target: Option<f32>,
    pub speed: Option<f32>,
    pub rotation: Option<Quat>,
    pub stiffness: f32,
    pub damping: f32,
    pub force: f32,
}

impl Drive {
    /// The speed of a motor that only its force holds back.
    pub fn hard_speed(&self) -> Option<f32> {
        self.speed.filter(|_| self.target.is_none() && self.damping == 0.0)
    }

    pub fn is_on(&self) -> bool {
        self.target.is_some() || self.speed.is_some() || self.rotation.is_some()
    }
}

impl SixAxes {
    /// Whether all that it does is to hold two points together.
    pub fn is_pivot(&self) -> bool {
        let (locked, free) = (Freedom::Locked, Freedom::Free);
        let is_idle = self.cone.is_none() && !self.drive.is_on() && self.friction == 0.0;
        is_idle && self.axes == [locked, locked, locked, free, free, free]
    }

    pub fn is_locked(&self, axis: usize) -> bool {
        matches!(self.axes[axis], Freedom::Locked)
    }

    pub fn limits(&self, axis: usize) -> Option<[f32; 2]> {
        if let Freedom::Limited(limits) = self.axes[axis] { Some(limits) } else { None }
    }

    /// How far a shift is from any that it allows.
    #[inline]
    pub fn excess(&self, shift: Vec3) -> Vec3 {
        Vec3::from([0, 1, 2].map(|axis| match self.axes[axis] {
            Freedom::Locked => shift[axis],
            Freedom::Free => 0.0,
            Freedom::Limited([low, high]) => shift[axis] - shift[axis].max(low).min(high),
        }))
    }

    /// The angle that its twist is measured within half a turn of.
    pub fn twist_near(&self, memory: &Memory) -> f32 {
        let Some([low, high]) = self.limits(3) else { return 0.0 };
        let middle = low.midpoint(high);
        memory.twist.map_or(middle, |last| middle.midpoint(last.max(low).min(high)))
    }

    /// The motor's speed, slowed so that a step from `at` ends within the limits. A strong one would push through.
    pub fn eased(&self, speed: f32, at: f32, dt: f32) -> f32 {
        self.limits(self.drive.axis).map_or(speed, |[low, high]| speed.max((low - at) / dt).min((high - at) / dt))
    }
}

/// The two bodies' answer to an impulse.
pub(super) struct Inertia<'a> {
    pub ends: &'a [End; 2],
    pub centres: &'a [Transform; 2],
}

impl Inertia<'_> {
    /// How much the speed of one quantity changes for each unit of impulse on another.
    pub fn coupling(&self, one: &Jacobian, other: &Jacobian) -> f32 {
        let turning = |side: usize| {
            let (back, moments) = (self.centres[side].rotation.conjugate(), self.ends[side].inverse_moments);
            (back * one.angular[side]).dot(moments * (back * other.angular[side]))
        };
        one.linear.dot(other.linear) * (self.ends[0].inverse_mass + self.ends[1].inverse_mass) + turning(0) + turning(1)
    }
}

/// A joint's locked directions, made independent of each other.
///
/// The solver takes one row at a time. A torque at a hinge turns a door about its centre, the locks then take most of
/// that back, and so a limit or a motor converges slowly. A row that already holds the locks' answer is exact at once.
#[derive(Default)]
pub(super) struct Locks {
    /// Each with the reciprocal of its coupling with itself.
    rows: [(Jacobian, f32); 6],
    count: usize,
}

impl Locks {
    pub fn add(&mut self, inertia: &Inertia, row: Jacobian) {
        let row = self.answered(inertia, row);
        let mass = inertia.coupling(&row, &row).recip();
        if mass.is_finite() {
            self.rows[self.count] = (row, mass);
            self.count += 1;
        }
    }

    /// The row, with the impulses that the locks answer it with.
    pub fn answered(&self, inertia: &Inertia, mut row: Jacobian) -> Jacobian {
        for (lock, mass) in &self.rows[..self.count] {
            let share = inertia.coupling(&row, lock) * mass;
            row.linear -= lock.linear * share;
            row.angular = [0, 1].map(|side| row.angular[side] - lock.angular[side] * share);
        }
        row
    }
}
