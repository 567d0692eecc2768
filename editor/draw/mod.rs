//! Builds a [`DrawList`](crate::render::DrawList) from a world.

mod arrows;
mod drawables;
mod geometry_cache;
mod overlays;
mod pair;
mod picture;
mod ragdolls;
mod shading;
mod vehicles;

pub(crate) use drawables::Drawables;
pub use drawables::{Hidden, Visual};
pub(crate) use overlays::{OverlayLines, Overlays, draw_motion, draw_tethers};
pub(crate) use pair::Pair;
pub use picture::render_png;
pub(crate) use shading::{IslandColors, Shading};
