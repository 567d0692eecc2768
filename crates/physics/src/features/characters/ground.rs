//! Decides what a character can stand on, and what is a step that it can climb.
//!
//! The capsule's round foot meets an edge at a slant, and that normal says nothing about the surface. So an edge is
//! judged by the tread behind it, which a small sphere is cast down to find. A step's height is measured from the
//! ground to that tread.

use glam::{Vec3, Vec3Swizzles};

use super::convex::Capsule;
use super::frame::horizontal_direction;
use super::mover::Mover;
use super::surroundings::{Hit, clip_to_planes};
use crate::bodies::Id;
use crate::tuning::characters::{MAX_STEEP_CONTACTS, PROBE_RADIUS, SAME_SLOPE_COSINE, TREAD_LOOK_AHEAD};

/// A point of walkable ground.
#[derive(Clone, Copy)]
pub(super) struct Ground {
    /// The collider's node.
    pub id: Id,
    pub triangle: Option<u32>,
    pub point: Vec3,
    /// The normal of the surface, which on an edge is not that of the contact.
    pub normal: Vec3,
}

impl Ground {
    /// The height of the ground's plane, straight above or below `point`.
    fn height_at(&self, point: Vec3) -> f32 {
        self.point.y - (point - self.point).xz().dot(self.normal.xz()) / self.normal.y
    }
}

impl From<Hit> for Ground {
    fn from(hit: Hit) -> Self {
        Self { id: hit.id, triangle: hit.triangle, point: hit.gap.point, normal: hit.gap.normal }
    }
}

impl Mover<'_> {
    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= self.min_normal_y
    }

    /// Casts a small sphere down, with its lowest point from `start` to `end_height`. Returns the walkable surface that
    /// it hits, or `None` if it hits none or starts inside an obstacle.
    fn probe_down(&self, start: Vec3, end_height: f32) -> Option<Ground> {
        let radius = PROBE_RADIUS * self.capsule.radius;
        let sphere = Capsule { centre: start + Vec3::Y * radius, half_length: 0.0, radius };
        if end_height >= start.y || self.surroundings.within(sphere, -self.surroundings.slop).next().is_some() {
            return None;
        }
        let hit = self.surroundings.sweep(&sphere, Vec3::Y * (end_height - start.y))?.hit;
        self.is_walkable(hit.gap.normal).then(|| hit.into())
    }

    /// The greatest height at `point` that the character can step up to from `base`.
    fn max_step_height_at(&self, base: Ground, point: Vec3) -> f32 {
        base.height_at(point) + self.step_height + 8.0 * self.surroundings.slop
    }

    /// The ground at a hit with a walkable normal. `None` for a steep hit, and for an edge too far above `base`.
    pub fn walkable_ground(&self, hit: Hit, base: Option<Ground>) -> Option<Ground> {
        let gap = hit.gap;
        if !self.is_walkable(gap.normal) {
            return None;
        }
        if gap.on_face || gap.normal.y > 1.0 - 1e-6 {
            return Some(hit.into());
        }
        // The hit may be on an edge, so look at the surface just behind it.
        let radius = PROBE_RADIUS * self.capsule.radius;
        let behind = gap.point - horizontal_direction(gap.normal) * 0.5 * radius;
        let surface = self.probe_down(behind + Vec3::Y * 2.0 * radius, gap.point.y - 2.0 * radius);
        let is_slope = surface.is_some_and(|surface| surface.normal.dot(gap.normal) > SAME_SLOPE_COSINE);
        let is_reachable = is_slope || base.is_none_or(|base| gap.point.y <= self.max_step_height_at(base, gap.point));
        if !is_reachable {
            return None;
        }
        Some(Ground { normal: surface.map_or(gap.normal, |surface| surface.normal), ..hit.into() })
    }

    /// The tread of the step whose front is this steep hit, if the character can step up to it from `base`.
    pub fn find_tread(&self, hit: Hit, base: Ground) -> Option<Ground> {
        let gap = hit.gap;
        let radius = self.capsule.radius;
        let max_height = self.max_step_height_at(base, gap.point);
        let is_overhang = gap.normal.y < -0.01;
        if is_overhang || hit.rolls || gap.point.y > max_height || self.is_walkable(gap.normal) {
            return None;
        }
        [0.5 * PROBE_RADIUS, 0.5 * TREAD_LOOK_AHEAD, TREAD_LOOK_AHEAD].into_iter().find_map(|depth| {
            let behind = gap.point - horizontal_direction(gap.normal) * depth * radius;
            let start = behind.with_y(max_height + PROBE_RADIUS * radius);
            let tread = self.probe_down(start, gap.point.y - PROBE_RADIUS * radius)?;
            // A tread that slopes up from its edge counts with the height of that edge.
            let edge_height = tread.height_at(gap.point).max(gap.point.y);
            (tread.point.y.min(edge_height) <= max_height).then_some(tread)
        })
    }

    /// Whether there is another step in front of this tread and below it, and not a drop.
    fn has_step_below(&self, hit: Hit, tread: Ground) -> bool {
        let radius = self.capsule.radius;
        let min_height = tread.point.y - self.step_height - PROBE_RADIUS * radius;
        [2.0 * PROBE_RADIUS, TREAD_LOOK_AHEAD, 1.0].into_iter().any(|distance| {
            let in_front = hit.gap.point + horizontal_direction(hit.gap.normal) * distance * radius;
            self.probe_down(in_front.with_y(tread.point.y), min_height).is_some()
        })
    }

    /// What the capsule stands on where it is.
    ///
    /// `base` is the ground that it walked here from, if any. While it is `descending`, a step's edge holds it only if
    /// there is another step below.
    pub fn find_ground(&self, base: Option<Ground>, descending: bool) -> Option<Ground> {
        let mut flattest: Option<Ground> = None;
        let mut flattest_normal_y = f32::MIN;
        let mut steep_hits = [None; MAX_STEEP_CONTACTS];
        let mut steep_count = 0;
        for (_, hit) in self.surroundings.within(self.capsule, 4.0 * self.surroundings.slop) {
            let normal = hit.gap.normal;
            if self.is_walkable(normal) {
                if normal.y > flattest_normal_y
                    && let Some(ground) = self.walkable_ground(hit, base)
                {
                    flattest = Some(ground);
                    flattest_normal_y = normal.y;
                }
            } else if steep_count < MAX_STEEP_CONTACTS {
                steep_hits[steep_count] = Some(hit);
                steep_count += 1;
            }
        }
        if flattest.is_some() {
            return flattest;
        }

        let mut steep_below = steep_hits.into_iter().flatten().filter(|hit| hit.gap.normal.y > 0.0);
        if let Some(base) = base {
            for hit in steep_below.clone() {
                if let Some(tread) = self.find_tread(hit, base)
                    && (!descending || self.has_step_below(hit, tread))
                {
                    return Some(tread);
                }
            }
        }

        // Steep sides that leave no steep path down count as a floor, so that the character can jump out of a crevice.
        let normals = steep_hits.map(|hit| hit.map_or(Vec3::ZERO, |hit| hit.gap.normal));
        let descent = -clip_to_planes(Vec3::NEG_Y, &normals[..steep_count]).y;
        let is_wedged = steep_count > 1 && descent < 1.0 - self.min_normal_y * self.min_normal_y;
        let hit = steep_below.next().filter(|_| is_wedged)?;
        Some(Ground { id: hit.id, triangle: hit.triangle, point: self.capsule.foot(), normal: Vec3::Y })
    }
}
