//! Edits that change which entities there are, and how they hang together.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use hecs::{Entity, World};
use topple_physics::{Joint, Name, Parent, Transform, world_transform};
use topple_scene::{Instance, Model, Piece};

use super::Session;
use super::record::{CopyOf, Record, Snapshot};

/// What the panels call an entity.
pub(crate) fn label(world: &World, entity: Entity) -> String {
    match world.get::<&Name>(entity) {
        Ok(name) => name.0.replace(char::is_control, " "),
        Err(_) => format!("entity {}", entity.id()),
    }
}

/// What the piece's instance was called when it named the piece. `None` if the piece has been given a name of its own.
pub(crate) fn instance_in<'a>(name: &'a str, piece: &Piece) -> Option<&'a str> {
    name.strip_suffix(piece.name())?.strip_suffix('/')
}

/// Hands out names that no entity has.
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number tried for each stem, which keeps a thousand copies linear.
    tried: HashMap<String, u32>,
}

impl Names {
    pub fn of(world: &World) -> Self {
        Self { taken: world.query::<&Name>().iter().map(|name| name.0.clone()).collect(), tried: HashMap::new() }
    }

    /// `crate` if that is free, else `crate_2`, `crate_3` and so on.
    pub fn like(&mut self, wanted: &str) -> Name {
        let numbered = wanted.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
        let stem = numbered.map_or(wanted, |(stem, _)| stem);
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.tried.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        Name(name)
    }
}

impl Session {
    /// `roots` and all their descendants.
    pub fn family(&self, roots: &[Entity]) -> HashSet<Entity> {
        if roots.is_empty() {
            return HashSet::new();
        }
        let mut children: HashMap<Entity, Vec<Entity>> = HashMap::new();
        for (child, parent) in self.world.query::<(Entity, &Parent)>().iter() {
            children.entry(parent.0).or_default().push(child);
        }
        let (mut family, mut waiting) = (HashSet::new(), roots.to_vec());
        while let Some(entity) = waiting.pop() {
            family.insert(entity);
            waiting.extend(children.remove(&entity).unwrap_or_default());
        }
        family
    }

    pub(super) fn joints(&self) -> Vec<(Entity, Joint)> {
        self.world.query::<(Entity, &Joint)>().iter().map(|(entity, joint)| (entity, *joint)).collect()
    }

    /// With their children, and the joints that hold them.
    pub fn delete_selection(&mut self) {
        let mut doomed = self.family(&self.unlocked_selection());
        if doomed.is_empty() && !self.selection.is_empty() {
            return self.say("That is locked");
        }
        let loose = |joint: &Joint| doomed.contains(&joint.a) || joint.b.is_some_and(|b| doomed.contains(&b));
        let only_a_joint = |entity| !self.world.satisfies::<&Transform>(entity);
        let joints: Vec<_> =
            self.joints().into_iter().filter(|(entity, joint)| loose(joint) && only_a_joint(*entity)).collect();
        doomed.extend(joints.into_iter().map(|(entity, _)| entity));
        self.edit("Delete", |edit| {
            doomed.into_iter().for_each(|entity| edit.despawn(entity));
            Some(Vec::new())
        });
        self.end_gesture();
    }

    /// With their children, and the joints that hold nothing else; oldest first.
    pub(super) fn selection_as_records(&self) -> Vec<(Entity, Record)> {
        let family = self.family(&self.selection);
        let mut entities: Vec<_> = family.iter().copied().collect();
        entities.sort_unstable_by_key(|entity| entity.id());
        let inner = |joint: &Joint| family.contains(&joint.a) && joint.b.is_none_or(|b| family.contains(&b));
        let joints = self.joints().into_iter().filter(|(entity, joint)| inner(joint) && !family.contains(entity));
        entities.extend(joints.map(|(entity, _)| entity));
        entities.into_iter().filter_map(|entity| Some((entity, Record::of(&self.world, entity)?))).collect()
    }

    /// Adds `originals` under free names, tied to one another as they are, and selects the copies of `selected`.
    /// A piece is named after the copy of its instance, and with no instance among them is an ordinary entity.
    pub(super) fn spawn_copies(
        &mut self,
        label: &'static str,
        mut originals: Vec<(Entity, Record)>,
        selected: Vec<Entity>,
    ) {
        let mut names = Names::of(&self.world);
        let mut renamed = HashMap::new();
        for (_, record) in originals.iter_mut().filter(|(_, record)| record.piece.is_none()) {
            let Some(name) = &mut record.name else { continue };
            let old = std::mem::replace(name, names.like(&name.0));
            renamed.insert(old.0, name.0.clone());
        }
        for (_, record) in &mut originals {
            let (Some(name), Some(piece)) = (&mut record.name, &record.piece) else { continue };
            let instance = instance_in(&name.0, piece).map(|old| renamed.get(old));
            *name = names.like(&instance.flatten().map_or(name.0.clone(), |new| format!("{new}/{}", piece.name())));
            record.piece.take_if(|_| renamed.is_empty() || instance == Some(None));
        }
        self.edit(label, |edit| {
            let mut copies = HashMap::new();
            for (original, record) in originals {
                copies.insert(original, edit.spawn(&record));
            }
            let copy = |entity| copies.get(&entity).copied().unwrap_or(entity);
            copies.values().for_each(|&entity| edit.change(entity, |record| record.map_entities(copy)));
            Some(selected.into_iter().map(copy).collect())
        });
        self.end_gesture();
    }

    /// Adds all of another world, and selects what has no parent.
    pub(super) fn spawn_world(&mut self, label: &'static str, world: &World) {
        let mut records = Vec::from_iter(Snapshot::of(world).0);
        records.sort_unstable_by_key(|(entity, _)| entity.id());
        let tops = records.iter().filter(|(_, record)| record.transform.is_some() && record.parent.is_none());
        let tops = tops.map(|&(entity, _)| entity).collect();
        self.spawn_copies(label, records, tops);
        self.note_models();
    }

    /// The selected instances that can be unpacked: not one whose file is missing.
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
                edit.change(entity, |record| record.instance.iter_mut().for_each(Instance::unpack));
            }
            None
        });
        self.end_gesture();
    }

    pub fn duplicate_selection(&mut self) {
        let mut originals = self.selection_as_records();
        originals.iter_mut().for_each(|(original, record)| _ = record.copy_of.get_or_insert(CopyOf(*original)));
        self.spawn_copies("Duplicate", originals, self.selection.clone());
    }

    /// Puts the selection under a new entity in its middle, and moves nothing.
    pub fn group_selection(&mut self) {
        let family = self.family(&self.selection);
        let top = |&entity: &Entity| {
            let parent = self.world.get::<&Parent>(entity).ok().map(|parent| parent.0);
            let pose = world_transform(&self.world, entity)?;
            parent.is_none_or(|parent| !family.contains(&parent)).then_some((entity, parent, pose))
        };
        let tops: Vec<_> = self.selection.iter().filter_map(top).collect();
        let Some(&(_, parent, _)) = tops.first() else { return };
        let parent = parent.filter(|_| tops.iter().all(|top| top.1 == parent));
        let outer = parent.and_then(|parent| world_transform(&self.world, parent)).unwrap_or(Transform::IDENTITY);
        let middle = tops.iter().map(|top| top.2.relative_to(&outer).position).sum::<Vec3>() / tops.len() as f32;
        let local = Transform::from_position((middle * 4.0).round() / 4.0);
        let name = Some(Names::of(&self.world).like("group"));
        self.edit("Group", |edit| {
            let group =
                edit.spawn(&Record { name, transform: Some(local), parent: parent.map(Parent), ..Record::default() });
            for (entity, old_parent, pose) in tops {
                edit.change(entity, |record| {
                    let mut transform = record.transform.filter(|_| old_parent == parent).unwrap_or(pose);
                    transform.position -= local.position;
                    (record.parent, record.transform) = (Some(Parent(group)), Some(transform));
                });
            }
            Some(vec![group])
        });
        self.end_gesture();
    }

    /// The children stay where they are in the world.
    pub fn reparent(&mut self, children: &[Entity], parent: Option<Entity>) {
        let frame = parent.map_or(Some(Transform::IDENTITY), |parent| world_transform(&self.world, parent));
        let outcome = match frame {
            _ if parent.is_some_and(|parent| self.family(children).contains(&parent)) => {
                Err("An entity cannot be a child of itself or of its own child")
            }
            frame => frame.ok_or("A parent needs a transform"),
        };
        let Some(frame) = self.report(outcome) else { return };
        self.edit("Change the parent", |edit| {
            for &child in children {
                let Some(pose) = world_transform(edit.world(), child) else { continue };
                edit.change(child, |record| {
                    if record.parent != parent.map(Parent) {
                        (record.parent, record.transform) = (parent.map(Parent), Some(pose.relative_to(&frame)));
                    }
                });
            }
            None
        });
        self.end_gesture();
    }

    pub fn rename(&mut self, entity: Entity, name: &str) {
        let name = name.trim();
        let taken =
            self.world.query::<(Entity, &Name)>().iter().any(|(other, known)| other != entity && known.0 == name);
        if taken || name.is_empty() {
            let error = if taken {
                format!("Another entity is already named {name:?}")
            } else {
                "A name cannot be empty".into()
            };
            self.report(Err::<(), _>(error));
            return;
        }
        let (old, mut names) = (label(&self.world, entity), Names::of(&self.world));
        let mut pieces = self.world.query::<(Entity, &Name, &Piece)>();
        let own = pieces.iter().filter(|(_, known, piece)| old != name && instance_in(&known.0, piece) == Some(&old));
        let own: Vec<_> =
            own.map(|(entity, _, piece)| (entity, names.like(&format!("{name}/{}", piece.name())))).collect();
        drop(pieces);
        self.edit("Rename", |edit| {
            own.into_iter().for_each(|(piece, name)| edit.change(piece, |record| record.name = Some(name)));
            edit.change(entity, |record| record.name = Some(Name::new(name)));
            None
        });
        self.end_gesture();
    }
}
