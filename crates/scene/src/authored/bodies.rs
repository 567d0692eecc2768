//! A node's `motion`, as its body.

use glam::{Mat3, Vec3};
use serde_json::{Value, json};
use topple_physics::{BodyKind, RigidBody};

use super::draft::{Draft, KHR, OMI, rotation, vector};

/// In kg/m³, for a body whose file leaves its mass to the engine.
const DENSITY: f32 = 1000.0;

pub(super) fn read(draft: &mut Draft, node: usize) {
    let own = &draft.tree.nodes[node];
    let (khr, omi) = (&own.extensions[KHR]["motion"], &own.extensions[OMI]);
    let is_khr = khr.is_object();
    // The first version of OMI's has no `motion` around its keys.
    let motion = if is_khr { khr } else { omi.get("motion").unwrap_or(omi) };
    let kind = match motion["type"].as_str() {
        _ if is_khr && motion["isKinematic"] == true => BodyKind::Kinematic,
        _ if is_khr => BodyKind::Dynamic,
        None if omi["motion"].is_object() => BodyKind::Dynamic,
        None | Some("trigger") => return,
        Some("dynamic" | "rigid" | "vehicle") => BodyKind::Dynamic,
        Some("kinematic" | "character") => BodyKind::Kinematic,
        Some("static") => BodyKind::Static,
        Some(_) => return draft.warn(node, "its `motion` has an unknown `type`, and is left out"),
    };
    draft.entities[node].body = Some(RigidBody::new(kind));

    let mut keys = Vec::new();
    let in_world = |key: &str| vector(&motion[key]).map(|local| own.world.rotation * local);
    if kind != BodyKind::Static {
        keys.push(("velocity", json!(in_world("linearVelocity").map(|linear| linear.to_array()))));
        keys.push((
            "angular_velocity",
            json!(in_world("angularVelocity").map(|spin| spin.to_array().map(f32::to_degrees))),
        ));
    }
    if kind == BodyKind::Dynamic {
        keys.push(("gravity_scale", motion["gravityFactor"].clone()));
        keys.extend(mass_keys(draft, node, motion, is_khr));
    }
    keys.into_iter().for_each(|(key, value)| draft.set(node, node, "body", key, value));
}

/// In KHR's, a mass or a moment of zero is infinite. In OMI's, moments of zero are left to the engine.
fn mass_keys(draft: &mut Draft, node: usize, motion: &Value, is_khr: bool) -> Vec<(&'static str, Value)> {
    // The file has it in the node's scaled space, and a body in metres.
    let center = vector(&motion["centerOfMass"]).map(|center| (center * draft.tree.nodes[node].world.scale).to_array());
    let (mut keys, mut lock) = (vec![("center_of_mass", json!(center))], Vec::new());
    match motion["mass"].as_f64() {
        Some(0.0) if is_khr => lock.extend(["x", "y", "z"]),
        None if is_khr && motion["mass"].is_null() => keys.push(("density", DENSITY.into())),
        _ => keys.push(("mass", motion["mass"].clone())),
    }

    let axes = rotation(&motion["inertiaOrientation"]).unwrap_or_default();
    match vector(&motion["inertiaDiagonal"]) {
        Some(moments) if moments.cmpne(Vec3::ZERO).all() => {
            let tensor = Mat3::from_quat(axes) * Mat3::from_diagonal(moments) * Mat3::from_quat(axes.inverse());
            let diagonal = Vec3::new(tensor.x_axis.x, tensor.y_axis.y, tensor.z_axis.z);
            if !tensor.abs_diff_eq(Mat3::from_diagonal(diagonal), 1e-2 * moments.max_element()) {
                draft.warn(node, "its inertia is about tilted axes; only the moments about its own are used");
            }
            keys.push(("inertia", json!(diagonal.to_array())));
        }
        Some(moments) if is_khr => {
            let world = draft.tree.nodes[node].world.rotation * axes;
            let turning: Vec<Vec3> = (0..3).filter(|&i| moments[i] != 0.0).map(|i| world * Vec3::AXES[i]).collect();
            let is_held = |&(axis, _): &(usize, &str)| turning.iter().all(|free| free[axis].abs() < 1e-3);
            lock.extend(["rot_x", "rot_y", "rot_z"].into_iter().enumerate().filter(is_held).map(|(_, name)| name));
            if !turning.is_empty() {
                draft.warn(node, "its infinite moments lock the world's axes that they lie along, and the rest come from its colliders");
            }
        }
        _ => {}
    }
    keys.push(("lock", json!((!lock.is_empty()).then_some(lock))));
    keys
}
