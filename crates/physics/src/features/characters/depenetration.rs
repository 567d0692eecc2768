//! Moves a character out of the obstacles that it overlaps.

use std::f32::consts::FRAC_1_SQRT_2 as DIAGONAL;

use glam::Vec3;

use super::convex::{Capsule, Convex};
use super::mover::Mover;
use super::surroundings::{Hit, Obstacle};
use crate::bodies::Id;
use crate::geometry::triangle::is_within;
use crate::tuning::characters::{CEILING_NORMAL_Y, ESCAPE_RINGS, ESCAPE_TOLERANCE, MAX_PUSH_ITERATIONS};

/// The directions that an escape tries at each distance, in order: eight horizontal ones, and then up.
const ESCAPE_DIRECTIONS: [Vec3; 9] = [
    Vec3::new(1.0, 0.0, 0.0),
    Vec3::new(-1.0, 0.0, -0.0),
    Vec3::new(0.0, 0.0, 1.0),
    Vec3::new(-0.0, 0.0, -1.0),
    Vec3::new(DIAGONAL, 0.0, DIAGONAL),
    Vec3::new(-DIAGONAL, 0.0, -DIAGONAL),
    Vec3::new(DIAGONAL, 0.0, -DIAGONAL),
    Vec3::new(-DIAGONAL, 0.0, DIAGONAL),
    Vec3::Y,
];

/// Which dynamic bodies a character is moved out of. The solver moves the others out of the character.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum YieldTo {
    /// For a character that has just been spawned or teleported.
    AllBodies,
    /// Those that are under its feet, and those that are not loose.
    FirmBodies,
}

/// Where a ray crosses a triangle.
struct Crossing {
    distance: f32,
    /// The mesh's collider.
    id: Id,
    is_back_face: bool,
}

impl Mover<'_> {
    /// The deepest overlap that the character must move out of.
    pub fn deepest_overlap(&self, yield_to: YieldTo) -> Option<Hit> {
        let must_yield = |(obstacle, hit): &(&Obstacle, Hit)| {
            let is_underfoot = self.is_walkable(hit.gap.normal) && hit.gap.distance > -0.5 * self.capsule.radius;
            // A body that lies on its head would only squeeze it out sideways.
            let is_firm = !obstacle.is_loose && hit.gap.normal.y > CEILING_NORMAL_Y;
            !obstacle.is_dynamic || yield_to == YieldTo::AllBodies || is_underfoot || is_firm
        };
        let overlaps = self.surroundings.within(self.capsule, -self.surroundings.slop).filter(must_yield);
        overlaps.map(|(_, hit)| hit).min_by(|a, b| a.gap.distance.total_cmp(&b.gap.distance))
    }

    /// Slides out of overlaps by at most `max_distance`, and never into another obstacle. Returns the depth that is
    /// left.
    pub fn push_out(&mut self, max_distance: f32, yield_to: YieldTo) -> f32 {
        let start = self.capsule.centre;
        for _ in 0..MAX_PUSH_ITERATIONS {
            let Some(Hit { gap, .. }) = self.deepest_overlap(yield_to) else { return 0.0 };
            // The push out of a floor is straight up, so that the character does not creep down a slope.
            let push_per_depth = if self.is_walkable(gap.normal) { Vec3::Y / gap.normal.y } else { gap.normal };
            let before = self.capsule.centre;
            let distance_left = (max_distance - before.distance(start)).max(0.0);
            let push = (push_per_depth * -gap.distance).clamp_length_max(distance_left);
            self.surroundings.slide(&mut self.capsule, push, |_| true, |_, _| true);
            if self.capsule.centre.distance(before) < 0.1 * self.surroundings.slop {
                break;
            }
        }
        self.deepest_overlap(yield_to).map_or(0.0, |hit| -hit.gap.distance)
    }

    /// Frees the capsule from whatever it is inside of. If sliding out is not enough, it jumps to the nearest free
    /// position within `max_distance`.
    pub fn escape(&mut self, max_distance: f32) {
        let start = self.capsule;
        let tolerance = ESCAPE_TOLERANCE * start.radius;
        if !self.is_inside_mesh(start.centre)
            && self.push_out(max_distance, YieldTo::AllBodies) <= tolerance
            && !self.is_inside_mesh(self.capsule.centre)
        {
            return;
        }
        if let Some(offset) = self.find_free_offset(start, max_distance, tolerance) {
            self.capsule = start.moved(offset);
            // Back towards the start, until it touches what it was inside of.
            self.advance(-offset);
        }
    }

    /// The first offset, in rings of growing distance, at which `capsule` overlaps nothing by more than `tolerance`.
    fn find_free_offset(&self, capsule: Capsule, max_distance: f32, tolerance: f32) -> Option<Vec3> {
        let is_free = |capsule: Capsule| {
            self.surroundings.within(capsule, -tolerance).next().is_none() && !self.is_inside_mesh(capsule.centre)
        };
        // The raised offsets are for a character that is sunk in the floor as well.
        let lifts = [0.0, capsule.radius, capsule.half_length + capsule.radius];
        for ring in 1..=ESCAPE_RINGS {
            let distance = max_distance * (ring as f32 / ESCAPE_RINGS as f32).powi(2);
            for lift in lifts.into_iter().filter(|&lift| lift <= distance) {
                for direction in ESCAPE_DIRECTIONS {
                    let offset = (direction * distance + Vec3::Y * lift).clamp_length_max(max_distance);
                    if is_free(capsule.moved(offset)) {
                        return Some(offset);
                    }
                }
            }
        }
        None
    }

    /// Whether `point` is inside a triangle mesh: along some axis, it sees back faces of one mesh in both directions.
    fn is_inside_mesh(&self, point: Vec3) -> bool {
        Vec3::AXES.into_iter().any(|axis| {
            self.mesh_seen_from_behind(point, axis)
                .is_some_and(|id| self.mesh_seen_from_behind(point, -axis) == Some(id))
        })
    }

    /// The collider of the first triangle along a ray, if the ray meets the back of that triangle.
    fn mesh_seen_from_behind(&self, origin: Vec3, direction: Vec3) -> Option<Id> {
        let crossings = self.surroundings.obstacles.iter().filter_map(|obstacle| {
            let Convex::Triangle { corners, normal } = &obstacle.shape else { return None };
            let distance = normal.dot(corners[0] - origin) / normal.dot(direction);
            let crosses =
                distance > 0.0 && distance.is_finite() && is_within(corners, *normal, origin + direction * distance);
            let is_back_face = normal.dot(direction) > 0.0;
            // Back faces count as a little further, so that a wall with both windings shows its front.
            let distance = if is_back_face { distance + 10.0 * self.surroundings.slop } else { distance };
            crosses.then_some(Crossing { distance, id: obstacle.id, is_back_face })
        });
        let first = crossings.min_by(|a, b| a.distance.total_cmp(&b.distance))?;
        first.is_back_face.then_some(first.id)
    }
}
