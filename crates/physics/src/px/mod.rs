//! The only code that names a PhysX type or holds `unsafe`: small owners for the PhysX objects that we use.
//!
//! Callers give it plain descriptors, of validated numbers. PhysX lets these objects be released in any order.

#![allow(unsafe_code)]

mod actor;
mod batch;
mod callbacks;
mod convert;
mod cooking;
mod geometry;
mod joint;
mod materials;
mod patch;
mod pool;
mod pvd;
mod query;
mod query_scene;
mod rows;
mod runtime;
mod scene;
mod shape;
mod transport;
mod triangles;
mod workers;

pub(crate) use actor::{Actor, ActorKind, BodyDesc};
pub(crate) use callbacks::{Report, Results, TouchChange};
pub(crate) use cooking::{ConvexMesh, TriangleMesh};
pub(crate) use geometry::{Geometry, PosedGeometry, SurfaceHit, principal_axes};
pub(crate) use joint::{Equations, Joint, PartResult, Pivot};
pub(crate) use materials::{MaterialKey, has_room_for_material};
pub(crate) use patch::{ContactPatch, ContactPoint};
pub(crate) use pvd::PvdLink;
pub(crate) use query::{QueryFlags, QueryMask};
pub(crate) use query_scene::QueryScene;
pub(crate) use rows::{Jacobian, RowType, Rows, UNBOUNDED_IMPULSE};
pub(crate) use runtime::{Access, DropAccess, warn_if_checked};
pub(crate) use scene::{Scene, SceneDesc};
pub(crate) use shape::{PairFlags, Shape, ShapeDesc};
pub(crate) use workers::Workers;
