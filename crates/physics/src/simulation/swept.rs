//! Mends what CCD leaves behind.

use glam::Vec3;

use super::{Id, Node, Simulation};
use crate::{Aabb, px};

impl Simulation {
    /// CCD puts the bodies that a fast one meets back to where they met, but tells the queries only of those that have
    /// `ccd`, and reports only each one's first hit. So all that may have lain in the way are given their poses anew.
    ///
    /// Call it before the step's poses are read.
    pub(super) fn refresh_swept(&mut self) {
        let (mut fast, mut paths) = (std::mem::take(&mut self.work.ids), std::mem::take(&mut self.work.paths));
        let struck = self.work.reports.iter().filter(|report| report.swept).flat_map(|report| [report.a, report.b]);
        let has_ccd = |&body: &Id| self.nodes[body].dynamic().is_some_and(|body| body.ccd);
        fast.extend(struck.filter_map(|id| self.nodes[id].owner).filter(has_ccd));
        fast.sort_unstable();
        fast.dedup();
        paths.extend(fast.drain(..).filter_map(|body| self.path(body)));
        if !paths.is_empty() {
            let is_near = |body: Id| self.path(body).is_some_and(|own| paths.iter().any(|path| path.intersects(own)));
            fast.extend(self.active.iter().filter(|body| !has_ccd(body) && is_near(**body)));
            fast.sort_unstable();
        }
        for id in fast.drain(..) {
            self.nodes[id].actor.iter_mut().for_each(|actor| actor.teleport(&actor.pose()));
            self.edited = true;
        }
        if !paths.is_empty() {
            self.rouse_struck(&paths);
        }
        paths.clear();
        (self.work.ids, self.work.paths) = (fast, paths);
    }

    /// A sweep also moves a body that sleeps, or that stabilization holds still, and PhysX neither wakes it nor lists it
    /// as active before the next step. Those along `paths` are made both now.
    fn rouse_struck(&mut self, paths: &[Aabb]) {
        let mut struck = std::mem::take(&mut self.work.more_ids);
        let hits = self.work.reports.iter().filter(|report| report.swept && report.impulse > 0.0);
        struck.extend(hits.flat_map(|report| [report.a, report.b]).filter_map(|id| self.nodes[id].owner));
        // A hit that was not reported shows in the velocity.
        let moves = |node: &Node| node.actor.as_ref().is_some_and(|actor| actor.velocity().0 != Vec3::ZERO);
        for path in paths {
            // The query also shows some shapes that are only near, and which those are depends on its tree.
            self.scene.visit(path.grown(self.settings.solver.contact_offset), px::Mask::EVERYTHING, |id| {
                let inside = || self.nodes.bounds(id).is_some_and(|bounds| bounds.intersects(*path));
                struck.extend(self.nodes[id].owner.filter(|&body| moves(&self.nodes[body]) && inside()));
            });
        }
        struck.retain(|&body| self.nodes[body].dynamic().is_some());
        struck.sort_unstable();
        struck.dedup();
        for body in &self.active {
            if let Ok(index) = struck.binary_search(body) {
                struck.remove(index);
            }
        }
        for body in struck.drain(..) {
            if self.nodes[body].actor.as_ref().is_some_and(px::Actor::is_sleeping) {
                self.wake(body);
            }
            self.nodes[body].actor.iter_mut().for_each(|actor| actor.teleport(&actor.pose()));
            self.active.push(body);
            self.edited = true;
        }
        self.work.more_ids = struck;
    }

    /// All that a dynamic body can have reached in the step, whichever way it bounced and turned.
    fn path(&self, body: Id) -> Option<Aabb> {
        let (node, mut bounds) = (&self.nodes[body], None::<Aabb>);
        self.nodes.members(body, &mut |member, _| {
            bounds = bounds.into_iter().chain(self.nodes.bounds(member)).reduce(Aabb::union);
        });
        let (before, actor) = (node.dynamic()?, node.actor.as_ref()?);
        let (after, moved) = (actor.velocity(), actor.pose().position.distance(node.world.position));
        let travel = before.velocity.length().max(after.0.length()) * self.dt;
        let turn = before.angular_velocity.length().max(after.1.length()) * self.dt;
        let swing = bounds?.size().length() * turn.min(1.0);
        Some(bounds?.grown(travel.max(moved) + swing + 2.0 * self.settings.solver.contact_offset))
    }
}
