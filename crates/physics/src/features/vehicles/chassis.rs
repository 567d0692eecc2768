//! A vehicle's body, as its wheels see it.

use glam::{Mat3A, Vec3, Vec3A};

use crate::bodies::{Bodies, Id};
use crate::{LockedAxes, Transform};

pub(super) struct Chassis {
    pub id: Id,
    pub pose: Transform,
    /// Its left, up and ahead.
    pub axes: Mat3A,
    pub centre: Vec3A,
    pub mass: f32,
    pub velocity: Vec3A,
    pub spin: Vec3A,
    /// The same two as its last move shows them, which joints and contacts can make another.
    pub moved: [Vec3A; 2],
    /// Gravity and its own acceleration.
    pub pull: Vec3A,
    /// By axis, with nothing on a locked one.
    pub inverse_mass: Vec3A,
    inverse_inertia: Mat3A,
}

/// One direction at one point of the chassis.
#[derive(Clone, Copy, Default)]
pub(super) struct Lever {
    pub way: Vec3A,
    moment: Vec3A,
    /// What a unit impulse adds to the velocity and to the spin.
    yields: [Vec3A; 2],
    /// What it adds to the speed along itself.
    pub give: f32,
}

impl Lever {
    #[inline]
    pub fn speed(&self, [linear, angular]: &[Vec3A; 2]) -> f32 {
        (self.way * *linear + self.moment * *angular).element_sum()
    }

    #[inline]
    pub fn push(&self, [linear, angular]: &mut [Vec3A; 2], impulse: f32) {
        *linear += self.yields[0] * impulse;
        *angular += self.yields[1] * impulse;
    }
}

impl Chassis {
    /// `None` unless it is a dynamic body.
    pub fn of(bodies: &Bodies, id: Id) -> Option<Self> {
        let node = &bodies[id];
        let mut chassis =
            Self::at(bodies, id, node.world, node.dynamic().map(|body| [body.velocity, body.angular_velocity])?)?;
        if node.moved_at == bodies.steps() && node.world_before(bodies.steps()) != node.world {
            let (linear, angular) = node.motion(bodies.steps(), bodies.dt());
            let arm = chassis.centre - Vec3A::from(node.world.position);
            chassis.moved = [Vec3A::from(linear) + Vec3A::from(angular).cross(arm), angular.into()];
        }
        Some(chassis)
    }

    /// The same body somewhere else.
    pub fn at(bodies: &Bodies, id: Id, pose: Transform, velocities: [Vec3; 2]) -> Option<Self> {
        let (body, (centre, principal, moments)) = (bodies[id].dynamic()?, bodies[id].actor.as_ref()?.inertia());
        let (free, free_turns) = body.lock.constrain(Vec3::ONE, Vec3::ONE);
        let frame = Mat3A::from_quat(pose.rotation * principal);
        let mut inverse_inertia = frame * Mat3A::from_diagonal(moments.recip()) * frame.transpose();
        if body.lock != LockedAxes::NONE {
            inverse_inertia = Mat3A::from_diagonal(free_turns) * inverse_inertia * Mat3A::from_diagonal(free_turns);
        }
        let moved @ [velocity, spin] = velocities.map(Vec3A::from);
        Some(Self {
            id,
            pose,
            axes: Mat3A::from_quat(pose.rotation),
            centre: (pose.position + pose.rotation * centre).into(),
            mass: body.total_mass,
            velocity,
            spin,
            moved,
            pull: ((bodies.gravity() * body.gravity_scale + body.acceleration) * free).into(),
            inverse_mass: (free / body.total_mass).into(),
            inverse_inertia,
        })
    }

    /// `arm` is from the centre of mass.
    #[inline]
    pub fn lever(&self, arm: Vec3A, way: Vec3A) -> Lever {
        let moment = arm.cross(way);
        let lever = Lever { way, moment, yields: [way * self.inverse_mass, self.inverse_inertia * moment], give: 0.0 };
        Lever { give: lever.speed(&lever.yields).max(1e-4 / self.mass), ..lever }
    }

    /// How far above the contact a tyre's side force acts, where only `influence` of its roll is kept.
    pub fn roll_centre(&self, arm: Vec3A, influence: f32) -> Vec3A {
        self.axes.y_axis * arm.dot(self.axes.y_axis) * (influence - 1.0)
    }
}
