//! The pose, velocity and mass properties of a vehicle's body, in the form that the wheel solver needs.

use glam::{Mat3A, Vec3, Vec3A};

use crate::bodies::{Acceleration, Bodies, Id};
use crate::{LockedAxes, Transform};

/// A vehicle's body at the start of a step, in world space.
#[derive(Clone)]
pub(super) struct Chassis {
    pub id: Id,
    pub pose: Transform,
    /// The columns point left, up and forward.
    pub axes: Mat3A,
    pub centre_of_mass: Vec3A,
    pub mass: f32,
    pub velocity: Velocities,
    /// The velocity worked out from the last change of pose. Joints and contacts can make it differ from `velocity`.
    pub observed_velocity: Velocities,
    /// What the body is known to get in the step: gravity, its own `acceleration`, fields and the game's forces.
    pub acceleration: Vec3A,
    pub angular_acceleration: Vec3A,
    /// For each world axis. It is zero on a locked axis.
    pub inverse_mass: Vec3A,
    inverse_inertia: Mat3A,
}

/// The linear velocity of a centre of mass, and the angular velocity about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Velocities {
    pub linear: Vec3A,
    pub angular: Vec3A,
}

impl Velocities {
    pub fn new(linear: Vec3, angular: Vec3) -> Self {
        Self { linear: linear.into(), angular: angular.into() }
    }
}

/// One direction at one point of the chassis, along which the solver measures speed and applies impulses.
#[derive(Clone, Copy, Default)]
pub(super) struct Jacobian {
    pub direction: Vec3A,
    /// The cross product of the lever arm and `direction`.
    angular: Vec3A,
    /// What a unit impulse adds to the velocities of the chassis.
    response: Velocities,
    /// The inverse effective mass: what a unit impulse adds to the point's speed along `direction`.
    pub inverse_mass: f32,
}

impl Jacobian {
    /// The point's speed along `direction`, when the chassis has `velocity`.
    #[inline]
    pub fn speed(&self, velocity: &Velocities) -> f32 {
        (self.direction * velocity.linear + self.angular * velocity.angular).element_sum()
    }

    #[inline]
    pub fn apply_impulse(&self, velocity: &mut Velocities, impulse: f32) {
        velocity.linear += self.response.linear * impulse;
        velocity.angular += self.response.angular * impulse;
    }
}

impl Chassis {
    /// The body of node `id` as it is now. `None` unless it is dynamic.
    pub fn of(bodies: &Bodies, id: Id) -> Option<Self> {
        let node = &bodies[id];
        let body = node.dynamic()?;
        let mut chassis = Self::at(bodies, id, node.world, Velocities::new(body.velocity, body.angular_velocity))?;
        if node.moved_at == bodies.steps() && node.world_before(bodies.steps()) != node.world {
            let (linear, angular) = node.motion(bodies.steps(), bodies.dt());
            let origin = Velocities::new(linear, angular);
            let arm = chassis.centre_of_mass - Vec3A::from(node.world.position);
            chassis.observed_velocity = Velocities { linear: origin.linear + origin.angular.cross(arm), ..origin };
        }
        Some(chassis)
    }

    /// The body of node `id` with another pose and velocity. `None` unless it is dynamic.
    pub fn at(bodies: &Bodies, id: Id, pose: Transform, velocity: Velocities) -> Option<Self> {
        let body = bodies[id].dynamic()?;
        let (local_centre, principal_axes, moments) = bodies[id].actor.as_ref()?.inertia();
        // Each component is 1 for a free axis and 0 for a locked one.
        let (linear_mask, angular_mask) = body.lock.constrain(Vec3::ONE, Vec3::ONE);
        let frame = Mat3A::from_quat(pose.rotation * principal_axes);
        let mut inverse_inertia = frame * Mat3A::from_diagonal(moments.recip()) * frame.transpose();
        if body.lock != LockedAxes::NONE {
            inverse_inertia = Mat3A::from_diagonal(angular_mask) * inverse_inertia * Mat3A::from_diagonal(angular_mask);
        }
        let Acceleration { linear, angular } = bodies.applied_acceleration(id);
        Some(Self {
            id,
            pose,
            axes: Mat3A::from_quat(pose.rotation),
            centre_of_mass: (pose.position + pose.rotation * local_centre).into(),
            mass: body.total_mass,
            velocity,
            observed_velocity: velocity,
            acceleration: ((bodies.gravity() * body.gravity_scale + body.acceleration + linear) * linear_mask).into(),
            angular_acceleration: (angular * angular_mask).into(),
            inverse_mass: (linear_mask / body.total_mass).into(),
            inverse_inertia,
        })
    }

    /// The velocity of the body's point at `point`, which is in world space.
    pub fn velocity_at(&self, point: Vec3A) -> Vec3A {
        self.velocity.linear + self.velocity.angular.cross(point - self.centre_of_mass)
    }

    /// Keeps all later impulses from changing the body's spin about a unit `axis`, as a torque about it would.
    ///
    /// Returns what such a torque adds to the angular velocity, for each unit that it adds about the axis.
    pub fn hold_rotation(&mut self, axis: Vec3A) -> Vec3A {
        let response = self.inverse_inertia * axis;
        let per_unit = response / response.dot(axis);
        // A locked axis is held already.
        if !per_unit.is_finite() {
            return Vec3A::ZERO;
        }
        self.inverse_inertia -= Mat3A::from_cols(per_unit * response.x, per_unit * response.y, per_unit * response.z);
        per_unit
    }

    /// The Jacobian along `direction`, at the point that is `arm` from the centre of mass.
    #[inline]
    pub fn jacobian(&self, arm: Vec3A, direction: Vec3A) -> Jacobian {
        let angular = arm.cross(direction);
        let response = Velocities { linear: direction * self.inverse_mass, angular: self.inverse_inertia * angular };
        let mut jacobian = Jacobian { direction, angular, response, inverse_mass: 0.0 };
        // The lower bound keeps the solver from dividing by zero along a locked axis.
        jacobian.inverse_mass = jacobian.speed(&response).max(1e-4 / self.mass);
        jacobian
    }

    /// The offset from a tyre's contact at `arm` up to where its side force is applied.
    ///
    /// Applied there, the force makes only the fraction `roll_influence` of its true roll torque.
    pub fn roll_centre_offset(&self, arm: Vec3A, roll_influence: f32) -> Vec3A {
        self.axes.y_axis * arm.dot(self.axes.y_axis) * (roll_influence - 1.0)
    }
}
