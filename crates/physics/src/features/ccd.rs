//! What PhysX's continuous collision detection leaves out, and leaves behind.

use std::collections::BTreeSet;

use glam::Vec3;

use super::feature::{Feature, set_membership};
use crate::bodies::{Bodies, Id, Node};
use crate::{Aabb, LockedAxes, px};

#[derive(Default)]
pub(crate) struct Ccd {
    /// The dynamic bodies that have `ccd`.
    bodies: BTreeSet<Id>,
    /// Those whose contacts are made ahead of their turning in this step.
    swinging: Vec<Id>,
    ids: Vec<Id>,
    paths: Vec<Aabb>,
}

impl Feature for Ccd {
    type State = ();

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        set_membership(&mut self.bodies, id, bodies.get(id).and_then(Node::dynamic).is_some_and(|body| body.ccd));
    }
}

impl Ccd {
    /// PhysX sweeps a body only along a line. One that swings further than it is thick has its contacts made ahead.
    pub fn foresee_swings(&mut self, bodies: &mut Bodies) {
        for id in self.swinging.drain(..) {
            if bodies.get(id).is_some() {
                bodies.set_speculative(id, false);
            }
        }
        for &id in &self.bodies {
            let (node, Some(body)) = (&bodies[id], bodies[id].awake()) else { continue };
            // A ball's turn moves no part of its outline.
            let radius = node
                .actor
                .as_ref()
                .map_or(0.0, |actor| (2.5 * actor.inertia().2.max_element() / body.total_mass).sqrt());
            let overhang = if body.lock.contains(LockedAxes::ROTATION) { 0.0 } else { radius - node.thickness };
            if body.angular_velocity.length() * bodies.dt() * overhang > node.thickness {
                bodies.set_speculative(id, true);
                self.swinging.push(id);
            }
        }
    }

    /// CCD puts the bodies that a fast one meets back to where they met, but tells the queries only of those that have
    /// `ccd`, and reports only each one's first hit. So all that may have lain in the way are given their poses anew.
    ///
    /// Call it before the step's poses are read.
    pub fn refresh_swept(&mut self, bodies: &mut Bodies, reports: &[px::Report]) {
        let Self { ids, paths, .. } = self;
        let struck = reports.iter().filter(|report| report.swept).flat_map(|report| [report.a, report.b]);
        let has_ccd = |&body: &Id| bodies[body].dynamic().is_some_and(|body| body.ccd);
        ids.extend(struck.filter_map(|id| bodies[id].owner).filter(has_ccd));
        ids.sort_unstable();
        ids.dedup();
        paths.extend(ids.drain(..).filter_map(|body| path(bodies, body)));
        if paths.is_empty() {
            return;
        }
        let is_near = |body: Id| path(bodies, body).is_some_and(|own| paths.iter().any(|path| path.intersects(own)));
        ids.extend(bodies.active().iter().filter(|body| !has_ccd(body) && is_near(**body)));
        ids.sort_unstable();
        ids.drain(..).for_each(|id| bodies.refresh_pose(id, false));
        self.rouse_struck(bodies, reports);
    }

    /// A sweep also moves a body that sleeps, and PhysX neither wakes it nor lists it as active before the next step.
    /// Those along the paths are made both now.
    fn rouse_struck(&mut self, bodies: &mut Bodies, reports: &[px::Report]) {
        let struck = &mut self.ids;
        let hits = reports.iter().filter(|report| report.swept && report.impulse > 0.0);
        struck.extend(hits.flat_map(|report| [report.a, report.b]).filter_map(|id| bodies[id].owner));
        // A hit that was not reported shows in the velocity.
        let moves = |node: &Node| node.actor.as_ref().is_some_and(|actor| actor.velocity().0 != Vec3::ZERO);
        for path in self.paths.drain(..) {
            // The query also shows some shapes that are only near, and which those are depends on its tree.
            bodies.scene().visit(path.grown(bodies.settings().solver.contact_offset), px::Mask::EVERYTHING, |id| {
                let inside = || bodies.bounds(id).is_some_and(|bounds| bounds.intersects(path));
                struck.extend(bodies[id].owner.filter(|&body| moves(&bodies[body]) && inside()));
            });
        }
        struck.retain(|&body| bodies[body].dynamic().is_some());
        struck.sort_unstable();
        struck.dedup();
        for body in bodies.active() {
            if let Ok(index) = struck.binary_search(body) {
                struck.remove(index);
            }
        }
        for body in struck.drain(..) {
            if bodies[body].actor.as_ref().is_some_and(px::Actor::is_sleeping) {
                bodies.wake(body);
            }
            bodies.refresh_pose(body, true);
        }
    }
}

/// All that a dynamic body can have reached in the step, whichever way it bounced and turned.
fn path(bodies: &Bodies, body: Id) -> Option<Aabb> {
    let (node, mut bounds) = (&bodies[body], None::<Aabb>);
    bodies.members(body, &mut |member, _| {
        bounds = bounds.into_iter().chain(bodies.bounds(member)).reduce(Aabb::union);
    });
    let (before, actor) = (node.dynamic()?, node.actor.as_ref()?);
    let (after, moved) = (actor.velocity(), actor.pose().position.distance(node.world.position));
    let travel = before.velocity.length().max(after.0.length()) * bodies.dt();
    let turn = before.angular_velocity.length().max(after.1.length()) * bodies.dt();
    let swing = bounds?.size().length() * turn.min(1.0);
    Some(bounds?.grown(travel.max(moved) + swing + 2.0 * bodies.settings().solver.contact_offset))
}
