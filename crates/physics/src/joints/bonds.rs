//! Which joints there are: their coming, going and breaking.

use super::Bond;
use crate::simulation::{Dirty, Id, Simulation};
use crate::{BodyKind, Event};

impl Simulation {
    /// A joint with an end that is not there is lost at once.
    pub fn set_joint(&mut self, id: Id, mut new: Option<Box<Bond>>) {
        let exists = |bond: &Bond| bond.ends().all(|end| self.nodes.get(end).is_some()) && Some(bond.a) != bond.b;
        if new.as_deref().is_some_and(|bond| !exists(bond)) {
            return self.lose_joint(id);
        }
        if let Some(bond) = &mut new {
            (bond.joint.a, bond.joint.b) = (self.nodes[bond.a].entity, bond.b.map(|b| self.nodes[b].entity));
        }
        match (self.nodes[id].parts.joint.take(), new) {
            (None, None) => {}
            (Some(old), Some(new)) if (old.a, old.b) == (new.a, new.b) && old.joint.binds_like(&new.joint) => {
                // PhysX does not look again at whether a pair collides while its joint stands.
                let built_in = |bond: &Bond| (bond.joint.collide, bond.joint.is_free_ball());
                let flags = if built_in(&old) == built_in(&new) { Dirty::JOINT } else { Dirty::RELINK };
                self.nodes[id].parts.joint = Some(Box::new(Bond { binding: old.binding, ..*new }));
                self.mark(id, flags);
            }
            (old, new) => {
                self.replace_link(id, None);
                for end in old.iter().flat_map(|bond| bond.ends()) {
                    if let Some(joints) = self.joints_at.get_mut(&end) {
                        joints.retain(|&joint| joint != id);
                        if joints.is_empty() {
                            self.joints_at.remove(&end);
                        }
                    }
                    self.stir_end(end);
                }
                for end in new.iter().flat_map(|bond| bond.ends()) {
                    let joints = self.joints_at.entry(end).or_default();
                    joints.insert(joints.partition_point(|&joint| joint < id), id);
                }
                self.nodes[id].parts.joint = new;
                self.mark(id, Dirty::RELINK);
            }
        }
    }

    /// The node whose actor a joint's end holds on to.
    pub fn joint_body(&self, end: Id) -> Id {
        self.nodes[end].owner.filter(|&owner| self.nodes.get(owner).is_some()).unwrap_or(end)
    }

    pub(super) fn stir_end(&mut self, end: Id) {
        if self.nodes.get(end).is_some() {
            self.stir_body(self.joint_body(end));
        }
    }

    pub(super) fn stir_body(&mut self, body: Id) {
        self.wake(body);
        self.mark(body, Dirty::TUNE);
    }

    fn each_joint_at(&mut self, end: Id, work: impl Fn(&mut Self, Id)) {
        for index in 0..self.joints_at.get(&end).map_or(0, Vec::len) {
            work(self, self.joints_at[&end][index]);
        }
    }

    /// Removes the joints of an end that is going.
    pub fn lose_joints_at(&mut self, end: Id) {
        for joint in self.joints_at.remove(&end).unwrap_or_default() {
            self.lose_joint(joint);
        }
    }

    fn lose_joint(&mut self, id: Id) {
        let Some(node) = self.nodes.get(id) else { return };
        self.output.lost_joints.push((node.entity, id));
        let bare = node.parts.transform.is_none() && node.children.is_empty() && !self.joints_at.contains_key(&id);
        let own_end = node.parts.joint.iter().flat_map(|bond| bond.ends()).any(|end| end == id);
        if bare && !own_end { self.despawn(id) } else { self.set_joint(id, None) }
    }

    /// Lets go of an end whose actor is about to be replaced.
    pub fn unlink_joints_at(&mut self, end: Id) {
        self.each_joint_at(end, |this, joint| {
            this.replace_link(joint, None);
            this.mark(joint, Dirty::RELINK);
        });
    }

    /// Marks the joints that a change of the node bears on.
    pub fn shake_joints(&mut self, id: Id) {
        if self.joints_at.is_empty() {
            return;
        }
        let node = &self.nodes[id];
        let (dirty, carried) =
            (node.dirty, self.nodes[self.joint_body(id)].kind().is_some_and(|kind| kind != BodyKind::Static));
        if dirty.has(Dirty::SHAPE) || (dirty.has(Dirty::MOVED) && !carried) {
            self.each_joint_at(id, |this, joint| this.mark(joint, Dirty::RELINK));
        }
        if dirty.has(Dirty::MASS) {
            let mut members = Vec::new();
            self.nodes.members(id, &mut |member, _| members.push(member));
            members
                .into_iter()
                .for_each(|member| self.each_joint_at(member, |this, joint| this.mark(joint, Dirty::JOINT)));
        }
    }

    /// Keeps the bodies of running motors awake, however slowly they turn, until they reach a limit.
    pub fn run_motors(&mut self) {
        let joints = std::mem::take(&mut self.roles.lively_joints);
        for &id in &joints {
            let (Some(bond), Some(link)) = (&self.nodes[id].parts.joint, self.links.get_mut(&id)) else { continue };
            if bond.is_running() && link.joint.run_motor(&bond.joint, self.dt) {
                bond.ends().for_each(|end| self.wake(self.joint_body(end)));
            }
        }
        self.roles.lively_joints = joints;
    }

    pub fn break_joints(&mut self) {
        let is_broken = |id: &Id| self.links.get(id).is_some_and(|link| link.joint.is_broken());
        let broken: Vec<Id> = self.roles.lively_joints.iter().copied().filter(is_broken).collect();
        for id in broken {
            let Some((node, bond)) = self.nodes.get(id).and_then(|node| Some((node, node.parts.joint.as_ref()?)))
            else {
                continue;
            };
            self.output.events.push(Event::JointBroke { joint: node.entity, a: bond.joint.a, b: bond.joint.b });
            self.lose_joint(id);
        }
    }
}
