//! How many iterations the solver needs for a group of jointed bodies.

use rustc_hash::FxHashSet;

use super::lower;
use crate::JointKind;
use crate::bodies::{Bodies, Id, JointRecord};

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
                for end in lower::moving(bodies, record) {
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
            let for_place = if self.is_anchored { for_length(bodies, record) } else { for_friction(record) };
            [self.for_masses(bodies, record), for_levers(bodies, record), for_drive(bodies, record), for_place]
        });
        ((bodies.settings().solver.joint_iterations as f32 * factors.fold(1.0, f32::max)).ceil() as u32).min(255)
    }

    /// A light body passes on little of a heavy one's load in each iteration.
    fn for_masses(&self, bodies: &Bodies, record: &JointRecord) -> f32 {
        let [Some(a), Some(b)] = lower::masses(bodies, record) else { return 1.0 };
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

/// A small body between two far anchors swings about its centre very quickly when they pull on it.
fn for_levers(bodies: &Bodies, record: &JointRecord) -> f32 {
    let Some(binding) = record.binding.filter(|_| record.joint.kind != JointKind::Fixed) else { return 1.0 };
    let ratio = |(end, side): (Id, usize)| {
        let (body, mut count) = (bodies.body_of(end), 0);
        bodies.joints_of(body, |_| count += 1);
        let mass = bodies[body].dynamic().filter(|_| count > 1)?.total_mass;
        let (centre, _, moments) = bodies[body].actor.as_ref()?.inertia();
        let lever = (bodies.in_owner(end) * binding.frames[side]).position - centre;
        Some(mass * lever.length_squared() / moments.max_element())
    };
    record.ends().zip(0..).filter_map(ratio).fold(0.0, f32::max) / EASY_RATIO * (60.0 * bodies.dt()).max(1.0).powi(2)
}

/// A hanging link sags by a part of what it would fall in a step, which shows if it is short.
fn for_length(bodies: &Bodies, record: &JointRecord) -> f32 {
    let ([Some(a), Some(b)], Some(binding)) = (lower::moving(bodies, record), record.binding) else { return 1.0 };
    let lever = |(end, side): (Id, usize)| {
        let centre = bodies[[a, b][side]].actor.as_ref().map_or(glam::Vec3::ZERO, |actor| actor.inertia().0);
        (bodies.in_owner(end) * binding.frames[side]).position.distance(centre)
    };
    match record.joint.kind {
        JointKind::Ball | JointKind::Hinge => {
            ((SHORT_LINK / record.ends().zip(0..).map(lever).sum::<f32>()).sqrt() * 60.0 * bodies.dt()).min(4.0)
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
    match record.joint.motor_rotation.map(|_| lower::moving(bodies, record).map(moments)) {
        Some([Some(a), Some(b)]) => (a.max(b).max_element() / a.min(b).min_element() / EASY_RATIO).sqrt().min(4.0),
        _ => 1.0,
    }
}
