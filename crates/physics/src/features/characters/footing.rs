//! What a character can stand on, and what is a step.
//!
//! A round foot meets an edge at a slant that says nothing of the surface. So an edge is judged by the tread behind
//! it, which a small ball is lowered to find, and a step's height is measured from ground to tread.

use glam::{Vec3, Vec3Swizzles};

use super::mover::Mover;
use super::solid::Capsule;
use super::surroundings::{Touch, clip};
use crate::bodies::Id;

/// A point of walkable ground, with the surface's own normal.
#[derive(Clone, Copy)]
pub(super) struct Footing {
    pub id: Id,
    pub triangle: Option<u32>,
    pub point: Vec3,
    pub normal: Vec3,
}

impl Footing {
    /// The height of its plane over or under `point`.
    fn level_at(&self, point: Vec3) -> f32 {
        self.point.y - (point - self.point).xz().dot(self.normal.xz()) / self.normal.y
    }
}

impl From<Touch> for Footing {
    fn from(touch: Touch) -> Self {
        Self { id: touch.id, triangle: touch.triangle, point: touch.gap.point, normal: touch.gap.normal }
    }
}

/// The radius of the ball that looks for treads, as a share of the character's.
const PROBE: f32 = 0.1;
/// How far behind a steep contact a tread may begin, as a share of the radius.
pub(super) const LOOK_AHEAD: f32 = 0.6;

impl Mover<'_> {
    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= self.least_up
    }

    /// The walkable surface that a small ball meets as its underside sinks from `from` to the height `to`.
    fn probe(&self, from: Vec3, to: f32) -> Option<Footing> {
        let radius = PROBE * self.capsule.radius;
        let ball = Capsule { centre: from + Vec3::Y * radius, half: 0.0, radius };
        if to >= from.y || self.around.within(ball, -self.around.slop).next().is_some() {
            return None;
        }
        let (_, touch) = self.around.sweep(&ball, Vec3::Y * (to - from.y))?;
        self.is_walkable(touch.gap.normal).then(|| touch.into())
    }

    /// The highest point near `point` that can be stepped on from `base`.
    fn step_limit(&self, base: Footing, point: Vec3) -> f32 {
        base.level_at(point) + self.step_height + 8.0 * self.around.slop
    }

    /// A touch with a walkable normal as ground, unless it is an edge too far above `base`.
    pub fn floor(&self, touch: Touch, base: Option<Footing>) -> Option<Footing> {
        let (gap, own) = (touch.gap, Footing::from(touch));
        if !self.is_walkable(gap.normal) {
            return None;
        }
        if gap.on_face || gap.normal.y > 1.0 - 1e-6 {
            return Some(own);
        }
        let size = PROBE * self.capsule.radius;
        let behind = gap.point - level(gap.normal) * 0.5 * size;
        let surface = self.probe(behind + Vec3::Y * 2.0 * size, gap.point.y - 2.0 * size).map(|tread| tread.normal);
        let is_slope = surface.is_some_and(|surface| surface.dot(gap.normal) > 0.9995);
        (is_slope || base.is_none_or(|base| gap.point.y <= self.step_limit(base, gap.point)))
            .then(|| Footing { normal: surface.unwrap_or(gap.normal), ..own })
    }

    /// The top of the step whose front is this steep touch, if it is low enough from `base`.
    pub fn tread(&self, touch: Touch, base: Footing) -> Option<Footing> {
        let (gap, radius) = (touch.gap, self.capsule.radius);
        let limit = self.step_limit(base, gap.point);
        if gap.normal.y < -0.01 || gap.point.y > limit || self.is_walkable(gap.normal) {
            return None;
        }
        [0.5 * PROBE, 0.5 * LOOK_AHEAD, LOOK_AHEAD].into_iter().find_map(|depth| {
            let from = (gap.point - level(gap.normal) * depth * radius).with_y(limit + PROBE * radius);
            let tread = self.probe(from, gap.point.y - PROBE * radius)?;
            // A tread that slopes up from its edge is as high as that edge.
            (tread.point.y.min(tread.level_at(gap.point).max(gap.point.y)) <= limit).then_some(tread)
        })
    }

    /// Whether there is another step below this tread, and not a drop.
    fn is_stair(&self, touch: Touch, tread: Footing) -> bool {
        let radius = self.capsule.radius;
        let lowest = tread.point.y - self.step_height - PROBE * radius;
        [2.0 * PROBE, LOOK_AHEAD, 1.0].into_iter().any(|out| {
            let from = touch.gap.point + level(touch.gap.normal) * out * radius;
            self.probe(from.with_y(tread.point.y), lowest).is_some()
        })
    }

    /// What the capsule stands on where it is. `base` is the ground that it walked from, if it did.
    pub fn footing(&self, base: Option<Footing>, descending: bool) -> Option<Footing> {
        let mut best: Option<(f32, Footing)> = None;
        let (mut steep, mut count) = ([None; 6], 0);
        for (_, touch) in self.around.within(self.capsule, 4.0 * self.around.slop) {
            let normal = touch.gap.normal;
            if self.is_walkable(normal) {
                if best.is_none_or(|(up, _)| normal.y > up) {
                    best = self.floor(touch, base).map(|floor| (normal.y, floor)).or(best);
                }
            } else if count < steep.len() {
                steep[count] = Some(touch);
                count += 1;
            }
        }
        if let Some((_, floor)) = best {
            return Some(floor);
        }
        let mut under = steep.into_iter().flatten().filter(|touch| touch.gap.normal.y > 0.0);
        let stair = |touch: Touch| self.tread(touch, base?).filter(|&tread| !descending || self.is_stair(touch, tread));
        under.clone().find_map(stair).or_else(|| {
            // Steep sides that leave it no steep way down hold it like a floor, so that it can jump out of a crevice.
            let planes = steep.map(|touch| touch.map_or(Vec3::ZERO, |touch| touch.gap.normal));
            let held = -clip(Vec3::NEG_Y, &planes[..count]).y < 1.0 - self.least_up * self.least_up;
            let touch = under.next().filter(|_| held && count > 1)?;
            Some(Footing { id: touch.id, triangle: touch.triangle, point: self.capsule.foot(), normal: Vec3::Y })
        })
    }
}

/// The level part of a direction, as a unit vector or zero.
pub(super) fn level(direction: Vec3) -> Vec3 {
    direction.with_y(0.0).normalize_or_zero()
}
