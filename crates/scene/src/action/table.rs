//! An action, as read from its table.

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec3;
use topple_physics::Layers;

use super::names::Kind;
use crate::assets::Assets;
use crate::document::{Fault, Node, Value};
use crate::prefab::Pieces;
use crate::schema::{EntitySpec, JointSpec, Keys};

/// Its deeds are done in order: the target's first, then the world's.
pub(crate) struct Action {
    pub steps: RangeInclusive<u64>,
    /// Of the instance that it spawns.
    pub pieces: Option<Arc<Pieces>>,
    pub(super) target: Option<(Kind, String)>,
    pub(super) deeds: Vec<Deed>,
    pub(super) world_deeds: Vec<WorldDeed>,
}

/// Something done to an entity or a joint. Tables are read when they are used, over what is there then.
pub(super) enum Deed {
    Set(Node),
    Translate(Vec3),
    Push(Push),
    Walk(Vec3),
    Jump,
    /// The throttle, the brake, the steering and the handbrake.
    Drive([f32; 4]),
    Remove(Part),
    Despawn,
}

/// Something done to a body. A point is in world space.
#[derive(Clone, Copy)]
pub(super) enum Push {
    Impulse(Vec3, Option<Vec3>),
    Force(Vec3, Option<Vec3>),
    AngularImpulse(Vec3),
    Torque(Vec3),
    Sleep(bool),
    Teleport,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Collider,
    Body,
    Character,
    Field,
    Vehicle,
}

const PARTS: [(&str, Part); 5] = [
    ("collider", Part::Collider),
    ("body", Part::Body),
    ("character", Part::Character),
    ("field", Part::Field),
    ("vehicle", Part::Vehicle),
];

pub(super) enum WorldDeed {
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
    pub fn read(table: &Node, assets: &mut Assets) -> Result<Self, Fault> {
        let mut action = Self { steps: 1..=1, pieces: None, target: None, deeds: Vec::new(), world_deeds: Vec::new() };
        Keys::read(table, assets, |keys| {
            action.steps = steps(keys);
            let [entity, joint] = [Kind::Entity, Kind::Joint].map(|kind| Some((kind, keys.get(kind.word())?)));
            if entity.is_some() && joint.is_some() {
                keys.fail("joint", "give `entity` or `joint`, not both");
            }
            action.target = entity.or(joint);
            action.deeds = deeds(keys, action.target.as_ref().map_or(Kind::Entity, |target| target.0));
            action.world_deeds = world_deeds(keys);
            action.check(keys, table);
        })?;
        Ok(action)
    }

    /// The table of the entity that it spawns.
    pub fn spawn(&self) -> Option<&Node> {
        self.world_deeds.iter().find_map(|deed| if let WorldDeed::Spawn(table) = deed { Some(table) } else { None })
    }

    /// Whether it gives an entity a ragdoll, or changes or removes one.
    pub fn sets_ragdoll(&self) -> bool {
        self.deeds.iter().any(|deed| matches!(deed, Deed::Set(table) if table.get("ragdoll").is_some()))
    }

    /// Whether it turns the simulation on or off.
    pub fn simulate(&self) -> Option<bool> {
        self.world_deeds.iter().find_map(|deed| if let WorldDeed::Simulate(on) = deed { Some(*on) } else { None })
    }

    fn check(&self, keys: &mut Keys, table: &Node) {
        let for_joints = |deed: &Deed| matches!(deed, Deed::Set(_) | Deed::Despawn);
        match &self.target {
            None if !self.deeds.is_empty() => keys.require(&["entity"], "it"),
            Some((Kind::Joint, _)) if !self.deeds.iter().all(for_joints) => {
                keys.fail("joint", "a `joint` takes only `set` and `despawn`");
            }
            _ if table.entries().iter().all(|entry| ["step", "until", "entity", "joint"].contains(&&*entry.key)) => {
                keys.fail("step", "it does nothing; add a key such as `set`, `impulse` or `spawn`");
            }
            _ => {}
        }
    }
}

fn steps(keys: &mut Keys) -> RangeInclusive<u64> {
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

/// A table whose keys have been tried, so that a slip shows at load and not in the middle of a run.
fn tried(keys: &mut Keys, name: &'static str, try_keys: fn(&Node, &mut Assets) -> Result<(), Fault>) -> Option<Node> {
    let table = keys.node(name).filter(|_| keys.has(name))?;
    match try_keys(table, keys.assets) {
        Err(fault) if !fault.is_value => keys.report(fault.within(name)),
        _ => {}
    }
    Some(table.clone())
}

fn deeds(keys: &mut Keys, target: Kind) -> Vec<Deed> {
    let at = keys.get("at");
    if at.is_some() && !keys.has("impulse") && !keys.has("force") {
        keys.fail("at", "`at` needs an `impulse` or a `force`");
    }
    let try_set = if target == Kind::Joint { JointSpec::try_keys } else { EntitySpec::try_keys };
    let mut part = Part::Collider;
    let flag = |keys: &mut Keys, name| keys.get(name).unwrap_or(false);
    let deeds = [
        tried(keys, "set", try_set).map(Deed::Set),
        keys.get("translate").map(Deed::Translate),
        flag(keys, "teleport").then_some(Deed::Push(Push::Teleport)),
        keys.get("impulse").map(|impulse| Deed::Push(Push::Impulse(impulse, at))),
        keys.get("force").map(|force| Deed::Push(Push::Force(force, at))),
        keys.get("angular_impulse").map(|impulse| Deed::Push(Push::AngularImpulse(impulse))),
        keys.get("torque").map(|torque| Deed::Push(Push::Torque(torque))),
        keys.get("sleep").map(|sleep| Deed::Push(Push::Sleep(sleep))),
        keys.get("walk").map(Deed::Walk),
        flag(keys, "jump").then_some(Deed::Jump),
        drive(keys).map(Deed::Drive),
        keys.choice("remove", &mut part, &PARTS).then_some(Deed::Remove(part)),
        flag(keys, "despawn").then_some(Deed::Despawn),
    ];
    deeds.into_iter().flatten().collect()
}

/// A control that it does not name is let go. One that is a switch may be `true`.
fn drive(keys: &mut Keys) -> Option<[f32; 4]> {
    let (table, mut controls) = (keys.node("drive").filter(|_| keys.has("drive"))?, [0.0; 4]);
    let read = Keys::read(table, keys.assets, |keys| {
        controls = ["throttle", "brake", "steer", "handbrake"].map(|name| match keys.node(name) {
            Some(&Node { value: Value::Bool(on), .. }) if name.ends_with("brake") => on.into(),
            _ => keys.get(name).unwrap_or(0.0),
        });
    });
    read.map(|()| controls).map_err(|fault| keys.report(fault.within("drive"))).ok()
}

fn world_deeds(keys: &mut Keys) -> Vec<WorldDeed> {
    let ray = ray(keys);
    let deeds = [
        tried(keys, "spawn", |table, assets| EntitySpec::default().read(table, assets)).map(WorldDeed::Spawn),
        tried(keys, "join", |table, assets| JointSpec::from_table(String::new(), table, assets).map(drop))
            .map(WorldDeed::Join),
        keys.get("gravity").map(WorldDeed::Gravity),
        keys.get("simulate").map(WorldDeed::Simulate),
        ray.map(WorldDeed::Ray),
    ];
    deeds.into_iter().flatten().collect()
}

fn ray(keys: &mut Keys) -> Option<Ray> {
    let table = keys.node("ray").filter(|_| keys.has("ray"))?;
    let (origin, direction) = (Vec3::ZERO, Vec3::ZERO);
    let mut ray =
        Ray { name: String::new(), origin, direction, max_distance: f32::INFINITY, layers: Layers::ALL, at_step: None };
    let read = Keys::read(table, keys.assets, |keys| {
        keys.require(&["name", "origin", "direction"], "it");
        keys.key("name", &mut ray.name);
        keys.key("origin", &mut ray.origin);
        keys.key("direction", &mut ray.direction);
        keys.key("max_distance", &mut ray.max_distance);
        keys.key("layers", &mut ray.layers);
        ray.at_step = keys.get("at_step");
    });
    read.map(|()| ray).map_err(|fault| keys.report(fault.within("ray"))).ok()
}
