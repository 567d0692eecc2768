//! Overlap, distance, penetration and casts between convex shapes, with no physics step and no C++.
//!
//! ```
//! use topple_gjk::glam::Vec3;
//! use topple_gjk::{Cuboid, Pose, Sphere, distance, has_intersect, penetration};
//!
//! let wall = Cuboid::new(Vec3::splat(2.0))?;
//! let ball = Sphere::new(0.5)?;
//! let far = Pose::from_position(Vec3::new(3.0, 0.0, 0.0));
//! assert!(!has_intersect(&wall, &Pose::IDENTITY, &ball, &far));
//! assert_eq!(distance(&wall, &Pose::IDENTITY, &ball, &far).distance, 1.5);
//!
//! let overlapping = Pose::from_position(Vec3::new(1.25, 0.0, 0.0));
//! let contact = penetration(&wall, &Pose::IDENTITY, &ball, &overlapping).unwrap();
//! assert_eq!((contact.depth, contact.normal), (0.25, Vec3::X));
//! # Ok::<(), topple_gjk::ShapeError>(())
//! ```
//!
//! Every query takes any two shapes that implement [`Support`], each under its own [`Pose`]. **A concave mesh is
//! taken as its convex hull.** No query allocates or panics.
//!
//! # Tolerance
//!
//! Touching counts as overlap, and so does a gap of up to a millionth of the pair's size. The pair's size is the mean
//! diagonal of the two shapes' scaled [bounds](Support::bounds). The tolerance does not depend on the distance from
//! the world's origin.
//!
//! # Poses that are not finite
//!
//! A shape whose pose contains a NaN, an infinity or an all-zero quaternion overlaps nothing. No cast hits it, and its
//! [`distance`] is infinite.
#![forbid(unsafe_code)]

mod aabb;
#[cfg(feature = "mint")]
mod convert;
mod error;
mod hull;
mod pose;
mod primitives;
mod query;
mod solver;
mod support;

pub use aabb::Aabb;
#[cfg(feature = "mint")]
pub use convert::convert;
pub use error::ShapeError;
pub use glam;
pub use hull::Hull;
#[cfg(feature = "mint")]
pub use mint;
pub use pose::Pose;
pub use primitives::{Capsule, Cuboid, Cylinder, Sphere, Triangle};
pub use query::{
    Distance, Hit, PairCache, Penetration, aabb, aabb_intersect, cast_ray, distance, has_intersect, penetration,
    time_of_impact,
};
pub use support::Support;
