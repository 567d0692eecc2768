//! The public queries.

mod bounds;
mod cache;
mod cast;
mod contact;
mod sphere;

pub use bounds::{aabb, aabb_intersect};
pub use cache::PairCache;
pub use cast::{Hit, cast_ray, time_of_impact};
pub use contact::{Distance, Penetration, distance, has_intersect, penetration};
