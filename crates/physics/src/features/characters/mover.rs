//! Walking, rising and falling among a character's surroundings.

use glam::Vec3;

use super::footing::{Footing, level};
use super::solid::Capsule;
use super::surroundings::{Surroundings, Touch};
use crate::Character;
use crate::components::character_state::MOST_HITS;

/// One character during one step.
#[derive(Clone, Copy)]
pub(super) struct Mover<'a> {
    pub around: &'a Surroundings,
    pub capsule: Capsule,
    pub step_height: f32,
    /// The least Y of a walkable normal.
    pub least_up: f32,
    /// The first touch of each collider that it ran into.
    pub hits: [Option<Touch>; MOST_HITS],
}

/// A normal with a Y below this is a ceiling, which ends a jump. A steeper overhang only turns it aside.
const CEILING: f32 = -0.7;

/// The most height that a character gains or loses on a slope in a metre of level travel.
pub(super) fn steepest(least_up: f32) -> f32 {
    ((1.0 - least_up * least_up).sqrt() / least_up).min(20.0)
}

/// A slope of exactly `max_slope` is walkable, whatever rounding does to its normal.
pub(super) fn least_up(character: &Character) -> f32 {
    (character.max_slope.cos() - 2e-4).max(0.01)
}

impl<'a> Mover<'a> {
    pub fn new(character: &Character, around: &'a Surroundings, capsule: Capsule) -> Self {
        let (step_height, least_up) = (character.step_height, least_up(character));
        Self { around, capsule, step_height, least_up, hits: [None; MOST_HITS] }
    }

    pub fn note(&mut self, touch: Touch) {
        if let Some(slot) = self.hits.iter_mut().find(|slot| slot.is_none_or(|hit| hit.id == touch.id)) {
            slot.get_or_insert(touch);
        }
    }

    /// Moves in a straight line up to the first obstacle, and gives the share of `motion` that took.
    pub fn advance(&mut self, motion: Vec3) -> Option<(f32, Touch)> {
        let hit = self.around.sweep(&self.capsule, motion);
        self.capsule.centre += motion * hit.map_or(1.0, |hit| hit.0);
        hit
    }

    /// Walks by a level `motion` from `ground`, and gives the ground that it ends on.
    pub fn walk(&mut self, motion: Vec3, ground: Footing) -> Option<Footing> {
        let start = *self;
        let foot = start.capsule.foot().y;
        let slack = motion.length() * steepest(self.least_up) + 0.05 * self.capsule.radius;
        let lowest = foot.min(ground.point.y - self.step_height) - slack;
        for may_step in [true, false] {
            let (base, lifted) = self.travel(motion, Some(ground), may_step);
            if let Some(footing) = self.settle(base, foot, lowest, motion.length()) {
                return Some(footing);
            }
            if lifted == 0.0 || self.advance(Vec3::NEG_Y * lifted).is_none() {
                break;
            }
            // The step led on to something that cannot be stood on.
            *self = start;
        }
        None
    }

    /// Covers a level `wish`: up slopes and steps, and along walls. It gives the last ground that it met, and by how
    /// much steps lifted it. It may end above the ground.
    pub fn travel(&mut self, mut wish: Vec3, mut base: Option<Footing>, may_step: bool) -> (Option<Footing>, f32) {
        let gradient = |normal: Vec3| -normal.with_y(0.0) / normal.y;
        let mut slope = base.map_or(Vec3::ZERO, |base| gradient(base.normal));
        let (mut motion, mut last_wall, mut lifted) = (wish, Vec3::ZERO, 0.0);
        for _ in 0..10 {
            if motion == Vec3::ZERO {
                break;
            }
            let rise = slope.dot(motion).max(0.0);
            let Some((share, touch)) = self.advance(motion.with_y(rise)) else { break };
            (wish, motion) = (wish * (1.0 - share), motion * (1.0 - share));
            let normal = touch.gap.normal;
            if let Some(floor) = self.floor(touch, base) {
                (slope, base) = (gradient(normal), base.and(Some(floor)));
                continue;
            }
            if let Some(tread) = base.filter(|_| may_step).and_then(|base| self.tread(touch, base)) {
                let lift = tread.point.y + 0.03 * self.capsule.radius - self.capsule.foot().y;
                let before = self.capsule.centre.y;
                self.advance(Vec3::Y * lift.max(0.0));
                if self.capsule.centre.y - before > self.around.slop {
                    (slope, base, lifted) =
                        (gradient(tread.normal), Some(tread), lifted + self.capsule.centre.y - before);
                    continue;
                }
            }
            self.note(touch);
            // As a wall that is upright, so that no push against it gains height.
            let wall = level(if rise > 0.0 && normal.y < 0.0 { normal + slope * normal.y } else { normal });
            if normal.y > 0.0 && wall.dot(motion) >= 0.0 {
                slope = Vec3::ZERO;
            }
            motion = wish - wall * wall.dot(wish);
            if wall == Vec3::ZERO || motion.dot(last_wall) < -1e-3 * wish.length() {
                break;
            }
            last_wall = wall;
        }
        (base, lifted)
    }

    /// Sinks to ground that is no lower than `lowest`, or stays if there is none. Its foot began at the height `foot`.
    fn settle(&mut self, base: Option<Footing>, foot: f32, lowest: f32, stride: f32) -> Option<Footing> {
        let (mut capsule, mut found) = (self.capsule, None);
        let depth = capsule.foot().y - lowest + capsule.radius;
        let aside = stride + 0.05 * capsule.radius;
        self.around.slide(
            &mut capsule,
            Vec3::NEG_Y * depth,
            |_| true,
            |&capsule, _| {
                let near = (capsule.centre - self.capsule.centre).with_y(0.0).length() <= aside;
                let descending = capsule.foot().y < foot - 4.0 * self.around.slop;
                let mut there = *self;
                there.capsule = capsule;
                found = if near { there.footing(base, descending) } else { None };
                near && found.is_none()
            },
        );
        let footing = found.filter(|footing| footing.point.y >= lowest)?;
        self.capsule = capsule;
        Some(footing)
    }

    /// Rises by `height`, and says whether a ceiling stopped it.
    pub fn rise(&mut self, height: f32) -> bool {
        let (mut capsule, around) = (self.capsule, self.around);
        let (mut touched, mut stopped) = (false, false);
        around.slide(
            &mut capsule,
            Vec3::Y * height,
            |_| true,
            |_, touch| {
                self.note(touch);
                (touched, stopped) = (true, touch.gap.normal.y < CEILING);
                !stopped
            },
        );
        let gained = capsule.centre.y - self.capsule.centre.y;
        self.capsule = capsule;
        stopped || (touched && gained < 0.1 * height)
    }

    /// Falls by `depth`, sliding off what is steep, and gives the ground that it lands on.
    pub fn fall(&mut self, depth: f32) -> Option<Footing> {
        let (mut capsule, around) = (self.capsule, self.around);
        around.slide(
            &mut capsule,
            Vec3::NEG_Y * depth,
            |_| true,
            |_, touch| {
                self.note(touch);
                !self.is_walkable(touch.gap.normal)
            },
        );
        self.capsule = capsule;
        self.footing(None, true)
    }

    /// Changes its height with the feet in place, unless there is no room for that.
    pub fn resize(&mut self, height: f32) -> bool {
        let growth = 0.5 * height - self.capsule.radius - self.capsule.half;
        let fits = growth <= 0.0 || self.around.sweep(&self.capsule, Vec3::Y * 2.0 * growth).is_none();
        if fits {
            self.capsule.half = (self.capsule.half + growth).max(0.0);
            self.capsule.centre.y += growth;
        }
        fits
    }
}
