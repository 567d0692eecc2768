//! A scene's text, read and checked.

mod instances;
mod references;
mod tables;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::action::{self, Action, Given, Kind};
use crate::assets::Assets;
use crate::crowd::{self, Culprit};
use crate::document::{Fault, Node};
use crate::error::quoted;
use crate::prefab::world_transforms;
use crate::schema::{EntitySpec, JointSpec};
use crate::{Ragdolled, Warning, files};
use instances::{Instances, Open, open_key};
pub(crate) use instances::{Placement, Slot};
use references::References;
use tables::{Index, Lists, each, index, label, lists, unknown};

/// Every name that one part gives for another is known to exist, or is among the `unmatched`.
#[derive(Default)]
pub(crate) struct Contents {
    /// The file's own, and then the pieces of its instances.
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// How many of those entities and joints are the file's own.
    pub own: [usize; 2],
    /// Each entity's parent. The instance stands in for a piece that it lacks.
    pub parents: Vec<Option<usize>>,
    pub actions: Arc<[Action]>,
    pub placements: Vec<Placement>,
    /// The names under an instance that it does not have, each with the entity of that instance.
    pub unmatched: HashMap<(Kind, String), usize>,
    /// The joints that are left out, since an end is among those.
    pub dormant: HashSet<usize>,
    pub warnings: Vec<Warning>,
}

impl Contents {
    pub fn read(root: &Node, text: &str, assets: &mut Assets, open: Open) -> Result<Self, Fault> {
        let lists = lists(root, assets)?;
        let mut entities = each(lists.entities, "entity", |number, table| {
            let mut spec = EntitySpec::named(format!("#{number}"));
            spec.read(table, assets)?;
            spec.validate(table).map(|()| spec)
        })?;
        let mut joints = each(lists.joints, "joint", |number, table| {
            let spec = JointSpec::from_table(format!("joint #{number}"), table, assets)?;
            spec.validate(table).map(|()| spec)
        })?;
        let own = [entities.len(), joints.len()];
        let [mut entity_tables, mut joint_tables] = [lists.entities, lists.joints].map(Vec::from_iter);

        let mut instances = Instances::open(&lists, &mut entities, assets, open)?;
        instances.add_entities(&mut entities, &mut entity_tables, assets)?;
        let names: Vec<String> = entities.iter().map(|spec| spec.name.clone()).collect();
        let entity_index = index(names.iter().map(String::as_str), &entity_tables, "entity", text)?;
        let mut references = References::new(&entities, &instances.placements);
        let parents = parents(&entities, &entity_tables, &entity_index, &mut references)?;
        if !instances.placements.is_empty() {
            instances.place(&world_transforms(&entities, &parents), &mut entities, assets)?;
            instances.add_joints(&entities, &mut joints, &mut joint_tables, assets)?;
        }
        let joint_index = index(joints.iter().map(|spec| &*spec.name), &joint_tables, "joint", text)?;
        let dormant = dormant(&joints, &joint_tables, &entity_index, &mut references)?;
        check_overrides(&instances, &lists, &mut references)?;

        let actions = actions(&lists, assets, open)?;
        check_targets(lists.actions, &entity_index, &joint_index, &mut references)?;
        crowd::check(&entities, &parents, &actions, assets).map_err(|(culprit, message)| {
            let (what, index, table) = match culprit {
                Culprit::Entity(index) => ("entity", index, entity_tables[index]),
                Culprit::Action(index) => ("action", index, &lists.actions[index]),
            };
            Fault::new(table.start, message).within(label(what, index + 1, table))
        })?;

        let References { unmatched, warnings, .. } = references;
        let warnings = Fault::locate_all(warnings, text).map(Warning::new).collect();
        let (actions, placements) = (actions.into(), instances.placements);
        Ok(Self { entities, joints, own, parents, actions, placements, unmatched, dormant, warnings })
    }

    /// The actions alone, for a world that comes from elsewhere.
    pub fn read_actions(root: &Node, assets: &mut Assets, open: Open) -> Result<Self, Fault> {
        let lists = lists(root, assets)?;
        let actions = actions(&lists, assets, open)?;
        if actions.iter().any(Action::sets_ragdoll) {
            // A save holds no skins, so the entities' models are loaded. An action reports one that it needs and lacks.
            for table in lists.entities {
                let mut spec = EntitySpec::default();
                if let (Ok(()), Some(instance)) = (spec.read(table, assets), &spec.instance) {
                    _ = open(instance.path(), assets);
                }
            }
        }
        Ok(Self { actions: actions.into(), ..Self::default() })
    }

    /// The joints that are spawned, each with its index.
    pub fn live_joints(&self) -> impl Iterator<Item = (usize, &JointSpec)> {
        self.joints.iter().enumerate().filter(|(index, _)| !self.dormant.contains(index))
    }

    /// Its entities and joints as those of a prefab, in which the pieces of its instances are like any others.
    pub fn flatten(&self) -> (Vec<EntitySpec>, Vec<JointSpec>) {
        let plain = |(spec, parent): (&EntitySpec, &Option<usize>)| {
            let parent = parent.map(|parent| self.entities[parent].name.clone());
            let ragdoll = spec.ragdoll.map(|ragdoll| Ragdolled { is_nested: true, ..ragdoll });
            EntitySpec { parent, instance: None, ragdoll, ..spec.clone() }
        };
        let joints = self.live_joints().map(|(_, spec)| spec.clone());
        (self.entities.iter().zip(&self.parents).map(plain).collect(), joints.collect())
    }
}

fn actions(lists: &Lists, assets: &mut Assets, open: Open) -> Result<Vec<Action>, Fault> {
    each(lists.actions, "action", |_, table| {
        let mut action = Action::read(table, assets)?;
        if let Some((spawn, written)) = action.spawn().and_then(|spawn| Some((spawn, spawn.get("instance")?.text()?))) {
            action.pieces = Some(open_key(&files::resolve(&assets.folder, written), spawn, assets, open)?);
        }
        Ok(action)
    })
}

/// Each entity's parent, if they make no cycle and none is too deep.
fn parents(
    entities: &[EntitySpec],
    tables: &[&Node],
    index: &Index,
    references: &mut References,
) -> Result<Vec<Option<usize>>, Fault> {
    let node = |i: usize| tables[i].get("parent").unwrap_or(tables[i]);
    let parent = |(i, spec): (usize, &EntitySpec)| {
        let Some(name) = &spec.parent else { return Ok(None) };
        let found = references.entity(name, node(i), index, "its child hangs from the instance itself");
        let (Ok(parent) | Err(parent)) = found.map_err(|fault| fault.within(label("entity", i + 1, tables[i])))?;
        Ok(Some(parent))
    };
    let parents = entities.iter().enumerate().map(parent).collect::<Result<Vec<_>, Fault>>()?;

    // Each entity is climbed through once, and keeps how many levels it and its ancestors make.
    const CLIMBING: usize = usize::MAX;
    let mut levels = vec![0; entities.len()];
    let mut path = Vec::new();
    for start in 0..entities.len() {
        let mut next = Some(start);
        while let Some(i) = next.filter(|&i| levels[i] == 0) {
            levels[i] = CLIMBING;
            path.push(i);
            next = parents[i];
        }
        if let Some(again) = next.filter(|&i| levels[i] == CLIMBING) {
            let cycle = path.iter().skip_while(|&&i| i != again).take(8).chain([&again]);
            let names: Vec<String> = cycle.map(|&i| quoted(&entities[i].name)).collect();
            return Err(Fault::new(node(again).start, format!("`parent` makes a cycle: {}", names.join(" → "))));
        }
        for (ancestors, i) in (next.map_or(0, |i| levels[i])..).zip(path.drain(..).rev()) {
            levels[i] = ancestors + 1;
            if ancestors > topple_physics::limits::DEPTH {
                let message =
                    format!("the depth of its parents is past the limit of {}", topple_physics::limits::DEPTH);
                return Err(Fault::new(node(i).start, message).within(label("entity", i + 1, tables[i])));
            }
        }
    }
    Ok(parents)
}

/// The joints with an end that an instance lacks.
fn dormant(
    joints: &[JointSpec],
    tables: &[&Node],
    index: &Index,
    references: &mut References,
) -> Result<HashSet<usize>, Fault> {
    let mut dormant = HashSet::new();
    for (i, (spec, &table)) in joints.iter().zip(tables).enumerate() {
        for (key, name) in [("a", &spec.a)].into_iter().chain(spec.b.as_ref().map(|b| ("b", b))) {
            let found = references.entity(name, table.get(key).unwrap_or(table), index, "its joint is left out");
            dormant.extend(found.map_err(|fault| fault.within(label("joint", i + 1, table)))?.is_err().then_some(i));
        }
    }
    Ok(dormant)
}

fn check_overrides(instances: &Instances, lists: &Lists, references: &mut References) -> Result<(), Fault> {
    for (each, table) in instances.overrides.iter().zip(lists.overrides).filter(|(each, _)| !each.is_used) {
        let node = table.get(each.kind.word()).unwrap_or(table);
        if references.excuse(each.kind, &each.target, node, "its override is not used").is_none() {
            let message = format!(
                "an override is for a piece of an instance, named as `INSTANCE/PIECE`, and {} is none",
                quoted(&each.target)
            );
            return Err(Fault::new(node.start, message));
        }
    }
    Ok(())
}

/// Refuses a name that nothing ever has. Whether it is there at the action's step shows only in the run.
fn check_targets(actions: &[Node], entities: &Index, joints: &Index, references: &mut References) -> Result<(), Fault> {
    let given = Given::by(actions.iter());
    let known = |kind| if kind == Kind::Joint { joints } else { entities };
    let is_known = |kind: Kind, name: &str| known(kind).contains_key(name) || given.has(kind, name);
    let check = |_, table: &Node| {
        for (kind, name, node) in action::names_used(table).filter(|&(kind, name, _)| !is_known(kind, name)) {
            if kind == Kind::Entity && is_known(Kind::Joint, name) {
                return Err(Fault::new(
                    node.start,
                    format!("{} is a joint; name it with the key `joint`", quoted(name)),
                ));
            }
            if references.excuse(kind, name, node, "its action will fail").is_none() {
                return Err(unknown(name, node, kind.word(), known(kind).keys().copied().chain(given.names(kind))));
            }
        }
        Ok(())
    };
    each(actions, "action", check).map(drop)
}
