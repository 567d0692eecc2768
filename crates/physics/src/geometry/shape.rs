use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Heightfield, Mesh};
use crate::Invalid;
use crate::rules::{Faults, LENGTH};

/// The shape of a [`Collider`](crate::Collider), before the entity's scale is applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[doc(alias = "SharedShape", alias = "Shape3D")]
#[non_exhaustive]
pub enum Shape {
    /// The bounding box of the entity's [`Mesh`]. A flat box is given a little thickness.
    MeshBox,
    /// The convex hull of the entity's [`Mesh`].
    MeshHull,
    /// The triangles of the entity's [`Mesh`], solid from both sides. Use it for static and kinematic bodies.
    /// A dynamic body gets the mesh's convex hull instead, and a problem is reported.
    Triangles,
    /// The entity's [`Mesh`] cut into convex hulls, so that a dynamic body can be concave.
    ///
    /// It needs the `decompose` cargo feature. The mesh is cut in the first step that uses it, which can take seconds.
    /// [`Shape::Hulls`] takes a stored result instead.
    Decomposed,
    /// A box.
    Cuboid {
        /// The full extent along each axis.
        size: Vec3,
    },
    /// A sphere. Under a non-uniform scale it becomes a hull that approximates an ellipsoid.
    Sphere {
        /// The radius, in metres.
        radius: f32,
    },
    /// A capsule along Y.
    Capsule {
        /// The radius, in metres.
        radius: f32,
        /// The height from tip to tip, in metres. It must be at least twice the radius.
        height: f32,
    },
    /// A cylinder along Y. It rolls smoothly, as a true cylinder does, but queries see a prism with 64 sides.
    Cylinder {
        /// The radius, in metres.
        radius: f32,
        /// The height from cap to cap, in metres.
        height: f32,
    },
    /// A cone with its tip at +Y, centred on half its height. It rolls smoothly, but queries see 64 sides.
    Cone {
        /// The radius of the base, in metres.
        radius: f32,
        /// The height from base to tip, in metres.
        height: f32,
    },
    /// The convex hull of these points.
    Hull(Mesh),
    /// Several convex hulls, which together can be concave.
    Hulls(Decomposition),
    /// Terrain. Like [`Shape::Triangles`], it is for static and kinematic bodies.
    Heightfield(Heightfield),
}

// Every collider holds a shape, so any variant that is larger than a `Vec3` stays behind a thin pointer.
const _: () = assert!(size_of::<Shape>() <= 16);

impl Shape {
    /// Whether the shape is made from the entity's [`Mesh`].
    pub fn needs_mesh(&self) -> bool {
        matches!(self, Self::MeshBox | Self::MeshHull | Self::Triangles | Self::Decomposed)
    }

    /// Whether the shape's sizes are valid. The first invalid size is added to `faults`.
    pub(crate) fn is_valid(&self, faults: &mut Faults) -> bool {
        match self {
            Self::Cuboid { size } => size.to_array().iter().all(|side| faults.test("size", side, &LENGTH)),
            Self::Sphere { radius } => faults.test("radius", radius, &LENGTH),
            Self::Capsule { radius, height } if *height > 0.0 && *height < 2.0 * radius && radius.is_finite() => {
                faults
                    .add("height", format!("of a capsule must be at least twice its radius of {radius}, not {height}"));
                false
            }
            Self::Capsule { radius, height } | Self::Cylinder { radius, height } | Self::Cone { radius, height } => {
                faults.test("radius", radius, &LENGTH) && faults.test("height", height, &LENGTH)
            }
            _ => true,
        }
    }
}

/// A concave shape as a set of convex hulls. A clone is cheap.
///
/// Cutting a mesh up takes seconds, so keep the result with [`to_bytes`](Self::to_bytes).
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "convex_decomposition", alias = "vhacd")]
pub struct Decomposition(Arc<Vec<Mesh>>);

impl Decomposition {
    /// A decomposition from one point set for each hull. It is an error if `hulls` is empty.
    pub fn from_hulls(hulls: Vec<Mesh>) -> Result<Self, Invalid> {
        if hulls.is_empty() {
            return Err(Invalid::new("hulls", "must hold at least one hull"));
        }
        Ok(Self(hulls.into()))
    }

    /// The points of each hull.
    pub fn hulls(&self) -> &[Mesh] {
        &self.0
    }
}
