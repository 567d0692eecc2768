use std::fmt;

use hecs::Entity;
use smallvec::SmallVec;

use crate::bodies::{Bodies, Id};
use crate::{Layers, px};

/// Which colliders a query may find. The default is every solid one that is on any layer.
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
    excluded: SmallVec<[Entity; INLINE_EXCLUSIONS]>,
    listed: &'a [Entity],
    predicate: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
    /// For a query into the past, which of the live colliders are as they were.
    among: Option<&'a (dyn Fn(Id) -> bool + Sync)>,
}

/// How many excluded entities a filter holds before it allocates.
const INLINE_EXCLUSIONS: usize = 16;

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

    /// Leaves out these colliders and bodies too, in place of any earlier list.
    #[must_use]
    pub fn excluding_all(self, entities: &'a [Entity]) -> Self {
        Self { listed: entities, ..self }
    }

    /// Leaves out each collider for whose entity `predicate` is false.
    #[must_use]
    pub fn matching(self, predicate: &'a (dyn Fn(Entity) -> bool + Sync)) -> Self {
        Self { predicate: Some(predicate), ..self }
    }

    pub(crate) fn among(self, among: &'a (dyn Fn(Id) -> bool + Sync)) -> Self {
        Self { among: Some(among), ..self }
    }

    pub(crate) fn mask(&self) -> px::Mask {
        px::Mask { solids: self.layers.0, sensors: if self.sensors { self.layers.0 } else { 0 } }
    }

    #[inline]
    fn names_entities(&self) -> bool {
        !self.excluded.is_empty() || !self.listed.is_empty() || self.predicate.is_some()
    }

    /// Whether the mask says all, so that PhysX need not ask about each collider.
    pub(crate) fn is_only_a_mask(&self) -> bool {
        !self.names_entities() && self.among.is_none() && self.layers != Layers::NONE
    }

    /// For a collider that the mask has let through, as an empty mask does all.
    #[inline]
    pub(crate) fn admits(&self, bodies: &Bodies, id: Id) -> bool {
        self.layers != Layers::NONE
            && self.among.is_none_or(|among| among(id))
            && (!self.names_entities() || self.admits_entities([bodies[id].entity, bodies.holder(id).entity]))
    }

    /// For a collider that no mask has seen, by its entity and its body's.
    pub(crate) fn admits_collider(&self, layers: Layers, sensor: bool, entities: [Entity; 2]) -> bool {
        self.layers.intersects(layers) && (self.sensors || !sensor) && self.admits_entities(entities)
    }

    #[inline]
    fn admits_entities(&self, [entity, body]: [Entity; 2]) -> bool {
        let mut excluded = self.excluded.iter().chain(self.listed);
        !excluded.any(|&excluded| excluded == entity || excluded == body)
            && self.predicate.is_none_or(|predicate| predicate(entity))
    }
}

impl Default for Filter<'_> {
    fn default() -> Self {
        Self {
            layers: Layers::ALL,
            sensors: false,
            excluded: SmallVec::new(),
            listed: &[],
            predicate: None,
            among: None,
        }
    }
}

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter").field("layers", &self.layers).field("sensors", &self.sensors).finish_non_exhaustive()
    }
}
