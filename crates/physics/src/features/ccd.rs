//! Mends what continuous collision detection leaves behind.

use glam::Vec3;

use super::feature::Feature;
use crate::bodies::{Bodies, Id, Node};
use crate::{Aabb, px};

/// Work lists.
#[derive(Default)]
pub(crate) struct Ccd {
    ids: Vec<Id>,
    paths: Vec<Aabb>,
}

impl Feature for Ccd {
    type State = ();
}

impl Ccd {
    /// CCD puts the bodies that a fast one meets back to where they met, but tells the queries only of those that have
    /// `ccd`, and reports only each one's first hit. So all that may have lain in the way are given their poses anew.
    ///
    /// Call it before the step's poses are read.
    pub fn refresh_swept(&mut self, bodies: &mut Bodies, reports: &[px::Report]) {
        let Self { ids, paths } = self;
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

    /// A sweep also moves a body that sleeps, or that stabilization holds still, and PhysX neither wakes it nor lists it
    /// as active before the next step. Those along the paths are made both now.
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
