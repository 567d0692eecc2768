//! The joints that need work before or after each step.

use std::f32::consts::PI;

use glam::Quat;

use super::model::{Distance, DistanceLaw, Form, Memory, SixAxes};
use super::offset::Offset;
use super::{Joints, lower, reading};
use crate::bodies::{Bodies, Id, Pose};
use crate::{Event, Joint};

/// How far a joint may be from its grip, in metres and in radians, before it counts as slipping.
const GIVE: [f32; 2] = [0.002, 0.01];
/// The same under a motor whose force has no limit, which only a teleport should overcome.
const GIVE_OF_BRAKE: [f32; 2] = [0.1, 0.3];

pub(super) fn needs_upkeep(form: &Form) -> bool {
    match form {
        Form::Distance(Distance { law, .. }) => matches!(law, DistanceLaw::Spring { .. }),
        Form::SixAxes(form) => form.friction > 0.0 || form.drive.speed.is_some() || has_wide_limits(form),
    }
}

pub(super) fn can_break(joint: &Joint) -> bool {
    joint.break_force.is_some() || joint.break_torque.is_some()
}

fn has_wide_limits(form: &SixAxes) -> bool {
    form.limits(3).is_some_and(|[low, high]| high - low > 1.25 * PI)
}

fn remember(form: &SixAxes, offset: &Offset, last: &Memory) -> Memory {
    let speed = form.drive.hard_speed();
    let grips = speed.map_or(form.friction > 0.0, |speed| speed == 0.0);
    let [shift, turn] = if speed.is_some() && form.drive.force == f32::MAX { GIVE_OF_BRAKE } else { GIVE };
    let holds = |grip: &Pose| {
        let turned = (offset.turn * Quat::from_array(grip.rotation).conjugate()).xyz().length();
        grip.position.distance(offset.shift) < shift && 2.0 * turned < turn
    };
    let here = Pose { position: offset.shift, rotation: offset.turn.into() };
    Memory {
        grip: grips.then(|| last.grip.filter(holds).unwrap_or(here)),
        twist: has_wide_limits(form).then(|| offset.twist(form.twist_near(last))),
    }
}

impl Joints {
    /// Call it before each step that simulates.
    pub fn prepare(&mut self, bodies: &mut Bodies) {
        self.follow_jumps(bodies);
        for id in &self.lively {
            let (Some(record), Some(constraint)) = (bodies[*id].parts.joint.as_deref(), self.constraints.get_mut(id))
            else {
                continue;
            };
            let (model, ends) = (constraint.joint.equations_mut(), lower::moving(bodies, record));
            let speed = if let Form::SixAxes(form) = &model.form { form.drive.speed.unwrap_or(0.0) } else { 0.0 };
            let is_awake = ends.into_iter().flatten().any(|body| bodies[body].awake().is_some());
            let Some(binding) = record.binding.as_ref().filter(|_| is_awake || speed != 0.0) else { continue };
            let offset = reading::turned(lower::frames(bodies, record, binding), model.turn);
            let velocity = reading::velocity(bodies, record, offset.frames.map(|frame| frame.position), bodies.tick());
            model.drift = velocity.map(|velocity| velocity * model.dt);
            let Form::SixAxes(form) = &model.form else { continue };
            model.memory = remember(form, &offset, &model.memory);
            // A running motor keeps its bodies awake, however slowly it turns, until it reaches a limit.
            let at = || offset.coordinate(form.drive.axis, form.twist_near(&model.memory));
            if speed != 0.0 && form.eased(speed, at(), model.dt) == speed {
                ends.into_iter().flatten().for_each(|body| bodies.wake(body));
            }
        }
    }

    pub fn remove_broken(&mut self, bodies: &mut Bodies) {
        let is_broken = |id: &Id| {
            let (Some(record), Some(constraint)) = (&bodies[*id].parts.joint, self.constraints.get(id)) else {
                return false;
            };
            let is_awake = lower::moving(bodies, record).into_iter().flatten().any(|end| bodies[end].awake().is_some());
            let strengths = [record.joint.break_force, record.joint.break_torque];
            is_awake
                && constraint
                    .load()
                    .iter()
                    .zip(strengths)
                    .any(|(load, most)| most.is_some_and(|most| load.length() > most))
        };
        let broken: Vec<Id> = self.breakable.iter().copied().filter(is_broken).collect();
        for id in broken {
            let Some((node, record)) = bodies.get(id).and_then(|node| Some((node, node.parts.joint.as_ref()?))) else {
                continue;
            };
            let event = Event::JointBroke { joint: node.entity, a: record.joint.a, b: record.joint.b };
            bodies.events_mut().push(event);
            self.lose(bodies, id);
        }
    }
}
