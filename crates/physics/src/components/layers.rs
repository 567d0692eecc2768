use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

/// A set of the 32 collision layers, one bit each.
///
/// ```
/// use topple_physics::Layers;
///
/// const GHOST_WALLS: Layers = Layers::layer(3);
/// const WALLS: Layers = GHOST_WALLS.union(Layers::layer(4));
/// let mut phasing = Layers::ALL;
/// phasing &= !GHOST_WALLS;
/// assert!(phasing.intersects(WALLS) && !phasing.contains(WALLS));
/// assert_eq!((Layers::DEFAULT | GHOST_WALLS).iter().collect::<Vec<_>>(), [0, 3]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[doc(alias = "InteractionGroups", alias = "CollisionGroups", alias = "LayerMask")]
pub struct Layers(pub u32);

impl Layers {
    /// No layer.
    pub const NONE: Self = Self(0);
    /// Layer 0, which a collider is on by default.
    pub const DEFAULT: Self = Self(1);
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// The set that holds only the layer `index`. It is empty if `index` is above 31.
    pub const fn layer(index: u32) -> Self {
        if index < 32 { Self(1 << index) } else { Self::NONE }
    }

    /// Whether the two sets share a layer.
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether each layer of `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The layers that are in either set. Unlike `|`, this can be used in a constant.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The indices of the layers in the set, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        (0..32).filter(move |&index| self.intersects(Self::layer(index)))
    }
}

impl FromIterator<u32> for Layers {
    fn from_iter<I: IntoIterator<Item = u32>>(indices: I) -> Self {
        indices.into_iter().map(Self::layer).fold(Self::NONE, BitOr::bitor)
    }
}

impl BitOr for Layers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Layers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOrAssign for Layers {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAndAssign for Layers {
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

impl Default for Layers {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Not for Layers {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
