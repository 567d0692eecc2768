//! Edits that change which entities there are, and how they hang together.

use std::collections::{HashMap, HashSet};

use hecs::{Entity, World};
use topple_physics::{Joint, Name, Parent, Transform, world_transform};

use super::Session;
use super::record::{CopyOf, Record};

/// What the panels call an entity.
pub(crate) fn label(world: &World, entity: Entity) -> String {
    match world.get::<&Name>(entity) {
        Ok(name) => name.0.replace(char::is_control, " "),
        Err(_) => format!("entity {}", entity.id()),
    }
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
        let mut doomed = self.family(&self.selection);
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

    /// With their children, and the joints that hold nothing else.
    pub fn duplicate_selection(&mut self) {
        let family = self.family(&self.selection);
        let mut originals: Vec<_> = family.iter().copied().collect();
        originals.sort_unstable_by_key(|entity| entity.id());
        let inner = |joint: &Joint| family.contains(&joint.a) && joint.b.is_none_or(|b| family.contains(&b));
        let joints = self.joints().into_iter().filter(|(entity, joint)| inner(joint) && !family.contains(entity));
        originals.extend(joints.map(|(entity, _)| entity));
        let (mut names, selection) = (Names::of(&self.world), self.selection.clone());
        self.edit("Duplicate", |edit| {
            let mut copies = HashMap::new();
            for &original in &originals {
                let mut record = Record::of(edit.world(), original)?;
                record.name = record.name.map(|name| names.like(&name.0));
                record.copy_of.get_or_insert(CopyOf(original));
                copies.insert(original, edit.spawn(&record));
            }
            let copy = |entity| copies.get(&entity).copied().unwrap_or(entity);
            for &entity in copies.values() {
                edit.change(entity, |record| {
                    record.parent = record.parent.map(|parent| Parent(copy(parent.0)));
                    if let Some(joint) = &mut record.joint {
                        (joint.a, joint.b) = (copy(joint.a), joint.b.map(copy));
                    }
                });
            }
            Some(selection.into_iter().map(copy).collect())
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
        self.edit("Rename", |edit| {
            edit.change(entity, |record| record.name = Some(Name::new(name)));
            None
        });
        self.end_gesture();
    }
}
