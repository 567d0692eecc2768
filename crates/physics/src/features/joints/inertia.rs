//! The least inertia that a body needs for its joints to be stable.

use crate::JointKind;
use crate::bodies::{Bodies, Id};
use crate::tuning::joints::{MAX_LEVER_RATIO, SHORT_LEVERS};

/// The least moment of inertia that a body is given, for each kilogram.
///
/// A body that turns much more easily about its centre than about a far pivot gains energy at any count of iterations.
/// So the arm that holds it is taken to have a little of its mass.
pub(super) fn least_moment(bodies: &Bodies, body: Id) -> f32 {
    let Some(actor) = bodies[body].dynamic().and(bodies[body].actor.as_ref()) else { return 0.0 };
    let mut longest_squared = 0.0_f32;
    bodies.joints_of(body, |joint| {
        let Some(record) = bodies[joint].parts.joint.as_deref() else { return };
        let is_pivot = matches!(record.joint.kind, JointKind::Ball | JointKind::Hinge | JointKind::Generic);
        let Some(binding) = record.binding.filter(|_| is_pivot) else { return };
        for (end, frame) in record.ends().zip(binding.frames).filter(|&(end, _)| bodies.body_of(end) == body) {
            let (centre, ..) = actor.inertia();
            longest_squared = longest_squared.max((bodies.pose_in_body(end) * frame).position.distance_squared(centre));
        }
    });
    longest_squared / (MAX_LEVER_RATIO * longest_squared.sqrt().clamp(SHORT_LEVERS[0], SHORT_LEVERS[1]))
}
