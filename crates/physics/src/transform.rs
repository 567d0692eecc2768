//! An entity's position, rotation and scale.

use std::ops::Mul;

use glam::{Mat4, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::rules::{Checked, Faults, POSITION, Rule};
use crate::{Invalid, limits};

/// An entity's position, rotation and scale: relative to its [`Parent`](crate::Parent), or else to the world.
///
/// You can write it at any time. A kinematic body moves there in the next step, and pushes what is in its path.
/// Anything else is teleported.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[doc(alias = "Isometry", alias = "Pose", alias = "Transform3D")]
pub struct Transform {
    /// The position, in metres.
    pub position: Vec3,
    /// The rotation. The quaternion need not be normalized.
    pub rotation: Quat,
    /// The scale along the entity's own axes. It may be non-uniform or negative, but not zero.
    pub scale: Vec3,
}

const ROTATION: Rule<Quat> = Rule::new(|q| (1e-12..=1e12).contains(&q.length_squared()), "finite and not zero");
const SCALE: Rule<Vec3> = Rule::new(
    |scale| scale.abs().to_array().iter().all(|s| limits::SCALE.contains(s)),
    "from 1e-6 to 1e6 in size on each axis",
);

impl Transform {
    /// The transform at the origin, with no rotation and a scale of 1.
    pub const IDENTITY: Self = Self::from_position(Vec3::ZERO);

    /// A transform at `position`, with no rotation and a scale of 1.
    pub const fn from_position(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// A transform at (`x`, `y`, `z`), with no rotation and a scale of 1.
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_position(Vec3::new(x, y, z))
    }

    /// Sets [`rotation`](Self::rotation).
    #[must_use]
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`scale`](Self::scale).
    #[must_use]
    pub const fn with_scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }

    /// The matrix that scales, then rotates, then translates.
    pub fn to_matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation.normalize(), self.position)
    }

    /// Takes a point from this transform's space to its parent's.
    #[inline]
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.position + self.rotation.normalize() * (self.scale * point)
    }

    /// The local transform that a child of `parent` needs to end up at `self`.
    #[must_use]
    pub fn relative_to(&self, parent: &Self) -> Self {
        let inverse_rotation = parent.rotation.normalize().inverse();
        let rotation = mirrored(inverse_rotation * self.rotation.normalize(), parent.scale);
        let position = inverse_rotation * (self.position - parent.position) / parent.scale;
        Self { position, rotation, scale: self.scale / inherited_scale(parent.scale, rotation) }
    }

    /// Checks every field, and returns the first value that the simulation would reject.
    pub fn validate(&self) -> Result<(), Invalid> {
        let mut copy = *self;
        Faults::first(|faults| copy.repair(&Self::IDENTITY, faults))
    }

    /// Replaces each invalid field by that of `good`, and adds an entry to `faults` for it.
    pub(crate) fn repair(&mut self, good: &Self, faults: &mut Faults) {
        self.position.check(&good.position, "position", &POSITION, faults);
        self.rotation.check(&good.rotation, "rotation", &ROTATION, faults);
        self.scale.check(&good.scale, "scale", &SCALE, faults);
    }

    /// This position and rotation, with a scale of 1.
    #[inline]
    pub(crate) fn rigid(&self) -> Self {
        self.with_scale(Vec3::ONE)
    }

    /// A cheaper `self * child`, for transforms that both have normalized rotations and a scale of 1.
    #[inline]
    pub(crate) fn times_rigid(&self, child: &Self) -> Self {
        Self::from_position(self.position + self.rotation * child.position)
            .with_rotation(self.rotation * child.rotation)
    }

    /// A copy with its rotation normalized, and its position and scale clamped to the limits.
    ///
    /// The product of two valid transforms can exceed those limits.
    #[inline]
    pub(crate) fn clamped(&self) -> Self {
        let limit = Vec3::splat(limits::COORDINATE);
        let size = self.scale.abs().clamp(Vec3::splat(*limits::SCALE.start()), Vec3::splat(*limits::SCALE.end()));
        Self {
            position: self.position.clamp(-limit, limit),
            rotation: self.rotation.normalize(),
            scale: size.copysign(self.scale),
        }
    }
}

/// `rotation`, reflected in each axis on which `scale` is negative.
fn mirrored(rotation: Quat, scale: Vec3) -> Quat {
    let s = scale.signum();
    Quat::from_xyzw(rotation.x * s.y * s.z, rotation.y * s.x * s.z, rotation.z * s.x * s.y, rotation.w)
}

/// How a parent's scale stretches each axis of a child that is rotated by `rotation`.
fn inherited_scale(scale: Vec3, rotation: Quat) -> Vec3 {
    let size = scale.abs();
    if size.min_element() == size.max_element() || rotation == Quat::IDENTITY {
        return scale;
    }
    Vec3::from_array(Vec3::AXES.map(|axis| (size * (rotation * axis)).length())).copysign(scale)
}

/// `parent * child` is the child's transform in the space that the parent is in.
///
/// A rotated child of a non-uniformly scaled parent is not sheared. It keeps its right angles, and is stretched along
/// its own axes.
impl Mul for Transform {
    type Output = Self;

    #[inline]
    fn mul(self, child: Self) -> Self {
        let child_rotation = child.rotation.normalize();
        Self {
            position: self.transform_point(child.position),
            rotation: self.rotation.normalize() * mirrored(child_rotation, self.scale),
            scale: inherited_scale(self.scale, child_rotation) * child.scale,
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Lets a game's own component stand in for [`Transform`].
///
/// ```
/// use topple_physics::{PhysicsSystem, PhysicsSystemConfig, Transform, TransformComponent, glam};
///
/// struct MyTransform(glam::Vec3, glam::Quat);
///
/// impl TransformComponent for MyTransform {
///     fn to_transform(&self) -> Transform {
///         Transform::from_position(self.0).with_rotation(self.1)
///     }
///     fn from_transform(transform: Transform) -> Self {
///         MyTransform(transform.position, transform.rotation)
///     }
/// }
///
/// let physics = PhysicsSystem::<MyTransform>::with_transform(PhysicsSystemConfig::default())?;
/// # Ok::<(), topple_physics::Error>(())
/// ```
pub trait TransformComponent: hecs::Component + Sized {
    /// The component as a [`Transform`]. This runs for every watched entity in every step, so keep it cheap.
    fn to_transform(&self) -> Transform;

    /// A new component from a [`Transform`].
    fn from_transform(transform: Transform) -> Self;

    /// Stores a transform from the simulation. Override this to keep any other fields of your component.
    fn set_transform(&mut self, transform: Transform) {
        *self = Self::from_transform(transform);
    }
}

impl TransformComponent for Transform {
    #[inline]
    fn to_transform(&self) -> Transform {
        *self
    }

    #[inline]
    fn from_transform(transform: Transform) -> Self {
        transform
    }
}
