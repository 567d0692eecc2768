//! Moves a capsule among its surroundings: walking, rising, falling and crouching.

use glam::Vec3;

use super::convex::Capsule;
use super::frame::horizontal_direction;
use super::ground::Ground;
use super::surroundings::{Hit, Obstacle, Surroundings, SweepHit};
use crate::Character;
use crate::components::character_state::MAX_HITS;
use crate::tuning::characters::{
    CEILING_NORMAL_Y, MAX_MOVE_ITERATIONS, MAX_STEP_DOWN_GAIN, SNAP_TOLERANCE, STEP_CLEARANCE,
};

/// A character's capsule as it moves through one step.
#[derive(Clone, Copy)]
pub(super) struct Mover<'a> {
    pub surroundings: &'a Surroundings,
    pub capsule: Capsule,
    pub step_height: f32,
    /// The least Y of a walkable normal.
    pub min_normal_y: f32,
    /// The first hit on each collider that the capsule ran into.
    pub hits: [Option<Hit>; MAX_HITS],
}

/// How a horizontal move ended.
pub(super) struct HorizontalMove {
    /// The last ground that the capsule met. It may have ended above it.
    ground: Option<Ground>,
    /// The height that steps lifted the capsule by.
    stepped_up: f32,
}

/// The height that the steepest walkable slope gains in a metre of horizontal travel, at most 20 m.
pub(super) fn max_gradient(min_normal_y: f32) -> f32 {
    ((1.0 - min_normal_y * min_normal_y).sqrt() / min_normal_y).min(20.0)
}

/// The least Y of a normal that the character can walk on. A slope of exactly `max_slope` passes, despite rounding.
pub(super) fn min_normal_y(character: &Character) -> f32 {
    (character.max_slope.cos() - 2e-4).max(0.01)
}

/// The uphill direction of a surface with this normal. Its length is the height gained in a metre.
fn gradient_of(normal: Vec3) -> Vec3 {
    -normal.with_y(0.0) / normal.y
}

impl<'a> Mover<'a> {
    pub fn new(character: &Character, surroundings: &'a Surroundings, capsule: Capsule) -> Self {
        Self {
            surroundings,
            capsule,
            step_height: character.step_height,
            min_normal_y: min_normal_y(character),
            hits: [None; MAX_HITS],
        }
    }

    /// Records a hit, unless its collider has one already or the list is full.
    fn record_hit(&mut self, hit: Hit) {
        if let Some(slot) = self.hits.iter_mut().find(|slot| slot.is_none_or(|recorded| recorded.id == hit.id)) {
            slot.get_or_insert(hit);
        }
    }

    /// The recorded hits that are neither walkable ground nor as flat a ceiling.
    pub fn wall_hits(&self) -> impl Iterator<Item = &Hit> {
        self.hits.iter().flatten().filter(|hit| hit.gap.normal.y.abs() < self.min_normal_y)
    }

    /// Moves in a straight line, as far as the first obstacle. Returns the hit on that obstacle.
    pub fn advance(&mut self, motion: Vec3) -> Option<SweepHit> {
        let first = self.surroundings.sweep(&self.capsule, motion);
        self.capsule.centre += motion * first.map_or(1.0, |first| first.fraction);
        first
    }

    /// Has each obstacle that moves relative to the capsule sweep it along, but not into another obstacle.
    ///
    /// The obstacles are at their end poses. Those that move as one, such as all the static ones, are taken together.
    pub fn give_way(&mut self) {
        let surroundings = self.surroundings;
        for (index, &Obstacle { approach, .. }) in surroundings.obstacles.iter().enumerate() {
            let moves_alike = |other: &Obstacle| other.approach == approach;
            if approach == Vec3::ZERO || surroundings.obstacles[..index].iter().rev().any(moves_alike) {
                continue;
            }
            // As these obstacles see it, the capsule starts ahead of where it is, and comes back.
            let mut swept = self.capsule.moved(approach);
            let mut was_hit = false;
            surroundings.slide(&mut swept, -approach, moves_alike, |_, hit| {
                self.record_hit(hit);
                was_hit = true;
                true
            });
            if was_hit {
                let push = swept.centre - self.capsule.centre;
                surroundings.slide(&mut self.capsule, push, |other| !moves_alike(other), |_, _| true);
            }
        }
    }

    /// Walks by a horizontal `motion` from `ground`. Returns the ground that the capsule ends on.
    pub fn walk(&mut self, motion: Vec3, ground: Ground) -> Option<Ground> {
        let start = *self;
        let start_height = start.capsule.foot().y;
        let slope_drop = motion.length() * max_gradient(self.min_normal_y) + SNAP_TOLERANCE * self.capsule.radius;
        let min_height = start_height.min(ground.point.y - self.step_height) - slope_drop;
        for may_step in [true, false] {
            let moved = self.move_horizontally(motion, Some(ground), may_step);
            if let Some(ground) = self.snap_to_ground(moved.ground, start_height, min_height, motion.length()) {
                return Some(ground);
            }
            if moved.stepped_up == 0.0 || self.advance(Vec3::NEG_Y * moved.stepped_up).is_none() {
                break;
            }
            // A step led on to something that cannot be stood on, so try again without steps.
            *self = start;
        }
        None
    }

    /// Moves by a horizontal `motion`: up slopes, along walls and, if `may_step`, up steps from `ground`.
    pub fn move_horizontally(
        &mut self,
        mut motion: Vec3,
        mut ground: Option<Ground>,
        may_step: bool,
    ) -> HorizontalMove {
        // What is left of the original motion. Each deflection by a wall starts from it.
        let mut remaining = motion;
        let mut gradient = ground.map_or(Vec3::ZERO, |ground| gradient_of(ground.normal));
        let mut last_wall = Vec3::ZERO;
        let mut stepped_up = 0.0;
        for _ in 0..MAX_MOVE_ITERATIONS {
            if motion == Vec3::ZERO {
                break;
            }
            let rise = gradient.dot(motion).max(0.0);
            let Some(SweepHit { fraction, hit }) = self.advance(motion.with_y(rise)) else { break };
            remaining *= 1.0 - fraction;
            motion *= 1.0 - fraction;
            let normal = hit.gap.normal;

            if let Some(slope) = self.walkable_ground(hit, ground) {
                gradient = gradient_of(normal);
                // A character in the air slides over a slope, but has no ground to step up from.
                if ground.is_some() {
                    ground = Some(slope);
                }
                continue;
            }

            if may_step && let Some(tread) = ground.and_then(|ground| self.find_tread(hit, ground)) {
                let lift = tread.point.y + STEP_CLEARANCE * self.capsule.radius - self.capsule.foot().y;
                let old_height = self.capsule.centre.y;
                self.advance(Vec3::Y * lift.max(0.0));
                if self.capsule.centre.y - old_height > self.surroundings.slop {
                    gradient = gradient_of(tread.normal);
                    ground = Some(tread);
                    stepped_up = stepped_up + self.capsule.centre.y - old_height;
                    continue;
                }
            }

            self.record_hit(hit);
            // The wall is treated as vertical, so that pushing against it gains no height.
            let climbs_into_overhang = rise > 0.0 && normal.y < 0.0;
            let wall = horizontal_direction(if climbs_into_overhang { normal + gradient * normal.y } else { normal });
            if normal.y > 0.0 && wall.dot(motion) >= 0.0 {
                gradient = Vec3::ZERO;
            }
            motion = remaining - wall * wall.dot(remaining);
            let is_cornered = motion.dot(last_wall) < -1e-3 * remaining.length();
            if wall == Vec3::ZERO || is_cornered {
                break;
            }
            last_wall = wall;
        }
        HorizontalMove { ground, stepped_up }
    }

    /// Sinks onto ground that is no lower than `min_height`. If there is none, the capsule stays where it is.
    ///
    /// The walk that this ends covered `distance`, and began with the foot at `start_height`.
    fn snap_to_ground(
        &mut self,
        base: Option<Ground>,
        start_height: f32,
        min_height: f32,
        distance: f32,
    ) -> Option<Ground> {
        let mut capsule = self.capsule;
        let mut found = None;
        let depth = capsule.foot().y - min_height + capsule.radius;
        let max_drift = distance + SNAP_TOLERANCE * capsule.radius;
        let look_for_ground = |&capsule: &Capsule, _: Hit| {
            let is_near = (capsule.centre - self.capsule.centre).with_y(0.0).length() <= max_drift;
            let descending = capsule.foot().y < start_height - 4.0 * self.surroundings.slop;
            let mut lowered = *self;
            lowered.capsule = capsule;
            found = if is_near { lowered.find_ground(base, descending) } else { None };
            is_near && found.is_none()
        };
        self.surroundings.slide(&mut capsule, Vec3::NEG_Y * depth, |_| true, look_for_ground);
        let ground = found.filter(|ground| ground.point.y >= min_height)?;
        let drift = (capsule.centre - self.capsule.centre).with_y(0.0);
        let allowed_drift = MAX_STEP_DOWN_GAIN * distance;
        if distance > 0.0 && drift.length() > allowed_drift + self.surroundings.slop {
            // The foot rolls off an edge over several steps, so that the character does not lurch forwards.
            self.advance(drift.clamp_length_max(allowed_drift));
            self.advance(Vec3::Y * (capsule.centre.y - self.capsule.centre.y));
        } else {
            self.capsule = capsule;
        }
        Some(ground)
    }

    /// Rises by `height`, sliding along overhangs. Returns whether something above stopped the capsule.
    pub fn rise(&mut self, height: f32) -> bool {
        let surroundings = self.surroundings;
        let mut capsule = self.capsule;
        let mut hit_anything = false;
        let mut hit_ceiling = false;
        let until_ceiling = |_: &Capsule, hit: Hit| {
            self.record_hit(hit);
            hit_anything = true;
            hit_ceiling = hit.gap.normal.y < CEILING_NORMAL_Y;
            !hit_ceiling
        };
        surroundings.slide(&mut capsule, Vec3::Y * height, |_| true, until_ceiling);
        let gained = capsule.centre.y - self.capsule.centre.y;
        self.capsule = capsule;
        hit_ceiling || (hit_anything && gained < 0.1 * height)
    }

    /// Falls by `depth`, sliding off steep surfaces. Returns the ground that the capsule lands on.
    pub fn fall(&mut self, depth: f32) -> Option<Ground> {
        let surroundings = self.surroundings;
        let mut capsule = self.capsule;
        let until_walkable = |_: &Capsule, hit: Hit| {
            self.record_hit(hit);
            !self.is_walkable(hit.gap.normal)
        };
        surroundings.slide(&mut capsule, Vec3::NEG_Y * depth, |_| true, until_walkable);
        self.capsule = capsule;
        self.find_ground(None, true)
    }

    /// Changes the capsule's height and keeps its foot in place. Returns false, and changes nothing, if there is no
    /// room.
    pub fn resize(&mut self, height: f32) -> bool {
        let half_growth = 0.5 * height - self.capsule.radius - self.capsule.half_length;
        let fits = half_growth <= 0.0 || self.surroundings.sweep(&self.capsule, Vec3::Y * 2.0 * half_growth).is_none();
        if fits {
            self.capsule.half_length = (self.capsule.half_length + half_growth).max(0.0);
            self.capsule.centre.y += half_growth;
        }
        fits
    }
}
