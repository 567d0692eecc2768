//! The core's part in a shift of the origin.

use glam::Vec3;

use super::{Bodies, Parts};
use crate::components::extra::Extra;
use crate::components::push::Push;
use crate::components::table::Repair;
use crate::rules::PLACE;

macro_rules! shift_extras {
    ($($key:ident: $extra:ident,)*) => {
        fn shift_extras(parts: &mut Parts, to: Vec3) {
            $(parts.$key.iter_mut().for_each(|extra| extra.shift_origin(to));)*
        }
    };
}
crate::with_extras!(shift_extras);

impl Bodies {
    /// Whether all would stay in range.
    pub fn can_shift_origin(&self, to: Vec3) -> bool {
        self.nodes.iter().all(|(_, node)| {
            let mut joint = node.parts.joint.as_ref().map(|record| record.joint);
            joint.iter_mut().for_each(|joint| joint.shift_origin(to));
            let places = [node.world.position, node.previous.position];
            (!node.placed || places.iter().all(|&place| PLACE.holds(&(place - to))))
                && joint.is_none_or(|joint| joint.first_fault().is_ok())
        })
    }

    /// Makes `to` the origin, and marks nothing. All must be settled.
    pub fn shift_origin(&mut self, to: Vec3) {
        self.scene.shift_origin(to);
        for id in 0..self.nodes.end() {
            let Some(parent) = self.nodes.get(id).map(|node| node.parts.parent) else { continue };
            let is_root = parent.is_none_or(|parent| !self.nodes[parent].placed);
            let node = &mut self.nodes[id];
            if let Some(local) = &mut node.parts.transform {
                node.world.position -= to;
                node.previous.position -= to;
                local.pose.position -= if is_root { to } else { Vec3::ZERO };
                self.output.changed.push(id);
            }
            if let Some(record) = &mut node.parts.joint {
                record.joint.shift_origin(to);
                if let (None, Some(binding)) = (record.b, &mut record.binding) {
                    binding.frames[1].position -= to;
                }
            }
            shift_extras(&mut node.parts, to);
        }
        self.stage.movers.values_mut().for_each(|clearance| *clearance = None);
        self.rests.values_mut().for_each(|rest| rest.place.position -= to);
        for (_, push) in &mut self.forces {
            if let Push::Force(_, Some(point)) = push {
                *point -= to;
            }
        }
        self.output.outcome.events.iter_mut().for_each(|event| event.shift_origin(to));
        self.edited = true;
    }
}
