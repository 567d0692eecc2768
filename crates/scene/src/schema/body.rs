//! The keys of `body`, `character` and `field`.

use topple_physics::{BodyKind, Character, Field, FieldKind, LockedAxes, Mass, RigidBody};

use super::Keys;
use super::plain::{Plain, Read, choose, wanted};
use crate::document::{Data, Node, Value};

const BODIES: [(&str, BodyKind); 3] =
    [("dynamic", BodyKind::Dynamic), ("static", BodyKind::Static), ("kinematic", BodyKind::Kinematic)];

const FIELDS: [(&str, FieldKind); 3] =
    [("radial", FieldKind::Radial), ("directional", FieldKind::Directional), ("water", FieldKind::Water)];

const AXES: [(&str, LockedAxes); 6] = [
    ("x", LockedAxes::X),
    ("y", LockedAxes::Y),
    ("z", LockedAxes::Z),
    ("rot_x", LockedAxes::ROT_X),
    ("rot_y", LockedAxes::ROT_Y),
    ("rot_z", LockedAxes::ROT_Z),
];

pub(super) fn body(keys: &mut Keys, body: &mut RigidBody) {
    keys.choice("type", &mut body.kind, &BODIES);
    mass(keys, &mut body.mass);
    keys.key("velocity", &mut body.velocity);
    keys.degrees("angular_velocity", &mut body.angular_velocity);
    keys.key("acceleration", &mut body.acceleration);
    keys.key("gravity_scale", &mut body.gravity_scale);
    keys.key("drag", &mut body.drag);
    keys.key("angular_drag", &mut body.angular_drag);
    keys.key("max_speed", &mut body.max_speed);
    keys.key("lock", &mut body.lock);
    keys.key("can_sleep", &mut body.can_sleep);
    keys.key("ccd", &mut body.ccd);
    keys.key("events", &mut body.events);
}

fn mass(keys: &mut Keys, mass: &mut Mass) {
    keys.put("mass", |_| if let Mass::Total(total) = *mass { total.write(1.0) } else { None });
    keys.put("density", |_| if let Mass::Density(density) = *mass { density.write(1.0) } else { None });
    match (keys.get("mass"), keys.get("density")) {
        (Some(_), Some(_)) => keys.fail("density", "give `mass` or `density`, not both"),
        (Some(total), None) => *mass = Mass::Total(total),
        (None, Some(density)) => *mass = Mass::Density(density),
        (None, None) => {}
    }
}

pub(super) fn character(keys: &mut Keys, character: &mut Character) {
    keys.key("radius", &mut character.radius);
    keys.key("height", &mut character.height);
    keys.key("crouch_height", &mut character.crouch_height);
    keys.key("step_height", &mut character.step_height);
    keys.degrees("max_slope", &mut character.max_slope);
    keys.key("jump_speed", &mut character.jump_speed);
    keys.key("air_jumps", &mut character.air_jumps);
    keys.key("coyote_time", &mut character.coyote_time);
    keys.key("jump_buffer", &mut character.jump_buffer);
    keys.key("max_fall_speed", &mut character.max_fall_speed);
    keys.key("gravity_scale", &mut character.gravity_scale);
    keys.key("push_force", &mut character.push_force);
    keys.key("layers", &mut character.layers);
    keys.key("collides_with", &mut character.collides_with);
    keys.key("walk", &mut character.walk);
    keys.key("crouch", &mut character.crouch);
    keys.key("velocity", &mut character.velocity);
}

pub(super) fn field(keys: &mut Keys, field: &mut Field) {
    let mut kind = field.kind;
    // Each kind has defaults of its own.
    if keys.choice("type", &mut kind, &FIELDS) && kind != field.kind {
        *field = Field::new(kind);
    }
    keys.key("strength", &mut field.strength);
    keys.key("direction", &mut field.direction);
    keys.key("by_force", &mut field.by_force);
    keys.key("falloff", &mut field.falloff);
    keys.key("drag", &mut field.drag);
    keys.key("angular_drag", &mut field.angular_drag);
    keys.key("flow", &mut field.flow);
    keys.key("density", &mut field.density);
}

impl Plain for LockedAxes {
    fn read(node: &Node, _: f64) -> Read<'_, Self> {
        let Value::List(items, _) = &node.value else { return wanted(node, "a list such as [\"y\", \"rot_x\"]") };
        items.iter().try_fold(Self::NONE, |lock, item| Ok(lock | choose(item, &AXES)?))
    }

    fn write(&self, _: f64) -> Option<Data> {
        let locked = AXES.iter().filter(|(_, axis)| self.contains(*axis));
        Some(Data::List(locked.map(|(name, _)| Data::Text((*name).into())).collect()))
    }
}
