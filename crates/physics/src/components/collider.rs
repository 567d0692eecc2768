use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Layers;
use super::table::{Repair, Table, Unit, row};
use crate::geometry::{SubShape, sub_shapes};
use crate::rules::{FRACTION, Faults, MASS, NON_NEGATIVE, POSITION, ROTATION, STRENGTH, VELOCITY};
use crate::{Decomposition, Heightfield, Invalid, Mesh, Shape, Transform};

/// An entity's collision shape and surface. It is static unless the entity or an ancestor has a
/// [`RigidBody`](crate::RigidBody).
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
    /// How the friction or restitution of two colliders is combined for a contact between them.
    ///
    /// If the two colliders have different rules, that of the one with the higher
    /// [priority](ColliderProperties::friction_priority) is used. In a tie, it is the later rule in this list.
    #[derive(Default, PartialOrd, Ord)]
    #[doc(alias = "CoefficientCombineRule", alias = "PhysicMaterialCombine")]
    pub enum Combine {
        /// The mean of the two values.
        #[default]
        Average = "average",
        /// The lower of the two values.
        Min = "min",
        /// The product of the two values.
        Multiply = "multiply",
        /// The higher of the two values.
        Max = "max",
    }
}

choices! {
    /// Whether a collider displaces water.
    #[doc(alias = "buoyancy")]
    pub enum Displacement {
        /// It does, unless it is a sensor.
        Solid = "solid",
        /// It does, and is a sensor: it pushes nothing and adds no mass. It also keeps the water off whatever is inside
        /// it. Fill the hull of an open boat with one.
        Only = "only",
        /// It does not, as for a cage or a net.
        None = "none",
    }
}

impl Combine {
    /// Combines the values of two colliders, each given with its collider's rule.
    pub(crate) fn of([(a, rule_a), (b, rule_b)]: [(f32, Self); 2]) -> f32 {
        match rule_a.max(rule_b) {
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

    /// The collision shape, before the entity's scale is applied.
    pub shape: Shape = Shape::MeshBox => { row: row("Shape") }
    /// The shape's position in the entity's local space. The entity's scale applies to it.
    pub offset: Vec3 = Vec3::ZERO => {
        with: with_offset(Vec3),
        rule: POSITION,
        row: row("Offset").unit(Unit::METRES).advanced(),
    }
    /// The shape's rotation about its own origin, in the entity's local space.
    pub rotation: Quat = Quat::IDENTITY => { with: with_rotation(Quat), rule: ROTATION, row: row("Rotation").advanced() }
    /// The density, in kg/m³. `None` means the body's density. If the body has a fixed total mass, the density only
    /// sets this collider's part of that mass.
    pub density: Option<f32> = None => {
        with: with_density(f32),
        rule: MASS,
        row: row("Density").unit(Unit::DENSITY).optional("same as body", 1000.0).advanced(),
    }
    /// The friction coefficient while sliding, 0.5 by default.
    pub friction: f32 = 0.5 => { with: with_friction(f32), rule: NON_NEGATIVE, row: row("Friction") }
    /// The friction coefficient at rest. `None` means the same as [`friction`](Self::friction).
    ///
    /// A value below `friction` is raised to `friction`, and a problem is reported.
    pub static_friction: Option<f32> = None => {
        with: with_static_friction(f32),
        rule: NON_NEGATIVE,
        row: row("Static friction").optional("same as friction", collider.friction).advanced(),
    }
    /// How this collider's friction is combined with that of the other collider. The default is their mean.
    pub friction_combine: Combine = Combine::Average => {
        with: with_friction_combine(Combine),
        row: row("Friction combine").advanced(),
    }
    /// Of two colliders, the one with the higher priority decides how their frictions are combined.
    pub friction_priority: u32 = 0 => { with: with_friction_priority(u32), row: row("Friction priority").advanced() }
    /// The coefficient µ of a torque, µ · normal force · radius, that resists rolling and spinning.
    ///
    /// A contact uses the mean of its two colliders' values.
    #[doc(alias = "rolling_resistance")]
    pub rolling_friction: f32 = 0.0 => {
        with: with_rolling_friction(f32),
        rule: NON_NEGATIVE,
        row: row("Rolling friction").advanced(),
    }
    /// The fraction of the impact speed that a bounce keeps, from 0 to 1.
    #[doc(alias = "bounciness", alias = "bounce")]
    pub restitution: f32 = 0.0 => { with: with_restitution(f32), rule: FRACTION, row: row("Restitution") }
    /// How this collider's restitution is combined with that of the other collider. The default is their mean.
    pub restitution_combine: Combine = Combine::Average => {
        with: with_restitution_combine(Combine),
        row: row("Bounce combine").advanced(),
    }
    /// Of two colliders, the one with the higher priority decides how their restitutions are combined.
    pub restitution_priority: u32 = 0 => {
        with: with_restitution_priority(u32),
        row: row("Bounce priority").advanced(),
    }
    /// Whether the collider is a sensor, which pushes nothing and adds no mass. A sensor reports the solid colliders
    /// that enter and leave it.
    #[doc(alias = "isTrigger", alias = "trigger", alias = "Area3D")]
    pub sensor: bool = false => { with: with_sensor(bool), row: row("Sensor") }
    /// Makes a sensor report other sensors too.
    pub detect_sensors: bool = false => {
        with: with_detect_sensors(bool),
        row: row("Detect sensors").shown(collider.sensor),
    }
    /// The collision layers that the collider is on.
    #[doc(alias = "collision_layer", alias = "memberships")]
    pub layers: Layers = Layers::DEFAULT => { with: with_layers(Layers), row: row("Layers").advanced() }
    /// The layers that the collider collides with. Two colliders collide only if each accepts a layer of the other.
    #[doc(alias = "collision_mask")]
    pub collides_with: Layers = Layers::ALL => {
        with: with_collides_with(Layers),
        row: row("Collides with").advanced(),
    }
    /// The velocity of the collider's surface, in world space. Setting it makes a conveyor.
    pub surface_velocity: Vec3 = Vec3::ZERO => {
        with: with_surface_velocity(Vec3),
        rule: VELOCITY,
        row: row("Surface velocity").unit(Unit::SPEED).advanced(),
    }
    /// Whether the collider is a one-way platform, which is solid only from its local +Y side.
    pub one_way: bool = false => { with: with_one_way(bool), row: row("One way").advanced() }
    /// The speed in m/s that the collider adds along the normal, on top of the bounce. Setting it makes a bumper.
    pub kick: f32 = 0.0 => { with: with_kick(f32), rule: NON_NEGATIVE, row: row("Kick").unit(Unit::SPEED).advanced() }
    /// Whether the collider displaces water, and whether that is all that it does.
    pub displacement: Displacement = Displacement::Solid => {
        with: with_displacement(Displacement),
        row: row("Displacement").advanced(),
    }
    /// Whether the collider's contacts are reported as [`Event`](crate::Event)s. One collider of a pair is enough.
    pub events: bool = false => { with: with_events(bool), row: row("Events").advanced() }
    /// The impulse, in N·s, above which a contact gives an [`Event::Impact`](crate::Event::Impact) in that step.
    ///
    /// Setting it also turns on the events that [`events`](Self::events) gives.
    #[doc(alias = "contact_force_event_threshold")]
    pub impact_threshold: Option<f32> = None => {
        with: with_impact_threshold(f32),
        rule: STRENGTH,
        row: row("Impact threshold").unit(Unit::new(" N·s", 0.1)).optional("none", 5.0).advanced(),
    }
}

impl Collider {
    /// A solid collider on layer 0 that collides with every layer.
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

    /// A sphere.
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

    /// Several convex hulls, which together can be concave.
    pub fn hulls(decomposition: Decomposition) -> Self {
        Self::new(Shape::Hulls(decomposition))
    }

    /// Terrain from a grid of heights, for a static or kinematic body.
    pub fn heightfield(heightfield: Heightfield) -> Self {
        Self::new(Shape::Heightfield(heightfield))
    }

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        Faults::first(|faults| self.repaired(None, faults))
    }

    /// A copy in which each invalid value is replaced by that of `good`, or else by the default.
    ///
    /// Returns `None` if the shape is invalid and there is no `good` collider.
    pub(crate) fn repaired(&self, good: Option<&Self>, faults: &mut Faults) -> Option<Self> {
        let old_fault_count = faults.0.len();
        let mut repaired = ColliderProperties::clone(self);
        if !repaired.shape.is_valid(faults) {
            repaired.shape = good?.shape.clone();
        }
        repaired.repair(good.map_or(&ColliderProperties::blank(), Deref::deref), faults);
        Some(if faults.0.len() == old_fault_count { self.clone() } else { Self::from(repaired) })
    }

    /// The address of the shared fields. It changes when a collider that has a clone is written to.
    #[inline]
    pub(crate) fn address(&self) -> u64 {
        Arc::as_ptr(&self.0).addr() as u64
    }
}

impl ColliderProperties {
    /// The world transform of the collider's shape, on an entity whose world transform is `entity`.
    ///
    /// A shape cannot shear. So a rotated shape is scaled along its own axes, by as much as the entity stretches each.
    pub fn shape_transform(&self, entity: &Transform) -> Transform {
        let position = entity.transform_point(self.offset);
        if self.rotation == Quat::IDENTITY {
            return Transform { position, ..*entity };
        }
        let rotation = self.rotation.normalize();
        let signs = entity.scale.signum();
        let stretch = Vec3::from(Vec3::AXES.map(|axis| (entity.scale * (rotation * axis)).length()));
        // A negative scale mirrors the rotation too.
        let mirrored = Quat::from_vec4((rotation.xyz() * signs * signs.element_product()).extend(rotation.w));
        Transform::from_position(position).with_rotation(entity.rotation * mirrored).with_scale(stretch * signs)
    }

    /// The collider's sub-shapes on an entity of this scale. See [`sub_shapes`].
    pub(crate) fn sub_shapes(&self, mesh: Option<&Mesh>, scale: Vec3, convex: bool) -> Result<Vec<SubShape>, Invalid> {
        let frame = self.shape_transform(&Transform::IDENTITY.with_scale(scale));
        let mut sub_shapes = sub_shapes(&self.shape, mesh, frame.scale, convex)?;
        for sub_shape in &mut sub_shapes {
            sub_shape.set_collider_pose(frame.position, frame.rotation);
        }
        Ok(sub_shapes)
    }

    /// The combined restitution of a contact with `other`.
    pub(crate) fn restitution_with(&self, other: &Self) -> f32 {
        let rule = (self.restitution_priority, self.restitution_combine)
            .max((other.restitution_priority, other.restitution_combine))
            .1;
        Combine::of([(self.restitution, rule), (other.restitution, rule)])
    }

    /// The combined sliding friction of a contact with `other`.
    pub(crate) fn friction_with(&self, other: &Self) -> f32 {
        Combine::of([self, other].map(|side| (side.friction, self.friction_rule_with(other))))
    }

    /// The combined static friction of a contact with `other`.
    pub(crate) fn static_friction_with(&self, other: &Self) -> f32 {
        Combine::of([self, other].map(|side| (side.effective_static_friction(), self.friction_rule_with(other))))
    }

    fn friction_rule_with(&self, other: &Self) -> Combine {
        (self.friction_priority, self.friction_combine).max((other.friction_priority, other.friction_combine)).1
    }

    /// Whether a combine rule has a priority. PhysX knows of none, so such a collider's contacts are modified.
    pub(crate) fn has_combine_priority(&self) -> bool {
        self.friction_priority > 0 || self.restitution_priority > 0
    }

    pub(crate) fn displaces_water(&self) -> bool {
        match self.displacement {
            Displacement::Solid => !self.sensor,
            Displacement::Only => true,
            Displacement::None => false,
        }
    }

    pub(crate) fn wants_events(&self) -> bool {
        self.events || self.impact_threshold.is_some()
    }

    /// The static friction to simulate. PhysX does not accept one that is below the sliding friction.
    pub(crate) fn effective_static_friction(&self) -> f32 {
        self.static_friction.map_or(self.friction, |at_rest| at_rest.max(self.friction))
    }

    /// Whether the layers of the two colliders let them collide.
    pub(crate) fn can_collide_with(&self, other: &Self) -> bool {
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
