//! The convex volumes that hold water, and those that keep it out.

use std::collections::BTreeSet;

use glam::Vec3;

use crate::bodies::{Bodies, Id};
use crate::geometry::SubShape;
use crate::{Aabb, Transform, Waves};

/// One convex piece of a collider, at the start of the step.
pub(super) struct Volume {
    /// The collider's node.
    pub id: Id,
    /// The index of the piece among the collider's sub-shapes.
    index: usize,
    /// The rigid pose of the collider's entity.
    pub pose: Transform,
    /// In world space, with room for any waves.
    pub bounds: Aabb,
    /// Whether the water moves, by its flow, its waves or its body.
    pub is_moving: bool,
    /// In m³.
    size: f32,
}

impl Volume {
    pub fn sub_shape<'a>(&self, bodies: &'a Bodies) -> Option<&'a SubShape> {
        Some(&bodies[self.id].attached.as_ref()?.shapes[self.index].0)
    }

    /// Its waves, if they have any height.
    pub fn waves<'a>(&self, bodies: &'a Bodies) -> Option<&'a Waves> {
        let parts = &bodies[self.id].parts;
        parts.waves.as_deref().filter(|waves| parts.field.is_some() && waves.greatest_height() > 0.0)
    }
}

/// Where two volumes overlap, the space belongs to the earlier one. All dry volumes come before all water.
#[derive(Default)]
pub(super) struct Volumes {
    /// The colliders that only displace water. The largest is first, so that a dinghy in a ship's hold is dry.
    pub dry: Vec<Volume>,
    /// The smallest is first, so that a current can be laid within a lake.
    pub water: Vec<Volume>,
}

impl Volumes {
    pub fn list(&mut self, bodies: &Bodies, regions: &BTreeSet<Id>, hulls: &BTreeSet<Id>) {
        fill(&mut self.dry, bodies, hulls);
        fill(&mut self.water, bodies, regions);
        let tie = |a: &Volume, b: &Volume| (a.id, a.index).cmp(&(b.id, b.index));
        self.dry.sort_unstable_by(|a, b| b.size.total_cmp(&a.size).then(tie(a, b)));
        self.water.sort_unstable_by(|a, b| a.size.total_cmp(&b.size).then(tie(a, b)));
    }
}

fn fill(volumes: &mut Vec<Volume>, bodies: &Bodies, colliders: &BTreeSet<Id>) {
    volumes.clear();
    for &id in colliders {
        let node = &bodies[id];
        let Some(attached) = &node.attached else { continue };
        let pose = bodies.pose_before_step(id);
        let wave_height = node.parts.waves.as_deref().map_or(0.0, Waves::greatest_height);
        let flows = node.parts.field.as_ref().is_some_and(|field| field.flow != Vec3::ZERO);
        let is_carried = bodies.velocity_at(id, pose.position).length() > 2.0 * bodies.settings().solver.sleep_speed;
        let is_moving = flows || is_carried || wave_height > 0.0;
        for (index, sub_shape) in attached.sub_shapes().enumerate() {
            let bounds = sub_shape.bounds_at(&pose).grown(wave_height);
            volumes.push(Volume { id, index, pose, bounds, is_moving, size: sub_shape.volume });
        }
    }
}
