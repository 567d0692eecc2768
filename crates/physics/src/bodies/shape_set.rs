//! A collider as PhysX has it, and the sharing of one between equal colliders.

use std::sync::{Arc, OnceLock, Weak};

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::geometry::{Form, Piece};
use crate::hash::StableHasher;
use crate::tuning::scene::SHAPE_CACHE_SIZE;
use crate::{Collider, Invalid, Transform, px};

pub(super) const NO_MATERIAL: &str = "makes one material more than the 65,535 that a process can have";

/// The PhysX shapes of a collider at one scale.
pub(crate) struct ShapeSet {
    /// The node's own collider, or the one that its other components make of it.
    pub collider: Collider,
    pub shapes: Box<[(Piece, px::Shape)]>,
    /// The friction, the static friction and the restitution. This copy spares each query hit a cache miss.
    pub material: [f32; 3],
    desc: px::ShapeDesc,
    inscribed_spheres: OnceLock<Box<[InscribedSphere]>>,
}

/// The largest sphere about the centroid of a convex piece, in its actor's frame.
pub(crate) struct InscribedSphere {
    pub centre: Vec3,
    pub radius: f32,
}

impl ShapeSet {
    /// Makes the shapes of `pieces`, placed at `frame` in their actor.
    pub fn new(
        collider: Collider,
        pieces: Vec<Piece>,
        frame: &Transform,
        desc: px::ShapeDesc,
    ) -> Result<Self, Invalid> {
        let full = || Invalid::new("friction", NO_MATERIAL);
        let mut shapes = Vec::with_capacity(pieces.len());
        for piece in pieces {
            let shape = px::Shape::new(&piece.geometry()?, frame, &desc).ok_or_else(full)?;
            shapes.push((piece, shape));
        }
        let material = [collider.friction, collider.friction_at_rest(), collider.restitution];
        Ok(Self { collider, shapes: shapes.into(), material, desc, inscribed_spheres: OnceLock::new() })
    }

    pub fn is_shared(&self) -> bool {
        self.desc.id.is_none()
    }

    /// The inscribed sphere of each piece. All pieces must be convex.
    pub fn inscribed_spheres(&self) -> &[InscribedSphere] {
        let sphere = |(piece, shape): &(Piece, px::Shape)| {
            let centroid = |solid: px::Solid<'_>| solid.mass_distribution().0;
            let in_entity = piece.geometry().map_or(piece.position, |form| centroid(form.at(&Transform::IDENTITY)));
            InscribedSphere {
                centre: centroid(shape.solid(&Transform::IDENTITY)),
                radius: piece.inner_radius(in_entity),
            }
        };
        self.inscribed_spheres.get_or_init(|| self.shapes.iter().map(sphere).collect())
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.shapes.iter().map(|(piece, _)| piece)
    }
}

/// The shared shape sets that were made lately. A thousand equal crates then take one shape's memory, and it stays in
/// the CPU's cache. No result depends on whether a set was found here or made anew.
#[derive(Default)]
pub(super) struct ShapeCache(FxHashMap<u64, Weak<ShapeSet>>);

impl ShapeCache {
    /// The shared shapes of a collider that is at its actor's origin. `desc` must name no id.
    pub fn share(
        &mut self,
        collider: Collider,
        pieces: Vec<Piece>,
        desc: px::ShapeDesc,
    ) -> Result<Arc<ShapeSet>, Invalid> {
        let key = key(&collider, &pieces, &desc);
        let equal = |set: &Arc<ShapeSet>| set.desc == desc && set.collider == collider && set.pieces().eq(&pieces);
        if let Some(set) = self.0.get(&key).and_then(Weak::upgrade).filter(equal) {
            return Ok(set);
        }
        let set = Arc::new(ShapeSet::new(collider, pieces, &Transform::IDENTITY, desc)?);
        if self.0.len() >= SHAPE_CACHE_SIZE {
            self.0.clear();
        }
        self.0.insert(key, Arc::downgrade(&set));
        Ok(set)
    }
}

/// A hash of what colliders most often differ in.
fn key(collider: &Collider, pieces: &[Piece], desc: &px::ShapeDesc) -> u64 {
    let mut hasher = StableHasher::default();
    hasher.floats(&[collider.friction, collider.restitution]);
    hasher.word(u64::from(collider.layers.0) << 32 | u64::from(collider.collides_with.0));
    hasher.word(u64::from(desc.flags.bits()) << 1 | u64::from(desc.sensor));
    if let Some(piece) = pieces.first() {
        hasher.floats(piece.position.as_ref());
        match &piece.form {
            Form::Cuboid(half) => hasher.floats(half.as_ref()),
            Form::Sphere(radius) => hasher.floats(&[*radius]),
            Form::Capsule { radius, half } => hasher.floats(&[*radius, *half]),
            Form::Convex(mesh, scale) | Form::Triangles(mesh, scale) => {
                hasher.word(mesh.id());
                hasher.floats(scale.as_ref());
            }
        }
    }
    hasher.finish()
}
