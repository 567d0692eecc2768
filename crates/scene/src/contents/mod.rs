//! Reads a parsed scene file into entities, joints and actions, and validates them.

mod instances;
mod overrides;
mod references;
mod tables;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use topple_physics::limits::DEPTH;

use crate::action::{self, Action, IntroducedNames};
use crate::assets::Assets;
use crate::document::{Node, TextError};
use crate::error::quoted;
use crate::kind::{Kind, PerKind};
use crate::prefab::{PrefabData, world_transforms};
use crate::schema::{EntitySpec, JointSpec};
use crate::{RagdollSource, Warning, files};
use instances::{InstanceExpander, LoadPrefab, load_instance_key};
pub(crate) use instances::{LoadedInstance, PieceSlot};
use overrides::{Override, Overrides};
use references::{References, Resolved};
use tables::{NameIndex, index_names, read_each, read_lists, table_label, unknown_name_error};

/// Everything in a scene file, validated. Every name that it refers to either exists or is in `missing_pieces`.
#[derive(Default)]
pub(crate) struct Contents {
    /// The file's `[[entity]]` tables in order, followed by the pieces of its instances.
    pub entities: Vec<EntitySpec>,
    /// The file's `[[joint]]` tables in order, followed by the pieces of its instances.
    pub joints: Vec<JointSpec>,
    /// How many `[[entity]]` and `[[joint]]` tables the file has.
    pub table_counts: PerKind<usize>,
    /// The index of each entity's parent. The child of a missing piece gets the root of that piece's instance.
    pub parents: Vec<Option<usize>>,
    pub actions: Arc<[Action]>,
    pub instances: Vec<LoadedInstance>,
    /// For each reference to a piece that its instance does not have, the index of the instance's root entity.
    pub missing_pieces: HashMap<(Kind, String), usize>,
    /// The indices of the joints that are not spawned, because they are attached to a missing piece.
    pub skipped_joints: HashSet<usize>,
    pub warnings: Vec<Warning>,
}

impl Contents {
    /// Reads the scene whose tree is `root` and whose source is `text`.
    pub fn read(root: &Node, text: &str, assets: &mut Assets, load_prefab: LoadPrefab) -> Result<Self, TextError> {
        let lists = read_lists(root, assets)?;
        let mut entities = read_entities(lists.entities, assets)?;
        let mut joints = read_joints(lists.joints, assets)?;
        let table_counts = PerKind { entities: entities.len(), joints: joints.len() };
        // For each entity and each joint, the table that errors about it point at.
        let mut entity_tables = Vec::from_iter(lists.entities);
        let mut joint_tables = Vec::from_iter(lists.joints);

        let mut expander = InstanceExpander::new(&lists, &mut entities, assets, load_prefab)?;
        expander.add_entities(&mut entities, &mut entity_tables, assets)?;
        let entity_names: Vec<String> = entities.iter().map(|spec| spec.name.clone()).collect();
        let entity_index = index_names(entity_names.iter().map(String::as_str), &entity_tables, "entity", text)?;
        let mut references = References::new(&entities, &expander.instances);
        let parents = resolve_parents(&entities, &entity_tables, &entity_index, &mut references)?;
        check_hierarchy(&entities, &entity_tables, &parents)?;
        check_ignores(&entities, &entity_tables, &entity_index, &mut references)?;

        if !expander.instances.is_empty() {
            expander.apply_root_transforms(&world_transforms(&entities, &parents), &mut entities, assets)?;
            expander.add_joints(&entities, &mut joints, &mut joint_tables, assets)?;
        }
        let joint_index = index_names(joints.iter().map(|spec| &*spec.name), &joint_tables, "joint", text)?;
        let mut skipped_joints = resolve_joint_ends(&joints, &joint_tables, &entity_index, &mut references)?;
        resolve_coupling_ends(&joints, &joint_tables, &joint_index, &mut references, &mut skipped_joints)?;
        check_unused_overrides(&expander.overrides, lists.overrides, &mut references)?;

        let actions = read_actions(lists.actions, assets, load_prefab)?;
        check_action_names(lists.actions, &PerKind { entities: entity_index, joints: joint_index }, &mut references)?;

        Ok(Self {
            entities,
            joints,
            table_counts,
            parents,
            actions: actions.into(),
            instances: expander.instances,
            missing_pieces: references.missing_pieces,
            skipped_joints,
            warnings: TextError::locate_all(references.warnings, text).map(Warning::new).collect(),
        })
    }

    /// Reads only the actions, to play them on a world that was not spawned from this scene.
    pub fn read_actions_only(root: &Node, assets: &mut Assets, load_prefab: LoadPrefab) -> Result<Self, TextError> {
        let lists = read_lists(root, assets)?;
        let actions = read_actions(lists.actions, assets, load_prefab)?;
        if actions.iter().any(Action::sets_ragdoll) {
            // A physics save holds no skins, so the entities' models and prefabs are loaded into `assets`.
            // Errors are ignored here, because an action that needs a missing model reports it.
            for table in lists.entities {
                let mut spec = EntitySpec::default();
                if spec.read(table, assets).is_ok()
                    && let Some(instance) = &spec.instance
                {
                    _ = load_prefab(instance.path(), assets);
                }
            }
        }
        Ok(Self { actions: actions.into(), ..Self::default() })
    }

    /// The joints that are not skipped, each with its index in `joints`.
    pub fn spawned_joints(&self) -> impl Iterator<Item = (usize, &JointSpec)> {
        self.joints.iter().enumerate().filter(|(index, _)| !self.skipped_joints.contains(index))
    }

    /// The scene as a prefab. Nested instances are flattened: their pieces become ordinary pieces of the prefab.
    pub fn to_prefab(&self, path: &Path) -> PrefabData {
        let mut entities = Vec::with_capacity(self.entities.len());
        for (spec, parent) in self.entities.iter().zip(&self.parents) {
            let parent = parent.map(|parent| self.entities[parent].name.clone());
            let ragdoll = spec.ragdoll.map(|ragdoll| RagdollSource { is_nested: true, ..ragdoll });
            entities.push(EntitySpec { parent, instance: None, ragdoll, ..spec.clone() });
        }
        let joints = self.spawned_joints().map(|(_, spec)| spec.clone()).collect();
        PrefabData::new(path, entities, joints)
    }
}

fn read_entities(tables: &[Node], assets: &mut Assets) -> Result<Vec<EntitySpec>, TextError> {
    read_each(tables, "entity", |number, table| {
        let mut spec = EntitySpec::named(format!("#{number}"));
        spec.read(table, assets)?;
        spec.validate(table)?;
        Ok(spec)
    })
}

fn read_joints(tables: &[Node], assets: &mut Assets) -> Result<Vec<JointSpec>, TextError> {
    read_each(tables, "joint", |number, table| {
        let spec = JointSpec::from_table(format!("joint #{number}"), table, assets)?;
        spec.validate(table)?;
        Ok(spec)
    })
}

/// Reads the actions, and loads the prefabs that they spawn.
fn read_actions(tables: &[Node], assets: &mut Assets, load_prefab: LoadPrefab) -> Result<Vec<Action>, TextError> {
    read_each(tables, "action", |_, table| {
        let mut action = Action::read(table, assets)?;
        if let Some(spawn) = action.spawn()
            && let Some(written_path) = spawn.get("instance").and_then(Node::text)
        {
            let path = files::resolve(&assets.folder, written_path);
            action.prefab = Some(load_instance_key(&path, spawn, assets, load_prefab)?);
        }
        Ok(action)
    })
}

/// The value that errors about an entity's parent point at.
fn parent_node(table: &Node) -> &Node {
    table.get("parent").unwrap_or(table)
}

/// The index of each entity's parent.
fn resolve_parents(
    entities: &[EntitySpec],
    tables: &[&Node],
    index: &NameIndex,
    references: &mut References,
) -> Result<Vec<Option<usize>>, TextError> {
    let mut parents = vec![None; entities.len()];
    for (i, (spec, &table)) in entities.iter().zip(tables).enumerate() {
        let Some(name) = &spec.parent else { continue };
        let resolved = references
            .resolve_entity(name, parent_node(table), index, "its child hangs from the instance itself")
            .map_err(|error| error.context(table_label("entity", i + 1, table)))?;
        parents[i] = match resolved {
            Resolved::Entity(parent) => Some(parent),
            Resolved::MissingPiece { root } => Some(root),
        };
    }
    Ok(parents)
}

/// Checks the names in each `ignores` that the file writes. Those that come from a prefab have been checked there.
fn check_ignores(
    entities: &[EntitySpec],
    tables: &[&Node],
    index: &NameIndex,
    references: &mut References,
) -> Result<(), TextError> {
    for (i, (spec, &table)) in entities.iter().zip(tables).enumerate() {
        let written = table.get("ignores").map_or(&[][..], Node::items);
        for (name, node) in spec.ignores.iter().flatten().zip(written) {
            if node.text() == Some(name.as_str()) {
                references
                    .resolve_entity(name, node, index, "it is left out of `ignores`")
                    .map_err(|error| error.context(table_label("entity", i + 1, table)))?;
            }
        }
    }
    Ok(())
}

/// Refuses a cycle of parents, and a hierarchy that is too deep. It visits each entity once.
fn check_hierarchy(entities: &[EntitySpec], tables: &[&Node], parents: &[Option<usize>]) -> Result<(), TextError> {
    const UNVISITED: usize = 0;
    const ON_PATH: usize = usize::MAX;
    /// The most entities of a cycle that its error lists.
    const MAX_LISTED: usize = 8;

    // For each entity, one of the two markers, or else 1 + the number of its ancestors.
    let mut levels = vec![UNVISITED; entities.len()];
    let mut path = Vec::new();
    for start in 0..entities.len() {
        let mut next = Some(start);
        while let Some(i) = next.filter(|&i| levels[i] == UNVISITED) {
            levels[i] = ON_PATH;
            path.push(i);
            next = parents[i];
        }
        if let Some(repeated) = next.filter(|&i| levels[i] == ON_PATH) {
            let cycle = path.iter().skip_while(|&&i| i != repeated).take(MAX_LISTED).chain([&repeated]);
            let names: Vec<String> = cycle.map(|&i| quoted(&entities[i].name)).collect();
            let message = format!("`parent` makes a cycle: {}", names.join(" → "));
            return Err(TextError::new(parent_node(tables[repeated]).start, message));
        }
        let ancestors_of_top = next.map_or(0, |i| levels[i]);
        for (ancestors, i) in (ancestors_of_top..).zip(path.drain(..).rev()) {
            levels[i] = ancestors + 1;
            if ancestors > DEPTH {
                let message = format!("the depth of its parents is past the limit of {DEPTH}");
                let error = TextError::new(parent_node(tables[i]).start, message);
                return Err(error.context(table_label("entity", i + 1, tables[i])));
            }
        }
    }
    Ok(())
}

/// Checks the entity names in every joint. Returns the indices of the joints that are attached to a missing piece.
fn resolve_joint_ends(
    joints: &[JointSpec],
    tables: &[&Node],
    index: &NameIndex,
    references: &mut References,
) -> Result<HashSet<usize>, TextError> {
    let mut skipped = HashSet::new();
    for (i, (spec, &table)) in joints.iter().zip(tables).enumerate() {
        if spec.end_kind() == Kind::Joint {
            continue;
        }
        for (key, name) in [("a", Some(&spec.a)), ("b", spec.b.as_ref())] {
            let Some(name) = name else { continue };
            let resolved = references
                .resolve_entity(name, table.get(key).unwrap_or(table), index, "its joint is left out")
                .map_err(|error| error.context(table_label("joint", i + 1, table)))?;
            if let Resolved::MissingPiece { .. } = resolved {
                skipped.insert(i);
            }
        }
    }
    Ok(skipped)
}

/// Checks the joint names in every coupling. Adds to `skipped` those that name a skipped joint or a missing piece.
fn resolve_coupling_ends(
    joints: &[JointSpec],
    tables: &[&Node],
    index: &NameIndex,
    references: &mut References,
    skipped: &mut HashSet<usize>,
) -> Result<(), TextError> {
    for (i, (spec, &table)) in joints.iter().zip(tables).enumerate() {
        if spec.end_kind() != Kind::Joint {
            continue;
        }
        let in_table = |error: TextError| error.context(table_label("joint", i + 1, table));
        for (key, name) in ["a", "b"].into_iter().zip(std::iter::once(&spec.a).chain(&spec.b)) {
            let node = table.get(key).unwrap_or(table);
            let is_there = match index.get(name.as_str()) {
                Some(&end) if joints[end].settings().kind.can_be_coupled() => !skipped.contains(&end),
                Some(_) => {
                    let message = format!("`{key}` must name a hinge or a slider, and {} is neither", quoted(name));
                    return Err(in_table(TextError::new(node.start, message)));
                }
                None if references
                    .record_missing_piece(Kind::Joint, name, node, "its coupling is left out")
                    .is_some() =>
                {
                    false
                }
                None => return Err(in_table(unknown_name_error(name, node, "joint", index.keys().copied()))),
            };
            if !is_there {
                skipped.insert(i);
            }
        }
    }
    Ok(())
}

/// An override of a missing piece gives a warning. An override of anything that is not in an instance is an error.
fn check_unused_overrides(
    overrides: &Overrides,
    tables: &[Node],
    references: &mut References,
) -> Result<(), TextError> {
    for (Override { kind, target, is_used, .. }, table) in overrides.list.iter().zip(tables) {
        if *is_used {
            continue;
        }
        let node = table.get(kind.key()).unwrap_or(table);
        if references.record_missing_piece(*kind, target, node, "its override is not used").is_none() {
            let message = format!(
                "an override is for a piece of an instance, named as `INSTANCE/PIECE`, and {} is none",
                quoted(target)
            );
            return Err(TextError::new(node.start, message));
        }
    }
    Ok(())
}

/// Refuses an action that refers to a name which neither the scene nor any action introduces.
///
/// Whether the name exists at the action's step is checked when the action runs.
fn check_action_names(
    actions: &[Node],
    indices: &PerKind<NameIndex>,
    references: &mut References,
) -> Result<(), TextError> {
    let introduced = IntroducedNames::new(actions.iter());
    let is_known = |kind: Kind, name: &str| indices[kind].contains_key(name) || introduced.contains(kind, name);
    read_each(actions, "action", |_, table| {
        for action::NameReference { kind, name, node, may_be_joint } in action::referenced_names(table) {
            if is_known(kind, name) || (may_be_joint && is_known(Kind::Joint, name)) {
                continue;
            }
            if kind == Kind::Entity && is_known(Kind::Joint, name) {
                let message = format!("{} is a joint; name it with the key `joint`", quoted(name));
                return Err(TextError::new(node.start, message));
            }
            if references.record_missing_piece(kind, name, node, "its action will fail").is_none() {
                let known = indices[kind].keys().copied().chain(introduced.names(kind));
                return Err(unknown_name_error(name, node, kind.key(), known));
            }
        }
        Ok(())
    })?;
    Ok(())
}
