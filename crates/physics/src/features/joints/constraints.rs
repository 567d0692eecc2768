//! Creates, updates and releases PhysX's constraints, so that they match the joint records.

use glam::Vec3;

use super::equations::JointLoad;
use super::model::Model;
use super::records::wake_and_retune;
use super::{Joints, coupling, inertia, lower};
use crate::bodies::{Binding, Bodies, Dirty, Id, JointRecord};
use crate::{JointKind, SolverKind, Transform, px};

/// A joint that is in the PhysX scene.
pub(super) struct Constraint {
    pub joint: px::Joint<Model>,
    /// The nodes whose actors it connects, sorted. `None` is the world.
    pub bodies: [Option<Id>; 2],
    /// Whether those two may collide with each other.
    collide: bool,
    is_tgs: bool,
    /// The load to report until the constraint is solved: that from before it was recreated or restored.
    pub previous_load: JointLoad,
}

/// A constraint that was created or released between two bodies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PairChange {
    /// The two bodies, sorted.
    pair: [Id; 2],
    joint: Id,
}

impl Constraint {
    /// `None` if there is nothing for PhysX to solve.
    fn new(bodies: &Bodies, record: &JointRecord, model: Model, previous_load: JointLoad) -> Option<Self> {
        let mut connected = connected_bodies(bodies, record);
        let is_tether = record.character_force.is_some();
        let is_within_one_body = connected[0] == connected[1];
        let has_dynamic_end = connected.iter().flatten().any(|&body| bodies[body].dynamic().is_some());
        if is_within_one_body || bodies.has_disabled_end(record) || is_tether || !has_dynamic_end {
            return None;
        }

        let actors = connected.map(|body| bodies[body?].actor.as_ref());
        let is_split = model.is_split;
        let collide = record.joint.collide;
        let joint = px::Joint::new(model, actors, is_split, collide)?;
        let is_tgs = bodies.settings().solver.kind == SolverKind::Tgs;
        connected.sort_unstable();
        Some(Self { joint, bodies: connected, collide, is_tgs, previous_load })
    }

    pub fn model(&self) -> &Model {
        self.joint.equations()
    }

    /// For a change that leaves the anchors and the axes' freedoms as they are.
    pub fn model_mut(&mut self) -> &mut Model {
        self.joint.equations_mut()
    }

    /// The force and the torque that the joint put on `a` when it was last solved.
    pub fn load(&self) -> JointLoad {
        let load_of_part = |part| {
            let result = self.joint.result(part, self.is_tgs)?;
            Some(self.model().load(part, &result, self.is_tgs))
        };
        let add = |a: JointLoad, b: JointLoad| JointLoad { force: a.force + b.force, torque: a.torque + b.torque };
        let total = (0..2).filter_map(load_of_part).reduce(add).unwrap_or(self.previous_load);
        let finite_or_zero = |vector: Vec3| if vector.is_finite() { vector } else { Vec3::ZERO };
        JointLoad { force: finite_or_zero(total.force), torque: finite_or_zero(total.torque) }
    }

    /// The two bodies, unless one end is the world.
    fn pair(&self) -> Option<[Id; 2]> {
        Some([self.bodies[0]?, self.bodies[1]?])
    }
}

/// The nodes whose actors a joint's constraint connects. Of a coupling or a pulley, a dynamic one is first.
pub(super) fn connected_bodies(bodies: &Bodies, record: &JointRecord) -> [Option<Id>; 2] {
    let ends = if record.is_coupling() { coupling::moving_parts(bodies, record) } else { [Some(record.a), record.b] };
    let mut connected = ends.map(|end| {
        let body = bodies.body_of(end?);
        bodies[body].actor.as_ref().map(|_| body)
    });
    let is_machine = matches!(record.joint.kind, JointKind::Coupling | JointKind::Pulley);
    if is_machine && connected[0].is_none_or(|body| bodies[body].dynamic().is_none()) {
        connected.reverse();
    }
    connected
}

impl Joints {
    /// Brings the constraints up to date with a batch of edits. Call this after the actors have been updated.
    pub fn flush(&mut self, bodies: &mut Bodies) {
        if bodies.has_joints() {
            bodies.for_each_dirty(Dirty::SHAPE | Dirty::MOVED | Dirty::MASS, mark_affected_joints);
        }
        bodies.for_each_dirty(Dirty::NEW_JOINT | Dirty::JOINT, update_binding);
        bodies.for_each_dirty(Dirty::NEW_JOINT, mark_couplings);
        bodies.for_each_dirty(Dirty::NEW_JOINT | Dirty::JOINT, |bodies, id| self.begin_counts(bodies, id));
        bodies.for_each_dirty(Dirty::SOLVER, |bodies, id| {
            if bodies.set_least_moment(id, inertia::least_moment(bodies, id)) {
                mark_joints_of(bodies, id);
            }
        });
        bodies.for_each_dirty(Dirty::NEW_JOINT | Dirty::JOINT, |bodies, id| self.update_constraint(bodies, id));
        self.restore_pair_filters(bodies);
        bodies.for_each_dirty(Dirty::FILTER, Bodies::refilter);
        self.regroup(bodies);
    }

    /// Binds the joint on the node `id` if it is a coupling, or else starts to count its turns if it needs that.
    fn begin_counts(&mut self, bodies: &mut Bodies, id: Id) {
        let Some(record) = bodies[id].parts.joint.as_deref() else { return };
        let old_model = |id: Id| self.constraints.get(&id).map(Constraint::model);
        if !record.is_coupling() {
            return self.turns.begin_if_needed(bodies, id, old_model(id));
        }
        for end in record.ends() {
            self.turns.begin_if_needed(bodies, end, old_model(end));
        }
        self.machines.bind(bodies, id, &self.turns);
        if let Some(fault) = coupling::fault(bodies, record).filter(|_| self.restored.is_none()) {
            bodies.report(id, fault);
        }
    }

    /// Call this when the length of a step has changed.
    pub fn update_dt(&mut self, bodies: &mut Bodies) {
        for constraint in self.constraints.values_mut() {
            constraint.model_mut().dt = bodies.dt();
            for body in constraint.bodies.into_iter().flatten() {
                bodies.mark(body, Dirty::SOLVER);
            }
        }
    }

    /// Gives the joint on the node `id` a new model: in its old constraint if that will do, or else in a new one.
    fn update_constraint(&mut self, bodies: &mut Bodies, id: Id) {
        // The record is taken out meanwhile, so that `bodies` can be changed while it is read.
        let Some(record) = bodies.parts_mut(id).joint.take() else { return };
        let must_recreate = bodies[id].dirty.intersects(Dirty::NEW_JOINT);
        let old = self.constraints.get_mut(&id);
        let model = lower::model(bodies, &record, old.as_ref().map(|old| old.model()));
        match (old, model) {
            (Some(old), Some(model)) if !must_recreate && old.joint.is_split() == model.is_split => {
                old.joint.update_equations(|old_model| *old_model = model);
                for body in old.bodies.into_iter().flatten() {
                    self.linkages.note_edit(body);
                }
            }
            (old, model) => {
                let load = old.map(|old| old.load()).unwrap_or_default();
                self.set_constraint(bodies, id, None);
                let new = model.and_then(|model| Constraint::new(bodies, &record, model, load));
                self.set_constraint(bodies, id, new);
            }
        }
        if !bodies.has_disabled_end(&record) {
            for end in record.ends() {
                bodies.wake(bodies.body_of(end));
            }
        }
        bodies.parts_mut(id).joint = Some(record);
    }

    /// Replaces the constraint of the node `id`. The bodies of the old and the new one are woken and marked.
    pub(super) fn set_constraint(&mut self, bodies: &mut Bodies, id: Id, new: Option<Constraint>) {
        if let Some(old) = self.constraints.remove(&id) {
            self.mark_bodies_of(bodies, id, &old);
        }
        if let Some(new) = new {
            self.mark_bodies_of(bodies, id, &new);
            self.constraints.insert(id, new);
        }
    }

    /// Marks what follows from creating or releasing the constraint of the node `id`.
    fn mark_bodies_of(&mut self, bodies: &mut Bodies, id: Id, constraint: &Constraint) {
        for body in constraint.bodies.into_iter().flatten() {
            wake_and_retune(bodies, body);
        }
        if let Some(pair) = constraint.pair() {
            self.pair_changes.push(PairChange { pair, joint: id });
            if !constraint.collide {
                bodies.mark(cheaper_body(bodies, pair), Dirty::FILTER);
            }
        }
    }

    /// Makes sure that two bodies do not collide while any joint between them forbids it.
    ///
    /// PhysX asks only one of a pair's joints: the first that was created since any was released. So where a pair has
    /// or has had several joints, one that forbids collision is recreated last.
    fn restore_pair_filters(&mut self, bodies: &mut Bodies) {
        let mut all_changes = std::mem::take(&mut self.pair_changes);
        all_changes.sort_unstable();
        all_changes.dedup();
        for changes in all_changes.chunk_by(|a, b| a.pair == b.pair) {
            if let Some(id) = self.joint_to_recreate(bodies, changes) {
                bodies.mark(id, Dirty::NEW_JOINT);
                self.update_constraint(bodies, id);
            }
        }
        self.pair_changes.clear();
    }

    /// A joint that forbids the collision of the pair that `changes` are of, unless PhysX is sure to ask it already.
    fn joint_to_recreate(&self, bodies: &Bodies, changes: &[PairChange]) -> Option<Id> {
        let PairChange { pair, joint: changed } = changes[0];
        if pair.iter().any(|&body| bodies.get(body).is_none()) {
            return None;
        }
        let mut count = 0;
        let mut forbidding = None;
        bodies.joints_of(cheaper_body(bodies, pair), |id| {
            let Some(constraint) = self.constraints.get(&id) else { return };
            if constraint.pair() == Some(pair) {
                count += 1;
                if forbidding.is_none() && !constraint.collide {
                    forbidding = Some(id);
                }
            }
        });
        forbidding.filter(|&id| count > 1 || changes.len() > 1 || id != changed)
    }
}

/// Finds the frames of the joint on the node `id`, if it has none yet or they follow ends that have changed.
fn update_binding(bodies: &mut Bodies, id: Id) {
    let Some(record) = bodies[id].parts.joint.as_deref() else { return };
    let joint = &record.joint;
    let ends_changed = bodies[id].dirty.intersects(Dirty::NEW_JOINT);
    let dynamic_bodies = lower::dynamic_bodies(bodies, record);
    // Anchors and frames that are given in the ends' own space follow the ends' scale.
    let has_local_frames = joint.kind.has_length() || (joint.frame_a.is_some() && joint.frame_b.is_some());
    let needs_binding = record.binding.is_none() || (ends_changed && has_local_frames);

    if needs_binding && !record.is_coupling() && lower::are_ends_placed(bodies, record) {
        let b = record.b.map_or(Transform::IDENTITY, |b| bodies[b].world);
        let new = lower::bind(joint, &bodies[record.a].world, &b);
        // A rope keeps the length that it was first bound with.
        let distance = record.binding.unwrap_or(new).distance;
        if let Some(record) = &mut bodies.parts_mut(id).joint {
            record.binding = Some(Binding { distance, ..new });
        }
    }
    if ends_changed {
        for body in dynamic_bodies.into_iter().flatten() {
            bodies.mark(body, Dirty::SOLVER);
        }
    }
}

/// Has the couplings at a joint made anew along with it.
fn mark_couplings(bodies: &mut Bodies, joint: Id) {
    let couplings: Vec<Id> = bodies.couplings_at(joint).map(|(coupling, _)| coupling).collect();
    for coupling in couplings {
        bodies.mark(coupling, Dirty::NEW_JOINT);
    }
}

/// Marks the joints whose models depend on what has changed in the node `id`.
fn mark_affected_joints(bodies: &mut Bodies, id: Id) {
    let dirty = bodies[id].dirty;
    // The frame of a static end is kept in world space, so it does not follow a move by itself.
    let is_moved_static = dirty.intersects(Dirty::MOVED) && bodies[bodies.body_of(id)].is_static();
    if dirty.intersects(Dirty::SHAPE) || is_moved_static {
        for index in 0..bodies.joints_at(id).len() {
            bodies.mark(bodies.joints_at(id)[index], Dirty::NEW_JOINT);
        }
    }
    if dirty.intersects(Dirty::MASS) {
        mark_joints_of(bodies, id);
    }
}

/// Marks the joints of a body whose mass or inertia has changed.
fn mark_joints_of(bodies: &mut Bodies, body: Id) {
    let mut joints = Vec::new();
    bodies.joints_of(body, |joint| joints.push(joint));
    for &joint in &joints {
        bodies.mark(joint, Dirty::JOINT);
    }
    if !joints.is_empty() {
        bodies.mark(body, Dirty::SOLVER);
    }
}

/// The body of a pair that is likely to have fewer joints and contacts. A dynamic body is preferred.
fn cheaper_body(bodies: &Bodies, pair: [Id; 2]) -> Id {
    let cost = |body: Id| (bodies[body].dynamic().is_none(), bodies.joints_at(body).len());
    if cost(pair[0]) <= cost(pair[1]) { pair[0] } else { pair[1] }
}
