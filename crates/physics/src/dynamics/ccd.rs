//! What PhysX's continuous collision detection (CCD) leaves out, and what it leaves in disorder.

use std::collections::BTreeSet;

use glam::Vec3;

use crate::bodies::{Bodies, Id, Node, set_membership};
use crate::{Aabb, LockedAxes, px};

#[derive(Default)]
pub(super) struct Ccd {
    /// The dynamic bodies that have `ccd`.
    bodies: BTreeSet<Id>,
    /// Those that have speculative contacts in this step, because they turn quickly.
    speculative: Vec<Id>,
    /// Around the path of each body that CCD stopped in this step.
    paths: Vec<Aabb>,
    ids: Vec<Id>,
}

impl Ccd {
    pub fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        set_membership(&mut self.bodies, id, bodies.get(id).and_then(Node::dynamic).is_some_and(|body| body.ccd));
    }

    /// PhysX sweeps a body only along a line. So a body whose ends swing further than it is thick is given speculative
    /// contacts.
    pub fn anticipate_rotation(&mut self, bodies: &mut Bodies) {
        for id in self.speculative.drain(..) {
            if bodies.get(id).is_some() {
                bodies.set_speculative(id, false);
            }
        }
        for &id in &self.bodies {
            let node = &bodies[id];
            let (Some(body), Some(actor)) = (node.awake(), &node.actor) else { continue };
            let thickness = node.size.least_inner_radius;
            // This is the radius of a ball with the same inertia. A ball's rotation moves no part of its outline.
            let radius = (2.5 * actor.inertia().2.max_element() / body.total_mass).sqrt();
            let overhang = if body.lock.contains(LockedAxes::ROTATION) { 0.0 } else { radius - thickness };
            if body.angular_velocity.length() * bodies.dt() * overhang > thickness {
                bodies.set_speculative(id, true);
                self.speculative.push(id);
            }
        }
    }

    /// CCD moves the bodies that a fast one meets back to where they met. It tells the scene queries only of those that
    /// have `ccd`, and reports only the first hit of each. So every body that may have lain in the way is refreshed.
    pub fn refresh_swept(&mut self, bodies: &mut Bodies, reports: &[px::Report]) {
        let Self { ids, paths, .. } = self;
        let has_ccd = |body: Id| bodies[body].dynamic().is_some_and(|body| body.ccd);
        let swept = reports.iter().filter(|report| report.swept).flat_map(|report| [report.a, report.b]);
        ids.extend(swept.filter_map(|id| bodies[id].owner).filter(|&body| has_ccd(body)));
        ids.sort_unstable();
        ids.dedup();
        paths.extend(ids.drain(..).filter_map(|body| path(bodies, body)));
        if paths.is_empty() {
            return;
        }
        let is_near = |body: Id| path(bodies, body).is_some_and(|own| paths.iter().any(|path| path.intersects(own)));
        ids.extend(bodies.active().iter().filter(|&&body| !has_ccd(body) && is_near(body)));
        ids.sort_unstable();
        for id in ids.drain(..) {
            bodies.refresh_pose(id);
        }
        self.wake_struck(bodies, reports);
    }

    /// CCD also moves a sleeping body, and PhysX neither wakes it nor lists it as active before the next step.
    /// This does both now.
    fn wake_struck(&mut self, bodies: &mut Bodies, reports: &[px::Report]) {
        let struck = &mut self.ids;
        let hits = reports.iter().filter(|report| report.swept && report.impulse > 0.0);
        struck.extend(hits.flat_map(|report| [report.a, report.b]).filter_map(|id| bodies[id].owner));
        // A hit that was not reported shows in the velocity.
        let moves = |body: Id| bodies[body].actor.as_ref().is_some_and(|actor| actor.velocity().0 != Vec3::ZERO);
        for path in self.paths.drain(..) {
            bodies.for_each_collider_in(path, px::QueryFlags::MOVING, px::QueryMask::EVERYTHING, |collider, _| {
                struck.extend(bodies[collider].owner.filter(|&body| moves(body)));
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
            bodies.refresh_pose(body);
            bodies.list_as_active(body);
        }
    }
}

/// All that a dynamic body can have reached in the step, whichever way it bounced and turned.
fn path(bodies: &Bodies, body: Id) -> Option<Aabb> {
    let node = &bodies[body];
    let before = node.dynamic()?;
    let actor = node.actor.as_ref()?;
    let bounds = bodies.bounds_with_sensors(body)?;
    let (velocity, spin) = actor.velocity();
    let moved = actor.pose().position.distance(node.world.position);
    let travel = before.velocity.length().max(velocity.length()) * bodies.dt();
    let angle = before.angular_velocity.length().max(spin.length()) * bodies.dt();
    let swing = bounds.size().length() * angle.min(1.0);
    Some(bounds.grown(travel.max(moved) + swing + bodies.settings().contact_distance()))
}
