//! Renders a [`DrawList`] into a texture. Nothing here knows about entities, physics or windows.

mod draw_list;
mod geometry;
mod gpu;
mod image;
mod pipelines;
mod primitives;
mod renderer;
mod targets;
mod uploads;

pub(crate) use draw_list::{DrawList, Line};
pub(crate) use geometry::{Geometry, Material, Submesh, Vertex};
pub(crate) use gpu::Gpu;
pub(crate) use image::Image;
pub(crate) use primitives::Primitives;
pub(crate) use renderer::{Renderer, Tile, View};
