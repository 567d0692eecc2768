//! From a world to a [`DrawList`](crate::render::DrawList).

mod arrows;
mod looks;
mod meshes;
mod overlays;
mod pair;
mod picture;
mod ragdolls;
mod vehicles;

pub(crate) use looks::Looks;
pub use looks::{Hidden, Visual};
pub(crate) use overlays::{Overlays, draw_motion, draw_tethers};
pub(crate) use pair::Pair;
pub use picture::render_png;
