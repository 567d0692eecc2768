use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Heightfield, Mesh};
use crate::Invalid;
use crate::rules::{Faults, LENGTH};

/// The form of a [`Collider`](crate::Collider), before the entity's scale.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[doc(alias = "SharedShape", alias = "Shape3D")]
#[non_exhaustive]
pub enum Shape {
    /// The bounding box of the entity's [`Mesh`]. A flat one is given a little thickness.
    MeshBox,
    /// The convex hull of the entity's [`Mesh`].
    MeshHull,
    /// The triangles of the entity's [`Mesh`], solid from their front. For static and kinematic bodies: on
    /// a dynamic one the hull stands in, and a problem says so.
    Triangles,
    /// The entity's [`Mesh`] cut into hulls, so that a dynamic body can be concave. It needs the `decompose`
    /// feature, and the step that first meets the mesh does the cutting; [`Shape::Hulls`] takes a stored result.
    Decomposed,
    /// A box.
    Cuboid {
        /// The full extent along each axis.
        size: Vec3,
    },
    /// A ball. Under an unequal scale it is a hull in the form of an ellipsoid.
    Sphere {
        /// In metres.
        radius: f32,
    },
    /// A capsule along Y.
    Capsule {
        /// In metres.
        radius: f32,
        /// From tip to tip: at least twice the radius.
        height: f32,
    },
    /// A cylinder along Y. It rolls as a round one; queries see a prism of 64 sides.
    Cylinder {
        /// In metres.
        radius: f32,
        /// From cap to cap.
        height: f32,
    },
    /// A cone with its tip at +Y, centred on half its height. It is as round as a cylinder.
    Cone {
        /// Of its base.
        radius: f32,
        /// From base to tip.
        height: f32,
    },
    /// The convex hull of these points.
    Hull(Mesh),
    /// Several hulls.
    Hulls(Decomposition),
    /// Terrain. Like [`Shape::Triangles`], it is for static and kinematic bodies.
    Heightfield(Heightfield),
}

// Every collider has one, so what is larger than a size stays behind a thin pointer.
const _: () = assert!(size_of::<Shape>() <= 16);

impl Shape {
    /// Whether the shape is made from the entity's [`Mesh`].
    pub fn needs_mesh(&self) -> bool {
        matches!(self, Self::MeshBox | Self::MeshHull | Self::Triangles | Self::Decomposed)
    }

    pub(crate) fn is_good(&self, faults: &mut Faults) -> bool {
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

/// A concave form as a set of convex hulls. A clone is cheap.
///
/// Cutting a mesh up takes seconds, so keep the result with [`to_bytes`](Self::to_bytes).
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "convex_decomposition", alias = "vhacd")]
pub struct Decomposition(Arc<Vec<Mesh>>);

impl Decomposition {
    /// From one point set for each hull; there must be at least one.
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
