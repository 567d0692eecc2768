//! A collider as PhysX has it, and the sharing of one between equal colliders.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use crate::geometry::{Form, Piece};
use crate::hash::StableHasher;
use crate::{Collider, Invalid, Material, Transform, px};

pub(super) const NO_MATERIAL: &str = "makes one material more than the 65,535 that a process can have";

/// The PhysX shapes of a collider at one scale.
pub(crate) struct Cast {
    /// The node's own, or what its character or field makes of it.
    pub collider: Collider,
    pub shapes: Box<[(Piece, px::Shape)]>,
    /// A copy from the collider, which spares each hit a cache miss.
    pub material: Material,
    settings: px::ShapeSettings,
}

impl Cast {
    /// With the pieces placed in `frame` of their actor.
    pub fn new(
        collider: Collider,
        pieces: Vec<Piece>,
        frame: &Transform,
        settings: px::ShapeSettings,
    ) -> Result<Self, Invalid> {
        let full = || Invalid::new("friction", NO_MATERIAL);
        let mut shapes = Vec::with_capacity(pieces.len());
        for piece in pieces {
            let shape = px::Shape::new(&piece.geometry()?, frame, &collider, &settings).ok_or_else(full)?;
            shapes.push((piece, shape));
        }
        let (friction, restitution) = (collider.friction, collider.restitution);
        let material = Material { friction, static_friction: collider.friction_at_rest(), restitution };
        Ok(Self { collider, shapes: shapes.into(), material, settings })
    }

    pub fn is_shared(&self) -> bool {
        self.settings.id.is_none()
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.shapes.iter().map(|(piece, _)| piece)
    }
}

/// The shared casts that were made lately. A thousand equal crates then take one shape's memory, and it stays in
/// the CPU's cache. No result depends on whether a cast was found here or made anew.
#[derive(Default)]
pub(super) struct Casts(FxHashMap<u64, Weak<Cast>>);

/// A level in which every collider differs would otherwise pay for an entry each.
const REMEMBERED: usize = 4096;

impl Casts {
    /// For a collider at its actor's origin, whose `settings` name no id.
    pub fn share(
        &mut self,
        collider: Collider,
        pieces: Vec<Piece>,
        settings: px::ShapeSettings,
    ) -> Result<Arc<Cast>, Invalid> {
        let key = key(&collider, &pieces, &settings);
        let equal =
            |cast: &Arc<Cast>| cast.settings == settings && cast.collider == collider && cast.pieces().eq(&pieces);
        if let Some(cast) = self.0.get(&key).and_then(Weak::upgrade).filter(equal) {
            return Ok(cast);
        }
        let cast = Arc::new(Cast::new(collider, pieces, &Transform::IDENTITY, settings)?);
        if self.0.len() >= REMEMBERED {
            self.0.clear();
        }
        self.0.insert(key, Arc::downgrade(&cast));
        Ok(cast)
    }
}

/// A hash of what colliders most often differ in.
fn key(collider: &Collider, pieces: &[Piece], settings: &px::ShapeSettings) -> u64 {
    let mut hasher = StableHasher::default();
    hasher.floats(&[collider.friction, collider.restitution]);
    hasher.word(u64::from(collider.layers.0) << 32 | u64::from(collider.collides_with.0));
    hasher.bytes(&[collider.sensor, settings.reports, settings.modified, settings.ccd].map(u8::from));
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
