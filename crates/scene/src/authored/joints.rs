//! Converts the joints of `KHR_physics_rigid_bodies` and `OMI_physics_joint` to the joints of a scene.
//!
//! One glTF joint may need several: one for its limits on axes, one for its limit on distance, and one for each drive
//! that the first has no motor left for.

use std::f32::consts::PI;

use serde_json::{Value, json};
use topple_physics::{BodyKind, RigidBody, Transform};

use super::draft::Draft;
use super::drives::Drive;
use super::joint_axes::{AXIS_KEYS, AxisMapping, MAX_LINEAR_LIMIT};
use super::joint_limits::{ANGULAR, Distance, JointLimits, JointType, LOCKED};
use super::json::{KHR, OMI, item, read_as_table};
use crate::import::{Tree, TreeNode, list};
use crate::schema::JointSpec;

const OMI_JOINT: &str = "OMI_physics_joint";

/// The most drives that a joint may have: a spring and a motor on each axis.
const MAX_DRIVES: usize = 12;

/// One side of a joint.
#[derive(Clone, Copy)]
struct JointEnd {
    /// The node that has the body, or the static collider. `None` is the world.
    body: Option<usize>,
    /// The joint's frame on this side, in the space of the whole file.
    frame: Transform,
}

/// A joint as the glTF file describes it.
struct GltfJoint {
    /// The side of the node that has the joint.
    own: JointEnd,
    connected: JointEnd,
    limits: JointLimits,
    drives: Vec<Drive>,
    enable_collision: bool,
}

/// Adds the joints of the nodes that are not skipped to the draft.
pub(super) fn read(draft: &mut Draft, is_skipped: &[bool]) {
    let mut jointed_nodes = Vec::new();
    for node in (0..draft.tree.nodes.len()).filter(|&node| !is_skipped[node]) {
        match read_joint(draft, node) {
            Ok(ends) => jointed_nodes.extend(ends.into_iter().flatten()),
            Err(reason) => draft.warn(node, format!("its joint is left out: {reason}")),
        }
    }
    // A static body makes one object of a jointed collider and those below it, so the other end collides with none.
    for node in jointed_nodes {
        draft.entities[node].body.get_or_insert_with(|| RigidBody::new(BodyKind::Static));
    }
}

/// Adds the node's joint to the draft, if it has one. Returns the nodes that it joins.
fn read_joint(draft: &mut Draft, node: usize) -> Result<[Option<usize>; 2], String> {
    let tree = draft.tree;
    let extensions = &tree.nodes[node].extensions;
    let mut joint = match (extensions[KHR].get("joint"), extensions.get(OMI_JOINT)) {
        (Some(object), _) => parse(draft, node, KHR, object)?,
        (None, Some(object)) => parse(draft, node, OMI_JOINT, object)?,
        (None, None) => return Ok([None; 2]),
    };
    let name = &tree.nodes[node].name;
    let read_table = |(keys, number): (&Value, usize)| {
        let name = if number == 1 { format!("{name} joint") } else { format!("{name} joint {number}") };
        read_as_table(keys, |table, assets| {
            let spec = JointSpec::from_table(name, table, assets)?;
            spec.validate(table)?;
            Ok(spec)
        })
    };
    let specs: Result<Vec<JointSpec>, String> = joint.tables(tree).iter().zip(1..).map(read_table).collect();
    draft.joints.extend(specs?);

    let limits = &joint.limits;
    let is_distance_made_hard = limits.distance.is_some_and(|limit| limit.spring.is_some() && limit.min != limit.max);
    for (applies, message) in [
        (limits.is_made_hard || is_distance_made_hard, "the soft limits of its joint are made hard"),
        (limits.is_made_square, "a round limit of its joint is made square"),
        (limits.has_lost_minimum, "the minimum of a round limit of its joint is left out"),
    ] {
        if applies {
            draft.warn(node, message);
        }
    }
    Ok([joint.own.body, joint.connected.body])
}

/// What a joint at `node` is attached to: the node's body, or else the nearest static collider at or above it.
fn attachment(draft: &Draft, node: usize) -> Option<usize> {
    let is_solid = |&node: &usize| {
        let extensions = &draft.tree.nodes[node].extensions;
        // A `collider` with no shape stands for the colliders below it.
        [KHR, OMI].iter().any(|&family| extensions[family]["collider"].is_object())
            || draft.entities[node].collider.as_ref().is_some_and(|collider| !collider.sensor)
    };
    draft.owning_body(node).or_else(|| draft.lineage(node).find(is_solid))
}

/// A node's world transform, at the position where it is drawn.
fn frame_of(node: &TreeNode) -> Transform {
    let Some(shear) = node.shear else { return node.world };
    Transform { position: node.world.transform_point(shear.w_axis.truncate().as_vec3()), ..node.world }
}

/// Reads the node's joint `object`, which belongs to the extension `family`.
fn parse(draft: &Draft, node: usize, family: &str, object: &Value) -> Result<GltfJoint, String> {
    let shared = &draft.tree.extensions[family];
    let node_at =
        |key: &str| draft.resolve_node(&object[key]).ok_or_else(|| format!("its `{key}` is not a node of the scene"));
    let end = |body_node: usize, frame_node: usize| JointEnd {
        body: attachment(draft, body_node),
        frame: frame_of(&draft.tree.nodes[frame_node]),
    };
    let enable_collision = object["enableCollision"] == true;
    let joint = if let Some(constraints) = object.get("constraints") {
        // In the first version of the OMI extension, the node refers to both bodies, and is the frame for both.
        let constraints = list(constraints).iter().filter_map(|reference| item(&shared["constraints"], reference));
        GltfJoint {
            own: end(node_at("nodeA")?, node),
            connected: end(node_at("nodeB")?, node),
            limits: JointLimits::read(constraints, ["lowerLimit", "upperLimit"], [0.0; 2]),
            drives: Vec::new(),
            enable_collision,
        }
    } else {
        let settings =
            item(&shared["physicsJoints"], &object["joint"]).ok_or("it names a joint that the file lacks")?;
        let drives = list(&settings["drives"]);
        if drives.len() > MAX_DRIVES {
            return Err(format!("it has more than the limit of {MAX_DRIVES} drives"));
        }
        let connected_node = node_at("connectedNode")?;
        GltfJoint {
            own: end(node, node),
            connected: end(connected_node, connected_node),
            limits: JointLimits::read(
                list(&settings["limits"]).iter(),
                ["min", "max"],
                [f32::NEG_INFINITY, f32::INFINITY],
            ),
            drives: drives.iter().filter_map(|drive| Drive::read(drive, family == KHR)).collect(),
            enable_collision,
        }
    };
    let is_dynamic = |end: JointEnd| end.body.is_some_and(|body| draft.is_dynamic(body));
    if joint.own.body == joint.connected.body || !(is_dynamic(joint.own) || is_dynamic(joint.connected)) {
        return Err("it does not join a dynamic body to something else".into());
    }
    Ok(joint)
}

impl GltfJoint {
    /// The `[[joint]]` tables that together act as this joint.
    fn tables(&mut self, tree: &Tree) -> Vec<Value> {
        let joint_type = self.limits.choose_type();
        let limits = &self.limits;
        // A drive on a locked axis has no effect.
        let mut drives: Vec<&Drive> = self.drives.iter().filter(|drive| limits.axes[drive.axis] != LOCKED).collect();
        let mut tables = Vec::new();

        if limits.has_axis_limits() || (limits.distance.is_none() && drives.is_empty()) {
            let mut keys = self.limits_table(tree, &joint_type);
            let can_drive = |drive: &&Drive| joint_type.name == "generic" || drive.axis == joint_type.main_axis;
            if let Some(index) = drives.iter().position(can_drive) {
                drives.remove(index).add_keys(&mut keys, self.mapping(joint_type.main_axis));
            }
            tables.push(keys);
        }
        tables.extend(limits.distance.map(|distance| self.distance_table(tree, distance)));
        for drive in drives {
            // Only the main axis can make full turns.
            let turns_freely = drive.axis >= ANGULAR && limits.axes[drive.axis].is_none();
            let mapping = self.mapping(if turns_freely { drive.axis } else { joint_type.main_axis });
            let mut keys = self.framed_table(tree, "generic", mapping);
            for axis in AXIS_KEYS {
                keys["axes"][axis] = "free".into();
            }
            drive.add_keys(&mut keys, mapping);
            tables.push(keys);
        }
        tables
    }

    /// A scene joint measures `a` relative to `b`, so `a` is the connected side. But only `b` can be the world.
    fn is_swapped(&self) -> bool {
        self.connected.body.is_none()
    }

    /// The ends `a` and `b`.
    fn ends(&self) -> [JointEnd; 2] {
        if self.is_swapped() { [self.own, self.connected] } else { [self.connected, self.own] }
    }

    fn mapping(&self, main_axis: usize) -> AxisMapping {
        AxisMapping { main_axis, sign: if self.is_swapped() { -1.0 } else { 1.0 } }
    }

    /// The frames of `a` and `b`, each relative to its body.
    fn local_frames(&self, tree: &Tree, mapping: AxisMapping) -> [Transform; 2] {
        self.ends().map(|end| {
            let frame = end.frame.with_rotation(end.frame.rotation * mapping.rotation());
            let body = end.body.map_or(Transform::IDENTITY, |body| tree.nodes[body].world);
            // The body's scale applies to the frame's position. It does not affect the rotation, even if it mirrors.
            frame.relative_to(&body).with_rotation(body.rotation.inverse() * frame.rotation)
        })
    }

    /// The keys that every type of joint has.
    fn base_table(&self, tree: &Tree, type_name: &str) -> Value {
        let [a, b] = self.ends().map(|end| end.body.map(|body| &tree.nodes[body].name));
        json!({ "type": type_name, "a": a, "b": b, "collide": self.enable_collision })
    }

    fn framed_table(&self, tree: &Tree, type_name: &str, mapping: AxisMapping) -> Value {
        let mut keys = self.base_table(tree, type_name);
        for (key, frame) in ["frame_a", "frame_b"].into_iter().zip(self.local_frames(tree, mapping)) {
            keys[key] = json!({ "position": frame.position.to_array(), "rotation": frame.rotation.to_array() });
        }
        keys
    }

    /// The joint for the limits on axes.
    fn limits_table(&self, tree: &Tree, joint_type: &JointType) -> Value {
        let limits = &self.limits;
        let mapping = self.mapping(joint_type.main_axis);
        let mut keys = self.framed_table(tree, joint_type.name, mapping);
        let range = |axis: usize| limits.axes[axis].map(|range| mapping.range(axis, range));
        match joint_type.name {
            "hinge" | "slider" | "ball" => keys["limits"] = json!(range(joint_type.main_axis)),
            "generic" => {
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
        keys
    }

    /// The rod, rope or spring for the limit on distance.
    fn distance_table(&self, tree: &Tree, Distance { min, max, spring }: Distance) -> Value {
        let mut keys = self.base_table(tree, "rod");
        for (key, frame) in ["anchor_a", "anchor_b"].into_iter().zip(self.local_frames(tree, self.mapping(ANGULAR))) {
            keys[key] = json!(frame.position.to_array());
        }
        keys["length"] = max.min(MAX_LINEAR_LIMIT).into();
        if min != max {
            keys["type"] = "rope".into();
            keys["min_length"] = min.min(MAX_LINEAR_LIMIT).into();
        } else if let Some(spring) = spring {
            keys["type"] = "spring".into();
            keys["stiffness"] = spring.stiffness.into();
            keys["damping"] = spring.damping.into();
        }
        keys
    }
}
