use glam::{Quat, Vec3};

/// Where a shape is: it is scaled along its own axes, then rotated, then moved.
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
    /// Where the shape's own origin is in the world.
    pub position: Vec3,
    /// The rotation about that origin. It need not be normalized.
    pub rotation: Quat,
    /// The scale along the shape's own axes. It may be unequal, negative (a mirror) or zero (flattened).
    pub scale: Vec3,
}

impl Pose {
    /// At the origin, not rotated and not scaled.
    pub const IDENTITY: Self = Self::from_position(Vec3::ZERO);

    /// A pose from its three parts.
    #[inline]
    pub const fn new(position: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self { position, rotation, scale }
    }

    /// At `position`, not rotated and not scaled.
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
