//! Cameras, rays and boxes: the geometry that drawing and editing share.

mod bounds;
mod camera;
mod ray;

pub(crate) use bounds::Bounds;
pub use camera::Camera;
pub(crate) use camera::{Dodge, Screen};
pub(crate) use ray::Ray;
