//! Children that go with a wheel.

use crate::bodies::{Bodies, Id, Pose};
use crate::{Transform, Vehicle};

/// Whether anything at or below a node is simulated, and so is not ours to move.
fn is_simulated(bodies: &Bodies, id: Id) -> bool {
    let node = &bodies[id];
    node.parts.collider.is_some()
        || node.kind().is_some()
        || node.children.iter().any(|&child| is_simulated(bodies, child))
}

/// Sets their poses within the vehicle, which carries them when it is moved.
pub(super) fn place(bodies: &mut Bodies, id: Id, vehicle: &Vehicle) {
    for index in 0..bodies[id].children.len() {
        let child = bodies[id].children[index];
        let Some(follower) = bodies[child].parts.follow_wheel.as_deref() else { continue };
        let Some(wheel) = vehicle.wheel_pose(follower.index as usize).filter(|_| !is_simulated(bodies, child)) else {
            continue;
        };
        let pose = Transform { rotation: (wheel.rotation * follower.rotation).normalize(), ..wheel }.clamped();
        bodies.parts_mut(child).transform.iter_mut().for_each(|local| local.pose = Pose::of(&pose));
        bodies.publish(child);
    }
}
