//! What the solver needs to hold a group of jointed bodies: enough iterations, and enough inertia.

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::lower;
use crate::bodies::{Bodies, Id, JointRecord};
use crate::{JointKind, LockedAxes};

/// Dynamic bodies that joints connect.
pub(super) struct Group {
    pub members: Vec<Id>,
    /// Each joint at any of them, once for each end that is a member.
    pub joints: Vec<Id>,
    /// Whether it hangs on something that does not give way.
    is_anchored: bool,
}

/// Limbs whose masses are within this ratio need no more iterations than equal ones, while they hang on nothing. So
/// does a link whose inertia about its anchor is within this ratio of that about its centre.
const EASY_RATIO: f32 = 16.0;

/// No body has more than this ratio of inertia about a pivot to that about its centre.
const HARDEST_RATIO: f32 = 100.0;

/// In metres, from one centre to the next.
const SHORT_LINK: f32 = 0.25;

impl Group {
    /// Adds its members to `seen`.
    pub fn around(bodies: &Bodies, body: Id, seen: &mut FxHashSet<Id>) -> Self {
        let mut group = Self { members: vec![body], joints: Vec::new(), is_anchored: false };
        seen.insert(body);
        let mut next = 0;
        while let Some(&member) = group.members.get(next) {
            next += 1;
            bodies.joints_of(member, |joint| {
                let Some(record) = bodies[joint].parts.joint.as_deref() else { return };
                group.joints.push(joint);
                for end in lower::dynamic_bodies(bodies, record) {
                    group.is_anchored |= end.is_none();
                    group.members.extend(end.filter(|&other| seen.insert(other)));
                }
            });
        }
        group
    }

    pub fn iterations(&self, bodies: &Bodies) -> u32 {
        let records = self.joints.iter().filter_map(|&joint| bodies[joint].parts.joint.as_deref());
        let factors = records.flat_map(|record| {
            let for_place = if self.is_anchored {
                for_length(bodies, record).max(for_mount(bodies, record))
            } else {
                for_friction(record)
            };
            [self.for_masses(bodies, record), for_levers(bodies, record), for_drive(bodies, record), for_place]
        });
        ((bodies.settings().solver.joint_iterations as f32 * factors.fold(1.0, f32::max)).ceil() as u32).min(255)
    }

    /// A light body passes on little of a heavy one's load in each iteration.
    fn for_masses(&self, bodies: &Bodies, record: &JointRecord) -> f32 {
        let [Some(a), Some(b)] = lower::dynamic_masses(bodies, record) else { return 1.0 };
        let (ratio, joint) = (a.max(b) / a.min(b), &record.joint);
        let bends = joint.kind == JointKind::Ball || (joint.kind == JointKind::Hinge && joint.limits.is_some());
        // Only square roots are rounded alike on every machine.
        let root = ratio.sqrt();
        match (self.is_anchored, bends && joint.motor_speed.is_none()) {
            (true, _) => (root * root.sqrt().sqrt()).min(16.0),
            (false, true) => root.min(ratio / EASY_RATIO).min(16.0),
            (false, false) => root.min(16.0),
        }
    }
}

/// The dynamic body at each end of a bound joint, and the way from its centre of mass to its anchor.
fn levers(bodies: &Bodies, record: &JointRecord) -> [Option<(Id, Vec3)>; 2] {
    let ends = [Some(record.a), record.b];
    std::array::from_fn(|side| {
        let (end, frame) = (ends[side]?, record.binding?.frames[side]);
        let body = bodies.body_of(end);
        let (centre, ..) = bodies[body].dynamic().and(bodies[body].actor.as_ref())?.inertia();
        Some((body, (bodies.pose_in_body(end) * frame).position - centre))
    })
}

fn turns(record: &JointRecord) -> bool {
    matches!(record.joint.kind, JointKind::Ball | JointKind::Hinge | JointKind::Generic)
}

/// For each kilogram. A body that turns much more easily about its centre than about a far pivot gains energy at any
/// count of iterations, so the arm that holds it is taken to have a little of its mass.
pub(super) fn least_moment(bodies: &Bodies, body: Id) -> f32 {
    let mut longest = 0.0_f32;
    bodies.joints_of(body, |joint| {
        let records = bodies[joint].parts.joint.as_deref().filter(|record| turns(record));
        for (_, lever) in
            records.into_iter().flat_map(|record| levers(bodies, record)).flatten().filter(|end| end.0 == body)
        {
            longest = longest.max(lever.length_squared());
        }
    });
    // A short arm swings faster, and can take less.
    longest / (HARDEST_RATIO * longest.sqrt().clamp(0.16, 1.0))
}

/// A small body on a far pivot, or between two far anchors, swings about its centre very quickly when they pull on it.
fn for_levers(bodies: &Bodies, record: &JointRecord) -> f32 {
    let ratio = |(body, lever): (Id, Vec3)| {
        let swings = turns(record) || (record.joint.kind != JointKind::Fixed && bodies.joint_count(body) > 1);
        let own = bodies[body].dynamic().filter(|_| swings)?;
        let (.., moments) = bodies[body].actor.as_ref()?.inertia();
        // Its moments about locked axes are not its own.
        let moment = if own.lock == LockedAxes::NONE { moments.max_element() } else { moments.min_element() };
        let is_raised = moment <= 1.001 * bodies[body].least_moment * own.total_mass;
        Some(if is_raised { HARDEST_RATIO } else { own.total_mass * lever.length_squared() / moment })
    };
    let hardest = levers(bodies, record).into_iter().flatten().filter_map(ratio).fold(0.0, f32::max);
    hardest / EASY_RATIO * (60.0 * bodies.dt()).max(1.0).powi(2)
}

/// A mount that is much easier to turn than the arm on it gives way to a motor, and its own joints must take that back.
fn for_mount(bodies: &Bodies, record: &JointRecord) -> f32 {
    let [Some(a), Some(b)] = levers(bodies, record) else { return 1.0 };
    let moments = |(body, lever): (Id, Vec3)| {
        let own = bodies[body].actor.as_ref()?.inertia().2.max_element();
        Some((own, own + bodies[body].dynamic()?.total_mass * lever.length_squared()))
    };
    let is_driven = turns(record) && (record.joint.motor_target.is_some() || record.joint.motor_speed.is_some());
    match (moments(a).filter(|_| is_driven), moments(b)) {
        (Some(a), Some(b)) => (2.0 * (a.1 / b.0).max(b.1 / a.0)).sqrt().min(16.0),
        _ => 1.0,
    }
}

/// A hanging link sags by a part of what it would fall in a step, which shows if it is short.
fn for_length(bodies: &Bodies, record: &JointRecord) -> f32 {
    let [Some((_, a)), Some((_, b))] = levers(bodies, record) else { return 1.0 };
    match record.joint.kind {
        JointKind::Ball | JointKind::Hinge => {
            ((SHORT_LINK / (a.length() + b.length())).sqrt() * 60.0 * bodies.dt()).min(4.0)
        }
        _ => 1.0,
    }
}

/// Limbs that have friction come to rest as props, so their joints bear the weight that limp ones lay on the ground.
fn for_friction(record: &JointRecord) -> f32 {
    if record.joint.friction > 0.0 { 2.0 } else { 1.0 }
}

/// A thin limb turns so easily about its length that it passes on little of its neighbour's torque in each iteration.
fn for_drive(bodies: &Bodies, record: &JointRecord) -> f32 {
    let moments = |body: Option<Id>| Some(bodies[body?].actor.as_ref()?.inertia().2);
    match record.joint.motor_rotation.map(|_| lower::dynamic_bodies(bodies, record).map(moments)) {
        Some([Some(a), Some(b)]) => (a.max(b).max_element() / a.min(b).min_element() / EASY_RATIO).sqrt().min(4.0),
        _ => 1.0,
    }
}
