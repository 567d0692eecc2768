//! Keeps PhysX's joints as the bonds say.

use super::{Binding, Bond, JointKind};
use crate::simulation::{Dirty, Id, Simulation};
use crate::{Transform, px};

/// A bond as it stands in the scene.
pub(crate) struct Link {
    pub(super) joint: px::Joint,
    /// The nodes whose actors it holds, lowest first. `None` is the world.
    bodies: [Option<Id>; 2],
    collide: bool,
}

impl Link {
    fn pair(&self) -> Option<[Id; 2]> {
        Some([self.bodies[0]?, self.bodies[1]?])
    }
}

impl Simulation {
    pub fn link(&mut self, id: Id) {
        let Some(mut bond) = self.nodes[id].parts.joint.take() else { return };
        let placed = bond.ends().all(|end| self.nodes[end].placed);
        let anew = self.nodes[id].dirty.has(Dirty::RELINK);
        if placed && (bond.binding.is_none() || (anew && bond.joint.kind.has_length())) {
            let b = bond.b.map_or(Transform::IDENTITY, |b| self.nodes[b].world);
            let now = Binding::new(&bond.joint, &self.nodes[bond.a].world, &b);
            // A rope's anchors follow the scale of its ends, and its length stays.
            bond.binding = Some(Binding { distance: bond.binding.unwrap_or(now).distance, ..now });
        }
        if anew {
            self.replace_link(id, None);
            let made = bond.binding.filter(|_| placed).and_then(|binding| self.make_link(&bond, &binding));
            self.replace_link(id, made);
        }
        bond.ends().for_each(|end| self.stir_end(end));
        self.nodes[id].parts.joint = Some(bond);
        self.configure_link(id);
    }

    /// Sets all that can change in place. It wakes nothing.
    pub fn configure_link(&mut self, id: Id) {
        let Some(bond) = self.nodes[id].parts.joint.as_deref() else { return };
        let spring = self.spring(bond);
        if let (Some(link), Some(binding)) = (self.links.get_mut(&id), bond.binding) {
            link.joint.configure(&bond.joint, bond.joint.length.unwrap_or(binding.distance), spring);
        }
    }

    /// Sets the link of the node `id`, and sees to the bodies of the old one and the new.
    pub(super) fn replace_link(&mut self, id: Id, new: Option<Link>) {
        for link in self.links.remove(&id).iter().chain(&new) {
            link.bodies.into_iter().flatten().for_each(|body| self.stir_body(body));
            if let Some(pair) = link.pair() {
                self.work.relinked.push((pair, id));
                if !link.collide {
                    self.mark(self.lesser_end(pair), Dirty::FILTER);
                }
            }
        }
        self.links.extend(new.map(|link| (id, link)));
    }

    /// The body of a pair that has fewer joints and, as a rule, fewer contacts.
    fn lesser_end(&self, pair: [Id; 2]) -> Id {
        let load = |body: Id| (self.nodes[body].dynamic().is_none(), self.joints_at.get(&body).map_or(0, Vec::len));
        if load(pair[0]) <= load(pair[1]) { pair[0] } else { pair[1] }
    }

    /// PhysX asks only one joint of a pair whether the pair may collide: the first that was made since any was
    /// released. So where a pair has several, or has had, one that forbids it is made again last.
    pub fn sort_out_pairs(&mut self) {
        let mut relinked = std::mem::take(&mut self.work.relinked);
        relinked.sort_unstable();
        relinked.dedup();
        for changes in relinked.chunk_by(|a, b| a.0 == b.0) {
            let (pair, changed) = changes[0];
            if pair.iter().any(|&body| self.nodes.get(body).is_none()) {
                continue;
            }
            let (mut count, mut forbidding) = (0, None);
            self.nodes.members(self.lesser_end(pair), &mut |member, _| {
                for &id in self.joints_at.get(&member).into_iter().flatten() {
                    if let Some(link) = self.links.get(&id).filter(|link| link.pair() == Some(pair)) {
                        (count, forbidding) = (count + 1, forbidding.or((!link.collide).then_some(id)));
                    }
                }
            });
            if let Some(id) = forbidding.filter(|&id| count > 1 || changes.len() > 1 || id != changed) {
                self.mark(id, Dirty::RELINK);
                self.link(id);
            }
        }
        relinked.clear();
        self.work.relinked = relinked;
    }

    /// When a joint comes or goes, PhysX does not look again by itself at whether a pair that is near may collide.
    pub fn refilter(&mut self, body: Id) {
        let mut members = Vec::new();
        self.nodes.members(body, &mut |member, _| members.push(member));
        for member in members {
            let node = &mut self.nodes[member];
            match &mut node.built {
                _ if node.dirty.has(Dirty::SHAPE) => {}
                // Its pairs are all new then, and while it is jointed its shapes are its own.
                Some(built) if built.is_shared() => self.build(member),
                Some(built) => built.refilter(false),
                None => {}
            }
        }
    }

    /// `None` if nothing that it holds can move.
    fn make_link(&self, bond: &Bond, binding: &Binding) -> Option<Link> {
        let ends = [Some(bond.a), bond.b];
        let mut bodies = ends.map(|end| Some(self.joint_body(end?)).filter(|&body| self.nodes[body].actor.is_some()));
        self.masses(bond).filter(|_| bodies[0] != bodies[1])?;
        let [a, b] = [0, 1].map(|side| match (ends[side], bodies[side], binding.frames[side]) {
            (Some(end), Some(body), frame) => (self.nodes[body].actor.as_ref(), self.in_owner(end) * frame),
            (Some(end), None, frame) => (None, self.nodes[end].world.rigid() * frame),
            (None, _, frame) => (None, frame),
        });
        bodies.sort_unstable();
        Some(Link { joint: px::Joint::new(&bond.joint, a, b)?, bodies, collide: bond.joint.collide })
    }

    /// The lesser and the greater mass among the dynamic ends.
    fn masses(&self, bond: &Bond) -> Option<(f32, f32)> {
        let masses =
            bond.ends().filter_map(|end| self.nodes[self.joint_body(end)].dynamic()).map(|body| body.total_mass);
        masses.map(|mass| (mass, mass)).reduce(|(a, _), (b, _)| (a.min(b), a.max(b)))
    }

    /// The stiffness and damping of a joint whose length is soft.
    fn spring(&self, bond: &Bond) -> Option<[f32; 2]> {
        let (mass, _) = self.masses(bond)?;
        let between_bodies =
            bond.ends().filter(|&end| self.nodes[self.joint_body(end)].dynamic().is_some()).count() == 2;
        let (stiffness, damping) = (bond.joint.stiffness, bond.joint.damping);
        match bond.joint.kind {
            // A spring that swings many times within a step makes PhysX blow up unless it is damped.
            JointKind::Spring if stiffness * self.dt * self.dt > 10.0 * mass => {
                Some([stiffness, damping.max(0.6 * stiffness * self.dt)])
            }
            JointKind::Spring => Some([stiffness, damping]),
            // PhysX holds a length's direction fixed through a step, so a whipping chain of hard ones blows up.
            // This one gives 3 µm under the body's own weight.
            JointKind::Rod | JointKind::Rope if between_bodies => Some([3e6 * mass, 3e4 * mass]),
            _ => None,
        }
    }

    /// The position iterations that a joint's bodies need: the more unequal their masses, the more.
    pub fn joint_iterations(&self, id: Id) -> u32 {
        let masses = self.nodes[id].parts.joint.as_deref().and_then(|bond| self.masses(bond));
        let base = self.settings.solver.joint_iterations;
        let wanted = base as f32 * masses.map_or(1.0, |(light, heavy)| (heavy / light).sqrt());
        (wanted.ceil() as u32).min(base.max(128))
    }
}
