//! The components of things that break: [`Breakable`], its [`Debris`], and [`Structure`].

use super::extra::Extra;
use super::table::{Repair, Table, Unit, row};
use crate::rules::{NON_NEGATIVE, Rule};
use crate::{Invalid, limits};

const POSITIVE_STRENGTH: Rule<f32> =
    Rule::new(|v| (1e-9..=limits::FORCE).contains(v), "from 1e-9 to 1e15").edited_within(1e-3, limits::FORCE);
const PIECES: Rule<u32> = Rule::new(|n| (1..=256).contains(n), "from 1 to 256").edited_within(1.0, 256.0);
const DEPTH: Rule<u32> = Rule::new(|n| (1..=8).contains(n), "from 1 to 8").edited_within(1.0, 8.0);

table! {
    /// Makes an entity break under a blow that is above its strength. It takes no more than that from the blow.
    ///
    /// It covers the entity's own [`Collider`](crate::Collider), and those below it on the same body that have no
    /// `Breakable` of their own. One collider is cut into convex pieces. Several come apart from each other.
    ///
    /// ```
    /// use topple_physics::{Breakable, Collider, Transform, glam::Vec3, hecs::World};
    ///
    /// let glass = Collider::cuboid(Vec3::new(2.0, 1.5, 0.01)).with_density(2500.0);
    /// World::new().spawn((Transform::IDENTITY, glass, Breakable::new(20.0).with_pieces(30)));
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[doc(alias = "Destructible", alias = "fracture", alias = "GeometryCollection")]
    pub struct Breakable as breakable, built by Breakable;

    /// The most impulse that it takes from one contact in one step, in N·s.
    pub strength: f32 = 100.0 => {
        with: with_strength(f32),
        rule: POSITIVE_STRENGTH as "breakable.strength",
        row: row("Strength").unit(Unit::new(" N·s", 0.5)),
    }
    /// About how many pieces it is cut into, 12 by default.
    pub pieces: u32 = 12 => { with: with_pieces(u32), rule: PIECES, row: row("Pieces").shown(!breakable.whole) }
    /// How many times over it can break. At 1, the default, its pieces do not break again.
    pub depth: u32 = 1 => { with: with_depth(u32), rule: DEPTH, row: row("Depth").shown(!breakable.whole) }
    /// Whether it comes loose whole, as a signpost does. The entity then stays, and becomes a dynamic body.
    pub whole: bool = false => { with: with_whole(bool), row: row("Comes loose whole") }
    /// Set when it has come loose [`whole`](Self::whole). While this is set, it takes blows as any collider does.
    pub gave_way: bool = false => { row: row("Gave way").shown(breakable.whole).advanced() }
}

impl Breakable {
    /// Breaks above an impulse of `strength`, in N·s. To stop 5 kg at 8 m/s takes 40.
    pub fn new(strength: f32) -> Self {
        Self { strength, ..Self::blank() }
    }

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }

    /// The component for a piece that has `fraction` of the volume. `None` if pieces do not break again.
    pub(crate) fn for_piece(&self, fraction: f32) -> Option<Self> {
        // Strength goes with the cross-section.
        let strength = (self.strength * fraction.powf(2.0 / 3.0)).clamp(1e-9, limits::FORCE);
        (self.depth > 1).then(|| Self { strength, pieces: (self.pieces / 2).max(2), depth: self.depth - 1, ..*self })
    }
}

impl Default for Breakable {
    fn default() -> Self {
        Self::blank()
    }
}

impl Extra for Breakable {
    type Edit = Self;

    const IS_INERT: bool = true;
}

table! {
    /// Marks an entity that may be despawned to stay within [`max_debris`](crate::PhysicsSystemConfig::max_debris).
    ///
    /// Each piece that is cut from a [`Breakable`] has it. Remove it from a piece to keep that piece for good.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Debris as _debris, built by Debris;

    /// The oldest and smallest debris goes first. With twice the priority, a piece counts as twice the size.
    pub priority: f32 = 1.0 => { with: with_priority(f32), rule: NON_NEGATIVE, row: row("Priority") }
    /// How many triangles at the end of the entity's [`Mesh`](crate::Mesh) are on cut faces. The earlier ones were part
    /// of the original's surface.
    pub cut_triangles: u32 = 0 => { row: row("Cut triangles").advanced() }
}

impl Debris {
    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }
}

impl Default for Debris {
    fn default() -> Self {
        Self::blank()
    }
}

impl Extra for Debris {
    type Edit = Self;

    const IS_INERT: bool = true;
}

table! {
    /// Holds the colliders below an entity together where they touch. Those colliders are its blocks.
    ///
    /// With no body it is static, and anchored where a block touches another static collider. Each part that no longer
    /// reaches an anchor falls as one body. On a moving body, each part that no longer reaches the rest leaves it.
    ///
    /// ```
    /// use topple_physics::{Collider, Parent, Structure, Transform, glam::Vec3, hecs::World};
    ///
    /// let mut world = World::new();
    /// let tower = world.spawn((Transform::IDENTITY, Structure::default()));
    /// for level in 0..10 {
    ///     world.spawn((Parent(tower), Transform::from_xyz(0.0, level as f32, 0.0), Collider::cuboid(Vec3::ONE)));
    /// }
    /// ```
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[doc(alias = "support graph", alias = "cluster")]
    pub struct Structure as _structure, built by Structure;

    /// The greatest stress that a bond of a static structure bears, in pascals. `None` bears any.
    pub strength: Option<f32> = None => {
        with: with_strength(f32),
        rule: POSITIVE_STRENGTH as "structure.strength",
        row: row("Bond strength").unit(Unit::new(" Pa", 1000.0)).optional("unlimited", 1e6),
    }

    private {
        // Whether the system spawned the entity for a part that fell. It then goes with its last block.
        fallen: bool = false,
    }
}

impl Structure {
    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.first_fault()
    }
}

impl Default for Structure {
    fn default() -> Self {
        Self::blank()
    }
}

impl Extra for Structure {
    type Edit = Self;

    const IS_INERT: bool = true;
}
