//! The two kinds of named objects in a scene: entities and joints.

use std::ops::{Index, IndexMut};

/// Whether a name refers to an entity or a joint. The two kinds have separate namespaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Entity,
    Joint,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Entity, Self::Joint];

    /// The key for this kind in a scene file. Messages use the same word.
    pub fn key(self) -> &'static str {
        match self {
            Self::Entity => "entity",
            Self::Joint => "joint",
        }
    }
}

/// One value for the entities and one for the joints. It can be indexed by [`Kind`].
#[derive(Clone, Default)]
pub(crate) struct PerKind<T> {
    pub entities: T,
    pub joints: T,
}

impl<T> Index<Kind> for PerKind<T> {
    type Output = T;

    fn index(&self, kind: Kind) -> &T {
        match kind {
            Kind::Entity => &self.entities,
            Kind::Joint => &self.joints,
        }
    }
}

impl<T> IndexMut<Kind> for PerKind<T> {
    fn index_mut(&mut self, kind: Kind) -> &mut T {
        match kind {
            Kind::Entity => &mut self.entities,
            Kind::Joint => &mut self.joints,
        }
    }
}
