use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use glam::Vec3;

use super::rules::{AMOUNT, FRACTION, Faults, PLACE, RATE};
use super::{Decomposition, Heightfield, Layers, Mesh, Shape};
use crate::Invalid;

/// What an entity collides with and how. With no [`RigidBody`](crate::RigidBody) on it or above it, it is static.
///
/// Its fields are those of [`ColliderProperties`]: read and write them directly, at any time. Clones share
/// their memory until one is written to.
///
/// ```
/// use topple_physics::Collider;
///
/// let mut ball = Collider::sphere(0.5).with_restitution(0.8);
/// ball.friction = 0.1;
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Collider(
    // The sync keeps a clone, so a write moves the value to a new address: that is how an edit is seen.
    Arc<ColliderProperties>,
);

/// The fields of a [`Collider`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColliderProperties {
    /// The form, which the entity's scale then stretches.
    pub shape: Shape,
    /// Moves the shape from the entity's origin, in the entity's scaled space.
    pub offset: Vec3,
    /// The friction while sliding, 0.5 by default. A pair uses the mean of its two.
    pub friction: f32,
    /// The friction at rest; `None` means the same as [`friction`](Self::friction). So does a lower value, and a
    /// problem says so.
    pub static_friction: Option<f32>,
    /// How much speed a bounce keeps, from 0 to 1. A pair uses the mean of its two.
    pub restitution: f32,
    /// A sensor pushes nothing and adds no mass. It reports the solid colliders that enter and leave it.
    pub sensor: bool,
    /// The layers that it is on.
    pub layers: Layers,
    /// The layers that it meets. Both sides of a pair must agree.
    pub collides_with: Layers,
    /// Whether its contacts are reported as [`Event`](crate::Event)s. One side of a pair is enough.
    pub events: bool,
    /// Makes it a conveyor: the velocity of its surface, in world space.
    pub surface_velocity: Vec3,
    /// Makes it solid only from its local +Y side.
    pub one_way: bool,
    /// Makes it a bumper: the speed that it adds along the normal, on top of the bounce.
    pub kick: f32,
}

impl Collider {
    /// A solid collider on layer 0 that meets every layer.
    pub fn new(shape: Shape) -> Self {
        Self(Arc::new(ColliderProperties::new(shape)))
    }

    /// The bounding box of the entity's [`Mesh`].
    pub fn mesh_box() -> Self {
        Self::new(Shape::MeshBox)
    }

    /// The convex hull of the entity's [`Mesh`].
    pub fn mesh_hull() -> Self {
        Self::new(Shape::MeshHull)
    }

    /// The triangles of the entity's [`Mesh`]. See [`Shape::Triangles`].
    pub fn triangles() -> Self {
        Self::new(Shape::Triangles)
    }

    /// The entity's [`Mesh`] cut into hulls. See [`Shape::Decomposed`].
    pub fn decomposed() -> Self {
        Self::new(Shape::Decomposed)
    }

    /// A box of this full size, not half extents.
    pub fn cuboid(size: Vec3) -> Self {
        Self::new(Shape::Cuboid { size })
    }

    /// A ball.
    pub fn sphere(radius: f32) -> Self {
        Self::new(Shape::Sphere { radius })
    }

    /// A capsule along Y, `height` from tip to tip.
    pub fn capsule(radius: f32, height: f32) -> Self {
        Self::new(Shape::Capsule { radius, height })
    }

    /// A cylinder along Y.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        Self::new(Shape::Cylinder { radius, height })
    }

    /// The convex hull of `points`. It is an error if there are none, or if one is not finite.
    pub fn hull(points: &[Vec3]) -> Result<Self, Invalid> {
        let points = Mesh::new(points.to_vec(), Vec::new()).map_err(|fault| Invalid::new("points", fault.reason))?;
        Ok(Self::new(Shape::Hull(points)))
    }

    /// Several hulls.
    pub fn hulls(decomposition: Decomposition) -> Self {
        Self::new(Shape::Hulls(decomposition))
    }

    /// Terrain.
    pub fn heightfield(heightfield: Heightfield) -> Self {
        Self::new(Shape::Heightfield(heightfield))
    }

    builders! {
        with_offset: offset = Vec3,
        with_friction: friction = f32,
        with_static_friction: static_friction = Some(f32),
        with_restitution: restitution = f32,
        with_sensor: sensor = bool,
        with_layers: layers = Layers,
        with_collides_with: collides_with = Layers,
        with_events: events = bool,
        with_surface_velocity: surface_velocity = Vec3,
        with_one_way: one_way = bool,
        with_kick: kick = f32,
    }

    /// The first value that the simulation would not take.
    pub fn validate(&self) -> Result<(), Invalid> {
        Faults::first(|faults| self.repaired(None, faults))
    }

    /// With each bad value replaced by that of `good`, or the default. `None` if that leaves no shape.
    pub(crate) fn repaired(&self, good: Option<&Self>, faults: &mut Faults) -> Option<Self> {
        let known = faults.0.len();
        let mut fixed = ColliderProperties::clone(self);
        if !fixed.shape.is_good(faults) {
            fixed.shape = good?.shape.clone();
        }
        let defaults = ColliderProperties::new(Shape::MeshBox);
        let good = good.map_or(&defaults, Deref::deref);
        faults.check("offset", &mut fixed.offset, good.offset, &PLACE);
        faults.check("friction", &mut fixed.friction, good.friction, &AMOUNT);
        faults.check_some("static_friction", &mut fixed.static_friction, good.static_friction, &AMOUNT);
        faults.check("restitution", &mut fixed.restitution, good.restitution, &FRACTION);
        faults.check("surface_velocity", &mut fixed.surface_velocity, good.surface_velocity, &RATE);
        faults.check("kick", &mut fixed.kick, good.kick, &AMOUNT);
        Some(if faults.0.len() == known { self.clone() } else { Self::from(fixed) })
    }

    #[inline]
    pub(crate) fn address(&self) -> u64 {
        Arc::as_ptr(&self.0).addr() as u64
    }
}

impl ColliderProperties {
    fn new(shape: Shape) -> Self {
        Self {
            shape,
            offset: Vec3::ZERO,
            friction: 0.5,
            static_friction: None,
            restitution: 0.0,
            sensor: false,
            layers: Layers::DEFAULT,
            collides_with: Layers::ALL,
            events: false,
            surface_velocity: Vec3::ZERO,
            one_way: false,
            kick: 0.0,
        }
    }

    /// PhysX takes none that is less than the friction while sliding.
    pub(crate) fn friction_at_rest(&self) -> f32 {
        self.static_friction.map_or(self.friction, |at_rest| at_rest.max(self.friction))
    }

    /// Whether each side's mask holds a layer of the other.
    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.layers.intersects(other.collides_with) && other.layers.intersects(self.collides_with)
    }
}

impl Default for Collider {
    /// [`Collider::mesh_box`].
    fn default() -> Self {
        Self::mesh_box()
    }
}

impl From<ColliderProperties> for Collider {
    fn from(properties: ColliderProperties) -> Self {
        Self(Arc::new(properties))
    }
}

impl Deref for Collider {
    type Target = ColliderProperties;

    fn deref(&self) -> &ColliderProperties {
        &self.0
    }
}

impl DerefMut for Collider {
    fn deref_mut(&mut self) -> &mut ColliderProperties {
        Arc::make_mut(&mut self.0)
    }
}
