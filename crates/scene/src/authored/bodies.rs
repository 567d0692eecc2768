//! Converts a node's `motion` to a rigid body.

use glam::{Mat3, Quat, Vec3};
use serde_json::{Value, json};
use topple_physics::{BodyKind, RigidBody};

use super::draft::Draft;
use super::json::{KHR, OMI, rotation, vector};

/// In kg/m³, for a KHR body with no mass. It is the density of water.
const DEFAULT_DENSITY: f32 = 1000.0;

/// Keys of a scene file's `body` table, with their values.
type BodyKeys = Vec<(&'static str, Value)>;

/// Gives the node a body if its extensions describe one.
pub(super) fn read(draft: &mut Draft, node: usize) {
    let tree_node = &draft.tree.nodes[node];
    let khr_motion = &tree_node.extensions[KHR]["motion"];
    let omi = &tree_node.extensions[OMI];
    let is_khr = khr_motion.is_object();
    // The first version of the OMI extension has these keys directly in the extension, with no `motion` object.
    let motion = if is_khr { khr_motion } else { omi.get("motion").unwrap_or(omi) };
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

    let mut keys = BodyKeys::new();
    if kind != BodyKind::Static {
        let signs = tree_node.world.scale.signum();
        let in_world = |key: &str| vector(&motion[key]).map(|local| tree_node.world.rotation * (signs * local));
        let velocity = in_world("linearVelocity").map(|velocity| velocity.to_array());
        // A mirror reverses the sense of a spin, besides reflecting its axis.
        let angular_velocity =
            in_world("angularVelocity").map(|spin| (spin * signs.element_product()).to_array().map(f32::to_degrees));
        keys.push(("velocity", json!(velocity)));
        keys.push(("angular_velocity", json!(angular_velocity)));
    }
    if kind == BodyKind::Dynamic {
        keys.push(("gravity_scale", motion["gravityFactor"].clone()));
        keys.extend(mass_keys(draft, node, motion, is_khr));
    }
    for (key, value) in keys {
        draft.set(node, node, "body", key, value);
    }
}

/// The keys for a body's mass properties.
///
/// In the KHR extension, a mass or a moment of zero means infinite, which becomes a lock. In the OMI extension,
/// moments of zero mean that the engine computes them.
fn mass_keys(draft: &mut Draft, node: usize, motion: &Value, is_khr: bool) -> BodyKeys {
    let world = draft.tree.nodes[node].world;
    // An OMI body's centre is at its origin by default, and a KHR body's comes from its colliders.
    let center = vector(&motion["centerOfMass"]).or((!is_khr).then_some(Vec3::ZERO));
    // The file gives the centre in the node's scaled space, and a body takes it in metres.
    let center = center.map(|center| (center * world.scale).to_array());
    let mut keys = vec![("center_of_mass", json!(center))];
    let mut locked_axes = Vec::new();
    match motion["mass"].as_f64() {
        Some(0.0) if is_khr => locked_axes.extend(["x", "y", "z"]),
        None if is_khr && motion["mass"].is_null() => keys.push(("density", DEFAULT_DENSITY.into())),
        _ => keys.push(("mass", motion["mass"].clone())),
    }

    let principal_axes = rotation(&motion["inertiaOrientation"]).unwrap_or_default();
    match vector(&motion["inertiaDiagonal"]) {
        Some(moments) if moments.cmpne(Vec3::ZERO).all() => {
            let tensor = Mat3::from_quat(principal_axes)
                * Mat3::from_diagonal(moments)
                * Mat3::from_quat(principal_axes.inverse());
            let diagonal = Vec3::new(tensor.x_axis.x, tensor.y_axis.y, tensor.z_axis.z);
            if !tensor.abs_diff_eq(Mat3::from_diagonal(diagonal), 1e-2 * moments.max_element()) {
                draft.warn(node, "its inertia is about tilted axes; only the moments about its own are used");
            }
            keys.push(("inertia", json!(diagonal.to_array())));
        }
        Some(moments) if is_khr => {
            locked_axes.extend(locked_rotation_axes(moments, world.rotation * principal_axes));
            if moments != Vec3::ZERO {
                let message = "its infinite moments lock the world's axes that they lie along, \
                               and the rest come from its colliders";
                draft.warn(node, message);
            }
        }
        _ => {}
    }
    if !locked_axes.is_empty() {
        keys.push(("lock", json!(locked_axes)));
    }
    keys
}

/// The world axes that are perpendicular to every principal axis with a finite moment. A moment of zero is infinite.
fn locked_rotation_axes(moments: Vec3, principal_axes: Quat) -> Vec<&'static str> {
    let free_axes: Vec<Vec3> = (0..3).filter(|&i| moments[i] != 0.0).map(|i| principal_axes * Vec3::AXES[i]).collect();
    let is_locked = |&axis: &usize| free_axes.iter().all(|free| free[axis].abs() < 1e-3);
    (0..3).filter(is_locked).map(|axis| ["rot_x", "rot_y", "rot_z"][axis]).collect()
}
