//! Questions about the scene as of the last step or sync, or at an earlier step: ray casts, shape casts, overlaps,
//! nearest points, trajectories and explanations.

mod batch;
mod cast;
mod explain;
mod filter;
mod hit;
mod measure;
mod methods;
mod motion;
mod past;
mod penetration;
mod restate;
mod touches;
mod trajectory;
mod triangles;
mod usable;
mod view;

pub use explain::{Explanation, Reason};
pub use filter::Filter;
pub use hit::{Hit, Material};
pub use motion::{Influence, MotionChange};
pub use past::Past;
pub use penetration::ColliderPenetration;
pub use touches::{Touch, TouchPoint};
pub use trajectory::{Bounce, Trajectory};
pub use usable::Reach;
