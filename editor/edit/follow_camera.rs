//! The camera that follows a steered character or vehicle, and keeps it in sight among walls.

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Aabb, Filter, PhysicsSystem, Shape, Transform, Vehicle};

use super::entities::with_descendants;
use super::sight::{clear_distance, is_scenery};
use crate::space::{Camera, Dodge};

/// The camera's greatest starting distance, as a multiple of its subject's size. The least is half of this.
const FOLLOW_DISTANCE: f32 = 5.0;
/// The distance from which a subject fills the view, as a multiple of its size. The camera tilts to stay this far.
const MIN_DISTANCE: f32 = 1.5;
/// The distance from which a subject can still be made out, as a multiple of its size. If no tilt gives this much, the
/// camera also swings to a side.
const LEAST_DISTANCE: f32 = 0.85;
/// In radians: the steps in which other yaws are tried, up to seven to each side.
const SWING_STEP: f32 = 0.4;
/// The gap that the eye keeps to walls, as a fraction of the subject's least width.
const WALL_GAP: f32 = 0.25;
/// In radians: the steps in which other pitches are tried.
const TILT_STEP: f32 = 0.1;
/// In radians: the steepest pitch that the camera tilts to by itself.
const MAX_PITCH: f32 = 1.4;
/// In 1/s: how quickly the focus catches up with the subject.
const FOCUS_RATE: f32 = 8.0;
/// In 1/s: how quickly the camera tilts, and moves back out. It moves in at once.
const DODGE_RATE: f32 = 5.0;
/// In 1/s: that rate while the camera is too close to show its subject.
const ESCAPE_RATE: f32 = 12.0;

/// What the camera follows.
#[derive(Clone, Copy)]
struct Subject {
    entity: Entity,
    /// The centre of its colliders, relative to its origin and in its own axes.
    centre: Vec3,
    size: Vec3,
}

impl Subject {
    fn new(world: &World, physics: &PhysicsSystem, entity: Entity, pose: Transform) -> Self {
        let colliders = with_descendants(world, &[entity]).into_iter().filter_map(|part| physics.bounds(part));
        let bounds = colliders.reduce(Aabb::union);
        let centre = bounds.map_or(Vec3::ZERO, |bounds| pose.rotation.inverse() * (bounds.center() - pose.position));
        Self { entity, centre, size: bounds.map_or(Vec3::splat(2.0), |bounds| bounds.size()) }
    }
}

/// The scenery, as an obstacle to a ball around the eye.
struct Walls<'a> {
    physics: &'a PhysicsSystem,
    filter: Filter<'a>,
    radius: f32,
}

impl Walls<'_> {
    /// The fraction of `path` that the ball can travel from `start`.
    fn free_fraction(&self, start: Vec3, path: Vec3) -> f32 {
        let Some(direction) = path.try_normalize() else { return 1.0 };
        let length = path.length();
        let in_sight = clear_distance(self.physics, start, direction, length + self.radius, &self.filter) - self.radius;
        let ball = Shape::Sphere { radius: self.radius };
        let hit = self.physics.cast_shape(&ball, &Transform::from_position(start), direction, length, &self.filter);
        // A ball that starts in a wall says nothing about the way out.
        let swept = hit.map(|hit| hit.distance).filter(|&distance| distance > 0.0).unwrap_or(length);
        (in_sight.min(swept) / length).clamp(0.0, 1.0)
    }

    /// The dodge with its reach set to the greatest at which the camera sees its focus.
    fn reached(&self, camera: &Camera, dodge: Dodge) -> Dodge {
        let dodged = Camera { dodge: Dodge { reach: 1.0, ..dodge }, ..*camera };
        Dodge { reach: self.free_fraction(camera.focus, dodged.eye() - camera.focus), ..dodge }
    }

    /// The least tilt that gives the camera `enough` reach under `swing`. If none does, the one that gives it the most.
    fn best_tilt(&self, camera: &Camera, swing: f32, enough: f32) -> Dodge {
        let tilts = to_both_sides(30, TILT_STEP)
            .filter(|&tilt| tilt == 0.0 || (0.0..=MAX_PITCH).contains(&(camera.pitch + tilt)));
        first_with_reach(tilts.map(|tilt| self.reached(camera, Dodge { reach: 1.0, tilt, swing })), enough)
    }

    /// The least swing under which some tilt gives the camera the `least` reach. It keeps to the side that it is on.
    fn best_dodge(&self, camera: &Camera, least: f32, enough: f32) -> Dodge {
        let swings = to_both_sides(7, SWING_STEP.copysign(camera.dodge.swing));
        first_with_reach(swings.map(|swing| self.best_tilt(camera, swing, enough)), least)
    }
}

/// Zero, and then `count` multiples of `step`, each followed by its negative.
fn to_both_sides(count: u8, step: f32) -> impl Iterator<Item = f32> {
    let multiples = (1..=count).map(move |index| f32::from(index) * step);
    std::iter::once(0.0).chain(multiples.flat_map(|angle| [angle, -angle]))
}

/// The first dodge that has `enough` reach, or else the one that has the most.
fn first_with_reach(dodges: impl Iterator<Item = Dodge>, enough: f32) -> Dodge {
    let mut best = Dodge { reach: 0.0, ..Dodge::NONE };
    for dodge in dodges {
        if dodge.reach >= enough {
            return dodge;
        }
        if dodge.reach > best.reach {
            best = dodge;
        }
    }
    best
}

/// What the camera has followed in one run.
#[derive(Default)]
pub(super) struct FollowCamera {
    subject: Option<Subject>,
    /// The camera from before it began to follow, which a reset restores.
    pub camera_at_start: Option<Camera>,
}

impl FollowCamera {
    /// Moves `camera` after `target`, for a step of `dt` seconds that has just been simulated.
    pub fn follow(&mut self, world: &World, physics: &PhysicsSystem, target: Entity, camera: &mut Camera, dt: f32) {
        let Some(pose) = physics.interpolated(target, 1.0) else { return };
        let subject = match self.subject {
            Some(subject) if subject.entity == target => subject,
            _ => self.begin(Subject::new(world, physics, target, pose), camera),
        };
        camera.orthographic = false;
        // The camera swings round to stay behind a vehicle as it moves.
        if world.satisfies::<&Vehicle>(target) {
            let ahead = pose.rotation * Vec3::Z;
            let speed = physics.velocity(target).unwrap_or_default().linear.length();
            let yaw_error = camera.ahead().cross(ahead).y.atan2(camera.ahead().dot(ahead));
            camera.yaw += yaw_error * (0.5 * speed.min(6.0) * dt).min(1.0);
        }

        let is_wall = |collider| is_scenery(world, physics, collider);
        let filter = Filter::default().excluding(target).matching(&is_wall);
        let walls = Walls { physics, filter, radius: WALL_GAP * subject.size.min_element() };
        let centre = pose.position + pose.rotation * subject.centre;
        let max_lag = 0.2 * camera.distance * camera.dodge.reach;
        let lag = ((camera.focus - centre) * (-FOCUS_RATE * dt).exp()).clamp_length_max(max_lag);
        camera.focus = centre + lag * walls.free_fraction(centre, lag);

        let reach_for = |sizes: f32| (sizes * subject.size.max_element() / camera.distance).min(1.0);
        let goal = Dodge { reach: 1.0, ..walls.best_dodge(camera, reach_for(LEAST_DISTANCE), reach_for(MIN_DISTANCE)) };
        let rate = if camera.dodge.reach < reach_for(LEAST_DISTANCE) { ESCAPE_RATE } else { DODGE_RATE };
        let eased = camera.dodge.lerp(goal, 1.0 - (-rate * dt).exp());
        let least_reach = (walls.radius / camera.distance).min(1.0);
        camera.dodge = Dodge { reach: eased.reach.min(walls.reached(camera, eased).reach).max(least_reach), ..eased };
    }

    fn begin(&mut self, subject: Subject, camera: &mut Camera) -> Subject {
        self.camera_at_start.get_or_insert(*camera);
        let farthest = FOLLOW_DISTANCE * subject.size.max_element();
        camera.distance = camera.distance.clamp(0.5 * farthest, farthest);
        camera.pitch = camera.pitch.clamp(0.15, 0.7);
        *self.subject.insert(subject)
    }
}
