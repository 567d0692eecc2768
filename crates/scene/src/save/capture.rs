//! Captures the entities and joints of a world, in the form that a scene file describes them.

use std::collections::{HashMap, HashSet};

use hecs::{Component, Entity, World};
use topple_physics::{Joint, JointKind, Name, Parent, TransformComponent};

use crate::Piece;
use crate::kind::{Kind, PerKind};
use crate::schema::{EntitySpec, JointSpec};

/// The entities and joints of a world, each with a unique name.
pub(super) struct Captured {
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// One identity for each item of `entities` and of `joints`.
    pub identities: PerKind<Vec<Identity>>,
}

/// What matches a captured entity or joint to its table or piece, even if it has been renamed.
pub(super) struct Identity {
    pub entity: Entity,
    pub piece: Option<Piece>,
}

impl Identity {
    fn of(world: &World, entity: Entity) -> Self {
        Self { entity, piece: world.get::<&Piece>(entity).ok().as_deref().cloned() }
    }
}

impl Captured {
    pub fn new<T: TransformComponent>(world: &World) -> Self {
        let mut captured = Self { entities: Vec::new(), joints: Vec::new(), identities: PerKind::default() };
        let entities = with_unique_names::<T>(world, Kind::Entity);
        let names: HashMap<Entity, String> = entities.iter().cloned().collect();
        for (entity, name) in entities {
            let parent = world.get::<&Parent>(entity).ok().and_then(|parent| names.get(&parent.0).cloned());
            let ignores = EntitySpec::capture_ignores(world, entity, |ignored| names.get(&ignored).cloned());
            captured.entities.push(EntitySpec { name, parent, ignores, ..EntitySpec::capture::<T>(world, entity) });
            captured.identities.entities.push(Identity::of(world, entity));
        }
        let joints = with_unique_names::<Joint>(world, Kind::Joint);
        let mut names = PerKind { entities: names, joints: HashMap::new() };
        let can_be_coupled = |(entity, name): &&(Entity, String)| {
            capture_joint(world, *entity, name.clone(), &names)
                .is_some_and(|spec| spec.settings().kind.can_be_coupled())
        };
        names.joints = joints.iter().filter(can_be_coupled).cloned().collect();
        for (entity, name) in joints {
            if let Some(spec) = capture_joint(world, entity, name, &names) {
                captured.joints.push(spec);
                captured.identities.joints.push(Identity::of(world, entity));
            }
        }
        captured
    }
}

/// `None` if either end of the joint is not among `names`. The next physics step would remove or ignore such a joint.
fn capture_joint(
    world: &World,
    entity: Entity,
    name: String,
    names: &PerKind<HashMap<Entity, String>>,
) -> Option<JointSpec> {
    let joint = *world.get::<&Joint>(entity).ok()?;
    let is_coupling = joint.kind == JointKind::Coupling;
    let names = if is_coupling { &names.joints } else { &names.entities };
    let a = names.get(&joint.a)?.clone();
    let b = match joint.b {
        Some(b) => Some(names.get(&b)?.clone()),
        None if is_coupling => return None,
        None => None,
    };
    Some(JointSpec::capture(world, name, a, b, joint))
}

/// The entities that have a `T`, in order of id. A missing or repeated name is replaced by a numbered one.
fn with_unique_names<T: Component>(world: &World, kind: Kind) -> Vec<(Entity, String)> {
    let mut query = world.query::<(Entity, Option<&Name>)>().with::<&T>();
    let mut entities: Vec<_> = query.iter().map(|(entity, name)| (entity, name.map_or("", |name| &name.0))).collect();
    entities.sort_unstable_by_key(|(entity, _)| entity.id());

    let existing: HashSet<&str> = entities.iter().map(|(_, name)| *name).collect();
    let mut used = HashSet::from([""]);
    let mut last_numbers: HashMap<&str, usize> = HashMap::new();
    let mut make_unique = |name| {
        if used.insert(name) {
            return name.to_owned();
        }
        // Unnamed entities are numbered from 1, and duplicates from 2.
        let (stem, last_number) = if name.is_empty() { (kind.key(), 0) } else { (name, 1) };
        let number = last_numbers.entry(stem).or_insert(last_number);
        loop {
            *number += 1;
            let numbered = format!("{stem} {number}");
            if !existing.contains(&*numbered) {
                return numbered;
            }
        }
    };
    entities.into_iter().map(|(entity, name)| (entity, make_unique(name))).collect()
}
