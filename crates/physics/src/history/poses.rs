//! Where each collider stood in the last steps, for queries into the past.
//!
//! A step writes down only what it changes, as it was before. All else is as the live scene has it.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use glam::{DVec3, Quat, Vec3, Vec3A};
use hecs::Entity;
use rustc_hash::FxHashMap;

use crate::bodies::{Bodies, Id, Pose};
use crate::geometry::Piece;
use crate::{Aabb, Layers, Transform};

/// All that a query needs of a collider, but for its pose.
pub(crate) struct Look {
    pub id: Id,
    pub entity: Entity,
    pub body: Entity,
    /// Those of the collider's node and of its body's.
    serials: [u64; 2],
    pub pieces: Box<[Piece]>,
    pub material: [f32; 3],
    pub layers: Layers,
    pub sensor: bool,
}

/// A collider as it has stood since a step.
#[derive(Clone, Copy)]
struct Sample {
    pose: Pose,
    since: u64,
    look: u32,
    /// Of a ball about its position that holds it.
    radius: f32,
    holder: Id,
    /// The topmost body that it hangs from. Colliders that share one lie close, as a rule.
    group: Id,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    sample: Option<Sample>,
    /// Whether a sync has changed the collider since the last step.
    stale: bool,
    jumped: bool,
    /// For a group: its cluster in the frame that is being written, if that names it back.
    cluster: u32,
}

/// A sample that a step has put an end to.
struct Span {
    sample: Sample,
    /// Where it travelled in that step.
    to: Pose,
    /// The cluster's next span.
    next: u32,
}

/// The spans of a group.
struct Cluster {
    min: Vec3A,
    max: Vec3A,
    since: u64,
    first: u32,
    group: Id,
}

const END: u32 = u32::MAX;

/// What one step changed.
#[derive(Default)]
struct Frame {
    spans: Vec<Span>,
    clusters: Vec<Cluster>,
    /// The clusters with a span that had lasted for more than one step.
    lasting: Vec<u32>,
    /// The nodes that had no collider before it.
    born: Vec<Id>,
    /// The looks that no later frame uses.
    retired: Vec<u32>,
}

/// A box that moves along a line. A ray is one with no size, and an overlap one that goes nowhere.
pub(crate) struct Probe {
    /// Its least and its greatest corner.
    corners: [Vec3A; 2],
    slowness: Vec3A,
    pub reach: f32,
}

impl Probe {
    pub fn new(start: Aabb, direction: Vec3, reach: f32) -> Self {
        let start = start.grown(1e-3 + 1e-6 * start.center().abs().max_element());
        let slowness = direction.map(|part| if part.abs() < 1e-20 { 1e20 } else { part.recip() });
        Self { corners: [start.min.into(), start.max.into()], slowness: slowness.into(), reach }
    }

    #[inline]
    fn meets(&self, min: Vec3A, max: Vec3A) -> bool {
        let (low, high) = ((min - self.corners[1]) * self.slowness, (max - self.corners[0]) * self.slowness);
        low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(self.reach)
    }
}

pub(crate) struct Poses {
    /// How many steps back it must reach.
    span: u32,
    /// The last step that it holds.
    step: u64,
    origin: DVec3,
    slots: Vec<Slot>,
    stale: Vec<Id>,
    /// The last is that of `step`.
    frames: VecDeque<Frame>,
    looks: Vec<Option<Look>>,
    free_looks: Vec<u32>,
}

impl Poses {
    pub fn new(span: u32) -> Self {
        let (slots, stale, frames, looks, free_looks) = Default::default();
        Self { span, step: 0, origin: DVec3::ZERO, slots, stale, frames, looks, free_looks }
    }

    pub fn steps(&self) -> RangeInclusive<u64> {
        self.step - self.frames.len() as u64..=self.step
    }

    /// Whether the live scene has the collider as it was after `step`.
    #[inline]
    pub fn is_unchanged(&self, id: Id, step: u64) -> bool {
        self.slots.get(id as usize).is_some_and(|slot| !slot.stale && slot.sample.is_some_and(|s| s.since <= step))
    }

    /// Shows `visit` each collider that the probe may meet and that has changed since `step`, where it stood `alpha`
    /// of the way to the next step. `visit` may shorten the probe.
    pub fn visit(
        &self,
        (step, alpha): (u64, f32),
        probe: &mut Probe,
        mut visit: impl FnMut(&Look, Transform, &mut Probe),
    ) {
        let mut show = |sample: &Sample, to: &Pose, alpha: f32, probe: &mut Probe| {
            let from = Vec3A::from(sample.pose.position);
            let position = from + (Vec3A::from(to.position) - from) * alpha;
            if sample.since <= step && probe.meets(position - sample.radius, position + sample.radius) {
                let [from, to] = [sample.pose.rotation, to.rotation].map(Quat::from_array);
                let rotation = if alpha == 0.0 || from == to { from } else { from.slerp(to, alpha) };
                let pose = Transform::from_position(position.into()).with_rotation(rotation);
                visit(self.look(sample.look), pose, probe);
            }
        };
        for (age, frame) in self.frames.range((step - self.steps().start()) as usize..).enumerate() {
            let mut search = |cluster: &Cluster, alpha: f32| {
                let is_met = cluster.since <= step && probe.meets(cluster.min, cluster.max);
                let mut index = if is_met { cluster.first } else { END };
                while let Some(span) = frame.spans.get(index as usize) {
                    show(&span.sample, &span.to, alpha, probe);
                    index = span.next;
                }
            };
            match age {
                0 => frame.clusters.iter().for_each(|cluster| search(cluster, alpha)),
                _ => frame.lasting.iter().for_each(|&index| search(&frame.clusters[index as usize], 0.0)),
            }
        }
        for sample in self.stale.iter().filter_map(|&id| self.slots[id as usize].sample.as_ref()) {
            show(sample, &sample.pose, 0.0, probe);
        }
    }

    fn look(&self, index: u32) -> &Look {
        self.looks[index as usize].as_ref().expect("a look is kept while a sample names it")
    }

    fn free(&mut self, look: u32) {
        self.looks[look as usize] = None;
        self.free_looks.push(look);
    }

    fn grow(&mut self, bodies: &Bodies) {
        self.slots.resize(self.slots.len().max(bodies.end() as usize), Slot::default());
    }

    /// The collider of a node as it is now. It keeps the look of its `old` sample if that still fits.
    fn sample(&mut self, bodies: &Bodies, id: Id, old: Option<Sample>) -> Option<Sample> {
        let node = bodies.get(id)?;
        let (built, pose) = (node.built.as_ref()?, Pose::of(&node.world));
        let (holder, collider) = (&bodies[built.holder], &built.collider);
        let (serials, material) = ([node.serial, holder.serial], built.material);
        let group = bodies.ancestors(id).filter(|&above| bodies[above].actor.is_some()).last().unwrap_or(id);
        let fits = |old: &Sample| {
            let look = self.look(old.look);
            (look.serials, look.material, look.layers, look.sensor)
                == (serials, material, collider.layers, collider.sensor)
                && look.pieces.iter().eq(built.pieces())
        };
        let (since, holder_id) = (bodies.steps(), built.holder);
        if let Some(old) = old.filter(fits) {
            return Some(Sample { pose, since, holder: holder_id, group, ..old });
        }
        let reach = |piece: &Piece| {
            let bounds = piece.geometry().ok()?.at(&Transform::IDENTITY).bounds();
            Some(bounds.min.abs().max(bounds.max.abs()).length())
        };
        let radius = built.pieces().filter_map(reach).fold(0.0, f32::max);
        let (entity, body, pieces) = (node.entity, holder.entity, built.pieces().cloned().collect());
        let look = self.free_looks.pop().unwrap_or_else(|| {
            self.looks.push(None);
            self.looks.len() as u32 - 1
        });
        self.looks[look as usize] = Some(Look {
            id,
            entity,
            body,
            serials,
            pieces,
            material,
            layers: collider.layers,
            sensor: collider.sensor,
        });
        Some(Sample { pose, since, look, radius, holder: holder_id, group })
    }

    /// Takes what a sync has changed. It belongs to the next step.
    pub fn note_sync(&mut self, bodies: &Bodies) {
        self.grow(bodies);
        let trail = bodies.trail();
        trail.jumped.iter().for_each(|&id| self.slots[id as usize].jumped = true);
        for &id in trail.reshaped.iter().chain(&trail.moved) {
            if !std::mem::replace(&mut self.slots[id as usize].stale, true) {
                self.stale.push(id);
            }
        }
    }

    fn clear_stale(&mut self) {
        for id in self.stale.drain(..) {
            (self.slots[id as usize].stale, self.slots[id as usize].jumped) = (false, false);
        }
    }

    /// Takes the step that has just run. In a paused one, nothing travels.
    pub fn note_step(&mut self, bodies: &Bodies, paused: bool) {
        self.grow(bodies);
        let (trail, stale) = (bodies.trail(), std::mem::take(&mut self.stale));
        self.step = bodies.steps();
        let mut frame = Frame::default();
        if self.frames.len() >= self.span as usize {
            frame = self.frames.pop_front().unwrap_or_default();
            frame.retired.drain(..).for_each(|look| self.free(look));
            frame.spans.clear();
            frame.clusters.clear();
            frame.lasting.clear();
            frame.born.clear();
        }
        trail.jumped.iter().for_each(|&id| self.slots[id as usize].jumped = true);
        for &id in trail.reshaped.iter().chain(&stale) {
            let old = self.slots[id as usize].sample;
            if old.is_some_and(|old| old.since == self.step) {
                continue;
            }
            let new = self.sample(bodies, id, old);
            self.slots[id as usize].sample = new;
            let Some(old) = old else {
                frame.born.extend(new.map(|_| id));
                continue;
            };
            frame.retired.extend(new.is_none_or(|new| new.look != old.look).then_some(old.look));
            let is_same = |new: &Sample| !paused && self.look(new.look).serials == self.look(old.look).serials;
            self.end(&mut frame, old, new.filter(is_same).map(|new| new.pose));
        }
        for &id in &trail.moved {
            let (Some(sample), Some(node)) = (&mut self.slots[id as usize].sample, bodies.get(id)) else { continue };
            let (old, pose) = (*sample, Pose::of(&node.world));
            if old.since < self.step && old.pose != pose {
                (sample.pose, sample.since) = (pose, self.step);
                self.end(&mut frame, old, (!paused).then_some(pose));
            }
        }
        trail.jumped.iter().for_each(|&id| self.slots[id as usize].jumped = false);
        self.stale = stale;
        self.clear_stale();
        let lasting = (0..).zip(&frame.clusters).filter(|(_, cluster)| cluster.since + 1 < self.step);
        frame.lasting.extend(lasting.map(|(index, _)| index));
        self.frames.push_back(frame);
    }

    /// Adds the span of a sample, which travels `to` a pose unless its body has jumped.
    #[inline]
    fn end(&mut self, frame: &mut Frame, sample: Sample, to: Option<Pose>) {
        let to = to.filter(|_| !self.slots[sample.holder as usize].jumped).unwrap_or(sample.pose);
        let ends = [sample.pose.position, to.position].map(Vec3A::from);
        let (min, max) = (ends[0].min(ends[1]) - sample.radius, ends[0].max(ends[1]) + sample.radius);
        let (first, group, since) = (frame.spans.len() as u32, sample.group, sample.since);
        let index = &mut self.slots[group as usize].cluster;
        let next = match frame.clusters.get_mut(*index as usize).filter(|cluster| cluster.group == group) {
            Some(cluster) => {
                (cluster.min, cluster.max) = (cluster.min.min(min), cluster.max.max(max));
                cluster.since = cluster.since.min(since);
                std::mem::replace(&mut cluster.first, first)
            }
            None => {
                *index = frame.clusters.len() as u32;
                frame.clusters.push(Cluster { min, max, since, first, group });
                END
            }
        };
        frame.spans.push(Span { sample, to, next });
    }

    /// Forgets all, and starts from the world as it is.
    pub fn restart(&mut self, bodies: &Bodies, origin: DVec3) {
        *self = Self { step: bodies.steps(), origin, ..Self::new(self.span) };
        self.retake(bodies);
    }

    /// Takes the world as it is for that of the last step. False if it differs in more than poses.
    fn retake(&mut self, bodies: &Bodies) -> bool {
        self.grow(bodies);
        let mut fits = true;
        for id in 0..self.slots.len() {
            let old = self.slots[id].sample;
            let new = self.sample(bodies, id as Id, old);
            self.slots[id].sample = new.map(|new| Sample { since: old.unwrap_or(new).since, ..new });
            fits &= old.map(|old| old.look) == new.map(|new| new.look);
        }
        fits
    }

    /// Follows a rewind or a seek. Unless that was `exact`, the world may differ a little from what it was.
    pub fn follow(&mut self, bodies: &Bodies, origin: DVec3, exact: bool) {
        if !self.steps().contains(&bodies.steps()) {
            return self.restart(bodies, origin);
        }
        let mut back = self.stale.clone();
        self.clear_stale();
        self.shift_to(origin);
        while self.step > bodies.steps() {
            let frame = self.frames.pop_back().unwrap_or_default();
            for id in frame.born {
                self.slots[id as usize].sample.take().into_iter().for_each(|later| self.free(later.look));
            }
            for Span { sample, .. } in frame.spans {
                let id = self.look(sample.look).id;
                let later = self.slots[id as usize].sample.replace(sample).map(|later| later.look);
                if later != Some(sample.look) {
                    later.into_iter().for_each(|look| self.free(look));
                    back.push(id);
                }
            }
            self.step -= 1;
        }
        self.rename(bodies, &back);
        if !exact && !self.retake(bodies) {
            self.restart(bodies, origin);
        }
    }

    /// Gives the looks the new handles of those among the nodes that have come `back` with one.
    fn rename(&mut self, bodies: &Bodies, back: &[Id]) {
        let mut renamed: FxHashMap<u64, Entity> = FxHashMap::default();
        for &id in back {
            let (Some(sample), Some(node)) = (self.slots[id as usize].sample, bodies.get(id)) else { continue };
            let (look, holder) = (self.look(sample.look), bodies.holder(id));
            if [look.entity, look.body] != [node.entity, holder.entity] {
                renamed.extend([(node.serial, node.entity), (holder.serial, holder.entity)]);
            }
        }
        for look in self.looks.iter_mut().take(if renamed.is_empty() { 0 } else { usize::MAX }).flatten() {
            for (serial, entity) in look.serials.iter().zip([&mut look.entity, &mut look.body]) {
                *entity = renamed.get(serial).copied().unwrap_or(*entity);
            }
        }
    }

    /// Restates all that it holds about another origin.
    pub fn shift_to(&mut self, origin: DVec3) {
        let shift = (origin - std::mem::replace(&mut self.origin, origin)).as_vec3();
        if shift == Vec3::ZERO {
            return;
        }
        self.slots.iter_mut().filter_map(|slot| slot.sample.as_mut()).for_each(|sample| sample.pose.position -= shift);
        for frame in &mut self.frames {
            for span in &mut frame.spans {
                span.sample.pose.position -= shift;
                span.to.position -= shift;
            }
            for cluster in &mut frame.clusters {
                (cluster.min, cluster.max) = (cluster.min - Vec3A::from(shift), cluster.max - Vec3A::from(shift));
            }
        }
    }
}
