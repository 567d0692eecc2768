//! Contacts between a wheel and what it cannot climb: posts, walls and other vehicles.
//!
//! Only the upper half of the tyre meets these. Whatever is lower than the hub is ground.

use glam::{Quat, Vec2, Vec3, Vec3A};

use super::chassis::{Chassis, Jacobian, Velocities};
use super::contact::recovery_speed;
use super::ground::{Probe, surface_velocity};
use super::wheel_cast::Triangle;
use crate::bodies::{Bodies, Id};
use crate::tuning::vehicles::{MIN_GROUND_COSINE, WALL_SKIN};
use crate::{Aabb, gjk};

/// A convex part of a collider that is near the wheels, and may be too steep for them.
pub(super) struct Obstacle {
    pub collider: Id,
    pub bounds: Aabb,
    pub shape: ObstacleShape,
}

/// In world space, at the start of the step.
pub(super) enum ObstacleShape {
    Triangle(Triangle),
    Capsule(gjk::Capsule, gjk::Pose),
}

/// The half of a tyre that is above its hub, in wheel space.
struct UpperTyre {
    radius: f32,
    half_width: f32,
}

impl gjk::Support for UpperTyre {
    fn support(&self, direction: Vec3) -> Vec3 {
        let rim = Vec2::new(direction.z, direction.y.max(0.0)).normalize_or(Vec2::X) * self.radius;
        Vec3::new(self.half_width.copysign(direction.x), rim.y, rim.x)
    }
}

/// Where a wheel touches an obstacle, or will within the step.
#[derive(Clone, Copy)]
struct Touch {
    collider: Id,
    /// On the obstacle, from the wheel's hub.
    point: Vec3,
    /// Out of the obstacle.
    normal: Vec3,
    /// The seconds until they touch.
    time: f32,
    /// How deep they overlap now.
    depth: f32,
    /// The hub's velocity relative to the obstacle.
    velocity: Vec3,
}

/// One direction of a [`Wall`].
#[derive(Clone, Copy)]
struct WallAxis {
    jacobian: Jacobian,
    /// The obstacle's speed along this direction, before the wheel pushes it.
    speed: f32,
    /// The obstacle's inverse effective mass.
    inverse_mass: f32,
    impulse: f32,
}

/// The constraint that keeps a wheel out of an obstacle.
pub(super) struct Wall {
    pub collider: Id,
    /// In world space.
    pub point: Vec3A,
    normal: WallAxis,
    tangents: [WallAxis; 2],
    /// The lowest speed at which the wheel may leave the obstacle. It is negative while there is a gap.
    min_speed: f32,
    /// The impulse at which the obstacle breaks, if it can.
    strength: f32,
    friction: f32,
}

impl WallAxis {
    /// Moves the impulse towards that which gives the relative speed `target`, within `min` and `max`.
    fn solve(&mut self, velocity: &mut Velocities, target: f32, [min, max]: [f32; 2]) {
        let speed = self.jacobian.speed(velocity) - (self.speed - self.inverse_mass * self.impulse);
        let change = (target - speed) / (self.jacobian.inverse_mass + self.inverse_mass);
        let impulse = (self.impulse + change).max(min).min(max);
        self.jacobian.apply_impulse(velocity, impulse - self.impulse);
        self.impulse = impulse;
    }
}

impl Wall {
    pub fn solve(&mut self, velocity: &mut Velocities) {
        self.normal.solve(velocity, self.min_speed, [0.0, self.strength]);
        let max_friction = self.friction * self.normal.impulse;
        for tangent in &mut self.tangents {
            tangent.solve(velocity, 0.0, [-max_friction, max_friction]);
        }
    }

    /// The impulse on the wheel, as solved.
    pub fn impulse(&self) -> Vec3A {
        self.tangents.iter().chain([&self.normal]).map(|axis| axis.jacobian.direction * axis.impulse).sum()
    }

    pub fn gives_way(&self) -> bool {
        self.normal.impulse > 0.0 && self.normal.impulse >= self.strength
    }

    /// It points out of the obstacle.
    pub fn normal(&self) -> Vec3A {
        self.normal.jacobian.direction
    }

    /// The obstacle's speed along the normal.
    pub fn obstacle_speed(&self) -> f32 {
        self.normal.speed
    }

    /// Whether the obstacle would push a wheel that stands still faster than `speed`.
    pub fn pushes_faster_than(&self, speed: f32) -> bool {
        self.normal.speed + self.min_speed > speed
    }
}

/// The walls of one vehicle, with a buffer that is reused from one wheel to the next.
#[derive(Default)]
pub(super) struct Walls {
    pub list: Vec<Wall>,
    touches: Vec<Touch>,
}

impl Walls {
    /// Finds up to two walls for each wheel, which is enough for a corner.
    pub fn find(&mut self, bodies: &Bodies, chassis: &Chassis, probes: &[Probe], obstacles: &[Obstacle], dt: f32) {
        self.list.clear();
        if obstacles.is_empty() {
            return;
        }
        for probe in probes {
            self.touches.clear();
            self.touches.extend(obstacles.iter().filter_map(|obstacle| touch(bodies, chassis, probe, obstacle, dt)));
            let Some(first) = earliest(self.touches.iter()) else { continue };
            // What does not stand out from the first wall is more of that wall, and its edges must not catch the wheel.
            let skin = WALL_SKIN * probe.cast.radius;
            let stands_out = |other: &&Touch| (other.point - first.point).dot(first.normal) > skin;
            for touch in [Some(first), earliest(self.touches.iter().filter(stands_out))].into_iter().flatten() {
                if !body_hits_first(bodies, chassis, &touch) {
                    self.list.push(wall(bodies, chassis, probe, &touch, dt));
                }
            }
        }
        // Each wall is solved without knowing how the others move its obstacle, so they share that obstacle's mass.
        for index in 0..self.list.len() {
            let body = bodies.body_of(self.list[index].collider);
            let count = self.list.iter().filter(|wall| bodies.body_of(wall.collider) == body).count();
            let wall = &mut self.list[index];
            for axis in wall.tangents.iter_mut().chain([&mut wall.normal]) {
                axis.inverse_mass *= count as f32;
            }
        }
    }
}

/// The deepest overlap, or else the first impact.
fn earliest<'a>(touches: impl Iterator<Item = &'a Touch>) -> Option<Touch> {
    touches.min_by(|a, b| a.time.total_cmp(&b.time).then(b.depth.total_cmp(&a.depth))).copied()
}

fn touch(bodies: &Bodies, chassis: &Chassis, probe: &Probe, obstacle: &Obstacle, dt: f32) -> Option<Touch> {
    let cast = &probe.cast;
    let hub = probe.hub();
    let velocity = Vec3::from(chassis.velocity_at(hub) - surface_velocity(bodies, obstacle.collider, hub, chassis));
    // The skin keeps the tread's shoulder from getting over the top of a low wall, and being lifted onto it.
    let tyre = UpperTyre { radius: cast.radius, half_width: cast.half_width + WALL_SKIN * cast.radius };
    let reach = tyre.radius + tyre.half_width + velocity.length() * dt;
    if !obstacle.bounds.intersects(Aabb { min: hub.into(), max: hub.into() }.grown(reach)) {
        return None;
    }

    let tyre_pose = gjk::Pose::new(Vec3::ZERO, Quat::from_mat3a(&cast.axes), Vec3::ONE);
    let against = |shape: &dyn gjk::Support, pose: &gjk::Pose| {
        let collider = obstacle.collider;
        if let Some(overlap) = gjk::penetration(shape, pose, &tyre, &tyre_pose) {
            let gjk::Penetration { point_a: point, normal, depth, .. } = overlap;
            return Some(Touch { collider, point, normal, time: 0.0, depth, velocity });
        }
        let hit = gjk::time_of_impact(shape, pose, Vec3::ZERO, &tyre, &tyre_pose, velocity, dt)?;
        Some(Touch { collider, point: hit.point, normal: hit.normal, time: hit.t, depth: 0.0, velocity })
    };
    let touch = match &obstacle.shape {
        ObstacleShape::Triangle(triangle) if triangle.normal.dot(hub - triangle.corners[0]) <= 0.0 => None,
        ObstacleShape::Triangle(triangle) => {
            let [a, b, c] = triangle.corners.map(|corner| Vec3::from(corner - hub));
            against(&gjk::Triangle::new(a, b, c).ok()?, &gjk::Pose::IDENTITY)
        }
        ObstacleShape::Capsule(capsule, pose) => {
            against(capsule, &gjk::Pose::new(pose.position - Vec3::from(hub), pose.rotation, pose.scale))
        }
    };
    touch.filter(|touch| touch.normal.dot(cast.axes.y_axis.into()) < MIN_GROUND_COSINE)
}

/// Whether a collider of the vehicle meets the obstacle no later than the wheel does.
///
/// The crash is then left to that contact, which bounces, reports events and can break things.
fn body_hits_first(bodies: &Bodies, chassis: &Chassis, touch: &Touch) -> bool {
    let Some(obstacle) = &bodies[touch.collider].attached else { return false };
    let obstacle_pose = bodies.pose_before_step(obstacle.owning_body);
    let direction = touch.velocity.normalize_or(-touch.normal);
    let distance = touch.velocity.length() * touch.time;
    let mut hits = false;
    bodies.members(chassis.id, &mut |id, member| {
        let Some(own) = member.attached.as_ref().filter(|_| bodies.may_collide(id, touch.collider)) else { return };
        for (_, shape) in &own.shapes {
            let moving = shape.solid(&chassis.pose);
            let mut solids = obstacle.shapes.iter().map(|(_, shape)| shape.solid(&obstacle_pose));
            hits = hits
                || solids.any(|solid| {
                    if distance > 0.0 {
                        solid.sweep(&moving, direction, distance).is_some()
                    } else {
                        solid.overlaps(&moving)
                    }
                });
        }
    });
    hits
}

fn wall(bodies: &Bodies, chassis: &Chassis, probe: &Probe, touch: &Touch, dt: f32) -> Wall {
    let point = probe.hub() + Vec3A::from(touch.point);
    let arm = point - Vec3A::from(touch.velocity * touch.time) - chassis.centre_of_mass;
    let obstacle = bodies.owning_body(touch.collider);
    let obstacle_velocity = surface_velocity(bodies, touch.collider, point, chassis);
    let axis = |direction: Vec3| {
        let (linear, angular) = obstacle.response(direction, Some(point.into()), Vec3::ZERO);
        WallAxis {
            jacobian: chassis.jacobian(arm, direction.into()),
            speed: obstacle_velocity.dot(direction.into()),
            inverse_mass: direction.dot(linear + angular.cross(Vec3::from(point) - obstacle.centre())),
            impulse: 0.0,
        }
    };
    // A little overlap is left, so that a wheel that rests against a wall stays in touch with it.
    let excess_depth = (touch.depth - 0.25 * WALL_SKIN * probe.cast.radius).max(0.0);
    let gap = (-touch.velocity.dot(touch.normal) * touch.time).max(0.0);
    // The tread rolls along a wall, and only the sidewall rubs.
    let rubbing = touch.normal.dot(probe.cast.axes.x_axis.into()).abs();
    let friction = bodies[touch.collider].attached.as_ref().map_or(0.0, |attached| attached.collider.friction);
    Wall {
        collider: touch.collider,
        point,
        normal: axis(touch.normal),
        tangents: <[Vec3; 2]>::from(touch.normal.any_orthonormal_pair()).map(axis),
        min_speed: recovery_speed(gap - excess_depth, probe.cast.radius, dt),
        strength: bodies.weak_point(touch.collider).map_or(f32::MAX, |(_, strength)| strength),
        friction: friction * rubbing,
    }
}
