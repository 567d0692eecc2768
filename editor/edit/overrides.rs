//! Finding how a piece of an instance or a ragdoll differs from its file, and reverting that.

use std::collections::{HashMap, HashSet};

use hecs::{Entity, World};
use topple_physics::{Name, Transform};
use topple_scene::Piece;

use super::entities::{UniqueNames, instance_prefix, label};
use super::fields::{JOINT_TABLE, TABLE_NAMES, Value, all_values, copy_table, tables, write_rows};
use super::originals::PieceKey;
use super::parts::twin_of;
use super::record::Record;
use super::selection_drag::set_components;
use super::session::Session;

/// The fields that a run changes by itself.
const SIMULATED: [&str; 2] = ["velocity", "angular_velocity"];

/// One difference between a piece and its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Override {
    Name,
    /// It has another parent, and so another transform too.
    Parent,
    Position,
    Rotation,
    Scale,
    Color,
    Ignores,
    /// The component with this index among the tables is added, removed, or of another kind.
    Component(usize),
    Field {
        table: usize,
        key: &'static str,
        label: &'static str,
    },
}

impl Override {
    pub fn label(self) -> String {
        match self {
            Self::Name => "Name".to_owned(),
            Self::Parent => "Parent".to_owned(),
            Self::Position => "Position".to_owned(),
            Self::Rotation => "Rotation".to_owned(),
            Self::Scale => "Scale".to_owned(),
            Self::Color => "Colour".to_owned(),
            Self::Ignores => "Ignores".to_owned(),
            Self::Component(table) => TABLE_NAMES[table].to_owned(),
            Self::Field { table, label, .. } => format!("{}: {label}", TABLE_NAMES[table]),
        }
    }

    /// Gives `record` the value of `original`, whose name and references must be the level's.
    fn revert(self, record: &mut Record, original: &Record) {
        match (self, record.transform.as_mut().zip(original.transform)) {
            (Self::Name, _) => record.name.clone_from(&original.name),
            (Self::Parent, _) => {
                record.parent = original.parent;
                record.transform = original.transform;
            }
            (Self::Position, Some((own, original))) => own.position = original.position,
            (Self::Rotation, Some((own, original))) => own.rotation = original.rotation,
            (Self::Scale, Some((own, original))) => own.scale = original.scale,
            (Self::Position | Self::Rotation | Self::Scale, None) => {}
            (Self::Color, _) => record.color = original.color,
            (Self::Ignores, _) => record.ignores.clone_from(&original.ignores),
            (Self::Component(table), _) => {
                let own = record.joint;
                copy_table(table, original, record);
                if let Some((joint, own)) = record.joint.as_mut().zip(own) {
                    joint.a = own.a;
                    joint.b = own.b;
                }
            }
            (Self::Field { table, key, .. }, _) => {
                let values = all_values(original).swap_remove(table);
                if let Some((target, values)) = tables(record).swap_remove(table).zip(values) {
                    write_rows(target, &values, None, |row| row.key == key);
                }
            }
        }
    }
}

fn transform_overrides(own: Transform, original: Transform) -> impl Iterator<Item = Override> {
    let values = |transform: Transform| {
        [Value::Vector(transform.position), Value::Rotation(transform.rotation), Value::Vector(transform.scale)]
    };
    let pairs = values(own).into_iter().zip(values(original));
    let kinds = [Override::Position, Override::Rotation, Override::Scale];
    pairs.zip(kinds).filter(|((own, original), _)| !own.is_near(original)).map(|(_, kind)| kind)
}

/// The overrides of the components that have tables.
fn field_overrides(mut record: Record, original: &Record, in_run: bool) -> Vec<Override> {
    let mut found = Vec::new();
    let is_other_joint = record.joint.map(|joint| joint.kind) != original.joint.map(|joint| joint.kind);
    let values = all_values(&record).into_iter().zip(all_values(original));
    for (index, (table, values)) in tables(&mut record).into_iter().zip(values).enumerate() {
        match (table, values) {
            (None, (_, None)) => {}
            (Some(table), (Some(own), Some(original))) if !(index == JOINT_TABLE && is_other_joint) => {
                let mut pairs = own.iter().zip(&original);
                table.walk(&mut |row, _| {
                    let differs = pairs.next().is_some_and(|(own, original)| !own.is_near(original));
                    if differs && row.applies != Some(false) && !(in_run && SIMULATED.contains(&row.key)) {
                        found.push(Override::Field { table: index, key: row.key, label: row.label });
                    }
                });
            }
            _ => found.push(Override::Component(index)),
        }
    }
    found
}

/// The name that loading gives a piece of `root`.
fn default_name(world: &World, root: Entity, key: &PieceKey) -> String {
    format!("{}/{}", label(world, root), key.name)
}

/// Whether a piece cannot exist without an entity for which `is_one` holds: its parent, or an end of its joint.
fn needs_any(record: &Record, is_one: impl Fn(Entity) -> bool) -> bool {
    let ends = record.joint.into_iter().flat_map(|joint| [Some(joint.a), joint.b]);
    ends.chain([record.parent.map(|parent| parent.0)]).flatten().any(is_one)
}

/// A record of an original, with references to the level's `entities`. A missing parent is replaced by `root`.
fn in_level(original: &Record, entities: &HashMap<Entity, Entity>, root: Entity) -> Record {
    let mut record = original.clone();
    if let Some(ignores) = &mut record.ignores {
        ignores.0.retain(|other| entities.contains_key(other));
    }
    record.map_entities(|other| entities.get(&other).copied().unwrap_or(root));
    record
}

impl Session {
    /// How `entity` differs from its file, if it is a piece. What a run has done to it does not count.
    pub fn overrides(&self, entity: Entity) -> Vec<Override> {
        self.find_overrides(entity).unwrap_or_default()
    }

    fn find_overrides(&self, entity: Entity) -> Option<Vec<Override>> {
        let world = &self.world;
        let (root, original) = self.document.originals.of_piece(&self.document.scene, world, entity)?;
        let base = original.record(&PieceKey::of(world, entity)?)?;
        let record = Record::of(world, entity)?;
        let matches = |base: Entity, own: Entity| original.matches(base, world, root, own);

        let mut found = Vec::new();
        if record
            .name
            .as_ref()
            .zip(record.piece.as_ref())
            .is_some_and(|(name, piece)| instance_prefix(&name.0, piece).is_none())
        {
            found.push(Override::Name);
        }
        let placed = self.run.as_ref().and_then(|run| run.level.0.get(&entity)).unwrap_or(&record);
        if base.parent.zip(record.parent).is_some_and(|(base, own)| !matches(base.0, own.0)) {
            found.push(Override::Parent);
        } else if let Some((own, base)) = placed.transform.zip(base.transform) {
            found.extend(transform_overrides(own, base));
        }
        if record.color != base.color {
            found.push(Override::Color);
        }
        let [ignored, base_ignored] = [&record, base].map(|record| record.ignores.clone().unwrap_or_default().0);
        let is_added = |&own: &Entity| world.contains(own) && !base_ignored.iter().any(|&base| matches(base, own));
        if ignored.len() < base_ignored.len() || ignored.iter().any(is_added) {
            found.push(Override::Ignores);
        }
        found.extend(field_overrides(record, base, self.is_in_run()));
        Some(found)
    }

    /// `entity` with those of `overrides` reverted that it has.
    fn reverted(&self, entity: Entity, overrides: &[Override]) -> Option<(Entity, Record)> {
        let world = &self.world;
        let (root, original) = self.document.originals.of_piece(&self.document.scene, world, entity)?;
        let key = PieceKey::of(world, entity)?;
        let mut base = in_level(original.record(&key)?, &original.in_level(world, root), root);
        base.name = Some(UniqueNames::of(world).unique(&default_name(world, root, &key)));
        let mut record = Record::of(world, entity)?;
        for kind in self.overrides(entity).into_iter().filter(|kind| overrides.contains(kind)) {
            kind.revert(&mut record, &base);
        }
        Some((entity, record))
    }

    /// Takes `overrides` back from a piece. While parts are mirrored, its twin loses them too.
    pub fn revert(&mut self, entity: Entity, overrides: &[Override]) {
        let twin = twin_of(&self.world, entity).filter(|_| self.mirrors_parts);
        let pieces = std::iter::once(entity).chain(twin);
        let records = pieces.filter_map(|piece| self.reverted(piece, overrides)).collect();
        set_components(self, records);
    }

    /// The pieces that have been deleted from the instance or ragdoll `root`, without those that went with another.
    /// A run despawns pieces by itself, so none are listed in one.
    pub fn removed_pieces(&self, root: Entity) -> Vec<PieceKey> {
        let original = self.document.originals.of_root(&self.document.scene, &self.world, root);
        let Some(original) = original.filter(|_| !self.is_in_run()) else { return Vec::new() };
        let present = original.in_level(&self.world, root);
        let is_missing = |piece: Entity| !present.contains_key(&piece);
        let missing =
            original.records.0.iter().filter(|&(&piece, record)| is_missing(piece) && !needs_any(record, is_missing));
        // A piece that was dragged out of its instance has not been deleted.
        let is_elsewhere = |key: &PieceKey| {
            let name = default_name(&self.world, root, key);
            self.world.query::<&Name>().with::<&Piece>().iter().any(|other| other.0 == name)
        };
        missing.filter_map(|(piece, _)| original.keys.get(piece).cloned()).filter(|key| !is_elsewhere(key)).collect()
    }

    /// Spawns one of the [removed pieces](Self::removed_pieces) again, with the children and joints that went with it.
    pub fn restore_piece(&mut self, root: Entity, key: &PieceKey) {
        let Some(original) = self.document.originals.of_root(&self.document.scene, &self.world, root) else { return };
        let mut entities = original.in_level(&self.world, root);
        let mut names = UniqueNames::of(&self.world);
        self.edit("Restore", |edit| {
            edit.is_complete = true;
            let mut restored = HashSet::new();
            loop {
                let is_next = |&(piece, record): &(&Entity, &Record)| {
                    let is_wanted =
                        original.keys.get(piece) == Some(key) || needs_any(record, |other| restored.contains(&other));
                    is_wanted
                        && !entities.contains_key(piece)
                        && !needs_any(record, |other| !entities.contains_key(&other))
                };
                let next: Vec<Entity> = original.records.0.iter().filter(is_next).map(|(&piece, _)| piece).collect();
                if next.is_empty() {
                    break;
                }
                entities.extend(next.iter().map(|&piece| (piece, edit.spawn(&Record::default()))));
                restored.extend(next);
            }
            for piece in &restored {
                let mut record = in_level(&original.records.0[piece], &entities, root);
                record.name = Some(names.unique(&default_name(edit.world(), root, &original.keys[piece])));
                edit.change(entities[piece], |target| *target = record);
            }
            None
        });
    }
}
