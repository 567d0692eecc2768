//! Water: buoyancy, drag and waves.
//!
//! Each step lists the [`volumes`] of water, finds the [`immersion`] of each body in them, and gives the body the
//! [`forces`] that follow. Where volumes overlap, each point of space belongs to only one.

mod forces;
mod immersion;
mod surface;
mod volumes;

use std::collections::BTreeSet;
use std::f32::consts::TAU;

use self::immersion::Immersion;
use self::volumes::Volumes;
use super::feature::Feature;
use crate::bodies::{Bodies, Id, set_membership};
use crate::{Displacement, FieldKind, px};

#[derive(Default)]
pub(crate) struct Water {
    /// The nodes that have a water field and a collider.
    regions: BTreeSet<Id>,
    /// The colliders that only displace water.
    hulls: BTreeSet<Id>,
    volumes: Volumes,
    immersion: Immersion,
    /// A reused buffer for the bodies that may be wet.
    candidates: Vec<Id>,
}

impl Feature for Water {
    type State = ();

    fn node_changed(&mut self, bodies: &Bodies, id: Id) {
        let sensor = bodies.get(id).filter(|node| node.is_sensor());
        let is_water =
            sensor.and_then(|node| node.parts.field.as_ref()).is_some_and(|field| field.kind == FieldKind::Water);
        let shapes = sensor.and_then(|node| node.attached.as_ref());
        let is_hull = shapes.is_some_and(|shapes| shapes.collider.displacement == Displacement::Only);
        set_membership(&mut self.regions, id, is_water);
        set_membership(&mut self.hulls, id, is_hull && !is_water);
    }
}

impl Water {
    /// Gives each dynamic body in water its buoyancy and drag for the coming step, and then advances the waves.
    pub fn apply(&mut self, bodies: &mut Bodies) {
        if self.regions.is_empty() {
            return;
        }
        self.volumes.list(bodies, &self.regions, &self.hulls);
        self.find_candidates(bodies);
        for &body in &self.candidates {
            self.immersion.measure(bodies, body, &self.volumes);
            // Still water lets a body sleep. Moving water wakes it, since nothing else might.
            let is_stirred = self.immersion.parts.iter().any(|part| self.volumes.water[part.water].is_moving);
            if is_stirred {
                bodies.wake(body);
            }
            if is_stirred || bodies[body].awake().is_some() {
                forces::apply(bodies, body, &self.immersion, &self.volumes);
            }
        }
        self.advance_waves(bodies);
    }

    /// The volume of water that the colliders of `body` displace now, in m³.
    pub fn submerged_volume(&self, bodies: &Bodies, body: Id) -> f32 {
        let mut volumes = Volumes::default();
        volumes.list(bodies, &self.regions, &self.hulls);
        let mut immersion = Immersion::default();
        immersion.measure(bodies, body, &volumes);
        immersion.parts.iter().fold(0.0, |sum, part| sum + part.volume)
    }

    /// Lists the dynamic bodies that are near water and that it could move, sorted.
    fn find_candidates(&mut self, bodies: &Bodies) {
        self.candidates.clear();
        for water in &self.volumes.water {
            let mut add = |collider: Id| {
                let body = bodies.owning_body(collider);
                if body.dynamic().is_some_and(|body| water.is_moving || !body.sleeping) {
                    self.candidates.push(bodies.body_of(collider));
                }
            };
            bodies.scene().visit_among(
                px::QueryFlags::MOVING,
                water.bounds.grown(1e-3),
                px::QueryMask::SOLIDS,
                &mut add,
            );
            self.volumes.dry.iter().filter(|hull| hull.bounds.intersects(water.bounds)).for_each(|hull| add(hull.id));
        }
        self.candidates.sort_unstable();
        self.candidates.dedup();
    }

    fn advance_waves(&self, bodies: &mut Bodies) {
        let gravity = bodies.gravity().length();
        let dt = bodies.dt();
        for &region in &self.regions {
            if bodies[region].parts.waves.is_none() {
                continue;
            }
            for wave in bodies.parts_mut(region).waves.iter_mut().flat_map(|waves| &mut waves.sines) {
                wave.phase = (wave.phase + wave.frequency(gravity) * dt) % TAU;
            }
            bodies.publish(region);
        }
    }
}
