use glam::Vec3;

/// Why a shape could not be made.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ShapeError {
    /// A hull was given no points.
    #[error("a hull needs at least one point")]
    Empty,
    /// A point holds a NaN or an infinity.
    #[error("point {index} is not finite: {point}")]
    #[non_exhaustive]
    NonFinitePoint {
        /// The point's index in the input.
        index: usize,
        /// The point that was given.
        point: Vec3,
    },
    /// A length is negative, NaN or infinite.
    #[error("{name} must be finite and not negative, but is {value}")]
    #[non_exhaustive]
    BadLength {
        /// Which length, such as "a sphere's radius".
        name: &'static str,
        /// The length that was given.
        value: f32,
    },
    /// A capsule's two caps do not fit in its height.
    #[error("a capsule's total height ({height}) must be at least twice its radius ({radius})")]
    #[non_exhaustive]
    CapsuleTooShort {
        /// The radius given.
        radius: f32,
        /// The total height given.
        height: f32,
    },
}

pub(crate) fn check_length(name: &'static str, value: f32) -> Result<f32, ShapeError> {
    if value.is_finite() && value >= 0.0 { Ok(value) } else { Err(ShapeError::BadLength { name, value }) }
}

pub(crate) fn check_points(points: &[Vec3]) -> Result<(), ShapeError> {
    match points.iter().position(|point| !point.is_finite()) {
        Some(index) => Err(ShapeError::NonFinitePoint { index, point: points[index] }),
        None if points.is_empty() => Err(ShapeError::Empty),
        None => Ok(()),
    }
}
