//! When two moving convex shapes first touch.

use glam::Vec3;

use super::path::PathPair;
use crate::geometry::{Gap, Rounded};
use crate::tuning::impacts::{MAX_ADVANCES, MAX_BISECTIONS};

/// Two convex shapes, each on its body's path.
#[derive(Clone, Copy)]
pub(super) struct MovingPair<'a> {
    pub shapes: [Rounded<'a>; 2],
    pub paths: &'a PathPair,
    /// A gap of less than this many metres counts as a touch.
    pub tolerance: f32,
}

/// The gap between two shapes at one time.
#[derive(Clone, Copy)]
pub(super) struct Approach {
    pub time: f32,
    pub gap: Gap,
}

/// A plane that moves with one shape of a pair, and has all of that shape's core behind it.
pub(super) struct Plane {
    /// The index of that shape.
    pub owner: usize,
    /// A point of the plane, in the frame of the owner's body.
    pub point: Vec3,
    /// In that frame too, or in world space if the plane does not rotate.
    pub normal: Vec3,
    /// A ball's plane does not rotate, since spinning does not move a ball's outline.
    pub rotates: bool,
}

/// A point in front of a plane, in world space.
struct PlanePoint {
    point: Vec3,
    /// The plane's normal.
    outward: Vec3,
    height: f32,
}

impl MovingPair<'_> {
    /// `None` if the cores overlap.
    pub fn approach_at(&self, time: f32) -> Option<Approach> {
        let poses = self.paths.poses_at(time);
        Some(Approach { time, gap: self.shapes[0].gap(&self.shapes[1], &poses)? })
    }

    pub fn is_apart(&self, approach: &Approach) -> bool {
        approach.gap.distance >= self.tolerance
    }

    /// How fast the nearest points are closing, in m/s.
    pub fn closing_speed(&self, Approach { time, gap }: &Approach) -> f32 {
        let [a, b] = &self.paths.paths;
        (a.velocity_at(gap.point, *time) - b.velocity_at(gap.point, *time)).dot(gap.normal)
    }

    /// The first touch at or after `start`, by conservative advancement.
    ///
    /// The shapes cannot touch before one of them reaches a plane that separates them. So the time is advanced to
    /// that moment, and a new plane is found, until the gap has closed.
    pub fn first_touch(&self, start: Approach) -> Option<Approach> {
        let mut approach = start;
        for _ in 0..MAX_ADVANCES {
            if !self.is_apart(&approach) {
                break;
            }
            // The normal of a curved shape is not exact, so its plane may seem nearer than it is.
            let plane = self.separating_plane(&approach);
            let error = (approach.gap.distance - self.distance_across(&plane, approach.time)).max(0.0);
            let time = self.time_to_reach(&plane, approach.time, error)?;
            // Rounding can hide the last of a gap beside a very large shape.
            let Some(next) = self.approach_at(time).filter(|_| time > approach.time) else {
                return Some(self.carried_to(time, &approach));
            };
            approach = next;
        }
        Some(approach)
    }

    /// The plane belongs to the larger shape, whose face it most likely is.
    fn separating_plane(&self, Approach { time, gap }: &Approach) -> Plane {
        let size = |side: usize| self.shapes[side].core_reach(self.paths[side].local_centre);
        let owner = usize::from(size(1) >= size(0));
        let pose = self.paths.pose_at(owner, *time);
        let to_local = pose.rotation.inverse();
        let outward = if owner == 0 { gap.normal } else { -gap.normal };
        let rotates = !self.shapes[owner].is_ball();
        let normal = if rotates { to_local * outward } else { outward };
        Plane { owner, point: to_local * (gap.core_points[owner] - pose.position), normal, rotates }
    }

    /// The point of the other shape's core that is nearest to `plane` at `time`.
    #[inline(always)]
    fn nearest_to(&self, plane: &Plane, time: f32) -> PlanePoint {
        let other = 1 - plane.owner;
        let pose = self.paths.pose_at(plane.owner, time);
        let outward = if plane.rotates { pose.rotation * plane.normal } else { plane.normal };
        let point = self.shapes[other].core_point(&self.paths.pose_at(other, time), -outward);
        let height = (point - pose.position - pose.rotation * plane.point).dot(outward);
        PlanePoint { point, outward, height }
    }

    /// The distance across `plane` at `time`. It is never more than that between the shapes.
    fn distance_across(&self, plane: &Plane, time: f32) -> f32 {
        self.nearest_to(plane, time).height - self.shapes[0].radius - self.shapes[1].radius
    }

    fn gap_across(&self, plane: &Plane, time: f32) -> Gap {
        let PlanePoint { point, outward, height } = self.nearest_to(plane, time);
        let mut core_points = [point; 2];
        core_points[plane.owner] -= outward * height;
        Gap {
            distance: height - self.shapes[0].radius - self.shapes[1].radius,
            normal: if plane.owner == 0 { outward } else { -outward },
            core_points,
            point: point - outward * self.shapes[1 - plane.owner].radius,
        }
    }

    fn carried_to(&self, time: f32, earlier: &Approach) -> Approach {
        Approach { time, gap: self.gap_across(&self.separating_plane(earlier), time) }
    }

    /// The first time from `start` on at which the gap across `plane` has closed. `None` if it stays open.
    /// The gap is taken to be wider by `error`.
    pub fn time_to_reach(&self, plane: &Plane, start: f32, error: f32) -> Option<f32> {
        let excess_at = |time: f32| self.distance_across(plane, time) + error - 0.5 * self.tolerance;
        let spin = |side: usize| {
            let is_centred_ball = self.shapes[side].core_reach(self.paths[side].local_centre) < self.tolerance;
            if is_centred_ball { 0.0 } else { self.paths[side].angular.length() }
        };
        let mut open = Sample { time: start, excess: excess_at(start) };
        if open.excess <= 0.0 {
            return Some(start);
        }
        for time in self.paths.sample_times(start, spin(0) + spin(1)) {
            let sample = Sample { time, excess: excess_at(time) };
            if sample.excess <= 0.0 {
                return Some(find_root(excess_at, open, sample, 0.25 * self.tolerance));
            }
            open = sample;
        }
        None
    }
}

#[derive(Clone, Copy)]
struct Sample {
    time: f32,
    excess: f32,
}

/// A time between `open` and `closed` at which `excess_at` is within `tolerance` of zero.
/// Secant steps take turns with halving, which is slower but cannot stall.
fn find_root(excess_at: impl Fn(f32) -> f32, mut open: Sample, mut closed: Sample, tolerance: f32) -> f32 {
    for round in 0..MAX_BISECTIONS {
        let fraction = if round % 2 == 0 { open.excess / (open.excess - closed.excess) } else { 0.5 };
        let time = open.time + (closed.time - open.time) * fraction;
        let sample = Sample { time, excess: excess_at(time) };
        if sample.excess.abs() < tolerance {
            return time;
        }
        if sample.excess > 0.0 {
            open = sample;
        } else {
            closed = sample;
        }
    }
    open.time
}
