//! The core's part in a shift of the origin.

use glam::Vec3;

use super::{Bodies, Node, Parts};
use crate::components::extra::Extra;
use crate::components::push::Push;
use crate::components::table::Repair;
use crate::rules::POSITION;

macro_rules! shift_extras {
    ($($key:ident: $extra:ident,)*) => {
        fn shift_extras(parts: &mut Parts, to: Vec3) {
            $(if let Some(extra) = &mut parts.$key {
                extra.shift_origin(to);
            })*
        }
    };
}
crate::with_extras!(shift_extras);

/// Whether every position would stay in range if `to` became the origin.
pub(crate) fn can_shift(bodies: &Bodies, to: Vec3) -> bool {
    bodies.iter().all(|(_, node)| {
        let positions = [node.world.position, node.previous.position];
        let pose_fits = !node.placed || positions.iter().all(|&position| POSITION.holds(&(position - to)));
        let joint_fits = node.parts.joint.as_ref().is_none_or(|record| {
            let mut joint = record.joint;
            joint.shift_origin(to);
            joint.first_fault().is_ok()
        });
        pose_fits && joint_fits
    })
}

/// Makes `to` the origin. There must be nothing to flush, and this marks nothing.
pub(crate) fn shift(bodies: &mut Bodies, to: Vec3) {
    bodies.scene.shift_origin(to);
    for id in 0..bodies.nodes.end() {
        let Some(node) = bodies.nodes.get(id) else { continue };
        let is_root = node.parts.parent.is_none_or(|parent| !bodies.nodes[parent].placed);
        if node.parts.transform.is_some() {
            bodies.output.changed.push(id);
        }
        shift_node(&mut bodies.nodes[id], to, is_root);
    }
    bodies.active_set.forget_surroundings();
    bodies.sleep.shift_origin(to);
    for force in &mut bodies.forces.waiting {
        if let Push::Force(_, Some(point)) = &mut force.push {
            *point -= to;
        }
    }
    bodies.output.outcome.events.iter_mut().for_each(|event| event.shift_origin(to));
}

fn shift_node(node: &mut Node, to: Vec3, is_root: bool) {
    if let Some(local) = &mut node.parts.transform {
        node.world.position -= to;
        node.previous.position -= to;
        if is_root {
            local.pose.position -= to;
        }
    }
    if let Some(record) = &mut node.parts.joint {
        record.joint.shift_origin(to);
        if let (None, Some(binding)) = (record.b, &mut record.binding) {
            binding.frames[1].position -= to;
        }
    }
    shift_extras(&mut node.parts, to);
}
