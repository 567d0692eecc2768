//! Reads an `[[action]]` table.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec3;
use topple_physics::Layers;

use crate::assets::Assets;
use crate::document::{Node, TextError, Value};
use crate::kind::Kind;
use crate::prefab::PrefabData;
use crate::schema::{EntitySpec, JointSpec, KeyVisitor};

/// One `[[action]]`. Its `commands` run first, in order, and then its `world_commands`.
pub(crate) struct Action {
    /// The action runs just before each of these steps.
    pub steps: RangeInclusive<u64>,
    /// The prefab that `spawn` instantiates, if it has an `instance` key.
    pub prefab: Option<Arc<PrefabData>>,
    /// The entity or joint that `commands` apply to.
    pub(super) target: Option<(Kind, String)>,
    pub(super) commands: Vec<Command>,
    pub(super) world_commands: Vec<WorldCommand>,
}

/// An operation on an entity or a joint.
pub(super) enum Command {
    /// The table is read when the action runs, and is applied to the components as they are then.
    Set(Node),
    Translate(Vec3),
    Body(BodyCommand),
    Walk(Vec3),
    Jump,
    /// The throttle, the brake, the steering and the handbrake.
    Drive([f32; 4]),
    Remove(ComponentKind),
    Despawn,
}

/// An operation on a rigid body. The optional point of an impulse or a force is in world space.
#[derive(Clone, Copy)]
pub(super) enum BodyCommand {
    Impulse(Vec3, Option<Vec3>),
    Force(Vec3, Option<Vec3>),
    AngularImpulse(Vec3),
    Torque(Vec3),
    Sleep(bool),
    Teleport,
}

/// A component that the `remove` key can name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ComponentKind {
    Collider,
    Body,
    Character,
    Field,
    Vehicle,
    Waves,
}

const COMPONENT_KINDS: [(&str, ComponentKind); 6] = [
    ("collider", ComponentKind::Collider),
    ("body", ComponentKind::Body),
    ("character", ComponentKind::Character),
    ("field", ComponentKind::Field),
    ("vehicle", ComponentKind::Vehicle),
    ("waves", ComponentKind::Waves),
];

/// An operation that has no target.
pub(super) enum WorldCommand {
    Spawn(Node),
    Join(Node),
    Gravity(Vec3),
    Simulate(bool),
    Ray(Ray),
}

#[derive(Clone)]
pub(super) struct Ray {
    pub name: String,
    pub origin: Vec3,
    pub direction: Vec3,
    pub max_distance: f32,
    pub layers: Layers,
    pub at_step: Option<u64>,
}

impl Action {
    pub fn read(table: &Node, assets: &mut Assets) -> Result<Self, TextError> {
        let mut action =
            Self { steps: 1..=1, prefab: None, target: None, commands: Vec::new(), world_commands: Vec::new() };
        KeyVisitor::read(table, assets, |keys| {
            action.steps = read_steps(keys);
            let entity = keys.get("entity").map(|name| (Kind::Entity, name));
            let joint = keys.get("joint").map(|name| (Kind::Joint, name));
            if entity.is_some() && joint.is_some() {
                keys.fail("joint", "give `entity` or `joint`, not both");
            }
            action.target = entity.or(joint);
            action.commands = read_commands(keys, action.target.as_ref().map_or(Kind::Entity, |(kind, _)| *kind));
            action.world_commands = read_world_commands(keys);
            action.check(keys, table);
        })?;
        Ok(action)
    }

    /// The `spawn` table, if the action has one.
    pub fn spawn(&self) -> Option<&Node> {
        self.world_commands
            .iter()
            .find_map(|command| if let WorldCommand::Spawn(table) = command { Some(table) } else { None })
    }

    /// Whether the action gives an entity a ragdoll, or changes or removes one.
    pub fn sets_ragdoll(&self) -> bool {
        self.commands.iter().any(|command| matches!(command, Command::Set(table) if table.get("ragdoll").is_some()))
    }

    /// Refuses commands with no target or with the wrong kind of target, and an action that does nothing.
    fn check(&self, keys: &mut KeyVisitor, table: &Node) {
        let applies_to_joints = |command: &Command| matches!(command, Command::Set(_) | Command::Despawn);
        match &self.target {
            None if !self.commands.is_empty() => keys.require(&["entity"], "it"),
            Some((Kind::Joint, _)) if !self.commands.iter().all(applies_to_joints) => {
                keys.fail("joint", "a `joint` takes only `set` and `despawn`");
            }
            _ if table.entries().iter().all(|entry| ["step", "until", "entity", "joint"].contains(&&*entry.key)) => {
                keys.fail("step", "it does nothing; add a key such as `set`, `impulse` or `spawn`");
            }
            _ => {}
        }
    }
}

fn read_steps(keys: &mut KeyVisitor) -> RangeInclusive<u64> {
    keys.require(&["step"], "it");
    let step = keys.get("step").unwrap_or(1);
    let until = keys.get("until").unwrap_or(step);
    if step == 0 {
        keys.fail("step", "`step` must be at least 1, which is the first step");
    } else if until < step {
        keys.fail("until", format!("`until` must be at least `step`, which is {step}, not {until}"));
    }
    step..=until
}

/// Returns the subtable `name`. Its keys are checked now, so that a typo is reported at load and not during a run.
fn checked_table(
    keys: &mut KeyVisitor,
    name: &'static str,
    check_keys: fn(&Node, &mut Assets) -> Result<(), TextError>,
) -> Option<Node> {
    let table = keys.node(name).filter(|_| keys.has(name))?;
    match check_keys(table, keys.assets) {
        Err(error) if !error.is_invalid_value => keys.report(error.context(name)),
        _ => {}
    }
    Some(table.clone())
}

fn read_commands(keys: &mut KeyVisitor, target: Kind) -> Vec<Command> {
    let at = keys.get("at");
    if at.is_some() && !keys.has("impulse") && !keys.has("force") {
        keys.fail("at", "`at` needs an `impulse` or a `force`");
    }
    let check_set = if target == Kind::Joint { JointSpec::check_keys } else { EntitySpec::check_keys };
    let mut component = ComponentKind::Collider;
    let flag = |keys: &mut KeyVisitor, name| keys.get(name).unwrap_or(false);
    let commands = [
        checked_table(keys, "set", check_set).map(Command::Set),
        keys.get("translate").map(Command::Translate),
        flag(keys, "teleport").then_some(Command::Body(BodyCommand::Teleport)),
        keys.get("impulse").map(|impulse| Command::Body(BodyCommand::Impulse(impulse, at))),
        keys.get("force").map(|force| Command::Body(BodyCommand::Force(force, at))),
        keys.get("angular_impulse").map(|impulse| Command::Body(BodyCommand::AngularImpulse(impulse))),
        keys.get("torque").map(|torque| Command::Body(BodyCommand::Torque(torque))),
        keys.get("sleep").map(|sleep| Command::Body(BodyCommand::Sleep(sleep))),
        keys.get("walk").map(Command::Walk),
        flag(keys, "jump").then_some(Command::Jump),
        read_controls(keys).map(Command::Drive),
        keys.choice("remove", &mut component, &COMPONENT_KINDS).then_some(Command::Remove(component)),
        flag(keys, "despawn").then_some(Command::Despawn),
    ];
    commands.into_iter().flatten().collect()
}

/// Reads the `drive` table. A control that is left out is 0. The two brakes may also be `true` or `false`.
fn read_controls(keys: &mut KeyVisitor) -> Option<[f32; 4]> {
    let mut controls = [0.0; 4];
    let is_valid = read_subtable(keys, "drive", |keys| {
        controls = ["throttle", "brake", "steer", "handbrake"].map(|name| match keys.node(name) {
            Some(&Node { value: Value::Bool(on), .. }) if name.ends_with("brake") => on.into(),
            _ => keys.get(name).unwrap_or(0.0),
        });
    });
    is_valid.then_some(controls)
}

/// Reads the subtable `name` with `visit`, and reports any error. Returns whether it is present and valid.
fn read_subtable(keys: &mut KeyVisitor, name: &'static str, visit: impl FnOnce(&mut KeyVisitor)) -> bool {
    let Some(table) = keys.node(name).filter(|_| keys.has(name)) else { return false };
    match KeyVisitor::read(table, keys.assets, visit) {
        Ok(()) => true,
        Err(error) => {
            keys.report(error.context(name));
            false
        }
    }
}

fn read_world_commands(keys: &mut KeyVisitor) -> Vec<WorldCommand> {
    let ray = read_ray(keys);
    let commands = [
        checked_table(keys, "spawn", |table, assets| EntitySpec::default().read(table, assets))
            .map(WorldCommand::Spawn),
        checked_table(keys, "join", |table, assets| JointSpec::from_table(String::new(), table, assets).map(drop))
            .map(WorldCommand::Join),
        keys.get("gravity").map(WorldCommand::Gravity),
        keys.get("simulate").map(WorldCommand::Simulate),
        ray.map(WorldCommand::Ray),
    ];
    commands.into_iter().flatten().collect()
}

fn read_ray(keys: &mut KeyVisitor) -> Option<Ray> {
    let mut ray = Ray {
        name: String::new(),
        origin: Vec3::ZERO,
        direction: Vec3::ZERO,
        max_distance: f32::INFINITY,
        layers: Layers::ALL,
        at_step: None,
    };
    let is_valid = read_subtable(keys, "ray", |keys| {
        keys.require(&["name", "origin", "direction"], "it");
        keys.key("name", &mut ray.name);
        keys.key("origin", &mut ray.origin);
        keys.key("direction", &mut ray.direction);
        keys.key("max_distance", &mut ray.max_distance);
        keys.key("layers", &mut ray.layers);
        ray.at_step = keys.get("at_step");
    });
    is_valid.then_some(ray)
}
