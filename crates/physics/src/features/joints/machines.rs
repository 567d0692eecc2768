//! Works out the rows of couplings and pulleys before each step.

use std::collections::BTreeMap;

use glam::Vec3;

use super::constraints::{Constraint, connected_bodies};
use super::coupling::{self, Axle};
use super::equations::JointLoad;
use super::geometry::swing_shortening;
use super::machine_row::MachineRow;
use super::model::{ModelKind, SpatialVector};
use super::turns::Turns;
use super::{lower, reading, upkeep};
use crate::Cause;
use crate::bodies::{Bodies, Id, JointRecord};

#[derive(Default)]
pub(super) struct Machines {
    /// For each bound coupling: the position of `a` minus its ratio times that of `b`, at binding.
    zeros: BTreeMap<Id, f64>,
}

/// How one body's motion changes the quantity that a machine holds.
#[derive(Clone, Copy)]
pub(super) struct Term {
    body: Id,
    /// For the velocity of the body's centre of mass, and for its spin.
    gradient: SpatialVector,
}

impl Term {
    /// The term of a body on which a unit of the machine's force acts as `wrench`, which is given about `point`.
    pub fn new(bodies: &Bodies, body: Id, wrench: SpatialVector, point: Vec3) -> Self {
        let angular = wrench.angular + (point - bodies[body].centre()).cross(wrench.linear);
        Self { body, gradient: SpatialVector { angular, ..wrench } }
    }

    /// The rate at which the body changes the quantity, going into the step.
    fn rate(&self, bodies: &Bodies) -> f32 {
        reading::velocity_at(bodies, self.body, bodies[self.body].centre(), bodies.tick()).dot(self.gradient)
    }
}

/// A machine's row without its gradients, and the terms of all its bodies.
struct Equation {
    row: MachineRow,
    terms: [Option<Term>; 4],
}

impl Machines {
    /// Takes a coupling's zero from where its joints are now, unless it has one. It loses that while it cannot act.
    pub fn bind(&mut self, bodies: &Bodies, id: Id, turns: &Turns) {
        match difference(bodies, id, turns) {
            Some(zero) => _ = self.zeros.entry(id).or_insert(zero),
            None => self.unbind(id),
        }
    }

    pub fn unbind(&mut self, id: Id) {
        self.zeros.remove(&id);
    }

    /// How far the first joint of a bound coupling is from where the second would have it.
    pub fn coupling_error(&self, bodies: &Bodies, id: Id, turns: &Turns) -> Option<f32> {
        Some((difference(bodies, id, turns)? - self.zeros.get(&id)?) as f32)
    }

    /// Gives the constraint of the machine on the node `id` its row for the coming step.
    pub fn prepare(&self, bodies: &mut Bodies, id: Id, turns: &Turns, constraint: &mut Constraint) {
        let Some(record) = bodies[id].parts.joint.as_deref() else { return };
        let equation = if record.is_coupling() {
            self.coupling_equation(bodies, id, record, turns)
        } else {
            pulley_equation(bodies, record, constraint)
        };
        let Some(Equation { mut row, terms }) = equation else { return };
        let connected = connected_bodies(bodies, record);
        let last_force = constraint.load().along(&row.unit_load);
        let mut kinematic_rate = 0.0;
        for term in terms.into_iter().flatten() {
            let is_dynamic = bodies[term.body].dynamic().is_some();
            if let Some(side) = connected.iter().position(|&body| is_dynamic && body == Some(term.body)) {
                row.gradients[side] = row.gradients[side] + term.gradient;
                continue;
            }
            // The solver does not see this body, so it is taken to go on as it moves now.
            let rate = term.rate(bodies);
            row.speed -= rate;
            if !is_dynamic {
                kinematic_rate += rate;
            } else if bodies[term.body].awake().is_some() {
                let wrench = term.gradient * last_force;
                let response = bodies[term.body].response(wrench.linear, None, wrench.angular);
                bodies.accelerate(term.body, Cause::Joint, Some(id), response);
            }
        }
        if kinematic_rate != 0.0 {
            // A kinematic body is already where it will be after the step.
            row.value -= kinematic_rate * bodies.dt();
            connected.into_iter().flatten().for_each(|body| bodies.wake(body));
        }
        constraint.model_mut().kind = ModelKind::Machine(row);
    }

    fn coupling_equation(&self, bodies: &Bodies, id: Id, record: &JointRecord, turns: &Turns) -> Option<Equation> {
        let axles = Axle::pair(bodies, record)?;
        let value = self.coupling_error(bodies, id, turns)?;
        let row = MachineRow { value, unit_load: axles[0].unit_load(), ..MachineRow::default() };
        Some(Equation { row, terms: coupling::terms(bodies, &axles, record.joint.ratio) })
    }

    pub fn state(&self) -> Vec<(Id, f64)> {
        self.zeros.iter().map(|(&id, &zero)| (id, zero)).collect()
    }

    pub fn from_state(bodies: &Bodies, state: &[(Id, f64)]) -> Self {
        // A damaged file may name any id.
        let has_joint = |id: Id| bodies.get(id).is_some_and(|node| node.parts.joint.is_some());
        Self { zeros: state.iter().copied().filter(|&(id, _)| has_joint(id)).collect() }
    }
}

/// The position of a coupling's first joint minus its ratio times that of its second.
fn difference(bodies: &Bodies, id: Id, turns: &Turns) -> Option<f64> {
    let record = bodies[id].parts.joint.as_deref()?;
    let [a, b] = Axle::pair(bodies, record)?;
    Some(a.position(turns) - f64::from(record.joint.ratio) * b.position(turns))
}

/// The quantity of a pulley is the slack of its rope.
fn pulley_equation(bodies: &Bodies, record: &JointRecord, constraint: &mut Constraint) -> Option<Equation> {
    let joint = &record.joint;
    let binding = record.binding.as_ref()?;
    let anchors = lower::world_frames(bodies, record, binding).map(|frame| frame.position);
    let to_wheels = [joint.over_a - anchors[0], joint.over_b - anchors[1]];
    let directions = to_wheels.map(|to_wheel| to_wheel.normalize_or(Vec3::Y));
    let is_taut = constraint.load().force != Vec3::ZERO;
    let length = joint.length.unwrap_or(binding.distance);
    let payout = constraint.model_mut().memory.pay_out(length);

    let mut shortening = 0.0;
    let mut terms = [None; 4];
    for (side, (end, count)) in record.ends().zip([1.0, joint.ratio]).enumerate() {
        let body = bodies.body_of(end);
        let wrench = SpatialVector { linear: directions[side] * count, angular: Vec3::ZERO };
        terms[side] = Some(Term::new(bodies, body, wrench, anchors[side]));
        if is_taut {
            let velocity = reading::velocity_at(bodies, end, anchors[side], bodies.tick()).linear;
            let motion = velocity * bodies.dt() + upkeep::fall_in_step(bodies, Some(body));
            shortening += count * swing_shortening(directions[side], to_wheels[side].length(), motion);
        }
    }
    let row = MachineRow {
        gradients: Default::default(),
        value: length - payout - lower::length_between(joint, anchors),
        speed: (shortening - payout) / bodies.dt(),
        is_one_sided: true,
        unit_load: JointLoad::unit(directions[0], true),
    };
    Some(Equation { row, terms })
}
