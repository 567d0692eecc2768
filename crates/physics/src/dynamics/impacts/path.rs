//! How a body moves within a step.

use std::ops::Index;

use glam::{Quat, Vec3};

use crate::bodies::{Bodies, Id};
use crate::tuning::impacts::{MAX_MEASURED_ROTATION, MAX_SAMPLES, SAMPLE_ANGLE};
use crate::{Aabb, Transform};

/// Motion at a constant linear and angular velocity. Times are in seconds from the start of the step.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    /// The time at which the body has the `centre` and the `rotation`.
    pub start: f32,
    /// The centre of mass, in world space.
    centre: Vec3,
    rotation: Quat,
    pub linear: Vec3,
    pub angular: Vec3,
    /// The centre of mass, in the body's frame.
    pub local_centre: Vec3,
}

impl Path {
    /// The path from a body's pose before this step to the pose that it has now.
    pub fn of_step(bodies: &Bodies, body: Id) -> Self {
        let node = &bodies[body];
        let dt = bodies.dt();
        let before = node.world_before(bodies.tick());
        let centre = before.position + before.rotation * node.local_centre;
        let spin = node.dynamic().map_or(Vec3::ZERO, |body| body.angular_velocity);
        // Two poses do not show a rotation of half a turn or more.
        let spins_fast = spin.length() * dt > MAX_MEASURED_ROTATION;
        Self {
            start: 0.0,
            centre,
            rotation: before.rotation,
            linear: (node.centre() - centre) / dt,
            angular: if spins_fast { spin } else { node.motion(bodies.tick(), dt).1 },
            local_centre: node.local_centre,
        }
    }

    /// The path that other bodies meet. A character's own walk pushes nothing, so only its ground's motion counts.
    #[inline]
    pub fn as_obstacle(bodies: &Bodies, body: Id) -> Self {
        let Some(character) = &bodies[body].parts.character else { return Self::of_step(bodies, body) };
        let linear = character.state.ground_velocity.unwrap_or_default();
        let at_end = Self::at_rest(bodies, body);
        Self { centre: at_end.centre - linear * bodies.dt(), linear, ..at_end }
    }

    /// The path of a body that stays where it is now.
    pub fn at_rest(bodies: &Bodies, body: Id) -> Self {
        let node = &bodies[body];
        let rotation = node.world.rotation;
        let local_centre = node.local_centre;
        Self { start: 0.0, centre: node.centre(), rotation, linear: Vec3::ZERO, angular: Vec3::ZERO, local_centre }
    }

    #[inline]
    pub fn centre_at(&self, time: f32) -> Vec3 {
        self.centre + self.linear * (time - self.start)
    }

    #[inline]
    pub fn rotation_at(&self, time: f32) -> Quat {
        if self.angular == Vec3::ZERO || time == self.start {
            return self.rotation;
        }
        rotation_by(self.angular * (time - self.start)) * self.rotation
    }

    #[inline(always)]
    pub fn pose_at(&self, time: f32) -> Transform {
        let rotation = self.rotation_at(time);
        Transform::from_position(self.centre_at(time) - rotation * self.local_centre).with_rotation(rotation)
    }

    /// The velocity of the body's point that is at `point` at `time`.
    pub fn velocity_at(&self, point: Vec3, time: f32) -> Vec3 {
        self.linear + self.angular.cross(point - self.centre_at(time))
    }

    /// The path that leaves this one at `time`, with other velocities.
    pub fn redirected(&self, time: f32, linear: Vec3, angular: Vec3) -> Self {
        let rotation = self.rotation_at(time).normalize();
        Self { start: time, centre: self.centre_at(time), rotation, linear, angular, ..*self }
    }

    /// All that a part of the body passes through, if it has the bounds `at_end` at the time `end`.
    pub fn bounds_passed(&self, at_end: Aabb, end: f32) -> Aabb {
        let centre = self.centre_at(end);
        let shift = self.centre - centre;
        let reach = (at_end.max - centre).max(centre - at_end.min).length();
        let swing = reach * (self.angular.length() * (end - self.start)).min(2.0);
        at_end.union(Aabb { min: at_end.min + shift, max: at_end.max + shift }).grown(swing)
    }

    /// The bounds of where `other`'s centre goes between two times, in the frame of this path's body.
    pub fn bounds_of_centre(&self, other: &Self, start: f32, end: f32) -> Aabb {
        let offset_at = |time: f32| self.rotation_at(time).inverse() * (other.centre_at(time) - self.centre_at(time));
        let from = offset_at(start);
        let to = offset_at(end);
        let chord = Aabb { min: from.min(to) + self.local_centre, max: from.max(to) + self.local_centre };
        if self.angular == Vec3::ZERO {
            return chord;
        }
        // A curve leaves its chord by at most an eighth of its acceleration times the square of the time.
        let angle = self.angular.length() * (end - start);
        let orbit = from.length().max(to.length());
        let travel = self.linear.distance(other.linear) * (end - start);
        chord.grown(0.125 * angle * (angle * orbit + 2.0 * travel))
    }

    /// The same path, in coordinates whose origin is at `origin`.
    pub fn relative_to(&self, origin: Vec3) -> Self {
        Self { centre: self.centre - origin, ..*self }
    }
}

/// The rotation about `turn` by its length. Most turns within a step are small, and a series is quicker for those.
#[inline]
fn rotation_by(turn: Vec3) -> Quat {
    let half_angle_squared = 0.25 * turn.length_squared();
    if half_angle_squared > 0.25 {
        return Quat::from_scaled_axis(turn);
    }
    let x = half_angle_squared;
    let sine_over_angle = 1.0 + x * (-1.0 / 6.0 + x * (1.0 / 120.0 - x * (1.0 / 5040.0)));
    let cosine = 1.0 + x * (-0.5 + x * (1.0 / 24.0 - x * (1.0 / 720.0)));
    Quat::from_vec4((turn * (0.5 * sine_over_angle)).extend(cosine))
}

/// The paths of two bodies between two times. The poses at those times are asked for most, and so are kept.
pub(super) struct PathPair {
    pub paths: [Path; 2],
    pub start: f32,
    pub end: f32,
    at_start: [Transform; 2],
    at_end: [Transform; 2],
}

impl PathPair {
    pub fn new(paths: [Path; 2], start: f32, end: f32) -> Self {
        let [a, b] = &paths;
        let at_start = [a.pose_at(start), b.pose_at(start)];
        let at_end = [a.pose_at(end), b.pose_at(end)];
        Self { paths, start, end, at_start, at_end }
    }

    #[inline(always)]
    pub fn pose_at(&self, side: usize, time: f32) -> Transform {
        if time == self.start {
            self.at_start[side]
        } else if time == self.end {
            self.at_end[side]
        } else {
            self.paths[side].pose_at(time)
        }
    }

    #[inline]
    pub fn poses_at(&self, time: f32) -> [Transform; 2] {
        [self.pose_at(0, time), self.pose_at(1, time)]
    }

    /// The times that cut the rest of the step after `from` into parts, in each of which a rotation at `angular_speed`
    /// is small enough to be taken as a straight move. The last is the end.
    #[inline]
    pub fn sample_times(&self, from: f32, angular_speed: f32) -> impl ExactSizeIterator<Item = f32> + use<> {
        let end = self.end;
        let count = (angular_speed * (end - from) / SAMPLE_ANGLE).ceil().clamp(1.0, MAX_SAMPLES) as u32;
        let interval = (end - from) / count as f32;
        (0..count).rev().map(move |left| end - interval * left as f32)
    }
}

impl Index<usize> for PathPair {
    type Output = Path;

    fn index(&self, side: usize) -> &Path {
        &self.paths[side]
    }
}
