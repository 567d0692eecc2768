//! Keeps an island that nothing drives from gaining energy.
//!
//! PhysX pushes overlapping bodies apart, and leaves them the speed of that push. It also bounces each point of a
//! contact by itself. So an island in which a body has sped up is slowed to the energy that it had before the step.

use glam::{Quat, Vec3};

use crate::bodies::{Bodies, Id, Velocities};
use crate::graph::Islands;
use crate::tuning::energy::{SUSPECT_ROTATION, SUSPECT_SPEED};

#[derive(Default)]
pub(super) struct EnergyGuard {
    islands: Islands,
}

/// A body's motion at one pose.
#[derive(Clone, Copy)]
struct Motion {
    mass: f32,
    centre: Vec3,
    acceleration: Vec3,
    /// PhysX adds a step's fall to the velocity before it moves a body, so its velocity is that of half a step ago.
    /// This one is the velocity at the pose.
    linear: Vec3,
    angular: Vec3,
    kinetic_energy: f32,
}

impl Motion {
    fn before(bodies: &Bodies, id: Id) -> Option<Self> {
        let pose = bodies[id].world_before(bodies.tick());
        Self::at(bodies, id, pose.position, pose.rotation, bodies.start_velocities(id))
    }

    fn now(bodies: &Bodies, id: Id) -> Option<Self> {
        let node = &bodies[id];
        let velocities = node.dynamic().map(Velocities::of)?;
        Self::at(bodies, id, node.world.position, node.world.rotation, velocities)
    }

    fn at(bodies: &Bodies, id: Id, position: Vec3, rotation: Quat, velocities: Velocities) -> Option<Self> {
        let body = bodies[id].dynamic()?;
        let (local_centre, axes, moments) = bodies[id].actor.as_ref()?.inertia();
        let mass = body.total_mass;
        let acceleration = bodies.free_acceleration(body);
        let linear = velocities.linear + acceleration * 0.5 * bodies.dt();
        let angular = velocities.angular;
        let local_spin = (rotation * axes).inverse() * angular;
        let kinetic_energy = 0.5 * (mass * linear.length_squared() + local_spin.dot(moments * local_spin));
        Some(Self { mass, centre: position + rotation * local_centre, acceleration, linear, angular, kinetic_energy })
    }
}

impl EnergyGuard {
    /// Takes from each undriven island the energy that PhysX's step has given it.
    pub fn apply(&mut self, bodies: &mut Bodies) {
        // The bodies are in no fixed order, and an island's sums depend on where its search begins.
        let suspects = bodies.active().iter().copied().filter(|&id| has_sped_up(bodies, id));
        self.islands.search_sorted(suspects, |body, add| {
            let edges = bodies.graph().contacts.of(body).iter();
            edges.filter(|edge| edge.other.is_dynamic).for_each(|edge| add(edge.other.body));
        });
        for island in self.islands.iter() {
            if !island.iter().any(|&id| is_driven(bodies, id)) {
                limit(bodies, island);
            }
        }
    }
}

/// Whether a body that touches something may have gained more energy than a fall explains.
fn has_sped_up(bodies: &Bodies, id: Id) -> bool {
    let node = &bodies[id];
    let Some(body) = node.dynamic() else { return false };
    let squared_speed = |Velocities { linear, angular }: Velocities| {
        linear.length_squared() + angular.length_squared() * node.size.radius * node.size.radius * (2.0 / 9.0)
    };
    let now = squared_speed(Velocities::of(body));
    if now < SUSPECT_SPEED * SUSPECT_SPEED || bodies.graph().contacts.of(id).is_empty() {
        return false;
    }
    // PhysX turns a body out of an overlap and keeps its spin, so some of a rod's quick roll becomes a tumble.
    if node.tumbles && body.angular_velocity.length() * bodies.dt() > SUSPECT_ROTATION {
        return true;
    }
    let from_fall = 2.0 * bodies.free_acceleration(body).dot(body.velocity) * bodies.dt();
    now - squared_speed(bodies.start_velocities(id)) - from_fall > SUSPECT_SPEED * SUSPECT_SPEED
}

/// Whether anything may rightly have given a body energy in this step.
fn is_driven(bodies: &Bodies, id: Id) -> bool {
    let drives = |collider: Id| {
        let attached = bodies[collider].attached.as_ref();
        attached.is_some_and(|own| own.collider.kick > 0.0 || own.collider.surface_velocity != Vec3::ZERO)
    };
    let is_moving_obstacle = |body: Id| bodies[body].world_before(bodies.tick()) != bodies[body].world;
    bodies.was_pushed(id)
        || bodies.is_jointed(id)
        || bodies.graph().contacts.of(id).iter().any(|edge| {
            drives(edge.collider)
                || (!edge.other.is_dynamic && (drives(edge.other.collider) || is_moving_obstacle(edge.other.body)))
        })
}

fn limit(bodies: &mut Bodies, island: &[Id]) {
    let mut mass = 0.0;
    let mut momentum = Vec3::ZERO;
    let mut gain = 0.0;
    for &id in island {
        let (Some(before), Some(now)) = (Motion::before(bodies, id), Motion::now(bodies, id)) else { return };
        let work = now.mass * now.acceleration.dot(now.centre - before.centre);
        mass += now.mass;
        momentum += now.linear * now.mass;
        gain += now.kinetic_energy - before.kinetic_energy - work;
    }
    if gain <= 0.0 {
        return;
    }
    // An island in the air must keep its momentum. One on the ground is slowed towards rest.
    let is_grounded = island.iter().any(|&id| bodies.graph().contacts.of(id).iter().any(|edge| !edge.other.is_dynamic));
    let kept_velocity = if is_grounded { Vec3::ZERO } else { momentum / mass };
    let energy: f32 = island.iter().filter_map(|&id| Motion::now(bodies, id)).map(|now| now.kinetic_energy).sum();
    let relative_energy = energy - 0.5 * mass * kept_velocity.length_squared();
    if relative_energy <= 0.0 {
        return;
    }
    let factor = (1.0 - gain / relative_energy).max(0.0).sqrt();
    for &id in island {
        let Some(now) = Motion::now(bodies, id) else { continue };
        let linear = kept_velocity + (now.linear - kept_velocity) * factor;
        bodies.correct_velocity(id, linear - now.acceleration * 0.5 * bodies.dt(), now.angular * factor);
    }
}
