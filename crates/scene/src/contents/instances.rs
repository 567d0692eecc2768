//! Brings the pieces of each instance into the scene, with its overrides laid over them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use topple_physics::Transform;

use super::tables::{Lists, each, label};
use crate::action::Kind;
use crate::assets::Assets;
use crate::document::{Fault, Node, Value};
use crate::error::quoted;
use crate::instance::piece_name;
use crate::prefab::{InWorldSpace, Pieces};
use crate::schema::{EntitySpec, JointSpec, Keys};
use crate::{Error, Model, limits};

/// Gives the pieces of the file at a path.
pub(crate) type Open<'a> = &'a mut dyn FnMut(&Path, &mut Assets) -> Result<Arc<Pieces>, Error>;

/// One instance of a scene.
pub(crate) struct Placement {
    /// Its entity.
    pub root: usize,
    pub pieces: Arc<Pieces>,
    /// Where it is in the world.
    pub at: Transform,
    /// One for each of the pieces' entities, and for each of their joints.
    pub slots: [Vec<Slot>; 2],
    /// What those entities are called.
    names: Vec<String>,
}

/// What became of a piece.
#[derive(Clone, Copy, Default)]
pub(crate) struct Slot {
    /// Its place among the scene's entities or joints. `None` if it is removed.
    pub index: Option<usize>,
    /// Its place among the overrides.
    pub table: Option<usize>,
}

pub(super) struct Override {
    pub kind: Kind,
    pub target: String,
    /// The table, less the keys that are not the piece's own. `None` removes the piece.
    keys: Option<Node>,
    pub is_used: bool,
}

impl Override {
    fn read(table: &Node, assets: &mut Assets) -> Result<Self, Fault> {
        let [mut head, mut rest] = [table.clone(), table.clone()];
        for (node, is_head) in [(&mut head, true), (&mut rest, false)] {
            if let Value::Table(entries, _) = &mut node.value {
                entries.retain(|entry| ["entity", "joint", "remove"].contains(&&*entry.key) == is_head);
            }
        }
        let (mut targets, mut remove) = ([None, None], false);
        Keys::read(&head, assets, |keys| {
            targets = [Kind::Entity, Kind::Joint].map(|kind| Some((kind, keys.get(kind.word())?)));
            keys.key("remove", &mut remove);
        })?;
        let ([Some((kind, target)), None] | [None, Some((kind, target))]) = targets else {
            return Err(Fault::new(table.start, "it needs either `entity` or `joint`, to name a piece of an instance"));
        };
        if let Some(other) = rest.entries().first().filter(|_| remove) {
            return Err(Fault::new(other.key_start, format!("{} does not apply with `remove`", quoted(&other.key))));
        }
        if let Some(ragdoll) = rest.get("ragdoll") {
            return Err(Fault::new(ragdoll.start, "`ragdoll` cannot be overridden; override its bodies instead"));
        }
        // A slip must show even while the override matches nothing.
        if kind == Kind::Joint { JointSpec::try_keys(&rest, assets) } else { EntitySpec::try_keys(&rest, assets) }?;
        Ok(Self { kind, target, keys: (!remove).then_some(rest), is_used: false })
    }
}

pub(super) struct Instances<'a> {
    lists: &'a Lists<'a>,
    pub overrides: Vec<Override>,
    pub placements: Vec<Placement>,
}

/// The pieces that the `instance` of a table names.
pub(super) fn open_key(path: &Path, table: &Node, assets: &mut Assets, open: Open) -> Result<Arc<Pieces>, Fault> {
    open(path, assets)
        .map_err(|error| Fault::new(table.get("instance").unwrap_or(table).start, format!("instance {error}")))
}

impl<'a> Instances<'a> {
    /// Opens the files that the scene's own `entities` place, and finds each piece's override.
    pub fn open(lists: &'a Lists, entities: &mut [EntitySpec], assets: &mut Assets, open: Open) -> Result<Self, Fault> {
        let mut overrides = each(lists.overrides, "override", |_, table| Override::read(table, assets))?;
        let mut by_target = HashMap::new();
        for (index, (each, table)) in overrides.iter().zip(lists.overrides).enumerate() {
            if by_target.insert((each.kind, each.target.clone()), index).is_some() {
                return Err(Fault::new(table.start, format!("{} has an override already", quoted(&each.target))));
            }
        }

        let (mut placements, mut counts) = (Vec::new(), [entities.len(), lists.joints.len()]);
        each(lists.entities, "entity", |number, table| {
            let root = &mut entities[number - 1];
            let placed = root.instance.as_ref().map(|instance| open_key(instance.path(), table, assets, open));
            let Some(pieces) = placed.transpose()?.or_else(|| root.ragdoll_pieces()) else { return Ok(()) };
            counts = [counts[0] + pieces.entities.len(), counts[1] + pieces.joints.len()];
            if counts[0].max(counts[1]) > limits::ENTITIES {
                let message = format!("its pieces take the scene past the limit of {} entities", limits::ENTITIES);
                return Err(Fault::new(table.start, message));
            }
            if let Some(instance) = root.instance.as_ref().filter(|_| pieces.is_missing && root.mesh.is_none()) {
                // With no mesh beside it, a model is drawn and is not saved.
                root.model = Some(Model::stand_in(instance.path(), None));
            }
            let mut slot = |kind, piece: &str| {
                let name = piece_name(&root.name, piece);
                if name.len() > limits::NAME_BYTES {
                    let message = format!(
                        "the name of its piece {} is past the limit of {} bytes",
                        quoted(piece),
                        limits::NAME_BYTES
                    );
                    return Err(Fault::new(table.start, message));
                }
                let table = by_target.get(&(kind, name)).copied();
                table.into_iter().for_each(|index| overrides[index].is_used = true);
                Ok(Slot { index: None, table })
            };
            let slots = [
                pieces.entities.iter().map(|spec| slot(Kind::Entity, &spec.name)).collect::<Result<Vec<_>, _>>()?,
                pieces.joints.iter().map(|spec| slot(Kind::Joint, &spec.name)).collect::<Result<_, _>>()?,
            ];
            let mut names = pieces.names(&root.name);
            for (name, slot) in names.iter_mut().zip(&slots[0]) {
                if let Some(new) = slot.table.and_then(|index| lists.overrides[index].get("name")?.text()) {
                    *name = new.into();
                }
            }
            placements.push(Placement { root: number - 1, pieces, at: Transform::IDENTITY, slots, names });
            Ok(())
        })?;
        Ok(Self { lists, overrides, placements })
    }

    /// Lays a slot's override over a piece with `read`. False if it removes the piece.
    fn apply(&self, slot: Slot, read: impl FnOnce(&Node) -> Result<(), Fault>) -> Result<bool, Fault> {
        let Some(index) = slot.table else { return Ok(true) };
        let Some(keys) = &self.overrides[index].keys else { return Ok(false) };
        read(keys)
            .map(|()| true)
            .map_err(|fault| fault.within(label("override", index + 1, &self.lists.overrides[index])))
    }

    /// The table to blame for a piece.
    fn table(&self, placement: &Placement, slot: Slot) -> &'a Node {
        slot.table.map_or(&self.lists.entities[placement.root], |index| &self.lists.overrides[index])
    }

    fn entity(
        &self,
        placement: &Placement,
        piece: usize,
        root: &str,
        assets: &mut Assets,
    ) -> Result<Option<EntitySpec>, Fault> {
        let mut spec = placement.pieces.entity(piece, root, &placement.names).placed(&placement.at);
        let read = |keys: &Node| spec.read(keys, assets).and_then(|()| spec.validate(keys));
        Ok(self.apply(placement.slots[0][piece], read)?.then_some(spec))
    }

    /// Adds each piece that is not removed, nor below one that is.
    pub fn add_entities(
        &mut self,
        entities: &mut Vec<EntitySpec>,
        tables: &mut Vec<&'a Node>,
        assets: &mut Assets,
    ) -> Result<(), Fault> {
        for which in 0..self.placements.len() {
            let placement = &self.placements[which];
            let (root, count) = (&entities[placement.root].name, placement.names.len());
            let mut specs =
                (0..count).map(|piece| self.entity(placement, piece, root, assets)).collect::<Result<Vec<_>, _>>()?;

            let mut children: HashMap<String, Vec<usize>> = HashMap::new();
            let mut gone: Vec<usize> = (0..count).filter(|&piece| specs[piece].is_none()).collect();
            for (piece, spec) in specs.iter().enumerate().filter(|_| !gone.is_empty()) {
                if let Some(parent) = spec.as_ref().and_then(|spec| spec.parent.clone()) {
                    children.entry(parent).or_default().push(piece);
                }
            }
            while let Some(piece) = gone.pop() {
                specs[piece] = None;
                gone.extend(children.remove(&placement.names[piece]).unwrap_or_default());
            }

            for (piece, spec) in specs.into_iter().enumerate().filter_map(|(piece, spec)| Some((piece, spec?))) {
                tables.push(self.table(&self.placements[which], self.placements[which].slots[0][piece]));
                self.placements[which].slots[0][piece].index = Some(entities.len());
                entities.push(spec);
            }
        }
        Ok(())
    }

    /// Turns what the pieces have in world space, now that it is known where each entity is.
    pub fn place(
        &mut self,
        worlds: &[Transform],
        entities: &mut [EntitySpec],
        assets: &mut Assets,
    ) -> Result<(), Fault> {
        self.placements.iter_mut().for_each(|placement| placement.at = worlds[placement.root]);
        for placement in self.placements.iter().filter(|placement| placement.at.rotation != glam::Quat::IDENTITY) {
            for (piece, index) in
                placement.slots[0].iter().enumerate().filter_map(|(piece, slot)| Some((piece, slot.index?)))
            {
                if let Some(spec) = self.entity(placement, piece, &entities[placement.root].name, assets)? {
                    entities[index] = spec;
                }
            }
        }
        Ok(())
    }

    /// Adds each joint that is not removed, and has not lost an end.
    pub fn add_joints(
        &mut self,
        entities: &[EntitySpec],
        joints: &mut Vec<JointSpec>,
        tables: &mut Vec<&'a Node>,
        assets: &mut Assets,
    ) -> Result<(), Fault> {
        for which in 0..self.placements.len() {
            for piece in 0..self.placements[which].slots[1].len() {
                let placement @ Placement { pieces, names, slots, at, root } = &self.placements[which];
                let mut spec = pieces.joint(piece, &entities[*root].name, names).placed(at);
                let stays =
                    self.apply(slots[1][piece], |keys| spec.read(keys, assets).and_then(|()| spec.validate(keys)))?;
                let is_held = |end: usize| names[end] == spec.a || Some(&names[end]) == spec.b.as_ref();
                let (a, b) = pieces.ends[piece];
                if stays && ![Some(a), b].into_iter().flatten().any(|end| slots[0][end].index.is_none() && is_held(end))
                {
                    tables.push(self.table(placement, slots[1][piece]));
                    self.placements[which].slots[1][piece].index = Some(joints.len());
                    joints.push(spec);
                }
            }
        }
        Ok(())
    }
}
