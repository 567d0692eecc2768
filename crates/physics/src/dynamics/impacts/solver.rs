//! The impulses of one impact between two bodies, by projected Gauss-Seidel.

use glam::{Mat3, Vec3};

use crate::tuning::impacts::{SOLVER_ITERATIONS, SOLVER_TOLERANCE};

/// A body as an impact sees it, in world axes. One that cannot be moved has zero inverses.
#[derive(Clone, Copy)]
pub(super) struct SolverBody {
    pub centre: Vec3,
    /// Along each axis. It is zero on a locked one.
    pub inverse_mass: Vec3,
    pub inverse_inertia: Mat3,
    pub linear: Vec3,
    pub angular: Vec3,
}

/// A contact point between one of the two bodies and the other, or something that does not give way.
#[derive(Clone, Copy)]
pub(super) struct SolverContact {
    /// The index of the first body.
    pub body: usize,
    pub other: Other,
    pub point: Vec3,
    /// From the first body to the other.
    pub normal: Vec3,
    pub friction: f32,
    /// The speed at which the two must at least part, in m/s.
    pub bounce: f32,
    /// The result: the impulse on the other body.
    pub impulse: Vec3,
}

#[derive(Clone, Copy)]
pub(super) enum Other {
    /// The body with this index.
    Body(usize),
    /// A surface with this velocity.
    Surface(Vec3),
}

impl SolverBody {
    pub fn is_immovable(&self) -> bool {
        self.inverse_mass == Vec3::ZERO && self.inverse_inertia == Mat3::ZERO
    }

    pub fn immovable(self) -> Self {
        Self { inverse_mass: Vec3::ZERO, inverse_inertia: Mat3::ZERO, ..self }
    }

    fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.linear + self.angular.cross(point - self.centre)
    }

    fn apply(&mut self, impulse: Vec3, point: Vec3) {
        self.linear += self.inverse_mass * impulse;
        self.angular += self.inverse_inertia * (point - self.centre).cross(impulse);
    }

    /// How much a unit impulse along `direction` changes the speed of `point` along it.
    fn response(&self, direction: Vec3, point: Vec3) -> f32 {
        let moment = (point - self.centre).cross(direction);
        direction.dot(self.inverse_mass * direction) + moment.dot(self.inverse_inertia * moment)
    }
}

impl SolverContact {
    /// The velocity of the other side, relative to the first body.
    pub fn relative_velocity(&self, bodies: &[SolverBody; 2]) -> Vec3 {
        let other = match self.other {
            Other::Body(index) => bodies[index].velocity_at(self.point),
            Other::Surface(velocity) => velocity,
        };
        other - bodies[self.body].velocity_at(self.point)
    }

    /// The impulse along `direction` that changes the relative speed along it by 1 m/s.
    fn effective_mass(&self, bodies: &[SolverBody; 2], direction: Vec3) -> f32 {
        let mut response = bodies[self.body].response(direction, self.point);
        if let Other::Body(index) = self.other {
            response += bodies[index].response(direction, self.point);
        }
        if response.is_normal() { response.recip() } else { 0.0 }
    }

    fn set_impulse(&mut self, bodies: &mut [SolverBody; 2], impulse: Vec3) {
        let change = impulse - self.impulse;
        self.impulse = impulse;
        bodies[self.body].apply(-change, self.point);
        if let Other::Body(index) = self.other {
            bodies[index].apply(change, self.point);
        }
    }

    /// One iteration for this point. Returns by how much it changed the relative velocity.
    fn relax(&mut self, bodies: &mut [SolverBody; 2]) -> f32 {
        let before = self.relative_velocity(bodies);
        let old_push = self.impulse.dot(self.normal);
        let shortfall = self.bounce - before.dot(self.normal);
        let push = (old_push + shortfall * self.effective_mass(bodies, self.normal)).max(0.0);
        let mut grip = self.impulse - self.normal * old_push;
        self.set_impulse(bodies, self.normal * push + grip);

        if self.friction > 0.0 {
            let slip = self.relative_velocity(bodies).reject_from_normalized(self.normal);
            if let Some(direction) = slip.try_normalize() {
                grip -= slip * self.effective_mass(bodies, direction);
            }
            self.set_impulse(bodies, self.normal * push + grip.clamp_length_max(self.friction * push));
        }
        self.relative_velocity(bodies).distance(before)
    }
}

/// Gives the bodies their velocities after the impact, and the contacts their impulses. It never adds energy.
pub(super) fn solve(bodies: &mut [SolverBody; 2], contacts: &mut [SolverContact]) {
    let before = *bodies;
    let mut scale = 0.0_f32;
    for contact in contacts.iter_mut() {
        contact.impulse = Vec3::ZERO;
        scale = scale.max(-contact.relative_velocity(bodies).dot(contact.normal));
    }
    for _ in 0..SOLVER_ITERATIONS {
        let change = contacts.iter_mut().map(|contact| contact.relax(bodies)).fold(0.0, f32::max);
        if change <= SOLVER_TOLERANCE * scale {
            break;
        }
    }

    // Scaled by s, the impulses add s·work + s²·curvature/2 to the energy. Friction with a bounce can make that positive.
    let work_at = |bodies: &[SolverBody; 2]| -> f32 {
        contacts.iter().map(|contact| contact.impulse.dot(contact.relative_velocity(bodies))).sum()
    };
    let work = work_at(&before);
    let curvature = work_at(bodies) - work;
    if curvature > 0.0 && work + 0.5 * curvature > 0.0 {
        let factor = (-2.0 * work / curvature).max(0.0);
        for contact in contacts {
            contact.set_impulse(bodies, contact.impulse * factor);
        }
    }
}
