//! Converts the joints of `KHR_physics_rigid_bodies` and `OMI_physics_joint` to the joints of a scene.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use topple_physics::Transform;

use super::draft::Draft;
use super::joint_limits::{ANGULAR, JointLimits, JointType, LOCKED, Range};
use super::json::{KHR, item, number, read_as_table};
use crate::import::{Tree, index, list};
use crate::schema::JointSpec;

const OMI_JOINT: &str = "OMI_physics_joint";

/// The scene file's key for each of the six axes.
const AXIS_KEYS: [&str; 6] = ["x", "y", "z", "rot_x", "rot_y", "rot_z"];

/// In metres. A joint's limits must be finite, so an open-ended linear limit is clamped to this.
const MAX_LINEAR_LIMIT: f32 = 1e6;

/// One side of a joint.
#[derive(Clone, Copy)]
struct JointEnd {
    /// The node that has the body. `None` is the world.
    body: Option<usize>,
    /// The joint's frame on this side, in the space of the whole file.
    frame: Transform,
}

/// A joint as the glTF file describes it.
struct GltfJoint<'a> {
    /// The side of the node that has the joint.
    own: JointEnd,
    connected: JointEnd,
    limits: JointLimits,
    drives: &'a [Value],
    enable_collision: bool,
}

/// Adds the node's joint to the draft, if it has one.
pub(super) fn read(draft: &mut Draft, node: usize) {
    let extensions = &draft.tree.nodes[node].extensions;
    let (family, object) = match (extensions[KHR].get("joint"), extensions.get(OMI_JOINT)) {
        (Some(object), _) => (KHR, object),
        (None, Some(object)) => (OMI_JOINT, object),
        (None, None) => return,
    };
    match parse(draft, node, family, object).and_then(|joint| convert(draft, node, joint)) {
        Ok(spec) => draft.joints.push(spec),
        Err(reason) => draft.warn(node, format!("its joint is left out: {reason}")),
    }
}

/// Reads the node's joint `object`, which belongs to the extension `family`.
fn parse<'a>(draft: &Draft<'a>, node: usize, family: &str, object: &Value) -> Result<GltfJoint<'a>, String> {
    let shared = &draft.tree.extensions[family];
    let node_at =
        |key: &str| draft.resolve_node(&object[key]).ok_or_else(|| format!("its `{key}` is not a node of the scene"));
    let end = |body_node: usize, frame_node: usize| JointEnd {
        body: draft.owning_body(body_node),
        frame: draft.tree.nodes[frame_node].world,
    };
    let enable_collision = object["enableCollision"] == true;
    let joint = if let Some(constraints) = object.get("constraints") {
        // In the first version of the OMI extension, the node refers to both bodies, and is the frame for both.
        let constraints = list(constraints).iter().filter_map(|reference| item(&shared["constraints"], reference));
        GltfJoint {
            own: end(node_at("nodeA")?, node),
            connected: end(node_at("nodeB")?, node),
            limits: JointLimits::read(constraints, ["lowerLimit", "upperLimit"], [0.0; 2]),
            drives: &[],
            enable_collision,
        }
    } else {
        let settings =
            item(&shared["physicsJoints"], &object["joint"]).ok_or("it names a joint that the file lacks")?;
        let connected_node = node_at("connectedNode")?;
        GltfJoint {
            own: end(node, node),
            connected: end(connected_node, connected_node),
            limits: JointLimits::read(
                list(&settings["limits"]).iter(),
                ["min", "max"],
                [f32::NEG_INFINITY, f32::INFINITY],
            ),
            drives: list(&settings["drives"]),
            enable_collision,
        }
    };
    let is_dynamic = |end: JointEnd| end.body.is_some_and(|body| draft.is_dynamic(body));
    if joint.own.body == joint.connected.body || !(is_dynamic(joint.own) || is_dynamic(joint.connected)) {
        return Err("it does not join a dynamic body to something else".into());
    }
    Ok(joint)
}

/// Converts the axes and values of a glTF joint to those of a scene joint, whose main axis is always X.
struct AxisMapping {
    /// The glTF axis that becomes X. The next two axes, in cyclic order, become Y and Z.
    main_axis: usize,
    /// −1 if the two ends are swapped, so that the scene joint measures the opposite motion. Otherwise 1.
    sign: f32,
}

impl AxisMapping {
    /// The scene file's key for a glTF axis.
    fn key(&self, axis: usize) -> &'static str {
        let first_axis = axis / 3 * 3;
        AXIS_KEYS[first_axis + (axis + 3 - self.main_axis % 3) % 3]
    }

    /// The rotation that takes X to the main axis, and Y and Z to the next two.
    fn rotation(&self) -> Quat {
        Quat::from_axis_angle(Vec3::ONE.normalize(), (self.main_axis % 3) as f32 * TAU / 3.0)
    }

    /// A position or a velocity on a glTF axis, in the scene file's direction and units.
    fn value(&self, axis: usize, value: f32) -> f32 {
        self.sign * if axis < ANGULAR { value } else { value.to_degrees() }
    }

    /// A limit on a glTF axis, clamped to what a scene joint accepts, in the scene file's direction and units.
    fn range(&self, axis: usize, range: Range) -> Range {
        let bound = if axis < ANGULAR {
            MAX_LINEAR_LIMIT
        } else if axis == self.main_axis && range[1] - range[0] <= TAU {
            TAU
        } else {
            PI - 1e-6
        };
        let [from, to] = range.map(|limit| self.value(axis, limit.clamp(-bound, bound)));
        [from.min(to), from.max(to)]
    }

    /// The frame of one end of the joint, relative to that end's body.
    fn local_frame(&self, tree: &Tree, end: JointEnd) -> Transform {
        let frame = end.frame.with_rotation(end.frame.rotation * self.rotation());
        let body = end.body.map_or(Transform::IDENTITY, |body| tree.nodes[body].world);
        // The body's scale applies to the frame's position. It does not affect the rotation, even if it mirrors.
        frame.relative_to(&body).with_rotation(body.rotation.inverse() * frame.rotation)
    }
}

/// Builds the `[[joint]]` table for a glTF joint, and reads it as a scene file's would be read.
fn convert(draft: &mut Draft, node: usize, joint: GltfJoint) -> Result<JointSpec, String> {
    let GltfJoint { own, connected, mut limits, drives, enable_collision } = joint;
    let tree = draft.tree;
    let joint_type = limits.choose_type();
    // A scene joint measures `a` relative to `b`, and only `b` can be the world.
    let is_swapped = connected.body.is_none();
    let ends = if is_swapped { [own, connected] } else { [connected, own] };
    let mapping = AxisMapping { main_axis: joint_type.main_axis, sign: if is_swapped { -1.0 } else { 1.0 } };

    let [a, b] = ends.map(|end| end.body.map(|body| &tree.nodes[body].name));
    let mut keys = json!({ "type": joint_type.name, "a": a, "b": b, "collide": enable_collision });
    let [frame_a, frame_b] = ends.map(|end| mapping.local_frame(tree, end));
    if let ("rope" | "rod" | "spring", Some([_, length])) = (joint_type.name, limits.distance) {
        keys["anchor_a"] = json!(frame_a.position.to_array());
        keys["anchor_b"] = json!(frame_b.position.to_array());
        keys["length"] = length.into();
    } else {
        let table =
            |frame: Transform| json!({ "position": frame.position.to_array(), "rotation": frame.rotation.to_array() });
        keys["frame_a"] = table(frame_a);
        keys["frame_b"] = table(frame_b);
    }

    add_limit_keys(&mut keys, &limits, &joint_type, &mapping);
    if limits.spring.is_some() && joint_type.name != "spring" {
        draft.warn(node, "the soft limits of its joint are made hard");
    }
    if limits.is_made_square {
        draft.warn(node, "a round limit of its joint is made square");
    }

    // A scene joint has one motor, which comes from the first drive that the joint can use.
    let is_active = |drive: &&Value| ["stiffness", "damping"].iter().any(|key| number(&drive[key]) > Some(0.0));
    let active_drives: Vec<&Value> = drives.iter().filter(is_active).collect();
    let has_length = !keys["length"].is_null();
    let can_drive = |&axis: &usize| {
        limits.axes[axis] != LOCKED && (joint_type.name == "generic" || (axis == joint_type.main_axis && !has_length))
    };
    let motor = active_drives.iter().find_map(|&drive| Some((drive, drive_axis(drive).filter(can_drive)?)));
    if let Some((drive, axis)) = motor {
        add_motor_keys(&mut keys, drive, axis, &mapping);
        if drive["mode"] == "acceleration" {
            draft.warn(node, "the drive of its joint is by acceleration, and is taken as by force");
        }
    }
    if active_drives.len() > usize::from(motor.is_some()) {
        draft.warn(
            node,
            "a drive of its joint is left out, since a joint has one motor, on an axis that it leaves free",
        );
    }

    read_as_table(&keys, |table, assets| {
        let spec = JointSpec::from_table(format!("{} joint", tree.nodes[node].name), table, assets)?;
        spec.validate(table)?;
        Ok(spec)
    })
}

fn add_limit_keys(keys: &mut Value, limits: &JointLimits, joint_type: &JointType, mapping: &AxisMapping) {
    let range = |axis: usize| limits.axes[axis].map(|range| mapping.range(axis, range));
    match (joint_type.name, limits.spring) {
        ("spring", Some(spring)) => {
            keys["stiffness"] = spring.stiffness.into();
            keys["damping"] = spring.damping.into();
        }
        ("hinge" | "slider" | "ball", _) => keys["limits"] = json!(range(joint_type.main_axis)),
        ("generic", _) => {
            for axis in (0..6).filter(|&axis| limits.axes[axis] != LOCKED) {
                keys["axes"][mapping.key(axis)] = range(axis).map_or("free".into(), |range| json!(range));
            }
        }
        _ => {}
    }
    if let Some(cone) = limits.cone
        && joint_type.name == "ball"
        && cone.half_angle < PI
    {
        keys["swing_limit"] = cone.half_angle.to_degrees().into();
    }
}

/// The axis that a drive acts on, from 0 to 5.
fn drive_axis(drive: &Value) -> Option<usize> {
    let axis = index(&drive["axis"]).filter(|&axis| axis < 3)?;
    Some(if drive["type"] == "angular" { ANGULAR + axis } else { axis })
}

fn add_motor_keys(keys: &mut Value, drive: &Value, axis: usize, mapping: &AxisMapping) {
    let value = |key: &str| number(&drive[key]).unwrap_or(0.0);
    if keys["type"] == "generic" {
        keys["motor_axis"] = mapping.key(axis).into();
    }
    if value("stiffness") > 0.0 {
        keys["motor_target"] = mapping.value(axis, value("positionTarget")).into();
        keys["motor_stiffness"] = value("stiffness").into();
    }
    if value("damping") > 0.0 {
        keys["motor_speed"] = mapping.value(axis, value("velocityTarget")).into();
        keys["motor_damping"] = value("damping").into();
    }
    keys["motor_force"] = drive["maxForce"].clone();
}
