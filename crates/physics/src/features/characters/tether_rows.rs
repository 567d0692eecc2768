//! Reduces a joint on a character to rows, each of which holds it along one direction.
//!
//! A character does not tilt. So a joint that would let it rotate about a pivot lets its centre swing about that pivot.

use glam::Vec3;

use crate::tuning::characters::MIN_SWING_RADIUS;
use crate::{Freedom, Joint, JointKind, Transform};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowKind {
    /// It only pulls the character back, against `outward`.
    Limit,
    Rigid,
    Spring,
}

/// One direction in which a joint holds a character, in world space.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub kind: RowKind,
    /// The point of the far end at which the row acts.
    pub far_anchor: Vec3,
    /// The unit direction in which `stretch` grows.
    pub outward: Vec3,
    /// How far the character is past where the row holds it, in metres.
    pub stretch: f32,
    /// The distance from `far_anchor`, if that is what the row keeps. `None` if it keeps the character to a plane.
    pub radius: Option<f32>,
    /// Of a pulley: the motion of the far end that lets out one metre of rope. Any other row has `outward` for this.
    pub redirected: Option<Vec3>,
}

/// The rows of one joint: at most two for each axis.
pub(super) type Rows = [[Option<Row>; 2]; 3];

/// How a joint lies at the start of a step, in world space.
pub(super) struct Ends {
    /// The joint's frame on the character.
    pub own: Transform,
    pub far: Transform,
    /// The character's centre.
    pub centre: Vec3,
    /// Whether the character is the joint's `a`.
    pub is_a: bool,
}

impl Row {
    /// A row that keeps `point` at `length` from `far_anchor`. `None` if the two are at one place.
    fn radial(kind: RowKind, far_anchor: Vec3, point: Vec3, length: f32) -> Option<Self> {
        let span = point - far_anchor;
        let radius = span.length();
        let outward = span.try_normalize()?;
        Some(Self { kind, far_anchor, outward, stretch: radius - length, radius: Some(radius), redirected: None })
    }

    /// The far end's velocity as the character feels it, which for a pulley is along the character's side of the rope.
    pub fn felt_velocity(&self, far_velocity: Vec3) -> Vec3 {
        self.redirected.map_or(far_velocity, |direction| self.outward * direction.dot(far_velocity))
    }

    /// The opposite of what the far end gets for an `impulse` on the character.
    pub fn passed_impulse(&self, impulse: Vec3) -> Vec3 {
        self.redirected.map_or(impulse, |direction| direction * self.outward.dot(impulse))
    }
}

/// The rows of a joint. `length` is that of a rope, a rod, a spring or a pulley.
pub(super) fn rows(joint: &Joint, length: f32, ends: &Ends) -> Rows {
    let kind = match joint.kind {
        JointKind::Rope => RowKind::Limit,
        JointKind::Rod => RowKind::Rigid,
        JointKind::Spring => RowKind::Spring,
        JointKind::Pulley => return [[pulley_row(joint, length, ends), None], [None; 2], [None; 2]],
        _ => return pivot_rows(joint, ends),
    };
    let radial = |length: f32| Row::radial(kind, ends.far.position, ends.own.position, length);
    let has_min_length = kind == RowKind::Limit && joint.min_length > 0.0;
    let nearest = radial(joint.min_length.min(length)).filter(|_| has_min_length);
    let pushing = nearest.map(|row| Row { outward: -row.outward, stretch: -row.stretch, radius: None, ..row });
    [[radial(length), pushing], [None; 2], [None; 2]]
}

/// The character hangs from its own wheel, on as much rope as the far end leaves it.
fn pulley_row(joint: &Joint, length: f32, ends: &Ends) -> Option<Row> {
    let (own_wheel, far_wheel) = if ends.is_a { (joint.over_a, joint.over_b) } else { (joint.over_b, joint.over_a) };
    let (own_ratio, far_ratio) = if ends.is_a { (1.0, joint.ratio) } else { (joint.ratio, 1.0) };
    let to_far_wheel = far_wheel - ends.far.position;
    let own_length = (length - far_ratio * to_far_wheel.length()) / own_ratio;
    let row = Row::radial(RowKind::Limit, own_wheel, ends.own.position, own_length.max(0.0))?;
    let redirected = to_far_wheel.normalize_or_zero() * far_ratio / own_ratio;
    Some(Row { far_anchor: ends.far.position, redirected: Some(redirected), ..row })
}

fn pivot_rows(joint: &Joint, ends: &Ends) -> Rows {
    let &Ends { own, far, centre, is_a } = ends;
    // The character's centre in the far frame: where it is, and where it would be with the joint at zero.
    let actual = far.rotation.inverse() * (centre - far.position);
    let at_zero = own.rotation.inverse() * (centre - own.position);
    let freedoms = joint.freedoms().to_array();
    let along = |axis: usize| {
        // The joint's travel is that of `a` relative to `b`.
        let sign = if is_a { 1.0 } else { -1.0 };
        let outward = far.rotation * Vec3::AXES[axis] * sign;
        let travel = (actual - at_zero)[axis] * sign;
        let row = |kind, outward, stretch| {
            Some(Row { kind, far_anchor: centre, outward, stretch, radius: None, redirected: None })
        };
        match freedoms[axis] {
            Freedom::Locked => [row(RowKind::Rigid, outward, travel), None],
            Freedom::Limited([low, high]) => {
                [row(RowKind::Limit, outward, travel - high), row(RowKind::Limit, -outward, low - travel)]
            }
            Freedom::Free => [None; 2],
        }
    };

    let has_pivot = freedoms[..3] == [Freedom::Locked; 3];
    let mut rotation_axes = (0..3).filter(|&axis| has_pivot && freedoms[3 + axis] != Freedom::Locked);
    match (rotation_axes.next(), rotation_axes.next()) {
        (Some(_), Some(_)) if at_zero.length() > MIN_SWING_RADIUS => {
            [[Row::radial(RowKind::Rigid, far.position, centre, at_zero.length()), None], [None; 2], [None; 2]]
        }
        (Some(axis), None) if at_zero.reject_from_normalized(Vec3::AXES[axis]).length() > MIN_SWING_RADIUS => {
            let on_axis = far.position + far.rotation * Vec3::AXES[axis] * actual[axis];
            let radius = at_zero.reject_from_normalized(Vec3::AXES[axis]).length();
            [along(axis), [Row::radial(RowKind::Rigid, on_axis, centre, radius), None], [None; 2]]
        }
        _ => [0, 1, 2].map(along),
    }
}
