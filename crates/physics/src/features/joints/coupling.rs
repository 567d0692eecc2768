//! The geometry of a coupling: which bodies it acts on, and how their motions change its two joints.

use glam::Vec3;

use super::equations::JointLoad;
use super::lower;
use super::machines::Term;
use super::model::SpatialVector;
use super::relative_pose::RelativePose;
use super::turns::Turns;
use crate::bodies::{Bodies, Id, JointRecord};
use crate::tuning::joints::MIN_COUPLING_INDEPENDENCE;
use crate::{Invalid, JointKind};

/// One of a coupling's two joints, as it stands now.
pub(super) struct Axle {
    joint: Id,
    /// The bodies of its ends `a` and `b`. `None` is the world.
    bodies: [Option<Id>; 2],
    is_slider: bool,
    anchor: Vec3,
    axis: Vec3,
    /// How far the frame in `a` is along the axis, in metres.
    travel: f32,
}

impl Axle {
    /// `None` unless the node has a hinge or a slider that is bound, and whose ends are in the simulation.
    fn of(bodies: &Bodies, joint: Id) -> Option<Self> {
        let record = bodies[joint].parts.joint.as_deref().filter(|record| record.joint.kind.can_be_coupled())?;
        let is_active = lower::are_ends_placed(bodies, record) && !bodies.has_disabled_end(record);
        let binding = record.binding.as_ref().filter(|_| is_active)?;
        let relative = RelativePose::of(lower::world_frames(bodies, record, binding));
        Some(Self {
            joint,
            bodies: [Some(record.a), record.b].map(|end| Some(bodies.body_of(end?))),
            is_slider: record.joint.kind == JointKind::Slider,
            anchor: relative.frames[0].position,
            axis: relative.to_world(Vec3::X),
            travel: relative.translation.x,
        })
    }

    /// The two joints of a coupling.
    pub fn pair(bodies: &Bodies, coupling: &JointRecord) -> Option<[Self; 2]> {
        Some([Self::of(bodies, coupling.a)?, Self::of(bodies, coupling.b?)?])
    }

    /// In metres, or in radians with all the turns.
    pub fn position(&self, turns: &Turns) -> f64 {
        if self.is_slider { self.travel.into() } else { turns.twist(self.joint).unwrap_or(0.0) }
    }

    /// A unit force along the axis, or a unit torque about it.
    pub fn unit_load(&self) -> JointLoad {
        JointLoad::unit(self.axis, self.is_slider)
    }

    /// The body that the joint moves: a dynamic one that is not also on the `other` joint, and `a` if both are.
    fn moving_part(&self, bodies: &Bodies, other: &Self) -> Option<Id> {
        let rank = |&body: &Id| (bodies[body].dynamic().is_none(), other.bodies.contains(&Some(body)));
        self.bodies.into_iter().flatten().min_by_key(rank)
    }

    /// The terms of the joint's two bodies in the rate of `factor` times its position.
    fn terms(&self, bodies: &Bodies, factor: f32) -> [Option<Term>; 2] {
        let JointLoad { force, torque } = self.unit_load();
        let wrench = SpatialVector { linear: force, angular: torque };
        let term = |side: usize, factor: f32| Some(Term::new(bodies, self.bodies[side]?, wrench * factor, self.anchor));
        [term(0, factor), term(1, -factor)]
    }

    /// The velocity at `point` of the body `part` relative to the joint's other body, for a unit of the joint's speed.
    fn motion_of(&self, part: Id, point: Vec3) -> SpatialVector {
        let motion = if self.is_slider {
            SpatialVector { linear: self.axis, angular: Vec3::ZERO }
        } else {
            SpatialVector { linear: self.axis.cross(point - self.anchor), angular: self.axis }
        };
        motion * if self.bodies[0] == Some(part) { 1.0 } else { -1.0 }
    }

    /// The joint's other body.
    fn carrier_of(&self, part: Id) -> Option<Id> {
        self.bodies[usize::from(self.bodies[0] == Some(part))]
    }
}

/// Why a coupling has no effect, if an end is not a hinge or a slider.
pub(super) fn fault(bodies: &Bodies, coupling: &JointRecord) -> Option<Invalid> {
    let is_good = |end: Id| bodies[end].parts.joint.as_deref().is_some_and(|record| record.joint.kind.can_be_coupled());
    let ends = [("a", Some(coupling.a)), ("b", coupling.b)];
    let (key, _) = ends.into_iter().find(|&(_, end)| !end.is_some_and(is_good))?;
    Some(Invalid::new(key, "must be the entity of a hinge or a slider"))
}

/// The body that each joint of a coupling moves.
pub(super) fn moving_parts(bodies: &Bodies, coupling: &JointRecord) -> [Option<Id>; 2] {
    let Some([a, b]) = Axle::pair(bodies, coupling) else { return [None; 2] };
    let parts = [a.moving_part(bodies, &b), b.moving_part(bodies, &a)];
    // Both joints can move one body, as those of a screw in a fixed nut do.
    if parts[0] == parts[1] { [parts[0], None] } else { parts }
}

/// The terms in the rate of the position of the first joint minus `ratio` times that of the second.
pub(super) fn terms(bodies: &Bodies, [a, b]: &[Axle; 2], ratio: f32) -> [Option<Term>; 4] {
    if let Some([first, second]) = meshing_terms(bodies, a, b, ratio) {
        return [Some(first), Some(second), None, None];
    }
    let [first, second] = a.terms(bodies, 1.0);
    let [third, fourth] = b.terms(bodies, -ratio);
    [first, second, third, fourth]
}

/// The terms for two parts on one dynamic carrier, as the gears of a vehicle are.
///
/// A constraint has only two bodies. So the parts push on each other, as teeth do, and their joints pass the reaction
/// to the carrier. `None` if there is no such carrier, or if no such push exists since the parts move on one axis.
fn meshing_terms(bodies: &Bodies, a: &Axle, b: &Axle, ratio: f32) -> Option<[Term; 2]> {
    let parts = [a.moving_part(bodies, b)?, b.moving_part(bodies, a)?];
    let carrier = a.carrier_of(parts[0]).filter(|&carrier| Some(carrier) == b.carrier_of(parts[1]))?;
    bodies[carrier].dynamic()?;

    // Spins are scaled by a length, so that they compare with velocities.
    let point = bodies[parts[0]].centre().midpoint(bodies[parts[1]].centre());
    let length = bodies[parts[0]].size.radius.min(bodies[parts[1]].size.radius);
    let scaled = |vector: SpatialVector| SpatialVector { angular: vector.angular * length, ..vector };
    let motion_a = scaled(a.motion_of(parts[0], point));
    let motion_b = scaled(b.motion_of(parts[1], point));

    // This is the least wrench that does one unit of work in the first motion, and `ratio` units in the second.
    let [aa, ab, bb] = [motion_a.dot(motion_a), motion_a.dot(motion_b), motion_b.dot(motion_b)];
    let determinant = aa * bb - ab * ab;
    if determinant <= MIN_COUPLING_INDEPENDENCE * aa * bb {
        return None;
    }
    let wrench = scaled((motion_a * (bb - ratio * ab) + motion_b * (ratio * aa - ab)) * determinant.recip());
    Some([Term::new(bodies, parts[0], wrench, point), Term::new(bodies, parts[1], wrench * -1.0, point)])
}
