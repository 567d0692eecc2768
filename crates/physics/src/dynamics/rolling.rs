//! Rolling friction, which PhysX lacks.

use glam::{Quat, Vec3};

use crate::bodies::{AttachedShapes, Bodies, Id};
use crate::geometry::SubShapeKind;
use crate::tuning::round::{MIN_ROUND_CORNERS, SLIP_FRACTION};
use crate::{Transform, px};

/// The contacts of this step that have rolling friction.
#[derive(Default)]
pub(super) struct RollingFriction(Vec<RollingContact>);

struct RollingContact {
    /// The rolling body, which is dynamic.
    body: Id,
    /// The body that it rolls on, of any kind.
    other: Id,
    /// From the centre of mass of `body` to the contact point.
    arm: Vec3,
    /// The greatest angular impulse that the rolling friction can give.
    max_impulse: f32,
}

impl RollingFriction {
    /// Collects the contacts that have rolling friction.
    pub fn measure(&mut self, bodies: &Bodies, reports: &[px::Report]) {
        for report in reports.iter().filter(|report| report.impulse > 0.0) {
            let (Some(a), Some(b)) = (&bodies[report.a].attached, &bodies[report.b].attached) else { continue };
            let friction = 0.5 * (a.collider.rolling_friction + b.collider.rolling_friction);
            if friction == 0.0 {
                continue;
            }
            // A dynamic body comes first.
            let mut sides = [a, b];
            sides.sort_by_key(|attached| (bodies[attached.owning_body].dynamic().is_none(), attached.owning_body));
            let [body, other] = sides.map(|attached| attached.owning_body);
            let dynamic_sides = sides.into_iter().filter(|attached| bodies[attached.owning_body].dynamic().is_some());
            let Some(radius) = dynamic_sides.filter_map(|side| rolling_radius(bodies, side)).reduce(f32::min) else {
                continue;
            };
            let arm = report.point - bodies[body].centre();
            self.0.push(RollingContact { body, other, arm, max_impulse: friction * radius * report.impulse });
        }
        // The order of the reports depends on the threads, so the contacts are sorted.
        self.0.sort_unstable_by_key(|contact| {
            (contact.body, contact.other, contact.max_impulse.to_bits(), contact.arm.to_array().map(f32::to_bits))
        });
    }

    /// Slows the rotation at each collected contact.
    pub fn brake(&mut self, bodies: &mut Bodies) {
        for contact in self.0.drain(..) {
            contact.apply(bodies);
        }
    }
}

/// The radius on which a collider rolls. `None` for one with few corners, which tips over and does not roll.
fn rolling_radius(bodies: &Bodies, collider: &AttachedShapes) -> Option<f32> {
    let first = collider.sub_shapes().next()?;
    let is_rounded =
        matches!(&first.kind, SubShapeKind::Convex(mesh, _) if mesh.hull().vertices().len() >= MIN_ROUND_CORNERS);
    first.rolling_radius().or(is_rounded.then_some(bodies[collider.owning_body].size.least_inner_radius))
}

impl RollingContact {
    fn apply(self, bodies: &mut Bodies) {
        let Self { body: id, other: other_id, arm, max_impulse } = self;
        let node = &bodies[id];
        let other_node = &bodies[other_id];
        let Some(&body) = node.dynamic() else { return };
        let other_body = other_node.dynamic().copied();
        let other_angular_velocity = match other_body {
            Some(other_body) => other_body.angular_velocity,
            None => other_node.motion(bodies.tick(), bodies.dt()).1,
        };
        let (axis, angular_speed) = (body.angular_velocity - other_angular_velocity).normalize_and_length();

        // What a unit angular impulse about `axis` adds to each body's angular velocity.
        let (_, response) = node.response(Vec3::ZERO, None, axis);
        let (_, other_response) = other_node.response(Vec3::ZERO, None, axis);
        let inverse_inertia = (response + other_response).dot(axis);

        // The velocity of the contact point for each unit of angular speed.
        let tangent = axis.cross(arm);
        let slip = body.velocity + body.angular_velocity.cross(arm) - bodies.velocity_at(other_id, node.centre() + arm);
        let rolls_without_slipping = slip.length()
            < SLIP_FRACTION * (angular_speed * tangent.length()).max(bodies.gravity().length() * bodies.dt());
        let inertia_about_contact = response.dot(axis).recip() + body.total_mass * tangent.length_squared();
        let slowing = (max_impulse / inertia_about_contact).min(angular_speed);
        let stops = slowing == angular_speed;
        // The last of a roll has too little momentum to matter to a dynamic body under it.
        if (other_body.is_none() || stops) && rolls_without_slipping {
            // The body rotates about the contact point, so its linear and angular velocity are slowed together.
            // If only its spin were slowed, it would creep down any slope.
            bodies.correct_velocity(id, body.velocity + tangent * slowing, body.angular_velocity - axis * slowing);
            // The friction would have held it still through the step. Without this it would creep by each step's roll.
            if stops {
                let node = &bodies[id];
                let point = node.centre() + arm;
                let back = Quat::from_scaled_axis(-axis * angular_speed * bodies.dt());
                let pose = Transform::from_position(point + back * (node.world.position - point));
                bodies.correct_pose(id, pose.with_rotation((back * bodies[id].world.rotation).normalize()));
                // What is left of its turn is the solver's error.
                bodies.discount_rotation(id);
            }
        } else if inverse_inertia > 0.0 {
            let impulse = max_impulse.min(angular_speed / inverse_inertia);
            bodies.correct_velocity(id, body.velocity, body.angular_velocity - response * impulse);
            if let Some(other) = other_body {
                bodies.correct_velocity(other_id, other.velocity, other.angular_velocity + other_response * impulse);
            }
        }
    }
}
