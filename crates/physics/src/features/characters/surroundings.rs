//! The obstacles around one character, and sweeps and slides among them.
//!
//! Coordinates are relative to where the character began the step, so they are small however far it is from the origin.

use glam::Vec3;

use super::convex::{Capsule, Convex, Gap};
use crate::Aabb;
use crate::bodies::Id;
use crate::tuning::characters::{MAX_SLIDE_PLANES, MAX_SWEEP_ITERATIONS};

/// One convex shape or one triangle of a collider.
pub(super) struct Obstacle {
    pub shape: Convex,
    /// Around the shape and its margin.
    pub bounds: Aabb,
    /// The collider's node.
    pub id: Id,
    /// The triangle's index in its mesh.
    pub triangle: Option<u32>,
    /// The node of the collider's body.
    pub body: Id,
    pub is_dynamic: bool,
    /// Whether it is another character, or is carried by one.
    pub is_character: bool,
    /// Whether it is a dynamic body that the character does not give way to.
    pub is_loose: bool,
    /// Whether it is a light thing that rolls, which the character kicks and does not step onto.
    pub rolls: bool,
    /// How far it has moved in this step, relative to the character's frame of reference. Zero if it is loose, or
    /// a character.
    pub approach: Vec3,
    /// How far the character keeps away from the shape, in metres. Negative if it may overlap the shape.
    pub margin: f32,
    pub one_way: Option<OneWay>,
}

/// The solid side of a one-way platform.
#[derive(Clone, Copy)]
pub(super) struct OneWay {
    /// The unit normal of that side.
    pub up: Vec3,
    /// A character that overlaps the platform by more than this many metres is passing through it.
    pub max_depth: f32,
}

/// Where a capsule touches or overlaps an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub gap: Gap,
    /// The collider's node.
    pub id: Id,
    pub triangle: Option<u32>,
    /// See [`Obstacle::rolls`].
    pub rolls: bool,
}

/// The first hit of a sweep.
#[derive(Clone, Copy)]
pub(super) struct SweepHit {
    /// The fraction of the motion after which the capsule touches.
    pub fraction: f32,
    pub hit: Hit,
}

impl Obstacle {
    /// The gap to the capsule, less the margin.
    #[inline]
    pub fn gap(&self, capsule: &Capsule) -> Gap {
        let gap = self.shape.gap(capsule);
        Gap { distance: gap.distance - self.margin, ..gap }
    }

    fn hit(&self, gap: Gap) -> Hit {
        Hit { gap, id: self.id, triangle: self.triangle, rolls: self.rolls }
    }

    /// Whether the obstacle blocks a capsule at this gap. Only a one-way platform may not.
    fn blocks_at(&self, gap: &Gap) -> bool {
        self.one_way.is_none_or(|one_way| gap.normal.dot(one_way.up) > 0.5 && gap.distance >= -one_way.max_depth)
    }

    /// A cheap test for triangles: whether the capsule stays over `clearance` in front of the plane throughout
    /// `motion`.
    #[inline]
    fn stays_clear(&self, capsule: &Capsule, motion: Vec3, clearance: f32) -> bool {
        let Convex::Triangle { corners, normal } = &self.shape else { return false };
        let start_height = normal.dot(capsule.centre - corners[0]);
        let least_height = start_height.min(start_height + normal.dot(motion));
        least_height - capsule.half_length * normal.y.abs() - capsule.radius > clearance
    }

    /// Where the capsule first touches the obstacle along `motion`, if that is before `max_fraction`.
    ///
    /// A graze that never gets `slop` deep is no hit. That is why a character does not catch on the seams between
    /// flush shapes.
    fn sweep(&self, capsule: &Capsule, motion: Vec3, max_fraction: f32, slop: f32) -> Option<SweepHit> {
        let mut fraction = 0.0;
        let mut gap = self.gap(capsule);
        let mut first_touch = None;
        // The distance that the capsule must sink to for the touch to count as a hit.
        let hit_distance = gap.distance.min(0.0) - slop;
        // The distance is a convex function of the fraction, so Newton's method never overshoots its target. The target
        // is zero until the first touch, and `hit_distance` after it.
        for _ in 0..MAX_SWEEP_ITERATIONS {
            let closing = -gap.normal.dot(motion);
            if closing <= 0.0 || gap.distance - closing * (1.0 - fraction) > hit_distance {
                return None;
            }
            if gap.distance <= 0.25 * slop && first_touch.is_none() {
                first_touch = Some(SweepHit { fraction, hit: self.hit(gap) });
                // Within 60° of head on, no shape curves away soon enough to make it a graze.
                if closing * closing > 0.25 * motion.length_squared() {
                    break;
                }
            }
            if gap.distance <= hit_distance + 0.25 * slop {
                break;
            }
            let target = if first_touch.is_some() { hit_distance } else { 0.0 };
            fraction += (gap.distance - target) / closing;
            if first_touch.is_none() && fraction >= max_fraction {
                return None;
            }
            gap = self.gap(&capsule.moved(motion * fraction));
        }
        let touch = first_touch.unwrap_or(SweepHit { fraction, hit: self.hit(gap) });
        (touch.fraction < max_fraction && self.blocks_at(&touch.hit.gap)).then_some(touch)
    }
}

/// The obstacles that a character can reach in one step.
#[derive(Default)]
pub(super) struct Surroundings {
    pub obstacles: Vec<Obstacle>,
    /// The depth of overlap that is ignored, in metres.
    pub slop: f32,
}

impl Surroundings {
    /// The first obstacle that the capsule hits along `motion`.
    pub fn sweep(&self, capsule: &Capsule, motion: Vec3) -> Option<SweepHit> {
        self.sweep_filtered(capsule, motion, |_| true)
    }

    /// The first obstacle that passes `filter` and that the capsule hits along `motion`.
    pub fn sweep_filtered(
        &self,
        capsule: &Capsule,
        motion: Vec3,
        filter: impl Fn(&Obstacle) -> bool,
    ) -> Option<SweepHit> {
        let region = capsule.bounds().union(capsule.moved(motion).bounds());
        let mut first: Option<SweepHit> = None;
        for obstacle in &self.obstacles {
            if !obstacle.bounds.intersects(region) || !filter(obstacle) {
                continue;
            }
            let max_fraction = first.map_or(1.0, |first| first.fraction);
            if !obstacle.stays_clear(capsule, motion * max_fraction, -0.5 * self.slop)
                && let Some(earlier) = obstacle.sweep(capsule, motion, max_fraction, self.slop)
            {
                first = Some(earlier);
            }
        }
        first
    }

    /// The obstacles within `distance` of the capsule. A negative distance asks for overlaps at least that deep.
    pub fn within(&self, capsule: Capsule, distance: f32) -> impl Iterator<Item = (&Obstacle, Hit)> {
        let region = capsule.bounds().grown(distance.max(0.0));
        self.obstacles.iter().filter_map(move |obstacle| {
            if !obstacle.bounds.intersects(region) || obstacle.stays_clear(&capsule, Vec3::ZERO, distance) {
                return None;
            }
            let gap = obstacle.gap(&capsule);
            (gap.distance <= distance && obstacle.blocks_at(&gap)).then_some((obstacle, obstacle.hit(gap)))
        })
    }

    /// Moves the capsule by `motion`, sliding along the obstacles that pass `filter`.
    ///
    /// `on_hit` is called with the capsule at each hit, and returns whether the slide goes on.
    pub fn slide(
        &self,
        capsule: &mut Capsule,
        mut motion: Vec3,
        filter: impl Fn(&Obstacle) -> bool,
        mut on_hit: impl FnMut(&Capsule, Hit) -> bool,
    ) {
        let mut normals = [Vec3::ZERO; MAX_SLIDE_PLANES];
        // What is left of the original motion. Each deflection starts from it, so deflections do not compound.
        let mut remaining = motion;
        for count in 1..=MAX_SLIDE_PLANES {
            let Some(SweepHit { fraction, hit }) = self.sweep_filtered(capsule, motion, &filter) else {
                capsule.centre += motion;
                return;
            };
            capsule.centre += motion * fraction;
            remaining *= 1.0 - fraction;
            normals[count - 1] = hit.gap.normal;
            motion = clip_to_planes(remaining, &normals[..count]);
            if !on_hit(capsule, hit) || motion == Vec3::ZERO {
                return;
            }
        }
    }
}

/// The motion nearest to `desired` that goes into none of the planes with these normals.
pub(super) fn clip_to_planes(desired: Vec3, normals: &[Vec3]) -> Vec3 {
    let mut best = Vec3::ZERO;
    let mut consider = |motion: Vec3| {
        let is_free = normals.iter().all(|normal| normal.dot(motion) >= -1e-4 * desired.length());
        if is_free && motion.length_squared() > best.length_squared() {
            best = motion;
        }
    };
    for normal in normals {
        consider(desired - normal * normal.dot(desired).min(0.0));
    }
    for (index, a) in normals.iter().enumerate() {
        for b in &normals[..index] {
            if let Some(crease) = a.cross(*b).try_normalize() {
                consider(crease * crease.dot(desired));
            }
        }
    }
    best
}
