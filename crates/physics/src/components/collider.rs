use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Layers;
use super::table::{Repair, Table, Unit, row};
use crate::geometry::{Piece, pieces};
use crate::rules::{AMOUNT, FRACTION, Faults, MASS, PLACE, RATE, ROTATION, STRENGTH};
use crate::{Decomposition, Heightfield, Invalid, Mesh, Shape, Transform};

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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
#[doc(alias = "ColliderBuilder", alias = "CollisionShape3D", alias = "PhysicMaterial")]
pub struct Collider(
    // The sync keeps a clone, so a write moves the value to a new address: that is how an edit is seen.
    Arc<ColliderProperties>,
);

choices! {
    /// How a pair's friction or restitution comes from its two colliders'. Of two rules, the later one here wins.
    #[derive(Default, PartialOrd, Ord)]
    #[doc(alias = "CoefficientCombineRule", alias = "PhysicMaterialCombine")]
    pub enum Combine {
        /// Their mean.
        #[default]
        Average = "average",
        /// The lower.
        Min = "min",
        /// Their product.
        Multiply = "multiply",
        /// The higher.
        Max = "max",
    }
}

impl Combine {
    pub(crate) fn of([(a, first), (b, second)]: [(f32, Self); 2]) -> f32 {
        match first.max(second) {
            Self::Average => 0.5 * (a + b),
            Self::Min => a.min(b),
            Self::Multiply => a * b,
            Self::Max => a.max(b),
        }
    }
}

table! {
    /// The fields of a [`Collider`].
    #[derive(Clone, Debug, PartialEq)]
    pub struct ColliderProperties as collider, built by Collider;

    /// The form, which the entity's scale then stretches.
    pub shape: Shape = Shape::MeshBox => { row: row("Shape") }
    /// Moves the shape from the entity's origin, in the entity's scaled space.
    pub offset: Vec3 = Vec3::ZERO => {
        with: with_offset(Vec3),
        rule: PLACE,
        row: row("Offset").unit(Unit::METRES).advanced(),
    }
    /// Turns the shape about its own origin, within the entity.
    pub rotation: Quat = Quat::IDENTITY => { with: with_rotation(Quat), rule: ROTATION, row: row("Rotation").advanced() }
    /// In kilograms a cubic metre; `None` means the body's. Where the body has a mass of its own, this only sets the
    /// collider's share of it.
    pub density: Option<f32> = None => {
        with: with_density(f32),
        rule: MASS,
        row: row("Density").unit(Unit::DENSITY).optional("the body's", 1000.0).advanced(),
    }
    /// The friction while sliding, 0.5 by default.
    pub friction: f32 = 0.5 => { with: with_friction(f32), rule: AMOUNT, row: row("Friction") }
    /// The friction at rest; `None` means the same as [`friction`](Self::friction). So does a lower value, and a
    /// problem says so.
    pub static_friction: Option<f32> = None => {
        with: with_static_friction(f32),
        rule: AMOUNT,
        row: row("Static friction").optional("as friction", collider.friction).advanced(),
    }
    /// How a pair's friction comes from its two, by default as their mean.
    pub friction_combine: Combine = Combine::Average => {
        with: with_friction_combine(Combine),
        row: row("Friction rule").advanced(),
    }
    /// µ in a torque of µ · normal force · radius against rolling and spinning. A pair uses the mean of its two.
    #[doc(alias = "rolling_resistance")]
    pub rolling_friction: f32 = 0.0 => {
        with: with_rolling_friction(f32),
        rule: AMOUNT,
        row: row("Rolling friction").advanced(),
    }
    /// How much speed a bounce keeps, from 0 to 1.
    #[doc(alias = "bounciness", alias = "bounce")]
    pub restitution: f32 = 0.0 => { with: with_restitution(f32), rule: FRACTION, row: row("Restitution") }
    /// How a pair's restitution comes from its two, by default as their mean.
    pub restitution_combine: Combine = Combine::Average => {
        with: with_restitution_combine(Combine),
        row: row("Bounce rule").advanced(),
    }
    /// A sensor pushes nothing and adds no mass. It reports the solid colliders that enter and leave it.
    #[doc(alias = "isTrigger", alias = "trigger", alias = "Area3D")]
    pub sensor: bool = false => { with: with_sensor(bool), row: row("Sensor") }
    /// Makes a sensor report other sensors too.
    pub detect_sensors: bool = false => {
        with: with_detect_sensors(bool),
        row: row("Sees sensors").shown(collider.sensor),
    }
    /// The layers that it is on.
    #[doc(alias = "collision_layer", alias = "memberships")]
    pub layers: Layers = Layers::DEFAULT => { with: with_layers(Layers), row: row("Layers").advanced() }
    /// The layers that it meets. Both sides of a pair must agree.
    #[doc(alias = "collision_mask")]
    pub collides_with: Layers = Layers::ALL => {
        with: with_collides_with(Layers),
        row: row("Collides with").advanced(),
    }
    /// Makes it a conveyor: the velocity of its surface, in world space.
    pub surface_velocity: Vec3 = Vec3::ZERO => {
        with: with_surface_velocity(Vec3),
        rule: RATE,
        row: row("Conveyor").unit(Unit::SPEED).advanced(),
    }
    /// Makes it solid only from its local +Y side.
    pub one_way: bool = false => { with: with_one_way(bool), row: row("One way").advanced() }
    /// Makes it a bumper: the speed that it adds along the normal, on top of the bounce.
    pub kick: f32 = 0.0 => { with: with_kick(f32), rule: AMOUNT, row: row("Kick").unit(Unit::SPEED).advanced() }
    /// Whether its contacts are reported as [`Event`](crate::Event)s. One side of a pair is enough.
    pub events: bool = false => { with: with_events(bool), row: row("Events").advanced() }
    /// Asks for an [`Event::Impact`](crate::Event::Impact) in each step in which a contact's impulse is above this many
    /// newton seconds, and for the events of [`events`](Self::events).
    #[doc(alias = "contact_force_event_threshold")]
    pub impact_threshold: Option<f32> = None => {
        with: with_impact_threshold(f32),
        rule: STRENGTH,
        row: row("Impacts above").unit(Unit::new(" N·s", 0.1)).optional("none", 5.0).advanced(),
    }
}

impl Collider {
    /// A solid collider on layer 0 that meets every layer.
    pub fn new(shape: Shape) -> Self {
        Self::from(ColliderProperties { shape, ..ColliderProperties::blank() })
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
    #[doc(alias = "trimesh", alias = "MeshCollider", alias = "ConcavePolygonShape3D")]
    pub fn triangles() -> Self {
        Self::new(Shape::Triangles)
    }

    /// The entity's [`Mesh`] cut into hulls. See [`Shape::Decomposed`].
    pub fn decomposed() -> Self {
        Self::new(Shape::Decomposed)
    }

    /// A box of this full size, not half extents.
    #[doc(alias = "BoxCollider", alias = "BoxShape3D")]
    pub fn cuboid(size: Vec3) -> Self {
        Self::new(Shape::Cuboid { size })
    }

    /// A ball.
    #[doc(alias = "ball", alias = "SphereCollider")]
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

    /// A cone with its tip at +Y, centred on half its height.
    pub fn cone(radius: f32, height: f32) -> Self {
        Self::new(Shape::Cone { radius, height })
    }

    /// The convex hull of `points`. It is an error if there are none, or if one is not finite.
    #[doc(alias = "convex_hull", alias = "ConvexPolygonShape3D")]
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
        fixed.repair(good.map_or(&ColliderProperties::blank(), Deref::deref), faults);
        Some(if faults.0.len() == known { self.clone() } else { Self::from(fixed) })
    }

    #[inline]
    pub(crate) fn address(&self) -> u64 {
        Arc::as_ptr(&self.0).addr() as u64
    }
}

impl ColliderProperties {
    /// Where its shape is, on an entity whose world transform is `entity`. A shape cannot shear, so a turned one is
    /// stretched along its own axes by as much as the entity stretches each of those.
    pub fn shape_transform(&self, entity: &Transform) -> Transform {
        let position = entity.transform_point(self.offset);
        if self.rotation == Quat::IDENTITY {
            return Transform { position, ..*entity };
        }
        let (turn, signs) = (self.rotation.normalize(), entity.scale.signum());
        let stretch = Vec3::from(Vec3::AXES.map(|axis| (entity.scale * (turn * axis)).length()));
        // As a mirror shows it.
        let turn = Quat::from_vec4((turn.xyz() * signs * signs.element_product()).extend(turn.w));
        Transform::from_position(position).with_rotation(entity.rotation * turn).with_scale(stretch * signs)
    }

    /// Its pieces on an entity of this scale. See [`pieces`].
    pub(crate) fn pieces(&self, mesh: Option<&Mesh>, scale: Vec3, convex: bool) -> Result<Vec<Piece>, Invalid> {
        let frame = self.shape_transform(&Transform::IDENTITY.with_scale(scale));
        let mut pieces = pieces(&self.shape, mesh, frame.scale, convex)?;
        pieces.iter_mut().for_each(|piece| piece.place(frame.position, frame.rotation));
        Ok(pieces)
    }

    /// That of a contact with `other`.
    pub(crate) fn restitution_with(&self, other: &Self) -> f32 {
        Combine::of([self, other].map(|side| (side.restitution, side.restitution_combine)))
    }

    /// Whether it bounces so well that the solver's errors could give it energy.
    pub(crate) fn is_elastic(&self) -> bool {
        self.restitution > 0.5
    }

    pub(crate) fn wants_events(&self) -> bool {
        self.events || self.impact_threshold.is_some()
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

table_behind!(Collider, ColliderProperties);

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
