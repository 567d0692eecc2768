//! Breaks things, by editing the world as a game would.
//!
//! The simulation only notes what gave way. Before the next step, the entities are spawned and despawned here, and the
//! sync turns that into a batch of changes. So saves, rewinds and recordings need no code of their own for breaking.

mod debris;
mod edits;
mod explosion;
mod pieces;
mod preview;

use glam::Vec3;
use hecs::{Component, Entity, World};

use self::edits::{Edits, Inheritance};
pub use self::explosion::{Explosion, Reached};
use super::PhysicsSystem;
use crate::bodies::Id;
use crate::error::label;
use crate::features::Overload;
use crate::rules::{Faults, POSITION};
use crate::simulation::{Change, Edit};
use crate::{Error, Event, TransformComponent};

/// The game's component types that pieces take from what they were part of.
#[derive(Default)]
pub(super) struct InheritedComponents(Vec<(std::any::TypeId, Inheritance)>);

/// # Breaking
impl<T: TransformComponent> PhysicsSystem<T> {
    /// Has each piece that is cut from a [`Breakable`](crate::Breakable) get a clone of that entity's `C`, such as its
    /// material. The original is despawned by the time that the game reads the event.
    pub fn pass_to_pieces<C: Component + Clone>(&mut self) {
        let copy: Inheritance = |world, original, piece| {
            if let Ok(component) = world.query_one_mut::<&C>(original).cloned() {
                _ = world.insert_one(piece, component);
            }
        };
        let id = std::any::TypeId::of::<C>();
        if self.inherited.0.iter().all(|&(known, _)| known != id) {
            self.inherited.0.push((id, copy));
        }
    }

    /// Breaks an entity now, as a blow at `point` would, and returns its pieces. The events come with the next step.
    ///
    /// An entity with no [`Breakable`](crate::Breakable) breaks as with the default one. It is an error if the entity
    /// has no solid convex collider. The call costs two [`sync`](Self::sync)s.
    #[doc(alias = "fracture", alias = "break")]
    pub fn shatter(&mut self, world: &mut World, entity: Entity, point: Vec3) -> Result<Vec<Entity>, Error> {
        Faults::first(|faults| faults.test("point", &point, &POSITION))?;
        self.edit_now(world, |edits| {
            let pieces = edits.bodies.find(entity).and_then(|id| edits.break_node(id, point, None));
            pieces.ok_or_else(|| refusal(edits, entity, "has no solid convex collider to break"))
        })?
    }

    /// Makes a child a dynamic body of its own where it is, with the velocity that it has.
    ///
    /// It takes its part of the mass from the body that it leaves, and what remains of that body keeps its motion. It is
    /// an error if the entity has no transform, or already is a body. The call costs two [`sync`](Self::sync)s.
    pub fn detach(&mut self, world: &mut World, entity: Entity) -> Result<(), Error> {
        self.edit_now(world, |edits| {
            let bodies = edits.bodies;
            let id = bodies.find(entity).filter(|&id| bodies[id].placed && bodies[id].kind().is_none());
            let id = id.ok_or_else(|| refusal(edits, entity, "has no transform, or already is a body"))?;
            edits.detach(id, &edits.solid_colliders(id));
            Ok(())
        })?
    }

    /// Syncs, lets `work` edit the world, and syncs again.
    fn edit_now<R>(&mut self, world: &mut World, work: impl FnOnce(&mut Edits<'_, T>) -> R) -> Result<R, Error> {
        self.apply_edits(world)?;
        let result = self.edit_world(world, work);
        self.record_synced_poses();
        Ok(result)
    }

    /// Breaks what gave way in the last step, lets loose parts fall, and removes the debris that is over the budget.
    /// Call this after the game's edits have been applied, before a step that simulates.
    pub(super) fn break_overloaded(&mut self, world: &mut World) {
        let bodies = self.simulation.bodies();
        let blows: Vec<Overload> = self.simulation.features().breaking.overloads(bodies).copied().collect();
        if !blows.is_empty() {
            self.edit_world(world, |edits| {
                for Overload { id, by, point, .. } in blows {
                    let point = edits.bodies[id].world.rigid().transform_point(point);
                    let striker = edits.bodies.find(by).map(|collider| edits.bodies.body_of(collider));
                    edits.break_node(id, point, striker);
                }
            });
        }

        // A part that falls may have held others up, or been a load on them.
        while let Some(due) = self.simulation.take_due_structures() {
            let bodies = self.simulation.bodies();
            let parts = self.simulation.features().structures.loose_parts(bodies, &due);
            let emptied: Vec<Id> = due.nodes().filter(|&id| pieces::is_emptied_part(bodies, id)).collect();
            if !parts.is_empty() || !emptied.is_empty() {
                self.edit_world(world, |edits| {
                    parts.iter().for_each(|part| edits.drop_part(part));
                    emptied.iter().for_each(|&id| edits.despawn(id));
                });
            }
        }

        if debris::count(world) > self.bodies().settings().max_debris as usize {
            self.edit_world(world, |edits| edits.remove_excess_debris());
        }
    }

    /// Lets `work` edit a world that has no edits of the game's, and applies the result as one batch.
    fn edit_world<R>(&mut self, world: &mut World, work: impl FnOnce(&mut Edits<'_, T>) -> R) -> R {
        self.publish(world);
        let mut edits = Edits::new(world, self.simulation.bodies(), &self.inherited.0);
        let result = work(&mut edits);
        let Edits { edited, announcements, .. } = edits;
        self.syncer.marked.extend(edited);
        if self.syncer.claim(world, self.simulation.bodies(), false).is_ok() {
            self.collect(world);
        }

        // The announcements go after the spawns, where both the new nodes and those that go exist.
        let spawned: rustc_hash::FxHashMap<Entity, Id> = (self.changes.iter())
            .map_while(|change| if let Change::Spawn { id, entity, .. } = *change { Some((entity, id)) } else { None })
            .collect();
        let bodies = self.simulation.bodies();
        let changes = announcements.into_iter().filter_map(|(entity, announcement)| {
            let id = spawned.get(&entity).copied().or_else(|| bodies.find(entity))?;
            Some(Change::Edit(id, Edit::Announce(announcement)))
        });
        self.changes.splice(spawned.len()..spawned.len(), changes);
        if !self.changes.is_empty() {
            self.apply_batch();
            self.publish(world);
        }
        result
    }
}

impl<T> PhysicsSystem<T> {
    /// The pieces of an entity that [broke](Event::Broke) in the last step.
    pub fn pieces_of(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.events().iter().filter_map(move |event| match *event {
            Event::Piece { of, piece } if of == entity => Some(piece),
            _ => None,
        })
    }

    /// Whether a [`Breakable`](crate::Breakable) gave way in the last step. It breaks as the next step begins, unless
    /// the game has removed that component by then.
    pub fn is_giving_way(&self, entity: Entity) -> bool {
        let bodies = self.bodies();
        self.simulation.features().breaking.overloads(bodies).any(|overload| bodies[overload.id].entity == entity)
    }
}

/// The error for an entity that a call cannot act on.
fn refusal<T>(edits: &Edits<'_, T>, entity: Entity, reason: &str) -> Error {
    let name = edits.bodies.find(entity).and_then(|id| edits.bodies[id].parts.name.as_deref());
    Error::Entity { entity, message: format!("{} {reason}", label(entity, name)) }
}
