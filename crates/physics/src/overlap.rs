//! GJK between two entities of a [`World`], with or without a [`PhysicsSystem`](crate::PhysicsSystem).
//!
//! An entity's shape is the convex hull of its [`Mesh`], or its [`Character`] or [`Collider`] if it has no mesh,
//! under its current transform. So a concave mesh is taken as its hull. A mesh's hull is built only once.
//!
//! It is an error if an entity has no transform or no shape, or a bad value in either.
//!
//! ```
//! use topple_physics::{Collider, Transform, hecs::World, overlap};
//!
//! let mut world = World::new();
//! let player = world.spawn((Transform::IDENTITY, Collider::sphere(0.5)));
//! let coin = world.spawn((Transform::from_xyz(2.0, 0.0, 0.0), Collider::sphere(0.5)));
//! assert!(!overlap::has_intersect(&world, player, coin)?);
//! assert!((overlap::distance(&world, player, coin)?.distance - 1.0).abs() < 1e-5);
//! # Ok::<(), topple_physics::Error>(())
//! ```

use glam::Vec3;
use hecs::{Entity, World};
use topple_gjk::{self as gjk, Distance, Penetration, Pose, Support};

use crate::error::label;
use crate::{Character, Collider, Decomposition, Error, Mesh, Name, Shape, Transform, TransformComponent};

/// Whether two entities overlap or touch.
pub fn has_intersect(world: &World, a: Entity, b: Entity) -> Result<bool, Error> {
    Ok(Convex::of(world, a)?.has_intersect(&Convex::of(world, b)?))
}

/// Whether the world-space bounding boxes of two entities overlap or touch.
pub fn aabb_intersect(world: &World, a: Entity, b: Entity) -> Result<bool, Error> {
    Ok(Convex::of(world, a)?.aabb_intersect(&Convex::of(world, b)?))
}

/// The gap between two entities, and their closest points.
pub fn distance(world: &World, a: Entity, b: Entity) -> Result<Distance, Error> {
    Ok(Convex::of(world, a)?.distance(&Convex::of(world, b)?))
}

/// The shortest translation of `b` that separates two entities. `None` if they are apart.
pub fn penetration(world: &World, a: Entity, b: Entity) -> Result<Option<Penetration>, Error> {
    Ok(Convex::of(world, a)?.penetration(&Convex::of(world, b)?))
}

/// A copy of an entity's convex shape and current pose.
///
/// Use it to test one entity against many, or to read a game's own transform type.
#[derive(Clone, Debug)]
pub struct Convex {
    shape: ConvexShape,
    pose: Pose,
}

#[derive(Clone, Debug)]
enum ConvexShape {
    Cuboid(gjk::Cuboid),
    Sphere(gjk::Sphere),
    Capsule(gjk::Capsule),
    Cylinder(gjk::Cylinder),
    Cone(Cone),
    Hull(Mesh),
    Hulls(HullOfParts),
}

#[derive(Clone, Debug)]
struct Cone {
    radius: f32,
    half_height: f32,
}

impl Support for Cone {
    fn support(&self, direction: Vec3) -> Vec3 {
        let tip = Vec3::Y * self.half_height;
        let rim = direction.with_y(0.0).normalize_or_zero() * self.radius - tip;
        if rim.dot(direction) > tip.dot(direction) { rim } else { tip }
    }
}

#[derive(Clone, Debug)]
struct HullOfParts(Decomposition);

impl Support for HullOfParts {
    fn support(&self, direction: Vec3) -> Vec3 {
        let points = self.0.hulls().iter().map(|part| part.hull().support(direction));
        points.max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    }
}

impl ConvexShape {
    /// `None` if the shape is made from the entity's mesh, or has an invalid size.
    fn of(shape: &Shape) -> Option<Self> {
        Some(match shape {
            Shape::Cuboid { size } => Self::Cuboid(gjk::Cuboid::new(*size).ok()?),
            Shape::Sphere { radius } => Self::Sphere(gjk::Sphere::new(*radius).ok()?),
            Shape::Capsule { radius, height } => Self::Capsule(gjk::Capsule::new(*radius, *height).ok()?),
            Shape::Cylinder { radius, height } => Self::Cylinder(gjk::Cylinder::new(*radius, *height).ok()?),
            Shape::Cone { radius, height } => Self::Cone(Cone { radius: *radius, half_height: 0.5 * height }),
            Shape::Hull(points) => Self::Hull(points.clone()),
            Shape::Heightfield(terrain) => Self::Hull(terrain.mesh().clone()),
            Shape::Hulls(parts) => Self::Hulls(HullOfParts(parts.clone())),
            Shape::MeshBox | Shape::MeshHull | Shape::Triangles | Shape::Decomposed => return None,
        })
    }
}

impl Convex {
    /// Reads an entity's shape, and its pose from its [`Transform`].
    pub fn of(world: &World, entity: Entity) -> Result<Self, Error> {
        Self::with_transform::<Transform>(world, entity)
    }

    /// Reads an entity's shape, and its pose from its transform component of type `T`.
    pub fn with_transform<T: TransformComponent>(world: &World, entity: Entity) -> Result<Self, Error> {
        let components = world
            .entity(entity)
            .map_err(|_| Error::Entity { entity, message: format!("{} does not exist", label(entity, None)) })?;
        let error_with = |reason: &dyn std::fmt::Display| {
            let entity_label = label(entity, components.get::<&Name>().as_deref().map(|name| &*name.0));
            Error::Entity { entity, message: format!("{entity_label}: {reason}") }
        };
        let mut transform = Transform::in_world::<T>(world, entity)
            .ok_or_else(|| error_with(&"it has no transform, or a cycle of parents"))?;
        transform.validate().map_err(|fault| error_with(&fault))?;
        let shape = if let Some(mesh) = components.get::<&Mesh>() {
            Some(ConvexShape::Hull(Mesh::clone(&mesh)))
        } else if let Some(character) = components.get::<&Character>() {
            character.validate().map_err(|fault| error_with(&fault))?;
            let capsule = character.capsule(transform.scale);
            transform = Transform::from_position(transform.position);
            ConvexShape::of(&capsule)
        } else if let Some(collider) = components.get::<&Collider>() {
            collider.validate().map_err(|fault| error_with(&fault))?;
            transform = collider.shape_transform(&transform);
            ConvexShape::of(&collider.shape)
        } else {
            None
        };
        let shape = shape.ok_or_else(|| error_with(&"it has no mesh, and no collider with a shape of its own"))?;
        Ok(Self { shape, pose: Pose::new(transform.position, transform.rotation.normalize(), transform.scale) })
    }

    /// The shape, for the other queries of [`gjk`].
    pub fn shape(&self) -> &dyn Support {
        match &self.shape {
            ConvexShape::Cuboid(shape) => shape,
            ConvexShape::Sphere(shape) => shape,
            ConvexShape::Capsule(shape) => shape,
            ConvexShape::Cylinder(shape) => shape,
            ConvexShape::Cone(shape) => shape,
            ConvexShape::Hull(mesh) => mesh.hull(),
            ConvexShape::Hulls(shape) => shape,
        }
    }

    /// The shape's pose in world space.
    pub fn pose(&self) -> &Pose {
        &self.pose
    }

    /// Whether the two shapes overlap or touch.
    pub fn has_intersect(&self, other: &Self) -> bool {
        gjk::has_intersect(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// Whether the world-space bounding boxes of the two shapes overlap or touch.
    pub fn aabb_intersect(&self, other: &Self) -> bool {
        gjk::aabb_intersect(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// The gap between the two shapes, and their closest points.
    pub fn distance(&self, other: &Self) -> Distance {
        gjk::distance(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// The shortest translation of `other` that separates the two shapes. `None` if they are apart.
    pub fn penetration(&self, other: &Self) -> Option<Penetration> {
        gjk::penetration(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// One sub-shape of a collider, on an entity whose transform is `frame`. A triangle mesh is taken as its hull.
    pub(crate) fn of_sub_shape(sub_shape: &crate::geometry::SubShape, frame: &Transform) -> Self {
        use crate::geometry::SubShapeKind;
        let analytic = match sub_shape.kind {
            SubShapeKind::Sphere(radius) => ConvexShape::of(&Shape::Sphere { radius }),
            SubShapeKind::Capsule { radius, half } => {
                ConvexShape::of(&Shape::Capsule { radius, height: 2.0 * (radius + half) })
            }
            _ => None,
        };
        let (shape, scale) = match analytic {
            Some(shape) => (shape, Vec3::ONE),
            None => {
                let (mesh, scale) = sub_shape.as_hull();
                (ConvexShape::Hull(mesh), scale)
            }
        };
        let position = frame.rigid().transform_point(sub_shape.position);
        Self { shape, pose: Pose::new(position, frame.rotation * sub_shape.rotation, scale) }
    }
}
