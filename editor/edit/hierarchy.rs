//! Edits that add, remove, rename and reparent entities.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Joint, Name, Parent, Transform, world_transform};
use topple_scene::{Instance, Model, Piece};

use super::Session;
use super::record::{CopyOf, Record, Snapshot};

/// The name that the panels show for an entity.
pub(crate) fn label(world: &World, entity: Entity) -> String {
    match world.get::<&Name>(entity) {
        Ok(name) => name.0.replace(char::is_control, " "),
        Err(_) => format!("entity {}", entity.id()),
    }
}

/// The instance part of a piece's name: `door` in `door/knob`. `None` if the piece has been renamed.
pub(crate) fn instance_prefix<'a>(name: &'a str, piece: &Piece) -> Option<&'a str> {
    name.strip_suffix(piece.name())?.strip_suffix('/')
}

/// Generates entity names that are not in use.
pub(super) struct UniqueNames {
    taken: HashSet<String>,
    /// The last suffix tried for each stem, so that naming many copies takes linear time.
    last_number: HashMap<String, u32>,
}

impl UniqueNames {
    pub fn of(world: &World) -> Self {
        Self { taken: world.query::<&Name>().iter().map(|name| name.0.clone()).collect(), last_number: HashMap::new() }
    }

    /// Returns `wanted` if it is free, and otherwise numbers it: `crate_2`, `crate_3` and so on.
    pub fn unique(&mut self, wanted: &str) -> Name {
        let numbered = wanted.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
        let stem = numbered.map_or(wanted, |(stem, _)| stem);
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.last_number.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        Name(name)
    }
}

impl Session {
    /// `roots` and all their descendants.
    pub fn subtree(&self, roots: &[Entity]) -> HashSet<Entity> {
        if roots.is_empty() {
            return HashSet::new();
        }
        let mut children: HashMap<Entity, Vec<Entity>> = HashMap::new();
        for (child, parent) in self.world.query::<(Entity, &Parent)>().iter() {
            children.entry(parent.0).or_default().push(child);
        }
        let mut subtree = HashSet::new();
        let mut stack = roots.to_vec();
        while let Some(entity) = stack.pop() {
            subtree.insert(entity);
            stack.extend(children.remove(&entity).unwrap_or_default());
        }
        subtree
    }

    pub(super) fn joints(&self) -> Vec<(Entity, Joint)> {
        self.world.query::<(Entity, &Joint)>().iter().map(|(entity, joint)| (entity, *joint)).collect()
    }

    /// Deletes the unlocked selected entities, their descendants, and the joints attached to them.
    pub fn delete_selection(&mut self) {
        let mut deleted = self.subtree(&self.unlocked_selection());
        if deleted.is_empty() && !self.selection.is_empty() {
            return self.show_message("The selection is locked");
        }
        let loses_body = |joint: &Joint| deleted.contains(&joint.a) || joint.b.is_some_and(|b| deleted.contains(&b));
        let is_bare_joint = |entity| !self.world.satisfies::<&Transform>(entity);
        let joints: Vec<_> =
            self.joints().into_iter().filter(|(entity, joint)| loses_body(joint) && is_bare_joint(*entity)).collect();
        deleted.extend(joints.into_iter().map(|(entity, _)| entity));
        self.edit("Delete", |edit| {
            for entity in deleted {
                edit.despawn(entity);
            }
            Some(Vec::new())
        });
        self.end_gesture();
    }

    /// Copies of the selected entities and their descendants, oldest first, followed by the joints that connect only
    /// those.
    pub(super) fn selection_as_records(&self) -> Vec<(Entity, Record)> {
        let subtree = self.subtree(&self.selection);
        let mut entities: Vec<_> = subtree.iter().copied().collect();
        entities.sort_unstable_by_key(|entity| entity.id());
        let is_internal = |joint: &Joint| subtree.contains(&joint.a) && joint.b.is_none_or(|b| subtree.contains(&b));
        let joints =
            self.joints().into_iter().filter(|(entity, joint)| is_internal(joint) && !subtree.contains(entity));
        entities.extend(joints.map(|(entity, _)| entity));
        entities.into_iter().filter_map(|entity| Some((entity, Record::of(&self.world, entity)?))).collect()
    }

    /// Spawns copies of `originals` under unused names, keeps the references among them, and selects the copies of
    /// `selected`.
    ///
    /// A copied piece is named after the copy of its instance. Without its instance, it becomes an ordinary entity.
    pub(super) fn spawn_copies(
        &mut self,
        label: &'static str,
        mut originals: Vec<(Entity, Record)>,
        selected: Vec<Entity>,
    ) {
        let mut names = UniqueNames::of(&self.world);
        let mut renamed = HashMap::new();
        for (_, record) in originals.iter_mut().filter(|(_, record)| record.piece.is_none()) {
            let Some(name) = &mut record.name else { continue };
            let old = std::mem::replace(name, names.unique(&name.0));
            renamed.insert(old.0, name.0.clone());
        }
        for (_, record) in &mut originals {
            let (Some(name), Some(piece)) = (&mut record.name, &record.piece) else { continue };
            let instance = instance_prefix(&name.0, piece).map(|old| renamed.get(old));
            *name = names.unique(&instance.flatten().map_or(name.0.clone(), |new| format!("{new}/{}", piece.name())));
            if renamed.is_empty() || instance == Some(None) {
                record.piece = None;
            }
        }
        self.edit(label, |edit| {
            let mut copies = HashMap::new();
            for (original, record) in originals {
                copies.insert(original, edit.spawn(&record));
            }
            let copy = |entity| copies.get(&entity).copied().unwrap_or(entity);
            for &entity in copies.values() {
                edit.change(entity, |record| record.map_entities(copy));
            }
            Some(selected.into_iter().map(copy).collect())
        });
        self.end_gesture();
    }

    /// Copies every entity of `world` into the level, and selects the roots.
    pub(super) fn spawn_world(&mut self, label: &'static str, world: &World) {
        let mut records = Vec::from_iter(Snapshot::of(world).0);
        records.sort_unstable_by_key(|(entity, _)| entity.id());
        let roots = records.iter().filter(|(_, record)| record.transform.is_some() && record.parent.is_none());
        let roots = roots.map(|&(entity, _)| entity).collect();
        self.spawn_copies(label, records, roots);
        self.watch_models();
    }

    /// The selected instances that can be unpacked. An instance whose file is missing cannot.
    pub fn packed_selection(&self) -> Vec<Entity> {
        let is_packed = |&entity: &Entity| {
            self.world.get::<&Instance>(entity).is_ok_and(|instance| !instance.is_unpacked())
                && !self.world.get::<&Model>(entity).is_ok_and(|model| model.is_stand_in())
        };
        self.selection.iter().copied().filter(is_packed).collect()
    }

    pub fn unpack_selection(&mut self) {
        let instances = self.packed_selection();
        self.edit("Unpack", |edit| {
            for entity in instances {
                edit.change(entity, |record| {
                    if let Some(instance) = &mut record.instance {
                        instance.unpack();
                    }
                });
            }
            None
        });
        self.end_gesture();
    }

    pub fn duplicate_selection(&mut self) {
        let mut originals = self.selection_as_records();
        for (original, record) in &mut originals {
            record.copy_of.get_or_insert(CopyOf(*original));
        }
        self.spawn_copies("Duplicate", originals, self.selection.clone());
    }

    /// Puts the selection under a new parent at its centre. Nothing moves in the world.
    pub fn group_selection(&mut self) {
        let subtree = self.subtree(&self.selection);
        let as_root = |&entity: &Entity| {
            let parent = self.world.get::<&Parent>(entity).ok().map(|parent| parent.0);
            let pose = world_transform(&self.world, entity)?;
            parent.is_none_or(|parent| !subtree.contains(&parent)).then_some((entity, parent, pose))
        };
        let roots: Vec<_> = self.selection.iter().filter_map(as_root).collect();
        let Some(&(_, parent, _)) = roots.first() else { return };
        let has_one_parent = roots.iter().all(|&(_, other_parent, _)| other_parent == parent);
        let parent = if has_one_parent { parent } else { None };
        let parent_pose = parent.and_then(|parent| world_transform(&self.world, parent)).unwrap_or(Transform::IDENTITY);
        let center =
            roots.iter().map(|(_, _, pose)| pose.relative_to(&parent_pose).position).sum::<Vec3>() / roots.len() as f32;
        let local = Transform::from_position((center * 4.0).round() / 4.0);
        let name = Some(UniqueNames::of(&self.world).unique("group"));
        self.edit("Group", |edit| {
            let group =
                edit.spawn(&Record { name, transform: Some(local), parent: parent.map(Parent), ..Record::default() });
            for (entity, old_parent, pose) in roots {
                edit.change(entity, |record| {
                    let mut transform = if old_parent == parent { record.transform.unwrap_or(pose) } else { pose };
                    transform.position -= local.position;
                    record.parent = Some(Parent(group));
                    record.transform = Some(transform);
                });
            }
            Some(vec![group])
        });
        self.end_gesture();
    }

    /// Gives `children` a new parent, or none. They keep their world transforms.
    pub fn reparent(&mut self, children: &[Entity], parent: Option<Entity>) {
        let parent_pose = parent.map_or(Some(Transform::IDENTITY), |parent| world_transform(&self.world, parent));
        if parent.is_some_and(|parent| self.subtree(children).contains(&parent)) {
            return self.show_error("An entity cannot be a child of itself or of its own child");
        }
        let Some(parent_pose) = parent_pose else { return self.show_error("A parent needs a transform") };
        self.edit("Change the parent", |edit| {
            for &child in children {
                let Some(pose) = world_transform(edit.world(), child) else { continue };
                edit.change(child, |record| {
                    if record.parent != parent.map(Parent) {
                        record.parent = parent.map(Parent);
                        record.transform = Some(pose.relative_to(&parent_pose));
                    }
                });
            }
            None
        });
        self.end_gesture();
    }

    /// Renames an entity. If it is an instance, its pieces get the new prefix too.
    pub fn rename(&mut self, entity: Entity, name: &str) {
        let name = name.trim();
        let taken =
            self.world.query::<(Entity, &Name)>().iter().any(|(other, known)| other != entity && known.0 == name);
        if taken {
            return self.show_error(format!("Another entity is already named {name:?}"));
        }
        if name.is_empty() {
            return self.show_error("A name cannot be empty");
        }
        let old = label(&self.world, entity);
        let mut names = UniqueNames::of(&self.world);
        let mut pieces = self.world.query::<(Entity, &Name, &Piece)>();
        let renamed_pieces =
            pieces.iter().filter(|(_, known, piece)| old != name && instance_prefix(&known.0, piece) == Some(&old));
        let renamed_pieces: Vec<_> = renamed_pieces
            .map(|(entity, _, piece)| (entity, names.unique(&format!("{name}/{}", piece.name()))))
            .collect();
        drop(pieces);
        self.edit("Rename", |edit| {
            for (piece, name) in renamed_pieces {
                edit.change(piece, |record| record.name = Some(name));
            }
            edit.change(entity, |record| record.name = Some(Name::new(name)));
            None
        });
        self.end_gesture();
    }
}
