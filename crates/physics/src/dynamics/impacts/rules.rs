//! Which impacts are solved here, and which contacts PhysX is told to leave alone for that.

use glam::Vec3;

use super::hit::{Hit, Impact};
use crate::bodies::{AttachedShapes, Bodies, Id};
use crate::graph::ContactEdge;
use crate::px;
use crate::tuning::impacts::{
    GRAZE, GRAZING_SLOPE, MAX_HANDED_OVERLAP, MIN_BOUNCE_FRACTION, MIN_CLOSING_SPEED, OBLIQUE_SLIP, PILE_FRACTION,
    TOUCH_GAP, VIOLENT_RADII,
};

pub(super) fn attached(bodies: &Bodies, colliders: [Id; 2]) -> Option<[&AttachedShapes; 2]> {
    Some([bodies[colliders[0]].attached.as_ref()?, bodies[colliders[1]].attached.as_ref()?])
}

pub(super) fn restitution([a, b]: [&AttachedShapes; 2]) -> f32 {
    a.collider.restitution_with(&b.collider)
}

/// Whether two colliders meet with no bounce.
pub(super) fn is_inelastic(bodies: &Bodies, colliders: [Id; 2]) -> bool {
    attached(bodies, colliders).is_some_and(|pair| restitution(pair) == 0.0)
}

/// The closing speed above which a hit along `normal` bounces.
/// The threshold is there to end the bounces that gravity would go on causing, so it is lower across gravity.
pub(super) fn bounce_threshold(bodies: &Bodies, normal: Vec3) -> f32 {
    let along_gravity = bodies.gravity().normalize_or_zero().dot(normal).abs();
    bodies.settings().solver.bounce_threshold * along_gravity.max(MIN_BOUNCE_FRACTION)
}

/// Whether a body would at once pass on a blow along `push`: through a joint, or to a dynamic body that lies behind it.
/// Along contacts that bounce, a blow goes from one body to the next, as impacts of their own.
pub(super) fn is_held(bodies: &Bodies, body: Id, striker: Id, push: Vec3) -> bool {
    let near_side = |collider: Id| {
        let bounds = bodies.bounds(collider);
        bounds.map_or(f32::MIN, |bounds| push.dot(bounds.center()) - push.abs().dot(bounds.half_size()))
    };
    let lies_behind = |edge: &ContactEdge| {
        edge.other.is_dynamic
            && edge.other.body != striker
            && is_inelastic(bodies, [edge.collider, edge.other.collider])
            && near_side(edge.other.collider) > near_side(edge.collider) + bodies[body].size.least_inner_radius
    };
    is_jointed(bodies, body) || bodies.graph().contacts.of(body).iter().any(lies_behind)
}

pub(super) fn is_jointed(bodies: &Bodies, body: Id) -> bool {
    bodies[body].is_in_linkage()
}

/// Whether only PhysX can solve an impact between two colliders, since a joint or a feature takes part in it.
pub(super) fn needs_physx(bodies: &Bodies, colliders: [Id; 2]) -> bool {
    colliders
        .iter()
        .any(|&collider| bodies[collider].leaves_impacts_to_physx() || is_jointed(bodies, bodies.body_of(collider)))
}

/// Whether the impulse of an impact between two colliders is worked out here.
/// If not, they are only brought to touch, and PhysX's next step solves the impact with all that holds them.
///
/// `normal` points from the first collider, and `speed` is how fast they close.
pub(super) fn is_solved_here(bodies: &Bodies, colliders: [Id; 2], normal: Vec3, speed: f32) -> bool {
    let [a, b] = colliders.map(|collider| bodies.body_of(collider));
    if needs_physx(bodies, colliders) {
        return false;
    }
    is_violent(bodies, colliders, speed) || !(is_held(bodies, a, b, -normal) || is_held(bodies, b, a, normal))
}

/// Whether a blow at `speed` would scatter a pile within the step, so that it cannot wait for the next.
pub(super) fn is_violent(bodies: &Bodies, colliders: [Id; 2], speed: f32) -> bool {
    let [a, b] = colliders.map(|collider| bodies.owning_body(collider).size.least_inner_radius);
    speed * bodies.dt() > VIOLENT_RADII * a.min(b)
}

/// Whether two `colliders` that meet at the time of `hit` are solved with it, as more points of one patch.
/// They must bounce alike, and be on the same two bodies. All static bodies count as one.
pub(super) fn is_same_blow(bodies: &Bodies, hit: &Hit, colliders: [Id; 2]) -> bool {
    let moving = |collider: Id| Some(bodies.body_of(collider)).filter(|&body| !bodies[body].is_static());
    let bounce = |colliders: [Id; 2]| attached(bodies, colliders).map(restitution);
    colliders.map(moving) == hit.colliders.map(moving)
        && bounce(colliders) == bounce(hit.colliders)
        && !needs_physx(bodies, colliders)
}

/// The dynamic body of an impact that meets a further body at the same time, if neither hit bounces.
pub(super) fn sharer_of_blow(bodies: &Bodies, impact: &Impact) -> Option<Id> {
    let is_further =
        |&colliders: &[Id; 2]| is_inelastic(bodies, colliders) && !is_same_blow(bodies, &impact.hit, colliders);
    let further =
        impact.simultaneous.iter().copied().find(is_further).filter(|_| is_inelastic(bodies, impact.hit.colliders))?;
    let [own, other] = [impact.hit.colliders, further].map(|pair| pair.map(|collider| bodies.body_of(collider)));
    own.into_iter().find(|body| other.contains(body) && bodies[*body].dynamic().is_some())
}

/// Whether a body touches dynamic bodies and has no `ccd`, or is kinematic, as the drum around a pile is.
pub(super) fn is_part_of_pile(bodies: &Bodies, body: Id) -> bool {
    let touches_dynamic = || bodies.graph().contacts.of(body).iter().any(|edge| edge.other.is_dynamic);
    bodies[body].dynamic().map_or(!bodies[body].is_static(), |own| !own.ccd && touches_dynamic())
}

/// How far two bodies of a pile may close in a step and be left to PhysX, which keeps piles cheap.
/// The centre of the thinner `body` then stays outside the other.
pub(super) fn travel_in_pile(bodies: &Bodies, body: Id) -> f32 {
    PILE_FRACTION * bodies[body].size.least_inner_radius + bodies.settings().contact_distance()
}

/// Whether a body touches at most one dynamic body but `other`, as one does that rolls or slides over pallets.
fn is_loose(bodies: &Bodies, body: Id, other: Id) -> bool {
    let neighbours = bodies.graph().contacts.of(body).iter().filter(|edge| edge.other.is_dynamic);
    bodies[body].dynamic().is_some() && neighbours.filter(|edge| edge.other.body != other).nth(1).is_none()
}

/// Has PhysX ignore the points of a patch that it would get wrong. True if there were any.
///
/// PhysX takes each surface for a plane through the whole step. So it turns aside a body that would have passed by, and
/// sends one that hits off in the wrong direction. It also bounces all points at once, early or late.
pub(super) fn take_from_physx(bodies: &Bodies, patch: &mut px::ContactPatch<'_>) -> bool {
    let is_apart = patch.least_separation() > TOUCH_GAP;
    let is_one_point = patch.point_count() == 1;
    if !(is_apart || is_one_point || bodies.has_elastic_colliders()) {
        return false;
    }
    let colliders = [patch.a, patch.b];
    let Some(pair) = attached(bodies, colliders) else { return false };
    let [a, b] = pair.map(|side| side.owning_body);
    if is_jointed(bodies, a) || is_jointed(bodies, b) {
        return false;
    }
    let is_elastic = restitution(pair) > 0.0;
    // A ball that has sunk a little into one pallet touches the edge of the next.
    let may_graze = is_one_point && bodies[a].dynamic().is_some() && bodies[b].dynamic().is_some();
    let may_miss = (is_apart || may_graze) && (is_loose(bodies, a, b) || is_loose(bodies, b, a));
    if !(is_elastic || may_miss) {
        return false;
    }

    let dt = bodies.dt();
    let fall = |body: Id| bodies[body].awake().map_or(Vec3::ZERO, |own| bodies.free_acceleration(own) * dt);
    let centre_velocity = bodies.velocity_at(a, bodies[a].centre()) - bodies.velocity_at(b, bodies[b].centre());
    let relative_fall = fall(a) - fall(b);
    // PhysX also acts on a gap that would close in one more of its substeps.
    let horizon = dt * (1.0 + 1.05 / bodies.settings().iterations() as f32);
    // A sweep may have let a bounce begin as a graze, and PhysX would not bounce that rightly.
    let graze = GRAZE.depth(bodies[a].size.least_inner_radius.min(bodies[b].size.least_inner_radius));
    let max_overlap = if is_elastic { MAX_HANDED_OVERLAP.max(1.1 * graze) } else { MAX_HANDED_OVERLAP };
    let mut has_taken = false;
    patch.retain(|px::ContactPoint { position, normal, separation }| {
        let velocity = bodies.velocity_at(a, position) - bodies.velocity_at(b, position) + relative_fall;
        let closing_speed = velocity.dot(normal);
        // A body at rest closes on its floor by a step's fall alone.
        let own_speed = closing_speed - relative_fall.dot(normal);
        if closing_speed * horizon <= separation || own_speed < MIN_CLOSING_SPEED || separation < -max_overlap {
            return true;
        }
        // The point of a rolling ball does not slide, but the ball's outline moves on with its centre.
        let across = |velocity: Vec3| velocity.reject_from_normalized(normal).length();
        let sliding_speed = across(velocity).max(across(centre_velocity));
        let is_oblique = if is_apart {
            sliding_speed * separation / closing_speed > OBLIQUE_SLIP
        } else {
            own_speed < GRAZING_SLOPE * sliding_speed && sliding_speed * dt > bodies.settings().solver.contact_offset
        };
        let bounces = is_elastic && own_speed > bounce_threshold(bodies, normal);
        let is_taken =
            (may_miss && is_oblique) || (bounces && is_solved_here(bodies, colliders, normal, closing_speed));
        has_taken |= is_taken;
        !is_taken
    });
    has_taken
}
