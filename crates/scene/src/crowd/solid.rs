//! An entity's collider or character, as one convex shape in the world.

use glam::{Quat, Vec3};
use topple_physics::gjk::{self, Pose, Support};
use topple_physics::{Aabb, BodyKind, Layers, Mesh, Shape, Transform};

use crate::schema::EntitySpec;

/// Shapes are tested at this share of their size, so that neighbours that touch, or sink in a little, do not count.
const CORE: f32 = 0.9;

/// Where an entity starts, and what it is a part of.
#[derive(Clone, Copy)]
pub(super) struct Place {
    transform: Transform,
    /// The number of the body or character that carries it, if that is dynamic.
    mover: Option<usize>,
}

impl Place {
    pub fn new(id: usize, spec: &EntitySpec, parent: Option<&Self>) -> Self {
        let mover = match &spec.body {
            _ if spec.character.is_some() => Some(id),
            Some(body) => (body.kind == BodyKind::Dynamic).then_some(id),
            None => parent.and_then(|parent| parent.mover),
        };
        Self { transform: parent.map_or(spec.transform, |parent| parent.transform * spec.transform), mover }
    }
}

pub(super) struct Solid<'a> {
    shape: Box<dyn Support + 'a>,
    pose: Pose,
    pub bounds: Aabb,
    pub mover: Option<usize>,
    /// How many convex shapes it stands for.
    pub pieces: usize,
    layers: Layers,
    collides_with: Layers,
}

impl<'a> Solid<'a> {
    /// `None` if it makes no contacts, or is a surface, whose hull says nothing of what it touches.
    pub fn new(spec: &'a EntitySpec, &Place { transform: mut at, mover }: &Place) -> Option<Self> {
        let (shape, offset, pieces, layers, collides_with) = if let Some(character) = &spec.character {
            let capsule = primitive(&character.capsule(at.scale))?;
            let lean = Quat::from_rotation_arc(Vec3::Y, character.up.normalize_or(Vec3::Y));
            at = Transform::from_position(at.position).with_rotation(lean);
            (capsule, Vec3::ZERO, 1, character.layers, character.collides_with)
        } else {
            let collider = spec.collider.as_ref().filter(|collider| !collider.sensor)?;
            let (shape, center) = convex(&collider.shape, spec.mesh.as_ref(), mover.is_some())?;
            let pieces = if let Shape::Hulls(parts) = &collider.shape { parts.hulls().len() } else { 1 };
            at = collider.shape_transform(&at);
            (shape, center, pieces, collider.layers, collider.collides_with)
        };
        let position = at.transform_point(offset + shape.bounds().center() * (1.0 - CORE));
        let pose = Pose::new(position, at.rotation, at.scale * CORE);
        let bounds = gjk::aabb(&shape, &pose);
        bounds.size().is_finite().then_some(Self { shape, pose, bounds, mover, pieces, layers, collides_with })
    }

    pub fn collides_with(&self, other: &Self) -> bool {
        self.mover != other.mover
            && self.layers.intersects(other.collides_with)
            && other.layers.intersects(self.collides_with)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        gjk::has_intersect(&self.shape, &self.pose, &other.shape, &other.pose)
    }
}

/// A convex shape around a collider's, and where its origin is.
fn convex<'a>(shape: &'a Shape, mesh: Option<&'a Mesh>, moves: bool) -> Option<(Box<dyn Support + 'a>, Vec3)> {
    let boxed = |bounds: Aabb| Some((primitive(&Shape::Cuboid { size: bounds.size() })?, bounds.center()));
    let points = match shape {
        Shape::MeshBox => return boxed(mesh?.aabb()),
        Shape::Hulls(parts) if moves => return boxed(parts.hulls().iter().map(Mesh::aabb).reduce(Aabb::union)?),
        Shape::MeshHull => mesh?,
        Shape::Hull(points) => points,
        Shape::Triangles | Shape::Decomposed if moves => mesh?,
        Shape::Heightfield(terrain) if moves => terrain.mesh(),
        _ => return Some((primitive(shape)?, Vec3::ZERO)),
    };
    Some((Box::new(points.hull()), Vec3::ZERO))
}

fn primitive(shape: &Shape) -> Option<Box<dyn Support>> {
    Some(match *shape {
        Shape::Cuboid { size } => Box::new(gjk::Cuboid::new(size).ok()?),
        Shape::Sphere { radius } => Box::new(gjk::Sphere::new(radius).ok()?),
        Shape::Capsule { radius, height } => Box::new(gjk::Capsule::new(radius, height).ok()?),
        Shape::Cylinder { radius, height } => Box::new(gjk::Cylinder::new(radius, height).ok()?),
        Shape::Cone { radius, height } => Box::new(Cone { radius, tip: Vec3::Y * height / 2.0 }),
        _ => return None,
    })
}

struct Cone {
    radius: f32,
    tip: Vec3,
}

impl Support for Cone {
    fn support(&self, direction: Vec3) -> Vec3 {
        let rim = direction.with_y(0.0).normalize_or_zero() * self.radius - self.tip;
        if rim.dot(direction) > self.tip.dot(direction) { rim } else { self.tip }
    }
}
