//! Which layers collide with which. A scene has no such table, so this reads and writes the masks of its entities.

use hecs::{Entity, World};
use topple_physics::{Character, Collider, Layers};

use super::session::Session;

/// Whether the entities on two layers collide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Collide {
    All,
    /// The entities on one of the layers differ.
    Partly,
    Never,
}

/// Each collider and character, with the layers that it is on and those that it collides with.
fn masks(world: &World) -> Vec<(Entity, Layers, Layers)> {
    let mut colliders = world.query::<(Entity, &Collider)>();
    let mut characters = world.query::<(Entity, &Character)>();
    let colliders = colliders.iter().map(|(entity, collider)| (entity, collider.layers, collider.collides_with));
    let characters = characters.iter().map(|(entity, character)| (entity, character.layers, character.collides_with));
    colliders.chain(characters).collect()
}

/// The masks of a level, by layer.
pub(crate) struct LayerMatrix {
    /// The layers that anything is on.
    pub used: Layers,
    /// For each layer, the layers that everything on it collides with.
    by_all: [Layers; 32],
    /// For each layer, the layers that anything on it collides with.
    by_any: [Layers; 32],
}

impl LayerMatrix {
    pub fn of(world: &World) -> Self {
        let mut matrix = Self { used: Layers::NONE, by_all: [Layers::ALL; 32], by_any: [Layers::NONE; 32] };
        for (_, layers, collides_with) in masks(world) {
            matrix.used |= layers;
            for layer in layers.iter() {
                matrix.by_all[layer as usize] &= collides_with;
                matrix.by_any[layer as usize] |= collides_with;
            }
        }
        matrix
    }

    /// The cell of two layers that are in use.
    pub fn cell(&self, a: u32, b: u32) -> Collide {
        let both = |masks: &[Layers; 32]| {
            masks[a as usize].contains(Layers::layer(b)) && masks[b as usize].contains(Layers::layer(a))
        };
        match (both(&self.by_all), both(&self.by_any)) {
            (true, _) => Collide::All,
            (_, true) => Collide::Partly,
            _ => Collide::Never,
        }
    }
}

/// Makes everything on each of two layers collide with the other layer or not, as one undo step.
pub(crate) fn set_layers_collide(session: &mut Session, a: u32, b: u32, collide: bool) {
    let [a, b] = [a, b].map(Layers::layer);
    let masks = masks(&session.world);
    session.edit("Layers", |edit| {
        for (entity, layers, _) in masks {
            for (_, other) in [(a, b), (b, a)].into_iter().filter(|&(own, _)| layers.intersects(own)) {
                edit.change(entity, |record| {
                    let collider = record.collider.as_mut().map(|collider| &mut collider.collides_with);
                    let character = record.character.as_mut().map(|character| &mut character.collides_with);
                    let wheels = record.vehicle.as_mut().map(|vehicle| &mut vehicle.collides_with);
                    for mask in [collider, character, wheels].into_iter().flatten() {
                        *mask = if collide { *mask | other } else { *mask & !other };
                    }
                });
            }
        }
        edit.is_complete = true;
        None
    });
    session.end_gesture();
}
