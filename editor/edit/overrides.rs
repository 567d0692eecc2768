//! Finding how a piece of an instance or a ragdoll differs from its file, and reverting that.

use hecs::{Entity, World};
use topple_physics::{Parent, Transform};
use topple_scene::Piece;

use super::entities::with_descendants;
use super::fields::{JOINT_TABLE, TABLE_NAMES, Value, all_values, copy_table, tables, write_rows};
use super::originals::Original;
use super::parts::twin_of;
use super::record::Record;
use super::selection_drag::set_components;
use super::session::Session;

/// The fields that a run changes by itself.
const SIMULATED: [&str; 2] = ["velocity", "angular_velocity"];

/// One difference between a piece and its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Override {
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

    /// Gives `record` the value of `original`, whose parent and ignored entities must be the level's.
    fn revert(self, record: &mut Record, original: &Record) {
        match (self, record.transform.as_mut().zip(original.transform)) {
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

fn is_piece(world: &World, entity: Entity, name: &str) -> bool {
    world.satisfies::<&Transform>(entity) && world.get::<&Piece>(entity).is_ok_and(|piece| piece.name() == name)
}

impl Session {
    fn original_of(&self, record: &Record) -> Option<(Entity, Original)> {
        self.document.originals.of(&self.document.scene, &self.world, record)
    }

    /// How `entity` differs from its file, if it is a piece. What a run has done to it does not count.
    pub fn overrides(&self, entity: Entity) -> Vec<Override> {
        let Some(record) = Record::of(&self.world, entity) else { return Vec::new() };
        let Some((root, original)) = self.original_of(&record) else { return Vec::new() };
        let mut found = Vec::new();
        let has_own_parent = |parent: Parent| match &original.parent {
            Some(name) => is_piece(&self.world, parent.0, name),
            None => parent.0 == root,
        };
        let placed = self.run.as_ref().and_then(|run| run.level.0.get(&entity)).unwrap_or(&record);
        if !record.parent.is_none_or(has_own_parent) {
            found.push(Override::Parent);
        } else if let Some((own, original)) = placed.transform.zip(original.record.transform) {
            found.extend(transform_overrides(own, original));
        }
        if record.color != original.record.color {
            found.push(Override::Color);
        }
        let ignored: Vec<Entity> = record
            .ignores
            .iter()
            .flat_map(|ignores| ignores.0.iter().copied())
            .filter(|&other| self.world.contains(other))
            .collect();
        let is_ignored = |name: &String| ignored.iter().any(|&other| is_piece(&self.world, other, name));
        if ignored.len() != original.ignores.len() || !original.ignores.iter().all(is_ignored) {
            found.push(Override::Ignores);
        }
        found.extend(field_overrides(record, &original.record, self.is_in_run()));
        found
    }

    /// `entity` with those of `overrides` reverted that it has.
    fn reverted(&self, entity: Entity, overrides: &[Override]) -> Option<(Entity, Record)> {
        let mut record = Record::of(&self.world, entity)?;
        let (root, mut original) = self.original_of(&record)?;
        let find_piece = |name: &str| {
            with_descendants(&self.world, &[root]).into_iter().find(|&other| is_piece(&self.world, other, name))
        };
        original.record.parent = Some(Parent(original.parent.as_deref().and_then(find_piece).unwrap_or(root)));
        if let Some(ignores) = &mut original.record.ignores {
            ignores.0 = original.ignores.iter().filter_map(|name| find_piece(name)).collect();
        }
        for kind in self.overrides(entity).into_iter().filter(|kind| overrides.contains(kind)) {
            kind.revert(&mut record, &original.record);
        }
        Some((entity, record))
    }

    /// Takes `overrides` back from a piece, as one undo step. While parts are mirrored, its twin loses them too.
    pub fn revert(&mut self, entity: Entity, overrides: &[Override]) {
        let twin = twin_of(&self.world, entity).filter(|_| self.mirrors_parts);
        let pieces = std::iter::once(entity).chain(twin);
        let records = pieces.filter_map(|piece| self.reverted(piece, overrides)).collect();
        set_components(self, records);
    }
}
