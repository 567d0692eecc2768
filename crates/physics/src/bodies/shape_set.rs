//! A collider as PhysX has it, and the sharing of one between equal colliders.

use std::sync::{Arc, OnceLock, Weak};

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::geometry::{SubShape, SubShapeKind};
use crate::hash::StableHasher;
use crate::tuning::scene::SHAPE_CACHE_SIZE;
use crate::{Aabb, Collider, Invalid, Transform, px};

pub(super) const NO_MATERIAL: &str = "makes one material more than the 65,535 that a process can have";

/// The PhysX shapes of a collider at one scale.
pub(crate) struct ShapeSet {
    /// The node's own collider, or the one that its other components make of it.
    pub collider: Collider,
    pub shapes: Box<[(SubShape, px::Shape)]>,
    /// The friction, the static friction and the restitution. This copy spares each query hit a cache miss.
    pub material: [f32; 3],
    /// The pose of the collider's entity in its actor.
    pub frame: Transform,
    /// The bounds of all the shapes, in their actor's frame.
    local_bounds: OnceLock<Aabb>,
    desc: px::ShapeDesc,
    inscribed_spheres: OnceLock<Box<[InscribedSphere]>>,
}

/// The largest sphere about the centroid of a convex piece, in its actor's frame.
pub(crate) struct InscribedSphere {
    pub centre: Vec3,
    pub radius: f32,
}

impl ShapeSet {
    /// Makes the shapes of `sub_shapes`, placed at `frame` in their actor.
    pub fn new(
        collider: Collider,
        sub_shapes: Vec<SubShape>,
        frame: &Transform,
        desc: px::ShapeDesc,
    ) -> Result<Self, Invalid> {
        let full = || Invalid::new("friction", NO_MATERIAL);
        let mut shapes = Vec::with_capacity(sub_shapes.len());
        for sub_shape in sub_shapes {
            let mut shape = px::Shape::new(&sub_shape.geometry()?, frame, &desc).ok_or_else(full)?;
            if !collider.one_way
                && let Some(back) = sub_shape.back_geometry()
            {
                shape.set_back(px::Shape::new(&back, frame, &desc).ok_or_else(full)?);
            }
            shapes.push((sub_shape, shape));
        }
        let material = [collider.friction, collider.effective_static_friction(), collider.restitution];
        Ok(Self {
            collider,
            shapes: shapes.into(),
            material,
            frame: *frame,
            local_bounds: OnceLock::new(),
            desc,
            inscribed_spheres: OnceLock::new(),
        })
    }

    pub fn is_shared(&self) -> bool {
        self.desc.id.is_none()
    }

    /// The inscribed sphere of each piece. All pieces must be convex.
    pub fn inscribed_spheres(&self) -> &[InscribedSphere] {
        let sphere = |(sub_shape, shape): &(SubShape, px::Shape)| {
            let centroid = |solid: px::PosedGeometry<'_>| solid.mass_distribution().0;
            let in_entity =
                sub_shape.geometry().map_or(sub_shape.position, |form| centroid(form.at(&Transform::IDENTITY)));
            InscribedSphere {
                centre: centroid(shape.solid(&Transform::IDENTITY)),
                radius: sub_shape.inner_radius(in_entity),
            }
        };
        self.inscribed_spheres.get_or_init(|| self.shapes.iter().map(sphere).collect())
    }

    /// The bounds of all the shapes, in their actor's frame.
    pub fn local_bounds(&self) -> Aabb {
        *self.local_bounds.get_or_init(|| {
            let all = self.shapes.iter().map(|(_, shape)| shape.solid(&Transform::IDENTITY).bounds());
            all.reduce(Aabb::union).unwrap_or(Aabb { min: Vec3::ZERO, max: Vec3::ZERO })
        })
    }

    pub fn sub_shapes(&self) -> impl Iterator<Item = &SubShape> {
        self.shapes.iter().map(|(sub_shape, _)| sub_shape)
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
        sub_shapes: Vec<SubShape>,
        desc: px::ShapeDesc,
    ) -> Result<Arc<ShapeSet>, Invalid> {
        let key = key(&collider, &sub_shapes, &desc);
        let equal =
            |set: &Arc<ShapeSet>| set.desc == desc && set.collider == collider && set.sub_shapes().eq(&sub_shapes);
        if let Some(set) = self.0.get(&key).and_then(Weak::upgrade).filter(equal) {
            return Ok(set);
        }
        let set = Arc::new(ShapeSet::new(collider, sub_shapes, &Transform::IDENTITY, desc)?);
        if self.0.len() >= SHAPE_CACHE_SIZE {
            self.0.clear();
        }
        self.0.insert(key, Arc::downgrade(&set));
        Ok(set)
    }
}

/// A hash of what colliders most often differ in.
fn key(collider: &Collider, sub_shapes: &[SubShape], desc: &px::ShapeDesc) -> u64 {
    let mut hasher = StableHasher::default();
    hasher.floats(&[collider.friction, collider.restitution]);
    hasher.word(u64::from(collider.layers.0) << 32 | u64::from(collider.collides_with.0));
    hasher.word(u64::from(desc.flags.bits()) << 1 | u64::from(desc.sensor));
    if let Some(sub_shape) = sub_shapes.first() {
        hasher.floats(sub_shape.position.as_ref());
        match &sub_shape.kind {
            SubShapeKind::Cuboid(half) => hasher.floats(half.as_ref()),
            SubShapeKind::Sphere(radius) => hasher.floats(&[*radius]),
            SubShapeKind::Capsule { radius, half } => hasher.floats(&[*radius, *half]),
            SubShapeKind::Convex(mesh, scale) | SubShapeKind::Triangles(mesh, scale) => {
                hasher.word(mesh.id());
                hasher.floats(scale.as_ref());
            }
        }
    }
    hasher.finish()
}
