//! Gives the solver more iterations where weight bears down: in tall stacks, and under heavy things on light ones.
//!
//! The solver starts from nothing in each step, so it has only its iterations in which to pass a load to the ground.
//! PhysX does not tell which bodies touch, so that is judged from their bounds, every few steps.

use std::collections::BinaryHeap;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::feature::Feature;
use crate::bodies::{Bodies, SolverOverrides, Id};
use crate::{Aabb, px};

/// Steps from one survey to the next.
const INTERVAL: u64 = 8;
/// A body is heavy on one that has less than its mass over this.
const HEAVY: f32 = 4.0;
/// The same among jointed bodies, which have more iterations already and cannot be squeezed out.
const HEAVY_FOR_LIMBS: f32 = 64.0;
/// A faster one is not part of a stack, in m/s.
const STILL: f32 = 1.0;
/// Nor is one with no axis whose cosine to the vertical is above this: it is part of a jumble.
const UPRIGHT: f32 = 0.98;
/// With a slower push out of an overlap, in m/s, a body that has landed deep in another stays there.
const LEAST_PUSH: f32 = 0.5;
const MOST_ITERATIONS: f32 = 160.0;

#[derive(Default)]
pub(crate) struct Stacks {
    /// One over the least mass that any dynamic body has had.
    lightness: f32,
    /// The nodes with a lower serial have been seen.
    seen: u64,
    new: Vec<Id>,
    /// The bodies to be looked at, the highest first.
    queue: BinaryHeap<(i64, Id)>,
    loads: FxHashMap<Id, Load>,
    below: Vec<Id>,
}

/// What a body bears.
#[derive(Clone, Copy, Default)]
struct Load {
    /// The most layers above it.
    layers: u32,
    /// How many of those stand on one body alone, and so can sway. Two need no help.
    slender: u32,
    /// The mass of the heaviest body in them.
    heaviest: f32,
}

impl Load {
    /// A contact gives like a spring that stiffens with the square of the iterations.
    fn iterations(self, ratio: f32) -> u8 {
        let for_weight = if ratio >= HEAVY { 6.0 * ratio.sqrt() } else { 0.0 };
        let for_height =
            (0.28 * self.layers as f32).min(32.0).max(4.0 * (self.slender.saturating_sub(2) as f32).sqrt());
        for_weight.max(for_height).min(MOST_ITERATIONS) as u8
    }
}

impl Feature for Stacks {
    type State = ();

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let Some((node, body)) = bodies.get(id).and_then(|node| Some((node, node.dynamic()?))) else { return };
        self.lightness = self.lightness.max(body.total_mass.recip());
        if node.serial >= self.seen && self.new.len() < bodies.len() {
            self.new.push(id);
        }
    }
}

impl Stacks {
    /// Before a step, for the bodies that have just come.
    pub fn survey_new(&mut self, bodies: &mut Bodies) {
        self.seen = bodies.next_serial;
        while let Some(id) = self.new.pop() {
            self.enqueue(bodies, id);
        }
        self.survey(bodies, 0);
    }

    /// After a step.
    pub fn survey_moving(&mut self, bodies: &mut Bodies) {
        if bodies.tick().is_multiple_of(INTERVAL) {
            bodies.active().iter().for_each(|&id| self.enqueue(bodies, id));
            self.survey(bodies, 1);
        }
    }

    fn enqueue(&mut self, bodies: &Bodies, id: Id) {
        let Some(node) = bodies.get(id).filter(|node| node.awake().is_some() && !self.loads.contains_key(&id)) else {
            return;
        };
        self.loads.insert(id, Load::default());
        self.queue.push(((-1e3 * node.centre().dot(bodies.gravity())) as i64, id));
    }

    /// A count that is no longer needed goes down by `easing` eighths, so that a stack does not lose it in one sway.
    fn survey(&mut self, bodies: &mut Bodies, easing: u8) {
        while let Some((_, id)) = self.queue.pop() {
            let (load, old) = (self.loads[&id], bodies[id].effort);
            let ratio = self.pass_down(bodies, id, load).unwrap_or(0.0);
            let iterations = load.iterations(ratio).max(old.iterations - old.iterations.div_ceil(8) * easing);
            let mut effort = SolverOverrides { iterations, ..SolverOverrides::PLAIN };
            if ratio >= HEAVY {
                // It sinks into the light body and is sprung back. No more push than bears it makes that a dead blow.
                let bearing = ratio * bodies.gravity().length() * bodies.dt() / f32::from(iterations);
                effort.depenetration = effort.depenetration.min((2.0 * bearing).max(LEAST_PUSH));
            }
            if effort != old {
                bodies.set_effort(id, effort);
            }
        }
        self.loads.clear();
    }

    /// Lays a body's load on those that it stands on. Returns how many times its weight, or the heaviest that it bears,
    /// is that of the lightest body which it is on or about to land on.
    fn pass_down(&mut self, bodies: &Bodies, id: Id, load: Load) -> Option<f32> {
        let (body, up) = (bodies[id].dynamic()?, (-bodies.gravity()).try_normalize()?);
        let heaviest = load.heaviest.max(body.total_mass);
        let (is_heavy, is_still) = (heaviest * self.lightness >= HEAVY, body.velocity.length() < STILL);
        let is_stacked = is_still && (bodies[id].world.rotation.inverse() * up).abs().max_element() > UPRIGHT;
        if !(is_heavy || is_stacked) {
            return None;
        }
        let own = bodies.body_bounds(id)?;
        let span = |bounds: Aabb| [-0.5, 0.5].map(|side| up.dot(bounds.center()) + side * up.abs().dot(bounds.size()));
        let [bottom, top] = span(own);
        let (time, gap) = (INTERVAL as f32 * bodies.dt(), 0.05 * (top - bottom));
        let fall =
            if is_heavy { (body.velocity + bodies.gravity() * 0.5 * time) * time } else { Vec3::ZERO } - up * gap;
        // Not what only stands beside it.
        let inset = own.size() * 0.05 * (Vec3::ONE - up.abs());
        let (min, max) = (own.min + inset, own.max - inset);
        let region = Aabb { min: min.min(min + fall), max: max.max(max + fall) };

        let (mut lightest, is_limb) = (f32::INFINITY, bodies.is_jointed(id));
        bodies.scene().visit(region, px::Mask::SOLIDS, |other| {
            let Some(owning_body) = bodies[other].owner.filter(|&owning_body| owning_body != id) else { return };
            let Some(theirs) = bodies[owning_body].dynamic() else { return };
            // The query also shows some shapes that are only near, and which those are depends on its tree.
            let Some([low, high]) =
                bodies.bounds(other).filter(|bounds| bounds.intersects(region.grown(-1e-4))).map(span)
            else {
                return;
            };
            if low + high < bottom + top && high < top && low < bottom + gap {
                if !(is_limb && bodies.is_jointed(owning_body) && heaviest < HEAVY_FOR_LIMBS * theirs.total_mass) {
                    lightest = lightest.min(theirs.total_mass);
                }
                self.below
                    .extend(((is_stacked || (is_heavy && is_still)) && (high - bottom).abs() < gap).then_some(owning_body));
            }
        });
        self.below.sort_unstable();
        self.below.dedup();
        let slender = if is_stacked && self.below.len() == 1 { load.slender + 1 } else { 0 };
        while let Some(other) = self.below.pop() {
            self.enqueue(bodies, other);
            if let Some(theirs) = self.loads.get_mut(&other) {
                theirs.layers = theirs.layers.max(load.layers + 1);
                theirs.slender = theirs.slender.max(slender);
                theirs.heaviest = theirs.heaviest.max(heaviest);
            }
        }
        Some(heaviest / lightest)
    }
}
