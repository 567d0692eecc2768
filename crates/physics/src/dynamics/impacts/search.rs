//! Finds the next hit on a body's path.

use super::hit::{Hit, Impact, Threshold};
use super::movers::{Mover, Movers};
use super::pairs::ColliderSweep;
use super::path::Path;
use super::path_index::PathIndex;
use super::rules;
use super::statics::{StaticCache, Surroundings};
use crate::bodies::{Bodies, Id};
use crate::px;
use crate::tuning::impacts::{FAST_FRACTION, MANIFOLD_MARGIN, ONE_WAY_COSINE, PLATE_RATIO, SLACK};

#[derive(Default)]
pub(super) struct Search {
    /// The pairs of colliders whose contacts PhysX has left alone in this step, each in both orders, sorted.
    /// The first number is the body of the first collider.
    pub taken: Vec<[Id; 3]>,
    paths: PathIndex,
    statics: StaticCache,
}

/// What one thread needs for its searches.
#[derive(Default)]
pub(super) struct Scratch {
    candidates: Vec<Id>,
    triangles: Vec<u32>,
    hits: Vec<Hit>,
    /// The queries for static colliders that are yet to be [remembered](Search::remember).
    surroundings: Vec<(Id, Surroundings)>,
}

impl Search {
    pub fn forget_surroundings(&mut self) {
        self.statics.clear();
    }

    pub fn begin_step(&mut self, bodies: &Bodies, movers: &Movers) {
        self.statics.begin_step(bodies);
        self.paths.build(bodies, movers);
    }

    /// Keeps the results of a thread's queries for the coming steps.
    pub fn remember(&mut self, scratch: &mut Scratch) {
        for (body, surroundings) in scratch.surroundings.drain(..) {
            self.statics.remember(body, surroundings);
        }
    }

    /// Calls `found` with the earliest hit on a dynamic mover's path from the time `start` on.
    /// No hit changes a kinematic mover's path, so for one of those it is called with the first hit on each collider.
    pub fn find_hits(
        &self,
        bodies: &Bodies,
        movers: &Movers,
        mover: &Mover,
        start: f32,
        scratch: &mut Scratch,
        mut found: impl FnMut(Impact),
    ) {
        self.find_candidates(bodies, movers, mover, start, scratch);
        scratch.candidates.sort_unstable();
        scratch.candidates.dedup();
        for index in 0..scratch.candidates.len() {
            self.list_hits(bodies, movers, mover, scratch.candidates[index], start, scratch);
            if !mover.is_dynamic {
                take_earliest(bodies, movers, &mut scratch.hits).into_iter().for_each(&mut found);
            }
        }
        scratch.candidates.clear();
        take_earliest(bodies, movers, &mut scratch.hits).into_iter().for_each(found);
    }

    /// Lists the colliders that a mover could meet.
    fn find_candidates(&self, bodies: &Bodies, movers: &Movers, mover: &Mover, start: f32, scratch: &mut Scratch) {
        let found = &mut scratch.candidates;
        let body = mover.body;
        if mover.has_taken_contacts {
            let first = self.taken.partition_point(|taken| taken[0] < body);
            found.extend(self.taken[first..].iter().take_while(|taken| taken[0] == body).map(|taken| taken[2]));
        }

        let is_redirected = mover.impacts > 0;
        let bounds = movers.bounds(mover);
        if mover.is_dynamic
            && (is_redirected || mover.travel > 0.0)
            && let Some(surroundings) = self.statics.find(bodies, mover, bounds, found)
        {
            scratch.surroundings.push((body, surroundings));
        }
        if !is_redirected && mover.travel <= bodies.settings().solver.contact_offset {
            // PhysX should have a contact with all that is within reach. It can still fail to hold a very thin body.
            let edges = bodies.graph().contacts.of(body).iter();
            found.extend(edges.filter(|edge| !edge.other.is_dynamic).map(|edge| edge.other.collider));
            if mover.travel > 0.0 {
                bodies.scene().visit_among(px::QueryFlags::MOVING, bounds, px::QueryMask::SOLIDS, |id| {
                    if bodies.owning_body(id).dynamic().is_none() {
                        found.push(id);
                    }
                });
            }
            return;
        }
        if !(is_redirected || mover.seeks_moving_bodies) {
            return;
        }

        // The scene has each moving body at the end of PhysX's path, so the other movers are found by their paths.
        self.paths.find_kinematic(bounds, found);
        let mut add_mover = |other: &Mover| {
            if may_meet(mover, other, start, bodies.dt()) {
                bodies.members(other.body, &mut |member, _| found.push(member));
            }
        };
        self.paths.for_each_dynamic(bounds, |index| add_mover(&movers.list[index]));
        movers.redirected_near(bounds).for_each(add_mover);
        let region = bounds.grown(bodies.settings().contact_distance());
        bodies.scene().visit_among(px::QueryFlags::MOVING, region, px::QueryMask::SOLIDS, |id| {
            if !self.paths.has_dynamic(id) {
                found.push(id);
            }
        });
    }

    /// Lists the earliest hit of each of a mover's colliders on the collider `other`, from the time `start` on.
    fn list_hits(&self, bodies: &Bodies, movers: &Movers, mover: &Mover, other: Id, start: f32, scratch: &mut Scratch) {
        let Some(theirs) = bodies[other].attached.as_ref().filter(|theirs| !theirs.collider.sensor) else { return };
        let pair = [mover.body, theirs.owning_body];
        let is_dynamic = [mover.is_dynamic, bodies[pair[1]].dynamic().is_some()];
        let other_mover = movers.get(pair[1]);
        let impacts = mover.impacts.max(other_mover.map_or(0, |other| other.impacts));
        let is_spent = !movers.may_collide_again(pair, is_dynamic == [true; 2]);
        if pair[0] == pair[1] || is_dynamic == [false; 2] || is_spent || bodies.has_given_way(pair) {
            return;
        }
        if other_mover.is_some_and(|other| !may_meet(mover, other, start, bodies.dt())) {
            return;
        }
        let start = other_mover.map_or(start, |other| start.max(other.path.start));

        let mut paths =
            [mover.path, other_mover.map_or_else(|| Path::as_obstacle(bodies, pair[1]), |other| other.path)];
        if is_dynamic[0] {
            let reach = mover.reach + bodies[pair[1]].size.reach;
            let is_far = is_dynamic[1] && stay_apart(&paths[0], &paths[1], start, bodies.dt(), reach);
            let passed = || paths[1].bounds_of_centre(&paths[0], start, bodies.dt()).grown(mover.reach);
            if is_far || !passed().intersects(theirs.local_bounds()) {
                return;
            }
        }

        // Of a compound, only the colliders that the other body comes near are swept.
        let is_compound = !bodies[mover.body].children.is_empty();
        let passed_by_other = (is_compound && is_dynamic[1])
            .then(|| paths[0].bounds_of_centre(&paths[1], start, bodies.dt()).grown(bodies[pair[1]].size.reach));

        // The thinner dynamic body comes first.
        let radius = |side: usize| if is_dynamic[side] { bodies[pair[side]].size.least_inner_radius } else { f32::MAX };
        let is_swapped = radius(1) < radius(0);
        if is_swapped {
            paths.reverse();
        }
        let thinner = pair[usize::from(is_swapped)];
        let travel = relative_travel(bodies, thinner, &paths, start);
        // Nothing would push a body back out of a kinematic floor that it has got through.
        let could_leave = is_dynamic != [true; 2] && travel > FAST_FRACTION * bodies[thinner].size.least_inner_radius;
        let is_in_pile = !could_leave
            && travel <= rules::travel_in_pile(bodies, thinner)
            && mover.is_part_of_pile
            && other_mover.map_or_else(|| rules::is_part_of_pile(bodies, pair[1]), |other| other.is_part_of_pile);
        if is_in_pile && !(mover.has_taken_contacts || bodies.has_elastic_colliders()) {
            return;
        }

        let thicker = pair[usize::from(!is_swapped)];
        let reversed_paths = [paths[1], paths[0]];
        // The middle of a thin plate is no guard against a small body that has sunk into it elsewhere.
        let guards_thicker = is_dynamic == [true; 2]
            && bodies[thicker].size.reach < PLATE_RATIO * bodies[thinner].size.reach
            && relative_travel(bodies, thicker, &reversed_paths, start) > bodies[thicker].size.least_inner_radius;

        bodies.members(mover.body, &mut |own, node| {
            let Some(attached) = node.attached.as_ref().filter(|own| !own.collider.sensor) else { return };
            if passed_by_other.is_some_and(|passed| !passed.intersects(attached.local_bounds())) {
                return;
            }
            let is_taken = mover.has_taken_contacts && self.taken.binary_search(&[mover.body, own, other]).is_ok();
            let colliders = if is_swapped { [other, own] } else { [own, other] };
            if is_in_pile && !is_taken && rules::is_inelastic(bodies, colliders) {
                return;
            }
            let Some(threshold) = threshold(bodies, colliders, travel, is_taken, impacts > 0) else { return };
            let mut sweep = |colliders: [Id; 2], paths: [Path; 2], threshold: Threshold| {
                let sweep = ColliderSweep::new(bodies, colliders, paths, start, bodies.dt());
                sweep.first_hit(threshold, &mut scratch.triangles, |hit| is_from_solid_side(bodies, hit))
            };
            let mut hit = sweep(colliders, paths, threshold);
            if guards_thicker {
                let of_core = sweep([colliders[1], colliders[0]], reversed_paths, Threshold::Core);
                hit = hit.into_iter().chain(of_core).min_by(|a, b| a.time.total_cmp(&b.time));
            }
            scratch.hits.extend(hit.filter(|_| bodies.may_collide(own, other)));
        });
    }
}

/// The earliest of `hits`, with those that are as good as at the same time. It empties the list.
fn take_earliest(bodies: &Bodies, movers: &Movers, hits: &mut Vec<Hit>) -> Option<Impact> {
    let first = *hits.iter().min_by(|a, b| a.time.total_cmp(&b.time))?;
    let is_simultaneous = |hit: &Hit| {
        let pair = hit.colliders.map(|collider| bodies.body_of(collider));
        let [a, b] = pair.map(|body| movers.path(bodies, body).velocity_at(hit.point, hit.time));
        let gap = (a - b).dot(hit.normal) * (hit.time - first.time);
        gap <= MANIFOLD_MARGIN.depth(bodies[pair[0]].size.least_inner_radius)
    };
    let others = hits.drain(..).filter(|hit| hit.colliders != first.colliders);
    Some(Impact { hit: first, simultaneous: others.filter(is_simultaneous).map(|hit| hit.colliders).collect() })
}

/// A quick test of whether `mover` must look for a hit on `other` from the time `start` on. It reads no node.
fn may_meet(mover: &Mover, other: &Mover, start: f32, dt: f32) -> bool {
    let start = start.max(other.path.start);
    let is_first_search = mover.impacts == 0 && other.impacts == 0 && start == 0.0;
    let is_left_to_other =
        is_first_search && other.seeks_moving_bodies && (other.travel, other.body) > (mover.travel, mover.body);
    let is_far = || {
        mover.is_dynamic
            && other.is_dynamic
            && stay_apart(&mover.path, &other.path, start, dt, mover.reach + other.reach)
    };
    mover.body != other.body && !is_left_to_other && !is_far()
}

/// Whether the centres of two paths stay more than `distance` apart between two times.
fn stay_apart(a: &Path, b: &Path, start: f32, end: f32, distance: f32) -> bool {
    let offset = b.centre_at(start) - a.centre_at(start);
    let shift = (b.linear - a.linear) * (end - start);
    let fraction = (-offset.dot(shift) / shift.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
    (offset + shift * fraction).length() > distance
}

/// About the farthest that a point of the `first` body moves relative to the second, from `start` on.
fn relative_travel(bodies: &Bodies, first: Id, [own, other]: &[Path; 2], start: f32) -> f32 {
    let size = bodies[first].size;
    let linear = own.linear - other.velocity_at(own.centre_at(start), start);
    let swing = (own.angular - other.angular).length() * size.swing_radius;
    (linear.length() + swing) * (bodies.dt() - start)
}

/// How closely a pair of colliders is watched. `None` if PhysX's own contact is sure to have held it.
fn threshold(
    bodies: &Bodies,
    colliders: [Id; 2],
    travel: f32,
    is_taken: bool,
    is_redirected: bool,
) -> Option<Threshold> {
    let pair = rules::attached(bodies, colliders).filter(|[a, b]| a.collider.can_collide_with(&b.collider))?;
    let [a, b] = pair.map(|side| side.owning_body);
    let radius = bodies[a].size.least_inner_radius;
    let could_pass = travel > FAST_FRACTION * radius;
    let edges = bodies.graph().contacts.of(a);
    let is_in_contact = edges.iter().any(|edge| [edge.collider, edge.other.collider] == colliders);
    let is_elastic = rules::restitution(pair) > 0.0;

    if is_redirected && !is_taken && !is_elastic && is_in_contact {
        return (travel > SLACK.depth(radius)).then_some(Threshold::Slack);
    }
    if !(is_taken || is_redirected) {
        if travel <= bodies.settings().solver.contact_offset {
            return (could_pass && bodies[b].dynamic().is_none()).then_some(Threshold::Core);
        }
        // A contact with one part of a collider says nothing of its other parts, where a bounce must be on time.
        let is_whole = || pair.iter().all(|side| matches!(&side.shapes[..], [(only, _)] if only.is_convex()));
        if is_in_contact && !could_pass && (!is_elastic || is_whole()) {
            return None;
        }
    }
    // A joint is pulled open by all that its body is moved, so such a body is only kept from passing through.
    if rules::is_jointed(bodies, a) || rules::is_jointed(bodies, b) {
        return Some(if is_in_contact { Threshold::Core } else { Threshold::Slack });
    }
    let touches_another =
        |body: Id, other: Id| bodies.graph().contacts.of(body).iter().any(|edge| edge.other.body != other || !is_taken);
    let is_on_mesh = !pair[1].shapes[0].0.is_convex() && is_in_contact;
    Some(if is_in_contact && !(is_taken || is_redirected) {
        Threshold::Slack
    } else if !(touches_another(a, b) || touches_another(b, a) || is_on_mesh || is_redirected) {
        Threshold::Touch
    } else if is_taken || is_elastic || pair.iter().all(|side| side.shapes[0].0.rolling_radius().is_some()) {
        Threshold::Graze
    } else {
        Threshold::Slack
    })
}

/// A one-way collider is hit only from its own +Y, and only by a body that was not inside it.
fn is_from_solid_side(bodies: &Bodies, hit: &Hit) -> bool {
    std::iter::zip(hit.colliders, [hit.normal, -hit.normal]).all(|(collider, outward)| {
        let is_one_way = bodies[collider].attached.as_ref().is_some_and(|own| own.collider.one_way);
        !is_one_way || outward.dot(bodies[collider].up()) > ONE_WAY_COSINE
    })
}
