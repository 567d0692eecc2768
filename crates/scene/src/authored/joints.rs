//! The joints of `KHR_physics_rigid_bodies` and `OMI_physics_joint`, which limit each of six axes.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use serde_json::{Value, json};
use topple_physics::Transform;

use super::draft::{Draft, KHR, as_table, item, number};
use crate::import::{index, list};
use crate::schema::JointSpec;

const OMI: &str = "OMI_physics_joint";

const AXES: [&str; 6] = ["x", "y", "z", "rot_x", "rot_y", "rot_z"];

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
    /// A round limit on several axes has been given to each of them.
    is_squared: bool,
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
                    [_, _, ..] => freedom.square(axes.iter().map(|axis| first + axis), high),
                    _ => axes.iter().for_each(|axis| freedom.axes[first + axis] = Some([low, high])),
                }
            }
        }
        freedom
    }

    fn square(&mut self, axes: impl Iterator<Item = usize>, reach: f32) {
        self.is_squared = true;
        axes.for_each(|axis| _ = self.axes[axis].get_or_insert([-reach, reach]));
    }

    /// The kind of joint that allows this, and which axis is its own. What a generic one lacks is squared.
    fn kind(&mut self) -> (&'static str, usize) {
        let is_free = |axes: &[Option<Range>]| axes.iter().all(Option::is_none);
        let is_ball = |twist: usize| (0..3).all(|axis| axis == twist || self.axes[3 + axis].is_none());
        match (&self.open(0)[..], &self.open(3)[..], self.distance, self.cone) {
            ([], [], ..) => return ("fixed", 3),
            ([], &[axis], _, None) => return ("hinge", 3 + axis),
            ([], _, _, Some((twist, _))) if is_ball(twist) => return ("ball", 3 + twist),
            ([], _, _, None) if is_free(&self.axes[3..]) => return ("ball", 3),
            (&[axis], [], None, _) => return ("slider", axis),
            (.., Some([0.0, _]), None) if is_free(&self.axes) => return ("rope", 0),
            (.., Some([low, high]), None) if is_free(&self.axes) && low == high => {
                return (if self.spring.is_some() { "spring" } else { "rod" }, 0);
            }
            _ => {}
        }
        if let Some([_, reach]) = self.distance {
            self.square(0..3, reach);
        }
        if let Some((twist, reach)) = self.cone {
            self.square((3..6).filter(|&axis| axis != 3 + twist), reach);
        }
        // Only a twist can go all the way round, so that is given to the axis that turns the most.
        let span = |axis: &usize| self.axes[*axis].map_or(f32::INFINITY, |[low, high]| high - low);
        ("generic", (3..6).rev().max_by(|a, b| span(a).total_cmp(&span(b))).unwrap_or(3))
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
        link(draft, node, family, joint).and_then(|link| convert(draft, node, link, joint["enableCollision"] == true));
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

/// How the file's axes and amounts are those of a scene file's joint.
struct Basis {
    /// The axis that becomes X. The other two follow it in turn.
    main: usize,
    /// −1 if the joint measures the file's own node against its connected one.
    sign: f32,
}

impl Basis {
    fn key(&self, axis: usize) -> &'static str {
        AXES[axis / 3 * 3 + (axis + 3 - self.main % 3) % 3]
    }

    fn turn(&self) -> Quat {
        Quat::from_axis_angle(Vec3::ONE.normalize(), (self.main % 3) as f32 * TAU / 3.0)
    }

    fn amount(&self, axis: usize, value: f32) -> f32 {
        self.sign * if axis < 3 { value } else { value.to_degrees() }
    }

    fn range(&self, axis: usize, range: Range) -> Range {
        let reach = match axis {
            0..3 => 1e6,
            _ if axis == self.main && range[1] - range[0] <= TAU => TAU,
            _ => PI - 1e-6,
        };
        let [from, to] = range.map(|end| self.amount(axis, end.clamp(-reach, reach)));
        [from.min(to), from.max(to)]
    }
}

/// Gives a link the keys of a joint.
fn convert(draft: &mut Draft, node: usize, link: Link, collide: bool) -> Result<JointSpec, String> {
    let (Link { own, connected, mut freedom, drives }, nodes) = (link, &draft.tree.nodes);
    let (kind, main) = freedom.kind();
    // A joint measures `a` against `b`, and only `b` can be the world.
    let (ends, sign) = if connected.body.is_some() { ([connected, own], 1.0) } else { ([own, connected], -1.0) };
    let basis = Basis { main, sign };
    let [a, b] = ends.map(|end| end.body.map(|body| &nodes[body].name));
    let frames = ends.map(|End { body, frame }| {
        let frame = frame.with_rotation(frame.rotation * basis.turn());
        // The scale of a body moves its frame, and a mirror does not turn it.
        let body = body.map_or(Transform::IDENTITY, |body| nodes[body].world);
        frame.relative_to(&body).with_rotation(body.rotation.inverse() * frame.rotation)
    });

    let mut keys = json!({ "type": kind, "a": a, "b": b, "collide": collide });
    if let ("rope" | "rod" | "spring", Some([_, length])) = (kind, freedom.distance) {
        [keys["anchor_a"], keys["anchor_b"]] = frames.map(|frame| json!(frame.position.to_array()));
        keys["length"] = length.into();
    } else {
        let table =
            |frame: Transform| json!({ "position": frame.position.to_array(), "rotation": frame.rotation.to_array() });
        [keys["frame_a"], keys["frame_b"]] = frames.map(table);
    }
    let range = |axis: usize| freedom.axes[axis].map(|range| basis.range(axis, range));
    match kind {
        "spring" => {
            (keys["stiffness"], keys["damping"]) =
                freedom.spring.take().map(|(k, c)| (k.into(), c.into())).unwrap_or_default()
        }
        "hinge" | "slider" | "ball" => keys["limits"] = json!(range(main)),
        "generic" => {
            for axis in (0..6).filter(|&axis| freedom.axes[axis] != LOCKED) {
                keys["axes"][basis.key(axis)] = range(axis).map_or("free".into(), |range| json!(range));
            }
        }
        _ => {}
    }
    if let Some((_, swing)) = freedom.cone.filter(|&(_, swing)| kind == "ball" && swing < PI) {
        keys["swing_limit"] = swing.to_degrees().into();
    }
    if freedom.spring.is_some() {
        draft.warn(node, "the soft limits of its joint are made hard");
    }
    if freedom.is_squared {
        draft.warn(node, "a round limit of its joint is made square");
    }

    let mut drives =
        drives.iter().filter(|drive| ["stiffness", "damping"].iter().any(|key| number(&drive[key]) > Some(0.0)));
    let mut is_left_out = false;
    for drive in drives.by_ref() {
        let axis =
            index(&drive["axis"]).filter(|&at| at < 3).map(|at| if drive["type"] == "angular" { at + 3 } else { at });
        let can_drive = |&axis: &usize| {
            freedom.axes[axis] != LOCKED && (kind == "generic" || (axis == main && keys["length"].is_null()))
        };
        let Some(axis) = axis.filter(can_drive) else {
            is_left_out = true;
            continue;
        };
        motor_keys(&mut keys, drive, axis, &basis);
        if drive["mode"] == "acceleration" {
            draft.warn(node, "the drive of its joint is by acceleration, and is taken as by force");
        }
        break;
    }
    if is_left_out || drives.next().is_some() {
        draft.warn(
            node,
            "a drive of its joint is left out, since a joint has one motor, on an axis that it leaves free",
        );
    }

    as_table(&keys, |table, assets| {
        let spec = JointSpec::from_table(format!("{} joint", nodes[node].name), table, assets)?;
        spec.validate(table).map(|()| spec)
    })
}

fn motor_keys(keys: &mut Value, drive: &Value, axis: usize, basis: &Basis) {
    let value = |key: &str| number(&drive[key]).unwrap_or(0.0);
    if keys["type"] == "generic" {
        keys["motor_axis"] = basis.key(axis).into();
    }
    if value("stiffness") > 0.0 {
        keys["motor_target"] = basis.amount(axis, value("positionTarget")).into();
        keys["motor_stiffness"] = value("stiffness").into();
    }
    if value("damping") > 0.0 {
        keys["motor_speed"] = basis.amount(axis, value("velocityTarget")).into();
        keys["motor_damping"] = value("damping").into();
    }
    keys["motor_force"] = drive["maxForce"].clone();
}
