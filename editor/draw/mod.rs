//! From a world to a [`DrawList`](crate::render::DrawList).

mod arrows;
mod looks;
mod meshes;
mod overlays;
mod picture;

pub(crate) use looks::Looks;
pub use looks::{Hidden, Visual};
pub(crate) use overlays::{Overlays, Pair, draw_tethers};
pub use picture::render_png;
