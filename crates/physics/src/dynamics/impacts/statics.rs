//! Finds the static colliders near a body's path. One query serves for several steps of a flight.

use super::movers::Mover;
use crate::bodies::{Bodies, Id};
use crate::tuning::impacts::{LOOK_AHEAD_STEPS, LOOK_AHEAD_WIDENING, MAX_KEPT_STATICS, MAX_TOLERANCE};
use crate::{Aabb, px};

/// The last query around each body's path. No result depends on what is kept here.
#[derive(Default)]
pub(super) struct StaticCache {
    /// By id.
    surroundings: Vec<Surroundings>,
    /// The count of edits to static colliders when those queries were made.
    static_edits: u64,
}

/// What a query around a body's path found.
#[derive(Clone, Copy)]
pub(super) enum Surroundings {
    /// The first `count` of the `colliders` are all the static ones in the region.
    Known { region: Aabb, colliders: [Id; MAX_KEPT_STATICS], count: u8 },
    /// Too many are near to keep, so no query ahead is worth making before this step.
    Crowded { until: u64 },
}

impl StaticCache {
    pub fn clear(&mut self) {
        self.surroundings.clear();
    }

    pub fn begin_step(&mut self, bodies: &Bodies) {
        if self.static_edits != bodies.static_edits() {
            self.static_edits = bodies.static_edits();
            self.clear();
        }
    }

    pub fn remember(&mut self, body: Id, surroundings: Surroundings) {
        let index = body as usize;
        self.surroundings.resize(self.surroundings.len().max(index + 1), Surroundings::Crowded { until: 0 });
        self.surroundings[index] = surroundings;
    }

    /// Adds to `found` each static collider within `path`, which bounds a mover's path, and maybe some near it.
    /// Returns what a new query has shown, for the caller to [remember](Self::remember).
    pub fn find(&self, bodies: &Bodies, mover: &Mover, path: Aabb, found: &mut Vec<Id>) -> Option<Surroundings> {
        let path = path.grown(MAX_TOLERANCE);
        match self.surroundings.get(mover.body as usize) {
            Some(Surroundings::Known { region, colliders, count }) if region.union(path) == *region => {
                found.extend(&colliders[..usize::from(*count)]);
                None
            }
            Some(&Surroundings::Crowded { until }) if bodies.tick() < until => {
                query(bodies, path, found);
                None
            }
            _ => Some(look_ahead(bodies, mover, path, found)),
        }
    }
}

fn look_ahead(bodies: &Bodies, mover: &Mover, path: Aabb, found: &mut Vec<Id>) -> Surroundings {
    let ahead = mover.path.linear * bodies.dt() * LOOK_AHEAD_STEPS as f32;
    let later_path = Aabb { min: path.min + ahead, max: path.max + ahead };
    let region = path.union(later_path).grown(LOOK_AHEAD_WIDENING * ahead.length());
    let first = found.len();
    query(bodies, region, found);
    let near = &found[first..];
    if near.len() > MAX_KEPT_STATICS {
        found.truncate(first);
        query(bodies, path, found);
        return Surroundings::Crowded { until: bodies.tick() + 2 * LOOK_AHEAD_STEPS };
    }
    let mut colliders = [0; MAX_KEPT_STATICS];
    colliders[..near.len()].copy_from_slice(near);
    Surroundings::Known { region, colliders, count: near.len() as u8 }
}

fn query(bodies: &Bodies, region: Aabb, found: &mut Vec<Id>) {
    bodies.scene().visit_among(px::QueryFlags::STATIC, region, px::QueryMask::SOLIDS, |id| found.push(id));
}
