//! Keeps PhysX's joints as the records say.

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::effort::{self, Group};
use super::model::{Company, Model};
use super::records::stir;
use super::{Joints, lower};
use crate::bodies::{Binding, Bodies, Dirty, Id, JointRecord};
use crate::{SolverKind, Transform, px};

/// A joint as it stands in the scene.
pub(super) struct Constraint {
    pub joint: px::Joint<Model>,
    /// The nodes whose actors it holds, lowest first. `None` is the world.
    bodies: [Option<Id>; 2],
    collide: bool,
    tgs: bool,
    /// What it bore before it was made anew, which stands until it is solved.
    pub earlier_load: [Vec3; 2],
}

impl Constraint {
    /// `None` if nothing that it holds can move.
    fn new(bodies: &Bodies, record: &JointRecord, model: Model, earlier_load: [Vec3; 2]) -> Option<Self> {
        let ends = [Some(record.a), record.b];
        let mut held = ends.map(|end| Some(bodies.body_of(end?)).filter(|&body| bodies[body].actor.is_some()));
        // The controller pulls a character that has a mass, which PhysX would take for immovable.
        let has_mass = |body: &Id| bodies[*body].parts.character.as_ref().is_some_and(|own| own.mass.is_some());
        let is_tether = record.joint.kind.has_length() && held.iter().flatten().any(has_mass);
        let is_disabled = bodies.has_disabled_end(record);
        if held[0] == held[1] || is_disabled || is_tether || lower::moving(bodies, record) == [None; 2] {
            return None;
        }
        let (actors, split) = (held.map(|body| bodies[body?].actor.as_ref()), model.split);
        let (collide, tgs) = (record.joint.collide, bodies.settings().solver.kind == SolverKind::Tgs);
        held.sort_unstable();
        Some(Self { joint: px::Joint::new(model, actors, split, collide)?, bodies: held, collide, tgs, earlier_load })
    }

    /// The force and the torque that it put on `a` when it was last solved.
    pub fn load(&self) -> [Vec3; 2] {
        let of_part = |part| Some(self.joint.equations().load(part, &self.joint.solved(part, self.tgs)?, self.tgs));
        let sum = (0..2).filter_map(of_part).reduce(|a, b| [a[0] + b[0], a[1] + b[1]]);
        sum.unwrap_or(self.earlier_load).map(|load| if load.is_finite() { load } else { Vec3::ZERO })
    }

    fn pair(&self) -> Option<[Id; 2]> {
        Some([self.bodies[0]?, self.bodies[1]?])
    }
}

impl Joints {
    /// Call it once the actors are settled.
    pub fn settle(&mut self, bodies: &mut Bodies) {
        if bodies.has_joints() {
            bodies.each_dirty(Dirty::SHAPE | Dirty::MOVED | Dirty::MASS, mark_joints);
        }
        bodies.each_dirty(Dirty::RELINK | Dirty::JOINT, bind);
        bodies.each_dirty(Dirty::TUNE, |bodies, id| {
            if bodies.set_least_moment(id, effort::least_moment(bodies, id)) {
                mark_joints_of(bodies, id);
            }
        });
        bodies.each_dirty(Dirty::RELINK | Dirty::JOINT, |bodies, id| self.update(bodies, id));
        self.sort_out_pairs(bodies);
        bodies.each_dirty(Dirty::FILTER, Bodies::refilter);
        let mut seen = FxHashSet::default();
        bodies.each_dirty(Dirty::TUNE, |bodies, id| self.tune(bodies, id, &mut seen));
    }

    /// Sets the solver's effort for a body, and for all that are jointed to it.
    fn tune(&mut self, bodies: &mut Bodies, id: Id, seen: &mut FxHashSet<Id>) {
        if bodies[id].dynamic().is_none() || !bodies.is_jointed(id) {
            bodies.tune(id, |_, _| 0);
        } else if !seen.contains(&id) {
            let group = Group::around(bodies, id, seen);
            let iterations = group.iterations(bodies);
            group.members.iter().for_each(|&member| bodies.tune(member, |_, _| iterations));
            let (solver, steps) = (bodies.settings().solver, iterations.max(bodies.settings().iterations()) as f32);
            let untimed = if solver.kind == SolverKind::Tgs { solver.velocity_iterations as f32 } else { 0.0 };
            let timed = steps / (steps + untimed);
            for joint in group.joints {
                if let (Some(record), Some(constraint)) = (&bodies[joint].parts.joint, self.constraints.get_mut(&joint))
                {
                    constraint.joint.equations_mut().company = Company { crowd: lower::crowd(bodies, record), timed };
                }
            }
        }
    }

    pub fn retime(&mut self, bodies: &mut Bodies) {
        for constraint in self.constraints.values_mut() {
            constraint.joint.equations_mut().dt = bodies.dt();
            constraint.bodies.into_iter().flatten().for_each(|body| bodies.mark(body, Dirty::TUNE));
        }
    }

    fn update(&mut self, bodies: &mut Bodies, id: Id) {
        let Some(record) = bodies.parts_mut(id).joint.take() else { return };
        let placed = record.ends().all(|end| bodies[end].placed);
        let anew = bodies[id].dirty.intersects(Dirty::RELINK);
        let old = self.constraints.get_mut(&id);
        let before = old.as_ref().map(|old| old.joint.equations());
        let model = record.binding.filter(|_| placed).map(|binding| lower::model(bodies, &record, &binding, before));
        match (old, model) {
            (Some(old), Some(model)) if !anew && old.joint.is_split() == model.split => {
                old.joint.reshape(|old| *old = model);
            }
            (old, model) => {
                let load = old.map(|old| old.load()).unwrap_or_default();
                self.replace(bodies, id, None);
                let made = model.and_then(|model| Constraint::new(bodies, &record, model, load));
                self.replace(bodies, id, made);
            }
        }
        if !bodies.has_disabled_end(&record) {
            record.ends().for_each(|end| bodies.wake(bodies.body_of(end)));
        }
        bodies.parts_mut(id).joint = Some(record);
    }

    /// Sets the constraint of the node `id`, and sees to the bodies of the old one and the new.
    pub(super) fn replace(&mut self, bodies: &mut Bodies, id: Id, new: Option<Constraint>) {
        for constraint in self.constraints.remove(&id).iter().chain(&new) {
            constraint.bodies.into_iter().flatten().for_each(|body| stir(bodies, body));
            if let Some(pair) = constraint.pair() {
                self.remade.push((pair, id));
                if !constraint.collide {
                    bodies.mark(lesser_end(bodies, pair), Dirty::FILTER);
                }
            }
        }
        self.constraints.extend(new.map(|constraint| (id, constraint)));
    }

    /// PhysX asks only one joint of a pair whether the pair may collide: the first that was made since any was
    /// released. So where a pair has several, or has had, one that forbids it is made again last.
    fn sort_out_pairs(&mut self, bodies: &mut Bodies) {
        let mut remade = std::mem::take(&mut self.remade);
        remade.sort_unstable();
        remade.dedup();
        for changes in remade.chunk_by(|a, b| a.0 == b.0) {
            let (pair, changed) = changes[0];
            if pair.iter().any(|&body| bodies.get(body).is_none()) {
                continue;
            }
            let (mut count, mut forbidding) = (0, None);
            bodies.joints_of(lesser_end(bodies, pair), |id| {
                if let Some(constraint) = self.constraints.get(&id).filter(|constraint| constraint.pair() == Some(pair))
                {
                    (count, forbidding) = (count + 1, forbidding.or((!constraint.collide).then_some(id)));
                }
            });
            if let Some(id) = forbidding.filter(|&id| count > 1 || changes.len() > 1 || id != changed) {
                bodies.mark(id, Dirty::RELINK);
                self.update(bodies, id);
            }
        }
        self.remade.clear();
    }
}

/// Finds the frames of a joint that has none, or whose ends have changed.
fn bind(bodies: &mut Bodies, id: Id) {
    let Some(record) = bodies[id].parts.joint.as_deref() else { return };
    let anew = bodies[id].dirty.intersects(Dirty::RELINK);
    let is_local = record.joint.kind.has_length() || record.joint.frame_a.and(record.joint.frame_b).is_some();
    let (mut binding, ends) = (record.binding, lower::moving(bodies, record));
    if record.ends().all(|end| bodies[end].placed) && (binding.is_none() || (anew && is_local)) {
        let b = record.b.map_or(Transform::IDENTITY, |b| bodies[b].world);
        let now = lower::bind(&record.joint, &bodies[record.a].world, &b);
        // Anchors and frames in the ends' own space follow their scale, and a rope's length stays.
        binding = Some(Binding { distance: binding.unwrap_or(now).distance, ..now });
    }
    bodies.parts_mut(id).joint.iter_mut().for_each(|record| record.binding = binding);
    ends.into_iter().flatten().filter(|_| anew).for_each(|body| bodies.mark(body, Dirty::TUNE));
}

/// Marks the joints that a change of the node bears on.
fn mark_joints(bodies: &mut Bodies, id: Id) {
    let (dirty, carried) = (bodies[id].dirty, !bodies[bodies.body_of(id)].is_static());
    if dirty.intersects(Dirty::SHAPE) || (dirty.intersects(Dirty::MOVED) && !carried) {
        (0..bodies.joints_at(id).len()).for_each(|index| bodies.mark(bodies.joints_at(id)[index], Dirty::RELINK));
    }
    if dirty.intersects(Dirty::MASS) {
        mark_joints_of(bodies, id);
    }
}

fn mark_joints_of(bodies: &mut Bodies, body: Id) {
    let mut joints = Vec::new();
    bodies.joints_of(body, |joint| joints.push(joint));
    joints.iter().for_each(|&joint| bodies.mark(joint, Dirty::JOINT));
    if !joints.is_empty() {
        bodies.mark(body, Dirty::TUNE);
    }
}

/// The body of a pair that has fewer joints and, as a rule, fewer contacts.
fn lesser_end(bodies: &Bodies, pair: [Id; 2]) -> Id {
    let load = |body: Id| (bodies[body].dynamic().is_none(), bodies.joints_at(body).len());
    if load(pair[0]) <= load(pair[1]) { pair[0] } else { pair[1] }
}
