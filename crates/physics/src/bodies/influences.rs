//! The book of what changed each body's momentum in a step, for the bodies that ask.
//!
//! It is only ever written by the step, so no result depends on it, and no snapshot holds it.

use glam::{Mat3, Vec3};
use hecs::Entity;
use rustc_hash::FxHashMap;

use super::{Bodies, Id, Node, damping};
use crate::components::Combine;
use crate::{Cause, px};

/// An impulse, and its moment about the centre of mass.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub body: Id,
    pub cause: Cause,
    pub entity: Option<Entity>,
    pub impulse: Vec3,
    pub moment: Vec3,
}

#[derive(Clone, Copy)]
pub(crate) struct MomentumBalance {
    serial: u64,
    /// The velocity and the angular momentum, before the step and after.
    pub before: [Vec3; 2],
    pub after: [Vec3; 2],
    pub mass: f32,
    /// The most impulse that friction at its contacts could have given.
    pub grip: f32,
}

#[derive(Default)]
struct Page {
    accounts: FxHashMap<Id, MomentumBalance>,
    entries: Vec<Entry>,
}

#[derive(Default)]
pub(crate) struct Influences {
    open: Page,
    /// With its entries in the order of their bodies.
    closed: Page,
    /// The step that `closed` is of, and whether that simulated.
    step: Option<(u64, bool)>,
    /// The place in the list of waiting forces of each that is a character's, and that character.
    shoves: Vec<(usize, Id)>,
}

impl Node {
    /// About the centre of mass, in world axes.
    pub fn inertia_tensor(&self) -> Mat3 {
        let Some((_, axes, moments)) = self.actor.as_ref().map(px::Actor::inertia) else { return Mat3::ZERO };
        let frame = Mat3::from_quat(self.world.rotation * axes);
        frame * Mat3::from_diagonal(moments) * frame.transpose()
    }

    fn momenta(&self) -> [Vec3; 2] {
        self.dynamic().map_or([Vec3::ZERO; 2], |body| [body.velocity, self.inertia_tensor() * body.angular_velocity])
    }
}

impl Bodies {
    /// Whether any body has asked.
    #[inline]
    pub fn explains_any(&self) -> bool {
        self.has_explained || self.settings.explain_all
    }

    /// Whether it is a dynamic body that asks.
    #[inline]
    pub fn explains(&self, id: Id) -> bool {
        let body = || self.nodes.get(id).and_then(Node::dynamic);
        self.explains_any() && body().is_some_and(|body| body.explain || self.settings.explain_all)
    }

    fn account(&mut self, id: Id) -> &mut MomentumBalance {
        let (node, Page { accounts, entries }) = (&self.nodes[id], &mut self.output.influences.open);
        let new =
            || MomentumBalance { serial: node.serial, before: node.momenta(), after: [Vec3::ZERO; 2], mass: 0.0, grip: 0.0 };
        let account = accounts.entry(id).or_insert_with(new);
        if account.serial != node.serial {
            entries.retain(|entry| entry.body != id);
            *account = new();
        }
        account
    }

    fn enter(&mut self, body: Id, cause: Cause, by: Option<Id>, impulse: Vec3, moment: Vec3) {
        self.account(body);
        let entity = by.map(|by| self.nodes[by].entity);
        self.output.influences.open.entries.push(Entry { body, cause, entity, impulse, moment });
    }

    /// Notes who is about to add to a body's linear and angular velocity.
    #[inline]
    pub fn credit_velocity(&mut self, id: Id, cause: Cause, by: Option<Id>, (linear, angular): (Vec3, Vec3)) {
        if self.explains(id) && (linear, angular) != (Vec3::ZERO, Vec3::ZERO) {
            let node = &self.nodes[id];
            let mass = node.dynamic().map_or(0.0, |body| body.total_mass);
            self.enter(id, cause, by, linear * mass, node.inertia_tensor() * angular);
        }
    }

    /// Notes who accelerates a body through the coming step.
    #[inline]
    pub fn credit_acceleration(&mut self, id: Id, cause: Cause, by: Option<Id>, (linear, angular): (Vec3, Vec3)) {
        self.credit_velocity(id, cause, by, (linear * self.dt, angular * self.dt));
    }

    /// Notes that the next force to wait for the step is this character's.
    pub(super) fn credit_next_force(&mut self, id: Id, character: Id) {
        if self.explains(id) {
            self.output.influences.shoves.push((self.forces.len(), character));
        }
    }

    /// Notes the waiting force at `index`, which accelerates its body by `change`.
    #[inline]
    pub(super) fn credit_force(&mut self, index: usize, change: (Vec3, Vec3)) {
        let shoves = &self.output.influences.shoves;
        let by = shoves.binary_search_by_key(&index, |shove| shove.0).ok().map(|found| shoves[found].1);
        self.credit_acceleration(self.forces[index].0, by.map_or(Cause::Game, |_| Cause::Character), by, change);
    }

    /// Notes what PhysX has just done, before that is read back. `load` gives a joint's anchor, and the force and
    /// the torque that it put on its first end there.
    pub fn credit_solver(&mut self, reports: &[px::Report], load: impl Fn(&Self, Id) -> Option<[Vec3; 3]>) {
        if !self.explains_any() {
            return;
        }
        reports.iter().filter(|report| report.impulse > 0.0).for_each(|report| self.credit_contact(report));
        // One that has just fallen asleep is not listed as active.
        for index in 0..self.active.len() + self.sleep_changes.len() {
            let id = self.active.get(index).copied().unwrap_or_else(|| self.sleep_changes[index - self.active.len()]);
            if self.explains(id) {
                self.account(id);
            }
        }
        let ids: Vec<Id> = self.output.influences.open.accounts.keys().copied().collect();
        for id in ids {
            let stepped =
                |node: &&Node| node.awake().is_some() || !node.actor.as_ref().is_some_and(px::Actor::is_sleeping);
            let Some(&body) = self.nodes.get(id).filter(stepped).and_then(Node::dynamic) else { continue };
            // Gravity at any other scale has come as an acceleration.
            let gravity = if body.gravity_scale == 1.0 { self.gravity } else { Vec3::ZERO };
            self.credit_acceleration(id, Cause::Gravity, None, (gravity, Vec3::ZERO));
            let falling = body.velocity + (self.gravity * body.gravity_scale + body.acceleration) * self.dt;
            let [linear, angular] = [body.drag, body.angular_drag].map(|drag| -damping(drag, self.dt));
            self.credit_acceleration(id, Cause::Drag, None, (falling * linear, body.angular_velocity * angular));
            self.credit_joints(id, &load);
        }
    }

    fn credit_contact(&mut self, report: &px::Report) {
        let (Some(a), Some(b)) = (&self.nodes[report.a].attached, &self.nodes[report.b].attached) else { return };
        let friction =
            Combine::of([a, b].map(|side| (side.collider.friction_at_rest(), side.collider.friction_combine)));
        for (id, other, way) in [(a.owning_body, report.b, -report.normal), (b.owning_body, report.a, report.normal)] {
            if self.explains(id) && report.impulse.is_finite() {
                let (impulse, lever) = (way * report.impulse, report.point - self.nodes[id].centre());
                self.enter(id, Cause::Contact, Some(other), impulse, lever.cross(impulse));
                self.account(id).grip += friction * report.impulse;
            }
        }
    }

    fn credit_joints(&mut self, id: Id, load: impl Fn(&Self, Id) -> Option<[Vec3; 3]>) {
        let mut joints = Vec::new();
        self.joints_of(id, |joint| joints.push(joint));
        for joint in joints {
            let record = self.nodes[joint].parts.joint.as_deref();
            let (Some(record), Some([anchor, force, torque])) = (record, load(self, joint)) else { continue };
            let time = if self.nodes.body_of(record.a) == id { self.dt } else { -self.dt };
            let moment = torque + (anchor - self.nodes[id].centre()).cross(force);
            self.enter(id, Cause::Joint, Some(joint), force * time, moment * time);
        }
    }

    /// Ends the page of the step that is ending.
    pub fn close_influences(&mut self, simulated: bool) {
        if !self.explains_any() {
            return;
        }
        let Influences { open, closed, step, shoves } = &mut self.output.influences;
        std::mem::swap(open, closed);
        *step = Some((self.step + 1, simulated));
        open.accounts.clear();
        open.entries.clear();
        shoves.clear();
        closed.entries.sort_by_key(|entry| entry.body);
        for (&id, account) in &mut closed.accounts {
            let Some(node) = self.nodes.get(id) else { continue };
            (account.after, account.mass) = (node.momenta(), node.dynamic().map_or(0.0, |body| body.total_mass));
        }
    }

    /// A body's part in the last step. `None` if that is not known.
    pub fn influences_on(&self, id: Id) -> Option<(MomentumBalance, &[Entry])> {
        let (Influences { closed, step, .. }, node) = (&self.output.influences, &self.nodes[id]);
        let (_, simulated) = step.filter(|(step, _)| *step == self.step && self.explains(id))?;
        let Some(&account) = closed.accounts.get(&id).filter(|account| account.serial == node.serial) else {
            let (body, momenta) = (node.dynamic().filter(|body| body.sleeping || !simulated)?, node.momenta());
            let mass = body.total_mass;
            return Some((MomentumBalance { serial: node.serial, before: momenta, after: momenta, mass, grip: 0.0 }, &[]));
        };
        let [first, end] = [id, id + 1].map(|id| closed.entries.partition_point(|entry| entry.body < id));
        Some((account, &closed.entries[first..end]))
    }
}
