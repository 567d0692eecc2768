use glam::{Quat, Vec3};

/// A shape's local-to-world transform. The shape is scaled along its local axes, then rotated, then translated.
///
/// ```
/// use topple_gjk::glam::{Quat, Vec3};
/// use topple_gjk::{Pose, Sphere, aabb};
///
/// let egg = Pose::new(Vec3::X, Quat::IDENTITY, Vec3::new(1.0, 2.0, 1.0));
/// assert_eq!(aabb(&Sphere::new(1.0)?, &egg).max, Vec3::new(2.0, 2.0, 1.0));
/// # Ok::<(), topple_gjk::ShapeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("Isometry", "Transform", "Transform3D"))]
pub struct Pose {
    /// The world position of the shape's local origin.
    pub position: Vec3,
    /// The rotation about the shape's local origin. It need not be normalized.
    pub rotation: Quat,
    /// The scale along the shape's local axes. It may be non-uniform, negative (a mirror) or zero (flattened).
    pub scale: Vec3,
}

impl Pose {
    /// The pose at the origin, with no rotation or scaling.
    pub const IDENTITY: Self = Self::from_position(Vec3::ZERO);

    /// A pose from a position, a rotation and a scale.
    #[inline]
    pub const fn new(position: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self { position, rotation, scale }
    }

    /// A pose at `position`, with no rotation or scaling.
    #[inline]
    pub const fn from_position(position: Vec3) -> Self {
        Self::new(position, Quat::IDENTITY, Vec3::ONE)
    }
}

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}
