//! The solids around one character, and sweeps among them.
//!
//! Coordinates are relative to where the character began the step, so they are small wherever it is.

use glam::Vec3;

use super::solid::{Capsule, Gap, Solid};
use crate::Aabb;
use crate::bodies::Id;

pub(super) struct Obstacle {
    pub solid: Solid,
    pub bounds: Aabb,
    /// The collider's node.
    pub id: Id,
    pub triangle: Option<u32>,
    /// The node of its body.
    pub holder: Id,
    pub dynamic: bool,
    /// How far the character keeps away from it.
    pub margin: f32,
    /// For a one-way platform: its solid side, and the depth beyond which a character is on its way through.
    pub one_way: Option<(Vec3, f32)>,
}

/// An obstacle that a capsule touches or is inside of.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub gap: Gap,
    pub id: Id,
    pub triangle: Option<u32>,
}

impl Obstacle {
    #[inline]
    pub fn gap(&self, capsule: &Capsule) -> Gap {
        let gap = self.solid.gap(capsule);
        Gap { distance: gap.distance - self.margin, ..gap }
    }

    fn is_solid_at(&self, gap: &Gap) -> bool {
        self.one_way.is_none_or(|(up, depth)| gap.normal.dot(up) > 0.5 && gap.distance >= -depth)
    }

    /// A cheap test that the capsule stays more than `clearance` away all through `motion`.
    #[inline]
    fn is_clear(&self, capsule: &Capsule, motion: Vec3, clearance: f32) -> bool {
        let Solid::Triangle { corners, normal } = &self.solid else { return false };
        let height = normal.dot(capsule.centre - corners[0]);
        height.min(height + normal.dot(motion)) - capsule.half * normal.y.abs() - capsule.radius > clearance
    }

    /// The share of `motion` after which the capsule touches it, if that is below `before`. A graze that never gets
    /// `slop` deep is no hit, and that is why the seams between flush solids do not exist for a character.
    fn sweep(&self, capsule: &Capsule, motion: Vec3, before: f32, slop: f32) -> Option<(f32, Gap)> {
        let (mut share, mut gap, mut first) = (0.0, self.gap(capsule), None);
        let floor = gap.distance.min(0.0) - slop;
        // The gap is a convex function of the share, so Newton's method nears each level from above and never passes it.
        for _ in 0..24 {
            let closing = -gap.normal.dot(motion);
            if closing <= 0.0 || gap.distance - closing * (1.0 - share) > floor {
                return None;
            }
            if gap.distance <= 0.25 * slop && first.is_none() {
                first = Some((share, gap));
                // Head on, no shape curves away in time.
                if closing * closing > 0.25 * motion.length_squared() {
                    break;
                }
            }
            if gap.distance <= floor + 0.25 * slop {
                break;
            }
            share += (gap.distance - if first.is_some() { floor } else { 0.0 }) / closing;
            if first.is_none() && share >= before {
                return None;
            }
            gap = self.gap(&capsule.moved(motion * share));
        }
        Some(first.unwrap_or((share, gap))).filter(|(share, gap)| *share < before && self.is_solid_at(gap))
    }
}

#[derive(Default)]
pub(super) struct Surroundings {
    pub obstacles: Vec<Obstacle>,
    /// The depth of overlap that counts as none.
    pub slop: f32,
}

impl Surroundings {
    /// The first obstacle that the capsule meets, and after what share of `motion`.
    pub fn sweep(&self, capsule: &Capsule, motion: Vec3) -> Option<(f32, Touch)> {
        self.sweep_among(capsule, motion, |_| true)
    }

    pub fn sweep_among(
        &self,
        capsule: &Capsule,
        motion: Vec3,
        admit: impl Fn(&Obstacle) -> bool,
    ) -> Option<(f32, Touch)> {
        let region = capsule.bounds().union(capsule.moved(motion).bounds());
        let mut first: Option<(f32, Touch)> = None;
        for obstacle in self.obstacles.iter().filter(|obstacle| obstacle.bounds.intersects(region) && admit(obstacle)) {
            let before = first.map_or(1.0, |first| first.0);
            if !obstacle.is_clear(capsule, motion * before, -0.5 * self.slop)
                && let Some((share, gap)) = obstacle.sweep(capsule, motion, before, self.slop)
            {
                first = Some((share, Touch { gap, id: obstacle.id, triangle: obstacle.triangle }));
            }
        }
        first
    }

    /// The obstacles that are no further than `distance`, which may be negative.
    pub fn within(&self, capsule: Capsule, distance: f32) -> impl Iterator<Item = (&Obstacle, Touch)> {
        let region = capsule.bounds().grown(distance.max(0.0));
        self.obstacles.iter().filter_map(move |obstacle| {
            let near = obstacle.bounds.intersects(region) && !obstacle.is_clear(&capsule, Vec3::ZERO, distance);
            let gap = near.then(|| obstacle.gap(&capsule))?;
            (gap.distance <= distance && obstacle.is_solid_at(&gap))
                .then_some((obstacle, Touch { gap, id: obstacle.id, triangle: obstacle.triangle }))
        })
    }

    /// Moves the capsule as far as it can slide, or until `goes_on` says to stop at a touch.
    pub fn slide(
        &self,
        capsule: &mut Capsule,
        mut wish: Vec3,
        admit: impl Fn(&Obstacle) -> bool,
        mut goes_on: impl FnMut(&Capsule, Touch) -> bool,
    ) {
        let (mut planes, mut motion) = ([Vec3::ZERO; 4], wish);
        for count in 1..=planes.len() {
            let Some((share, touch)) = self.sweep_among(capsule, motion, &admit) else {
                capsule.centre += motion;
                return;
            };
            capsule.centre += motion * share;
            wish *= 1.0 - share;
            planes[count - 1] = touch.gap.normal;
            motion = clip(wish, &planes[..count]);
            if !goes_on(capsule, touch) || motion == Vec3::ZERO {
                return;
            }
        }
    }
}

/// The motion nearest to `wish` that goes into none of the planes with these normals.
pub(super) fn clip(wish: Vec3, planes: &[Vec3]) -> Vec3 {
    let is_free = |motion: &Vec3| planes.iter().all(|plane| plane.dot(*motion) >= -1e-4 * wish.length());
    let along_one = planes.iter().map(|plane| wish - plane * plane.dot(wish).min(0.0));
    let pairs = planes.iter().enumerate().flat_map(|(index, a)| planes[..index].iter().map(move |b| a.cross(*b)));
    let along_two = pairs.filter_map(Vec3::try_normalize).map(|crease| crease * crease.dot(wish));
    let longer = |a: Vec3, b: Vec3| if b.length_squared() > a.length_squared() { b } else { a };
    along_one.chain(along_two).filter(is_free).fold(Vec3::ZERO, longer)
}
