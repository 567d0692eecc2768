//! The joints of `KHR_physics_rigid_bodies` and `OMI_physics_joint`, which limit each of six axes.

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use topple_physics::Transform;

use super::draft::{Draft, KHR, as_table, item, number};
use crate::import::{index, list};
use crate::schema::JointSpec;

const OMI: &str = "OMI_physics_joint";

/// How far apart two frames may start, in metres or radians, on an axis that is locked.
const SLACK: f32 = 0.02;

type Range = [f32; 2];
const LOCKED: Option<Range> = Some([0.0; 2]);

/// What a joint allows its connected node, relative to its own.
#[derive(Default)]
struct Freedom {
    /// Along X, Y and Z and then about them. `None` is free.
    axes: [Option<Range>; 6],
    /// A limit on all three linear axes at once.
    distance: Option<Range>,
    /// A limit on two angular axes at once: the third, and how far it may tilt.
    cone: Option<(usize, f32)>,
    /// The stiffness and the damping of a limit that is soft.
    spring: Option<(f32, f32)>,
}

impl Freedom {
    /// `keys` are those of a range's ends, and `defaults` their values if absent.
    fn read<'a>(limits: impl Iterator<Item = &'a Value>, keys: [&str; 2], defaults: Range) -> Self {
        let mut freedom = Self::default();
        for limit in limits {
            let [low, high] = [0, 1].map(|end| number(&limit[keys[end]]).unwrap_or(defaults[end]));
            if low > high || (low.is_infinite() && high.is_infinite()) {
                continue;
            }
            let stiffness = number(&limit["stiffness"]).filter(|stiffness| *stiffness > 0.0);
            freedom.spring = stiffness.map(|k| (k, number(&limit["damping"]).unwrap_or(0.0))).or(freedom.spring);
            for (key, first) in [("linearAxes", 0), ("angularAxes", 3)] {
                let axes: Vec<usize> =
                    (0..3).filter(|&axis| list(&limit[key]).iter().any(|at| index(at) == Some(axis))).collect();
                match axes[..] {
                    [_, _, ..] if high == 0.0 => axes.iter().for_each(|axis| freedom.axes[first + axis] = LOCKED),
                    [_, _, _] if first == 0 => freedom.distance = Some([low.max(0.0), high]),
                    [a, b] if first == 3 => freedom.cone = Some((3 - a - b, high)),
                    _ => axes.iter().for_each(|axis| freedom.axes[first + axis] = Some([low, high])),
                }
            }
        }
        freedom
    }

    /// Those of the three axes from `first` on that are not locked.
    fn open(&self, first: usize) -> Vec<usize> {
        (0..3).filter(|axis| self.axes[first + axis] != LOCKED).collect()
    }
}

/// One side of a joint.
#[derive(Clone, Copy)]
struct End {
    body: Option<usize>,
    frame: Transform,
}

/// A joint of the file.
struct Link<'a> {
    own: End,
    connected: End,
    freedom: Freedom,
    drives: &'a [Value],
}

pub(super) fn read(draft: &mut Draft, node: usize) {
    let extensions = &draft.tree.nodes[node].extensions;
    let (family, joint) = match (extensions[KHR].get("joint"), extensions.get(OMI)) {
        (Some(joint), _) => (KHR, joint),
        (None, Some(joint)) => (OMI, joint),
        (None, None) => return,
    };
    let made =
        link(draft, node, family, joint).and_then(|link| convert(draft, node, &link, joint["enableCollision"] == true));
    match made {
        Ok(spec) => draft.joints.push(spec),
        Err(why) => draft.warn(node, format!("its joint is left out: {why}")),
    }
}

fn link<'a>(draft: &Draft<'a>, node: usize, family: &str, joint: &Value) -> Result<Link<'a>, String> {
    let (nodes, shared) = (&draft.tree.nodes, &draft.tree.extensions[family]);
    let named = |key: &str| draft.node(&joint[key]).ok_or_else(|| format!("its `{key}` is not a node of the scene"));
    let end = |body, frame: usize| End { body: draft.body_of(body), frame: nodes[frame].world };
    let link = if let Some(constraints) = joint.get("constraints") {
        // In the first version of OMI's, the node is both frames, and names the two bodies.
        let limits = list(constraints).iter().filter_map(|at| item(&shared["constraints"], at));
        let freedom = Freedom::read(limits, ["lowerLimit", "upperLimit"], [0.0; 2]);
        Link { own: end(named("nodeA")?, node), connected: end(named("nodeB")?, node), freedom, drives: &[] }
    } else {
        let kind = item(&shared["physicsJoints"], &joint["joint"]).ok_or("it names a joint that the file lacks")?;
        let freedom = Freedom::read(list(&kind["limits"]).iter(), ["min", "max"], [f32::NEG_INFINITY, f32::INFINITY]);
        let other = named("connectedNode")?;
        Link { own: end(node, node), connected: end(other, other), freedom, drives: list(&kind["drives"]) }
    };
    let bodies = [link.own.body, link.connected.body];
    if bodies[0] == bodies[1] || !bodies.into_iter().flatten().any(|body| draft.is_dynamic(body)) {
        return Err("it does not join a dynamic body to something else".into());
    }
    Ok(link)
}

/// Picks the kind of joint, and gives it its keys.
fn convert(draft: &mut Draft, node: usize, link: &Link, collide: bool) -> Result<JointSpec, String> {
    let Link { own, connected, freedom, .. } = link;
    // A joint measures `a` against `b`, and only `b` can be the world.
    let (a, b, sign) = if connected.body.is_some() { (connected, own, 1.0) } else { (own, connected, -1.0) };
    let name = |end: &End| end.body.map(|body| draft.tree.nodes[body].name.as_str());
    let mut keys = json!({ "a": name(a), "b": name(b), "collide": collide });
    let mut is_soft = freedom.spring.is_some();

    let (linear, angular) = (freedom.open(0), freedom.open(3));
    let is_free = |axes: &[Option<Range>]| axes.iter().all(Option::is_none);
    let (kind, axis) = match (&linear[..], &angular[..], freedom.distance, freedom.cone) {
        ([], [], ..) => ("fixed", None),
        ([], &[axis], _, None) => ("hinge", Some(3 + axis)),
        ([], _, _, Some((axis, swing))) => {
            keys["swing_limit"] = json!((swing < std::f32::consts::PI).then_some(swing.to_degrees()));
            ("ball", Some(3 + axis))
        }
        ([], ..) if is_free(&freedom.axes[3..]) => ("ball", None),
        (&[axis], [], None, _) => ("slider", Some(axis)),
        (.., Some([low, high]), None) if is_free(&freedom.axes) && (low == 0.0 || low == high) => {
            let local =
                |end: &End| end.body.map_or(end.frame, |body| end.frame.relative_to(&draft.tree.nodes[body].world));
            [keys["anchor_a"], keys["anchor_b"]] = [a, b].map(|end| json!(local(end).position.to_array()));
            keys["length"] = high.into();
            match freedom.spring {
                _ if low == 0.0 => ("rope", None),
                None => ("rod", None),
                Some((stiffness, damping)) => {
                    (keys["stiffness"], keys["damping"], is_soft) = (stiffness.into(), damping.into(), false);
                    ("spring", None)
                }
            }
        }
        _ => {
            return Err(
                "its limits are not those of a fixed, ball, hinge or slider joint, nor of a rod or a rope".into()
            );
        }
    };
    keys["type"] = kind.into();
    if is_soft {
        draft.warn(node, "the soft limits of its joint are made hard");
    }

    let start = offsets(own.frame, connected.frame, axis.map_or(0, |axis| axis % 3));
    if (0..6).any(|axis| freedom.axes[axis] == LOCKED && start[axis].abs() > SLACK) {
        draft.warn(node, "the two frames of its joint do not meet, and it holds its bodies as they are placed");
    }
    if keys.get("length").is_none() {
        keys["anchor"] = json!(a.frame.position.to_array());
    }
    // As a scene file has an amount of the axis, which is zero as the bodies are placed.
    let amount = |value: f32| sign * if axis >= Some(3) { value.to_degrees() } else { value };
    if let Some(axis) = axis {
        keys["axis"] = json!((own.frame.rotation * Vec3::AXES[axis % 3]).to_array());
        let reach = if axis < 3 { 1e6 } else { std::f32::consts::PI };
        let bounded = |end: f32| if end.is_finite() { end } else { reach.copysign(end) };
        let ends = freedom.axes[axis].map(|range| range.map(|end| amount(bounded(end) - start[axis])));
        keys["limits"] = json!(ends.map(|[from, to]| [from.min(to), from.max(to)]));
    }
    let name = format!("{} joint", draft.tree.nodes[node].name);
    let make = |keys: &Value| {
        as_table(keys, |table, assets| {
            let spec = JointSpec::from_table(name.clone(), table, assets)?;
            spec.validate(table).map(|()| spec)
        })
    };
    let mut spec = make(&keys)?;

    for drive in link.drives {
        let driven =
            index(&drive["axis"]).filter(|&at| at < 3).map(|at| if drive["type"] == "angular" { at + 3 } else { at });
        let Some(axis) = axis.filter(|&axis| driven == Some(axis) && kind != "ball") else {
            draft.warn(node, "a drive of its joint is left out: only the axis of a hinge or a slider can have one");
            continue;
        };
        let value = |key: &str| number(&drive[key]).unwrap_or(0.0);
        let mut driven = keys.clone();
        driven["motor_force"] = drive["maxForce"].clone();
        if value("stiffness") > 0.0 {
            driven["motor_target"] = amount(value("positionTarget") - start[axis]).into();
            (driven["motor_stiffness"], driven["motor_damping"]) = (value("stiffness").into(), value("damping").into());
        } else if value("damping") > 0.0 {
            driven["motor_speed"] = amount(value("velocityTarget")).into();
        }
        match make(&driven) {
            Ok(made) => (spec, keys) = (made, driven),
            Err(why) => draft.warn(node, format!("a drive of its joint is left out: {why}")),
        }
    }
    Ok(spec)
}

/// Where `other` is in `frame` on each of the six axes: its twist about `main`, and its swing about the others.
fn offsets(frame: Transform, other: Transform, main: usize) -> [f32; 6] {
    let undo = frame.rotation.inverse();
    let (shift, turn) = (undo * (other.position - frame.position), undo * other.rotation);
    let turn = if turn.w < 0.0 { -turn } else { turn };
    let twist = Vec3::AXES[main] * 2.0 * turn.xyz()[main].atan2(turn.w);
    let swing = turn * Quat::from_scaled_axis(-twist);
    let angles = twist + swing.to_scaled_axis();
    [shift.x, shift.y, shift.z, angles.x, angles.y, angles.z]
}
