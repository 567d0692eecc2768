//! The poses that colliders had in recent steps, for queries into the past.
//!
//! Each step stores only the colliders that it changed, as they were before. The live scene answers for all others.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use glam::{DVec3, Quat, Vec3, Vec3A};
use hecs::Entity;
use rustc_hash::FxHashMap;

use crate::bodies::{Bodies, Id, Pose};
use crate::geometry::SubShape;
use crate::{Aabb, Layers, Transform};

/// A probe is grown by this many metres, so that rounding never makes it miss a collider.
const PROBE_MARGIN: f32 = 1e-3;
/// A probe is also grown by this fraction of its coordinates, since rounding grows with them.
const RELATIVE_PROBE_MARGIN: f32 = 1e-6;
/// Ends the linked list of a cluster's segments.
const NO_SEGMENT: u32 = u32::MAX;

/// All that a query needs to know of a collider, except its pose.
pub(crate) struct ColliderSnapshot {
    pub id: Id,
    pub entity: Entity,
    /// The entity of the body that the collider is part of.
    pub body: Entity,
    /// The serials of the collider's node and of its body's node.
    serials: [u64; 2],
    pub sub_shapes: Box<[SubShape]>,
    /// The friction, the static friction and the restitution.
    pub material: [f32; 3],
    pub layers: Layers,
    pub sensor: bool,
}

/// The state of a collider from one step on.
#[derive(Clone, Copy)]
struct Sample {
    pose: Pose,
    /// The first step after which the collider had this state.
    since: u64,
    /// An index into [`PoseHistory::snapshots`].
    snapshot: u32,
    /// The radius of a bounding sphere around the pose's position.
    radius: f32,
    /// The node whose actor has the collider's shapes.
    body: Id,
    /// The topmost body above the collider, or else the collider itself. Colliders of one group are usually close.
    group: Id,
}

/// What is kept for each node id.
#[derive(Clone, Copy, Default)]
struct NodeSlot {
    /// The node's collider as of the last step.
    sample: Option<Sample>,
    /// Whether a sync has changed the collider since the last step.
    is_edited: bool,
    is_teleported: bool,
    /// The index of this group's cluster in the delta being written. It is valid only if that cluster has this group.
    cluster: u32,
}

/// A sample that a step has replaced, with the collider's motion in that step.
struct Segment {
    sample: Sample,
    end_pose: Pose,
    /// The index of the next segment of the same cluster.
    next: u32,
}

/// The segments of one group in one step, with bounds by which a query can skip them all.
struct Cluster {
    min: Vec3A,
    max: Vec3A,
    /// The earliest `since` of the segments.
    since: u64,
    first_segment: u32,
    group: Id,
}

/// What one step changed.
#[derive(Default)]
struct StepDelta {
    segments: Vec<Segment>,
    clusters: Vec<Cluster>,
    /// The indices of the clusters with a sample that was over a step old. Only these matter to earlier steps.
    old_clusters: Vec<u32>,
    /// The nodes that had no collider before the step.
    added: Vec<Id>,
    /// The snapshots that no later step uses. They are freed with this delta.
    retired_snapshots: Vec<u32>,
}

/// An axis-aligned box that is swept along a line, to cull colliders. A ray has no size, and an overlap no reach.
pub(crate) struct SweptBox {
    min: Vec3A,
    max: Vec3A,
    inverse_direction: Vec3A,
    /// How far the box is swept, in metres.
    pub reach: f32,
}

impl SweptBox {
    /// The box `start`, swept for `reach` metres along the unit vector `direction`.
    pub fn new(start: Aabb, direction: Vec3, reach: f32) -> Self {
        let start = start.grown(PROBE_MARGIN + RELATIVE_PROBE_MARGIN * start.center().abs().max_element());
        // A finite stand-in for 1/0 keeps NaN out of the slab test.
        let inverse_direction = direction.map(|element| if element.abs() < 1e-20 { 1e20 } else { element.recip() });
        Self { min: start.min.into(), max: start.max.into(), inverse_direction: inverse_direction.into(), reach }
    }

    /// Whether the swept box meets the box from `min` to `max`, by the slab test.
    #[inline]
    fn intersects(&self, min: Vec3A, max: Vec3A) -> bool {
        let to_min = (min - self.max) * self.inverse_direction;
        let to_max = (max - self.min) * self.inverse_direction;
        let entry = to_min.min(to_max).max_element().max(0.0);
        let exit = to_min.max(to_max).min_element().min(self.reach);
        entry <= exit
    }
}

/// The history of all colliders over the last steps.
pub(crate) struct PoseHistory {
    /// How many steps back a query must be able to reach.
    max_steps: u32,
    /// The latest step that is recorded.
    step: u64,
    /// The origin that all stored positions are relative to.
    origin: DVec3,
    /// By node id.
    slots: Vec<NodeSlot>,
    /// The nodes whose slots have `is_edited` set.
    edited: Vec<Id>,
    /// Oldest first. The last is the delta of `step`.
    deltas: VecDeque<StepDelta>,
    snapshots: Vec<Option<ColliderSnapshot>>,
    free_snapshots: Vec<u32>,
}

impl PoseHistory {
    /// An empty history that will keep `max_steps` steps.
    pub fn new(max_steps: u32) -> Self {
        Self {
            max_steps,
            step: 0,
            origin: DVec3::ZERO,
            slots: Vec::new(),
            edited: Vec::new(),
            deltas: VecDeque::new(),
            snapshots: Vec::new(),
            free_snapshots: Vec::new(),
        }
    }

    /// The steps that can be queried.
    pub fn steps(&self) -> RangeInclusive<u64> {
        self.step - self.deltas.len() as u64..=self.step
    }

    /// Whether the live scene has the collider of the node `id` as it was after `step`.
    #[inline]
    pub fn is_unchanged(&self, id: Id, step: u64) -> bool {
        let Some(slot) = self.slots.get(id as usize) else { return false };
        !slot.is_edited && slot.sample.is_some_and(|sample| sample.since <= step)
    }

    /// Calls `visit` for each collider that has changed since `step` and that `probe` may hit.
    ///
    /// The pose is blended by `alpha` from the end of `step` to the end of the next. `visit` may shorten the probe.
    pub fn visit(
        &self,
        (step, alpha): (u64, f32),
        probe: &mut SweptBox,
        mut visit: impl FnMut(&ColliderSnapshot, Transform, &mut SweptBox),
    ) {
        let mut visit_sample = |sample: &Sample, end_pose: &Pose, alpha: f32, probe: &mut SweptBox| {
            let start = Vec3A::from(sample.pose.position);
            let position = start + (Vec3A::from(end_pose.position) - start) * alpha;
            if sample.since <= step && probe.intersects(position - sample.radius, position + sample.radius) {
                let from = Quat::from_array(sample.pose.rotation);
                let to = Quat::from_array(end_pose.rotation);
                let rotation = if alpha == 0.0 || from == to { from } else { from.slerp(to, alpha) };
                let pose = Transform::from_position(position.into()).with_rotation(rotation);
                visit(self.snapshot(sample.snapshot), pose, probe);
            }
        };
        let later_deltas = self.deltas.range((step - self.steps().start()) as usize..);
        for (steps_later, delta) in later_deltas.enumerate() {
            let mut visit_cluster = |cluster: &Cluster, alpha: f32| {
                if cluster.since > step || !probe.intersects(cluster.min, cluster.max) {
                    return;
                }
                let mut index = cluster.first_segment;
                while let Some(segment) = delta.segments.get(index as usize) {
                    visit_sample(&segment.sample, &segment.end_pose, alpha, probe);
                    index = segment.next;
                }
            };
            if steps_later == 0 {
                for cluster in &delta.clusters {
                    visit_cluster(cluster, alpha);
                }
            } else {
                // These colliders stood still in the step after `step`, so there is nothing to blend.
                for &index in &delta.old_clusters {
                    visit_cluster(&delta.clusters[index as usize], 0.0);
                }
            }
        }
        for sample in self.edited.iter().filter_map(|&id| self.slots[id as usize].sample.as_ref()) {
            visit_sample(sample, &sample.pose, 0.0, probe);
        }
    }

    fn snapshot(&self, index: u32) -> &ColliderSnapshot {
        self.snapshots[index as usize].as_ref().expect("a snapshot is kept while a sample refers to it")
    }

    fn add_snapshot(&mut self, snapshot: ColliderSnapshot) -> u32 {
        let index = self.free_snapshots.pop().unwrap_or_else(|| {
            self.snapshots.push(None);
            self.snapshots.len() as u32 - 1
        });
        self.snapshots[index as usize] = Some(snapshot);
        index
    }

    fn free_snapshot(&mut self, index: u32) {
        self.snapshots[index as usize] = None;
        self.free_snapshots.push(index);
    }

    /// Makes sure that every node has a slot.
    fn grow_slots(&mut self, bodies: &Bodies) {
        self.slots.resize(self.slots.len().max(bodies.end() as usize), NodeSlot::default());
    }

    /// Samples the present collider of the node `id`, if it has one. The `old` sample's snapshot is reused if it fits.
    fn sample(&mut self, bodies: &Bodies, id: Id, old: Option<Sample>) -> Option<Sample> {
        let node = bodies.get(id)?;
        let shapes = node.attached.as_ref()?;
        let body = shapes.owning_body;
        let collider = &shapes.collider;
        let serials = [node.serial, bodies[body].serial];
        let pose = Pose::of(&node.world);
        let since = bodies.steps();
        let group = bodies.ancestors(id).filter(|&ancestor| bodies[ancestor].actor.is_some()).last().unwrap_or(id);

        let has_same_snapshot = |old: &Sample| {
            let snapshot = self.snapshot(old.snapshot);
            snapshot.serials == serials
                && snapshot.material == shapes.material
                && snapshot.layers == collider.layers
                && snapshot.sensor == collider.sensor
                && snapshot.sub_shapes.iter().eq(shapes.sub_shapes())
        };
        if let Some(old) = old.filter(has_same_snapshot) {
            return Some(Sample { pose, since, body, group, ..old });
        }

        let radius = shapes.sub_shapes().filter_map(bounding_radius).fold(0.0, f32::max);
        let snapshot = self.add_snapshot(ColliderSnapshot {
            id,
            entity: node.entity,
            body: bodies[body].entity,
            serials,
            sub_shapes: shapes.sub_shapes().cloned().collect(),
            material: shapes.material,
            layers: collider.layers,
            sensor: collider.sensor,
        });
        Some(Sample { pose, since, snapshot, radius, body, group })
    }

    fn set_teleported(&mut self, ids: &[Id], is_teleported: bool) {
        for &id in ids {
            self.slots[id as usize].is_teleported = is_teleported;
        }
    }

    /// Notes the colliders that a sync has changed. Those changes count as part of the next step.
    pub fn record_sync(&mut self, bodies: &Bodies) {
        self.grow_slots(bodies);
        let change_log = bodies.change_log();
        self.set_teleported(&change_log.teleported, true);
        for &id in change_log.reshaped.iter().chain(&change_log.moved) {
            let slot = &mut self.slots[id as usize];
            if !slot.is_edited {
                slot.is_edited = true;
                self.edited.push(id);
            }
        }
    }

    fn clear_edited(&mut self) {
        for id in self.edited.drain(..) {
            let slot = &mut self.slots[id as usize];
            slot.is_edited = false;
            slot.is_teleported = false;
        }
    }

    /// Records the step that has just run. If it was `paused`, its changes of pose are not blended.
    pub fn record_step(&mut self, bodies: &Bodies, paused: bool) {
        self.grow_slots(bodies);
        self.step = bodies.steps();
        let change_log = bodies.change_log();
        let mut delta = self.empty_delta();
        self.set_teleported(&change_log.teleported, true);

        let edited = std::mem::take(&mut self.edited);
        for &id in change_log.reshaped.iter().chain(&edited) {
            self.record_collider(&mut delta, bodies, id, paused);
        }
        self.edited = edited;
        for &id in &change_log.moved {
            self.record_move(&mut delta, bodies, id, paused);
        }

        self.set_teleported(&change_log.teleported, false);
        self.clear_edited();
        for (index, cluster) in (0..).zip(&delta.clusters) {
            if cluster.since + 1 < self.step {
                delta.old_clusters.push(index);
            }
        }
        self.deltas.push_back(delta);
    }

    /// An empty delta for a new step. If the history is full, this drops the oldest step and reuses its memory.
    fn empty_delta(&mut self) -> StepDelta {
        if self.deltas.len() < self.max_steps as usize {
            return StepDelta::default();
        }
        let mut delta = self.deltas.pop_front().unwrap_or_default();
        for snapshot in delta.retired_snapshots.drain(..) {
            self.free_snapshot(snapshot);
        }
        delta.segments.clear();
        delta.clusters.clear();
        delta.old_clusters.clear();
        delta.added.clear();
        delta
    }

    /// Records a collider that may have been added, removed or changed in any way.
    fn record_collider(&mut self, delta: &mut StepDelta, bodies: &Bodies, id: Id, paused: bool) {
        let old = self.slots[id as usize].sample;
        let is_recorded = old.is_some_and(|old| old.since == self.step);
        if is_recorded {
            return;
        }
        let new = self.sample(bodies, id, old);
        self.slots[id as usize].sample = new;
        let Some(old) = old else {
            if new.is_some() {
                delta.added.push(id);
            }
            return;
        };
        if new.is_none_or(|new| new.snapshot != old.snapshot) {
            delta.retired_snapshots.push(old.snapshot);
        }
        // The id may have passed to another collider, and the pose must not be blended from one to the other.
        let blends =
            |new: &Sample| !paused && self.snapshot(new.snapshot).serials == self.snapshot(old.snapshot).serials;
        self.add_segment(delta, old, new.filter(blends).map(|new| new.pose));
    }

    /// Records a collider of which only the pose may have changed.
    #[inline]
    fn record_move(&mut self, delta: &mut StepDelta, bodies: &Bodies, id: Id, paused: bool) {
        let Some(sample) = &mut self.slots[id as usize].sample else { return };
        let Some(node) = bodies.get(id) else { return };
        let old = *sample;
        let pose = Pose::of(&node.world);
        if old.since < self.step && old.pose != pose {
            sample.pose = pose;
            sample.since = self.step;
            self.add_segment(delta, old, (!paused).then_some(pose));
        }
    }

    /// Adds a replaced `sample` to `delta`. It is blended towards `end_pose`, unless its body was teleported.
    #[inline]
    fn add_segment(&mut self, delta: &mut StepDelta, sample: Sample, end_pose: Option<Pose>) {
        let end_pose = end_pose.filter(|_| !self.slots[sample.body as usize].is_teleported).unwrap_or(sample.pose);
        let start = Vec3A::from(sample.pose.position);
        let end = Vec3A::from(end_pose.position);
        let min = start.min(end) - sample.radius;
        let max = start.max(end) + sample.radius;
        let Sample { group, since, .. } = sample;

        let segment_index = delta.segments.len() as u32;
        let cluster_index = &mut self.slots[group as usize].cluster;
        let next = match delta.clusters.get_mut(*cluster_index as usize).filter(|cluster| cluster.group == group) {
            Some(cluster) => {
                cluster.min = cluster.min.min(min);
                cluster.max = cluster.max.max(max);
                cluster.since = cluster.since.min(since);
                std::mem::replace(&mut cluster.first_segment, segment_index)
            }
            None => {
                *cluster_index = delta.clusters.len() as u32;
                delta.clusters.push(Cluster { min, max, since, first_segment: segment_index, group });
                NO_SEGMENT
            }
        };
        delta.segments.push(Segment { sample, end_pose, next });
    }

    /// Forgets all steps, and starts again from the present state of `bodies`.
    pub fn restart(&mut self, bodies: &Bodies, origin: DVec3) {
        *self = Self { step: bodies.steps(), origin, ..Self::new(self.max_steps) };
        self.resample_all(bodies);
    }

    /// Replaces the latest samples with the present state of `bodies`. Returns whether only poses differed.
    fn resample_all(&mut self, bodies: &Bodies) -> bool {
        self.grow_slots(bodies);
        let mut only_poses_differ = true;
        for index in 0..self.slots.len() {
            let old = self.slots[index].sample;
            let new = self.sample(bodies, index as Id, old);
            self.slots[index].sample = new.map(|new| Sample { since: old.unwrap_or(new).since, ..new });
            only_poses_differ &= old.map(|old| old.snapshot) == new.map(|new| new.snapshot);
        }
        only_poses_differ
    }

    /// Goes to the step that a rewind or a seek has put `bodies` at.
    ///
    /// Unless the restore `is_exact`, the poses may differ a little from the recorded ones, and are sampled again.
    pub fn follow_seek(&mut self, bodies: &Bodies, origin: DVec3, is_exact: bool) {
        if !self.steps().contains(&bodies.steps()) {
            self.restart(bodies, origin);
            return;
        }
        let mut restored = self.edited.clone();
        self.clear_edited();
        self.set_origin(origin);
        while self.step > bodies.steps() {
            self.undo_step(&mut restored);
        }
        self.remap_entities(bodies, &restored);
        if !is_exact && !self.resample_all(bodies) {
            self.restart(bodies, origin);
        }
    }

    /// Takes back the latest step. Adds to `restored` the nodes that get an earlier snapshot back.
    fn undo_step(&mut self, restored: &mut Vec<Id>) {
        let delta = self.deltas.pop_back().unwrap_or_default();
        for id in delta.added {
            if let Some(later) = self.slots[id as usize].sample.take() {
                self.free_snapshot(later.snapshot);
            }
        }
        for Segment { sample, .. } in delta.segments {
            let id = self.snapshot(sample.snapshot).id;
            let later_snapshot = self.slots[id as usize].sample.replace(sample).map(|later| later.snapshot);
            if later_snapshot != Some(sample.snapshot) {
                if let Some(later_snapshot) = later_snapshot {
                    self.free_snapshot(later_snapshot);
                }
                restored.push(id);
            }
        }
        self.step -= 1;
    }

    /// Updates the entities in all snapshots, for those `restored` nodes that have come back under new handles.
    fn remap_entities(&mut self, bodies: &Bodies, restored: &[Id]) {
        let mut by_serial: FxHashMap<u64, Entity> = FxHashMap::default();
        for &id in restored {
            let Some(sample) = self.slots[id as usize].sample else { continue };
            let Some(node) = bodies.get(id) else { continue };
            let snapshot = self.snapshot(sample.snapshot);
            let body = bodies.owning_body(id);
            if snapshot.entity != node.entity || snapshot.body != body.entity {
                by_serial.insert(node.serial, node.entity);
                by_serial.insert(body.serial, body.entity);
            }
        }
        if by_serial.is_empty() {
            return;
        }
        for snapshot in self.snapshots.iter_mut().flatten() {
            let [collider_serial, body_serial] = snapshot.serials;
            snapshot.entity = by_serial.get(&collider_serial).copied().unwrap_or(snapshot.entity);
            snapshot.body = by_serial.get(&body_serial).copied().unwrap_or(snapshot.body);
        }
    }

    /// Makes all stored positions relative to a new `origin`.
    pub fn set_origin(&mut self, origin: DVec3) {
        let shift = (origin - self.origin).as_vec3();
        self.origin = origin;
        if shift == Vec3::ZERO {
            return;
        }
        for sample in self.slots.iter_mut().filter_map(|slot| slot.sample.as_mut()) {
            sample.pose.position -= shift;
        }
        for delta in &mut self.deltas {
            for segment in &mut delta.segments {
                segment.sample.pose.position -= shift;
                segment.end_pose.position -= shift;
            }
            for cluster in &mut delta.clusters {
                cluster.min -= Vec3A::from(shift);
                cluster.max -= Vec3A::from(shift);
            }
        }
    }
}

/// The radius of a sphere around the collider's origin that contains `sub_shape`.
fn bounding_radius(sub_shape: &SubShape) -> Option<f32> {
    let bounds = sub_shape.geometry().ok()?.at(&Transform::IDENTITY).bounds();
    Some(bounds.min.abs().max(bounds.max.abs()).length())
}
