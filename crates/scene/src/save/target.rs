//! What a saved scene must load as: a world's entities and joints, with the pieces of instances identified.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hecs::Entity;
use topple_physics::{Transform, limits};

use super::capture::{Captured, Identity};
use crate::assets::Assets;
use crate::contents::{Contents, LoadedInstance};
use crate::instance::piece_name;
use crate::kind::{Kind, PerKind};
use crate::prefab::{PrefabData, WorldSpaceValues, world_transforms};
use crate::prefab_cache::PrefabCache;
use crate::schema::{EntitySpec, JointSpec};
use crate::{Error, Instance};

/// For each entity and each joint of a file, its index in the [`SaveTarget`]. `None` if it no longer exists.
pub(super) type Matches = PerKind<Vec<Option<usize>>>;

/// For each entity and each joint of a file, the entity that was spawned from it. Empty if the scene was not spawned.
pub(super) type Spawned = PerKind<Vec<Option<Entity>>>;

/// The entities and joints that the saved file must give when it is loaded.
pub(super) struct SaveTarget {
    pub entities: Vec<EntitySpec>,
    pub joints: Vec<JointSpec>,
    /// Sorted by the index of the root entity.
    pub instances: Vec<TargetInstance>,
    /// The indices of the entities and joints that are pieces of an instance.
    pub pieces: PerKind<HashSet<usize>>,
}

/// One instance or ragdoll in the world that is being saved.
pub(super) struct TargetInstance {
    /// The index of the root entity.
    pub root: usize,
    pub prefab: Arc<PrefabData>,
    /// The world transform of the root entity.
    pub root_transform: Transform,
    /// For each piece of the prefab, its index in the [`SaveTarget`].
    pub slots: Matches,
}

/// The links between the entities and joints of a [`SaveTarget`], as indices into its entities.
struct Hierarchy {
    parents: Vec<Option<usize>>,
    /// Entity `a` of each joint. For a coupling, that of its joint `a`.
    joint_bodies: Vec<usize>,
}

/// For each old name, the index of the new entity or joint that was spawned from it, or else that has the same name.
fn match_list<'a>(
    old_names: impl Iterator<Item = &'a String>,
    spawned: &[Option<Entity>],
    new_names: impl Iterator<Item = &'a String>,
    identities: &[Identity],
) -> Vec<Option<usize>> {
    let by_entity: HashMap<Entity, usize> = identities.iter().map(|identity| identity.entity).zip(0..).collect();
    let entity_matches: Vec<Option<usize>> = spawned.iter().map(|entity| by_entity.get(&(*entity)?).copied()).collect();
    let taken: HashSet<&usize> = entity_matches.iter().flatten().collect();
    let mut free_names: HashMap<&String, usize> =
        new_names.zip(0..).filter(|(_, index)| !taken.contains(index)).collect();
    let find = |(index, name): (usize, &String)| {
        entity_matches.get(index).copied().flatten().or_else(|| free_names.remove(name))
    };
    old_names.enumerate().map(find).collect()
}

impl SaveTarget {
    /// Builds the target from a captured world, and matches the loaded scene `old` to it.
    pub fn new(
        captured: Captured,
        old: &Contents,
        spawned: &Spawned,
        prefabs: &mut PrefabCache,
        assets: &mut Assets,
    ) -> Result<(Self, Matches), Error> {
        let Captured { entities, joints, identities } = captured;
        let mut target = Self { entities, joints, instances: Vec::new(), pieces: PerKind::default() };
        let mut matches = target.matches(old, spawned, &identities);
        target.restore_instance_components(old, &matches, spawned, &identities.entities);

        let hierarchy = target.hierarchy();
        target.find_instances(&hierarchy, prefabs, assets)?;
        target.find_pieces(old, &matches, &identities, &hierarchy);
        target.rename_pieces();
        target.update_moved_instances(old, &matches);
        target.keep_missing_parents(old, &matches);
        target.keep_missing_ignores(old, &matches);
        target.keep_skipped_joints(old, &mut matches);
        Ok((target, matches))
    }

    fn matches(&self, old: &Contents, spawned: &Spawned, identities: &PerKind<Vec<Identity>>) -> Matches {
        let old_entities = old.entities.iter().map(|spec| &spec.name);
        let new_entities = self.entities.iter().map(|spec| &spec.name);
        let old_joints = old.joints.iter().map(|spec| &spec.name);
        let new_joints = self.joints.iter().map(|spec| &spec.name);
        PerKind {
            entities: match_list(old_entities, &spawned.entities, new_entities, &identities.entities),
            joints: match_list(old_joints, &spawned.joints, new_joints, &identities.joints),
        }
    }

    /// Matches a scene that has not been spawned.
    pub fn matches_by_name(&self, old: &Contents) -> Matches {
        self.matches(old, &PerKind::default(), &PerKind::default())
    }

    /// Each instance of `old` that still exists with the same prefab, and its index in `self.instances`.
    pub fn match_instances<'a>(&self, old: &'a Contents, matches: &Matches) -> Vec<(&'a LoadedInstance, usize)> {
        let with_index = |loaded: &'a LoadedInstance| {
            let index = self.instance_with_root(matches.entities[loaded.root]?)?;
            self.instances[index].prefab.is_same(&loaded.prefab).then_some((loaded, index))
        };
        old.instances.iter().filter_map(with_index).collect()
    }

    /// The new name of a piece that was missing in `old`. `None` if its instance has been deleted or unpacked.
    pub fn missing_piece_name(&self, old: &Contents, matches: &Matches, kind: Kind, name: &str) -> Option<String> {
        let old_root = *old.missing_pieces.get(&(kind, name.to_owned()))?;
        let root = matches.entities[old_root].filter(|&root| self.instance_with_root(root).is_some())?;
        let suffix = &name[old.entities[old_root].name.len()..];
        Some(format!("{}{suffix}", self.entities[root].name))
    }

    /// The index in `self.instances` of the instance whose root is the entity `root`.
    fn instance_with_root(&self, root: usize) -> Option<usize> {
        self.instances.binary_search_by_key(&root, |instance| instance.root).ok()
    }

    fn count(&self, kind: Kind) -> usize {
        match kind {
            Kind::Entity => self.entities.len(),
            Kind::Joint => self.joints.len(),
        }
    }

    pub fn name(&self, kind: Kind, index: usize) -> &String {
        match kind {
            Kind::Entity => &self.entities[index].name,
            Kind::Joint => &self.joints[index].name,
        }
    }

    fn hierarchy(&self) -> Hierarchy {
        let index: HashMap<&String, usize> = self.entities.iter().map(|spec| &spec.name).zip(0..).collect();
        let joints: HashMap<&String, &JointSpec> = self.joints.iter().map(|spec| (&spec.name, spec)).collect();
        let body_of = |spec: &JointSpec| match spec.end_kind() {
            Kind::Entity => index[&spec.a],
            Kind::Joint => index[&joints[&spec.a].a],
        };
        Hierarchy {
            parents: self.entities.iter().map(|spec| spec.parent.as_ref().map(|name| index[name])).collect(),
            joint_bodies: self.joints.iter().map(body_of).collect(),
        }
    }

    /// Gives an [`Instance`] back to each root entity that has lost it, as those from a physics save have.
    fn restore_instance_components(
        &mut self,
        old: &Contents,
        matches: &Matches,
        spawned: &Spawned,
        identities: &[Identity],
    ) {
        for (old_index, old_spec) in old.entities.iter().enumerate() {
            let Some(index) = matches.entities[old_index] else { continue };
            // Another entity that has taken the name of an instance does not become one.
            let is_same_entity =
                spawned.entities.get(old_index).is_none_or(|entity| *entity == Some(identities[index].entity));
            if is_same_entity && self.entities[index].instance.is_none() {
                self.entities[index].instance = old_spec.instance.clone();
            }
        }
    }

    /// Fills `self.instances`, with empty slots. An unpacked instance becomes an ordinary entity.
    fn find_instances(
        &mut self,
        hierarchy: &Hierarchy,
        prefabs: &mut PrefabCache,
        assets: &mut Assets,
    ) -> Result<(), Error> {
        let transforms = world_transforms(&self.entities, &hierarchy.parents);
        for (root, spec) in self.entities.iter_mut().enumerate() {
            let prefab = match &spec.instance {
                Some(instance) => Some(prefabs.get(instance.path(), assets)?),
                None => spec.ragdoll_prefab(),
            };
            let Some(prefab) = prefab else { continue };
            if spec.instance.as_ref().is_some_and(Instance::is_unpacked) && prefab.is_complete() {
                spec.instance = None;
                continue;
            }
            let slots =
                PerKind { entities: vec![None; prefab.entities.len()], joints: vec![None; prefab.joints.len()] };
            self.instances.push(TargetInstance { root, prefab, root_transform: transforms[root], slots });
        }
        Ok(())
    }

    /// Puts the entity or joint `index` into the slot of a piece.
    ///
    /// It does nothing if the slot is filled, or if `index` is already a piece or is the root of an instance.
    fn fill_slot(&mut self, instance: usize, kind: Kind, piece: usize, index: usize) {
        let slot = &mut self.instances[instance].slots[kind][piece];
        let is_root = kind == Kind::Entity && self.entities[index].instance.is_some();
        if slot.is_none() && !is_root && self.pieces[kind].insert(index) {
            *slot = Some(index);
        }
    }

    /// Fills the slots of every instance. The candidates for a piece are, in order of preference:
    ///
    /// 1. the entity or joint that matches the piece in `old`;
    /// 2. the one that is called `INSTANCE/PIECE`;
    /// 3. the one below the instance whose `Piece` component has the piece's name.
    fn find_pieces(
        &mut self,
        old: &Contents,
        matches: &Matches,
        identities: &PerKind<Vec<Identity>>,
        hierarchy: &Hierarchy,
    ) {
        if self.instances.is_empty() {
            return;
        }
        let matched_instances = self.match_instances(old, matches);
        for kind in Kind::ALL {
            for &(loaded, instance) in &matched_instances {
                for (piece, slot) in loaded.slots[kind].iter().enumerate() {
                    if let Some(index) = slot.index.and_then(|old_index| matches[kind][old_index]) {
                        self.fill_slot(instance, kind, piece, index);
                    }
                }
            }

            let by_name: HashMap<String, usize> =
                (0..self.count(kind)).map(|index| (self.name(kind, index).clone(), index)).collect();
            let by_component = self.index_piece_components(kind, &identities[kind], hierarchy);
            for instance in 0..self.instances.len() {
                let root = self.instances[instance].root;
                let prefab = Arc::clone(&self.instances[instance].prefab);
                for (piece, local_name) in prefab.local_names(kind).enumerate() {
                    if let Some(&index) = by_name.get(&piece_name(&self.entities[root].name, local_name)) {
                        self.fill_slot(instance, kind, piece, index);
                    }
                    if let Some(&index) = by_component.get(&(instance, local_name)) {
                        self.fill_slot(instance, kind, piece, index);
                    }
                }
            }
        }
    }

    /// Indexes the entities or joints with a `Piece` component, by the nearest instance above and the piece's name.
    fn index_piece_components<'a>(
        &self,
        kind: Kind,
        identities: &'a [Identity],
        hierarchy: &Hierarchy,
    ) -> HashMap<(usize, &'a str), usize> {
        let mut by_component = HashMap::new();
        for (index, identity) in identities.iter().enumerate() {
            let Some(piece) = &identity.piece else { continue };
            let start = match kind {
                Kind::Entity => hierarchy.parents[index],
                Kind::Joint => Some(hierarchy.joint_bodies[index]),
            };
            let mut ancestors = std::iter::successors(start, |&entity| hierarchy.parents[entity]).take(limits::DEPTH);
            if let Some(instance) = ancestors.find_map(|entity| self.instance_with_root(entity)) {
                by_component.entry((instance, piece.name())).or_insert(index);
            }
        }
        by_component
    }

    /// Renames the pieces of renamed instances, and updates the parents and joints that refer to them.
    fn rename_pieces(&mut self) {
        let entity_renames = self.piece_renames(Kind::Entity);
        let joint_renames = self.piece_renames(Kind::Joint);
        let rename = |renames: &HashMap<String, String>, name: &mut String| {
            if let Some(new_name) = renames.get(name) {
                name.clone_from(new_name);
            }
        };
        for spec in &mut self.entities {
            rename(&entity_renames, &mut spec.name);
            if let Some(parent) = &mut spec.parent {
                rename(&entity_renames, parent);
            }
            for ignored in spec.ignores.iter_mut().flatten() {
                rename(&entity_renames, ignored);
            }
        }
        for spec in &mut self.joints {
            rename(&joint_renames, &mut spec.name);
            let end_renames = if spec.end_kind() == Kind::Joint { &joint_renames } else { &entity_renames };
            rename(end_renames, &mut spec.a);
            if let Some(b) = &mut spec.b {
                rename(end_renames, b);
            }
        }
    }

    /// The new name, by the old, of each piece that is called `OTHER/PIECE` and can be called `INSTANCE/PIECE`.
    fn piece_renames(&self, kind: Kind) -> HashMap<String, String> {
        let mut renames = HashMap::new();
        let mut taken: HashSet<String> = (0..self.count(kind)).map(|index| self.name(kind, index).clone()).collect();
        for instance in &self.instances {
            for (local_name, slot) in instance.prefab.local_names(kind).zip(&instance.slots[kind]) {
                let Some(index) = *slot else { continue };
                let name = self.name(kind, index);
                let default_name = piece_name(&self.entities[instance.root].name, local_name);
                let has_default_form = name.strip_suffix(local_name).is_some_and(|prefix| prefix.ends_with('/'));
                if has_default_form && taken.insert(default_name.clone()) {
                    renames.insert(name.clone(), default_name);
                }
            }
        }
        renames
    }

    /// Moves the unedited world-space values of each instance that has moved.
    ///
    /// Moving the root in a world leaves its anchors and velocities unchanged. They must not be saved as overrides.
    fn update_moved_instances(&mut self, old: &Contents, matches: &Matches) {
        for (loaded, instance) in self.match_instances(old, matches) {
            let TargetInstance { prefab, root_transform: to, slots, .. } = &self.instances[instance];
            let from = &loaded.root_transform;
            if from == to {
                continue;
            }
            for (local, slot) in prefab.entities.iter().zip(&slots.entities) {
                if let Some(index) = *slot {
                    self.entities[index]
                        .update_unedited(local.clone().transformed(from), local.clone().transformed(to));
                }
            }
            for (piece, slot) in slots.joints.iter().enumerate() {
                if let Some(index) = *slot {
                    self.joints[index]
                        .update_unedited(prefab.placed_joint(piece, from), prefab.placed_joint(piece, to));
                }
            }
        }
    }

    /// Keeps each `parent` that refers to a missing piece, because a later export may bring the piece back.
    ///
    /// Loading attached the child to the instance's root. A child that has been moved elsewhere keeps its new parent.
    fn keep_missing_parents(&mut self, old: &Contents, matches: &Matches) {
        for (old_index, old_spec) in old.entities.iter().enumerate() {
            if let Some(old_name) = &old_spec.parent
                && let Some(name) = self.missing_piece_name(old, matches, Kind::Entity, old_name)
                && let Some(root) = old.parents[old_index].and_then(|old_root| matches.entities[old_root])
                && let Some(index) = matches.entities[old_index]
                && self.entities[index].parent.as_ref() == Some(&self.entities[root].name)
            {
                self.entities[index].parent = Some(name);
            }
        }
    }

    /// Keeps each name in `ignores` that refers to a missing piece, because a later export may bring the piece back.
    fn keep_missing_ignores(&mut self, old: &Contents, matches: &Matches) {
        for (old_spec, index) in old.entities.iter().zip(&matches.entities) {
            for (position, old_name) in old_spec.ignores.iter().flatten().enumerate() {
                if let Some(name) = self.missing_piece_name(old, matches, Kind::Entity, old_name)
                    && let Some(index) = *index
                    && let Some(names) = &mut self.entities[index].ignores
                {
                    names.insert(position.min(names.len()), name);
                }
            }
        }
    }

    /// Adds the joints that loading skipped for a missing piece, because a later export may bring the piece back.
    fn keep_skipped_joints(&mut self, old: &Contents, matches: &mut Matches) {
        if old.skipped_joints.is_empty() {
            return;
        }
        let old_indices: PerKind<HashMap<&String, usize>> = PerKind {
            entities: old.entities.iter().map(|spec| &spec.name).zip(0..).collect(),
            joints: old.joints.iter().map(|spec| &spec.name).zip(0..).collect(),
        };
        // The instance and the piece of each old joint that is a piece.
        let mut slots = HashMap::new();
        for (loaded, instance) in self.match_instances(old, matches) {
            for (piece, slot) in loaded.slots.joints.iter().enumerate() {
                if let Some(old_index) = slot.index {
                    slots.insert(old_index, (instance, piece));
                }
            }
        }
        let mut taken: HashSet<String> = self.joints.iter().map(|spec| spec.name.clone()).collect();
        // Couplings go last, since they may name the other skipped joints.
        let mut skipped = Vec::from_iter(old.skipped_joints.iter().copied());
        skipped.sort_unstable_by_key(|&old_index| (old.joints[old_index].end_kind() == Kind::Joint, old_index));
        for old_index in skipped {
            let old_spec = &old.joints[old_index];
            let kind = old_spec.end_kind();
            // The joint was never spawned, so a match by name is another joint that has taken its name.
            matches.joints[old_index] = None;
            let new_name = |name: &String| match old_indices[kind].get(name) {
                Some(&end) => Some(self.name(kind, matches[kind][end]?).clone()),
                None => self.missing_piece_name(old, matches, kind, name),
            };
            let Some(a) = new_name(&old_spec.a) else { continue };
            let b = old_spec.b.as_ref().and_then(new_name);
            if old_spec.b.is_some() && b.is_none() {
                continue;
            }

            let index = self.joints.len();
            self.joints.push(JointSpec::new(take_unique_name(&old_spec.name, &mut taken), a, b, old_spec.settings()));
            matches.joints[old_index] = Some(index);
            if let Some(&(instance, piece)) = slots.get(&old_index) {
                self.fill_slot(instance, Kind::Joint, piece, index);
            }
        }
    }
}

/// The first of `name`, `name 2`, `name 3` and so on that is not in `taken`. It is added to `taken`.
fn take_unique_name(name: &str, taken: &mut HashSet<String>) -> String {
    let mut candidate = name.to_owned();
    let mut number = 1;
    while !taken.insert(candidate.clone()) {
        number += 1;
        candidate = format!("{name} {number}");
    }
    candidate
}
