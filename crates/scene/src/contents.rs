//! A scene's text, read and checked.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::action::{self, Action, Kind};
use crate::assets::Assets;
use crate::crowd::{self, Culprit};
use crate::document::{self, Fault, Format, Node, Value};
use crate::error::{no_such, quoted};
use crate::limits;
use crate::schema::{EntitySpec, JointSpec, Keys};

/// Every name that one part gives for another is known to exist.
#[derive(Default)]
pub(crate) struct Contents {
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    pub actions: Arc<[Action]>,
}

/// The three lists of a file.
struct Lists<'a> {
    entities: &'a [Node],
    joints: &'a [Node],
    actions: &'a [Node],
}

type Index<'a> = HashMap<&'a str, usize>;

impl Contents {
    pub fn read(text: &str, format: Format, assets: &mut Assets) -> Result<Self, Fault> {
        Self::from_tree(&document::parse(text, format)?, text, assets)
    }

    /// For a `text` that has been parsed already.
    pub fn from_tree(root: &Node, text: &str, assets: &mut Assets) -> Result<Self, Fault> {
        let lists = lists(root, assets)?;

        let entities = each(lists.entities, "entity", |number, table| {
            let mut spec = EntitySpec::named(format!("#{number}"));
            spec.read(table, assets)?;
            spec.validate(table).map(|()| spec)
        })?;
        let entity_index = index(entities.iter().map(|spec| &*spec.name), lists.entities, "entity", text)?;
        let parents = parents(&entities, lists.entities, &entity_index)?;

        let joints = each(lists.joints, "joint", |number, table| {
            let spec = JointSpec::from_table(format!("joint #{number}"), table, assets)?;
            for end in ["a", "b"].into_iter().filter_map(|end| table.get(end)) {
                end.text().map(|name| find(name, end, &entity_index)).transpose()?;
            }
            spec.validate(table).map(|()| spec)
        })?;
        let joint_index = index(joints.iter().map(|spec| &*spec.name), lists.joints, "joint", text)?;

        let actions = each(lists.actions, "action", |_, table| Action::read(table, assets))?;
        check_targets(lists.actions, &entity_index, &joint_index)?;
        crowd::check(&entities, &parents, &actions, assets).map_err(|(culprit, message)| {
            let (what, tables, index) = match culprit {
                Culprit::Entity(index) => ("entity", lists.entities, index),
                Culprit::Action(index) => ("action", lists.actions, index),
            };
            Fault::new(tables[index].start, message).within(label(what, index + 1, &tables[index]))
        })?;
        Ok(Self { entities, joints, actions: actions.into() })
    }

    /// The actions alone, for a world that comes from elsewhere.
    pub fn read_actions(text: &str, format: Format, assets: &mut Assets) -> Result<Self, Fault> {
        let root = document::parse(text, format)?;
        let actions = each(lists(&root, assets)?.actions, "action", |_, table| Action::read(table, assets))?;
        Ok(Self { actions: actions.into(), ..Self::default() })
    }
}

fn lists<'a>(root: &'a Node, assets: &mut Assets) -> Result<Lists<'a>, Fault> {
    // A later version may have keys that this one does not know, so it is asked first.
    if let Some(version) = root.get("version").filter(|version| !matches!(version.value, Value::Number(1.0))) {
        let message = format!("`version` is {}, and this release of Topple reads version 1", version.describe());
        return Err(Fault::new(version.start, message));
    }
    if let Some(gravity) = root.get("gravity") {
        return Err(Fault::new(gravity.start, "unknown key `gravity`; set it in physics.toml, or in an `action`"));
    }
    Keys::read(root, assets, |keys| {
        ["version", "entity", "joint", "action"].into_iter().for_each(|key| _ = keys.node(key))
    })?;
    let list = |name| match root.get(name) {
        None | Some(Node { value: Value::Null, .. }) => Ok(&[][..]),
        Some(Node { value: Value::List(items, _), .. }) => match items.get(limits::ENTITIES) {
            None => Ok(&items[..]),
            Some(extra) => {
                Err(Fault::new(extra.start, format!("`{name}` has more than the limit of {}", limits::ENTITIES)))
            }
        },
        Some(other) => {
            let message = format!("`{name}` must be a list of tables, such as [[{name}]], not {}", other.describe());
            Err(Fault::new(other.start, message))
        }
    };
    Ok(Lists { entities: list("entity")?, joints: list("joint")?, actions: list("action")? })
}

/// Reads each table of a list, with its number from 1.
fn each<T>(
    tables: &[Node],
    what: &str,
    mut read: impl FnMut(usize, &Node) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let read = |(number, table)| read(number, table).map_err(|fault| fault.within(label(what, number, table)));
    (1..).zip(tables).map(read).collect()
}

fn label(what: &str, number: usize, table: &Node) -> String {
    let text = |key| table.get(key).and_then(Node::text).map(quoted);
    match (text("name"), text("entity")) {
        (Some(name), _) => format!("{what} {name}"),
        (None, Some(target)) => format!("{what} #{number}, on {target}"),
        (None, None) => format!("{what} #{number}"),
    }
}

fn index<'a>(
    names: impl Iterator<Item = &'a str>,
    tables: &[Node],
    what: &str,
    text: &str,
) -> Result<Index<'a>, Fault> {
    let at = |i: usize| tables[i].get("name").unwrap_or(&tables[i]).start;
    let mut index = HashMap::with_capacity(tables.len());
    for (i, name) in names.enumerate() {
        if let Some(first) = index.insert(name, i) {
            let line = document::line_at(text, at(first));
            return Err(Fault::new(at(i), format!("the {what} name {} is already used on line {line}", quoted(name))));
        }
    }
    Ok(index)
}

fn find(name: &str, node: &Node, entities: &Index) -> Result<usize, Fault> {
    entities.get(name).copied().ok_or_else(|| unknown(name, node, "entity", entities.keys().copied()))
}

fn unknown<'a>(name: &str, node: &Node, what: &str, known: impl Iterator<Item = &'a str>) -> Fault {
    let mut known: Vec<&str> = known.collect();
    known.sort_unstable();
    Fault::new(node.start, no_such(what, name, known))
}

/// Each entity's parent, if they make no cycle and none is too deep.
fn parents(entities: &[EntitySpec], tables: &[Node], index: &Index) -> Result<Vec<Option<usize>>, Fault> {
    let node = |i: usize| tables[i].get("parent").unwrap_or(&tables[i]);
    let parents = each(tables, "entity", |number, _| {
        entities[number - 1].parent.as_ref().map(|parent| find(parent, node(number - 1), index)).transpose()
    })?;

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
                return Err(Fault::new(node(i).start, message).within(label("entity", i + 1, &tables[i])));
            }
        }
    }
    Ok(parents)
}

/// Refuses a name that nothing ever has. Whether it is there at the action's step shows only in the run.
fn check_targets(actions: &[Node], entities: &Index, joints: &Index) -> Result<(), Fault> {
    let given: HashSet<(Kind, &str)> = actions.iter().flat_map(action::names_given).collect();
    let mut known = given.clone();
    known.extend(entities.keys().map(|name| (Kind::Entity, *name)));
    known.extend(joints.keys().map(|name| (Kind::Joint, *name)));
    let is_known =
        |kind: Kind, name: &str| known.contains(&(kind, name)) || given.contains(&(kind, action::stem(name)));
    let check = |_, table: &Node| match action::names_used(table).find(|&(kind, name, _)| !is_known(kind, name)) {
        None => Ok(()),
        Some((Kind::Entity, name, node)) if known.contains(&(Kind::Joint, name)) => {
            Err(Fault::new(node.start, format!("{} is a joint; name it with the key `joint`", quoted(name))))
        }
        Some((kind, name, node)) => {
            let others = known.iter().filter(|other| other.0 == kind).map(|other| other.1);
            Err(unknown(name, node, kind.word(), others))
        }
    };
    each(actions, "action", check).map(drop)
}
