//! Makes fast bodies meet at their time and place of impact.
//!
//! PhysX sees a pair only if it is within the contact distance as the step begins. So after PhysX's step:
//!
//! 1. Each fast body is given the [`path`] between its two poses, and [`search`] finds the first [`hit`] on it.
//! 2. The hits are taken in the order of their times. The [`response`] gives the two bodies new paths for the rest of
//!    the step, and those are searched in turn. So a blow can pass along a row of balls within one step.
//! 3. Each body whose path has changed is put at the end of it.
//!
//! During PhysX's step, the [`rules`] take from it the near contacts that it would get wrong, and those are swept too.
//! Nothing here lasts from one step to the next.

mod hit;
mod manifold;
mod movers;
mod pairs;
mod path;
mod path_index;
mod response;
mod rules;
mod search;
mod solver;
mod statics;
mod time_of_impact;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Mutex, PoisonError};

use self::hit::Impact;
use self::movers::Movers;
pub(crate) use self::pairs::ColliderSweep;
pub(crate) use self::path::Path;
use self::response::Response;
use self::search::{Scratch, Search};
use crate::bodies::{Bodies, Id};
use crate::tuning::threads::CHUNK;
use crate::{Aabb, px};

#[derive(Default)]
pub(crate) struct Impacts {
    /// The pairs of colliders whose contacts have been taken from PhysX in the running step, in any order.
    taken: Mutex<Vec<[Id; 2]>>,
    movers: Movers,
    search: Search,
    /// One for each [`CHUNK`] of movers.
    chunks: Vec<Chunk>,
    response: Response,
    /// The time of each hit that is still to come, as bits, and its index in `hits`.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
    hits: Vec<PendingHit>,
}

/// The search for the first hits of some of the movers, which any thread may make.
#[derive(Default)]
struct Chunk {
    scratch: Scratch,
    /// Each with the body on whose path it was found.
    hits: Vec<(Id, Impact)>,
}

#[derive(Clone)]
struct PendingHit {
    impact: Impact,
    /// The body on whose path it was found, and the other body.
    bodies: [Id; 2],
    /// How many impacts each had had by then. The hit does not happen if either has had another since.
    impacts: [u32; 2],
}

impl Impacts {
    pub(super) fn shift_origin(&mut self) {
        self.search.forget_surroundings();
    }

    /// Takes the contact points of a pair from PhysX, where a sweep does better. PhysX calls this on any thread.
    pub fn modify(&self, bodies: &Bodies, patch: &mut px::ContactPatch<'_>) {
        if rules::take_from_physx(bodies, patch) {
            self.taken.lock().unwrap_or_else(PoisonError::into_inner).push([patch.a, patch.b]);
        }
    }

    /// Finds and solves the impacts of the step that has just been read back, and adds a report for each.
    pub(super) fn resolve(&mut self, bodies: &mut Bodies, reports: &mut Vec<px::Report>) {
        self.list_movers(bodies);
        if self.movers.list.is_empty() {
            return;
        }
        self.search.begin_step(bodies, &self.movers);
        self.find_first_hits(bodies);

        while let Some(Reverse((_, index))) = self.queue.pop() {
            let PendingHit { impact, bodies: pair, impacts } = self.hits[index].clone();
            if self.movers.impacts(pair[0]) != impacts[0] {
                // The body's new path has been searched already.
                continue;
            }
            if self.movers.impacts(pair[1]) == impacts[1] {
                self.response.apply(bodies, &mut self.movers, &impact, reports);
                for index in 0..self.response.redirected.len() {
                    self.find_next_hit(bodies, self.response.redirected[index], impact.hit.time);
                }
            }
            // If only the other body has changed its path, this one goes on to its next hit.
            let has_changed = [0, 1].map(|side| self.movers.impacts(pair[side]) != impacts[side]);
            if has_changed == [false, true] && bodies[pair[0]].dynamic().is_some() {
                self.find_next_hit(bodies, pair[0], impact.hit.time);
            }
        }
        self.hits.clear();

        for mover in &self.movers.list {
            if mover.impacts > 0 {
                mover.commit(bodies);
            } else if mover.has_taken_contacts {
                // PhysX would keep the points that it was told to ignore, though the bodies have moved on past them.
                bodies.renew_contacts(mover.body);
            }
        }
        bodies.propagate_transforms();
    }

    /// Lists the fast bodies, and those whose contacts were taken from PhysX.
    fn list_movers(&mut self, bodies: &Bodies) {
        self.movers.clear();
        for fast in bodies.fast() {
            self.movers.entry(bodies, fast.body).set_travel(bodies, fast.travel);
        }
        let taken = &mut self.search.taken;
        taken.clear();
        for [a, b] in self.taken.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            taken.extend([[bodies.body_of(a), a, b], [bodies.body_of(b), b, a]]);
        }
        taken.sort_unstable();
        taken.dedup();
        for &[body, ..] in taken.iter() {
            if bodies[body].dynamic().is_some() || self.movers.get(body).is_some() {
                self.movers.entry(bodies, body).has_taken_contacts = true;
            }
        }
    }

    /// Searches each mover's path as PhysX left it, on the system's threads.
    fn find_first_hits(&mut self, bodies: &Bodies) {
        let Self { movers, search, chunks, .. } = self;
        let count = movers.list.len().div_ceil(CHUNK);
        chunks.resize_with(chunks.len().max(count), Chunk::default);
        bodies.workers().for_each(count / 2, movers.list.chunks(CHUNK).zip(chunks), |(own, chunk)| {
            for mover in own {
                search.find_hits(bodies, movers, mover, 0.0, &mut chunk.scratch, |hit| {
                    chunk.hits.push((mover.body, hit))
                });
            }
        });
        (0..count).for_each(|chunk| self.queue_hits(bodies, chunk));
    }

    fn find_next_hit(&mut self, bodies: &Bodies, body: Id, start: f32) {
        let Some(mover) = self.movers.get(body) else { return };
        let Chunk { scratch, hits } = &mut self.chunks[0];
        self.search.find_hits(bodies, &self.movers, mover, start, scratch, |hit| hits.push((body, hit)));
        self.queue_hits(bodies, 0);
    }

    /// Takes over what the search of one chunk has found.
    fn queue_hits(&mut self, bodies: &Bodies, chunk: usize) {
        let Chunk { scratch, hits } = &mut self.chunks[chunk];
        self.search.remember(scratch);
        for (body, impact) in hits.drain(..) {
            let [a, b] = impact.hit.colliders.map(|collider| bodies.body_of(collider));
            let pair = [body, if a == body { b } else { a }];
            // The bits of a number that is not negative sort as it does.
            self.queue.push(Reverse((impact.hit.time.abs().to_bits(), self.hits.len())));
            self.hits.push(PendingHit { impact, bodies: pair, impacts: pair.map(|body| self.movers.impacts(body)) });
        }
    }

    /// The bodies that were fast or were struck in the last step.
    pub fn moving_bodies(&self) -> impl Iterator<Item = Id> {
        self.movers.list.iter().map(|mover| mover.body)
    }

    /// Calls `visit` with each part of a body's path through the last step, and the time at which that part ends.
    pub fn for_each_leg(&self, bodies: &Bodies, body: Id, mut visit: impl FnMut(Path, f32)) {
        if self.movers.impacts(body) == 0 {
            return visit(Path::of_step(bodies, body), bodies.dt());
        }
        self.movers.legs.iter().filter(|leg| leg.body == body).for_each(|leg| visit(leg.path, leg.end));
        visit(self.movers.path(bodies, body), bodies.dt());
    }

    /// All that a collider has passed through in the last step.
    pub fn swept_bounds(&self, bodies: &Bodies, collider: Id) -> Option<Aabb> {
        let body = bodies.body_of(collider);
        if let Some(mover) = self.movers.get(body).filter(|mover| mover.impacts == 0)
            && bodies[body].dynamic().is_some()
            && bodies[collider].attached.as_ref().is_some_and(|own| !own.collider.sensor)
        {
            return Some(self.movers.bounds(mover));
        }
        let end = bodies[body].centre();
        let mut bounds = bodies.bounds(collider)?;
        let at_end = bounds;
        let reach = (at_end.max - end).max(end - at_end.min).length();
        let mut angle = 0.0;
        self.for_each_leg(bodies, body, |path, until| {
            let shift = path.centre_at(path.start) - end;
            bounds = bounds.union(Aabb { min: at_end.min + shift, max: at_end.max + shift });
            angle += path.angular.length() * (until - path.start);
        });
        Some(bounds.grown(reach * angle.min(2.0)))
    }
}
