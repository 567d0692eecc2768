//! Adds the pieces of each instance to the scene, with their overrides applied.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use topple_physics::Transform;

use super::overrides::Overrides;
use super::tables::{Lists, table_label};
use crate::assets::Assets;
use crate::document::{Node, TextError};
use crate::error::quoted;
use crate::instance::piece_name;
use crate::kind::{Kind, PerKind};
use crate::prefab::{PrefabData, WorldSpaceValues, changes_directions};
use crate::schema::{EntitySpec, JointSpec};
use crate::{Error, Model, limits};

/// Loads the prefab at a path.
pub(crate) type LoadPrefab<'a> = &'a mut dyn FnMut(&Path, &mut Assets) -> Result<Arc<PrefabData>, Error>;

/// One instance or ragdoll in a loaded scene.
pub(crate) struct LoadedInstance {
    /// The index of the root entity, which has the `instance` or `ragdoll` key.
    pub root: usize,
    pub prefab: Arc<PrefabData>,
    /// The world transform of the root entity.
    pub root_transform: Transform,
    /// One slot for each entity and each joint of the prefab.
    pub slots: PerKind<Vec<PieceSlot>>,
    /// The name of each entity and each joint of the prefab in this scene, after overrides.
    names: PerKind<Vec<String>>,
}

/// Where one piece of an instance is found in the scene.
#[derive(Clone, Copy, Default)]
pub(crate) struct PieceSlot {
    /// The piece's index among the scene's entities or joints. `None` if the piece is removed.
    pub index: Option<usize>,
    /// The index of the piece's `[[override]]` table, if it has one.
    pub override_index: Option<usize>,
}

/// Loads the prefab that the `instance` key of `table` refers to. An error points at that key.
pub(super) fn load_instance_key(
    path: &Path,
    table: &Node,
    assets: &mut Assets,
    load_prefab: LoadPrefab,
) -> Result<Arc<PrefabData>, TextError> {
    let offset = table.get("instance").unwrap_or(table).start;
    load_prefab(path, assets).map_err(|error| TextError::new(offset, format!("instance {error}")))
}

/// Expands the instances of one scene file into entities and joints.
pub(super) struct InstanceExpander<'a> {
    lists: &'a Lists<'a>,
    pub overrides: Overrides,
    pub instances: Vec<LoadedInstance>,
    /// How many entities and joints the scene has with the instances so far, before any are removed.
    counts: PerKind<usize>,
}

impl<'a> InstanceExpander<'a> {
    /// Loads the prefabs that `entities` instantiate, and finds the override of each piece.
    pub fn new(
        lists: &'a Lists,
        entities: &mut [EntitySpec],
        assets: &mut Assets,
        load_prefab: LoadPrefab,
    ) -> Result<Self, TextError> {
        let overrides = Overrides::read(lists.overrides, assets)?;
        let counts = PerKind { entities: entities.len(), joints: lists.joints.len() };
        let mut expander = Self { lists, overrides, instances: Vec::new(), counts };
        for (index, spec) in entities.iter_mut().enumerate() {
            let result = expander.load_instance(index, spec, assets, load_prefab);
            result.map_err(|error| error.context(table_label("entity", index + 1, &lists.entities[index])))?;
        }
        Ok(expander)
    }

    /// Records an instance if the entity `spec`, whose index is `root`, has an `instance` or `ragdoll` key.
    fn load_instance(
        &mut self,
        root: usize,
        spec: &mut EntitySpec,
        assets: &mut Assets,
        load_prefab: LoadPrefab,
    ) -> Result<(), TextError> {
        let table = &self.lists.entities[root];
        let prefab = match &spec.instance {
            Some(instance) => Some(load_instance_key(instance.path(), table, assets, load_prefab)?),
            None => spec.ragdoll_prefab(),
        };
        let Some(prefab) = prefab else { return Ok(()) };

        self.counts.entities += prefab.entities.len();
        self.counts.joints += prefab.joints.len();
        if self.counts.entities.max(self.counts.joints) > limits::ENTITIES {
            let message = format!("its pieces take the scene past the limit of {} entities", limits::ENTITIES);
            return Err(TextError::new(table.start, message));
        }
        if let Some(instance) = &spec.instance
            && prefab.is_missing
            && spec.mesh.is_none()
        {
            // The stand-in is drawn. It is not saved, because the entity has no `mesh`.
            spec.model = Some(Model::stand_in(instance.path(), None));
        }

        let mut slots: PerKind<Vec<PieceSlot>> = PerKind::default();
        for kind in Kind::ALL {
            for local_name in prefab.local_names(kind) {
                let name = piece_name(&spec.name, local_name);
                if name.len() > limits::NAME_BYTES {
                    let limit = limits::NAME_BYTES;
                    let message =
                        format!("the name of its piece {} is past the limit of {limit} bytes", quoted(local_name));
                    return Err(TextError::new(table.start, message));
                }
                slots[kind].push(PieceSlot { index: None, override_index: self.overrides.mark_used(kind, name) });
            }
        }
        let mut names = prefab.piece_names(&spec.name);
        for kind in Kind::ALL {
            for (name, slot) in names[kind].iter_mut().zip(&slots[kind]) {
                if let Some(new_name) =
                    slot.override_index.and_then(|index| self.lists.overrides[index].get("name")?.text())
                {
                    *name = new_name.into();
                }
            }
        }
        self.instances.push(LoadedInstance { root, prefab, root_transform: Transform::IDENTITY, slots, names });
        Ok(())
    }

    /// Calls `apply` with the keys of the piece's override, if it has one. Returns false if the piece is removed.
    fn apply_override(
        &self,
        slot: PieceSlot,
        apply: impl FnOnce(&Node) -> Result<(), TextError>,
    ) -> Result<bool, TextError> {
        let Some(index) = slot.override_index else { return Ok(true) };
        let Some(keys) = &self.overrides.list[index].keys else { return Ok(false) };
        apply(keys).map_err(|error| error.context(table_label("override", index + 1, &self.lists.overrides[index])))?;
        Ok(true)
    }

    /// The table that errors about a piece point at: its override, or else the root entity of its instance.
    fn source_table(&self, instance: &LoadedInstance, slot: PieceSlot) -> &'a Node {
        slot.override_index.map_or(&self.lists.entities[instance.root], |index| &self.lists.overrides[index])
    }

    /// One entity of an instance with its override applied. `None` if the override removes it.
    fn build_entity(
        &self,
        instance: &LoadedInstance,
        piece: usize,
        root_name: &str,
        assets: &mut Assets,
    ) -> Result<Option<EntitySpec>, TextError> {
        let mut spec =
            instance.prefab.entity(piece, root_name, &instance.names.entities).transformed(&instance.root_transform);
        let is_kept = self.apply_override(instance.slots.entities[piece], |keys| {
            spec.read(keys, assets)?;
            spec.validate(keys)
        })?;
        Ok(is_kept.then_some(spec))
    }

    /// Appends the entities of every instance to `entities`, and the source table of each to `tables`.
    ///
    /// A piece that is removed takes its descendants with it.
    pub fn add_entities(
        &mut self,
        entities: &mut Vec<EntitySpec>,
        tables: &mut Vec<&'a Node>,
        assets: &mut Assets,
    ) -> Result<(), TextError> {
        for instance_index in 0..self.instances.len() {
            let instance = &self.instances[instance_index];
            let mut specs = Vec::with_capacity(instance.names.entities.len());
            for piece in 0..instance.names.entities.len() {
                specs.push(self.build_entity(instance, piece, &entities[instance.root].name, assets)?);
            }
            remove_descendants(&mut specs, &instance.names.entities);

            for (piece, spec) in specs.into_iter().enumerate() {
                let Some(spec) = spec else { continue };
                let instance = &self.instances[instance_index];
                tables.push(self.source_table(instance, instance.slots.entities[piece]));
                self.instances[instance_index].slots.entities[piece].index = Some(entities.len());
                entities.push(spec);
            }
        }
        Ok(())
    }

    /// Records the world transform of each instance, and rebuilds the entities of those that are rotated or mirrored.
    ///
    /// Their world-space values depend on that transform, which is not known until all the parents are resolved.
    pub fn apply_root_transforms(
        &mut self,
        world_transforms: &[Transform],
        entities: &mut [EntitySpec],
        assets: &mut Assets,
    ) -> Result<(), TextError> {
        for instance in &mut self.instances {
            instance.root_transform = world_transforms[instance.root];
        }
        for instance in self.instances.iter().filter(|instance| changes_directions(&instance.root_transform)) {
            for (piece, slot) in instance.slots.entities.iter().enumerate() {
                if let Some(index) = slot.index
                    && let Some(spec) = self.build_entity(instance, piece, &entities[instance.root].name, assets)?
                {
                    entities[index] = spec;
                }
            }
        }
        Ok(())
    }

    /// Appends the joints of every instance to `joints`, and the source table of each to `tables`.
    ///
    /// A joint is skipped if it is removed, or is still attached to an entity that is removed.
    pub fn add_joints(
        &mut self,
        entities: &[EntitySpec],
        joints: &mut Vec<JointSpec>,
        tables: &mut Vec<&'a Node>,
        assets: &mut Assets,
    ) -> Result<(), TextError> {
        for instance_index in 0..self.instances.len() {
            for piece in 0..self.instances[instance_index].slots.joints.len() {
                let instance = &self.instances[instance_index];
                let LoadedInstance { root, prefab, root_transform, slots, names } = instance;
                let mut spec = prefab.joint(piece, &entities[*root].name, root_transform, names);
                let is_kept = self.apply_override(slots.joints[piece], |keys| {
                    spec.read(keys, assets)?;
                    spec.validate(keys)
                })?;

                // The override may have attached the joint to other entities.
                let is_attached =
                    |end: usize| names.entities[end] == spec.a || Some(&names.entities[end]) == spec.b.as_ref();
                let is_lost = |end: usize| slots.entities[end].index.is_none() && is_attached(end);
                let ends = prefab.joint_ends[piece];
                let joins_entities = prefab.joints[piece].end_kind() == Kind::Entity;
                if !is_kept || (joins_entities && (is_lost(ends.a) || ends.b.is_some_and(is_lost))) {
                    continue;
                }
                tables.push(self.source_table(instance, slots.joints[piece]));
                self.instances[instance_index].slots.joints[piece].index = Some(joints.len());
                joints.push(spec);
            }
        }
        Ok(())
    }
}

/// Sets every descendant of a piece that is `None` to `None` too. `names` has the name of each piece.
fn remove_descendants(specs: &mut [Option<EntitySpec>], names: &[String]) {
    let mut pending: Vec<usize> = (0..specs.len()).filter(|&piece| specs[piece].is_none()).collect();
    if pending.is_empty() {
        return;
    }
    let mut children: HashMap<String, Vec<usize>> = HashMap::new();
    for (piece, spec) in specs.iter().enumerate() {
        if let Some(parent) = spec.as_ref().and_then(|spec| spec.parent.clone()) {
            children.entry(parent).or_default().push(piece);
        }
    }
    while let Some(piece) = pending.pop() {
        specs[piece] = None;
        pending.extend(children.remove(&names[piece]).unwrap_or_default());
    }
}
