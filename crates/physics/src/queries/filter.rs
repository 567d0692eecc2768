//! Which colliders a query may find.

use std::fmt;

use hecs::Entity;
use smallvec::SmallVec;

use crate::bodies::{Bodies, Id};
use crate::{Layers, px};

/// How many excluded entities a filter holds before it allocates.
const INLINE_EXCLUSIONS: usize = 16;

/// Which colliders a query may find. The default accepts every solid collider that is on any layer.
///
/// ```
/// use topple_physics::{Filter, Layers, hecs::World};
///
/// struct Enemy;
/// let mut world = World::new();
/// let player = world.spawn(());
/// let is_enemy = |entity| world.satisfies::<&Enemy>(entity);
/// let filter = Filter::default().with_layers(Layers::layer(2)).excluding(player).matching(&is_enemy);
/// ```
#[derive(Clone)]
#[doc(alias = "QueryFilter", alias = "QueryTriggerInteraction")]
pub struct Filter<'a> {
    layers: Layers,
    sensors: bool,
    /// The entities given to `excluding`.
    excluded: SmallVec<[Entity; INLINE_EXCLUSIONS]>,
    /// The list given to `excluding_all`.
    excluded_list: &'a [Entity],
    predicate: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
}

impl<'a> Filter<'a> {
    builders! {
        with_layers: layers = Layers,
        with_sensors: sensors = bool,
    }

    /// Leaves out a collider, or all the colliders of a body.
    ///
    /// The first 16 calls allocate nothing.
    #[must_use]
    pub fn excluding(mut self, entity: Entity) -> Self {
        self.excluded.push(entity);
        self
    }

    /// Leaves out a list of colliders and bodies. It replaces the list of an earlier call, and adds to the entities
    /// given to [`excluding`](Self::excluding).
    #[must_use]
    pub fn excluding_all(self, entities: &'a [Entity]) -> Self {
        Self { excluded_list: entities, ..self }
    }

    /// Leaves out each collider for whose entity `predicate` returns false.
    #[must_use]
    pub fn matching(self, predicate: &'a (dyn Fn(Entity) -> bool + Sync)) -> Self {
        Self { predicate: Some(predicate), ..self }
    }

    /// The part of the filter that PhysX applies by itself.
    pub(super) fn mask(&self) -> px::QueryMask {
        let sensors = if self.sensors { self.layers.0 } else { 0 };
        px::QueryMask { solids: self.layers.0, sensors }
    }

    #[inline]
    fn depends_on_entities(&self) -> bool {
        !self.excluded.is_empty() || !self.excluded_list.is_empty() || self.predicate.is_some()
    }

    /// Whether the mask is the whole filter, so that PhysX need not call back for each collider.
    pub(super) fn is_only_a_mask(&self) -> bool {
        !self.depends_on_entities() && self.layers != Layers::NONE
    }

    /// Whether the filter accepts a live collider that has already passed the mask.
    #[inline]
    pub(super) fn accepts(&self, bodies: &Bodies, id: Id) -> bool {
        // PhysX lets every shape pass an empty mask.
        self.layers != Layers::NONE
            && (!self.depends_on_entities() || self.accepts_entities(bodies[id].entity, bodies.owning_body(id).entity))
    }

    /// Whether the filter accepts a collider that has not been tested against the mask.
    pub(super) fn accepts_unmasked(&self, layers: Layers, is_sensor: bool, entity: Entity, body: Entity) -> bool {
        self.layers.intersects(layers) && (self.sensors || !is_sensor) && self.accepts_entities(entity, body)
    }

    #[inline]
    fn accepts_entities(&self, entity: Entity, body: Entity) -> bool {
        let mut excluded = self.excluded.iter().chain(self.excluded_list);
        let is_excluded = excluded.any(|&excluded| excluded == entity || excluded == body);
        !is_excluded && self.predicate.is_none_or(|predicate| predicate(entity))
    }
}

impl Default for Filter<'_> {
    fn default() -> Self {
        Self { layers: Layers::ALL, sensors: false, excluded: SmallVec::new(), excluded_list: &[], predicate: None }
    }
}

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter").field("layers", &self.layers).field("sensors", &self.sensors).finish_non_exhaustive()
    }
}
