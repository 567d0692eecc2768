//! Draws a [`DrawList`] into a texture. Nothing here knows of entities, physics or windows.

mod draw_list;
mod geometry;
mod gpu;
mod pipelines;
mod primitives;
mod renderer;
mod targets;

pub(crate) use draw_list::{DrawList, Line};
pub(crate) use geometry::{Geometry, Vertex};
pub(crate) use gpu::Gpu;
pub(crate) use primitives::Primitives;
pub(crate) use renderer::{Renderer, Tile, View};
