//! Poses the children of a vehicle that have a [`FollowWheel`](crate::FollowWheel).

use crate::bodies::{Bodies, Id, Pose};
use crate::{Transform, Vehicle};

/// Whether a node or any of its descendants has a collider or a body. Such a node never follows a wheel.
fn is_simulated(bodies: &Bodies, id: Id) -> bool {
    let node = &bodies[id];
    node.parts.collider.is_some()
        || node.kind().is_some()
        || node.children.iter().any(|&child| is_simulated(bodies, child))
}

/// Sets the local pose of each child that follows a wheel. World poses are updated when the vehicle next moves.
pub(super) fn update(bodies: &mut Bodies, id: Id, vehicle: &Vehicle) {
    for index in 0..bodies[id].children.len() {
        let child = bodies[id].children[index];
        let Some(follower) = bodies[child].parts.follow_wheel.as_deref() else { continue };
        let Some(wheel) = vehicle.wheel_pose(follower.index as usize).filter(|_| !is_simulated(bodies, child)) else {
            continue;
        };
        let pose = Transform { rotation: (wheel.rotation * follower.rotation).normalize(), ..wheel }.clamped();
        if let Some(local) = &mut bodies.parts_mut(child).transform {
            local.pose = Pose::of(&pose);
        }
        bodies.publish(child);
    }
}
