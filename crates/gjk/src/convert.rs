//! Conversions to and from the types of other maths libraries.

use mint::IntoMint;

/// Converts a vector, a quaternion or a matrix between any two maths libraries that support [`mint`].
///
/// Each library needs its own `mint` feature on. Another version of glam counts as another library.
///
/// ```
/// use topple_gjk::{convert, glam::Vec3, mint};
///
/// let position: Vec3 = convert(mint::Vector3 { x: 1.0, y: 2.0, z: 3.0 });
/// assert_eq!(position, Vec3::new(1.0, 2.0, 3.0));
/// ```
pub fn convert<Source: IntoMint, Target: From<Source::MintType>>(value: Source) -> Target {
    Target::from(value.into())
}
