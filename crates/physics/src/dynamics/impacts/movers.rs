//! The paths and velocities of the bodies, as the impacts of a step change them.

use glam::{Mat3, Vec3};

use super::path::Path;
use super::rules;
use super::solver::SolverBody;
use crate::bodies::{Bodies, Id};
use crate::tuning::impacts::{
    FREE_FALL_TOLERANCE, MAX_IMPACTS_OF_TARGET, MAX_IMPACTS_WITH_BODIES, MAX_IMPACTS_WITH_SCENERY,
};
use crate::{Aabb, px};

/// A body that is fast, or that an impact has involved.
#[derive(Clone, Copy)]
pub(super) struct Mover {
    pub body: Id,
    pub path: Path,
    /// The velocity that the body ends the step with. It differs from its path's where an impact is left to PhysX.
    pub velocity: Vec3,
    /// The same for its angular velocity. It is in the body's own axes, where it keeps its energy as the body turns.
    pub local_spin: Vec3,
    /// How many impacts have changed its path.
    pub impacts: u32,
    /// How many times it has hit a static or kinematic body.
    pub impacts_with_scenery: u32,
    /// The direction in which something that does not give way has pushed it, or zero.
    pub braced: Vec3,
    /// The last collider of its own that hit something which does not give way, and that obstacle.
    pub last_obstacle: Option<[Id; 2]>,
    /// Whether it has met several moving bodies at once, with no bounce. Only PhysX can share that blow among them.
    pub has_shared_blow: bool,
    /// The farthest that any of its points moves on PhysX's path, in metres. Zero unless it is fast.
    pub travel: f32,
    /// Whether it looks for dynamic and kinematic bodies on PhysX's path.
    pub seeks_moving_bodies: bool,
    /// Whether any of its contacts has been taken from PhysX in this step.
    pub has_taken_contacts: bool,
    // These are copied here, so that most pairs of movers are judged without a cache miss on their nodes.
    pub is_dynamic: bool,
    pub is_part_of_pile: bool,
    pub reach: f32,
}

/// A part of a body's path that an impact has ended.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub body: Id,
    pub path: Path,
    pub end: f32,
}

#[derive(Default)]
pub(super) struct Movers {
    pub list: Vec<Mover>,
    /// All that each of them can reach on its path. It is kept apart, so that it is quick to scan.
    bounds: Vec<Aabb>,
    /// By id: the index of a body in `list`. It means nothing if the mover there is another body.
    indices: Vec<u32>,
    /// The indices of the movers that an impact has redirected.
    redirected: Vec<u32>,
    pub legs: Vec<Leg>,
}

impl Movers {
    pub fn clear(&mut self) {
        self.list.clear();
        self.bounds.clear();
        self.redirected.clear();
        self.legs.clear();
    }

    #[inline]
    pub fn get(&self, body: Id) -> Option<&Mover> {
        self.list.get(*self.indices.get(body as usize)? as usize).filter(|mover| mover.body == body)
    }

    /// A body's mover, which is added if it has none.
    pub fn entry(&mut self, bodies: &Bodies, body: Id) -> &mut Mover {
        if self.get(body).is_none() {
            self.indices.resize(self.indices.len().max(body as usize + 1), 0);
            self.indices[body as usize] = self.list.len() as u32;
            let mover = Mover::new(bodies, body);
            self.bounds.push(path_bounds(bodies, body, &mover.path));
            self.list.push(mover);
        }
        &mut self.list[self.indices[body as usize] as usize]
    }

    /// All that a mover can reach on its path.
    pub fn bounds(&self, mover: &Mover) -> Aabb {
        self.bounds[self.indices[mover.body as usize] as usize]
    }

    /// The movers that an impact has redirected, and whose new paths can reach `region`.
    pub fn redirected_near(&self, region: Aabb) -> impl Iterator<Item = &Mover> {
        let indices = self.redirected.iter().map(|&index| index as usize);
        indices.filter(move |&index| self.bounds[index].intersects(region)).map(|index| &self.list[index])
    }

    #[inline]
    pub fn path(&self, bodies: &Bodies, body: Id) -> Path {
        self.get(body).map_or_else(|| Path::as_obstacle(bodies, body), |mover| mover.path)
    }

    #[inline]
    pub fn impacts(&self, body: Id) -> u32 {
        self.get(body).map_or(0, |mover| mover.impacts)
    }

    /// Whether two bodies may have a further impact with each other in this step.
    pub fn may_collide_again(&self, pair: [Id; 2], are_both_dynamic: bool) -> bool {
        let [a, b] = pair.map(|body| self.get(body).map_or(0, |mover| mover.impacts_with_scenery));
        let with_scenery = a.max(b);
        if !are_both_dynamic {
            return with_scenery < MAX_IMPACTS_WITH_SCENERY;
        }
        // A body that is knocked on must have impacts left with which to stop at a wall.
        let [a, b] = pair.map(|body| self.impacts(body));
        a.min(b).max(with_scenery) < MAX_IMPACTS_WITH_BODIES && a.max(b) < MAX_IMPACTS_OF_TARGET
    }

    /// Has a body go on from `time` with other velocities along its path.
    pub fn redirect(&mut self, bodies: &Bodies, body: Id, time: f32, linear: Vec3, angular: Vec3) {
        let mover = self.entry(bodies, body);
        let leg = Leg { body, path: mover.path, end: time };
        mover.path = mover.path.redirected(time, linear, angular);
        mover.impacts += 1;
        let is_first = mover.impacts == 1;
        let bounds = path_bounds(bodies, body, &mover.path);
        let index = self.indices[body as usize];
        self.bounds[index as usize] = bounds;
        if is_first {
            self.redirected.push(index);
        }
        if leg.end > leg.path.start {
            self.legs.push(leg);
        }
    }
}

impl Mover {
    fn new(bodies: &Bodies, body: Id) -> Self {
        let node = &bodies[body];
        let path = Path::as_obstacle(bodies, body);
        let (velocity, spin) = match node.dynamic() {
            Some(own) => (own.velocity, own.angular_velocity),
            None => (path.linear, path.angular),
        };
        Self {
            body,
            path,
            velocity,
            local_spin: node.world.rotation.inverse() * spin,
            impacts: 0,
            impacts_with_scenery: 0,
            braced: Vec3::ZERO,
            last_obstacle: None,
            has_shared_blow: false,
            travel: 0.0,
            seeks_moving_bodies: false,
            has_taken_contacts: false,
            is_dynamic: node.dynamic().is_some(),
            is_part_of_pile: rules::is_part_of_pile(bodies, body),
            reach: node.size.reach,
        }
    }

    /// Marks it as fast, with the farthest that any of its points moves on PhysX's path.
    pub fn set_travel(&mut self, bodies: &Bodies, travel: f32) {
        let is_slow_for_pile =
            self.is_dynamic && self.is_part_of_pile && travel <= 0.5 * rules::travel_in_pile(bodies, self.body);
        self.travel = travel;
        self.seeks_moving_bodies = travel > bodies.settings().solver.contact_offset && !is_slow_for_pile;
    }

    /// The body at `time`, with the velocities of its path.
    pub fn on_path(&self, bodies: &Bodies, time: f32) -> SolverBody {
        let node = &bodies[self.body];
        let mut solver_body = SolverBody {
            centre: self.path.centre_at(time),
            inverse_mass: Vec3::ZERO,
            inverse_inertia: Mat3::ZERO,
            linear: self.path.linear,
            angular: self.path.angular,
        };
        if let (Some(body), Some(actor)) = (node.dynamic(), &node.actor) {
            let (_, axes, moments) = actor.inertia();
            let frame = Mat3::from_quat(self.path.rotation_at(time) * axes);
            let (free_linear, free_angular) = body.lock.constrain(Vec3::ONE, Vec3::ONE);
            let free = Mat3::from_diagonal(free_angular);
            solver_body.inverse_mass = free_linear / body.total_mass;
            solver_body.inverse_inertia =
                free * frame * Mat3::from_diagonal(moments.recip()) * frame.transpose() * free;
        }
        solver_body
    }

    /// The body at `time`, with its true velocities.
    pub fn as_it_is(&self, bodies: &Bodies, time: f32) -> SolverBody {
        if bodies[self.body].dynamic().is_none() {
            return self.on_path(bodies, time);
        }
        let angular = self.path.rotation_at(time) * self.local_spin;
        SolverBody { linear: self.velocity, angular, ..self.on_path(bodies, time) }
    }

    /// What must be added to the body's velocity to give the one that it has at `time`.
    /// PhysX gives a falling body one velocity for a whole step, which is that of the middle of the step.
    pub fn fall_offset(&self, bodies: &Bodies, time: f32) -> Vec3 {
        let Some(body) = bodies[self.body].dynamic() else { return Vec3::ZERO };
        let fall = bodies.free_acceleration(body) * bodies.dt();
        let gained = body.velocity - bodies.start_velocities(self.body).linear;
        let falls_freely = gained.distance(fall) < FREE_FALL_TOLERANCE * fall.length();
        if falls_freely { fall * (time / bodies.dt() - 0.5) } else { Vec3::ZERO }
    }

    /// Gives a body that an impact has redirected its pose and velocities at the end of the step.
    pub fn commit(&self, bodies: &mut Bodies) {
        if bodies[self.body].actor.as_ref().is_some_and(px::Actor::is_sleeping) {
            bodies.wake(self.body);
            bodies.list_as_active(self.body);
        }
        let mut pose = self.path.pose_at(bodies.dt());
        pose.rotation = pose.rotation.normalize();
        let spin = pose.rotation * self.local_spin;
        if pose.validate().is_ok() && self.velocity.is_finite() && spin.is_finite() {
            bodies.correct_pose(self.body, pose);
            bodies.correct_velocity(self.body, self.velocity, spin);
        }
    }
}

/// All that a body can reach from the start of `path` to the end of the step.
fn path_bounds(bodies: &Bodies, body: Id, path: &Path) -> Aabb {
    let node = &bodies[body];
    let from = path.centre_at(path.start);
    let to = path.centre_at(bodies.dt());
    let line = Aabb { min: from.min(to), max: from.max(to) };
    if node.dynamic().is_some() {
        return line.grown(node.size.reach);
    }
    // A kinematic body is at the end of its path, and may be far from round.
    bodies.body_bounds(body).map_or(line, |at_end| path.bounds_passed(at_end, bodies.dt()))
}
