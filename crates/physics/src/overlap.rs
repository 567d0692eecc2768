//! GJK between two entities of a [`World`], with or without a [`PhysicsSystem`](crate::PhysicsSystem).
//!
//! Each side is the convex hull of the entity's [`Mesh`], or its [`Collider`] or [`Character`] if it has no mesh,
//! under its transform as it is now. So a concave mesh is taken as its hull. A mesh's hull is prepared once.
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

/// Whether the two overlap or touch.
pub fn has_intersect(world: &World, a: Entity, b: Entity) -> Result<bool, Error> {
    Ok(Convex::of(world, a)?.has_intersect(&Convex::of(world, b)?))
}

/// Whether their bounding boxes along the world's axes overlap or touch.
pub fn aabb_intersect(world: &World, a: Entity, b: Entity) -> Result<bool, Error> {
    Ok(Convex::of(world, a)?.aabb_intersect(&Convex::of(world, b)?))
}

/// The gap between the two, and their closest points.
pub fn distance(world: &World, a: Entity, b: Entity) -> Result<Distance, Error> {
    Ok(Convex::of(world, a)?.distance(&Convex::of(world, b)?))
}

/// The least move of `b` that parts the two. `None` if they are apart.
pub fn penetration(world: &World, a: Entity, b: Entity) -> Result<Option<Penetration>, Error> {
    Ok(Convex::of(world, a)?.penetration(&Convex::of(world, b)?))
}

/// An entity's convex form where it is now: for testing one against many, or for a game's own transform type.
#[derive(Clone, Debug)]
pub struct Convex {
    form: Form,
    pose: Pose,
}

#[derive(Clone, Debug)]
enum Form {
    Cuboid(gjk::Cuboid),
    Sphere(gjk::Sphere),
    Capsule(gjk::Capsule),
    Cylinder(gjk::Cylinder),
    Cone(Cone),
    Hull(Mesh),
    Hulls(Hulls),
}

#[derive(Clone, Debug)]
struct Cone {
    radius: f32,
    half: f32,
}

impl Support for Cone {
    fn support(&self, direction: Vec3) -> Vec3 {
        let tip = Vec3::Y * self.half;
        let rim = direction.with_y(0.0).normalize_or_zero() * self.radius - tip;
        if rim.dot(direction) > tip.dot(direction) { rim } else { tip }
    }
}

#[derive(Clone, Debug)]
struct Hulls(Decomposition);

impl Support for Hulls {
    fn support(&self, direction: Vec3) -> Vec3 {
        let points = self.0.hulls().iter().map(|part| part.hull().support(direction));
        points.max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    }
}

impl Form {
    fn of(shape: &Shape) -> Option<Self> {
        Some(match shape {
            Shape::Cuboid { size } => Self::Cuboid(gjk::Cuboid::new(*size).ok()?),
            Shape::Sphere { radius } => Self::Sphere(gjk::Sphere::new(*radius).ok()?),
            Shape::Capsule { radius, height } => Self::Capsule(gjk::Capsule::new(*radius, *height).ok()?),
            Shape::Cylinder { radius, height } => Self::Cylinder(gjk::Cylinder::new(*radius, *height).ok()?),
            Shape::Cone { radius, height } => Self::Cone(Cone { radius: *radius, half: 0.5 * height }),
            Shape::Hull(points) => Self::Hull(points.clone()),
            Shape::Heightfield(terrain) => Self::Hull(terrain.mesh().clone()),
            Shape::Hulls(parts) => Self::Hulls(Hulls(parts.clone())),
            Shape::MeshBox | Shape::MeshHull | Shape::Triangles | Shape::Decomposed => return None,
        })
    }
}

impl Convex {
    /// The entity's form under its [`Transform`].
    pub fn of(world: &World, entity: Entity) -> Result<Self, Error> {
        Self::with_transform::<Transform>(world, entity)
    }

    /// The entity's form under a transform of type `T`.
    pub fn with_transform<T: TransformComponent>(world: &World, entity: Entity) -> Result<Self, Error> {
        let held = world
            .entity(entity)
            .map_err(|_| Error::Entity { entity, message: format!("{} does not exist", label(entity, None)) })?;
        let refuse = |why: &dyn std::fmt::Display| {
            let who = label(entity, held.get::<&Name>().as_deref().map(|name| &*name.0));
            Error::Entity { entity, message: format!("{who}: {why}") }
        };
        let mut at = Transform::in_world::<T>(world, entity)
            .ok_or_else(|| refuse(&"it has no transform, or a cycle of parents"))?;
        at.validate().map_err(|fault| refuse(&fault))?;
        let form = if let Some(mesh) = held.get::<&Mesh>() {
            Some(Form::Hull(Mesh::clone(&mesh)))
        } else if let Some(character) = held.get::<&Character>() {
            character.validate().map_err(|fault| refuse(&fault))?;
            let capsule = character.capsule(at.scale);
            at = Transform::from_position(at.position);
            Form::of(&capsule)
        } else if let Some(collider) = held.get::<&Collider>() {
            collider.validate().map_err(|fault| refuse(&fault))?;
            at = collider.shape_transform(&at);
            Form::of(&collider.shape)
        } else {
            None
        };
        let form = form.ok_or_else(|| refuse(&"it has no mesh, and no collider with a shape of its own"))?;
        Ok(Self { form, pose: Pose::new(at.position, at.rotation.normalize(), at.scale) })
    }

    /// The shape, for the other queries of [`gjk`].
    pub fn shape(&self) -> &dyn Support {
        match &self.form {
            Form::Cuboid(shape) => shape,
            Form::Sphere(shape) => shape,
            Form::Capsule(shape) => shape,
            Form::Cylinder(shape) => shape,
            Form::Cone(shape) => shape,
            Form::Hull(mesh) => mesh.hull(),
            Form::Hulls(shape) => shape,
        }
    }

    /// Where the shape is.
    pub fn pose(&self) -> &Pose {
        &self.pose
    }

    /// See [`has_intersect`].
    pub fn has_intersect(&self, other: &Self) -> bool {
        gjk::has_intersect(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// See [`aabb_intersect`].
    pub fn aabb_intersect(&self, other: &Self) -> bool {
        gjk::aabb_intersect(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// See [`distance`].
    pub fn distance(&self, other: &Self) -> Distance {
        gjk::distance(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// See [`penetration`].
    pub fn penetration(&self, other: &Self) -> Option<Penetration> {
        gjk::penetration(self.shape(), &self.pose, other.shape(), &other.pose)
    }

    /// One of the pieces that PhysX has, in its entity's frame. Triangles give their hull.
    pub(crate) fn of_piece(piece: &crate::geometry::Piece, frame: &Transform) -> Self {
        use crate::geometry::Form as Piece;
        let round = match piece.form {
            Piece::Sphere(radius) => Form::of(&Shape::Sphere { radius }),
            Piece::Capsule { radius, half } => Form::of(&Shape::Capsule { radius, height: 2.0 * (radius + half) }),
            _ => None,
        };
        let (form, scale) = round.map(|form| (form, Vec3::ONE)).unwrap_or_else(|| {
            let (mesh, scale) = piece.as_hull();
            (Form::Hull(mesh), scale)
        });
        Self {
            form,
            pose: Pose::new(frame.rigid().transform_point(piece.position), frame.rotation * piece.rotation, scale),
        }
    }
}
